import { mkdtempSync, readFileSync, realpathSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { Client } from '@modelcontextprotocol/sdk/client/index.js'
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js'

export const local = (path) => fileURLToPath(new URL(path, import.meta.url))
export const STET = [local('../../bin/stet.js'), 'mcp']
export const FILESYSTEM = [local('../../node_modules/@modelcontextprotocol/server-filesystem/dist/index.js')]

export const scratch = realpathSync(mkdtempSync(join(tmpdir(), 'stet-bench-')))
process.on('exit', () => rmSync(scratch, { recursive: true, force: true }))

export const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1]

export async function timed(work) {
  const start = performance.now()
  await work()
  return performance.now() - start
}

/** A pause between measurements, so that none pays for what the one before left the system to do. */
export const settle = (ms = 30) => new Promise((resolve) => setTimeout(resolve, ms))

let servers = 0

/** Starts a server over stdio. `close` gives its peak memory in MiB. */
export async function start(args) {
  const report = join(scratch, `memory-${servers++}`)
  const client = new Client({ name: 'bench', version: '1' })
  const command = ['--require', local('./peak-memory.cjs'), ...args]
  await client.connect(
    new StdioClientTransport({
      command: process.execPath,
      args: command,
      env: { PEAK_FILE: report },
      stderr: 'ignore',
    }),
  )
  return {
    client,
    async call(name, args) {
      const result = await client.callTool({ name, arguments: args }, undefined, { timeout: 600_000 })
      if (result.isError) throw new Error(result.content[0].text)
      return result.content[0].text
    },
    async close() {
      await client.close()
      return Number(readFileSync(report, 'utf8')) / 1024
    },
  }
}

/** The id and first words of the first paragraphs of a document, leaving out the one that the edits change. */
export async function firstParagraphs(stet, document, count) {
  const page = await stet.call('doc_read', { document, limit: 300_000 })
  const found = [...page.matchAll(/^\[#(\w+)\] (\w+ \w+ \w+)(?!.*edit\d)/gm)].slice(0, count)
  if (found.length < count) throw new Error('The document is too short')
  return found.map(([, target, find]) => ({ target, find, occurrence: 1 }))
}

export async function comment(stet, document, count) {
  const places = await firstParagraphs(stet, document, count)
  const operations = places.map((place) => ({ op: 'createThread', ...place, content: 'Is this still right?' }))
  await stet.call('thread_edit', { document, operations })
}

const WORDS =
  `the of and a to in is that it was for on are as with they at be this from have or by one had not but what all
were when we there can an your which their said if do will each about how up out them then she many some so these would
harbour ferry morning timetable passenger weather island journey council report budget northern careful although
between because question history describe important together mountain village evening window letter garden`.split(/\s+/)

/** Seeded prose in Tiptap's JSON: headings, lists, and paragraphs with some bold text and links. */
export function prose(blocks) {
  let state = 2026
  const random = (n) => {
    state = (Math.imul(state, 1_664_525) + 1_013_904_223) >>> 0
    return Math.floor((state / 2 ** 32) * n)
  }
  const words = (count) => Array.from({ length: count }, () => WORDS[random(WORDS.length)]).join(' ')
  const sentence = () => `${words(8 + random(10)).replace(/^./, (letter) => letter.toUpperCase())}.`
  const text = (value, marks) => ({ type: 'text', ...(marks && { marks }), text: value })
  const paragraph = (...content) => ({ type: 'paragraph', content })
  const block = (index) => {
    if (index === blocks >> 1) return paragraph(text(`${sentence()} The word edit0 stands here. ${sentence()}`))
    if (index % 20 === 0) return { type: 'heading', attrs: { level: 2 }, content: [text(sentence().slice(0, -1))] }
    if (index % 20 === 13) {
      return {
        type: 'bulletList',
        content: [0, 1, 2].map(() => ({ type: 'listItem', content: [paragraph(text(sentence()))] })),
      }
    }
    if (index % 3 > 0) return paragraph(text(`${sentence()} ${sentence()} ${sentence()}`))
    const mark = index % 2 ? { type: 'bold' } : { type: 'link', attrs: { href: `https://example.com/${index}` } }
    return paragraph(text(`${sentence()} ${words(3)} `), text(words(2), [mark]), text(` ${words(6)}.`))
  }
  return { type: 'doc', content: Array.from({ length: blocks }, (_, index) => block(index)) }
}

/** The seeded prose as hard-wrapped Markdown of about this size. */
export function markdownOf(bytes) {
  const inline = ({ content }) =>
    content
      .map(({ text, marks: [mark] = [] }) =>
        !mark ? text : mark.attrs ? `[${text}](${mark.attrs.href})` : `**${text}**`,
      )
      .join('')
  const block = (node) => {
    if (node.type === 'heading') return `## ${inline(node)}`
    if (node.type === 'bulletList') return node.content.map((item) => `- ${inline(item.content[0])}`).join('\n')
    return inline(node).replace(/(.{60,}?) /g, '$1\n')
  }
  return `${prose(Math.round(bytes / 182))
    .content.map(block)
    .join('\n\n')}\n`
}

const number = (value) => value.toLocaleString('en', { maximumFractionDigits: value < 10 ? 2 : value < 100 ? 1 : 0 })

/** Prints one row of the results, and fails the run if the target is missed. */
export function report(what, ours, peer, unit, target, isSpeedUp = false) {
  const [, bound, goal] = /^([<>]=?) (\S+)$/.exec(target ?? '') ?? []
  const ratio = isSpeedUp ? peer / ours : ours / peer
  const met = { '<': ratio < goal, '<=': ratio <= goal, '>=': ratio >= goal }[bound]
  if (met === false) process.exitCode = 1
  const verdict = bound ? `${target}${met ? '' : ' MISSED'}` : ''
  console.log(`| ${what} | ${number(ours)} ${unit} | ${number(peer)} ${unit} | ${number(ratio)} | ${verdict} |`)
}
