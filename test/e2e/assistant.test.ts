import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { readdirSync } from 'node:fs'
import { describe, expect, test } from 'vitest'
import { lacksTerminal, runCli, STET } from '../support/client.ts'
import { edit, modelServer, swap } from '../support/models.ts'
import { until } from '../support/servers.ts'
import { folderWith } from '../support/stet.ts'

const TRIP = 'The ferry leaves at six.\n'
const LATER = { calls: [edit(swap('six', 'ten'))] }

async function start(args, script, { wire = 'openai', isTerminal = false } = {}) {
  const [server, folder] = [await modelServer(wire, ...script), folderWith({ 'doc.md': TRIP })]
  const line = [
    process.execPath,
    STET,
    ...args.toSpliced(1, 0, folder.path('doc.md'), 'Later'),
    '--base-url',
    server.baseUrl,
    '--model',
    'm',
    '--provider',
    wire,
  ]
  const env = {
    ...process.env,
    STET_API_KEY: 'key',
    ...(isTerminal && { TERM: 'xterm-256color', FORCE_COLOR: '1', NO_COLOR: undefined }),
  }
  const child = isTerminal
    ? spawn('script', ['-qec', `exec ${line.map((word) => `'${word}'`).join(' ')}`, '/dev/null'], { env })
    : spawn(line[0], line.slice(1), { env })
  const seen = { stdout: '', stderr: '' }
  for (const name of ['stdout', 'stderr'])
    child[name].on('data', (text) => Object.assign(seen, { [name]: seen[name] + text }))
  const ended = once(child, 'close').then(([status]) => ({ status, ...seen, text: folder.text('doc.md') }))
  let read = 0
  const answer = async (question, keys) => {
    await until(() => expect(seen.stdout.slice(read)).toContain(question))
    read = seen.stdout.length
    child.stdin.write(keys)
  }
  return { ...server, folder, child, ended, answer }
}

describe('without a terminal', () => {
  test('ask only shows the result, and writes nothing', async () => {
    const { ended, folder } = await start(['ask'], [LATER, { text: 'Moved.\u001b[2J' }])
    const { status, stdout, stderr, text } = await ended
    expect([status, text, readdirSync(folder.root)]).toEqual([0, TRIP, ['doc.md']])
    expect(stdout).toMatch(/Moved.*\[-six-\]\{\+ten\+\}/s)
    expect(stderr).toMatch(/doc_execute text\.replace.*--yes/s)
    expect(stdout + stderr).not.toContain('\u001b')
  })

  test.each(['openai', 'anthropic'])('ask --yes applies it, with %s', async (wire) => {
    const { status, stdout, text } = await (await start(['ask', '--yes', '--json'], [LATER], { wire })).ended
    expect([status, JSON.parse(stdout), text]).toMatchObject([
      0,
      { status: 'done', applied: true },
      'The ferry leaves at ten.\n',
    ])
  })

  test('a run that fails or is interrupted keeps nothing', async () => {
    const failed = await (
      await start(['ask', '--yes'], [LATER, { status: 401, body: { error: { message: 'Wrong key' } } }])
    ).ended
    expect(failed).toMatchObject({ status: 1, text: TRIP, stderr: expect.stringMatching(/API key.*Wrong key/) })
    const { child, ended, requests } = await start(['ask', '--yes'], [LATER, { text: 'Wait', drop: 2, finish: 'hang' }])
    await until(() => expect(requests).toHaveLength(2))
    child.kill('SIGINT')
    expect(await ended).toMatchObject({ status: 1, text: TRIP, stderr: expect.stringContaining('stopped') })
  })

  test('generate prints the text, or puts it in place within the limit', async () => {
    const run = async (...flags) => (await start(['generate', '--find', 'six', ...flags], [{ text: 'noon' }])).ended
    expect(await run()).toMatchObject({ status: 0, stdout: 'noon\n', text: TRIP })
    expect(await run('--yes')).toMatchObject({ status: 0, text: 'The ferry leaves at noon.\n' })
    expect(await run('--yes', '--limit', '24')).toMatchObject({ status: 1, text: TRIP })
  })

  test('with no model it says how to add one', () => {
    const { status, stderr } = runCli(['ask', folderWith({ 'doc.md': TRIP }).path('doc.md'), 'x'])
    expect([status, stderr]).toEqual([2, expect.stringContaining('--base-url')])
  })
})

describe.skipIf(lacksTerminal)('at a terminal', () => {
  test('a person approves, follows up and keeps', async () => {
    const { ended, answer } = await start(
      ['ask', '--approve', 'all'],
      [LATER, { text: 'Moved.' }, { calls: [edit(swap('ferry', 'boat'))] }],
      { isTerminal: true },
    )
    await answer('Allow it?', 'y\n')
    await answer('[k]eep', 'f\n')
    await answer('Then:', 'A boat\n')
    await answer('Allow it?', 'n\n')
    await answer('[k]eep', 'k\n')
    expect(await ended).toMatchObject({
      status: 0,
      text: 'The ferry leaves at ten.\n',
      stdout: expect.stringContaining('\u001b[32m'),
    })
  })

  test('Ctrl-C stops the model, and the person discards', async () => {
    const { ended, answer } = await start(['ask'], [LATER, { text: 'Wait', drop: 2, finish: 'hang' }], {
      isTerminal: true,
    })
    await answer('Wait', '\u0003')
    await answer('[k]eep', 'd\n')
    expect(await ended).toMatchObject({ text: TRIP, stdout: expect.stringContaining('Discarded') })
  })
})
