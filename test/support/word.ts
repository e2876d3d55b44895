/** Word files for tests: small ones made from XML, the corpus, and the two checkers that stand in for Word. */
import { execFile, spawnSync } from 'node:child_process'
import { existsSync, readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import JSZip from 'jszip'
import { agentIn, CORPUS, folderWith, lacksCorpus } from './stet.ts'

export const DOCX = join(CORPUS, 'docx')
export const corpusFiles = (folder = '') =>
  existsSync(DOCX) ? readdirSync(join(DOCX, folder)).filter((name) => name.endsWith('.docx')) : []
export const corpusFile = (name) => readFileSync(join(DOCX, name))

const lacks = (program, flag) =>
  (lacksCorpus || spawnSync(program, [flag]).status !== 0) && !process.env.STET_REQUIRE_ALL
export const lacksChecker = lacks('xmllint', '--version')
export const lacksOffice = lacks('soffice', '--version')

const tool = (name, args) =>
  new Promise((resolve, reject) =>
    execFile(join(CORPUS, '../tools', name), args, { maxBuffer: 2 ** 28 }, (error, stdout, stderr) =>
      error && !stdout ? reject(new Error(stderr || error.message)) : resolve(stdout.split('\n').filter(Boolean)),
    ),
  )
export const faultsIn = (paths, original) =>
  tool('docx-check', [...(original ? ['--original', original] : []), ...paths])
export const textsOf = async (paths, decision) =>
  (await tool('docx-check', ['--text', decision, ...paths])).map((line) => JSON.parse(line))
export const inOffice = async (paths, ...flags) =>
  (await tool('docx-open', [...flags, ...paths])).map((line) => JSON.parse(line))

/** The text of each part, by its name. */
export async function partsOf(bytes) {
  const { files } = await JSZip.loadAsync(bytes, { checkCRC32: true })
  return Object.fromEntries(
    await Promise.all(
      Object.values(files)
        .filter(({ dir }) => !dir)
        .map(async (file) => [file.name, await file.async('string')]),
    ),
  )
}

const SCHEMAS = 'http://schemas.openxmlformats.org'
export const W = `xmlns:w="${SCHEMAS}/wordprocessingml/2006/main" xmlns:r="${SCHEMAS}/officeDocument/2006/relationships"`
const ROOTS = { header: 'hdr', footer: 'ftr' }

/** A file with this body. `parts` has the content of others by their kind, such as `styles`, and `files` whole ones by name. */
export function docx(body, parts = {}, files = {}) {
  const relations = (all) =>
    `<Relationships xmlns="${SCHEMAS}/package/2006/relationships">${all.map(([type, target]) => `<Relationship Id="${type}" Type="${SCHEMAS}/officeDocument/2006/relationships/${type}" Target="${target}"/>`).join('')}</Relationships>`
  const kinds = Object.keys(parts)
  const override = (name, type) =>
    `<Override PartName="/word/${name}.xml" ContentType="application/vnd.openxmlformats-officedocument.wordprocessingml.${type}+xml"/>`
  const all = {
    '[Content_Types].xml': `<Types xmlns="${SCHEMAS}/package/2006/content-types"><Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/><Default Extension="xml" ContentType="application/xml"/>${override('document', 'document.main')}${kinds.map((kind) => override(kind, kind)).join('')}</Types>`,
    '_rels/.rels': relations([['officeDocument', 'word/document.xml']]),
    'word/_rels/document.xml.rels': relations(kinds.map((kind) => [kind, `${kind}.xml`])),
    'word/document.xml': `<w:document ${W}><w:body>${body}</w:body></w:document>`,
    ...Object.fromEntries(
      kinds.map((kind) => [
        `word/${kind}.xml`,
        `<w:${ROOTS[kind] ?? kind} ${W}>${parts[kind]}</w:${ROOTS[kind] ?? kind}>`,
      ]),
    ),
    ...files,
  }
  const zip = new JSZip()
  for (const [name, content] of Object.entries(all)) zip.file(name, content, { createFolders: false })
  return zip.generateAsync({ type: 'nodebuffer', compression: 'DEFLATE' })
}

export const run = (text, properties = '') =>
  `<w:r>${properties && `<w:rPr>${properties}</w:rPr>`}<w:t xml:space="preserve">${text}</w:t></w:r>`
/** Content that does not begin with a tag is one run. */
export const para = (content, properties = '') =>
  `<w:p>${properties && `<w:pPr>${properties}</w:pPr>`}${content.startsWith('<') || !content ? content : run(content)}</w:p>`

/** A folder with this file as `doc.docx`, and an agent on it. */
export async function openWord(bytes, options = {}) {
  const original = await bytes
  const folder = folderWith(original ? { 'doc.docx': original } : {})
  const now = () => readFileSync(folder.path('doc.docx'))
  const part = async (name = 'document') => (await partsOf(now()))[name.includes('.') ? name : `word/${name}.xml`]
  return {
    folder,
    original,
    agent: agentIn(folder, options, 'doc.docx'),
    /** An agent that has to read the file anew. */
    other: (more = {}) => agentIn(folder, { ...options, ...more }, 'doc.docx'),
    bytes: now,
    part,
    body: async () => /<w:body>(.*)<\/w:body>/s.exec(await part())[1],
  }
}

export const STYLES = `<w:style w:type="paragraph" w:default="1" w:styleId="Standard"><w:name w:val="Normal"/></w:style><w:style w:type="paragraph" w:styleId="Basis"><w:name w:val="Basis"/><w:pPr><w:outlineLvl w:val="1"/></w:pPr></w:style><w:style w:type="paragraph" w:styleId="berschrift2"><w:name w:val="heading 2"/><w:basedOn w:val="Basis"/></w:style><w:style w:type="paragraph" w:styleId="Hinweis"><w:name w:val="Side Note"/></w:style>`

const level = ([format, text], n) =>
  `<w:lvl w:ilvl="${n}"><w:start w:val="1"/><w:numFmt w:val="${format}"/><w:lvlText w:val="${text}"/></w:lvl>`
/** List 1 counts 1., 1.1 and (a). List 2 is the same, from 7. */
export const NUMBERING = `<w:abstractNum w:abstractNumId="0">${[
  ['decimal', '%1.'],
  ['decimal', '%1.%2'],
  ['lowerLetter', '(%3)'],
]
  .map(level)
  .join(
    '',
  )}</w:abstractNum><w:num w:numId="1"><w:abstractNumId w:val="0"/></w:num><w:num w:numId="2"><w:abstractNumId w:val="0"/><w:lvlOverride w:ilvl="0"><w:startOverride w:val="7"/></w:lvlOverride></w:num>`
export const clause = (text, depth, list = 1) =>
  para(text, `<w:numPr><w:ilvl w:val="${depth}"/><w:numId w:val="${list}"/></w:numPr>`)

const fieldCharacter = (type) => `<w:r><w:fldChar w:fldCharType="${type}"/></w:r>`
export const field = (code, result) =>
  `${fieldCharacter('begin')}<w:r><w:instrText xml:space="preserve"> ${code} </w:instrText></w:r>${fieldCharacter('separate')}${run(result)}${fieldCharacter('end')}`

let lastId = 100
export const tracked = (kind, text, author = 'Ann') =>
  `<w:${kind} w:id="${lastId++}" w:author="${author}" w:date="2026-01-02T03:04:00Z">${run(text).replaceAll('w:t', kind === 'del' ? 'w:delText' : 'w:t')}</w:${kind}>`
export const bookmark = (name, content) =>
  `<w:bookmarkStart w:id="1" w:name="${name}"/>${content}<w:bookmarkEnd w:id="1"/>`
export const table = (...rows) =>
  `<w:tbl><w:tblPr/><w:tblGrid>${'<w:gridCol w:w="3000"/>'.repeat(rows[0].length)}</w:tblGrid>${rows.map((cells) => `<w:tr>${cells.map((text) => `<w:tc><w:tcPr><w:shd w:val="clear" w:fill="EEEEEE"/></w:tcPr>${para(text)}</w:tc>`).join('')}</w:tr>`).join('')}</w:tbl><w:p/>`
