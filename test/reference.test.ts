/** Generates docs/reference.md from the declarations. After changing one, run `npx vitest run reference -u`. */
import { expect, test } from 'vitest'
import manifest from '../package.json' with { type: 'json' }
import { commands } from '../src/engine/edit/commands.ts'
import { openApi } from '../src/server/tiptap-api/openapi.ts'
import { jsonSchemaOf } from '../src/tools/arguments.ts'
import { tools } from '../src/tools/index.ts'
import { runCli } from './support/client.ts'

function argumentTable(shape) {
  const { properties, required = [] } = jsonSchemaOf(shape)
  const typeOf = (schema) =>
    schema.enum?.map((value) => `\`${value}\``).join(', ') ??
    (schema.items ? `list of ${typeOf(schema.items) ?? 'values'}` : schema.type)
  const rows = Object.entries(properties).map(
    ([name, schema]) =>
      `| \`${name}${required.includes(name) ? '' : '?'}\` | ${typeOf(schema)} | ${schema.description ?? ''} |`,
  )
  if (rows.length === 0) return 'It has no arguments of its own.'
  return ['| Argument | Type | Meaning |', '| --- | --- | --- |', ...rows].join('\n')
}

test('the reference is up to date', async () => {
  const help = runCli(['--help']).stdout
  const parts = [
    '# Reference',
    'Generated from the declarations. `?` marks an optional argument. [Editing](editing.md) has the rules that all commands share.',
    '## Command line',
    `\`\`\`\n${help}\`\`\``,
    ...[...help.matchAll(/^ {2}(?!help)([a-z]+) /gm)].map(
      ([, name]) => `\`\`\`\n${runCli([name, '--help']).stdout.replace(/\nstet --help.*\n/, '')}\`\`\``,
    ),
    'Exit status: 0 done, 1 refused, 2 wrong usage or set-up. Logs go to stderr.',
    '## Tools',
    ...tools.flatMap((tool) => [`### ${tool.name}`, tool.description.split('\n')[0], argumentTable(tool.args)]),
    '## Commands',
    'Every command also takes `reason` and `threadId` (see [Review](review.md)), and its own `document` and `field` (see [Files](files.md#one-change-to-several-files)).',
    ...[...commands.values()].flatMap(({ op, help, args, example }) => [
      `### ${op}`,
      help,
      argumentTable(args),
      `\`\`\`json\n${JSON.stringify({ op, ...example })}\n\`\`\``,
    ]),
  ]
  await expect(`${parts.join('\n\n')}\n`).toMatchFileSnapshot('../docs/reference.md')
})

test('the OpenAPI description is up to date', async () => {
  await expect(`${JSON.stringify(openApi(manifest.version))}\n`).toMatchFileSnapshot('../docs/openapi.json')
})
