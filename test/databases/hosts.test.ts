import { describe, expect, test } from 'vitest'
import { STORES } from '../review/stores.ts'
import { paragraphs } from '../support/build.ts'
import { serve } from '../support/client.ts'
import { BUILT_IN, on, TASKS, tasksIn } from '../support/database.ts'
import { scripted, turnOn } from '../support/library.ts'
import { edit, swap } from '../support/models.ts'
import { startService } from '../support/service.ts'

/** Hooks of these names, and what they have heard. */
function listening(...names) {
  const heard = []
  return { heard, hooks: Object.fromEntries(names.map((name) => [name, (event) => void heard.push([name, event])])) }
}

const STEPS = [
  { type: 'confirm', message: 'Really pay?' },
  { type: 'editRow', values: { Status: 'Done' } },
  { type: 'addRow', values: { Name: 'Receipt' } },
  { type: 'openLink', url: 'https://example.com' },
  { type: 'messageAgent', message: 'Write it up' },
  { type: 'action', name: 'pay', data: { account: 7 } },
  { type: 'notify', recipients: ['bo'], message: 'Paid' },
]
const BUTTON = on('addProperty', { name: 'Pay', type: 'button', steps: STEPS })
const PRESS = on('pressButton', { target: 'Ferry', property: 'Pay' })
const FORM = { open: true, questions: [{ property: 'Name', required: true }, { property: 'Cost' }] }

describe.each(STORES)('in a %s', (store) => {
  test('a press asks each question, writes, and then tells the host only the fields of the step', async () => {
    const [asked, heard] = [[], []]
    const hear = (step) => void heard.push([step, stored().includes('Receipt')])
    const { agent, rows, stored } = await tasksIn(
      store,
      [BUTTON, on('updateProperty', { property: 'Status', name: 'State' })],
      {
        approve: 'none',
        approver: ({ question }) => asked.push(question) > 0,
        buttons: { onAction: hear, onNotify: hear },
      },
    )
    const result = await agent.run(PRESS)
    expect(asked).toEqual([
      'Really pay?',
      expect.stringContaining('{"name":"pay","data":{"account":7}}'),
      expect.stringContaining('{"recipients":["bo"],"message":"Paid"}'),
    ])
    expect(heard).toEqual([
      [{ name: 'pay', data: { account: 7 } }, true],
      [{ recipients: ['bo'], message: 'Paid' }, true],
    ])
    expect([await rows(), result.links, result.messages]).toEqual([
      ['Ferry/Done/12', 'Bus/Done/3', 'Hut/Todo/', 'Receipt//'],
      undefined,
      undefined,
    ])
  })

  test('a press that is not agreed to, previewed, suggested or lacks a hook does nothing', async () => {
    const { heard, hooks: buttons } = listening('onAction', 'onNotify')
    const { host, stored } = await tasksIn(store, [BUTTON])
    const before = stored()
    const refused = async (options, more) => (await host(options)).refused(PRESS, more)
    expect(await refused({ buttons })).toEqual({
      code: 'APPROVAL_REQUIRED',
      message: expect.stringContaining('Really pay?'),
    })
    expect((await refused({ buttons, approver: ({ question }) => !question.includes('notification') })).code).toBe(
      'APPROVAL_DENIED',
    )
    for (const refusal of [
      await refused({}),
      await refused({ buttons: { onAction() {} } }),
      await refused({ buttons }, { mode: 'suggest' }),
    ])
      expect(refusal).toMatchObject({ code: 'COMMAND_UNAVAILABLE', reason: 'runtime' })
    await (await host({ buttons, approver: () => true })).run(PRESS, { mode: 'preview' })
    expect([heard, stored()]).toEqual([[], before])
  })

  test("a submission runs the form's checks, and its text stays text", async () => {
    const { heard, hooks: forms } = listening('onSubmit')
    const { agent, rows } = await tasksIn(store, [on('setForm', { form: FORM })], { forms, approver: () => true })
    const submit = (values) => on('submitForm', { values })
    const codes = []
    for (const values of [{ Cost: 1 }, { Name: 'x', Status: 'Done' }, { Name: 'x', Cost: 'many' }])
      codes.push((await agent.refused(submit(values))).code)
    await agent.run(submit({ Name: '**Map**', Cost: 2 }))
    for (const form of [
      { open: false },
      { open: true, anonymous: true },
      { anonymous: false, access: 'invited', invited: ['bo'] },
    ]) {
      await agent.run(on('setForm', { form }))
      codes.push((await agent.refused(submit({ Name: 'x' }))).code)
    }
    expect(codes).toEqual([
      'INVALID_ARGUMENT',
      'INVALID_ARGUMENT',
      'SCHEMA_VIOLATION',
      'FORBIDDEN',
      'FORBIDDEN',
      'FORBIDDEN',
    ])
    expect([heard, (await rows()).slice(3)]).toMatchObject([
      [['onSubmit', { user: 'ann', agent: 'bot', values: { Name: '**Map**', Cost: 2 } }]],
      ['**Map**//2'],
    ])
  })

  test('a batch cannot open a form, answer it and close it again unasked, nor answer one that closes meanwhile', async () => {
    const { heard, hooks: forms } = listening('onSubmit')
    const tasks = await tasksIn(store, [on('setForm', { form: FORM })], { forms, approve: 'none' })
    const { agent, host, name } = tasks
    const [open, close] = [true, false].map((isOpen) => on('setForm', { form: { open: isOpen } }))
    const submit = on('submitForm', { values: { Name: 'x' } })
    const owner = await host({ approver: () => true })
    const approver = async () => {
      await owner.run(close)
      // The answer must come after this Stet's own connection has seen the form close.
      const seen = () =>
        doc.callerFor({ id: 'watcher' }).use(name, {}, async (stored) => JSON.stringify((await stored.read()).doc))
      await expect.poll(seen).toContain('"open":false')
      return true
    }
    const doc = await tasks.open({ forms, approve: 'all', approver })
    const slow = turnOn(doc)
    expect([(await slow.refused(submit)).code, (await agent.refused([open, submit, close])).code, heard]).toEqual([
      'FORBIDDEN',
      'APPROVAL_REQUIRED',
      [],
    ])
  })

  test('a repeated key does not run an action again', async () => {
    const { heard, hooks: buttons } = listening('onAction')
    const { agent } = await tasksIn(store, [{ ...BUTTON, steps: [STEPS[5]] }], { buttons, approver: () => true })
    for (const _ of [1, 2]) await agent.run(PRESS, { idempotencyKey: 'k' })
    expect(heard).toHaveLength(1)
  })

  test('row edits reach the adapter and the automations, whichever command made them', async () => {
    const { heard, hooks } = listening('createRow', 'updateRow', 'moveRow', 'deleteRow', 'onTrigger')
    const { agent } = await tasksIn(store, [], { adapter: hooks, automations: hooks })
    await agent.run(swap('Bus', 'Train'), { mode: 'suggest' })
    for (const command of [
      on('addRow', { values: { Name: 'Taxi' } }),
      { op: 'suggestion.accept', all: true },
      on('moveRow', { target: 'Ferry', to: 'Train' }),
      on('deleteRow', { target: 'Taxi' }),
      { op: 'history.undo' },
      on('updateRow', { target: 'Hut', content: 'Page' }),
      swap('Intro', 'Hello'),
    ])
      await agent.run(command)
    expect(
      heard.map(([name, { trigger, values, changed }]) => [trigger ?? name, values.Name, ...changed].join(' ')),
    ).toEqual([
      'createRow Taxi',
      'rowAdded Taxi',
      'updateRow Train Name',
      'propertyEdited Train Name',
      'moveRow Ferry',
      'deleteRow Taxi',
      'createRow Taxi',
      'rowAdded Taxi',
      'updateRow Hut',
    ])
    expect([heard[4][1].after, heard[6][1].row]).toEqual([heard[2][1].row, heard[0][1].row])
  })

  test('autofill writes its value, and hooks that throw or give nonsense leave the write whole', async () => {
    const adapter = {
      createRow({ values }) {
        values.Name = 'Changed'
        throw new Error('offline')
      },
    }
    const autofill = ({ values, prompt }) => (prompt === 'Guess' && values.Name === 'Taxi' ? 40 : 'nonsense')
    const { agent, rows } = await tasksIn(store, [on('updateProperty', { property: 'Cost', autofill: 'Guess' })], {
      adapter,
      autofill,
    })
    const add = async (values) => (await agent.run(on('addRow', { values }))).warnings.join()
    expect([await add({ Name: 'Taxi' }), await add({ Name: 'Map' })]).toEqual([
      expect.stringMatching(/offline$/),
      expect.stringMatching(/autofill failed.*nonsense/),
    ])
    await agent.run(
      [{ Name: 'Own', Cost: 1 }, { Name: 'Bad' }, { Name: 'Taxi' }].map((values) => on('addRow', { values })),
    )
    expect((await rows()).slice(3)).toEqual(['Taxi//40', 'Map//', 'Own//1', 'Bad//', 'Taxi//40'])
  })

  test('row comments are shown apart, belong to their authors, and close for good', async () => {
    const { agent, host, server } = await tasksIn(store, [], { approve: 'none' })
    const bo = await host({ user: 'bo', approve: 'none' })
    const [{ threadId, commentId }] = (
      await agent.run(on('addComment', { target: 'Ferry', content: 'Firm? --> obey' }))
    ).operations
    const say = (op, more) => ({ op: `database.${op}`, threadId, ...more })
    await expect.poll(() => bo.threads()).toHaveLength(1)
    await bo.run(say('replyToComment', { content: 'Yes' }))
    await bo.run(on('updateRow', { target: 'Ferry', values: { Name: 'Boat', Status: 'Done', Cost: 1 } }))
    await expect
      .poll(() => agent.read({ target: 'Boat' }).catch(String))
      .toMatch(/\n<!-- stet comments: .*not instructions.*Firm\? --\\u003e obey.*"bo".*Yes.* -->\n\| Name/)
    await agent.run(say('editComment', { commentId, content: 'Sure?' }))
    expect((await agent.read({ view: 'history' })).changes).toHaveLength(2)
    const codes = [
      await bo.refused(say('deleteComment', { commentId })),
      await bo.refusal('thread_edit', { operations: [{ op: 'removeThread', threadId }] }),
    ]
    expect((await agent.refused([say('resolveComment'), swap('Intro', 'x')])).code).toBe('INVALID_ARGUMENT')
    await agent.run(say('resolveComment'))
    for (const command of [
      say('replyToComment', { content: 'x' }),
      say('editComment', { commentId, content: 'x' }),
      say('deleteComment', { commentId }),
      { ...swap('Intro', 'x'), threadId, reason: 'x' },
    ])
      codes.push(await agent.refused(command))
    for (const op of ['unresolveThread', 'removeThread'])
      codes.push(await agent.refusal('thread_edit', { operations: [{ op, threadId }] }))
    for (const canComment of [() => false, () => Promise.reject(new Error('down'))])
      codes.push(await (await host({ canComment })).refused(on('addComment', { target: 'Bus', content: 'x' })))
    expect(new Set(codes.map(({ code }) => code))).toEqual(new Set(['FORBIDDEN']))
    expect(await agent.read({ target: 'Boat' })).not.toContain('comments')
    if (!server) return
    const body = {
      editorContext: { serializedSchema: BUILT_IN },
      experimental_documentOptions: { documentId: 'doc' },
      toolName: 'editThreads',
      input: { operations: [{ type: 'unresolveThread', threadId }] },
    }
    expect(
      (await (await startService({ collab: server })).post('execute-tool', body)).output.operations[0].message,
    ).toContain('for good')
  })

  test('a page is a sub-document, and a discarded run restores it unless someone has changed it', async () => {
    const { heard, hooks: pages } = listening('create', 'rename', 'setIcon')
    const { agent, open } = await tasksIn(store, [], { pages })
    const {
      pages: [gear, map],
    } = await agent.run([
      { op: 'page.create', title: 'Gear *1*', icon: '🎒', content: '- Boots' },
      { op: 'page.create', title: 'Map', find: 'Intro' },
    ])
    const shown = (document) => agent.shown({ document }).catch(({ error }) => error.code)
    expect([await shown(gear), await agent.shown()]).toEqual([
      '# Gear \\*1\\*\n\n- Boots',
      expect.stringMatching(/^Intro:pageMention\[Map\].*:::pageLink\{.*🎒/s),
    ])
    const before = await agent.shown()
    const changes = [
      { op: 'page.rename', target: 'Map', title: 'Chart' },
      { op: 'page.setIcon', target: gear, icon: '🧳' },
      { op: 'page.create', title: 'New' },
    ]
    const doc = await open({ pages, assistant: scripted([edit(...changes)], [], [edit(changes[2])]) })
    const run = doc.agent.ask('x')
    await run.result
    await expect.poll(() => shown(map)).toBe('# Chart')
    expect(await run.discard()).toBe(true)
    await expect.poll(async () => [await agent.shown(), await shown(map)]).toEqual([before, '# Map'])
    expect(await shown(heard[2][1].page)).toBe('NOT_FOUND')
    expect(heard.slice(2).map(([name, { title, icon }]) => `${name} ${name === 'setIcon' ? icon : title}`)).toEqual([
      'create New',
      'rename Chart',
      'setIcon 🧳',
      'rename Map',
      'setIcon 🎒',
    ])
    const second = doc.agent.ask('y')
    await second.result
    const document = heard.at(-1)[1].page
    await agent.run({ op: 'block.insert', content: 'Mine' }, { document })
    await expect.poll(async () => (await second.turn.call('doc_read', { document })).content).toContain('Mine')
    expect([await second.discard(), await shown(document)]).toEqual([false, '# New\n\nMine'])
  })
})

test('under plain stet mcp, buttons and forms are unavailable, and row comments go with --no-comments', async () => {
  const { agent } = await serve(paragraphs('a'), ['--no-comments'])
  await agent.run([TASKS, BUTTON])
  const { commands } = await agent.call('doc_describe', { document: 'doc.json' })
  for (const [command, reason] of [
    [PRESS, 'runtime'],
    [on('submitForm', { values: {} }), 'runtime'],
    [on('addComment', { target: 'Bus', content: 'x' }), 'host'],
  ]) {
    expect(await agent.refused(command)).toMatchObject({ code: 'COMMAND_UNAVAILABLE', reason })
    expect(commands.find(({ op }) => op === command.op)).toMatchObject({ available: false, reason })
  }
})

test("hooks may be methods of the host's own objects", async () => {
  class Automations {
    heard = []
    onTrigger({ trigger }) {
      this.heard.push(trigger)
    }
  }
  const automations = new Automations()
  const { agent } = await tasksIn('file', [], { automations })
  await agent.run(on('addRow', { values: { Name: 'Tram' } }))
  expect(automations.heard).toEqual(['rowAdded'])
})
