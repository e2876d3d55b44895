import type { DocumentSchema } from '../document/schema/schema.ts'
import { blockCommands } from './block.ts'
import type { Command } from './command.ts'
import { docCommands } from './doc.ts'
import { linkCommands } from './link.ts'
import { listCommands } from './list.ts'
import { sectionCommands } from './section.ts'
import { tableCommands } from './table.ts'
import { textCommands } from './text.ts'

const all = [
  textCommands,
  linkCommands,
  blockCommands,
  sectionCommands,
  listCommands,
  tableCommands,
  docCommands,
].flat()

export const commands: ReadonlyMap<string, Command> = new Map(all.map((command) => [command.op, command]))

export function fitsSchema(command: Command, schema: DocumentSchema): boolean {
  return command.needs?.some((role) => schema.nodes.forRole(role) !== undefined) ?? true
}
