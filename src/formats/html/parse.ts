/** HTML text as a tree, parsed as browsers do it and then cut down to what is safe. */
import type { Element, Nodes, Root } from 'hast'
import { fromParse5 } from 'hast-util-from-parse5'
import { defaultSchema, type Schema, sanitize } from 'hast-util-sanitize'
import { defaultTreeAdapter, parseFragment } from 'parse5'
import { clip, limitExceeded } from '../../document/errors.ts'
import { isUnsafeSource } from '../../document/safety.ts'

/** A whole page may be given: the parser passes over its outer tags, and the sanitiser drops what is in its head. */
export function parseHtml(html: string, maxDepth: number): Root {
  // The parser's own root is on its stack too. Its time grows with the square of the depth, so it is stopped early.
  let depth = -1
  const treeAdapter = {
    ...defaultTreeAdapter,
    onItemPush(): void {
      if (++depth > maxDepth) throw limitExceeded('The HTML is nested too deeply', maxDepth, depth)
    },
    onItemPop: (): void => void depth--,
  }
  return fromParse5(parseFragment(html, { treeAdapter, scriptingEnabled: false })) as Root
}

export function elementsIn(tree: Nodes, found: Element[] = []): Element[] {
  if (tree.type === 'element') found.push(tree)
  if ('children' in tree) for (const child of tree.children) elementsIn(child, found)
  return found
}

export const textIn = (node: Nodes): string =>
  node.type === 'text' ? node.value : 'children' in node ? node.children.map(textIn).join('') : ''

const EMBEDDED = [
  'script',
  'iframe',
  'object',
  'embed',
  'svg',
  'canvas',
  'select',
  'textarea',
  'button',
  'audio',
  'video',
]
const COLOUR = /^(?:#[\da-f]{3,8}|[a-z]+|(?:rgb|hsl)a?\([\d\s.,%/]+\))$/i
export const isColour = (value: unknown): value is string => typeof value === 'string' && COLOUR.test(value)

const SCHEMA: Schema = {
  tagNames: [
    ...defaultSchema.tagNames!,
    ...'u mark abbr small cite caption figure figcaption article aside header footer main nav address center'.split(
      ' ',
    ),
  ],
  strip: [...EMBEDDED, 'style', 'title', 'template', 'xml', 'noembed', 'noframes'],
  required: defaultSchema.required,
  attributes: {
    '*': [
      'align',
      'title',
      'dataType',
      'dataLatex',
      'dataAlert',
      ['style', /^(?:text-align: [a-z]+|(?:background-)?color: [#\w(),.%/ ]+)$/],
    ],
    a: ['href'],
    img: ['src', 'alt', 'width', 'height'],
    ol: ['start'],
    li: ['dataChecked', 'ariaChecked'],
    span: ['dataId', 'dataLabel'],
    td: ['colSpan', 'rowSpan'],
    th: ['colSpan', 'rowSpan'],
    details: ['open'],
    input: [['type', 'checkbox'], 'checked', 'disabled'],
    code: [['className', /^lang(?:uage)?-/]],
    pre: [['className', /^lang(?:uage)?-/]],
  },
  ancestors: {},
  clobber: [],
  protocols: {
    href: ['http', 'https', 'mailto', 'tel', 'sms', 'ftp', 'irc', 'ircs', 'xmpp'],
    src: ['http', 'https', 'data'],
  },
}

/** Warns of each sort of content that it drops. */
export function sanitizeHtml(tree: Root, warn: (message: string) => void): Root {
  for (const element of elementsIn(tree)) {
    const { tagName, properties } = element
    if (EMBEDDED.includes(tagName)) warn(`A <${tagName}> was left out.`)
    if (Object.keys(properties).some((name) => /^on/i.test(name))) warn('An event handler was left out.')
    if (tagName === 'input' && properties.type !== 'checkbox') element.tagName = 'span'
    for (const name of ['href', 'src']) {
      if (typeof properties[name] !== 'string') continue
      const address = properties[name].trim().replace(/^[a-z]+:/i, (scheme) => scheme.toLowerCase())
      const scheme = /^([^/?#]*):/.exec(address)?.[1]
      const isSafe = !isUnsafeSource(address) && (scheme === undefined || SCHEMA.protocols![name]!.includes(scheme))
      properties[name] = isSafe ? address : undefined
      if (!isSafe && (tagName === 'a' || tagName === 'img'))
        warn(`The address ${clip(address, 40)} is not a safe web address, and was left out.`)
    }
  }
  return sanitize(tree, SCHEMA) as Root
}
