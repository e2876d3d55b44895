/** What a cell of each type may hold, and how that reads as text. An empty cell holds null. */
import * as z from 'zod'
import { isUnsafeAddress } from '../document/safety.ts'

export const PROPERTY_TYPES = [
  'title',
  'text',
  'number',
  'select',
  'multiSelect',
  'date',
  'checkbox',
  'url',
  'person',
  'button',
] as const
export type PropertyType = (typeof PROPERTY_TYPES)[number]

/** Cells of these types hold rich text, which merges as people type. The others hold one value, which is set whole. */
export const holdsText = (type: unknown): boolean => type === 'title' || type === 'text'

interface ValueRules {
  /** Leaves text that it does not understand as it is, for `fits` to refuse. */
  read?(text: string): unknown
  fits(value: unknown, options: readonly string[]): boolean
  allowed(options: readonly string[]): readonly string[]
}

const listIn = (text: string): string[] =>
  text
    .split(',')
    .map((item) => item.trim())
    .filter(Boolean)
/** Names are listed with commas between them. */
export const isName = (value: unknown): boolean => typeof value === 'string' && /^[^,\s](?:[^,\n]*[^,\s])?$/.test(value)
const isListOf = (value: unknown, fits: (item: string) => boolean): boolean =>
  Array.isArray(value) && value.every(fits) && new Set(value).size === value.length
const BOXES = new Map([
  ['yes', true],
  ['true', true],
  ['x', true],
  ['no', null],
  ['false', null],
])
const date = z.union([z.iso.date(), z.iso.datetime({ offset: true, local: true })])

const RULES: Partial<Record<PropertyType, ValueRules>> = {
  number: {
    read: (text) => (/^[+-]?(?:\d+\.?\d*|\.\d+)(?:e[+-]?\d+)?$/i.test(text) ? Number(text) : text),
    fits: Number.isFinite,
    allowed: () => ['a number, such as 1200.5'],
  },
  select: { fits: (value, options) => options.includes(value as string), allowed: (options) => options },
  multiSelect: {
    read: listIn,
    fits: (value, options) => isListOf(value, (item) => options.includes(item)),
    allowed: (options) => options,
  },
  date: { fits: (value) => date.safeParse(value).success, allowed: () => ['2027-03-31', '2027-03-31T18:00:00Z'] },
  checkbox: {
    read: (text) => (BOXES.has(text.toLowerCase()) ? BOXES.get(text.toLowerCase()) : text),
    fits: (value) => typeof value === 'boolean',
    allowed: () => ['true', 'false'],
  },
  url: {
    fits: (value) =>
      typeof value === 'string' &&
      /^\S+$/.test(value) &&
      URL.canParse(value) &&
      !isUnsafeAddress('link', 'href', value),
    allowed: () => ['a whole address, such as https://example.com'],
  },
  person: { read: listIn, fits: (value) => isListOf(value, isName), allowed: () => ['user ids, in a list'] },
}
const NOTHING: ValueRules = { fits: () => false, allowed: () => ['nothing: it is pressed with database.pressButton'] }
const rulesOf = (type: PropertyType): ValueRules => (Object.hasOwn(RULES, type) ? RULES[type]! : NOTHING)

/** The value to store for one that is given as it is, or as text. */
export function readValue(type: PropertyType, given: unknown): unknown {
  const text = typeof given === 'string' ? given.trim() : undefined
  const { read = String } = rulesOf(type)
  const value = text === undefined ? given : text && read(text)
  const isEmpty =
    value === '' || (value === false && type === 'checkbox') || (Array.isArray(value) && value.length === 0)
  return isEmpty ? null : (value ?? null)
}

/** What the property allows, if that is not this value. */
export function allowedInstead(
  { type, options }: { type: PropertyType; options: readonly string[] },
  value: unknown,
): readonly string[] | undefined {
  return value == null || rulesOf(type).fits(value, options) ? undefined : rulesOf(type).allowed(options)
}
