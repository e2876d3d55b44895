/** The examples in the manual, type-checked and run against the built package. */
import { execFile, spawnSync } from 'node:child_process'
import { mkdirSync, readFileSync, symlinkSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { promisify } from 'node:util'
import { transformSync } from 'esbuild'
import { expect, test } from 'vitest'
import { edit, modelServer, swap } from '../support/models.ts'
import { folderWith, PROJECT } from '../support/stet.ts'

const examples = [
  ...['library', 'databases']
    .map((page) => readFileSync(join(PROJECT, `docs/${page}.md`), 'utf8'))
    .join('')
    .matchAll(/```ts\n(.*?)```/gs),
].map(([, code]) => code)

function application(files) {
  const folder = folderWith({
    'package.json': { type: 'module' },
    'docs/plan.md': 'The ferry leaves at six.\n',
    ...files,
  })
  for (const name of ['stet-mcp', 'yjs', 'openai', '@anthropic-ai/sdk', '@types/node']) {
    const link = folder.path(join('node_modules', name))
    mkdirSync(dirname(link), { recursive: true })
    symlinkSync(name === 'stet-mcp' ? PROJECT : join(PROJECT, 'node_modules', name), link, 'junction')
  }
  return folder
}

test.each(examples.map((code, index) => [index + 1, code]))('example %i moves the ferry', async (_, code) => {
  const { url } = await modelServer(code.includes('Anthropic') ? 'anthropic' : 'openai', {
    calls: [edit(swap('six', 'ten'))],
  })
  const folder = application({
    'main.js': transformSync(code.replace('http://localhost:11434', url), { loader: 'ts' }).code,
  })
  const env = { ...process.env, ANTHROPIC_BASE_URL: url, ANTHROPIC_API_KEY: 'key' }
  const { stdout } = await promisify(execFile)(process.execPath, ['main.js'], { cwd: folder.root, env })
  expect(/attach|adapter/.test(code) ? stdout : folder.text('docs/plan.md')).toContain('The ferry leaves at ten.')
})

test("the examples, and the tools in both formats, fit the providers' types", () => {
  const both = `
    import type Anthropic from '@anthropic-ai/sdk'
    import type OpenAI from 'openai'
    import type { Agent, Model } from 'stet-mcp'
    declare const agent: Agent, client: Anthropic
    export const anthropic: Anthropic.Tool[] = await agent.tools({ format: 'anthropic', strict: true })
    export const openai: OpenAI.Responses.Tool[] = await agent.tools({ format: 'openai', schema: 'full' })
    // @ts-expect-error
    export const crossed: OpenAI.Responses.Tool[] = await agent.tools({ format: 'anthropic' })
    export const model: Model = ({ system, messages, tools }) => client.messages.create({ model: 'm', max_tokens: 1, system, messages, tools })`
  const compilerOptions = {
    strict: true,
    noEmit: true,
    skipLibCheck: true,
    module: 'nodenext',
    target: 'es2023',
    types: ['node'],
  }
  const folder = application({
    'tsconfig.json': { compilerOptions },
    ...Object.fromEntries([both, ...examples].map((code, i) => [`${i}.ts`, code])),
  })
  const { stdout, status } = spawnSync(process.execPath, [join(PROJECT, 'node_modules/typescript/bin/tsc')], {
    cwd: folder.root,
    encoding: 'utf8',
  })
  expect([stdout, status]).toEqual(['', 0])
})
