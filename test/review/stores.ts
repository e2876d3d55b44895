import { readFileSync } from 'node:fs'
import { yXmlFragmentToProsemirrorJSON } from 'y-prosemirror'
import { seeded, startServer } from '../support/servers.ts'
import { agentIn, folderWith, pretty } from '../support/stet.ts'
import { unzip, zip } from '../support/toy-format.ts'

export const STORES = ['file', 'toy', 'live']

/**
 * A document in a JSON file, a zipped file with its own review data, or on a server. Each `agent()` is a new Stet, so whatever it finds has survived a restart. `edit` is a
 * person replacing text outside Stet.
 */
export async function documentIn(store, json, options = {}) {
  const folder = folderWith(store === 'file' ? { 'doc.json': json } : {})
  if (store === 'file') {
    return {
      folder,
      name: 'doc.json',
      agent: (more) => agentIn(folder, { ...options, ...more }),
      stored: () => readFileSync(folder.path(), 'utf8'),
      edit: async (from, to) => folder.change(from, to),
    }
  }
  if (store === 'toy') {
    const parts = () => unzip(readFileSync(folder.path('doc.toy')))
    const write = (content, others) => folder.write(zip({ ...others, 'content.json': Buffer.from(content) }), 'doc.toy')
    const stored = () => parts()['content.json'].toString()
    write(pretty(json))
    return {
      folder,
      name: 'doc.toy',
      agent: (more) => agentIn(folder, { ...options, ...more }, 'doc.toy'),
      stored,
      edit: async (from, to) =>
        write(
          stored().replace(from, () => to),
          parts(),
        ),
    }
  }
  const server = await startServer('hocuspocus')
  const peer = await seeded(server, json)
  return {
    folder,
    name: 'collab:doc',
    server,
    peer,
    agent: (more) => agentIn(folder, { collab: server, ...options, ...more }, 'collab:doc'),
    stored: () => JSON.stringify(yXmlFragmentToProsemirrorJSON(server.ydoc('doc').getXmlFragment('default'))),
    async edit(from, to) {
      await peer.settled()
      const textOf = (type) =>
        type
          .toDelta?.()
          .map(({ insert }) => insert)
          .join('') ?? ''
      const [text] = peer.fragment.createTreeWalker((type) => textOf(type).includes(from))
      const at = textOf(text).indexOf(from)
      peer.ydoc.transact(() => {
        text.delete(at, from.length)
        text.insert(at, to)
      })
      await peer.settled()
    },
  }
}
