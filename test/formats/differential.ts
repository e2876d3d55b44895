/**
 * Random edits of a Markdown file, each made twice: by Stet in the file, and here in the tree of an independent parser.
 * An edit gives its `command`, `mean`s the same for that tree, and says which `bytes` may differ.
 */
import { expect } from 'vitest'
import { awkwardText, mdastOf } from '../support/markdown.ts'
import { refusalOnly } from './refusals.ts'

const NEW = 'Zyzzyva'
const MARKS = { bold: 'strong', italic: 'emphasis', strike: 'delete', code: 'inlineCode' }
const INLINE = /^(?:strong|emphasis|delete|link|linkReference)$/
/** Lines that begin or end a block for Stet, and are text to the other parser. */
const DIALECT = /^[\s>]*(?::::|!!!|\?\?\?|===|\$\$|\[!|<\/?[A-Z])/m

const text = (value) => ({ type: 'text', value })
const parent = (type, children, more) => ({ type, children, ...more })
const cell = (value) => parent('tableCell', value ? [text(value)] : [])
const startOf = (node) => node.position.start.offset
const endOf = (node) => node.position.end.offset

function* pathsIn(node, above = []) {
  const path = [...above, node]
  yield path
  for (const child of node.children ?? []) yield* pathsIn(child, path)
}

/** A tree as lines to compare: its structure, and its text with the marks on it. Spelling and spacing are left out. */
function outlineOf(tree) {
  const lines = []
  let style = null
  const write = (value, marks) => {
    for (const [part] of value.replace(/\s/g, ' ').matchAll(/ +|[^ ]+/g)) {
      const own = part[0] === ' ' ? style : [...new Set(marks)].sort().join()
      if (own !== style || own === null) lines.push(`${own ?? ''}: `)
      lines[lines.length - 1] += part
      style = own
    }
  }
  const visit = ({ position, children, spread, label, referenceType, data, ...node }, marks) => {
    const isBareAddress = node.type === 'link' && children.length === 1 && node.url.endsWith(children[0].value)
    if (node.type === 'text' || node.type === 'inlineCode') return write(node.value, [...marks, node.type])
    if (node.type === 'break' || /^<br ?\/?>$/.test(node.value)) return write(' ', marks)
    if (node.value === '<!-- -->' || (node.type === 'paragraph' && children[0].value === '{/* */}')) return
    const name = JSON.stringify(
      Object.entries(node)
        .filter(([, value]) => value != null)
        .sort(),
    )
    if (INLINE.test(node.type)) return children.map((child) => visit(child, isBareAddress ? marks : [...marks, name]))
    lines.push(name)
    style = null
    for (const child of children ?? []) visit(child, marks)
    lines.push('end')
    style = null
  }
  visit(tree, [])
  return lines.map((line) => line.replace(/ +/g, ' ').trimEnd()).filter((line) => line !== ':')
}

/** Where two texts differ, as far as their common ends tell. */
function difference(before, after) {
  let [from, end] = [0, 0]
  while (from < before.length && before[from] === after[from]) from++
  while (end < Math.min(before.length, after.length) - from && before.at(-1 - end) === after.at(-1 - end)) end++
  return {
    from,
    to: before.length - end,
    removed: before.slice(from, before.length - end),
    added: after.slice(from, after.length - end),
  }
}

/** The words that the file has only once, each with the nodes around it. */
export async function wordsIn(source, agent) {
  const prose = new Set()
  const note = (node, isProse) => {
    // The other parser does not know a dialect's containers, and reads what is in them as something else.
    if (/^(?:sourceContainer|definition)$/.test(node.type) || node.content?.[0]?.type === 'titleLine') return
    const isPlain = isProse && !node.marks?.some(({ type }) => /code|html|verbatim/.test(type))
    if (isPlain)
      for (const word of node.text?.replace(/\S*(?::\/\/|www\.|@|\w:\w)\S*/g, '').match(/\p{L}+/gu) ?? [])
        prose.add(word)
    for (const child of node.content ?? []) note(child, /^(?:paragraph|heading)$/.test(node.type))
  }
  for (const node of await agent.nodes()) note(node, false)
  const counts = new Map()
  for (const word of source.match(/[\p{L}\p{N}]+/gu) ?? []) counts.set(word, (counts.get(word) ?? 0) + 1)
  const tree = parent('root', mdastOf(source))
  const words = []
  for (const path of pathsIn(tree)) {
    const node = path.at(-1)
    if (!/^(?:text|code|inlineCode)$/.test(node.type) || !node.position) continue
    const written = source.slice(startOf(node), endOf(node))
    for (const { 0: word, index } of written.matchAll(/(?<![\p{L}\p{N}_'’&\\])\p{L}{2,}(?![\p{L}\p{N}_'’])/gu)) {
      const [from, isProse] = [startOf(node) + index, prose.has(word) && node.type === 'text']
      const isSpaced = !/[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}]/u.test(word)
      if (counts.get(word) === 1 && isSpaced && node.value.includes(word))
        words.push({ word, from, to: from + word.length, path, isProse })
    }
  }
  return words
}

const closest = (path, type) => path.findLast((node) => node.type === type)
const around = (path, node) => path[path.indexOf(node) - 1]

/** The block that the id of a word's block names: a row, an item for its first paragraph, or the block itself. */
function blockOf({ path }) {
  const block = path.findLast(({ type }) => /^(?:paragraph|heading|tableRow)$/.test(type))
  const holder = around(path, block)
  return holder.type === 'listItem' && holder.children[0] === block && block.type === 'paragraph' ? holder : block
}

function replaceNode(path, node, ...nodes) {
  const holder = around(path, node)
  holder.children.splice(holder.children.indexOf(node), 1, ...nodes)
  if (holder.children.length === 0 && /^(?:list|listItem|blockquote)$/.test(holder.type)) replaceNode(path, holder)
}

/** Puts these nodes in place of the word. */
function replaceWord({ word, path }, ...nodes) {
  const node = path.at(-1)
  const [before, after] = node.value.split(new RegExp(`(?<![\\p{L}\\p{N}])${word}(?![\\p{L}\\p{N}])`, 'u'))
  if (node.type === 'text') replaceNode(path, node, text(before), ...nodes, text(after))
  else node.value = before + nodes[0].value + after
}

/** A link that was named by its own text gains that name as its label. */
const withoutLabels = (source) => source.replace(/\](?:\[(?:\\.|[^\]])*\])+/g, ']')

/** No byte changes outside this span. */
const onlyWithin =
  (from, to, path = []) =>
  (before, after) => {
    const namesItself = /shortcut|collapsed/.test(closest(path, 'linkReference')?.referenceType)
    const spelling = namesItself ? withoutLabels : String
    const [head, tail] = [before.slice(0, from), spelling(before.slice(to))]
    expect(after.slice(0, from)).toBe(head)
    expect(spelling(after).slice(spelling(after).length - tail.length)).toBe(tail)
    expect(after.length).toBeGreaterThanOrEqual(head.length + tail.length)
  }
const onlyIn = (node) => onlyWithin(startOf(node), endOf(node))
const onlyAdds = (before, after) => expect(difference(before, after).removed).toBe('')
/** A wider cell widens its column, if the table is aligned. */
const withoutPadding = (source) => source.replace(/ *\| */g, '|').replace(/-{2,}/g, '-')
const onlyRemoves = (before, after) =>
  expect(difference(before, after).added).toMatch(/^[\s>]*(?:(?:<!-- -->|\{\/\* \*\/\}|\d+)[\s>]*)?$/)
/** The lines stay, apart from their order, their markers and their indentation. */
function keepsLines(before, after) {
  const linesOf = (source) =>
    source
      .split(/\r?\n/)
      .map((line) => line.replace(/^(?:[\s>]|[-*+]\s|\d+[.)]\s)*(?:<!-- -->|\{\/\* \*\/\})?/, ''))
      .filter(Boolean)
      .sort()
  expect(linesOf(after)).toEqual(linesOf(before))
}
/** One text is the other with characters added. */
function isWithin(short, long) {
  let found = 0
  for (let i = 0; i < long.length; i++) if (long[i] === short[found]) found++
  expect(short.slice(found)).toBe('')
}

const quoted = ({ word }) => ({ find: word, wholeWord: true })
const isOutside = (type) => (at) => at.isProse && !at.path.some((node) => node.type.startsWith(type))
const isBlock = (at, source) => at.isProse && !DIALECT.test(source.slice(startOf(at.path[1]), endOf(at.path[1])))
const isA =
  (type, test = () => true) =>
  (at, source) => {
    const block = isBlock(at, source) && blockOf(at)
    return block && type.test(block.type) && test(block, around(at.path, block), at.path)
  }
const isBodyRow = isA(
  /tableRow/,
  (row, table) =>
    row !== table.children[0] && table.children.every(({ children }) => children.length === table.align.length),
)
const columnOf = ({ path }) => closest(path, 'tableRow').children.indexOf(closest(path, 'tableCell'))

/** By name: which words an edit `suits`, and the edit at one of them. */
export const EDITS = {
  'a word, also in code': {
    suits: (at) => at.isProse || at.path.at(-1).type !== 'text',
    make: (at) => ({
      command: { op: 'text.replace', ...quoted(at), replace: NEW, in: ['prose', 'code', 'urls'] },
      mean: () => replaceWord(at, text(NEW)),
      bytes: onlyWithin(at.from, at.to, at.path),
    }),
  },
  'awkward text': {
    suits: (at) => at.isProse,
    make(at, dice) {
      const replace = awkwardText(dice)
      return {
        command: { op: 'text.replace', ...quoted(at), replace },
        mean: () => replaceWord(at, text(replace)),
        bytes: onlyWithin(at.from, at.to, at.path),
      }
    },
  },
  'text.insert': {
    suits: (at) => at.isProse && !INLINE.test(at.path.at(-2).type),
    make(at, dice) {
      const isBefore = dice.chance(50)
      const added = isBefore ? `${awkwardText(dice)} ` : ` ${awkwardText(dice)}`
      const edge = isBefore ? at.from : at.to
      return {
        command: {
          op: 'text.insert',
          ...quoted(at),
          nodes: [{ type: 'text', text: added }],
          position: isBefore ? 'before' : 'after',
        },
        mean: () => replaceWord(at, text(isBefore ? added + at.word : at.word + added)),
        bytes: onlyWithin(edge, edge),
      }
    },
  },
  'text.format': {
    suits: (at) => at.isProse,
    make(at, dice) {
      const mark = dice.pick(Object.keys(MARKS).filter((name) => !closest(at.path, MARKS[name])))
      const marked = mark === 'code' ? { type: MARKS.code, value: at.word } : parent(MARKS[mark], [text(at.word)])
      return {
        command: { op: 'text.format', ...quoted(at), mark },
        mean: () => replaceWord(at, marked),
        bytes: onlyWithin(at.from, at.to, at.path),
      }
    },
  },
  'link.set': {
    suits: isOutside('link'),
    make(at, dice) {
      const url = dice.pick(['/new', '/a_(b) c', 'https://example.com/?a=1&copy;|*'])
      return {
        command: { op: 'link.set', ...quoted(at), href: url },
        mean: () => replaceWord(at, parent('link', [text(at.word)], { url })),
        bytes: onlyWithin(at.from, at.to),
      }
    },
  },
  'block.insert': {
    suits: isA(/paragraph|heading|listItem/),
    make(at) {
      const [block, paragraph] = [blockOf(at), parent('paragraph', [text(NEW)])]
      const isTask =
        around(at.path, block).type === 'list' &&
        around(at.path, block).children.every(({ checked }) => checked !== null)
      const added =
        block.type === 'listItem' ? parent('listItem', [paragraph], { checked: isTask ? false : null }) : paragraph
      return {
        command: { op: 'block.insert', content: added.checked === false ? `- [ ] ${NEW}` : NEW },
        mean: () => replaceNode(at.path, block, block, added),
        bytes: onlyAdds,
      }
    },
  },
  'block.delete': {
    suits: isA(/paragraph|heading|listItem/),
    make: (at) => ({
      command: { op: 'block.delete' },
      mean: () => replaceNode(at.path, blockOf(at)),
      bytes: onlyRemoves,
    }),
  },
  'block.move': {
    suits: isA(/./, (block, holder) => block !== holder.children[0]),
    make(at, dice, words) {
      const [block, holder] = [blockOf(at), around(at.path, blockOf(at))]
      const isSibling = (other) =>
        Math.abs(other.from - at.from) < 5000 &&
        other.path.includes(holder) &&
        blockOf(other) !== block &&
        holder.children.includes(blockOf(other))
      const siblings = words.filter(isSibling)
      if (siblings.length === 0) return undefined
      const to = dice.pick(siblings)
      return {
        command: { op: 'block.move', position: 'after' },
        to,
        mean() {
          replaceNode(at.path, block)
          replaceNode(to.path, blockOf(to), blockOf(to), block)
        },
        bytes: keepsLines,
      }
    },
  },
  'block.set': {
    suits: isA(/heading|listItem/),
    make(at) {
      const block = blockOf(at)
      const [attrs, change] =
        block.type === 'heading'
          ? [{ level: (block.depth % 6) + 1 }, { depth: (block.depth % 6) + 1 }]
          : [{ checked: !block.checked }, { checked: !block.checked }]
      return {
        command: { op: 'block.set', attrs },
        mean: () => Object.assign(block, change),
        bytes: block.type === 'heading' ? onlyIn(block) : onlyWithin(startOf(block), at.from),
      }
    },
  },
  'list.indent': {
    suits: isA(/listItem/, (item, list) => item !== list.children[0]),
    make: (at) => ({
      command: { op: 'list.indent' },
      mean() {
        const [item, list] = [blockOf(at), around(at.path, blockOf(at))]
        const { children } = list.children[list.children.indexOf(item) - 1]
        if (children.at(-1)?.type !== 'list')
          children.push(parent('list', [], { ordered: list.ordered, start: list.ordered ? 1 : null }))
        children.at(-1).children.push(item)
        replaceNode(at.path, item)
      },
      bytes: keepsLines,
    }),
  },
  'list.outdent': {
    suits: isA(
      /listItem/,
      (item, list, path) =>
        item === list.children.at(-1) &&
        around(path, list).type === 'listItem' &&
        around(path, list).children.indexOf(list) > 0 &&
        list === around(path, list).children.at(-1),
    ),
    make: (at) => ({
      command: { op: 'list.outdent' },
      mean() {
        const [item, outer] = [blockOf(at), around(at.path, around(at.path, blockOf(at)))]
        replaceNode(at.path, item)
        replaceNode(at.path, outer, outer, item)
      },
      bytes: keepsLines,
    }),
  },
  'table.setCell': {
    suits: isBodyRow,
    make: (at) => ({
      command: { op: 'table.setCell', columnIndex: columnOf(at) + 1, content: `${NEW} \\| 2` },
      mean: () => replaceNode(at.path, closest(at.path, 'tableCell'), cell(`${NEW} | 2`)),
      bytes: onlyIn(closest(at.path, 'tableCell')),
    }),
  },
  'table.addRow': {
    suits: isBodyRow,
    make(at) {
      const cells = blockOf(at).children.map((_, i) => NEW + i)
      return {
        command: { op: 'table.addRow', cells },
        mean: () => replaceNode(at.path, blockOf(at), blockOf(at), parent('tableRow', cells.map(cell))),
        bytes: (before, after) => onlyAdds(withoutPadding(before), withoutPadding(after)),
      }
    },
  },
  'table.deleteRow': {
    suits: isBodyRow,
    make: (at) => ({
      command: { op: 'table.deleteRow' },
      mean: () => replaceNode(at.path, blockOf(at)),
      bytes: onlyRemoves,
    }),
  },
  'table.addColumn': {
    suits: isBodyRow,
    make: (at) => ({
      command: { op: 'table.addColumn', cells: [NEW] },
      mean() {
        const table = closest(at.path, 'table')
        table.align.push(null)
        table.children.forEach((row, i) => void row.children.push(cell(i === 0 ? NEW : '')))
      },
      bytes: isWithin,
    }),
  },
  'table.deleteColumn': {
    suits: (at, source) => isBodyRow(at, source) && blockOf(at).children.length > 2,
    make: (at) => ({
      command: { op: 'table.deleteColumn', columnIndex: columnOf(at) + 1 },
      mean() {
        const [table, column] = [closest(at.path, 'table'), columnOf(at)]
        for (const parts of [table.align, ...table.children.map((row) => row.children)]) parts.splice(column, 1)
      },
      bytes: (before, after) => isWithin(after, before),
    }),
  },
}

/**
 * Makes one edit of this kind, checks it and undoes it. Gives whether it landed, or undefined if the file has no place
 * for it. The other parser is slow, so it reads again only the blocks concerned, their neighbours and the definitions.
 */
export async function checkEdit({ name: document, agent, text: read }, words, name, dice) {
  const source = read()
  const suited = words.filter((at) => EDITS[name].suits(at, source))
  // Of a few words, the one with the most markup around it.
  const markupAt = ({ from, to }) => source.slice(Math.max(0, from - 40), to + 40).replace(/[^[{_*\\&`<$]/g, '').length
  const at = suited.length > 0 && dice.many(1, 8, () => dice.pick(suited)).sort((a, b) => markupAt(b) - markupAt(a))[0]
  const edit = at && EDITS[name].make(at, dice, suited)
  if (!edit) return undefined
  const idOf = async ({ word }) =>
    (await agent.call('doc_search', { document: document, query: word, wholeWord: true })).matches[0].id
  const command = {
    ...edit.command,
    ...(!edit.command.find && { target: await idOf(at) }),
    ...(edit.to && { to: await idOf(edit.to) }),
  }
  const outcome = await agent.run(command).catch(refusalOnly)
  const after = read()
  if (!outcome.changed) {
    expect(after).toBe(source)
    return false
  }
  const [tree] = at.path
  const indexes = [at, edit.to ?? at].map(({ path }) => tree.children.indexOf(path[1]))
  const [first, end] = [Math.max(0, Math.min(...indexes) - 1), Math.max(...indexes) + 2]
  const lineStart = (node) => (node ? startOf(node) - node.position.start.column + 1 : source.length)
  const [from, to] = [first === 0 ? 0 : lineStart(tree.children[first]), lineStart(tree.children[end])]
  const part = after.slice(from, after.length - (source.length - to))
  const labels = [...pathsIn(tree)].map((path) => path.at(-1)).filter(({ type }) => /definition$/i.test(type))
  const definitions = labels
    .map(({ type, label }) => `[${type === 'definition' ? '' : '^'}${label.replace(/[[\]\\]/g, '\\$&')}]: x\n\n`)
    .join('')
  const saved = [
    ...new Set([at, edit.to ?? at].flatMap(({ path }) => [...pathsIn(path[1])].map((inner) => inner.at(-1)))),
  ]
    .concat(tree)
    .map((node) => [
      node,
      {
        ...node,
        ...(node.children && { children: [...node.children] }),
        ...(node.align && { align: [...node.align] }),
      },
    ])
  try {
    edit.bytes(source, after)
    onlyWithin(from, to)(source, after)
    const following = tree.children.length - Math.min(end, tree.children.length)
    edit.mean()
    const meant = tree.children.slice(first, tree.children.length - following)
    const found = mdastOf(`${definitions}***\n\n${part}`).slice(labels.length + 1)
    expect(outlineOf(parent('root', found))).toEqual(outlineOf(parent('root', meant)))
    await agent.run({ op: 'history.undo' })
    expect(read()).toBe(source)
  } catch (error) {
    const { from, to, added } = difference(source, after)
    const [before, behind] = [source.slice(Math.max(0, from - 120), from), source.slice(to, to + 120)]
    error.message = `${JSON.stringify(command)} at ${at.word}: ${JSON.stringify(`${before}[-${source.slice(from, to)}-]{+${added}+}${behind}`)}\n${error.message}`
    throw error
  } finally {
    for (const [node, was] of saved) Object.assign(node, was)
  }
  return true
}
