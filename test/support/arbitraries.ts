/** Random schemas, documents and batches. Each is built from a seeded stream of choices that fast-check supplies. */
import fc from 'fast-check'

const RUNS = Number(process.env.STET_RUNS ?? 1)
export const seeded = (numRuns) => ({
  seed: Number(process.env.STET_SEED ?? 20_261_225),
  numRuns: numRuns * RUNS,
  endOnFailure: RUNS > 1,
})

class Dice {
  constructor(private readonly generate) {}
  [fc.toStringMethod] = () => fc.stringify(this.generate)
  int = (min, max) => this.generate(fc.integer, { min, max })
  chance = (percent) => this.int(0, 99) >= 100 - percent
  pick = (items) => items[this.int(0, items.length - 1)]
  many = (min, max, make) => Array.from({ length: this.int(min, max) }, (_, i) => make(i))
}

export const dice = fc.noBias(fc.gen()).map((generate) => new Dice(generate))

/** Seeded choices for a test that cannot shrink. Each `stream` has its own. */
export const diceFor = (stream) => fc.sample(dice, { seed: seeded(1).seed + stream * 7919, numRuns: 1 })[0]

const WORDS = ['ant', 'bee', 'cod', 'dove', 'eel', 'fox', 'café', 'it’s', '日本', '🙂']

/** Everything that Markdown, shorthand or JSON treats specially. */
const AWKWARD = [
  ...' \t\n\r\0\\`*_~[](){}<>#+-=.!|:$&"\'^1\u00a0\u2028',
  ...[
    '  ',
    '**',
    '```',
    '~~',
    '---',
    '1.',
    '2)',
    '- ',
    '[ ] ',
    '[x]',
    '[#abcdefg] ',
    ':::',
    '::',
    ':bold',
    ':b[',
    '{a=b}',
    '{textAlign=left}',
    '$$',
    '$5',
  ],
  ...[
    '&amp;',
    '&#32;',
    '<br>',
    '<!-- stet x -->',
    '<a@b.cd>',
    'http://a.b',
    '](',
    ']:',
    '![',
    '\ud83d',
    '    ',
    'a_b',
    ' [1] ',
    ':-',
  ],
]

function textFrom(d, awkward) {
  if (!awkward) return d.many(1, 4, () => d.pick(WORDS)).join(' ')
  return d.many(1, 5, () => (d.chance(65) ? d.pick(AWKWARD) : d.pick(WORDS))).join('')
}

const NAMES = {
  camel: (name) => name,
  snake: (name) => ({ bold: 'strong', italic: 'em' })[name] ?? name.replace(/[A-Z]/g, '_$&').toLowerCase(),
}

/** A ProseMirror schema spec in either naming style, with some types and attributes of its own. */
export function schemaFrom(d) {
  const n = NAMES[d.pick(['camel', 'snake'])]
  const own = d.chance(50) ? { uid: { default: null } } : {}
  const inlineImage = d.chance(50)
  const cell = {
    content: d.chance(25) ? 'inline*' : 'block+',
    attrs: { colspan: { default: 1 }, rowspan: { default: 1 }, colwidth: { default: null } },
  }
  const block = (content, attrs) => ({ group: 'block', content, attrs: { ...own, ...attrs } })
  const nodes = {
    doc: { content: 'block+', attrs: own },
    paragraph: block('inline*', { textAlign: { default: null } }),
    heading: block('inline*', { level: { default: 1 } }),
    blockquote: block('block+'),
    [n('bulletList')]: block(`${n('listItem')}+`),
    [n('orderedList')]: block(`${n('listItem')}+`, { [n === NAMES.camel ? 'start' : 'order']: { default: 1 } }),
    [n('listItem')]: { content: d.pick(['paragraph block*', 'block+']), attrs: own },
    [n('codeBlock')]: { ...block('text*', { language: { default: null } }), marks: '' },
    [n('horizontalRule')]: block(''),
    [n('hardBreak')]: { group: 'inline', inline: true },
    image: {
      group: inlineImage ? 'inline' : 'block',
      inline: inlineImage,
      attrs: { src: {}, alt: { default: null }, width: { default: null } },
    },
    text: { group: 'inline' },
    ...(d.chance(70) && {
      table: block(`${n('tableRow')}+`),
      [n('tableRow')]: { content: `(${n('tableCell')} | ${n('tableHeader')})*` },
      [n('tableCell')]: cell,
      [n('tableHeader')]: cell,
    }),
    ...(n === NAMES.camel && {
      taskList: block('taskItem+'),
      taskItem: { content: 'paragraph block*', attrs: { checked: { default: false } } },
      inlineMath: { group: 'inline', inline: true, attrs: { latex: { default: '' } } },
      blockMath: block('', { latex: { default: '' } }),
    }),
    ...(d.chance(70) && { callout: block('block+', { tone: { default: 'info' }, meta: { default: null } }) }),
    ...(d.chance(50) && { caption: block('inline*', { kind: { default: null } }) }),
    ...(d.chance(50) && { embed: block('', { url: { default: null } }) }),
    ...(d.chance(50) && {
      chip: { group: 'inline', inline: true, attrs: { label: { default: null }, dataRef: { default: null } } },
    }),
    ...(d.chance(30) && {
      note: { group: 'inline', inline: true, content: 'text*', attrs: { kind: { default: null } } },
    }),
  }
  const marks = {
    link: { attrs: { href: {}, title: { default: null }, rel: { default: null } } },
    [n('bold')]: {},
    [n('italic')]: {},
    code: n === NAMES.camel ? { excludes: '_' } : {},
    ...(d.chance(60) && { strike: {} }),
    ...(d.chance(60) && { glow: { attrs: { hue: { default: null }, dataId: { default: null } } } }),
  }
  return { nodes, marks }
}

/** A document that is valid under the spec. Few words, so that twins and repeated quotes are common. */
export function documentFrom(d, spec, awkward = false) {
  const text = () => textFrom(d, awkward && d.chance(60))
  const VALUES = {
    uid: () => `u${d.int(0, 3)}`,
    textAlign: () => d.pick(['left', 'center']),
    level: () => d.int(1, 3),
    start: () => d.int(0, 12),
    order: () => d.int(1, 12),
    checked: () => d.chance(50),
    width: () => d.int(1, 9),
    meta: () => ({ list: [1, { deep: text() }] }),
    language: () => (d.chance(20) ? text() : 'js'),
  }
  const attrsFor = ({ attrs = {} }) => {
    const names = Object.keys(attrs).filter(
      (name) => !/^(col|row)/.test(name) && (!('default' in attrs[name]) || d.chance(45)),
    )
    const value = (name) => ('default' in attrs[name] && d.chance(20) ? attrs[name].default : (VALUES[name] ?? text)())
    return names.length > 0 ? { attrs: Object.fromEntries(names.map((name) => [name, value(name)])) } : {}
  }
  const marksFor = () => {
    const types = d.chance(50) ? [] : Object.keys(spec.marks).filter(() => d.chance(30))
    const allowed = types.includes('code') && spec.marks.code.excludes ? ['code'] : types
    return allowed.length > 0 ? { marks: allowed.map((type) => ({ type, ...attrsFor(spec.marks[type]) })) } : {}
  }
  const inGroup = (group) => Object.keys(spec.nodes).filter((type) => spec.nodes[type].group === group)
  const inline = () => {
    const type = d.chance(80) ? 'text' : d.pick(inGroup('inline'))
    return type === 'text'
      ? { type, ...marksFor(), text: d.pick(['', ' ']) + text() + d.pick(['', ' ']) }
      : { ...make(type, 9), ...marksFor() }
  }
  const blocks = (depth, min, max) =>
    d.many(min, max, () => make(depth > 2 || d.chance(45) ? 'paragraph' : d.pick(inGroup('block')), depth + 1))

  const rows = (depth) => {
    const [height, width] = [d.int(1, 3), d.int(1, 3)]
    const [rowType, cellType, headerType] = Object.keys(spec.nodes).filter((type) => /^table./.test(type))
    const covered = new Set()
    const hasHeader = d.chance(60)
    return Array.from({ length: height }, (_, row) => {
      const cells = []
      for (let column = 0; column < width; column++) {
        if (covered.has(`${row},${column}`)) continue
        const colspan = column + 1 < width && !covered.has(`${row},${column + 1}`) && d.chance(15) ? 2 : 1
        const rowspan = row + 1 < height && d.chance(15) ? 2 : 1
        for (let i = 0; i < colspan * rowspan; i++)
          covered.add(`${row + Math.floor(i / colspan)},${column + (i % colspan)}`)
        const cell = make(row === 0 && hasHeader ? headerType : cellType, d.chance(85) ? 9 : depth)
        cells.push({ ...cell, attrs: { colspan, rowspan, colwidth: d.chance(30) ? Array(colspan).fill(80) : null } })
      }
      return { type: rowType, ...(cells.length > 0 && { content: cells }) }
    })
  }

  const childrenFor = (type, depth) => {
    const { content = '' } = spec.nodes[type]
    if (type === 'doc') return blocks(0, 1, 6)
    if (type === 'table') return rows(depth)
    if (content === 'inline*') return d.many(d.chance(10) ? 0 : 1, 3, inline)
    if (content === 'text*') return [{ type: 'text', text: d.many(1, 3, text).join(type === 'note' ? ' ' : '\n') }]
    if (content === 'block+') return blocks(depth, 1, depth > 2 ? 1 : 2)
    if (content === 'paragraph block*') return [make('paragraph', depth), ...(d.chance(35) ? blocks(depth, 1, 2) : [])]
    return content ? d.many(1, 3, () => make(content.slice(0, -1), depth)) : []
  }
  const make = (type, depth) => {
    const content = childrenFor(type, depth)
    return { type, ...attrsFor(spec.nodes[type]), ...(content.length > 0 && { content }) }
  }
  return make('doc', 0)
}

const CONTENT = [
  'new words',
  'ant **bee** cod',
  '## fox',
  '- one\n- two\n  - deep',
  '1. first',
  '> said',
  'one\n\ntwo',
  '```\ncode\n```',
  '| a | b |\n| - | - |\n| c | d |',
  '| x | y |',
  '- [x] done',
  '---',
  '',
]

export const idsIn = (page, before = '') =>
  [...page.matchAll(new RegExp(`\\[#([a-z]{7})\\] ${before}`, 'g'))].map((match) => match[1])

/** A command on blocks of this shorthand. Many will be refused, which is as much under test. */
export function commandFrom(d, page) {
  const shown = idsIn(page)
  const ids = shown.length > 0 ? shown : ['doc']
  const [target, other] = [d.pick(ids), d.pick(ids)]
  const [section, item, row] = ['#', '[-*1]', '[|]'].map((before) => d.pick([...idsIn(page, before), other]))
  const position = d.pick(['before', 'after', 'after', 'start', 'end'])
  const quote = { find: d.pick(WORDS), ...(d.chance(40) ? { all: true } : { occurrence: d.int(1, 2) }) }
  const content = d.pick(CONTENT)
  const through = d.chance(25) ? { through: other } : {}
  const columnIndex = d.int(1, 2)
  return d.pick([
    { op: 'text.replace', ...quote, replace: d.pick(['', 'yak', 'two\nlines', `${quote.find} more`]) },
    { op: 'text.format', ...quote, mark: d.pick(['bold', 'italic', 'code']), remove: d.chance(30) },
    { op: 'text.insert', find: quote.find, occurrence: 1, content: ' *new* ', position },
    { op: 'text.insert', target, content: 'edge', position },
    { op: 'link.set', ...quote, href: 'https://example.com' },
    { op: 'block.insert', target, position, content },
    { op: 'block.replace', target: d.chance(10) ? 'doc' : target, content, ...through },
    { op: 'block.delete', target, ...through },
    { op: 'block.move', target, to: d.pick(ids), position, ...through },
    { op: 'block.move', target, to: other },
    {
      op: 'block.set',
      target,
      type: d.pick(['heading', 'paragraph', 'codeBlock', 'orderedList', 'taskList', 'blockquote']),
    },
    {
      op: 'block.set',
      target,
      attrs: d.pick([{ textAlign: 'right' }, { textAlign: null }, { level: 2 }, { checked: true }]),
    },
    { op: d.pick(['section.replace', 'section.append']), section, content },
    { op: 'section.delete', section },
    { op: 'section.move', section, to: target, position },
    { op: 'section.setLevel', section, level: d.int(1, 4) },
    { op: d.pick(['list.indent', 'list.outdent']), target: item },
    { op: 'table.setCell', target: row, columnIndex, content },
    { op: 'table.addRow', target: row, position, cells: ['r'] },
    { op: 'table.deleteRow', target: row },
    { op: 'table.addColumn', target: row, columnIndex, position, cells: ['c'] },
    { op: 'table.deleteColumn', target: row, columnIndex },
  ])
}

/** The file as some tool or person would have saved it. */
export function sourceFrom(d, json) {
  const reversed = (_, value) => (value?.type ? Object.fromEntries(Object.entries(value).reverse()) : value)
  let text = JSON.stringify(json, d.chance(25) ? reversed : undefined, d.pick([2, 4, '\t', 0]))
  if (d.chance(25)) text = text.replaceAll('\n', '\r\n')
  if (d.chance(25))
    text = text.replace(/[\u0080-\uffff]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`)
  return (d.chance(20) ? '\ufeff' : '') + text + d.pick(['', '\n'])
}
