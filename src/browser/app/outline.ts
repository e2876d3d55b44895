import { fill, h } from '../plugins/dom.ts'
import type { PageContext } from './context.ts'
import { sortOf, specOf } from './look.ts'

export class Outline {
  private readonly list = h('ol', { class: 'outline' })
  readonly elements = [h('h2', {}, 'Outline'), this.list]
  private shown = ''
  private timer: ReturnType<typeof setTimeout> | undefined

  constructor(private readonly context: PageContext) {}

  private headings(): { text: string; level: number; position: number }[] {
    const found: ReturnType<Outline['headings']> = []
    this.context.view.state.doc.descendants((node, position) => {
      if (sortOf(specOf(node)) !== 'heading') return !node.inlineContent
      const words = node.children.filter(({ marks }) => !marks.some(({ attrs }) => attrs.kind === 'attached'))
      const text = words.map(({ textContent }) => textContent).join('')
      if (text) found.push({ text, level: node.attrs.level ?? 1, position })
      return false
    })
    return found
  }

  private goTo(index: number): void {
    const { position } = this.headings()[index]!
    if (innerWidth < 1240) document.body.classList.remove('toggled')
    this.context.goTo(position + 1)
    ;(this.context.view.nodeDOM(position) as HTMLElement).scrollIntoView()
  }

  refresh(): void {
    clearTimeout(this.timer)
    this.timer = setTimeout(() => {
      const headings = this.headings()
      const signature = JSON.stringify(headings.map(({ text, level }) => [text, level]))
      if (signature === this.shown) return
      this.shown = signature
      fill(
        this.list,
        ...headings.map(({ text, level }, index) =>
          h('li', { 'data-level': level }, h('button', { type: 'button', onclick: () => this.goTo(index) }, text)),
        ),
      )
    }, 150)
  }
}
