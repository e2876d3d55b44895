import { existsSync, readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { getSchema } from '@tiptap/core'
import StarterKit from '@tiptap/starter-kit'
import { describe, expect, test } from 'vitest'
import { yDocToProsemirrorJSON } from 'y-prosemirror'
import * as Y from 'yjs'
import { declareSchema } from '../../src/document/schema/declared.ts'
import { doc, h, li, link, marked, node, p, table, td, tr, ul } from '../support/build.ts'
import { runCli } from '../support/client.ts'
import { through } from '../support/convert.ts'
import { COMMONMARK, corpusMarkdown, MARKDOWN_FILES, renderCommonMark, renderGfm } from '../support/markdown.ts'
import { agentIn, CORPUS, folderWith, lacksCorpus } from '../support/stet.ts'

const corpusJson = (path) => JSON.parse(readFileSync(join(CORPUS, path), 'utf8'))
const JSON_FILES = existsSync(CORPUS)
  ? readdirSync(join(CORPUS, 'json')).filter((name) => !name.includes('states-array'))
  : []

describe.skipIf(lacksCorpus)('the corpus', () => {
  test('CommonMark examples render the same after a trip through JSON', async () => {
    const differing = []
    for (const { markdown, example } of COMMONMARK) {
      const { text } = await through(markdown, ['md', 'json', 'md'])
      if (renderCommonMark(text).trim() !== renderCommonMark(markdown).trim()) differing.push(example)
    }
    expect([COMMONMARK.length, differing]).toEqual([652, []])
  })

  test.each(MARKDOWN_FILES)('%s renders the same after a trip through JSON and Yjs', async (name) => {
    const source = corpusMarkdown(name).replaceAll('\r\n', '\n')
    const render = (text) =>
      renderGfm(text)
        .replace(/<!-- -->| \/(?=>)/g, '')
        .replace(/\s+/g, ' ')
        .replace(/ ?\$\$ ?/g, '$$')
        .split('<')
        .map((piece) => piece.trim())
    expect(render((await through(source, ['md', 'json', 'md'])).text)).toEqual(render(source))
    expect((await through(source, ['md', 'yjs', 'html'])).text).toContain('<h')
  })

  test.each(JSON_FILES)('%s keeps its words in Markdown, HTML and Yjs', async (name) => {
    const json = corpusJson(`json/${name}`)
    const wordsOf = async (content) =>
      (await agentIn(folderWith({ 'doc.json': content })).shown({ format: 'text' })).match(/\p{L}{3,}/gu) ?? []
    const words = await wordsOf(json)
    for (const ending of ['md', 'html', 'yjs']) {
      const { text, warnings } = await through(json, ['json', ending, 'json'])
      const kept = (await wordsOf(text)).join(' ')
      expect(
        words.filter((word) => !kept.includes(word)),
        ending,
      ).toEqual([])
      expect(warnings.filter((warning) => warning.includes('as it is'))).toEqual([])
    }
  })

  test('a declared schema gets only what it has', async () => {
    const declared = declareSchema(corpusJson('schemas/tiptap-starter-kit.editor-context.json'))
    const schema = getSchema([StarterKit])
    const sources = [
      ...MARKDOWN_FILES.map((name) => [corpusMarkdown(name), 'md']),
      ...JSON_FILES.map((name) => [corpusJson(`json/${name}`), 'json']),
    ]
    for (const [content, ending] of sources) {
      const { json } = await through(content, [ending, 'json'], { declared })
      expect(() => schema.nodeFromJSON(json()).check()).not.toThrow()
    }
  })
})

test('ordinary Markdown becomes what a stock Tiptap editor has, without a warning', async () => {
  const { json, warnings } = await through('# Trip\n\nSee *the* [map][m].\n\n- a\n- b\n\n[m]: /map\n', ['md', 'json'])
  expect(json()).toEqual(
    doc(h(1, 'Trip'), p('See ', marked('the', 'italic'), ' ', marked('map', link('/map')), '.'), ul(li('a'), li('b'))),
  )
  expect(warnings).toEqual([])
})

test('what only Markdown has is kept in types of its own, and named', async () => {
  const source = '---\ntitle: x\n---\n\n> [!TIP]\n> A[^1] <kbd>k</kbd>\n\n[^1]: Note\n'
  const { text, warnings } = await through(source, ['md', 'json', 'md'])
  expect(text).toBe(source)
  for (const name of ['frontMatter', 'footnoteReference', 'htmlTag', 'alert']) expect(warnings.join()).toContain(name)
})

test('Markdown warns of each thing that it cannot hold, and keeps the text', async () => {
  const rich = doc(
    node(
      'paragraph',
      { textAlign: 'center' },
      marked('under', 'underline'),
      node('mention', { id: 'u', label: 'Ann' }),
    ),
    p(),
    node('callout', { tone: 'red' }, p('inside')),
    table(tr(td('wide', { colspan: 2 })), tr(node('tableCell', undefined, p('one'), ul(li('two'))), td('b'))),
  )
  const { text, warnings } = await through(rich, ['json', 'md'])
  expect(text).toBe('under@Ann\n\ninside\n\n| wide |  |\n| --- | --- |\n| one<br>two | b |\n')
  for (const thing of [
    'textAlign',
    'underline',
    'mention',
    'empty paragraph',
    'callout',
    'merged cells',
    'bulletList',
    'header',
  ])
    expect(
      warnings.filter((warning) => warning.includes(thing)),
      thing,
    ).not.toEqual([])
})

test.each([
  ['1. [ ] a', 'json', 'number of a task'],
  ['- [ ] a\n- b', 'json', 'divided'],
  ['<!-- a -->', 'mdx', 'JSX'],
])('%j as %s is warned of', async (source, ending, warning) => {
  expect((await through(source, ['md', ending])).warnings).toEqual([expect.stringContaining(warning)])
})

test('a snapshot is what y-prosemirror reads, and warns of what Yjs cannot hold', async () => {
  const content = [h(2, 'Title'), p(marked('a', 'bold'), { ...node('image', { src: '/i' }), marks: [link('/l')] })]
  const { bytes, warnings } = await through({ ...doc(...content), attrs: { lang: 'en' }, version: 1 }, ['json', 'yjs'])
  const ydoc = new Y.Doc()
  Y.applyUpdate(ydoc, bytes)
  expect(yDocToProsemirrorJSON(ydoc, 'default')).toMatchObject(
    doc(h(2, 'Title'), p(marked('a', 'bold'), node('image', { src: '/i' }))),
  )
  expect(warnings).toEqual(
    ['attributes on the document', '"version"', 'link on a image'].map((part) => expect.stringContaining(part)),
  )
})

test('unsafe links do not pass through a conversion', async () => {
  for (const [source, ending] of [
    ['[a](javascript:x)', 'md'],
    ['<a href=" JavaScript:x">a</a>', 'html'],
  ]) {
    const { json, warnings } = await through(source, [ending, 'json'])
    expect([json(), warnings.length]).toEqual([doc(p('a')), 1])
  }
})

test('HTML is read in the encoding that it declares, and one that it does not is named', async () => {
  const page = (head) => Buffer.from(`${head}<p>Caf\xe9 \x93x\x94</p>`, 'latin1')
  expect((await through(page('<meta charset="windows-1252">'), ['html', 'md'])).text).toBe('Café “x”\n')
  await expect(through(page(''), ['html', 'md'])).rejects.toThrow('not UTF-8')
})

test('`stet convert` prints its warnings, and overwrites only when told to', () => {
  const folder = folderWith({ 'a.json': doc(p(marked('x', 'underline'))) })
  const run = (...args) => runCli(['convert', ...args], { cwd: folder.root })
  expect(run('a.json', 'out/a.md')).toMatchObject({
    status: 0,
    stdout: '',
    stderr: expect.stringContaining('underline'),
  })
  folder.write('mine', 'out/a.md')
  expect([run('a.json', 'out/a.md').status, folder.text('out/a.md')]).toEqual([1, 'mine'])
  expect([run('a.json', 'out/a.md', '--force').status, folder.text('out/a.md')]).toEqual([0, 'x\n'])
  expect(run('a.json', 'a.odt').stderr).toContain('must end in')
  expect([readdirSync(folder.root), readdirSync(folder.path('out'))]).toEqual([['a.json', 'out'], ['a.md']])
})

test('doc.create converts to and from Markdown', async () => {
  const folder = folderWith({ 'a.md': '---\nx: 1\n---\n# T\n\n* [x] done\n' })
  const { warnings } = await agentIn(folder).run({ op: 'doc.create', from: 'a.md' })
  expect(warnings).toEqual([expect.stringContaining('frontMatter')])
  await agentIn(folder, {}, 'b.md').run({ op: 'doc.create', from: 'doc.json' })
  expect(folder.text('b.md')).toBe('```\n---\nx: 1\n---\n```\n\n# T\n\n- [x] done\n')
})
