import { expect, test } from 'vitest'
import { mapSpan, quoteAt, relocate } from '../../src/document/quote.ts'

/** Spans are written in brackets. */
const parse = (marked) => [marked.replace(/[[\]]/g, ''), { from: marked.indexOf('['), to: marked.indexOf(']') - 1 }]
const mark = (text, span) =>
  span ? `${text.slice(0, span.from)}[${text.slice(span.from, span.to)}]${text.slice(span.to)}` : text

test.each([
  ['by its context', 'We leave at [six] today.', 'All six of us leave at [six] today.'],
  ['by the start of the block', '[Six] of us', '[Six], or Six!'],
  ['when it is a caret', 'We leave [] today.', 'So we leave [] today.'],
  ['nowhere if it became part of a word', 'We leave at [six] today.', 'We leave at sixty today.'],
  ['nowhere if two fit equally', 'We leave at [six] today.', 'Go at six, or at six, then.'],
])('relocate finds a quote %s', (_, before, after) => {
  const [text] = parse(after)
  expect(mark(text, relocate(text, quoteAt(...parse(before))))).toBe(after)
})

test.each([
  ['Take [the ferry] home', 'Please take [the ferry] home', true],
  ['Take[ the ferry ]home', 'So, Take[ the ferry ]home', true],
  ['Take [the ferry] home', 'Take [the late ferry] home', false],
  ['Take [the ferry] home', 'Take a [ferry] home', false],
  ['Take the [ferry] home', 'Take the bus home', undefined],
])('mapSpan follows %j to %j', (before, after, isIntact) => {
  const [[old, span], [text]] = [parse(before), parse(after)]
  const mapped = mapSpan(old, text, span)
  expect([mark(text, mapped), mapped?.isIntact]).toEqual([after, isIntact])
})
