/** Makes a document read like another, with as few changes as that takes. */
import type { Node } from 'prosemirror-model'
import { bodyOf, contentOf } from '../document/blocks.ts'
import type { Projected } from '../document/json.ts'
import { typeOf } from '../document/node.ts'
import { diff } from '../document/patch/diff.ts'
import { schemaForResult } from '../document/schema/stored-patch.ts'
import { endOfBody } from '../document/schema/word.ts'
import { rewrittenLike } from '../formats/compare.ts'
import { adapt } from '../formats/conversion/adapt.ts'
import { toCommon } from '../formats/conversion/common.ts'
import { unpackSpelling } from '../formats/conversion/markdown-spelling.ts'
import { mergeBlocks } from '../formats/shorthand/merge.ts'
import { readOptions } from './content.ts'
import type { Draft } from './draft.ts'
import { put, tidy } from './placing.ts'

export const commonOf = ({ doc, schema }: Projected, { options, warn }: Draft): Node[] =>
  schema.hints.native?.toCommon(doc, { warn, storePicture: () => undefined }) ??
  toCommon(doc.children, schema, options.customBlocks)

/** With `isTracked`, the changes are such that the format can track them. */
export function rewriteLike(draft: Draft, other: Projected, isTracked: boolean): void {
  const { doc, schema, options, warn } = draft
  const [own, theirs, body] = [schema.hints.native, other.schema.hints.native, bodyOf(doc)]
  if (own && theirs) draft.doc = own.rewriteLike(doc, { doc: other.doc, native: theirs }, { isTracked, warn })
  else if (schema.family === other.schema.family) {
    draft.replace(
      contentOf(body),
      rewrittenLike(body.node.children, bodyOf(other.doc).node.children, schema, options.customBlocks),
    )
    draft.schema = schemaForResult(diff(doc, draft.doc), doc, draft.doc, schema)
  } else {
    // What the other format cannot say, such as alignment, is not taken for a change.
    const written = { ids: new Map(), named: new Set<number>(), loneRows: false }
    const blocks = adapt(unpackSpelling(commonOf(other, draft)), typeOf(body.node), readOptions(draft))
    put(draft, { parent: body, from: 0, to: endOfBody(body.node) }, blocks, (old, nodes) =>
      mergeBlocks(old, { ...written, nodes: [...nodes] }, schema, () => undefined, options.customBlocks),
    )
    tidy(draft, body)
  }
}
