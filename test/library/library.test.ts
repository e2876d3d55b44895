import { once } from 'node:events'
import { Server } from '@hocuspocus/server'
import Ajv from 'ajv'
import { Schema } from 'prosemirror-model'
import { schema as basic } from 'prosemirror-schema-basic'
import { describe, expect, onTestFinished, test } from 'vitest'
import * as Y from 'yjs'
import { commands } from '../../src/engine/edit/commands.ts'
import { AgentToolsStrictError, AgentToolsTooLargeError, AgentTurnOpenError } from '../../src/library/index.ts'
import { paragraphs } from '../support/build.ts'
import { library, stetWith, turnOn } from '../support/library.ts'
import { swap } from '../support/models.ts'
import { joinAsPeer, seed, seeded, startServer, until } from '../support/servers.ts'

const TRIP = paragraphs('The ferry leaves at six.')
const PNG = 'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg=='

describe('tool definitions', () => {
  test.each(['mixed', 'envelope', 'full'])("in the schema %s take each command's example", async (schema) => {
    const { doc } = await library(TRIP)
    const tools = await doc.agent.tools({ format: 'anthropic', schema })
    const accepts = new Ajv().compile(tools.find(({ name }) => name === 'doc_execute').input_schema)
    for (const { op, example } of commands.values()) expect(accepts({ commands: [{ op, ...example }] }), op).toBe(true)
    expect([accepts({ commands: [{ op: 'text.replace' }] }), accepts({ commands: [{ op: 'list.indent' }] })]).toEqual([
      schema === 'envelope',
      schema !== 'full',
    ])
  })

  test('are strict where that can be, and a strict call works', async () => {
    const { doc } = await library(TRIP)
    const strict = (await doc.agent.tools({ format: 'openai', strict: true })).filter((tool) => tool.strict)
    expect(strict.map(({ name }) => name)).toEqual(['doc_read', 'doc_describe'])
    const { parameters } = strict[0]
    expect(parameters).toMatchObject({ additionalProperties: false, required: Object.keys(parameters.properties) })
    const input = Object.fromEntries(parameters.required.map((name) => [name, null]))
    expect(new Ajv().compile(parameters)(input)).toBe(true)
    expect((await turnOn(doc).turn.call('doc_read', JSON.stringify(input))).content).toContain('ferry')
    await expect(doc.agent.tools({ format: 'anthropic', strict: ['doc_execute'] })).rejects.toThrow(
      AgentToolsStrictError,
    )
    await expect(doc.agent.tools({ format: 'openai', schema: 'full', maxSize: 1000 })).rejects.toThrow(
      AgentToolsTooLargeError,
    )
  })

  test('come with guidance on every mark, preset, default, formula and mention', async () => {
    const guidance = await (await library(TRIP)).doc.agent.guidance()
    for (const word of ['highlight', 'textStyle', 'underline', 'inlineMath', 'mention'])
      expect(guidance).toContain(`- ${word}`)
    const link = { attrs: { href: {}, target: { default: '_blank' } } }
    const schema = {
      serializedSchema: {
        nodes: basic.spec.nodes.toObject(),
        marks: { link, tint: { attrs: { color: { default: null } } } },
      },
      items: [
        {
          extensionName: 'tint',
          isMark: true,
          name: 'Tint',
          attributes: { properties: { color: { type: 'string', enum: ['moss', 'rust'] } } },
        },
      ],
    }
    expect(await (await library(TRIP, { schema })).doc.agent.guidance()).toMatch(
      /target \(default "_blank"\).*"moss", "rust"/s,
    )
  })
})

describe('a turn', () => {
  test('is the only one, and shows in a state that changes only then', async () => {
    const { doc, stet } = await library(TRIP)
    const { state: idle, subscribe } = doc.agent
    const seen = []
    const unsubscribe = subscribe(() => seen.push(doc.agent.state))
    const { turn } = turnOn(doc)
    const again = await stet.open('./doc.json')
    expect(() => turnOn(again)).toThrow(AgentTurnOpenError)
    expect(doc.agent.state).toBe(seen[0])
    turn.end()
    unsubscribe()
    turnOn(doc)
    expect(seen).toEqual([{ status: 'working', turn }, idle])
  })

  test.each([
    ['end', [false, true]],
    ['stop', [true, true]],
  ])('after %s, calls are cancelled', async (how, errors) => {
    const { turn } = turnOn((await library(TRIP)).doc)
    const queued = turn.call('doc_read')
    turn[how]()
    const results = [await queued, await turn.call('doc_read')]
    expect(results.map(({ isError }) => isError)).toEqual(errors)
    expect(results[1].content).toContain('CANCELLED')
  })

  test.each([
    [undefined, 'APPROVAL_REQUIRED'],
    [() => false, 'APPROVAL_DENIED'],
    [() => 'yes', 'APPROVAL_REQUIRED'],
    [() => Promise.reject(new Error('down')), 'APPROVAL_REQUIRED'],
    [({ question, user, agent }) => /ten/.test(question) && user === 'ann' && agent === 'bot', undefined],
  ])('with the approver %s gets %s', async (approver, code) => {
    const { doc, text } = await library(TRIP, { approve: 'all', approver })
    const { content } = await turnOn(doc).turn.call('doc_execute', { commands: [swap('six', 'ten')] })
    expect([JSON.parse(content).error?.code, text().includes('ten.')]).toEqual([code, !code])
  })

  test.each([
    [{ agent: { id: 'bot', onBehalfOf: 'bo' } }, 'ann', { lastEditedBy: 'bo', lastEditedWith: 'bot' }],
    [{ attributeTo: 'user' }, 'ann', { lastEditedBy: 'ann' }],
    [{}, undefined, { lastEditedBy: 'bot' }],
  ])('begun with %j for %s signs %j', async (options, user, attrs) => {
    const paragraph = {
      content: 'text*',
      attrs: { lastEditedBy: { default: null }, lastEditedWith: { default: null } },
    }
    const schema = new Schema({ nodes: { doc: { content: 'paragraph+' }, paragraph, text: {} } })
    const { doc, folder } = await library(TRIP, { schema, user })
    await turnOn(doc, options).run(swap('six', 'ten'))
    expect(folder.json().content[0].attrs).toEqual(attrs)
  })
})

describe('a host', () => {
  test('gives a schema by name', async () => {
    const { doc, folder, stet } = await library(TRIP, { schema: (name) => (name === 'doc.json' ? basic : undefined) })
    folder.write(TRIP, 'free.json')
    const table = { op: 'block.insert', nodes: [{ type: 'horizontalRule' }] }
    expect((await turnOn(doc).refused(table)).code).toBe('SCHEMA_VIOLATION')
    expect((await turnOn(await stet.open('free.json')).run(table)).changed).toBe(true)
  })

  test("gives each user's token, and their list", async () => {
    const server = await startServer('hocuspocus')
    await seeded(server, TRIP)
    const stet = stetWith({
      collab: server.url,
      collabToken: async ({ user, document }) =>
        (document === 'collab:doc' && { ann: 'good', bo: 'reader' }[user]) || 'bad',
      listDocuments: ({ user }) => [{ name: 'doc', title: `For ${user}` }],
    })
    const [ann, bo] = [turnOn(await stet.open('collab:doc')), turnOn(await stet.open('collab:doc', { user: 'bo' }))]
    expect([(await ann.run(swap('six', 'ten'))).changed, (await bo.refused(swap('ferry', 'boat'))).code]).toEqual([
      true,
      'FORBIDDEN',
    ])
    await expect(stet.open('collab:doc', { user: 'eve' })).rejects.toMatchObject({ code: 'FORBIDDEN' })
    expect((await bo.call('doc_list')).documents).toEqual([{ document: 'collab:doc', title: 'For bo' }])
  })

  test('stores uploads, but none for a batch that fails', async () => {
    const files = []
    const uploader = (file) => `https://cdn.example/${files.push(file)}.${file.extension}`
    const { doc, text } = await library('Text\n', { uploader })
    const [agent, upload] = [turnOn(doc), { op: 'image.uploadFile', data: PNG, name: 'map.png' }]
    expect(await agent.refused([upload, swap('missing', 'x')])).toMatchObject({ code: 'NOT_FOUND', command: 1 })
    await agent.run(upload)
    expect([files, text()]).toMatchObject([
      [{ kind: 'image', user: 'ann', document: 'doc.md' }],
      'Text\n\n![](https://cdn.example/1.png)\n',
    ])
  })

  test('attaches a Y.Doc, which stays its own', async () => {
    const ydoc = new Y.Doc()
    seed(ydoc.getXmlFragment('default'), TRIP)
    const stet = stetWith()
    await turnOn(stet.attach('plan', ydoc)).run(swap('six', 'ten'))
    await stet.close()
    expect([ydoc.getXmlFragment('default').toString(), ydoc.isDestroyed]).toEqual([
      '<paragraph>The ferry leaves at ten.</paragraph>',
      false,
    ])
  })

  test('reviews the edits of an attached document', async () => {
    const ydoc = new Y.Doc()
    seed(ydoc.getXmlFragment('default'), TRIP)
    expect(
      (await turnOn(stetWith({ review: true }).attach('plan', ydoc)).run(swap('six', 'ten'))).suggestionIds,
    ).toHaveLength(1)
  })

  test('attaches inside its Hocuspocus server, whose clients see the edit and the caret', async () => {
    const server = new Server({ quiet: true, stopOnSignals: false })
    await once(server.httpServer.listen(0, '127.0.0.1'), 'listening')
    onTestFinished(() => void server.httpServer.close())
    const peer = await joinAsPeer({ protocol: 'hocuspocus', url: `ws://127.0.0.1:${server.httpServer.address().port}` })
    const { document } = await server.hocuspocus.openDirectConnection('doc')
    seed(document.getXmlFragment('default'), TRIP)
    await turnOn(stetWith().attach('doc', document)).run(swap('six', 'ten'))
    await until(() => expect(peer.fragment.toString()).toContain('at ten'))
    await until(() => expect([...peer.awareness.getStates().values()].map(({ user }) => user?.name)).toContain('Bot'))
  })
})
