// Installs Stet as its users do, outside the checkout: from a tarball, from a git URL, and as a bundle. It needs the
// registry, so CI runs it and `npm test` does not. The git URL gives the last commit.
import assert from 'node:assert/strict'
import { execFileSync, spawn, spawnSync } from 'node:child_process'
import { once } from 'node:events'
import { cpSync, existsSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { fileURLToPath, pathToFileURL } from 'node:url'
import { Client } from '@modelcontextprotocol/sdk/client/index.js'
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js'
import { chromium } from 'playwright-core'

const project = fileURLToPath(new URL('..', import.meta.url))
const scratch = mkdtempSync(join(tmpdir(), 'stet-install-'))
process.on('exit', () => rmSync(scratch, { recursive: true, force: true }))
const run = (cwd, command, ...args) =>
  execFileSync(command, args, { cwd, encoding: 'utf8', stdio: ['ignore', 'pipe', 'inherit'] })

function application(name) {
  const folder = join(scratch, name)
  mkdirSync(join(folder, 'docs'), { recursive: true })
  writeFileSync(join(folder, 'package.json'), '{"type":"module","private":true}')
  writeFileSync(join(folder, 'docs/plan.md'), 'The ferry definately leaves at six.\n')
  writeFileSync(join(folder, 'docs/index.md'), 'See [the plan](old.md).\n')
  writeFileSync(join(folder, 'docs/old.md'), '# Plan\n')
  cpSync(join(project, 'fixtures/released/0.2.0/files/contract.docx'), join(folder, 'docs/contract.docx'))
  return { folder, text: () => readFileSync(join(folder, 'docs/plan.md'), 'utf8') }
}

async function checkMcp({ folder, text }, args) {
  const client = new Client({ name: 'install', version: '1' })
  await client.connect(new StdioClientTransport({ command: process.execPath, args }))
  const call = async (name, more) =>
    (await client.callTool({ name, arguments: { document: 'plan.md', ...more } })).content[0].text
  await call('doc_execute', { commands: [{ op: 'text.replace', find: 'six', replace: 'ten' }] })
  assert.match(text(), /at ten/)
  const checked = JSON.parse(await call('proofread_check'))
  assert.deepEqual([checked.findings[0].replace, checked.warnings], ['definitely', undefined])
  await call('doc_execute', { document: 'contract.docx', commands: [{ op: 'text.replace', find: '14', replace: '7' }] })
  assert.match(await call('doc_read', { document: 'contract.docx' }), /within 7 days/)
  await call('doc_execute', { document: 'old.md', commands: [{ op: 'doc.rename', to: 'new.md', updateLinks: true }] })
  assert.match(readFileSync(join(folder, 'docs/index.md'), 'utf8'), /new\.md/)
  await client.close()
}

async function checkPage({ folder, text }, stet) {
  const child = spawn(process.execPath, [stet, 'open', 'docs/plan.md', '--port', '0'], {
    cwd: folder,
    env: { ...process.env, HOME: scratch },
  })
  process.on('exit', () => child.kill())
  const url = String((await once(child.stdout, 'data'))[0]).trim()
  const browser = await chromium.launch({ executablePath: process.env.CHROMIUM ?? '/usr/bin/chromium' })
  const page = await browser.newPage()
  await page.goto(url)
  await page.locator('.ProseMirror').pressSequentially('Yes. ')
  await page.locator('#status', { hasText: 'Saved' }).waitFor()
  assert.match(text(), /^Yes\. The ferry/)
  await browser.close()
  child.kill()
}

function checkLibrary({ folder, text }) {
  const program = `
    import { createStet, type RowEvent } from 'stet-mcp'
    import { databaseNodes, reviewPlugin, stetClient } from 'stet-mcp/editor'
    const stet = createStet({ roots: ['docs'], adapter: { createRow: (event: RowEvent) => event.row } })
    const turn = (await stet.open('plan.md')).agent.begin({ agent: { id: 'bot' } })
    await turn.call('doc_execute', { commands: [{ op: 'html.insert', content: '<p>' + Object.keys(databaseNodes)[0] }] })
    reviewPlugin(stetClient({ document: 'plan.md' })).spec satisfies object
    // @ts-expect-error
    createStet({ roots: ['docs'], approve: 'some' })
    await stet.close()`
  writeFileSync(join(folder, 'main.ts'), program)
  run(
    folder,
    process.execPath,
    join(project, 'node_modules/typescript/bin/tsc'),
    '--strict',
    '--module',
    'nodenext',
    '--target',
    'es2023',
    'main.ts',
  )
  run(folder, process.execPath, 'main.js')
  assert.match(text(), /\n\ndatabase\n$/)
}

run(project, 'npm', 'pack', '--silent', '--pack-destination', scratch)
const sources = {
  tarball: join(
    scratch,
    readdirSync(scratch).find((name) => name.endsWith('.tgz')),
  ),
  git: `git+${pathToFileURL(project)}`,
}
for (const [name, source] of Object.entries(sources)) {
  const app = application(name)
  run(app.folder, 'npm', 'install', '--omit=dev', '--no-audit', '--no-fund', '--prefer-offline', source)
  assert(!existsSync(join(app.folder, 'node_modules/esbuild')))
  const stet = join(app.folder, 'node_modules/.bin/stet')
  await checkMcp(app, [stet, 'mcp', join(app.folder, 'docs')])
  await checkPage(app, stet)
  checkLibrary(app)
  const [, example] = /run: (npx .*)/.exec(readFileSync(join(project, 'examples/ci/proofread.yml'), 'utf8'))
  assert.match(
    spawnSync(example, { cwd: app.folder, shell: true, encoding: 'utf8' }).stdout,
    /^::warning file=docs\/plan\.md,line=1/,
  )
  const size = (...more) => run(app.folder, 'du', '-sm', ...more, 'node_modules').split('\t')[0]
  console.log(
    `From a ${name}: works on Node ${process.version}, ${size()} MB installed, ${size('--exclude=harper.js')} MB without the checker`,
  )
}

const [app, bundle, unpacked] = [application('bundle'), join(scratch, 'stet.mcpb'), join(scratch, 'unpacked')]
run(project, process.execPath, 'bin/bundle.js', bundle)
run(project, 'npx', '--no', 'mcpb', 'unpack', bundle, unpacked)
const { args } = JSON.parse(readFileSync(join(unpacked, 'manifest.json'), 'utf8')).server.mcp_config
await checkMcp(
  app,
  args.map((arg) =>
    arg.replace(/\$\{__dirname\}/, unpacked).replace(/\$\{user_config.folders\}/, join(app.folder, 'docs')),
  ),
)
console.log(`As a bundle: works, ${Math.round(readFileSync(bundle).length / 2 ** 20)} MB`)
