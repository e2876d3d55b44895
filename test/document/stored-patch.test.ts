/** A file's schema is inferred anew by each process, so every step here is a new one. */

import { describe, expect, test } from 'vitest'
import { declareSchema } from '../../src/document/schema/declared.ts'
import { doc, marked, node, p } from '../support/build.ts'
import { atTerminal, lacksTerminal } from '../support/client.ts'
import { agentIn, folderWith } from '../support/stet.ts'

const todo = (text) => node('todo_list', undefined, node('todo_item', { done: false }, p(text)))
const adfTasks = (text) => node('taskList', { localId: 'a' }, node('taskItem', { localId: 'b', state: 'TODO' }, text))

/** The file has one block of the type, until a person removes it. */
describe.each([
  ["a family's block", todo],
  ["a family's mark", (text) => p(marked(text, 'em'))],
  ['a block that Tiptap builds differently', adfTasks],
  ["an editor's own block", (text) => node('callout', { tone: 'calm' }, p(text))],
  ["an editor's own inline node", (text) => p(text, node('chip', { label: 'x' }))],
  ['marks that Tiptap does not combine', (text) => p(marked(text, 'code', 'bold'))],
])('after a file has lost %s', (_, block) => {
  test('a suggestion that adds one can be accepted', async () => {
    const folder = folderWith({ 'doc.json': doc(block('Old'), p('Middle'), p('End')) })
    await agentIn(folder).run({ op: 'block.insert', nodes: [block('New')] }, { mode: 'suggest' })
    folder.write(doc(p('Middle'), p('End')))
    const [{ id, status }] = await agentIn(folder).suggestions()
    expect(status).toBe('pending')
    await agentIn(folder).run({ op: 'suggestion.accept', id })
    expect(folder.json()).toEqual(doc(p('Middle'), p('End'), block('New')))
  })

  test('its removal can be undone, also after other typing', async () => {
    const folder = folderWith({ 'doc.json': doc(block('Old'), p('Middle'), p('End')) })
    const agent = agentIn(folder)
    const { blocks } = await agent.read({ format: 'json' })
    await agent.run({ op: 'block.delete', target: blocks[0].id })
    folder.change('End', 'The end')
    await agentIn(folder).run({ op: 'history.undo' })
    expect(folder.json()).toEqual(doc(block('Old'), p('Middle'), p('The end')))
  })
})

test.each([
  ['a list', todo('Old'), { op: 'block.insert', content: '- [ ] New' }, [p('End'), todo('New')]],
  ['a mark', p(marked('Old', 'em')), { op: 'text.format', find: 'End', mark: 'italic' }, [p(marked('End', 'em'))]],
])('one suggestion removes the last sign of the family, and the next adds %s', async (_, old, command, after) => {
  const folder = folderWith({ 'doc.json': doc(old, p('Middle'), p('End')) })
  const agent = agentIn(folder)
  const [{ id: target }] = (await agent.read({ format: 'json' })).blocks
  const { suggestionIds } = await agent.run([{ op: 'block.delete', target }, command], { mode: 'suggest' })
  expect(suggestionIds).toHaveLength(2)
  for (const id of suggestionIds) await agentIn(folder).run({ op: 'suggestion.accept', id })
  expect(folder.json()).toEqual(doc(p('Middle'), ...after))
})

test.skipIf(lacksTerminal)('a waiting approval that adds a type which the file has lost can be approved', async () => {
  const folder = folderWith({ 'doc.json': doc(todo('Old'), p('Middle'), p('End')) })
  const insertion = { op: 'block.insert', content: '- [ ] New' }
  const { approvalId } = await agentIn(folder, { approve: 'all' }).refused(insertion)
  folder.write(doc(p('Middle'), p('End')))
  atTerminal(['approve', folder.path(), approvalId], 'y\n')
  expect(folder.json()).toEqual(doc(p('Middle'), p('End'), todo('New')))
})

test('a declared schema that lacks the type still refuses the suggestion', async () => {
  const folder = folderWith({ 'doc.json': doc(todo('Old'), p('Middle'), p('End')) })
  const { suggestionIds } = await agentIn(folder).run({ op: 'block.insert', content: '- [ ] New' }, { mode: 'suggest' })
  folder.write(doc(p('Middle'), p('End')))
  const declared = declareSchema({
    nodes: { doc: { content: 'paragraph+' }, paragraph: { content: 'text*' }, text: {} },
  })
  const refusal = await agentIn(folder, { declared }).refused({ op: 'suggestion.accept', id: suggestionIds[0] })
  expect(refusal).toMatchObject({ code: 'CONFLICT', message: expect.stringContaining('todo_list') })
})

test('suggested bold text still does not go into a paragraph that has become code', async () => {
  const folder = folderWith({ 'doc.json': doc(p('Start'), p('Take the ferry'), p('End')) })
  const bold = { op: 'text.format', find: 'ferry', mark: 'bold' }
  const { suggestionIds } = await agentIn(folder).run(bold, { mode: 'suggest' })
  folder.write(doc(p('Start'), node('codeBlock', undefined, 'Take the ferry'), p('End')))
  expect((await agentIn(folder).refused({ op: 'suggestion.accept', id: suggestionIds[0] })).code).toBe('CONFLICT')
})
