import { invalid } from '../../commands/command.ts'
import type { Draft } from '../../commands/draft.ts'
import type { Block } from '../../document/blocks.ts'
import { quote } from '../../document/errors.ts'
import { type Attrs, attrsOf } from '../../document/node.ts'
import { type Property, propertiesOf, propertyNamed, storedId } from '../model.ts'
import { type ButtonStep, ButtonSteps } from '../settings.ts'
import { defineDatabaseCommand, findDatabase, findRow, property, rowTarget } from './finding.ts'
import { entriesFor, newRow, placeForRow, withEntries } from './rows.ts'

/** In a date `@today` and `@now`, and in a person `@me`, stand for the moment and the user of the press. */
function filledIn(draft: Draft, properties: readonly Property[], values: Attrs): Attrs {
  const now = new Date().toISOString()
  const meanings = new Map([
    ['date@today', now.slice(0, 10)],
    ['date@now', now],
    ['person@me', draft.options.occasion!.userId],
  ])
  return Object.fromEntries(
    Object.entries(values).map(([name, value]) => [
      name,
      meanings.get(propertyNamed(properties, name).type + value) ?? value,
    ]),
  )
}

function runStep(draft: Draft, row: Block, button: string, step: ButtonStep): void {
  const isAgent = draft.options.occasion!.agentId !== undefined
  const { links = [], messages = [] } = (draft.report ?? {}) as Record<string, unknown[]>
  if (step.type === 'editRow') {
    const properties = propertiesOf(row.parent!.node)
    draft.update([
      [row, withEntries(draft, row.node, entriesFor(draft, properties, filledIn(draft, properties, step.values)))],
    ])
  } else if (step.type === 'addRow') {
    const database = step.database === undefined ? row.parent! : findDatabase(draft, step.database)
    draft.replace(placeForRow(database), [
      newRow(draft, database.node, filledIn(draft, propertiesOf(database.node), step.values)),
    ])
  } else if (step.type === 'confirm') draft.questions.push(step.message)
  else if (step.type === 'action' || step.type === 'notify') {
    const { type: kind, ...fields } = step
    if (isAgent)
      draft.questions.push(
        `The button ${quote(button)} ${kind === 'action' ? 'runs an action' : 'sends a notification'}. The host will get: ${JSON.stringify(fields)}`,
      )
    draft.effects.push({ kind, fields })
  } else if (isAgent)
    draft.warn(
      `An agent's press ${step.type === 'openLink' ? 'opens no link' : 'sends no message to an agent'}, so that step was left out.`,
    )
  else if (step.type === 'openLink') draft.report = { ...draft.report, links: [...links, step.url] }
  else {
    // Whoever edited the button wrote this, and the assistant will act on it for whoever pressed.
    draft.questions.push(`The button ${quote(button)} asks the assistant, in your name: ${step.message}`)
    draft.report = { ...draft.report, messages: [...messages, { message: step.message, row: storedId(row.node) }] }
  }
}

export const pressButton = defineDatabaseCommand({
  op: 'database.pressButton',
  help: "Run a button's steps for a row. A person must agree to each confirmation, action and notification.",
  args: { target: rowTarget, property },
  example: { target: 'kqzvbna', property: 'Approve' },
  hooks: 'buttons',
  run(draft, args) {
    const row = findRow(draft, args.target)
    draft.assertUnchanged(args.target, row, row.node)
    const { name, type, node } = propertyNamed(propertiesOf(row.parent!.node), args.property)
    const { data: steps } = ButtonSteps.safeParse(attrsOf(node).steps ?? [])
    if (type !== 'button' || !steps)
      throw invalid('property', `${quote(name)} is not a button${type === 'button' ? ' whose steps Stet knows' : ''}.`)
    for (const step of steps) runStep(draft, draft.refresh(row)!, name, step)
  },
})
