/** Stored patches that meet later work which they do not overwrite, and would still spoil. */
import { describe, expect, test } from 'vitest'
import { doc, li, node, p, paragraphs, ul } from '../support/build.ts'
import { agentIn, folderWith, open } from '../support/stet.ts'
import { documentIn, STORES } from './stores.ts'

const replace = (find, text) => ({ op: 'text.replace', find, replace: text })
const suggest = { mode: 'suggest' }
const acceptAll = { op: 'suggestion.accept', all: true }
const statuses = async (agent) => (await agent.suggestions()).map(({ status }) => status)
const TABLE = '| A | B |\n| --- | --- |\n| a1 | b1 |'

describe.each(STORES)('in a %s document', (store) => {
  test('the same insertions suggested twice land once', async () => {
    const agent = (await documentIn(store, paragraphs('However we went to store.'))).agent()
    const commands = [
      replace('However', 'However,'),
      replace('to store', 'to the store'),
      { op: 'block.insert', content: 'Fin.' },
    ]
    for (const _ of [1, 2]) await agent.run(commands, suggest)
    await agent.run(acceptAll)
    expect((await agent.shown()).replace(/<!-- stet suggestion=\w+ stale .*\n/g, '')).toBe(
      'However, we went to the store.\n\nFin.',
    )
    expect(await statuses(agent)).toEqual([...Array(3).fill('accepted'), ...Array(3).fill('stale')])
  })

  test.each([
    ['We do not agree, sadly.', 'stale'],
    ['We do so agree.', 'stale'],
    ['We do agree, sadly.', 'pending'],
    ['We do concur.', 'pending'],
  ])('when a person writes %j, a suggested "not" is %s', async (text, status) => {
    const { agent, edit } = await documentIn(store, paragraphs('We do agree.'))
    await agent().run(replace('do agree', 'do not agree'), suggest)
    await edit('We do agree.', text)
    expect(await statuses(agent())).toEqual([status])
  })

  test('one process follows a thread through its own edit of a block that a person changed meanwhile', async () => {
    const { agent, edit } = await documentIn(store, paragraphs('Take the ferry at six', 'Other'))
    const one = agent()
    await one.comment({ op: 'createThread', find: 'the ferry', content: 'Which?' })
    await one.run(replace('Other', 'Another'))
    await edit('six', 'ten')
    await expect.poll(() => one.shown()).toContain('ten')
    await one.run(replace('the ferry', 'the late ferry'))
    expect(await agent().threads()).toMatchObject([{ quote: 'the late ferry' }])
  })

  test('undo does not double words that a person has put back', async () => {
    const { agent, edit } = await documentIn(store, paragraphs('It is very good.'))
    await agent().run(replace('very ', ''))
    await edit('It is good.', 'It is very good. Yes.')
    expect((await agent().refused({ op: 'history.undo' })).code).toBe('CONFLICT')
  })
})

test('undo does not double a block that a person has put back', async () => {
  const { folder, agent } = await open(paragraphs('First', 'Middle', 'Last'))
  await agent.run({ op: 'block.delete', target: await agent.id('Middle') })
  folder.write(paragraphs('First', 'Middle', 'Last', 'More'))
  expect((await agent.refused({ op: 'history.undo' })).message).toContain('already there')
})

test('a row does not go under other columns, but outlasts a reworded heading and cell', async () => {
  const { agent } = await open(TABLE)
  await agent.run({ op: 'table.addRow', target: await agent.id('a1'), cells: ['a2', 'b2'] }, suggest)
  await agent.run([replace('B', 'Bee'), replace('b1', 'b one')])
  expect(await statuses(agent)).toEqual(['pending'])
  await agent.run({ op: 'table.addColumn', target: await agent.id('a1'), cells: ['C', 'c1'] })
  await agent.run({ op: 'table.deleteColumn', target: await agent.id('a1'), column: 'A' })
  expect(await statuses(agent)).toEqual(['stale'])
})

test('a column that no longer reaches every row is stale as a suggestion, and in the way of an undo', async () => {
  const { agent } = await open(TABLE)
  const column = async (name) => ({ op: 'table.addColumn', target: await agent.id('a1'), cells: [name, 'x'] })
  const { changeId } = await agent.run(await column('C'))
  await agent.run(await column('D'), suggest)
  await agent.run({ op: 'table.addRow', target: await agent.id('a1'), cells: ['a2', 'b2', 'c2'] })
  expect(await statuses(agent)).toEqual(['stale'])
  expect((await agent.refused({ op: 'history.undo', changeId })).code).toBe('CONFLICT')
})

test('accepting all follows a block that an earlier suggestion rebuilds', async () => {
  const { agent } = await open('- a item\n- b item')
  await agent.run({ op: 'list.indent', target: await agent.id('b item') }, suggest)
  await agent.run(replace('b item', 'b thing'), suggest)
  await agent.run(acceptAll)
  expect(await agent.shown()).toBe('- a item\n  - b thing')
})

test('a new type and the content that it needs are one suggestion', async () => {
  const { agent } = await open('first part<br>and the rest')
  await agent.run(
    { op: 'block.replace', target: await agent.id('rest'), content: '```\nfirst part and the rest\n```' },
    suggest,
  )
  expect(await statuses(agent)).toEqual(['pending'])
})

test('a suggestion may carry along a fault that the document already has', async () => {
  const items = [p('one'), node('blockquote', null, p('two'))].map((block) => node('listItem', null, block))
  const { agent } = await open(doc(node('bulletList', null, ...items)))
  expect(await agent.read()).toContain('does not fit its schema')
  await agent.run([{ op: 'list.indent', target: await agent.id('two') }, replace('two', 'TWO')], suggest)
  await agent.run(acceptAll)
  expect(await statuses(agent)).not.toContain('stale')
  expect(await agent.shown()).toContain('TWO')
})

test('both halves of a move are one suggestion, also when its list goes too', async () => {
  const { agent } = await open('Top\n\nMiddle\n\n- first\n- second')
  const move = { op: 'block.move', target: await agent.id('first'), to: await agent.id('Top') }
  await agent.run([move, { op: 'list.outdent', target: await agent.id('second') }], suggest)
  expect(await statuses(agent)).toEqual(['pending'])
})

test('a repeated idempotencyKey waits for approval once', async () => {
  const agent = agentIn((await open(paragraphs('old'))).folder, { approve: 'all' })
  const send = () => agent.refused(replace('old', 'new'), { idempotencyKey: 'k' })
  const { approvalId } = await send()
  expect(await send()).toMatchObject({ code: 'APPROVAL_REQUIRED', approvalId })
})

describe('a suggestion lands only on its own words', () => {
  const MATTER = '---\ndraft: true\ntitle: x\n---\n\nText.\n'
  const DUE = 'The deposit is due within 30 days of signing. It is not paid back, whatever happens later on. '
  const BALANCE = 'The balance is due within 30 days of delivery. Late payments bear interest at the usual rate.\n'
  const TWICE =
    'The deposit is due within 30 days of the invoice date, by transfer. The balance is due within 30 days of the invoice date, in cash.\n'
  const RIGHTS = '| N | Read | Write |\n|-|-|-|\n| Ann | yes | no |\n| Bob | no | no |\n'
  const TASKS = '- [ ] Book the tickets\n- [ ] Pack boots\n'
  const undraft = { op: 'meta.set', values: { draft: false } }
  const mayRead = { op: 'table.setCell', at: 'Bob', column: 'Read', content: 'yes' }
  const tick = { op: 'block.set', at: 'Book', attrs: { checked: true } }
  const note = (find, content) => ({ op: 'text.addFootnote', find, content })
  const STALE = undefined

  test.each([
    [MATTER, undraft, MATTER.replace('title', 'comments: true\ntitle'), ['draft: true', 'draft: false']],
    [MATTER.replace('draft', 'comments: true\ndraft'), undraft, MATTER.replace('draft', 'comments'), STALE],
    ['Ann pays 30 euros. Bob pays 30 euros.\n', replace('Ann pays 30', 'Ann pays 45'), 'Bob pays 30 euros.\n', STALE],
    [DUE + BALANCE, replace('30 days of signing', '45 days of signing'), BALANCE, STALE],
    [DUE + BALANCE, replace('30 days of signing', '45 days of signing'), `${DUE.trim()}\n`, ['30', '45']],
    [RIGHTS, mayRead, '| N | Write |\n|-|-|\n| Ann | no |\n| Bob | no |\n', STALE],
    [RIGHTS, mayRead, '| N | Write | Read |\n|-|-|-|\n| Ann | no | yes |\n| Bob | no | no |\n', STALE],
    [RIGHTS, mayRead, RIGHTS.replace('Read', 'View'), ['Bob | no', 'Bob | yes']],
    [
      TWICE,
      replace('deposit is due within 30', 'deposit is due within 45'),
      TWICE.replaceAll('days', 'working days'),
      ['30', '45'],
    ],
    [
      RIGHTS.replace(/Read|Write/g, ''),
      { ...mayRead, column: undefined, columnIndex: 2 },
      RIGHTS.replace('Write', ''),
      ['Bob | no', 'Bob | yes'],
    ],
    [
      '```\nconst timeout = 30\n```\n',
      { ...replace('30', '45'), in: ['code'] },
      '```\nlet timeout = 30\n```\n',
      ['30', '45'],
    ],
    ['- [ ] 买火车票和地图\n', { ...tick, at: '火车' }, '- [ ] 先买火车票和地图\n', ['[ ]', '[x]']],
    [TASKS, tick, TASKS.replace('Book the tickets', 'Call the bank'), STALE],
    [TASKS, tick, TASKS.replace('the tickets', 'two seats'), ['[ ]', '[x]']],
    ['One.\n\nTwo.\n', note('One', 'Ours'), 'One.\n\nTwo.[^1]\n\n[^1]: Mine\n', STALE],
  ])('%j, %j, then %j', async (text, { at, ...command }, edited, change) => {
    const folder = folderWith({ 'a.md': text })
    const agent = agentIn(folder, {}, 'a.md')
    await agent.run({ ...command, ...(at && { target: await agent.id(at) }) }, suggest)
    folder.write(edited, 'a.md')
    const later = agentIn(folder, {}, 'a.md')
    expect(await statuses(later)).toEqual([change ? 'pending' : 'stale'])
    if (change) await later.run(acceptAll)
    expect(folder.text('a.md')).toBe(change ? edited.replace(...change) : edited)
  })

  test('two suggested footnotes have two labels', async () => {
    const folder = folderWith({ 'a.md': 'One.\n\nTwo.\n' })
    const agent = agentIn(folder, {}, 'a.md')
    for (const word of ['One', 'Two']) await agent.run(note(word, `On ${word}`), suggest)
    await agent.run(acceptAll)
    expect(folder.text('a.md')).toMatch(/^One\[\^1\].*Two\[\^2\](?=.*\[\^1\]: On One)(?=.*\[\^2\]: On Two)/s)
  })
})

describe('a block that a person has edited in its place is not mistaken for a new one with its old text', () => {
  const undo = { op: 'history.undo' }

  test.each(['', 'New intro.\n\n'])('by a thread or an undo, below %j', async (intro) => {
    const text = (ann, bob) => `# Ann\n\nPaid: ${ann}\n\n# Bob\n\nPaid: ${bob}\n`
    const folder = folderWith({ 'a.md': text('no', 'no') })
    const agent = () => agentIn(folder, {}, 'a.md')
    await agent().run({ ...replace('no', 'yes'), section: 'Ann' })
    await agent().comment({ op: 'createThread', find: 'yes', content: 'Did Ann?' })
    folder.write(intro + text('yes, in cash', 'yes'), 'a.md')
    expect((await agent().threads())[0].blockText).toBe('Paid: yes, in cash')
    await agent().run(undo)
    expect(folder.text('a.md')).toBe(intro + text('no, in cash', 'yes'))
  })

  test('by the undo of its insertion', async () => {
    const folder = folderWith({ 'a.md': '# Ann\n\n- a\n\n# Bob\n\n- b\n' })
    await agentIn(folder, {}, 'a.md').run({ op: 'section.append', section: 'Ann', content: '- Call Cy' })
    folder.write(`${folder.text('a.md').replace('Cy', 'Cy today')}- Call Cy\n`, 'a.md')
    expect((await agentIn(folder, {}, 'a.md').refused(undo)).code).toBe('CONFLICT')
  })
})

describe('a block that is wrapped, indented or lifted keeps its place among what a person has written since', () => {
  const PARAGRAPHS = 'Alpha\n\nBravo\n\nCharlie\n'
  const LIST = '- Alpha\n- Bravo\n- Charlie\n'
  const NESTED = '- Alpha\n  - Bravo\n  - Charlie\n'
  const quoted = { op: 'block.set', type: 'blockquote' }
  const orderIn = (text) => text.match(/[A-Z][a-z]+/g)

  async function withBravo(text, command, options) {
    const folder = folderWith({ 'a.md': text })
    const agent = agentIn(folder, {}, 'a.md')
    await agent.run({ ...command, target: await agent.id('Bravo') }, options)
    return { folder, agent }
  }

  test.each([
    [PARAGRAPHS, quoted],
    [PARAGRAPHS, { op: 'block.replace', content: '- Bravo\n- more' }],
    ['Alpha\n\nBravo\n\n- Charlie\n', { op: 'block.set', type: 'bulletList' }],
    [LIST, { op: 'list.indent' }],
    [LIST, { op: 'list.outdent' }],
    [NESTED, { op: 'list.outdent' }],
  ])('wherever they write in %j, when %j is accepted or undone', async (text, command) => {
    for (const [options, last] of [
      [suggest, acceptAll],
      [{}, { op: 'history.undo' }],
    ]) {
      let applied = 0
      for (const word of ['Alpha', 'Bravo', 'Charlie'])
        for (const isAfter of [false, true]) {
          const { folder, agent } = await withBravo(text, command, options)
          const [line] = new RegExp(`.*${word}`).exec(folder.text('a.md'))
          const gap = line.includes('-') ? '\n' : line.includes('>') ? '\n>\n' : '\n\n'
          const lines = [line, line.replace(word, 'New')]
          folder.change(line, (isAfter ? lines : lines.reverse()).join(gap), 'a.md')
          const edited = folder.text('a.md')
          await agent.run(last).catch(({ error }) => expect(error.code).toBe('CONFLICT'))
          expect(orderIn(folder.text('a.md'))).toEqual(orderIn(edited))
          applied += Number(folder.text('a.md') !== edited)
        }
      expect(applied).toBeGreaterThan(0)
    }
  })

  test('a wrapped paragraph stays below a new one', async () => {
    const { folder, agent } = await withBravo(PARAGRAPHS, quoted, suggest)
    folder.change('Bravo', 'New\n\nBravo', 'a.md')
    await agent.run(acceptAll)
    expect(folder.text('a.md')).toBe('Alpha\n\nNew\n\n> Bravo\n\nCharlie\n')
  })

  test('a heading that splits a list does not leave a new item of the second half in the first', async () => {
    const { folder, agent } = await withBravo(
      LIST,
      { op: 'block.insert', position: 'before', content: '# Next' },
      suggest,
    )
    folder.change('- Charlie', '- New\n- Charlie', 'a.md')
    expect(await statuses(agent)).toEqual(['stale'])
  })

  test("a block that the same batch suggests beside it is no one else's writing", async () => {
    const folder = folderWith({ 'a.md': '- Alpha\n- Bravo\n\n# End\n' })
    const agent = agentIn(folder, {}, 'a.md')
    const target = await agent.id('Bravo')
    const commands = [
      { op: 'list.outdent', target },
      { op: 'block.insert', target, position: 'before', content: '> Note' },
    ]
    const { suggestionIds } = await agent.run(commands, suggest)
    for (const id of suggestionIds.toReversed()) await agent.run({ op: 'suggestion.accept', id })
    expect(folder.text('a.md')).toBe('- Alpha\n\n> Note\n\nBravo\n\n# End\n')
  })

  test('no part of a rewrite is stale before anyone has written', async () => {
    const item = (n) => `one${n} two${n} three${n}.`
    const list = (marker, ...numbers) => numbers.map((n) => `${marker} ${item(n)}\n`).join('')
    const items = (...numbers) => ul(...numbers.map((n) => li(item(n))))
    const { agent } = await open(doc(items(0, 1, 2, 3), p(item(4)), items(5, 6, 7), items(8, 9, 10, 11)))
    const content = `## Next\n\n${list('-', 0, 1, 2, 3)}${item(4)}\n\n${list('-', 6, 7)}\n${list('*', 8)}${list('-', 5)}${list('*', 9, 10, 11)}`
    await agent.run({ op: 'block.replace', target: 'doc', content }, suggest)
    expect(new Set(await statuses(agent))).toEqual(new Set(['pending']))
  })

  test('a move from one rule to another is not taken for staying in place', async () => {
    const folder = folderWith({ 'a.md': 'Top\n\n---\n\nAlpha\n\nBravo\n\nCharlie\n\n---\n\nEnd\n' })
    const agent = agentIn(folder, {}, 'a.md')
    const [target, to] = [await agent.id('Alpha'), await agent.id('End')]
    await agent.run({ op: 'block.move', target, to, position: 'before' }, suggest)
    folder.change('Alpha', 'New\n\nAlpha', 'a.md')
    await agent.run(acceptAll)
    expect(orderIn(folder.text('a.md'))).toEqual(['Top', 'New', 'Bravo', 'Charlie', 'Alpha', 'End'])
  })

  test('an indent past a new item is stale, in a read too', async () => {
    const { folder, agent } = await withBravo(LIST, { op: 'list.indent' }, suggest)
    folder.change('- Bravo', '- New\n- Bravo', 'a.md')
    expect([await statuses(agent), await agent.read()]).toEqual([
      ['stale'],
      expect.stringMatching(/suggestion=\w+ stale/),
    ])
  })
})

test.each([
  ['Fares', '## Fares'],
  ['## Fares', 'Fares'],
])('a thread stays on %j when a person makes it %j', async (before, after) => {
  const folder = folderWith({ 'a.md': `Intro.\n\n${before}\n\nBy boat.\n` })
  const agent = () => agentIn(folder, {}, 'a.md')
  await agent().comment([
    { op: 'createThread', find: 'Fares', content: 'On the word' },
    { op: 'createThread', target: await agent().id('Fares'), content: 'On the block' },
  ])
  folder.change(before, after, 'a.md')
  expect(await agent().threads()).toMatchObject([{ blockText: 'Fares' }, { blockText: 'Fares' }])
})
