/** Sorting and filtering a database by the rules of `doc_read`. `database` is its stored id. */

import * as z from 'zod'
import { findDatabase } from '../../databases/commands/finding.ts'
import { rowsOf, storedId } from '../../databases/model.ts'
import { queryRows } from '../../databases/query.ts'
import { keyOf, withChildren } from '../../document/node.ts'
import { stepThat } from '../../engine/edit/commands.ts'
import { execute } from '../../engine/edit/execute.ts'
import type { Operation } from '../../review/review-draft.ts'
import { type Action, action } from './action-context.ts'

export const rowActions: Record<string, Action> = {
  sortRows: action({ database: z.string(), sort: z.string() }, ({ call, ref }, args) => {
    const run: Operation['run'] = (draft) => {
      const database = findDatabase(draft, args.database)
      const rows = queryRows(database, { sort: [args.sort] }).map(({ node }) => node)
      for (const row of rows) draft.moved.add(keyOf(row))
      draft.update([[database, withChildren(database.node, [database.node.firstChild!, ...rows])]])
    }
    return execute(call, {
      ...ref,
      reason: 'Sorted the rows',
      steps: [stepThat('database.sort', run)],
    })
  }),

  /** Gives the ids of the rows that the filter leaves out. */
  filterRows: action({ database: z.string(), filter: z.array(z.string()) }, (context, args) =>
    context.read(({ doc, schema, memory }) => {
      const draft = context.caller.workspace.scratchDraft({ doc, schema }, memory)
      const database = findDatabase(draft, args.database)
      const kept = new Set(queryRows(database, args).map(({ node }) => node))
      return rowsOf(database).flatMap(({ node }) => (kept.has(node) ? [] : storedId(node)))
    }),
  ),
}
