import { spawnSync } from 'node:child_process'
import { once } from 'node:events'
import { createServer } from 'node:net'
import { expect, onTestFinished, test, vi } from 'vitest'
import { startCluster } from '../../../examples/cluster/cluster.js'
import { connectHttp } from '../../support/service.ts'
import { folderWith } from '../../support/stet.ts'

const lacksRedis = spawnSync('redis-server', ['--version']).status !== 0 && !process.env.STET_REQUIRE_ALL
const eventually = (check) => vi.waitFor(check, { timeout: 30_000, interval: 50 })

async function setUp() {
  const probe = createServer().listen(0, '127.0.0.1')
  await once(probe, 'listening')
  const { port } = probe.address()
  await once(probe.close(), 'close')
  const cluster = await startCluster(folderWith().root, [port, 0, 0, 0, 0], {
    STET_TOKEN: 'token',
    STET_COLLAB_TOKEN: 'collab',
  })
  onTestFinished(cluster.stop)
  const [first, second] = await Promise.all(cluster.servers.map(({ url }) => connectHttp(url, 'token', 'collab:doc')))
  await first.run({ op: 'doc.create', content: 'Start' })
  await eventually(async () => expect(await second.shown()).toBe('Start'))
  return { cluster, first, second }
}

test.skipIf(lacksRedis)(
  'a read through one server, an edit through the other, and an undo through the first',
  async () => {
    const { first, second } = await setUp()
    const { changeId } = await second.run({ op: 'block.replace', target: await first.id('Start'), content: 'Changed' })
    await eventually(async () => expect(await first.shown()).toBe('Changed'))
    await first.run({ op: 'history.undo', changeId })
    await eventually(async () => expect(await second.shown()).toBe('Start'))
  },
)

test.skipIf(lacksRedis)(
  'when a server and then Redis are killed under load, no edit is lost or made twice',
  async () => {
    const { cluster, first, second } = await setUp()
    const [sent, acknowledged] = [[], []]
    const edit = (agent, key) => agent.run({ op: 'block.insert', content: key }, { idempotencyKey: key })
    const load = (agent, name, count, midway) =>
      Promise.all(
        [0, 1, 2].map(async (worker) => {
          for (let n = 0; n < count; n++) {
            const key = `${name}-${worker}-${n}`
            sent.push(key)
            if (worker === 0 && n === count / 2) setTimeout(midway, 2)
            // A killed server gives no answer. An error that Stet itself reports is a fault.
            const result = await edit(agent, key).catch(({ error }) => void expect(error).toBeUndefined())
            if (!result) return
            acknowledged.push(key)
          }
        }),
      )
    const kill =
      ({ child }, client) =>
      () => {
        child.kill('SIGKILL')
        child.once('exit', () => client?.close())
      }
    await load(first, 'a', 12, kill(cluster.servers[0], first.client))
    expect(acknowledged.length).toBeLessThan(sent.length)
    const revived = await connectHttp((await cluster.startStet(0)).url, 'token', 'collab:doc')
    const before = acknowledged.length
    await Promise.all([load(revived, 'b', 8, kill(cluster.redis)), load(second, 'c', 8, () => {})])
    expect(acknowledged.length - before).toBe(48)

    await cluster.startRedis()
    const lines = async (agent) => (await agent.shown()).split('\n\n')
    await eventually(async () => {
      expect(await lines(second)).toEqual(expect.arrayContaining(acknowledged))
      expect(await lines(second)).toEqual(await lines(revived))
    })
    for (const key of sent) await edit(second, key)
    expect((await lines(second)).sort()).toEqual(['Start', ...sent].sort())
  },
)
