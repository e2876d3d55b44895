/** What the format seam gives a zipped format, beyond the command and review suites that also run on it. */
import { readdirSync, readFileSync } from 'node:fs'
import { expect, test } from 'vitest'
import { convert } from '../../src/engine/convert.ts'
import { Caller } from '../../src/engine/session/caller.ts'
import { Workspace } from '../../src/engine/workspace.ts'
import { documentIn } from '../review/stores.ts'
import { paragraphs } from '../support/build.ts'
import { unzip } from '../support/toy-format.ts'

const edit = { op: 'text.replace', find: 'old', replace: 'new' }

test('review data and uploads go inside the file, and only waiting changes beside it', async () => {
  const { folder, agent } = await documentIn('toy', paragraphs('old'))
  await agent().comment({ op: 'createThread', find: 'old', content: 'Why?' })
  await agent().run(edit, { mode: 'suggest' })
  await agent().run({ op: 'file.uploadFile', data: btoa('Six or ten'), name: 'times.txt' })
  await agent({ approve: 'all' }).refused(edit)
  const parts = unzip(readFileSync(folder.path('doc.toy')))
  const upload = /\((media\/\w+\.txt)\)/.exec(await agent().shown())[1]
  expect([`${parts[upload]}`, JSON.parse(parts['review.json'])]).toMatchObject([
    'Six or ten',
    { threads: { length: 1 }, suggestions: { length: 1 } },
  ])
  expect([readdirSync(folder.root), readdirSync(folder.path('.stet/doc.toy'))]).toEqual([
    ['.stet', 'doc.toy'],
    ['approvals.json', 'journal.jsonl'],
  ])
})

test('an undo restores the bytes', async () => {
  const { folder, agent } = await documentIn('toy', paragraphs('old', 'x'.repeat(10_000)))
  const before = readFileSync(folder.path('doc.toy'))
  await agent().run(edit)
  await agent().run({ op: 'history.undo' })
  expect(readFileSync(folder.path('doc.toy'))).toEqual(before)
})

test('it is listed, searched, edited in a folder, copied and converted', async () => {
  const { folder, agent } = await documentIn('toy', paragraphs('old'))
  await agent().run({ op: 'doc.create', from: 'doc.toy' }, { document: 'copy.md' })
  const caller = new Caller(new Workspace({ roots: [folder.root] }), 'ann', '')
  await convert(caller, { from: folder.path('copy.md'), to: folder.path('back.toy') })
  await agent().run(edit, { document: '.' })
  const { matches } = await agent().call('doc_search', { query: 'new' })
  expect(matches.map(({ document }) => document)).toEqual(['back.toy', 'copy.md', 'doc.toy'])
})
