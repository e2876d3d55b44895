import { TextSelection } from 'prosemirror-state'
import type { EditorView } from 'prosemirror-view'
import { fill, h } from '../plugins/dom.ts'
import { pageUrl, sortOf, specOf } from './look.ts'

interface Listing {
  readonly documents: { document: string; field?: string; title: string }[]
  readonly next?: string
}

export class Sidebar {
  private readonly outline = h('ol', { class: 'outline' })
  private readonly documents = h('ul')
  private readonly search = h('input', {
    type: 'search',
    placeholder: 'Find a document',
    'aria-label': 'Find a document',
    oninput: () => this.list(),
  })
  private shown = ''

  constructor(
    home: HTMLElement,
    private readonly current: string | undefined,
  ) {
    fill(home, current && h('h2', {}, 'Outline'), this.outline, h('h2', {}, 'Documents'), this.search, this.documents)
  }

  async list(): Promise<void> {
    const query = this.search.value
    const listing: Listing | undefined = await fetch(`/page/documents?${new URLSearchParams({ query })}`)
      .then((response) => (response.ok ? response.json() : undefined))
      .catch(() => undefined)
    if (query !== this.search.value) return
    if (!listing)
      return fill(this.documents, h('li', { class: 'hint' }, 'The list could not be loaded. Search to try again.'))
    const { documents, next } = listing
    const links = documents.map(({ document, field, title }) =>
      h(
        'li',
        {},
        h(
          'a',
          { href: pageUrl(document, field), 'aria-current': document === this.current && 'page' },
          title || document,
          title && h('small', {}, document + (field ?? '')),
        ),
      ),
    )
    fill(
      this.documents,
      ...links,
      (next || links.length === 0) &&
        h('li', { class: 'hint' }, next ? 'There are more. Search for them.' : 'None found.'),
    )
  }

  showOutline(view: EditorView): void {
    const headingsNow = (): { text: string; level: number; position: number }[] => {
      const found: ReturnType<typeof headingsNow> = []
      view.state.doc.descendants((node, position) => {
        if (sortOf(specOf(node)) === 'heading' && node.textContent)
          found.push({ text: node.textContent, level: node.attrs.level ?? 1, position })
        return !node.inlineContent
      })
      return found
    }
    const headings = headingsNow()
    const signature = JSON.stringify(headings.map(({ text, level }) => [text, level]))
    const goTo = (index: number): void => {
      const { position } = headingsNow()[index]!
      if (innerWidth < 1240) document.body.classList.remove('toggled')
      view.dispatch(view.state.tr.setSelection(TextSelection.near(view.state.doc.resolve(position + 1))))
      view.focus()
      ;(view.nodeDOM(position) as HTMLElement).scrollIntoView()
    }
    this.goTo = goTo
    if (signature === this.shown) return
    this.shown = signature
    fill(
      this.outline,
      ...headings.map(({ text, level }, index) =>
        h('li', { 'data-level': level }, h('button', { type: 'button', onclick: () => this.goTo(index) }, text)),
      ),
    )
  }

  private goTo: (index: number) => void = () => {}
}
