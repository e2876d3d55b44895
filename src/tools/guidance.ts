/** What a model needs to know about a schema and about shorthand, as text for a prompt. */

import { AUTHOR_ATTRS } from '../document/schema/roles.ts'
import type { DocumentSchema } from '../document/schema/schema.ts'
import { isSuggestionAttr } from '../review/tracked-marks.ts'
import { notationFor, shownAttrNames, shownTypes } from './notation.ts'

function attributesOf(schema: DocumentSchema, sort: 'nodes' | 'marks', type: string): string[] {
  const types = schema[sort]
  const values = schema.declared?.notes.get(type)?.values ?? {}
  return shownAttrNames(schema, sort, type)
    .filter((name) => !isSuggestionAttr(name) && !AUTHOR_ATTRS.includes(name))
    .map((name) => {
      const {
        enum: choices,
        examples,
        description,
      } = (values[name] ?? {}) as { enum?: unknown[]; examples?: unknown[]; description?: string }
      const [fallback, pattern] = [types.defaultOf(type, name), schema.family.values?.[`${type}.${name}`]]
      const notes = [
        description,
        choices && `one of ${choices.map((choice) => JSON.stringify(choice)).join(', ')}`,
        examples && `such as ${examples.map((choice) => JSON.stringify(choice)).join(', ')}`,
        pattern && `matches ${pattern.source}`,
        fallback != null && fallback !== '' && `default ${JSON.stringify(fallback)}`,
      ].filter(Boolean)
      return notes.length > 0 ? `${name} (${notes.join('; ')})` : name
    })
}

/** A line for each type. */
export function schemaGuidance(schema: DocumentSchema): string {
  const lines = (sort: 'nodes' | 'marks'): string[] =>
    shownTypes(schema, sort).map((type) => {
      const attrs = attributesOf(schema, sort, type)
      const content = sort === 'nodes' && schema.nodes.spec(type)?.spec.content
      const facts = [
        schema.declared?.notes.get(type)?.description?.replace(/\.$/, ''),
        sort === 'nodes' && schema.isInline(type) && 'inline',
        content && `holds ${content}`,
        attrs.length > 0 && `attributes: ${attrs.join(', ')}`,
      ].filter(Boolean)
      return `- ${type}${facts.length > 0 ? `: ${facts.join('. ')}` : ''}`
    })
  return ['The document can hold these nodes:', ...lines('nodes'), 'And these marks:', ...lines('marks')].join('\n')
}

export const notationGuidance = (schema: DocumentSchema): string => notationFor(schema).join('\n')

export const subjectOf = (document: string): string =>
  `You work on the document ${JSON.stringify(document)}. Leave out "document" to mean it.`
