import { readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { firstRead } from './files.js'
import { FILESYSTEM, markdownOf, median, report, STET, scratch, settle, start, timed } from './support.js'

async function opening(megabytes) {
  const path = join(scratch, 'open.md')
  writeFileSync(path, markdownOf(megabytes * 1e6))
  return (await firstRead(`${megabytes} MB of Markdown`, path, true)) / megabytes
}

async function editing() {
  const source = markdownOf(1e6)
  const [ourFile, theirFile] = ['stet.md', 'filesystem.md'].map((name) => join(scratch, name))
  for (const path of [ourFile, theirFile]) writeFileSync(path, source)
  const [stet, filesystem] = [await start([...STET, scratch]), await start([...FILESYSTEM, scratch])]
  await stet.call('doc_read', { document: ourFile })
  const [ours, theirs, rounds] = [[], [], 41]
  for (const times of [ours, theirs]) {
    for (let round = 0; round < rounds; round++) {
      const [find, replace] = [`edit${round}`, `edit${round + 1}`]
      const edit = () =>
        times === ours
          ? stet.call('doc_execute', { document: ourFile, commands: [{ op: 'text.replace', find, replace }] })
          : filesystem.call('edit_file', { path: theirFile, edits: [{ oldText: find, newText: replace }] })
      times.push(await timed(edit))
      await settle()
    }
  }
  if (readFileSync(ourFile, 'utf8') !== source.replace('edit0', `edit${rounds}`))
    throw new Error('The edits went wrong')
  report('One-word edit of Markdown, 1 MB, against edit_file', median(ours), median(theirs), 'ms', '<= 1')
  await Promise.all([stet.close(), filesystem.close()])
}

const lines = (count, line) => Array.from({ length: count }, (_, n) => `${line(n)}\n`).join('')
const sentence = (n) => `The ferry k${n}x leaves at **six** every morning`
const paragraph = (n) =>
  `${sentence(n)} from the north pier, and those\nwho wait for it bring warm boots and a coat for the crossing, whatever the weather.\n`

/** Edits of the block that holds `k${n}x`, which `target` names. `far` is a block a long way after it. */
const word = ({ n }) => ({ op: 'text.replace', find: `k${n}x`, replace: `q${n}x` })
const added = ({ n, target }) => ({ op: 'block.insert', target, content: `New ${n}` })
const removed = ({ target }) => ({ op: 'block.delete', target })
const moved = ({ target, far }) => ({ op: 'block.move', target, to: far })
const checked = ({ target }) => ({ op: 'block.set', target, attrs: { checked: true } })
const cell = ({ target }) => ({ op: 'table.setCell', target, column: 'Pier', content: 'South' })
const addedRow = ({ n, target }) => ({ op: 'table.addRow', target, cells: [`New ${n}`, 'South', '3'] })
const removedRow = ({ target }) => ({ op: 'table.deleteRow', target })

/** Each has a name, and the edit of paragraphs that it is compared with. */
const ITEM_EDITS = [
  ['A word', word, word],
  ['An added item', added, added],
  ['A removed item', removed, removed],
  ['A moved item', moved, moved],
]
const ROW_EDITS = [
  ['A word', word, word],
  ['A cell', cell, word],
  ['An added row', addedRow, added],
  ['A removed row', removedRow, removed],
  ['A moved row', moved, moved],
]
const LONG_BLOCKS = [
  [
    'a table of 5,000 rows',
    5000,
    '| Trip | Pier | Fare |\n| --- | --- | --: |\n',
    (n) => `| ${sentence(n)} | North ${n} | 12 |`,
    ROW_EDITS,
  ],
  ['a list of 20,000 tasks', 20_000, '', (n) => `- [ ] ${sentence(n)}`, [...ITEM_EDITS, ['A checkbox', checked, word]]],
  ['a nested list of 20,000 items', 20_000, '- Trips\n', (n) => `  - ${sentence(n)}`, ITEM_EDITS],
  ['a quoted, numbered list of 20,000 items', 20_000, '', (n) => `> ${n + 1}. ${sentence(n)}`, ITEM_EDITS],
]

async function longBlock([name, count, head, line, edits]) {
  const source = head + lines(count, line)
  const paragraphs = Math.round(source.length / paragraph(count).length)
  const files = [
    { path: join(scratch, `block-${name.length}.md`), source, count },
    { path: join(scratch, `paragraphs-${name.length}.md`), source: lines(paragraphs, paragraph), count: paragraphs },
  ]
  for (const file of files) {
    writeFileSync(file.path, file.source)
    file.stet = await start([...STET, scratch, '--approve', 'none'])
  }
  let step = 0
  const timeOf = async ({ stet, path: document, count }, edit) => {
    const idOf = async (n) => JSON.parse(await stet.call('doc_search', { document, query: `k${n}x` })).matches[0].id
    const n = (count >> 2) + step
    const commands = [edit({ n, target: await idOf(n), far: await idOf(n + (count >> 1)) })]
    await settle()
    return timed(() => stet.call('doc_execute', { document, commands }))
  }
  for (const [what, ours, peer] of edits) {
    const times = [[], []]
    for (let round = 0; round < 41; round++, step++)
      for (const [i, edit] of [ours, peer].entries()) times[i].push(await timeOf(files[i], edit))
    report(`${what} in ${name}, against paragraphs`, median(times[0]), median(times[1]), 'ms', '<= 3')
  }
  await Promise.all(files.map(({ stet }) => stet.close()))
}

/** The time per MB of replacing a word in every sentence of one paragraph, and of undoing that. */
async function replacingAll(megabytes) {
  const stet = await start([...STET, scratch, '--approve', 'none'])
  const source = lines(megabytes * 20_000, (n) => `The ferry leaves at six from pier ${n % 977} every day.`)
  const times = [[], []]
  for (let round = 0; round < 5; round++) {
    const document = join(scratch, `all-${megabytes}-${round}.md`)
    writeFileSync(document, source)
    await stet.call('doc_read', { document })
    const commands = [{ op: 'text.replace', find: 'ferry', replace: 'night boat', all: true }, { op: 'history.undo' }]
    for (const [i, command] of commands.entries())
      times[i].push(await timed(() => stet.call('doc_execute', { document, commands: [command] })))
    if (readFileSync(document, 'utf8') !== source) throw new Error('The undo went wrong')
  }
  await stet.close()
  return times.map((some) => median(some) / megabytes)
}

/** The time per MB of that undo, after someone has typed in the paragraph. */
async function undoingLater(megabytes) {
  const stet = await start([...STET, scratch, '--approve', 'none'])
  const source = lines(megabytes * 20_000, (n) => `The ferry leaves at six from pier ${n} every day.`)
  const times = []
  for (let round = 0; round < 3; round++) {
    const document = join(scratch, `later-${megabytes}-${round}.md`)
    const run = (command) => stet.call('doc_execute', { document, commands: [command] })
    writeFileSync(document, source)
    await run({ op: 'text.replace', find: 'ferry', replace: 'night boat', all: true })
    writeFileSync(document, `Look: ${readFileSync(document, 'utf8')}`)
    times.push(await timed(() => run({ op: 'history.undo' })))
    if (readFileSync(document, 'utf8') !== `Look: ${source}`) throw new Error('The undo went wrong')
  }
  await stet.close()
  return median(times) / megabytes
}

export async function growth() {
  for (const block of LONG_BLOCKS) await longBlock(block)
  const [small, large] = [await replacingAll(0.1), await replacingAll(1)]
  report('Replace-all in one paragraph per MB, 1 MB against 100 KB', large[0], small[0], 'ms', '<= 1.2')
  report('Its undo per MB, 1 MB against 100 KB', large[1], small[1], 'ms', '<= 1.2')
  report('The same after typing in that paragraph', await undoingLater(1), await undoingLater(0.1), 'ms', '<= 1.2')
}

export async function markdown() {
  const [small, large] = [await opening(1), await opening(10)]
  report('First read of Markdown per MB, 10 MB against 1 MB', large, small, 'ms', '<= 1.2')
  await editing()
}
