import MarkdownIt from 'markdown-it'
import { expect, test } from 'vitest'
import { paragraphs } from '../support/build.ts'
import { repositoryWith } from '../support/git.ts'
import { swap } from '../support/models.ts'
import { agentIn } from '../support/stet.ts'
import { docx, para } from '../support/word.ts'

const FILLER = Array.from({ length: 10 }, (_, n) => `Line ${n}.\n\n`).join('')
const PAGE = `# Trip\n\nWe sail at six,\nfrom the north quay.\n\n${FILLER}Bring boots.\n`
const NAME = 'docs/my trip é.md'

async function withSuggestions(page = PAGE) {
  const repository = repositoryWith({ [NAME]: page })
  repository.git('switch', '-c', 'topic')
  const agent = agentIn(repository.folder, {}, NAME)
  const commands = [
    { ...swap('north', 'south'), reason: 'Ask @bob, see #12 <b>now</b>\n```\n# Shout' },
    { op: 'block.insert', content: '```sh\nls\n```' },
  ]
  await agent.run(commands, { mode: 'suggest' })
  await agent.comment({ op: 'createThread', find: 'boots', content: 'Which, @team/all?' })
  const review = (...flags) => JSON.parse(repository.stet('review', 'docs', '--format', 'github', ...flags).stdout)
  return { ...repository, agent, review }
}

const tokensOf = (body) => new MarkdownIt({ html: true }).parse(body, {})

test('each suggestion block, put in place of its lines, is what accepting it gives', async () => {
  const { review, agent, folder } = await withSuggestions()
  const { event, comments } = review()
  expect([event, comments.map(({ path, side, line }) => [path, side, line])]).toEqual([
    'COMMENT',
    [4, 26, 26].map((line) => [NAME, 'RIGHT', line]),
  ])
  const lines = PAGE.split(/(?<=\n)/)
  for (const { line, start_line: start = line, body } of comments.slice(0, 2).reverse())
    lines.splice(start - 1, line - start + 1, tokensOf(body).find(({ info }) => info === 'suggestion').content)
  await agent.run({ op: 'suggestion.accept', all: true })
  expect(lines.join('')).toBe(folder.text(NAME))
})

test("people's words stay words, and mention nobody", async () => {
  const { comments } = (await withSuggestions()).review()
  const html = new MarkdownIt({ html: true }).render(comments.map(({ body }) => body).join('\n\n'))
  expect(html).not.toMatch(/@\w|#\d|<b>|<h1>/)
  expect([html.match(/<pre>/g).length, html.replaceAll('\u200b', '')]).toEqual([
    2,
    expect.stringContaining('Ask @bob, see #12 &lt;b&gt;'),
  ])
})

test('with --base, what is outside the diff goes into the body', async () => {
  const { review, commit, folder, stet } = await withSuggestions()
  commit()
  expect(review('--base', 'main')).toMatchObject({
    comments: [],
    body: expect.stringMatching(/-from the north quay.\n\+from the south quay.*Which/s),
  })
  folder.change('# Trip', '# Voyage', NAME)
  commit()
  const { comments, body } = review('--base', 'main')
  expect([comments.map(({ line }) => line), body.includes('south'), body.includes('Which')]).toEqual([[4], false, true])
  expect(stet('review', 'docs', '--format', 'github', '--base', 'nowhere')).toMatchObject({
    status: 1,
    stderr: expect.stringContaining('nowhere'),
  })
})

test.each([PAGE, PAGE.replaceAll('\n', '\r\n'), `\ufeff${PAGE.trimEnd()}`])(
  'git applies the patch, which makes what accepting makes: %#',
  async (page) => {
    const { stet, tryGit, folder, agent, git } = await withSuggestions(page)
    folder.write(paragraphs('One'), 'docs/a.json')
    folder.write(await docx(para('One')), 'docs/b.docx')
    for (const name of ['a.json', 'b.docx'])
      await agentIn(folder, {}, `docs/${name}`).run(swap('One', 'Two'), { mode: 'suggest' })
    const { stdout, stderr } = stet('review', 'docs', '--format', 'patch')
    expect([tryGit(['apply', '--whitespace=nowarn'], stdout).stderr, stderr]).toEqual([
      '',
      expect.stringContaining('b.docx cannot be part of a patch'),
    ])
    const patched = folder.text(NAME)
    git('checkout', NAME)
    await agent.run({ op: 'suggestion.accept', all: true })
    expect([patched, folder.json('docs/a.json')]).toEqual([folder.text(NAME), paragraphs('Two')])
  },
)
