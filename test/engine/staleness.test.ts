import { describe, expect, test } from 'vitest'
import { doc, h, li, node, p, paragraphs, table, td, tr, ul } from '../support/build.ts'
import { agentIn, bodyOf, folderWith, nextOf, open, revisionOf } from '../support/stet.ts'

describe('ids', () => {
  test('depend on content alone, not on key order, defaults or how text is cut', async () => {
    const idOf = async (block) => (await open(doc(block))).agent.id('a')
    const id = await idOf(node('heading', { level: 2, id: 'x' }, 'ab'))
    expect(
      await idOf({
        content: [
          { text: 'a', type: 'text' },
          { type: 'text', text: 'b' },
        ],
        attrs: { id: 'x', textAlign: null, level: 2 },
        type: 'heading',
      }),
    ).toBe(id)
    expect(await idOf(node('heading', { level: 3, id: 'x' }, 'ab'))).not.toBe(id)
  })

  test("stay good through its edits in earlier processes, and not through anyone else's", async () => {
    const folder = folderWith({ 'a.md': '| A | B |\n| - | - |\n| 1 | 2 |\n\nLast\n' })
    const fresh = (options = {}) => agentIn(folder, options, 'a.md')
    const [grid, last] = (await fresh().read({ format: 'json' })).blocks.map((block) => block.id)
    for (const [find, replace] of ['13', '24']) await fresh().run({ op: 'text.replace', target: grid, find, replace })
    await fresh().run({ op: 'block.replace', target: last, content: '> Quoted' })
    await fresh().run({ op: 'block.move', target: last, position: 'before', to: grid })
    expect(folder.text('a.md')).toBe('> Quoted\n\n| A | B |\n| - | - |\n| 3 | 4 |\n')

    expect((await fresh({ agent: 'other' }).refused({ op: 'block.delete', target: grid })).code).toBe('CONFLICT')
    folder.change('4', '5', 'a.md')
    await fresh().run({ op: 'text.replace', find: '3', replace: '6' })
    expect((await fresh().refused({ op: 'block.delete', target: grid })).code).toBe('CONFLICT')
  })

  test("stay good through the agent's own edits, also those it got from another process", async () => {
    const { folder, agent } = await open(doc(p('same'), p('same'), p('same'), ul(li('item'))))
    const ids = (await agent.read({ format: 'json' })).blocks.map((block) => block.id)
    await agent.run({ op: 'block.delete', target: ids[0] })
    await agent.run({ op: 'block.replace', target: ids[2], content: '> third' })
    await agent.run({ op: 'block.insert', target: ids[2], content: 'fourth' })
    expect((await agent.refused({ op: 'block.delete', target: ids[0] })).code).toBe('CONFLICT')
    const next = agentIn(folder)
    await next.run({ op: 'text.replace', find: 'item', replace: 'entry' })
    await next.run({ op: 'block.delete', target: ids[3] })
    expect(await next.shown()).toBe('same\n\n> third\n\nfourth')
  })

  test("after a person's edit, serve as a place and as the scope of a quote, and no more", async () => {
    const { folder, agent } = await open(paragraphs('ferry at six', 'bus at six'))
    const target = await agent.id('ferry')
    folder.change('ferry at', 'the big ferry at')
    await agent.run([
      { op: 'text.replace', target, find: 'six', replace: 'ten' },
      { op: 'block.insert', target, content: 'new' },
    ])
    await agent.read()
    for (const command of [
      { op: 'block.delete' },
      { op: 'text.replace', find: 'six', replace: 'x' },
      { op: 'text.replace', find: 't', replace: 'x', all: true },
    ]) {
      expect(await agent.refused({ ...command, target })).toMatchObject({
        code: 'CONFLICT',
        current: { text: 'the big ferry at ten' },
      })
    }
    expect(await agent.shown()).toBe('the big ferry at ten\n\nnew\n\nbus at six')
  })

  test('of a long list are the same after edits as in a fresh process', async () => {
    const { folder, agent } = await open(doc(ul(...Array.from({ length: 300 }, (_, i) => li(`item ${i}.`)))))
    const listId = async (reader) => /\[#(\w+)\]/.exec(await reader.read())[1]
    const seen = new Set([await listId(agent)])
    const [target, to] = [await agent.id('item 5.'), await agent.id('item 6.')]
    for (const command of [{ op: 'block.replace', content: 'x' }, { op: 'block.move', to }, { op: 'block.delete' }]) {
      await agent.run({ ...command, target })
      expect(await listId(agent)).toBe(await listId(agentIn(folder)))
      seen.add(await listId(agent))
    }
    expect(seen.size).toBe(4)
  })

  test('work again when the file is restored', async () => {
    const { folder, agent } = await open(paragraphs('a', 'b'))
    const target = await agent.id('b')
    await agent.run({ op: 'block.delete', target })
    folder.write(paragraphs('a', 'b'))
    await agent.run({ op: 'block.replace', target, content: 'c' })
    expect(folder.json()).toEqual(paragraphs('a', 'c'))
  })
})

describe('removing blocks that are not named', () => {
  const before = doc(h(1, 'A'), p('a1'), p('a2'), h(1, 'B'), p('b1'), h(1, 'C'))
  const rewrite = { op: 'section.replace', section: 'A', content: 'x' }

  test.each([
    ['added to', before.content.toSpliced(3, 0, p('new')), true],
    ['removed the end of', before.content.toSpliced(2, 1), true],
    ['joined the next one to', before.content.toSpliced(3, 1), true],
    ['edited outside', before.content.with(4, p('changed')), false],
    ['removed the section after', before.content.toSpliced(3, 2), false],
  ])('when a person has %s the section', async (_, content, conflicts) => {
    const { folder, agent } = await open(before)
    await agent.read()
    folder.write(doc(...content))
    if (conflicts) {
      expect((await agent.refused(rewrite)).code).toBe('CONFLICT')
      await agent.read({ section: 'C' })
      expect((await agent.refused(rewrite)).code).toBe('CONFLICT')
      await agent.read({ section: 'A' })
    }
    expect((await agent.run(rewrite)).changed).toBe(true)
  })

  test('a script that read nothing is not held back', async () => {
    const { folder, agent } = await open(before)
    await agent.run({ op: 'text.replace', find: 'b1', replace: 'b2' })
    folder.change('a1', 'changed')
    expect((await agent.run(rewrite)).changed).toBe(true)
  })

  test('a column is checked cell by cell', async () => {
    const { folder, agent } = await open(doc(table(tr(td('X'), td('Y')), tr(td('x1'), td('y1')))))
    const target = await agent.id('X')
    folder.change('y1', 'typed')
    expect((await agent.refused({ op: 'table.deleteColumn', target, column: 'Y' })).code).toBe('CONFLICT')
    expect((await agent.run({ op: 'table.deleteColumn', target, column: 'X' })).changed).toBe(true)
  })

  test('the check outlives the cache', async () => {
    const folder = folderWith({
      'doc.json': before,
      ...Object.fromEntries(Array.from({ length: 260 }, (_, i) => [`${i}.json`, paragraphs('x')])),
    })
    const agent = agentIn(folder)
    await agent.read()
    for (let i = 0; i < 260; i++) await agent.read({ document: `${i}.json` })
    folder.change('a1', 'changed')
    expect((await agent.refused(rewrite)).code).toBe('CONFLICT')
  })

  test('a revision holds in any process', async () => {
    const { folder, agent } = await open(before)
    const { revision } = await agent.run(
      { op: 'block.insert', content: 'end' },
      { revision: revisionOf(await agent.read()) },
    )
    await agentIn(folder).run(rewrite, { revision, mode: 'preview' })
    folder.change('a1', 'changed')
    expect(await agentIn(folder).refused(rewrite, { revision })).toMatchObject({
      code: 'CONFLICT',
      revision: revisionOf(await agentIn(folder).read()),
    })
    expect((await agent.refused(rewrite, { revision })).current).toMatchObject([{ text: 'changed' }])
  })
})

describe('cursors', () => {
  const texts = Array.from({ length: 150 }, (_, i) => `line ${i} fix`)

  test('work in another process, and keep their section and format', async () => {
    const { folder, agent } = await open(doc(h(1, 'A'), ...texts.map((text) => p(text)), h(1, 'B')))
    const first = await agent.read({ section: 'A', format: 'text', limit: 500 })
    const rest = await agentIn(folder).read({ cursor: nextOf(first) })
    expect(`${bodyOf(first)}\n\n${bodyOf(rest)}`).toBe(['A', ...texts].join('\n\n'))
  })

  test("survive the agent's own edits", async () => {
    const { agent } = await open(paragraphs(...texts))
    const first = await agent.read({ format: 'json', limit: 600 })
    const count = first.blocks.length
    await agent.run({ op: 'block.delete', target: first.blocks[1].id, through: await agent.id(texts[count]) })
    expect((await agent.read({ cursor: first.next })).blocks[0].node).toEqual(p(texts[count + 1]))
  })

  test('of a search skip nothing when its matches are fixed meanwhile', async () => {
    const { agent } = await open(paragraphs(...texts))
    const first = await agent.call('doc_search', { query: 'fix' })
    await agent.run(first.matches.map(({ id }) => ({ op: 'text.replace', target: id, find: 'fix', replace: 'done' })))
    const second = await agent.call('doc_search', { query: 'fix', cursor: first.next })
    expect([...first.matches, ...second.matches].map((match) => match.text)).toEqual(texts)
    expect(second.next).toBeUndefined()
  })

  test('of a listing and an outline cover everything', async () => {
    const names = texts.map((_, i) => `${100 + i}.json`)
    const agent = agentIn(
      folderWith(Object.fromEntries(names.map((name) => [name, doc(...texts.map((text) => h(1, text)))]))),
      { pageSize: 1500 },
      names[0],
    )
    const collect = async (get, key, cursor) => {
      const page = await get(cursor)
      expect(JSON.stringify(page).length).toBeLessThan(1500)
      return [...page[key], ...(page.next ? await collect(get, key, page.next) : [])]
    }
    expect(
      (await collect((cursor) => agent.call('doc_list', { cursor }), 'documents')).map((entry) => entry.document),
    ).toEqual(names)
    expect(
      (await collect((cursor) => agent.read({ view: 'outline', cursor }), 'headings')).map((heading) => heading.text),
    ).toEqual(texts)
  })
})

describe('an id vouches only for its own block', () => {
  test('not for what a person has nested under it', async () => {
    const unit = (...content) => node('blockContainer', { id: content[0].content[0].text }, ...content)
    const group = (...units) => node('blockGroup', undefined, ...units)
    const { folder, agent } = await open(doc(group(unit(p('parent')), unit(p('z')))))
    const target = await agent.id('parent')
    folder.write(doc(group(unit(p('parent'), group(unit(p('typed')))), unit(p('z')))))
    expect((await agent.refused({ op: 'block.delete', target })).code).toBe('CONFLICT')
  })

  test('not for the rest of its row', async () => {
    const { folder, agent } = await open(doc(table(tr(node('tableCell', undefined, p('a1'), p('a2')), td('other')))))
    const target = await agent.id('a1')
    folder.change('other', 'typed')
    for (const command of [{ op: 'table.deleteRow' }, { op: 'table.setCell', columnIndex: 2, content: 'x' }]) {
      expect((await agent.refused({ ...command, target })).code).toBe('CONFLICT')
    }
  })
})

test('moving a block to where it is changes nothing', async () => {
  const { agent } = await open(doc(ul(li('only'))))
  const to = (await agent.read({ format: 'json' })).blocks[0].id
  expect(await agent.run({ op: 'block.move', target: await agent.id('only'), to })).toMatchObject({ changed: false })
})
