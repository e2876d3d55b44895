import { blockCommands } from '../../commands/block.ts'
import { docCommands } from '../../commands/doc.ts'
import { addFootnote } from '../../commands/footnote.ts'
import { htmlCommands } from '../../commands/html.ts'
import { linkCommands } from '../../commands/link.ts'
import { repairLinks } from '../../commands/link-repair.ts'
import { listCommands } from '../../commands/list.ts'
import { metaCommands } from '../../commands/meta.ts'
import { sectionCommands } from '../../commands/section.ts'
import { receiveSection } from '../../commands/section-transfer.ts'
import { tableCommands } from '../../commands/table.ts'
import { textCommands } from '../../commands/text.ts'
import { uploadCommands } from '../../commands/upload.ts'
import { pressButton } from '../../databases/commands/buttons.ts'
import { formCommands } from '../../databases/commands/forms.ts'
import { pageCommands } from '../../databases/commands/page.ts'
import { rowCommands } from '../../databases/commands/rows.ts'
import { structureCommands } from '../../databases/commands/structure.ts'
import type { DocumentSchema } from '../../document/schema/schema.ts'
import { clean } from '../../review/clean.ts'
import { historyCommands } from '../../review/history.ts'
import type { Operation, ReviewCommand } from '../../review/review-draft.ts'
import { rowCommentCommands } from '../../review/row-comments.ts'
import { suggestionCommands } from '../../review/suggestions.ts'

const all: ReviewCommand[] = [
  textCommands,
  [addFootnote],
  linkCommands,
  blockCommands,
  sectionCommands,
  listCommands,
  tableCommands,
  metaCommands,
  docCommands,
  [clean],
  structureCommands,
  rowCommands,
  formCommands,
  [pressButton],
  rowCommentCommands,
  pageCommands,
  htmlCommands,
  uploadCommands,
  suggestionCommands,
  historyCommands,
].flat()

export const commands: ReadonlyMap<string, ReviewCommand> = new Map(all.map((command) => [command.op, command]))

export function fitsSchema(command: Operation, schema: DocumentSchema): boolean {
  if (command.needsNative) return schema.hints.native !== undefined
  return (
    command.needs?.some(
      (role) => schema.nodes.resolve(role) !== undefined && (role !== 'database' || schema.nodes.has('databaseHeader')),
    ) ?? true
  )
}

/** The steps that the engine adds. A new document's are stored with a change that waits. */
const ADDED = [receiveSection, repairLinks]

export const step = (
  op: string,
  args: Record<string, unknown>,
): { command: ReviewCommand; args: Record<string, unknown> } => ({
  command: commands.get(op) ?? ADDED.find((one) => one.op === op)!,
  args,
})

/** A step that a front door makes up, for an edit that no tool offers. */
export const stepThat = (op: string, run: Operation['run']): { command: Operation; args: Record<string, never> } => ({
  command: { op, args: {}, run },
  args: {},
})
