/** Reads a schema that the user declares: a Tiptap editor context, or a ProseMirror schema spec as JSON. */

import { LRUCache } from 'lru-cache'
import { Schema, type SchemaSpec } from 'prosemirror-model'
import * as z from 'zod'
import { StetError } from '../errors.ts'
import { isObject } from '../node.ts'

export interface TypeNotes {
  readonly description?: string | undefined
  /** The JSON Schema of each attribute's value. */
  readonly values: Readonly<Record<string, Record<string, unknown>>>
}

export interface DeclaredSchema {
  readonly schema: Schema
  readonly notes: ReadonlyMap<string, TypeNotes>
}

const items = z.array(
  z.object({
    extensionName: z.string(),
    description: z.string().nullish(),
    attributes: z.object({ properties: z.record(z.string(), z.looseObject({})).optional() }).nullish(),
  }),
)

/** `JSON.stringify(schema.spec)` writes each ordered map as `{content: [name, spec, name, spec, ...]}`. */
function specsByName(specs: unknown): unknown {
  if (!isObject(specs) || !Array.isArray(specs.content)) return specs
  const list = specs.content
  return Object.fromEntries(list.flatMap((name, i) => (i % 2 === 0 ? [[name, list[i + 1]]] : [])))
}

export function declareSchema(json: unknown): DeclaredSchema {
  const context = isObject(json) ? json : {}
  const spec = isObject(context.serializedSchema) ? context.serializedSchema : context
  try {
    if (!isObject(spec.nodes)) throw new Error('it has neither "serializedSchema" nor "nodes"')
    // Each repetition is a state of the automaton that checks content.
    if (/\{[\d,\s]*\d{3}[\d,\s]*\}/.test(JSON.stringify(spec.nodes)))
      throw new Error('a content expression repeats more than 99 times')
    const schema = new Schema({ ...spec, nodes: specsByName(spec.nodes), marks: specsByName(spec.marks) } as SchemaSpec)
    const notes = items
      .parse(context.items ?? [])
      .map((item): [string, TypeNotes] => [
        item.extensionName,
        { description: item.description ?? undefined, values: item.attributes?.properties ?? {} },
      ])
    return { schema, notes: new Map(notes) }
  } catch (error) {
    const cause = error instanceof z.ZodError ? z.prettifyError(error) : (error as Error).message
    throw new StetError('INVALID_ARGUMENT', `Not a Tiptap editor context or a ProseMirror schema spec: ${cause}`)
  }
}

const known = new LRUCache<string, DeclaredSchema>({ max: 100 })

/** The same object for the same JSON text, since an open document is projected once for each schema object. */
export function declareOnce(text: string): DeclaredSchema {
  const declared = known.get(text) ?? declareSchema(JSON.parse(text))
  known.set(text, declared)
  return declared
}
