/** Results and arguments that save a model a second call. */
import { expect, test } from 'vitest'
import { connect } from '../support/client.ts'
import { TASKS } from '../support/database.ts'
import { markdownFile } from '../support/markdown.ts'
import { swap } from '../support/models.ts'
import { folderWith, open } from '../support/stet.ts'

test('moving a section out from between a pair of HTML tags is warned of', async () => {
  const { agent } = markdownFile('# A\n\n<div>\n\n# B\n\n</div>\n\n# C\n')
  expect((await agent.run({ op: 'section.move', section: 'C', to: 'A', position: 'before' })).warnings).toBeUndefined()
  expect((await agent.run({ op: 'section.move', section: 'A', to: 'B' })).warnings).toEqual([
    expect.stringContaining('<div>'),
  ])
})

test('one section can be proofread, a page at a time, and each finding has its context', async () => {
  const folder = folderWith({
    'doc.md':
      '# A\n\nWe definately go.\n\n# B\n\nThey recieve the implementor today.\n\nIt is seperate from that.\n\n# C\n\nWe definately stay.\n',
  })
  const agent = await connect([folder.root, '--page-size', '500'])
  const first = await agent.call('proofread_check', { document: 'doc.md', section: 'B' })
  const second = await agent.call('proofread_check', { document: 'doc.md', cursor: first.next })
  expect([first, second]).toEqual([
    {
      findings: [expect.objectContaining({ find: 'recieve', context: 'They recieve the implementor today.' })],
      next: expect.any(String),
    },
    { findings: [expect.objectContaining({ find: 'seperate' })] },
  ])
})

test('a fix may quote code that it leaves alone', async () => {
  const { agent, text } = markdownFile('Call `run()` which need time.\n')
  const { results } = await agent.fix([
    { find: 'run() which need', replace: 'run() which needs' },
    { find: 'Call run', replace: 'Call walk' },
  ])
  expect([results[1].error.message, text()]).toEqual([
    expect.stringContaining('text.replace can'),
    'Call `run()` which needs time.\n',
  ])
})

test('suggestions come in the order of their commands, and say where they are', async () => {
  const { agent } = await open('One here.\n\nTwo there.\n\nThree.')
  const { suggestionIds } = await agent.run(
    [{ op: 'block.delete', target: await agent.id('Three') }, swap('Two', '2'), swap('One', '1')],
    { mode: 'suggest' },
  )
  const suggestions = await agent.suggestions()
  expect(suggestionIds.map((id) => suggestions.find((one) => one.id === id).diff)).toEqual(
    [/Three/, /\{\+2\+\} there/, /here/].map((pattern) => expect.stringMatching(pattern)),
  )
})

test('a filter needs no target where there is one database, and a cell takes a task', async () => {
  const { agent } = await open('| a |\n| - |\n| b |')
  await agent.run([TASKS, { op: 'table.setCell', target: await agent.id('b'), columnIndex: 1, content: '- [ ] Swap' }])
  expect(await agent.read({ filter: ['Cost > 3'] })).toMatch(/1-1\/1.*Ferry/s)
  expect(JSON.stringify(await agent.nodes())).toContain('taskItem')
})
