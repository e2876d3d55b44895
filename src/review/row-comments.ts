/** Comments on database rows: the thread operations, as commands. */
import type * as z from 'zod'
import { findRow, rowTarget } from '../databases/commands/finding.ts'
import type { ReviewCommand } from './review-draft.ts'
import { threadOperations } from './threads.ts'

function asCommand(op: string, threadOp: string, help: string, example: Record<string, string>): ReviewCommand {
  const operation = threadOperations.find((known) => known.op === threadOp)!
  const args: z.ZodRawShape = example.target ? { target: rowTarget, content: operation.args.content! } : operation.args
  return {
    op,
    help,
    args,
    example,
    needs: ['database'],
    comments: true,
    run: (draft, given) =>
      operation.run(draft, { ...given, target: given.target && draft.idOf(findRow(draft, given.target as string)) }),
  }
}

const [threadId, commentId] = ['7c9e6679-7425-40de-944b-e07fc1f90ae7', 'm3f9a1c07be42']

export const rowCommentCommands = [
  asCommand('database.addComment', 'createThread', 'Begin a discussion of a row. Comments need a batch of their own.', {
    target: 'kqzvbna',
    content: 'Is this date firm?',
  }),
  asCommand('database.replyToComment', 'createComment', 'Reply in an open discussion.', {
    threadId,
    content: 'It is.',
  }),
  asCommand('database.resolveComment', 'resolveThread', 'Close a discussion, for good.', { threadId }),
  asCommand('database.editComment', 'updateComment', "Change one of the user's own comments.", {
    threadId,
    commentId,
    content: 'It is now.',
  }),
  asCommand('database.deleteComment', 'removeComment', "Remove one of the user's own comments.", {
    threadId,
    commentId,
  }),
]
