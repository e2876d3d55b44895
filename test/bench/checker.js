// The proofreader, on documents that it was not tuned on. STET_FLAGS names a file for its flags, to be judged by reading.
import { spawnSync } from 'node:child_process'
import { appendFileSync, cpSync, existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { spellCheckDocument } from 'cspell-lib'
import { LocalLinter } from 'harper.js'
import { binary } from 'harper.js/binary'
import { local, report, STET, scratch, start, timed } from './support.js'

const CORPUS = local('../../../shared/corpus')
const SITES = (process.env.STET_SITES ?? 'docusaurus mkdocs obsidian').split(' ')
const CONTRACTS = ['cloud', 'data-processing', 'pilot'].map((name) => join(CORPUS, `docx/${name}-agreement.docx`))

let seed = Number(process.env.STET_SEED ?? 1)
function random(count) {
  seed = (seed * 48271) % 2147483647
  return seed % count
}

const CONFUSED = {
  a: 'an',
  an: 'a',
  its: "it's",
  "it's": 'its',
  their: 'there',
  there: 'their',
  than: 'then',
  your: "you're",
  "you're": 'your',
}
const typo = (word, at = 1 + random(word.length - 2)) =>
  [
    word.slice(0, at) + word[at + 1] + word[at] + word.slice(at + 2),
    word.slice(0, at) + word.slice(at + 1),
    word.slice(0, at) + word[at] + word.slice(at),
    word.slice(0, at) + 'aeiou'[random(5)] + word.slice(at + 1),
  ][random(4)]
const FAULTS = Object.entries({
  typos: (word) => /^[a-z]{5,}$/.test(word) && typo(word),
  'doubled words': (word) => word.length < 5 && `${word} ${word}`,
  'confused words': (word) => Object.hasOwn(CONFUSED, word) && CONFUSED[word],
})

/** Puts one fault in each line of ten plain words or more. */
function plant(text) {
  const planted = []
  let isCode = /^---/.test(text) ? undefined : false
  const lines = text.split('\n').map((line, index) => {
    if (isCode === undefined ? index > 0 && /^---/.test(line) : /^\s*```/.test(line)) isCode = isCode === false
    if (isCode !== false || !/^[A-Za-z][^`<>{}[\]|]*$/.test(line) || line.split(' ').length < 10) return line
    const [kind, spoil] = FAULTS[random(FAULTS.length)]
    const choices = [...line.matchAll(/(?<= )[a-z']+(?= )/g)]
      .map(({ 0: word, index: at }) => ({ word, at, wrong: spoil(word) }))
      .filter(({ word, wrong }) => wrong && wrong !== word)
    if (choices.length === 0) return line
    const { word, at, wrong } = choices[random(choices.length)]
    planted.push({ kind, line: index + 1, wrong })
    return line.slice(0, at) + wrong + line.slice(at + word.length)
  })
  return { text: lines.join('\n'), planted }
}

const stet = (...args) =>
  spawnSync(process.execPath, [STET[0], ...args], { cwd: scratch, encoding: 'utf8', maxBuffer: 2 ** 28 }).stdout
const check = (...paths) => JSON.parse(stet('check', ...paths, '--format', 'json')).findings
const wordsIn = (text) =>
  text.replace(/^\s*(```+)[\s\S]*?^\s*\1|`[^`]*`|<[^>]*>|\S*[/_{}=]\S*/gm, '').match(/\p{L}{2,}|\b[aI]\b/gu)?.length ??
  0
const isFound =
  (flags) =>
  ({ line, wrong }) =>
    flags.some((flag) => flag.line === line && flag.find.split(' ').includes(wrong.split(' ')[0]))
const sum = (items, count) => items.reduce((total, item) => total + count(item), 0)

function peers() {
  const linter = new LocalLinter({ binary })
  const flag = (text, from, to) => ({ line: text.slice(0, from).split('\n').length, find: text.slice(from, to) })
  return {
    'harper.js': async (text) =>
      (await linter.lint(text)).map((lint) => flag(text, lint.span().start, lint.span().end)),
    cspell: async (text) => {
      const document = { uri: 'file:///page.md', text, languageId: 'markdown' }
      const { issues } = await spellCheckDocument(document, { noConfigSearch: true }, { maxNumberOfProblems: 1e6 })
      return issues.map((issue) => flag(text, issue.offset, issue.offset + issue.text.length))
    },
  }
}

/** harper.js takes minutes for a site, so the peers get every eighth page. */
async function againstPeers(pages) {
  const sample = pages.filter((_, index) => index % 8 === 0)
  const ms = await timed(() => check(...sample.map(({ name }) => `clean/${name}`)))
  for (const [name, lint] of Object.entries(peers())) {
    let [flags, found] = [0, 0]
    const peerMs = await timed(async () => {
      for (const page of sample) flags += (await lint(page.clean)).length
    })
    for (const page of sample) found += page.planted.filter(isFound(await lint(page.text))).length
    report(
      `Flags on an eighth of the pages, against ${name}`,
      sum(sample, (page) => page.flags.length),
      flags,
      'flags',
    )
    report(
      `Planted faults found there, of ${sum(sample, (page) => page.planted.length)}, against ${name}`,
      sum(sample, (page) => page.found.length),
      found,
      'faults',
    )
    report(`Time for those pages, against ${name}`, ms, peerMs, 'ms')
  }
}

async function secondCheck(site, page) {
  const server = await start([...STET, join(scratch, 'clean', site)])
  const all = async (cursor) => {
    const { next } = JSON.parse(await server.call('proofread_check', { document: '.', cursor }))
    if (next) await all(next)
  }
  const first = await timed(all)
  appendFileSync(join(scratch, 'clean', page.name), '\nThis is one more sentence.\n')
  report('A second check of a site after one change, against the first', await timed(all), first, 'ms', '<= 0.1')
  await server.close()
}

export async function checker() {
  if (!existsSync(CORPUS)) return console.error('The corpus is not here, so the checker is skipped.')
  const pages = []
  const flags = check(...CONTRACTS)
  for (const site of SITES) {
    for (const copy of ['clean', 'faulty'])
      cpSync(join(CORPUS, 'sites', site), join(scratch, copy, site), { recursive: true })
    const own = readdirSync(join(scratch, 'clean', site), { recursive: true })
      .filter((file) => /\.mdx?$/.test(file))
      .sort()
      .map((file) => ({ name: `${site}/${file}`, clean: readFileSync(join(scratch, 'clean', site, file), 'utf8') }))
      .map((page) => ({ ...page, ...plant(page.clean) }))
    for (const { name, text } of own) writeFileSync(join(scratch, 'faulty', name), text)
    const [clean, faulty] = [check(`clean/${site}`), check(`faulty/${site}`)]
    const on = (findings, { name }) => findings.filter(({ document }) => document.endsWith(name))
    pages.push(
      ...own.map((page) => ({
        ...page,
        flags: on(clean, page),
        found: page.planted.filter(isFound(on(faulty, page))),
      })),
    )
    flags.push(...clean)
  }
  const missed = pages.flatMap(({ planted, found, text }) =>
    planted.filter((one) => !found.includes(one)).map((one) => ({ ...one, text: text.split('\n')[one.line - 1] })),
  )
  if (process.env.STET_FLAGS) writeFileSync(process.env.STET_FLAGS, JSON.stringify({ findings: flags, missed }))
  const words =
    sum(pages, ({ clean }) => wordsIn(clean)) + sum(CONTRACTS, (path) => wordsIn(stet('read', path, '--plain')))
  report('Flags, against tens of thousands of words', flags.length, words / 10_000, '', '<= 5')
  for (const [kind] of [['faults'], ...FAULTS]) {
    const [found, planted] = ['found', 'planted'].map((list) =>
      sum(pages, (page) => page[list].filter((one) => kind === 'faults' || one.kind === kind).length),
    )
    report(
      `Planted ${kind} found, against those planted`,
      found,
      planted,
      '',
      kind === 'faults' ? '>= 0.85' : undefined,
    )
  }
  if (process.env.STET_SITES) return
  await secondCheck(SITES[0], pages[0])
  await againstPeers(pages)
}
