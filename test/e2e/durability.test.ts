import { readdirSync } from 'node:fs'
import { setTimeout as sleep } from 'node:timers/promises'
import fc from 'fast-check'
import { expect, test } from 'vitest'
import { seeded } from '../support/arbitraries.ts'
import { doc, p, paragraphs } from '../support/build.ts'
import { connect, STET, serve } from '../support/client.ts'
import { folderWith, journalOf, pretty } from '../support/stet.ts'

const textsOf = (folder) => folder.json().content.map((block) => block.content[0].text)

test('four processes making 25 edits each to one file lose none', async () => {
  const folder = folderWith({ 'doc.json': paragraphs('END') })
  const agents = await Promise.all([0, 1, 2, 3].map(() => connect([folder.root])))
  const names = (n) => Array.from({ length: 25 }, (_, i) => `p${n}e${i}`)
  await Promise.all(
    agents.map(async (agent, n) => {
      for (const name of names(n)) {
        await agent.run(
          n % 2 ? { op: 'block.insert', content: name } : { op: 'text.replace', find: 'END', replace: `${name} END` },
        )
      }
    }),
  )
  expect(textsOf(folder).join(' ').split(' ').sort()).toEqual(['END', ...[0, 1, 2, 3].flatMap(names)].sort())
  const entries = journalOf(folder).filter((line) => line.changeId)
  expect(entries.slice(1).map((entry) => entry.before)).toEqual(entries.slice(0, 99).map((entry) => entry.after))
})

test('after SIGKILL the file is whole, has every reported edit, and is not locked', async () => {
  const filler = Array.from({ length: 500 }, (_, i) => `filler ${i} ${'x'.repeat(500)}`)
  const folder = folderWith({ 'doc.json': paragraphs(...filler) })
  const reported = []
  let [sent, ticketsLeft] = [0, 0]
  const edit = async (agent) => {
    const content = `edit ${sent++}`
    await agent.run({ op: 'block.insert', content })
    reported.push(content)
  }
  for (const [round, delay] of fc.sample(fc.integer({ min: 0, max: 60 }), seeded(60)).entries()) {
    // Whether a kill meets a held lock is chance, so kills go on until one has.
    if (round >= 14 && ticketsLeft > 0) break
    const agent = await connect([folder.root])
    await edit(agent)
    const editing = (async () => {
      for (;;) await edit(agent)
    })()
    await sleep(delay)
    process.kill(agent.pid, 'SIGKILL')
    await expect(editing).rejects.toThrow(/closed|connected|EPIPE/i)
    expect(textsOf(folder)).toEqual(expect.arrayContaining([...filler, ...reported]))
    ticketsLeft += readdirSync(folder.path('.stet/doc.json')).filter((name) => name.startsWith('lock-')).length
  }
  expect(ticketsLeft).toBeGreaterThan(0)

  await edit(await connect([folder.root]))
  expect(readdirSync(folder.root).sort()).toEqual(['.stet', 'doc.json'])
  expect(readdirSync(folder.path('.stet/doc.json'))).toEqual(['journal.jsonl'])
  // The journal lists exactly the edits that landed, reported or not.
  const journal = journalOf(folder)
  expect(journal.filter((line) => line.changeId).map((entry) => entry.patch[0].b.nodes[0].content[0].text)).toEqual(
    textsOf(folder).slice(filler.length),
  )
  expect(journal.filter((line) => line.done).map((line) => line.done)).toEqual(
    journal.flatMap((line) => line.changeId ?? []),
  )
})

const nested = (levels) =>
  `{"type":"doc","content":[${'{"type":"blockquote","content":['.repeat(levels)}${']}'.repeat(levels)}]}`

test('bad input gets its error with the cause, and the server keeps serving', async () => {
  const good = pretty(paragraphs('fine'))
  const bad = {
    'comma.json': ['{\n  "type": "doc",\n  "content": [],\n}', { code: 'INVALID_DOCUMENT', line: 4, column: 1 }],
    'token.json': ['{\n  "type": "doc",\n  "content": [oops]\n}', { code: 'INVALID_DOCUMENT', line: 3, column: 15 }],
    'cut.json': [good.slice(0, 40), { code: 'INVALID_DOCUMENT', line: 5 }],
    'empty.json': ['', { code: 'INVALID_DOCUMENT', message: expect.stringContaining('empty') }],
    'latin1.json': [
      Buffer.from(good.replace('fine', 'fïne'), 'latin1'),
      { code: 'INVALID_DOCUMENT', message: expect.stringContaining('not UTF-8'), line: 9 },
    ],
    'utf16.json': [
      Buffer.from(`\ufeff${good}`, 'utf16le'),
      { code: 'INVALID_DOCUMENT', message: expect.stringContaining('UTF-16') },
    ],
    'typeless.json': [
      '{"type":"doc","content":[\n{"type":"paragraph"},\n 7]}',
      { code: 'INVALID_DOCUMENT', line: 3, column: 2 },
    ],
    'other.json': ['{"name":"x","type":"module"}', { code: 'INVALID_DOCUMENT' }],
    'deep.json': [nested(10_000), { code: 'LIMIT_EXCEEDED', limit: 100, found: 10_000 }],
    'deep-attrs.json': [
      `{"type":"doc","attrs":{"a":${'['.repeat(10_000)}${']'.repeat(10_000)}},"content":[]}`,
      { code: 'LIMIT_EXCEEDED' },
    ],
    'deep-data.json': ['['.repeat(10_000) + ']'.repeat(10_000), { code: 'LIMIT_EXCEEDED', found: 10_000 }],
    'big.json': [good + ' '.repeat(500_000), { code: 'LIMIT_EXCEEDED', limit: 500_000, found: 500_000 + good.length }],
  }
  const { folder, agent } = await serve(good, ['--max-bytes', '500000'])
  folder.write('', 'folder.json/inside')
  for (const [document, [content, error]] of Object.entries(bad)) {
    folder.write(content, document)
    const before = folder.text(document)
    expect(await agent.refusal('doc_read', { document }), document).toMatchObject(error)
    expect(await agent.refused({ op: 'block.insert', content: 'x' }, { document }), document).toMatchObject(error)
    expect(folder.text(document)).toBe(before)
  }
  for (const document of ['folder.json', '.']) {
    expect(await agent.refusal('doc_read', { document })).toMatchObject({
      code: 'INVALID_DOCUMENT',
      message: expect.stringContaining('folder'),
    })
  }
  for (const content of ['> '.repeat(10_000), '- '.repeat(10_000).concat('x'), ':::blockquote\n'.repeat(10_000)]) {
    expect((await agent.refused({ op: 'block.insert', content })).code).toBe('LIMIT_EXCEEDED')
  }
  expect((await agent.refused({ op: 'block.insert', content: 'x'.repeat(500_000) })).code).toBe('LIMIT_EXCEEDED')
  expect(await agent.refused(Array(1001).fill({ op: 'block.insert', content: 'x' }))).toMatchObject({
    code: 'LIMIT_EXCEEDED',
    limit: 1000,
    found: 1001,
  })
  expect((await agent.call('doc_list')).documents).toEqual([{ document: 'doc.json', title: 'fine' }])
  expect((await agent.call('doc_search', { query: 'fine' })).matches).toHaveLength(1)
  expect(folder.text()).toBe(good)
})

// A limit on file size makes writes fall short and then fail, as a full disk does, and needs no privileges.
test.skipIf(process.platform === 'win32')('a write that does not fit changes nothing', async () => {
  const folder = folderWith({ 'doc.json': paragraphs('a', 'x'.repeat(200_000)), 'small.json': paragraphs('a') })
  const before = folder.text()
  const agent = await connect([], {
    command: 'sh',
    args: ['-c', 'ulimit -f 100 && exec "$@"', 'sh', process.execPath, STET, 'mcp', folder.root],
  })
  const edit = { op: 'text.replace', find: 'a', replace: 'b' }
  expect(await agent.refused(edit)).toMatchObject({
    code: 'STORE_FAILED',
    retryable: true,
    mayHaveLanded: false,
    message: expect.stringContaining('EFBIG'),
  })
  expect(folder.text()).toBe(before)
  expect(await agent.shown({ limit: 300 })).toBe('a')
  expect(folder.text('.stet/doc.json/journal.jsonl')).toBe('')
  expect(readdirSync(folder.path('.stet/doc.json'))).toEqual(['journal.jsonl'])
  await agent.run(edit, { document: 'small.json' })
  expect(folder.json('small.json')).toEqual(doc(p('b')))
})
