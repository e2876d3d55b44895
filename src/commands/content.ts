/** The `content` or `nodes` of a command, as blocks. */
import type { Node } from 'prosemirror-model'
import { StetError } from '../document/errors.ts'
import { type JsonNode, Projector } from '../document/json.ts'
import { reconcileBlocks } from '../document/matching.ts'
import { typeOf } from '../document/node.ts'
import { wrapUnits } from '../document/schema/fit.ts'
import { Survey } from '../document/schema/survey.ts'
import { referencesOf } from '../formats/markdown/references.ts'
import type { ReadOptions } from '../formats/markup.ts'
import { mergeBlocks } from '../formats/shorthand/merge.ts'
import { readShorthand } from '../formats/shorthand/read.ts'
import { invalid } from './command.ts'
import type { Draft } from './draft.ts'

export interface ContentArgs {
  readonly content?: string | undefined
  readonly nodes?: readonly unknown[] | undefined
}

export interface GivenContent {
  /** The blocks as they were given. */
  readonly nodes: readonly Node[]
  /** The blocks to store in place of `originals`. `nodes` may be given again, reshaped for their place. */
  replacing(originals: readonly Node[], nodes?: readonly Node[]): Node[]
}

export const readOptions = ({ doc, schema, options, warn }: Draft): ReadOptions => ({
  schema,
  references: () => referencesOf(doc),
  source: options.source,
  maxDepth: options.maxDepth,
  warn,
})

/** A stored node may have any keys. In a new one, words under these would be hidden from every reader. */
function assertWellFormed(draft: Draft, { type, text, content }: JsonNode): void {
  if (type !== 'text' && draft.schema.isLeaf(type) && !draft.schema.nodes.spec(type)) return
  if (content != null && (type === 'text' || !Array.isArray(content)))
    throw invalid('nodes', `The "content" of a ${type} must be ${type === 'text' ? 'left out' : 'a list of nodes'}.`)
  if (type !== 'text' && text != null)
    throw invalid('nodes', `A ${type} has no "text". Give it "content": [{"type": "text", "text": …}].`)
  for (const child of content ?? []) assertWellFormed(draft, child)
}

/** The JSON nodes of a command, checked; or undefined if it has `content`. */
export function jsonNodes(draft: Draft, { content, nodes }: ContentArgs): JsonNode[] | undefined {
  if (nodes === undefined && content === undefined)
    throw invalid('content', 'Give "content" (Markdown) or "nodes" (JSON).')
  if (nodes === undefined) return undefined
  if (content) throw invalid('nodes', 'Give "content" or "nodes", not both.')
  const survey: Survey = new Survey(draft.options.maxDepth)
  const holder: unknown = { type: 'doc', content: nodes }
  try {
    survey.add(holder)
  } catch (error) {
    if (!(error instanceof StetError) || error.code !== 'INVALID_DOCUMENT') throw error
    throw invalid('nodes', `In "nodes", ${error.message} (at child indexes ${error.details.path}).`)
  }
  for (const node of holder.content!) assertWellFormed(draft, node)
  if (survey.emptyTexts > 0) throw new StetError('SCHEMA_VIOLATION', 'A text node cannot be empty. Leave it out.')
  return holder.content!.flatMap((node) => (node.type === 'doc' ? (node.content ?? []) : node))
}

/** Reads content that is to stand in `holder`, or in a new node of that type. */
export function readContent(draft: Draft, args: ContentArgs, holder: Node | string): GivenContent {
  const { schema } = draft
  const { customBlocks } = draft.options
  const json = jsonNodes(draft, args)
  if (json) {
    const nodes = wrapUnits(
      typeof holder === 'string' ? holder : typeOf(holder),
      new Projector(schema).blocks(json),
      schema,
    )
    return { nodes, replacing: (originals, given = nodes) => reconcileBlocks(originals, given, false) }
  }
  const written = readShorthand(args.content!, holder, readOptions(draft), customBlocks)
  return {
    nodes: written.nodes,
    replacing: (originals, nodes = written.nodes) =>
      mergeBlocks(originals, { ...written, nodes: [...nodes] }, schema, (id) => draft.keyOfId(id), customBlocks),
  }
}

/** One page of a longer read, written over the whole, would remove all the other pages. */
export function assertNotOnePage(draft: Draft, { content }: ContentArgs): void {
  draft.options.customBlocks?.assertWhole(content ?? '')
  const [, first, last, total, next] = /^\s*<!-- stet \S+ blocks=(\d+)-(\d+)\/(\d+)( next=)?/.exec(content ?? '') ?? []
  if (total && (next || Number(first) > 1)) {
    const message = `The content is one page of a read (blocks ${first}-${last} of ${total}), so the other pages would be lost. Replace just its blocks with "target" and "through", or use text.replace.`
    throw invalid('content', message)
  }
}
