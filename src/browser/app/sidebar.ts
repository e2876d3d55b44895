/** The list of documents. */
import type { Listing } from '../../server/editor-backend/protocol.d.ts'
import { button, fill, h } from '../plugins/dom.ts'
import { createDocument } from './documents.ts'
import { pageUrl } from './look.ts'

const POLL_MS = 2000
const SEARCH = 'stet-search'

export class Sidebar {
  private readonly documents = h('ul')
  private readonly search = h('input', {
    type: 'search',
    autocomplete: 'off',
    value: sessionStorage.getItem(SEARCH),
    placeholder: 'Find a document',
    'aria-label': 'Find a document',
    oninput: () => this.list(),
  })
  private readonly create = h(
    'div',
    { class: 'stet-buttons', hidden: true },
    button('New document', () => createDocument(this.current)),
  )
  private shown = ''

  constructor(
    home: HTMLElement,
    private readonly current: string | undefined,
  ) {
    fill(home, h('h2', {}, 'Documents'), this.search, this.create, this.documents)
  }

  /** Lists the documents now, and again and again while the list can be seen. */
  async follow(): Promise<void> {
    if (!this.shown || (!document.hidden && this.documents.offsetParent)) await this.list()
    setTimeout(() => this.follow(), POLL_MS)
  }

  private async list(): Promise<void> {
    const query = this.search.value
    sessionStorage.setItem(SEARCH, query)
    const listing: Listing | undefined = await fetch(`/page/documents?${new URLSearchParams({ query })}`)
      .then((response) => (response.ok ? response.json() : undefined))
      .catch(() => undefined)
    const signature = JSON.stringify([query, listing])
    if (query !== this.search.value || signature === this.shown) return
    this.shown = signature
    const hint = (text: string): HTMLElement => h('li', { class: 'hint' }, text)
    if (!listing) return fill(this.documents, hint('The list could not be loaded.'))
    const { documents, hasMore, mayWrite } = listing
    this.create.hidden = !mayWrite
    if (/^collab:\S+$/.test(query) && !documents.some(({ document }) => document === query))
      documents.unshift({ document: query, title: 'Open this live document' })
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
      hasMore && hint('There are more. Search for them.'),
      links.length === 0 && hint('None found.'),
    )
  }
}
