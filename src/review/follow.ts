/** After an edit, updates the anchors of the threads and pending suggestions on the blocks that it changed. */

import { findByKey, pathOf, walk } from '../document/blocks.ts'
import { changesBetween } from '../document/changes.ts'
import { quote, StetError } from '../document/errors.ts'
import { BlockIds } from '../document/ids.ts'
import { keyOf } from '../document/node.ts'
import { anchorsIn } from '../document/patch/patch.ts'
import { rebase } from '../document/patch/rebase.ts'
import type { TextAnchor } from '../document/review.ts'
import { inlineText } from '../document/text.ts'
import { anchorAt, detachedAnchor, findLocation, followLocation, withFormer } from './anchors.ts'
import type { ReviewDraft } from './review-draft.ts'
import { noLongerFits } from './suggestion-records.ts'
import { oldBlocks, ThreadIndex } from './thread-index.ts'

export function followEdit(draft: ReviewDraft): void {
  const { base, doc, stored } = draft
  if (stored.threads.size + stored.suggestions.size === 0) return
  const changes = changesBetween(base, doc)
  const { edited, replaced } = changes
  const [old, fresh] = [oldBlocks(changes), edited.map(({ b }) => b)]
  for (const { b } of replaced) walk(b, (block) => fresh.push(block))
  const ids = BlockIds.of(base)
  const oldIds = new Set(old.map((block) => ids.idOf(block)))
  const oldNodes = new Set(old.map(({ node }) => node))
  const oldText = old.map(({ node }) => (node.isTextblock ? inlineText(node) : '')).join('\n')
  const freshText = fresh.filter(({ node }) => node.isTextblock)
  // The id alone misses two cases: a twin's id shifts as blocks come and go, and an edit outside Stet outdates an id.
  const mayBeHit = ({ block, quote: text }: TextAnchor): boolean =>
    oldIds.has(block.id) ||
    (block.twin !== undefined
      ? replaced.length > 0 || oldText.includes(text)
      : oldText.includes(text) && !ids.hasContent(block.id))

  for (const thread of ThreadIndex.of(stored.threads, base).candidates(oldIds)) {
    const current = thread.anchor && mayBeHit(thread.anchor) ? draft.find('threads', thread.id) : undefined
    const location = current?.anchor === thread.anchor && thread.anchor && findLocation(base, thread.anchor)
    if (!current || !location || !(oldNodes.has(location.block.node) || thread.anchor!.block.twin)) continue
    const former = thread.anchor!.former ?? thread.anchor!.quote
    const next = withFormer(followLocation(location, doc, freshText), former)
    const anchor = next
      ? anchorAt(doc, next)
      : detachedAnchor(base, location, findByKey(doc, keyOf(location.block.node), pathOf(location.block))?.node)
    if (!next && !current.resolvedAt)
      draft.warn(`The thread ${thread.id} on ${quote(anchor.quote)} is detached now: its text is gone.`)
    if (!next || thread.anchor!.detached || anchor.block.id !== thread.anchor!.block.id)
      draft.put('threads', thread.id, {
        ...current,
        anchor: anchor.whole || anchor.quote === former ? anchor : { ...anchor, former },
      })
  }

  for (const { id, patch } of stored.suggestions.values()) {
    const suggestion = anchorsIn(patch).some((anchor) => oldIds.has(anchor.id))
      ? draft.find('suggestions', id)
      : undefined
    if (suggestion?.status !== 'pending') continue
    try {
      draft.put('suggestions', id, { ...suggestion, patch: rebase(patch, doc, draft.schema, base).patch })
    } catch (error) {
      if (!(error instanceof StetError)) throw error
      draft.warn(noLongerFits(id))
    }
  }
}
