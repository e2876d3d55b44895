// Packs the built program as stet.mcpb, or as the file that is named, for Claude Desktop.
import { execFileSync } from 'node:child_process'
import { cpSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join, resolve } from 'node:path'
import { fileURLToPath } from 'node:url'

const local = (path) => fileURLToPath(new URL(`../${path}`, import.meta.url))
const { name, version, description, license, engines, imports } = JSON.parse(
  readFileSync(local('package.json'), 'utf8'),
)
const manifest = {
  manifest_version: '0.3',
  name,
  display_name: 'Stet',
  version,
  description,
  author: { name: 'The Stet project' },
  license,
  server: {
    type: 'node',
    entry_point: 'bin/stet.js',
    mcp_config: { command: 'node', args: [`\${__dirname}/bin/stet.js`, 'mcp', `\${user_config.folders}`] },
  },
  user_config: {
    folders: {
      type: 'directory',
      title: 'Folders',
      description: 'Stet reads and edits the documents in these folders, and no others.',
      multiple: true,
      required: true,
    },
  },
  tools_generated: true,
  prompts_generated: true,
  compatibility: { runtimes: { node: engines.node } },
}

const stage = mkdtempSync(join(tmpdir(), 'stet-bundle-'))
// harper.js has its engine a second time as JavaScript, which Stet does not load.
const isUsed = (path) => !/Inlined|dist[\\/](?:library|types|editor)$/.test(path)
for (const path of ['bin/stet.js', 'dist', 'LICENSE', 'node_modules/harper.js'])
  cpSync(local(path), join(stage, path), { recursive: true, filter: isUsed })
writeFileSync(join(stage, 'package.json'), JSON.stringify({ name, version, type: 'module', imports }))
writeFileSync(join(stage, 'manifest.json'), JSON.stringify(manifest, null, 2))
const output = resolve(process.argv[2] ?? 'stet.mcpb')
execFileSync(process.execPath, [local('node_modules/@anthropic-ai/mcpb/dist/cli/cli.js'), 'pack', stage, output], {
  stdio: ['ignore', 'ignore', 'inherit'],
})
rmSync(stage, { recursive: true })
console.log(output)
