/** Removes what a file should not carry when it is sent out. */
import type { Node } from 'prosemirror-model'
import type { Removable, Revising } from '../../document/native.ts'
import { isContainer, mapChildren, typeOf, withChildren } from '../../document/node.ts'
import { isUnseen } from '../../document/schema/word.ts'
import { inlineText } from '../../document/text.ts'
import { otherParts } from './changes.ts'
import type { WordFile } from './file.ts'
import { keptOf, markNamed, withKept } from './nodes.ts'
import type { Package } from './package.ts'
import { kindOf } from './paragraph-kinds.ts'
import { revise } from './revise.ts'
import { bodyXml, rewriteStories } from './stories.ts'
import { endOf } from './tracking.ts'
import { blocksXml } from './write.ts'
import { type Element, localName, parseXml } from './xml.ts'

/** Word puts the same name in place of all others. */
const ANONYMOUS = 'Author'
const AUTHOR = /\sw:author\s*=\s*("[^"]*"|'[^']*')/g

const anonymous = (xml: string): string =>
  xml.replace(/<w:[^<>]*\sw:author\s*=[^<>]*>/g, (one) =>
    one.replace(AUTHOR, ` w:author="${ANONYMOUS}"`).replace(/\sw:initials="[^"]*"/, ''),
  )

const isName = (element: Element): boolean => ['creator', 'lastModifiedBy', 'Manager'].includes(localName(element))
/** Settings that name a template's path, or hold a program's own values. */
const isPrivate = ({ name }: Element): boolean => name === 'w:attachedTemplate' || name === 'w:docVars'

const propertyParts = (parts: Package): string[] =>
  ['core-properties', 'extended-properties', 'extendedProperties', 'custom-properties', 'customProperties'].flatMap(
    (type) => parts.related('', type),
  )

function withoutHidden(file: WordFile, node: Node, found: string[]): Node | Node[] {
  if (isContainer(node)) return mapChildren(node, (child) => withoutHidden(file, child, found))
  const hidden = node.children.filter((leaf) => !isUnseen(leaf) && markNamed(leaf, 'hidden'))
  if (hidden.length === 0) return node
  found.push(hidden.map((leaf) => inlineText(leaf) || `<${typeOf(leaf)}>`).join(''))
  const rest = node.children.filter((leaf) => !hidden.includes(leaf))
  const { properties = '' } = keptOf(node)
  return rest.every(isUnseen) && (kindOf(file, properties).isHidden || endOf(properties).includes('<w:vanish/>'))
    ? []
    : withChildren(node, rest)
}

export function clean(
  file: WordFile,
  doc: Node,
  remove: readonly Removable[],
  revising: Revising,
): { doc: Node; removed: Record<string, unknown> } {
  const { parts } = file
  const removed: Record<string, unknown> = {}
  const properties = propertyParts(parts).flatMap((part) => parts.root(part).children)
  let result = doc
  if (remove.includes('hiddenText')) {
    const found: string[] = []
    result = revise(file, doc, withoutHidden(file, doc, found) as Node, revising)
    removed.hiddenText = found.length
  }
  if (remove.includes('authors')) {
    const xml = [bodyXml(doc), blocksXml(doc.children), ...otherParts(file).map((part) => parts.text(part))].join('')
    const signed = [...new Set(xml.match(AUTHOR))].map((one) => parseXml(`<_${one}/>`).attrs['w:author']!)
    const people = parts
      .related(parts.main, 'people')
      .flatMap((part) => parts.root(part).children.map(({ attrs }) => attrs['w15:author'] ?? ''))
    removed.authors = [...new Set([...signed, ...people, ...properties.filter(isName).map(({ text }) => text)])].filter(
      (name) => name && name !== ANONYMOUS,
    )
    result = rewriteStories(file, result, (own) => anonymous(own) !== own, anonymous)
  }
  if (remove.includes('properties'))
    removed.properties = [...properties, ...(file.settings?.children.filter(isPrivate) ?? [])].map(
      (one) => one.attrs.name ?? localName(one),
    )
  const cleaned = ['authors', 'properties'].filter((name) => (removed[name] as unknown[] | undefined)?.length)
  return {
    doc: cleaned.length > 0 ? withKept(result, { cleaned: [...(keptOf(doc).cleaned ?? []), ...cleaned] }) : result,
    removed,
  }
}

/** Does the same for the parts that have no blocks. */
export function cleanOtherParts(file: WordFile, cleaned: readonly string[]): void {
  const { parts } = file
  if (cleaned.includes('authors')) {
    for (const part of otherParts(file)) parts.set(part, anonymous(parts.text(part)))
    for (const part of parts.related(parts.main, 'people')) parts.remove(parts.main, part)
  }
  for (const part of propertyParts(parts))
    parts.editChildren(part, (one) => (cleaned.includes('properties') || isName(one) ? '' : undefined))
  if (!cleaned.includes('properties')) return
  for (const part of parts.related('', 'thumbnail')) parts.remove('', part)
  for (const part of parts.related(parts.main, 'settings')) {
    parts.editChildren(part, (one) => (isPrivate(one) ? '' : undefined))
    parts.unrelate(
      part,
      new Set([...parts.relations(part)].flatMap(([id, { type }]) => (type === 'attachedTemplate' ? id : []))),
    )
  }
}
