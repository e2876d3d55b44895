import { closeSync, fsyncSync, mkdirSync, openSync, readFileSync, renameSync, writeFileSync, writeSync } from 'node:fs'
import { join } from 'node:path'
import { median, report, STET, scratch, settle, start, timed } from './support.js'

const NAMES = Array.from({ length: 1000 }, (_, i) => `n${i}.md`)
const textOf = (name, word) => `# Note ${name}\n\nTake the ${word} at six.\n\n- Bring boots\n- Book the hut\n`
const replace = { op: 'text.replace', find: 'ferry', replace: 'boat' }

let folders = 0

function writeDurably(folder, word) {
  for (const name of NAMES) {
    const fd = openSync(join(folder, 'pending'), 'w')
    writeSync(fd, textOf(name, word))
    fsyncSync(fd)
    closeSync(fd)
    renameSync(join(folder, 'pending'), join(folder, name))
  }
}

function freshFolder() {
  const folder = join(scratch, `batch-${folders++}`)
  mkdirSync(folder)
  for (const name of NAMES) writeFileSync(join(folder, name), textOf(name, 'ferry'))
  return folder
}

/** The first call of a new server, on files that have no history yet. */
async function firstCall(args) {
  const folder = freshFolder()
  const stet = await start([...STET, folder])
  await settle()
  const time = await timed(() => stet.call('doc_execute', args))
  await stet.close()
  if (NAMES.some((name) => readFileSync(join(folder, name), 'utf8') !== textOf(name, 'boat')))
    throw new Error('The edits went wrong')
  return time
}

export async function batch() {
  const [named, whole, bare] = [[], [], []]
  for (let round = 0; round < 7; round++) {
    named.push(await firstCall({ document: NAMES[0], commands: NAMES.map((document) => ({ ...replace, document })) }))
    whole.push(await firstCall({ document: '.', commands: [replace] }))
    const folder = freshFolder()
    bare.push(await timed(() => writeDurably(folder, 'boat')))
  }
  report('A batch of 1,000 small files, against write, fsync and rename', median(named), median(bare), 'ms', '<= 4')
  report('The same as one command on their folder', median(whole), median(bare), 'ms', '<= 4')
}
