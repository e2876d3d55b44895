import { chmodSync, cpSync, existsSync, readdirSync, readFileSync, renameSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { lacksChromium, newPage, personAt, spawnOpen } from '../support/browser.ts'
import { until } from '../support/servers.ts'
import { agentIn, CORPUS, folderWith, lacksCorpus } from '../support/stet.ts'

test.skipIf(lacksChromium || lacksCorpus)(
  'every sample document of the corpus opens unchanged, and one typed word changes one word',
  { timeout: 240_000 },
  async () => {
    const folder = folderWith()
    for (const part of ['json', 'markdown', 'yjs']) cpSync(join(CORPUS, part), folder.path(part), { recursive: true })
    for (const name of readdirSync(folder.path('yjs')))
      renameSync(folder.path(`yjs/${name}`), folder.path(`yjs/${name}.yjs`))
    const agent = agentIn(folder, { pageSize: 1_000_000 })
    const { documents } = await agent.call('doc_list')
    const { url } = await spawnOpen(folder.root, [], folderWith().root)
    const { page, editor, status } = personAt(await newPage())
    await page.goto(url)
    let typed = 0
    for (const { document, field } of documents) {
      chmodSync(folder.path(document), 0o644)
      const before = readFileSync(folder.path(document))
      const textOf = () => agent.shown({ document, field, format: 'text' })
      const text = await textOf()
      await page.goto(new URL(`/?${new URLSearchParams({ document, ...(field && { field }) })}`, url).href)
      await editor.waitFor()
      // The caret goes between two words.
      const hasWords = await editor.evaluate((element) => {
        element.focus()
        const walker = window.document.createTreeWalker(element, NodeFilter.SHOW_TEXT)
        const offset = () => walker.currentNode.data.search(/(?<=\p{L}) \p{L}/u)
        while (walker.nextNode())
          if (
            offset() > 0 &&
            walker.currentNode.parentElement.isContentEditable &&
            !walker.currentNode.parentElement.closest('pre')
          )
            break
        const isFound =
          walker.currentNode.data !== undefined && offset() > 0 && walker.currentNode.parentElement.isContentEditable
        if (isFound) getSelection().collapse(walker.currentNode, offset() + 1)
        window.document.dispatchEvent(new Event('selectionchange'))
        return new Promise(requestAnimationFrame).then(() => isFound)
      })
      await status('Saved')
      expect([document, readFileSync(folder.path(document)).equals(before)]).toEqual([document, true])
      if (!field) expect(existsSync(folder.path(document.replace(/[^/]+$/, '.stet/$&')))).toBe(false)
      if (!hasWords) continue
      await page.keyboard.insertText('Zyzzyva ')
      await until(async () =>
        expect(await textOf(), `${document}: ${await page.locator('#status').innerText()}`).toContain('Zyzzyva'),
      )
      expect((await textOf()).replace('Zyzzyva ', ''), document).toBe(text)
      if (!document.endsWith('.yjs'))
        expect(folder.text(document).replace('Zyzzyva ', '') === before.toString(), document).toBe(true)
      await status('Saved')
      if (field) folder.write(before, document)
      typed++
    }
    expect(new Set(documents.map(({ document }) => document)).size).toBe(42)
    expect(typed).toBeGreaterThan(30)
  },
)
