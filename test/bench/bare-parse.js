// The least that any ProseMirror tool must do to open a file. Prints the milliseconds, in a process as cold as Stet's.
import { readFileSync } from 'node:fs'
import { Node, Schema } from 'prosemirror-model'

const schema = new Schema({
  nodes: {
    doc: { content: 'block+' },
    paragraph: { group: 'block', content: 'inline*' },
    heading: { group: 'block', content: 'inline*', attrs: { level: { default: 1 } } },
    bulletList: { group: 'block', content: 'listItem+' },
    listItem: { content: 'paragraph block*' },
    text: { group: 'inline' },
  },
  marks: { link: { attrs: { href: {} } }, bold: {} },
})
const bytes = readFileSync(process.argv[2])
const start = performance.now()
Node.fromJSON(schema, JSON.parse(bytes.toString())).check()
console.log(performance.now() - start)
