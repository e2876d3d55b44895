import { existsSync, readdirSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { countTokens } from 'gpt-tokenizer/encoding/o200k_base'
import { local, prose, report, STET, scratch, start } from './support.js'

const CORPUS = local('../../../shared/corpus/json')

async function measure(stet, documents) {
  const totals = { shorthand: 0, markdown: 0, bare: 0, json: 0, ids: 0 }
  for (const { document, field } of documents) {
    const read = async (format) =>
      (await stet.call('doc_read', { document, field, format, limit: 4_000_000 })).replace(/^(<!-- stet.*\n)+/, '')
    const shorthand = await read('shorthand')
    totals.shorthand += countTokens(shorthand)
    totals.markdown += countTokens(await read('markdown'))
    totals.bare += countTokens(shorthand.replace(/^[ >]*\[#[a-z]{7}\] \n|\[#[a-z]{7}\] /gm, ''))
    totals.json += countTokens(
      JSON.stringify({ type: 'doc', content: JSON.parse(await read('json')).blocks.map(({ node }) => node) }),
    )
    totals.ids += shorthand.match(/\[#[a-z]{7}\] /g).length
  }
  return totals
}

export async function tokens() {
  writeFileSync(join(scratch, 'prose.json'), JSON.stringify(prose(1000)))
  const stet = await start([...STET, join(scratch, 'prose.json'), ...(existsSync(CORPUS) ? [CORPUS] : [])])
  const { tools } = await stet.client.listTools()
  report(
    `Tool list (${tools.length} tools), against the budget for nine`,
    countTokens(JSON.stringify(tools)),
    2800,
    'tokens',
    '<= 1',
  )
  const generated = await measure(stet, [{ document: 'prose.json' }])
  report(
    'Shorthand over Markdown per id, generated prose',
    (generated.shorthand - generated.markdown) / generated.ids,
    6,
    'tokens',
    '<= 1',
  )
  if (existsSync(CORPUS)) {
    const names = readdirSync(CORPUS)
    const corpus = await measure(
      stet,
      JSON.parse(await stet.call('doc_list', {})).documents.filter(({ document }) => names.includes(document)),
    )
    report('Ids in shorthand per id, corpus', (corpus.shorthand - corpus.bare) / corpus.ids, 6, 'tokens', '<= 1')
    report(
      'Shorthand over Markdown per id, corpus (with directives)',
      (corpus.shorthand - corpus.markdown) / corpus.ids,
      6,
      'tokens',
    )
    report('Shorthand against compact JSON, corpus', corpus.shorthand, corpus.json, 'tokens', '<= 0.5')
  } else console.error('The corpus is not here, so its token counts are skipped.')
  await stet.close()
}
