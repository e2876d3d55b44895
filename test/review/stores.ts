import { readFileSync } from 'node:fs'
import { yXmlFragmentToProsemirrorJSON } from 'y-prosemirror'
import { seeded, startServer } from '../support/servers.ts'
import { agentIn, folderWith } from '../support/stet.ts'

export const STORES = ['file', 'live']

/**
 * A document in either store. Each `agent()` is a new Stet, so whatever it finds has survived a restart. `edit` is a
 * person replacing text outside Stet.
 */
export async function documentIn(store, json, options = {}) {
  const folder = folderWith(store === 'file' ? { 'doc.json': json } : {})
  if (store === 'file') {
    return {
      folder,
      agent: (more) => agentIn(folder, { ...options, ...more }),
      stored: () => readFileSync(folder.path(), 'utf8'),
      edit: async (from, to) => folder.change(from, to),
    }
  }
  const server = await startServer('hocuspocus')
  const peer = await seeded(server, json)
  return {
    folder,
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
