/** Following links, coming back, and changing them. */

import type { Mark, ResolvedPos } from 'prosemirror-model'
import { type Command, Plugin } from 'prosemirror-state'
import { positionsIn } from '../../document/merging/alignment.ts'
import { isUnsafeLink } from '../../document/safety.ts'
import type { EditorLocation } from '../../server/editor-backend/protocol.d.ts'
import { h, isMod } from '../plugins/dom.ts'
import { find } from '../plugins/locations.ts'
import type { PageContext } from './context.ts'
import { confirmDialog, field, toast } from './dialogs.ts'
import { markFor } from './editing.ts'
import { isOutside, pageUrl, specOf } from './look.ts'

/** The first mark at a position that passes the test, with all the text that it runs over. */
function markAt(
  $position: ResolvedPos,
  test: (mark: Mark) => boolean,
): { mark: Mark; from: number; to: number } | undefined {
  const mark = [$position.nodeAfter, $position.nodeBefore].flatMap((node) => node?.marks ?? []).find(test)
  if (!mark) return undefined
  let [from, to, position] = [$position.start(), $position.start(), $position.start()]
  for (const child of $position.parent.children) {
    position += child.nodeSize
    if (mark.isInSet(child.marks)) to = position
    else if (position > $position.pos) break
    else from = position
  }
  return { mark, from, to }
}

const linkAround = ($position: ResolvedPos): ReturnType<typeof markAt> =>
  markAt($position, ({ type }) => type === markFor(type.schema, 'link'))

function addressAt($position: ResolvedPos): { href: string; style: string } | undefined {
  const link = linkAround($position)
  if (link) return { href: String(link.mark.attrs.href), style: 'markdown' }
  const literal = markAt($position, (mark) => specOf(mark).type === 'verbatim')
  const links = literal
    ? $position.doc.textBetween(literal.from, literal.to).matchAll(/\[\[([^[\]|]*?)(?:\\?\|.*?)?\]\]/g)
    : []
  const wiki = [...links].findLast(({ index }) => literal!.from + index <= $position.pos)
  return wiki && { href: wiki[1]!, style: 'wiki' }
}

async function follow(context: PageContext, link: { href: string; style: string }, inNewTab: boolean): Promise<void> {
  if (link.style !== 'wiki' && isOutside(link.href)) return void open(link.href, '_blank', 'noopener,noreferrer')
  const target = await context.act<{ document: string; field?: string; anchor?: string }>('follow', () => link)
  if (!target) return
  const hash = target.anchor ? `#${encodeURIComponent(target.anchor)}` : ''
  const url = pageUrl(target.document, target.field) + hash
  if (inNewTab) open(url)
  else if (target.document !== context.opened.document) location.assign(url)
  else if (hash === location.hash) showAnchor(context)
  else location.hash = hash
}

async function showAnchor(context: PageContext): Promise<void> {
  const anchor = new URLSearchParams(`a=${location.hash.slice(1)}`).get('a')
  const place = anchor && (await context.act<EditorLocation>('anchor', () => ({ anchor })))
  const [{ base }, { view }] = [context.connection.sync, context]
  const found = place && find(base, place)
  if (!found) return
  const position = positionsIn(base, view.state.doc)(found.from + 1)
  context.goTo(position)
  scrollBy(0, view.coordsAtPos(position).top - 120)
}

/** Shows the place that the address names or, after Back, the one that the person had left. */
export function restorePosition(context: PageContext): void {
  const name = (): string => `stet-scroll ${location.search}`
  const [{ type } = { type: '' }] = performance.getEntriesByType('navigation') as PerformanceNavigationTiming[]
  addEventListener('hashchange', () => showAnchor(context))
  addEventListener('pagehide', () => sessionStorage.setItem(name(), String(scrollY)))
  if (type === 'navigate') showAnchor(context)
  else scrollTo(0, Number(sessionStorage.getItem(name())))
}

export const linkPlugin = (context: PageContext): Plugin =>
  new Plugin({
    props: {
      handleKeyDown({ state }, event) {
        const link = event.key === 'Enter' && event.altKey && addressAt(state.selection.$from)
        if (link) follow(context, link, false)
        return !!link
      },
      handleDOMEvents: {
        click(view, event) {
          const element = (event.target as Element).closest<HTMLElement>('a, .literal')
          if (!element) return false
          event.preventDefault()
          const position =
            view.posAtCoords({ left: event.clientX, top: event.clientY })?.pos ?? view.posAtDOM(element, 0)
          const link = element.matches('a')
            ? { href: element.dataset.href!, style: 'markdown' }
            : addressAt(view.state.doc.resolve(position))
          if (element.matches('.page-link'))
            context.connection.save().then(() => location.assign(element.getAttribute('href')!))
          else if (link && getSelection()!.isCollapsed) follow(context, link, isMod(event))
          return false
        },
      },
    },
  })

export const editLink: Command = (state, _, view) => {
  const type = markFor(state.schema, 'link')
  if (!type || !view) return !!type
  const input = h('input', {
    value: linkAround(state.selection.$from)?.mark.attrs.href,
    placeholder: 'https://… (empty removes the link)',
  })
  confirmDialog('Link', 'Save', field('Address', input)).then((isSaved) => {
    const [href, { tr, selection }] = [input.value.trim(), view.state]
    const old = linkAround(selection.$from)
    const { from, to } = old && selection.to <= old.to ? old : selection
    view.focus()
    if (!isSaved) return
    if (isUnsafeLink(href)) return toast('That address could run a script, so it was not added.')
    if (from === to) tr.insertText(href)
    tr.removeMark(from, to, type)
    // A link by reference that gets another address no longer goes by its label.
    const attrs = { ...old?.mark.attrs, href, ...(href !== old?.mark.attrs.href && { label: null }) }
    view.dispatch(href ? tr.addMark(from, from === to ? from + href.length : to, type.create(attrs)) : tr)
  })
  return true
}
