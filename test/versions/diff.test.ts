import { readFileSync } from 'node:fs'
import { diffWordsWithSpace } from 'diff'
import { describe, expect, test } from 'vitest'
import { doc, marked, node, p } from '../support/build.ts'
import { runCli } from '../support/client.ts'
import { agentIn, folderWith } from '../support/stet.ts'
import {
  corpusFile,
  corpusFiles,
  docx,
  faultsIn,
  lacksChecker,
  para,
  partsOf,
  run,
  table,
  textsOf,
} from '../support/word.ts'

function compare(files, ...flags) {
  const folder = folderWith(files)
  return { folder, ...runCli(['diff', ...Object.keys(files), ...flags], { cwd: folder.root }) }
}

const OLD = '# Trip\n\nWe sail at six, from\nthe north quay.\n\nBring boots.\n\nThe hut sleeps four.\n\nIt is dry.\n'
const NEW =
  '## Trip\n\nIt is dry.\n\nWe sail at ten, from the north quay.\n\nBring **boots**.\n\nThe hut sleeps four.\n\n- Pay first\n'

test('shows words, formats, types, moves and new blocks', () => {
  const { status, stdout } = compare({ 'a.md': OLD, 'b.md': NEW }, '--format', 'json')
  const changes = JSON.parse(stdout).changes.map(({ kind, before, after, line }) =>
    [kind, before, after, line].join('|'),
  )
  expect([status, changes.sort()]).toEqual([
    1,
    [
      'format|boots|boots|6',
      'insert||Pay first|8',
      'move|It is dry.|It is dry.|10',
      'text|six|ten|3',
      'type|Trip|Trip|1',
    ],
  ])
  expect(compare({ 'a.md': OLD, 'b.md': NEW }).stdout).toContain('We sail at [-six-]{+ten+}, from')
})

test.each([
  [
    'wrapping and spelling',
    async () => ({
      'a.md': `${OLD}\n* _a_\n`,
      'b.md': `${OLD.replace('from\n', 'from ').replace('# Trip', 'Trip\n====')}\n- *a*\n`.replaceAll('\n', '\r\n'),
    }),
  ],
  [
    'split text, ids and the order of keys',
    async () => ({
      'a.json': doc({ ...p('We sail'), attrs: { id: 'a', textAlign: 'left' } }, p(marked('now', 'bold', 'italic'))),
      'b.json': {
        content: [
          { content: p('We ', 'sail').content, attrs: { id: 'b' }, type: 'paragraph' },
          p(marked('now', 'italic', 'bold')),
        ],
        type: 'doc',
      },
    }),
  ],
  [
    'split runs and markers',
    async () => ({
      'a.docx': await docx(para(`<w:bookmarkStart w:id="1" w:name="a"/>${run('We sail')}<w:bookmarkEnd w:id="1"/>`)),
      'b.docx': await docx(
        para(`${run('We s')}<w:proofErr w:type="spellStart"/>${run('ail', '<w:lang w:val="en-GB"/>')}`),
      ),
    }),
  ],
  [
    'the format',
    async () => ({
      'a.md': '# Trip\n\nWe **sail**.\n',
      'b.json': doc(node('heading', { level: 1 }, 'Trip'), p('We ', marked('sail', 'bold'), '.')),
    }),
  ],
])('sees no difference in %s', async (_, files) => {
  expect(compare(await files())).toMatchObject({ status: 0, stdout: '' })
})

test('a failure is not taken for a difference, and nothing is overwritten', () => {
  expect(compare({ 'a.md': OLD, 'b.json': '{' }).status).toBe(2)
  const { status, folder } = compare({ 'a.md': OLD, 'b.md': NEW }, '--out', 'b.md')
  expect([status, folder.text('b.md')]).toEqual([2, NEW])
})

test('--out keeps the old text, with suggestions that make the new', async () => {
  const { status, folder } = compare({ 'a.md': OLD, 'b.md': NEW }, '--out', 'c.md')
  const agent = agentIn(folder, {}, 'c.md')
  expect([status, folder.text('c.md'), (await agent.suggestions()).length]).toEqual([0, OLD, 5])
  await agent.run({ op: 'suggestion.accept', all: true })
  expect(folder.text('c.md')).toBe(NEW.replace('from ', 'from\n'))
})

test('an agent compares with a preview, and can take the other content', async () => {
  const folder = folderWith({ 'a.md': OLD, 'b.md': NEW })
  const [agent, command] = [agentIn(folder, {}, 'a.md'), { op: 'block.replace', target: 'doc', from: 'b.md' }]
  expect([(await agent.run(command, { mode: 'preview' })).diff, folder.text('a.md')]).toEqual([
    expect.stringContaining('[-six-]{+ten+}'),
    OLD,
  ])
  expect((await agent.refused({ ...command, content: 'x' })).argument).toBe('from')
  await agent.run(command)
  expect(folder.text('a.md')).toContain('at ten, from\nthe')
})

describe.skipIf(lacksChecker)('a redline', () => {
  async function redline(old, now) {
    const { folder, status, stderr } = compare({ 'a.docx': old, 'b.docx': now }, '--out', 'c.docx')
    expect([status, status && stderr]).toEqual([0, 0])
    const [a, b, c] = ['a', 'b', 'c'].map((name) => folder.path(`${name}.docx`))
    const [[before, rejected], [after, accepted]] = [
      await textsOf([a, c], 'reject'),
      await textsOf([b, c], 'accept'),
    ].map((all) => all.map(({ file: _, ...texts }) => texts))
    expect(await faultsIn([c], a)).toEqual([])
    return { before, rejected, after, accepted, parts: await partsOf(readFileSync(c)) }
  }

  test.each(corpusFiles('pairs').filter((name) => name.includes('.before.')))('of %s', async (name) => {
    const { before, rejected, after, accepted, parts } = await redline(
      corpusFile(`pairs/${name}`),
      corpusFile(`pairs/${name.replace('before', 'after')}`),
    )
    expect([rejected, accepted]).toEqual([before, after])
    const markup =
      Object.values(parts)
        .join('')
        .match(/<w:(ins|del) [^>]*[^/]>.*?<\/w:\1>/gs) ?? []
    const marked = markup.join('').replace(/<w:(delI|i)nstrText.*?<\/w:\1nstrText>|<[^>]*>/gs, '').length
    const textIn = (all) =>
      Object.values(all)
        .join('')
        .replaceAll('</w:p>', '<w:t>\n</w:t>')
        .match(/(?<=<w:t(?: [^>]*)?>)[^<]*/g)
        .join('')
    const [a, b] = await Promise.all(
      [name, name.replace('before', 'after')].map(async (one) => textIn(await partsOf(corpusFile(`pairs/${one}`)))),
    )
    const plain = diffWordsWithSpace(a, b).reduce(
      (sum, { added, removed, value }) => sum + (added || removed ? value.length : 0),
      0,
    )
    expect(marked / plain).toSatisfy((ratio) => ratio > 0 && ratio <= 1.5)
  })

  test('of a table with a new column, which Word cannot track', async () => {
    const { before, rejected, after, accepted } = await redline(
      await docx(table(['a', 'b'], ['c', 'd'])),
      await docx(table(['a', 'b', 'x'], ['c', 'd', 'y'])),
    )
    const words = (texts) => JSON.stringify(texts).match(/\w+/g)
    expect([rejected, accepted].map(words)).toEqual([before, after].map(words))
  })
})

test('the words that stay in a Word file keep their own font', async () => {
  const sized = (text, size) => para(run(text, `<w:sz w:val="${size}"/>`))
  const version = (hour) =>
    docx(sized(`Title ${hour}`, 40) + sized('Small print', 16) + sized(`We sail at ${hour}.`, 16))
  const { stdout } = compare({ 'a.docx': await version('six'), 'b.docx': await version('ten') })
  expect(stdout).toBe('Title [-six-]{+ten+}\nWe sail at [-six-]{+ten+}.\n')
})

test('a line break beside a change does not join two words', () => {
  const withWord = (word) => doc(p('North', node('hardBreak'), `quay at ${word}`))
  const { root } = folderWith({ 'a.json': withWord('six'), 'b.json': withWord('ten') })
  expect(runCli(['diff', 'a.json', 'b.json'], { cwd: root }).stdout).toBe('North quay at [-six-]{+ten+}\n')
})
