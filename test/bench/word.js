import { execFileSync } from 'node:child_process'
import { closeSync, existsSync, fsyncSync, openSync, readFileSync, renameSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { deflateRawSync } from 'node:zlib'
import { DOMParser, XMLSerializer } from '@xmldom/xmldom'
import JSZip from 'jszip'
import { local, median, report, STET, scratch, settle, start, timed } from './support.js'

const CONTRACT = local('../../../shared/corpus/docx/data-processing-agreement.docx')
const [PART, ROUNDS] = ['word/document.xml', 21]

/** The contract with its body repeated to about this size, and a word for each edit, spread through it. */
async function contract(name, bytes) {
  const zip = await JSZip.loadAsync(readFileSync(CONTRACT))
  const [, head, body, tail] = /^(.*<w:body>)(.*)(<w:sectPr.*)$/s.exec(await zip.file(PART).async('string'))
  const pieces = body.repeat(Math.round(bytes / body.length)).split(/(?<=<w:t xml:space="preserve">)/)
  for (let n = 0; n < ROUNDS; n++)
    pieces[Math.floor(((n + 0.5) * pieces.length) / ROUNDS)] =
      `edit${n}x ${pieces[Math.floor(((n + 0.5) * pieces.length) / ROUNDS)]}`
  const [xml, path] = [head + pieces.join('') + tail, join(scratch, name)]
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
