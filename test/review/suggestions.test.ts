import { describe, expect, test } from 'vitest'
import { declareSchema } from '../../src/document/schema/declared.ts'
import { doc, li, node, p, paragraphs, table, td, tr, ul } from '../support/build.ts'
import { documentIn, STORES } from './stores.ts'

const replace = (find, text, more) => ({ op: 'text.replace', find, replace: text, ...more })
const suggest = { mode: 'suggest' }

describe.each(STORES)('in a %s document', (store) => {
  test('a rewrite becomes separate suggestions that are decided one by one, in any order', async () => {
    const { agent, stored } = await documentIn(
      store,
      paragraphs('Teh ferry leaves at sicks today.', 'It go slow.', 'The north gate'),
    )
    const before = stored()
    const rewrite = {
      op: 'block.replace',
      target: 'doc',
      content: 'The ferry leaves at six today.\n\nIt goes slow.\n\nThe south door',
      reason: 'Typos',
    }
    const result = await agent().run(rewrite, suggest)
    expect(result).toMatchObject({ changed: false, review: expect.stringContaining('stet review') })
    expect(stored()).toBe(before)
    const listed = await agent().suggestions()
    expect(listed.map(({ before, after, reason, status }) => [before, after, reason, status])).toEqual(
      [
        ['Teh', 'The'],
        ['sicks', 'six'],
        ['go', 'goes'],
        ['north gate', 'south door'],
      ].map((change) => [...change, 'Typos', 'pending']),
    )
    for (const index of [2, 1]) await agent().run({ op: 'suggestion.accept', id: result.suggestionIds[index] })
    await agent().run([
      { op: 'suggestion.reject', id: result.suggestionIds[3] },
      { op: 'suggestion.accept', all: true },
    ])
    expect(await agent().shown()).toBe('The ferry leaves at six today.\n\nIt goes slow.\n\nThe north gate')
    expect((await agent().suggestions()).map(({ status, decidedBy }) => `${status} ${decidedBy}`)).toEqual([
      ...Array(3).fill('accepted tester'),
      'rejected tester',
    ])
    expect((await agent().refused({ op: 'suggestion.accept', id: result.suggestionIds[3] })).code).toBe('CONFLICT')
  })

  test('parts that only make sense together stay together', async () => {
    const { agent } = await documentIn(
      store,
      doc(p('Before lunch we swim. After lunch we sleep.'), table(tr(td('a')), tr(td('b')))),
    )
    const one = agent()
    const commands = [
      { op: 'block.replace', target: await one.id('swim'), content: 'Before lunch we swim.\n\nAfter lunch we sleep.' },
      { op: 'table.addColumn', target: await one.id('b'), cells: ['c', 'd'], reason: 'Wider' },
    ]
    await one.run(commands, suggest)
    expect((await one.suggestions()).map(({ reason }) => reason).sort()).toEqual(['Wider', undefined])
  })

  test('items that go to a new list leave and arrive in one suggestion', async () => {
    const { agent } = await documentIn(store, doc(ul(li('one'), li('two'), li('three'))))
    const one = agent()
    const command = { op: 'block.replace', target: await one.id('two'), content: '## Many other words here' }
    const { suggestionIds } = await one.run(command, suggest)
    expect(suggestionIds).toHaveLength(1)
    await one.run({ op: 'suggestion.accept', id: suggestionIds[0] })
    expect(await one.shown()).toBe('- one\n\n## Many other words here\n\n- three')
  })

  test('a read shows them in place, and can still be written back', async () => {
    const { agent } = await documentIn(store, paragraphs('a sea', 'land'))
    const one = agent()
    const [id] = (await one.run(replace('a sea', 'a calm sea', { reason: 'x -->\n# y' }), suggest)).suggestionIds
    const page = await one.read()
    expect(page).toContain(` a sea\n<!-- stet suggestion=${id} by test-agent: a {+calm +}sea (x -> # y) -->\n\n`)
    expect((await one.run({ op: 'block.replace', target: 'doc', content: page })).changed).toBe(false)
    expect(await one.refused(replace('calm sea', 'rough sea'), suggest)).toMatchObject({
      code: 'CONFLICT',
      suggestionId: id,
    })
  })

  test('one that no longer fits says so, and the others still apply', async () => {
    const { agent, edit } = await documentIn(store, paragraphs('The ferry is at six.', 'The bus is at one.'))
    const [stale] = (await agent().run([replace('six', 'ten'), replace('one', 'two')], suggest)).suggestionIds
    await edit('six', 'nine')
    await edit('The bus', 'The night bus')
    expect((await agent().suggestions()).map(({ status }) => status)).toEqual(['stale', 'pending'])
    expect(await agent().refused({ op: 'suggestion.accept', id: stale })).toMatchObject({
      code: 'CONFLICT',
      current: 'The ferry is at nine.',
    })
    expect((await agent().run({ op: 'suggestion.accept', all: true })).warnings).toEqual([
      expect.stringContaining(stale),
    ])
    expect(await agent().shown({ format: 'text' })).toBe('The ferry is at nine.\n\nThe night bus is at two.')
  })

  test('under --review every edit is a suggestion, and no batch gets one applied', async () => {
    const { agent, stored, name } = await documentIn(store, paragraphs('old'), { review: true, approve: 'none' })
    const before = stored()
    const [id] = (await agent().run(replace('old', 'new'), { mode: 'apply' })).suggestionIds
    for (const commands of [{ op: 'suggestion.accept', id }, [{ op: 'suggestion.reject', id }, replace('old', 'x')]]) {
      expect((await agent().refused(commands)).code).toBe('APPROVAL_REQUIRED')
    }
    expect((await agent().refused({ op: 'doc.rename', to: `other-${name}` })).code).toBe('COMMAND_UNAVAILABLE')
    expect(stored()).toBe(before)
    await agent({ agent: '' }).run({ op: 'suggestion.accept', id })
    expect(await agent().shown()).toBe('new')
  })

  test('decided ones are kept within a bound', async () => {
    const { agent } = await documentIn(store, paragraphs(...Array.from({ length: 230 }, (_, i) => `old ${i}`)))
    expect((await agent().run(replace('old', 'new', { all: true }), suggest)).suggestionIds).toHaveLength(230)
    await agent().run({ op: 'suggestion.reject', all: true })
    expect(await agent().suggestions()).toHaveLength(200)
  })

  test('fixes stand alone, keep out of code, and can be suggested', async () => {
    const { agent } = await documentIn(
      store,
      doc(
        p('teh cat and teh ', { type: 'text', text: 'teh', marks: [{ type: 'code' }] }),
        node('codeBlock', undefined, 'recieve'),
      ),
    )
    const fixes = [
      {
        find: 'teh',
        occurrence: 2,
        replace: 'the',
        kind: 'spelling',
        message: 'Second',
        rule: 'x',
        replacements: ['the'],
      },
      { find: 'teh', occurrence: 1, replace: 'The', reason: 'First' },
      { find: 'teh cat', replace: 'x' },
      { find: 'recieve', replace: 'receive' },
      { find: 'cat' },
    ]
    const { results } = await agent().fix(fixes, suggest)
    expect(results.map(({ success, error }) => error?.code ?? success)).toEqual([
      true,
      true,
      'CONFLICT',
      'NOT_FOUND',
      'INVALID_ARGUMENT',
    ])
    expect((await agent().suggestions()).map(({ reason }) => reason)).toEqual(['Second', 'First'])
    expect(await agent().fix(fixes)).toMatchObject({ changed: true, changeId: expect.any(String) })
    expect(await agent().shown({ format: 'text' })).toBe('The cat and the teh\n\nrecieve')
  })
})

describe.each(STORES)('the history of a %s document', (store) => {
  test('undo and redo walk back and forth, from any process', async () => {
    const { agent, stored } = await documentIn(store, paragraphs('one'))
    const versions = [stored()]
    for (const command of [replace('one', 'two'), { op: 'block.insert', content: '- three' }]) {
      await agent().run(command, { reason: 'Why not' })
      versions.push(stored())
    }
    for (const [op, version] of [
      ['undo', 1],
      ['undo', 0],
      ['redo', 1],
      ['redo', 2],
      ['undo', 1],
      ['undo', 0],
      ['redo', 1],
    ]) {
      await agent().run({ op: `history.${op}` })
      expect(stored()).toBe(versions[version])
    }
    const { changes } = await agent().read({ view: 'history' })
    expect(changes.at(-1)).toMatchObject({
      user: 'tester',
      agent: 'test-agent',
      reason: 'Why not',
      diff: expect.stringContaining('[-one-]{+two+}'),
    })
    expect(changes.at(-2).undone).toBe(true)
    expect((await agent({ agent: 'another' }).refused({ op: 'history.undo' })).code).toBe('NOT_FOUND')
  })

  test('undo keeps what a person wrote afterwards, or says what is in the way', async () => {
    const { agent, edit } = await documentIn(store, paragraphs('The ferry is at six.', 'End.'))
    const first = await agent().run(replace('six', 'ten'))
    await agent().run({ op: 'block.insert', content: 'Added.' })
    await edit('The ferry', 'The big ferry')
    await edit('Added.', 'Added, and mine.')
    expect(await agent().refused({ op: 'history.undo' })).toMatchObject({
      code: 'CONFLICT',
      current: 'Added, and mine.',
    })
    await agent().run({ op: 'history.undo', changeId: first.changeId })
    expect(await agent().shown()).toBe('The big ferry is at six.\n\nEnd.\n\nAdded, and mine.')
    await agent().run({ op: 'history.redo', changeId: first.changeId })
    expect(await agent().shown()).toContain('ten')
  })

  test('restore goes back to just after a change', async () => {
    const { agent, stored } = await documentIn(store, paragraphs('a'))
    const { changeId } = await agent().run(replace('a', 'b'))
    const wanted = stored()
    for (const command of [replace('b', 'c'), { op: 'block.insert', content: '# d' }, replace('d', 'e')])
      await agent().run(command)
    await agent().run({ op: 'history.restore', changeId })
    expect(stored()).toBe(wanted)
  })

  test.each([{}, suggest])('a repeated key returns the first result and writes nothing, with %j', async (mode) => {
    const { agent, stored } = await documentIn(store, paragraphs('a'))
    const send = () => agent().run({ op: 'block.insert', content: 'b' }, { idempotencyKey: 'k1', ...mode })
    const [first, after] = [await send(), stored()]
    expect(await send()).toEqual(first)
    expect([stored(), (await agent().suggestions()).length]).toEqual([after, mode.mode ? 1 : 0])
  })

  test('author attributes are filled where the schema declares them, and do not block an undo', async () => {
    const attrs = Object.fromEntries(
      ['createdBy', 'createdWith', 'lastEditedBy', 'lastEditedWith'].map((name) => [name, { default: null }]),
    )
    const declared = declareSchema({
      nodes: { doc: { content: 'paragraph+' }, paragraph: { content: 'text*', attrs }, text: {} },
    })
    const { agent } = await documentIn(
      store,
      doc(node('paragraph', { createdBy: 'ann' }, 'one and then two'), p('idle')),
      { declared },
    )
    const { changeId } = await agent().run(replace('one', 'ONE'))
    await agent({ user: 'bo' }).run([replace('two', 'TWO'), { op: 'block.insert', content: 'new' }])
    const edited = { lastEditedBy: 'bo', lastEditedWith: 'test-agent' }
    expect((await agent().nodes()).map((block) => block.attrs)).toEqual([
      { createdBy: 'ann', ...edited },
      undefined,
      { createdBy: 'bo', createdWith: 'test-agent', ...edited },
    ])
    await agent().run({ op: 'history.undo', changeId })
    expect(await agent().shown()).toBe('one and then TWO\n\nidle\n\nnew')
  })
})

test('the history of a live document is bounded', async () => {
  const { agent, server } = await documentIn('live', paragraphs('n0'))
  const one = agent()
  for (let n = 0; n < 110; n++) await one.run(replace(`n${n}`, `n${n + 1}`))
  expect(server.ydoc('doc').getMap('stet').size).toBe(100)
  expect((await one.read({ view: 'history' })).changes[0].diff).toContain('n110')
})

test("an item's first block changes its type together with the paragraph that must then precede it", async () => {
  const item = node('list_item', undefined, node('caption', undefined, 'Sea'))
  const one = (await documentIn('file', doc(node('bullet_list', undefined, item)))).agent()
  const target = /\[#(\w+)\] :::caption/.exec(await one.read())[1]
  await one.run({ op: 'block.replace', target, content: '```\ncode\n```' }, suggest)
  expect((await one.suggestions()).map(({ status }) => status)).toEqual(['pending'])
})
