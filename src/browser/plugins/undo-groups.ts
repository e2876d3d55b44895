/** Fits Stet's changes into the editor's undo order. An agent's changes in a row are one group, undone by one Cmd+Z. */
import type { Plugin } from 'prosemirror-state'
import type { EditorView } from 'prosemirror-view'
import type { Client } from './client.ts'

interface UndoGroup {
  readonly agent: string | undefined
  readonly changeIds: string[]
  /** The size of the editor's own undo (or redo) stack when this was added. It is next once the stack is that small again. */
  depth: number
  /** When its last change came, or 0 if no more may join it. */
  time: number
}

/** The editor's own history: how many steps it can undo and redo, and a way to end the step that is growing. */
interface OwnHistory extends Record<'undo' | 'redo', number> {
  close(): void
}

/** An agent that has been silent for this long has begun something else. */
const PAUSE_MS = 60_000

/** Editors have their own copies of y-prosemirror and prosemirror-history, so these plugins are found by their names. */
function historyOf({ state, dispatch }: EditorView): OwnHistory {
  const stateOf = (name: string): ReturnType<Plugin['getState']> =>
    state.plugins.find((plugin) => (plugin as { key?: string }).key?.startsWith(name))?.getState(state)
  const [manager, history] = [stateOf('y-undo$')?.undoManager, stateOf('history$')]
  return {
    undo: manager?.undoStack.length ?? history?.done.eventCount ?? 0,
    redo: manager?.redoStack.length ?? history?.undone.eventCount ?? 0,
    close: () => (manager ? manager.stopCapturing() : dispatch(state.tr.setMeta('closeHistory$', true))),
  }
}

export class UndoGroups {
  private readonly stacks = { undo: [] as UndoGroup[], redo: [] as UndoGroup[] }
  private seen: Set<string> | undefined
  private queue: Promise<unknown> = Promise.resolve()
  /** Still being undone or redone, which the client's state does not show yet. */
  private readonly moving = new Set<UndoGroup>()

  constructor(private readonly client: Client) {}

  /** To be called whenever the client's state changes. */
  note(view: EditorView): void {
    const { history, user: me } = this.client.state!
    const depth = historyOf(view).undo
    for (const { changeId, kind, decidedBy, ...change } of this.seen ? history.toReversed() : []) {
      if (this.seen!.has(changeId) || kind !== 'edit' || (decidedBy ?? change.user) !== me) continue
      // An accepted suggestion is in its agent's name, but each decision is a step of its own.
      const agent = decidedBy ? undefined : change.agent
      const last = this.stacks.undo.at(-1)
      const continues = agent && last?.agent === agent && last.depth === depth && Date.now() - last.time < PAUSE_MS
      if (continues) Object.assign(last, { time: Date.now() }).changeIds.push(changeId)
      else this.stacks.undo.push({ agent, changeIds: [changeId], depth, time: Date.now() })
      this.stacks.redo.length = 0
      historyOf(view).close()
    }
    this.seen = new Set(history.map(({ changeId }) => changeId))
  }

  close(): void {
    for (const group of this.stacks.undo) group.time = 0
  }

  /** Undoes or redoes the next group. Undefined if the editor's own step comes first. */
  take(verb: 'undo' | 'redo', view: EditorView): Promise<unknown> | undefined {
    const stack = this.stacks[verb]
    const other = verb === 'undo' ? 'redo' : 'undo'
    const own = historyOf(view)
    const canUndo = (id: string): boolean =>
      this.client.state!.history.some((change) => change.changeId === id && change.canUndo)
    const dueIn = (group: UndoGroup): string[] =>
      verb === 'redo' || this.moving.has(group) ? group.changeIds : group.changeIds.filter(canUndo)
    while (stack.length > 0 && dueIn(stack.at(-1)!).length === 0) stack.pop()
    if (stack.length === 0 || stack.at(-1)!.depth < own[verb]) return undefined
    const group = stack.pop()!
    const changeIds = dueIn(group)
    const moved = { ...group, changeIds, time: 0, depth: own[other] }
    this.stacks[other].push(moved)
    this.moving.add(moved)
    const done = this.queue.then(async () => {
      for (const changeId of verb === 'undo' ? changeIds.toReversed() : changeIds)
        await this.client.act('edit', () => ({ commands: [{ op: `history.${verb}`, changeId }] }))
    })
    this.queue = done.catch(() => {}).then(() => this.moving.delete(moved))
    return done
  }
}
