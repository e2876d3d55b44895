/** A whole document in the common form, as Markdown or as a JSON tree. */

import type { Node } from 'prosemirror-model'
import { walkNodes } from '../../document/blocks.ts'
import { clip, StetError } from '../../document/errors.ts'
import { type JsonNode, type ProjectOptions, projectDocument, toJson, topNodeOf } from '../../document/json.ts'
import { createNode, typeOf, withChildren } from '../../document/node.ts'
import { complete, shapeContainer } from '../../document/schema/fit.ts'
import { markdownSchema } from '../../document/schema/markdown.ts'
import type { DocumentSchema } from '../../document/schema/schema.ts'
import { readerText } from '../../document/text.ts'
import { MarkdownSource, type Revision, type SourceOptions } from '../markdown/source.ts'
import { adapt } from './adapt.ts'
import { container, textblock, textNodes } from './common.ts'
import { packSpelling, unpackSpelling } from './markdown-spelling.ts'

type Warn = (message: string) => void

export function toMarkdown(blocks: readonly Node[], options: SourceOptions, warn: Warn): Buffer {
  const nodes = adapt(unpackSpelling(blocks), 'doc', { ...options, schema: markdownSchema(options.isMdx), warn })
  const isHtml = (node: Node): boolean =>
    [node, ...node.marks].some((item) => /^html/.test(typeOf(item))) || node.children.some(isHtml)
  if (options.isMdx && nodes.some(isHtml))
    warn('Raw HTML was kept as written. MDX reads it as JSX, which has no comments or unclosed tags.')
  const blank = MarkdownSource.parse(Buffer.alloc(0), { ...options, keepsLayout: true, isFlat: true })
  const write = (content: readonly Node[]): Revision => blank.revise(withChildren(blank.doc, content))
  const tryWriting = (content: readonly Node[]): Revision | undefined => {
    try {
      return write(content)
    } catch (error) {
      if (error instanceof StetError && error.code === 'SCHEMA_VIOLATION') return undefined
      throw error
    }
  }
  const asText = (node: Node): Node => {
    const text = readerText(node).replace(/\r\n?/g, '\n').replaceAll('\0', '\ufffd')
    warn(`Markdown cannot hold the ${typeOf(node)} ${JSON.stringify(clip(text, 40))} as it is, so it is kept as code.`)
    return textblock('codeBlock', textNodes(text))
  }
  // A block is tried before a rule, and all but the first also after one, as it will stand among others.
  const rule = (): Node => createNode('container', { type: 'horizontalRule' })
  const fits = (node: Node, index: number): boolean => !!tryWriting([...(index > 0 ? [rule()] : []), node, rule()])
  const { source, warnings } = tryWriting(nodes) ?? write(nodes.map((node, i) => (fits(node, i) ? node : asText(node))))
  warnings.forEach(warn)
  return source.bytes
}

/** The Tiptap family, widened with whatever these blocks hold. Images are inline only if one has to be. */
function schemaFor(blocks: readonly Node[], options: ProjectOptions): DocumentSchema {
  let areImagesAlone = true
  const isAlone = (parent: Node): boolean =>
    typeOf(parent) === 'paragraph' && parent.childCount === 1 && parent.firstChild!.marks.length === 0
  walkNodes(container('doc', blocks), (node) => {
    if (node.children.some((child) => typeOf(child) === 'image') && !isAlone(node)) areImagesAlone = false
  })
  const sample = (json: JsonNode): JsonNode =>
    areImagesAlone && json.type === 'paragraph' && json.content?.[0]?.type === 'image'
      ? json.content[0]
      : { ...json, content: json.content?.map(sample) ?? [] }
  return projectDocument({ type: 'doc', content: blocks.map(toJson).map(sample) }, options).schema
}

function warnOfOwnTypes(schema: DocumentSchema, warn: Warn): void {
  const { survey, family } = schema
  const own = [
    ...[...survey.nodes.keys()].filter((type) => !family.nodes[type]),
    ...[...survey.marks.keys()].filter((type) => !family.marks[type]).map((type) => `the mark ${type}`),
    ...(survey.marks.get('code')?.marks.size ? ['code together with other marks'] : []),
    ...(survey.nodes.get('blockquote')?.attrs.has('alert') ? ['the kind of an alert'] : []),
  ]
  for (const what of own)
    warn(
      `A stock Tiptap editor has no place for ${what}. It was kept; with --schema, only what your editor has is written.`,
    )
}

/** In the declared schema, or else in the Tiptap family with types of its own for what that lacks. */
export function toTree(common: readonly Node[], options: ProjectOptions, warn: Warn): JsonNode {
  const blocks = packSpelling(common, warn)
  const top = topNodeOf(options)
  const schema = options.declared ? projectDocument({ type: top }, options).schema : schemaFor(blocks, options)
  if (!options.declared) warnOfOwnTypes(schema, warn)
  const group = schema.nodes.forRole('blockGroup')
  const nodes = adapt(blocks, group ?? top, { ...options, schema, warn })
  const content = group ? [shapeContainer({ type: group }, nodes, schema)] : nodes
  return toJson(complete(shapeContainer({ type: top }, content, schema), schema))
}
