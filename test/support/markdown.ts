import { existsSync, readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { fromMarkdown } from 'mdast-util-from-markdown'
import { gfmFromMarkdown } from 'mdast-util-gfm'
import { micromark } from 'micromark'
import { gfm, gfmHtml } from 'micromark-extension-gfm'
import { expect } from 'vitest'
import { agentIn, CORPUS, folderWith } from './stet.ts'

const specFile = (name) => (existsSync(CORPUS) ? JSON.parse(readFileSync(join(CORPUS, 'spec', name), 'utf8')) : [])
export const COMMONMARK = specFile('commonmark-0.31.2.json')
export const EXAMPLES = [
  ...COMMONMARK,
  ...specFile('gfm-0.29-extensions.json').map((one) => ({ ...one, example: `gfm-${one.example}` })),
]
export const MARKDOWN_FILES = existsSync(CORPUS) ? readdirSync(join(CORPUS, 'markdown')) : []
/** Every Markdown and MDX file of the corpus, by its path there. */
export const ALL_MARKDOWN_FILES = (existsSync(CORPUS) ? ['markdown', 'sites'] : [])
  .flatMap((folder) => readdirSync(join(CORPUS, folder), { recursive: true }).map((name) => join(folder, name)))
  .filter((path) => /\.(?:md|mdx|markdown)$/.test(path))
  .sort()
export const corpusMarkdown = (name) => readFileSync(join(CORPUS, 'markdown', name), 'utf8')

const trusting = { allowDangerousHtml: true, allowDangerousProtocol: true }
export const renderCommonMark = (text) => micromark(text, trusting)
export const renderGfm = (text) => micromark(text, { ...trusting, extensions: [gfm()], htmlExtensions: [gfmHtml()] })

/** The top-level blocks as an independent parser sees them. */
export const mdastOf = (text) =>
  fromMarkdown(text, { extensions: [gfm()], mdastExtensions: [gfmFromMarkdown()] }).children
export const blocksOf = (text) =>
  mdastOf(text).map((node) => JSON.stringify(node, (key, value) => (key === 'position' ? undefined : value)))

/** What Markdown, or one of its dialects, could take for markup. */
export const AWKWARD = [
  ...'*_`~[]()<>!#|\\&$-+=.:{}^"\'',
  ' ',
  ' ',
  '  ',
  '\t',
  '\n',
  'a',
  'word',
  '1',
  '1.',
  '**',
  '~~',
  '---',
  '```',
  '&amp;',
  '&#35;',
  '<b>',
  '<!--',
  '[x]',
  '[^1]',
  '[ref]',
  '[[a]]',
  '](u)',
  'www.a.b',
  'http://a.b',
  'a@b.c',
  'é',
  '語',
  '😀',
  '\u00a0',
  ':::',
  '[!NOTE]',
  '$$',
  '__init__',
  '*a*',
]

/** Some of those, with no space at either end. */
export const awkwardText = (dice) =>
  dice
    .many(1, 4, () => dice.pick(AWKWARD))
    .join('')
    .trim() || '<*>'

/** A Markdown file, and an agent on it. */
export function markdownFile(content, options = {}, name = 'doc.md') {
  const folder = folderWith({ [name]: content })
  return { name, folder, agent: agentIn(folder, { approve: 'none', ...options }, name), text: () => folder.text(name) }
}

export const replace = (find, text, more) => ({ op: 'text.replace', find, replace: text, ...more })
export const at = (find, command) => async (id) => ({ target: await id(find), ...command })
export const append = (content) => ({ op: 'block.insert', content })

/** Runs a command, checks that a new process reads the same blocks, and that an undo restores every byte. */
export async function edited(before, command, name = 'doc.md') {
  const { agent, text, folder } = markdownFile(before, {}, name)
  const result = await agent.run(typeof command === 'function' ? await command(agent.id, agent) : command)
  const after = text()
  expect(await agent.nodes()).toEqual(await agentIn(folder, {}, name).nodes())
  await agent.run({ op: 'history.undo' })
  expect(text()).toBe(before)
  return { after, result }
}
