/**
 * The projection of a Yjs fragment. A change only marks the blocks it touched; they are read again when someone next
 * asks for the document. Nothing here writes to the Y.Doc.
 */

import type { Fragment, Node } from 'prosemirror-model'
import * as Y from 'yjs'
import { limitExceeded } from '../../document/errors.ts'
import { type JsonNode, type Projected, type ProjectOptions, Projector, topNodeOf } from '../../document/json.ts'
import { reconcile } from '../../document/matching.ts'
import { isContainer, isRun, withChildren, withKeyOf } from '../../document/node.ts'
import { DocumentSchema, type SchemaHints } from '../../document/schema/schema.ts'
import { Survey } from '../../document/schema/survey.ts'
import { type Child, childrenOf, onTransaction, type Parent, readAttrs, readText } from './encoding.ts'

/** With more changed children than this, listing them all again is cheaper than finding each. */
const MAX_TRAILS = 32

const SOURCE = Symbol()
const IS_STUB = Symbol()

/** A node read from Yjs. A stub has only its type, and stands for a block that is already projected. */
type Read = JsonNode & { [SOURCE]?: Parent; [IS_STUB]?: true }

/** Lets the mirror supply the blocks it knows, and note where the others came from. */
class ElementProjector extends Projector {
  constructor(
    schema: DocumentSchema,
    private readonly known: (element: Parent) => Node,
    private readonly made: (element: Parent, node: Node) => Node,
    private readonly whole: (element: Parent) => Read,
  ) {
    super(schema)
  }

  override block(json: Read): Node {
    return json[IS_STUB] ? this.known(json[SOURCE]!) : this.made(json[SOURCE]!, super.block(json))
  }

  override inline(siblings: readonly Read[]): Node[] {
    return super.inline(siblings.map((json) => (json[IS_STUB] ? this.whole(json[SOURCE]!) : json)))
  }
}

export class Mirror {
  /** Marks that the document stores under hashed keys. */
  readonly overlapping = new Set<string>()
  private readonly survey: Survey
  private schema: DocumentSchema | undefined
  private surveyed = -1
  private readonly nodes = new WeakMap<Parent, Node>()
  private readonly elements = new WeakMap<Node, Parent>()
  /** Blocks whose own attributes or children have changed. */
  private readonly changed = new Set<Parent>()
  /** For each block with a change somewhere inside it, the children that lead there. */
  private readonly trails = new Map<Parent, Set<Parent>>()
  /** Nodes just written, whose keys their elements are to keep. */
  private readonly written = new Map<Parent, Node>()

  constructor(
    readonly fragment: Y.XmlFragment,
    private readonly options: ProjectOptions,
    private readonly hints: SchemaHints,
    /** The last version from another copy of the Y.Doc, whose keys the first one here continues. */
    private previous?: Node,
    ended?: AbortSignal,
  ) {
    this.survey = new Survey(options.maxDepth)
    onTransaction(fragment.doc!, ended, (transaction) => {
      for (const type of transaction.changed.keys()) this.markChanged(type)
    })
  }

  /** Counts the types in this content as the document's own. */
  admit(json: JsonNode): void {
    this.survey.add(json)
  }

  current(): Projected {
    let doc = this.refresh(this.fragment)
    this.changed.clear()
    this.trails.clear()
    this.written.clear()
    if (this.previous) doc = this.rebind(doc, reconcile(this.previous, doc))
    this.previous = undefined
    return { doc, schema: this.currentSchema() }
  }

  /** The element of a block of the current version. Runs have none. */
  elementOf(node: Node): Parent | undefined {
    return this.elements.get(node)
  }

  nodeOf(element: Parent): Node | undefined {
    return this.nodes.get(element)
  }

  /** Tells the mirror that `element` now holds `node`. */
  expect(element: Parent, node: Node): void {
    this.written.set(element, node)
  }

  private markChanged(type: { parent: unknown }): void {
    let block = type as Parent | null
    while (block && !this.nodes.has(block)) block = block.parent as Parent | null
    if (!block) return
    this.changed.add(block)
    for (let child = block; child.parent; child = child.parent as Parent) {
      const parent = child.parent as Parent
      this.trails.set(parent, (this.trails.get(parent) ?? new Set()).add(child))
    }
  }

  private currentSchema(): DocumentSchema {
    if (!this.schema || this.surveyed !== this.survey.size)
      this.schema = new DocumentSchema(this.survey, this.options.declared, this.hints)
    this.surveyed = this.survey.size
    return this.schema
  }

  private refresh(element: Parent): Node {
    const known = this.nodes.get(element)
    if (known && !this.changed.has(element)) {
      const trail = [...(this.trails.get(element) ?? [])]
      if (trail.length === 0) return known
      const indexes =
        trail.length <= MAX_TRAILS ? trail.map((child) => known.children.indexOf(this.nodes.get(child)!)) : [-1]
      const replace = (content: Fragment, child: Parent, i: number): Fragment =>
        content.replaceChild(indexes[i]!, this.refresh(child))
      if (!indexes.includes(-1)) return this.bind(element, known.copy(trail.reduce(replace, known.content)))
    }
    let depth = 0
    for (let above = element.parent; above; above = above.parent) depth++
    const json = this.read(element, depth, true)
    this.survey.add(json)
    const projector = new ElementProjector(
      this.currentSchema(),
      (child) => this.refresh(child),
      (child, node) => this.bind(child, this.withKeys(child, node)),
      (child) => this.read(child, depth, false),
    )
    return element === this.fragment
      ? this.bind(element, this.withKeys(element, projector.container(json)))
      : projector.block(json)
  }

  private read(element: Parent, depth: number, useStubs: boolean): Read {
    const { maxDepth } = this.options
    const readChild = (child: Child): Read | Read[] => {
      if (depth >= maxDepth) throw limitExceeded('Nesting is too deep', maxDepth, depth + 1)
      if (child instanceof Y.XmlText) return readText(child, this.overlapping)
      if (useStubs && this.nodes.has(child)) return { type: child.nodeName, [SOURCE]: child, [IS_STUB]: true }
      return this.read(child, depth + 1, useStubs)
    }
    const content = childrenOf(element).flatMap(readChild)
    if (!(element instanceof Y.XmlElement)) return { type: topNodeOf(this.options), content }
    const attrs = readAttrs(element)
    return { type: element.nodeName, ...(attrs && { attrs }), content, [SOURCE]: element }
  }

  /** A freshly read node with the key that its element has had, and likewise its runs, in order. */
  private withKeys(element: Parent, node: Node): Node {
    const donor = this.written.get(element) ?? this.nodes.get(element)
    if (!donor) return node
    const runs = isContainer(donor) ? donor.children.filter(isRun) : []
    const children =
      runs.length > 0 &&
      node.children.map((child) => (isRun(child) && runs.length > 0 ? withKeyOf(runs.shift()!, child) : child))
    return withKeyOf(donor, children ? withChildren(node, children) : node)
  }

  private bind(element: Parent, node: Node): Node {
    this.nodes.set(element, node)
    this.elements.set(node, element)
    return node
  }

  /** Moves the elements of `node` over to `same`, a tree of the same shape. */
  private rebind(node: Node, same: Node): Node {
    const element = this.elements.get(node)
    if (element) this.bind(element, same)
    if (isContainer(node)) for (const [i, child] of node.children.entries()) this.rebind(child, same.child(i))
    return same
  }
}
