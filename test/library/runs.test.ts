import { existsSync } from 'node:fs'
import { describe, expect, test } from 'vitest'
import { AgentTurnOpenError } from '../../src/library/index.ts'
import { paragraphs } from '../support/build.ts'
import { openEditor } from '../support/editor.ts'
import { library, scripted, stetWith } from '../support/library.ts'
import { edit, swap } from '../support/models.ts'
import { seeded, startServer, until } from '../support/servers.ts'
import { agentIn } from '../support/stet.ts'

const TRIP = '# Trip\n\nThe ferry leaves at six.\n\nBring boots.\n'
const withModel = async (steps, options = {}, assistant = {}) => {
  const { model, requests } = scripted(...steps)
  return { requests, ...(await library(TRIP, { assistant: { model, ...assistant }, ...options })) }
}

describe('a run', () => {
  test('holds the turn, and follows up in the same conversation until it ends', async () => {
    const { doc, requests, text } = await withModel([[edit(swap('six', 'ten'))]])
    const run = doc.agent.ask('Later', { selection: { find: 'at six' } })
    expect(() => doc.agent.ask('x')).toThrow(AgentTurnOpenError)
    expect(() => run.followUp('x')).toThrow('still running')
    const first = await run.result
    expect(requests[0].messages[0].content).toMatch(/"at six".*\[#[a-z]{7}\] The ferry leaves at six\..*Later$/s)
    const next = run.followUp('Thanks')
    expect([run.result === next, (await next).changed]).toEqual([true, first.changed])
    expect(requests[2].messages.map(({ role }) => role).join()).toBe('user,assistant,user,assistant,user')
    run.end()
    expect([doc.agent.state.status, text()]).toEqual(['idle', TRIP.replace('six', 'ten')])
    expect(() => run.followUp('x')).toThrow('ended')
  })

  test('stops at the step limit, and keeps the selection from the model if asked', async () => {
    const { doc, requests } = await withModel(Array(5).fill([['doc_read', {}]]), {}, { maxSteps: 2 })
    expect((await doc.agent.ask('x', { context: false, selection: { find: 'six' } }).result).status).toBe('step-limit')
    expect([requests.length, requests[0].messages[0].content]).toEqual([2, 'x'])
  })

  test('checks thinking levels, and needs a model', async () => {
    const { doc, requests } = await withModel([], {}, { thinking: { levels: ['off', 'low'], default: 'low' } })
    expect(() => doc.agent.ask('x', { thinking: 'max' })).toThrow(TypeError)
    await doc.agent.ask('x').result
    expect(requests[0].thinking).toBe('low')
    const bare = await library(TRIP)
    expect(() => bare.doc.agent.ask('x')).toThrow('No model')
  })

  test.each(['a', 'other'])('runs a streamed call once, as it was streamed, if the answer names it %s', async (id) => {
    let steps = 0
    const { doc, text } = await withModel(
      [],
      {},
      {
        async model({ onStream }) {
          if (steps++ > 0) return { content: [] }
          onStream({ type: 'tool_start', index: 0, id: 'a', name: 'doc_execute' })
          onStream({
            type: 'tool_input',
            index: 0,
            json: JSON.stringify(edit({ op: 'block.insert', content: 'Streamed' })[1]),
          })
          expect(text()).toBe(TRIP)
          for (const _ of [1, 2]) onStream({ type: 'tool_end', index: 0 })
          await until(() => expect(text()).toContain('Streamed'))
          return {
            content: [
              { type: 'tool_use', id, name: 'doc_execute', input: edit({ op: 'block.insert', content: 'Final' })[1] },
            ],
          }
        },
      },
    )
    expect([(await doc.agent.ask('x').result).status, text()]).toEqual(['done', `${TRIP}\nStreamed\n`])
  })

  test('can be stopped though the model ignores the signal, also while a person is asked', async () => {
    const asked = { isAsked: false }
    const approver = () => new Promise(() => Object.assign(asked, { isAsked: true }))
    const { doc, text, requests } = await withModel([() => new Promise(() => {}), [edit(swap('six', 'ten'))]], {
      approve: 'all',
      approver,
    })
    const run = doc.agent.ask('x')
    await until(() => expect(requests).toHaveLength(1))
    run.stop()
    expect((await run.result).status).toBe('stopped')
    run.followUp('y')
    await until(() => expect(asked.isAsked).toBe(true))
    run.stop()
    expect([(await run.result).status, text()]).toEqual(['stopped', TRIP])
  })
})

describe('discard', () => {
  test('takes back edits, new documents and renames, in every document', async () => {
    const { doc, folder, text } = await withModel([
      [edit(swap('six', 'ten')), ['doc_execute', { document: 'other.md', commands: [swap('boots', 'hats')] }]],
      [['doc_execute', { document: '*.md', commands: [{ ...swap('Trip', 'Tour'), all: true }] }]],
      [['doc_execute', { document: 'new.md', commands: [{ op: 'doc.create', content: 'New' }] }]],
      [['doc_execute', { document: 'new.md', commands: [swap('New', 'Newer')] }]],
      [edit({ op: 'doc.rename', to: 'moved.md' })],
      [edit(swap('ferry', 'boat'))],
    ])
    folder.write(TRIP, 'other.md')
    const run = doc.agent.ask('x')
    await run.result
    expect([doc.name, folder.text('moved.md'), folder.text('new.md')]).toEqual([
      'moved.md',
      '# Tour\n\nThe boat leaves at ten.\n\nBring boots.\n',
      'Newer\n',
    ])
    expect(await run.discard()).toBe(true)
    expect([
      doc.name,
      text(),
      folder.text('other.md'),
      existsSync(folder.path('new.md')),
      doc.agent.state.status,
    ]).toEqual(['doc.md', TRIP, TRIP, false, 'idle'])
  })

  test('leaves what a person has written over, and says so', async () => {
    const { doc, folder, text } = await withModel([
      [edit(swap('boots', 'hats')), edit(swap('Trip', 'Tour'), swap('six', 'ten'))],
    ])
    const run = doc.agent.ask('x')
    await run.result
    folder.change('ten', 'noon', 'doc.md')
    expect([await run.discard(), text()]).toEqual([false, TRIP.replace('six', 'noon')])
  })

  test('copes with a run that undid its own work', async () => {
    const { doc, text } = await withModel([
      [edit(swap('six', 'ten')), edit({ op: 'history.undo' }), edit(swap('boots', 'hats'))],
    ])
    const run = doc.agent.ask('x')
    await run.result
    expect([await run.discard(), text()]).toEqual([true, TRIP])
  })

  test('follows a rename there and back, and owns up to a comment that stays', async () => {
    const comment = ['thread_edit', { operations: [{ op: 'createThread', find: 'boots', content: 'Why?' }] }]
    const { doc, stet, folder } = await withModel([
      [edit(swap('six', 'ten')), comment, edit({ op: 'doc.rename', to: 'moved.md' })],
    ])
    const run = doc.agent.ask('x')
    expect([(await run.result).changed.length, (await stet.open('moved.md')) === doc]).toEqual([1, true])
    expect([await run.discard(), doc.name]).toEqual([false, 'doc.md'])
    folder.write('Other', 'moved.md')
    expect((await stet.open('moved.md')).name).toBe('moved.md')
  })

  test('withdraws its suggestions', async () => {
    const { doc, folder } = await withModel([[edit(swap('six', 'ten'))]], { review: true })
    const run = doc.agent.ask('x')
    await run.result
    expect(await run.discard()).toBe(true)
    expect(await agentIn(folder, {}, 'doc.md').suggestions()).toMatchObject([{ status: 'rejected' }])
  })

  test("keeps what a person types into a live document during the run, and removes the agent's", async () => {
    const server = await startServer('hocuspocus')
    await seeded(server, paragraphs('The ferry leaves at six.', 'Bring boots.'))
    const person = await openEditor(server, { id: 'ann', name: 'Ann' })
    person.select('at six')
    await until(() => expect(JSON.stringify([...server.ydoc('doc').awareness.states.values()])).toContain('anchor'))
    const typeAfter = async (words, typed) => {
      await until(() => expect(person.text()).toContain(words))
      person.placeCaretAfter(words)
      person.type(typed)
      await until(() => expect(server.ydoc('doc').getXmlFragment('default').toString()).toContain(typed))
    }
    const { model, requests } = scripted(
      [edit(swap('six', 'half past ten'))],
      () => typeAfter('The ferry', ' to Hull').then(() => [edit({ op: 'block.insert', content: 'By the agent.' })]),
      () => typeAfter('boots', ' and hats'),
    )
    const doc = await stetWith({ collab: server.url, assistant: { model } }).open('collab:doc')
    const run = doc.agent.ask('x')
    expect((await run.result).status).toBe('done')
    expect(requests[0].messages[0].content).toContain('"at six"')
    expect(person.text()).toBe('The ferry to Hull leaves at half past ten.\nBring boots and hats.\nBy the agent.')
    expect(await run.discard()).toBe(true)
    await until(() => expect(person.text()).toBe('The ferry to Hull leaves at six.\nBring boots and hats.'))
  })
})
