/**
 * y-prosemirror's encoding of a document: an element per node, one text per series of text nodes, a text attribute
 * per mark. Its own readers are never used on a real document, because they delete whatever a schema lacks.
 */
import { type Mark, Schema } from 'prosemirror-model'
import { prosemirrorToYDoc } from 'y-prosemirror'
import * as Y from 'yjs'
import { quote, StetError } from '../../document/errors.ts'
import type { JsonMark, JsonNode } from '../../document/json.ts'
import { attrsOf, isObject, typeOf } from '../../document/node.ts'

export type Parent = Y.XmlFragment | Y.XmlElement
export type Child = Y.XmlElement | Y.XmlText

/** One entry of `Y.XmlText.toDelta()`: text with the same formatting throughout. */
export interface TextDelta {
  readonly insert: unknown
  readonly attributes?: Record<string, unknown>
}

const notRichText = (what: string): StetError =>
  new StetError('INVALID_DOCUMENT', `This is not a ProseMirror document: it holds ${what}.`)

export function childrenOf(parent: Parent): Child[] {
  const children = parent.toArray()
  if (!children.every((child) => child instanceof Y.XmlElement || child instanceof Y.XmlText))
    throw notRichText('values that are not nodes')
  return children as Child[]
}

/** The key of a mark that may overlap itself ends in a hash of its attributes. */
const HASH_SUFFIX = /--[a-zA-Z0-9+/=]{8}$/

export function markOf(key: string, value: unknown): JsonMark {
  return {
    type: key.replace(HASH_SUFFIX, ''),
    ...(isObject(value) && Object.keys(value).length > 0 && { attrs: value }),
  }
}

/** Adds to `overlapping` the marks that are stored under hashed keys. */
export function readText(text: Y.XmlText, overlapping: Set<string>): JsonNode[] {
  return text.toDelta().map(({ insert, attributes = {} }: TextDelta) => {
    if (typeof insert !== 'string') throw notRichText('objects embedded in text')
    const marks = Object.entries(attributes).map(([key, value]) => {
      const mark = markOf(key, value)
      if (mark.type !== key) overlapping.add(mark.type)
      return mark
    })
    return { type: 'text', ...(marks.length > 0 && { marks }), text: insert }
  })
}

export function readAttrs(element: Y.XmlElement): Record<string, unknown> | undefined {
  const entries = Object.entries<unknown>(element.getAttributes())
  const plain = (value: unknown): unknown => (value instanceof Y.AbstractType ? value.toJSON() : value)
  return entries.length > 0 ? Object.fromEntries(entries.map(([name, value]) => [name, plain(value)])) : undefined
}

/** The key that y-prosemirror gives to an overlapping mark, found by letting it encode one in a scratch document. */
export function hashedKeyOf(mark: Mark): string {
  const attrs = Object.fromEntries(Object.keys(attrsOf(mark)).map((name) => [name, {}]))
  const schema = new Schema({
    nodes: { '#top': { content: 'text*' }, text: {} },
    topNode: '#top',
    marks: { [typeOf(mark)]: { attrs, excludes: '' } },
  })
  const scratch = prosemirrorToYDoc(
    schema.node('#top', null, schema.text('x', [schema.mark(typeOf(mark), attrsOf(mark))])),
  )
  const [{ attributes }] = (scratch.getXmlFragment('prosemirror').get(0) as Y.XmlText).toDelta()
  return Object.keys(attributes)[0]!
}

/** A root that came in an update has no class until someone asks for it, so its first live item has to tell. */
function firstContent(root: Y.AbstractType<unknown>): unknown {
  let item = root._start
  while (item?.deleted) item = item.right
  return item?.content.getContent()[0] ?? item ?? undefined
}

/** The roots that hold a document. */
export function fieldsOf(ydoc: Y.Doc): string[] {
  return [...ydoc.share]
    .filter(([, root]) => firstContent(root as Y.AbstractType<unknown>) instanceof Y.XmlElement)
    .map(([name]) => name)
}

/** Tiptap's name for its fragment. */
export const DEFAULT_FIELD = 'default'

export function fragmentOf(ydoc: Y.Doc, field: string): Y.XmlFragment {
  const root = ydoc.share.get(field) as Y.AbstractType<unknown> | undefined
  const first = root && firstContent(root)
  if (root && (first === undefined ? root._map.size > 0 : !(first instanceof Y.XmlElement))) {
    throw new StetError('INVALID_DOCUMENT', `The field ${quote(field)} holds other data than a document.`)
  }
  return ydoc.getXmlFragment(field)
}

/** Where the content does not tell the family, y-prosemirror's own name for a fragment speaks against Tiptap. */
export const familyHintOf = (field: string): 'basic' | undefined => (field === 'prosemirror' ? 'basic' : undefined)

/** Listens until `ended`, since a Y.Doc that a host has attached outlives Stet's use of it. */
export function onTransaction(
  ydoc: Y.Doc,
  ended: AbortSignal | undefined,
  listener: (transaction: Y.Transaction) => void,
): void {
  ydoc.on('afterTransaction', listener)
  ended?.addEventListener('abort', () => ydoc.off('afterTransaction', listener))
}
