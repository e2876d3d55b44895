#!/usr/bin/env node
// Runs dist/main.js with the code that V8 compiled for it last time. Node has a cache of its own only from version 22.
import { createRequire } from 'node:module'

const main = new URL('../dist/main.js', import.meta.url)
const require = createRequire(main)
const { mkdirSync, readFileSync, renameSync, statSync, writeFileSync } = require('node:fs')
const { dirname, join } = require('node:path')
const { Script } = require('node:vm')
const { crc32 } = require('node:zlib')

if (!crc32) {
  console.error(`stet: Node ${process.version} is too old. Install version 20.19 or newer.`)
  process.exit(2)
}

/** Without a cache, Stet is only slower. */
function attempt(work) {
  try {
    return process.env.NODE_DISABLE_COMPILE_CACHE ? undefined : work()
  } catch {}
}

// V8 checks only the length of the source, so a cache begins with a stamp of the file that it was made from.
const { size, mtimeMs } = statSync(main)
const stamp = Buffer.from(`${size} ${mtimeMs}\n`)
const path = attempt(() => {
  const home = process.env.XDG_CACHE_HOME || process.env.LOCALAPPDATA || join(require('node:os').homedir(), '.cache')
  const command = /^[a-z]+$/.exec(process.argv[2] ?? '')?.[0] ?? ''
  return join(home, 'stet', `${crc32(main.href + process.version).toString(16)}-${command}.v8`)
})
const stored = attempt(() => readFileSync(path))
const cachedData = stored?.subarray(0, stamp.length).equals(stamp) ? stored.subarray(stamp.length) : undefined
const script = new Script(readFileSync(main, 'latin1'), { filename: main.pathname, cachedData })

// A cache has only the functions that have run. After a slow run it is renewed, if that has added to them.
process.on('exit', () => {
  if (cachedData && !script.cachedDataRejected && process.uptime() < 0.3) return
  attempt(() => {
    const data = script.createCachedData()
    if (cachedData && !script.cachedDataRejected && data.length < 1.02 * cachedData.length) return
    mkdirSync(dirname(path), { recursive: true, mode: 0o700 })
    writeFileSync(`${path}.${process.pid}`, Buffer.concat([stamp, data]))
    renameSync(`${path}.${process.pid}`, path)
  })
})
script.runInThisContext()(require, main.href)
