// One task, given to a model through the built-in assistant, and judged by the documents that result.
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { dirname, join } from 'node:path'
import { encode } from 'gpt-tokenizer'
import { createStet } from 'stet-mcp'
import * as Y from 'yjs'
import { KINDS } from './documents.js'

/** How a table is padded makes no difference. */
const plain = (text) =>
  text
    .replace(/ +/g, ' ')
    .replace(/-{3,}(?= ?\|)/g, '-')
    .trim()

async function setUp({ files = {}, open, calls }, root, model) {
  for (const [name, text] of Object.entries({ 'index.md': '', ...files })) {
    mkdirSync(dirname(join(root, name)), { recursive: true })
    writeFileSync(join(root, name), text)
  }
  const stet = createStet({ roots: [root], user: 'ann', assistant: { model } })
  const host = open.startsWith('collab:')
    ? stet.attach(open.slice(7), new Y.Doc(), { user: 'bo' })
    : await stet.open('index.md', { user: 'bo' })
  const turn = host.agent.begin({ agent: { id: 'Bo' } })
  const call = async (name, input) => {
    const { content, isError } = await turn.call(name, input)
    if (isError) throw new Error(content)
    return content.startsWith('{') ? JSON.parse(content) : content
  }
  for (const [name, input] of calls) await call(name, input)
  if (!files['index.md']) rmSync(join(root, 'index.md'))

  async function state() {
    const names = open.startsWith('collab:')
      ? [open]
      : (await call('doc_list', {})).documents.map(({ document }) => document)
    const texts = {}
    for (const document of names) {
      const text = document.endsWith('.md')
        ? readFileSync(join(root, document), 'utf8')
        : await call('doc_read', { document })
      texts[document] = plain(text.replace(/^ *<!-- stet .*\n?/gm, '').replace(/\[#\w+\] ?\n|\[#\w+\] /g, ''))
    }
    const { threads } = await call('thread_read', { document: open, status: 'all' })
    const { suggestions } = await call('doc_read', { document: open, view: 'suggestions' })
    const review = [
      ...threads.map(
        ({ resolvedAt, quote, comments }) =>
          `${resolvedAt ? 'resolved' : 'open'} ${quote}: ${comments.map(({ content }) => content).join(' / ')}`,
      ),
      ...suggestions.map(({ status, before, after }) => `${status} ${before} > ${after}`),
    ]
    return { texts, review: review.join('\n') }
  }
  return { stet, state }
}

/** What is not as the task wants it. */
function faultsIn(before, after, answer, { review, reply, ...documents }) {
  const fits = (name) => {
    const [was, is, expected = []] = [before.texts[name], after.texts[name], documents[name]]
    if (expected === null || is === undefined) return expected === null && is === undefined
    return expected instanceof RegExp
      ? expected.test(is)
      : is === expected.reduce((text, [from, to]) => text.replace(from, to), was)
  }
  return [
    ...Object.keys({ ...before.texts, ...after.texts, ...documents }).flatMap((name) =>
      fits(name) ? [] : `${name}: ${after.texts[name]}`,
    ),
    ...(review?.test(after.review) === false ? [after.review] : []),
    ...(reply?.test(answer) === false ? [answer] : []),
  ]
}

export async function attempt({ kind, prompt, expected }, model) {
  const root = mkdtempSync(join(tmpdir(), 'stet-eval-'))
  const [calls, counted] = [[], { tokens: 0 }]
  const counting = async (request) => {
    const answer = await model(request)
    counted.tokens += encode(JSON.stringify([request.system, request.tools, request.messages, answer.content])).length
    return answer
  }
  const { stet, state } = await setUp(KINDS[kind], root, counting)
  try {
    const before = await state()
    const run = (await stet.open(KINDS[kind].open)).agent.ask(prompt, {
      onEvent: (event) => event.type === 'result' && calls.push(event),
    })
    const { reply, error } = await run.result
    run.end()
    if (error) throw error
    const faults = faultsIn(before, await state(), reply, expected)
    const errors = calls.filter(({ isError }) => isError).map(({ content }) => content)
    return { faults, errors, isRightAtOnce: faults.length + errors.length === 0, calls: calls.length, ...counted }
  } finally {
    await stet.close()
    rmSync(root, { recursive: true })
  }
}
