/**
 * Review records as the text of a file, laid out for git: JSON with one record on a line. Each record's id decides
 * between which two dividers it stands, so two branches seldom add at the same place. docs/storage.md has an example.
 */
import { isUtf8 } from 'node:buffer'
import { isObject, sameValue } from '../../document/node.ts'
import type { Versions } from '../../document/patch/three-way.ts'
import { type Comment, KINDS, type RecordKind, type Suggestion, type Thread, unusable } from '../../document/review.ts'
import { syntaxErrorOffset } from '../../formats/json/syntax.ts'
import { isRecordOf } from '../../review/validate.ts'

const VERSION = 2
const DIVIDERS = 32

export interface RecordLine {
  readonly kind: string
  readonly field: string
  /** Records are listed by this, since their lines are not in the order of their making. */
  readonly order: number
  readonly record: { readonly id: string; readonly createdAt?: string }
}

export interface RecordLines {
  /** By `order`. Kinds that this Stet does not know are kept. */
  readonly lines: readonly RecordLine[]
  /** The file's other keys, which are kept too. */
  readonly rest: object
}

export const NO_LINES: RecordLines = { lines: [], rest: {} }

const compare = (a = '', b = ''): number => (a < b ? -1 : Number(a > b))
const dividerOf = (id: string): number =>
  [...id].reduce((sum, one) => (sum * 31 + one.charCodeAt(0)) % 1021, 0) % DIVIDERS

/** By its record. An edit changes few records, and the others' lines need not be made again. */
const written = new WeakMap<object, { line: RecordLine; divider: number; bytes: Buffer }>()

function writtenOf(line: RecordLine): NonNullable<ReturnType<typeof written.get>> {
  const known = written.get(line.record)
  if (known?.line.order === line.order && known.line.field === line.field) return known
  const made = { line, divider: dividerOf(line.record.id), bytes: Buffer.from(`${JSON.stringify(line)},\n`) }
  written.set(line.record, made)
  return made
}

export function writeLines({ lines, rest }: RecordLines): Buffer {
  const groups = Array.from({ length: DIVIDERS }, (): ReturnType<typeof writtenOf>[] => [])
  for (const one of lines.map(writtenOf)) groups[one.divider]!.push(one)
  const parts: Buffer[] = [Buffer.from(`${JSON.stringify({ version: VERSION, ...rest }).slice(0, -1)},"records":[\n`)]
  for (const [index, group] of groups.entries()) {
    parts.push(Buffer.from(`${index},\n`))
    for (const { bytes } of group.sort((a, b) => compare(a.line.record.id, b.line.record.id))) parts.push(bytes)
  }
  return Buffer.concat([...parts, Buffer.from(`${DIVIDERS}]}\n`)])
}

/** Each side of git's conflict markers as a whole text. Lines that are left out stay as blank ones, to keep their numbers. */
function sidesOf(text: string): string[] {
  if (!/^<{7}/m.test(text)) return [text]
  return ['<', '='].map((side) => {
    let part = '>'
    const kept = text.split('\n').map((line) => {
      const marker = /^([<|=>])\1{6}/.exec(line)?.[1]
      part = marker ?? part
      return !marker && (part === '>' || part === side) ? line : ''
    })
    return kept.join('\n')
  })
}

/** Version 1 was `{version, documents: {FIELD: {KIND: [RECORD]}}}`. */
function fromVersion1(documents: unknown, marks: object | undefined): unknown[] | undefined {
  if (!isObject(documents) || !Object.values(documents).every(isObject)) return undefined
  return Object.entries(documents).flatMap(([field, lists]) =>
    Object.entries(lists as object).flatMap(([kind, list]) =>
      [list]
        .flat()
        .map((record, order) => ({ kind, field, order, record: isObject(record) ? { ...record, ...marks } : record })),
    ),
  )
}

const isLine = (line: unknown): line is RecordLine =>
  isObject(line) &&
  typeof line.kind === 'string' &&
  typeof line.field === 'string' &&
  typeof line.order === 'number' &&
  isObject(line.record) &&
  typeof line.record.id === 'string' &&
  (!KINDS.includes(line.kind as RecordKind) || isRecordOf(line.kind as RecordKind, line.record))

/** Gives the offset of the fault, if the text cannot be used. */
function readSide(text: string, name: string, mayBeFlat: boolean): RecordLines | number {
  let json: unknown
  try {
    json = JSON.parse(text)
  } catch {
    return syntaxErrorOffset(text)
  }
  const { version, documents, records, ...rest } = isObject(json) ? json : ({} as Record<string, unknown>)
  if (Number(version) > VERSION) throw unusable(name, 'newer')
  const items =
    version === 1 ? fromVersion1(documents, mayBeFlat ? { isFlat: true } : undefined) : version === VERSION && records
  if (!Array.isArray(items)) return 0
  const lines = items.filter((item) => typeof item !== 'number')
  const faulty = lines.findIndex((line) => !isLine(line))
  return faulty < 0
    ? { lines, rest }
    : Math.max(0, text.indexOf(JSON.stringify(lines[faulty]?.record?.id ?? lines[faulty])))
}

const latest = <T extends { updatedAt: string }>(a: T, b: T): T => (b.updatedAt > a.updatedAt ? b : a)

/** An open thread whose last change was no comment. */
const isReopened = ({ resolvedAt, updatedAt, comments }: Thread): boolean =>
  !resolvedAt && comments.every((comment) => comment.updatedAt < updatedAt)

/** Of a record that two branches changed: a thread has the comments of both, and a decision stands. */
function merged(kind: string, a: RecordLine['record'], b: RecordLine['record']): RecordLine['record'] {
  if (kind !== 'threads') return (a as Suggestion).status === 'pending' ? b : a
  const [ours, theirs] = [a as Thread, b as Thread]
  const comments = new Map<string, Comment>()
  for (const comment of [...ours.comments, ...theirs.comments])
    comments.set(comment.id, latest(comments.get(comment.id) ?? comment, comment))
  const thread = {
    ...latest(ours, theirs),
    resolvedAt:
      isReopened(ours) || isReopened(theirs) ? latest(ours, theirs).resolvedAt : (ours.resolvedAt ?? theirs.resolvedAt),
    comments: [...comments.values()].sort((x, y) => compare(x.createdAt, y.createdAt)),
  }
  return thread
}

/** Reads either version, and keeps the records of both sides of a merge conflict. Throws if the file cannot be used. */
export function readLines(bytes: Buffer, name: string, mayBeFlat = false): RecordLines {
  const text = new TextDecoder().decode(bytes)
  const lineAt = (side: string, offset: number): number => side.slice(0, offset).split('\n').length
  if (!isUtf8(bytes)) throw unusable(name, 'damaged', lineAt(text, text.indexOf('\ufffd')))
  const sides = sidesOf(text)
  const byId = new Map<string, RecordLine>()
  let rest = {}
  for (const side of sides) {
    const read = readSide(side, name, mayBeFlat)
    if (typeof read === 'number' && sides.length === 1) throw unusable(name, 'damaged', lineAt(side, read))
    if (typeof read === 'number') throw unusable(name, 'conflict', lineAt(text, text.search(/^<{7}/m)))
    rest = { ...rest, ...read.rest }
    for (const line of read.lines) {
      const key = JSON.stringify([line.kind, line.field, line.record.id])
      const twin = byId.get(key)
      byId.set(key, twin ? { ...twin, record: merged(line.kind, twin.record, line.record) } : line)
    }
  }
  const lines = [...byId.values()].sort((a, b) => a.order - b.order || compare(a.record.createdAt, b.record.createdAt))
  return { lines, rest }
}

/** A three-way merge of side files. A record that one side removed goes, unless the other has changed it. */
export function mergeLines({ base, ours, theirs }: Versions<RecordLines>): RecordLines {
  const [old, own, their] = [base, ours, theirs].map(
    ({ lines }) => new Map(lines.map((line) => [JSON.stringify([line.kind, line.field, line.record.id]), line])),
  )
  const lines = [...new Set([...own!.keys(), ...their!.keys()])].flatMap((key) => {
    const [was, a, b] = [old, own, their].map((side) => side!.get(key))
    if (sameValue(was?.record, b?.record)) return a ?? []
    if (sameValue(was?.record, a?.record)) return b ?? []
    return a && b ? { ...a, record: merged(a.kind, a.record, b.record) } : (a ?? b)!
  })
  return { lines, rest: { ...theirs.rest, ...ours.rest } }
}
