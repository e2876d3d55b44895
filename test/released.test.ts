/**
 * The two promises to users. fixtures/released has what each release offered and stored; those files never change. For
 * a new release, STET_RELEASE=1 writes its surface beside them.
 */
import { cpSync, readdirSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, test } from 'vitest'
import * as Y from 'yjs'
import manifest from '../package.json' with { type: 'json' }
import listing from '../server.json' with { type: 'json' }
import { commands } from '../src/engine/edit/commands.ts'
import { Caller } from '../src/engine/session/caller.ts'
import { Workspace } from '../src/engine/workspace.ts'
import { threadOperations } from '../src/review/threads.ts'
import { EditingSessions } from '../src/server/editor-backend/sessions.ts'
import { openApi } from '../src/server/tiptap-api/openapi.ts'
import { jsonSchemaOf } from '../src/tools/arguments.ts'
import { tools } from '../src/tools/index.ts'
import { runCli } from './support/client.ts'
import { stetWith, turnOn } from './support/library.ts'
import { agentIn, folderWith, PROJECT } from './support/stet.ts'
import { crashedPage } from './support/typists.ts'

const RELEASED = join(PROJECT, 'fixtures/released')
/** By the name that the released surface has for each. */
const DECLARATIONS = {
  'agent/api': 'src/library/api.d.ts',
  'engine/host': 'src/databases/hooks.d.ts',
  'editor/api': 'src/browser/plugins/api.d.ts',
}
const source = (path) => readFileSync(join(PROJECT, path), 'utf8')

function argumentsOf(owner, shape) {
  const { properties, required = [] } = jsonSchemaOf(shape)
  const lines = Object.entries(properties).flatMap(([name, { type, enum: values = [], items }]) => [
    `${owner} ${name}: ${type}`,
    ...(required.includes(name) ? [`${owner} ${name} is required`] : []),
    ...(items?.enum ?? values).map((value) => `${owner} ${name} = ${value}`),
  ])
  return [owner, ...lines]
}

/** A line for each name that a program can depend on. */
function surface() {
  const help = runCli(['--help']).stdout
  const programs = [...help.matchAll(/^ {2}(?!help)([a-z]+) /gm)].map(([, name]) => name)
  const declarations = Object.entries(DECLARATIONS).flatMap(([file, path]) => {
    let owner = ''
    return source(path)
      .split('\n')
      .flatMap((line) => {
        const [name, member] = [
          /^(?:export )?(?:declare )?(?:interface|type|class|function|const) (\w+)/.exec(line)?.[1],
          /^ {2}(?:readonly )?(\w+\??)[:(]/.exec(line)?.[1],
        ]
        owner = name ?? owner
        return name ? (line.startsWith('export') ? `${file} ${name}` : []) : member ? `${file} ${owner}.${member}` : []
      })
  })
  return [
    ...Object.keys(manifest.exports).map((path) => `entry ${path}`),
    ...declarations,
    ...programs.flatMap((name) => [
      `stet ${name}`,
      ...[...(runCli([name, '--help']).stdout + help).matchAll(/^ {2}(--[\w-]+)/gm)].map(
        ([, flag]) => `stet ${name} ${flag}`,
      ),
    ]),
    ...tools.flatMap(({ name, args }) => argumentsOf(`tool ${name}`, args)),
    ...[...commands.values(), ...threadOperations].flatMap(({ op, args }) => argumentsOf(`op ${op}`, args)),
    ...Object.keys(openApi('').paths).map((path) => `route ${path}`),
    ...source('src/document/errors.ts')
      .match(/(?<=\| ')[A-Z_]+/g)
      .map((code) => `error ${code}`),
  ]
}

test('the listing for the MCP registry is of this package', () =>
  expect(listing).toMatchObject({
    name: manifest.mcpName,
    version: manifest.version,
    packages: [{ identifier: manifest.name, version: manifest.version }],
  }))

test('all that a release offered is still there, and needs no new argument', () => {
  const now = [...new Set(surface())]
  if (process.env.STET_RELEASE) writeFileSync(join(RELEASED, manifest.version, 'surface.txt'), `${now.join('\n')}\n`)
  for (const version of readdirSync(RELEASED)) {
    const then = readFileSync(join(RELEASED, version, 'surface.txt'), 'utf8')
      .trimEnd()
      .split('\n')
    expect(then.length).toBeGreaterThan(500)
    expect(then.filter((line) => !line.endsWith(' is required') && !now.includes(line))).toEqual([])
    expect(
      now.filter(
        (line) => line.endsWith(' is required') && !then.includes(line) && then.includes(line.split(' ', 2).join(' ')),
      ),
    ).toEqual([])
  }
})

describe.each(readdirSync(RELEASED))('what %s stored', (version) => {
  /** The state folder is kept under another name, since `.stet` ignores itself. */
  function stored() {
    const folder = folderWith()
    cpSync(join(RELEASED, version, 'files'), folder.root, { recursive: true })
    cpSync(join(RELEASED, version, 'state'), folder.path('.stet'), { recursive: true })
    return folder
  }

  async function checkReview(agent) {
    expect(await agent.threads()).toMatchObject([
      { quote: 'boots', blockId: expect.any(String), comments: [{ content: 'Which?', userId: 'ann' }] },
    ])
    expect(await agent.suggestions()).toMatchObject([
      { status: 'rejected' },
      { status: 'pending', before: 'ferry', after: 'boat', reason: 'Plainer' },
    ])
    await agent.run({ op: 'suggestion.accept', all: true })
    const { changeId } = (await agent.read({ view: 'history' })).changes.find(({ reason }) => reason === 'Later')
    await agent.run({ op: 'history.undo', changeId })
    expect(await agent.shown()).toMatch(/^# Trip\n\nThe boat leaves at six\.\n\nBring boots\./)
  }

  test.each(['trip.json', 'trip.md', 'trip.yjs'])(
    '%s opens with its threads, suggestions, history and waiting change',
    async (name) => {
      const folder = stored()
      await checkReview(agentIn(folder, {}, name))
      const { records } = await new Caller(new Workspace({ roots: [folder.root] }), 'ann', '').use(
        name,
        {},
        (document) => document.read(),
      )
      expect([...records.approvals.values()]).toMatchObject([{ question: expect.stringContaining('{+hats+}') }])
    },
  )

  test('a live document opens with the same', async () => {
    const ydoc = new Y.Doc()
    Y.applyUpdate(ydoc, readFileSync(join(RELEASED, version, 'live.bin')))
    await checkReview(turnOn(stetWith().attach('trip', ydoc)))
  })

  test('a database opens with its lock, form, button, row comment and page', async () => {
    const folder = stored()
    const agent = turnOn(
      await stetWith({ roots: [folder.root], buttons: {}, forms: { onSubmit() {} } }).open('tasks.json'),
    )
    await agent.run([
      { op: 'database.pressButton', target: 'Ferry', property: 'Finish' },
      { op: 'database.submitForm', target: 'Tasks', values: { Name: 'Map' } },
    ])
    expect(await agent.read({ target: 'Ferry' })).toMatch(/Firm\?.*\| Ferry \| Done \| 12 \|.*Book early/s)
    expect((await agent.refused({ op: 'database.removeProperty', target: 'Tasks', property: 'Cost' })).code).toBe(
      'FORBIDDEN',
    )
    expect(await agent.shown({ document: (await agent.nodes()).at(-1).attrs.document })).toBe('# Gear')
  })

  test.runIf(version !== '0.1.0')('a Word file undoes, and the files of the proofreader are read', async () => {
    const folder = stored()
    const agent = agentIn(folder, {}, 'contract.docx')
    expect(await agent.suggestions()).toMatchObject([{ before: '30', after: '45' }])
    await agent.run({ op: 'history.undo', changeId: (await agent.read({ view: 'history' })).changes[0].changeId })
    expect(await agent.shown()).toMatch(/within 30 days/)
    const { findings } = JSON.parse(runCli(['check', 'notes.md', '--format', 'json'], { cwd: folder.root }).stdout)
    expect(findings.map(({ find }) => find)).toEqual(['e-mail'])
  })

  test.runIf(version !== '0.1.0')('suggestions that name a repeated phrase, a column and a row apply', async () => {
    const agent = agentIn(stored(), {}, 'fares.md')
    await agent.run({ op: 'suggestion.accept', all: true })
    expect(await agent.shown()).toMatch(
      /Adults pay at the gate\. Children pay at the desk\..*\| North \| 10 \| 5 \|\n\| South \| 12 \| 6 \|/s,
    )
  })

  test.runIf(version === '0.1.0')(
    "a page's state changes nothing, unless it has typing that never reached the file",
    async () => {
      const open = (folder) =>
        new EditingSessions().open(new Caller(new Workspace({ roots: [folder.root] }), 'ann', '').asPerson(), {
          document: 'trip.md',
        })
      const folder = stored()
      const [before, { state }] = [folder.text('trip.md'), folder.json('.stet/trip.md/page.json')]
      await open(folder)
      expect(folder.text('trip.md')).toBe(before)
      const crashed = crashedPage(Buffer.from(state, 'base64'), (fragment) => fragment.get(1).get(0).insert(0, 'Yes. '))
      for (const _ of ['first', 'again']) {
        folder.write(crashed, '.stet/trip.md/page.json')
        await open(folder)
        expect(folder.text('trip.md')).toBe(before.replace('\n\n', '\n\nYes. '))
      }
    },
  )
})
