/** The attributes of properties, buttons and forms, as docs/databases.md describes them. */
import * as z from 'zod'
import { isUnsafeAddress } from '../document/safety.ts'
import { isName, PROPERTY_TYPES } from './values.ts'

const words = z.string().min(1).max(2000)
const names = z.array(z.string().refine(isName, 'a name has no comma, and no space at its ends')).max(1000)
const values = z.record(z.string(), z.unknown())

const ButtonStep = z.discriminatedUnion('type', [
  z.strictObject({ type: z.literal('editRow'), values }),
  z.strictObject({ type: z.literal('addRow'), values, database: words.optional() }),
  z.strictObject({ type: z.literal('confirm'), message: words }),
  z.strictObject({ type: z.literal('action'), name: words, data: values.optional() }),
  z.strictObject({ type: z.literal('notify'), recipients: names.min(1), message: words }),
  z.strictObject({
    type: z.literal('openLink'),
    url: z.url().refine((url) => !isUnsafeAddress('link', 'href', url), 'it could run a script'),
  }),
  z.strictObject({ type: z.literal('messageAgent'), message: words }),
])
export type ButtonStep = z.output<typeof ButtonStep>
export const ButtonSteps = z.array(ButtonStep).max(50)

export const PropertySettings = z.object({
  id: words,
  name: z.string().regex(/^\S(?:.{0,198}\S)?$/, 'a name is one short line, with no space at its ends'),
  type: z.enum(PROPERTY_TYPES),
  options: names.nullish(),
  steps: ButtonSteps.nullish(),
  autofill: words.nullish(),
})

/** Who may fill in a form, where there is none or it does not say. */
export const UNSHARED = { open: false, access: 'members', invited: [], anonymous: false, answers: 'none' } as const

export const FormSettings = z
  .strictObject({
    questions: z.array(z.strictObject({ property: words, required: z.boolean().optional() })),
    open: z.boolean(),
    access: z.enum(['members', 'invited', 'public']),
    invited: names,
    anonymous: z.boolean(),
    answers: z.enum(['none', 'view', 'edit']),
  })
  .partial()
export type Form = z.output<typeof FormSettings>

export const DatabaseSettings = z.object({
  id: words,
  title: z.string().nullish(),
  locked: z.boolean().nullish(),
  form: FormSettings.nullish(),
})
