/** The ways in which editors record a pending change in the content itself. */
import type { Mark, Node } from 'prosemirror-model'
import { type Attrs, attrsOf, createMark, isObject, sameMarkup, typeOf, withAttrs } from '../document/node.ts'
import type { DocumentSchema } from '../document/schema/schema.ts'

/** What one mark or attribute says of the node that has it. */
export interface TrackedChange {
  /** Several nodes share an id if they are decided together, as the halves of a replacement are. */
  readonly id: string
  readonly userId: string
  readonly createdAt: string
  /** `changed` is for anything but adding or removing the node, such as new formatting. */
  readonly kind: 'added' | 'removed' | 'changed'
  /** The node without this record of the change. */
  clear(node: Node): Node
  /** For `changed`: the node as it was. Absent if the editor has not recorded that. */
  readonly revert?: ((node: Node) => Node) | undefined
}

export type TrackedReader = (node: Node) => TrackedChange[]

const without =
  (mark: Mark) =>
  (node: Node): Node =>
    node.mark(node.marks.filter((other) => other !== mark))

/** An application may give Tiptap's mark another name, so it is known by its attributes. */
export function suggestionMarkOf({ marks }: DocumentSchema): string | undefined {
  const fits = (type: string): boolean => ['id', 'type', 'userId'].every((name) => marks.hasAttr(type, name))
  return marks.has('suggestion') ? 'suggestion' : marks.names().find(fits)
}

export const isSuggestionAttr = (name: string): boolean => /^suggestion[A-Z]/.test(name)

export function kindOf(type: unknown): TrackedChange['kind'] {
  if (type === 'add' || type === 'replaceInsertion') return 'added'
  return type === 'delete' || type === 'replaceDeletion' ? 'removed' : 'changed'
}

export function withoutSuggestionAttrs(node: Node): Node {
  const names = Object.keys(attrsOf(node)).filter((name) => isSuggestionAttr(name) && attrsOf(node)[name] !== null)
  return names.length > 0 ? withAttrs(node, Object.fromEntries(names.map((name) => [name, null]))) : node
}

const revertMarks =
  (changes: readonly unknown[]) =>
  (node: Node): Node =>
    changes.filter(isObject).reduce((changed: Node, { operation, markName, markAttrs }) => {
      const hasAttrs = isObject(markAttrs) && Object.keys(markAttrs).length > 0
      const mark = createMark({ type: String(markName), attrs: hasAttrs ? markAttrs : undefined })
      const others = changed.marks.filter((other) => !sameMarkup(other, mark))
      return changed.mark(operation === 'removed' ? [...others, mark] : others)
    }, node)

/** Tiptap: a mark on text, and attributes such as `suggestionId` on other nodes. */
function tiptap(schema: DocumentSchema): TrackedReader | undefined {
  const markType = suggestionMarkOf(schema)
  const change = (
    id: unknown,
    type: unknown,
    userId: unknown,
    time: unknown,
    clear: TrackedChange['clear'],
    markChanges?: unknown,
  ): TrackedChange[] => {
    const revert = Array.isArray(markChanges) ? revertMarks(markChanges) : undefined
    const about = { id: String(id), userId: String(userId ?? ''), createdAt: String(time ?? '') }
    return id && typeof type === 'string' ? [{ ...about, kind: kindOf(type), clear, revert }] : []
  }
  if (!markType && !schema.nodes.present().some((type) => schema.nodes.hasAttr(type, 'suggestionId'))) return undefined
  return (node) => {
    const { suggestionId, suggestionType, suggestionUserId, suggestionCreatedAt } = attrsOf(node)
    return [
      ...change(suggestionId, suggestionType, suggestionUserId, suggestionCreatedAt, withoutSuggestionAttrs),
      ...node.marks.flatMap((mark) => {
        const { id, type, userId, createdAt, markChanges } = attrsOf(mark)
        return typeOf(mark) === markType ? change(id, type, userId, createdAt, without(mark), markChanges) : []
      }),
    ]
  }
}

/** The track-changes plugin of Manuscripts: an attribute `dataTracked`, on a mark for text, and as a list on a node. */
function manuscripts({ nodes, marks }: DocumentSchema): TrackedReader | undefined {
  if (![nodes, marks].some((types) => types.present().some((type) => types.hasAttr(type, 'dataTracked'))))
    return undefined
  const change = (data: unknown, clear: TrackedChange['clear']): TrackedChange[] => {
    if (!isObject(data) || data.status !== 'pending' || !data.id) return []
    const { id, authorID, createdAt, operation, oldAttrs } = data
    const kind = operation === 'insert' ? 'added' : operation === 'delete' ? 'removed' : 'changed'
    const revert = isObject(oldAttrs)
      ? (node: Node) => withAttrs(node, { ...oldAttrs, dataTracked: attrsOf(node).dataTracked })
      : undefined
    return [
      {
        id: String(id),
        userId: String(authorID ?? ''),
        createdAt: new Date(Number(createdAt)).toJSON() ?? '',
        kind,
        clear,
        revert,
      },
    ]
  }
  const listOf = ({ dataTracked }: Attrs): unknown[] => (Array.isArray(dataTracked) ? dataTracked : [])
  const withoutData =
    (data: unknown) =>
    (node: Node): Node => {
      const rest = listOf(attrsOf(node)).filter((other) => other !== data)
      return withAttrs(node, { dataTracked: rest.length > 0 ? rest : null })
    }
  return (node) => [
    ...listOf(attrsOf(node)).flatMap((data) => change(data, withoutData(data))),
    ...node.marks.flatMap((mark) => change(attrsOf(mark).dataTracked, without(mark))),
  ]
}

const NOTATIONS = [tiptap, manuscripts]

/** Undefined if a document of this schema can have no tracked changes. */
export function trackedReaderOf(schema: DocumentSchema): TrackedReader | undefined {
  const readers = NOTATIONS.flatMap((notation) => notation(schema) ?? [])
  return readers.length > 0 ? (node) => readers.flatMap((read) => read(node)) : undefined
}
