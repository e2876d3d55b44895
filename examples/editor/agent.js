// An agent edits the Y.Doc that an editor shows. In an application, your model chooses the calls.
import { createStet } from 'stet-mcp'
import * as Y from 'yjs'

const ydoc = new Y.Doc()
const stet = createStet({ user: 'ann' })
const turn = stet.attach('plan', ydoc).agent.begin({ agent: { id: 'bot' } })
const execute = (command) => turn.call('doc_execute', { commands: [command] })

await execute({ op: 'doc.create', content: 'The ferry leaves at six.' })
ydoc.getXmlFragment('default').get(0).get(0).insert(0, 'Good news! ') // Ann types meanwhile.
await execute({ op: 'text.replace', find: 'six', replace: 'ten' })

console.log(ydoc.getXmlFragment('default').toString())
await stet.close()
