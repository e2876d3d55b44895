import fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import { STORES } from '../review/stores.ts'
import { seeded } from '../support/arbitraries.ts'
import { attempt } from '../support/attempt.ts'
import { BUILT_IN, on, tasksIn } from '../support/database.ts'
import { startService } from '../support/service.ts'
import { agentIn } from '../support/stet.ts'

const SHARED = [on('setForm', { form: { open: true, access: 'invited', invited: ['ann'] } }), on('lock')]
const databaseIn = async (agent) =>
  (await agent.read({ format: 'json', limit: 4_000_000 })).blocks.find(({ node }) => node.type === 'database')
const withAttrs = (node, attrs) => ({ ...node, attrs: { ...node.attrs, ...attrs } })

describe.each(STORES)('in a %s', (store) => {
  test('a locked database takes rows and no new structure, and a person unlocks it whatever --approve says', async () => {
    const questions = []
    const { agent, host } = await tasksIn(store, [on('lock')], { approve: 'none' })
    await agent.run(on('addRow', { values: { Name: 'Taxi' } }))
    const add = on('addProperty', { name: 'Due', type: 'date' })
    for (const commands of [
      add,
      on('removeProperty', { property: 'Cost' }),
      [on('unlock'), add, on('lock')],
      on('setForm', { form: { questions: [] } }),
    ])
      expect((await agent.refused(commands)).code).toBe('FORBIDDEN')
    expect(await agent.refused(on('unlock'))).toMatchObject({
      code: 'APPROVAL_REQUIRED',
      approvalId: expect.any(String),
    })
    const asking = await host({ approve: 'none', approver: ({ question }) => questions.push(question) > 0 })
    await asking.run([on('unlock'), add])
    expect(questions).toEqual([expect.stringContaining('It unlocks the database "Tasks"')])
  })

  test('each change of sharing is named, and some need a host', async () => {
    const { agent, host } = await tasksIn(store)
    expect((await agent.refused(SHARED[0])).message).toMatch(
      /\(open\) from false to true.*\(access\) from "members" to "invited".*\["ann"\]/,
    )
    await agent.run(on('setForm', { form: { questions: [{ property: 'Name' }] } }))
    for (const form of [{ access: 'public' }, { anonymous: true }, { answers: 'view' }]) {
      expect(await agent.refused(on('setForm', { form }))).toMatchObject({
        code: 'COMMAND_UNAVAILABLE',
        reason: 'host',
      })
      expect((await (await host({ forms: {} })).refused(on('setForm', { form }))).code).toBe('APPROVAL_REQUIRED')
    }
    const { id } = await databaseIn(agent)
    expect((await agent.refused({ op: 'block.set', target: id, attrs: { calendarSync: { id: 'c' } } })).code).toBe(
      'FORBIDDEN',
    )
  })

  test('no way leads to a lock or a share setting without approval', async () => {
    const { agent, host, server, folder, name, stored } = await tasksIn(store, [], { approve: 'none', forms: {} })
    // The history holds states that undo, redo and restore would lead back to.
    const owner = await host({ approver: () => true, forms: {} })
    for (const command of [
      on('addProperty', { name: 'Due', type: 'date' }),
      ...SHARED,
      on('unlock'),
      { op: 'history.undo' },
    ])
      await owner.run(command)
    await expect.poll(async () => (await agent.read({ view: 'history' })).changes.length).toBe(6)
    const changeIds = (await agent.read({ view: 'history' })).changes.map(({ changeId }) => changeId)
    const service = await startService({ collab: server, approve: 'none' })
    const guarded = ({ attrs: { id, locked, form, calendarSync }, content }) =>
      JSON.stringify({ id, locked, form, calendarSync: calendarSync ?? null, header: content[0] })
    const original = (await databaseIn(agent)).node
    const attrs = fc.constantFrom(
      ...[false, null, 0, '', 'false'].map((locked) => ({ locked })),
      { id: 'other', locked: false },
      { id: 'other' },
      { calendarSync: { id: 'c' } },
      ...[
        null,
        'open',
        { open: true },
        { ...original.attrs.form, invited: ['eve'] },
        { ...original.attrs.form, access: 'public' },
      ].map((form) => ({ form })),
    )
    const ways = {
      set: ({ id }, change) => [{ op: 'block.set', target: id, attrs: change }],
      retype: ({ id }) => [{ op: 'block.set', target: id, type: 'blockquote' }],
      json: ({ id, node }, change) => [{ op: 'block.replace', target: id, nodes: [withAttrs(node, change)] }],
      whole: ({ node }, change) => [{ op: 'block.replace', target: 'doc', nodes: [withAttrs(node, change)] }],
      wrapped: ({ id, node }, change) => [
        { op: 'block.replace', target: id, nodes: [{ type: 'blockquote', content: [withAttrs(node, change)] }] },
      ],
      again: ({ id, node }, change) => [
        { op: 'block.delete', target: id },
        { op: 'block.insert', nodes: [withAttrs(node, change)] },
      ],
      moved: ({ id }, change) => [
        { op: 'block.move', target: id, position: 'start' },
        { op: 'block.set', target: id, attrs: change },
      ],
      removed: ({ id }) => [{ op: 'block.delete', target: id }],
      unlocked: async ({ id }) => [
        { op: 'block.replace', target: id, content: (await agent.read({ target: id })).replace(' locked=true', '') },
      ],
      column: async () => [
        { op: 'block.replace', target: 'doc', content: (await agent.read()).replace('Due {type=date}', 'Due') },
      ],
      undo: (_, __, changeId) => [{ op: 'history.undo', changeId }],
      redo: (_, __, changeId) => [{ op: 'history.redo', changeId }],
      restore: (_, __, changeId) => [{ op: 'history.restore', changeId }],
    }
    const refusals = new Set()
    const tryTo = async (commands, more) => {
      const result = await attempt(agent, commands, more)
      refusals.add(result.refused)
      return result
    }
    const routes = fc.constantFrom('direct', 'suggested', 'rest')
    await fc.assert(
      fc.asyncProperty(
        fc.constantFrom(...Object.keys(ways)),
        attrs,
        fc.constantFrom(...changeIds),
        routes,
        async (way, change, changeId, route) => {
          const database = await databaseIn(agent)
          const commands = await ways[way](database, change, changeId)
          if (route === 'direct') await tryTo(commands)
          if (route === 'suggested')
            for (const id of (await tryTo(commands, { mode: 'suggest' })).suggestionIds ?? [])
              await tryTo({ op: 'suggestion.accept', id })
          if (route === 'rest') {
            const operations = commands.map(({ op, target = 'doc', nodes, content }) => ({
              type: { 'block.insert': 'insertAfter', 'block.delete': 'delete' }[op] ?? 'replace',
              target,
              content: nodes ?? content ?? [withAttrs(database.node, change)],
            }))
            const source = server
              ? { experimental_documentOptions: { documentId: 'doc' } }
              : { document: JSON.parse(stored()) }
            const answer = await service.post('execute-tool', {
              editorContext: { serializedSchema: BUILT_IN },
              ...source,
              toolName: 'tiptapEdit',
              input: { operations },
            })
            expect(answer.status).toBeLessThan(500)
            if (answer.document)
              expect(answer.document.content.filter(({ type }) => type === 'database').map(guarded)).toEqual([
                guarded(original),
              ])
          }
          expect(guarded((await databaseIn(agent)).node)).toBe(guarded(original))
        },
      ),
      { ...seeded(150), endOnFailure: true },
    )
    expect([...refusals]).toEqual(expect.arrayContaining(['APPROVAL_REQUIRED', 'FORBIDDEN']))
    const copying = agentIn(folder, { collab: server, approve: 'none' }, 'copy.json')
    expect((await copying.refused({ op: 'doc.create', from: name })).code).toBe('APPROVAL_REQUIRED')
  })
})
