import fc from 'fast-check'
import { expect, test } from 'vitest'
import { seeded } from '../support/arbitraries.ts'
import { EXAMPLES, markdownFile, mdastOf } from '../support/markdown.ts'
import { agentIn, lacksCorpus } from '../support/stet.ts'
import { refusalOnly } from './refusals.ts'

const PIECES = [
  ...'*_`~[]()<>!#|\\&$-+=.:{}^"\'',
  ' ',
  ' ',
  '  ',
  '\t',
  '\n',
  'a',
  'word',
  '1',
  '1.',
  '**',
  '~~',
  '---',
  '```',
  '&amp;',
  '&#35;',
  '<b>',
  '<!--',
  '[x]',
  '[^1]',
  '[ref]',
  '[[a]]',
  '](u)',
  'www.a.b',
  'http://a.b',
  'a@b.c',
  'é',
  '語',
  '😀',
  '\u00a0',
  ':::',
  '[!NOTE]',
  '$$',
]
const anyText = fc.array(fc.constantFrom(...PIECES), { minLength: 1, maxLength: 6 }).map((parts) => parts.join(''))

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
