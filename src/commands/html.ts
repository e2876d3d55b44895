import { typeOf } from '../document/node.ts'
import { complete } from '../document/schema/fit.ts'
import { adapt } from '../formats/conversion/adapt.ts'
import { insertBlocks, insertionPlace } from './block.ts'
import { defineCommand, text } from './command.ts'
import { readOptions } from './content.ts'

let reader: typeof import('../formats/html/read.ts')

const insert = defineCommand({
  op: 'html.insert',
  help: 'Add HTML, also as Word or Google Docs paste it, as blocks. Scripts, handlers and unsafe links are dropped.',
  args: { content: text.describe('HTML'), ...insertionPlace },
  example: { content: '<h2>Risks</h2><ul><li>Late ferry</li></ul>', target: 'kqzvbna' },
  async load() {
    reader = await import('../formats/html/read.ts')
  },
  run(draft, args) {
    const blocks = reader.readHtml(args.content, draft.options.maxDepth, draft.warn)
    insertBlocks(draft, args, (holder) => ({
      nodes: adapt(blocks, typeOf(holder), readOptions(draft)),
      replacing: (_, nodes = []) => nodes.map((node) => complete(node, draft.schema)),
    }))
  },
})

export const htmlCommands = [insert]
