/** XML as elements that know their place in the text. A change is made to the text, and no tree is ever written out. */
import { SaxesParser } from 'saxes'
import { limitExceeded, StetError } from '../../document/errors.ts'

export interface Element {
  readonly name: string
  readonly attrs: Readonly<Record<string, string | undefined>>
  readonly children: Element[]
  /** What stands directly in it, decoded. */
  text: string
  readonly source: string
  /** The offsets of its start tag, of its content, of its end tag, and after that. */
  readonly from: number
  readonly start: number
  end: number
  to: number
}

const MAX_DEPTH = 250

/** The root element of a part. */
export function parseXml(source: string, part = 'the new content'): Element {
  const parser = new SaxesParser()
  const open: Element[] = []
  let root: Element | undefined
  const fail = (cause: string): never => {
    const [line, column] = [parser.line, parser.column]
    throw new StetError('INVALID_DOCUMENT', `The XML of ${part} ${cause} at line ${line}, column ${column}.`, {
      line,
      column,
    })
  }
  const addText = (text: string): void => {
    if (open.length > 0) open.at(-1)!.text += text
  }
  parser.on('error', ({ message }) => fail(`is malformed (${message.replace(/^[\d:]+ |\.$/g, '')})`))
  parser.on('doctype', () => fail('has a DOCTYPE, which Word never writes and Stet does not read,'))
  parser.on('text', addText)
  parser.on('cdata', addText)
  parser.on('opentag', ({ name, attributes: attrs }) => {
    const start = parser.position
    const element = {
      name,
      attrs,
      children: [],
      text: '',
      source,
      from: source.lastIndexOf('<', start - 1),
      start,
      end: start,
      to: start,
    }
    open.at(-1)?.children.push(element)
    root ??= element
    if (open.push(element) > MAX_DEPTH)
      throw limitExceeded(`The XML of ${part} is nested too deeply`, MAX_DEPTH, open.length)
  })
  parser.on('closetag', ({ isSelfClosing }) => {
    const element = open.pop()!
    if (!isSelfClosing) [element.end, element.to] = [source.lastIndexOf('<', parser.position - 1), parser.position]
  })
  parser.write(source).close()
  return root!
}

/** An element around some XML, so that it has one root. */
export const parseFragment = (xml: string): Element => parseXml(`<_>${xml}</_>`)

export const outerXml = (element: Element | undefined): string => element?.source.slice(element.from, element.to) ?? ''
export const innerXml = (element: Element | undefined): string =>
  element?.source.slice(element.start, element.end) ?? ''
export const startTag = ({ source, from, start }: Element): string => source.slice(from, start).replace(/\/>$/, '>')
export const nameIn = (xml: string): string => /^<([^\s/>]+)/.exec(xml)?.[1] ?? ''
export const withContent = (element: Element, xml: string): string => `${startTag(element)}${xml}</${element.name}>`
export const localName = ({ name }: Element): string => name.slice(name.indexOf(':') + 1)

export const childNamed = (element: Element | undefined, name: string): Element | undefined =>
  element?.children.find((child) => child.name === name)
export const childrenNamed = (element: Element | undefined, name: string): Element[] =>
  element?.children.filter((child) => child.name === name) ?? []
export const valueIn = (element: Element | undefined, name: string): string | undefined =>
  childNamed(element, name)?.attrs['w:val']

/** Word's switches are on unless they say otherwise. Undefined if there is no such element. */
export const isOn = (element: Element | undefined, attr = 'w:val'): boolean | undefined =>
  element && !['0', 'false', 'off', 'none'].includes(element.attrs[attr] ?? '')

/** The elements inside it that have this local name, but not those inside each other, or in a repeat for older programs. */
export function within(element: Element, name: string, found: Element[] = []): Element[] {
  for (const child of element.children)
    if (localName(child) === name) found.push(child)
    else if (localName(child) !== 'Fallback') within(child, name, found)
  return found
}

/** An element's content with each child as `map` gives it. */
export function mapContent(element: Element, map: (child: Element) => string): string {
  let [xml, at] = ['', element.start]
  for (const child of element.children) [xml, at] = [xml + element.source.slice(at, child.from) + map(child), child.to]
  return xml + element.source.slice(at, element.end)
}

/** The whole text with these elements replaced. They are in order, and none is inside another. */
export function replaceElements(source: string, replacements: readonly (readonly [Element, string])[]): string {
  const pieces = replacements.map(([{ from }, xml], n) => source.slice(replacements[n - 1]?.[0].to ?? 0, from) + xml)
  return pieces.join('') + source.slice(replacements.at(-1)?.[0].to ?? 0)
}

const FORBIDDEN = /[^\t\n\r -\ud7ff\ue000-\ufffd\u{10000}-\u{10ffff}]/u
const ENTITIES: Record<string, string> = { '&': '&amp;', '<': '&lt;', '>': '&gt;', '"': '&quot;' }

export function escapeXml(text: string, special = /[&<>"\t\n\r]/g): string {
  const code = FORBIDDEN.exec(text)?.[0].charCodeAt(0).toString(16).toUpperCase().padStart(4, '0')
  if (code) throw new StetError('SCHEMA_VIOLATION', `A Word file cannot hold the character U+${code}. Leave it out.`)
  return text.replace(special, (character) => ENTITIES[character] ?? `&#${character.charCodeAt(0)};`)
}

export type XmlAttrs = Readonly<Record<string, string | number | undefined>>

export function tag(name: string, attrs: XmlAttrs = {}, content?: string): string {
  const written = Object.entries(attrs).map(([attr, value]) =>
    value === undefined ? '' : ` ${attr}="${escapeXml(String(value))}"`,
  )
  return `<${name}${written.join('')}${content === undefined ? '/>' : `>${content}</${name}>`}`
}

export const valueTag = (name: string, value: string | number): string => tag(name, { 'w:val': value })

/** The element with some attributes changed. Undefined removes one. */
export const withXmlAttrs = (element: Element, attrs: XmlAttrs): string =>
  tag(element.name, { ...element.attrs, ...attrs }, element.end < element.to ? innerXml(element) : undefined)

/** The value of an attribute in the first tag of some XML, still escaped. It is for ids, which need no escapes. */
export const attrIn = (xml: string, name: string): string | undefined =>
  new RegExp(`^[^>]*?\\s${name}\\s*=\\s*["']([^"']*)`).exec(xml)?.[1]
