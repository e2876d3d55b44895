/** The other peers on one connection: where they type and what they select. And the agent's caret among them. */
import type { Awareness } from 'y-protocols/awareness'
import type * as Y from 'yjs'
import { Hasher } from '../../document/hash.ts'
import { isObject } from '../../document/node.ts'
import { onTransaction } from '../../formats/yjs/encoding.ts'
import type { Mirror } from '../../formats/yjs/mirror.ts'
import { type AbsolutePosition, pointOf } from '../../formats/yjs/positions.ts'
import type { Presence } from '../store.ts'
import type { Connection } from './connection.ts'

/** Someone counts as typing in a block until this long after their last keystroke there. */
const QUIET_MS = 1500

const COLOURS = ['#7c3aed', '#0e7490', '#b45309', '#be185d', '#15803d', '#1d4ed8']

export interface Cursor {
  readonly user: { readonly id?: string; readonly name?: string }
  readonly anchor: AbsolutePosition
  readonly head: AbsolutePosition
  readonly focused: boolean
}

/** Each peer's last cursor, least recent first. An editor withdraws it when its user turns to another window. */
function lastCursors(awareness: Awareness, until: AbortSignal): Map<number, Record<string, unknown>> {
  const cursors = new Map()
  const remember = (changes: Record<string, number[]>): void => {
    for (const client of Object.values(changes).flat()) {
      const state = awareness.getStates().get(client)
      if (!state || state.cursor) cursors.delete(client)
      if (state?.cursor) cursors.set(client, state.cursor)
    }
  }
  remember({ added: [...awareness.getStates().keys()] })
  awareness.on('change', remember)
  until.addEventListener('abort', () => awareness.off('change', remember))
  return cursors
}

export class People {
  private readonly joinedAt = performance.now()
  /** When a peer last changed something in a type, or anywhere inside it. */
  private readonly typedAt = new WeakMap<object, number>()
  private readonly lastCursors: ReadonlyMap<number, unknown>
  /** By peer: when its last change came, and the clock at which that began. */
  private readonly latest = new Map<number, { from: number; time: number }>()

  constructor(private readonly connection: Connection) {
    const { ydoc, awareness } = connection
    onTransaction(ydoc, connection.ended, ({ local, changed, beforeState, afterState }) => {
      if (local) return
      const now = performance.now()
      for (const [client, clock] of afterState) {
        const from = beforeState.get(client) ?? 0
        if (clock > from) this.latest.set(client, { from, time: now })
      }
      for (const type of changed.keys()) {
        for (let holder: { parent: unknown } | null = type; holder; holder = holder.parent as typeof holder)
          this.typedAt.set(holder, now)
      }
    })
    this.lastCursors = lastCursors(awareness, connection.ended)
  }

  /** Shows the agent to the others, and with `position` its caret. */
  show({ name, color }: Presence, position?: unknown): void {
    const { awareness } = this.connection
    const state = awareness.getLocalState()
    if (position === undefined && state?.user?.name === name) return
    // Tiptap's editors tell an agent by `aiInstanceId`.
    const user = {
      name,
      color: color ?? COLOURS[new Hasher().string(name).digest() % COLOURS.length],
      aiInstanceId: String(awareness.clientID),
    }
    awareness.setLocalState({
      user,
      agent: true,
      cursor: position === undefined ? null : { anchor: position, head: position },
    })
  }

  /** People's cursors in this fragment, the one that moved last first. Agents are left out. */
  cursors(mirror: Mirror, field: string): Cursor[] {
    const order = [...this.lastCursors.keys()]
    const states = [...this.connection.awareness.getStates()].filter(([, state]) => !state.agent)
    const timeOf = (state: { lastSelection?: Record<string, { time?: number }> }): number =>
      Number(state.lastSelection?.[field]?.time) || 0
    states.sort(([a, stateA], [b, stateB]) => timeOf(stateB) - timeOf(stateA) || order.indexOf(b) - order.indexOf(a))
    return states.flatMap(([client, state]) => {
      const user = isObject(state.user) ? state.user : {}
      const named = Object.fromEntries(
        ['id', 'name'].flatMap((key) => (user[key] == null ? [] : [[key, String(user[key])]])),
      )
      for (const range of [state.cursor, state.lastSelection?.[field], this.lastCursors.get(client)]) {
        const [anchor, head] = [pointOf(mirror, range?.anchor), pointOf(mirror, range?.head)]
        if (anchor && head) return { user: named, anchor, head, focused: range === state.cursor }
      }
      return []
    })
  }

  /** How many milliseconds until nobody counts as typing in this element. */
  busyFor(element: Y.XmlFragment | Y.XmlText, cursors: readonly Cursor[]): number {
    const holds = ({ head }: Cursor): boolean => {
      let holder: { parent: unknown } | null = head.type
      while (holder && holder !== element) holder = holder.parent as typeof holder
      return holder !== null
    }
    // Someone whose caret is there may have typed just before the agent joined, or just made the block.
    const hasCaret = cursors.some((cursor) => cursor.focused && holds(cursor))
    const unobserved =
      hasCaret && !this.typedAt.has(element) ? Math.max(this.joinedAt, this.madeAt(element)) : -Infinity
    return Math.max(0, (this.typedAt.get(element) ?? unobserved) + QUIET_MS - performance.now())
  }

  private madeAt(element: Y.XmlFragment | Y.XmlText): number {
    const id = element._item?.id
    const latest = id && this.latest.get(id.client)
    return latest && id.clock >= latest.from ? latest.time : -Infinity
  }
}
