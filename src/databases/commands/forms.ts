import * as z from 'zod'
import { invalid } from '../../commands/command.ts'
import { quote, StetError } from '../../document/errors.ts'
import { attrsOf, withAttrs } from '../../document/node.ts'
import { cellOf, propertiesOf, propertyNamed, storedId, valueIn, valuesOf } from '../model.ts'
import { type Form, FormSettings } from '../settings.ts'
import { databaseTarget, defineDatabaseCommand, findDatabase, values } from './finding.ts'
import { newRow, placeForRow } from './rows.ts'

const setForm = defineDatabaseCommand({
  op: 'database.setForm',
  help: "Make, change or remove a database's form. A person must agree to any change of who may fill it in.",
  args: {
    target: databaseTarget,
    form: z
      .record(z.string(), z.unknown())
      .optional()
      .describe(
        'Merged with what it has: questions [{property, required?}], open, access (members, invited, public), invited [user ids], anonymous, answers (none, view, edit)',
      ),
    remove: z.boolean().optional(),
  },
  example: { target: 'Tasks', form: { open: true, questions: [{ property: 'Name', required: true }] } },
  run(draft, args) {
    if (!args.form === !args.remove) throw invalid('form', 'Give either "form" or "remove".')
    const database = findDatabase(draft, args.target)
    const { data: given, error } = FormSettings.safeParse(args.form ?? {})
    if (error) throw invalid('form', `"form" is not valid: ${z.prettifyError(error)}`)
    const questions = given.questions?.map((question) => ({
      ...question,
      property: propertyNamed(propertiesOf(database.node), question.property).id,
    }))
    const form = args.remove
      ? null
      : { ...(attrsOf(database.node).form as Form), ...given, ...(questions && { questions }) }
    draft.update([[database, withAttrs(database.node, { form })]])
  },
})

const submitForm = defineDatabaseCommand({
  op: 'database.submitForm',
  help: "Answer a database's form for the user, which adds a row.",
  args: { target: databaseTarget, values: values.describe('By property name. Text is literal.') },
  example: { target: 'Tasks', values: { Name: 'Fix the gate' } },
  hooks: 'forms',
  run(draft, args) {
    const database = findDatabase(draft, args.target)
    const { userId, agentId } = draft.options.occasion!
    const { data: form } = FormSettings.safeParse(attrsOf(database.node).form)
    if (!form)
      throw new StetError('NOT_FOUND', 'The database has no form. database.addRow adds a row.', { nearest: [] })
    const refusal = [
      !form.open && 'The form is closed.',
      form.anonymous && agentId && 'The form is anonymous, and an agent answers only in the name of its user.',
      form.access === 'invited' && !form.invited?.includes(userId) && `${userId} is not invited to fill in the form.`,
    ].find(Boolean)
    if (refusal) throw new StetError('FORBIDDEN', refusal)
    const properties = propertiesOf(database.node)
    const questions =
      form.questions ??
      properties.filter(({ type }) => type !== 'button').map(({ id }) => ({ property: id, required: false }))
    const asked = properties.filter(({ id }) => questions.some((question) => question.property === id))
    const allowed = asked.map(({ name }) => name)
    const other = Object.keys(args.values).find((name) => !asked.includes(propertyNamed(properties, name)))
    if (other)
      throw invalid('values', `The form does not ask for ${quote(other)}. It asks for: ${allowed.join(', ')}.`).with({
        allowed,
      })
    const row = newRow(draft, database.node, args.values, true)
    const isBlank = (value: unknown): boolean => String(value ?? '').trim() === ''
    const missing = asked.filter(
      (one) =>
        questions.some(({ property, required }) => required && property === one.id) &&
        isBlank(valueIn(cellOf(row, one))),
    )
    if (missing.length > 0)
      throw invalid('values', `The form needs an answer for: ${missing.map(({ name }) => name).join(', ')}.`)
    draft.replace(placeForRow(database), [row])
    draft.effects.push({
      kind: 'submit',
      fields: { database: storedId(database.node), row: storedId(row), values: valuesOf(row, asked) },
    })
  },
})

export const formCommands = [setForm, submitForm]
