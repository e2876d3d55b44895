// Redis, two Hocuspocus nodes and two Stet servers on loopback. Run it, or import `startCluster`.
import { spawn } from 'node:child_process'
import { randomBytes } from 'node:crypto'
import { mkdirSync } from 'node:fs'
import { fileURLToPath } from 'node:url'

const local = (path) => fileURLToPath(new URL(path, import.meta.url))

/** `ports` are those of Redis, the two nodes and the two servers; 0 picks a free one, except for Redis. */
export async function startCluster(folder, ports, env) {
  const children = []
  const start = (command, args, ready) =>
    new Promise((resolve, reject) => {
      const child = spawn(command, args.map(String), {
        env: { ...process.env, ...env },
        stdio: ['ignore', 'pipe', 'ignore'],
      })
      children.push(child)
      child.on('error', reject).on('exit', () => reject(new Error(`${command} ${args[0]} has ended`)))
      child.stdout.on('data', (text) => ready.test(text) && resolve({ child, url: ready.exec(text)[0] }))
    })
  const stop = () => {
    for (const child of children) child.kill('SIGKILL')
  }
  process.once('exit', stop)
  mkdirSync(folder, { recursive: true })

  const startRedis = () =>
    start('redis-server', ['--port', ports[0], '--bind', '127.0.0.1', '--save', ''], /Ready to accept/)
  const redis = await startRedis()
  const nodes = await Promise.all(
    [1, 2].map((n) => start(process.execPath, [local('hocuspocus.js'), ports[n], ports[0], folder], /ws:\S+/)),
  )
  const startStet = (n) =>
    start(
      process.execPath,
      [local('../../bin/stet.js'), 'serve', '--port', ports[3 + n], '--collab', nodes[n].url],
      /http:\S+/,
    )
  return { redis, nodes, servers: await Promise.all([0, 1].map(startStet)), startRedis, startStet, stop }
}

if (process.argv[1] === local('cluster.js')) {
  const secret = () => randomBytes(18).toString('base64url')
  const env = { STET_TOKEN: secret(), STET_COLLAB_TOKEN: secret(), STET_STATE_SECRET: secret() }
  const { servers, nodes } = await startCluster(process.argv[2] ?? 'cluster-data', [6390, 1241, 1242, 7841, 7842], env)
  console.log(`Stet: ${servers.map(({ url }) => url).join(' ')}, with the token ${env.STET_TOKEN}`)
  console.log(`Hocuspocus: ${nodes.map(({ url }) => url).join(' ')}, with the token ${env.STET_COLLAB_TOKEN}`)
  console.log(`To route by document on port 7840: nginx -e stderr -p /tmp -c ${local('nginx.conf')}`)
  for (const signal of ['SIGINT', 'SIGTERM']) process.once(signal, () => process.exit())
}
