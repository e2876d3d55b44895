import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, test } from 'vitest'
import { doc, li, marked, node, p, ul } from '../support/build.ts'
import { runCli } from '../support/client.ts'
import { CORPUS, lacksCorpus, open } from '../support/stet.ts'
import { documentIn, STORES } from './stores.ts'

const mark = (id, type, userId = 'ann', more = {}) => ({
  type: 'suggestion',
  attrs: { id, type, userId, createdAt: '2031-04-09T08:00:00.000Z', ...more },
})
const flags = (id, type) => ({ suggestionId: id, suggestionType: type, suggestionUserId: 'bob' })
const bold = { markChanges: [{ operation: 'added', markName: 'bold', markAttrs: {} }] }

const TRACKED = doc(
  p(
    'We sail at ',
    marked('six', mark('t1', 'replaceDeletion')),
    marked('ten', mark('t1', 'replaceInsertion')),
    ' ',
    marked('sharp', 'bold', mark('t2', 'markChange', 'ann', bold)),
  ),
  node('paragraph', flags('t3', 'add'), marked('Bring boots.', mark('t3', 'add', 'bob'))),
  ul(node('listItem', flags('t4', 'delete'), p('Hats'))),
  p('End'),
)

describe.each(STORES)("Tiptap's tracked changes in a %s document", (store) => {
  test('are listed as suggestions', async () => {
    expect(await (await documentIn(store, TRACKED)).agent().suggestions()).toMatchObject([
      {
        id: 't1',
        status: 'pending',
        before: 'six',
        after: 'ten',
        userId: 'ann',
        tracked: true,
        diff: 'We sail at [-six-]{+ten+} sharp',
      },
      { id: 't2', before: 'sharp', after: 'sharp' },
      { id: 't3', before: '', after: 'Bring boots.', userId: 'bob' },
      { id: 't4', before: 'Hats', after: '' },
    ])
  })

  test.each([
    ['accept', 'We sail at ten **sharp**\n\nBring boots.\n\nEnd'],
    ['reject', 'We sail at six sharp\n\n- Hats\n\nEnd'],
  ])('%s takes them by id or by author, and can be undone', async (verb, text) => {
    const { agent } = await documentIn(store, TRACKED)
    const [op, before] = [`suggestion.${verb}`, await agent().shown()]
    await agent().run([
      { op, id: 't1' },
      { op, id: 't2' },
      { op, all: true, by: 'bob' },
    ])
    expect([await agent().shown(), await agent().suggestions()]).toEqual([text, []])
    await agent().run({ op: 'history.undo' })
    expect(await agent().shown()).toBe(before)
  })

  test('are left alone by a plain `all`, and new suggestions are still records', async () => {
    const { agent, stored } = await documentIn(store, TRACKED)
    const before = stored()
    await agent().run({ op: 'text.replace', find: 'End', replace: 'Fin' }, { mode: 'suggest' })
    expect(stored()).toBe(before)
    expect((await agent().run({ op: 'suggestion.accept', all: true })).warnings).toEqual([
      expect.stringContaining('"ann" or "bob"'),
    ])
    expect(stored()).toBe(before.replace('End', 'Fin'))
  })

  test('need a person under --review, for a rejection too', async () => {
    const { agent } = await documentIn(store, TRACKED, { review: true })
    expect((await agent().refused({ op: 'suggestion.reject', id: 't1' })).code).toBe('APPROVAL_REQUIRED')
  })
})

test('changes by two authors on one word are decided separately', async () => {
  const { agent } = await open(doc(p('a ', marked('calm ', mark('t1', 'add'), mark('t2', 'delete', 'bob')), 'sea')))
  await agent.run({ op: 'suggestion.reject', id: 't2' })
  expect(await agent.suggestions()).toMatchObject([{ id: 't1', after: 'calm ' }])
  await agent.run({ op: 'suggestion.accept', id: 't1' })
  expect(await agent.nodes()).toEqual([p('a calm sea')])
})

test('one that does not say what was there can only be accepted', async () => {
  const { agent } = await open(doc(ul(li('a'), node('listItem', flags('t1', 'sink'), p('b')))))
  expect((await agent.refused({ op: 'suggestion.reject', id: 't1' })).message).toContain('only its editor')
  await agent.run({ op: 'suggestion.accept', id: 't1' })
  expect(await agent.suggestions()).toEqual([])
})

test('`stet review` lists them, and takes them all only with --by', async () => {
  const { folder, agent } = await open(TRACKED)
  const review = (...flags) => runCli(['review', folder.root, ...flags])
  expect(review('--list').stdout).toContain('t1 in doc.json by ann\nWe sail at [-six-]{+ten+} sharp')
  expect(review('--accept-all')).toMatchObject({ status: 0, stdout: 'Decided on 0; 4 pending.\n' })
  expect(review('--reject', 't3', '--accept-all', '--by', 'ann').stdout).toBe('Decided on 3; 1 pending.\n')
  expect(await agent.shown()).toMatch(/^We sail at ten \*\*sharp\*\*\n\n-/)
})

test.skipIf(lacksCorpus).each(['accept', 'reject'])('a real file of the Manuscripts editor: %s all', async (verb) => {
  const bytes = readFileSync(join(CORPUS, 'json/tracked-deletions-state.json'))
  const { folder, agent } = await open(bytes)
  const text = (json, drops) =>
    drops && /"operation":"delete"/.test(JSON.stringify(json.marks ?? ''))
      ? ''
      : (json.text ?? json.content?.map((child) => text(child, drops)).join('') ?? '')
  const expected = text(folder.json().doc, verb === 'accept')
  expect((await agent.suggestions()).map(({ id }) => id).sort()).toEqual(
    [...new Set(`${bytes}`.match(/MOCK-ID-\d+/g))].sort(),
  )
  await agent.run({ op: `suggestion.${verb}`, all: true, by: '1-mike' })
  expect([text(folder.json().doc), folder.text().includes('MOCK-ID')]).toEqual([expected, false])
  await agent.run({ op: 'history.undo' })
  expect(folder.text()).toBe(`${bytes}`)
})
