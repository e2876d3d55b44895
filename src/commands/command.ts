import * as z from 'zod'
import { StetError } from '../document/errors.ts'
import type { Role } from '../document/schema/roles.ts'
import { ZONES } from '../document/zones.ts'
import type { Draft } from './draft.ts'

export const UPLOAD_KINDS = ['image', 'video', 'audio', 'file'] as const
export type UploadKind = (typeof UPLOAD_KINDS)[number]

/** A command is a declaration. The tool's schema, `doc_describe` and the reference are all generated from it. */
export interface Command<Shape extends z.ZodRawShape = z.ZodRawShape> {
  readonly op: string
  readonly help: string
  readonly args: Shape
  readonly example: z.input<z.ZodObject<Shape>>
  /** The command is available where the schema has a type for one of these roles. */
  readonly needs?: readonly Role[]
  /** The command is available where the format has its own review markup. */
  readonly needsNative?: true
  /** The command is available where the host has these hooks. */
  readonly hooks?: 'buttons' | 'forms'
  /** The command takes a file of this kind, which the engine reads before the batch runs. */
  readonly uploads?: UploadKind
  /** It can be sent to a folder: to every document there, or only to the pages of a site. */
  readonly inFolders?: 'all' | 'pages'
  /** Its edit is many separate corrections, which a person decides one by one. */
  readonly isDivisible?: true
  /** Loads the code that `run` needs, before the document is opened. */
  load?(): Promise<void>
  run(draft: Draft, args: z.output<z.ZodObject<Shape>>): void
}

export const defineCommand = <Shape extends z.ZodRawShape>(command: Command<Shape>): Command => command

/** Half of a surrogate pair cannot be stored as UTF-8 or shared through Yjs. */
export const text = z.string().refine((value) => value.isWellFormed(), 'has half of a surrogate pair')

export const target = z.string().min(1).describe('A block id')
export const through = z.string().optional().describe('The id of the last block of a run that begins at target')
export const section = z.string().min(1).describe("A heading's text, its path (Setup > Linux) or its id")
export const attrs = z.record(z.string(), z.unknown()).optional().describe('Merged with those it has; null resets one')

const POSITIONS = ['before', 'after', 'start', 'end'] as const
export type Position = (typeof POSITIONS)[number]
export const position = z.enum(POSITIONS).optional().describe('Beside the target, or inside it at its start or end')

export const content = {
  content: text.optional().describe('Shorthand: any Markdown, and directives'),
  nodes: z
    .array(z.looseObject({ type: z.string() }))
    .optional()
    .describe('JSON nodes, in place of content'),
}

export const find = text.min(1).describe('Text as a reader sees it, without markup; a hard break is \\n')

export const matching = {
  ignoreCase: z.boolean().optional(),
  wholeWord: z.boolean().optional(),
  regex: z.boolean().optional().describe('An RE2 pattern'),
  in: z.array(z.enum(ZONES)).min(1).optional().describe('Where to look'),
}

/** How a command narrows a quote down to the occurrences it means. */
export const scope = {
  target: target.optional().describe('Look only in this block'),
  section: section.optional().describe('Look only in this section'),
  occurrence: z.int().min(1).optional().describe('Which match, from 1'),
  ...matching,
}

export const all = z.boolean().optional().describe('Every match; in prose only, unless "in" says otherwise')

/** The engine reads this argument; a command's `run` does not. */
export const optional = z.boolean().optional().describe('No match is no error')

export const updateLinks = z
  .boolean()
  .optional()
  .describe('Repair the links that this would break, in every served file')

export const invalid = (argument: string, message: string): StetError =>
  new StetError('INVALID_ARGUMENT', message, { argument })
