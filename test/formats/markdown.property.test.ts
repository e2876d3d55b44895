import fc from 'fast-check'
import { expect, test } from 'vitest'
import { dice, diceFor, seeded } from '../support/arbitraries.ts'
import { AWKWARD, awkwardText, EXAMPLES, markdownFile, mdastOf } from '../support/markdown.ts'
import { agentIn, lacksCorpus } from '../support/stet.ts'
import { checkEdit, EDITS, wordsIn } from './differential.ts'
import { refusalOnly } from './refusals.ts'

const anyText = fc.array(fc.constantFrom(...AWKWARD), { minLength: 1, maxLength: 6 }).map((parts) => parts.join(''))

const PLACES = [
  'HERE',
  'HERE after',
  'before HERE',
  'one\nHERE\nthree',
  'inHEREside',
  '# HERE',
  '## a HERE ##',
  'HERE\n===',
  '> HERE\n> more',
  '> lazy\nHERE',
  '- HERE\n- b',
  '1. a\n   - HERE\n     b',
  '- [ ] HERE',
  '| HERE | b |\n| - | - |\n| c | d |',
  'a | b\n--|--\nHERE | d',
  '*HERE*',
  '__a HERE__ b',
  'a **HERE**, b',
  '~~HERE~~',
  '[HERE](/u)',
  '[HERE][ref]',
  'a\\\nHERE',
  '`code`HERE',
  'HERE`code`',
  'HERE[link](/u)',
  '[link][ref]HERE',
  'a * b HERE',
  'a [ b HERE',
  'a ` b HERE',
  'see[^n]\n\n[^n]: HERE',
  '> [!TIP]\n> HERE',
  '```\nHERE\n```',
  '- a\n\n  ~~~js\n  HERE\n  ~~~',
  '    HERE',
]

const textOf = (node) => node.value ?? (node.type === 'break' ? '\n' : (node.children ?? []).map(textOf).join(''))
const unspaced = (nodes) =>
  nodes
    .map(textOf)
    .join('')
    .replace(/<br>|\s/g, '')
const blockTypes = (nodes) =>
  nodes.flatMap((node) =>
    /^(?:paragraph|heading|tableCell)$/.test(node.type) ? node.type : [node.type, blockTypes(node.children ?? [])],
  )

test('any text written into any position reads back as that text, also to an independent parser', async () => {
  const { folder, agent, text } = markdownFile('')
  const property = fc.asyncProperty(fc.constantFrom(...PLACES), anyText, async (place, replace) => {
    fc.pre(replace.trim() !== '')
    const source = `${place}\n\nEnd\n\n[ref]: /r\n`
    folder.write(source, 'doc.md')
    const before = await agent.shown({ format: 'text' })
    await agent.run({ op: 'text.replace', find: 'HERE', replace })
    // The space that followed the place is not kept at the start of a line.
    const tidy = (shown) => (replace.endsWith('\n') ? shown.replaceAll(`${replace} `, () => replace) : shown)
    const put = (around) => around.replace('HERE', () => replace)
    expect(tidy(await agentIn(folder, {}, 'doc.md').shown({ format: 'text' })), text()).toBe(tidy(put(before)))
    expect(blockTypes(mdastOf(text())), text()).toEqual(blockTypes(mdastOf(source)))
    expect(unspaced(mdastOf(text())), text()).toBe(put(unspaced(mdastOf(source))).replace(/\s/g, ''))
  })
  await fc.assert(property, seeded(600))
})

const NEIGHBOURS = [
  ...['[[plan]]', '![[map.png|80]]', '[[a_b|*c*]]', '{{ page.my_var }}', '{% if _a_ %}', '#tag_one_', '[@doe, p. 3]'],
  ...[
    'a_b_',
    '2 * 3',
    '_a',
    'a*',
    '`',
    '``',
    '[',
    ']',
    '<',
    '$',
    '~',
    '\\a',
    '!',
    '&',
    '&copy;',
    '&#x2a;',
    '\\*',
    '\u00a0',
  ],
  ...[
    '_a_',
    '__a__',
    '*a*',
    '***a***',
    '**a<br>**',
    '[ref]',
    '[ref][]',
    '[a](/u)[b](/u)',
    "[a](</u> 't')",
    '<http://a.b>',
  ],
  ...['`a`', '<b>', '$$a_b$$', 'http://a.b', 'a\\|b', '2.', '^id'],
]
const FRAMES = [
  'LINE',
  'x\nLINE\ny',
  '# LINE',
  '> - LINE\n>   y',
  '| LINE |\n|-|',
  '[^n]: LINE',
  '_x LINE y_',
  '[x LINE y](/u)',
]

/** The marks on the text that has this word, if it is text. */
const marksAt = (node, word) =>
  node.text?.includes(word)
    ? (node.marks ?? []).map(({ type }) => type).join()
    : node.content?.map((child) => marksAt(child, word)).find((marks) => marks !== undefined)

test('no byte changes outside the words of an edit, whatever stands beside them', async () => {
  const { folder, agent, text } = markdownFile('')
  let landed = 0
  const property = fc.asyncProperty(dice, async (dice) => {
    const side = () => dice.many(0, 3, () => dice.pick(NEIGHBOURS)).join(' ')
    const source = `${dice.pick(FRAMES).replace('LINE', () => `x ${side()} HERE ${side()}`.trim())}\n\n[ref]: /r\n`
    folder.write(source, 'doc.md')
    const marks = marksAt((await agent.nodes())[0], 'HERE')
    // In code or a formula, new text may need other delimiters around the whole.
    fc.pre(marks !== undefined && !/code|html|verbatim/.test(marks))
    const added = awkwardText(dice)
    const command = dice.pick([
      { op: 'text.replace', replace: added },
      { op: 'text.replace', replace: `HERE ${added}` },
      { op: 'text.replace', replace: `${added} ${dice.pick(NEIGHBOURS).trim()} HERE` },
      { op: 'text.insert', nodes: [{ type: 'text', text: added }], position: dice.pick(['before', 'after']) },
      { op: 'text.format', mark: dice.pick(['bold', 'italic', 'strike', 'code']) },
      { op: 'link.set', href: '/new' },
    ])
    // A link cannot hold another, so it is cut in three.
    fc.pre(command.op !== 'link.set' || !marks.includes('link'))
    const outcome = await agent.run({ ...command, find: 'HERE' })
    const [head, tail] = source.split('HERE')
    expect([text().slice(0, head.length), text().slice(-tail.length)], JSON.stringify([command, text()])).toEqual([
      head,
      tail,
    ])
    if (outcome.changed) landed++
  })
  await fc.assert(property, seeded(600))
  expect(landed).toBeGreaterThan(500)
})

/** A word of letters that no other number has. */
const wordFor = (n) => `w${[...String(n)].map((digit) => 'abcdefghij'[digit]).join('')}z`
const lines = (count, line) => Array.from({ length: count }, (_, n) => `${line(wordFor(n), n)}\n`).join('')

test.each([
  ['a table', `| A | B | C |\n|:--|---|--:|\n${lines(60, (word) => `| ${word} | _é_ | 1 |`)}`],
  ['a table in an item', `- x\n\n  A | B | C\n  -|-|-\n${lines(60, (word) => `  é | ${word} | 1`)}`],
  ['tasks with one other item', lines(60, (word, n) => `* ${n === 30 ? '' : '[ ] '}${word} 日本`)],
  ['a numbered list', lines(240, (word, n) => `${n + 1}. ${word}`)],
  ['a loose list with CRLF', lines(60, (word) => `- ${word}\n  more\n`).replaceAll('\n', '\r\n')],
  ['nested lists', lines(150, (word, n) => `${'\t'.repeat(n % 50 === 0 ? 0 : n % 7 === 3 ? 2 : 1)}- ${word} and more`)],
  ['a quoted list', `${lines(60, (word) => `> + ${word} [ref]\n>   more`)}\n[ref]: /r\n`],
])('edits in turn of %s, which is too long to be parsed whole', async (_, source) => {
  const file = markdownFile(`# Top\n\n${source}\nEnd\n`)
  const [dice, rounds] = [diceFor(source.length), seeded(25).numRuns]
  let landed = 0
  for (let round = 0; round < rounds; round++) {
    const words = await wordsIn(file.text(), file.agent)
    const suits = (name) => words.some((at) => EDITS[name].suits(at, file.text()))
    const names = Object.keys(EDITS).filter((name) => !/awkward|text.insert|Column/.test(name) && suits(name))
    if (!(await checkEdit(file, words, dice.pick(names), dice))) continue
    await file.agent.run({ op: 'history.redo' })
    expect(await file.agent.nodes()).toEqual(await agentIn(file.folder, {}, 'doc.md').nodes())
    landed++
  }
  expect(landed).toBeGreaterThan(rounds * 0.7)
})

test.skipIf(lacksCorpus)(
  'any edit of any Markdown is what a fresh read sees, and its undo restores every byte',
  async () => {
    const { folder, text } = markdownFile('')
    const landed = new Set()
    const contents = ['New', '- a\n- b', '1. a', '> q', '```\nc\n```', '# H', '| a |\n| - |\n| b |', '---', '- [x] t']
    const example = fc.constantFrom(...EXAMPLES.map(({ markdown }) => markdown))
    const property = fc.asyncProperty(
      fc.array(example, { minLength: 1, maxLength: 3 }),
      fc.array(fc.nat(1000), { minLength: 4, maxLength: 4 }),
      fc.boolean(),
      async (parts, [op, a, b, c], crlf) => {
        const source = parts.join('\n').replaceAll('\n', crlf ? '\r\n' : '\n')
        folder.write(source, 'doc.md')
        const agent = agentIn(folder, { approve: 'none' }, 'doc.md')
        const ids = [...(await agent.read()).matchAll(/\[#([a-z]{7})\] /g)].map((match) => match[1])
        const words = (await agent.shown({ format: 'text' })).match(/\w+(?: \w+)?/g) ?? ['none']
        const [target, to, content, find] = [
          ids[a % ids.length],
          ids[b % ids.length],
          contents[c % contents.length],
          words[a % words.length],
        ]
        const position = b % 2 ? 'before' : 'after'
        const commands = [
          { op: 'block.insert', target, content, position },
          { op: 'block.replace', target, content },
          { op: 'block.delete', target },
          { op: 'block.move', target, to, position },
          {
            op: 'block.set',
            target,
            type: ['heading', 'paragraph', 'blockquote', 'bulletList', 'orderedList', 'codeBlock'][c % 6],
          },
          { op: 'list.indent', target },
          { op: 'list.outdent', target },
          {
            op: 'text.format',
            find,
            occurrence: 1,
            mark: ['bold', 'italic', 'strike', 'code'][c % 4],
            remove: b % 3 === 0,
          },
          { op: 'link.set', find, occurrence: 1, href: '/new (1)' },
          { op: 'text.replace', find, occurrence: 1, replace: '' },
        ]
        const outcome = await agent.run(commands[op % commands.length]).catch(refusalOnly)
        if (outcome.changed) {
          landed.add(op % commands.length)
          expect(await agent.nodes()).toEqual(await agentIn(folder, {}, 'doc.md').nodes())
          if (source.includes('\r')) expect(text()).not.toMatch(/(?<!\r)\n/)
          await agent.run({ op: 'history.undo' })
        }
        expect(text()).toBe(source)
      },
    )
    await fc.assert(property, seeded(400))
    // The two list commands seldom meet a list.
    expect(landed.size).toBeGreaterThanOrEqual(8)
  },
)
