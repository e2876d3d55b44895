import { once } from 'node:events'
import { createServer } from 'node:net'
import { describe, expect, onTestFinished, test } from 'vitest'
import * as Y from 'yjs'
import { declareSchema } from '../../src/document/schema/declared.ts'
import { doc, marked, node, p, paragraphs, table, td, tr } from '../support/build.ts'
import { behindProxy, joinAsPeer, PROTOCOLS, seed, seeded, startServer, until } from '../support/servers.ts'
import { agentIn, folderWith, liveAgent } from '../support/stet.ts'

const edit = { op: 'text.replace', find: 'old', replace: 'new' }
const stored = (server, name = 'doc') => server.ydoc(name).getXmlFragment('default').toString()

describe.each(PROTOCOLS)('%s', (protocol) => {
  async function setUp(json = paragraphs('old')) {
    const server = await startServer(protocol)
    return { server, peer: await seeded(server, json), proxy: await behindProxy(server) }
  }

  test('reading unknown nodes and marks sends no update, and an edit keeps them', async () => {
    const strange = node(
      'widget',
      { config: { deep: [1] } },
      node('listItem'),
      p(marked('odd ', { type: 'glow--AAAAAAAA', attrs: { hue: 1 } }), node('chip'), 'old'),
    )
    const { server, peer } = await setUp(doc(strange))
    const [before, updates] = [stored(server), []]
    server.ydoc('doc').on('update', (update) => updates.push(update))
    const agent = liveAgent(server)
    for (const format of ['shorthand', 'markdown', 'text', 'json']) await agent.read({ format })
    for (const view of ['outline', 'selection']) await agent.read({ view })
    await agent.call('doc_describe', { document: 'collab:doc' })
    await agent.run(edit, { mode: 'preview' })
    expect(await agent.shown()).toContain(':glow[odd ]{hue=1}:chip[]old')
    await agent.run(edit)
    expect(updates).toHaveLength(1)
    await until(() => expect(peer.fragment.toString()).toBe(before.replace('old', 'new')))
  })

  test('an empty document takes only doc.create', async () => {
    const server = await startServer(protocol)
    const [agent, peer] = [liveAgent(server), await joinAsPeer(server)]
    expect((await agent.refusal('doc_read', { document: 'collab:doc' })).code).toBe('NOT_FOUND')
    expect((await agent.refused({ op: 'block.insert', content: 'x' })).code).toBe('NOT_FOUND')
    await agent.run({ op: 'doc.create', content: 'x' }, { mode: 'preview' })
    expect(server.ydoc('doc').store.clients.size).toBe(0)
    await agent.run([{ op: 'doc.create', content: 'old' }, edit])
    await until(() => expect(peer.fragment.toString()).toBe('<paragraph>new</paragraph>'))
    expect((await agent.refused({ op: 'doc.create' })).code).toBe('CONFLICT')
    expect((await agent.refused({ op: 'doc.rename', to: 'collab:other' })).code).toBe('COMMAND_UNAVAILABLE')
  })

  test('a refused token and a read-only connection are named', async () => {
    const { server } = await setUp()
    expect(await liveAgent(server, { token: 'bad' }).refused(edit)).toMatchObject({
      code: 'FORBIDDEN',
      message: expect.stringContaining('refused access'),
    })
    const reader = liveAgent(server, { token: 'reader' })
    for (const command of [edit, { ...edit, replace: '' }]) {
      expect(await reader.refused(command)).toMatchObject({
        code: 'FORBIDDEN',
        message: expect.stringContaining('read-only'),
      })
    }
    expect([await reader.shown(), stored(server)]).toEqual(['old', '<paragraph>old</paragraph>'])
  })

  test('an unreachable server, a sync that times out and a document that is too large are named', async () => {
    const { server, proxy } = await setUp(paragraphs('old '.repeat(1000)))
    let chunks = 0
    proxy.fate = (direction) => (direction === 'up' && chunks++ > 0 ? 'lose' : 0)
    const failure = { code: 'STORE_FAILED', retryable: true, mayHaveLanded: false }
    expect(await liveAgent(proxy, { timeoutSeconds: 0.3 }).refused(edit)).toMatchObject({
      ...failure,
      message: expect.stringContaining('did not finish syncing'),
    })
    expect((await liveAgent(server, {}, { maxBytes: 1000 }).refused(edit)).code).toBe('LIMIT_EXCEEDED')

    const closed = createServer()
    await once(closed.listen(0, '127.0.0.1'), 'listening')
    const url = `ws://user:secret@127.0.0.1:${closed.address().port}/?key=secret`
    await once(closed.close(), 'close')
    const error = await liveAgent({ protocol, url }, { token: 'secret' }).refused(edit)
    expect(error).toMatchObject({ ...failure, message: expect.stringContaining('could not be reached (ECONNREFUSED)') })
    expect(error.message).not.toContain('secret')
  })

  test('an edit that the connection loses is reported, and does not land later', async () => {
    const { server, proxy } = await setUp()
    const agent = liveAgent(proxy)
    const target = await agent.id('old')
    proxy.fate = (direction, chunk) => (direction === 'up' && chunk.length > 2000 ? 'cut' : 0)
    expect(await agent.refused({ ...edit, replace: 'new'.repeat(1000) })).toMatchObject({
      code: 'STORE_FAILED',
      retryable: true,
      mayHaveLanded: true,
    })
    await agent.run({ op: 'block.insert', content: 'later' })
    expect(stored(server)).toBe('<paragraph>old</paragraph><paragraph>later</paragraph>')
    await agent.run({ op: 'block.replace', target, content: 'again' })
    expect(await agent.shown()).toBe('again\n\nlater')
  })

  test('a server that comes back without its latest state is offered what it acknowledged, and nothing else', async () => {
    const { peer, proxy } = await setUp(paragraphs('old', 'gone'))
    const saved = Y.encodeStateAsUpdate(peer.ydoc)
    const agent = liveAgent(proxy)
    async function crash() {
      const next = await startServer(protocol)
      Y.applyUpdate((await joinAsPeer(next)).ydoc, saved)
      await until(() => expect(stored(next)).toContain('gone'))
      proxy.port = next.port
      proxy.cut()
      return next
    }
    await agent.run([edit, { op: 'block.delete', target: await agent.id('gone') }])
    const second = await crash()
    await until(() => expect(stored(second)).toBe('<paragraph>new</paragraph>'))

    proxy.fate = (direction, chunk) => (direction === 'up' && chunk.length > 6000 ? 'cut' : 0)
    await agent.refused({ op: 'text.replace', find: 'new', replace: 'failed'.repeat(1000) })
    await agent.run({ op: 'block.insert', content: 'later' })
    const third = await crash()
    await until(() => expect(stored(third)).toBe('<paragraph>new</paragraph><paragraph>later</paragraph>'))
    await agent.run({ op: 'history.undo' })
    expect(stored(third)).toBe('<paragraph>new</paragraph>')
  })

  test('an edit whose acknowledgement is lost succeeds, once', async () => {
    const { server, proxy } = await setUp()
    const agent = liveAgent(proxy)
    await agent.read()
    proxy.fate = (direction) => {
      if (direction === 'up' || !stored(server).includes('new')) return 0
      proxy.fate = () => 0
      return 'cut'
    }
    const { blocks } = await agent.run({ ...edit, replace: 'old new' })
    expect([stored(server), proxy.accepted]).toEqual(['<paragraph>old new</paragraph>', 2])
    await agent.run({ op: 'block.replace', target: blocks[0].id, content: 'next' })
  })

  test('no success is reported without an acknowledgement', async () => {
    const { proxy } = await setUp()
    const agent = liveAgent(proxy, { timeoutSeconds: 0.5 })
    await agent.read()
    proxy.fate = (direction) => (direction === 'down' ? 'lose' : 0)
    expect(await agent.refused(edit)).toMatchObject({
      code: 'STORE_FAILED',
      mayHaveLanded: true,
      message: expect.stringContaining('did not acknowledge'),
    })
  })

  test('it reconnects by itself, and still knows what the agent has not seen', async () => {
    const { server, peer, proxy } = await setUp(paragraphs('old', 'other'))
    const agent = liveAgent(proxy)
    const target = await agent.id('old')
    proxy.cut()
    peer.fragment.get(0).get(0).insert(0, 'very ')
    await until(() => expect([proxy.accepted, server.connections('doc')]).toEqual([2, 2]))
    expect(await agent.refused({ op: 'block.delete', target })).toMatchObject({
      code: 'CONFLICT',
      current: { text: 'very old' },
    })
    await agent.run({ ...edit, target })
    expect(stored(server)).toContain('very new')
  })

  test('the pool has a limit, and lets idle documents go', async () => {
    const server = await startServer(protocol)
    const names = ['a', 'b', 'c']
    for (const name of names) await seeded(server, paragraphs('old'), name)
    const agent = liveAgent(server, { idleSeconds: 1.5 }, { maxLive: 2 })
    const outcomes = await Promise.allSettled(names.map((name) => agent.read({ document: `collab:${name}` })))
    expect(outcomes.map((outcome) => outcome.reason?.error.code)).toEqual([undefined, undefined, 'LIMIT_EXCEEDED'])
    await agent.read({ document: 'collab:c' })
    await until(() => expect(names.map((name) => server.connections(name))).toEqual([1, 2, 2]))
    await until(() => expect(names.map((name) => server.connections(name))).toEqual([1, 1, 1]))
  })

  test('the wrong protocol is an error and no crash', async () => {
    const { server } = await setUp()
    const wrong = { ...server, protocol: PROTOCOLS.find((other) => other !== protocol) }
    expect(await liveAgent(wrong, { timeoutSeconds: 0.5 }).refused(edit)).toMatchObject({
      message: expect.stringContaining('--collab-protocol'),
    })
  })
})

describe('with either server', () => {
  test('any field works, and is needed only if there are several', async () => {
    const server = await startServer('hocuspocus')
    const peer = await joinAsPeer(server)
    peer.ydoc.getMap('settings').set('a', 1)
    peer.ydoc.getText('title').insert(0, 'old')
    seed(peer.ydoc.getXmlFragment('prosemirror'), paragraphs('old'))
    const agent = liveAgent(server)
    await until(() => agent.run({ op: 'text.format', find: 'old', mark: 'bold' }))
    expect(server.ydoc('doc').getXmlFragment('prosemirror').toString()).toBe(
      '<paragraph><strong>old</strong></paragraph>',
    )
    expect((await agent.refused({ op: 'doc.create' }, { field: 'settings' })).code).toBe('INVALID_DOCUMENT')
    await agent.run({ op: 'doc.create', content: 'notes' }, { field: 'side' })
    expect(await agent.refused(edit)).toMatchObject({
      code: 'AMBIGUOUS',
      matches: [{ field: 'prosemirror' }, { field: 'side' }],
    })
    expect((await agent.refused(edit, { field: 'title' })).code).toBe('NOT_FOUND')
    expect(await agent.shown({ field: 'side' })).toBe('notes')
  })

  test('types that the document holds, or a declared schema has, may be written', async () => {
    const server = await startServer('hocuspocus')
    const peer = await seeded(server, paragraphs('old'))
    const agent = liveAgent(server)
    const highlight = { op: 'text.format', find: 'old', mark: 'highlight' }
    expect((await agent.refused(highlight)).code).toBe('SCHEMA_VIOLATION')
    seed(peer.fragment, doc(table(tr(td('x'))), p(marked('hot', 'highlight'))))
    await until(() => agent.run([highlight, { op: 'block.insert', content: '| y |\n| - |' }]))
    const nodes = { doc: { content: 'block+' }, paragraph: { group: 'block', content: 'text*' }, text: {} }
    const declared = declareSchema({ nodes, marks: { note: { excludes: '', attrs: { n: {} } } } })
    await liveAgent(server, {}, { declared }).run(
      [1, 2].map((n) => ({ op: 'text.format', find: 'hot', mark: 'note', attrs: { n } })),
    )
    const keys = Object.keys(server.ydoc('doc').getXmlFragment('default').get(2).get(0).toDelta()[0].attributes)
    expect(keys.sort()).toEqual([
      'highlight',
      expect.stringMatching(/^note--.{8}$/),
      expect.stringMatching(/^note--.{8}$/),
    ])
  })

  test('what Yjs cannot hold is refused before anything is written', async () => {
    const server = await startServer('hocuspocus')
    await seeded(server, paragraphs('old'))
    const agent = liveAgent(server)
    for (const command of [
      { op: 'block.insert', content: '&#55357;' },
      { op: 'block.insert', nodes: [{ ...p('a'), version: 1 }] },
      { op: 'block.set', target: 'doc', attrs: { lang: 'en' } },
    ]) {
      expect((await agent.refused([edit, command], { mode: 'preview' })).code).toBe('SCHEMA_VIOLATION')
      expect((await agent.refused([edit, command])).code).toBe('SCHEMA_VIOLATION')
    }
    expect([await agent.shown(), stored(server)]).toEqual(['old', '<paragraph>old</paragraph>'])
  })

  test('documents are copied between files and the server', async () => {
    const server = await startServer('hocuspocus')
    const json = doc(node('callout', { tone: 'warm' }, p('x')))
    await seeded(server, json)
    const folder = folderWith()
    const agent = liveAgent(server, {}, { roots: [folder.root] })
    const copy = (from, document) => agent.run({ op: 'doc.create', from }, { document })
    await copy('collab:doc', 'collab:copy')
    await copy('collab:copy', 'a.yjs')
    await copy('a.yjs', 'doc.json')
    expect(folder.json()).toEqual(json)
    await expect(copy('doc.json', 'collab:third')).rejects.toThrow('--schema')
  })

  test('a cursor that its editor withdrew is remembered, and nonsense in awareness is passed over', async () => {
    const server = await startServer('hocuspocus')
    const [peer, odd] = [await seeded(server, paragraphs('one two three')), await joinAsPeer(server)]
    const agent = liveAgent(server)
    const at = (index) =>
      Y.relativePositionToJSON(Y.createRelativePositionFromTypeIndex(peer.fragment.get(0).get(0), index))
    const selections = async () => (await agent.read({ view: 'selection' })).selections
    odd.awareness.setLocalState({ user: 7, cursor: { anchor: { item: 'x' }, head: 1 }, lastSelection: 3 })
    peer.awareness.setLocalState({ user: { name: 'P' }, cursor: { anchor: at(7), head: at(4) } })
    await until(async () => expect(await selections()).toMatchObject([{ text: 'two', focused: true }]))
    peer.awareness.setLocalStateField('cursor', null)
    await until(async () => expect(await selections()).toMatchObject([{ text: 'two', focused: false }]))
  })

  test('moving a block past someone who types moves that block and not theirs', async () => {
    const server = await startServer('hocuspocus')
    const peer = await seeded(server, paragraphs('a', 'b', 'c', 'busy'))
    const agent = liveAgent(server)
    const [target, through] = [await agent.id('a'), await agent.id('c')]
    const busy = peer.fragment.get(3)
    const timer = setInterval(() => busy.get(0).insert(4, '!'), 20)
    onTestFinished(() => clearInterval(timer))
    await until(async () => expect(await agent.shown()).toContain('!'))
    await agent.run({ op: 'block.move', target, through, position: 'end' })
    await until(() => expect(peer.fragment.get(0)).toBe(busy))
  })

  test('a stored document that the server loads late is not taken for an empty one', async () => {
    const server = await startServer('y-websocket')
    const creating = liveAgent(server, { loadGraceMs: 5000 }).refused({ op: 'doc.create', content: 'new' })
    await until(() =>
      expect([...server.ydoc('doc').awareness.getStates().keys(), ...server.ydoc('doc').conns.keys()]).not.toEqual([]),
    )
    await new Promise((resolve) => setTimeout(resolve, 100))
    seed(server.ydoc('doc').getXmlFragment('default'), paragraphs('stored'))
    expect((await creating).code).toBe('CONFLICT')
  })

  test.each([
    ['joins two lines', 'beta\ngamma', 'beta gamma', ['alpha beta gamma delta!']],
    ['empties a line', 'alpha beta', '', ['<hardbreak></hardbreak>', 'gamma delta!']],
  ])('an edit that %s leaves texts as editors do, and keeps the one in use', async (_, find, replace, children) => {
    const server = await startServer('hocuspocus')
    const peer = await seeded(server, doc(p('alpha beta', node('hardBreak'), 'gamma delta')))
    const agent = liveAgent(server)
    await agent.read()
    const inUse = peer.fragment.get(0).get(2)
    inUse.insert(inUse.length, '!')
    await until(() => agent.id('!'))
    await agent.run({ op: 'text.replace', find, replace })
    await until(() => expect(peer.fragment.get(0).toArray().map(String)).toEqual(children))
    expect(peer.fragment.get(0).toArray()).toContain(inUse)
  })

  test('a line break between two people who are typing waits for them', async () => {
    const server = await startServer('hocuspocus')
    const peers = [await seeded(server, paragraphs('alpha beta gamma delta')), await joinAsPeer(server)]
    const agent = liveAgent(server)
    for (const [i, { fragment, awareness }] of peers.entries()) {
      const head = Y.createRelativePositionFromTypeIndex(fragment.get(0).get(0), i ? 20 : 2)
      awareness.setLocalState({ cursor: { anchor: head, head } })
    }
    const timer = setInterval(() => peers[0].fragment.get(0).get(0).insert(1, 'x'), 50)
    onTestFinished(() => clearInterval(timer))
    await until(async () => expect((await agent.read({ view: 'selection' })).selections).toHaveLength(2))
    expect((await agent.refused({ op: 'text.replace', find: 'beta gamma', replace: 'beta\ngamma' })).message).toContain(
      'typing',
    )
  })

  test("a room's name cannot reach another path or the query", async () => {
    const server = await startServer('y-websocket')
    const agent = liveAgent(server)
    expect((await agent.refusal('doc_read', { document: 'collab:a/../b' })).code).toBe('INVALID_ARGUMENT')
    await agent.run({ op: 'doc.create', content: 'x' }, { document: 'collab:team/é?token=bad' })
    expect(stored(server, 'team/%C3%A9%3Ftoken=bad')).toBe('<paragraph>x</paragraph>')
  })

  test('without a server, a live name says how to add one', async () => {
    expect(await agentIn(folderWith()).refusal('doc_read', { document: 'collab:doc' })).toMatchObject({
      code: 'COMMAND_UNAVAILABLE',
      reason: 'host',
    })
  })
})
