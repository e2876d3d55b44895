/** Kinds of fault that comparable tools have, tried through a real client over stdio. */
import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { parse } from 'node:path'
import { Client } from '@modelcontextprotocol/sdk/client/index.js'
import { ListRootsRequestSchema } from '@modelcontextprotocol/sdk/types.js'
import { describe, expect, test } from 'vitest'
import { doc, h, li, marked, node, p, paragraphs, ul } from '../support/build.ts'
import { connect, runCli, STET, serve } from '../support/client.ts'
import { bodyOf, folderWith, nextOf, pretty, revisionOf } from '../support/stet.ts'

const replace = (find, text, more) => ({ op: 'text.replace', find, replace: text, ...more })

describe('documents', () => {
  test('what Markdown cannot express survives, by a quote and by a rewrite', async () => {
    const mention = node('mention', { id: 'u7', label: 'Ann', extra: { deep: [1] } })
    const json = {
      ...doc(
        node('callout', { tone: 'warm' }, p('Note')),
        p(mention, marked(' ships Monday', { type: 'glow', attrs: { dataId: 3 } })),
      ),
      attrs: { lang: 'en' },
      version: 'x',
    }
    const { folder, agent } = await serve(json)
    await agent.run(replace('Monday', 'Friday'))
    expect(folder.text()).toBe(pretty(json).replace('Monday', 'Friday'))
    await agent.run({ op: 'block.replace', target: 'doc', content: (await agent.read()).replace('Friday', 'Sunday') })
    expect(folder.text()).toBe(pretty(json).replace('Monday', 'Sunday'))
  })

  test('bytes outside the edit stay', async () => {
    const source =
      '\ufeff{ "n":1.0,"big":12345678901234567890,\r\n\t"doc" : {"content":[\n{"content":[{"text":"caf\\u00E9 \\/ Old line","type":"text"}] , "type":"paragraph"}],"type":"doc"}}  '
    const { folder, agent } = await serve(source)
    await agent.run(replace('Old', 'New'))
    expect(folder.text()).toBe(source.replace('Old', 'New'))
  })

  test('new text is taken literally', async () => {
    const { folder, agent } = await serve(paragraphs('Fee: TBD'))
    await agent.run(replace('TBD', '$$5 or $& "\\1" <b>'))
    expect(folder.json()).toEqual(paragraphs('Fee: $$5 or $& "\\1" <b>'))
  })

  test('text that a reader sees is found, by search and edit alike', async () => {
    const { folder, agent } = await serve(doc(p('The ', marked('north', 'bold'), ' gate'), p('It’s late')))
    for (const query of ['north gate', "It's late"])
      expect((await agent.call('doc_search', { query })).matches).toHaveLength(1)
    await agent.run([replace('north gate', 'north door'), replace("It's late", "It's early")])
    expect(folder.json()).toEqual(doc(p('The ', marked('north', 'bold'), ' door'), p('It’s early')))
    const error = await agent.refused(replace('nroth door', 'x'))
    expect(error.code).toBe('NOT_FOUND')
    expect(error.nearest[0]).toEqual({ id: await agent.id('door'), text: 'The north door' })
  })

  test('the wrong target is never edited', async () => {
    const json = doc(h(1, 'Trip'), p('Pay now.'), h(2, 'Café'), p('Pay later.'), h(2, 'End'))
    const { folder, agent } = await serve(json)
    expect(await agent.refused(replace('Pay', 'x'))).toMatchObject({
      code: 'AMBIGUOUS',
      matches: [
        { id: await agent.id('now'), text: 'Pay now.' },
        { id: await agent.id('later'), text: 'Pay later.' },
      ],
    })
    expect(await agent.refused(replace('', 'x'))).toMatchObject({ code: 'INVALID_ARGUMENT', argument: 'find' })
    expect((await agent.refused({ op: 'section.append', section: 'Cafés', content: 'x' })).nearest[0].text).toBe(
      'Trip > Café',
    )
    expect(folder.json()).toEqual(json)
    await agent.run({ op: 'section.append', section: 'Cafe\u0301', content: 'Tea.' })
    expect(folder.json().content).toEqual(json.content.toSpliced(4, 0, p('Tea.')))
  })

  test('offsets do not drift past things that are not text', async () => {
    const json = doc(
      p(
        '🙂 Ask ',
        node('image', { src: 'a.png' }),
        node('hardBreak'),
        node('mention', { label: 'rental' }),
        ' about rent',
      ),
    )
    const { folder, agent } = await serve(json)
    await agent.run(replace('rent', 'fees'))
    expect(folder.text()).toBe(pretty(json).replace('about rent', 'about fees'))
  })

  test('success is not reported for something else', async () => {
    const { folder, agent } = await serve(paragraphs('Keep me'))
    expect(await agent.refused(replace('Keep', 'x'), { append: true })).toMatchObject({
      code: 'INVALID_ARGUMENT',
      argument: 'append',
    })
    expect(await agent.refused(replace('Keep', 'x', { append: true }))).toMatchObject({
      argument: 'append',
      command: 0,
    })
    expect(await agent.refused([replace('Keep', 'Lose'), replace('absent', 'x')])).toMatchObject({
      code: 'NOT_FOUND',
      command: 1,
    })
    expect(await agent.run(replace('Keep', 'Keep'))).toEqual({
      changed: false,
      revision: revisionOf(await agent.read()),
      blocks: [],
    })
    expect(folder.json()).toEqual(paragraphs('Keep me'))
  })

  test('one write does not erase another', async () => {
    const { folder, agent } = await serve(paragraphs('ant', 'bee', 'cod'))
    await Promise.all(['ant', 'bee', 'cod'].map((word) => agent.run(replace(word, word.toUpperCase()))))
    expect(folder.json()).toEqual(paragraphs('ANT', 'BEE', 'COD'))

    const target = await agent.id('BEE')
    folder.change('BEE', 'A person wrote this')
    const error = await agent.refused({ op: 'block.replace', target, content: 'wasp' })
    expect(error).toMatchObject({ code: 'CONFLICT', current: { text: 'A person wrote this' } })
    await agent.run({ op: 'block.replace', target: error.current.id, content: 'wasp' })
    expect(folder.json()).toEqual(paragraphs('ANT', 'wasp', 'COD'))
  })
})

describe('long documents', () => {
  const sentences = Array.from(
    { length: 3000 },
    (_, i) => `Sentence number${i} of a long story that goes on and on, ünd so weiter, for ever.`,
  )

  test('a small edit has a small result, and the outline leads to a section', async () => {
    const { agent } = await serve(
      doc(...sentences.flatMap((text, i) => (i % 100 ? [p(text)] : [h(2, `Part ${i}`), p(text)]))),
    )
    const result = await agent.run(replace('number1500', 'N'))
    expect(JSON.stringify(result).length).toBeLessThan(300)
    const { headings } = await agent.read({ view: 'outline' })
    expect(headings).toHaveLength(30)
    expect(await agent.read({ section: headings[15].id })).toContain(`[#${result.blocks[0].id}] Sentence N of`)
  })

  test.each([
    ['many blocks', paragraphs(...sentences)],
    ['one list', doc(ul(...sentences.map((text) => li(text))))],
    ['one paragraph', paragraphs(sentences.join(' '))],
  ])('pages of %s hold everything once, within the limit', async (_, json) => {
    const { agent } = await serve(json, ['--page-size', '8000'])
    for (const format of ['shorthand', 'json']) {
      const numbers = []
      let cursor: string | undefined
      do {
        const page = await agent.read(cursor ? { cursor } : { format })
        const text = format === 'json' ? JSON.stringify(page) : page
        expect(Buffer.byteLength(text)).toBeLessThanOrEqual(8000)
        expect(text.split('\n').length).toBeLessThan(256)
        numbers.push(...[...text.matchAll(/number(\d+)/g)].map((match) => Number(match[1])))
        cursor = format === 'json' ? page.next : nextOf(page)
      } while (cursor)
      expect(numbers).toEqual([...sentences.keys()])
    }
  })
})

describe('clients', () => {
  test('arguments in the wrong shape are decoded', async () => {
    const { folder, agent } = await serve(paragraphs('a a 5 gone'))
    const commands = [
      replace('a', '[1]', { occurrence: '2', all: 'false', target: '', section: null, mark: null }),
      replace(5, 6),
      replace(' gone', ''),
    ]
    const result = await agent.call('doc_execute', {
      document: 'doc.json',
      commands: JSON.stringify(commands),
      revision: '',
      mode: null,
    })
    expect(folder.json()).toEqual(paragraphs('a [1] 6'))
    for (const token of [result.revision, result.changeId, result.blocks[0].id]) expect(token).toMatch(/^[a-z]/)
    expect(bodyOf(await agent.read({ limit: '500', cursor: '', format: 'text' }))).toBe('a [1] 6')
    expect((await agent.call('doc_list', { query: '' })).documents).toHaveLength(1)
    expect(await agent.refused({ op: 'text.replace', find: 'a', replace: null })).toMatchObject({ argument: 'replace' })
  })

  test('the tool list is plain enough for strict clients', async () => {
    const { agent } = await serve(paragraphs('a'))
    const { tools } = await agent.client.listTools()
    expect(tools.map((tool) => [tool.name, tool.annotations.readOnlyHint])).toEqual([
      ['doc_list', true],
      ['doc_read', true],
      ['doc_search', true],
      ['doc_describe', true],
      ['doc_execute', false],
      ['thread_read', true],
      ['thread_edit', false],
      ['proofread_check', true],
      ['proofread_apply', false],
    ])
    const check = (schema, depth) => {
      expect(['type', 'description', 'enum', 'properties', 'items', 'required']).toEqual(
        expect.arrayContaining(Object.keys(schema)),
      )
      expect(schema.type).toEqual(expect.any(String))
      expect(depth).toBeLessThan(5)
      if (schema.type === 'array') check(schema.items, depth + 1)
      for (const property of Object.values(schema.properties ?? {})) check(property, depth + 1)
    }
    for (const tool of tools) {
      check(tool.inputSchema, 0)
      expect(tool).not.toHaveProperty('outputSchema')
      expect(tool.description.length).toBeLessThanOrEqual(2048)
    }
    const execute = tools[4]
    const named = execute.description.match(/\b[a-z]+\.[a-z]\w+/g)
    expect((await agent.call('doc_describe')).commands.map(({ op }) => op)).toEqual(expect.arrayContaining(named))
    for (const op of ['text.replace', 'block.insert', 'section.move', 'table.setCell', 'history.undo'])
      expect(execute.description).toContain(op)
    expect(agent.client.getInstructions().length).toBeLessThanOrEqual(2048)
  })

  test('a result is all in its text', async () => {
    const { agent } = await serve(paragraphs('Hello'))
    expect(await agent.read()).toMatch(/^<!-- stet revision=r\w+ blocks=1-1\/1 -->\n\[#[a-z]{7}\] Hello$/)
    expect(await agent.refusal('doc_read', { document: 'dco.json' })).toMatchObject({
      code: 'NOT_FOUND',
      nearest: ['doc.json'],
    })
  })
})

describe('start-up and exit', () => {
  const top = parse(process.cwd()).root

  test('started in /, it expands ~ and keeps its folder whatever roots the client has', async () => {
    const home = folderWith({ 'notes/doc.json': paragraphs('a') })
    const client = new Client({ name: 'e2e', version: '1' }, { capabilities: { roots: { listChanged: true } } })
    client.setRequestHandler(ListRootsRequestSchema, () => ({ roots: [{ uri: 'file:///elsewhere' }] }))
    const agent = await connect(['~/notes'], { client, cwd: top, env: { HOME: home.root, USERPROFILE: home.root } })
    await client.sendRootsListChanged()
    await agent.run(replace('a', 'b'))
    await agent.run({ op: 'doc.create' }, { document: 'new.json' })
    expect(home.json('notes/doc.json')).toEqual(paragraphs('b'))
    expect(home.json('notes/new.json')).toEqual(doc(p()))
  })

  test('started in / with no folder, it refuses to serve everything', () => {
    expect(runCli(['mcp'], { cwd: top })).toMatchObject({
      status: 2,
      stdout: '',
      stderr: expect.stringContaining('Name the folder'),
    })
  })

  test('when stdin closes, a pending write finishes and the process exits', async () => {
    const folder = folderWith({ 'doc.json': paragraphs('a') })
    const server = spawn(process.execPath, [STET, 'mcp', folder.root], { stdio: ['pipe', 'ignore', 'inherit'] })
    const messages = [
      {
        id: 1,
        method: 'initialize',
        params: { protocolVersion: '2025-06-18', capabilities: {}, clientInfo: { name: 'raw', version: '1' } },
      },
      { method: 'notifications/initialized' },
      {
        id: 2,
        method: 'tools/call',
        params: { name: 'doc_execute', arguments: { document: 'doc.json', commands: [replace('a', 'b')] } },
      },
    ]
    server.stdin.end(messages.map((message) => `${JSON.stringify({ jsonrpc: '2.0', ...message })}\n`).join(''))
    expect(await once(server, 'exit')).toEqual([0, null])
    expect(folder.json()).toEqual(paragraphs('b'))
  })
})
