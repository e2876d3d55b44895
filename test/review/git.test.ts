/** Side files in a real git repository. */
import { spawnSync } from 'node:child_process'
import { cpSync, existsSync, mkdirSync, renameSync, rmSync, utimesSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, test } from 'vitest'
import { readLines, writeLines } from '../../src/stores/file/record-lines.ts'
import { runCli } from '../support/client.ts'
import { agentIn, filesIn, folderWith, PROJECT } from '../support/stet.ts'

const TRIP = '# Trip\n\nThe ferry leaves at six from the north pier.\n\nBring boots and a coat.\n'
const OTHER = '# Trip\n\nA recipe for the soup that we had at six.\n'
const on = (find, content = find) => ({ op: 'createThread', find, content })
const said = async (agent) =>
  (await agent.threads({ status: 'all' })).map(({ comments }) => comments.map(({ content }) => content))

async function repository() {
  const folder = folderWith({ 'a.md': TRIP, 'soup.md': OTHER })
  const identity = ['-c', 'user.name=Test', '-c', 'user.email=test@example.com']
  const git = (...args) => spawnSync('git', [...identity, ...args], { cwd: folder.root }).status
  const commit = () => expect([git('add', '-A'), git('commit', '-m', 'Review')]).toEqual([0, 0])
  const agent = agentIn(folder, {}, 'a.md')
  git('init', '-b', 'main')
  await agent.comment(on('boots'))
  await agent.run({ op: 'text.replace', find: 'north', replace: 'south' }, { mode: 'suggest' })
  commit()
  return { folder, git, commit, agent, at: (name, options = {}) => agentIn(folder, options, name) }
}

describe('a document that is moved without its side file', () => {
  test.each(['b.md', 'sub/b.md'])('has its review as %s, and the next change renames the side file', async (name) => {
    const { folder, git, at } = await repository()
    mkdirSync(folder.path('sub'))
    git('mv', 'a.md', name)
    folder.change('a coat', 'a warm coat', name)
    const before = filesIn(folder)
    expect(await at(name).threads()).toMatchObject([{ quote: 'boots', blockId: expect.any(String) }])
    expect((await runCli(['review', folder.path(name), '--list'])).stdout).toContain('south')
    expect(await at('soup.md').threads()).toEqual([])
    expect(filesIn(folder)).toEqual(before)

    await at(name).run({ op: 'suggestion.accept', all: true })
    expect(folder.text(name)).toContain('south pier')
    expect(Object.keys(filesIn(folder)).filter((one) => one.endsWith('.stet.json'))).toEqual([`${name}.stet.json`])
    expect(await said(at(name))).toEqual([['boots']])
  })

  test('shows its suggestions in a read, also to a Stet that was running', async () => {
    const { git, agent } = await repository()
    await agent.call('doc_read', { document: 'soup.md' })
    git('mv', 'a.md', 'b.md')
    expect(await agent.read({ document: 'b.md' })).toContain('[-north-]{+south+}')
  })

  test.each(['a person', 'Stet'])('leaves nothing to a new document of its old name, made by %s', async (maker) => {
    const { folder, git, agent, at } = await repository()
    git('mv', 'a.md', 'b.md')
    if (maker === 'Stet') await agent.run({ op: 'doc.create', content: 'Bring a map to the pier.' })
    else folder.write('# Trip\n\nBring a map to the pier.\n', 'a.md')
    expect([await agent.threads(), await agent.suggestions()]).toEqual([[], []])
    expect(await said(at('b.md'))).toEqual([['boots']])
    await agent.comment(on('map'))
    expect([await said(at('a.md')), await said(at('b.md'))]).toEqual([[['map']], [['boots']]])
  })

  test('is reported if no document fits, or several do', async () => {
    const { folder, git, at } = await repository()
    const told = async (agent) => JSON.stringify(await agent.call('doc_list'))
    expect(await told(at('a.md'))).not.toContain('a.md.stet.json')
    git('mv', 'a.md', 'b.md')
    cpSync(folder.path('b.md'), folder.path('c.md'))
    expect(await told(at('b.md'))).toContain('a.md.stet.json has threads')
    expect((await runCli(['review', folder.path('b.md'), '--list'])).stderr).toContain('a.md.stet.json has threads')
    for (const name of ['b.md', 'c.md']) rmSync(folder.path(name))
    await at('a.md').run({ op: 'doc.create', content: 'New' })
    expect(await at('a.md').threads()).toEqual([])
    expect(await told(at('a.md'))).toMatch(/earlier-\w+-a\.md\.stet\.json has threads/)
  })

  test('is not confused with a copy, or with a document that was rewritten', async () => {
    const { folder, at } = await repository()
    cpSync(folder.path('a.md'), folder.path('copy.md'))
    expect(await at('copy.md').threads()).toEqual([])
    rmSync(folder.path('copy.md'))
    folder.write('All new.\n\nEvery word.\n', 'a.md')
    expect(await at('a.md').threads()).toMatchObject([{ blockId: null }])
  })

  /** File times are coarse, so the test says that Stet's last write came after the other files were made. */
  const markLater = (folder, name) => utimesSync(folder.path(name), new Date(), new Date(Date.now() + 1000))

  test.each(['deleted', 'rewritten'])(
    'is not confused with an older page that is like it, when it is %s',
    async (fate) => {
      const folder = folderWith({ 'v1.md': TRIP, 'v2.md': TRIP })
      await agentIn(folder, {}, 'v2.md').comment(on('boots'))
      markLater(folder, '.stet/v2.md')
      if (fate === 'deleted') rmSync(folder.path('v2.md'))
      else folder.write('All new.\n', 'v2.md')
      expect(await agentIn(folder, {}, 'v1.md').threads()).toEqual([])
    },
  )

  test('is followed in a fresh clone, but not to a page that only shares a passage', async () => {
    const { folder, git, at } = await repository()
    git('mv', 'a.md', 'b.md')
    rmSync(folder.path('.stet'), { recursive: true })
    markLater(folder, 'a.md.stet.json')
    expect(await at('b.md').threads()).toHaveLength(1)
    folder.write(`Another start\n\n${TRIP}`, 'b.md')
    expect(await at('b.md').threads()).toEqual([])
  })

  test('is not confused with a backup while its threads still attach, nor with a new page that shares a footer', async () => {
    const footer = '\nWrite to the harbour office with any question.\n'
    const folder = folderWith({ 'a.md': TRIP + footer })
    const at = (name) => agentIn(folder, {}, name)
    await at('a.md').comment([on('north pier'), on('boots'), on('harbour')])
    cpSync(folder.path('a.md'), folder.path('b.md'))
    folder.write(TRIP.replace(' from', '.\n\nFrom').replace('Bring boots and a coat', 'Pack well') + footer, 'a.md')
    expect([(await at('a.md').threads()).length, await at('b.md').threads()]).toEqual([3, []])
    folder.write(`# Soup\n${footer}`, 'a.md')
    expect([(await at('b.md').threads()).length, await at('a.md').threads()]).toEqual([3, []])
    expect(await at('a.md').read()).toContain('a.md.stet.json fits b.md')
  })

  test('gets its review and history back when doc.rename gives it its old name', async () => {
    const { folder, agent } = await repository()
    await agent.run({ op: 'text.replace', find: 'six', replace: 'ten' })
    renameSync(folder.path('a.md'), folder.path('b.md'))
    await agent.run({ op: 'doc.rename', to: 'a.md' }, { document: 'b.md' })
    expect([await said(agent), await agent.suggestions()]).toMatchObject([[['boots']], [{ status: 'pending' }]])
    await agent.run({ op: 'history.undo' })
    expect(folder.text('a.md')).toBe(TRIP)
  })

  test('keeps its review when a document that has its own is to take its name', async () => {
    const { folder, at } = await repository()
    await at('soup.md').comment(on('recipe'))
    rmSync(folder.path('a.md'))
    expect((await at('soup.md').refused({ op: 'doc.rename', to: 'a.md' })).message).toContain('a.md.stet.json')
    expect(existsSync(folder.path('a.md.stet.json'))).toBe(true)
  })
})

describe('two branches', () => {
  test('that each add a record usually merge under plain git', () => {
    const folder = folderWith()
    const line = (id) => ({ kind: 'notes', field: '', order: 0, record: { id } })
    const merges = Array.from({ length: 40 }, (_, round) => {
      const versions = { ours: [`t${round * 7919}`], base: [], theirs: [`s${round * 104_729}`] }
      for (const [name, ids] of Object.entries(versions))
        folder.write(writeLines({ lines: ['old', ...ids].map(line), rest: {} }), name)
      const { status, stdout } = spawnSync('git', ['merge-file', '-p', ...Object.keys(versions)], { cwd: folder.root })
      expect(readLines(stdout, 'merged').lines).toHaveLength(3)
      return status
    })
    expect(merges.filter((conflicts) => conflicts === 0).length).toBeGreaterThan(35)
  })

  test.each([
    ['merge', (text) => text],
    ['diff3', (text) => text],
    ['merge', (text) => text.replace(/^[<=>]{7}.*\n/gm, '')],
  ])('that change the same records lose nothing to a conflict (%s, case %#)', async (style, resolve) => {
    const { folder, git, commit, agent } = await repository()
    const [{ id }] = await agent.threads()
    git('checkout', '-b', 'theirs')
    await agent.comment([{ op: 'createComment', threadId: id, content: 'theirs' }, on('pier')])
    await agent.run({ op: 'suggestion.reject', all: true })
    await agent.comment({ op: 'resolveThread', threadId: id })
    commit()
    git('checkout', 'main')
    await agent.comment([{ op: 'createComment', threadId: id, content: 'ours' }, on('coat')])
    commit()
    expect(git('-c', `merge.conflictStyle=${style}`, 'merge', 'theirs')).toBe(1)
    folder.write(resolve(folder.text('a.md.stet.json')), 'a.md.stet.json')

    expect(await said(agent)).toEqual([['boots', 'theirs', 'ours'], ['pier'], ['coat']])
    expect(await agent.suggestions()).toMatchObject([{ status: 'rejected' }])
    expect(await agent.threads({ status: 'resolved' })).toMatchObject([{ id }])
    await agent.comment(on('ferry'))
    expect(folder.json('a.md.stet.json').records.filter(({ kind }) => kind === 'threads')).toHaveLength(4)
  })

  test('that wrote version 1 lose nothing either', async () => {
    const folder = folderWith()
    cpSync(join(PROJECT, 'fixtures/released/0.1.0/files/trip.md'), folder.path('trip.md'))
    cpSync(join(PROJECT, 'fixtures/released/0.1.0/files/trip.md.stet.json'), folder.path('base'))
    for (const name of ['ours', 'theirs']) {
      const json = folder.json('base')
      const { threads } = json.documents['']
      threads.push({ ...threads[0], id: name })
      folder.write(JSON.stringify(json, null, 1), name)
    }
    folder.write(
      spawnSync('git', ['merge-file', '-p', 'ours', 'base', 'theirs'], { cwd: folder.root }).stdout,
      'trip.md.stet.json',
    )
    expect(folder.text('trip.md.stet.json')).toContain('<<<<<<<')
    const ids = (await agentIn(folder, {}, 'trip.md').threads({ status: 'all' })).map(({ id }) => id)
    expect(ids).toEqual([...folder.json('base').documents[''].threads.map(({ id }) => id), 'ours', 'theirs'])
  })
})

test('a side file has a line for each record, and keeps their order and what it does not know', async () => {
  const words = Array.from({ length: 13 }, (_, index) => `word${index}x`)
  const note = { kind: 'notes', field: '', order: 0, record: { id: 'n1' } }
  const folder = folderWith({ 'a.md': words.join('\n\n'), 'a.md.stet.json': { version: 2, by: 'x', records: [note] } })
  await agentIn(folder, {}, 'a.md').comment(words.map((word) => on(word)))
  expect(folder.text('a.md.stet.json').split('\n').length).toBeLessThan(50)
  expect((await said(agentIn(folder, {}, 'a.md'))).flat()).toEqual(words)
  expect(folder.json('a.md.stet.json')).toMatchObject({ by: 'x', records: expect.arrayContaining([note]) })
})
