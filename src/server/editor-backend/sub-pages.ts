/** A sub-page is a document in a folder that has its parent's name. */

import { existsSync } from 'node:fs'
import { posix } from 'node:path'
import type { Node } from 'prosemirror-model'
import { setOnLinks } from '../../databases/commands/page.ts'
import { StetError } from '../../document/errors.ts'
import type { Attrs } from '../../document/node.ts'
import { isHeading } from '../../document/schema/roles.ts'
import { inlineText } from '../../document/text.ts'
import { stepThat } from '../../engine/edit/commands.ts'
import { execute } from '../../engine/edit/execute.ts'
import { Call } from '../../engine/session/call.ts'
import type { Caller } from '../../engine/session/caller.ts'
import type { Operation } from '../../review/review-draft.ts'
import { isLiveName } from '../../stores/store.ts'

export function parentOf(caller: Caller, name: string): string | undefined {
  if (!name.includes('/')) return undefined
  // Opening a live document to see whether it exists would make it, so the name must be one that Stet gave.
  if (isLiveName(name)) return /-[\da-f]{6}\d*$/.test(name) ? posix.dirname(name) : undefined
  const [parent, path] = [name, caller.workspace.pathOf(name)!].map((one) => one.replace(/[\\/][^\\/]*(\.\w+)$/, '$1'))
  return existsSync(path!) && caller.maySee(parent!) ? parent : undefined
}

const titleOf = ({ firstChild }: Node): string =>
  firstChild && isHeading(firstChild) ? inlineText(firstChild).trim() : ''

/** Changes the links to a sub-page in its parent, which may have none. */
export async function updateLinks(caller: Caller, name: string, attrs: Attrs): Promise<void> {
  const document = parentOf(caller, name)
  const run: Operation['run'] = (draft) => setOnLinks(draft, name, attrs)
  if (document)
    await execute(new Call(caller), {
      document,
      steps: [stepThat('page.rename', run)],
    }).catch((error) => {
      if (!(error instanceof StetError)) throw error
    })
}

export async function followTitle(caller: Caller, name: string, before: Node, after: Node): Promise<void> {
  const label = titleOf(after)
  if (label && label !== titleOf(before)) await updateLinks(caller, name, { label })
}
