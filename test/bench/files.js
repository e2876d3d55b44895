import { execFileSync } from 'node:child_process'
import { closeSync, fsyncSync, openSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import {
  comment,
  FILESYSTEM,
  local,
  markdownOf,
  median,
  prose,
  report,
  STET,
  scratch,
  settle,
  start,
  timed,
} from './support.js'

function writeDurably(path, bytes) {
  const fd = openSync(`${path}.tmp`, 'w')
  writeFileSync(fd, bytes)
  fsyncSync(fd)
  closeSync(fd)
  renameSync(`${path}.tmp`, path)
}

/** Gives Stet's time. */
export async function firstRead(label, path, hasTarget = true) {
  const [ours, bare] = [[], []]
  for (let round = 0; round < 9; round++) {
    const stet = await start([...STET, scratch])
    await stet.client.listTools()
    ours.push(await timed(() => stet.call('doc_read', { document: path })))
    await stet.close()
    bare.push(Number(execFileSync(process.execPath, [local('./bare-parse.js'), path])))
  }
  report(
    `First read, ${label}, against ${path.endsWith('.md') ? "markdown-it's parse" : 'parse and check'}`,
    median(ours),
    median(bare),
    'ms',
    hasTarget ? '<= 3' : undefined,
  )
  return median(ours)
}

async function edits(label, [ourFile, theirFile, bareFile], bytes, hasTarget, rounds) {
  const [stet, filesystem] = [await start([...STET, scratch]), await start([...FILESYSTEM, scratch])]
  await comment(stet, ourFile, 500)
  const [ours, theirs, bare, pings] = [[], [], [], []]
  const words = (round) => [`edit${round}`, `edit${round + 1}`]
  for (let round = 0; round < rounds; round++) {
    const [find, replace] = words(round)
    ours.push(
      await timed(() =>
        stet.call('doc_execute', { document: ourFile, commands: [{ op: 'text.replace', find, replace }] }),
      ),
    )
    await settle()
    bare.push(await timed(() => writeDurably(bareFile, bytes)))
    await settle()
    if (hasTarget) continue
    pings.push(await timed(() => stet.client.ping()))
    await settle()
  }
  // An edit of a block with a thread on it also has the thread's anchor to write.
  const commented = []
  const thread = { op: 'createThread', find: 'stands here', content: 'Does it?' }
  await stet.call('thread_edit', { document: ourFile, operations: [thread] })
  for (let round = rounds; round < rounds + 21; round++) {
    const [find, replace] = words(round)
    const commands = [{ op: 'text.replace', find, replace }]
    commented.push(await timed(() => stet.call('doc_execute', { document: ourFile, commands })))
    await settle()
  }
  // That server does not flush, so it runs last: the disk would do its work during the others' time.
  for (let round = 0; round < 5; round++) {
    const [oldText, newText] = words(round)
    theirs.push(await timed(() => filesystem.call('edit_file', { path: theirFile, edits: [{ oldText, newText }] })))
  }
  if (readFileSync(ourFile, 'utf8') !== bytes.toString().replace('edit0', `edit${rounds + 21}`))
    throw new Error('The edits went wrong')
  const target = (goal) => (hasTarget ? goal : undefined)
  report(`One-word edit, ${label}, speed-up over edit_file`, median(ours), median(theirs), 'ms', target('>= 8'), true)
  report(
    `One-word edit, ${label}, against write, fsync and rename`,
    median(ours),
    median(bare),
    'ms',
    target('<= 2') ?? '<= 2.5',
  )
  report(`The same in a commented block, ${label}`, median(commented), median(bare), 'ms', '<= 4')
  if (!hasTarget) report('An MCP ping, which does nothing, against that write', median(pings), median(bare), 'ms')
  report(
    `Peak memory, ${label}, against server-filesystem`,
    await stet.close(),
    await filesystem.close(),
    'MiB',
    target('< 1'),
  )
}

export async function files() {
  for (const blocks of (process.env.BLOCKS ?? '1000,10000,100000').split(',').map(Number)) {
    const bytes = Buffer.from(`${JSON.stringify(prose(blocks), null, 2)}\n`)
    const paths = ['stet', 'filesystem', 'bare'].map((name) => join(scratch, `${name}.json`))
    rmSync(`${paths[0]}.stet.json`, { force: true })
    for (const path of paths) writeDurably(path, bytes)
    const label = `${blocks.toLocaleString('en')} blocks (${(bytes.length / 1e6).toFixed(1)} MB)`
    const hasTargets = blocks >= 10_000
    await firstRead(label, paths[0])
    await edits(label, paths, bytes, hasTargets, blocks > 10_000 ? 31 : 101)
  }
}

export async function startUp() {
  const [ours, theirs] = [[], []]
  for (let round = 0; round < 15; round++) {
    for (const [times, args] of [
      [ours, STET],
      [theirs, FILESYSTEM],
    ]) {
      const begun = performance.now()
      const server = await start([...args, scratch])
      await server.client.listTools()
      times.push(performance.now() - begun)
      await server.close()
    }
  }
  report('Start to tools/list, against server-filesystem', median(ours), median(theirs), 'ms', '<= 0.7')

  writeFileSync(join(scratch, 'page.md'), markdownOf(20_000))
  const [calls, bare] = [[], []]
  for (let round = 0; round < 21; round++) {
    const commands = [{ op: 'text.replace', find: `edit${round}`, replace: `edit${round + 1}` }]
    const args = [STET[0], 'call', 'doc_execute', JSON.stringify({ document: 'page.md', commands })]
    calls.push(await timed(() => execFileSync(process.execPath, args, { cwd: scratch })))
    bare.push(await timed(() => execFileSync(process.execPath, ['-e', '0'])))
  }
  report('stet call with one edit of 20 KB of Markdown, against node -e 0', median(calls), median(bare), 'ms', '<= 4')
}
