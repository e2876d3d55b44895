import { spawnSync } from 'node:child_process'
import { appendFileSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { local, markdownOf, median, report, STET, scratch, settle, start, timed } from './support.js'

const PHRASE = 'the rare night boat'
const nameOf = (n) => `part-${n % 40}/page-${n}.md`

/** Pages of 20 KB in 40 folders. Each links to ten headings of others. One has the phrase, and one a broken link. */
function site(count) {
  const folder = join(scratch, `site-${count}`)
  const blocks = markdownOf(2e6).split('\n\n')
  for (let part = 0; part < 40; part++) mkdirSync(join(folder, `part-${part}`), { recursive: true })
  for (let n = 0; n < count; n++) {
    let [page, next] = [`---\ntitle: Page ${n}\n---\n\n# Page ${n}\n`, n * 97]
    for (let section = 0; section < 10; section++) {
      const other = (n * 31 + section * 397 + 1) % count
      page += `\n## Stage ${section}\n\nSee [page ${other}](../${nameOf(other)}#stage-${section}).\n`
      while (page.length < (section + 1) * 1990) page += `\n${blocks[next++ % blocks.length].trim()}\n`
    }
    if (n === count >> 1) page += '\nTake the **rare** night\nboat.\n'
    if (n === count >> 2) page += '\nSee [the map](../map.md).\n'
    writeFileSync(join(folder, nameOf(n)), page)
  }
  // remark-validate-links and ripgrep expect a repository.
  spawnSync('git', ['init', '--quiet', folder])
  return folder
}

function check(isRight, what) {
  if (!isRight) throw new Error(`${what} went wrong`)
}

/** The time that a new process of Node takes to list and read the files. */
function reading(folder) {
  const script = `for (const name of fs.readdirSync('.', { recursive: true }))
    if (/^part-\\d+.page-\\d+\\.md$/.test(name)) fs.readFileSync(name, 'utf8')`
  return timed(() => check(spawnSync(process.execPath, ['-e', script], { cwd: folder }).status === 0, 'Reading'))
}

/** The time from the start of a server to the result of its first call, that result, and the server's peak memory. */
async function firstCall(folder, tool, args) {
  let stet, result
  const time = await timed(async () => {
    stet = await start([...STET, folder, '--approve', 'none'])
    result = JSON.parse(await stet.call(tool, args))
  })
  return { time, result, memory: await stet.close() }
}

async function search(folder) {
  const call = await firstCall(folder, 'doc_search', { query: PHRASE })
  check(call.result.matches.length === 1, 'The search')
  return call
}

async function text(folder, count) {
  const [searches, replaces, reads, greps] = [[], [], [], []]
  const path = join(folder, nameOf(count >> 1))
  const source = readFileSync(path, 'utf8')
  const commands = [{ op: 'text.replace', find: PHRASE, replace: 'the rare night train', all: true }]
  const hasRipgrep = !spawnSync('rg', ['--version']).error
  for (let round = 0; round < 7; round++) {
    reads.push(await reading(folder))
    searches.push((await search(folder)).time)
    replaces.push((await firstCall(folder, 'doc_execute', { document: '.', commands })).time)
    check(readFileSync(path, 'utf8') === source.replace('night\nboat', 'night\ntrain'), 'The replacement')
    writeFileSync(path, source)
    if (hasRipgrep) greps.push(await timed(() => spawnSync('rg', ['--fixed-strings', PHRASE, folder])))
    await settle()
  }
  report('Search of 4,000 files of 20 KB, against reading them', median(searches), median(reads), 'ms', '<= 5')
  report('Replace in them, against reading them', median(replaces), median(reads), 'ms', '<= 5')
  if (hasRipgrep) report('That search, against ripgrep, which misses the phrase', median(searches), median(greps), 'ms')
}

const LINKS = { document: '.', view: 'links' }

async function links(folder) {
  const run = (script, ...args) =>
    spawnSync(process.execPath, [local(script), ...args], { cwd: folder, encoding: 'utf8' })
  let ours, theirs
  const time = await timed(() => {
    ours = run('../../bin/stet.js', 'check', '--only', 'links', '.')
  })
  const plugin = (name, settings = '') => ['--use', local(`../../node_modules/${name}/index.js`) + settings]
  const peer = await timed(() => {
    const plugins = [...plugin('remark-frontmatter'), ...plugin('remark-validate-links', '=repository:false')]
    theirs = run('../../node_modules/remark-cli/cli.js', '.', '--quiet', '--no-color', ...plugins)
  })
  check(ours.status === 1 && ours.stdout.match(/map\.md/g).length >= 1, 'The link check')
  check(/map\.md/.test(theirs.stderr) && /\b1 warning/.test(theirs.stderr), "The peer's link check")
  report('Their 40,000 links checked, speed-up over remark-validate-links', time, peer, 'ms', '>= 5', true)

  const stet = await start([...STET, folder])
  const broken = async (count) =>
    check(JSON.parse(await stet.call('doc_read', LINKS)).links.length === count, 'The query')
  const first = await timed(() => broken(1))
  appendFileSync(join(folder, nameOf(7)), '\nSee [the fares](fares.md).\n')
  const second = await timed(() => broken(2))
  report('A second query of broken links after one file has changed, against the first', second, first, 'ms', '< 0.1')
  return stet.close()
}

export async function sites() {
  const folder = site(4000)
  await text(folder, 4000)
  const few = { links: await links(folder), search: (await search(folder)).memory }
  rmSync(folder, { recursive: true })
  const large = site(40_000)
  report(
    'Peak memory of the search, 40,000 files against 4,000',
    (await search(large)).memory,
    few.search,
    'MiB',
    '<= 2',
  )
  const { result, memory } = await firstCall(large, 'doc_read', LINKS)
  check(result.links.length === 1, 'The query')
  report('Peak memory of the link query, 40,000 files against 4,000', memory, few.links, 'MiB', '<= 3')
  rmSync(large, { recursive: true })
}
