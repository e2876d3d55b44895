/** Keys and typed shortcuts, for whichever types the document has for each role. */
import { baseKeymap, chainCommands, exitCode, lift, setBlockType, toggleMark, wrapIn } from 'prosemirror-commands'
import { InputRule, inputRules, textblockTypeInputRule, undoInputRule, wrappingInputRule } from 'prosemirror-inputrules'
import { keymap } from 'prosemirror-keymap'
import type { Attrs, MarkType, Node, NodeType, ResolvedPos, Schema } from 'prosemirror-model'
import { liftListItem, sinkListItem, splitListItem, wrapRangeInList } from 'prosemirror-schema-list'
import { type Command, type EditorState, type Plugin, TextSelection, type Transaction } from 'prosemirror-state'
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

export const setText =
  (sort: string, attrs?: Attrs): Command =>
  (state, dispatch) => {
    const type = nodeFor(state.schema, sort)
    return (
      !!type?.isTextblock &&
      !depthOf(state.selection.$from, /^databaseText$/) &&
      setBlockType(type, { ...state.selection.$from.parent.attrs, ...attrs })(state, dispatch)
    )
  }

const onItem =
  (command: (type: NodeType) => Command): Command =>
  (state, dispatch) => {
    const { $from } = state.selection
    const depth = depthOf($from, /^(?:list|task)Item$/)
    return depth > 0 && command($from.node(depth).type)(state, dispatch)
  }

/** BlockNote has a block of text where others have a list or a quote. */
const FLAT: Record<string, string> = {
  bulletList: 'bulletListItem',
  orderedList: 'numberedListItem',
  taskList: 'checkListItem',
  blockquote: 'quote',
}

export const toggleWrap =
  (sort: string): Command =>
  (state, dispatch) => {
    const [type, { $from }] = [nodeFor(state.schema, sort), state.selection]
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
function wrapList(transaction: Transaction, type: NodeType): Transaction | null {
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

const isRun = ({ spec }: NodeType): boolean => spec.type === '#run'

/** An empty last item of that kind becomes a paragraph after its list. */
const leaveRunList: Command = (state, dispatch) => {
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
function asList(transaction: Transaction, type: NodeType): Transaction {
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

const toggleTask: Command = (state, dispatch) => {
  const { $from } = state.selection
  const depth = depthOf($from, /^(?:taskItem|checkListItem)$/)
  const task = $from.node(depth)
  if (depth > 0)
    dispatch?.(
      state.tr.setNodeMarkup($from.before(depth), null, { ...task.attrs, ...checkedAttrs(task, !isChecked(task)) }),
    )
  return depth > 0
}

const splitItem = onItem((type) => (state, dispatch) => {
  const item = state.selection.$from.node(depthOf(state.selection.$from, /Item$/))
  const attrs = sortOf(specOf(item)) === 'taskItem' ? checkedAttrs(item, false) : undefined
  return splitListItem(type, attrs)(state, dispatch)
})

/** Where each block has a wrapper of its own, that is split too. */
const splitUnit: Command = (state, dispatch) => {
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

const joinUnit: Command = (state, dispatch) => {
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

const joinNextUnit: Command = (state, dispatch) => {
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

const lineBreak: Command = (state, dispatch) => {
  const type = nodeFor(state.schema, 'hardBreak')
  if (type) dispatch?.(state.tr.replaceSelectionWith(type.create()).scrollIntoView())
  return !!type
}

/** Past a table's last cell, Tab moves the focus on as it does elsewhere. */
const nextCell =
  (direction: 1 | -1): Command =>
  (state, dispatch) => {
    const { $from } = state.selection
    const [cell, table] = [depthOf($from, /^table(?:Cell|Header)$/), depthOf($from, /^table$/)]
    const next =
      cell > 0 &&
      TextSelection.findFrom(state.doc.resolve(direction > 0 ? $from.after(cell) : $from.before(cell)), direction, true)
    if (!next || next.from < $from.start(table) || next.from > $from.end(table)) return false
    dispatch?.(state.tr.setSelection(next).scrollIntoView())
    return true
  }

/** A cell of a database is one line, which Enter must not split. */
const inOneLine: Command = ({ selection: { $from } }) => sortOf(specOf($from.parent)) === 'databaseText'
const atCellEdge =
  (direction: 1 | -1): Command =>
  (state) =>
    inOneLine(state) &&
    state.selection.empty &&
    state.selection.$from.parentOffset === (direction < 0 ? 0 : state.selection.$from.parent.content.size)

function typedShortcuts(schema: Schema): InputRule[] {
  const [heading, code] = [nodeFor(schema, 'heading'), nodeFor(schema, 'codeBlock')]
  const wrapping = (pattern: RegExp, sort: string): InputRule | undefined => {
    const [type, flat] = [nodeFor(schema, sort), nodeFor(schema, FLAT[sort]!)]
    if (!type || sort !== 'taskList')
      return type ? wrappingInputRule(pattern, type) : flat && textblockTypeInputRule(pattern, flat)
    return new InputRule(pattern, (state, _, from, to) => {
      const transaction = state.tr.delete(from, to)
      return depthOf(state.selection.$from, /List$/) > 0 ? asList(transaction, type) : wrapList(transaction, type)
    })
  }
  const marking = (pattern: RegExp, sort: string): InputRule | undefined => {
    const type = markFor(schema, sort)
    return (
      type &&
      new InputRule(pattern, (state, [, text], from, to) =>
        state.tr
          .replaceWith(from, to, schema.text(text!, type.create().addToSet(state.selection.$from.marks())))
          .removeStoredMark(type),
      )
    )
  }
  return [
    heading?.isTextblock
      ? textblockTypeInputRule(/^(#{1,6}) $/, heading, ([, marks]) => ({ level: marks!.length }))
      : undefined,
    code?.isTextblock ? textblockTypeInputRule(/^```$/, code) : undefined,
    wrapping(/^[-*] $/, 'bulletList'),
    wrapping(/^1\. $/, 'orderedList'),
    wrapping(/^\[ ?\] $/, 'taskList'),
    wrapping(/^> $/, 'blockquote'),
    marking(/\*\*([^*\ufffc]+)\*\*$/, 'bold'),
    marking(/(?<![*\w])\*([^*\s\ufffc][^*\ufffc]*)\*$/, 'italic'),
    marking(/(?<!`)`([^`\ufffc]+)`$/, 'code'),
  ].filter((rule) => rule !== undefined)
}

/** `run` has Stet carry out a command at the selection, for lists that are not built as ProseMirror's commands expect. */
export function editingPlugins(schema: Schema, run: (op: string) => unknown, more: Record<string, Command>): Plugin[] {
  const byStet =
    (op: string, applies: ($from: ResolvedPos) => boolean = () => true): Command =>
    ({ selection: { $from, empty } }) => {
      const isOther =
        /ListItem$/.test(specOf($from.parent).type) || (isRun($from.parent.type) && depthOf($from, /^taskItem$/) > 0)
      if (isOther && empty && applies($from)) run(op)
      return isOther && empty && applies($from)
    }
  const isAtNestedStart = ($from: ResolvedPos): boolean => $from.parentOffset === 0 && $from.depth > 3
  const keys: Record<string, Command> = {
    ...more,
    'Mod-b': toggle('bold'),
    'Mod-i': toggle('italic'),
    'Mod-u': toggle('underline'),
    'Mod-e': toggle('code'),
    'Mod-Shift-s': toggle('strike'),
    'Mod-Alt-0': setText('paragraph'),
    ...Object.fromEntries([1, 2, 3].map((level) => [`Mod-Alt-${level}`, setText('heading', { level })])),
    'Mod-Shift-7': toggleWrap('orderedList'),
    'Mod-Shift-8': toggleWrap('bulletList'),
    'Mod-Shift-9': toggleWrap('taskList'),
    Enter: chainCommands(inOneLine, leaveRunList, splitItem, splitUnit),
    'Shift-Enter': chainCommands(exitCode, lineBreak),
    'Mod-Enter': toggleTask,
    Backspace: chainCommands(undoInputRule, atCellEdge(-1), byStet('list.outdent', isAtNestedStart), joinUnit),
    Delete: chainCommands(atCellEdge(1), joinNextUnit),
    Tab: chainCommands(byStet('list.indent'), onItem(sinkListItem), nextCell(1)),
    'Shift-Tab': chainCommands(byStet('list.outdent'), nextCell(-1), onItem(liftListItem)),
  }
  return [inputRules({ rules: typedShortcuts(schema) }), keymap(keys), keymap(baseKeymap)]
}
