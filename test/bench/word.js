import { execFileSync, spawnSync } from 'node:child_process'
import { closeSync, existsSync, fsyncSync, openSync, readFileSync, renameSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { deflateRawSync } from 'node:zlib'
import { DOMParser, XMLSerializer } from '@xmldom/xmldom'
import JSZip from 'jszip'
import { local, median, report, STET, scratch, settle, start, timed } from './support.js'

const CONTRACT = local('../../../shared/corpus/docx/data-processing-agreement.docx')
const [PART, ROUNDS] = ['word/document.xml', 21]

/** The contract with its body repeated to about this size, and a word for each edit, spread through it. */
async function contract(name, bytes, change = (xml) => xml) {
  const zip = await JSZip.loadAsync(readFileSync(CONTRACT))
  const [, head, body, tail] = /^(.*<w:body>)(.*)(<w:sectPr.*)$/s.exec(await zip.file(PART).async('string'))
  const pieces = body.repeat(Math.round(bytes / body.length)).split(/(?<=<w:t xml:space="preserve">)/)
  for (let n = 0; n < ROUNDS; n++)
    pieces[Math.floor(((n + 0.5) * pieces.length) / ROUNDS)] =
      `edit${n}x ${pieces[Math.floor(((n + 0.5) * pieces.length) / ROUNDS)]}`
  const [xml, path] = [head + change(pieces.join('')) + tail, join(scratch, name)]
  writeFileSync(path, await zip.file(PART, xml).generateAsync({ type: 'nodebuffer', compression: 'DEFLATE' }))
  return { path, xml }
}

function writeDurably(path, bytes) {
  const file = openSync(`${path}.tmp`, 'w')
  writeFileSync(file, bytes)
  fsyncSync(file)
  closeSync(file)
  renameSync(`${path}.tmp`, path)
}

async function roundTrip(path, n) {
  const zip = await JSZip.loadAsync(readFileSync(path))
  const dom = new DOMParser().parseFromString(await zip.file(PART).async('string'), 'text/xml')
  const text = Array.from(dom.getElementsByTagName('w:t')).find(({ textContent }) => textContent.includes(`edit${n}x`))
  text.textContent = text.textContent.replace(`edit${n}x`, 'changed')
  zip.file(PART, new XMLSerializer().serializeToString(dom))
  writeDurably(path, await zip.generateAsync({ type: 'nodebuffer', compression: 'DEFLATE' }))
}

async function medianOf(rounds, work) {
  const times = []
  for (let n = 0; n < rounds; n++) {
    times.push(await work(n))
    await settle()
  }
  return median(times)
}

async function measure({ path }) {
  const firstRead = await medianOf(7, async () => {
    const stet = await start([...STET, scratch])
    return timed(() => stet.call('doc_read', { document: path })).finally(() => stet.close())
  })
  const stet = await start([...STET, scratch])
  await stet.call('doc_read', { document: path })
  const edit = await medianOf(ROUNDS, (n) =>
    timed(() =>
      stet.call('doc_execute', {
        document: path,
        mode: 'suggest',
        commands: [{ op: 'text.replace', find: `edit${n}x`, replace: 'changed' }],
      }),
    ),
  )
  const xml = await (await JSZip.loadAsync(readFileSync(path))).file(PART).async('string')
  if (xml.match(/<w:delText[^>]*>edit\d+x</g).length !== ROUNDS) throw new Error('The edits went wrong')
  return { firstRead, edit, memory: await stet.close() }
}

const MAMMOTH = `const start = performance.now()
require('mammoth').extractRawText({ path: process.argv[1] }).then(() => console.log(performance.now() - start))`

export async function word() {
  if (!existsSync(CONTRACT)) return console.log('| Word files were left out: there is no corpus | | | | |')
  const [small, peer, large] = [
    await contract('small.docx', 75e4),
    await contract('peer.docx', 75e4),
    await contract('large.docx', 75e5),
  ]
  const size = `${Math.round(small.xml.length / 1000)} KB`
  const mammoth = await medianOf(7, () =>
    Number(execFileSync(process.execPath, ['-e', MAMMOTH, peer.path], { cwd: local('.') })),
  )
  const floor = await medianOf(ROUNDS, () =>
    timed(() => writeDurably(join(scratch, 'part'), deflateRawSync(small.xml))),
  )
  const dom = await medianOf(ROUNDS, (n) => timed(() => roundTrip(peer.path, n)))
  const [ours, ten] = [await measure(small), await measure(large)]
  const times = large.xml.length / small.xml.length
  report(
    `One tracked word in Word, ${size} of XML, speed-up over JSZip and xmldom`,
    ours.edit,
    dom,
    'ms',
    '>= 10',
    true,
  )
  report('The same, against deflating and writing that part', ours.edit, floor, 'ms', '<= 3')
  report("First read of that file, against mammoth's text", ours.firstRead, mammoth, 'ms', '< 1')
  report('A tracked word at ten times the size, for each tenth', ten.edit / times, ours.edit, 'ms', '<= 1.2')
  report('First read at ten times the size, for each tenth', ten.firstRead / times, ours.firstRead, 'ms', '<= 1.2')
  report('Peak memory at ten times the size', ten.memory, ours.memory, 'MiB', '<= 10')
}

const BOTH = `const mammoth = require('mammoth')
Promise.all(process.argv.slice(1).map((path) => mammoth.extractRawText({ path })))`

export async function compare() {
  if (!existsSync(CONTRACT)) return console.log('| Comparing was left out: there is no corpus | | | | |')
  const run = (status, ...args) =>
    timed(() => {
      if (spawnSync(process.execPath, args, { cwd: local('.'), stdio: 'ignore' }).status !== status)
        throw new Error(`${args} failed`)
    })
  const reworded = (xml) => xml.replace(/edit(\d+)x/g, 'changed$1').replaceAll('promptly', 'at once')
  const paths = [(await contract('old.docx', 16e5)).path, (await contract('new.docx', 16e5, reworded)).path]
  const [ours, peer] = [
    await medianOf(5, () => run(1, STET[0], 'diff', ...paths)),
    await medianOf(5, () => run(0, '-e', BOTH, ...paths)),
  ]
  report("`stet diff` of two 100-page contracts, against mammoth's text of both", ours, peer, 'ms', '< 1')
  const unrelated = (count) => {
    const files = ['a', 'b'].map((letter) => {
      const words = (n) =>
        Array.from({ length: 30 }, (_, i) => letter + ((n * 31 + i * 17) % 5000).toString(36)).join(' ')
      writeFileSync(join(scratch, `${letter}.md`), Array.from({ length: count }, (_, n) => `${words(n)}.\n`).join('\n'))
      return join(scratch, `${letter}.md`)
    })
    return medianOf(3, () => run(1, STET[0], 'diff', ...files))
  }
  const [small, large] = [await unrelated(1000), await unrelated(4000)]
  report('4,000 paragraphs with nothing in common, for each 1,000, against 1,000', large / 4, small, 'ms', '<= 1.2')
}
