/** Shows new text a character at a time. The blocks and formats around it are whole from the start. */
import { setTimeout as sleep } from 'node:timers/promises'
import * as Y from 'yjs'
import type { Cursor } from './people.ts'

/** The document is held meanwhile, so longer text is typed several characters at once. */
const LONGEST_MS = 10_000

interface Audience {
  cursors(): Cursor[]
  /** Is told where the agent's caret is. */
  onTyped(caret: Y.RelativePosition): void
}

export class Typing {
  /** Each text that is still to come, and the character that it follows. */
  private readonly withheld: { after: Y.RelativePosition; characters: string[] }[] = []
  private readonly blocks = new Set<unknown>()
  private readonly clock: number

  /** To be made before the change is written. */
  constructor(private readonly ydoc: Y.Doc) {
    this.clock = Y.getState(ydoc.store, ydoc.clientID)
  }

  /** In the transaction that wrote the change: takes all but the first character of each new text out again. */
  withhold(): void {
    const { ydoc } = this
    const items = (ydoc.store.clients.get(ydoc.clientID) ?? []).filter(({ id }) => id.clock >= this.clock)
    for (const item of items) {
      if (!(item instanceof Y.Item && item.content instanceof Y.ContentString) || item.deleted) continue
      const [first, ...characters] = item.content.str
      const { type, index } = this.find(new Y.RelativePosition(null, null, item.id))!
      const end = index + first!.length
      this.withheld.push({ after: Y.createRelativePositionFromTypeIndex(type, end, -1), characters })
      this.blocks.add(type.parent)
      type.delete(end, characters.join('').length)
    }
  }

  /**
   * Gives false if someone deleted text that was still to be continued. An editor also does that to split or retype a
   * block, so the rest comes at once when a person's caret is in one of the blocks.
   */
  async run(pauseMs: number, origin: unknown, { cursors, onTyped }: Audience): Promise<boolean> {
    const isNear = ({ focused, head }: Cursor): boolean => focused && this.blocks.has(head.type.parent)
    const total = this.withheld.reduce((sum, { characters }) => sum + characters.length, 0)
    const step = Math.ceil((total * Math.max(pauseMs, 1)) / LONGEST_MS)
    let [isWhole, isHurried] = [true, false]
    for (let { after, characters } of this.withheld)
      while (characters.length > 0) {
        isHurried ||= cursors().some(isNear)
        if (!isHurried) await sleep(pauseMs)
        const [place, text] = [this.find(after), characters.splice(0, isHurried ? Infinity : step).join('')]
        if (!place || Y.getItem(this.ydoc.store, after.item!).deleted) {
          isWhole = false
          break
        }
        this.ydoc.transact(() => place.type.insert(place.index, text), origin)
        after = Y.createRelativePositionFromTypeIndex(place.type, place.index + text.length, -1)
        onTyped(after)
      }
    return isWhole
  }

  private find(position: Y.RelativePosition): { type: Y.Text; index: number } | null {
    return Y.createAbsolutePositionFromRelativePosition(position, this.ydoc) as { type: Y.Text; index: number } | null
  }
}
