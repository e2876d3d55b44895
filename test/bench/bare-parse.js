// The least that any ProseMirror tool must do to open a file. Prints the milliseconds, in a process as cold as Stet's.
import { readFileSync } from 'node:fs'
import { Node } from 'prosemirror-model'
import { schema } from './schema.js'

const bytes = readFileSync(process.argv[2])
const start = performance.now()
Node.fromJSON(schema, JSON.parse(bytes.toString())).check()
console.log(performance.now() - start)
