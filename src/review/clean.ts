import * as z from 'zod'
import { invalid } from '../commands/command.ts'
import { StetError } from '../document/errors.ts'
import { REMOVABLE } from '../document/native.ts'
import { revisingFor } from './native.ts'
import { defineReviewCommand } from './review-draft.ts'

const what = z.array(z.enum(REMOVABLE)).min(1).optional()

export const clean = defineReviewCommand({
  op: 'doc.clean',
  help: 'Remove what a Word file should not carry when it is sent out. The result says what went.',
  args: {
    remove: what.describe('Names become "Author"; properties are the title, company and the like'),
    items: what.describe('The same as "remove", which the list of tools has as true or false'),
  },
  example: { remove: ['comments', 'authors'] },
  needsNative: true,
  decides: true,
  run(draft, { items, remove = items }) {
    if (!remove) throw invalid('remove', `Give "remove", a list of some of: ${REMOVABLE.join(', ')}.`)
    const native = draft.schema.hints.native!
    const threads = remove.includes('comments') ? draft.all('threads') : []
    if (threads.length > 0 && !draft.writesComments)
      throw new StetError('FORBIDDEN', 'This server has comments turned off.')
    for (const { id } of threads) draft.put('threads', id, null)
    const { doc, removed } = native.clean(draft.doc, remove, revisingFor(draft, false))
    const comments = remove.includes('comments') && {
      comments: threads.reduce((sum, thread) => sum + thread.comments.length, 0),
    }
    ;[draft.doc, draft.report] = [doc, { ...draft.report, removed: { ...comments, ...removed } }]
    if (threads.length > 0) native.assertAllows('decide')
    const pending = native.changesIn(doc).length
    if (pending > 0)
      draft.warn(
        `Tracked changes are still pending (${pending}), and show what was deleted. suggestion.accept or suggestion.reject with "all" decides them.`,
      )
  },
})
