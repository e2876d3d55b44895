/** Tells the host what a change did to rows and pages, and makes the changes that follow from it. */
import type { Draft } from '../commands/draft.ts'
import { bodyOf, childOf } from '../document/blocks.ts'
import { attrsOf, createText, withChildren } from '../document/node.ts'
import { isHeading } from '../document/schema/roles.ts'
import { inlineText } from '../document/text.ts'
import type { Rewrite } from '../formats/format.ts'
import { findRow } from './commands/finding.ts'
import { entriesFor, withEntries } from './commands/rows.ts'
import { type Effect, hookFor } from './effects.ts'
import { pageChanges, type RowChange, rowChanges, type Who } from './events.ts'
import type { Hooks } from './hooks.d.ts'
import { cellOf, propertiesOf, textIn } from './model.ts'

type Edit = (draft: Draft) => void

/** Neither function fails: the change has landed, so trouble only becomes a warning. */
export interface HostCalls {
  tell<Event>(name: string, hook: ((event: Event) => unknown) | undefined, event: Event): Promise<unknown>
  /** Makes another change, to the same document unless one is named. Each edit stands alone. */
  followUp(reason: string, edits: readonly Edit[], document?: string): Promise<void>
}

/** A cell that was just given a value, or that someone writes in while the host works, is left alone. */
async function autofill(hooks: Hooks, host: HostCalls, { kind, block, event }: RowChange): Promise<Edit[]> {
  const fills: Edit[] = []
  for (const property of propertiesOf(block.parent!.node)) {
    const [prompt, old] = [attrsOf(property.node).autofill, textIn(cellOf(block.node, property))]
    if (typeof prompt !== 'string' || (kind === 'createRow' ? old !== '' : event.changed.includes(property.name)))
      continue
    const value = await host.tell('autofill', hooks.autofill?.bind(hooks), {
      ...event,
      property: property.name,
      prompt,
    })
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
  (from: unknown, to: string): Edit =>
  (draft) => {
    const first = bodyOf(draft.doc).node.childCount > 0 ? childOf(bodyOf(draft.doc), 0) : undefined
    if (first && isHeading(first.node) && inlineText(first.node) === from)
      draft.update([[first, withChildren(first.node, [createText(to)])]])
  }

export async function notifyOfRows(
  hooks: Hooks,
  host: HostCalls,
  change: Rewrite,
  { who, effects, autofills }: { who: Who; effects: readonly Effect[]; autofills: boolean },
): Promise<void> {
  const { adapter, automations, pages } = hooks
  const rows = adapter || automations || hooks.autofill ? rowChanges(change, who) : []
  for (const { kind, event } of rows) {
    await host.tell(kind, adapter?.[kind]?.bind(adapter), event)
    const trigger =
      kind === 'createRow' ? 'rowAdded' : kind === 'updateRow' && event.changed.length > 0 && 'propertyEdited'
    if (trigger) await host.tell('onTrigger', automations?.onTrigger?.bind(automations), { ...event, trigger })
  }
  for (const effect of effects) {
    if (effect.kind === 'page') {
      const { document: page, title, icon = null } = effect
      await host.tell('create', pages?.create?.bind(pages), { ...who, page, title, icon })
    } else {
      const fields = effect.kind === 'submit' ? { ...who, ...effect.fields } : effect.fields
      await host.tell(effect.kind, hookFor(hooks, effect.kind), fields as never)
    }
  }
  for (const { page, was, is } of pageChanges(change)) {
    const event = { ...who, page, title: String(is.label ?? ''), icon: (is.icon ?? null) as string | null }
    if (was.label !== is.label && event.title)
      await host.followUp('Renaming the page', [renameHeading(was.label, event.title)], page)
    if (was.label !== is.label) await host.tell('rename', pages?.rename?.bind(pages), event)
    if ((was.icon ?? null) !== event.icon) await host.tell('setIcon', pages?.setIcon?.bind(pages), event)
  }
  const fills: Edit[] = []
  for (const row of autofills ? rows : [])
    if (row.kind === 'createRow' || row.kind === 'updateRow') fills.push(...(await autofill(hooks, host, row)))
  if (fills.length > 0) await host.followUp('Autofill', fills)
}
