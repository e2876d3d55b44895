/** For a Word file: only edits inside a paragraph are let through, since the page lacks what a split or a join would move. */
import { isHistoryTransaction } from 'prosemirror-history'
import { Plugin } from 'prosemirror-state'
import { AddMarkStep, RemoveMarkStep, ReplaceStep } from 'prosemirror-transform'
import { isRemote } from '../plugins/locations.ts'
import { toast } from './dialogs.ts'

export const wordsOnly = new Plugin({
  filterTransaction(transaction) {
    const isAllowed =
      isRemote(transaction) ||
      isHistoryTransaction(transaction) ||
      transaction.steps.every((step, index) => {
        if (!(step instanceof ReplaceStep)) return step instanceof AddMarkStep || step instanceof RemoveMarkStep
        const [from, to] = [step.from, step.to].map((position) => transaction.docs[index]!.resolve(position))
        return (
          from!.sameParent(to!) && from!.parent.inlineContent && step.slice.content.content.every((node) => node.isText)
        )
      })
    if (!isAllowed)
      toast('In a Word file, this page changes words within a paragraph. For more, ask an agent, or use Word.')
    return isAllowed
  },
})
