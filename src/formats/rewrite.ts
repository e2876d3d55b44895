/** For work on a file's bytes that is no change to a stored document. */
import type { Node } from 'prosemirror-model'
import type { Projected } from '../document/json.ts'
import { diff } from '../document/patch/diff.ts'
import { NO_RECORDS } from '../document/review.ts'
import { splicedParts } from './bytes.ts'
import type { Contents, OwnRecords } from './format.ts'

/** The file with `given` in place of `before`, which is its projection. The contents cannot be used afterwards. */
export function bytesWith(
  contents: Contents,
  field: string,
  before: Projected,
  given: Node,
  records: OwnRecords = NO_RECORDS,
): Buffer {
  const doc = contents.readBack?.(given).doc ?? given
  const { splices } = contents.edit(field, {
    before,
    doc,
    schema: before.schema,
    patch: diff(before.doc, doc),
    moved: new Set(),
    records,
  })
  return Buffer.concat(splicedParts(contents.bytes, splices))
}
