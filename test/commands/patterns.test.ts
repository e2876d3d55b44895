/** Patterns, case, zones, sorting and aligning, fixes in a folder, and skipping the files that cannot match. */
import fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import { contentOf, rootOf } from '../../src/document/blocks.ts'
import { findText } from '../../src/document/find.ts'
import { mayHaveText } from '../../src/formats/markdown/may-have.ts'
import { MarkdownSource } from '../../src/formats/markdown/source.ts'
import { seeded } from '../support/arbitraries.ts'
import { at, edited, markdownFile, replace } from '../support/markdown.ts'
import { agentIn, filesIn, folderWith, open } from '../support/stet.ts'

const all = (find, text, more) => replace(find, text, { all: true, ...more })
const after = async (...args) => (await edited(...args)).after

test.each([
  ['colour Colour COLOUR coLour\n', all('colour', 'hue', { keepCase: true }), 'hue Hue HUE hue\n'],
  [
    'Acme Cloud, Acme cloud, ACME CLOUD\n',
    all('acme cloud', 'zed sky', { keepCase: true }),
    'Zed Sky, Zed sky, ZED SKY\n',
  ],
  ['Acme Cloud, acme cloud\n', all('acme cloud', 'the big sky', { keepCase: true }), 'The Big Sky, the big sky\n'],
  ['Été été\n', all('été', 'GitHub', { keepCase: true }), 'GitHub github\n'],
  [
    'v1.2 and **v3.4** `v5.6`\n',
    all('v(\\d+)\\.(?P<minor>\\d+)', '$1-$<minor> $$', { regex: true }),
    '1-2 $ and **3-4 $** `v5.6`\n',
  ],
  ['😀 Cat cats\n', all('c(a)t', 'b$1t', { regex: true, keepCase: true, wholeWord: true }), '😀 Bat cats\n'],
  ['a b\n', all('b|x*', 'c', { regex: true }), 'a c\n'],
  ['[a](/v1/x)\n', all('v(\\d)', 'w$1', { regex: true, in: ['urls'] }), '[a](/w1/x)\n'],
  [
    '---\ntitle: Acme\nslug: Acme\n---\nAcme `Acme` [[Acme|Acme docs]] [[Acme]]\n',
    all('Acme', 'Zed', { in: ['prose', 'titles', 'aliases'] }),
    '---\ntitle: Zed\nslug: Acme\n---\nZed `Acme` [[Acme|Zed docs]] [[Acme]]\n',
  ],
])('%j with %j', async (before, command, expected) => expect(await after(before, command)).toBe(expected))

test('a pattern is searched for in linear time, and a wrong one is named', async () => {
  const { agent } = markdownFile(`${'a'.repeat(5000)}!\n\nTel 555-0101\n`)
  const search = async (query) => (await agent.call('doc_search', { query, regex: true })).matches
  expect(await search('(a+)+$')).toEqual([])
  expect(await search('\\d{3}-\\d+')).toMatchObject([{ text: 'Tel 555-0101' }])
  expect(await agent.refusal('doc_search', { query: '(?<=a)b\\1', regex: true })).toMatchObject({
    code: 'INVALID_ARGUMENT',
    argument: 'regex',
  })
  expect((await agent.refused(replace('Tel', '$2', { regex: true }))).message).toContain('no group for $2')
})

describe('table.sort', () => {
  const table = (cells) => `| N | Key |\n|---|---|\n${cells.map((cell) => `|  ${cell.length} |${cell}|\n`).join('')}`
  test.each([
    [['-3', '$2.50', '**9**', '10 kg', '1,200', 'n/a', '']],
    [['2030-12-31', '9 Jan 2031', 'Feb 3, 2031', '2031-10-01']],
    [['13/01/2031', '02/03/2031']],
    [['12/25/2030', '1/2/2031']],
    [['0,125', '2', '1,125']],
    [['1970-01-01', '1984-05-06']],
    [['1.2.3', '1.9', '1.10']],
    [['apple', 'Émile', 'item 2', 'Item 10']],
  ])('%j, and rows keep their bytes', async (cells) => {
    const sort = (more) => at('Key', { op: 'table.sort', column: 'Key', ...more })
    expect(await after(table(cells.toReversed()), sort())).toBe(table(cells))
    if (!cells.includes(''))
      expect(await after(table(cells), sort({ descending: true }))).toBe(table(cells.toReversed()))
  })

  test('is stable in both directions, in any format', async () => {
    const { agent } = await open('| A | B |\n| - | - |\n| 1 | x |\n| 2 | y |\n| 1 | z |')
    await agent.run({ op: 'table.sort', target: await agent.id('x'), columnIndex: 1, descending: true })
    expect((await agent.shown()).replace(/[^xyz]/g, '')).toBe('yxz')
  })
})

describe('an aligned table stays aligned', () => {
  const table = '| Crop  | Rows |\n|-------|-----:|\n| Peas  |    2 |\n| Beans |   10 |\n'
  test.each([
    [{ op: 'table.addRow', position: 'end', cells: ['葱', '3'] }, `${table}| 葱    |    3 |\n`],
    [
      { op: 'table.addRow', position: 'end', cells: ['Radishes', '3'] },
      '| Crop     | Rows |\n|----------|-----:|\n| Peas     |    2 |\n| Beans    |   10 |\n| Radishes |    3 |\n',
    ],
    [
      { op: 'table.addColumn', column: 'Crop', cells: ['Bed', 'North side', 'N'] },
      '| Crop  | Bed        | Rows |\n|-------|------------|-----:|\n| Peas  | North side |    2 |\n| Beans | N          |   10 |\n',
    ],
  ])('%j', async (command, expected) => expect(await after(table, at('Peas', command))).toBe(expected))

  test('also a long one', async () => {
    const long = table + '| Kale  |    1 |\n'.repeat(200)
    const lines = (await after(long, at('Peas', { op: 'table.addRow', cells: ['Radishes', '3'] })))
      .trimEnd()
      .split('\n')
    expect(new Set(lines.map((line) => line.length))).toEqual(new Set([19]))
  })
})

test('fixes in a folder stand alone, and are one change', async () => {
  const folder = folderWith({
    'a.md': 'Teh cat.\n',
    'sub/b.md': '!!! note\n\n    Teh dog.\n',
    'bad.md': Buffer.from([0xff]),
  })
  const [agent, before] = [agentIn(folder, {}, '.'), filesIn(folder)]
  const fix = (document, find = 'Teh') => ({ document, find, replace: 'The' })
  const { results, documents } = await agent.fix([
    fix('sub/b.md'),
    fix('a.md', 'Nope'),
    fix(undefined),
    fix('c.md'),
    fix('bad.md'),
    fix('a.md'),
  ])
  expect(results.map(({ error }) => error?.code)).toEqual([
    undefined,
    'NOT_FOUND',
    'INVALID_ARGUMENT',
    'NOT_FOUND',
    'INVALID_DOCUMENT',
    undefined,
  ])
  expect(documents).toHaveLength(2)
  expect(filesIn(folder)).toMatchObject({ 'a.md': 'The cat.\n', 'sub/b.md': '!!! note\n\n    The dog.\n' })
  await agent.run({ op: 'history.undo' })
  expect(filesIn(folder)).toEqual(before)
})

describe('a file is passed over only if it cannot match', () => {
  const matches = (text, find, ignoreCase) =>
    findText(contentOf(rootOf(MarkdownSource.parse(Buffer.from(text), { isMdx: false, maxDepth: 100 }).doc)), {
      find,
      ignoreCase,
    }).length > 0

  test('whatever splits the phrase', () => {
    const wrappers = [
      '**_**',
      '*_*',
      '`_`',
      '[_](/a_b "t x")',
      '[_][r]',
      '<b>_</b>',
      '<a href="x">_</a>',
      '==_==',
      '[[page|_]]',
      '_\u00ad',
      '_&shy;',
      '_[^1]',
      '_![p q](i.png)',
      '_%%a b%%',
      '[_](u){.c}',
      '_<!-- c -->',
      '_',
      '_',
      '_',
    ]
    const piece = (text, n) =>
      n === wrappers.length ? `&#${text.codePointAt(0)};${text.slice(1)}` : wrappers[n].replace('_', text)
    let found = 0
    const filters = new Map()
    const phrase = fc.constantFrom('green house', "it's a_b", 'Été chaud', '温室很暖', 'a.b 12')
    const check = (find, cuts, space, ignoreCase) => {
      const pieces = [...find].map((letter, n) => (letter === ' ' ? space : piece(letter, cuts[n])))
      const text = `> x ${pieces.join('')} y\n\n[r]: /r\n`.normalize(cuts[0] % 2 ? 'NFD' : 'NFC')
      const query = ignoreCase ? find.toUpperCase() : find
      if (!matches(text, query, ignoreCase)) return
      found++
      if (!filters.has(query + ignoreCase)) filters.set(query + ignoreCase, mayHaveText(query, ignoreCase))
      expect(filters.get(query + ignoreCase)(Buffer.from(text)), text).toBe(true)
    }
    const cuts = fc.array(fc.oneof(fc.nat(wrappers.length), fc.constant(wrappers.length - 1)), {
      minLength: 11,
      maxLength: 11,
    })
    fc.assert(
      fc.property(phrase, cuts, fc.constantFrom(' ', '\n> ', '&nbsp;', '&#32;'), fc.boolean(), check),
      seeded(1500),
    )
    expect(found).toBeGreaterThan(500)
  })

  test.each([
    'The house is green.',
    'green [door](/gate) and house',
    'green\n\nthings, [a](b) house',
    'Green house',
    '[g](a) or [b](c) e',
  ])('and %j is', (text) => expect(mayHaveText('green house', false)(Buffer.from(text))).toBe(false))
})
