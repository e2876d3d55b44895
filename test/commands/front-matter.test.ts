import fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import { parse } from 'yaml'
import { seeded } from '../support/arbitraries.ts'
import { edited, markdownFile, replace } from '../support/markdown.ts'
import { agentIn, filesIn, folderWith } from '../support/stet.ts'

const set = (values) => ({ op: 'meta.set', values })
const add = (key, ...items) => ({ op: 'meta.add', key, items })
const remove = (key, ...items) => ({ op: 'meta.remove', key, ...(items.length > 0 && { items }) })
const pageWith = (fence) => (body) => `${fence}\n${body}${body && '\n'}${fence}\n\nText.\n`

describe.each([
  [
    'YAML',
    pageWith('---'),
    [
      ['# Head\ntitle:   Old # why\nn: 1', set({ title: 'New' }), '# Head\ntitle:   New # why\nn: 1'],
      ["title: 'Old'", set({ title: "It's" }), "title: 'It''s'"],
      ['title: "Old"', set({ title: 'New' }), 'title: "New"'],
      [
        'a: 1',
        set({ b: 'x: y', c: 'no', d: '2031-04-09', e: '12', f: null }),
        'a: 1\nb: "x: y"\nc: "no"\nd: 2031-04-09\ne: "12"\nf: null',
      ],
      [
        'a:\n    b: 1 # one\n\n# Last\nc: 2',
        set({ 'a.d': true, 'e.f': 3 }),
        'a:\n    b: 1 # one\n    d: true\n\n# Last\nc: 2\ne:\n  f: 3',
      ],
      ['a:\n  b: 1\n  c: 2', set({ a: { c: 3 } }), 'a:\n  b: 1\n  c: 3'],
      ['og.title: A', set({ 'og.title': 'B' }), 'og.title: B'],
      ['a: {b: 1}', set({ 'a.c': 2 }), 'a: {b: 1, c: 2}'],
      ['a: >-\n  Old\n  text\nb: 1', set({ a: 'New' }), 'a: >-\n  New\nb: 1'],
      ['a:\nb: 1', set({ a: 'x' }), 'a: x\nb: 1'],
      ['a:\n  - n: 1\n    m: 2', set({ 'a.0.m': 3 }), 'a:\n  - n: 1\n    m: 3'],
      ['tags:\n- a # first\n- b\n- c', set({ tags: ['a', 'c', 'd'] }), 'tags:\n- a # first\n- c\n- d'],
      ['v: 1.10 # now', add('v', 2), 'v: # now\n  - 1.10\n  - 2'],
      ['l: [a]\nv: 007', add('v', 'b'), 'l: [a]\nv: [007, b]'],
      ['created: {{date}}\ntags: [a]', add('tags', 'b'), 'created: {{date}}\ntags: [a, b]'],
      ['tags: [ "a", "b" ] # all', add('tags', 'b', 'c, d'), 'tags: [ "a", "b", "c, d" ] # all'],
      ['tags:\n    - a\nn: 1', add('tags', '[[B]]'), 'tags:\n    - a\n    - "[[B]]"\nn: 1'],
      ['tags: a # one', add('tags', 'b'), 'tags: # one\n  - a\n  - b'],
      ['tags: []', add('tags', 'b'), 'tags: [b]'],
      ['tags:\nn: 1', add('tags', 'b'), 'tags:\n  - b\nn: 1'],
      ['by: [me]', add('tags', 'b'), 'by: [me]\ntags: [b]'],
      ['', add('tags', 'b'), 'tags:\n  - b'],
      ['tags: [a, b, c]', remove('tags', 'a', 'c'), 'tags: [b]'],
      ['tags:\n  - a\nn: 1', remove('tags', 'a'), 'tags: []\nn: 1'],
      ['a: 1\n# B\nb:\n  - x\n  - y\n# C\nc: 2', remove('b'), 'a: 1\n# B\n# C\nc: 2'],
      ['a: 1', remove('a'), ''],
      ['title: Old', replace('Old', 'Setup: part 1'), 'title: "Setup: part 1"'],
      ['title: Old # c', replace('Old', 'C #1'), 'title: "C #1" # c'],
      [
        'title: "Old and Old"',
        replace('Old', 'a "b"', { all: true, in: ['titles'] }),
        'title: "a \\"b\\" and a \\"b\\""',
      ],
      ['tags: [Old, b]', replace('Old', 'a, c'), 'tags: ["a, c", b]'],
      ['draft: true', replace('true', 'false'), 'draft: false'],
      ['title: Old', replace('Old', 'Old\nby: me'), 'title: Old\nby: me'],
    ],
  ],
  [
    'TOML',
    pageWith('+++'),
    [
      [
        "title = 'Old' # why\n\n[params]\n  a = 1",
        set({ title: 'New', draft: true, 'params.b': 'x' }),
        'title = \'New\' # why\ndraft = true\n\n[params]\n  a = 1\n  b = "x"',
      ],
      ['date = 2031-04-09T10:00:00Z', set({ date: '2032-01-01', 'a.b': 1 }), 'date = 2032-01-01\na = { b = 1 }'],
      ['tags = ["a"]', add('tags', 'b'), 'tags = ["a", "b"]'],
      ['tags = [\n  "a", # one\n  "b"\n]', add('tags', 'c'), 'tags = [\n  "a", # one\n  "b",\n  "c"\n]'],
      ['tags = [\n  "a",\n  "b",\n]', remove('tags', 'a'), 'tags = [\n  "b",\n]'],
      ['a = 1\n[b]\nc = 2\n[d]\ne = 3', remove('b'), 'a = 1\n[d]\ne = 3'],
      ['[[menu]]\nname = "A"', set({ 'menu.0.weight': 2 }), '[[menu]]\nname = "A"\nweight = 2'],
      ['title = "Old"', replace('Old', 'a "b" \\'), 'title = "a \\"b\\" \\\\"'],
    ],
  ],
])('%s', (_, page, cases) => {
  test.each(cases)('%j with %j', async (before, command, after) => {
    expect((await edited(page(before), command)).after).toBe(page(after))
    const windows = (text) => `\ufeff${text.replaceAll('\n', '\r\n')}`
    expect((await edited(windows(page(before)), command)).after).toBe(windows(page(after)))
  })
})

test.each([
  ['# Title\n', '---\ntags:\n  - a\n---\n\n# Title\n'],
  ['', '---\ntags:\n  - a\n---\n'],
  ['\ufeffText\r\n', '\ufeff---\r\ntags:\r\n  - a\r\n---\r\n\r\nText\r\n'],
])('a block is made for %j', async (before, after) =>
  expect((await edited(before, add('tags', 'a'))).after).toBe(after),
)

test.each([
  ['a: 1\nb: 2', replace('b:', 'a:'), 'SCHEMA_VIOLATION', /would not be valid YAML at line 3/],
  ['a: [1]', replace(']', ''), 'SCHEMA_VIOLATION', /would not be valid/],
  ['a: b: c', set({ d: 1 }), 'INVALID_DOCUMENT', /not valid YAML at line 2, column 4/],
  ['a: text', set({ 'a.b': 1 }), 'INVALID_ARGUMENT', /would overwrite/],
  ['a: &x [1]\nb: *x', add('a', 2), 'SCHEMA_VIOLATION', /alias/],
])('%j refuses %j', async (body, command, code, message) => {
  expect(await markdownFile(pageWith('---')(body)).agent.refused(command)).toMatchObject({
    code,
    message: expect.stringMatching(message),
  })
})

test('front matter that is not valid can be mended', async () =>
  expect((await edited('---\na: b: c\n---\n', replace('b: c', '"b: c"'))).after).toBe('---\na: "b: c"\n---\n'))

test('any value reads back as it was set, also to a reader of YAML 1.1', async () => {
  const text = fc.string({ unit: fc.constantFrom(...'ab: #-\'"[]{},&*!|>%@`\\\n\té', 'no', '1', 'null', '---') })
  const value = fc.oneof(
    text,
    fc.array(text),
    fc.dictionary(fc.constantFrom('x', 'y z'), fc.oneof(text, fc.array(text))),
  )
  const old = fc.constantFrom('k: v', "k: 'v'", 'k: "v"', 'k: [v]', 'k:\n  - v', 'k:', 'o: 1', 'k: |\n  v')
  const check = async (body, k) => {
    const { agent, text } = markdownFile(`---\n${body}\nz: 1 # last\n---\n`)
    await agent.run(set({ k }))
    expect((await agent.read({ view: 'meta' })).meta.k).toEqual(k)
    expect(parse(text().slice(4, -4), { version: '1.1' })).toMatchObject({ k, z: 1 })
    expect(text()).toContain('z: 1 # last\n')
  }
  await fc.assert(fc.asyncProperty(old, value, check), seeded(150))
})

test('a glob is changed as one, and listed by its values', async () => {
  const files = {
    'a.md': '---\ntags: [x]\nn: 7\n---\n',
    'b.md': '+++\ntags = ["x", "y"]\n[p]\nq = true\n+++\n',
    'c.md': 'Text\n',
    'd.json': { type: 'doc', content: [] },
  }
  const folder = folderWith(files)
  const [agent, before] = [agentIn(folder, {}, '.'), filesIn(folder)]
  const listed = async (where) => (await agent.call('doc_list', { where })).documents.map(({ document }) => document)
  expect(await listed({ tags: 'x' })).toEqual(['a.md', 'b.md'])
  expect(await listed({ tags: ['x', 'y'], 'p.q': true })).toEqual(['b.md'])
  expect([await listed({ n: 7 }), await listed({ tags: null })]).toEqual([['a.md'], ['c.md']])
  expect((await agent.run(add('tags', 'y'))).documents.map(({ document }) => document)).toEqual(['a.md', 'c.md'])
  expect(await listed({ tags: 'y' })).toEqual(['a.md', 'b.md', 'c.md'])
  await agent.run({ op: 'history.undo' })
  expect(filesIn(folder)).toEqual(before)
  expect((await agent.refused(set({ a: 1 }), { document: 'd.json' })).code).toBe('COMMAND_UNAVAILABLE')
})
