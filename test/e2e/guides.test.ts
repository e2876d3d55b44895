/** The commands in the guides and in the skill work, and print what the guides show. */
import { spawnSync } from 'node:child_process'
import { cpSync, mkdirSync, readdirSync, readFileSync, symlinkSync } from 'node:fs'
import { delimiter, join } from 'node:path'
import { expect, test } from 'vitest'
import { STET } from '../support/client.ts'
import { folderWith, PROJECT } from '../support/stet.ts'

function examples() {
  const folder = folderWith({ 'package.json': { type: 'module' } })
  cpSync(join(PROJECT, 'examples'), folder.root, { recursive: true })
  mkdirSync(folder.path('node_modules'))
  for (const [name, target] of Object.entries({
    stet: STET,
    'stet-mcp': PROJECT,
    yjs: join(PROJECT, 'node_modules/yjs'),
  }))
    symlinkSync(target, folder.path(`node_modules/${name}`))
  const env = { ...process.env, PATH: folder.path('node_modules') + delimiter + process.env.PATH }
  return (script) => {
    const { status, stdout } = spawnSync('sh', ['-ec', `exec 2>&1\n${script}`], {
      cwd: folder.root,
      env,
      encoding: 'utf8',
    })
    expect(status, stdout).toBe(0)
    return stdout
  }
}
const blocksIn = (path, language) =>
  [...readFileSync(join(PROJECT, path), 'utf8').matchAll(new RegExp(`\`\`\`${language}\n(.*?)\`\`\``, 'gs'))].map(
    ([, block]) => block,
  )

test.each(readdirSync(join(PROJECT, 'docs/guides')))('%s', (name) => {
  const [run, blocks] = [examples(), blocksIn(`docs/guides/${name}`, 'console')]
  expect(blocks.length).toBeGreaterThan(0)
  for (const lines of blocks.map((block) => block.trimEnd().split('\n'))) {
    const isCommand = (line) => /^(?:\$| {3}) /.test(line)
    const output = run(lines.filter(isCommand).join('\n').replace(/^\$ /gm, ''))
    for (const line of lines.filter((one) => !isCommand(one))) expect(output).toContain(line.replaceAll('…', ''))
  }
})

test('the skill', () =>
  expect(examples()(`cd site\n${blocksIn('skills/stet/SKILL.md', 'sh')[0]}\ncat index.md`)).toContain(
    '(boats.md#fares)',
  ))
