/** Seeded commands of every sort, for the blocks and words that a Word file has. */

export const PICTURE =
  'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg=='

const CONTENT = [
  'A new **paragraph** with a [link](https://example.com/a?b=1&c=2).',
  '## A heading\n\nAnd <text> & more under it.',
  '- one\n  - under one\n- two',
  '1. first\n2. second\n   1. inner',
  '| A | B |\n| --- | --- |\n| 1 | 2 |',
  '> A quote\n\n```\ncode\n  more\n```',
  'With a note[^n].\n\n[^n]: The *note*.',
]

export function randomSource(seed) {
  let state = seed
  const next = () => {
    state = (Math.imul(state, 1103515245) + 12345) >>> 0
    return (state >>> 8) / 2 ** 24
  }
  return { next, pick: (items) => items[Math.floor(next() * items.length)] }
}

/** `shown` is the document in shorthand, with ids. */
export function randomCommand({ next, pick }, shown) {
  const lines = [...shown.matchAll(/^[ >]*\[#([a-z]{7})\] (.*)$/gm)].map(([, id, text]) => ({ id, text }))
  const having = (pattern) => lines.filter(({ text }) => pattern.test(text))
  const [blocks, rows] = [having(/^(?!\||:::)/), having(/^\||^:::tableRow/)]
  const [block, worded, row] = [pick(blocks), pick(having(/^(?!:::).*\p{L}{2}/u)), pick(rows)]
  const target = block?.id
  const words = worded?.text.replace(/:\w+\[|\]\{[^}]*\}|\]\([^)]*\)|[*\\]/g, '').split(' ') ?? []
  const start = Math.floor(next() * words.length)
  const quote = {
    target: worded?.id,
    find: words.slice(start, start + 1 + Math.floor(next() * 4)).join(' ') || 'a',
    occurrence: 1,
  }
  const section = pick(having(/^#/))?.id
  const position = pick(['before', 'after'])
  const through = blocks[blocks.indexOf(block) + pick([1, 2, 5])]?.id
  return pick([
    { op: 'text.replace', ...quote, replace: pick(['other words', 'x', '', 'a\tb\nc ']) },
    { op: 'text.replace', ...quote, replace: `${quote.find} and more` },
    { op: 'text.replace', find: pick(['the', 'e', 'of ']), replace: 'ZZ', all: true },
    { op: 'text.insert', ...quote, position, content: ' *inserted* ' },
    { op: 'text.insert', target, position: pick(['start', 'end']), content: 'Edge.' },
    { op: 'text.format', ...quote, mark: pick(['bold', 'italic', 'highlight', 'code', 'link']), remove: next() < 0.3 },
    { op: 'text.format', ...quote, mark: 'textStyle', attrs: { color: '#ff0000' } },
    { op: 'text.addFootnote', ...quote, content: 'A note.' },
    { op: 'link.set', ...quote, href: pick(['https://example.org/', '#top']) },
    { op: 'block.insert', target, position, content: pick(CONTENT) },
    { op: 'block.insert', content: pick(CONTENT) },
    { op: 'block.replace', target, content: pick(CONTENT) },
    { op: 'block.replace', target: worded?.id, content: words.toSpliced(start, 1, 'changed').join(' ') },
    { op: 'block.delete', target },
    { op: 'block.delete', target, through },
    { op: 'block.delete', target: pick(lines)?.id },
    { op: 'block.move', target, to: pick(blocks)?.id, position },
    {
      op: 'block.set',
      target,
      ...pick([
        { type: 'heading', attrs: { level: 2 } },
        { type: 'paragraph' },
        { type: 'bulletList' },
        { type: 'orderedList' },
        { attrs: { style: 'Title' } },
        { attrs: { textAlign: 'center' } },
      ]),
    },
    { op: pick(['list.indent', 'list.outdent']), target: pick(having(/^(?:- |\S{1,5}[.)] )/))?.id },
    { op: 'section.append', section, content: pick(CONTENT) },
    { op: pick(['section.delete', 'section.move']), section },
    { op: 'section.move', section, to: 'doc', position: 'end' },
    { op: 'table.addRow', target: row?.id, position, cells: ['new cell'] },
    { op: 'table.deleteRow', target: row?.id },
    { op: 'table.setCell', target: row?.id, columnIndex: pick([1, 2]), content: 'set **cell**' },
    { op: pick(['table.addColumn', 'table.deleteColumn', 'table.sort']), target: row?.id, columnIndex: pick([1, 2]) },
    { op: 'html.insert', target, content: '<h3>HTML</h3><ul><li>item <u>one</u></li></ul>' },
    { op: 'image.uploadFile', target, data: PICTURE, name: 'dot.png', alt: 'A "dot"' },
    { op: 'createThread', ...quote, content: 'A comment.' },
  ])
}
