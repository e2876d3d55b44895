/** The requests of Tiptap's reference, and their answers. Each answer is also checked against its route's description. */
import { Schema } from 'prosemirror-model'
import { describe, expect, test } from 'vitest'
import { yXmlFragmentToProsemirrorJSON } from 'y-prosemirror'
import * as Y from 'yjs'
import { ROUTES } from '../../../src/server/tiptap-api/routes.ts'
import { doc, h, li, marked, node, p, paragraphs, table, td, tr, ul } from '../../support/build.ts'
import { joinAsPeer, seed, seeded, startServer, until } from '../../support/servers.ts'
import { editorContext, startService } from '../../support/service.ts'
import { withoutIds } from '../../support/stet.ts'

const TRIP = doc(
  h(1, 'Trip'),
  p('Take the ', marked('ferry', 'bold'), ' at six.'),
  node('horizontalRule'),
  ul(li('Boots')),
)
const cloud = { experimental_documentOptions: { documentId: 'doc', userId: 'ai-assistant' } }
const tracking = {
  reviewOptions: { mode: 'trackedChanges', trackedChangesOptions: { userId: 'ai', userMetadata: { name: 'AI' } } },
}
const textsOf = (json) =>
  json.content.map((block) => new Schema(editorContext.serializedSchema).nodeFromJSON(block).textContent)

async function setUp(source = 'inline', content = TRIP, settings = {}) {
  const server = source === 'cloud' ? await startServer('hocuspocus') : undefined
  const peer = server && content && (await seeded(server, content))
  const service = await startService({ collab: server, ...settings })
  let document = content
  const call = async (path, body, headers) => {
    const { status, ...answer } = await service.post(
      path,
      { editorContext, ...(server ? cloud : { document }), ...body },
      headers,
    )
    expect([status, answer.error]).toEqual([200, undefined])
    ROUTES.find((route) => route.path.endsWith(path.replace(/^\/v4/, '/v4/ai/toolkit'))).answer.parse(answer)
    if (answer.docChanged) document = answer.document
    return answer
  }
  const tool = (toolName, input, more) => call('execute-tool', { toolName, input, ...more })
  const hashes = async (more) =>
    (await tool('tiptapRead', { from: 0 }, more)).output.content.map(({ attrs }) => attrs._hash)
  const stored = () => (server ? yXmlFragmentToProsemirrorJSON(server.ydoc('doc').getXmlFragment('default')) : document)
  return { ...service, server, peer, call, tool, hashes, stored }
}

describe('definitions', () => {
  test('version 3 has reading and editing on, and version 4 nothing', async () => {
    const { call } = await setUp()
    const names = async (path, body) => (await call(path, body)).tools.map(({ name }) => name)
    expect(await names('tools')).toEqual(['tiptapRead', 'tiptapEdit'])
    expect(
      await names('tools', { format: 'shorthand', tools: { tiptapEdit: false, proofreader: true, getThreads: true } }),
    ).toEqual(['tiptapRead', 'getThreads', 'proofreader'])
    expect(await names('/v4/fetch-tools')).toEqual([])
    expect(
      await names('/v4/fetch-tools', { format: 'shorthand', tools: { proofread: true, readSelection: true } }),
    ).toEqual(['proofread', 'readSelection'])
  })

  test('the prompt tells of the schema and the format, also under the older name', async () => {
    const { call } = await setUp()
    const older = { editorContext: undefined, schemaAwarenessData: editorContext }
    const { prompt, tools } = await call('tools', { ...older, format: 'shorthand', operationMeta: 'Why' })
    for (const part of ['heading: A title of a section', ':::type', 'highlight']) expect(prompt).toContain(part)
    expect(tools[1].inputSchema.properties.operations.items.properties).toMatchObject({
      content: { type: ['string', 'null'] },
      meta: { description: 'Why' },
    })
    expect((await call('schema-awareness-prompt', older)).prompt).toContain('attrs._hash')
  })

  test.each(['edit', 'insert-content', 'proofreader', 'threads'])('the workflow %s', async (name) => {
    const { outputSchema } = await (await setUp()).call(`workflows/${name}`, { format: 'shorthand' })
    expect(outputSchema.required).toEqual([name === 'insert-content' ? 'content' : 'operations'])
  })
})

describe.each(['inline', 'cloud'])('on a document that is %s', (source) => {
  test('tiptapRead gives chunks with hashes, and changes nothing', async () => {
    const { tool, stored } = await setUp(source)
    const first = await tool('tiptapRead', { from: 0 }, { format: 'shorthand', chunkSize: 60 })
    expect(first).toMatchObject({
      docChanged: false,
      toolResult: null,
      output: { totalNodeCount: 4, nodeRange: [0, 2] },
    })
    expect(first.output.content).toMatch(/^\[#\w+\] # Trip\n\n\[#\w+\] Take the \*\*ferry\*\* at six.$/)
    expect((await tool('tiptapRead', { from: 3 })).output.content).toMatchObject([
      ul({ ...li('Boots'), attrs: { _hash: expect.any(String) } }),
    ])
    expect((await tool('tiptapRead', { from: 4 })).output).toMatchObject({ success: false, totalNodeCount: 4 })
    const whole = await tool('readDocument', {})
    expect([whole.output.content.length, whole.toolResult, JSON.stringify(stored())]).toEqual([
      4,
      whole.output,
      expect.not.stringContaining('_hash'),
    ])
  })

  test('each operation of tiptapEdit stands alone', async () => {
    const { tool, hashes, stored } = await setUp(source)
    const [title, text, rule] = await hashes()
    const operations = [
      { type: 'insertAfter', target: title, content: [p('One')] },
      { type: 'replace', target: 'nothing', content: [p('x')] },
      { type: 'insertAfter', target: title, content: 'Two' },
      { type: 'replace', target: text, content: [node('unheardOf')] },
      { type: 'rotate', target: text },
      { type: 'replace', target: rule, content: [] },
      { type: 'insertBefore', target: 'doc', content: [p('Top')] },
    ]
    const { output, docChanged, document } = await tool('tiptapEdit', { operations })
    expect(output.operationResults.map(({ success, error }) => [success, error === null])).toEqual(
      [true, false, true, false, false, true, true].map((ok) => [ok, ok]),
    )
    expect([output.success, docChanged, textsOf(document)]).toEqual([
      false,
      true,
      ['Top', 'Trip', 'One', 'Two', 'Take the ferry at six.', 'Boots'],
    ])
    expect(textsOf(stored())).toEqual(textsOf(document))
    expect((await tool('tiptapEdit', { operations: 'all' })).output).toMatchObject({
      success: false,
      reason: 'validationError',
    })
  })

  test('what was read can be written back, and a stored hash is a target and stays', async () => {
    const { tool, stored } = await setUp(source, doc(node('paragraph', { _hash: 'abc123' }, 'Old'), p('b')))
    const { content } = (await tool('readDocument', {})).output
    expect((await tool('tiptapEdit', { operations: [{ type: 'replace', target: 'doc', content }] })).docChanged).toBe(
      false,
    )
    await tool('tiptapEdit', { operations: [{ type: 'replace', target: 'abc123', content: 'New' }] })
    expect(stored()).toEqual(doc(node('paragraph', { _hash: 'abc123' }, 'New'), p('b')))
  })

  test('the edit and proofreader workflows', async () => {
    const { call, hashes, stored } = await setUp(source)
    const [title, text] = await hashes()
    const shorthand = { format: 'shorthand', reviewOptions: { mode: 'disabled' } }
    await call('execute-workflow/tiptap-edit', {
      ...shorthand,
      input: {
        operations: [{ type: 'replace', target: title, content: '# Updated heading\n\nUpdated paragraph content.' }],
      },
    })
    const operations = [
      { target: text, find: 'ferry', replace: 'boat' },
      { target: text, find: 'seven', replace: 'x' },
      { target: text, delete: 'six', insert: 'ten' },
    ]
    const { output } = await call('execute-workflow/proofreader', { ...shorthand, input: { operations } })
    expect(output.operationResults.map(({ success }) => success)).toEqual([true, false, true])
    expect(stored().content.slice(0, 3)).toMatchObject([
      h(1, 'Updated heading'),
      p('Updated paragraph content.'),
      p('Take the ', marked('boat', 'bold'), ' at ten.'),
    ])
    expect(
      await call('execute-workflow/proofreader', { ...shorthand, ...tracking, input: { operations: [] } }),
    ).toMatchObject({ output: { operationResults: [] }, docChanged: false })
  })

  test("ranges are an editor's positions", async () => {
    const { call, hashes } = await setUp(source)
    const real = new Schema(editorContext.serializedSchema).nodeFromJSON(TRIP)
    expect([real.textBetween(16, 21), real.textBetween(34, 39)]).toEqual(['ferry', 'Boots'])
    const select = async (from, to) =>
      (await call('read/read-selection', { range: { from, to }, format: 'shorthand' })).output
    expect(await select(12, 21)).toMatchObject({
      isEmpty: false,
      content: 'the **ferry**',
      nodeHashes: [(await hashes())[1]],
      nodeRange: { from: 1, to: 2 },
    })
    expect([(await select(34, 38)).content, await select(5, 5)]).toEqual(['- Boot', { isEmpty: true }])
    const read = async (body) => (await call('read/read-document', body)).output
    expect((await read({ range: { from: 10, to: 31 } })).content.map(({ type }) => type)).toEqual([
      'paragraph',
      'horizontalRule',
    ])
    expect(await read({ format: 'shorthand', chunkSize: 20 })).toMatchObject({
      success: true,
      next: { from: 6, to: real.content.size },
    })
    expect((await read({ range: { from: 0, to: 999 } })).success).toBe(false)
  })

  test.each([
    [{ from: 3, to: 6 }, 'x *y* ', ['a x y  two', 'three'], { from: 3, to: 7 }],
    [{ from: 3, to: 14 }, [{ type: 'text', text: 'x' }], ['a xree'], { from: 3, to: 4 }],
    [{ from: 3, to: 6 }, 'x\n\n# H\n\ny', ['a x', 'H', 'y two', 'three'], { from: 3, to: 10 }],
    [{ from: 1, to: 10 }, { content: '# H' }, ['H', 'three'], undefined],
    [{ from: 0, to: 18 }, 'x', ['x'], undefined],
    [undefined, 'end', ['a one two', 'three', 'end'], { from: 18, to: 23 }],
  ])('insert-content at %j puts %j', async (range, input, texts, result) => {
    const { call, stored } = await setUp(source, paragraphs('a one two', 'three'))
    const { output } = await call('execute-workflow/insert-content', { input, range, format: 'shorthand' })
    expect([output.error, textsOf(stored())]).toEqual([undefined, texts])
    if (result) expect(output.range).toEqual(result)
  })

  test('insert-content joins the ends of a range across lists, and keeps the cells of a table', async () => {
    const content = doc(
      ul(li('one', ul(li('two'), li('three'))), li('four')),
      p('five'),
      table(tr(td('six'), td('seven'))),
    )
    const at = (word, offset) => {
      let found = 0
      new Schema(editorContext.serializedSchema).nodeFromJSON(content).descendants((child, position) => {
        if (child.text === word) found = position + offset
      })
      return found
    }
    const insert = async (from, to) => {
      const { call, tool } = await setUp(source, content)
      const { output } = await call('execute-workflow/insert-content', {
        input: 'X',
        range: { from, to },
        format: 'shorthand',
      })
      return (
        output.error ??
        withoutIds((await tool('readDocument', {}, { format: 'shorthand' })).output.content)
          .split('\n\n')
          .slice(0, 2)
          .join('|')
      )
    }
    expect(await insert(at('one', 1), at('two', 2))).toBe('- oXo\n  - three\n- four|five')
    expect(await insert(at('three', 2), at('four', 2))).toBe('- one\n  - two\n  - thXur|five')
    expect(await insert(at('two', 1), at('five', 1))).toMatch(/^- one\n {2}- tXive\|/)
    expect(await insert(at('six', 1), at('seven', 1))).toContain('table cell')
    expect(await insert(at('five', 1), at('six', 1))).toContain('table cell')
  })

  test('an operation that fails leaves no trace, be it malformed or against the schema', async () => {
    const { tool, hashes, stored } = await setUp(source, paragraphs('a', 'b'))
    const [target] = await hashes()
    const wrong = [
      { type: 'paragraph', text: 'x' },
      { type: 'paragraph', content: 'x' },
      { type: 'paragraph', content: { type: 'text', text: 'x' } },
      node('blockquote', undefined, node('nothing')),
    ]
    const operations = [
      ...wrong.map((one) => ({ type: 'replace', target, content: [one] })),
      { type: 'insertAfter', target, content: 'x' },
    ]
    const { output } = await tool('tiptapEdit', { operations })
    expect(output.operationResults.map(({ success }) => success)).toEqual([false, false, false, false, true])
    expect(textsOf(stored())).toEqual(['a', 'x', 'b'])
  })

  describe('tracked changes', () => {
    const pieces = (block) =>
      block.content.map(({ text, marks = [] }) =>
        [text, marks.find(({ type }) => type === 'suggestion')?.attrs.type].filter(Boolean).join(':'),
      )

    test('keep the old words, and a later read and edit see the new ones', async () => {
      const { tool, hashes, stored } = await setUp(source, paragraphs('Take the ferry at six'))
      const replace = async (content) =>
        tool(
          'tiptapEdit',
          { operations: [{ type: 'replace', target: (await hashes(tracking))[0], content }] },
          tracking,
        )
      await replace('**Take** the boat at six today')
      expect(pieces(stored().content[0])).toEqual([
        'Take:markChange',
        ' the ',
        'ferry:replaceDeletion',
        'boat:replaceInsertion',
        ' at six',
        ' today:add',
      ])
      const [gone, come] = stored()
        .content[0].content.slice(2, 4)
        .map(({ marks }) => marks[0].attrs)
      expect(come).toMatchObject({ id: gone.id, userId: 'ai', userMetadata: { name: 'AI' } })
      expect((await tool('readDocument', {}, { ...tracking, format: 'shorthand' })).output.content).toMatch(
        /\] \*\*Take\*\* the boat at six today$/,
      )
      await replace('**Take** the boat at ten')
      expect(pieces(stored().content[0]).slice(2)).toEqual([
        'ferry:replaceDeletion',
        'boat:replaceInsertion',
        ' at ',
        'six:replaceDeletion',
        'ten:replaceInsertion',
      ])
    })

    test('of one call keep their order, and build on each other', async () => {
      const { tool, hashes, stored } = await setUp(source, paragraphs('a', 'b'))
      const [a, b] = await hashes()
      const operations = [
        ...['A', 'B', 'C'].map((content) => ({ type: 'insertAfter', target: a, content })),
        ...['# first', '## second'].map((content) => ({ type: 'replace', target: b, content })),
        { type: 'insertBefore', target: b, content: 'before' },
        { type: 'insertAfter', target: b, content: 'after' },
      ]
      expect((await tool('tiptapEdit', { operations }, tracking)).output.success).toBe(true)
      expect(textsOf(stored()).filter((text) => text !== 'b')).toEqual([
        'a',
        'A',
        'B',
        'C',
        'before',
        'second',
        'after',
      ])
      expect(textsOf(stored())).toContain('b')
    })

    test('let the proofreader find the text that a read shows', async () => {
      const { tool, hashes, stored } = await setUp(source, paragraphs('Take the ferry at six'))
      const fix = async (find, replace) =>
        (
          await tool(
            'proofreader',
            { operations: [{ target: (await hashes(tracking))[0], find, replace }] },
            { ...tracking, format: 'shorthand' },
          )
        ).output.success
      expect([await fix('ferry', 'boat'), await fix('ferry', 'bus'), await fix('the boat at', 'the ship at')]).toEqual([
        true,
        false,
        true,
      ])
      expect(textsOf(stored())).toEqual(['Take the ferryship at six'])
    })

    test('mark whole nodes, and refuse what the schema cannot track', async () => {
      const { tool, hashes, stored } = await setUp(
        source,
        doc(p('a'), node('horizontalRule'), p(marked('b', 'code')), p('c')),
      )
      const [a, rule, code, c] = await hashes()
      const operations = [
        { type: 'insertAfter', target: a, content: 'new' },
        { type: 'delete', target: rule },
        { type: 'replace', target: code, content: '`x`' },
        { type: 'replace', target: c, content: '# c' },
      ]
      const { output } = await tool('tiptapEdit', { operations }, tracking)
      expect(output.operationResults.map(({ success }) => success)).toEqual([true, true, false, true])
      expect(stored().content.map(({ type, attrs }) => `${type} ${attrs?.suggestionType ?? ''}`.trim())).toEqual([
        'paragraph',
        'paragraph add',
        'horizontalRule delete',
        'paragraph',
        'paragraph replaceDeletion',
        'heading replaceInsertion',
      ])
      expect(textsOf(stored())).toEqual(['a', 'new', '', 'b', 'c', 'c'])
    })
  })

  test('version 4 has its own envelope, with no document while nothing changes', async () => {
    const { call } = await setUp(source)
    const v4 = {
      experimental_documentOptions: undefined,
      document: source === 'cloud' ? { type: 'cloud', id: 'doc' } : { type: 'inline', content: TRIP },
      user: 'ai',
      format: 'shorthand',
    }
    const read = await call('/v4/execute-tool', { ...v4, tool: { name: 'tiptapRead', input: { from: 1 } } })
    expect(read).toMatchObject({
      tool: { name: 'tiptapRead', output: { success: true } },
      docChanged: false,
      document: null,
    })
    const operations = [{ target: /#(\w+)/.exec(read.tool.output.content)[1], find: 'six', replace: 'ten' }]
    expect(
      textsOf(
        (await call('/v4/execute-tool', { ...v4, tool: { name: 'proofread', input: { operations } } })).document,
      )[1],
    ).toBe('Take the ferry at ten.')
  })
})

describe('on a collaborative document', () => {
  test('threads carry their metadata, and are marked in the text', async () => {
    const { call, tool, hashes, server, stored } = await setUp('cloud')
    const [title, text] = await hashes()
    const data = {
      experimental_commentsOptions: { threadData: { source: 'ai' }, commentData: { tone: 'kind' } },
      format: 'shorthand',
    }
    const made = await tool(
      'editThreads',
      {
        operations: [
          { type: 'createThread', target: text, find: 'ferry', content: 'Which?' },
          { type: 'resolveThread', threadId: 'none' },
          { type: 'createThread', nodeHash: title, content: 'Title' },
        ],
      },
      data,
    )
    expect(made.output.operations).toMatchObject([
      { type: 'createThread', success: true },
      { success: false, threadId: 'none' },
      { success: true },
    ])
    const { threadId } = made.output.operations[0]
    await call('execute-workflow/threads', {
      ...data,
      input: {
        operations: [
          { type: 'createComment', threadId, content: 'Please clarify.' },
          { type: 'resolveThread', threadId },
        ],
      },
    })
    const { output } = await tool('getThreads', { from: 0 }, { format: 'shorthand' })
    expect(output).toMatchObject({ totalThreadCount: 2, threadRange: [0, 2] })
    expect(output.threads[0]).toMatchObject({
      nodeRange: [1, 2],
      content: '**ferry**',
      data: { source: 'ai' },
      resolvedAt: expect.any(String),
      comments: [{ userId: 'ai-assistant' }, { content: 'Please clarify.' }],
    })
    expect((await call('read/threads', { format: 'json' })).output.threads[1].content).toEqual([h(1, 'Trip')])
    expect(server.ydoc('doc').getArray('__tiptapcollab__threads').toJSON()[0].comments[1].data).toMatchObject({
      tone: 'kind',
    })
    expect(JSON.stringify(stored())).toContain(threadId)
  })

  test("a person's change since the read is not overwritten, and the error has their text", async () => {
    const { tool, hashes, peer, stored } = await setUp('cloud', paragraphs('mine'))
    const [[target], other] = [await hashes(), { experimental_documentOptions: { documentId: 'doc', userId: 'other' } }]
    peer.fragment.get(0).get(0).insert(4, ' now')
    await peer.settled()
    await until(async () =>
      expect((await tool('readDocument', {}, other)).output.content).toMatchObject([p('mine now')]),
    )
    const { output } = await tool('tiptapEdit', { operations: [{ type: 'replace', target, content: 'x' }] })
    expect([output.operationResults[0].error, textsOf(stored())]).toEqual([
      expect.stringContaining('mine now'),
      ['mine now'],
    ])
  })

  test('a field is its own document, and an empty one can be read and written', async () => {
    const { tool, peer, stored } = await setUp('cloud')
    const title = { experimental_documentOptions: { documentId: 'doc', field: 'title' } }
    expect((await tool('tiptapRead', { from: 0 }, title)).output).toMatchObject({ totalNodeCount: 0, content: [] })
    expect(
      (await tool('tiptapEdit', { operations: [{ type: 'replace', target: 'abcdefg', content: 'x' }] }, title))
        .docChanged,
    ).toBe(false)
    await tool('tiptapEdit', { operations: [{ type: 'replace', target: 'doc', content: 'Name' }] }, title)
    await until(() => expect(peer.ydoc.getXmlFragment('title').toString()).toBe('<paragraph>Name</paragraph>'))
    expect(stored()).toMatchObject(TRIP)
  })

  test("an empty document has an empty editor's positions", async () => {
    const { call, stored } = await setUp('cloud', null)
    expect((await call('read/read-selection', { range: { from: 1, to: 1 } })).output).toEqual({ isEmpty: true })
    expect((await call('read/read-document', { range: { from: 0, to: 2 } })).output).toEqual({
      success: true,
      content: [],
    })
    await call('execute-workflow/insert-content', { input: 'x', range: { from: 1, to: 1 }, format: 'shorthand' })
    expect(textsOf(stored())).toEqual(['x'])
  })

  test('a thread that is marked in several blocks covers them all', async () => {
    const { tool, hashes, peer } = await setUp('cloud', paragraphs('zero', 'one', 'two more'))
    const operations = [{ type: 'createThread', target: (await hashes())[1], content: 'Why?' }]
    const [{ threadId }] = (await tool('editThreads', { operations })).output.operations
    peer.fragment
      .get(2)
      .get(0)
      .format(0, 3, { inlineThread: { 'data-thread-id': threadId } })
    await until(async () =>
      expect((await tool('getThreads', {}, { format: 'shorthand' })).output.threads).toMatchObject([
        { nodeRange: [1, 3], content: 'one\n\ntwo' },
      ]),
    )
  })

  test('a destructive edit waits for a person, where an inline one is simply made', async () => {
    const operations = [{ type: 'replace', target: 'doc', content: 'x' }]
    const long = paragraphs('word '.repeat(600))
    expect(
      (await (await setUp('cloud', long)).tool('tiptapEdit', { operations })).output.operationResults[0].error,
    ).toContain('stet approve collab:doc')
    expect((await (await setUp('inline', long, { review: true })).tool('tiptapEdit', { operations })).docChanged).toBe(
      true,
    )
  })

  test('the same Idempotency-Key applies nothing twice', async () => {
    const { call, stored } = await setUp('cloud', paragraphs('a'))
    const body = {
      toolName: 'tiptapEdit',
      input: {
        operations: [
          { type: 'insertAfter', target: 'doc', content: 'b' },
          { type: 'delete', target: 'x' },
        ],
      },
    }
    const [first, second] = [
      await call('execute-tool', body, { 'idempotency-key': 'k' }),
      await call('execute-tool', body, { 'idempotency-key': 'k' }),
    ]
    expect([second, textsOf(stored())]).toEqual([first, ['a', 'b']])
  })

  test('readSelection gives what the configured user has selected', async () => {
    const { call, server } = await setUp('cloud', null)
    const peer = await joinAsPeer(server)
    seed(peer.fragment, paragraphs('one two'))
    const at = (index) =>
      Y.relativePositionToJSON(Y.createRelativePositionFromTypeIndex(peer.fragment.get(0).get(0), index))
    peer.awareness.setLocalState({ user: { id: 'u1' }, cursor: { anchor: at(4), head: at(7) } })
    const read = async (user) =>
      (
        await call('/v4/execute-tool', {
          experimental_documentOptions: undefined,
          document: { type: 'cloud', id: 'doc' },
          tool: { name: 'readSelection', config: { user } },
        })
      ).tool.output
    await until(async () => expect(await read('u1')).toMatchObject({ isEmpty: false, content: [p('two')] }))
    expect(await read('u2')).toEqual({ success: true, isEmpty: true })
  })
})

test.each([200, 201, 6000])('an answer with %i blocks arrives whole', async (count) => {
  const texts = Array.from({ length: count }, (_, i) => `"Färja" ${i} ${'⛴️🧭'.repeat(20)}`)
  const content = doc(...texts.map((text) => p(text)))
  const { send } = await setUp('inline', content)
  const response = await send('execute-tool', { editorContext, document: content, toolName: 'readDocument', input: {} })
  expect(response.headers.get('content-type')).toBe('application/json; charset=utf-8')
  const { output, ...rest } = await response.json()
  expect(rest).toEqual({ toolResult: output, docChanged: false, document: content })
  expect(output.content.map((block) => block.content[0].text)).toEqual(texts)
})
