import { deflateRawSync } from 'node:zlib'
import { describe, expect, test } from 'vitest'
import { formatNumber } from '../../src/formats/word/number-formats.ts'
import { agentIn, filesIn, folderWith } from '../support/stet.ts'
import { clause, docx, field, NUMBERING, openWord, para, run, STYLES, tracked, W } from '../support/word.ts'

const shown = async (...file) => (await openWord(docx(...file))).agent.shown()

describe('reading', () => {
  test('a heading goes by its outline level, and fonts are not shown', async () => {
    const body =
      para('Titel', '<w:pStyle w:val="berschrift2"/>') +
      para(run('pl', '<w:sz w:val="30"/>') + run('ain ') + run('bold', '<w:b/>') + run(' not', '<w:b w:val="0"/>'))
    expect(await shown(body, { styles: STYLES })).toBe('## Titel\n\nplain **bold** not')
  })

  test('numbers are drawn as Word draws them, and name their sections', async () => {
    const body = [
      clause('Term', 0),
      clause('Length', 1),
      clause('Notice', 1),
      clause('in writing', 2),
      clause('by post', 2),
      clause('Fees', 0),
      clause('Due', 1),
      clause('Again', 0, 2),
    ]
    const { agent } = await openWord(docx(body.join(''), { numbering: NUMBERING }))
    const expected =
      '1. Term\n\n1.1 Length\n\n1.2 Notice\n\n(a) in writing\n\n(b) by post\n\n2. Fees\n\n2.1 Due\n\n7. Again'
    expect([await agent.shown(), await agent.shown({ format: 'text' })]).toEqual([expected, expected])
    expect(await agent.shown({ section: '1.2' })).toBe('1.2 Notice\n\n(a) in writing\n\n(b) by post')
    expect(await agent.shown({ section: 'Section 1.2(b)' })).toBe('(b) by post')
    expect((await agent.call('doc_search', { document: 'doc.docx', query: 'post' })).matches[0].number).toBe('(b)')
  })

  test.each([
    ['upperRoman', 1994, 'MCMXCIV'],
    ['lowerLetter', 28, 'bb'],
    ['decimalZero', 7, '07'],
    ['ordinal', 22, '22nd'],
    ['cardinalText', 21, 'Twenty-one'],
    ['ordinalText', 12, 'Twelfth'],
    ['chineseCounting', 12, '十二'],
    ['somethingElse', 3, '3'],
  ])('the format %s draws %i as %s', (format, count, label) => expect(formatNumber(count, format)).toBe(label))

  test('hidden text is marked in every format', async () => {
    const { agent } = await openWord(docx(para(run('Pay ') + run('nothing', '<w:vanish/>'))))
    for (const format of ['shorthand', 'markdown', 'text'])
      expect(await agent.shown({ format })).toBe('Pay :hidden[nothing]')
    expect(await agent.shown({ format: 'html' })).toMatch(/hidden[^<]*nothing/)
  })

  test('shorthand shows tracked changes, and text and find see them accepted', async () => {
    const body =
      para(
        run('In ') + tracked('del', '30') + tracked('ins', '45') + run(' days'),
        '<w:rPr><w:del w:id="9" w:author="Ann"/></w:rPr>',
      ) + para(', net.')
    const { agent } = await openWord(docx(body))
    expect(await agent.shown()).toBe('In :del[30]{by=Ann}:ins[45]{by=Ann} days {deletedBy=Ann}\n\n, net.')
    expect(await agent.shown({ format: 'text' })).toBe('In 45 days, net.')
    expect((await agent.refused({ op: 'text.replace', find: '30', replace: '' })).code).toBe('NOT_FOUND')
  })

  test('a field shows its result, a HYPERLINK field is a link, and - finds a hyphen that does not break', async () => {
    const body = para(
      field('PAGE', '7') +
        run(' ') +
        field('HYPERLINK "https://a.example/"', 'here') +
        '<w:r><w:t>e</w:t><w:noBreakHyphen/><w:t>mail</w:t></w:r>',
    )
    const { agent } = await openWord(docx(body))
    expect(await agent.shown()).toBe('7 [here](https://a.example/)e\u2011mail')
    expect(await agent.id('e-mail')).toBeDefined()
  })

  test('headers and notes follow the body, and are no part of its last section', async () => {
    const body =
      para('Head', '<w:outlineLvl w:val="0"/>') + para(`${run('Text')}<w:r><w:footnoteReference w:id="2"/></w:r>`)
    const { agent } = await openWord(
      docx(body, { header: para('Top'), footnotes: `<w:footnote w:id="2">${para('Note')}</w:footnote>` }),
    )
    expect(await agent.shown()).toBe('# Head\n\nText[^2]\n\n:::header\nTop\n:::\n\n[^2]: Note')
    expect(await agent.shown({ section: 'Head' })).toBe('# Head\n\nText[^2]')
  })

  test('another prefix than w is read, and kept', async () => {
    const xml = `<x:document ${W.replace('xmlns:w', 'xmlns:x')}><x:body><x:p><x:r><x:t>one w:two</x:t></x:r></x:p></x:body></x:document>`
    const { agent, part } = await openWord(docx('', {}, { 'word/document.xml': xml }))
    await agent.run({ op: 'text.replace', find: 'one', replace: '1' })
    expect(await part()).toBe(xml.replace('<x:t>one', '<x:t xml:space="preserve">1'))
  })
})

describe('bad input', () => {
  const withBody = (xml) => docx('', {}, { 'word/document.xml': xml })
  const whole = () => docx(para('Text'))
  /** The archive says that the part is small. */
  async function understated() {
    const bytes = await withBody(`<w:document ${W}><w:body/></w:document>${' '.repeat(3e6)}`)
    bytes.writeUInt32LE(100, bytes.lastIndexOf('word/document.xml') - 22)
    return bytes
  }

  test.each([
    [
      'an old or encrypted file',
      async () => Buffer.from('d0cf11e0a1b11ae10000', 'hex'),
      'INVALID_DOCUMENT',
      /old \.doc, or is encrypted/,
    ],
    ['a cut-off zip', async () => (await whole()).subarray(0, -60), 'INVALID_DOCUMENT', /cut off/],
    ['an empty file', async () => Buffer.alloc(0), 'INVALID_DOCUMENT', /empty/],
    ['a file that is no zip', async () => deflateRawSync('text'), 'INVALID_DOCUMENT', /no zip/],
    [
      'malformed XML',
      () => withBody(`<w:document ${W}><w:body><w:p></w:body></w:document>`),
      'INVALID_DOCUMENT',
      /word\/document\.xml is malformed.*line 1/,
    ],
    [
      'a DOCTYPE',
      () => withBody(`<!DOCTYPE d [<!ENTITY a "b">]><w:document ${W}><w:body/></w:document>`),
      'INVALID_DOCUMENT',
      /DOCTYPE/,
    ],
    ['a part past the limit', () => withBody(' '.repeat(3e6)), 'LIMIT_EXCEEDED', /unpacks to too many bytes/],
    ['one that claims to be small', understated, 'LIMIT_EXCEEDED', /unpacks to too many bytes/],
    [
      'deep nesting',
      () => docx(`${'<w:tbl><w:tr><w:tc>'.repeat(40)}<w:p/>${'</w:tc></w:tr></w:tbl>'.repeat(40)}`),
      'LIMIT_EXCEEDED',
      /deep/,
    ],
  ])('%s gets a clear error, and stays as it is', async (_, make, code, message) => {
    const { agent, bytes, original } = await openWord(make(), { maxBytes: 1e6 })
    expect(await agent.refused({ op: 'block.insert', content: 'More' })).toMatchObject({
      code,
      message: expect.stringMatching(message),
    })
    expect(bytes()).toEqual(original)
  })

  test.each(['~$ntract.docx', '~$contract.docx', '.~lock.contract.docx#'])(
    'with %s beside it, a file is read and not edited',
    async (lock) => {
      const folder = folderWith({ 'contract.docx': await whole(), [lock]: 'ann' })
      const [agent, before] = [agentIn(folder, {}, 'contract.docx'), filesIn(folder)]
      expect(await agent.shown()).toBe('Text')
      expect((await agent.call('doc_list')).documents.map(({ document }) => document)).toEqual(['contract.docx'])
      for (const command of [
        { op: 'block.insert', content: 'More' },
        { op: 'doc.rename', to: 'other.docx' },
      ])
        expect(await agent.refused(command)).toMatchObject({
          code: 'FORBIDDEN',
          message: expect.stringContaining(lock),
        })
      await expect(agent.comment({ op: 'createThread', find: 'Text', content: 'Hm' })).rejects.toThrow(lock)
      expect(filesIn(folder)).toEqual(before)
    },
  )
})

test('a bare folder searches its Word files, and edits them only if a glob asks', async () => {
  const folder = folderWith({ 'a.docx': await docx(para('ferry')), 'b.md': 'ferry\n' })
  const [agent, command] = [agentIn(folder, {}, '.'), { op: 'text.replace', find: 'ferry', replace: 'boat', all: true }]
  expect((await agent.call('doc_search', { query: 'ferry' })).matches).toHaveLength(2)
  expect(await agent.run(command)).toMatchObject({
    replaced: 1,
    warnings: [expect.stringContaining('1 Word file was left out')],
  })
  expect(await agent.run(command, { document: '*.docx' })).toMatchObject({ replaced: 1 })
  expect(await agent.shown({ document: 'a.docx' })).toBe('boat')
})
