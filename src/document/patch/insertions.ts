/** An insertion overwrites nothing, so it always seems to fit. These checks catch one that would double text or break a table. */
import type { Node } from 'prosemirror-model'
import { hashOf } from '../hash.ts'
import { contentId } from '../ids.ts'
import { CONTEXT, type Quote } from '../quote.ts'
import { columnsOf } from './anchor.ts'
import type { Place } from './patch.ts'

/** Whether someone has since put the same text at this point, or other text between the same two sides. */
export function isTaken(text: string, at: number, inserted: string, { prefix, suffix }: Quote): boolean {
  const [left, right] = [text.slice(0, at), text.slice(at)]
  const isThere =
    (right.startsWith(inserted) && !suffix.startsWith(inserted.slice(0, CONTEXT))) ||
    (left.endsWith(inserted) && !prefix.endsWith(inserted.slice(-CONTEXT)))
  const isPushedApart =
    (!right.startsWith(suffix) && right.includes(suffix)) || (!left.endsWith(prefix) && left.includes(prefix))
  return isThere || (prefix !== '' && suffix !== '' && isPushedApart)
}

export const isSameText = (a: Node, b: Node): boolean => hashOf(a) === hashOf(b) && a.textContent !== ''

/** Whether columns have come, gone or changed places. A heading that was only reworded is the same column. */
export function hasOtherColumns(table: Node, { columns: was }: Place): boolean {
  const now = columnsOf(table)
  if (!was || !now) return false
  return was.length !== now.length || was.some((name, i) => name !== '' && name !== now[i] && now.includes(name))
}

/** Moves an index past the blocks that other suggestions of the same batch have put there, to where this one's belong. */
export function inOrder({ children }: Node, index: number, { order }: Place): number {
  const isAmong = (ids: readonly string[] | undefined, node: Node | undefined): boolean =>
    !!node && !!ids?.includes(contentId(node))
  let at = index
  while (isAmong(order?.later, children[at - 1])) at--
  while (isAmong(order?.earlier, children[at])) at++
  return at
}
