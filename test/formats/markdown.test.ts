/** The rows of docs/formats.md about Markdown files. */
import { describe, expect, test } from 'vitest'
import { append, at, edited, markdownFile, renderGfm, replace } from '../support/markdown.ts'
import { agentIn, folderWith, journalOf } from '../support/stet.ts'

describe('kept exactly', () => {
  test.each([
    [
      'front matter, wiki links and tildes',
      '---\nday: 2031-04-09 # fixed\n---\n* See [[Harbour]], ~3 km\n\nOld line\n',
    ],
    ['mixed line endings', 'one\r\n\r\ntwo\n\nOld\r\n'],
    ['a byte order mark, and no final line ending', '\ufeff# Old'],
    ['non-breaking spaces at the edges', '\u00a0Old\u00a0\n'],
    ['a task whose text is on the next line', '- [x] \n  Old\n- [ ]\n  b\n'],
    ['rows without pipes', 'a | b\n-|-\n**Old** | 1\nsix\n'],
    ['lazy lines that look like a table', '* Old\n| a | b |\n|-|-|\n'],
    ['a footnote that begins on its next line, or right after a quote', '[^1]: \n    Old\n\n> a\n[^2]: b\n'],
    ['a task that looks like a definition', '- [x] [a]: /b\n  Old\t\n  **<br>**\n'],
    ['a fence that is never closed', '~~~ js\r\nOld\n\n'],
    ['carriage returns alone', 'one\rOld two\r\rsix'],
    ['a hard-wrapped paragraph', 'one  two\n   three Old\nfour  \nfive\\\nsix<br>\nseven'],
    ['a nested list', '1)  a\n\t+ b\n\t  Old c\n\n\n7)  d\n'],
    ['a tight list nested with tabs', '- one\r\n\t- Old\r\n\t\t- b\r\n\t- c\r\n- d\r\n'],
    ['a quote with tabs', '>\tOld\n>\t- b\n'],
    ['code under an item, with tabs', '1. a\n\t```\n\tOld\n\t```\n'],
    ['an admonition of MkDocs', '!!! note\n    Old\n\n    *b*\n'],
    ['a quote with a lazy line', '>one\n> > two\nOld three\n'],
    ['a table cell', '| a   | b \\| c |\n|:----|--:|\n|  `x`  | _Old_ \\| y  | hidden\n'],
    ['escapes and references', '\\*a\\* &copy; &#35; Old \\_ __b__'],
    ['an underlined heading', 'Old title\n=====\n\n## Next ##\n'],
    ['a reference link', "[Old site][Home] and [home]\n\n[home]:   <http://a>  'T'\n"],
    ['a footnote', 'a[^n]\n\n[^n]: One\n    Old two\n'],
    ['an alert', '> [!note]\n> Old\n'],
    ['a task', '* [X] Old\n* [ ] b\n'],
    ['code', '~~~~ js {1}\n\tOld  \n~~~~~\n'],
    ['the text of front matter', '+++\ntitle = "Old"\n+++\n'],
    ['the text of raw HTML', '<div  class=a>\n <b>Old</b> &amp;\n</div>\n'],
    ['text between tags', 'Press <kbd>Old</kbd> <img alt="x">\n'],
    ['the text of a wiki link', 'See [[Old page|there]] {{ site.x }}\n'],
    ['a formula', '$$\n\\text{Old}_a * b_c *\n$$\n'],
    ['an admonition', ':::tip Title\nOld *x*\n:::\n'],
  ])('%s', async (_, before) =>
    expect((await edited(before, replace('Old', 'New'))).after).toBe(before.replace('Old', 'New')),
  )

  test('MDX', async () => {
    const before = "import X from './x'\n\n<Tabs a={1 * 2}>\n  <Tab>Old</Tab>\n</Tabs>\n\nSum {a * b * c} TBD\n"
    const { after } = await edited(before, [replace('Old', 'New'), replace('TBD', '{1} <2')], 'doc.mdx')
    expect(after).toBe(before.replace('Old', 'New').replace('TBD', '\\{1} \\<2'))
  })

  test.each([
    [
      'a quote across a wrapped line',
      '> the north\n> gate is shut',
      replace('north gate', 'south door'),
      '> the south\n> door is shut',
    ],
    ['a line that would underline an alert', '> [!TIP]\n> a', replace('a', '=='), '> [!TIP]\n> \\=='],
    ['a quote across formatting', 'The __north__ gate', replace('north gate', 'north door'), 'The __north__ door'],
    [
      'an address',
      "[a](/old  'T') ![i](/old) [r]\n\n[r]: /old",
      { op: 'link.set', from: '/old', href: '/new' },
      "[a](/new  'T') ![i](/new) [r]\n\n[r]: /new",
    ],
    [
      'addresses in HTML and admonitions',
      '<a href="/old">a</a> b\n\n:::tip\n[c](/old)\n:::\n\n<img src=\'/old\'>',
      { op: 'link.set', from: '/old', href: '/new' },
      '<a href="/new">a</a> b\n\n:::tip\n[c](/new)\n:::\n\n<img src=\'/new\'>',
    ],
    [
      'markup beside a renamed word',
      '<p>&copy; copy</p>\n\n:::tip\n[a](copy.md)\n:::',
      replace('copy', 'share', { all: true }),
      '<p>&copy; share</p>\n\n:::tip\n[a](copy.md)\n:::',
    ],
    [
      'what follows a language',
      '```js title="a"\nb\n```',
      at('b', { op: 'block.set', attrs: { language: 'ts' } }),
      '```ts title="a"\nb\n```',
    ],
    [
      'an item that gets a box',
      '- [ ] a\n- b',
      at('b', { op: 'block.set', attrs: { checked: true } }),
      '- [ ] a\n- [x] b',
    ],
    ['tabs beside a new item', '- a\n\t- b\n- c', at('b', append('x')), '- a\n\t- b\n\t- x\n- c'],
    [
      'tabs around an item that is nested',
      '- a\n\t- b\n\t- c\n',
      at('c', { op: 'list.indent' }),
      '- a\n\t- b\n\t\t- c\n',
    ],
    ['a box', '*  [ ] a\n*  [ ] b', at('b', { op: 'block.set', attrs: { checked: true } }), '*  [ ] a\n*  [x] b'],
    [
      'a moved block',
      'a\n\n+   _b_\n    c\n\nd\n',
      async (id) => ({ op: 'block.move', target: await id('a'), to: await id('d') }),
      '+   _b_\n    c\n\nd\n\na\n',
    ],
    [
      'the label of a footnote that loses its text',
      'a[^1]\n\n  [^1]:\n    b\n',
      at('b', { op: 'block.delete' }),
      'a[^1]\n\n  [^1]:\n',
    ],
    ['the numbers of other items', '1. a\n2. b\n3. c\n', at('b', { op: 'block.delete' }), '1. a\n3. c\n'],
  ])('%s', async (_, before, command, after) => expect((await edited(before, command)).after).toBe(after))

  test.each([
    '>\tword\nlazy',
    '> \tword\n> next',
    '- >\tword',
    '- word\n \t<div>',
    '- word\n \t- b',
    '- [x]\n\n  word',
    '- [x] \n\n\tword\nlazy',
    '**<br>\\word |**',
    'word**1. <br>**',
    '\\word\t\nnext',
    '*  - `\n    `word',
    '> a <!--word\n\t-->',
    '[^1]<!--\n--> word',
    '[!NOTE]$[$ word',
    '| a | b |\n|-|-|\nword \\',
    '|word\n---',
    '| a |\r\n| - |\n| word |\r\n',
    'a|\n---\nword',
    '~~~\rword\r\r',
  ])('%j is written back as it is, and takes a word', async (before) => {
    const { agent, text } = markdownFile(before)
    expect((await agent.run({ op: 'block.replace', target: 'doc', content: await agent.read() })).changed).toBe(false)
    await agent.run(replace('word', 'term'))
    expect(text()).toBe(before.replace('word', 'term'))
  })

  test.each([
    '1. word <img\n\t\tsrc="a.png"\n\t\talt="b"> x',
    '> word <img\n>\tsrc="a.png"> x',
    '- word <!-- a\n\tb -->',
    '- word <!-- a\n \t b -->',
    '- [ ] word <!-- a\n\t\tb -->',
    '- a\n\t- word <a\n\t\thref="/b">c</a>',
  ])('the tabs in the tag of %j stay when its paragraph is written again', async (before) => {
    const { after } = await edited(before, { op: 'text.format', find: 'word', mark: 'bold' })
    expect(after).toBe(before.replace('word', '**word**'))
    const { agent, text } = markdownFile(before)
    const content = (await agent.read()).replace('word', 'term')
    await agent.run({ op: 'block.replace', target: 'doc', content })
    expect(text()).toBe(before.replace('word', 'term'))
  })

  test('format "markdown" shows the source', async () => {
    const source = 'Title\n=====\n\n+ _a_\n  b\n\n[r]: /u'
    expect(await markdownFile(source).agent.shown({ format: 'markdown' })).toBe(source)
  })
})

describe('new text that needs an escape leaves its neighbours alone', () => {
  const escaped = '\\_\\_init\\_\\_'
  test.each([
    'Use lists, see [[plan]].',
    '![[map.png]] lists {{ page.my_var }} {% if a %}',
    '# lists [[plan]] #tag_',
    '> - [a lists {{ b }}](/u)',
    '| lists [[a\\|b]] |\n|-|',
    'a\n2. b lists',
    '\u00a0lists\u00a0',
    'lists [a](/u)[b](/u) **c<br>** [ref]\n\n[ref]: /r',
    'http://a.b/c\\\nlists',
  ])('%j', async (before) =>
    expect((await edited(before, replace('lists', '__init__'))).after).toBe(before.replace('lists', escaped)),
  )

  const format = (find, mark) => ({ op: 'text.format', find, mark })
  const insert = (find, content, position) => ({ op: 'text.insert', find, content, position })
  test.each([
    ['after a stray backtick', 'a ` b_ x [[c]]', replace('x', '`'), 'a ` b_ &#96; [[c]]'],
    ['code after one', 'a ` x', format('x', 'code'), 'a ` ``x``'],
    ['after an underscore that closes', '_a_ x', replace(' x', 's'), '_a_&#115;'],
    ['before a wiki link', 'x [[a]]', replace('x ', 'Go!'), 'Go\\![[a]]'],
    [
      'in a wiki link and beside it',
      'x [[x]]',
      replace('x', '*a*', { all: true, in: ['prose', 'code'] }),
      '\\*a\\* [[*a*]]',
    ],
    ['at the end of a line', 'We sow\nand rest', replace('sow', 'sow early'), 'We sow early\nand rest'],
    ['inserted there', 'We sow\nand rest', insert('sow', ' early'), 'We sow early\nand rest'],
    ['inserted after it', 'We sow\nand rest', insert('and', 'early ', 'before'), 'We sow\nearly and rest'],
    ['after an entity in its word', 'caf&eacute; x', insert('café', 's'), 'caf&eacute;s x'],
    ['two hyphens after a bullet', '- x\n- &copy;', replace('x', '--'), '- \\--\n- &copy;'],
    ['a link in emphasis', '_x_', { op: 'link.set', find: 'x', href: '/u' }, '_[x](/u)_'],
    ['an address with a space', "[a](/u 't')", { op: 'link.set', from: '/u', href: '/v w' }, "[a](</v w> 't')"],
    ['an address with an escape', 'x', insert('x', ' http://a.b&#10;c'), 'x http\\://a.b&#10;c'],
  ])('%s', async (_, before, command, after) => expect((await edited(before, command)).after).toBe(after))

  test('an address before an escape that only MDX needs', async () =>
    expect((await edited('x', replace('x', 'http://a.b<b'), 'doc.mdx')).after).toBe('http\\://a.b\\<b'))

  test.each(['big boat', '*a*', ''])('a thousand times %j in one paragraph that repeats itself', async (text) => {
    const before = 'The ferry\nleaves &copy; _a_ [[b]] at 2 * 3. '.repeat(1000).trim()
    const [find, written] = [text ? 'ferry' : 'The ', text.replaceAll('*', '\\*')]
    expect((await edited(before, replace(find, text, { all: true }))).after).toBe(before.replaceAll(find, written))
  })
})

describe('the least that must change outside the words', () => {
  test.each([
    ['old text that now begins a line', 'x # y [[a]] b_', replace('x ', ''), '\\# y [[a]] b_'],
    ['a delimiter that the word had kept from working', '_a_x b* [[c]]', replace('x', '!'), '\\_a_! b* [[c]]'],
    ['a mark before a new link', 'Go!x a_', { op: 'link.set', find: 'x', href: '/u' }, 'Go\\![x](/u) a_'],
    ['an underscore that no longer closes', '_a_ x', replace(' x', 'x'), '*a*x'],
    ['the same mark beside it', '**a**x', { op: 'text.format', find: 'x', mark: 'bold' }, '**ax**'],
    ['a space at the edge of emphasis', '**a x**b', replace('x', ''), '**a** b'],
    ['a space at the edge of a line', 'x a', replace('x', ''), 'a'],
    ['a link in a link', '[a x](/u)', { op: 'link.set', find: 'x', href: '/v' }, '[a ](/u)[x](/v)'],
    ['uneven indentation around a removal', '- a\n - b\n  - c', at('b', { op: 'block.delete' }), '- a\n- c'],
    ['a wrap in the old words', 'a b\nc d', replace('b c', 'x'), 'a\nx d'],
    ['backticks around a backtick', '`a x`', replace('x', '`'), '`` a ` ``'],
    ['the first pipe of a row', 'a|b\n-|-\nx|c', replace('x', '# y'), 'a|b\n-|-\n| # y|c'],
    ['a title after a definition', '[d]: /d\nx', replace('x', '"t"'), '[d]: /d\n\n"t"'],
    [
      'uneven indentation that a move would nest',
      '- a &copy;\n - b\n  - c\n   - _d_ \\!\n',
      async (id) => ({ op: 'block.move', target: await id('b'), to: await id('c') }),
      '- a &copy;\n- c\n- b\n- _d_ \\!\n',
    ],
  ])('%s', async (_, before, command, after) => expect((await edited(before, command)).after).toBe(after))
})

describe('a long list or table', () => {
  const lines = (count, line) => Array.from({ length: count }, (_, i) => `${line(i + 1)}\n`).join('')
  const move = (from, to) => async (id) => ({ op: 'block.move', target: await id(from), to: await id(to) })
  const numbered = lines(300, (n) => `${n}. item ${n};`)

  test('is changed by splices of only the items concerned', async () => {
    const { agent, folder } = markdownFile(lines(300, (n) => `- item ${n};`))
    await agent.run(await move('item 5;', 'item 250;')(agent.id))
    const sizes = journalOf(folder, 'doc.md')[0].splices.map(({ removed, inserted }) => (removed + inserted).length)
    expect(Math.max(...sizes)).toBeLessThan(50)
  })

  test('a short move renumbers what it passes, and a long one nothing', async () => {
    const near = numbered.replace('item 150;\n151. item 151;', 'item 151;\n151. item 150;')
    expect((await edited(numbered, move('item 150;', 'item 151;'))).after).toBe(near)
    const far = numbered.replace('\n5. item 5;', '').replace('item 250;', '$&\n5. item 5;')
    expect((await edited(numbered, move('item 5;', 'item 250;'))).after).toBe(far)
  })

  test('a change that reaches every item is made in every item', async () => {
    const before = `9. x\n${lines(60, (n) => `   - item ${n}`)}`
    const command = async (_, agent) => {
      const [list] = (await agent.read({ format: 'json' })).blocks
      return { op: 'block.set', target: list.id, attrs: { start: 10 } }
    }
    expect((await edited(before, command)).after).toBe(before.replace('9.', '10.').replaceAll('   -', '    -'))
  })

  test('items of uneven indentation stay apart', async () => {
    const before = `- a\n- b\n${lines(30, (n) => ` - item ${n}`)}${lines(30, (n) => `  - other ${n}`)}  - x\n`
    expect((await edited(before, replace('x', 'y'))).after).toBe(before.replace('x', 'y'))
  })
})

describe("new blocks follow the file's habits", () => {
  test.each([
    ['bullets', '+   a\n\nx\n', '- b\n- c', '+   b\n+   c'],
    ['numbers', '1) a\n1) b\n\nx\n', '1. c\n2. d', '1) c\n1) d'],
    ['emphasis', '_a_ __b__\n', '*c* **d**', '_c_ __d__'],
    ['fences', '~~~\na\n~~~\n', '```js\nb\n```', '~~~js\nb\n~~~'],
    ['headings and rules', 'A\n---\n\n* * *\n', '## Next\n\n---', 'Next\n----\n\n* * *'],
  ])('%s', async (_, before, content, written) =>
    expect((await edited(before, append(content))).after).toBe(`${before}\n${written}\n`),
  )

  test.each([
    ['line endings', 'a\r\n', append('- b\n- c'), 'a\r\n\r\n- b\r\n- c\r\n'],
    [
      'a row of wide characters',
      '| 名前 |\n| ---- |\n| 猫   |',
      at('猫', { op: 'table.addRow', cells: ['犬'] }),
      '| 名前 |\n| ---- |\n| 猫   |\n| 犬   |',
    ],
    ['a tab of MkDocs', 'a\n', append('=== "T"\n\n    b'), 'a\n\n=== "T"\n\n    b\n'],
    ['an item', '* a\n\n* b\n', at('a', append('x')), '* a\n\n* x\n\n* b\n'],
    [
      'a row',
      '| name  | n |\n|-------|---|\n| ferry | 1 |\n',
      at('ferry', { op: 'table.addRow', cells: ['bus', '2'] }),
      '| name  | n |\n|-------|---|\n| ferry | 1 |\n| bus   | 2 |\n',
    ],
  ])('%s', async (_, before, command, after) => expect((await edited(before, command)).after).toBe(after))
})

describe('normalised', () => {
  test.each([
    ['text that looks like a list', 'x', replace('x', '1984. A cold year'), '1984\\. A cold year'],
    ['text that looks like a heading', 'x', replace('x', '# of guests'), '\\# of guests'],
    ["text that looks like a table's rule", 'x', replace('x', 'a\n-:'), 'a\\\n\\-:'],
    ['the same with pipes', 'a\nx', replace('x', '|-|'), 'a\n\\|-|'],
    ['a delimiter after an emoji', '__a x__', replace('x', "'😀_.b"), "__a '😀\\_.b__"],
    ['a delimiter before one', '*x*', replace('x', "'**😀1"), "*'\\*\\*😀1*"],
    ['text that needs no escape', 'Fee: TBD', replace('TBD', '$$5 or $& a_b * 2'), 'Fee: $$5 or $& a_b * 2'],
    [
      'a space at the edge of emphasis',
      'Note: bring boots',
      { op: 'text.format', find: 'Note: ', mark: 'bold' },
      '**Note:** bring boots',
    ],
    [
      'a letter beside emphasis that ends in punctuation',
      'a:b',
      { op: 'text.format', find: 'a:', mark: 'bold' },
      '**a:**&#98;',
    ],
    ['a link named by its text', '[Old]\n\n[old]: /u', replace('Old', 'New'), '[New][old]\n\n[old]: /u'],
    ['a paragraph that loses its text', 'a\n\nb\n\nc\n', replace('b', ''), 'a\n\nc\n'],
    ['a new list beside a list', '- a\n', append('- b'), '- a\n\n* b\n'],
    ['a break in a cell', '| x |\n| - |', replace('x', 'a\nb|c'), '| a<br>b\\|c |\n| - |'],
    ['text between tags', '<p>x</p>', replace('x', 'List<T> & 1 < 2'), '<p>List&lt;T> & 1 < 2</p>'],
    ['a fence in code', '```\nx\n```', replace('x', '```'), '````\n```\n````'],
  ])('%s', async (_, before, command, after) => expect((await edited(before, command)).after).toBe(after))

  test('blocks that would join get an empty comment between them', async () => {
    const { after, result } = await edited('- a\n\nx\n\n- b\n', at('x', { op: 'block.delete' }))
    expect([after, result.warnings]).toEqual(['- a\n\n<!-- -->\n\n- b\n', [expect.stringContaining('comment')]])
    expect(renderGfm(after).match(/<ul>/g)).toHaveLength(2)
  })
})

describe('refused', () => {
  test.each([
    ['underline', 'a', { op: 'text.format', find: 'a', mark: 'underline' }, 'no way to hold'],
    ['alignment', 'a', at('a', { op: 'block.set', attrs: { textAlign: 'center' } }), 'no way to hold'],
    ['merged cells', 'a', append('| a | < |\n| - | - |'), 'merged cells'],
    [
      'several blocks in a cell',
      '| h |\n| - |\n| a |',
      at('a', { op: 'table.setCell', column: 'h', content: 'b\n\n- c' }),
      'cannot hold',
    ],
    ['a mark on part of a wiki link', '[[my plan]]', { op: 'text.format', find: 'plan', mark: 'bold' }, 'all of it'],
    ['an empty paragraph', 'a', append('::paragraph'), 'empty paragraph'],
    ['U+0000', 'a', replace('a', '\0'), 'U+0000'],
    ['front matter further down', 'a', append('---\nx: 1\n---'), 'frontMatter'],
    ['an edit that ends raw HTML early', '<div>\nx y\n</div>', replace('x', 'x\n\n'), 'read back'],
    [
      'removing a definition in use',
      '[a]\n\n[a]: /u',
      async (_, agent) => ({ op: 'block.delete', target: /#(\w+)\] \[a\]:/.exec(await agent.read())[1] }),
      'still in use',
    ],
    ['a new script', 'a', append('<script>x()</script>'), 'script'],
    ['a new handler', '<p title="x">a</p>', replace('title', 'onclick'), 'script'],
    ['a new unsafe address in HTML', 'a', append('b <a href="java&#115;cript:x">c</a>'), 'script'],
  ])('%s', async (_, before, command, reason) => {
    const { agent, text } = markdownFile(before)
    const error = await agent.refused(typeof command === 'function' ? await command(agent.id, agent) : command)
    expect([error.code, error.message, text()]).toEqual(['SCHEMA_VIOLATION', expect.stringContaining(reason), before])
  })

  test.each([
    ['Latin-1', Buffer.from('a\nCaf\xe9', 'latin1'), { code: 'INVALID_DOCUMENT', line: 2, column: 4 }],
    [
      'UTF-16',
      Buffer.from('\ufeffa', 'utf16le'),
      { code: 'INVALID_DOCUMENT', message: expect.stringContaining('UTF-16') },
    ],
    ['deep nesting', `${'>'.repeat(50_000)} a`, { code: 'LIMIT_EXCEEDED' }],
  ])('a file in %s', async (_, bytes, error) => {
    expect(await markdownFile(bytes).agent.refusal('doc_read', { document: 'doc.md' })).toMatchObject(error)
  })
})

test('threads and suggestions live beside the file, and follow edits made outside Stet', async () => {
  const source = '# Trip\r\n\r\n* Take the\r\n  ferry at six\r\n'
  const { folder, text } = markdownFile(source)
  const agent = () => agentIn(folder, {}, 'doc.md')
  await agent().comment({ op: 'createThread', find: 'the ferry', content: 'Which?' })
  const { suggestionIds } = await agent().run([replace('six', 'ten'), append('Bring *boots*')], { mode: 'suggest' })
  expect([text(), suggestionIds.length]).toEqual([source, 2])
  folder.change('# Trip', 'Intro\r\n\r\n# Trip', 'doc.md')
  await agent().run({ op: 'suggestion.accept', all: true })
  expect(text()).toBe(`Intro\r\n\r\n${source.replace('six', 'ten')}\r\nBring *boots*\r\n`)
  expect(await agent().threads()).toMatchObject([{ quote: 'the ferry', blockText: 'Take the ferry at ten' }])
})

test('an undo after other edits keeps those, and brings blocks back as they were written', async () => {
  const source = 'Title\n=====\n\n* a __b__ &copy;\n  wrap\n\n~~~js\nx\n~~~\n\n|a|b|\n|-|-|\n\n# Z\n\nc\n'
  const { folder, agent, text } = markdownFile(source)
  await agent.run({ op: 'section.delete', section: 'Title' })
  folder.change('\nc\n', '\nd\n', 'doc.md')
  await agent.run({ op: 'history.undo' })
  expect(text()).toBe(source.replace('\nc\n', '\nd\n'))
})

test('a removal that was undone can be redone', async () => {
  const { agent, text } = markdownFile('a\n\nb\n')
  await agent.run({ op: 'block.delete', target: await agent.id('b') })
  await agent.run({ op: 'history.undo' })
  await agent.run({ op: 'history.redo' })
  expect(text()).toBe('a\n')
})

test('the undo of a change that fills the journal restores every byte', () =>
  edited('&copy; a\n', [replace('©', 'x'), append(`\`\`\`\n${'-'.repeat(3_000_000)}\n\`\`\``)]))

test('an accepted suggestion is written as the edit would have been', async () => {
  const content = '> [!tip] Remember\n> Back up\n\n1. a\n\n2. b'
  const { agent, text } = markdownFile('x\r\n')
  await agent.run(append(content), { mode: 'suggest' })
  await agent.run({ op: 'suggestion.accept', all: true })
  expect(text()).toBe(`x\n\n${content}\n`.replaceAll('\n', '\r\n'))
})

test('a file is listed by the title in its front matter, or by its first heading', async () => {
  const folder = folderWith({ 'a.md': '---\ntitle: "Plan"\n---\n# Other', 'b.markdown': 'x\n\n# Trip', 'c.mdx': '' })
  expect((await agentIn(folder).call('doc_list')).documents.map(({ title }) => title)).toEqual(['Plan', 'Trip', ''])
})

test.each(['', '# ', '> '])("a link's title of several lines is written on one, after %j", async (lead) => {
  const definition = "[ferry]: /old 'Daily\r\nat six'\r\n\r\n"
  const { agent, text } = markdownFile(`${definition}${lead}[ferry]\r\n`)
  await agent.run({ op: 'link.set', find: 'ferry', href: '/new' })
  expect(text()).toBe(`${definition}${lead}[ferry](/new "Daily&#10;at six")\r\n`)
})

test.each([
  ['www.a.b|', 'www\\.a.b\\|'],
  ['https://a.b|c', 'https\\://a.b\\|c'],
])('in a cell, the address in %j does not take in the backslash of the pipe', async (replace, written) => {
  const { agent, text } = markdownFile('| HERE |\n| - |\n')
  await agent.run({ op: 'text.replace', find: 'HERE', replace })
  expect(text()).toBe(`| ${written} |\n| - |\n`)
})

test('a defined label before a parenthesis that ends the text does not become a link for other readers', async () => {
  const { agent, text } = markdownFile('HERE\n\n[ref]: /r\n')
  await agent.run({ op: 'text.replace', find: 'HERE', replace: '[ref](' })
  expect(text()).toBe('\\[ref\\](\n\n[ref]: /r\n')
})
