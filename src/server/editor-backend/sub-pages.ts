/** A sub-page is a document in a folder that has its parent's name. */
import { existsSync } from 'node:fs'
import { posix } from 'node:path'
import type { Node } from 'prosemirror-model'
import { isHeading } from '../../document/schema/roles.ts'
import { inlineText } from '../../document/text.ts'
import { Call, type Caller } from '../../engine/session/caller.ts'
import { isLiveName } from '../../stores/store.ts'
import { docExecute } from '../../tools/execute.ts'

export function parentOf(caller: Caller, name: string): string | undefined {
  if (!name.includes('/')) return undefined
  // Opening a live document to see whether it exists would make it, so the name must be one that Stet gave.
  if (isLiveName(name)) return /-[\da-f]{6}\d*$/.test(name) ? posix.dirname(name) : undefined
  const [parent, path] = [name, caller.workspace.pathOf(name)!].map((one) => one.replace(/[\\/][^\\/]*(\.\w+)$/, '$1'))
  return existsSync(path!) && caller.maySee(parent!) ? parent : undefined
}

const titleOf = ({ firstChild }: Node): string =>
  firstChild && isHeading(firstChild) ? inlineText(firstChild).trim() : ''

/** If typing has changed a sub-page's heading, changes its title in the parent's links. A parent may have none. */
export async function followTitle(caller: Caller, name: string, before: Node, after: Node): Promise<void> {
  const title = titleOf(after)
  const document = title && title !== titleOf(before) && parentOf(caller, name)
  if (!document) return
  await docExecute
    .run(new Call(caller), { document, commands: [{ op: 'page.rename', target: name, title }] })
    .catch(() => {})
}
