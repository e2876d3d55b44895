// Tries each limit just below and just above, and ten times the usual size of everything. Each case has its own
// process, with a cap on memory and time. It takes minutes, so it is not part of `npm test`: run `npm run stress`.
import { spawnSync } from 'node:child_process'
import { mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { local, prose, STET, scratch } from './bench/support.js'

const [HEAP_MIB, SECONDS, MIB] = [2048, 60, 2 ** 20]
const times = (count, make) => Array.from({ length: count }, (_, i) => make(i))
const paragraph = (text) => ({ type: 'paragraph', content: [{ type: 'text', text }] })
const json = (...content) => JSON.stringify({ type: 'doc', content })
const nested = (depth) => (depth === 2 ? paragraph('edit0') : { type: 'blockquote', content: [nested(depth - 1)] })
const sized = (bytes) => {
  const text = JSON.stringify(prose(Math.floor(bytes / 320)))
  return text.padEnd(bytes)
}
const edit = (...commands) => ['doc_execute', { commands }]
const EDIT = edit({ op: 'text.replace', find: 'edit0', replace: 'done' })
const inserts = (count) => edit(...times(count, (i) => ({ op: 'block.insert', content: `Block ${i}` })))
const lines = (count) => times(count, (i) => `Line ${i} has a word in it.`).join('\n\n')
const upload = (bytes) => ({ 'a.md': 'a\n', 'big.txt': 'x'.repeat(bytes) })
const data = (bytes) =>
  edit({ op: 'file.uploadFile', name: 'a.txt', data: Buffer.alloc(bytes, 'x').toString('base64') })
const suggestions = [
  'doc_execute',
  { mode: 'suggest', commands: [{ op: 'text.replace', find: 'word', replace: 'term', all: true }] },
]
const TOO_MUCH = 'LIMIT_EXCEEDED'

/** The first file is the document. */
const CASES = [
  ['128 MiB', () => ({ 'a.json': sized(128 * MIB - 1) }), EDIT],
  ['128 MiB and a byte', () => ({ 'a.json': sized(128 * MIB + 1) }), EDIT, TOO_MUCH],
  ['100 deep', () => ({ 'a.json': json(nested(100)) }), EDIT],
  ['101 deep', () => ({ 'a.json': json(nested(101)) }), EDIT, TOO_MUCH],
  [
    '100,000 deep',
    () => ({
      'a.json': `{"type":"doc","content":[${'{"type":"blockquote","content":['.repeat(1e5)}${']}'.repeat(1e5)}]}`,
    }),
    EDIT,
    TOO_MUCH,
  ],
  ['Markdown, 97 quotes deep', () => ({ 'a.md': `${'> '.repeat(97)}edit0\n` }), EDIT],
  ['Markdown, 100,000 quotes deep', () => ({ 'a.md': `${'> '.repeat(1e5)}edit0\n` }), EDIT, TOO_MUCH],
  ['1,000 commands', () => ({ 'a.json': json(paragraph('a')) }), inserts(1000)],
  ['1,000 commands, Markdown', () => ({ 'a.md': lines(10_000) }), inserts(1000)],
  ['1,001 commands', () => ({ 'a.md': 'a' }), inserts(1001), TOO_MUCH],
  ['an upload of 25 MiB', () => upload(25 * MIB), edit({ op: 'file.uploadFile', path: 'big.txt' })],
  [
    'an upload of 25 MiB and a byte',
    () => upload(25 * MIB + 1),
    edit({ op: 'file.uploadFile', path: 'big.txt' }),
    TOO_MUCH,
  ],
  ['6 MiB of data', () => upload(0), data(6 * MIB)],
  ['6 MiB of data and a byte', () => upload(0), data(6 * MIB + 1), TOO_MUCH],
  ['a page of 4,000,000 bytes', () => ({ 'a.json': sized(10 * MIB) }), ['doc_read', { limit: 4_000_000 }]],
  ['a page of 4,000,001 bytes', () => ({ 'a.md': 'a' }), ['doc_read', { limit: 4_000_001 }], TOO_MUCH],
  ['5,000 suggestions', () => ({ 'a.md': lines(5000) }), suggestions],
  ['5,001 suggestions', () => ({ 'a.md': lines(5001) }), suggestions, TOO_MUCH],
  [
    'Markdown of 50 MB',
    () => ({ 'a.md': `${times(200_000, (i) => `${i} ${'Some *more* words. '.repeat(13)}`).join('\n\n')}\n\nedit0\n` }),
    EDIT,
  ],
  ['one paragraph of 10 MB', () => ({ 'a.json': json(paragraph(`${'word '.repeat(2e6)}edit0`)) }), EDIT],
  ['a Markdown block of 500,000 lines', () => ({ 'a.md': `${'word word\n'.repeat(499_999)}edit0` }), EDIT],
  ['a Markdown block of 500,001 lines', () => ({ 'a.md': `${'word word\n'.repeat(500_000)}edit0` }), EDIT, TOO_MUCH],
  ['a list of 100,000 items', () => ({ 'a.md': `${times(1e5, (i) => `- item ${i}`).join('\n')}\n- edit0\n` }), EDIT],
  [
    'a table of 50,000 rows',
    () => ({ 'a.md': `| a | b |\n|-|-|\n${times(5e4, (i) => `| ${i} | x |`).join('\n')}\n| edit0 | y |\n` }),
    EDIT,
  ],
  [
    '100,000 equal paragraphs',
    () => ({ 'a.json': json(...times(1e5, () => paragraph('same')), paragraph('edit0')) }),
    ['doc_read', {}],
  ],
  [
    '100,000 replacements',
    () => ({ 'a.json': json(...times(1e5, (i) => paragraph(`word ${i}`))) }),
    edit({ op: 'text.replace', find: 'word', replace: 'term', all: true }),
  ],
  [
    '100,000 replacements, Markdown',
    () => ({ 'a.md': lines(1e5) }),
    edit({ op: 'text.replace', find: 'word', replace: 'term', all: true }),
  ],
  ['100,000 new blocks', () => ({ 'a.json': json(paragraph('a')) }), edit({ op: 'block.insert', content: lines(1e5) })],
  [
    'a rewrite of 20,000 blocks',
    () => ({ 'a.md': lines(2e4) }),
    edit({ op: 'block.replace', target: 'doc', content: lines(2e4).replaceAll('word', 'term') }),
  ],
  [
    'a megabyte of brackets',
    () => ({ 'a.json': json(paragraph('a')) }),
    edit({ op: 'block.insert', content: '[*_:a[{'.repeat(150_000) }),
    ['done', TOO_MUCH],
  ],
  [
    '5 MB of HTML',
    () => ({ 'a.md': 'a\n' }),
    edit({
      op: 'html.insert',
      content: times(
        5e4,
        (i) => `<p>Line ${i} has <b>bold</b> and <a href="https://example.com/${i}">a link</a> in it.</p>`,
      ).join(''),
    }),
  ],
  [
    '100,000 rows',
    () => ({ 'a.json': json(paragraph('a')) }),
    edit({ op: 'database.create', title: 'T', rows: times(1e5, (i) => ({ Name: `Row ${i}` })) }),
  ],
  ...'{{|{%|<%|%%|[[|[@a|\\(|\\[|{#a |{: |==a |^^a |++a|:a|a::|$$a|^a|📅 |🔺 |<a href="|{{<'
    .split('|')
    .map((opening) => [
      `a megabyte of ${opening}`,
      () => ({ 'a.md': `edit0 ${opening.repeat(MIB / opening.length)}\n` }),
      EDIT,
    ]),
  ...['::: a', '!!! a', '/// a', '{% a %}', '{{< a >}}', '<Tab>', '<details>', '%%', '\\begin{a}', '{: .a}'].map(
    (opening) => [
      `100,000 blocks of ${opening}`,
      () => ({ 'a.md': `edit0\n\n${`${opening}\n\n`.repeat(1e5)}` }),
      EDIT,
      ['done', TOO_MUCH],
    ],
  ),
  [
    'a pattern that would backtrack',
    () => ({ 'a.md': `${'a'.repeat(MIB)} edit0\n` }),
    edit({ op: 'text.replace', regex: true, find: '(a+)+b|edit0', replace: 'done' }),
  ],
  [
    'a heading with 50,000 links to it',
    () => ({ 'a.md': '# Old\n', 'b.md': times(5e4, (i) => `[Link ${i}](a.md#old)`).join('\n\n') }),
    edit({ op: 'section.rename', section: 'Old', to: 'New' }),
  ],
  [
    'links to 50,000 headings',
    () => ({ 'a.md': times(5e4, (i) => `# Same\n\n[[#Part ${i}]] [a](#same-${i})\n\n## Part ${i}`).join('\n\n') }),
    ['doc_read', { document: '.', view: 'links' }],
  ],
  [
    'a search of 10,000 files',
    () => Object.fromEntries(times(1e4, (i) => [`${i}.md`, lines(20)])),
    ['doc_search', { document: '.', query: 'absent' }],
  ],
  [
    'an edit of 1,000 files',
    () => Object.fromEntries(times(1000, (i) => [`${i}.md`, lines(20)])),
    ['doc_execute', { document: '.', commands: [{ op: 'text.replace', find: 'Line 7', replace: 'Row' }] }],
  ],
]

for (const [name, make, [tool, args], expected = 'done'] of CASES.filter(([name]) =>
  name.includes(process.argv[2] ?? ''),
)) {
  const [root, report, files] = [join(scratch, 'case'), join(scratch, 'memory'), make()]
  mkdirSync(root)
  writeFileSync(report, '0')
  for (const [file, content] of Object.entries(files)) writeFileSync(join(root, file), content)
  const begun = performance.now()
  const { stdout, signal } = spawnSync(
    process.execPath,
    [
      `--max-old-space-size=${HEAP_MIB}`,
      '--require',
      local('./peak-memory.cjs'),
      STET[0],
      'call',
      tool,
      '-',
      '--root',
      root,
      '--uploads-root',
      root,
      '--approve',
      'none',
    ],
    {
      input: JSON.stringify({ document: Object.keys(files)[0], ...args }),
      timeout: 1000 * SECONDS,
      killSignal: 'SIGKILL',
      maxBuffer: 2 ** 30,
      encoding: 'utf8',
      env: { PEAK_FILE: report },
    },
  )
  const outcome = signal ?? /^\{"error":\{"code":"(\w+)/.exec(stdout)?.[1] ?? (stdout ? 'done' : 'crashed')
  const isRight = [expected].flat().includes(outcome)
  if (!isRight) process.exitCode = 1
  console.log(
    `${isRight ? 'ok  ' : 'FAIL'} ${name}: ${outcome}, ${((performance.now() - begun) / 1000).toFixed(1)} s, ${Math.round(readFileSync(report, 'utf8') / 1024)} MiB${isRight ? '' : ` ${stdout.slice(0, 200)}`}`,
  )
  rmSync(root, { recursive: true })
}
