/** Between the stored tree and its projection. */

import { Mark, type Node } from 'prosemirror-model'
import {
  type Attrs,
  CARRIER,
  createMark,
  createNode,
  createText,
  isCarrier,
  isObject,
  isRun,
  type Markup,
  marksOf,
  markupOf,
  RUN,
} from './node.ts'
import type { DeclaredSchema } from './schema/declared.ts'
import { hintOfRoot } from './schema/families.ts'
import { isAlwaysContainer, roleOfType } from './schema/roles.ts'
import { DocumentSchema } from './schema/schema.ts'
import { type JsonMark, type JsonNode, Survey } from './schema/survey.ts'
import type { SourceText } from './source.ts'

export type { JsonMark, JsonNode }

export interface ProjectOptions {
  readonly declared?: DeclaredSchema | undefined
  readonly maxDepth: number
}

export const topNodeOf = ({ declared }: Pick<ProjectOptions, 'declared'>): string =>
  declared?.schema.topNodeType.name ?? 'doc'

export interface Projected {
  readonly doc: Node
  readonly schema: DocumentSchema
  /** Only where the document is stored as text that people read. */
  readonly source?: SourceText | undefined
}

export function projectDocument(json: unknown, options: ProjectOptions): Projected {
  const survey: Survey = new Survey(options.maxDepth)
  survey.add(json)
  const schema = new DocumentSchema(survey, options.declared, { family: hintOfRoot(json) })
  return { doc: new Projector(schema).container(json), schema }
}

/** ProseMirror has no text node without text, so the projection leaves it out and the store leaves it alone. */
const isHidden = (json: JsonNode): boolean => json.type === 'text' && !json.text

const childrenOf = (json: JsonNode): JsonNode[] => (Array.isArray(json.content) ? json.content : [])

function extraKeys(json: JsonMark): Attrs | undefined {
  let extra: Attrs | undefined
  for (const name in json) {
    if (name === 'type' || name === 'marks') continue
    const defined =
      json.type === 'text'
        ? name === 'text'
        : name === 'attrs' || (name === 'content' && (json.content === null || Array.isArray(json.content)))
    if (!defined) extra = { ...extra, [name]: json[name] }
  }
  return extra
}

function readMarkup(json: JsonMark): Markup {
  return { type: json.type, attrs: isObject(json.attrs) ? json.attrs : undefined, extra: extraKeys(json) }
}

/** Projects nodes that a `Survey` has checked. */
export class Projector {
  private readonly plainMarks = new Map<string, Mark>()

  constructor(private readonly schema: DocumentSchema) {}

  block(json: JsonNode): Node {
    if (!this.isTextblock(json)) return this.container(json)
    return createNode('textblock', readMarkup(json), this.inline(childrenOf(json)), this.marks(json))
  }

  container(json: JsonNode): Node {
    const children = childrenOf(json)
    const holdsText = this.schema.holdsText(json.type)
    const blocks = children.length === 0 && holdsText ? [this.run([])] : this.blocks(children, holdsText)
    return createNode('container', readMarkup(json), blocks, this.marks(json))
  }

  /** Siblings as blocks, with neighbouring inline nodes gathered in a run. */
  blocks(siblings: readonly JsonNode[], amongText = false): Node[] {
    const mixed = amongText || siblings.some((json) => json.type === 'text')
    const isInline = (json: JsonNode | undefined): boolean => mixed && !!json && !this.schema.isStructural(json.type)
    const blocks: Node[] = []
    for (let i = 0; i < siblings.length; ) {
      const start = i
      while (isInline(siblings[i])) i++
      blocks.push(i > start ? this.run(siblings.slice(start, i)) : this.block(siblings[i++]!))
    }
    return blocks
  }

  inline(siblings: readonly JsonNode[]): Node[] {
    const nodes: Node[] = []
    let previous: Node | undefined
    for (const json of siblings) {
      if (isHidden(json)) continue
      let marks = this.marks(json)
      if (json.type === 'text') {
        const extra = extraKeys(json)
        if (extra || (previous?.isText && Mark.sameSet(previous.marks, marks))) {
          marks = [...marks, createMark({ type: CARRIER, attrs: { index: nodes.length }, extra })]
        }
        previous = createText(json.text!, marks)
      } else previous = createNode('inline', readMarkup(json), this.inline(childrenOf(json)), marks)
      nodes.push(previous)
    }
    return nodes
  }

  marks(json: JsonNode): readonly Mark[] {
    if (!json.marks?.length) return Mark.none
    return json.marks.map((stored) => {
      const markup = readMarkup(stored)
      if (markup.attrs || markup.extra) return createMark(markup)
      if (!this.plainMarks.has(markup.type)) this.plainMarks.set(markup.type, createMark(markup))
      return this.plainMarks.get(markup.type)!
    })
  }

  private run(siblings: readonly JsonNode[]): Node {
    return createNode('textblock', { type: RUN }, this.inline(siblings))
  }

  private isTextblock(json: JsonNode): boolean {
    const role = roleOfType(json.type)
    if (role === 'paragraph' || role === 'heading' || role === 'codeBlock') return true
    if (isAlwaysContainer(json.type)) return false
    const children = childrenOf(json)
    const hasText = this.schema.holdsText(json.type) || children.some((child) => child.type === 'text')
    return hasText && !children.some((child) => this.schema.isStructural(child.type))
  }
}

/** A node's children as they are stored: without runs. */
export function storedChildren(node: Node): readonly Node[] {
  if (node.inlineContent || !node.children.some(isRun)) return node.children
  return node.children.flatMap((child) => (isRun(child) ? child.children : child))
}

function markToJson(item: Node | Mark): JsonMark {
  const { type, attrs, extra } = markupOf(item)
  return { type, ...extra, ...(attrs && Object.keys(attrs).length > 0 && { attrs }) }
}

/** A node's type, attributes and marks, without its text or children. */
export function markupToJson(node: Node): JsonNode {
  const carrier = node.marks.find(isCarrier)
  const marks = marksOf(node)
  return {
    ...markToJson(node),
    ...(carrier && markupOf(carrier).extra),
    ...(marks.length > 0 && { marks: marks.map(markToJson) }),
  }
}

export function toJson(node: Node): JsonNode {
  const json = markupToJson(node)
  const children = storedChildren(node)
  if (node.isText) json.text = node.text!
  else if (children.length > 0) json.content = children.map(toJson)
  return json
}
