/** Two typists, an agent, another program and restarts, with requests and answers that come late or never. */
import { expect, test } from 'vitest'
import { Caller } from '../../src/engine/session/caller.ts'
import { Workspace } from '../../src/engine/workspace.ts'
import { EditingSessions } from '../../src/server/editor-backend/sessions.ts'
import { agentIn, folderWith, saveSlowly } from '../support/stet.ts'
import { expectTyping, forget, interfere, MEETING, runFor, Typist } from '../support/typists.ts'

async function site(name, content = MEETING) {
  const folder = folderWith({ 'source.md': content })
  const agent = agentIn(folder, { approve: 'none' }, name)
  await agent.run({ op: 'doc.create', from: 'source.md' })
  const server = {}
  const restart = () =>
    Object.assign(server, {
      sessions: new EditingSessions(),
      caller: new Caller(new Workspace({ roots: [folder.root] }), 'ann', '').asPerson(),
    })
  const copy = (value) => JSON.parse(JSON.stringify(value))
  const send = async (request) =>
    copy(await (await server.sessions.open(server.caller, { document: name })).sync(server.caller, copy(request)))
  restart()
  const typist = async (through = send) => new Typist((await send({ version: '' })).update, through)
  return { folder, agent, name, restart, send, typist }
}

async function settle(...typists) {
  for (let round = 0; round < 4; round++) for (const { sync } of typists) await sync.exchange(true)
  for (const { sync } of typists) expect(sync.state).toEqual({ isDue: false, refusal: undefined })
}

/** A page whose requests move a step at a time: to the server, and back. */
async function slowTypist({ typist, send }) {
  let [trip, running, isSlow] = [undefined, undefined, true]
  const own = await typist((request) =>
    isSlow ? new Promise((resolve, reject) => (trip = { request, resolve, reject })) : send(request),
  )
  const advance = async ({ saves, isLost }) => {
    if (!running) running = own.sync.exchange(saves).catch((error) => expect(error).toBe('lost'))
    else if (!trip.answer && !isLost) trip.answer = await send(trip.request)
    else {
      isLost ? trip.reject('lost') : trip.resolve(trip.answer)
      running = await running.then(() => undefined)
    }
  }
  const hurry = async () => {
    while (running) await advance({})
    isSlow = false
  }
  return Object.assign(own, { advance, hurry })
}

const [FIRST, COUNT] = [Number(process.env.STET_SEED ?? 0) * 1000, Number(process.env.STET_RUNS ?? 24)]

test.each([396, 524, ...Array.from({ length: COUNT }, (_, n) => FIRST + n)])(
  'every typed character ends up once, in order: run %i',
  async (seed) => {
    const [run, place] = [runFor(seed, 160), await site(seed % 4 < 2 ? 'doc.md' : 'doc.json')]
    const typists = [await slowTypist(place), await slowTypist(place)]
    for (const [who, words] of run.places.entries()) typists[who].goAfter(words)
    for (const event of run.events) {
      if (event.kind === 'key') typists[event.who].type(event.key)
      else if (event.kind === 'network') await typists[event.who].advance(event)
      else if (event.kind === 'restart') place.restart()
      else if (event.kind === 'forget') forget(place.folder) ?? place.restart()
      else await interfere(event, place)
    }
    for (const typist of typists) await typist.hurry()
    await settle(...typists)
    const text = await place.agent.shown({ format: 'text' })
    expectTyping(text, run)
    const words = (some) => some.match(/[\p{L}\d]+/gu)
    for (const { state } of typists)
      expect(words(state.doc.textBetween(0, state.doc.content.size, '\n'))).toEqual(words(text))
  },
)

test.each([
  ['Start\n', 'Start', '\nHello ', 'world', 'Start\n\nHello world\n'],
  ['- milk\n', 'milk', '\n', 'eggs\nbread\njam', '- milk\n- eggs\n- bread\n- jam\n'],
])(
  'a blank that Markdown did not store is still there after a restart: %j',
  async (content, after, first, then, expected) => {
    const { typist, restart, folder } = await site('doc.md', content)
    const ann = await typist()
    ann.goAfter(after)
    ann.type(first)
    await settle(ann)
    ann.type(then)
    forget(folder)
    restart()
    await settle(ann)
    expect(folder.text('doc.md')).toBe(expected)
  },
)

test.each([
  ['Call the red one\n', 'the', 'Call the aa\n\nbb\n\ncc BLUE one\n'],
  ['- deep red\n- last\n', 'deep', '- deep aa\n- bb\n- cc BLUE\n- last\n'],
])('a word that is replaced just after the caret stays after the typing: %j', async (content, after, expected) => {
  const keys = ' aa\nbb\ncc'
  for (let saved = 0; saved < keys.length; saved++)
    for (let merged = saved; merged <= Math.min(saved + 4, keys.length); merged++) {
      const { typist, agent, folder } = await site('doc.md', content)
      const ann = await typist()
      ann.goAfter(after)
      ann.type(keys.slice(0, saved))
      await settle(ann)
      await agent.run({ op: 'text.replace', find: 'red', replace: 'BLUE' })
      ann.type(keys.slice(saved, merged))
      await settle(ann)
      ann.type(keys.slice(merged))
      await settle(ann)
      expect(folder.text('doc.md'), `saved ${saved}, merged ${merged}`).toBe(expected)
    }
})

test('the caret stays when the page asks for changes in the middle of a save by another program', async () => {
  const { typist, folder } = await site('doc.md')
  const ann = await typist()
  ann.goAfter('We meet')
  ann.type(' all')
  await settle(ann)
  saveSlowly(folder.path('doc.md'), folder.text('doc.md').replace('six', 'ten'))
  await ann.sync.exchange(false)
  await expect.poll(() => folder.text('doc.md')).toContain('ten')
  await settle(ann)
  ann.type(' again')
  await settle(ann)
  expect(folder.text('doc.md')).toBe(MEETING.replace('meet', 'meet all again').replace('six', 'ten'))
})

test('a new paragraph stays when another program takes away the callout around it', async () => {
  const { typist, folder } = await site('doc.mdx', 'Intro\n')
  folder.write(':::tip\n\nCall me now\n\n:::\n', 'doc.mdx')
  const ann = await typist()
  ann.goAfter('Call me')
  ann.type('\nor write')
  folder.write('Call me now\n', 'doc.mdx')
  await settle(ann)
  expect(folder.text('doc.mdx')).toBe('Call me\n\nor write now\n')
})

test('an empty line that is spelt out comes back after all has been deleted', async () => {
  const source = 'One\n\n&nbsp;\n\nTwo\n'
  const { typist, folder } = await site('doc.md', 'Intro\n')
  folder.write(source, 'doc.md')
  const ann = await typist()
  const { content } = ann.state.doc
  ann.apply(ann.state.tr.delete(0, content.size))
  await settle(ann)
  ann.apply(ann.state.tr.replaceWith(0, ann.state.doc.content.size, content))
  await settle(ann)
  expect(folder.text('doc.md')).toBe(source)
})
