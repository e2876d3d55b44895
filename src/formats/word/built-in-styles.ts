/** The styles that Stet adds to a file that needs one, by the names that Word knows them by in every language. */
import { tag, valueTag } from './xml.ts'

const size = (points: number): string => valueTag('w:sz', points * 2) + valueTag('w:szCs', points * 2)
const spacing = (before: number, after: number, line?: number): string =>
  tag('w:spacing', { 'w:before': before, 'w:after': after, 'w:line': line, 'w:lineRule': line && 'auto' })
const [BOLD, MONOSPACE] = ['<w:b/><w:bCs/>', '<w:rFonts w:ascii="Consolas" w:hAnsi="Consolas" w:cs="Consolas"/>']
const [DARK, SHADED] = [valueTag('w:color', '1F3864'), '<w:shd w:val="clear" w:color="auto" w:fill="F2F2F2"/>']
export const border = (side: string, space = 0, width = 4): string =>
  tag(`w:${side}`, { 'w:val': 'single', 'w:sz': width, 'w:space': space, 'w:color': 'A6A6A6' })

export interface BuiltIn {
  readonly name: string
  readonly type: 'paragraph' | 'character' | 'table'
  readonly paragraph?: string
  readonly run?: string
  readonly table?: string
}

const note = (kind: string): BuiltIn[] => [
  { name: `${kind} text`, type: 'paragraph', paragraph: spacing(0, 0, 240), run: size(9) },
  { name: `${kind} reference`, type: 'character', run: valueTag('w:vertAlign', 'superscript') },
]

export const BUILT_IN: readonly BuiltIn[] = [
  ...[18, 14, 12, 11, 11, 11].map(
    (points, level): BuiltIn => ({
      name: `heading ${level + 1}`,
      type: 'paragraph',
      paragraph: `<w:keepNext/><w:keepLines/>${spacing(level === 0 ? 360 : 240, 80)}${valueTag('w:outlineLvl', level)}`,
      run: (level < 4 ? BOLD : '<w:i/><w:iCs/>') + DARK + size(points),
    }),
  ),
  { name: 'Title', type: 'paragraph', paragraph: spacing(0, 240), run: DARK + size(26) },
  { name: 'Subtitle', type: 'paragraph', run: valueTag('w:color', '595959') + size(14) },
  { name: 'caption', type: 'paragraph', run: `<w:i/><w:iCs/>${size(9)}` },
  { name: 'List Paragraph', type: 'paragraph', paragraph: '<w:ind w:left="720"/><w:contextualSpacing/>' },
  {
    name: 'Quote',
    type: 'paragraph',
    paragraph: `<w:pBdr>${border('left', 10, 18)}</w:pBdr><w:ind w:left="432" w:right="432"/>`,
    run: valueTag('w:color', '404040'),
  },
  {
    name: 'Source Code',
    type: 'paragraph',
    paragraph: SHADED + spacing(0, 160, 240),
    run: `${MONOSPACE}<w:noProof/>${size(9.5)}`,
  },
  { name: 'Verbatim Char', type: 'character', run: `${MONOSPACE}<w:noProof/>${size(10)}` },
  { name: 'Hyperlink', type: 'character', run: valueTag('w:color', '0563C1') + valueTag('w:u', 'single') },
  ...note('footnote'),
  {
    name: 'Table Grid',
    type: 'table',
    paragraph: spacing(40, 40, 240),
    table: `<w:tblPr><w:tblBorders>${['top', 'left', 'bottom', 'right', 'insideH', 'insideV'].map((side) => border(side)).join('')}</w:tblBorders><w:tblCellMar><w:left w:w="108" w:type="dxa"/><w:right w:w="108" w:type="dxa"/></w:tblCellMar></w:tblPr><w:tblStylePr w:type="firstRow"><w:rPr>${BOLD}</w:rPr><w:tcPr>${SHADED}</w:tcPr></w:tblStylePr>`,
  },
]

export const idOfBuiltIn = ({ name }: BuiltIn): string => name.replace(/(?:^| )(.)/g, (_, first) => first.toUpperCase())

/** `normal` is the id of the file's default paragraph style. */
export function builtInXml(style: BuiltIn, id: string, normal: string | undefined): string {
  const { name, type, paragraph, run, table = '' } = style
  const isCustom = /Code|Verbatim/.test(name)
  const base =
    type === 'paragraph' && normal
      ? valueTag('w:basedOn', normal) + (/^heading|title/i.test(name) ? valueTag('w:next', normal) : '')
      : ''
  const content = `${valueTag('w:name', name)}${base}<w:qFormat/>${paragraph ? tag('w:pPr', {}, paragraph) : ''}${run ? tag('w:rPr', {}, run) : ''}${table}`
  return tag('w:style', { 'w:type': type, 'w:customStyle': isCustom ? 1 : undefined, 'w:styleId': id }, content)
}

export const DEFAULT_STYLES = `<w:docDefaults><w:rPrDefault><w:rPr><w:rFonts w:ascii="Calibri" w:hAnsi="Calibri" w:cs="Calibri"/>${size(11)}</w:rPr></w:rPrDefault><w:pPrDefault><w:pPr>${spacing(0, 160, 264)}</w:pPr></w:pPrDefault></w:docDefaults><w:style w:type="paragraph" w:default="1" w:styleId="Normal"><w:name w:val="Normal"/><w:qFormat/></w:style>`
