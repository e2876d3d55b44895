import { spawnSync } from 'node:child_process'
import { existsSync } from 'node:fs'
import { describe, expect, test } from 'vitest'
import { STET } from '../support/client.ts'
import { lacksCorpus } from '../support/stet.ts'
import {
  corpusFile,
  docx,
  faultsIn,
  lacksChecker,
  openWord,
  para,
  partsOf,
  run,
  table,
  tracked,
} from '../support/word.ts'

const SUGGEST = { mode: 'suggest' }
const replace = (find, text, more = {}) => ({ op: 'text.replace', find, replace: text, ...more })
const withoutAuthors = (text) => text.replace(/\{by=[^}]*\}/g, '')

describe('suggestions', () => {
  test('are tracked a word at a time, with the reason as a comment', async () => {
    const { agent, folder } = await openWord(docx(para('Pay within 30 days of the invoice.')), { author: 'Our Firm' })
    const { suggestionIds } = await agent.run(
      replace('within 30 days of the', 'within 45 days of each', { reason: 'Policy' }),
      SUGGEST,
    )
    expect(await agent.shown()).toContain(':del[30]{by="Our Firm"}:ins[45]{by="Our Firm"} days of :del[the]')
    const [thread] = await agent.threads()
    expect(thread).toMatchObject({
      quote: '45',
      suggestionIds: [suggestionIds[0]],
      comments: [{ content: 'Policy', userId: 'Our Firm' }],
    })
    expect(await agent.suggestions()).toMatchObject([
      { id: suggestionIds[0], before: '30', after: '45', reason: 'Policy' },
      { id: suggestionIds[1] },
    ])
    await agent.run([
      { op: 'suggestion.reject', id: suggestionIds[0] },
      { op: 'suggestion.accept', id: suggestionIds[1] },
    ])
    expect(await agent.shown()).toBe('Pay within 30 days of each invoice.')
    expect([(await agent.threads())[0].quote, existsSync(folder.path('doc.docx.stet.json'))]).toEqual(['30', false])
  })

  test('each fix of a proofreading has its own reason', async () => {
    const { agent } = await openWord(docx(para('Teh cat sat on teh matt.')))
    await agent.fix(
      [
        { find: 'matt', replace: 'mat', reason: 'Spelling' },
        { find: 'Teh', replace: 'The', reason: 'Typo' },
      ],
      SUGGEST,
    )
    expect((await agent.suggestions()).map(({ after, reason }) => [after, reason])).toEqual([
      ['The', 'Typo'],
      ['mat', 'Spelling'],
    ])
  })

  test('formatting and styles are tracked, and come back on rejection', async () => {
    const original = para(run('Some words', '<w:i/>'))
    const { agent, body } = await openWord(docx(original))
    await agent.run(
      [
        { op: 'text.format', find: 'Some words', mark: 'bold' },
        { op: 'block.set', target: await agent.id('Some'), attrs: { textAlign: 'center' } },
      ],
      SUGGEST,
    )
    expect(await body()).toMatch(/<w:pPrChange.*<w:rPrChange/)
    await agent.run({ op: 'suggestion.reject', all: true })
    expect(await body()).toBe(original)
  })

  test('a paragraph added at the end leaves nothing when it is rejected, also in Word', async () => {
    const { agent, body } = await openWord(docx(para('Last')))
    await agent.run({ op: 'block.insert', content: '## More' }, SUGGEST)
    expect((await body()).split('</w:p>').map((one) => /<w:rPr><w:ins /.test(one))).toEqual([true, false, false])
    expect(await agent.suggestions()).toHaveLength(1)
    await agent.run({ op: 'suggestion.reject', all: true })
    expect(await body()).toBe(para('Last'))
  })

  test("an edit inside someone's insertion splits it, and one inside its own is simply made", async () => {
    const { agent, body } = await openWord(docx(para(tracked('ins', 'a very late fee'))))
    await agent.run(replace('very', 'rather'), SUGGEST)
    await agent.run(replace('rather', 'fairly'), SUGGEST)
    expect(await body()).toMatch(/<w:ins [^>]*"Ann"[^>]*>(?:(?!<\/w:ins>).)*<w:del /)
    expect(withoutAuthors(await agent.shown())).toBe(':ins[a :del[very]]:ins[fairly]:ins[ late fee]')
    await agent.comment({ op: 'createThread', find: 'late', content: 'How late?' })
    await agent.run({ op: 'suggestion.reject', all: true, by: 'test-agent' })
    expect([withoutAuthors(await agent.shown()), (await agent.threads())[0].quote]).toEqual([
      ':ins[a very late fee]',
      'late',
    ])
  })

  test('a move marks the block that was named, and is one suggestion beside the deletion before it', async () => {
    const { agent } = await openWord(docx(['A', 'B', 'C', 'D', 'End'].map((text) => para(text)).join('')))
    const [a, c, d] = [await agent.id('A'), await agent.id('C'), await agent.id('D')]
    await agent.run(
      [
        { op: 'block.delete', target: c },
        { op: 'block.move', target: await agent.id('B'), through: d, to: a, position: 'before' },
      ],
      SUGGEST,
    )
    expect(await agent.shown({ format: 'text' })).toBe('B\n\nD\n\nA\n\nEnd')
    expect(await agent.shown()).toContain('\n\nA\n\n')
    await agent.run({ op: 'suggestion.reject', all: true })
    const { suggestionIds } = await agent.run(
      { op: 'block.move', target: await agent.id('A'), to: await agent.id('C') },
      SUGGEST,
    )
    await agent.run({ op: 'suggestion.reject', id: suggestionIds[0], reason: 'It belongs first.' })
    expect([await agent.shown(), (await agent.threads())[0].quote]).toEqual(['A\n\nB\n\nC\n\nD\n\nEnd', 'A'])
  })

  test('a column cannot be tracked, and the refusal says what to do', async () => {
    const { agent } = await openWord(docx(table(['a', 'b'])))
    expect((await agent.refused({ op: 'table.addColumn', target: await agent.id('a') }, SUGGEST)).message).toMatch(
      /cannot track.*"apply"/,
    )
  })

  test('an undo takes the comment along, also after later edits', async () => {
    const { agent, bytes } = await openWord(docx(para('One') + para('Two')))
    const { changeId } = await agent.run(replace('One', '1', { reason: 'Shorter' }), SUGGEST)
    await agent.run(replace('Two', '2'))
    await agent.run({ op: 'history.undo', changeId })
    expect(Object.keys(await partsOf(bytes())).join()).not.toContain('comments')
    await agent.run(replace('2', 'Two'))
    await agent.run({ op: 'history.redo', changeId })
    expect([(await partsOf(bytes()))['word/document.xml'].includes('comment'), await agent.threads()]).toEqual([
      false,
      [],
    ])
  })

  test('under --review nothing lands untracked, and a person decides with stet review', async () => {
    const { agent, other, folder } = await openWord(docx(para('One')), { review: true })
    await agent.run(replace('One', 'Two'))
    expect((await agent.refused({ op: 'suggestion.accept', all: true })).code).toBe('APPROVAL_REQUIRED')
    const review = (flag) =>
      spawnSync(process.execPath, [STET, 'review', folder.path('doc.docx'), flag], { encoding: 'utf8' }).stdout
    expect(review('--list')).toContain('[-One-]{+Two+}')
    review('--accept-all')
    expect(await other().shown()).toBe('Two')
  })
})

describe("the owner's settings", () => {
  const withSettings = (settings) => openWord(docx(para(run('One ') + tracked('ins', 'more')), { settings }))
  const protection = (edit, enforcement = 1) =>
    `<w:documentProtection w:edit="${edit}" w:enforcement="${enforcement}"/>`

  test.each(['<w:trackRevisions/>', protection('trackedChanges')])(
    'with %s every edit is tracked',
    async (settings) => {
      const { agent } = await withSettings(settings)
      expect(await agent.run(replace('One', 'Two'))).toMatchObject({
        tracked: true,
        warnings: [expect.stringContaining('Track Changes')],
      })
      expect(await agent.shown()).toContain(':del[One]')
    },
  )

  test.each([
    [protection('readOnly'), [false, false, false]],
    [protection('forms'), [false, false, false]],
    [protection('comments'), [true, false, false]],
    [protection('trackedChanges'), [true, true, false]],
    [protection('readOnly', 0), [true, true, true]],
  ])('%s allows comments, edits and decisions: %j', async (settings, expected) => {
    const { agent } = await withSettings(settings)
    const works = (call) =>
      call.then(
        () => true,
        ({ error }) => error.code !== 'FORBIDDEN',
      )
    const found = [
      await works(agent.comment({ op: 'createThread', find: 'One', content: 'Hm' })),
      await works(agent.run(replace('One', 'Two'))),
      await works(agent.run({ op: 'suggestion.accept', all: true })),
    ]
    expect(found).toEqual(expected)
  })
})

describe('comments', () => {
  test('are made, answered, resolved and removed, and the last takes its parts along', async () => {
    const { agent, other, bytes, original } = await openWord(docx(para('One two three')))
    const [{ threadId, commentId }] = await agent.comment({
      op: 'createThread',
      find: 'two',
      content: 'Why?\n<Really>',
    })
    await other({ author: 'Ben' }).comment([
      { op: 'createComment', threadId, content: 'Because.' },
      { op: 'resolveThread', threadId },
    ])
    await agent.comment({ op: 'updateComment', threadId, commentId, content: 'Why?\n<Truly>' })
    await agent.run(replace('two', 'twenty'))
    expect(await other().threads({ status: 'resolved' })).toMatchObject([
      {
        id: threadId,
        quote: 'twenty',
        comments: [
          { content: 'Why?\n<Truly>', userId: 'test-agent' },
          { content: 'Because.', userId: 'Ben' },
        ],
      },
    ])
    await other({ approve: 'none' }).comment({ op: 'removeThread', threadId })
    await agent.run(replace('twenty', 'two'))
    expect(await partsOf(bytes())).toEqual(await partsOf(original))
  })

  test('survive the deletion of their text, and cannot be in a header', async () => {
    const { agent } = await openWord(docx(para('One') + para('Two'), { header: para('Top') }))
    await agent.comment({ op: 'createThread', find: 'One', content: 'Keep this' })
    expect((await agent.run({ op: 'block.delete', target: await agent.id('One') })).warnings).toEqual([
      expect.stringContaining('detached'),
    ])
    expect(await agent.threads()).toMatchObject([{ blockId: null, comments: [{ content: 'Keep this' }] }])
    await expect(agent.comment({ op: 'createThread', find: 'Top', content: 'No' })).rejects.toThrow(
      'no comments in a header',
    )
  })

  test.skipIf(lacksChecker)("Word's own are read with their replies, and answered", async () => {
    const { agent, folder, original } = await openWord(corpusFile('comment-replies.docx'))
    const threads = await agent.threads()
    expect(threads.map(({ comments }) => comments.length)).toEqual([1, 1, 1, 2])
    await agent.comment(threads.map(({ id }) => ({ op: 'createComment', threadId: id, content: 'Agreed.' })))
    expect((await agent.threads()).map(({ id, quote, comments }) => [id, quote, comments.length])).toEqual(
      threads.map(({ id, quote, comments }) => [id, quote, comments.length + 1]),
    )
    folder.write(original, 'old.docx')
    expect(await faultsIn([folder.path('doc.docx')], folder.path('old.docx'))).toEqual([])
  })
})

describe('doc.clean', () => {
  const ALL = { op: 'doc.clean', remove: ['comments', 'authors', 'properties', 'hiddenText'] }

  test('reports what it removes, warns of pending changes, and is undone', async () => {
    const { agent, other, bytes } = await openWord(
      docx(para(run('Open') + run(' secret', '<w:vanish/>') + tracked('ins', ' new'))),
    )
    await agent.comment({ op: 'createThread', find: 'Open', content: 'Private' })
    const before = bytes()
    expect(await agent.run(ALL)).toMatchObject({
      removed: { comments: 1, authors: ['Ann', 'test-agent'], hiddenText: 1 },
      warnings: [expect.stringContaining('pending (1)')],
    })
    expect(Object.values(await partsOf(bytes())).join()).not.toMatch(/secret|Private|Ann|test-agent/)
    await other().run({ op: 'history.undo' })
    expect(bytes()).toEqual(before)
  })

  test.skipIf(lacksCorpus)('takes the names and properties out of a file from Word', async () => {
    const { agent, other, bytes, original } = await openWord(corpusFile('comment-replies.docx'))
    const { removed } = await agent.run({ op: 'doc.clean', remove: ['authors', 'properties'] })
    expect([removed.authors.length > 0, removed.properties.includes('created')]).toEqual([true, true])
    const xml = Object.values(await partsOf(bytes())).join()
    for (const word of [...removed.authors, 'dcterms:created']) expect(xml).not.toContain(word)
    expect(await agent.threads()).toHaveLength(4)
    await other().run({ op: 'history.undo' })
    expect(bytes()).toEqual(original)
  })
})
