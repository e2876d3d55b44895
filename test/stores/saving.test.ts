/** Stet meets a file that another program has emptied, and has not finished writing again. */
import { renameSync, utimesSync } from 'node:fs'
import { expect, test } from 'vitest'
import { paragraphs } from '../support/build.ts'
import { agentIn, folderWith, pretty, saveSlowly } from '../support/stet.ts'

const TEXTS = {
  'doc.md': (word) => `One ${word}\n\nTwo\n`,
  'doc.json': (word) => pretty(paragraphs(`One ${word}`, 'Two')),
}

async function known(name) {
  const folder = folderWith({ [name]: TEXTS[name]('old') })
  const agent = agentIn(folder, { approve: 'none' }, name)
  await agent.run({ op: 'text.replace', find: 'old', replace: 'red' })
  return { folder, agent }
}

test.each(Object.keys(TEXTS).flatMap((name) => [0, 6].map((first) => [name, first])))(
  'an edit of %s waits for a save that has written %i bytes',
  async (name, first) => {
    const { folder, agent } = await known(name)
    saveSlowly(folder.path(name), TEXTS[name]('new'), first)
    await agent.run({ op: 'block.insert', content: 'Zero', position: 'start' })
    expect(await agent.shown({ format: 'text' })).toMatch(/^Zero\s+One new\s+Two\s*$/)
  },
)

test('so does a read, if the program has moved the old file away as a backup', async () => {
  const { folder, agent } = await known('doc.md')
  renameSync(folder.path('doc.md'), folder.path('doc.md~'))
  saveSlowly(folder.path('doc.md'), TEXTS['doc.md']('new'), 6)
  expect(await agent.shown()).toContain('One new')
})

test('an empty file is waited for while it still has the time of its last save', async () => {
  const { folder, agent } = await known('doc.md')
  saveSlowly(folder.path('doc.md'), TEXTS['doc.md']('new'))
  utimesSync(folder.path('doc.md'), 1, 1)
  expect(await agent.shown()).toContain('One new')
})

test('an empty file is waited for by a Stet that has never seen it', async () => {
  const { folder } = await known('doc.md')
  saveSlowly(folder.path('doc.md'), TEXTS['doc.md']('new'))
  expect(await agentIn(folder, {}, 'doc.md').shown()).toContain('One new')
})

test.each([
  ['', 'Zero\n'],
  ['One\n', 'Zero\n\nOne\n'],
])('a file that stays %j is taken as it is, also with a time in the future', async (left, expected) => {
  const { folder, agent } = await known('doc.md')
  folder.write(left, 'doc.md')
  utimesSync(folder.path('doc.md'), 4e9, 4e9)
  await agent.run({ op: 'block.insert', content: 'Zero', position: 'start' })
  expect(folder.text('doc.md')).toBe(expected)
})
