import type { Node } from 'prosemirror-model'
import { StetError } from '../../document/errors.ts'
import { attrsOf, typeOf } from '../../document/node.ts'
import { isStory } from '../../document/schema/word.ts'
import { saveBindings } from './bindings.ts'
import type { WordFile } from './file.ts'
import { isNote, keptOf, markNamed, textblocksIn } from './nodes.ts'
import { partAt } from './package.ts'
import { mediaTypeOf } from './pictures.ts'
import { START_TAG } from './prefixes.ts'
import { bodyXml, changedChildren, NOTE_KINDS, partOf } from './stories.ts'
import { blocksXml, xmlOf } from './write.ts'
import { tag } from './xml.ts'

const idsIn = (xml: string): string[] => [...xml.matchAll(/\sr:(?:id|embed)="([^"]*)"/g)].map(([, id]) => id!)

export function savePicture({ parts }: WordFile, target: string, bytes: Uint8Array): void {
  const part = partAt(parts.main, target)
  if (!parts.has(part)) parts.add(part, mediaTypeOf(part)!, Buffer.from(bytes))
}

/** A drawing can have several relationships: its picture, an SVG in place of that, and a link. */
function saveDrawing(file: WordFile, part: string, leaf: Node): void {
  const { xml = '' } = keptOf(leaf)
  const pictureId = typeOf(leaf) === 'image' && (/\sr:embed="([^"]*)"/.exec(xml)?.[1] ?? idsIn(xml)[0])
  for (const id of idsIn(xml)) {
    const relation = file.relation(part, id) ?? (id === pictureId && { type: 'image', target: `${attrsOf(leaf).src}` })
    if (!relation || file.parts.relations(part).has(id)) continue
    if (file.pictures.has(relation.target)) savePicture(file, relation.target, file.pictures.get(relation.target)!)
    file.parts.relate(part, id, relation)
  }
}

/** A patch may bring a link or a picture that this process has not planned, so they are taken from the nodes. */
function saveRelations(file: WordFile, part: string, old: readonly Node[], now: readonly Node[]): void {
  const { parts } = file
  for (const paragraph of now.flatMap(textblocksIn)) {
    const { properties = '' } = keptOf(paragraph)
    const list = /<w:numId w:val="(\d+)"/.exec(properties)?.[1]
    if (list && list !== '0' && attrsOf(paragraph).listLevel !== undefined)
      file.numbering.save(list, typeOf(paragraph) === 'bulletListItem' ? 'bullet' : 'number')
    for (const leaf of paragraph.children) {
      const link = markNamed(leaf, 'link')
      const [linkId] = idsIn((link && keptOf(link).open) || '')
      if (linkId && !parts.relations(part).has(linkId)) {
        const { href } = attrsOf(link!) as { href: string }
        parts.relate(part, linkId, {
          type: 'hyperlink',
          target: keptOf(link!).open!.includes('w:anchor') ? href.replace(/#[^#]*$/, '') : href,
          isExternal: true,
        })
        parts.declare(part, 'r', parts.namespace('officeDocument/2006/relationships'))
      }
      if (!leaf.isText) saveDrawing(file, part, leaf)
    }
  }
  // An address that is no longer linked would otherwise be sent out with the file. That of a picture stays with the
  // picture, since an undo could not make it again.
  const isUnused = (id: string): boolean =>
    parts.relations(part).get(id)?.type === 'hyperlink' && !parts.text(part).includes(`"${id}"`)
  const kept = new Set(idsIn(blocksXml(now)))
  parts.unrelate(
    part,
    new Set(idsIn(blocksXml(old).replace(/<\w+:hlink\w+\s[^>]*>/g, '')).filter((id) => !kept.has(id) && isUnused(id))),
  )
}

function saveNotes({ parts }: WordFile, kind: string, notes: readonly Node[]): void {
  if (new Set(notes.map((note) => attrsOf(note).label)).size < notes.length)
    throw new StetError('CONFLICT', `A later ${kind} has the number of one in this change. Undo that one first.`)
  const separator = (type: string, id: number): string =>
    tag(`w:${kind}`, { 'w:type': type, 'w:id': id }, `<w:p><w:r><w:${type}/></w:r></w:p>`)
  const part = parts.require(`${kind}s`, () =>
    tag(
      `w:${kind}s`,
      { 'xmlns:w': parts.namespace('wordprocessingml/2006/main') },
      separator('separator', -1) + separator('continuationSeparator', 0),
    ),
  )
  const rest = notes.map(xmlOf).reverse()
  parts.editChildren(part, ({ name, attrs }) =>
    name === `w:${kind}` && (attrs['w:type'] ?? 'normal') === 'normal' ? (rest.pop() ?? '') : undefined,
  )
  parts.append(part, rest.reverse().join(''))
}

export function saveDocument(file: WordFile, before: Node, doc: Node): void {
  const { parts } = file
  const [old, now] = changedChildren(before, doc)
  if ([...old, ...now].some((node) => !isStory(node)) || keptOf(before).close !== keptOf(doc).close) {
    const text = parts.text(parts.main)
    const body = /<w:body\b[^>]*>/.exec(text)!
    const end = body[0].endsWith('/>')
      ? body.index + body[0].length
      : text.indexOf('>', text.lastIndexOf('</w:body')) + 1
    parts.set(parts.main, text.slice(0, body.index) + bodyXml(doc) + text.slice(end))
  }
  for (const story of now.filter((node) => isStory(node) && !isNote(node))) {
    const [part, text] = [partOf(file, story), parts.text(partOf(file, story))]
    // The part's own first tag stays, since a prefix may have been declared there.
    const root = START_TAG.exec(text)!
    parts.set(
      part,
      text.slice(0, root.index) +
        xmlOf(story).replace(START_TAG, () => root[0].replace(/\/>$/, '>')) +
        /\s*$/.exec(text.slice(-20))![0],
    )
  }
  for (const kind of NOTE_KINDS) {
    const isOfKind = (node: Node): boolean => keptOf(node).story === kind
    if ([...old, ...now].some(isOfKind)) saveNotes(file, kind, doc.children.filter(isOfKind))
  }
  for (const part of new Set([...old, ...now].map((node) => partOf(file, node)))) {
    const [was, is] = [old, now].map((nodes) => nodes.filter((node) => partOf(file, node) === part)) as [Node[], Node[]]
    saveRelations(file, part, was, is)
  }
  file.styles.save(blocksXml(now))
  saveBindings(parts, blocksXml(old), blocksXml(now))
}
