/** File systems that differ from Linux's own, imitated in a real process. */
import { spawnSync } from 'node:child_process'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { STET } from '../support/client.ts'
import { agentIn, agentOn, filesIn, folderWith, PROJECT } from '../support/stet.ts'

const boat = { op: 'text.replace', find: 'ferry', replace: 'boat' }

const agentOnSystem = (system, { root }, document) =>
  agentOn((tool, args) => {
    const program = ['--require', join(PROJECT, 'test/support/other-system.cjs'), STET]
    const { status, stdout, stderr } = spawnSync(
      process.execPath,
      [...program, 'call', tool, JSON.stringify(args), '--root', root],
      {
        encoding: 'utf8',
        env: { ...process.env, OTHER_SYSTEM: system, OTHER_ROOT: root },
      },
    )
    return { text: stdout || stderr, isError: status !== 0 }
  }, document)

test('a folder that cannot be flushed takes edits, threads and changes to several files', async () => {
  const folder = folderWith({ 'a.md': 'A ferry\n', 'b.md': 'The ferry\n' })
  const agent = agentOnSystem('no folder flush', folder, 'a.md')
  await agent.comment({ op: 'createThread', find: 'A', content: '?' })
  await agent.run(boat, { document: '.' })
  expect(filesIn(folder)).toMatchObject({ 'a.md': 'A boat\n', 'b.md': 'The boat\n' })
})

test('every rename is tried again while a scanner holds the file', async () => {
  const folder = folderWith({ 'a.md': 'A ferry\n', 'b.md': 'The ferry\n' })
  const agent = agentOnSystem('has a scanner', folder, 'a.md')
  await agent.comment({ op: 'createThread', find: 'A', content: '?' })
  const upload = { op: 'file.uploadFile', data: btoa('x'), name: 'x.txt', document: 'b.md' }
  await agent.run([boat, { op: 'doc.rename', to: 'c.md' }, upload])
  await agent.run({ op: 'history.undo' }, { document: 'c.md' })
  expect(filesIn(folder)).toMatchObject({ 'a.md': 'A ferry\n', 'a.md.stet.json': expect.any(String) })
})

test('where case is ignored, a rename can change it, and the review and history follow', async () => {
  const folder = folderWith({ 'notes.md': 'A ferry\n', 'other.md': 'Other\n' })
  const agent = agentOnSystem('ignores case', folder, 'notes.md')
  await agent.comment({ op: 'createThread', find: 'A', content: '?' })
  await agent.run(boat)
  expect((await agent.refused({ op: 'doc.rename', to: 'Other.md' })).code).toBe('CONFLICT')
  await agent.run({ op: 'doc.rename', to: 'Notes.md' })
  expect(Object.keys(filesIn(folder))).toEqual(['Notes.md', 'Notes.md.stet.json', 'other.md'])
  await agent.run({ op: 'history.undo' })
  expect(folder.text('Notes.md')).toBe('A ferry\n')
})

test.each([
  ['NFC', 'NFD'],
  ['NFD', 'NFC'],
])('names and globs typed in %s find what is stored in %s', async (typed, stored) => {
  const name = 'café/été.md'.normalize(stored)
  const folder = folderWith({ [name]: 'A ferry\n' })
  await agentIn(folder).run(boat, { document: 'café/é*.md'.normalize(typed) })
  await agentIn(folder).run({ ...boat, find: 'A' }, { document: name.normalize(typed) })
  expect(filesIn(folder)).toEqual({ [name]: 'boat boat\n' })
})
