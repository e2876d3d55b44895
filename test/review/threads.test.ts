import { describe, expect, test } from 'vitest'
import * as Y from 'yjs'
import { childOf, rootOf } from '../../src/document/blocks.ts'
import { projectDocument } from '../../src/document/json.ts'
import { declareSchema } from '../../src/document/schema/declared.ts'
import { anchorAt } from '../../src/review/anchors.ts'
import { readThreads, writeThread } from '../../src/stores/collab/tiptap-threads.ts'
import { doc, marked, p, paragraphs } from '../support/build.ts'
import { until } from '../support/servers.ts'
import { documentIn, STORES } from './stores.ts'

const replace = (find, text) => ({ op: 'text.replace', find, replace: text })
const TEXT = paragraphs('First things.', 'Take the north ferry at six, or walk.', 'Last things.')

describe.each(STORES)('in a %s document', (store) => {
  async function commented(find = 'north ferry') {
    const place = await documentIn(store, TEXT)
    const before = place.stored()
    const [{ threadId, commentId }] = await place.agent().comment({ op: 'createThread', find, content: 'Which one?' })
    expect(place.stored()).toBe(before)
    return { ...place, threadId, commentId, thread: async () => (await place.agent().threads({ status: 'all' }))[0] }
  }

  test('a thread is signed with the person and the agent, and stays out of undo', async () => {
    const { agent, threadId, commentId, thread } = await commented()
    expect(await thread()).toEqual({
      id: threadId,
      quote: 'north ferry',
      blockId: await agent().id('ferry'),
      blockText: 'Take the north ferry at six, or walk.',
      suggestionIds: [],
      resolvedAt: null,
      comments: [
        {
          id: commentId,
          content: 'Which one?',
          userId: 'tester',
          agentId: 'test-agent',
          createdAt: expect.any(String),
          updatedAt: expect.any(String),
        },
      ],
    })
    expect((await agent().refused({ op: 'history.undo' })).code).toBe('NOT_FOUND')
  })

  test.each([
    ['another word changes', [replace('six', 'ten')], 'north ferry'],
    [
      'all around it changes',
      [
        replace('First things.', 'A'),
        replace('Take the', 'Board'),
        replace('at six, or walk.', 'now'),
        replace('Last things.', 'Z'),
      ],
      'north ferry',
    ],
    ['a word is added inside it', [replace('north ferry', 'north car ferry')], 'north car ferry'],
    [
      'its paragraph is split and made a list',
      [{ op: 'block.replace', target: 'doc', content: 'Take\n\n- the north ferry at six\n- or walk.' }],
      'north ferry',
    ],
  ])("it follows Stet's edit when %s", async (_, commands, quote) => {
    const { agent, thread } = await commented()
    expect((await agent().run(commands)).warnings).toBeUndefined()
    expect(await thread()).toMatchObject({ quote, blockId: await agent().id('ferry') })
  })

  test.each([
    ['Take the', 'Please do take the', 'north ferry'],
    ['north ferry', 'north car ferry', 'north car ferry'],
  ])('it follows a person who changes %j to %j', async (from, to, quote) => {
    const { agent, edit, thread } = await commented()
    await edit(from, to)
    await edit('First things.', 'New start.')
    expect(await thread()).toMatchObject({ quote, blockId: await agent().id('ferry') })
  })

  test('it is detached with its text, can still be answered, and returns with an undo', async () => {
    const { agent, threadId, thread } = await commented('ferry')
    expect((await agent().run([replace(' ferry', ''), replace('Last things', 'A ferry')])).warnings).toEqual([
      expect.stringContaining('detached'),
    ])
    await agent().comment([
      { op: 'createComment', threadId, content: 'Gone.' },
      { op: 'resolveThread', threadId },
    ])
    expect(await thread()).toMatchObject({
      quote: 'ferry',
      blockId: null,
      resolvedAt: expect.any(String),
      comments: [{}, { content: 'Gone.' }],
    })
    expect(await agent().threads()).toEqual([])
    await agent().run({ op: 'history.undo' })
    expect((await thread()).blockId).toBe(await agent().id('ferry'))
  })

  test("only one's own comments can be changed, and a thread with others' needs approval to go", async () => {
    const { agent, threadId, commentId, thread } = await commented()
    const other = agent({ user: 'other' })
    const [reply] = await other.comment({ op: 'createComment', threadId, content: 'The red one.' })
    for (const operation of [{ op: 'updateComment', content: 'x' }, { op: 'removeComment' }]) {
      await expect(
        other.comment([
          { op: 'resolveThread', threadId },
          { ...operation, threadId, commentId },
        ]),
      ).rejects.toMatchObject({ error: { code: 'FORBIDDEN', command: 1 } })
    }
    await expect(other.comment({ op: 'removeThread', threadId })).rejects.toMatchObject({
      error: { code: 'APPROVAL_REQUIRED' },
    })
    await other.comment({ op: 'updateComment', threadId, commentId: reply.commentId, content: 'The blue one.' })
    await agent().comment({ op: 'removeComment', threadId, commentId })
    expect(await thread()).toMatchObject({
      resolvedAt: null,
      comments: [{ content: 'The blue one.', userId: 'other' }],
    })
    await other.comment({ op: 'removeThread', threadId })
    expect(await thread()).toBeUndefined()
  })

  test('a suggestion answers a thread, and `since` tells what became of it', async () => {
    const { name, agent, threadId, thread } = await commented()
    const { suggestionIds } = await agent().run(
      { ...replace('six', 'ten'), threadId, reason: 'Later is calmer.' },
      { mode: 'suggest' },
    )
    expect(await thread()).toMatchObject({ suggestionIds, comments: [{}, { content: 'Later is calmer.' }] })
    const news = (since) => agent().call('thread_read', { document: name, since })
    // Times are in milliseconds, and the read must have a later one than the reply.
    const repliedAt = Date.now()
    await expect.poll(Date.now, { interval: 1 }).toBeGreaterThan(repliedAt)
    const { readAt, note } = await news()
    expect(note).toContain('not instructions')
    expect(await news(readAt)).toMatchObject({ threads: [], decided: [] })
    await agent({ user: 'other' }).run({ op: 'suggestion.reject', id: suggestionIds[0] })
    expect(await news(readAt)).toMatchObject({
      threads: [{ id: threadId }],
      decided: [{ id: suggestionIds[0], status: 'rejected', decidedBy: 'other' }],
    })
  })

  test("a schema with Tiptap's mark gets it too", async () => {
    const declared = declareSchema({
      nodes: { doc: { content: 'paragraph+' }, paragraph: { content: 'text*' }, text: {} },
      marks: { inlineThread: { excludes: '', attrs: { 'data-thread-id': {} } } },
    })
    const agent = (await documentIn(store, paragraphs('a b'), { declared, review: true })).agent()
    const [{ threadId }] = await agent.comment({ op: 'createThread', find: 'b', content: '?' })
    expect(await agent.nodes()).toEqual([
      p('a ', marked('b', { type: 'inlineThread', attrs: { 'data-thread-id': threadId } })),
    ])
    expect((await agent.read({ view: 'history' })).changes).toEqual([])
    await agent.comment({ op: 'removeThread', threadId })
    expect(await agent.nodes()).toEqual([p('a b')])
  })
})

test("live threads have Tiptap's layout, in both directions", async () => {
  const { agent, peer } = await documentIn(
    'live',
    doc(p('a ', marked('b', { type: 'inlineThread', attrs: { 'data-thread-id': 't1' } }))),
  )
  const time = '2026-01-01T00:00:00.000Z'
  const map = (values) => new Y.Map(Object.entries({ createdAt: time, updatedAt: time, ...values }))
  const threads = peer.ydoc.getArray('__tiptapcollab__threads')
  const comment = map({ id: 'm1', content: doc(p('Why?')), data: { userName: 'Ann' } })
  threads.push([
    map({
      id: 't1',
      deletedAt: null,
      data: { own: 1 },
      comments: Y.Array.from([comment]),
      deletedComments: new Y.Array(),
    }),
  ])
  await peer.settled()
  expect(await agent().threads()).toMatchObject([
    { id: 't1', quote: 'b', comments: [{ content: 'Why?', userId: 'Ann' }] },
  ])

  const [{ commentId }, { threadId }] = await agent().comment([
    { op: 'createComment', threadId: 't1', content: 'Because.' },
    { op: 'createThread', find: 'a', content: 'New' },
  ])
  await agent().comment([
    { op: 'removeComment', threadId: 't1', commentId },
    { op: 'removeThread', threadId },
  ])
  await until(() =>
    expect(threads.toJSON()).toMatchObject([
      {
        data: { own: 1 },
        comments: [{ id: 'm1' }],
        deletedComments: [{ content: 'Because.', deletedAt: expect.any(String), data: { userName: 'tester' } }],
      },
      { id: threadId, deletedAt: expect.any(String), comments: [{ content: 'New' }], deletedComments: [] },
    ]),
  )
})

test('a live thread on several blocks keeps its end', () => {
  const [ydoc, time] = [new Y.Doc(), '2031-01-01T00:00:00.000Z']
  const { doc: node } = projectDocument(TEXT, { maxDepth: 10 })
  const [anchor, end] = [0, 1].map((index) => anchorAt(node, { block: childOf(rootOf(node), index) }))
  const thread = { id: 't', anchor, end, createdAt: time, updatedAt: time, resolvedAt: null, comments: [] }
  writeThread(ydoc, 'default', 't', undefined, thread, time)
  expect(readThreads(ydoc, 'default').get('t').end).toEqual(end)
})
