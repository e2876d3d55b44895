import { existsSync, readFileSync } from 'node:fs'
import { describe, expect, test } from 'vitest'
import { through } from '../support/convert.ts'
import { lacksCorpus, open } from '../support/stet.ts'
import {
  bookmark,
  clause,
  corpusFile,
  docx,
  field,
  NUMBERING,
  openWord,
  para,
  partsOf,
  run,
  STYLES,
  table,
} from '../support/word.ts'
import { PICTURE } from './random-commands.ts'

const BIG = '<w:sz w:val="40"/>'
const replace = (find, text) => ({ op: 'text.replace', find, replace: text })

describe('words', () => {
  test('take the formatting of those they replace, and all else keeps its bytes', async () => {
    const other = '<w:p w:rsidR="00A1"><w:r w:rsidR="00B2"><w:t>Sta</w:t></w:r><w:r><w:t>ys</w:t></w:r></w:p>'
    const { agent, body } = await openWord(
      docx(other + para(run('a ') + run('b', BIG) + run('ig', BIG) + run(' one')) + other),
    )
    await agent.run(replace('big', 'large & <fine>'))
    expect(await body()).toBe(other + para(run('a ') + run('large &amp; &lt;fine&gt;', BIG) + run(' one')) + other)
  })

  test('a paragraph that a person has edited since keeps its bytes too', async () => {
    const edited = '<w:p><w:r w:rsidR="00B2"><w:t>On</w:t></w:r><w:r><w:t>e more</w:t></w:r></w:p>'
    const { agent, body, folder } = await openWord(docx(para('One') + para('Two')))
    await agent.read()
    folder.write(await docx(edited + para('Two')), 'doc.docx')
    await agent.run(replace('Two', '2'))
    expect(await body()).toBe(edited + para('2'))
  })

  test('a bookmark stays on its words, through a rewrite of the paragraph', async () => {
    const { agent, body } = await openWord(docx(para(run('See ') + bookmark('b', run('this part')) + run(' now'))))
    await agent.run({ op: 'block.replace', target: await agent.id('See'), content: 'Read that part soon' })
    expect(await body()).toBe(para(run('Read ') + bookmark('b', run('that part')) + run(' soon')))
  })

  test("a field's result is edited with a warning, and a field goes whole", async () => {
    const { agent, body } = await openWord(docx(para(run('Dated ') + field('DATE', '1 May') + run('.'))))
    expect((await agent.run(replace('May', 'June'))).warnings).toEqual([expect.stringContaining('compute it again')])
    expect(await body()).toBe(para(run('Dated ') + field('DATE', '1 June') + run('.')))
    await agent.run(replace('Dated 1 June', 'Undated'))
    expect(await body()).toBe(para('Undated.'))
  })

  test.each(['apply', 'suggest'])('removing the target of a cross-reference warns, in the mode %s', async (mode) => {
    const { agent } = await openWord(
      docx(para(bookmark('_Ref1', run('Target'))) + para(field('REF _Ref1 \\h', 'above'))),
    )
    const { warnings } = await agent.run({ op: 'block.delete', target: await agent.id('Target') }, { mode })
    expect(warnings).toEqual([expect.stringContaining('_Ref1')])
  })

  test('a link that is changed leaves no trace of its old address', async () => {
    const { agent, part } = await openWord(docx(para('the site')))
    await agent.run({ op: 'link.set', find: 'site', href: 'https://old.example/?a=1&b' })
    await agent.run({ op: 'link.set', from: 'https://old.example/?a=1&b', href: 'https://new.example/' })
    expect(await agent.shown()).toBe('the [site](https://new.example/)')
    expect(await part('word/_rels/document.xml.rels')).not.toContain('old.example')
  })

  test('a bound content control changes with its data, and a locked one is refused', async () => {
    const control = (properties, text) =>
      para(`<w:sdt><w:sdtPr>${properties}</w:sdtPr><w:sdtContent>${run(text)}</w:sdtContent></w:sdt>`)
    const body =
      control('<w:dataBinding w:xpath="/w:customXml[1]/name[1]" w:storeItemID="{A}"/>', 'Acme') +
      control('<w:lock w:val="contentLocked"/>', 'Fixed')
    const { agent, part } = await openWord(docx(body, { customXml: '<name>Acme</name>' }))
    await agent.run(replace('Acme', 'Acme & Co'))
    expect(await part('customXml')).toContain('<name>Acme &amp; Co</name>')
    expect(await part()).toContain(`<w:sdtContent>${run('Acme &amp; Co')}</w:sdtContent>`)
    expect((await agent.refused(replace('Fixed', 'Free'))).code).toBe('FORBIDDEN')
  })

  test('a character that XML forbids is refused, and XML in nodes is not taken', async () => {
    const { agent, body } = await openWord(docx(para('Text')))
    expect((await agent.refused(replace('Text', 'a\u0001'))).message).toContain('U+0001')
    const content = [
      { type: 'unseen', xml: field('DDEAUTO calc', '') },
      { type: 'text', text: 'New', marks: [{ type: 'textStyle', properties: '<w:rPr><evil/></w:rPr>' }] },
    ]
    await agent.run({
      op: 'block.insert',
      nodes: [{ type: 'paragraph', properties: '<w:pPr><evil/></w:pPr>', open: '<evil>', before: '<evil/>', content }],
    })
    expect(await body()).toBe(para('Text') + para('New'))
  })

  test.skipIf(lacksCorpus)('a text box changes in both its copies', async () => {
    const { agent, part } = await openWord(corpusFile('text-boxes.docx'))
    await agent.run(replace('Student falls ill', 'Pupil falls ill'))
    expect((await part()).match(/Pupil/g)).toHaveLength(2)
  })
})

describe('blocks', () => {
  const CLAUSES =
    clause('Term', 0) + clause('Notice', 1) + clause('in writing', 2) + clause('Renewal', 1) + para('Signed')

  test.each([
    ['1.2 Cure', '1.2 Cure'],
    ['- Cure', '- Cure'],
    ['Cure', '1.2 Cure'],
    ['1. Cure\n   1. soon', '1.2 Cure\n\n(a) soon'],
  ])('%j after a clause becomes %j, after all that is under it', async (content, expected) => {
    const { agent } = await openWord(docx(CLAUSES, { numbering: NUMBERING }))
    await agent.run({ op: 'block.insert', target: await agent.id('Notice'), content })
    expect(await agent.shown()).toContain(`(a) in writing\n\n${expected}\n\n`)
  })

  test('a clause is rewritten, indented and deleted by its number, and no definition is added', async () => {
    const { agent, part, original } = await openWord(docx(CLAUSES, { numbering: NUMBERING }))
    await agent.run([
      { op: 'section.replace', section: '1.2', content: '1.2 Renewal is yearly.' },
      { op: 'section.append', section: '1.1', content: '(b) by post' },
    ])
    await agent.run({ op: 'list.indent', target: await agent.id('Renewal') })
    expect(await agent.shown()).toBe(
      '1. Term\n\n1.1 Notice\n\n(a) in writing\n\n(b) by post\n\n(c) Renewal is yearly.\n\nSigned',
    )
    await agent.run({ op: 'section.delete', section: '1.1' })
    expect(await agent.shown()).toBe('1. Term\n\nSigned')
    expect(await part('numbering')).toBe((await partsOf(original))['word/numbering.xml'])
  })

  test('a new top clause is one, also after a deep one, and typed references are warned of', async () => {
    const { agent } = await openWord(
      docx(CLAUSES + clause('Fees', 0) + para('See Section 2.'), { numbering: NUMBERING }),
    )
    const { blocks, warnings } = await agent.run({
      op: 'block.insert',
      target: await agent.id('Renewal'),
      content: '2. Cover\n\n2.1 Amount',
    })
    expect([blocks.map(({ number }) => number), warnings.join()]).toEqual([
      ['2.', '2.1'],
      expect.stringContaining('2 (now 3)'),
    ])
    expect((await agent.read({ view: 'outline' })).headings.map(({ number }) => number)).toEqual([
      '1.',
      '1.1',
      '1.2',
      '2.',
      '2.1',
      '3.',
    ])
  })

  test('a new term looks like the others, and notes are stored in the order of their references', async () => {
    const term = '<w:b/><w:color w:val="008080"/>'
    const { agent, body, part } = await openWord(docx(para(run('The ') + run('Buyer', term) + run(' pays late.'))))
    await agent.run([
      { op: 'block.insert', content: 'A **Seller** sells.' },
      { op: 'text.addFootnote', find: 'sells', content: 'Second' },
      { op: 'text.addFootnote', find: 'pays', content: 'First' },
    ])
    expect([await body(), await part('footnotes')]).toEqual([
      expect.stringContaining(run('Seller', term)),
      expect.stringMatching(/First.*Second/),
    ])
  })

  test('text that only begins like a number stays text', async () => {
    const { agent } = await openWord(docx(CLAUSES, { numbering: NUMBERING }))
    await agent.run({ op: 'block.insert', target: await agent.id('Signed'), content: '1.5 million is due.' })
    expect(await agent.shown({ format: 'text' })).toMatch(/Signed\n\n1.5 million is due.$/)
  })

  test("new blocks take the document's styles and fonts, and a missing style is added", async () => {
    const { agent, body, part } = await openWord(
      docx(para('Old', '<w:pStyle w:val="berschrift2"/>') + para(run('Text', BIG), '<w:jc w:val="both"/>'), {
        styles: STYLES,
      }),
    )
    await agent.run({ op: 'block.insert', content: '## New\n\nMore' })
    expect(await body()).toContain(
      para('New', '<w:pStyle w:val="berschrift2"/>') + para(run('More', BIG), '<w:jc w:val="both"/>'),
    )
    expect(await part('styles')).toContain(`${STYLES}</w:styles>`)
    await agent.run({ op: 'block.insert', content: '### Deeper' })
    expect(await part('styles')).toContain('<w:name w:val="heading 3"/><w:basedOn w:val="Standard"/>')
  })

  test('a style is set by its name', async () => {
    const { agent, body } = await openWord(docx(para('Text'), { styles: STYLES }))
    const set = async (style) => ({ op: 'block.set', target: await agent.id('Text'), attrs: { style } })
    expect((await agent.call('doc_describe', { document: 'doc.docx' })).styles).toContain('Side Note')
    expect((await agent.refused(await set('Side Notes'))).allowed).toContain('Side Note')
    await agent.run(await set('side note'))
    expect(await body()).toBe(para('Text', '<w:pStyle w:val="Hinweis"/>'))
  })

  test('a paragraph that ends a section is only emptied', async () => {
    const setup = '<w:sectPr><w:pgSz w:w="1" w:h="2"/></w:sectPr>'
    const { agent, body } = await openWord(docx(para('Last', setup) + para('Next')))
    expect((await agent.run({ op: 'block.delete', target: await agent.id('Last') })).warnings).toHaveLength(1)
    expect(await body()).toBe(para('', setup) + para('Next'))
    await agent.run({
      op: 'block.delete',
      target: /\[#(\w+)\] :::paragraph\{endsSection=true/.exec(await agent.read())[1],
    })
    expect(await body()).toBe(para('Next'))
  })

  test('new rows and columns are like their neighbours, and the table keeps its width', async () => {
    const { agent, body } = await openWord(docx(table(['a', 'b'], ['c', 'd'])))
    await agent.run({ op: 'table.addRow', target: await agent.id('c'), cells: ['e', 'f'] })
    expect((await body()).match(/EEEEEE/g)).toHaveLength(6)
    await agent.run({ op: 'table.addColumn', target: await agent.id('c'), cells: ['1', '2', '3'] })
    expect(await body()).toContain(`<w:tblGrid>${'<w:gridCol w:w="2000"/>'.repeat(3)}</w:tblGrid>`)
    await agent.run({
      op: 'block.replace',
      target: 'doc',
      content: '| a | < | 1 |\n| - | - | - |\n| c | d | 2 |\n| ^ | f | 3 |',
    })
    expect(await agent.shown()).toContain('| a | < | 1 |\n| --- | --- | --- |\n| c | d | 2 |\n| ^ | f | 3 |')
  })

  test('a footnote is added with its part, and goes with its reference', async () => {
    const { agent, part } = await openWord(docx(para('One claim.') + para('Two.')))
    await agent.run({ op: 'text.addFootnote', find: 'claim', content: 'A *source*.' })
    expect(await agent.shown()).toBe('One claim[^1].\n\nTwo.\n\n[^1]: A *source*.')
    await agent.run({ op: 'block.delete', target: await agent.id('One') })
    expect(await part('footnotes')).not.toContain('source')
  })

  test('text.addFootnote also works in Markdown, and nowhere else', async () => {
    const { folder, agent } = await open('One claim.')
    const command = { op: 'text.addFootnote', find: 'claim', content: 'A *source*.' }
    folder.write('One[^1] claim.\n\n[^1]: First.\n', 'a.md')
    await agent.run(command, { document: 'a.md' })
    expect(folder.text('a.md')).toMatch(/^One\[\^1\] claim\[\^2\]\.\n\n\[\^1\]: First\.\n+\[\^2\]: A \*source\*\.\n$/)
    expect((await agent.refused(command)).code).toBe('COMMAND_UNAVAILABLE')
  })

  test('an uploaded picture goes into the file, and one from elsewhere becomes a link', async () => {
    const { agent, bytes, folder, original } = await openWord(docx(para('Text')))
    await agent.run({ op: 'image.uploadFile', data: PICTURE, name: 'dot.png', alt: 'A dot' })
    const [, src] = /!\[A dot\]\((.*)\)/.exec(await agent.shown())
    expect([`word/${src}` in (await partsOf(bytes())), existsSync(folder.path('media'))]).toEqual([true, false])
    await agent.run({ op: 'history.undo' })
    expect(bytes()).toEqual(original)
    await agent.run({ op: 'block.insert', content: '![Map](https://example.com/m.png)' })
    expect(await agent.shown()).toBe('Text\n\n[Map](https://example.com/m.png)')
    expect((await agent.refused({ op: 'file.uploadFile', data: 'YQ==', name: 'a.txt' })).code).toBe(
      'COMMAND_UNAVAILABLE',
    )
  })

  test('what Stet cannot make or change is refused', async () => {
    const math =
      '<m:oMath xmlns:m="http://schemas.openxmlformats.org/officeDocument/2006/math"><m:f><m:num><m:r><m:t>a</m:t></m:r></m:num><m:den><m:r><m:t>b</m:t></m:r></m:den></m:f></m:oMath>'
    const { agent } = await openWord(docx(para(run('So ') + math), { header: para('Top') }))
    expect(await agent.shown()).toContain('So $\\frac{a}{b}$')
    const commands = [
      replace('{b}', '{c}'),
      ...['header', 'textBox'].map((type) => ({ op: 'block.insert', content: `:::${type}\nNew\n:::` })),
      { op: 'block.move', target: await agent.id('So'), to: await agent.id('Top') },
    ]
    for (const command of commands) expect((await agent.refused(command)).code, command.op).toBe('SCHEMA_VIOLATION')
  })

  test('tasks and formulas take the nearest form that Word has', async () => {
    const { agent } = await openWord(docx(para('Text')))
    const { warnings } = await agent.run({ op: 'block.insert', content: '- [x] Done\n\nSo $a^2$' })
    expect([await agent.shown(), warnings]).toEqual([
      'Text\n\n- ☒ Done\n\nSo $a^2$',
      [expect.stringContaining('Convert')],
    ])
  })

  test('an earlier change is undone, and later ones stay', async () => {
    const { agent, other } = await openWord(docx(para('One site') + para('Two') + para('Three')))
    await agent.run({ op: 'link.set', find: 'site', href: 'https://example.com/' })
    const { changeId } = await agent.run({ op: 'block.delete', target: await agent.id('One') })
    await agent.run(replace('Three', '3'))
    await other().run({ op: 'history.undo', changeId })
    expect(await other().shown()).toBe('One [site](https://example.com/)\n\nTwo\n\n3')
  })
})

describe('making and converting', () => {
  const MARKDOWN =
    '# Plan\n\nA **bold** [link](https://example.com) and `code`[^1].\n\n1. One\n   - under\n2. Two\n\n> Quote\n\n| A | B |\n| --- | --- |\n| 1 | 2 |\n\n```\ncode\n  more\n```\n\n---\n\n3. Three\n\n[^1]: Note.\n'

  test('Markdown comes back from Word as it was', async () =>
    expect(await through(MARKDOWN, ['md', 'docx', 'md'])).toMatchObject({ text: MARKDOWN, warnings: [] }))

  test('doc.create uses real styles and numbering', async () => {
    const { agent, part } = await openWord()
    await agent.run({ op: 'doc.create', content: MARKDOWN })
    expect(await agent.shown()).toContain(
      '# Plan\n\nA **bold** [link](https://example.com) and `code`[^1].\n\n1. One\n\n- under\n\n2. Two',
    )
    expect((await part()).match(/(?<=Style w:val=")\w+/g)).toEqual(
      expect.arrayContaining(['Heading1', 'ListParagraph', 'Quote', 'TableGrid', 'SourceCode', 'Hyperlink']),
    )
  })

  test('a template gives its styles and its header, and the copy gets the type of its ending', async () => {
    const { agent, folder, part } = await openWord()
    folder.write(await docx(para('Sample'), { styles: STYLES, header: para('Letterhead') }), 'source.docx')
    await agent.run({ op: 'doc.create', from: 'source.docx' }, { document: 'a.dotx' })
    expect((await partsOf(readFileSync(folder.path('a.dotx'))))['[Content_Types].xml']).toContain('template.main')
    await agent.run({ op: 'doc.create', from: 'a.dotx', content: '## Offer' })
    expect(await agent.shown()).toBe('## Offer\n\n:::header\nLetterhead\n:::')
    expect([await part(), await part('[Content_Types].xml')]).toEqual([
      expect.stringContaining('berschrift2'),
      expect.stringContaining('document.main'),
    ])
    expect((await agent.refused({ op: 'doc.rename', to: 'b.dotx' })).code).toBe('INVALID_ARGUMENT')
  })

  test('macros are carried along, and only in a .docm', async () => {
    const { agent, folder } = await openWord()
    folder.write(await docx(para('Text'), { vbaProject: 'macros' }), 'a.docm')
    await agent.run(replace('Text', 'More'), { document: 'a.docm' })
    expect((await partsOf(readFileSync(folder.path('a.docm'))))['word/vbaProject.xml']).toContain('macros')
    expect((await agent.refused({ op: 'doc.create', from: 'a.docm' })).message).toContain('.docm')
  })

  test.each(['json', 'html'])('pictures and structure survive a way through %s', async (ending) => {
    const { text } = await through(`## Title\n\n![Dot](data:image/png;base64,${PICTURE})\n\n- a\n  - b\n`, [
      'md',
      'docx',
      ending,
      'docx',
      'md',
    ])
    expect(text).toMatch(/^## Title\n\n!\[Dot\]\(assets\/\w+\.png\)\n\n- a\n {2}- b\n$/)
  })

  test('each sort of loss is warned of', async () => {
    const body = clause(run('Big', BIG) + run('secret', '<w:vanish/>') + field('PAGE', '1'), 1)
    const { text, warnings } = await through(await docx(body, { numbering: NUMBERING, header: para('Top') }), [
      'docx',
      'md',
    ])
    expect(text).toBe('1.1 Big1\n')
    expect(warnings.join()).toMatch(/fonts.*hidden.*fields.*numbers.*headers/)
  })
})

test('a linked picture that is deleted, and brought back after another edit, has its link', async () => {
  const schemas = 'http://schemas.openxmlformats.org'
  const drawing = `<w:r><w:drawing><wp:inline xmlns:wp="${schemas}/drawingml/2006/wordprocessingDrawing" xmlns:a="${schemas}/drawingml/2006/main"><wp:docPr id="5" name="Map"><a:hlinkClick r:id="link"/></wp:docPr><a:blip r:embed="map"/></wp:inline></w:drawing></w:r>`
  const type = `${schemas}/officeDocument/2006/relationships`
  const relations = `<Relationships xmlns="${schemas}/package/2006/relationships"><Relationship Id="link" Type="${type}/hyperlink" Target="https://example.com/" TargetMode="External"/><Relationship Id="map" Type="${type}/image" Target="media/map.png"/></Relationships>`
  const files = { 'word/_rels/document.xml.rels': relations, 'word/media/map.png': 'dots' }
  const { agent, part } = await openWord(docx(para('At six.') + para(run('Map') + drawing), {}, files))
  const { changeId } = await agent.run({ op: 'block.delete', target: await agent.id('Map') })
  await agent.run({ op: 'text.replace', find: 'six', replace: 'ten' })
  await agent.run({ op: 'history.undo', changeId })
  expect(await part()).toContain('r:id="link"')
  expect(await part('word/_rels/document.xml.rels')).toMatch(/Id="link"[^>]*example\.com/)
})
