/** Batches whose commands name their own documents. */
import { chmodSync, statSync } from 'node:fs'
import { describe, expect, test } from 'vitest'
import { paragraphs } from '../support/build.ts'
import { atTerminal, lacksTerminal, runCli } from '../support/client.ts'
import { scripted, stetWith, turnOn } from '../support/library.ts'
import { startServer } from '../support/servers.ts'
import { agentIn, filesIn, folderWith } from '../support/stet.ts'

const replace = (document, find = 'ferry', text = 'boat') => ({ op: 'text.replace', document, find, replace: text })
const BATCH = [
  replace(undefined),
  { op: 'doc.create', document: 'new/c.md', content: 'A ferry' },
  replace('new/c.md'),
  { op: 'doc.rename', document: 'sub/b.json', to: 'moved.json' },
  replace('moved.json'),
  { op: 'doc.delete', document: 'old.md' },
]

function site(options = { approve: 'none' }, more = {}) {
  const folder = folderWith({
    'a.md': '\ufeffTake  the ferry\r\n',
    'sub/b.json': paragraphs('ferry'),
    'old.md': '* Old\n',
    ...more,
  })
  const before = filesIn(folder)
  const after = {
    'a.md': before['a.md'].replace('ferry', 'boat'),
    'moved.json': before['sub/b.json'].replace('ferry', 'boat'),
    'new/c.md': 'A boat\n',
    ...more,
  }
  return { folder, before, after, agent: agentIn(folder, options, 'a.md'), files: () => filesIn(folder) }
}

describe('one change', () => {
  test.each(['a.md', 'new/c.md', 'moved.json', 'sub/b.json', 'old.md', '.'])(
    'is undone and redone from %s',
    async (document) => {
      const { folder, agent, before, after, files } = site()
      chmodSync(folder.path('old.md'), 0o640)
      const { changeId, documents, blocks } = await agent.run(BATCH)
      expect(files()).toEqual(after)
      expect(documents).toMatchObject([
        { document: 'a.md' },
        { document: 'new/c.md' },
        { document: 'moved.json' },
        { document: 'old.md', deleted: true },
      ])
      expect(blocks).toContainEqual({
        document: 'moved.json',
        id: await agentIn(folder, {}, 'moved.json').id('boat'),
        text: 'boat',
      })

      await agentIn(folder, { user: 'other' }, document).run({ op: 'history.undo', changeId })
      expect([files(), statSync(folder.path('old.md')).mode & 0o777]).toEqual([before, 0o640])
      await agentIn(folder, { approve: 'none', user: 'other' }, document).run({ op: 'history.redo' })
      expect(files()).toEqual(after)
      expect(runCli(['undo', folder.path(document)]).stdout).toContain('old.md')
      expect(files()).toEqual(before)
    },
  )

  test('is undone around later edits and renames, or nowhere', async () => {
    const { folder, agent, before, files } = site()
    const { changeId } = await agent.run(BATCH)
    await agent.run({ op: 'doc.rename', to: 'again.json' }, { document: 'moved.json' })
    folder.change('Take', 'Miss', 'a.md')
    folder.change('boat', 'ship', 'new/c.md')
    const edited = files()
    expect(await agent.refused({ op: 'history.undo', changeId })).toMatchObject({
      code: 'CONFLICT',
      document: 'new/c.md',
    })
    expect(files()).toEqual(edited)
    folder.change('ship', 'boat', 'new/c.md')
    await agent.run({ op: 'history.undo', changeId })
    expect(files()).toEqual({ ...before, 'a.md': before['a.md'].replace('Take', 'Miss') })
  })

  test('is not undone in part by history.restore, or by a Stet that serves only some of its files', async () => {
    const { folder, agent, after, files } = site()
    const { changeId } = await agent.run(replace(undefined, 'Take', 'Took'))
    await agent.run(BATCH)
    expect((await agent.refused({ op: 'history.restore', changeId })).code).toBe('CONFLICT')
    expect((await agentIn(folder, { roots: [folder.path('new')] }, 'c.md').refused({ op: 'history.undo' })).code).toBe(
      'FORBIDDEN',
    )
    expect(files()).toEqual({ ...after, 'a.md': after['a.md'].replace('Take', 'Took') })
  })

  test('can mix a folder with named documents, and two documents of one file', async () => {
    const { folder, agent, files } = site(undefined, {
      'sub/two.json': { x: paragraphs('ferry 1'), y: paragraphs('ferry 2') },
    })
    const before = files()
    await agent.run([
      replace('sub'),
      replace('sub/b.json', 'boat', 'ship'),
      { ...replace('sub/two.json', '2', '3'), field: '/y' },
    ])
    expect([folder.json('sub/b.json'), folder.json('sub/two.json')]).toEqual([
      paragraphs('ship'),
      { x: paragraphs('boat 1'), y: paragraphs('boat 3') },
    ])
    await agent.run({ op: 'history.undo' }, { document: 'sub/b.json' })
    expect(files()).toEqual(before)
  })

  test('gives a repeated key its first result, though what it named has moved', async () => {
    const { agent, after, files } = site()
    const send = () => agent.run(BATCH, { idempotencyKey: 'k' })
    const [first, second] = await Promise.all([send(), send()])
    expect([second, await send(), files()]).toEqual([first, first, after])
  })

  test('is taken back when its run is discarded', async () => {
    const { folder, before, files } = site()
    const assistant = scripted([['doc_execute', { commands: BATCH }]])
    const doc = await stetWith({ roots: [folder.root], approve: 'none', assistant }).open('a.md')
    const run = doc.agent.ask('Tidy up')
    await run.result
    expect(files()).not.toEqual(before)
    expect([await run.discard(), files()]).toEqual([true, before])
  })
})

test.each([
  [
    'a miss in the last document',
    [...BATCH, replace('a.md', 'zeppelin')],
    { code: 'NOT_FOUND', command: 6, document: 'a.md' },
  ],
  [
    'a document that does not exist',
    [...BATCH, replace('none.md')],
    { code: 'NOT_FOUND', command: 6, document: 'none.md' },
  ],
  ['a name outside', [...BATCH, replace('../x.md')], { code: 'FORBIDDEN', command: 6 }],
  [
    'a name that is taken',
    [replace('old.md', 'Old'), { op: 'doc.create', document: 'a.md' }],
    { code: 'CONFLICT', command: 1 },
  ],
  [
    'one name for two',
    [
      { op: 'doc.create', document: 'x.md' },
      { op: 'doc.rename', to: 'x.md' },
    ],
    { code: 'CONFLICT' },
  ],
  ['an edit of what was deleted', [...BATCH, replace('old.md', 'Old')], { code: 'CONFLICT', command: 6 }],
  ['a late creation', [...BATCH, { op: 'doc.create', document: 'a.md' }], { code: 'INVALID_ARGUMENT', command: 6 }],
])('nothing is written for %s', async (_, commands, error) => {
  const { agent, before, files } = site()
  expect([await agent.refused(commands), files()]).toEqual([expect.objectContaining(error), before])
})

test('a live document cannot join a change, and the refusal says so', async () => {
  const { agent, before, files } = site({ collab: await startServer('hocuspocus') })
  expect(await agent.refused([replace(undefined), replace('collab:doc')])).toMatchObject({
    code: 'COMMAND_UNAVAILABLE',
    message: expect.stringContaining('live document cannot be part'),
  })
  expect(files()).toEqual(before)
})

test('a preview shows all of it, and suggestions are made in all documents or none', async () => {
  const { folder, agent, before, files } = site({})
  const { diff, warnings } = await agent.run(BATCH, { mode: 'preview' })
  expect(diff).toMatch(
    /new\/c.md\nCreate\n.*A boat.*sub\/b.json\nRename to moved.json\n.*old.md\nDelete\na.md\n.*\[-ferry-\]/s,
  )
  expect(warnings).toEqual([expect.stringContaining('It deletes old.md')])
  expect((await agent.refused(BATCH, { mode: 'suggest' })).code).toBe('COMMAND_UNAVAILABLE')
  expect(files()).toEqual(before)
  const { suggestionIds, review } = await agent.run([replace(undefined), replace('sub/b.json')], { mode: 'suggest' })
  expect([suggestionIds.length, review]).toEqual([2, expect.stringMatching(`stet review ${folder.root}$`)])
  await agent.run({ op: 'suggestion.accept', id: suggestionIds[1] }, { document: '.' })
  expect([folder.text('a.md'), folder.json('sub/b.json')]).toEqual([before['a.md'], paragraphs('boat')])
})

describe('the destructive rule', () => {
  const long = (letter, count) => `${letter.repeat(99)} `.repeat(count).trim()

  test('adds up small losses', async () => {
    const folder = folderWith(Object.fromEntries([1, 2, 3].map((n) => [`${n}.md`, `${long('a', 9)}\n`])))
    const { code, message } = await agentIn(folder, {}, '.').refused(replace(undefined, long('a', 9), 'x'))
    expect([code, message]).toEqual(['APPROVAL_REQUIRED', expect.stringContaining("2694 of the documents' 2697")])
  })

  test('sees one emptied document among long ones, and no loss in text that moves', async () => {
    const folder = folderWith({ 'a.md': `${long('a', 30)}\n`, 'b.md': `ferry ${long('b', 300)}\n` })
    const [agent, empty] = [agentIn(folder, {}, 'a.md'), replace(undefined, long('a', 30), 'x')]
    expect((await agent.refused([empty, replace('b.md')])).message).toContain('characters of a.md')
    await agent.run([empty, { op: 'block.insert', document: 'b.md', content: long('a', 30) }])
  })
})

describe('approval', () => {
  test.each([true, false])('is asked once for all of it, and the answer is %s', async (answer) => {
    const { folder, before, after, files } = site()
    const asked = []
    const approver = ({ question }) => asked.push(question) && answer
    const agent = turnOn(await stetWith({ roots: [folder.root], approver }).open('a.md'))
    if (answer) await agent.run(BATCH)
    else expect((await agent.refused(BATCH)).code).toBe('APPROVAL_DENIED')
    expect([asked, files()]).toEqual([
      [expect.stringMatching(/4 documents. It deletes old.md.*Create.*Rename.*Delete/s)],
      answer ? after : before,
    ])
  })

  test.skipIf(lacksTerminal).each(['a.md', 'sub/b.json'])(
    'can come later, with `stet approve`, for a call on %s',
    async (document) => {
      const { folder, agent, before, after, files } = site({})
      const { run } = await agent.refused([replace('a.md'), ...BATCH.slice(1)], { document })
      expect(files()).toEqual(before)
      expect(atTerminal(run.split(' ').slice(1), 'y\n').stdout).toContain('Applied.')
      expect(files()).toEqual(after)
      expect(runCli(['undo', folder.path('new/c.md')]).status).toBe(0)
      expect(files()).toEqual(before)
    },
  )

  test.skipIf(lacksTerminal)('does not delete a document that has been changed since', async () => {
    const { folder, agent, before, files } = site({})
    const { run } = await agent.refused(BATCH)
    folder.change('Old', 'Renewed', 'old.md')
    expect(atTerminal(run.split(' ').slice(1), 'y\n').stdout).toContain('has been changed since')
    expect(files()).toEqual({ ...before, 'old.md': '* Renewed\n' })
  })
})

describe('doc.delete', () => {
  test('takes the review data along, and an undo brings both back, also in a folder', async () => {
    const { folder, agent, files } = site()
    await agent.comment({ op: 'createThread', find: 'ferry', content: 'Which?' })
    const before = files()
    for (const document of ['a.md', '.']) {
      await agent.run({ op: 'doc.delete' })
      expect([Object.keys(files()), (await agent.refusal('doc_read', { document: 'a.md' })).code]).toEqual([
        ['old.md', 'sub/b.json'],
        'NOT_FOUND',
      ])
      await agentIn(folder, {}, document).run({ op: 'history.undo' })
      expect([files(), (await agent.threads()).length]).toEqual([before, 1])
    }
  })

  test('is not undone over a new document of that name', async () => {
    const { folder, agent } = site()
    const { changeId } = await agent.run({ op: 'doc.delete' })
    folder.write('Another\n', 'a.md')
    expect([(await agent.refused({ op: 'history.undo', changeId })).code, folder.text('a.md')]).toEqual([
      'CONFLICT',
      'Another\n',
    ])
  })
})

test('a creation or a rename that stands alone stays out of undo', async () => {
  const { folder, agent, before } = site()
  await agent.run([replace(undefined), { op: 'doc.rename', to: 'z.md' }])
  await agent.run({ op: 'history.undo' }, { document: 'z.md' })
  await agent.run({ op: 'doc.create', content: 'New' })
  expect([(await agent.refused({ op: 'history.undo' })).code, folder.text('z.md')]).toEqual([
    'NOT_FOUND',
    before['a.md'],
  ])
})

describe('documents that come and go', () => {
  const three = (options = { approve: 'none' }) => {
    const folder = folderWith(Object.fromEntries(['a', 'b', 'c'].map((name) => [`${name}.md`, `The ferry ${name}\n`])))
    return { folder, before: filesIn(folder), agent: agentIn(folder, options, 'a.md') }
  }
  const undo = (agent, document, { changeId }) => agent.run({ op: 'history.undo', changeId }, { document })

  test('a deletion can be undone after another document has had the name', async () => {
    const { folder, before, agent } = three()
    const deletion = await agent.run({ op: 'doc.delete' })
    await undo(agent, 'a.md', await agent.run({ op: 'doc.rename', document: 'b.md', to: 'a.md' }))
    await undo(agent, 'a.md', deletion)
    expect(filesIn(folder)).toEqual(before)
  })

  test('also if that one was created and taken back', async () => {
    const { folder, before, agent } = three()
    const deletion = await agent.run([{ op: 'doc.delete', document: 'a.md' }, replace('b.md')])
    await undo(agent, 'a.md', await agent.run({ op: 'doc.create', document: 'a.md', content: 'Fresh' }))
    await undo(agent, 'b.md', deletion)
    expect(filesIn(folder)).toEqual(before)
  })

  test('an undo finds a renamed document, and leaves the one that took its name', async () => {
    const { folder, before, agent } = three()
    const change = await agent.run([replace('a.md'), replace('b.md')])
    await agent.run({ op: 'doc.rename', to: 'old.md' })
    await agent.run({ op: 'doc.create', content: 'A boat' })
    await undo(agent, 'b.md', change)
    expect(filesIn(folder)).toEqual({ ...before, 'old.md': before['a.md'], 'a.md': 'A boat\n' })
  })

  test('a step for a folder passes over what the batch deleted, and reaches what it created', async () => {
    const { folder, agent } = three()
    await agent.run([{ op: 'doc.delete' }, { op: 'doc.create', document: 'n.md', content: 'A ferry' }, replace('.')])
    expect(filesIn(folder)).toEqual({ 'b.md': 'The boat b\n', 'c.md': 'The boat c\n', 'n.md': 'A boat\n' })
  })

  test('a retry is answered although another document has the name by then', async () => {
    const { folder, agent } = three()
    const send = () => agent.run([replace('a.md'), { op: 'doc.rename', to: 'z.md' }], { idempotencyKey: 'once' })
    const { changeId } = await send()
    await agent.run({ op: 'doc.rename', to: 'a.md' }, { document: 'b.md' })
    expect((await send()).changeId).toBe(changeId)
    expect(folder.text('a.md')).toBe('The ferry b\n')
  })

  test('an edit to the original is not lost between its copy and its deletion', async () => {
    const outcomes = new Set()
    for (let turns = 0; turns < 60; turns += 3) {
      const { folder, agent } = three()
      const moving = agent.run([{ op: 'doc.create', document: 'n.md', from: 'a.md' }, { op: 'doc.delete' }])
      for (let turn = 0; turn < turns; turn++) await Promise.resolve()
      const [move, edit] = await Promise.allSettled([moving, agent.run(replace())])
      outcomes.add(move.reason?.error.code)
      expect(Object.values(filesIn(folder))).toContain(edit.reason ? 'The ferry a\n' : 'The boat a\n')
    }
    expect(outcomes).toContain('CONFLICT')
  })

  test.skipIf(lacksTerminal)('a waiting copy is not made from text that the person was not shown', async () => {
    const { folder, agent } = three({})
    await agent.refused([{ op: 'doc.create', document: 'n.md', from: 'b.md' }, { op: 'doc.delete' }])
    folder.change('ferry', 'secret', 'b.md')
    expect(atTerminal(['approve', folder.path('a.md')], 'y\n').stdout).toContain('CONFLICT')
    expect(Object.keys(filesIn(folder))).toEqual(['a.md', 'b.md', 'c.md'])
  })

  test('new text in one document does not make up for what another loses', async () => {
    const folder = folderWith({ 'a.md': 'Precious text. '.repeat(400), 'b.md': 'Other words here. '.repeat(400) })
    const wipe = { ...replace('a.md', 'Precious text.', ''), all: true }
    const refusal = await agentIn(folder, {}, 'a.md').refused([
      wipe,
      { op: 'doc.create', document: 'n.md', from: 'b.md' },
    ])
    expect(refusal.code).toBe('APPROVAL_REQUIRED')
  })

  test('an upload goes beside the name that its document ends with', async () => {
    const { folder, agent } = three()
    await agent.run([
      { op: 'doc.rename', to: 'sub/a.md' },
      { op: 'file.uploadFile', data: btoa('x'), name: 'x.txt' },
    ])
    expect(filesIn(folder)[`sub/${/assets[^)]+/.exec(folder.text('sub/a.md'))[0]}`]).toBe('x')
  })

  test('a phrase that occurs nowhere fails the batch, unless it is optional', async () => {
    const { folder, before, agent } = three()
    const [missing, found] = [replace('.', 'bus'), replace('.')].map((command) => ({ ...command, all: true }))
    expect(await agent.refused([found, missing])).toMatchObject({
      code: 'NOT_FOUND',
      message: expect.stringContaining('optional'),
    })
    expect(filesIn(folder)).toEqual(before)
    await agent.run({ ...missing, optional: true })
    await agent.run([found, { ...missing, optional: true }])
    await agent.run([replace(undefined, 'The', 'A'), { ...replace(undefined, 'bus'), optional: true }])
    expect(Object.values(filesIn(folder))).toEqual(['A boat a\n', 'The boat b\n', 'The boat c\n'])
  })
})
