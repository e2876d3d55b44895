/** A section that moves to another document: one step takes it out, and one that the engine adds puts it in. */

import { Buffer } from 'node:buffer'
import { posix } from 'node:path'
import type { Node } from 'prosemirror-model'
import * as z from 'zod'
import {
  type Block,
  blocksIn,
  closest,
  contentOf,
  nodesIn,
  pathOf,
  type Range,
  rangeOf,
  rootOf,
  walk,
  wholeOf,
} from '../document/blocks.ts'
import { isRawTemplate } from '../document/containers.ts'
import { bracketed, definitionsIn, isDefinition, labelsUsedIn, nameOf, withIndirect } from '../document/definitions.ts'
import { Hasher } from '../document/hash.ts'
import { toJson } from '../document/json.ts'
import { isLiteral, proseText } from '../document/literals.ts'
import type { Native } from '../document/native.ts'
import {
  attrsOf,
  createMark,
  createNode,
  createText,
  keyOf,
  mapChildren,
  sameNode,
  typeOf,
  withAttrs,
  withChildren,
} from '../document/node.ts'
import { isStory } from '../document/schema/word.ts'
import { groupAdjacent } from '../document/sequence.ts'
import type { SourceText } from '../document/source.ts'
import { inlineText } from '../document/text.ts'
import { adapt } from '../formats/conversion/adapt.ts'
import { defineCommand, invalid, position } from './command.ts'
import { readContent, readOptions } from './content.ts'
import { definitionsInUse } from './definitions.ts'
import type { Draft, Sent } from './draft.ts'
import { placeFor } from './find-section.ts'
import { placeAt, put, remove } from './placing.ts'

const isImport = (node: Node): boolean => typeOf(node) === 'rawBlock' && /^import\s/.test(inlineText(node))
const importedBy = (statement: string): string[] =>
  statement.replace(/^import|\b(?:type|\w+ as|as)\b|\bfrom\b[\s\S]*|["'].*/g, '').match(/[\w$]+/g) ?? []
const statementsOf = (node: Node): string[] => inlineText(node).split(/\n(?=import\s)/)

/** What stands around a section can decide how its text is read, and stays behind. */
function warnOfLostSetting(draft: Draft, range: Range, body: string): void {
  if (/\{[{%]/.test(body) && closest(range.parent, isRawTemplate))
    draft.warn(
      'The section stood between {% raw %} and {% endraw %}. Add those around it, or its braces will run as a template.',
    )
  const scripts = draft.doc.children
    .map((node) => node.textContent)
    .filter((text) => /^<script\b/.test(text) && !body.includes(text))
  const names = scripts
    .flatMap((text) => text.match(/^\s*import\s[^"']*/gm) ?? [])
    .flatMap((one) => importedBy(one.trim()))
  const components = new Set(body.match(/(?<=<)[A-Z]\w*/g))
  const needed = names.filter((name) => components.has(name))
  if (needed.length > 0)
    draft.warn(
      `The section uses ${needed.join(', ')}, which a <script> of its old page imports. Import that in the new page too.`,
    )
}

/** The section's text, with the definitions and imports that it needs. Definitions that nothing else needs go with it. */
function takeSource(draft: Draft, range: Range, source: SourceText): Sent {
  const text = blocksIn(range).filter(({ node }) => !isDefinition(node))
  const definitions: Block[] = []
  walk(wholeOf(draft.doc), (block) => isDefinition(block.node) && definitions.push(block))
  const used = withIndirect(
    labelsUsedIn(text.map(({ node }) => node)),
    definitions.map(({ node }) => node),
  )
  const goes = ({ node }: Block): boolean => !isDefinition(node) || used.has(nameOf(node))
  const inside = new Set(definitionsIn(nodesIn(range)))
  const others = definitions.filter((block) => goes(block) && !inside.has(block.node))
  const runs = groupAdjacent(blocksIn(range).filter(goes), (block, first) =>
    blocksIn({ ...range, from: first.index, to: block.index }).every(goes),
  )
  const parts = runs.map((run) => source.textIn({ ...range, from: run[0]!.index, to: run.at(-1)!.index + 1 }))
  const end = /\r\n|\r|\n/.exec(parts[0]!)?.[0] ?? (source.includes('\r\n') ? '\r\n' : '\n')
  const added = source
    .sourcesOf(others.map(pathOf))
    .map((one, n, all) => (n > 0 && (all[n - 1] + one).includes('[^') ? '\n' : '') + one.trimStart())
  const body = [...parts, ...(added.length > 0 ? [added.join('\n').replaceAll('\n', end)] : [])].join(end + end)
  const imports = draft.doc.children
    .filter(isImport)
    .flatMap(statementsOf)
    .filter(
      (one) =>
        !body.includes(one) && importedBy(one).some((name) => body.includes(`<${name}`) || body.includes(`{${name}`)),
    )

  warnOfLostSetting(draft, range, body)
  const unused = blocksIn(range).flatMap((block) => (goes(block) ? [] : block.node))
  const staying = new Set([...definitionsInUse(draft, range), ...unused])
  draft.replace(
    range,
    definitionsIn(nodesIn(range)).filter((node) => staying.has(node)),
  )
  for (const block of others)
    if (!labelsUsedIn([draft.doc]).has(nameOf(block.node))) remove(draft, rangeOf(draft.refresh(block)!))
  return { source: body, imports }
}

/** A Word section refers to its file's styles, lists and pictures, so it goes as it would in a conversion. */
function takeCommon(draft: Draft, range: Range, native: Native): Sent {
  const [nodes, labels, pictures] = [nodesIn(range), new Set<unknown>(), new Map<string, Uint8Array>()]
  const noteLabels = (node: Node): void => {
    if (typeOf(node) === 'footnoteReference') labels.add(attrsOf(node).identifier)
    node.children.forEach(noteLabels)
  }
  nodes.forEach(noteLabels)
  const notes = draft.doc.children.filter((node) => isStory(node) && labels.has(attrsOf(node).label))
  const part = withChildren(draft.doc, [...nodes, ...notes])
  if (native.changesIn(part).some(({ parts }) => parts.some(({ span }) => span)))
    throw invalid('toDocument', 'The section has tracked changes, which would be lost. Have them decided first.')
  const storePicture = (name: string, bytes: Uint8Array): string => {
    const hash = new Hasher().chars(Buffer.from(bytes).toString('latin1')).digest()
    const address = `media/${hash.toString(16)}${posix.extname(name)}`
    pictures.set(address, bytes)
    return address
  }
  return { common: native.toCommon(part, { warn: draft.warn, storePicture }), pictures }
}

function receiveCommon(draft: Draft, { common, pictures }: Extract<Sent, { common: unknown }>, parent: Node): Node[] {
  if (pictures.size > 0 && !draft.schema.traits.embedsPictures)
    throw invalid('toDocument', 'The section has pictures, which only another Word file can take.')
  for (const [address, bytes] of pictures) draft.embedded.set(address, bytes)
  return adapt(common, typeOf(parent), readOptions(draft))
}

export function sendSection(draft: Draft, range: Range): void {
  const [nodes, source] = [nodesIn(range), draft.options.source?.with(draft.doc)]
  const { native } = draft.schema.hints
  const sent = source
    ? takeSource(draft, range, source)
    : native
      ? takeCommon(draft, range, native)
      : { nodes: nodes.map(toJson) }
  if (!source) remove(draft, range)
  draft.departures.push({ sent, nodes })
  draft.updatesLinks = true
}

/** The nodes with other labels for the definitions whose labels the document has, and without those that it has whole. */
function withFreeLabels(draft: Draft, nodes: readonly Node[], isInSameFolder: boolean): Node[] {
  const own = new Map(definitionsIn([draft.doc]).map((node) => [nameOf(node), node]))
  const taken = new Set([...own.keys(), ...definitionsIn(nodes).map(nameOf)])
  const [known, labels] = [new Set<Node>(), new Map<string, string>()]
  for (const node of definitionsIn(nodes).filter((one) => own.has(nameOf(one)))) {
    const { label, href } = attrsOf(node)
    const isSame =
      sameNode(node, own.get(nameOf(node))!) &&
      (/^\w+:|^\//.test(String(href)) || (isInSameFolder && !String(href).startsWith('#')))
    let count = 2
    while (taken.has(nameOf(withAttrs(node, { label: `${label}-${count}` })))) count++
    if (isSame) known.add(node)
    else labels.set(nameOf(node), `${label}-${count}`)
  }
  const labelFor = (label: unknown, sign = ''): string | undefined => labels.get(bracketed(`${sign}${label}`))
  const relabelled = (node: Node): Node | Node[] => {
    if (known.has(node)) return []
    const { identifier } = attrsOf(node)
    const label = isDefinition(node)
      ? labels.get(nameOf(node))
      : labelFor(identifier, typeOf(node) === 'image' ? '' : '^')
    const marks = node.marks.map((mark) =>
      labelFor(attrsOf(mark).label)
        ? createMark({ type: 'link', attrs: { ...attrsOf(mark), label: labelFor(attrsOf(mark).label) } })
        : mark,
    )
    const changed = label ? withAttrs(node, { [isDefinition(node) ? 'label' : 'identifier']: label }) : node
    const marked = marks.every((mark, n) => mark === node.marks[n]) ? changed : changed.mark(marks)
    return node.isText ? marked : mapChildren(marked, relabelled)
  }
  return known.size + labels.size > 0 ? nodes.flatMap(relabelled) : [...nodes]
}

/** A name that the document imports from another file would come to mean something else. */
function missingImports(draft: Draft, needed: readonly string[], origin: string): string[] {
  const moduleOf = (statement: string, page: string): string =>
    (/["']([^"']*)/.exec(statement)?.[1] ?? '').replace(/^\..*/, (path) => posix.join(posix.dirname(page), path))
  const own = new Map(
    draft.doc.children
      .filter(isImport)
      .flatMap(statementsOf)
      .flatMap((one) => importedBy(one).map((name) => [name, moduleOf(one, draft.options.occasion!.document)])),
  )
  for (const one of needed) {
    const clash = importedBy(one).find((name) => own.has(name) && own.get(name) !== moduleOf(one, origin))
    if (clash)
      throw invalid(
        'toDocument',
        `The section needs ${clash}, which that page imports from another file. Rename one first.`,
      )
  }
  return needed.filter((one) => !importedBy(one).every((name) => own.has(name)))
}

export const receiveSection = defineCommand({
  op: 'section.receive',
  help: 'Put in the section that another document has given up.',
  args: {
    sent: z.custom<Sent>(),
    origin: z.string(),
    to: z.string().optional(),
    position,
    /** The document is new, and on its site would be no page without front matter. */
    needsTitle: z.boolean().optional(),
  },
  example: { sent: { nodes: [] }, origin: '' },
  run(draft, { sent, origin, to, position, needsTitle }) {
    const { source, occasion } = draft.options
    if ('source' in sent !== (source !== undefined))
      throw invalid('toDocument', 'A section moves from Markdown to Markdown, or between two other documents.')
    const place = placeFor(draft, to ?? 'doc', position)
    const isInSameFolder = posix.dirname(origin) === posix.dirname(occasion!.document)
    const given =
      'source' in sent
        ? withFreeLabels(draft, source!.readIn(sent.source), isInSameFolder)
        : 'common' in sent
          ? receiveCommon(draft, sent, place.parent.node)
          : readContent(draft, sent, place.parent.node).nodes
    const isBlank = draft.options.isNew && draft.doc.textContent === ''
    const nodes = put(draft, isBlank ? contentOf(place.parent) : place, given)
    const missing = 'source' in sent ? missingImports(draft, sent.imports, origin) : []
    const isSource = (node: Node): boolean =>
      isLiteral(node) || /^html/.test(typeOf(node)) || node.children.some(isSource)
    if (
      draft.schema.hints.dialect === 'mdx' &&
      !/\.mdx$/i.test(origin) &&
      nodes.some((node) => isSource(node) || /[{<]/.test(node.textContent))
    )
      draft.warn('The section was not MDX before. Here its braces, < signs and HTML are read as code, so check them.')
    const imports =
      missing.length > 0 ? put(draft, placeAt(draft, 'doc', 'start'), source!.readIn(missing.join('\n'))) : []
    if (needsTitle) {
      const text = `---\ntitle: ${JSON.stringify(proseText(nodes[0]!))}\n---`
      draft.replace({ parent: rootOf(draft.doc), from: 0, to: 0 }, [
        createNode('textblock', { type: 'frontMatter' }, [createText(text)]),
      ])
    }
    draft.arrivals.push({ sent, origin, nodes, keys: new Set([...nodes, ...imports].map(keyOf)) })
  },
})
