/** Validity, judged apart from the projection: an edit may keep a document's faults and may not add to them. */
import { LRUCache } from 'lru-cache'
import type { Mark, Node } from 'prosemirror-model'
import * as z from 'zod'
import { type Block, nodesIn, rootOf, walk, walkNodes } from '../blocks.ts'
import { changesBetween } from '../changes.ts'
import { clip, StetError } from '../errors.ts'
import { gridOf, isPlainTable } from '../grid.ts'
import { storedChildren } from '../json.ts'
import { attrsOf, isRun, keyOf, marksOf, markupOf, sameExceptContent, typeOf, withChildren } from '../node.ts'
import { isUnsafeAddress, unsafeHtmlIn } from '../safety.ts'
import { isTable, roleOfMarkType, roleOfType, TASK_STATES } from './roles.ts'
import type { DocumentSchema } from './schema.ts'

interface Fault {
  /** The full address or HTML, where the message clips it. Two faults are the same if this is. */
  readonly subject?: string
  readonly message: string
  readonly allowed?: () => string[]
  readonly advice?: string
}

const nameOf = ({ message, subject }: Fault): string => subject ?? message

/** What an attribute may hold. */
interface ValueRule {
  readonly test: (value: unknown) => boolean
  readonly allowed: string[]
}

function wholeNumber(min: number, max = Infinity): ValueRule {
  const test = (value: unknown): boolean =>
    Number.isInteger(value) && (value as number) >= min && (value as number) <= max
  return { test, allowed: [`a whole number from ${min}${max < Infinity ? ` to ${max}` : ''}`] }
}

const matching = (pattern: RegExp): ValueRule => ({
  test: (value) => typeof value === 'string' && pattern.test(value),
  allowed: [`text that matches ${pattern.source}`],
})
const flag: ValueRule = { test: (value) => typeof value === 'boolean', allowed: ['true', 'false'] }
const address: ValueRule = { test: (value) => typeof value === 'string', allowed: ['text'] }
const cellRules = { colspan: wholeNumber(1), rowspan: wholeNumber(1) }

/** The rules for well-known roles, where a declared schema gives none. */
const ROLE_RULES: Record<string, Record<string, ValueRule>> = {
  heading: { level: wholeNumber(1, 6) },
  orderedList: { start: wholeNumber(0), order: wholeNumber(0) },
  taskItem: {
    checked: flag,
    done: flag,
    state: { test: (value) => TASK_STATES.includes(value), allowed: TASK_STATES.map(String) },
  },
  tableCell: cellRules,
  tableHeader: cellRules,
  image: { src: address },
  link: { href: address },
}

const declaredRules = new WeakMap<object, ValueRule>()

function ruleFrom(jsonSchema: Record<string, unknown>): ValueRule {
  if (!declaredRules.has(jsonSchema)) {
    const validator = z.fromJSONSchema(jsonSchema)
    const allowed = (jsonSchema.enum as string[] | undefined) ?? [JSON.stringify(jsonSchema)]
    declaredRules.set(jsonSchema, { test: (value) => validator.safeParse(value).success, allowed })
  }
  return declaredRules.get(jsonSchema)!
}

function checkAttrs(item: Node | Mark, isMark: boolean, schema: DocumentSchema, faults: Fault[]): void {
  const type = typeOf(item)
  const attrs = attrsOf(item)
  const types = isMark ? schema.marks : schema.nodes
  if (!types.has(type)) {
    faults.push({
      message: `the schema has no ${isMark ? 'mark' : 'node'} "${type}"`,
      allowed: () => types.names(),
      advice: schema.advice,
    })
    return
  }
  const role = isMark ? roleOfMarkType(type) : roleOfType(type)
  const specs = schema.declared && (types.spec(type)!.spec.attrs ?? {})
  const strict =
    !schema.declared && schema.traits.strictAttrs
      ? (types.spec(type)?.spec.attrs ?? (types.spec(type) && {}))
      : undefined
  const values = schema.declared?.notes.get(type)?.values
  for (const name in attrs) {
    const value = attrs[name]
    if (value === null) continue
    if (specs ? !Object.hasOwn(specs, name) : strict && !types.hasAttr(type, name) && name !== schema.family.idAttr) {
      const advice = schema.traits.fixedByFormat ? schema.advice : ''
      faults.push({ message: `${type} has no attribute "${name}"`, allowed: () => types.attrNames(type), advice })
    }
    const pattern = strict && schema.family.values?.[`${type}.${name}`]
    const common = role && Object.hasOwn(ROLE_RULES[role] ?? {}, name) && ROLE_RULES[role]![name]
    const rule = values && Object.hasOwn(values, name) ? ruleFrom(values[name]!) : pattern ? matching(pattern) : common
    if (typeof rule === 'object' && !rule.test(value)) {
      const message = `${name} of ${type} cannot be ${clip(JSON.stringify(value), 40)}`
      faults.push({ message, allowed: () => rule.allowed })
    }
    if (typeof value === 'string' && isUnsafeAddress(type, name, value)) {
      faults.push({ message: `the address ${clip(value, 40)} could run a script`, subject: value })
    }
  }
  const needs = (name: string): void =>
    void (attrs[name] === undefined && faults.push({ message: `${type} needs the attribute "${name}"` }))
  for (const [name, spec] of Object.entries(specs ?? strict ?? {})) if (spec.default === undefined) needs(name)
  if (role === 'link') needs('href')
  if (role === 'image' && attrs.url === undefined && types.hasAttr(type, 'src')) needs('src')
}

function checkMarks(node: Node, parent: string, schema: DocumentSchema, faults: Fault[]): void {
  const found: Fault[] = []
  const marks = marksOf(node)
  for (const mark of marks) {
    const type = typeOf(mark)
    checkAttrs(mark, true, schema, found)
    if (!schema.allowsMark(parent, type)) {
      const allowed = (): string[] => schema.marks.names().filter((name) => schema.allowsMark(parent, name))
      found.push({ message: `${parent} does not allow the mark ${type}`, allowed })
    }
    if (!schema.formats(node, type)) found.push({ message: `${typeOf(node)} cannot have the mark ${type}` })
    const excluded = marks.find((other) => other !== mark && schema.excludes(type, typeOf(other)))
    if (excluded) found.push({ message: `the mark ${type} cannot be combined with ${typeOf(excluded)}` })
  }
  // Counted once per block, so that splitting badly marked text is no new fault.
  for (const fault of found) if (!faults.some((other) => nameOf(other) === nameOf(fault))) faults.push(fault)
}

/** The faults of a node itself and of its inline content. */
function faultsOf(node: Node, schema: DocumentSchema, faults: Fault[] = []): Fault[] {
  if (isRun(node)) return faults
  const type = typeOf(node)
  checkAttrs(node, false, schema, faults)
  for (const subject of unsafeHtmlIn(node))
    faults.push({ message: `the HTML ${clip(subject, 40)} could run a script`, subject })
  const children = storedChildren(node)
  if (schema.nodes.has(type)) {
    for (const index of schema.misfits(type, children.map(typeOf))) {
      const child = children[index]
      const message = child ? `${type} cannot hold ${typeOf(child)} there` : `${type} lacks required content`
      const expression = schema.nodes.spec(type)?.spec.content
      faults.push({
        advice: child && !schema.nodes.has(typeOf(child)) ? schema.advice : '',
        message: expression ? `${message} (it holds: ${expression})` : message,
        allowed: () => schema.childrenOf(type),
      })
    }
  }
  for (const child of children) {
    if (child.marks.length > 0) checkMarks(child, type, schema, faults)
    if (child.isInline && !child.isText) faultsOf(child, schema, faults)
  }
  if (!node.inlineContent && node.children.some((child, i) => i > 0 && isRun(child) && isRun(node.child(i - 1)))) {
    faults.push({ message: `${type} holds its text directly, so it cannot hold several paragraphs` })
  }
  if (isTable(node) && !gridOf(rootOf(node)).isRegular) {
    faults.push({ message: 'the rows of a table do not cover the same columns' })
  }
  return faults
}

const foundClean = new WeakSet<DocumentSchema>()

/** A warning for a document that did not fit its schema when it was opened. */
export function faultWarning(doc: Node, schema: DocumentSchema): string | undefined {
  // Edits add no faults, so a document found clean stays clean for as long as it keeps this schema object.
  if (foundClean.has(schema)) return undefined
  const messages = new Set<string>(schema.survey.emptyTexts > 0 ? ['a text node is empty'] : [])
  // Most blocks are one plain text without attributes, and one of those stands for all of its type.
  const plainTypes = new Set<string>()
  walkNodes(doc, (node) => {
    const { type, attrs } = markupOf(node)
    const isPlain = !attrs && node.childCount === 1 && node.firstChild!.isText && node.firstChild!.marks.length === 0
    if (messages.size >= 3 || (isPlain && plainTypes.has(type))) return
    if (isPlain) plainTypes.add(type)
    for (const { message } of faultsOf(node, schema)) messages.add(message)
  })
  const faults = [...messages].slice(0, 3).join('; ')
  if (!faults) foundClean.add(schema)
  return faults
    ? `The document does not fit its schema (${faults}). It can be edited, without adding faults.`
    : undefined
}

/** A content expression such as `(a | b)+`, under which no child's place depends on the others. */
const ANY_ORDER = /^(?:\w+|\([\w |]+\))[+*]$/

/** Whether a container has no fault in or beside these children, and so has none that they could have brought. */
function isSoundAt(node: Node, indexes: readonly number[], schema: DocumentSchema): boolean {
  if (!ANY_ORDER.test(schema.nodes.spec(typeOf(node))?.spec.content ?? '')) return false
  const near = [...new Set(indexes.flatMap((index) => [index - 1, index, index + 1]))].sort((x, y) => x - y)
  const children = near.flatMap((index) => node.children[index] ?? [])
  return faultsOf(withChildren(node, children), schema).length === 0
}

/** By key, since a format may read a block again before it is stored. */
const excusedNodes = new LRUCache<number, Node>({ max: 20_000 })

/** Lets a faulty block through the check. It is for one that a person cuts and pastes back unchanged. */
export const excuseFaults = (node: Node): void => void excusedNodes.set(keyOf(node), node)

/** Throws SCHEMA_VIOLATION if `after` has a fault that `before` has not. */
export function assertNoNewFaults(before: Node, after: Node, schema: DocumentSchema): void {
  const { edited, replaced } = changesBetween(before, after)
  const namesOf = (node: Node): string[] => faultsOf(node, schema).map(nameOf)
  const departed = new Map<number, Node>()
  for (const { a } of replaced)
    for (const gone of nodesIn(a)) walkNodes(gone, (node) => departed.set(keyOf(node), node))
  // A stored patch rebuilds the blocks that it wraps or unwraps, so their faults come back in nodes with other keys.
  let orphaned: string[] | undefined
  const orphanedFaults = (): string[] => {
    if (orphaned) return orphaned
    const gone = new Map(departed)
    for (const { b } of replaced) walk(b, ({ node }) => void gone.delete(keyOf(node)))
    orphaned = [...gone.values()].flatMap(namesOf)
    return orphaned
  }
  const check = (earlier: Node | undefined, { node }: Block): void => {
    const original = earlier ?? excusedNodes.get(keyOf(node))
    if (original === node) return
    const faults = faultsOf(node, schema)
    const excused = faults.length === 0 ? [] : original ? namesOf(original) : orphanedFaults()
    for (const fault of faults) {
      const index = excused.indexOf(nameOf(fault))
      if (index < 0) throw violation(fault)
      excused.splice(index, 1)
    }
  }

  // A container's faults depend on itself and on its children's types, attributes and marks. A table's also depend on its cells'.
  const concerned = new Map<Node | undefined, number[]>()
  const concern = (node: Node | undefined, from = 0, to = from): void => {
    const indexes = concerned.get(node) ?? []
    for (let index = from; index <= to; index++) indexes.push(index)
    concerned.set(node, indexes)
  }
  for (const { b } of replaced) concern(b.parent.node, b.from, b.to)
  for (const { a, b } of edited) {
    if (sameExceptContent(a.node, b.node)) continue
    concern(b.node, 0, b.node.childCount)
    concern(b.parent?.node, b.index)
  }
  const needsCheck = (node: Node): boolean =>
    (concerned.size > 0 && isTable(node) && !isPlainTable(node)) ||
    (concerned.has(node) && !isSoundAt(node, concerned.get(node)!, schema))
  for (const { a, b } of edited) {
    if (isRun(b.node)) check(a.parent!.node, b.parent!)
    else if (b.node.isTextblock || needsCheck(b.node)) check(a.node, b)
  }
  for (const { b } of replaced) walk(b, (block) => check(departed.get(keyOf(block.node)), block))
}

function violation({ message, allowed, advice = '' }: Fault): StetError {
  const options = allowed?.()
  const hint = options?.length ? ` Allowed: ${options.join(', ')}.` : ''
  return new StetError('SCHEMA_VIOLATION', `The result would not fit the schema: ${message}.${hint}${advice}`, {
    allowed: options,
  })
}
