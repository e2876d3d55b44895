/** Word fills a bound content control from its data whenever it opens the file, so an edit must change both. */
import type { Package } from './package.ts'
import { wordsIn } from './read-inline.ts'
import {
  childNamed,
  type Element,
  escapeXml,
  localName,
  parseFragment,
  replaceElements,
  withContent,
  within,
  withXmlAttrs,
} from './xml.ts'

/** With every tracked change accepted. */
function textIn(element: Element): string {
  if (element.name === 'w:del' || element.name === 'w:moveFrom') return ''
  return element.name === 'w:r'
    ? wordsIn(element)
    : element.children.map(textIn).join('') + (element.name === 'w:p' ? '\n' : '')
}

/** By the id of its store and its path there, the text of each control that is bound and filled in. */
function boundIn(element: Element, found = new Map<string, Set<string>>()): Map<string, Set<string>> {
  for (const control of within(element, 'sdt')) {
    const [properties, content] = [childNamed(control, 'w:sdtPr'), childNamed(control, 'w:sdtContent')]
    const binding = properties?.children.find((child) => localName(child) === 'dataBinding')
    const key = `${binding?.attrs['w:storeItemID']?.toUpperCase()} ${binding?.attrs['w:xpath']}`
    if (binding && content && !childNamed(properties, 'w:showingPlcHdr'))
      found.set(key, (found.get(key) ?? new Set()).add(textIn(content).replace(/\n$/, '')))
    boundIn(control, found)
  }
  return found
}

function store(parts: Package, id: string, path: string, text: string): void {
  const isOther = (part: string): boolean =>
    parts.related(part, 'customXmlProps').some((about) => !parts.text(about).toUpperCase().includes(id))
  const candidates = [
    ...parts.related(parts.main, 'customXml').filter((part) => !isOther(part)),
    ...parts.related('', 'core-properties'),
    ...parts.related('', 'extended-properties'),
  ]
  const steps = [...path.matchAll(/\/(@?)(?:[^:/[]+:)?([^/[]+)(?:\[(\d+)\])?/g)]
  for (const part of candidates) {
    let [children, found]: [Element[], Element | undefined] = [[parts.root(part)], undefined]
    for (const [, , name, index = 1] of steps.filter(([, isAttr]) => !isAttr)) {
      found = children.filter((child) => localName(child) === name)[Number(index) - 1]
      children = found?.children ?? []
    }
    const attr =
      steps.at(-1)?.[1] && Object.keys(found?.attrs ?? {}).find((name) => name.replace(/.*:/, '') === steps.at(-1)![2])
    if (found && (attr || children.length === 0))
      parts.set(
        part,
        replaceElements(found.source, [
          [found, attr ? withXmlAttrs(found, { [attr]: text }) : withContent(found, escapeXml(text, /[&<>]/g))],
        ]),
      )
  }
}

/** `old` and `now` are the XML of the blocks that have changed. */
export function saveBindings(parts: Package, old: string, now: string): void {
  if (!now.includes('dataBinding')) return
  const before = boundIn(parseFragment(old))
  for (const [key, texts] of boundIn(parseFragment(now))) {
    const text = [...texts].find((one) => !before.get(key)?.has(one))
    if (text !== undefined) store(parts, key.slice(0, key.indexOf(' ')), key.slice(key.indexOf(' ') + 1), text)
  }
}

/** The XML of a content control, or its start. If it is a checkbox, it is ticked as `text` shows. */
export function withTick(xml: string, text: string): string {
  const [properties = ''] = xml.split('<w:sdtContent', 1)
  const own = /<w14:checkedState [^>]*?w14:val="([\da-f]{1,4})"/i.exec(properties)?.[1]
  const isTicked = /[☒☑✓✔]/.test(text) || (!!own && text.includes(String.fromCharCode(Number.parseInt(own, 16))))
  // A character of a symbol font is no text, so nothing can be told from it.
  if (text === '') return xml
  return properties.replace(/(?<=<w14:checked w14:val=")\w+/, isTicked ? '1' : '0') + xml.slice(properties.length)
}
