/**
 * The lines that open and close a callout or a tab go only when all of it goes. Without one, it would take in what follows.
 * Code and front matter are kept apart from the text in the same way.
 */
import { splitBlock } from 'prosemirror-commands'
import { Fragment, type Node, type ResolvedPos, Slice } from 'prosemirror-model'
import { type Command, type EditorState, Selection, type Transaction } from 'prosemirror-state'
import { nodeFor } from './editing.ts'
import { isCallout, specOf } from './look.ts'

/** Where the blocks between those lines begin and end, for the callout at this depth. */
function bodyAt($at: ResolvedPos, depth: number): [number, number] {
  const { attrs, childCount } = $at.node(depth)
  return [$at.posAtIndex(1, depth), $at.posAtIndex(childCount - Number(!!attrs.closed), depth)]
}

function lineAt($at: ResolvedPos): 'opening' | 'closing' | undefined {
  if ($at.depth < 2 || !isCallout($at.node(-1))) return undefined
  const [from, to] = bodyAt($at, $at.depth - 1)
  return $at.pos < from ? 'opening' : $at.pos > to ? 'closing' : undefined
}

const isInCode = ($at: ResolvedPos): boolean => !!$at.parent.type.spec.code && !lineAt($at)

/** The stretches between two positions that must stay, in order. */
function edgesIn($from: ResolvedPos, $to: ResolvedPos): [number, number][] {
  if ($from.sameParent($to)) return []
  const [shared, edges] = [$from.sharedDepth($to.pos), [] as [number, number][]]
  if (specOf($from.parent).type === 'frontMatter' || lineAt($from) === 'opening') edges.push([$from.pos, $from.after()])
  else if (isInCode($from)) edges.push([$from.end(), $from.after()])
  for (let depth = $from.depth; depth > shared; depth--)
    if (isCallout($from.node(depth))) edges.push([bodyAt($from, depth)[1], $from.after(depth)])
  for (let depth = shared + 1; depth <= $to.depth; depth++)
    if (isCallout($to.node(depth))) edges.push([$to.before(depth), bodyAt($to, depth)[0]])
  if (lineAt($to) === 'closing') edges.push([$to.before(), $to.pos])
  else if (isInCode($to)) edges.push([$to.before(), $to.start()])
  return edges
}

/** If the selection crosses such a line, removes what is around it. */
export function clearAcrossCallouts({ selection: { $from, $to }, tr }: EditorState): Transaction | undefined {
  const edges = edgesIn($from, $to)
  if (edges.length === 0) return undefined
  const ends = [$from.pos, ...edges.flat(), $to.pos]
  for (let n = ends.length - 2; n >= 0; n -= 2) if (ends[n]! < ends[n + 1]!) tr.delete(ends[n]!, ends[n + 1]!)
  return tr.setSelection(Selection.near(tr.doc.resolve($from.pos), -1))
}

/** Backspace and Delete step over such a line where they would join text to it, and take an empty paragraph along. */
export const passEdge =
  (direction: 1 | -1): Command =>
  ({ selection: { $from, empty }, doc, tr }, dispatch) => {
    if (!empty || $from.depth === 0 || $from.pos !== (direction > 0 ? $from.end() : $from.start())) return false
    const beyond = ($at: ResolvedPos): Selection | null =>
      Selection.findFrom(doc.resolve(direction > 0 ? $at.after() : $at.before()), direction, true)
    let next = beyond($from)
    if (!next) return false
    const [$a, $b] = direction > 0 ? [$from, next.$from] : [next.$from, $from]
    // An item or a quote is left first, and a divider or a picture is selected first, as anywhere else.
    const isNested = direction < 0 && $from.depth > $a.sharedDepth($b.pos) + 1 && !isCallout($from.node(-1))
    const isAtLeaf = $from.node(-1).maybeChild($from.index(-1) + direction)?.isLeaf
    if (isNested || isAtLeaf || edgesIn($a, $b).length === 0) return false
    while (next && lineAt(next.$from) === 'closing') next = beyond(next.$from)
    if (next && specOf(next.$from.parent).type !== 'frontMatter') tr.setSelection(next)
    if (next && $from.parent.childCount === 0 && !lineAt($from) && $from.node(-1).childCount > 1)
      tr.delete($from.before(), $from.after())
    dispatch?.(tr.scrollIntoView())
    return true
  }

/** Enter splits neither a callout nor one of its lines. In an empty paragraph at the end, it leaves the callout. */
export const enterInCallout: Command = (state, dispatch) => {
  const [{ $from, empty }, { tr }] = [state.selection, state]
  if (!empty || $from.depth < 2 || !isCallout($from.node(-1))) return false
  const line = lineAt($from)
  if (!line && ($from.parent.childCount > 0 || $from.parent.type.spec.code)) return false
  if (!line && $from.after() < bodyAt($from, $from.depth - 1)[1]) return splitBlock(state, dispatch)
  // An opening tag may have several lines.
  if (line === 'opening' && $from.parent.type.spec.code && $from.pos < $from.end()) return false
  const position = line === 'opening' ? $from.after() : $from.after(-1)
  tr.insert(position, nodeFor(state.schema, 'paragraph')!.create()).setSelection(
    Selection.near(tr.doc.resolve(position)),
  )
  if (!line) tr.delete($from.before(), $from.after())
  dispatch?.(tr.scrollIntoView())
  return true
}

/** Text that was copied from a part of a callout is pasted without the callout. */
export function withoutCutCallouts({ content, openStart, openEnd }: Slice): Slice {
  const open = { start: openStart, end: openEnd }
  const unwrap = (nodes: readonly Node[], start: number, end: number): Node[] =>
    nodes.flatMap((node, index) => {
      const [left, right] = [index === 0 ? start : 0, index === nodes.length - 1 ? end : 0]
      if ((left <= 0 && right <= 0) || node.isLeaf) return node
      if (specOf(node).type === 'titleLine') return nodeFor(node.type.schema, 'paragraph')!.create(null, node.content)
      if (!isCallout(node)) return node.copy(Fragment.from(unwrap(node.children, left - 1, right - 1)))
      if (left > 0) open.start--
      if (right > 0) open.end--
      const children = unwrap(node.children, left - 1, right - 1)
      const body = children.slice(left > 0 ? 0 : 1, right <= 0 && node.attrs.closed ? -1 : undefined)
      return body.length > 0 ? body : nodeFor(node.type.schema, 'paragraph')!.create()
    })
  const fragment = Fragment.from(unwrap(content.content, openStart, openEnd))
  const most = Slice.maxOpen(fragment)
  return new Slice(fragment, Math.min(open.start, most.openStart), Math.min(open.end, most.openEnd))
}
