import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { firstParagraphs, median, prose, report, STET, scratch, settle, start, timed } from './support.js'

export async function fixes() {
  const document = 'fixes.json'
  writeFileSync(join(scratch, document), JSON.stringify(prose(10_000), null, 2))
  const stet = await start([...STET, scratch])
  const times = { 1: [], 500: [] }
  for (let round = 0; round < 15; round++) {
    for (const count of [1, 500]) {
      const places = await firstParagraphs(stet, document, count)
      const given = places.map((place) => ({ ...place, replace: place.find.replace(' ', 's ') }))
      let result
      await settle()
      times[count].push(
        await timed(async () => {
          result = await stet.call('proofread_apply', { document, fixes: given })
        }),
      )
      if (JSON.parse(result).results.some(({ success }) => !success)) throw new Error(`The fixes went wrong: ${result}`)
    }
  }
  report('500 fixes in one call, 10,000 blocks, against one', median(times[500]), median(times[1]), 'ms', '<= 10')
  await stet.close()
}
