import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { writeFileSync } from 'node:fs'
import { createServer } from 'node:http'
import { join } from 'node:path'
import { buildSync } from 'esbuild'
import { chromium } from 'playwright-core'
import { local, median, prose, report, STET, scratch, start, timed } from './support.js'

const BARE = `
import { baseKeymap } from 'prosemirror-commands'
import { keymap } from 'prosemirror-keymap'
import { Schema } from 'prosemirror-model'
import { schema as basic } from 'prosemirror-schema-basic'
import { addListNodes } from 'prosemirror-schema-list'
import { EditorState } from 'prosemirror-state'
import { EditorView } from 'prosemirror-view'

const schema = new Schema({ nodes: addListNodes(basic.spec.nodes, 'paragraph block*', 'block'), marks: basic.spec.marks })
const doc = schema.nodeFromJSON(await (await fetch('/doc.json')).json())
new EditorView(document.body, { state: EditorState.create({ doc, plugins: [keymap(baseKeymap)] }) })`

/** Notes when an editor is there, and the frame that shows it has been painted. */
function watchForEditor() {
  window.ready = new Promise((resolve) => {
    const look = () =>
      document.querySelector('.ProseMirror[contenteditable=true]')
        ? setTimeout(() => resolve(performance.now()))
        : requestAnimationFrame(look)
    requestAnimationFrame(look)
  })
}

export async function page() {
  const [file, json] = [join(scratch, 'page.json'), JSON.stringify(prose(1000))]
  writeFileSync(file, json)
  const files = {
    '/': '<!doctype html><meta charset=utf-8><style>.ProseMirror{white-space:pre-wrap;width:700px}</style><script type=module src=/main.js></script>',
    '/main.js': buildSync({
      stdin: { contents: BARE, resolveDir: local('.') },
      bundle: true,
      minify: true,
      format: 'esm',
      write: false,
    }).outputFiles[0].text,
    '/doc.json': json
      .replaceAll('"bulletList"', '"bullet_list"')
      .replaceAll('"listItem"', '"list_item"')
      .replaceAll('"bold"', '"strong"'),
  }
  const bare = createServer(({ url }, response) =>
    response.setHeader('content-type', url.endsWith('.js') ? 'text/javascript' : 'text/html').end(files[url]),
  )
  await once(bare.listen(0, '127.0.0.1'), 'listening')
  const child = spawn(process.execPath, [STET[0], 'open', file, '--port', '0'], {
    env: { ...process.env, HOME: scratch },
  })
  const urls = [String((await once(child.stdout, 'data'))[0]).trim(), `http://127.0.0.1:${bare.address().port}/`]
  const browser = await chromium.launch({
    executablePath: process.env.CHROMIUM ?? '/usr/bin/chromium',
    args: ['--disable-gpu'],
  })
  const visit = async (url) => {
    const tab = await browser.newPage()
    await tab.addInitScript(watchForEditor)
    await tab.goto(url, { waitUntil: 'commit' })
    return [tab, await tab.evaluate(() => window.ready)]
  }
  const times = [[], []]
  for (let round = 0; round < 15; round++) {
    for (const [index, url] of urls.entries()) {
      const [tab, ms] = await visit(url)
      times[index].push(ms)
      await tab.close()
    }
  }
  report(
    'Page ready, 1,000 blocks, against a bare ProseMirror editor',
    median(times[0]),
    median(times[1]),
    'ms',
    '<= 2',
  )
  const [[tab], stet, delays] = [await visit(urls[0]), await start([...STET, scratch]), []]
  for (let round = 0; round < 15; round++) {
    await stet.call('doc_execute', {
      document: file,
      commands: [{ op: 'text.replace', find: `edit${round}`, replace: `edit${round + 1}` }],
    })
    delays.push(
      await timed(() => tab.waitForFunction((word) => document.body.textContent.includes(word), `edit${round + 1} `)),
    )
  }
  report("Another process's edit shows there, at worst, against a second", Math.max(...delays), 1000, 'ms', '<= 1')
  await Promise.all([browser.close(), stet.close()])
  child.kill()
  bare.close()
}
