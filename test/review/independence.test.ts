/** One command or fix is one suggestion, and a suggestion or a thread outlasts edits that leave its words alone. */
import { describe, expect, test } from 'vitest'
import { paragraphs } from '../support/build.ts'
import { agentIn, folderWith, open } from '../support/stet.ts'
import { documentIn, STORES } from './stores.ts'

const SUGGEST = { mode: 'suggest' }
const replace = (find, text, reason) => ({ op: 'text.replace', find, replace: text, reason })

function markdown(text) {
  const folder = folderWith({ 'a.md': text })
  return {
    agent: agentIn(folder, {}, 'a.md'),
    text: () => folder.text('a.md'),
    write: (next) => folder.write(next, 'a.md'),
  }
}

const ordersOf = (items) =>
  items.length < 2
    ? [items]
    : items.flatMap((item, i) => ordersOf(items.toSpliced(i, 1)).map((rest) => [item, ...rest]))

describe('independent changes', () => {
  const PROSE = 'Bugs can creep in as it grows. This guide aims to help you.\n'
  const FIXES = [replace('creep in', 'appear', 'Plainer'), replace('aims to help', 'helps', 'Shorter')]

  test.each(['fixes', 'commands'])('in one paragraph are a suggestion each, as %s', async (kind) => {
    const { agent, text } = markdown(PROSE)
    await (kind === 'fixes'
      ? agent.fix(
          FIXES.map(({ op: _, ...fix }) => fix),
          SUGGEST,
        )
      : agent.run(FIXES, SUGGEST))
    const suggestions = await agent.suggestions()
    expect(suggestions).toMatchObject([
      {
        before: 'creep in',
        after: 'appear',
        reason: 'Plainer',
        diff: expect.stringMatching(/^\S+ Bugs can \[-creep in-\]\{\+appear\+\} as it[^\n]*$/),
      },
      { before: 'aims to help', after: 'helps', reason: 'Shorter' },
    ])
    await agent.run({ op: 'suggestion.accept', id: suggestions[1].id })
    expect(text()).toBe('Bugs can creep in as it grows. This guide helps you.\n')
  })

  test("a command that changes an earlier one's words cannot stand without it", async () => {
    const { agent } = markdown(PROSE)
    await agent.run([...FIXES, { op: 'text.format', find: 'appear', mark: 'bold' }], SUGGEST)
    expect((await agent.suggestions()).map(({ after }) => after)).toEqual(['appear', 'helps'])
  })

  const TABLE = '| Item | Cost |\n| --- | --- |\n| Ferry | 12 |\n| Bus | 3 |\n| Hut | 40 |\n'
  const row =
    (op, target, ...cells) =>
    async (id) => ({ op: `table.${op}`, target: await id(target), ...(cells.length > 0 && { cells }) })
  const block = (op, target, content) => async (id) => ({ op: `block.${op}`, target: await id(target), content })

  test.each([
    [
      'two rows deleted and one added',
      TABLE,
      [row('deleteRow', 'Ferry'), row('deleteRow', 'Hut'), row('addRow', 'Hut', 'Taxi', '9')].toReversed(),
    ],
    [
      'a row added at the end, after the last was deleted',
      TABLE,
      [
        row('deleteRow', 'Ferry'),
        row('deleteRow', 'Hut'),
        async () => ({ op: 'table.addRow', target: 'table', cells: ['Taxi', '9'] }),
      ],
    ],
    [
      'rows added at one place',
      TABLE,
      [row('addRow', 'Bus', 'Taxi', '9'), row('addRow', 'Bus', 'Bike', '5'), row('addRow', 'Bus', 'Walk', '0')],
    ],
    [
      'neighbouring paragraphs',
      'One\n\nTwo\n\nThree\n\nFour\n',
      [block('delete', 'Two'), block('delete', 'Three'), block('insert', 'One', 'New')],
    ],
    [
      'neighbouring items',
      '- One\n- Two\n- Three\n',
      [block('insert', 'Two', '- New'), block('delete', 'Two'), block('delete', 'One')],
    ],
  ])('%s can be accepted alone, and in any order', async (_, source, makers) => {
    const start = async (chosen, args) => {
      const file = markdown(source)
      const table = /\[#(\w+)\]/.exec(await file.agent.read())[1]
      const commands = await Promise.all(chosen.map((make) => make(file.agent.id)))
      const result = await file.agent.run(
        commands.map((one) => (one.target === 'table' ? { ...one, target: table } : one)),
        args,
      )
      return { ...file, ids: result.suggestionIds }
    }
    for (const order of ordersOf([0, 1, 2])) {
      const { agent, ids, text } = await start(makers, SUGGEST)
      expect(ids).toHaveLength(3)
      for (const [done, index] of order.entries()) {
        await agent.run({ op: 'suggestion.accept', id: ids[index] })
        const direct = await start(makers.filter((_, i) => order.slice(0, done + 1).includes(i)))
        expect(text(), `after ${order.slice(0, done + 1)}`).toBe(direct.text())
      }
    }
  })
})

describe('a suggestion', () => {
  const [FERRY, BOOTS] = [
    'The ferry leaves at six from the north pier every morning.',
    'Bring warm boots and a coat for the crossing today.',
  ]
  const statusAfter = async (command, edited, source = `${FERRY}\n\n${BOOTS}\n`) => {
    const file = markdown(source)
    await file.agent.run(command, SUGGEST)
    file.write(edited)
    const [{ status, id }] = await file.agent.suggestions()
    if (status === 'pending') await file.agent.run({ op: 'suggestion.accept', id })
    return status === 'pending' ? file.text() : status
  }

  test.each([
    ['split before its words', `${FERRY.replace(' from', '\n\nfrom')}\n\n${BOOTS.replace('warm', 'warmx')}\n`],
    ['split just before them', `${FERRY.replace(' north', '\n\nnorth')}\n\nx${BOOTS}\n`],
    ['split on both sides', `${FERRY.replace(' from', '\n\nfrom').replace(' morning', '\n\nmorning')}\n\nx${BOOTS}\n`],
    ['joined to a new paragraph', `A long new opening sentence. ${FERRY} ${BOOTS}\n`],
    ['made a heading and moved', `x${BOOTS}\n\n# ${FERRY}\n`],
  ])('stays pending when its paragraph is %s', async (_, edited) => {
    expect(await statusAfter(replace('north', 'south'), edited)).toBe(edited.replace('north', 'south'))
    expect(await statusAfter(replace('pier', 'pier head'), edited)).toBe(edited.replace('pier', 'pier head'))
  })

  test('does not move to a similar sentence when its own is gone', async () => {
    const [other, command] = [
      'The bus leaves at ten from the north pier every morning.',
      { ...replace('north', 'south'), occurrence: 1 },
    ]
    const rest = `${BOOTS}\n\nAlso\n\n${other}\n\nEnd\n`
    expect(await statusAfter(command, rest, `${FERRY}\n\n${rest}`)).toBe('stale')
  })

  test.each([
    ['north pier', 'north stone pier', '**north stone pier**'],
    ['north', 'noxrth', '**noxrth**'],
    ['north pier', 'old harbour', undefined],
  ])('to make %j bold, when that becomes %j', async (find, typed, result) => {
    const edited = `${FERRY.replace(find, typed)}\n\n${BOOTS}\n`
    expect(await statusAfter({ op: 'text.format', find, mark: 'bold' }, edited)).toBe(
      result ? edited.replace(typed, result) : 'stale',
    )
  })
})

describe.each(STORES)('a thread in a %s document', (store) => {
  const quotesIn = async (agent) => (await agent.threads()).map(({ quote, blockId }) => blockId && quote)

  test('is attached again when its words come back, by an undo or by typing', async () => {
    const { agent, edit } = await documentIn(store, paragraphs('Please bring boots and a coat.', 'End'))
    await agent().comment({ op: 'createThread', find: 'bring boots', content: 'Which?' })
    const { changeId } = await agent().run(replace('bring boots', 'pack shoes'))
    await agent().run(replace('and', 'or'))
    expect(await quotesIn(agent())).toEqual([null])
    await agent().run({ op: 'history.undo', changeId })
    expect(await quotesIn(agent())).toEqual(['bring boots'])
    await agent().run(replace('bring boots', 'pack shoes'))
    await edit('pack shoes or a coat', 'bring boots or a hat')
    expect(await quotesIn(agent())).toEqual(['bring boots'])
  })

  test('does not take the same words elsewhere for its own', async () => {
    const { agent } = await documentIn(store, paragraphs('Please bring boots, I said, and please bring boots, I said.'))
    await agent().comment({ op: 'createThread', find: 'bring boots', occurrence: 1, content: 'Which?' })
    await agent().run({ ...replace('bring boots', 'go'), occurrence: 1 })
    await agent().run(replace('and', 'but'))
    expect(await quotesIn(agent())).toEqual([null])
  })

  test.each(['😀', '👩‍👩‍👧', '🇩🇪', 'e\u0301'])('stores and shows no part of the character %s', async (character) => {
    const text = `a ${character.repeat(300)} b${character.repeat(300)}c`
    const { agent, folder, name, server } = await documentIn(store, paragraphs(text))
    await agent().comment({ op: 'createThread', find: 'a', content: '?' })
    await agent().run(replace('a', 'I'), SUGGEST)
    const stored = server?.ydoc('doc')
    const shown = [
      await agent().threads(),
      await agent().suggestions(),
      await agent().run(replace('a', 'An'), { mode: 'preview' }),
      await agent().call('doc_search', { document: name, query: 'a' }),
      await agent().read({ limit: 500 }),
      stored && [stored.getMap('stet').toJSON(), stored.getArray('__tiptapcollab__threads').toJSON()],
      store === 'file' && folder.json('doc.json.stet.json'),
    ]
    expect(JSON.stringify(shown).replaceAll(character, '')).toMatch(/^[ -~…]+$/)
    expect(JSON.stringify(shown)).not.toMatch(/\\ud[89a-f]/)
  })
})

test.each(['night boat', 'old ferry', ''])(
  'replacing all with %j is undone after the paragraph has changed',
  async (replace) => {
    const text = Array.from({ length: 30 }, (_, n) => `The ferry leaves pier ${n} at six.`).join(' ')
    const { folder, agent } = await open(paragraphs(text))
    const { changeId } = await agent.run({ op: 'text.replace', find: 'ferry', replace, all: true })
    folder.change('pier 17 at', 'the long pier 17 at')
    await agent.run({ op: 'history.undo', changeId })
    expect(folder.json()).toEqual(paragraphs(text.replace('pier 17 at', 'the long pier 17 at')))
  },
)

test.each([
  ['It is big and really quite slow.', ['big', 'large and heavy'], ['really quite slow', 'slow']],
  ['Tea, coffee', ['Tea', 'Water, juice'], ['coffee', 'cocoa']],
  ['We sell apples and pears here.', ['apples', 'figs and plums'], ['pears', 'nuts']],
])('no words pass from one fix to another in %j', async (source, ...pairs) => {
  for (const [index, [find, text]] of pairs.entries())
    for (const isFix of [true, false]) {
      const document = markdown(`${source}\n`)
      const fixes = pairs.map(([old, fresh]) => ({ find: old, replace: fresh, reason: old }))
      const commands = fixes.map((fix) => ({ op: 'text.replace', ...fix }))
      await (isFix ? document.agent.fix(fixes, SUGGEST) : document.agent.run(commands, SUGGEST))
      const { id, reason } = (await document.agent.suggestions())[index]
      await document.agent.run({ op: 'suggestion.accept', id })
      expect([reason, document.text()]).toEqual([find, `${source.replace(find, text)}\n`])
    }
})

test.each([
  ['pending', 'The ferry leaves at six.\n\nFrom the north pier every morning.'],
  ['pending', 'The ferry leaves at six\n\nfrom the north pier each morning.'],
  ['pending', 'The ferry leaves at ten\n\nfrom the north pier every morning.'],
  ['stale', 'The ferry leaves at six from the east pier every morning.\n\nA bus goes to the north pier every morning.'],
])('a suggestion is %s in %j', async (status, text) => {
  const folder = folderWith({ 'a.md': 'The ferry leaves at six from the north pier every morning.\n\nBring boots.\n' })
  const agent = agentIn(folder, {}, 'a.md')
  await agent.run(replace('north', 'south'), SUGGEST)
  folder.write(`${text}\n\nBring warm boots.\n`, 'a.md')
  expect(await agent.suggestions()).toMatchObject([{ status }])
})

test.each(['an undo', 'a person'])('a thread that lost some of its words gets them back from %s', async (how) => {
  const { folder, agent } = await open(paragraphs('Please bring boots and a coat.'))
  await agent.comment({ op: 'createThread', find: 'bring boots', content: '?' })
  const { changeId } = await agent.run(replace('boots', 'shoes'))
  await agent.run(replace('coat', 'hat'))
  expect(await agent.threads()).toMatchObject([{ quote: 'bring' }])
  if (how === 'a person') folder.change('shoes', 'boots')
  else await agent.run({ op: 'history.undo', changeId })
  expect(await agent.threads()).toMatchObject([{ quote: 'bring boots' }])
})
