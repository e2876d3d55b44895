import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { HocuspocusProvider, HocuspocusProviderWebsocket } from '@hocuspocus/provider'
import { Transform } from 'prosemirror-transform'
import WebSocket from 'ws'
import {
  initProseMirrorDoc,
  prosemirrorJSONToYXmlFragment,
  prosemirrorToYXmlFragment,
  updateYFragment,
  yXmlFragmentToProseMirrorRootNode,
} from 'y-prosemirror'
import * as Y from 'yjs'
import { schema } from './schema.js'
import { comment, local, median, prose, report, STET, scratch, settle, start, timed } from './support.js'

/** A peer that has written a document of so many blocks. */
async function author(url, name, blocks) {
  const ydoc = new Y.Doc()
  const websocketProvider = new HocuspocusProviderWebsocket({ url, WebSocketPolyfill: WebSocket })
  const provider = new HocuspocusProvider({ websocketProvider, name, document: ydoc })
  const acknowledged = () =>
    new Promise((resolve) => {
      const check = ({ number }) => number === 0 && resolve(provider.off('unsyncedChanges', check))
      provider.on('unsyncedChanges', check)
    })
  provider.attach()
  await acknowledged()
  const fragment = prosemirrorJSONToYXmlFragment(schema, prose(blocks), ydoc.getXmlFragment('default'))
  await acknowledged()
  const away = async (work) => {
    websocketProvider.disconnect()
    await work()
    const synced = new Promise((resolve) => provider.on('synced', resolve))
    await websocketProvider.connect()
    await synced
  }
  const close = () => {
    provider.destroy()
    websocketProvider.destroy()
  }
  return { ydoc, fragment, acknowledged, away, close }
}

/** The usual way: convert the fragment, transform it, and write the whole back. */
function roundTrip({ fragment, acknowledged }, change) {
  prosemirrorToYXmlFragment(change(new Transform(yXmlFragmentToProseMirrorRootNode(fragment, schema))).doc, fragment)
  return acknowledged()
}

/** The same with y-prosemirror's lower-level calls, which remember each node's element and so skip most comparisons. */
function mappedRoundTrip({ ydoc, fragment, acknowledged }, change) {
  const { doc, meta } = initProseMirrorDoc(fragment, schema)
  ydoc.transact(() => updateYFragment(ydoc, fragment, change(new Transform(doc)).doc, meta))
  return acknowledged()
}

function replaceWord(transform, find, replace) {
  transform.doc.descendants((node, position) => {
    const from = position + (node.text?.indexOf(find) ?? -1)
    if (from >= position) transform.replaceWith(from, from + find.length, schema.text(replace))
  })
  return transform
}

/** The size of the next update that a peer gets or makes. */
async function bytesOf({ ydoc }, work) {
  const update = new Promise((resolve) => ydoc.once('update', resolve))
  await work()
  return (await update).length
}

export async function live() {
  const server = spawn(process.execPath, [local('./hocuspocus.js')], { stdio: ['pipe', 'pipe', 'inherit'] })
  const url = `ws://127.0.0.1:${Number((await once(server.stdout, 'data'))[0])}`
  const peers = {
    small: await author(url, 'small', 1000),
    large: await author(url, 'large', 10_000),
    usual: await author(url, 'usual', 10_000),
  }
  const stet = await start([...STET, scratch, '--collab', url])
  const execute = (name, commands) => stet.call('doc_execute', { document: `collab:${name}`, commands })
  const times = { small: [], large: [], usual: [], mapped: [], trips: [], smallRead: [], largeRead: [] }
  const ids = {}
  for (const name of ['small', 'large'])
    ids[name] = /\[#(\w+)\]/.exec(await stet.call('doc_read', { document: `collab:${name}` }))[1]

  for (const name of ['small', 'large']) await comment(stet, `collab:${name}`, 500)

  const edits = async () => {
    for (let round = 0; round < 101; round++) {
      const [find, replace] = [`edit${round}`, `edit${round + 1}`]
      for (const name of ['small', 'large']) {
        await settle(3)
        times[name].push(await timed(() => execute(name, [{ op: 'text.replace', find, replace }])))
      }
    }
  }
  // Each side is its document's only client. An author here would apply Stet's updates inside the timed call.
  await peers.small.away(() => peers.large.away(edits))
  for (let round = 0; round < 101; round++) {
    for (const name of ['small', 'large']) {
      peers[name].fragment.get(501).get(0).insert(0, 'x')
      await peers[name].acknowledged()
      times[`${name}Read`].push(
        await timed(() => stet.call('doc_read', { document: `collab:${name}`, target: ids[name] })),
      )
    }
  }
  for (let round = 0; round < 22; round++) {
    await settle(3)
    const [series, write] = round % 2 ? [times.mapped, mappedRoundTrip] : [times.usual, roundTrip]
    series.push(
      await timed(() => write(peers.usual, (transform) => replaceWord(transform, `edit${round}`, `edit${round + 1}`))),
    )
  }
  for (let round = 0; round < 101; round++) {
    await settle(3)
    const type = () => peers.usual.fragment.get(1).get(0).insert(0, 'x')
    times.trips.push(await timed(() => stet.client.ping().then(type).then(peers.usual.acknowledged)))
  }
  for (const [name, word] of [
    ['large', 'edit101'],
    ['usual', 'edit22'],
  ]) {
    if (!peers[name].fragment.toString().includes(word)) throw new Error('The edits went wrong')
  }
  report(
    'Live one-word edit, 10,000 blocks, speed-up over y-prosemirror',
    median(times.large),
    median(times.usual),
    'ms',
    '>= 20',
    true,
  )
  report(
    'Live one-word edit, 10,000 blocks, speed-up over y-prosemirror with its mapping',
    median(times.large),
    median(times.mapped),
    'ms',
    undefined,
    true,
  )
  report('That edit, against an MCP ping and an acknowledged keystroke', median(times.large), median(times.trips), 'ms')
  report('Live one-word edit, 10,000 blocks, against 1,000', median(times.large), median(times.small), 'ms', '<= 3')
  report(
    "Read after a peer's keystroke, 10,000 blocks, against 1,000",
    median(times.largeRead),
    median(times.smallRead),
    'ms',
  )

  const paragraph = schema.node('paragraph', null, schema.text('A new paragraph.'))
  const ours = await bytesOf(peers.large, () =>
    execute(
      'large',
      ['start', 'end'].map((position) => ({ op: 'block.insert', position, content: paragraph.textContent })),
    ),
  )
  const theirs = await bytesOf(peers.usual, () =>
    roundTrip(peers.usual, (transform) => transform.insert(transform.doc.content.size, paragraph).insert(0, paragraph)),
  )
  report('Update for inserts at both ends, against 4 KB', ours, 4000, 'bytes', '< 1')
  report('Update for inserts at both ends, times smaller than y-prosemirror', ours, theirs, 'bytes', undefined, true)

  await stet.close()
  for (const peer of Object.values(peers)) peer.close()
  server.stdin.end()
}
