import { readFileSync } from 'node:fs'
import { afterAll, beforeAll, describe, expect, test } from 'vitest'
import * as Y from 'yjs'
import { declareSchema } from '../../src/document/schema/declared.ts'
import { recognise } from '../../src/document/schema/families.ts'
import { commands } from '../../src/engine/edit/commands.ts'
import { expectPatchBetween } from '../support/patches.ts'
import { launchServer, PROTOCOLS } from '../support/servers.ts'
import { agentIn, folderWith, journalOf, open, pretty } from '../support/stet.ts'
import '../support/toy-format.ts'
import { cases } from './cases.ts'

const servers = {}
beforeAll(async () => {
  for (const protocol of PROTOCOLS) servers[protocol] = await launchServer(protocol)
})
afterAll(() => {
  for (const server of Object.values(servers)) server.stop()
})

/** A live document takes tables and the like only under a declared schema, so it gets the one that files have anyway. */
const declared = declareSchema(recognise([], []))
let rooms = 0

/** A place for one document: how to get an agent on it, and its stored bytes. */
function placeIn(store) {
  const folder = folderWith()
  const server = servers[store]
  const room = `room${rooms++}`
  const document = server ? `collab:${room}` : `doc.${store}`
  return {
    folder,
    agent: () => agentIn(folder, server ? { collab: { ...server, loadGraceMs: 0 }, declared } : {}, document),
    stored: () =>
      Buffer.from(server ? Y.encodeStateAsUpdate(server.ydoc(room)) : readFileSync(folder.path(document))).toString(
        'latin1',
      ),
  }
}

/** Cases about what only the other stores can hold. */
const BEYOND_MARKDOWN = /:mention|textStyle|color|textAlign|<\/\w+>|:::callout|\| [<^] \|/
const casesFor = (store) =>
  cases.filter(({ before, run }) => store !== 'md' || !BEYOND_MARKDOWN.test(before + (JSON.stringify(run) ?? run)))

describe.each(['json', 'yjs', 'md', 'toy', ...PROTOCOLS])('on %s', (store) => {
  test.each(casesFor(store))('$name', async ({ before, run, after, refused, result }) => {
    const place = placeIn(store)
    await place.agent().run({ op: 'doc.create', content: before })
    const agent = place.agent()
    const [source, json] = [place.stored(), { type: 'doc', content: await agent.nodes() }]
    const batch = typeof run === 'function' ? await run(agent.id) : run
    if (refused) {
      expect(await agent.refused(batch)).toMatchObject({ code: refused, command: expect.any(Number) })
      expect(place.stored()).toBe(source)
      return
    }
    expect((await agent.run(batch, { mode: 'preview' })).diff).not.toBe('')
    expect(place.stored()).toBe(source)
    expect(await agent.run(batch)).toMatchObject({ changed: true, ...result })
    expect(await place.agent().shown()).toBe(after)
    expect(await agent.read()).toBe(await place.agent().read())
    if (store !== 'json') return
    expect(place.folder.text()).toBe(pretty(place.folder.json()))
    expectPatchBetween(journalOf(place.folder).at(-2).patch, json, place.folder.json())
  })
})

test.each([...commands.values()])('the example for $op has valid arguments', async ({ op, example }) => {
  const { agent } = await open('Nothing that an example names.')
  const outcome = await agent.run({ op, ...example }, { mode: 'preview' }).then(
    () => 'previewed',
    (failure) => failure.error.code,
  )
  expect(['previewed', 'NOT_FOUND', 'CONFLICT', 'COMMAND_UNAVAILABLE']).toContain(outcome)
})
