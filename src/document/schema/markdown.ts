/** The schema of every Markdown file. It is declared, since a file can hold nothing else. */
import { Schema } from 'prosemirror-model'
import { markdown } from './families.ts'
import { DocumentSchema } from './schema.ts'
import { Survey } from './survey.ts'

const declared = { schema: new Schema(markdown), notes: new Map() }

export const markdownSchema = (isMdx = false): DocumentSchema =>
  new DocumentSchema(new Survey(0), declared, { family: 'markdown', dialect: isMdx ? 'mdx' : 'gfm' })
