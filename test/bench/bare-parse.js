// The least that any tool must do to open a file. Prints the milliseconds, in a process as cold as Stet's.
import { readFileSync } from 'node:fs'
import MarkdownIt from 'markdown-it'
import { Node } from 'prosemirror-model'
import { schema } from './schema.js'

const bytes = readFileSync(process.argv[2])
const start = performance.now()
if (process.argv[2].endsWith('.md')) new MarkdownIt().parse(bytes.toString(), {})
else Node.fromJSON(schema, JSON.parse(bytes.toString())).check()
console.log(performance.now() - start)
