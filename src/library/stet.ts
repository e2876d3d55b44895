import { readFileSync } from 'node:fs'
import { type DeclaredSchema, declareOnce } from '../document/schema/declared.ts'
import { Workspace } from '../engine/workspace.ts'
import { expandHome } from '../stores/file/folders.ts'
import { isLiveName, LIVE_PREFIX } from '../stores/store.ts'
import type * as Api from './api.d.ts'
import { Doc } from './doc.ts'
import type { Host } from './host.ts'
import { openAICompatible } from './providers/openai.ts'

const liveName = (name: string): string => (isLiveName(name) ? name : LIVE_PREFIX + name)

function declare(source: Api.SchemaSource): DeclaredSchema {
  if (typeof source === 'string')
    return declareOnce(new TextDecoder('utf-8', { fatal: true }).decode(readFileSync(expandHome(source))))
  return declareOnce(JSON.stringify('topNodeType' in source && 'spec' in source ? source.spec : source))
}

function workspaceFor(options: Api.StetOptions): Workspace {
  const { schema, collabToken, listDocuments } = options
  const declared = new WeakMap<object, DeclaredSchema>()
  const declaredFor = (name: string): DeclaredSchema | undefined => {
    const source: Api.SchemaSource | undefined = typeof schema === 'function' ? schema(name) : undefined
    if (typeof source !== 'object') return source === undefined ? undefined : declare(source)
    if (!declared.has(source)) declared.set(source, declare(source))
    return declared.get(source)
  }
  return new Workspace({
    ...options,
    roots: options.roots ?? [],
    hooks: options,
    knownWords: options.words,
    declared: schema && typeof schema !== 'function' ? declare(schema) : undefined,
    declaredFor,
    collab: {
      url: options.collab,
      protocol: options.collabProtocol,
      token: typeof collabToken === 'string' ? collabToken : process.env.STET_COLLAB_TOKEN || undefined,
      timeoutSeconds: options.collabTimeout,
      idleSeconds: options.collabIdle,
    },
    tokenFor: typeof collabToken === 'function' ? collabToken : undefined,
    listLive:
      listDocuments &&
      (async (user) =>
        (await listDocuments({ user })).map(({ name, title = '' }) => ({ document: liveName(name), title }))),
  })
}

/** What a document's agent needs besides the workspace. */
export function hostFor(workspace: Workspace, options: Api.StetOptions): Host {
  const { baseUrl, model, apiKey = process.env.STET_API_KEY } = options
  const ready = baseUrl && model ? openAICompatible({ baseUrl, model, apiKey }) : undefined
  return {
    workspace,
    agent: options.agent ?? 'assistant',
    approver: options.approver,
    approvalTimeout: options.approvalTimeout ?? 45,
    assistant: options.assistant ?? ready,
    ai: { ...(ready && !options.ai?.aiEndpoint && { aiProvider: ready.aiProvider, stream: true }), ...options.ai },
    turns: new Set(),
  }
}

export function createStet(options: Api.StetOptions = {}): Api.Stet {
  const closing = new AbortController()
  /** A document has one agent for each user, for as long as the host holds on to it or a turn is open. */
  const docs = new Map<string, WeakRef<Doc>>()
  const forgotten = new FinalizationRegistry<string>((key) => docs.get(key)?.deref() ?? docs.delete(key))
  const keep = (doc: Doc): Doc => {
    const key = JSON.stringify([doc.name, doc.ref.field, doc.user])
    docs.set(key, new WeakRef(doc))
    forgotten.register(doc, key)
    return doc
  }
  const host = { ...hostFor(workspaceFor(options), options), closed: closing.signal, onRename: keep }
  const { workspace } = host
  const docFor = (document: string, field: string | undefined, user = options.user): Doc => {
    const known = docs.get(JSON.stringify([document, field, user]))?.deref()
    return known?.name === document ? known : keep(new Doc(host, { document, field }, user))
  }
  return {
    async open(name, { field, user = options.user } = {}) {
      const opener = new Doc(host, { document: name, field }, user).callerFor({ id: host.agent })
      return opener.use(name, { field }, async (stored) => {
        await stored.read()
        return docFor(stored.name, stored.field || undefined, user)
      })
    },
    attach(name, ydoc, { field, user } = {}) {
      workspace.live.attach(liveName(name), ydoc)
      return docFor(liveName(name), field, user)
    },
    async close() {
      closing.abort()
      await Promise.all([...host.turns].map((turn) => turn.close()))
      workspace.close()
    },
  }
}
