/** The embedded Hocuspocus server, and the rooms that it serves. */
import { createHash } from 'node:crypto'
import type { IncomingMessage } from 'node:http'
import type { Duplex } from 'node:stream'
import { type Document, Hocuspocus } from '@hocuspocus/server'
import { WebSocketServer } from 'ws'
import { writingBar } from '../../engine/edit/policy.ts'
import type { Caller } from '../../engine/session/caller.ts'
import { type DocumentRef, isLiveName, type Selection } from '../../stores/store.ts'
import { Room, type Visitor } from './room.ts'

/** A room without pages stays this long, so that a page which lost its connection finds its epoch again. */
const IDLE_MS = 600_000
const SHARE_MS = 150

/** The server of a live document has judged only one caller's credentials, so each has a room of its own there. */
export function roomName({ user, scope }: Caller, { document, field }: DocumentRef): string {
  const owner = isLiveName(document)
    ? createHash('sha256')
        .update(JSON.stringify([user, scope]))
        .digest('base64url')
    : ''
  return JSON.stringify([document, field ?? null, owner])
}

export const canonicalPlace = (caller: Caller, given: DocumentRef): Promise<DocumentRef> =>
  caller.use(given.document, { field: given.field }, async ({ name, field }) => ({
    document: name,
    field: field || undefined,
  }))

export class Rooms {
  private readonly rooms = new Map<string, { room: Promise<Room>; usedAt: number }>()
  private readonly sockets: WebSocketServer
  private readonly hocuspocus = new Hocuspocus({
    quiet: true,
    debounce: 0,
    // The page gives its epoch as the provider's token. Who it is was settled before the socket opened.
    onAuthenticate: async ({ documentName, token, context, connectionConfig }) => {
      const [document, field] = JSON.parse(documentName)
      const ref = await canonicalPlace(context.caller, { document, field: field ?? undefined })
      const room = roomName(context.caller, ref) === documentName ? await this.open(context.caller, ref) : undefined
      if (!room?.continues(token)) throw Object.assign(new Error(''), { reason: 'epoch' })
      connectionConfig.readOnly = writingBar(context.caller) !== undefined
      return { room, visitor: { caller: context.caller, report() {} } }
    },
    onLoadDocument: async ({ context, document }) => this.attach(context.room, document),
    onDisconnect: async ({ context }) => context.room.leave(context.visitor),
    onStateless: async ({ connection, payload }) => {
      const { room, visitor } = connection.context as { room: Room; visitor: Visitor }
      visitor.report = (report) => connection.sendStateless(JSON.stringify(report))
      room.expect(visitor, Number(payload))
    },
  })

  constructor(maxPayload: number) {
    this.sockets = new WebSocketServer({ noServer: true, maxPayload })
  }

  /** `ref` must be canonical. */
  open(caller: Caller, ref: DocumentRef): Promise<Room> {
    const name = roomName(caller, ref)
    for (const [other, { usedAt }] of this.rooms)
      if (Date.now() - usedAt > IDLE_MS && !this.hocuspocus.documents.has(other)) this.rooms.delete(other)
    const room = this.rooms.get(name)?.room ?? Room.open(caller, ref)
    this.rooms.set(name, { room, usedAt: Date.now() })
    room.catch(() => this.rooms.delete(name))
    return room
  }

  /** The room, if a page has opened one. */
  find(caller: Caller, ref: DocumentRef): Promise<Room> | undefined {
    return this.rooms.get(roomName(caller, ref))?.room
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
      Promise.allSettled([...this.rooms.values()].map(async ({ room }) => (await room).sync()))
    await save()
    for (const client of this.sockets.clients) client.terminate()
    for (const document of this.hocuspocus.documents.values()) document.destroy()
    await save()
  }

  private attach(room: Room, document: Document): void {
    room.attach(document)
    // An editor withdraws its cursor when its window loses focus, which is just when a person turns to their agent.
    const cursors = new Map<number, { anchor: unknown; head: unknown }>()
    const share = (): void => {
      const states = document.awareness.getStates()
      const selections = [...cursors].reverse().flatMap(([client, { anchor, head }]): Selection[] => {
        const [state, from, to] = [states.get(client), room.replica.positionOf(anchor), room.replica.positionOf(head)]
        if (!state || from === undefined || to === undefined) return []
        const name = String(state.user?.name ?? '')
        return [{ user: { id: name, name }, from: Math.min(from, to), to: Math.max(from, to), focused: !!state.cursor }]
      })
      room.selections?.share(selections, room.replica.shown)
    }
    document.awareness.on('change', ({ added, updated, removed }: Record<string, number[]>) => {
      for (const client of [added!, updated!, removed!].flat()) {
        const state = document.awareness.getStates().get(client)
        if (!state || state.cursor) cursors.delete(client)
        if (state?.cursor) cursors.set(client, state.cursor)
      }
    })
    const timer = setInterval(share, SHARE_MS)
    document.once('destroy', () => {
      clearInterval(timer)
      room.detach()
      room.sync()
      const entry = this.rooms.get(document.name)
      if (entry) entry.usedAt = Date.now()
    })
  }
}
