/** Giving new blocks the shape that the document's schema expects. */

import { Fragment, type Node } from 'prosemirror-model'
import {
  type Attrs,
  attrsOf,
  createNode,
  filterChildren,
  isContainer,
  isRun,
  type Markup,
  RUN,
  typeOf,
  withAttrs,
  withChildren,
  withMarkup,
} from '../node.ts'
import { groupAdjacent } from '../sequence.ts'
import { isAlwaysContainer, isItem, isList, isParagraph, isRow, type Role, roleOf, roleOfType } from './roles.ts'
import type { DocumentSchema } from './schema.ts'

/** The type of this role that `parent` is known to hold. */
function childWithRole(parent: string, role: Role, schema: DocumentSchema): string | undefined {
  const used = [...(schema.survey.nodes.get(parent)?.children ?? [])]
  return [...used, ...schema.childrenOf(parent)].find((type) => roleOfType(type) === role)
}

/** The type that a paragraph has in `parent`: a run where text sits directly in it. */
function paragraphTypeIn(parent: string, schema: DocumentSchema): string | undefined {
  return schema.wantsBareText(parent) ? RUN : childWithRole(parent, 'paragraph', schema)
}

export function emptyParagraph(schema: DocumentSchema): Node {
  return createNode('textblock', { type: schema.nodes.require('paragraph') })
}

/** Gives each block its own wrapper where `parent` wants one. A group that follows a block is nested under it. */
export function wrapUnits(parent: string, nodes: readonly Node[], schema: DocumentSchema): Node[] {
  const unit = schema.nodes.forRole('blockContainer') && childWithRole(parent, 'blockContainer', schema)
  if (!unit) return [...nodes]
  const direct = schema.survey.nodes.get(parent)?.children
  const wrapped: Node[] = []
  for (const node of nodes) {
    const last = wrapped.at(-1)
    if (roleOf(node) === 'blockGroup' && last && typeOf(last) === unit && last.childCount === 1) {
      wrapped[wrapped.length - 1] = withChildren(last, [...last.children, node])
    } else if (typeOf(node) === unit || direct?.has(typeOf(node))) wrapped.push(node)
    else wrapped.push(createNode('container', { type: unit }, [node]))
  }
  return wrapped
}

/** ADF puts the list under a task after the task, where other lists are inside their item. */
export const nestsBeside = (list: string, schema: DocumentSchema): boolean =>
  roleOfType(list) === 'taskList' &&
  schema.childrenOf(list).includes(list) &&
  !schema.childrenOf(schema.nodes.require('taskItem')).includes(list)

/** The children of a list, with each sublist moved into its item or after it, as this type of list has them. */
function renest(list: string, nodes: readonly Node[], schema: DocumentSchema): readonly Node[] {
  if (!schema.traits.subtasksFollow || !/List$/.test(roleOfType(list) ?? '')) return nodes
  if (nestsBeside(list, schema)) {
    const asTasks = (inner: Node): Node => {
      if (typeOf(inner) === list) return inner
      const retyped = withMarkup(inner, { type: list, attrs: carryAttrs(inner, list, schema) })
      return withFreshId(withChildren(retyped, fitBlocks(list, inner.children, schema)), schema)
    }
    return nodes.flatMap((node) =>
      isItem(node)
        ? [filterChildren(node, (child) => !isList(child)), ...node.children.filter(isList).map(asTasks)]
        : node,
    )
  }
  if (schema.childrenOf(list).includes(list)) return nodes
  return groupAdjacent(nodes, isList).map(([item, ...lists]) => withChildren(item!, [...item!.children, ...lists]))
}

/** Blocks as `parent` holds them: its own sort of paragraph and of item, and its wrappers. */
export function fitBlocks(parent: string, nodes: readonly Node[], schema: DocumentSchema): Node[] {
  const paragraph = nodes.some(isParagraph) && paragraphTypeIn(parent, schema)
  const fitted = renest(parent, nodes, schema).map((node) => {
    if (isItem(node))
      return schema.traits.mixesTasks && roleOf(node) === 'taskItem' ? node : asItemOf(parent, node, schema)
    if (!isParagraph(node) || typeOf(node) === paragraph) return node
    if (paragraph === RUN) return withMarkup(node, { type: RUN })
    const fits = isRun(node) ? schema.holdsText(parent) : !paragraph || schema.childrenOf(parent).includes(typeOf(node))
    return fits ? node : withMarkup(node, { type: paragraph || schema.nodes.require('paragraph') })
  })
  return wrapUnits(parent, fitted, schema)
}

/** A new container. Rows get the wrapper that the document's tables have. */
export function shapeContainer(markup: Markup, children: readonly Node[], schema: DocumentSchema): Node {
  const { type } = markup
  const body =
    children.length > 0 && children.every(isRow) && roleOfType(type) === 'table' && schema.nodes.forRole('tableBody')
  if (body && !schema.survey.nodes.get(type)?.children.has(typeOf(children[0]!))) {
    return createNode('container', markup, [createNode('container', { type: body }, children)])
  }
  const content = children.length === 0 && schema.holdsText(type) ? [emptyParagraph(schema)] : children
  return createNode('container', markup, fitBlocks(type, content, schema))
}

/** The attributes of `node` that still mean something when it becomes a `type`. */
export function carryAttrs(node: Node, type: string, schema: DocumentSchema): Attrs {
  const { nodes } = schema
  const isForeign = (name: string): boolean =>
    !schema.declared && !schema.traits.strictAttrs && !Object.hasOwn(nodes.spec(typeOf(node))?.spec.attrs ?? {}, name)
  const isShared = (name: string): boolean =>
    nodes.hasAttr(type, name) ||
    (name === schema.family.idAttr && schema.traits.strictAttrs) ||
    (isForeign(name) && !!nodes.spec(typeOf(node)))
  return Object.fromEntries(Object.entries(attrsOf(node)).filter(([name]) => isShared(name)))
}

/** The item as `list` holds it: a task in a task list, a plain item elsewhere. */
export function asItemOf(list: string, item: Node, schema: DocumentSchema): Node {
  const listRole = roleOfType(list)
  if (listRole !== 'taskList' && listRole !== 'bulletList' && listRole !== 'orderedList') return item
  const role = listRole === 'taskList' ? 'taskItem' : 'listItem'
  if (roleOf(item) === role || schema.survey.nodes.get(list)?.children.has(typeOf(item))) return item
  const type = schema.nodes.require(role)
  const unticked = role === 'taskItem' ? schema.nodes.translate(type, { checked: false }) : {}
  const retyped = withMarkup(item, { type, attrs: { ...unticked, ...carryAttrs(item, type, schema) } })
  return withFreshId(withChildren(retyped, fitBlocks(type, item.children, schema)), schema)
}

/** Text that sits directly in a node cannot be several paragraphs, so neighbouring runs become lines of one. */
export function joinRuns(node: Node, schema: DocumentSchema): Node {
  const lineBreak = schema.nodes.forRole('hardBreak')
  if (!lineBreak) return node
  const line = (run: Node): Node[] => [createNode('inline', { type: lineBreak }), ...run.children]
  const joined = groupAdjacent(node.children, (child, first) => isRun(child) && isRun(first)).map(([first, ...rest]) =>
    rest.length > 0 ? withChildren(first!, [...first!.children, ...rest.flatMap(line)]) : first!,
  )
  return withChildren(node, joined)
}

export function withFreshId(node: Node, schema: DocumentSchema): Node {
  const { idAttr } = schema.family
  const type = typeOf(node)
  const hasId = idAttr && schema.family.nodes[type]?.attrs?.[idAttr] && schema.nodes.hasAttr(type, idAttr)
  return hasId && attrsOf(node)[idAttr] == null ? withAttrs(node, { [idAttr]: crypto.randomUUID() }) : node
}

/** The container with the empty blocks that its type requires before and after its children. */
export function fill(node: Node, schema: DocumentSchema): Node {
  const type = typeOf(node)
  const spec = schema.nodes.spec(type)
  if (schema.wantsBareText(type))
    return node.childCount > 0 ? node : withChildren(node, [createNode('textblock', { type: RUN })])
  if (!spec) {
    const wantsText = node.childCount === 0 && childWithRole(type, 'paragraph', schema)
    if (wantsText) return withChildren(node, [createNode('textblock', { type: wantsText })])
    // BlockNote refuses an empty column.
    const unit = node.childCount === 0 && childWithRole(type, 'blockContainer', schema)
    return unit
      ? withChildren(node, [complete(createNode('container', { type: unit }, [emptyParagraph(schema)]), schema)])
      : node
  }
  if (node.childCount > 0 && schema.misfits(type, node.children.map(typeOf)).length === 0) return node
  const specs = node.children.map((child) => schema.nodes.spec(typeOf(child)) ?? schema.nodes.spec('paragraph'))
  if (specs.includes(undefined)) return node
  const content = Fragment.from(specs.map((child) => child!.create(requiredAttrs(child!.spec.attrs))))
  const before = spec.contentMatch.fillBefore(content)
  const after = before && spec.contentMatch.matchFragment(before.append(content))?.fillBefore(Fragment.empty, true)
  if (!before || !after) return node
  const project = ({ isTextblock, type: { name } }: Node): Node =>
    complete(createNode(isTextblock && !isAlwaysContainer(name) ? 'textblock' : 'container', { type: name }), schema)
  return withChildren(node, [...before.content.map(project), ...node.children, ...after.content.map(project)])
}

const requiredAttrs = (specs: object = {}): Attrs => Object.fromEntries(Object.keys(specs).map((name) => [name, null]))

/** Finishes a new block and all in it: required content, and the ids that its family gives to nodes. */
export function complete(node: Node, schema: DocumentSchema): Node {
  if (!isContainer(node)) return withFreshId(node, schema)
  const children = node.children.map((child) => complete(child, schema))
  return withFreshId(fill(joinRuns(withChildren(node, children), schema), schema), schema)
}
