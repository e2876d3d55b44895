import { mkdirSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { firstRead } from './files.js'
import { FILESYSTEM, median, prose, report, STET, scratch, settle, start, timed } from './support.js'

/** The seeded prose as hard-wrapped Markdown of about this size. */
function markdownOf(bytes) {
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

async function opening(megabytes) {
  const path = join(scratch, 'open.md')
  writeFileSync(path, markdownOf(megabytes * 1e6))
  return (await firstRead(`${megabytes} MB of Markdown`, path, true)) / megabytes
}

async function editing() {
  const source = markdownOf(1e6)
  const [ourFile, theirFile] = ['stet.md', 'filesystem.md'].map((name) => join(scratch, name))
  for (const path of [ourFile, theirFile]) writeFileSync(path, source)
  const [stet, filesystem] = [await start([...STET, scratch]), await start([...FILESYSTEM, scratch])]
  await stet.call('doc_read', { document: ourFile })
  const [ours, theirs, rounds] = [[], [], 41]
  for (const times of [ours, theirs]) {
    for (let round = 0; round < rounds; round++) {
      const [find, replace] = [`edit${round}`, `edit${round + 1}`]
      const edit = () =>
        times === ours
          ? stet.call('doc_execute', { document: ourFile, commands: [{ op: 'text.replace', find, replace }] })
          : filesystem.call('edit_file', { path: theirFile, edits: [{ oldText: find, newText: replace }] })
      times.push(await timed(edit))
      await settle()
    }
  }
  if (readFileSync(ourFile, 'utf8') !== source.replace('edit0', `edit${rounds}`))
    throw new Error('The edits went wrong')
  report('One-word edit of Markdown, 1 MB, against edit_file', median(ours), median(theirs), 'ms', '<= 1')
  await Promise.all([stet.close(), filesystem.close()])
}

async function searching(count) {
  const folder = join(scratch, `search-${count}`)
  mkdirSync(folder)
  const page = markdownOf(20_000)
  for (let i = 0; i < count; i++) writeFileSync(join(folder, `${i}.md`), i === count - 1 ? `${page}\nneedle\n` : page)
  const stet = await start([...STET, folder])
  let reports = 0
  const options = { onprogress: () => reports++, timeout: 600_000 }
  const time = await timed(async () => {
    const { content } = await stet.client.callTool(
      { name: 'doc_search', arguments: { query: 'needle' } },
      undefined,
      options,
    )
    if (JSON.parse(content[0].text).matches.length !== 1 || reports < 2) throw new Error('The search went wrong')
  })
  return { time, memory: await stet.close() }
}

export async function markdown() {
  const [small, large] = [await opening(1), await opening(10)]
  report('First read of Markdown per MB, 10 MB against 1 MB', large, small, 'ms', '<= 1.2')
  await editing()
  const [few, many] = [await searching(1000), await searching(4000)]
  report('Search of 4,000 files of 20 KB, against 1,000', many.time, few.time, 'ms')
  report('Peak memory of that search', many.memory, few.memory, 'MiB', '<= 1.5')
}
