/** How Stet's own nodes are laid out for a reader. Code outside `databases/` asks this table, and never names them. */
import type { Node } from 'prosemirror-model'
import { typeOf } from '../node.ts'

interface NodeLayout {
  /** It exists only inside another of these nodes. */
  readonly isPart?: true
  /** A line of cells that stays first in its parent, below the parent's `title`, and has no id of its own. */
  readonly isHeader?: true
  /** A line of cells that share its id, and then one last child that holds blocks. */
  readonly isRecord?: true
  /** It has no content, and shows this attribute as its text. */
  readonly textAttr?: string
  /** The command that changes that text, since the text commands cannot. */
  readonly setBy?: string
}

const LAYOUTS = new Map<string, NodeLayout>([
  ['databaseHeader', { isPart: true, isHeader: true }],
  ['databaseProperty', { isPart: true, textAttr: 'name' }],
  ['databaseRow', { isPart: true, isRecord: true }],
  ['databaseText', { isPart: true }],
  ['databaseValue', { isPart: true, textAttr: 'value', setBy: 'database.updateRow' }],
  ['databasePage', { isPart: true }],
  ['pageLink', { textAttr: 'label' }],
])
const ORDINARY: NodeLayout = {}

export const layoutOfType = (type: string): NodeLayout => LAYOUTS.get(type) ?? ORDINARY
export const layoutOf = (node: Node): NodeLayout => layoutOfType(typeOf(node))
export const hasHeader = (node: Node): boolean => node.childCount > 0 && layoutOf(node.firstChild!).isHeader === true
