import { execFileSync, spawn } from 'node:child_process'
import { once } from 'node:events'
import { writeFileSync } from 'node:fs'
import { request } from 'node:http'
import { join } from 'node:path'
import { text } from 'node:stream/consumers'
import { schema } from './schema.js'
import { local, median, prose, report, scratch, settle, timed } from './support.js'

const CLIENTS = 50

async function launch(args) {
  const child = spawn(process.execPath, args, { env: { STET_TOKEN: 'token' }, stdio: ['pipe', 'pipe', 'ignore'] })
  process.once('exit', () => child.kill())
  const output = String((await once(child.stdout, 'data'))[0])
  return { child, url: /\w+:\/\/\S+/.exec(output)?.[0] ?? `ws://127.0.0.1:${output.trim()}` }
}

/** The SDK's client costs more per call than either server, and would hide the difference. */
async function post(url, body, headers) {
  const common = {
    authorization: 'Bearer token',
    'content-type': 'application/json',
    accept: 'application/json, text/event-stream',
  }
  const [response] = await once(
    request(url, { method: 'POST', headers: { ...common, ...headers } }).end(body),
    'response',
  )
  const answer = await text(response)
  if (response.statusCode >= 300 || /"isError":true|"success":false/.test(answer)) throw new Error(answer.slice(0, 500))
  return response.headers
}

async function session({ url }) {
  let [id, headers] = [0, {}]
  const send = (message) => post(`${url}/mcp`, JSON.stringify({ jsonrpc: '2.0', ...message }), headers)
  const params = { protocolVersion: '2025-11-25', capabilities: {}, clientInfo: { name: 'bench', version: '1' } }
  headers = { 'mcp-session-id': (await send({ id: id++, method: 'initialize', params }))['mcp-session-id'] }
  await send({ method: 'notifications/initialized' })
  return (name, args) => send({ id: id++, method: 'tools/call', params: { name, arguments: args } })
}

/** Calls per second, while each client calls again as soon as it has its answer. */
async function throughput(clients, seconds, call) {
  const end = performance.now() + 1000 * seconds
  let count = 0
  const run = async (client, index) => {
    for (; performance.now() < end; count++) await call(client, index)
  }
  await Promise.all(clients.map(run))
  return count / seconds
}

/** The longest that a small read waits while a large inline document is read or edited. */
async function stall(stet, read) {
  const document = prose(10_000)
  const editorContext = {
    serializedSchema: { nodes: schema.spec.nodes.toObject(), marks: schema.spec.marks.toObject() },
  }
  const path = join(scratch, 'large.json')
  const bodies = {
    read: { toolName: 'readDocument', input: {} },
    edit: { toolName: 'tiptapEdit', input: { operations: [{ type: 'insertAfter', target: 'doc', content: 'More' }] } },
  }
  writeFileSync(path, JSON.stringify(document))
  const parse = median(
    [0, 1, 2, 3, 4].map(() => Number(execFileSync(process.execPath, [local('./bare-parse.js'), path]))),
  )
  for (const [name, call] of Object.entries(bodies)) {
    const body = Buffer.from(JSON.stringify({ ...call, editorContext, document }))
    const longest = []
    for (let round = 0; round < 7; round++) {
      let [isDone, worst] = [false, 0]
      const large = post(`${stet.url}/v3/ai/toolkit/execute-tool`, body).then(() => {
        isDone = true
      })
      while (!isDone) worst = Math.max(worst, await timed(read))
      await large
      longest.push(worst)
      await settle(200)
    }
    report(
      `Longest small read during a 10,000-block REST ${name}, against its parse and check`,
      median(longest),
      parse,
      'ms',
      '<= 1',
    )
  }
}

export async function service() {
  const seconds = Number(process.env.SECONDS_OF_LOAD ?? 60)
  const [hocuspocus, echo] = [await launch([local('./hocuspocus.js')]), await launch([local('./echo.js')])]
  const stet = await launch([
    local('../../bin/stet.js'),
    'serve',
    '--port',
    '0',
    '--collab',
    hocuspocus.url,
    '--rate-limit',
    '10000000',
  ])
  const [ours, theirs] = await Promise.all(
    [stet, echo].map((server) => Promise.all(Array.from({ length: CLIENTS }, () => session(server)))),
  )
  const document = (index) => `collab:doc${index}`
  await Promise.all(
    ours.map((call, index) =>
      call('doc_execute', { document: document(index), commands: [{ op: 'doc.create', nodes: prose(20).content }] }),
    ),
  )
  const rounds = ours.map(() => 0)
  const read = (call, index) => call('doc_read', { document: document(index) })
  const edit = (call, index) =>
    call('doc_execute', {
      document: document(index),
      commands: [{ op: 'text.replace', find: `edit${rounds[index]}`, replace: `edit${++rounds[index]}` }],
    })
  const bare = (call) => call('echo', { text: 'Hello' })
  // The three take turns, so that each meets the same load on the machine. The first two rounds warm up.
  const loads = [
    [theirs, bare],
    [ours, read],
    [ours, edit],
  ]
  const rates = loads.map(() => [])
  for (let round = 0; round < 9; round++)
    for (const [index, [clients, call]] of loads.entries()) rates[index].push(await throughput(clients, 2, call))
  const [echoes, reads, edits] = rates.map((each) => median(each.slice(2)))
  report('Reads of 20 blocks over HTTP, against a bare echo tool', reads, echoes, '/s', '>= 0.333')
  report('Acknowledged live edits over HTTP, against a bare echo tool', edits, echoes, '/s', '>= 0.2')

  const sizes = []
  const timer = setInterval(
    () => sizes.push(Number(execFileSync('ps', ['-o', 'rss=', '-p', stet.child.pid])) / 1024),
    1000,
  )
  await throughput(ours, seconds, (call, index) => read(call, index).then(() => edit(call, index)))
  clearInterval(timer)
  const third = Math.floor(sizes.length / 3)
  report(
    `Memory in the last third of ${seconds} s of reads and edits by ${CLIENTS} clients, against the first`,
    median(sizes.slice(-third)),
    median(sizes.slice(0, third)),
    'MiB',
    '<= 1.25',
  )
  await stall(stet, () => read(ours[0], 0))
  for (const { child } of [stet, echo, hocuspocus]) child.kill()
}
