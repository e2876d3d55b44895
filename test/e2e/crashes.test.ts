/** A change to many files, in real processes that die or race. */
import { spawnSync } from 'node:child_process'
import { cpSync, existsSync, readdirSync, watch } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, test } from 'vitest'
import { paragraphs } from '../support/build.ts'
import { connect, STET } from '../support/client.ts'
import { agentIn, filesIn, folderWith, PROJECT } from '../support/stet.ts'

/** Each kill takes a new process. CI tries every write, and a plain run every third. */
const STRIDE = process.env.STET_REQUIRE_ALL ? 1 : 3

const lengthen = { op: 'text.replace', find: 'ferry', replace: 'ferry boat', all: true }

/** Gives the call at which the process was killed, or undefined if it ran to its end. */
function killedAt(step, folder, tool, args) {
  const program = ['--require', join(PROJECT, 'test/support/kill-at.cjs'), STET]
  const flags = ['--root', folder.root, '--approve', 'none']
  const { signal, status, stderr, stdout } = spawnSync(
    process.execPath,
    [...program, 'call', tool, JSON.stringify(args), ...flags],
    {
      encoding: 'utf8',
      env: { ...process.env, KILL_AT: step },
    },
  )
  if (signal === 'SIGKILL') return stderr
  expect(status, stdout + stderr).toBe(0)
  return undefined
}

function copyOf(folder) {
  const copy = folderWith()
  cpSync(folder.root, copy.root, { recursive: true })
  return copy
}

/** Side files have times in them. */
const contentOf = (folder) =>
  Object.entries(filesIn(folder)).map(([name, text]) => (name.endsWith('.stet.json') ? name : [name, text]))

const open = (folder, document) =>
  agentIn(folder, {}, document)
    .read()
    .catch(({ error }) => expect(error.code).toBe('NOT_FOUND'))

describe('a batch that edits, creates, renames and deletes', () => {
  const NAMES = ['edited.md', 'sub/new.md', 'moved.json', 'sub/there.json', 'gone.md']
  const commands = [
    lengthen,
    { op: 'doc.create', document: 'sub/new.md', content: 'New' },
    { ...lengthen, document: 'moved.json' },
    { op: 'doc.rename', document: 'moved.json', to: 'sub/there.json' },
    { op: 'doc.delete', document: 'gone.md' },
  ]
  const call = { document: 'edited.md', commands, idempotencyKey: 'once' }
  const send = (folder, { commands: given, ...args }) => agentIn(folder, { approve: 'none' }).run(given, args)

  async function versions() {
    const before = folderWith({
      // A large file is written with another call than a small one.
      'edited.md': `Take the ferry\n\n${'x'.repeat(2 ** 16)}\n`,
      'moved.json': paragraphs('A ferry'),
      'gone.md': 'Old ferry\n',
    })
    for (const name of ['edited.md', 'moved.json', 'gone.md'])
      await agentIn(before, {}, name).comment({ op: 'createThread', find: 'ferry', content: 'Which?' })
    const after = copyOf(before)
    return { before, after, changeId: (await send(after, call)).changeId }
  }

  /** Kills the call at each of its writes in turn. Gives how many of them came before and after the commit. */
  async function killEverywhere(from, to, args, check) {
    const [outcomes, calls] = [{ none: 0, all: 0 }, new Set()]
    for (let step = 1; ; step += STRIDE) {
      const folder = copyOf(from)
      const killed = killedAt(step, folder, 'doc_execute', args)
      if (killed === undefined) break
      calls.add(killed)
      await open(folder, NAMES[step % NAMES.length])
      expect([contentOf(from), contentOf(to)], `killed at ${killed} ${step}`).toContainEqual(contentOf(folder))
      outcomes[`${contentOf(folder)}` === `${contentOf(to)}` ? 'all' : 'none']++
      const result = await send(folder, args)
      expect(contentOf(folder)).toEqual(contentOf(to))
      await check(folder, result, step)
    }
    if (STRIDE === 1)
      expect([...calls]).toEqual(expect.arrayContaining(['writev', 'writeSync', 'fsync', 'fdatasync', 'renameSync']))
    expect(Math.min(outcomes.none, outcomes.all)).toBeGreaterThan(10 / STRIDE)
  }

  const quotesIn = async (folder, name) => (await agentIn(folder, {}, name).threads()).map(({ quote }) => quote)

  test('lands whole or not at all wherever it is killed, and a retry lands it once', { timeout: 300_000 }, async () => {
    const { before, after } = await versions()
    await killEverywhere(before, after, call, async (folder, { changeId }, step) => {
      expect(await quotesIn(folder, 'sub/there.json')).toEqual(['ferry'])
      await send(folder, { document: NAMES[step % NAMES.length], commands: [{ op: 'history.undo', changeId }] })
      expect(contentOf(folder)).toEqual(contentOf(before))
    })
  })

  test('and so does its undo', { timeout: 300_000 }, async () => {
    const { before, after, changeId } = await versions()
    const undo = { document: 'edited.md', commands: [{ op: 'history.undo', changeId }], idempotencyKey: 'back' }
    await killEverywhere(after, before, undo, async (folder) => {
      for (const name of ['moved.json', 'gone.md']) expect(await quotesIn(folder, name)).toEqual(['ferry'])
    })
  })

  /** The folder as it is just after the commit, when no document has the change yet. */
  function justCommitted(before) {
    for (let [low, high] = [1, 200]; ; ) {
      const [step, folder] = [Math.floor((low + high) / 2), copyOf(before)]
      killedAt(step, folder, 'doc_execute', call)
      const records = folder.path('.stet/changes')
      const hasLanded = existsSync(records) && readdirSync(records).some((name) => name.endsWith('.json'))
      if (low === high) return folder
      ;[low, high] = hasLanded ? [low, step] : [step + 1, high]
    }
  }

  test('listing the folder finishes it too', async () => {
    const crashed = justCommitted((await versions()).before)
    const { documents } = await agentIn(crashed).call('doc_list')
    expect(documents.map(({ document }) => document)).toEqual(['edited.md', 'sub/new.md', 'sub/there.json'])
  })

  test('whoever finishes it may be killed too', { timeout: 300_000 }, async () => {
    const { before, after } = await versions()
    const crashed = justCommitted(before)
    expect(contentOf(crashed)).toEqual(contentOf(before))
    let step = 1
    for (
      let folder = copyOf(crashed);
      killedAt(step, folder, 'doc_read', { document: 'edited.md' });
      folder = copyOf(crashed)
    ) {
      await open(folder, NAMES[step++ % NAMES.length])
      expect(contentOf(folder), `killed at ${step}`).toEqual(contentOf(after))
    }
    expect(step).toBeGreaterThan(20)
  })

  test('under --read-only it is reported, and a file that someone has changed since is kept', async () => {
    const { before, after } = await versions()
    const folder = justCommitted(before)
    expect(await agentIn(folder, { readOnly: true }, 'edited.md').read()).toMatch(
      /stet warning: The change c\w+ is only partly in place/,
    )
    expect(contentOf(folder)).toEqual(contentOf(before))

    for (const name of ['edited.md', 'gone.md']) folder.write('Mine now\n', name)
    expect(await agentIn(folder, {}, 'sub/new.md').read()).toMatch(
      /warning: edited.md was changed by someone else.*warning: gone.md/s,
    )
    const kept = { 'edited.md': 'Mine now\n', 'gone.md': 'Mine now\n' }
    expect(filesIn(folder)).toMatchObject({ ...kept, 'sub/there.json': after.text('sub/there.json') })
    const { changeId, warnings } = await send(folder, call)
    expect(warnings).toEqual([expect.stringContaining('edited.md'), expect.stringContaining('gone.md')])
    await send(folder, { document: 'sub/new.md', commands: [{ op: 'history.undo', changeId }] })
    expect(filesIn(folder)).toMatchObject({ ...kept, 'moved.json': before.text('moved.json') })
  })
})

describe('a replacement in a folder', () => {
  const many = (count) =>
    folderWith(Object.fromEntries(Array.from({ length: count }, (_, i) => [`n${i}.md`, 'Take the ferry\n'])))
  const textsIn = (folder) => [...new Set(Object.values(filesIn(folder)))]

  test('is made once if the server is killed when the first file has changed, and the call is sent again', async () => {
    const folder = many(200)
    const agent = await connect([folder.root], { document: '.' })
    const watcher = watch(folder.root, (_, name) => {
      if (!name.endsWith('.md')) return
      watcher.close()
      process.kill(agent.pid, 'SIGKILL')
    })
    await expect(agent.run(lengthen, { idempotencyKey: 'k' })).rejects.toThrow(/closed/i)
    const again = await connect([folder.root], { document: '.' })
    expect(await again.run(lengthen, { idempotencyKey: 'k' })).toMatchObject({ changed: true, replaced: 200 })
    expect(textsIn(folder)).toEqual(['Take the ferry boat\n'])
  })

  test.each([1, 2])('is made once if two calls with one key run at once in %i processes', async (count) => {
    const folder = many(50)
    const agents = await Promise.all(Array.from({ length: count }, () => connect([folder.root], { document: '.' })))
    const [first, second] = await Promise.all(
      [agents[0], agents.at(-1)].map((agent) => agent.run(lengthen, { idempotencyKey: 'k' })),
    )
    expect([first, textsIn(folder)]).toEqual([second, ['Take the ferry boat\n']])
    expect(first).toMatchObject({ changed: true, replaced: 50 })
  })
})

test('two processes whose batches name the same files in opposite orders lose nothing, and agree on one order', async () => {
  const names = ['a.md', 'b/b.md', 'c.md', 'd/d.md']
  const folder = folderWith(Object.fromEntries(names.map((name) => [name, 'Start\n'])))
  await Promise.all(
    [names, names.toReversed()].map(async (order, writer) => {
      const agent = await connect([folder.root], { document: order[0] })
      for (let i = 0; i < 25; i++)
        await agent.run(order.map((document) => ({ op: 'block.insert', document, content: `w${writer}e${i}` })))
    }),
  )
  const texts = Object.values(filesIn(folder))
  expect([new Set(texts).size, new Set(texts[0].match(/w\de\d+/g)).size, texts[0].match(/w\de/g).length]).toEqual([
    1, 50, 50,
  ])
})
