import { bodyOf } from '../document/blocks.ts'
import { definitionsIn } from '../document/definitions.ts'
import { attrsOf, createNode } from '../document/node.ts'
import { content, defineCommand, find, invalid, position, scope } from './command.ts'
import { readContent } from './content.ts'
import { insertText } from './text.ts'

export const addFootnote = defineCommand({
  op: 'text.addFootnote',
  inFolders: 'all',
  help: 'Add a footnote after quoted text, or at the end of a block.',
  args: {
    content: content.content.unwrap().describe("The note's text, in shorthand"),
    find: find.optional(),
    position,
    ...scope,
  },
  example: { find: 'the timetable', content: 'As of *May*.' },
  needs: ['footnoteDefinition'],
  run(draft, { content: text, ...place }) {
    const type = draft.schema.nodes.require('footnoteDefinition')
    const blocks = readContent(draft, { content: text }, type).replacing([])
    if (blocks.length === 0) throw invalid('content', 'The note has no text.')
    const own = definitionsIn([draft.doc]).map((note) => attrsOf(note).label)
    const labels = [...own, ...draft.reservedLabels()].map((label) => Number(label) || 0)
    const label = String(labels.reduce((last, one) => Math.max(last, one), 0) + 1)
    insertText.run(draft, { ...place, nodes: [{ type: 'footnoteReference', attrs: { identifier: label } }] })
    const body = bodyOf(draft.doc)
    const end = body.node.childCount
    draft.replace({ parent: body, from: end, to: end }, [createNode('container', { type, attrs: { label } }, blocks)])
  },
})
