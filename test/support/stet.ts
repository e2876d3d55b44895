import {
  closeSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  openSync,
  readdirSync,
  readFileSync,
  realpathSync,
  rmSync,
  utimesSync,
  writeFileSync,
  writeSync,
} from 'node:fs'
import { tmpdir } from 'node:os'
import { dirname, join, relative, sep } from 'node:path'
import { fileURLToPath } from 'node:url'
import { expect, onTestFinished } from 'vitest'
import { Call } from '../../src/engine/session/call.ts'
import { Caller } from '../../src/engine/session/caller.ts'
import { Workspace } from '../../src/engine/workspace.ts'
import { callTool } from '../../src/tools/index.ts'

export const PROJECT = fileURLToPath(new URL('../..', import.meta.url))
export const CORPUS = join(PROJECT, '../shared/corpus')

/** Suites that need the corpus skip without it, except in CI, where they must run. */
export const lacksCorpus = !existsSync(CORPUS) && !process.env.STET_REQUIRE_ALL

export const pretty = (json) => `${JSON.stringify(json, null, 2)}\n`

/** A folder with these files, removed when the test ends. */
export function folderWith(files = {}) {
  const root = realpathSync(mkdtempSync(join(tmpdir(), 'stet-')))
  onTestFinished(() => rmSync(root, { recursive: true, force: true }))
  const folder = {
    root,
    path: (name = 'doc.json') => join(root, name),
    text: (name = 'doc.json') => readFileSync(join(root, name), 'utf8'),
    json: (name = 'doc.json') => JSON.parse(folder.text(name).replace(/^\ufeff/, '')),
    write(content, name = 'doc.json') {
      mkdirSync(dirname(join(root, name)), { recursive: true })
      writeFileSync(
        join(root, name),
        typeof content === 'string' || Buffer.isBuffer(content) ? content : pretty(content),
      )
    },
    /** A person replaces some of the file's text. */
    change(from, to, name = 'doc.json') {
      expect(folder.text(name)).toContain(from)
      folder.write(
        folder.text(name).replace(from, () => to),
        name,
      )
    },
  }
  for (const [name, content] of Object.entries(files)) folder.write(content, name)
  return folder
}

/** Saves in place, as many editors do: empties the file, writes the `first` bytes, and writes the rest a little later. */
export function saveSlowly(path, text, first = 0) {
  const [fd, bytes, soon] = [openSync(path, 'w'), Buffer.from(text), new Date(Date.now() + 60_000)]
  writeSync(fd, bytes.subarray(0, first))
  // However busy the machine is, the file must look fresh.
  utimesSync(path, soon, soon)
  setTimeout(() => {
    writeSync(fd, bytes.subarray(first))
    closeSync(fd)
  }, 4)
}

export const bodyOf = (page) => page.replace(/^(<!-- stet .*-->\n?)+/, '')
export const withoutIds = (page) =>
  bodyOf(page)
    .replace(/^[ >]*\[#[a-z]{7}\] \n(?=[ >]*[^ >\n])/gm, '')
    .replace(/(?<!\\)\[#[a-z]{7}\] /g, '')
export const nextOf = (page) => /^.* next=(\S+) -->/.exec(page)?.[1]
export const revisionOf = (page) => /revision=(\S+)/.exec(page)[1]

/** The calls an agent makes, on top of any function that makes a tool call. */
export function agentOn(sendRaw, document = 'doc.json') {
  // A crash reaches the caller as an error like any other, and no test may take it for a refusal.
  const send = async (tool, args) => {
    const result = await sendRaw(tool, args)
    if (result.isError) expect(result.text).not.toContain('Stet failed unexpectedly')
    return result
  }
  const call = async (tool, args = {}) => {
    const { text, isError } = await send(tool, args)
    if (isError) throw Object.assign(new Error(text), JSON.parse(text))
    return text.startsWith('{') ? JSON.parse(text) : text
  }
  const agent = {
    call,
    read: (args = {}) => call('doc_read', { document, ...args }),
    /** The whole document as shorthand without ids. */
    shown: async (args = {}) => withoutIds(await agent.read({ limit: 4_000_000, ...args })),
    nodes: async () => (await agent.read({ format: 'json', limit: 4_000_000 })).blocks.map((block) => block.node),
    run: (commands, args = {}) => call('doc_execute', { document, commands: [commands].flat(), ...args }),
    /** The id of the block that holds the nth occurrence of this text. */
    id: async (query, nth = 0) => (await call('doc_search', { document, query })).matches[nth].id,
    comment: async (operations) =>
      (await call('thread_edit', { document, operations: [operations].flat() })).operations,
    threads: async (args = {}) => (await call('thread_read', { document, ...args })).threads,
    suggestions: async () => (await agent.read({ view: 'suggestions', limit: 4_000_000 })).suggestions,
    fix: (fixes, args = {}) => call('proofread_apply', { document, fixes, ...args }),
    async refusal(tool, args) {
      const { text, isError } = await send(tool, args)
      expect(isError, `expected a refusal, got ${text.slice(0, 300)}`).toBe(true)
      return JSON.parse(text).error
    },
    refused: (commands, args = {}) => agent.refusal('doc_execute', { document, commands: [commands].flat(), ...args }),
  }
  return agent
}

/** An agent on a fresh Stet in this process, which remembers nothing. */
export function agentIn(folder, options = {}, document = 'doc.json') {
  const { user = 'tester', agent = 'test-agent', ...settings } = options
  const caller = new Caller(new Workspace({ roots: [folder.root], ...settings }), user, agent)
  // Only connections need closing, and a property test makes thousands of these.
  if (settings.collab) onTestFinished(() => caller.workspace.close())
  return agentOn((tool, args) => callTool(new Call(caller), tool, args), document)
}

/** Likewise, on the document `collab:doc` of a server. */
export const liveAgent = ({ url, protocol }, settings = {}, options = {}) =>
  agentIn({}, { roots: [], collab: { url, protocol, loadGraceMs: 0, ...settings }, ...options }, 'collab:doc')

/** A document made from JSON or from Markdown, and an agent on it. */
export async function open(content, options = {}) {
  const folder = folderWith()
  if (typeof content === 'string') await agentIn(folder, options).run({ op: 'doc.create', content })
  else folder.write(content)
  return { folder, agent: agentIn(folder, options) }
}

export function journalOf(folder, name = 'doc.json') {
  const lines = folder
    .text(join(dirname(name), '.stet', name.split('/').at(-1), 'journal.jsonl'))
    .trimEnd()
    .split('\n')
  return lines.map((line) => JSON.parse(line))
}

/** The text of every file but Stet's own state, by its path. */
export function filesIn({ root }) {
  const entries = readdirSync(root, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile())
  const names = entries.map(({ parentPath, name }) => relative(root, join(parentPath, name))).sort()
  const own = names.filter((name) => !name.split(sep).includes('.stet'))
  return Object.fromEntries(own.map((name) => [name, readFileSync(join(root, name), 'utf8')]))
}
