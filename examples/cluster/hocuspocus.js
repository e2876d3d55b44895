// One Hocuspocus node of a cluster: node hocuspocus.js PORT REDIS_PORT DATA_FOLDER
import { appendFileSync, existsSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { Redis } from '@hocuspocus/extension-redis'
import { Server } from '@hocuspocus/server'
import * as Y from 'yjs'

const [port, redisPort, folder] = process.argv.slice(2)
const logOf = (name) => join(folder, `${Buffer.from(name).toString('base64url')}.log`)

// Without the ready check, a client that connects at start-up cannot break the subscription. While Redis is away, commands wait.
const redis = new Redis({ port: Number(redisPort), options: { enableReadyCheck: false, maxRetriesPerRequest: null } })

const server = new Server({
  quiet: true,
  extensions: [redis],
  async onAuthenticate({ token }) {
    if (token !== process.env.STET_COLLAB_TOKEN) throw new Error('')
  },
  // Each update is logged before it is acknowledged. The usual store hook runs seconds later, and needs a lock in Redis.
  async onLoadDocument({ documentName, document }) {
    const log = logOf(documentName)
    for (const line of existsSync(log) ? readFileSync(log, 'utf8').split('\n').slice(0, -1) : [])
      Y.applyUpdate(document, Buffer.from(line, 'base64'))
    document.on('update', (update, origin) => {
      if (origin !== redis.redisTransactionOrigin) appendFileSync(log, `${Buffer.from(update).toString('base64')}\n`)
    })
  },
})

// The extension syncs only on a change, so what was written while Redis was away has to be asked for.
for (const client of [redis.pub, redis.sub]) client.on('error', () => {})
redis.sub.on('ready', () =>
  setTimeout(() => {
    for (const [name, document] of server.hocuspocus.documents) redis.publishFirstSyncStep(name, document)
  }, 1000),
)

server.httpServer.listen(Number(port), '127.0.0.1', () =>
  console.log(`ws://127.0.0.1:${server.httpServer.address().port}`),
)
