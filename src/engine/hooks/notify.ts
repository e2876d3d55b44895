/** What follows a change once its document is free again, so that a hook may itself call Stet. */

import type { Effect } from '../../commands/draft.ts'
import { findRow } from '../../databases/commands/finding.ts'
import { entriesFor, withEntries } from '../../databases/commands/rows.ts'
import { cellOf, propertiesOf, textIn } from '../../databases/model.ts'
import { bodyOf, childOf } from '../../document/blocks.ts'
import { StetError } from '../../document/errors.ts'
import { attrsOf, createText, withChildren } from '../../document/node.ts'
import { isHeading } from '../../document/schema/roles.ts'
import { inlineText } from '../../document/text.ts'
import type { Operation } from '../../review/review-draft.ts'
import type { Change, DocumentRef } from '../../stores/store.ts'
import { HookRunner, hookFor, pageChanges, type RowChange, rowChanges } from './hooks.ts'
import type { Hooks } from './host.d.ts'

export interface Landed {
  readonly ref: DocumentRef
  readonly change: Change
  readonly effects: readonly Effect[]
  /** It is an undo, or autofill's own. */
  readonly skipsAutofill: boolean
}

/** Makes a change that follows from the one that landed. Each part stands alone; gives those that failed. */
export type FollowUp = (
  ref: DocumentRef,
  reason: string,
  runs: readonly Operation['run'][],
) => Promise<Record<number, { message: string }>>

/** A cell that was just given a value, or that someone writes in while the host works, is left alone. */
async function autofill(
  hooks: Hooks,
  runner: HookRunner,
  { kind, block, event }: RowChange,
): Promise<Operation['run'][]> {
  const fills: Operation['run'][] = []
  for (const property of propertiesOf(block.parent!.node)) {
    const [prompt, old] = [attrsOf(property.node).autofill, textIn(cellOf(block.node, property))]
    if (typeof prompt !== 'string' || (kind === 'createRow' ? old !== '' : event.changed.includes(property.name)))
      continue
    const value = await runner.tell('autofill', hooks.autofill, { ...event, property: property.name, prompt })
    if (value === undefined) continue
    fills.push((draft) => {
      const row = findRow(draft, event.row)
      if (textIn(cellOf(row.node, property)) === old)
        draft.update([
          [row, withEntries(draft, row.node, entriesFor(draft, [property], { [property.id]: value }, true))],
        ])
    })
  }
  return fills
}

const renameHeading =
  (from: unknown, to: string): Operation['run'] =>
  (draft) => {
    const first = bodyOf(draft.doc).node.childCount > 0 ? childOf(bodyOf(draft.doc), 0) : undefined
    if (first && isHeading(first.node) && inlineText(first.node) === from)
      draft.update([[first, withChildren(first.node, [createText(to)])]])
  }

/** Gives warnings. Nothing here can undo the change. */
export async function aftermath(
  hooks: Hooks,
  { ref, change, effects, skipsAutofill }: Landed,
  followUp: FollowUp,
): Promise<string[]> {
  const runner = new HookRunner()
  const { adapter, automations, pages } = hooks
  const who = { document: ref.document, user: change.authorship.user, agent: change.authorship.agent || undefined }
  const follow = async (...args: Parameters<FollowUp>): Promise<void> => {
    const failures = await followUp(...args).catch((error) =>
      error instanceof StetError ? [error] : Promise.reject(error),
    )
    for (const { message } of Object.values(failures))
      runner.warnings.add(`The change stands, but ${args[1].toLowerCase()} failed: ${message}`)
  }
  const rows = adapter || automations || hooks.autofill ? rowChanges(change, ref.document) : []
  for (const { kind, event } of rows) {
    await runner.tell(kind, adapter?.[kind]?.bind(adapter), event)
    const trigger =
      kind === 'createRow' ? 'rowAdded' : kind === 'updateRow' && event.changed.length > 0 && 'propertyEdited'
    if (trigger) await runner.tell('onTrigger', automations?.onTrigger, { ...event, trigger })
  }
  for (const effect of effects) {
    if (effect.kind === 'page')
      await runner.tell('create', pages?.create, {
        ...who,
        page: effect.document,
        title: effect.title,
        icon: effect.icon ?? null,
      })
    else
      await runner.tell(
        effect.kind,
        hookFor(hooks, effect.kind),
        (effect.kind === 'submit' ? { ...who, ...effect.fields } : effect.fields) as never,
      )
  }
  for (const { page, was, is } of pageChanges(change)) {
    const event = { ...who, page, title: String(is.label ?? ''), icon: (is.icon ?? null) as string | null }
    if (was.label !== is.label && event.title)
      await follow({ document: page }, 'Renaming the page', [renameHeading(was.label, event.title)])
    if (was.label !== is.label) await runner.tell('rename', pages?.rename, event)
    if ((was.icon ?? null) !== event.icon) await runner.tell('setIcon', pages?.setIcon, event)
  }
  const fills: Operation['run'][] = []
  for (const row of skipsAutofill ? [] : rows)
    if (row.kind === 'createRow' || row.kind === 'updateRow') fills.push(...(await autofill(hooks, runner, row)))
  if (fills.length > 0) await follow(ref, 'Autofill', fills)
  return [...runner.warnings]
}
