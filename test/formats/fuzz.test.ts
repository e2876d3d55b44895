/** Whatever comes in, each parser gives a result or a clear refusal. Seeded, and made of the pieces that parsers trip on. */
import fc from 'fast-check'
import { expect, test } from 'vitest'
import { ReasoningSplitter } from '../../src/library/reply.ts'
import { HttpError } from '../../src/server/http-error.ts'
import { OperationReader, readFrames } from '../../src/server/tiptap-api/framing.ts'
import { seeded } from '../support/arbitraries.ts'
import { paragraphs } from '../support/build.ts'
import { markdownFile } from '../support/markdown.ts'
import { agentIn, folderWith, open } from '../support/stet.ts'

const soup = (pieces, maxLength = 30) =>
  fc.array(fc.constantFrom(...pieces), { maxLength, size: 'max' }).map((parts) => parts.join(''))

const MARKDOWN = [
  ...[
    '\n',
    '\n',
    '\n\n',
    '\r\n',
    '\r',
    ' ',
    '    ',
    '\t',
    'word',
    'word ',
    'é',
    '🌊',
    '\u00a0',
    '\\',
    '&amp;',
    '&#0;',
    '&#x',
  ],
  ...[
    '# ',
    '> ',
    '- ',
    '* ',
    '1. ',
    '- [x] ',
    '---',
    '===',
    '```',
    '~~~',
    '`',
    '*',
    '**',
    '_',
    '~~',
    '$',
    '$$',
    '|',
    '| a | b |\n|-|-|\n',
  ],
  ...[
    '[',
    ']',
    '](',
    ')',
    '![',
    '[a]: /b\n',
    '[a]',
    '[^1]',
    '[^1]: ',
    '[[',
    '[!NOTE]',
    '<',
    '>',
    '<br>',
    '<div>',
    '</div>',
    '<!--',
    '-->',
    'http://a.b',
  ],
]
const SHORTHAND = [
  ...MARKDOWN,
  ...[
    ':::',
    '::',
    ':::details\n',
    ':::table\n',
    ':::listItem\n',
    ':::database{title=x}\n',
    ':::databaseRow\n',
    '::image',
    ':mention[',
    ':highlight[',
    ':constructor[',
    '\0',
  ],
  ...[
    '{',
    '}',
    '{color=red}',
    '{type=select options="a, b"}',
    '{level=9}',
    '{__proto__=1}',
    '"',
    '[#abcdefg] ',
    '<!-- stet x -->\n',
    ' ^ |',
    ' < |',
    '<u>',
    '</u>',
  ],
]

/** A bug comes back as STORE_FAILED. */
const refusal = (failure) =>
  void expect(failure.error?.code, failure.message).toMatch(
    /^(?:INVALID_\w+|SCHEMA_VIOLATION|NOT_FOUND|LIMIT_EXCEEDED)$/,
  )

test.each([
  ['JSON', () => open(paragraphs('a'))],
  ['Markdown', async () => markdownFile('a\n')],
])('any shorthand goes into %s, or is refused', async (_, make) => {
  const { agent } = await make()
  let accepted = 0
  await fc.assert(
    fc.asyncProperty(soup(SHORTHAND), (content) =>
      agent.run({ op: 'block.insert', content }, { mode: 'preview' }).then(() => void accepted++, refusal),
    ),
    seeded(1500),
  )
  expect(accepted).toBeGreaterThan(500)
})

test('any Markdown file opens, is written back unchanged, and takes a word at its source', async () => {
  const { agent, folder, text } = markdownFile('')
  let edited = 0
  const check = async (source) => {
    folder.write(source, 'doc.md')
    expect((await agent.run({ op: 'block.replace', target: 'doc', content: await agent.read() })).changed).toBe(false)
    const result = await agent.run({ op: 'text.replace', find: 'word', replace: 'term', occurrence: 1 }).catch(refusal)
    expect(text().replaceAll('term', 'word')).toBe(source)
    expect(text().includes('term')).toBe(result !== undefined)
    if (result) edited++
  }
  await fc.assert(fc.asyncProperty(soup(MARKDOWN), check), seeded(500))
  expect(edited).toBeGreaterThan(10)
})

test('a damaged JSON file is edited in place, or refused and left alone', async () => {
  const whole = JSON.stringify({ meta: [1.5, '\\"}'], doc: paragraphs('a "word"', 'b') })
  const folder = folderWith()
  const agent = agentIn(folder)
  const damage = soup(
    [
      '"',
      '\\',
      '{',
      '}',
      '[',
      ']',
      ',',
      ':',
      ' ',
      '\n',
      '\\u0077',
      'null',
      '"text":"x",',
      '"content":[],',
      '"type":7,',
    ],
    2,
  )
  let edited = 0
  const check = async (at, length, inserted) => {
    const source = whole.slice(0, at) + inserted + whole.slice(at + length)
    folder.write(source)
    const result = await agent.run({ op: 'text.replace', find: 'word', replace: 'term' }).catch(refusal)
    expect(folder.text()).toBe(result ? source.replace(/(?:w|\\u0077)ord/, 'term') : source)
    if (result) edited++
  }
  // The damage can be an escape that spells the word's first letter.
  await check(whole.indexOf('ord'), 0, '\\u0077')
  await fc.assert(fc.asyncProperty(fc.nat(whole.length), fc.nat(2), damage, check), seeded(600))
  expect(edited).toBeGreaterThan(30)
})

const cuts = (text, size) => text.match(new RegExp(`.{1,${size}}`, 'gs')) ?? []

test('a stream reads the same wherever it is cut, whatever is in it', async () => {
  const pieces = [
    '{"operations":[',
    '{"type":"x"}',
    '{"version":1,"type":"end"}',
    ',',
    ']}',
    '{',
    '"',
    '\\',
    '\n',
    '\r\n',
    'é',
    ' ',
    '<think>',
    '</think>',
    '<',
  ]
  const outcome = async (text, size) => {
    const [reader, frames, parts] = [new OperationReader(), [], ['', '']]
    const splitter = new ReasoningSplitter(
      ...parts.map((_, i) => (chunk) => {
        parts[i] += chunk
      }),
    )
    for (const piece of cuts(text, size)) splitter.push(piece)
    splitter.end()
    try {
      for await (const frame of readFrames(
        cuts(Buffer.from(text).toString('latin1'), size).map((piece) => Buffer.from(piece, 'latin1')),
        2 ** 20,
      ))
        frames.push(frame)
    } catch (error) {
      expect(error).toBeInstanceOf(HttpError)
      frames.push(error.code)
    }
    return { operations: cuts(text, size).flatMap((piece) => reader.push(piece)), frames, parts }
  }
  await fc.assert(
    fc.asyncProperty(soup(pieces, 12), fc.integer({ min: 1, max: 9 }), async (text, size) => {
      expect(await outcome(text, size)).toEqual(await outcome(text, 9999))
    }),
    seeded(1500),
  )
})
