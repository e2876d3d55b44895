/** From the bytes of a JSON file to the documents in it. */

import type { StetError } from '../../document/errors.ts'
import { isObject } from '../../document/node.ts'
import { roleOfType } from '../../document/schema/roles.ts'
import { tooDeep } from '../../document/schema/survey.ts'
import { assertUtf8, invalidAt } from '../bytes.ts'
import { isBlockArray } from './blocknote.ts'
import type { JsonSource } from './source.ts'
import { syntaxErrorOffset } from './syntax.ts'

function syntaxError(source: JsonSource, text: string, error: Error): StetError {
  if (text.trim() === '') return invalidAt(source.bytes, 0, 'The file is empty: expected JSON')
  let offset = /end of JSON/.test(error.message) ? text.length : Number(/at position (\d+)/.exec(error.message)?.[1])
  if (Number.isNaN(offset)) offset = syntaxErrorOffset(text)
  const cause = error.message.replace(/(?: in JSON)? at position.*|, (?:\.\.\.)?".*/s, '')
  const byteOffset = source.bytes.length - Buffer.byteLength(text.slice(offset))
  return invalidAt(source.bytes, byteOffset, `The file is not valid JSON: ${cause}`)
}

export function parseJson(source: JsonSource): unknown {
  assertUtf8(source.bytes)
  const text = new TextDecoder().decode(source.bytes)
  try {
    return JSON.parse(text)
  } catch (error) {
    throw syntaxError(source, text, error as Error)
  }
}

const NODE_KEYS = new Set(['type', 'attrs', 'content', 'marks', 'version'])
const isNode = (value: unknown): value is Record<string, unknown> => isObject(value) && typeof value.type === 'string'
const hasNodeKeysOnly = (value: Record<string, unknown>): boolean =>
  Object.keys(value).every((key) => NODE_KEYS.has(key))

function holdsText(node: unknown, depth: number): boolean {
  if (!isNode(node) || depth > 20) return false
  if (node.type === 'text') return typeof node.text === 'string' && depth > 1
  return Array.isArray(node.content) && node.content.some((child) => holdsText(child, depth + 1))
}

/** A root with another name than `doc` must look like a ProseMirror tree in every respect, or any JSON might pass. */
function isDocument(value: unknown, topNode: string): boolean {
  if (!isNode(value)) return false
  if (value.type === 'doc' || value.type === topNode) {
    return Array.isArray(value.content)
      ? value.content.length === 0 || value.content.some(isNode)
      : hasNodeKeysOnly(value) && value.content == null
  }
  return !roleOfType(value.type as string) && hasNodeKeysOnly(value) && holdsText(value, 0)
}

export interface FoundDocument {
  /** A JSON Pointer; empty for a file that is the document. */
  readonly field: string
  readonly path: readonly string[]
  readonly json: unknown
  /** It is stored as BlockNote's blocks, or as JSON in a string, and not as a tree. */
  readonly form?: 'blocks' | 'string' | undefined
}

/** Confluence's API gives a page as `{"representation": "atlas_doc_format", "value": "…"}`. */
const isAdfText = (holder: object, path: readonly string[], key: string): boolean =>
  key === 'value' && [path.at(-1), (holder as { representation?: string }).representation].includes('atlas_doc_format')

function parsedOrNothing(text: string): unknown {
  try {
    return JSON.parse(text)
  } catch {
    return undefined
  }
}

export function findDocuments(root: unknown, topNode: string, maxDepth: number): FoundDocument[] {
  const found: FoundDocument[] = []
  const add = (path: readonly string[], json: unknown, form?: FoundDocument['form']): void => {
    const field = path.map((key) => `/${key.replaceAll('~', '~0').replaceAll('/', '~1')}`).join('')
    found.push({ field, path, json, form })
  }
  const search = (json: unknown, path: readonly string[]): void => {
    if (typeof json !== 'object' || json === null) return
    if (path.length > maxDepth) throw tooDeep(json, path.length + 1, maxDepth, Object.values)
    if (isDocument(json, topNode)) add(path, json)
    else if (isBlockArray(json)) add(path, json, 'blocks')
    else
      for (const [key, value] of Object.entries(json)) {
        const inner = typeof value === 'string' && isAdfText(json, path, key) && parsedOrNothing(value)
        if (isDocument(inner, topNode)) add([...path, key], inner, 'string')
        else if (typeof value === 'object') search(value, [...path, key])
      }
  }
  search(root, [])
  return found
}

/** The title that a wrapper gives, at its top or one level down. */
export function wrapperTitle(root: unknown): string | undefined {
  const holders = isObject(root) && root.type !== 'doc' ? [root, root.meta, root.metadata] : []
  return holders
    .map((holder) => isObject(holder) && holder.title)
    .find((title): title is string => typeof title === 'string' && title !== '')
}
