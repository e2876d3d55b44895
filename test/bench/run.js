// Runs the benchmarks named on the command line, or all of them, and prints a Markdown table.
import { cpus } from 'node:os'
import { batch } from './batch.js'
import { checker } from './checker.js'
import { database } from './database.js'
import { files, startUp } from './files.js'
import { live } from './live.js'
import { growth, markdown } from './markdown.js'
import { page } from './page.js'
import { fixes } from './proofreading.js'
import { service } from './service.js'
import { sites } from './sites.js'
import { tokens } from './tokens.js'
import { compare, word } from './word.js'

const benchmarks = {
  start: startUp,
  files,
  batch,
  markdown,
  growth,
  sites,
  word,
  compare,
  live,
  database,
  page,
  service,
  fixes,
  checker,
  tokens,
}
const names = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(benchmarks)

console.log(`Node ${process.version}, ${cpus().length} × ${cpus()[0].model}\n`)
console.log('| Measure | Stet | Peer | Ratio | Target |\n| --- | --- | --- | --- | --- |')
for (const name of names) await benchmarks[name]()
