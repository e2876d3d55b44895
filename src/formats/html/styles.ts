/** Turns what Word, Google Docs and other editors say with styles into the elements that mean the same. */
import type { Element, ElementContent, Parents, Properties } from 'hast'
import { elementsIn, isColour, textIn } from './parse.ts'

export const element = (tagName: string, children: ElementContent[] = [], properties: Properties = {}): Element => ({
  type: 'element',
  tagName,
  properties,
  children,
})

export function styleOf({ properties }: Element): Map<string, string> {
  const declarations = String(properties.style ?? '')
    .toLowerCase()
    .split(';')
  return new Map(
    declarations.flatMap((declaration) => {
      const [name, value] = declaration.split(':')
      return value === undefined ? [] : [[name!.trim(), value.replace('!important', '').trim()] as const]
    }),
  )
}

const hasClass = ({ properties }: Element, pattern: RegExp): boolean => pattern.test(String(properties.className ?? ''))

const INLINE = new Set('span font a b strong i em u s del sub sup code mark'.split(' '))

/** Google Docs sends every link through its own redirect. */
function directAddress(href: string): string {
  const isRedirect = /^https?:\/\/(?:www\.)?google\.com\/url\?/.test(href)
  return (isRedirect && new URL(href).searchParams.get('q')) || href
}

function tagsFor(style: Map<string, string>, isInLink: boolean): string[] {
  const has = (name: string, pattern: RegExp): boolean => pattern.test(style.get(name) ?? '')
  const lines = `${style.get('text-decoration')} ${style.get('text-decoration-line')}`
  const tags = {
    strong: has('font-weight', /^(?:bold|[6-9]00)/),
    em: has('font-style', /italic|oblique/),
    u: lines.includes('underline') && !isInLink,
    s: lines.includes('line-through'),
    sub: has('vertical-align', /sub/),
    sup: has('vertical-align', /super/),
    mark: style.has('mso-highlight'),
  }
  return Object.entries(tags).flatMap(([tag, applies]) => (applies ? tag : []))
}

/** The one style that survives. A colour does only where it is all the style there is, so someone chose it. */
function keptStyle({ tagName }: Element, style: Map<string, string>, isPasted: boolean): string | undefined {
  const align = style.get('text-align')
  if (align && !INLINE.has(tagName)) return `text-align: ${align}`
  const name = tagName === 'mark' ? 'background-color' : 'color'
  const isChosen = tagName === 'mark' || (tagName === 'span' && style.size === 1 && !isPasted)
  return isChosen && isColour(style.get(name)) ? `${name}: ${style.get(name)}` : undefined
}

function resolve(node: Element, isPasted: boolean, isInLink: boolean): ElementContent[] {
  const { properties } = node
  const style = styleOf(node)
  const formula =
    hasClass(node, /(?:^|,)katex(?:,|$)/) || node.tagName === 'math'
      ? elementsIn(node).find(({ tagName }) => tagName === 'annotation')
      : undefined
  if (formula) return [element('span', [], { dataType: 'inline-math', dataLatex: textIn(formula) })]
  // Code editors put their lines on the clipboard like this.
  if (
    node.tagName === 'div' &&
    style.get('white-space') === 'pre' &&
    !elementsIn(node).some(({ tagName }) => tagName === 'pre')
  )
    node.tagName = 'pre'
  if (properties.hidden || style.get('display') === 'none' || style.get('mso-hide') === 'all') return []
  if (style.has('mso-spacerun') || style.has('mso-tab-count')) return [{ type: 'text', value: ' ' }]
  // Google Docs draws the box of a task as a picture.
  if (node.tagName === 'img' && String(properties.ariaRoleDescription).includes('checkbox')) return []
  resolveStyles(node, isPasted, isInLink || node.tagName === 'a')
  if (typeof properties.href === 'string') properties.href = directAddress(properties.href)
  properties.style = keptStyle(node, style, isPasted)
  if (hasClass(node, /^MsoTitle/)) node.tagName = 'h1'
  if (hasClass(node, /^Mso(?:Intense)?Quote/)) node.tagName = 'blockquote'
  if (!INLINE.has(node.tagName)) return [node]
  const isUndone =
    (/^(?:b|strong)$/.test(node.tagName) && /^(?:normal|[1-5]00)/.test(style.get('font-weight') ?? '')) ||
    (/^(?:i|em)$/.test(node.tagName) && style.get('font-style') === 'normal')
  if (isUndone) node.tagName = 'span'
  return [tagsFor(style, isInLink || node.tagName === 'a').reduce((inner, tag) => element(tag, [inner]), node)]
}

export function resolveStyles(parent: Parents, isPasted: boolean, isInLink = false): void {
  parent.children = (parent.children as ElementContent[]).flatMap((child) =>
    child.type === 'element' ? resolve(child, isPasted, isInLink) : child,
  )
}
