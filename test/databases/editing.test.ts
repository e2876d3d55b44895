import { describe, expect, test } from 'vitest'
import * as Y from 'yjs'
import { STORES } from '../review/stores.ts'
import { paragraphs } from '../support/build.ts'
import { runCli } from '../support/client.ts'
import { on, TASKS, tasksIn } from '../support/database.ts'
import { seeded, startServer } from '../support/servers.ts'
import { agentIn, folderWith, liveAgent, nextOf, open, withoutIds } from '../support/stet.ts'

const ALL = ['Ferry/Todo/12', 'Bus/Done/3', 'Hut/Todo/']
const TYPES = [
  on('addProperty', { name: 'Tags', type: 'multi-select', options: ['a', 'b | c'] }),
  on('addProperty', { name: 'Odd *name* {type=number}', type: 'text' }),
  ...['text', 'date', 'checkbox', 'URL', 'person', 'button'].map((type) => on('addProperty', { name: type, type })),
]
const FULL = {
  Tags: ['b | c', 'a'],
  text: 'Very **bold** | x\ny',
  date: '2027-03-31',
  checkbox: true,
  URL: 'https://a.example/x_y_*',
  person: 'ann, bo',
}

describe.each(STORES)('in a %s', (store) => {
  test('a database is a compact table', async () => {
    const { agent } = await tasksIn(store, [on('lock')])
    expect(await agent.shown()).toBe(
      'Intro\n\n:::database{title=Tasks locked=true}\n| Name {type=title} | Status {type=select options="Todo, Done"} | Cost {type=number} |\n| --- | --- | --- |\n| Ferry | Todo | 12 |\n| Bus | Done | 3 |\n| Hut | Todo |  |\n:::',
    )
  })

  test.each([
    [
      on('addRow', { target: 'Ferry', values: { name: 'Taxi', Cost: '0' } }),
      ['Ferry/Todo/12', 'Taxi//0', 'Bus/Done/3', 'Hut/Todo/'],
    ],
    [on('updateRow', { target: 'Bus', values: { Status: null, Name: 'Night bus' } }), ALL.with(1, 'Night bus//3')],
    [on('moveRow', { target: 'Hut', position: 'start' }), [ALL[2], ALL[0], ALL[1]]],
    [on('moveRow', { target: 'Ferry', to: 'Bus' }), [ALL[1], ALL[0], ALL[2]]],
    [on('deleteRow', { target: 'Bus' }), [ALL[0], ALL[2]]],
    [on('addProperty', { name: 'Paid', type: 'checkbox' }), ALL.map((row) => `${row}/false`)],
    [on('updateProperty', { property: 'Cost', name: 'Price', type: 'select' }), ALL],
    [on('updateProperty', { property: 'Status', type: 'multiSelect' }), ALL],
    [on('removeProperty', { property: 'Status' }), ['Ferry/12', 'Bus/3', 'Hut/']],
    [{ op: 'text.replace', find: 'Hut', replace: 'Tent' }, ALL.with(2, 'Tent/Todo/')],
  ])('%j can be suggested, accepted and undone', async (command, expected) => {
    const { agent, rows, stored } = await tasksIn(store)
    const before = stored()
    const { suggestionIds } = await agent.run(command, { mode: 'suggest' })
    expect([suggestionIds.length, await rows()]).toEqual([1, ALL])
    await agent.run({ op: 'suggestion.accept', all: true })
    expect(await rows()).toEqual(expected)
    await agent.run({ op: 'history.undo' })
    expect(JSON.parse(stored())).toEqual(JSON.parse(before))
    await agent.run(command)
    expect(await rows()).toEqual(expected)
  })

  test('a wrong value is refused with what is allowed, however it comes', async () => {
    const { agent, stored } = await tasksIn(store, TYPES)
    const before = stored()
    const wrong = {
      Status: 'Nope',
      Cost: '1,5',
      Tags: ['a', 'z'],
      date: '2027-02-30',
      checkbox: 'maybe',
      URL: 'javascript:alert(1)',
      person: [1],
      button: 'x',
    }
    for (const [name, value] of Object.entries(wrong))
      expect(await agent.refused(on('addRow', { values: { [name]: value } }))).toMatchObject({
        code: 'SCHEMA_VIOLATION',
        message: expect.stringContaining(name),
        allowed: expect.any(Array),
      })
    const content = (await agent.read()).replace('| Done |', '| Nope |')
    expect((await agent.refused({ op: 'block.replace', target: 'doc', content })).allowed).toEqual(['Todo', 'Done'])
    expect((await agent.refused(on('updateProperty', { property: 'Status', options: ['Todo'] }))).message).toContain(
      '"Bus"',
    )
    for (const command of [
      on('removeProperty', { property: 'Name' }),
      on('addProperty', { name: 'Cost', type: 'text' }),
      on('addProperty', { name: 'Go', type: 'button', steps: [{ type: 'run' }] }),
    ])
      expect((await agent.refused(command)).code).toBe('SCHEMA_VIOLATION')
    expect((await agent.refused({ op: 'block.insert', nodes: [(await agent.nodes())[1]] })).message).toContain('in use')
    expect((await agent.refused(on('addRow', { values: { Stats: 'Todo' } }))).nearest).toContain('Status')
    expect(stored()).toBe(before)
  })

  test('what is read can be written back, and one changed value changes only that', async () => {
    const { agent, stored } = await tasksIn(store, [
      ...TYPES,
      on('updateRow', { target: 'Bus', values: FULL, content: '# Notes\n\nFrom the quay.' }),
      on('setForm', { form: { open: true } }),
    ])
    const ids = { doc: 'doc', Tasks: /\[#(\w+)\] :::database/.exec(await agent.read())[1], Bus: await agent.id('Bus') }
    for (const [name, target] of Object.entries(ids)) {
      const content = await agent.read({ target })
      for (const written of [content, withoutIds(content)])
        expect((await agent.run({ op: 'block.replace', target, content: written })).changed, name).toBe(false)
      const before = stored()
      await agent.run({ op: 'block.replace', target, content: content.replace('| 3 |', '| 4 |') })
      expect(stored()).toBe(before.replace(/("value": ?)3\b/, '$14'))
      await agent.run({ op: 'history.undo' })
    }
    expect(await agent.shown({ target: 'Bus' })).toMatch(/\| Bus \|.*\n\n# Notes\n\nFrom the quay\.$/)
  })

  test('a row comes back though a property has gone since, and losing pages needs approval', async () => {
    const { agent, rows } = await tasksIn(store, [on('updateRow', { target: 'Hut', content: 'Notes' })])
    const { changeId } = await agent.run(on('deleteRow', { target: 'Hut' }))
    await agent.run(on('removeProperty', { property: 'Status' }))
    await agent.run({ op: 'history.undo', changeId })
    const content = await agent.read({ format: 'markdown' })
    expect([await rows(), content]).toEqual([['Ferry/12', 'Bus/3', 'Hut/'], expect.stringMatching(/Hut\n\nNotes$/)])
    expect((await agent.refused({ op: 'block.replace', target: 'doc', content })).code).toBe('APPROVAL_REQUIRED')
    expect((await agent.refused(on('addRow', { target: 'Task list' }))).nearest).toContain('Tasks')
  })

  test('rows and whole databases can be written as shorthand', async () => {
    const { agent, rows } = await tasksIn(store)
    await agent.run({ op: 'block.insert', target: await agent.id('Hut'), content: '| Taxi | Done | 40 |' })
    await agent.run({
      op: 'block.insert',
      content: ':::database{title=More}\n| What | Paid {type=checkbox} |\n| - | - |\n| Map | yes |\n:::',
    })
    expect([(await rows()).at(-1), await rows({ target: 'More' })]).toEqual(['Taxi/Done/40', ['Map/true']])
  })

  test('a table becomes a database', async () => {
    const { agent } = await tasksIn(store, [
      {
        op: 'block.insert',
        content: '| Item | Kind | Kg |\n| - | - | - |\n| **Tent** | Big | 2.5 |\n| Cup | Small | |',
      },
    ])
    await agent.run({
      op: 'database.create',
      title: 'Gear',
      from: await agent.id('Tent'),
      properties: [
        { name: 'Kind', type: 'select' },
        { name: 'Kg', type: 'number' },
      ],
    })
    expect(await agent.shown()).toMatch(
      /:::\n\n:::database\{title=Gear\}\n\| Item \{type=title\} \| Kind \{type=select options="Big, Small"\}.*\n.*\n\| \*\*Tent\*\* \| Big \| 2.5 \|\n\| Cup \| Small \| {2}\|\n:::$/,
    )
  })

  test('reads filter, sort and page', async () => {
    const { agent, rows, host } = await tasksIn(store, [...TYPES, on('updateRow', { target: 'Bus', values: FULL })])
    const names = async (filter, sort = []) => (await rows({ filter, sort })).map((row) => row.split('/')[0]).join()
    const expected = {
      'Status = Todo': 'Ferry,Hut',
      'status != "Todo"': 'Bus',
      'Cost > 3': 'Ferry',
      'Cost <= 3': 'Bus',
      'Cost =': 'Hut',
      'Name contains RR': 'Ferry',
      'Tags = a': 'Bus',
      'checkbox = false': 'Ferry,Hut',
      'date < 2027-04-01T00:00:00Z': 'Bus',
      'person = bo': 'Bus',
    }
    for (const [filter, found] of Object.entries(expected)) expect(await names([filter]), filter).toBe(found)
    expect([await names([], ['Cost']), await names([], ['-Cost']), await names([], ['-Status', 'Name'])]).toEqual([
      'Bus,Ferry,Hut',
      'Ferry,Bus,Hut',
      'Bus,Ferry,Hut',
    ])
    expect((await agent.refusal('doc_read', { target: 'Tasks', filter: ['Status = Nope'] })).allowed).toEqual([
      'Todo',
      'Done',
    ])
    const first = await agent.read({ target: 'Tasks', filter: ['Status = Todo'], limit: 1 })
    await agent.run(on('updateRow', { target: 'Ferry', values: { Status: 'Done' } }))
    const second = await (await host()).read({ cursor: nextOf(first) })
    expect([first, second, nextOf(second)]).toEqual([
      expect.stringMatching(/1-1\/2.*\| Name .*\| Ferry /s),
      expect.stringMatching(/\| Name .*\| Hut /s),
      undefined,
    ])
    expect(
      (await agent.refused({ op: 'block.replace', target: /\[#(\w+)\] :::/.exec(second)[1], content: second })).message,
    ).toContain('filtered')
  })

  test("someone's change to another cell is no conflict, and one to the same cell is", async () => {
    const { agent, host, rows } = await tasksIn(store)
    const target = await agent.id('Ferry')
    await (await host()).run(on('updateRow', { target: 'Ferry', values: { Cost: 13 } }))
    await expect
      .poll(() =>
        agent
          .call('doc_describe')
          .then(() => agent.read({ view: 'history' }))
          .then(({ changes }) => changes.length),
      )
      .toBe(2)
    await agent.run(on('updateRow', { target, values: { Status: 'Done' } }))
    for (const command of [on('updateRow', { target, values: { Cost: 1 } })])
      expect(await agent.refused(command)).toMatchObject({ code: 'CONFLICT', current: { text: 'Ferry\tDone\t13' } })
    expect((await rows())[0]).toBe('Ferry/Done/13')
  })
})

test('edits to different cells merge with those of a peer who was offline, also beside a new property', async () => {
  const { agent, peer, rows } = await tasksIn('live')
  await peer.settled()
  const offline = new Y.Doc()
  Y.applyUpdate(offline, Y.encodeStateAsUpdate(peer.ydoc))
  const row = offline.getXmlFragment('default').get(1).get(1)
  row.get(0).get(0).insert(5, ' to Hull')
  row.get(2).setAttribute('value', 99)
  await agent.run([
    on('updateRow', { target: 'Ferry', values: { Status: 'Done' } }),
    on('addProperty', { name: 'Note', type: 'text' }),
  ])
  Y.applyUpdate(peer.ydoc, Y.encodeStateAsUpdate(offline))
  await expect.poll(async () => (await rows())[0], { timeout: 10_000 }).toBe('Ferry to Hull/Done/99/')
})

test('a format or a schema that cannot hold a database says so', async () => {
  const server = await startServer('hocuspocus')
  await seeded(server, paragraphs('a'))
  const folder = folderWith({ 'doc.md': 'a\n', 'adf.json': { version: 1, ...paragraphs('a') } })
  for (const agent of [agentIn(folder, {}, 'doc.md'), agentIn(folder, {}, 'adf.json'), liveAgent(server)])
    for (const command of [TASKS, { op: 'page.create', title: 'x' }])
      expect(await agent.refused(command)).toMatchObject({ code: 'COMMAND_UNAVAILABLE', reason: 'schema' })
})

test('as Markdown and HTML it is a table, followed by its pages', async () => {
  const { agent, folder } = await open('Intro')
  await agent.run([
    TASKS,
    on('updateRow', { target: 'Bus', content: 'From the quay.' }),
    { op: 'page.create', title: 'Gear' },
  ])
  for (const name of ['out.md', 'out.html']) {
    const { stderr, status } = runCli(['convert', folder.path(), folder.path(name)])
    expect([status, stderr, folder.text(name)]).toEqual([
      0,
      expect.stringContaining('database'),
      expect.stringMatching(/Tasks.*Status.*Ferry.*Todo.*12.*From the quay.*Gear/s),
    ])
  }
  expect(await agent.shown({ format: 'markdown' })).toContain('Tasks\n\n| Name | Status | Cost |')
  expect(await agent.shown({ format: 'text' })).toContain('Ferry\tTodo\t12')
})

test('a filter tells 007 from 7', async () => {
  const { rows } = await tasksIn(
    'file',
    ['007', '7'].map((Name) => on('addRow', { values: { Name } })),
  )
  expect(await rows({ filter: ['Name = 007'] })).toEqual([expect.stringMatching(/^007/)])
})
