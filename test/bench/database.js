import { statSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { median, prose, report, STET, scratch, settle, start, timed } from './support.js'

const ROWS = 10_000

export async function database() {
  const stet = await start([...STET, scratch])
  const run = async (document, ...commands) => JSON.parse(await stet.call('doc_execute', { document, commands }))
  const properties = [
    { name: 'Name', type: 'title' },
    { name: 'Status', type: 'select', options: ['Todo', 'Done'] },
    { name: 'Cost', type: 'number' },
    { name: 'Paid', type: 'checkbox' },
  ]
  const rows = Array.from({ length: ROWS }, (_, i) => ({
    Name: `Task ${i}`,
    Status: i % 3 ? 'Todo' : 'Done',
    Cost: i % 977,
    Paid: i % 2 === 0,
  }))
  await run('rows.json', { op: 'doc.create' }, { op: 'database.create', title: 'Tasks', properties, rows })
  const text = (blocks) => `${JSON.stringify(prose(blocks), null, 2)}\n`
  const { size } = statSync(join(scratch, 'rows.json'))
  writeFileSync(join(scratch, 'bytes.json'), text(Math.round((ROWS * size) / text(ROWS).length)))
  writeFileSync(join(scratch, 'blocks.json'), text(ROWS))
  const idOf = async (document, query) => JSON.parse(await stet.call('doc_search', { document, query })).matches[0].id
  const edits = {
    rows: (target, round) => ({ op: 'database.updateRow', target, values: { Cost: round } }),
    bytes: (target, round) => ({ op: 'text.replace', target, find: `edit${round}`, replace: `edit${round + 1}` }),
  }
  const times = { rows: [], bytes: [], blocks: [] }
  const targets = {
    rows: await idOf('rows.json', 'Task 5000'),
    bytes: await idOf('bytes.json', 'edit0'),
    blocks: await idOf('blocks.json', 'edit0'),
  }
  for (let round = 0; round < 61; round++) {
    for (const name of Object.keys(times)) {
      times[name].push(await timed(() => run(`${name}.json`, (edits[name] ?? edits.bytes)(targets[name], round))))
      await settle()
    }
  }
  const label = `Cell update, 10,000 rows (${(size / 1e6).toFixed(1)} MB), against a paragraph edit in`
  report(`${label} as many bytes`, median(times.rows), median(times.bytes), 'ms', '<= 2')
  report(`${label} 10,000 blocks`, median(times.rows), median(times.blocks), 'ms')
  const page = await stet.call('doc_read', {
    document: 'rows.json',
    target: 'Tasks',
    filter: ['Status = Done'],
    sort: ['-Cost'],
  })
  if (!/blocks=1-\d+\/3334 next=/.test(page)) throw new Error('The filter went wrong')
  report(
    'Filtered and sorted read of 3,334 of those rows, against a page',
    Buffer.byteLength(page),
    24_000,
    'bytes',
    '<= 1',
  )
  await stet.close()
}
