/** Real Chromium on a real `stet open`. */
import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { existsSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { chromium } from 'playwright-core'
import { afterAll, expect, onTestFinished } from 'vitest'
import { connect, STET } from './client.ts'
import { until } from './servers.ts'
import { folderWith, PROJECT } from './stet.ts'

const executablePath = process.env.CHROMIUM ?? '/usr/bin/chromium'
export const lacksChromium = !existsSync(executablePath) && !process.env.STET_REQUIRE_ALL

let launching = null
afterAll(async () => (await launching)?.close())

/** A page in a browser of its own. Any error, violation of the content policy or request elsewhere fails the test. */
export async function newPage(options = {}) {
  launching ??= chromium.launch({ executablePath, args: ['--disable-gpu', '--disable-quic'] })
  const context = await (await launching).newContext({ viewport: { width: 1360, height: 800 }, ...options })
  const [page, faults] = [await context.newPage(), []]
  page.setDefaultTimeout(15_000)
  page.on('pageerror', (error) => faults.push(error.stack))
  page.on('console', (message) => /Content Security|Trusted/.test(message.text()) && faults.push(message.text()))
  page.on('request', (request) => /^(?:http:\/\/127\.0\.0\.1|data:)/.test(request.url()) || faults.push(request.url()))
  page.on('dialog', (dialog) => dialog.accept())
  onTestFinished(async () => {
    await context.close()
    expect(faults).toEqual([])
  })
  return page
}

export async function spawnOpen(file, args, home) {
  const child = spawn(process.execPath, [STET, 'open', file, '--user', 'ann', '--port', '0', ...args], {
    env: { ...process.env, HOME: home, STET_TOKEN: 'secret', STET_API_KEY: 'key' },
    stdio: ['ignore', 'pipe', 'pipe'],
  })
  child.stderr.on('data', (text) => /Error/.test(text) && console.error(new Error(text)))
  const exited = once(child, 'exit')
  const stop = (signal = 'SIGKILL') => child.kill(signal) && exited
  onTestFinished(() => stop())
  const url = String((await once(child.stdout, 'data'))[0]).trim()
  return { url, port: new URL(url).port, stop }
}

/** What a person does in the editor. */
export function personAt(page) {
  const editor = page.locator('.ProseMirror')
  /** Selects these words or, with `collapses`, puts the caret after them. */
  const select = async (words, collapses = false) => {
    await editor.getByText(words).first().waitFor()
    const isSelected = async (element, [wanted, isCaret]) => {
      element.focus()
      const walker = document.createTreeWalker(element, NodeFilter.SHOW_TEXT)
      while (walker.nextNode() && !walker.currentNode.data.includes(wanted));
      const [node, to] = [walker.currentNode, walker.currentNode.data.indexOf(wanted) + wanted.length]
      getSelection().setBaseAndExtent(node, isCaret ? to : to - wanted.length, node, to)
      // The browser's own event comes later, and until then the editor may put its old selection back.
      document.dispatchEvent(new Event('selectionchange'))
      await new Promise(requestAnimationFrame)
      const { focusNode, focusOffset } = getSelection()
      return focusNode?.textContent.slice(0, focusOffset).endsWith(wanted)
    }
    await until(async () => expect(await editor.evaluate(isSelected, [words, collapses]), words).toBe(true))
  }
  return {
    page,
    editor,
    select,
    async typeAfter(words, typed) {
      await select(words, true)
      await page.keyboard.type(typed)
    },
    async press(...keys) {
      for (const key of keys) await page.keyboard.press(key)
    },
    /** `data` has the clipboard's text by its type. */
    paste: (data) =>
      editor.evaluate((element, entries) => {
        const clipboardData = new DataTransfer()
        for (const [type, text] of entries) clipboardData.setData(type, text)
        element.dispatchEvent(new ClipboardEvent('paste', { clipboardData, bubbles: true, cancelable: true }))
      }, Object.entries(data)),
    status: (text) => page.locator('#status', { hasText: new RegExp(`^${text}`) }).waitFor(),
    click: (name) => page.getByRole('button', { name, exact: true }).last().click(),
    shows: (text) => until(async () => expect((await editor.innerText()).replace(/\n+/g, '\n').trim()).toBe(text)),
    /** No serious finding of axe-core. With SHOTS set to a folder, screenshots go there: as it is, and dark on a phone. */
    async check(name) {
      if (process.env.SHOTS) {
        const shoot = (ending) =>
          page.screenshot({ path: join(process.env.SHOTS, name + ending), animations: 'disabled' })
        const size = page.viewportSize()
        await shoot('.png')
        await Promise.all([
          page.setViewportSize({ width: 400, height: 800 }),
          page.emulateMedia({ colorScheme: 'dark' }),
        ])
        await shoot('-phone.png')
        await Promise.all([page.setViewportSize(size), page.emulateMedia({ colorScheme: 'light' })])
      }
      await page.evaluate(readFileSync(join(PROJECT, 'node_modules/axe-core/axe.min.js'), 'utf8'))
      // Contrast is that of the settled colours. Waiting for fades to end would miss one that starts during the scan.
      const { violations } = await page.evaluate(() => {
        const still = new CSSStyleSheet()
        still.replaceSync('* { animation: none !important }')
        document.adoptedStyleSheets.push(still)
        return axe.run({ preload: false }).finally(() => still.replaceSync(''))
      })
      expect(
        violations
          .filter(({ impact }) => /serious|critical/.test(impact))
          .map(({ id, nodes }) => `${id}: ${nodes[0].html} ${nodes[0].failureSummary}`),
      ).toEqual([])
    },
  }
}

export const PNG = Buffer.from(
  'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg==',
  'base64',
)

/** A document in the browser. `agent()` is an MCP client on a Stet in another process. */
export async function opened(
  content,
  args = [],
  { name = typeof content === 'string' ? 'doc.md' : 'doc.json', files = {}, ...options } = {},
) {
  const [folder, home] = [folderWith({ [name]: content, ...files }), folderWith().root]
  const server = await spawnOpen(folder.path(name), args, home)
  const person = personAt(await newPage(options))
  await person.page.goto(server.url)
  await person.editor.waitFor()
  return {
    ...person,
    folder,
    server,
    text: () => folder.text(name),
    saved: (text) => until(() => expect(folder.text(name)).toBe(text)),
    async secondTab() {
      const other = personAt(await newPage())
      await other.page.goto(server.url)
      await other.editor.waitFor()
      return other
    },
    restart: () => spawnOpen(folder.path(name), [...args, '--port', server.port], home),
    agent: (more = []) =>
      connect([folder.root, '--user', 'ann', '--agent', 'Claude', ...more], { document: name, env: { HOME: home } }),
  }
}
