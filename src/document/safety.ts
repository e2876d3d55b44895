/** What could run a script where a document is shown. */
import type { Node } from 'prosemirror-model'
import { attrsOf, typeOf } from './node.ts'
import { inlineText } from './text.ts'

/** Browsers ignore spaces and control characters in a scheme. */
const compact = (address: string): string => address.replace(/[\p{Cc} ]/gu, '').slice(0, 40)

export const isUnsafeLink = (address: string): boolean => /^(?:javascript|vbscript|data):/i.test(compact(address))

/** Pictures, sound and film may be embedded as data, since they are shown and never followed. */
export const isUnsafeSource = (address: string): boolean =>
  isUnsafeLink(address) && !/^data:(?:image|audio|video)\//i.test(compact(address))

export function isUnsafeAddress(type: string, attr: string, value: string): boolean {
  if (attr === 'href' || (attr === 'url' && /card|link|file|embed|bookmark/i.test(type))) return isUnsafeLink(value)
  return (attr === 'src' || attr === 'url') && isUnsafeSource(value)
}

const NAMED: Record<string, string> = { colon: ':', tab: '\t', newline: '\n' }

/** Undoes the references that could hide a scheme. */
const decoded = (html: string): string =>
  html.replace(/&(?:#x([\da-f]+);?|#(\d+);?|(colon|tab|newline);)/gi, (_, hex, decimal, name) =>
    name ? NAMED[name.toLowerCase()]! : String.fromCharCode(hex ? Number.parseInt(hex, 16) : Number(decimal)),
  )

const ATTRIBUTE = /(?<=[\s/"'])([a-z:-]+)\s*=\s*("[^"]*"|'[^']*'|\{|[^\s>]+)/gi
const TAG = /<[a-z](?:"[^"]*"|'[^']*'|[^>])*/gi

const LINK = /\]\([ \t<]*([^\s)]*)/g

function unsafeIn(html: string): string[] {
  const links = [...html.matchAll(LINK)].flatMap(([whole, address]) => (isUnsafeSource(decoded(address!)) ? whole : []))
  return links.concat(
    (html.match(TAG) ?? []).flatMap((tag) => [
      ...(/^<script(?![\w-])/.test(tag.toLowerCase()) && !/^<Script/.test(tag) ? ['<script>'] : []),
      ...[...tag.matchAll(ATTRIBUTE)].flatMap(([whole, given, quoted]) => {
        const [name, value] = [given!.toLowerCase(), decoded(quoted!.replace(/^["']|["']$/g, ''))]
        if (quoted === '{') return []
        if (/^on[a-z]{3,}$|^srcdoc$/.test(name)) return whole
        const isShown = /^<(?:img|source|video|audio)\b/i.test(tag)
        return /href$|action$|^src$|^data$/.test(name) && (isShown ? isUnsafeSource : isUnsafeLink)(value) ? whole : []
      }),
    ]),
  )
}

/** The scripts, event handlers and unsafe addresses in the raw HTML of a Markdown block. */
export function unsafeHtmlIn(node: Node): string[] {
  const type = typeOf(node)
  if (type === 'htmlTag') return unsafeIn(String(attrsOf(node).value))
  if (['htmlBlock', 'rawBlock', 'literalBlock'].includes(type)) return unsafeIn(inlineText(node))
  // To a reader without the dialect, HTML in a literal is HTML.
  const isHtml = (child: Node): boolean => child.marks.some((mark) => ['html', 'verbatim'].includes(typeOf(mark)))
  return node.isTextblock && node.children.some(isHtml)
    ? unsafeIn(node.children.filter(isHtml).map(inlineText).join(''))
    : []
}
