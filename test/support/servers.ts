/** Real collaboration servers on loopback, peers for them, and a proxy that makes the network misbehave. */
import { once } from 'node:events'
import { createServer as createHttpServer } from 'node:http'
import { connect, createServer } from 'node:net'
import { HocuspocusProvider, HocuspocusProviderWebsocket } from '@hocuspocus/provider'
import { Server } from '@hocuspocus/server'
import { docs, setupWSConnection } from '@y/websocket-server/utils'
import { onTestFinished, vi } from 'vitest'
import WebSocket, { WebSocketServer } from 'ws'
import { WebsocketProvider } from 'y-websocket'
import * as Y from 'yjs'

export const PROTOCOLS = ['hocuspocus', 'y-websocket']

export const until = (check) => vi.waitFor(check, { timeout: 15_000, interval: 5 })

/** Tokens: "bad" is refused, "reader" may only read, and anything else may write. */
async function startHocuspocus() {
  const stored = new Map()
  const server = new Server({
    quiet: true,
    stopOnSignals: false,
    debounce: 0,
    async onAuthenticate({ token, connectionConfig }) {
      if (token === 'bad') throw new Error('')
      connectionConfig.readOnly = token === 'reader'
    },
    onLoadDocument: async ({ documentName, document }) =>
      void (stored.has(documentName) && Y.applyUpdate(document, stored.get(documentName))),
    onStoreDocument: async ({ documentName, document }) =>
      void stored.set(documentName, Y.encodeStateAsUpdate(document)),
  })
  await once(server.httpServer.listen(0, '127.0.0.1'), 'listening')
  return {
    port: server.httpServer.address().port,
    ydoc: (name) => server.hocuspocus.documents.get(name),
    connections: (name) => server.hocuspocus.documents.get(name)?.getConnectionsCount() ?? 0,
    stop() {
      for (const socket of server.webSocketServer.clients) socket.terminate()
      server.httpServer.close()
    },
  }
}

async function startYWebsocket() {
  const http = createHttpServer()
  const tokenOf = (request) => new URL(request.url, 'http://localhost').searchParams.get('token')
  const sockets = new WebSocketServer({ server: http, verifyClient: ({ req }) => tokenOf(req) !== 'bad' })
  await once(http.listen(0, '127.0.0.1'), 'listening')
  const { port } = http.address()
  sockets.on('connection', (socket, request) => {
    // The usual way to make a y-websocket connection read-only: sync messages that carry content are dropped.
    const emit = socket.emit.bind(socket)
    const isWrite = (data) => new Uint8Array(data)[0] === 0 && new Uint8Array(data)[1] > 0
    if (tokenOf(request) === 'reader')
      socket.emit = (event, ...args) => (event === 'message' && isWrite(args[0])) || emit(event, ...args)
    setupWSConnection(socket, request, { docName: port + request.url.split('?')[0] })
  })
  return {
    port,
    ydoc: (name) => docs.get(`${port}/${name}`),
    connections: (name) => docs.get(`${port}/${name}`)?.conns.size ?? 0,
    stop() {
      for (const socket of sockets.clients) socket.terminate()
      http.close()
      for (const [name, ydoc] of docs) if (name.startsWith(`${port}/`)) ydoc.destroy()
    },
  }
}

export async function launchServer(protocol) {
  const server = await (protocol === 'hocuspocus' ? startHocuspocus() : startYWebsocket())
  return { ...server, protocol, url: `ws://127.0.0.1:${server.port}` }
}

/** A server that stops when the test ends. */
export async function startServer(protocol) {
  const server = await launchServer(protocol)
  onTestFinished(server.stop)
  return server
}

/** Ignores the error that ws reports when a provider gives up on a socket that is still connecting. */
class QuietSocket extends WebSocket {
  constructor(url) {
    super(url)
    this.on('error', () => {})
  }
}

/** Another participant, synced, on the protocol's own provider. */
export async function joinAsPeer({ protocol, url }, name = 'doc') {
  const ydoc = new Y.Doc()
  let provider: HocuspocusProvider | WebsocketProvider
  if (protocol === 'hocuspocus') {
    const websocketProvider = new HocuspocusProviderWebsocket({
      url,
      WebSocketPolyfill: QuietSocket,
      delay: 20,
      minDelay: 20,
      maxDelay: 100,
    })
    provider = new HocuspocusProvider({ websocketProvider, name, document: ydoc, token: 'peer' })
    provider.attach()
    onTestFinished(() => {
      websocketProvider.destroy()
      websocketProvider.connect = async () => {}
    })
  } else
    provider = new WebsocketProvider(url, name, ydoc, {
      WebSocketPolyfill: QuietSocket,
      disableBc: true,
      maxBackoffTime: 50,
    })
  onTestFinished(() => {
    provider.destroy()
    ydoc.destroy()
  })
  await until(() => provider.synced || Promise.reject(new Error('not synced')))
  return { ydoc, provider, awareness: provider.awareness, fragment: ydoc.getXmlFragment('default') }
}

/** The server again, behind a TCP proxy. `up` is towards the server, and setting `port` leads it to another. */
export async function behindProxy(server) {
  const sockets = new Set()
  const proxy = {
    ...server,
    /** Called with each chunk's direction. Gives a delay in milliseconds, 'lose', or 'cut'. */
    fate: (_direction) => 0,
    accepted: 0,
    cut() {
      for (const socket of sockets) socket.destroy()
    },
  }
  const listener = createServer({ noDelay: true }, (client) => {
    proxy.accepted++
    const upstream = connect({ port: proxy.port, host: '127.0.0.1', noDelay: true })
    for (const [from, to, direction] of [
      [client, upstream, 'up'],
      [upstream, client, 'down'],
    ]) {
      let queue = Promise.resolve()
      sockets.add(from)
      from.on('error', () => {})
      from.on('close', () => {
        sockets.delete(from)
        queue.then(() => to.end())
      })
      from.on('data', (chunk) => {
        const fate = proxy.fate(direction, chunk)
        if (fate === 'cut') return proxy.cut()
        const due = fate > 0 && new Promise((resolve) => setTimeout(resolve, fate))
        if (fate !== 'lose') queue = queue.then(() => due).then(() => void to.write(chunk))
      })
    }
  })
  await once(listener.listen(0, '127.0.0.1'), 'listening')
  onTestFinished(() => {
    proxy.cut()
    listener.close()
  })
  return Object.assign(proxy, { url: `ws://127.0.0.1:${listener.address().port}` })
}

/** Writes stored JSON into a fragment, as y-prosemirror would, but for any types. */
export function seed(fragment, json) {
  const convert = (content = []) => {
    const children = []
    for (const node of content) {
      if (node.type === 'text') {
        if (!(children.at(-1) instanceof Y.XmlText)) children.push(new Y.XmlText())
        const attributes = Object.fromEntries((node.marks ?? []).map((mark) => [mark.type, mark.attrs ?? {}]))
        children.at(-1).insert(Number.MAX_SAFE_INTEGER, node.text, attributes)
        continue
      }
      children.push(new Y.XmlElement(node.type))
      for (const [name, value] of Object.entries(node.attrs ?? {}))
        if (value !== null) children.at(-1).setAttribute(name, value)
      children.at(-1).insert(0, convert(node.content))
    }
    return children
  }
  fragment.insert(fragment.length, convert(json.content))
}

export const sameState = (a, b) => Y.equalSnapshots(Y.snapshot(a), Y.snapshot(b))

/** A live document with this content, and the peer that wrote it. */
export async function seeded(server, json, name = 'doc') {
  const peer = await joinAsPeer(server, name)
  seed(peer.fragment, json)
  const settled = () => until(() => sameState(peer.ydoc, server.ydoc(name)) || Promise.reject(new Error('not settled')))
  await settled()
  return { ...peer, settled }
}
