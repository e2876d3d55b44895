/**
 * What each command does, as shorthand before and after. `run` gets `id(text)`, the id of the block with that text.
 * A case with `refused` names the error, and the document must stay as it was.
 */
import { expect } from 'vitest'

const LIST = '- one\n- two\n  - deep\n  - deeper\n- three'
const SECTIONS = '# Trip\n\nIntro.\n\n## Food\n\nTea.\n\n### Cake\n\nLemon.\n\n## Gear\n\n- Boots'
const TABLE = '| Item | Cost |\n| --- | --- |\n| Ferry | 12 |\n| Bus | 3 |'
const MERGED = '| A | B | C |\n| --- | --- | --- |\n| wide | < | c1 |\n| tall | b2 | c2 |\n| ^ | b3 | c3 |'

const replace = (find, text, more) => ({ op: 'text.replace', find, replace: text, ...more })

export const cases = [
  {
    name: 'replaces across formatting and keeps it',
    before: 'The **north** gate',
    run: replace('north gate', 'north door'),
    after: 'The **north** door',
  },
  {
    name: 'gives each new word the formatting of the one it replaces',
    before: 'The **north** *gate*',
    run: replace('north gate', 'south door'),
    after: 'The **south** *door*',
  },
  {
    name: 'keeps the formatting inside a word',
    before: '**un**happy',
    run: replace('unhappy', 'unlucky'),
    after: '**un**lucky',
  },
  {
    name: 'keeps a link on its replaced text',
    before: 'See [the map](/m).',
    run: replace('the map', 'our new chart'),
    after: 'See [our new chart](/m).',
  },
  {
    name: 'takes the replacement literally',
    before: 'Fee: TBD',
    run: replace('TBD', '$& or **x**'),
    after: 'Fee: \\$& or \\*\\*x\\*\\*',
  },
  {
    name: 'deletes with an empty replacement',
    before: 'a very long way',
    run: replace('very ', ''),
    after: 'a long way',
  },
  {
    name: 'finds and makes hard breaks',
    before: 'one\\\ntwo three',
    run: replace('one\ntwo three', 'one two\nthree'),
    after: 'one two\\\nthree',
  },
  { name: 'keeps line feeds in code', before: '```\na\n```', run: replace('a', 'a\nb'), after: '```\na\nb\n```' },
  {
    name: 'keeps curly quotes that were typed straight',
    before: 'It’s “late”',
    run: replace('It\'s "late"', 'It\'s "early"'),
    after: 'It’s “early”',
  },
  { name: 'straightens quotes when asked to', before: 'It’s', run: replace('’', "'"), after: "It's" },
  {
    name: 'finds decomposed accents',
    before: 'cafe\u0301 noir',
    run: replace('café noir', 'café blanc'),
    after: 'cafe\u0301 blanc',
  },
  { name: 'replaces an emoji whole', before: 'ok 🙂 ok', run: replace('🙂', '🙃'), after: 'ok 🙃 ok' },
  {
    name: 'picks an occurrence',
    before: 'pay\n\npay pay',
    run: replace('pay', 'PAY', { occurrence: 2 }),
    after: 'pay\n\nPAY pay',
  },
  {
    name: 'ignores case and matches whole words',
    before: 'Cat cats cat',
    run: replace('cat', 'dog', { all: true, ignoreCase: true, wholeWord: true }),
    after: 'dog cats dog',
  },
  {
    name: 'leaves code and addresses out of "all"',
    before: 'foo `foo` http://foo.io [x](/foo)\n\n```\nfoo\n```',
    run: replace('foo', 'bar', { all: true }),
    after: 'bar `foo` http://foo.io [x](/foo)\n\n```\nfoo\n```',
    result: { replaced: 1, skipped: 4 },
  },
  {
    name: 'reaches code and addresses with "in"',
    before: 'foo `foo` http://foo.io [x](/foo)',
    run: replace('foo', 'bar', { all: true, in: ['code', 'urls'] }),
    after: 'foo `bar` http://bar.io [x](/bar)',
    result: { replaced: 3, skipped: 1 },
  },
  {
    name: 'looks in one block',
    before: 'a x\n\nb x',
    run: async (id) => replace('x', 'y', { target: await id('b') }),
    after: 'a x\n\nb y',
  },
  {
    name: 'looks in one section',
    before: '# A\n\nx\n\n# B\n\nx',
    run: replace('x', 'y', { section: 'B' }),
    after: '# A\n\nx\n\n# B\n\ny',
  },
  {
    name: 'lets a quote see an earlier command',
    before: 'one',
    run: [replace('one', 'two'), replace('two', 'two three')],
    after: 'two three',
  },
  {
    name: 'refuses an ambiguous quote',
    before: 'Pay now.\n\nPay later.',
    run: replace('Pay', 'x'),
    refused: 'AMBIGUOUS',
  },
  {
    name: 'refuses an occurrence that is not there',
    before: 'pay pay',
    run: replace('pay', 'x', { occurrence: 3 }),
    refused: 'NOT_FOUND',
  },
  {
    name: 'refuses a second occurrence of a single match',
    before: 'pay',
    run: replace('pay', 'x', { occurrence: 2 }),
    refused: 'NOT_FOUND',
  },
  { name: 'refuses half a surrogate pair', before: 'a', run: replace('a', '\ud83d'), refused: 'INVALID_ARGUMENT' },

  {
    name: 'keeps mentions that move in the text',
    before: ':mention[Ann]{id=u1} met :mention[Bo]{id=u2}',
    run: replace('@Ann met @Bo', 'So @Bo met @Ann'),
    after: 'So :mention[Bo]{id=u2} met :mention[Ann]{id=u1}',
  },
  {
    name: 'warns of a mention that goes with the text',
    before: 'Ask :mention[Ann]{id=u1} now',
    run: replace('Ask @Ann', 'Go'),
    after: 'Go now',
    result: { warnings: [expect.stringContaining('"@Ann" was removed')] },
  },
  {
    name: 'refuses to turn a mention into text',
    before: 'Ask :mention[Ann]{id=u1}',
    run: replace('@Ann', '@Anne'),
    refused: 'NOT_FOUND',
  },
  {
    name: 'edits inside a formula',
    before: 'So $b^2 + b$ holds',
    run: replace('b', 'c', { all: true, in: ['code'] }),
    after: 'So $c^2 + c$ holds',
  },
  {
    name: 'tells of attributes that "all" leaves alone',
    before: 'A map\n\n![old map](m.png)',
    run: replace('map', 'chart', { all: true }),
    after: 'A chart\n\n![old map](m.png)',
    result: { skipped: 1, warnings: [expect.stringContaining('alt of image')] },
  },
  {
    name: 'formats a whole block',
    before: 'a *b*',
    run: async (id) => ({ op: 'text.format', target: await id('a'), mark: 'color', attrs: { color: 'red' } }),
    after: ':textStyle[a *b*]{color=red}',
  },
  {
    name: 'reads tags for marks, and warns of other HTML',
    before: 'a',
    run: { op: 'block.insert', content: 'H<sub>2</sub>O <p>x</p>[^1]\n\n[^1]: Note.' },
    after: 'a\n\nH:subscript[2]O \\<p>x\\</p>\\[^1\\]\n\n\\[^1\\]: Note.',
    result: { warnings: [expect.stringContaining('</p>')] },
  },
  {
    name: 'inserts at the start of a section',
    before: '# A\n\nx',
    run: { op: 'block.insert', section: 'A', position: 'start', content: 'y' },
    after: '# A\n\ny\n\nx',
  },
  {
    name: 'moves an item into a sublist that is there',
    before: LIST,
    run: async (id) => ({ op: 'block.move', target: await id('one'), to: await id('two'), position: 'end' }),
    after: '- two\n  - deep\n  - deeper\n  - one\n- three',
  },
  {
    name: 'moves a block to the end',
    before: 'a\n\nb',
    run: async (id) => ({ op: 'block.move', target: await id('a'), position: 'end' }),
    after: 'b\n\na',
  },
  {
    name: 'makes a run into items of the list beside it',
    before: '- a\n\nb\n\nc',
    run: async (id) => ({ op: 'block.set', target: await id('b'), through: await id('c'), type: 'bulletList' }),
    after: '- a\n- b\n- c',
  },
  {
    name: 'sets attributes on a run',
    before: '> *a*\n>\n> b',
    run: async (id) => ({
      op: 'block.set',
      target: await id('a'),
      through: await id('b'),
      attrs: { textAlign: 'right' },
    }),
    after: '> *a* {textAlign=right}\n>\n> b {textAlign=right}',
  },
  {
    name: 'refuses one page written over a block',
    before: '- a',
    run: async (id) => ({
      op: 'block.replace',
      target: await id('a'),
      content: '<!-- stet revision=r1 blocks=1-1/1 next=c -->\n- b',
    }),
    refused: 'INVALID_ARGUMENT',
  },

  {
    name: 'formats text',
    before: 'Note: bring boots',
    run: { op: 'text.format', find: 'bring', mark: 'bold' },
    after: 'Note: **bring** boots',
  },
  {
    name: 'removes a mark',
    before: 'a **b c** d',
    run: { op: 'text.format', find: 'b c', mark: 'strong', remove: true },
    after: 'a b c d',
  },
  {
    name: "merges a mark's attributes",
    before: ':textStyle[hot]{color=red fontSize=9px}',
    run: { op: 'text.format', find: 'hot', mark: 'textStyle', attrs: { color: 'blue' } },
    after: ':textStyle[hot]{color=blue fontSize=9px}',
  },
  {
    name: 'refuses an unknown mark',
    before: 'a',
    run: { op: 'text.format', find: 'a', mark: 'blink' },
    refused: 'SCHEMA_VIOLATION',
  },
  {
    name: 'refuses a mark in a code block',
    before: '```\na\n```',
    run: { op: 'text.format', find: 'a', mark: 'bold' },
    refused: 'SCHEMA_VIOLATION',
  },

  {
    name: 'inserts inline content after a quote',
    before: 'Ask **Bo** today',
    run: { op: 'text.insert', find: 'Bo', content: ' or :mention[Ann]{id=7}' },
    after: 'Ask **Bo** or :mention[Ann]{id="7"} today',
  },
  {
    name: 'inserts inside formatting that runs on',
    before: '**a c**',
    run: { op: 'text.insert', find: 'c', position: 'before', content: 'b ' },
    after: '**a b c**',
  },
  {
    name: "inserts at the end of an item's own text",
    before: LIST,
    run: async (id) => ({ op: 'text.insert', target: await id('two'), content: ' *now*' }),
    after: LIST.replace('two', 'two *now*'),
  },

  {
    name: 'links text',
    before: 'see the map',
    run: { op: 'link.set', find: 'map', href: '/m' },
    after: 'see the [map](/m)',
  },
  {
    name: 'redirects links',
    before: '[a **b**](/old "T") [c](/other) [d](/old)',
    run: { op: 'link.set', from: '/old', href: '/new' },
    after: '[a **b**](/new "T") [c](/other) [d](/new)',
    result: { replaced: 2 },
  },
  {
    name: 'refuses a link that runs a script',
    before: 'a',
    run: { op: 'link.set', find: 'a', href: ' Java\tScript:x()' },
    refused: 'SCHEMA_VIOLATION',
  },

  {
    name: 'appends blocks',
    before: 'a',
    run: { op: 'block.insert', content: '## b\n\n> c' },
    after: 'a\n\n## b\n\n> c',
  },
  {
    name: 'prepends blocks',
    before: 'a',
    run: { op: 'block.insert', content: 'b', position: 'start' },
    after: 'b\n\na',
  },
  {
    name: 'inserts JSON nodes',
    before: 'a',
    run: { op: 'block.insert', nodes: [{ type: 'horizontalRule' }] },
    after: 'a\n\n---',
  },
  {
    name: 'keeps insertions after one block in order',
    before: 'a\n\nz',
    run: async (id) =>
      ['b', 'c'].map(((target) => (content) => ({ op: 'block.insert', target, content }))(await id('a'))),
    after: 'a\n\nb\n\nc\n\nz',
  },
  {
    name: 'inserts items beside an item',
    before: '1. one\n2. three',
    run: async (id) => ({ op: 'block.insert', target: await id('one'), content: '- two' }),
    after: '1. one\n2. two\n3. three',
  },
  {
    name: 'makes a task of text beside a task',
    before: '- [x] one',
    run: async (id) => ({ op: 'block.insert', target: await id('one'), content: 'two' }),
    after: '- [x] one\n- [ ] two',
  },
  {
    name: 'nests a list inside an item',
    before: '- one',
    run: async (id) => ({ op: 'block.insert', target: await id('one'), position: 'end', content: '- deep' }),
    after: '- one\n  - deep',
  },
  {
    name: 'splits a list around a heading',
    before: '1. one\n2. two',
    run: async (id) => ({ op: 'block.insert', target: await id('one'), content: '# H' }),
    after: '1. one\n\n# H\n\n2. two',
  },
  {
    name: 'inserts a row beside a row',
    before: TABLE,
    run: async (id) => ({ op: 'block.insert', target: await id('Bus'), content: '| Cab | 9 |' }),
    after: `${TABLE}\n| Cab | 9 |`,
  },
  {
    name: 'refuses a row of the wrong width',
    before: TABLE,
    run: async (id) => ({ op: 'block.insert', target: await id('Bus'), content: '| Cab |' }),
    refused: 'SCHEMA_VIOLATION',
  },
  {
    name: 'refuses a table that would lose a cell',
    before: 'a',
    run: { op: 'block.insert', content: '| a |\n| - |\n| b | c |' },
    refused: 'INVALID_ARGUMENT',
  },
  {
    name: 'refuses an unknown directive',
    before: 'a',
    run: { op: 'block.insert', content: ':::callout\nx\n:::' },
    refused: 'SCHEMA_VIOLATION',
  },

  {
    name: 'replaces a block with others',
    before: 'a\n\nb\n\nc',
    run: async (id) => ({ op: 'block.replace', target: await id('b'), content: '- x\n\ny' }),
    after: 'a\n\n- x\n\ny\n\nc',
  },
  {
    name: 'replaces a run',
    before: 'a\n\nb\n\nc\n\nd',
    run: async (id) => ({ op: 'block.replace', target: await id('b'), through: await id('c'), content: 'x' }),
    after: 'a\n\nx\n\nd',
  },
  {
    name: "replaces an item's text and keeps its sublist",
    before: LIST,
    run: async (id) => ({ op: 'block.replace', target: await id('two'), content: 'TWO' }),
    after: LIST.replace('two', 'TWO'),
  },
  {
    name: 'keeps an alignment that the caller may not have seen',
    before: 'a {textAlign=center}',
    run: async (id) => ({ op: 'block.replace', target: await id('a'), content: 'b' }),
    after: 'b {textAlign=center}',
  },
  {
    name: 'drops an alignment left out of a pasted block',
    before: 'a {textAlign=center}',
    run: async (id) => ({ op: 'block.replace', target: await id('a'), content: `[#${await id('a')}] b` }),
    after: 'b',
  },
  {
    name: 'uses an id again after its block was replaced',
    before: 'a\n\nz',
    run: async (id) => [
      { op: 'block.replace', target: await id('a'), content: '> q\n\nr' },
      { op: 'block.insert', target: await id('a'), content: 's' },
    ],
    after: '> q\n\nr\n\ns\n\nz',
  },
  {
    name: 'refuses one page written over the whole',
    before: 'a',
    run: { op: 'block.replace', target: 'doc', content: '<!-- stet revision=r1 blocks=1-1/2 next=c -->\nb' },
    refused: 'INVALID_ARGUMENT',
  },

  {
    name: 'deletes a run of items',
    before: LIST,
    run: async (id) => ({ op: 'block.delete', target: await id('one'), through: await id('two') }),
    after: '- three',
  },
  {
    name: 'deletes a list with its last item',
    before: 'a\n\n> - one',
    run: async (id) => ({ op: 'block.delete', target: await id('one') }),
    after: 'a',
  },
  {
    name: 'leaves an empty paragraph in an emptied document',
    before: '# a',
    run: async (id) => ({ op: 'block.delete', target: await id('a') }),
    after: '',
  },
  {
    name: 'refuses a run that goes backwards',
    before: 'a\n\nb',
    run: async (id) => ({ op: 'block.delete', target: await id('b'), through: await id('a') }),
    refused: 'INVALID_ARGUMENT',
  },
  {
    name: 'refuses an id that the batch removed',
    before: 'a\n\nb',
    run: async (id) => Array(2).fill({ op: 'block.delete', target: await id('a') }),
    refused: 'CONFLICT',
  },

  {
    name: 'moves a block',
    before: 'a\n\nb\n\nc',
    run: async (id) => ({ op: 'block.move', target: await id('c'), to: await id('a'), position: 'before' }),
    after: 'c\n\na\n\nb',
  },
  {
    name: 'moves an item out of its list',
    before: 'a\n\nb\n\n1. x\n2. y',
    run: async (id) => ({ op: 'block.move', target: await id('y'), to: await id('a') }),
    after: 'a\n\n1. y\n\nb\n\n1. x',
  },
  {
    name: 'moves a row',
    before: TABLE,
    run: async (id) => ({ op: 'block.move', target: await id('Ferry'), to: await id('Bus') }),
    after: '| Item | Cost |\n| --- | --- |\n| Bus | 3 |\n| Ferry | 12 |',
  },
  {
    name: 'refuses a move into itself',
    before: LIST,
    run: async (id) => ({ op: 'block.move', target: await id('two'), to: await id('deeper') }),
    refused: 'INVALID_ARGUMENT',
  },

  {
    name: 'makes a heading',
    before: 'a *b*',
    run: async (id) => ({ op: 'block.set', target: await id('a'), type: 'heading', attrs: { level: 2 } }),
    after: '## a *b*',
  },
  {
    name: 'makes code of lines',
    before: 'a\\\nb',
    run: async (id) => ({ op: 'block.set', target: await id('a'), type: 'codeBlock', attrs: { language: 'js' } }),
    after: '```js\na\nb\n```',
  },
  {
    name: 'resets an attribute',
    before: 'a {textAlign=right}',
    run: async (id) => ({ op: 'block.set', target: await id('a'), attrs: { textAlign: null } }),
    after: 'a',
  },
  {
    name: 'ticks a task',
    before: '- [ ] a',
    run: async (id) => ({ op: 'block.set', target: await id('a'), attrs: { checked: true } }),
    after: '- [x] a',
  },
  {
    name: "changes an item's list",
    before: '- a\n- b',
    run: async (id) => ({ op: 'block.set', target: await id('b'), type: 'taskList', attrs: { checked: true } }),
    after: '- [ ] a\n- [x] b',
  },
  {
    name: 'wraps a paragraph in a list',
    before: 'a',
    run: async (id) => ({ op: 'block.set', target: await id('a'), type: 'orderedList', attrs: { start: 4 } }),
    after: '4. a',
  },
  {
    name: 'refuses a heading level that does not exist',
    before: '# a',
    run: async (id) => ({ op: 'block.set', target: await id('a'), attrs: { level: 9 } }),
    refused: 'SCHEMA_VIOLATION',
  },

  {
    name: 'replaces a section with its subsections',
    before: SECTIONS,
    run: { op: 'section.replace', section: 'Food', content: 'Soup.' },
    after: '# Trip\n\nIntro.\n\n## Food\n\nSoup.\n\n## Gear\n\n- Boots',
  },
  {
    name: 'does not double a repeated heading',
    before: '# A\n\nx',
    run: { op: 'section.replace', section: 'A', content: '# A\n\ny' },
    after: '# A\n\ny',
  },
  {
    name: 'appends after the subsections',
    before: SECTIONS,
    run: { op: 'section.append', section: 'Food', content: 'More.' },
    after: SECTIONS.replace('Lemon.', 'Lemon.\n\nMore.'),
  },
  {
    name: "continues a section's list",
    before: SECTIONS,
    run: { op: 'section.append', section: 'Gear', content: '- Hat\n\nDone.' },
    after: `${SECTIONS}\n- Hat\n\nDone.`,
  },
  {
    name: 'finds a repeated heading by its path',
    before: '# A\n\n## X\n\n# B\n\n## X',
    run: { op: 'section.append', section: 'A > X', content: 'y' },
    after: '# A\n\n## X\n\ny\n\n# B\n\n## X',
  },
  {
    name: 'refuses a repeated heading',
    before: '# X\n\n# X',
    run: { op: 'section.delete', section: 'X' },
    refused: 'AMBIGUOUS',
  },
  {
    name: 'refuses an unknown heading',
    before: SECTIONS,
    run: { op: 'section.append', section: 'Money', content: 'x' },
    refused: 'NOT_FOUND',
  },
  {
    name: 'deletes a section and warns of links to it',
    before: '[go](#old-part)\n\n# Old part\n\nx',
    run: { op: 'section.delete', section: 'Old part' },
    after: '[go](#old-part)',
    result: { warnings: [expect.stringMatching(/breaks links: #old-part in .* no longer lead to their heading/)] },
  },
  {
    name: 'moves a section after all of another',
    before: '# A\n\na\n\n# B\n\n## C\n\nc',
    run: { op: 'section.move', section: 'A', to: 'B' },
    after: '# B\n\n## C\n\nc\n\n# A\n\na',
  },
  {
    name: 'shifts subheadings with a heading',
    before: SECTIONS,
    run: { op: 'section.setLevel', section: 'Food', level: 3 },
    after: SECTIONS.replace('## Food', '### Food').replace('### Cake', '#### Cake'),
  },
  {
    name: 'refuses to shift a subheading past level 6',
    before: SECTIONS,
    run: { op: 'section.setLevel', section: 'Food', level: 6 },
    refused: 'SCHEMA_VIOLATION',
  },

  {
    name: 'indents into the sublist before it',
    before: LIST,
    run: async (id) => ({ op: 'list.indent', target: await id('three') }),
    after: LIST.replace('- three', '  - three'),
  },
  {
    name: 'indents into a new sublist',
    before: '1. a\n2. b',
    run: async (id) => ({ op: 'list.indent', target: await id('b') }),
    after: '1. a\n   1. b',
  },
  {
    name: 'refuses to indent a first item',
    before: LIST,
    run: async (id) => ({ op: 'list.indent', target: await id('one') }),
    refused: 'INVALID_ARGUMENT',
  },
  {
    name: 'outdents, taking the items after it along',
    before: LIST,
    run: async (id) => ({ op: 'list.outdent', target: await id('deep') }),
    after: '- one\n- two\n- deep\n  - deeper\n- three',
  },
  {
    name: 'outdents out of the list',
    before: '- a\n- b\n- c',
    run: async (id) => ({ op: 'list.outdent', target: await id('b') }),
    after: '- a\n\nb\n\n- c',
  },

  {
    name: 'sets a cell by its header',
    before: TABLE,
    run: async (id) => ({ op: 'table.setCell', target: await id('Bus'), column: 'Cost', content: '**4**' }),
    after: TABLE.replace('3', '**4**'),
  },
  {
    name: 'takes a dash in a cell as text',
    before: TABLE,
    run: async (id) => ({ op: 'table.setCell', target: await id('Bus'), columnIndex: 2, content: '-' }),
    after: TABLE.replace('3', '\\-'),
  },
  {
    name: 'sets a cell past a merged one',
    before: MERGED,
    run: async (id) => ({ op: 'table.setCell', target: await id('b3'), column: 'C', content: 'x' }),
    after: MERGED.replace('c3', 'x'),
  },
  {
    name: 'refuses an unknown column',
    before: TABLE,
    run: async (id) => ({ op: 'table.setCell', target: await id('Bus'), column: 'Time', content: 'x' }),
    refused: 'NOT_FOUND',
  },
  {
    name: 'adds a row',
    before: TABLE,
    run: async (id) => ({ op: 'table.addRow', target: await id('Item'), cells: ['Cab'] }),
    after: TABLE.replace('| Ferry', '| Cab |  |\n| Ferry'),
  },
  {
    name: 'adds a row through a merged cell',
    before: MERGED,
    run: async (id) => ({ op: 'table.addRow', target: await id('b2'), cells: ['x', 'y'] }),
    after: MERGED.replace('| ^ | b3', '| ^ | x | y |\n| ^ | b3'),
  },
  {
    name: 'refuses more cells than fit',
    before: TABLE,
    run: async (id) => ({ op: 'table.addRow', target: await id('Bus'), cells: ['a', 'b', 'c'] }),
    refused: 'INVALID_ARGUMENT',
  },
  {
    name: 'moves a merged cell down from a deleted row',
    before: MERGED,
    run: async (id) => ({ op: 'table.deleteRow', target: await id('b2') }),
    after: MERGED.replace('b2 | c2 |\n| ^ | ', ''),
  },
  {
    name: 'shrinks a merged cell over a deleted row',
    before: MERGED,
    run: async (id) => ({ op: 'block.delete', target: await id('b3') }),
    after: MERGED.replace('\n| ^ | b3 | c3 |', ''),
  },
  {
    name: 'adds a column through a merged cell',
    before: MERGED,
    run: async (id) => ({ op: 'table.addColumn', target: await id('b2'), column: 'A', cells: ['N', 'x', 'y'] }),
    after:
      '| A | N | B | C |\n| --- | --- | --- | --- |\n| wide | < | < | c1 |\n| tall | x | b2 | c2 |\n| ^ | y | b3 | c3 |',
  },
  {
    name: 'deletes a column with merged cells',
    before: MERGED,
    run: async (id) => ({ op: 'table.deleteColumn', target: await id('b2'), column: 'A' }),
    after: '| B | C |\n| --- | --- |\n| wide | c1 |\n| b2 | c2 |\n| b3 | c3 |',
  },
  {
    name: 'deletes a table with its last column',
    before: 'a\n\n| X |\n| --- |',
    run: async (id) => ({ op: 'table.deleteColumn', target: await id('X'), columnIndex: 1 }),
    after: 'a',
  },
]
