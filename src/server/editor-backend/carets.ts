/** Where people are in a document: for each other's pages, and for agents. */
import type { Node } from 'prosemirror-model'
import { SharedSelections } from '../../stores/file/selections.ts'
import type { StoredDocument } from '../../stores/store.ts'
import { positionFor } from './locations.ts'
import { pointAt } from './points.ts'
import type { Caret, CaretView } from './protocol.d.ts'

/** A browser lets a hidden tab speak only once a minute, and its selection is still what its person means. */
const [SELECTED_MS, PRESENT_MS] = [90_000, 3000]

export class Carets {
  /** By their tabs. The one that has moved last is last. */
  private readonly all = new Map<string, { name: string; caret: Caret; seenAt: number }>()
  private readonly shared: SharedSelections | undefined
  private timer: NodeJS.Timeout | undefined

  constructor(path: string | undefined, field = '') {
    this.shared = path === undefined ? undefined : new SharedSelections(path, field)
  }

  note(name: string, caret: Caret, doc: Node): void {
    if (JSON.stringify(this.all.get(caret.tab)?.caret) !== JSON.stringify(caret)) this.all.delete(caret.tab)
    if (caret.range) this.all.set(caret.tab, { name, caret, seenAt: Date.now() })
    this.share(doc)
  }

  private share(doc: Node): void {
    for (const [tab, { seenAt }] of this.all) if (Date.now() - seenAt >= SELECTED_MS) this.all.delete(tab)
    const selections = [...this.all.values()].reverse().map(({ name, caret: { range, isFocused } }) => ({
      user: { id: name, name },
      from: positionFor(doc, doc, range!.from),
      to: positionFor(doc, doc, range!.to),
      focused: isFocused,
    }))
    this.shared?.share(selections, doc)
    clearTimeout(this.timer)
    if (this.all.size > 0) this.timer = setTimeout(() => this.share(doc), SELECTED_MS).unref()
  }

  /** Those of the other tabs and, in a live document, of the people in its editors. */
  besides(tab: string | undefined, stored: StoredDocument, doc: Node): CaretView[] {
    const inPages = [...this.all.values()]
      .filter(({ caret, seenAt }) => caret.tab !== tab && caret.isFocused && Date.now() - seenAt < PRESENT_MS)
      .map(({ name, caret }) => ({ name, from: caret.range!.from, to: caret.range!.to }))
    const inEditors = (this.shared ? [] : (stored.selections?.() ?? []))
      .filter(({ focused }) => focused)
      .map(({ user, from, to }) => ({
        name: user.name ?? 'Someone',
        from: pointAt(doc.resolve(from)),
        to: pointAt(doc.resolve(to)),
      }))
    return [...inPages, ...inEditors]
  }
}
