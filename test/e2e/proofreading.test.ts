/** What the proofreader flags, and what a project can tell it. */
import { chmodSync, mkdirSync, writeFileSync } from 'node:fs'
import { dirname } from 'node:path'
import { expect, test } from 'vitest'
import { atTerminal, connect, lacksTerminal, runCli } from '../support/client.ts'
import { agentIn, folderWith } from '../support/stet.ts'
import { docx, para, run, table } from '../support/word.ts'

function project(files) {
  const folder = folderWith({})
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(dirname(folder.path(name)), { recursive: true })
    writeFileSync(folder.path(name), text)
  }
  const check = (...args) => {
    const result = runCli(['check', ...args, '--format', 'json'], { cwd: folder.root })
    const findings = result.stdout ? JSON.parse(result.stdout).findings : []
    return {
      ...result,
      findings,
      found: findings.map(({ find, replace, confidence }) => `${find.trim()} > ${replace?.trim()} ${confidence}`),
    }
  }
  return { folder, check }
}

test('terms, word forms and syntax pass, and faults are found inside containers', () => {
  const { check } = project({
    'a.md': `Each dep has deprecations, and updatable subclasses with a behaviour that is unindented.

The hydrator reads $recieve + teh$, {{ recieve }}, #recieve and \`recieve\` from recieve.js, as does Kubernetes.

:::tip A seperate title

This is is a wierd tip, and its a little better then the last, but you could of asked.

:::

| Name | Use |
| - | - |
| One | It is a tmeplate with there own rules |

We definately go. We definately stay. We definately wait.
`,
  })
  expect(check('.').found).toEqual([
    'seperate > separate sure',
    'is is > is likely',
    'wierd > weird sure',
    "its > it's likely",
    'then > than likely',
    'of > have likely',
    'tmeplate > template sure',
    'there > their likely',
    ...Array(3).fill('definately > definitely sure'),
  ])
})

test("the folder's code, file names and word lists make words known", () => {
  const text = 'The curtaim, the kitchem, the gardem, the morninh, the buildimg and the pictire.\n'
  expect(project({ 'a.md': text }).check('.').found).toHaveLength(6)
  const { check } = project({
    '.git/HEAD': '',
    'docs/a.md': text,
    'docs/curtaim.md': 'Call `kitchemSink`.\n',
    'cspell.json': '{ /* ours */ "words": ["Gardem"], "dictionaryDefinitions": [{ "path": "./terms.txt" }] }',
    'terms.txt': 'morninh\r\n',
    '.vale.ini': 'StylesPath = styles\n',
    'styles/config/vocabularies/Base/accept.txt': '[Bb]uildimgs?\n',
  })
  expect(check('docs').found).toEqual(['pictire > picture likely'])
})

test('a word that is spelt in two ways is one finding', () => {
  const { check } = project({
    'a.md': 'The colour, the colours, the colour, the colours, the colour.\n',
    'b.md': 'A color.\n\nOne color, in the centre.\n\nA color.\n',
    'c.md': 'A color.\n',
  })
  expect(check('.').findings).toMatchObject([{ document: 'b.md', line: 1, kind: 'consistency', replace: 'colour' }])
})

test('--fix applies what is sure, with the house style, and a finding can be silenced', async () => {
  const text = 'E-mail us on Github, not `e-mail`. We simply recieve a pictire.\n\nOur windoe is at github.com.\n'
  const style = 'prefer:\n  e-mail: email\nnames: [GitHub]\nforbid:\n  simply: It talks down.\n'
  const { check, folder } = project({ 'a.md': text, 'b.md': text, 'stet-style.yml': style })
  const { findings, status } = check('a.md', '--fix', '--add-word', 'windoe')
  expect([status, folder.text('a.md')]).toEqual([
    1,
    text.replace('E-mail', 'Email').replace('Github', 'GitHub').replace('recieve', 'receive'),
  ])
  expect(findings).toMatchObject([
    { kind: 'style', message: expect.stringContaining('talks down') },
    { find: 'pictire' },
  ])
  expect(check('a.md', ...findings.flatMap(({ id }) => ['--silence', id])).status).toBe(0)
  folder.write(`New words.\n\n${folder.text('a.md')}`, 'a.md')
  expect(check('a.md').status).toBe(0)
  check('b.md', '--suggest')
  expect([folder.text('b.md'), (await agentIn(folder, {}, 'b.md').suggestions()).length]).toEqual([text, 3])
  folder.write('prefers: {}', 'stet-style.yml')
  expect(check('a.md')).toMatchObject({ status: 2, stderr: expect.stringContaining('"prefers"') })
})

test('an agent hears that a document is not English, and gets findings from Word cells and notes', async () => {
  const { folder } = project({
    'de.md': '# Reise\n\nDer Hund ist nicht mit der Katze in den Garten gegangen.\n',
    'a.docx': await docx(para(run('Terms')) + table(['A seperate cell'])),
  })
  const agent = await connect([folder.root], { document: 'a.docx' })
  await agent.run({ op: 'text.addFootnote', find: 'Terms', content: 'We recieve it.' })
  for (const [document, finds] of [
    ['de.md', []],
    ['.', ['seperate', 'recieve']],
  ]) {
    const { findings, warnings } = await agent.call('proofread_check', { document })
    expect([findings.map(({ find }) => find), warnings]).toEqual([
      finds,
      [expect.stringMatching(/^de.md .*not in English.*proofread_apply/)],
    ])
  }
})

test.skipIf(lacksTerminal)('a terminal shows the progress', () => {
  const { folder } = project({ 'a.md': 'The ferry leaves at six.\n' })
  expect(atTerminal(['check', folder.root]).stdout).toMatch(/Proofreading \[.*\] \d+%/)
})

test('speech, names, Latin and letters that are labels pass', () => {
  const { check } = project({
    'a.md': `"Well well," said Dr. Freind. "It is nothin' to me, an' I was older then. We too have seen that that is so."

Exhibit A is an historic deed, and the parts of it are ranked pari passu, inter alia. His will has been read.

Its important role is to keep Rattus rattus out of there. He wrote that we recieve [sic] it.
`,
  })
  expect(check('.').found).toEqual([])
})

test('a finding is sure only if nothing else can be meant', () => {
  const { check } = project({
    'a.md': `I dont know if youre late, but it is alot. What it was was the companys plan, and the the end of it.

Thier stood at the door of the mariage de raison. It is not spelt "wierd". It can be use to chose, and we can chose.

Responsable marketing
`,
  })
  expect(check('.').found).toEqual([
    "dont > don't likely",
    "youre > you're sure",
    'alot > a lot likely',
    'was was > was likely',
    'companys > companies likely',
    'the the > the sure',
    'Thier > Their likely',
    'mariage > marriage likely',
    'wierd > weird likely',
    'use > used likely',
    'chose > choose likely',
    'Responsable > Responsible likely',
  ])
})

test('a house style has terms with dots and slashes, keeps the case of names, and doubts ordinary words', () => {
  const { check } = project({
    'stet-style.yml':
      '\ufeffprefer:\r\n  e-mail: email\r\n  Internet: internet\r\n  e.g.: such as\r\n  whitelist: allowlist\r\n' +
      'names: [npm, Node.js, Go, GitHub]\r\nforbid: [and/or]\r\n',
    'a.md': `# E-MAIL US

Use NPM and/or node.js on the Internet, e.g. here, not lib/node.js. We go to a whitelist with eslint-plugin-github.
`,
  })
  expect(check('.').found).toEqual([
    'E-MAIL > EMAIL sure',
    'NPM > npm sure',
    'and/or > undefined likely',
    'node.js > Node.js sure',
    'Internet > internet sure',
    'e.g. > such as sure',
    'go > Go likely',
    'whitelist > allowlist likely',
    'github > GitHub likely',
  ])
})

test('a name that stands only as an owner is no slip', () => {
  expect(project({ 'a.md': "Pandoc's anchors are made from the words of each heading.\n" }).check('.').found).toEqual(
    [],
  )
})

test.each([
  ['a document', async () => ({})],
  ['a folder', async () => ({ document: '.' })],
  ['a block that is named as a read shows it', async (agent) => ({ target: `[#${await agent.id('We go')}]` })],
])('one long paragraph gives its findings a page at a time, in %s', async (_, scope) => {
  const { folder } = project({ 'a.md': `${'We go to the the hall and wait there. '.repeat(300).trim()}\n` })
  const agent = agentIn(folder, {}, 'a.md')
  const args = { document: 'a.md', ...(await scope(agent)) }
  const pages = [await agent.call('proofread_check', args)]
  while (pages.at(-1).next)
    pages.push(await agent.call('proofread_check', { document: args.document, cursor: pages.at(-1).next }))
  expect(Math.max(...pages.map((page) => JSON.stringify(page).length))).toBeLessThan(24_000)
  expect(pages.flatMap(({ findings }) => findings.map(({ occurrence }) => occurrence))).toEqual(
    Array.from({ length: 300 }, (_, n) => n + 1),
  )
})

test('fixing each page of a long paragraph before asking for the next misses nothing', async () => {
  const text = (words) => `${`We go to ${words} hall and wait there. `.repeat(300).trim()}\n`
  const { folder } = project({ 'a.md': text('the the') })
  const agent = agentIn(folder, { approve: 'none' }, 'a.md')
  for (let page = {}, isFirst = true; isFirst || page.next; isFirst = false) {
    page = await agent.call('proofread_check', { document: 'a.md', cursor: page.next })
    await agent.fix(page.findings, { mode: 'apply' })
  }
  expect(folder.text('a.md')).toBe(text('the'))
})

test('grammar is checked at its own place far into a long paragraph', () => {
  const { check } = project({ 'a.md': `${'We go to the hall. '.repeat(600)}She ate a apple there.\n` })
  expect(check('a.md').findings).toMatchObject([
    { find: 'a', replace: 'an', context: expect.stringContaining('apple') },
  ])
})

test('--fix is one change in all the files that take it, and one undo takes it back', () => {
  const names = Array.from({ length: 60 }, (_, n) => `part${n % 3}/${n}.md`)
  const { folder, check } = project(Object.fromEntries(names.map((name) => [name, 'We go to the the hall.\n'])))
  const fixed = () => names.filter((name) => folder.text(name) === 'We go to the hall.\n').length
  chmodSync(folder.path(names[7]), 0o444)
  expect(check('.', '--fix').stderr).toMatch(/7\.md was not fixed.*Made 59 fixes/s)
  expect(fixed()).toBe(59)
  runCli(['undo', folder.root])
  expect(fixed()).toBe(0)
})

test('--fix takes a list of files, as a commit hook gives it', () => {
  const { check } = project({ 'a.md': 'We go to the the hall.\n', 'b/b.md': 'We go to the the hut.\n' })
  expect(check('a.md', 'b/b.md', '--fix').stderr).toContain('Made 2 fixes')
})
