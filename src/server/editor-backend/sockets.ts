/** The embedded Hocuspocus server, with an editing session for each open document. */
import { createHash } from 'node:crypto'
import type { IncomingMessage } from 'node:http'
import type { Duplex } from 'node:stream'
import { type Document, Hocuspocus } from '@hocuspocus/server'
import { WebSocketServer } from 'ws'
import type { Caller } from '../../engine/session/caller.ts'
import { whyReadOnly } from '../../engine/session/rights.ts'
import { lastCursors } from '../../stores/collab/people.ts'
import type { DocumentRef, Selection } from '../../stores/store.ts'
import { EditingSession, type PageClient } from './editing-session.ts'

/** A session outlives its last page by this long, so that a page which was offline can go on where it was. */
const IDLE_MS = 600_000
const SHARE_MS = 150

/** A session's name in Hocuspocus. Callers share a file's session, but not a live document's: each has their own token. */
export function roomName({ user, scope, workspace }: Caller, { document, field }: DocumentRef): string {
  const who = JSON.stringify([user, scope])
  const owner = workspace.pathOf(document) ? '' : createHash('sha256').update(who).digest('base64url')
  return JSON.stringify([document, field ?? null, owner])
}

export const canonicalRef = (caller: Caller, given: DocumentRef): Promise<DocumentRef> =>
  caller.use(given.document, { field: given.field }, async ({ name, field }) => ({
    document: name,
    field: field || undefined,
  }))

export class EditingSessions {
  private readonly sessions = new Map<string, { session: Promise<EditingSession>; usedAt: number }>()
  private readonly sockets: WebSocketServer
  private readonly hocuspocus = new Hocuspocus({
    quiet: true,
    debounce: 0,
    // `token` is the page's epoch and no secret. The person was authenticated before the socket opened.
    onAuthenticate: async ({ documentName, token, context, connectionConfig }) => {
      const [document, field] = JSON.parse(documentName)
      const ref = await canonicalRef(context.caller, { document, field: field ?? undefined })
      const session = roomName(context.caller, ref) === documentName ? await this.open(context.caller, ref) : undefined
      if (!session?.hasEpoch(token)) throw Object.assign(new Error(''), { reason: 'epoch' })
      connectionConfig.readOnly = whyReadOnly(context.caller) !== undefined
      return { session, client: { caller: context.caller, report() {} } }
    },
    onLoadDocument: async ({ context, document }) => this.attach(context.session, document),
    onDisconnect: async ({ context }) => context.session.leave(context.client),
    onStateless: async ({ connection, payload }) => {
      const { session, client } = connection.context as { session: EditingSession; client: PageClient }
      client.report = (report) => connection.sendStateless(JSON.stringify(report))
      session.expect(client, Number(payload))
    },
  })

  constructor(maxPayload: number) {
    this.sockets = new WebSocketServer({ noServer: true, maxPayload })
  }

  /** `ref` must come from `canonicalRef`, so that two spellings of a name share one session. */
  open(caller: Caller, ref: DocumentRef): Promise<EditingSession> {
    const name = roomName(caller, ref)
    for (const [other, { usedAt }] of this.sessions)
      if (Date.now() - usedAt > IDLE_MS && !this.hocuspocus.documents.has(other)) this.sessions.delete(other)
    const session = this.sessions.get(name)?.session ?? EditingSession.open(caller, ref)
    this.sessions.set(name, { session, usedAt: Date.now() })
    session.catch(() => this.sessions.delete(name))
    return session
  }

  /** The session, if a page has opened one. */
  find(caller: Caller, ref: DocumentRef): Promise<EditingSession> | undefined {
    return this.sessions.get(roomName(caller, ref))?.session
  }

  accept(caller: Caller, request: IncomingMessage, socket: Duplex, head: Buffer): void {
    this.sockets.handleUpgrade(request, socket, head, (client) => {
      client.on('error', () => {})
      this.hocuspocus.handleConnection(client, request, { caller })
    })
  }

  /** Saves what has been typed. */
  async close(): Promise<void> {
    const save = (): Promise<unknown> =>
      Promise.allSettled([...this.sessions.values()].map(async ({ session }) => (await session).sync()))
    await save()
    for (const client of this.sockets.clients) client.terminate()
    for (const document of this.hocuspocus.documents.values()) document.destroy()
    await save()
  }

  private attach(session: EditingSession, document: Document): void {
    session.attach(document)
    const cursors = lastCursors(document.awareness)
    const share = (): void => {
      const states = document.awareness.getStates()
      const selections = [...cursors].reverse().flatMap(([client, { anchor, head }]): Selection[] => {
        const state = states.get(client)
        const [from, to] = [anchor, head].map((end) => session.replica.positionOf(end))
        if (!state || from === undefined || to === undefined) return []
        const name = String(state.user?.name ?? '')
        return [{ user: { id: name, name }, from: Math.min(from, to), to: Math.max(from, to), focused: !!state.cursor }]
      })
      session.selections?.share(selections, session.replica.shown)
    }
    const timer = setInterval(share, SHARE_MS)
    document.once('destroy', () => {
      clearInterval(timer)
      session.detach()
      session.sync()
      const entry = this.sessions.get(document.name)
      if (entry) entry.usedAt = Date.now()
    })
  }
}
