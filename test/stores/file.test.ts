import {
  appendFileSync,
  chmodSync,
  existsSync,
  lstatSync,
  readdirSync,
  rmSync,
  statSync,
  symlinkSync,
  utimesSync,
} from 'node:fs'
import { describe, expect, test } from 'vitest'
import { doc, h, marked, node, p, paragraphs } from '../support/build.ts'
import { agentIn, folderWith, journalOf, open, pretty } from '../support/stet.ts'

const edit = { op: 'text.replace', find: 'old', replace: 'new' }

describe('files as people save them', () => {
  const layouts = {
    tabs: (json) => JSON.stringify(json, null, '\t'),
    'CRLF and a BOM': (json) => `\ufeff${JSON.stringify(json, null, 4).replaceAll('\n', '\r\n')}\r\n`,
    minified: (json) => JSON.stringify(json),
    'one line with spaces and escapes': (json) =>
      JSON.stringify(json)
        .replace(/([:,])(?=["{[\d])/g, '$1 ')
        .replaceAll('é', '\\u00e9'),
    'a wrapper': (json) => pretty({ meta: { type: 'doc', id: 'x' }, body: json }),
  }

  test.each(Object.entries(layouts))('new content follows %s', async (_, write) => {
    const { folder, agent } = await open(Buffer.from(write(doc(p('café old'), p(), p('gone')))))
    const [first, empty, last] = (await agent.read({ format: 'json' })).blocks.map((block) => block.id)
    await agent.run([
      { op: 'text.format', find: 'old', mark: 'bold' },
      { op: 'block.set', target: first, type: 'heading' },
      { op: 'text.insert', target: empty, content: 'né' },
      { op: 'block.delete', target: last },
      { op: 'block.insert', content: '> é', position: 'start' },
    ])
    expect(folder.text()).toBe(
      write(doc(node('blockquote', undefined, p('é')), h(1, 'café ', marked('old', 'bold')), p('né'))),
    )
  })

  test('a moved block keeps its own bytes', async () => {
    const odd = '{ "content" : [ {"text":"\\u0078","type":"text"} ], "attrs":{"n":1.50}, "type":"paragraph" }'
    const plain = JSON.stringify(p('y'))
    const { folder, agent } = await open(Buffer.from(`{"type":"doc","content":[${odd},${plain}]}`))
    await agent.run({ op: 'block.move', target: await agent.id('x'), to: await agent.id('y') })
    expect(folder.text()).toBe(`{"type":"doc","content":[${plain},${odd}]}`)
  })

  test('edits all over a long file land where they should', async () => {
    const texts = Array.from({ length: 600 }, (_, i) => `Paragraph n${i}x of a long file`)
    const { folder, agent } = await open({ before: 1, doc: paragraphs(...texts), after: 2 })
    for (let step = 0; step < 40; step++) {
      const index = (step * 131) % texts.length
      const target = await agent.id(texts[index])
      const text = `Step s${step}x ${'long '.repeat(step * 100)}end`
      await agent.run(
        [
          { op: 'block.replace', target, content: text },
          { op: 'block.insert', target, content: text },
          { op: 'block.delete', target },
        ][step % 3],
      )
      texts.splice(
        ...[
          [index, 1, text],
          [index + 1, 0, text],
          [index, 1],
        ][step % 3],
      )
    }
    expect(folder.text()).toBe(pretty({ before: 1, doc: paragraphs(...texts), after: 2 }))
  })
})

describe('which files are documents', () => {
  test('other JSON is neither listed nor searched', async () => {
    const folder = folderWith({
      'a.json': { meta: { title: 'From the wrapper' }, doc: paragraphs('word') },
      'sub/b.json': { type: 'manuscript', content: [node('chapter', undefined, p('word'))] },
      'message.json': { type: 'message', role: 'user', content: [{ type: 'text', text: 'word' }] },
      'sidebars.json': { docs: [{ type: 'doc', id: 'word' }] },
      'node_modules/c.json': paragraphs('word'),
      '.hidden/d.json': paragraphs('word'),
    })
    const agent = agentIn(folder)
    expect((await agent.call('doc_list')).documents).toEqual([
      { document: 'a.json', title: 'From the wrapper' },
      { document: 'sub/b.json', title: 'word' },
    ])
    const searched = async (document) =>
      (await agent.call('doc_search', { query: 'word', document })).matches.map((match) => match.document)
    expect([await searched(), await searched('sub'), await searched('*.json')]).toEqual([
      ['a.json', 'sub/b.json'],
      ['sub/b.json'],
      ['a.json'],
    ])
  })

  test('a file with several documents needs a field', async () => {
    const { folder, agent } = await open({ 'a/b': paragraphs('old'), list: [paragraphs('old')] })
    expect(await agent.refused(edit)).toMatchObject({
      code: 'AMBIGUOUS',
      matches: [{ field: '/a~1b' }, { field: '/list/0' }],
    })
    expect((await agent.refused(edit, { field: '/list/1' })).code).toBe('NOT_FOUND')
    await agent.run({ ...edit, replace: 'much longer' }, { field: '/a~1b' })
    await agent.run(edit, { field: '/list/0' })
    expect(folder.json()).toEqual({ 'a/b': paragraphs('much longer'), list: [paragraphs('new')] })
  })
})

describe('confinement', () => {
  test('no name, link or state folder leads outside', async () => {
    const outside = folderWith({ 'doc.json': paragraphs('old') })
    const { folder, agent } = await open(paragraphs('old'))
    symlinkSync(outside.path(), folder.path('link.json'))
    symlinkSync(outside.root, folder.path('door'))
    symlinkSync(outside.path('made.json'), folder.path('dangling.json'))
    const escapes = [
      outside.path(),
      `../${outside.root.split('/').at(-1)}/doc.json`,
      'link.json',
      'door/doc.json',
      'door/a/b.json',
      'dangling.json',
      '.stet/x.json',
    ]
    for (const name of escapes) {
      expect((await agent.refusal('doc_read', { document: name })).code, name).toBe('FORBIDDEN')
      expect((await agent.refused({ op: 'doc.create' }, { document: name })).code, name).toBe('FORBIDDEN')
      expect((await agent.refused({ op: 'doc.create', from: name }, { document: 'copy.json' })).code, name).toBe(
        'FORBIDDEN',
      )
      expect((await agent.refused([edit, { op: 'doc.rename', to: name }])).code, name).toBe('FORBIDDEN')
    }
    expect((await agent.call('doc_list')).documents).toHaveLength(1)
    symlinkSync(outside.root, folder.path('.stet'))
    expect((await agent.refused(edit)).code).toBe('FORBIDDEN')
    expect(readdirSync(outside.root)).toEqual(['doc.json'])
    expect([outside.json(), folder.json()]).toEqual([paragraphs('old'), paragraphs('old')])
  })

  test('serving a file does not serve its neighbours, and several roots keep their names apart', async () => {
    const [first, second] = [0, 1].map((n) =>
      folderWith({ 'doc.json': paragraphs(`in ${n}`), 'other.json': paragraphs('x') }),
    )
    const agent = agentIn(first, { roots: [first.path(), second.path()] })
    expect((await agent.refusal('doc_read', { document: 'other.json' })).code).toBe('FORBIDDEN')
    for (const { document, title } of (await agent.call('doc_list')).documents)
      expect(await agent.shown({ document })).toBe(title)
    expect((await agent.call('doc_search', { query: 'in' })).matches).toHaveLength(2)
  })

  test('an edit keeps a link and the mode, and a read-only file is refused', async () => {
    const { folder, agent } = await open(paragraphs('old'))
    symlinkSync('doc.json', folder.path('link.json'))
    chmodSync(folder.path(), 0o444)
    expect((await agent.refused(edit)).code).toBe('FORBIDDEN')
    chmodSync(folder.path(), 0o640)
    await agent.run(edit, { document: 'link.json' })
    expect([lstatSync(folder.path('link.json')).isSymbolicLink(), statSync(folder.path()).mode & 0o777]).toEqual([
      true,
      0o640,
    ])
    expect(statSync(folder.path('.stet/doc.json/journal.jsonl')).mode & 0o007).toBe(0)
    expect(folder.text('.stet/.gitignore')).toBe('*\n')
  })
})

describe('creating and renaming', () => {
  test('create makes folders, begins a batch, copies exactly and never overwrites', async () => {
    const { folder, agent } = await open(Buffer.from('\ufeff{"type":"doc" ,"content":[{"type":"odd"}]}'))
    const document = 'a/b/new.json'
    await agent.run({ op: 'doc.create', content: 'old' }, { document, mode: 'preview' })
    await agent.refused([{ op: 'doc.create', content: 'x' }, edit], { document })
    expect(readdirSync(folder.root)).toEqual(['doc.json'])
    await agent.run([{ op: 'doc.create', content: 'old' }, edit], { document })
    expect(folder.text(document)).toBe(pretty(paragraphs('new')))
    expect((await agent.refused({ op: 'doc.create' }, { document })).code).toBe('CONFLICT')
    expect(await agent.run({ op: 'doc.create', from: 'doc.json' }, { document: 'copy.json' })).toMatchObject({
      changed: true,
    })
    expect(folder.text('copy.json')).toBe(folder.text())
    await agent.run({ op: 'doc.create', nodes: [node('callout', { tone: 1 }, p('x'))] }, { document: 'own.json' })
    expect(folder.json('own.json')).toEqual(doc(node('callout', { tone: 1 }, p('x'))))
  })

  test('rename takes the history and the ids along, and never overwrites', async () => {
    const { folder, agent } = await open(paragraphs('old'))
    folder.write(paragraphs('taken'), 'taken.json')
    const target = await agent.id('old')
    expect((await agent.refused([edit, { op: 'doc.rename', to: 'taken.json' }])).code).toBe('CONFLICT')
    expect(await agent.run([edit, { op: 'doc.rename', to: 'sub/moved.json' }])).toMatchObject({
      changed: true,
      document: 'sub/moved.json',
    })
    expect(existsSync(folder.path())).toBe(false)
    await agent.run({ op: 'block.replace', target, content: 'newer' }, { document: 'sub/moved.json' })
    expect(journalOf(folder, 'sub/moved.json').filter((line) => line.done)).toHaveLength(2)
  })
})

describe('the journal', () => {
  const JOURNAL = '.stet/doc.json/journal.jsonl'

  test("an entry's splices lead back to the old bytes", async () => {
    const { folder, agent } = await open(paragraphs('an old one', 'old'))
    const before = folder.text()
    await agent.run({ ...edit, replace: 'brand néw', all: true })
    let bytes = Buffer.from(folder.text())
    for (const { at, removed, inserted } of journalOf(folder)[0].splices) {
      bytes = Buffer.concat([
        bytes.subarray(0, at),
        Buffer.from(removed, 'base64'),
        bytes.subarray(at + Buffer.byteLength(inserted, 'base64')),
      ])
    }
    expect(bytes.toString()).toBe(before)
  })

  test.each([
    ['a torn line', '{"version":1,"chan', false, []],
    ['an entry whose rename never happened', '{"version":1,"changeId":"cx"}\n', true, []],
    ['an entry that landed unconfirmed', '{"version":1,"changeId":"cx"}\n', false, ['cx']],
  ])('the next writer completes %s', async (_, tail, isPending, confirmed) => {
    const { folder, agent } = await open(paragraphs('old'))
    const first = await agent.run(edit)
    appendFileSync(folder.path(JOURNAL), tail)
    if (isPending) folder.write('half', '.stet/doc.json/cx.tmp')
    const last = await agent.run({ op: 'block.insert', content: 'x' })
    expect(journalOf(folder).map((line) => line.changeId ?? line.done)).toEqual(
      [first.changeId, ...confirmed, last.changeId].flatMap((id) => [id, id]),
    )
  })

  test.each([
    ['{"version":2,"done":"cx"}\n', 'newer Stet'],
    ['garbage\n', 'damaged'],
  ])('%j is reported and left as it is', async (content, problem) => {
    const { folder, agent } = await open(paragraphs('old'))
    folder.write(content, JOURNAL)
    expect(await agent.refused(edit)).toMatchObject({ code: 'STORE_FAILED', message: expect.stringContaining(problem) })
    expect([folder.text(JOURNAL), await agent.shown()]).toEqual([content, 'old'])
  })

  test('it is bounded', async () => {
    const { folder, agent } = await open(paragraphs('old'))
    folder.write(`${'x'.repeat(9_000_000)}\n{"version":1,"done":"cx"}\n`, JOURNAL)
    await agent.run(edit)
    expect(journalOf(folder)).toHaveLength(2)
    expect(existsSync(folder.path('.stet/doc.json/journal.1.jsonl'))).toBe(true)
  })
})

test('an old ticket from another machine does not block', async () => {
  const { folder, agent } = await open(paragraphs('old'))
  folder.write('', '.stet/doc.json/lock-00000000-1-00000000')
  utimesSync(folder.path('.stet/doc.json/lock-00000000-1-00000000'), 1, 1)
  await agent.run(edit)
  expect(readdirSync(folder.path('.stet/doc.json'))).toEqual(['journal.jsonl'])
})

test('outside changes are seen at once, also of the same size, and so is a removal', async () => {
  const { folder, agent } = await open(paragraphs('v0'))
  for (let version = 1; version < 10; version++) {
    folder.write(paragraphs(`v${version}`))
    expect(await agent.shown()).toBe(`v${version}`)
  }
  rmSync(folder.path())
  expect((await agent.refused(edit)).code).toBe('NOT_FOUND')
})
