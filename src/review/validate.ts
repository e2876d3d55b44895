/** Checks stored records as far as Stet relies on them. Other keys pass, and are kept. */
import * as z from 'zod'
import type { RecordKind } from '../document/review.ts'

const { string, array, looseObject: object } = z

function createSchemas(): Record<RecordKind | 'changes', z.ZodType> {
  const texts = (...names: string[]): z.ZodRawShape => Object.fromEntries(names.map((name) => [name, string()]))
  const anchor = object({ ...texts('id', 'type', 'opening', 'closing', 'previous', 'next'), path: array(z.int()) })
  const quoted = object({ block: anchor, offset: z.int(), ...texts('quote', 'prefix', 'suffix') }).optional()
  const node = object({ type: string() })
  const place = object({
    parent: anchor,
    after: anchor.optional(),
    before: anchor.optional(),
    columns: array(z.string()).optional(),
  })
  const hunk = (kind: z.ZodType, side: z.ZodRawShape): z.ZodType => object({ kind, a: object(side), b: object(side) })
  const patch = array(
    z.union([
      hunk(z.enum(['text', 'marks']), {
        block: anchor,
        offset: z.int(),
        content: array(node),
        ...texts('prefix', 'suffix'),
        rivals: z.optional(array(z.int())),
      }),
      hunk(z.literal('shell'), { block: anchor, node }),
      hunk(z.literal('blocks'), { place, blocks: array(anchor), nodes: array(node) }),
      hunk(z.literal('move'), { block: anchor, to: place }),
    ]),
  )
  return {
    threads: object({
      ...texts('id', 'createdAt', 'updatedAt'),
      anchor: quoted,
      end: quoted,
      comments: array(object(texts('id', 'createdAt', 'updatedAt'))),
    }),
    suggestions: object({
      ...texts('id', 'before', 'after', 'createdAt'),
      status: z.enum(['pending', 'accepted', 'rejected']),
      patch,
    }),
    approvals: object({ ...texts('id', 'question', 'createdAt'), patch, review: object({}) }),
    changes: object({ ...texts('changeId', 'time'), patch }),
  }
}

let schemas: ReturnType<typeof createSchemas> | undefined

export function isRecordOf(kind: RecordKind | 'changes', value: unknown): boolean {
  schemas ??= createSchemas()
  return schemas[kind].safeParse(value).success
}
