// A real MCP client makes one change to two files through the real server, and undoes it. The diffs are printed.
import { copyFileSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { Client } from '@modelcontextprotocol/sdk/client/index.js'
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js'
import { createTwoFilesPatch } from 'diff'

const folder = mkdtempSync(join(tmpdir(), 'stet-demo-'))
const document = 'trip.json'
copyFileSync(new URL(`../fixtures/${document}`, import.meta.url), join(folder, document))
writeFileSync(join(folder, 'letter.md'), 'Dear Ann,\n\nMeet us on the *north* pier at six.\n')
const names = [document, 'letter.md']
const stored = () => names.map((name) => readFileSync(join(folder, name), 'utf8'))

const client = new Client({ name: 'demo', version: '1' })
const stet = fileURLToPath(new URL('../bin/stet.js', import.meta.url))
await client.connect(new StdioClientTransport({ command: process.execPath, args: [stet, 'mcp', folder] }))

async function call(name, args) {
  const { content, isError } = await client.callTool({ name, arguments: args })
  console.log(`> ${name} ${JSON.stringify(args)}\n\n${content[0].text}\n`)
  if (isError) process.exitCode = 1
  return content[0].text
}

try {
  const before = stored()
  const page = await call('doc_read', { document })
  const idOf = (text) => /\[#(\w+)\]/.exec(page.split('\n').find((line) => line.includes(text)))[1]
  const result = await call('doc_execute', {
    document,
    commands: [
      { op: 'text.replace', find: 'north pier at six', replace: 'south pier at ten' },
      { op: 'block.set', target: idOf('Book the tickets'), attrs: { checked: true } },
      { op: 'table.setCell', target: idOf('| Bus'), column: 'Cost', content: '4' },
      { op: 'text.replace', document: 'letter.md', find: 'north pier at six', replace: 'south pier at ten' },
    ],
  })
  for (const [i, name] of names.entries())
    console.log(createTwoFilesPatch(name, name, before[i], stored()[i], 'before', 'after', { context: 0 }))

  const { changeId } = JSON.parse(result)
  await call('doc_execute', { document: 'letter.md', commands: [{ op: 'history.undo', changeId }] })
  const isRestored = stored().every((text, i) => text === before[i])
  console.log(isRestored ? 'Both files are as they were, byte for byte.' : 'The undo did not restore the files.')
  if (!isRestored) process.exitCode = 1
} finally {
  await client.close()
  rmSync(folder, { recursive: true })
}
