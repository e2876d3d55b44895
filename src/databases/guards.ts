/** Locks, the sharing of forms, and calendar sync. They are judged by what changes, so no command can get around them. */
import type { Node } from 'prosemirror-model'
import { quote, StetError } from '../document/errors.ts'
import { type Attrs, attrsOf, sameNode, sameValue } from '../document/node.ts'
import { versionsOf } from './changes.ts'
import { cellOf, isDatabase, propertiesOf, textIn, titleOf } from './model.ts'
import { type Form, UNSHARED } from './settings.ts'

export interface Allowances {
  readonly hasForms: boolean
  /** The change brings back or copies what was stored, and so may bring a calendar sync with it. */
  readonly isRestoring: boolean
}

type Sharing = Record<keyof typeof UNSHARED, unknown>
const MEANINGS: Sharing = {
  open: 'whether it takes answers',
  access: 'who may fill it in',
  invited: 'who is invited',
  anonymous: 'whether answers are anonymous',
  answers: 'what people may do with their answer',
}

function sharingChanges(was: Attrs, is: Attrs, { hasForms }: Allowances): string[] {
  const [from, to] = [was, is].map(({ form }): Sharing => ({ ...UNSHARED, ...(form as Form) })) as [Sharing, Sharing]
  const changed = (Object.keys(UNSHARED) as (keyof Sharing)[]).filter((name) => !sameValue(from[name], to[name]))
  const needsHost = (name: keyof Sharing): boolean =>
    name === 'access' ? to.access === 'public' : name !== 'open' && name !== 'invited' && to[name] !== UNSHARED[name]
  if (!hasForms && changed.some(needsHost))
    throw new StetError(
      'COMMAND_UNAVAILABLE',
      'Public links, anonymous answers and access to answers need a host that enables forms.',
      { reason: 'host' },
    )
  return changed.map(
    (name) => `${MEANINGS[name]} (${name}) from ${JSON.stringify(from[name])} to ${JSON.stringify(to[name])}`,
  )
}

const questionsOf = ({ form }: Attrs): unknown => (form as Form | null)?.questions ?? null

/** Throws for what cannot change. Gives the reasons for which a person must agree, whatever `--approve` says. */
export function guardDatabases(before: Node, after: Node, allowances: Allowances): string[] {
  return versionsOf(before, after, isDatabase).flatMap(({ a, b }) => {
    const [was, is] = [a ? attrsOf(a.node) : {}, b ? attrsOf(b.node) : {}]
    const name = `the database ${quote(titleOf((a ?? b)!.node))}`
    if (
      was.locked &&
      is.locked &&
      !(sameNode(a!.node.firstChild!, b!.node.firstChild!) && sameValue(questionsOf(was), questionsOf(is)))
    )
      throw new StetError(
        'FORBIDDEN',
        `The structure of ${name} is locked. Rows can change; for more, first send database.unlock in a call of its own, which a person must approve.`,
      )
    const changesSync = !sameValue(was.calendarSync ?? null, is.calendarSync ?? null)
    if (changesSync && b && (a || !allowances.isRestoring))
      throw new StetError('FORBIDDEN', `The calendar sync of ${name} cannot be changed.`)
    const sharing = sharingChanges(was, is, allowances)
    return [
      ...(was.locked && !is.locked ? [b ? `It unlocks ${name}.` : `It removes ${name}, which is locked.`] : []),
      ...(changesSync ? [`It ${b ? 'adds' : 'removes'} ${name}, which syncs with a calendar.`] : []),
      ...(sharing.length > 0 ? [`In the form of ${name}, it changes ${sharing.join('; ')}.`] : []),
    ]
  })
}

/** With fewer values, removing a property is an edit like any other. */
const MANY_VALUES = 20

/** One short command can remove much that a read does not show. */
export function databaseLosses(before: Node, after: Node): string[] {
  return versionsOf(before, after, isDatabase).flatMap(({ a, b }) => {
    if (!a || a.node.firstChild === b?.node.firstChild) return []
    const [name, rows] = [quote(titleOf(a.node)), a.node.children.slice(1)]
    if (!b)
      return rows.length > MANY_VALUES || rows.some((row) => row.lastChild?.childCount)
        ? [`It removes the database ${name}, with ${rows.length} rows and their pages.`]
        : []
    const gone = propertiesOf(a.node).filter(({ id }) => !propertiesOf(b.node).some((kept) => kept.id === id))
    const count = gone.reduce((sum, property) => sum + rows.filter((row) => textIn(cellOf(row, property))).length, 0)
    return count > MANY_VALUES ? [`It removes ${count} values from the database ${name}.`] : []
  })
}
