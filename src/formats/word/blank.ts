/** A Word file with nothing in it, and the content type that goes with each ending. */
import { StetError } from '../../document/errors.ts'
import { splicedParts } from '../bytes.ts'
import { DEFAULT_STYLES } from './built-in-styles.ts'
import { CONTENT_TYPES, type Package, PROLOG, SCHEMAS, WORD_TYPE } from './package.ts'
import { tag } from './xml.ts'
import { EMPTY_ZIP, Zip } from './zip.ts'

const MAIN_TYPES: Record<string, string> = {
  '.docx': `${WORD_TYPE}.document.main+xml`,
  '.dotx': `${WORD_TYPE}.template.main+xml`,
  '.docm': 'application/vnd.ms-word.document.macroEnabled.main+xml',
}

/** Word refuses a file whose content type is not that of its ending. */
export function setEnding(parts: Package, ending: string): void {
  if (ending !== '.docm' && parts.partFor('vbaProject'))
    throw new StetError('INVALID_ARGUMENT', 'The original has macros, so the name of its copy must end in .docm.', {
      argument: 'document',
    })
  parts.add(parts.main, MAIN_TYPES[ending]!, parts.text(parts.main))
}

export function blankFile(): Buffer {
  const w = { 'xmlns:w': `${SCHEMAS}/wordprocessingml/2006/main` }
  const relations = (...targets: [type: string, target: string][]): string =>
    tag(
      'Relationships',
      { xmlns: `${SCHEMAS}/package/2006/relationships` },
      targets
        .map(([type, Target], n) =>
          tag('Relationship', {
            Id: `rId${n + 1}`,
            Type: `${SCHEMAS}/officeDocument/2006/relationships/${type}`,
            Target,
          }),
        )
        .join(''),
    )
  const types = [
    tag('Default', { Extension: 'rels', ContentType: 'application/vnd.openxmlformats-package.relationships+xml' }),
    tag('Default', { Extension: 'xml', ContentType: 'application/xml' }),
    tag('Override', { PartName: '/word/document.xml', ContentType: MAIN_TYPES['.docx'] }),
    ...['styles', 'settings'].map((name) =>
      tag('Override', { PartName: `/word/${name}.xml`, ContentType: `${WORD_TYPE}.${name}+xml` }),
    ),
  ]
  const page =
    '<w:pgSz w:w="12240" w:h="15840"/><w:pgMar w:top="1440" w:right="1440" w:bottom="1440" w:left="1440" w:header="720" w:footer="720" w:gutter="0"/>'
  // Without this, Word opens the file in the mode for those of 2007.
  const mode = tag('w:compatSetting', {
    'w:name': 'compatibilityMode',
    'w:uri': 'http://schemas.microsoft.com/office/word',
    'w:val': 15,
  })
  const parts = {
    [CONTENT_TYPES]: tag('Types', { xmlns: `${SCHEMAS}/package/2006/content-types` }, types.join('')),
    '_rels/.rels': relations(['officeDocument', 'word/document.xml']),
    'word/_rels/document.xml.rels': relations(['styles', 'styles.xml'], ['settings', 'settings.xml']),
    'word/document.xml': tag('w:document', w, `<w:body><w:sectPr>${page}</w:sectPr></w:body>`),
    'word/styles.xml': tag('w:styles', w, DEFAULT_STYLES),
    'word/settings.xml': tag('w:settings', w, tag('w:compat', {}, mode)),
  }
  const contents = new Map(Object.entries(parts).map(([name, xml]) => [name, Buffer.from(PROLOG + xml)]))
  return Buffer.concat(splicedParts(EMPTY_ZIP, new Zip(EMPTY_ZIP).splicesFor(contents)))
}
