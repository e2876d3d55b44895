/** Beside the text, each card is as level with its place as the others allow, and the active one is exactly so. */
import type { EditorView } from 'prosemirror-view'

const GAP = 10

export class CardLayout {
  private positions: ReadonlyMap<string, number> = new Map()
  private active: string | undefined
  private isNewlyActive = false
  private frame = 0

  constructor(
    private readonly list: HTMLElement,
    private readonly view: () => EditorView,
  ) {}

  update(positions: ReadonlyMap<string, number>, active: string | undefined): void {
    this.isNewlyActive ||= active !== this.active
    Object.assign(this, { positions, active })
    this.refresh()
  }

  refresh(): void {
    cancelAnimationFrame(this.frame)
    this.frame = requestAnimationFrame(() => this.place())
  }

  private place(): void {
    const [list, view] = [this.list, this.view()]
    const cards = [...list.children] as HTMLElement[]
    if (cards.length === 0 || view.isDestroyed) return void list.style.removeProperty('height')
    const box = list.getBoundingClientRect()
    const isBeside = box.left >= view.dom.getBoundingClientRect().right - 1
    list.classList.toggle('stet-beside', isBeside)
    const heights = cards.map(({ offsetHeight }) => offsetHeight + GAP)
    const tops = cards.map(({ dataset }) => {
      const position = this.positions.get(dataset.card!)
      if (!isBeside || position === undefined) return 0
      return Math.max(0, view.coordsAtPos(Math.min(position, view.state.doc.content.size)).top - box.top - 12)
    })
    const active = cards.findIndex(({ dataset }) => dataset.card === this.active)
    const level = active >= 0 && this.positions.has(this.active!) ? tops[active] : undefined
    for (let i = 1; i < cards.length; i++)
      tops[i] = i === active && level !== undefined ? level : Math.max(tops[i]!, tops[i - 1]! + heights[i - 1]!)
    for (let i = active - 1; i >= 0; i--) tops[i] = Math.min(tops[i]!, tops[i + 1]! - heights[i]!)
    // A few cards near the start would otherwise be pushed out of reach.
    const overhang = tops[0]! > -innerHeight / 2 ? Math.max(0, -tops[0]!) : 0
    for (const [i, card] of cards.entries()) {
      card.style.top = isBeside ? `${tops[i]! + overhang}px` : ''
      card.classList.toggle('stet-active', i === active)
    }
    list.style.height = isBeside ? `${tops.at(-1)! + overhang + heights.at(-1)!}px` : ''
    if (this.isNewlyActive) cards[active]?.scrollIntoView({ block: 'nearest' })
    this.isNewlyActive = false
  }
}
