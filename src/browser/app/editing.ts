/** Editing commands, for whichever types the document has for each role. */
import { lift, setBlockType, toggleMark, wrapIn } from 'prosemirror-commands'
import type { Attrs, MarkType, Node, NodeType, ResolvedPos, Schema } from 'prosemirror-model'
import { liftListItem, splitListItem, wrapRangeInList } from 'prosemirror-schema-list'
import { type Command, type EditorState, TextSelection, type Transaction } from 'prosemirror-state'
import type { PageType } from '../../server/editor-backend/protocol.d.ts'
import { sortOf, specOf } from './look.ts'

const ofSort = <Type extends NodeType | MarkType>(types: Record<string, Type>, sorts: string[]): Type | undefined =>
  sorts
    .map((sort) => Object.values(types).find(({ spec }) => sortOf(spec as unknown as PageType) === sort))
    .find(Boolean)
export const nodeFor = (schema: Schema, ...sorts: string[]): NodeType | undefined => ofSort(schema.nodes, sorts)
export const markFor = (schema: Schema, sort: string): MarkType | undefined => ofSort(schema.marks, [sort])

/** The depth of the innermost node around the position whose sort matches, or 0. */
export function depthOf($position: ResolvedPos, sorts: RegExp): number {
  let depth = $position.depth
  while (depth > 0 && !sorts.test(sortOf(specOf($position.node(depth))))) depth--
  return depth
}

export const toggle =
  (sort: string, attrs?: Attrs): Command =>
  (state, dispatch) => {
    const type = markFor(state.schema, sort)
    return !!type && toggleMark(type, attrs, { removeWhenPresent: false })(state, dispatch)
  }

export function hasMark(
  { schema, selection: { from, to, empty, $from }, doc, storedMarks }: EditorState,
  sort: string,
): boolean {
  const type = markFor(schema, sort)
  return !!type && (empty ? !!type.isInSet(storedMarks ?? $from.marks()) : doc.rangeHasMark(from, to, type))
}

/** The lines of code that becomes text stay lines. */
function breakLines(transaction: Transaction): Transaction {
  const [{ from, to }, lineBreak] = [transaction.selection, nodeFor(transaction.doc.type.schema, 'hardBreak')]
  const ends: number[] = []
  transaction.before.nodesBetween(from, to, ({ type, textContent }, position) => {
    if (type.spec.code) for (const { index } of textContent.matchAll(/\n/g)) ends.push(position + 1 + index)
  })
  for (const end of ends)
    transaction.replaceWith(end, end + 1, lineBreak?.create() ?? transaction.doc.type.schema.text(' '))
  return transaction
}

/** As another kind of block, a callout's first line would no longer open it. */
const isInTitle = ({ selection: { $from } }: EditorState): boolean => specOf($from.parent).type === 'titleLine'

export const setText =
  (sort: string, attrs?: Attrs): Command =>
  (state, dispatch) => {
    const type = nodeFor(state.schema, sort)
    if (!type?.isTextblock || isInTitle(state) || depthOf(state.selection.$from, /^databaseText$/)) return false
    const finish =
      dispatch && ((transaction: Transaction): void => dispatch(type.spec.code ? transaction : breakLines(transaction)))
    return setBlockType(type, { ...state.selection.$from.parent.attrs, ...attrs })(state, finish)
  }

export const onItem =
  (command: (type: NodeType) => Command): Command =>
  (state, dispatch) => {
    const { $from } = state.selection
    const depth = depthOf($from, /^(?:list|task)Item$/)
    return depth > 0 && command($from.node(depth).type)(state, dispatch)
  }

/** BlockNote has a block of text where others have a list or a quote. */
export const FLAT: Record<string, string> = {
  bulletList: 'bulletListItem',
  orderedList: 'numberedListItem',
  taskList: 'checkListItem',
  blockquote: 'quote',
}

export const toggleWrap =
  (sort: string): Command =>
  (state, dispatch) => {
    const [type, { $from }] = [nodeFor(state.schema, sort), state.selection]
    if (isInTitle(state)) return false
    if (!type) return setText(sortOf(specOf($from.parent)) === FLAT[sort] ? 'paragraph' : FLAT[sort]!)(state, dispatch)
    const depth = depthOf($from, sort === 'blockquote' ? /^blockquote$/ : /List$/)
    if (sort === 'blockquote') return (depth > 0 ? lift : wrapIn(type))(state, dispatch)
    if (depth === 0) {
      const wrapped = wrapList(state.tr, type)
      if (wrapped) dispatch?.(wrapped)
      return !!wrapped
    }
    if ($from.node(depth).type === type) return onItem(liftListItem)(state, dispatch)
    dispatch?.(asList(state.tr, type))
    return true
  }

/** In some families an item holds its text directly, in a run and not in a paragraph. */
export function wrapList(transaction: Transaction, type: NodeType): Transaction | null {
  const { $from, $to } = transaction.selection
  const [range, item] = [$from.blockRange($to), type.contentMatch.defaultType]
  if (range && wrapRangeInList(transaction, range, type)) return asList(transaction, type)
  const run = item?.contentMatch.defaultType
  if (
    !run ||
    !isRun(run) ||
    !$from.parent.isTextblock ||
    !$from.node(-1).canReplaceWith($from.index(-1), $from.indexAfter(-1), type)
  )
    return null
  transaction.replaceWith(
    $from.before(),
    $from.after(),
    type.create(null, item!.create(null, run.create(null, $from.parent.content))),
  )
  return transaction.setSelection(TextSelection.create(transaction.doc, $from.pos + 2))
}

export const isRun = ({ spec }: NodeType): boolean => spec.type === '#run'

/** An item of that kind holds one run, so joining it to its neighbour joins their text. Its own items take its place. */
export const joinRuns =
  (direction: 1 | -1): Command =>
  ({ selection: { $from, empty }, doc, tr }, dispatch) => {
    if (!empty || !isRun($from.parent.type) || $from.pos !== (direction > 0 ? $from.end() : $from.start())) return false
    const next = TextSelection.findFrom(doc.resolve(direction > 0 ? $from.after() : $from.before()), direction, true)
    if (!next || !isRun(next.$from.parent.type)) return false
    const [$a, $b] = direction > 0 ? [$from, next.$from] : [next.$from, $from]
    if (depthOf($b, /List$/) !== $b.depth - 2 || $a.sharedDepth($b.pos) === 0) return false
    const [, ...nested] = $b.node(-1).children
    const items = nested.flatMap(({ children }) => children)
    if (items.length > 0) tr.replaceWith($b.before(-1), $b.after(-1), items)
    else tr.deleteRange($b.before(-1), $b.after(-1))
    tr.insert($a.pos, $b.parent.content).setSelection(TextSelection.create(tr.doc, $a.pos))
    dispatch?.(tr.scrollIntoView())
    return true
  }

/** An empty last item of that kind becomes a paragraph after its list. */
export const leaveRunList: Command = (state, dispatch) => {
  const { $from } = state.selection
  const paragraph = nodeFor(state.schema, 'paragraph')!
  const isLast =
    isRun($from.parent.type) &&
    $from.depth > 2 &&
    $from.parent.childCount === 0 &&
    $from.indexAfter(-2) === $from.node(-2).childCount
  if (
    !isLast ||
    depthOf($from, /List$/) !== $from.depth - 2 ||
    !$from.node(-3).canReplaceWith($from.indexAfter(-3), $from.indexAfter(-3), paragraph)
  )
    return false
  const depth = $from.node(-2).childCount > 1 ? -1 : -2
  const transaction = state.tr
    .insert($from.after(-2), paragraph.create())
    .delete($from.before(depth), $from.after(depth))
  dispatch?.(
    transaction.setSelection(
      TextSelection.near(transaction.doc.resolve(transaction.mapping.map($from.after(-2), -1) + 1)),
    ),
  )
  return true
}

/** Makes the list at the selection one of this type, with the items that it has: tasks, or plain ones. */
export function asList(transaction: Transaction, type: NodeType): Transaction {
  const { $from, anchor, head } = transaction.selection
  const depth = depthOf($from, /List$/)
  const list = $from.node(depth)
  const isTasks = sortOf(type.spec as unknown as PageType) === 'taskList'
  const itemType = nodeFor(type.schema, isTasks ? 'taskItem' : 'listItem')!
  if (!list.children.every(({ content }) => itemType.validContent(content))) return transaction
  const items = list.children.map((item) => (item.type === itemType ? item : itemType.create(null, item.content)))
  transaction.replaceWith($from.before(depth), $from.after(depth), type.create(list.attrs, items))
  return transaction.setSelection(TextSelection.between(transaction.doc.resolve(anchor), transaction.doc.resolve(head)))
}

export const checkedAttrs = (node: Node, isChecked: boolean): Attrs =>
  'state' in node.attrs
    ? { state: isChecked ? 'DONE' : 'TODO' }
    : { ['done' in node.attrs ? 'done' : 'checked']: isChecked }
export const isChecked = ({ attrs }: Node): boolean =>
  attrs.checked === true || attrs.done === true || attrs.state === 'DONE'

export const toggleTask: Command = (state, dispatch) => {
  const { $from } = state.selection
  const depth = depthOf($from, /^(?:taskItem|checkListItem)$/)
  const task = $from.node(depth)
  if (depth > 0)
    dispatch?.(
      state.tr.setNodeMarkup($from.before(depth), null, { ...task.attrs, ...checkedAttrs(task, !isChecked(task)) }),
    )
  return depth > 0
}

export const splitItem = onItem((type) => (state, dispatch) => {
  const item = state.selection.$from.node(depthOf(state.selection.$from, /Item$/))
  const attrs = sortOf(specOf(item)) === 'taskItem' ? checkedAttrs(item, false) : undefined
  return splitListItem(type, attrs)(state, dispatch)
})

/** Where each block has a wrapper of its own, that is split too. */
export const splitContainer: Command = (state, dispatch) => {
  const { $from, $to } = state.selection
  if (
    $from.depth < 2 ||
    depthOf($from, /^blockContainer$/) !== $from.depth - 1 ||
    !$from.parent.isTextblock ||
    $from.parent.type.spec.code
  )
    return false
  const isItem = /ListItem$/.test(specOf($from.parent).type)
  if (isItem && $from.parent.childCount === 0) return setText('paragraph')(state, dispatch)
  const type =
    isItem || $to.parentOffset < $to.parent.content.size ? $from.parent.type : nodeFor(state.schema, 'paragraph')!
  dispatch?.(
    state.tr
      .deleteSelection()
      .split($from.pos, 2, [
        { type: $from.node(-1).type },
        { type, attrs: type === $from.parent.type ? $from.parent.attrs : null },
      ])
      .scrollIntoView(),
  )
  return true
}

export const joinContainer: Command = (state, dispatch) => {
  const { $from, empty } = state.selection
  if (!empty || $from.parentOffset > 0 || $from.depth < 2 || depthOf($from, /^blockContainer$/) !== $from.depth - 1)
    return false
  if (sortOf(specOf($from.parent)) !== 'paragraph') return setText('paragraph')(state, dispatch)
  const previous = TextSelection.findFrom(state.doc.resolve($from.before(-1)), -1, true)
  if (!previous || $from.index(-2) === 0 || $from.node(-1).childCount > 1) return true
  const transaction = state.tr.delete($from.before(-1), $from.after(-1)).insert(previous.from, $from.parent.content)
  dispatch?.(transaction.setSelection(TextSelection.create(transaction.doc, previous.from)))
  return true
}

export const joinNextContainer: Command = (state, dispatch) => {
  const { $from, empty } = state.selection
  if (
    !empty ||
    $from.parentOffset < $from.parent.content.size ||
    $from.depth < 2 ||
    depthOf($from, /^blockContainer$/) !== $from.depth - 1
  )
    return false
  const next = $from.node(-1).childCount === 1 ? state.doc.nodeAt($from.after(-1)) : undefined
  if (
    next?.childCount === 1 &&
    next.firstChild!.isTextblock &&
    $from.parent.type.validContent(next.firstChild!.content)
  ) {
    const transaction = state.tr
      .delete($from.after(-1), $from.after(-1) + next.nodeSize)
      .insert($from.pos, next.firstChild!.content)
    dispatch?.(transaction.setSelection(TextSelection.create(transaction.doc, $from.pos)))
  }
  return true
}

export const lineBreak: Command = (state, dispatch) => {
  const type = nodeFor(state.schema, 'hardBreak')
  if (type) dispatch?.(state.tr.replaceSelectionWith(type.create()).scrollIntoView())
  return !!type
}
