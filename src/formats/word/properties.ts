/** Changing the properties of paragraphs, runs and tables. Word refuses a file that has them out of the schema's order. */
import { childNamed, type Element, outerXml, parseXml, withContent } from './xml.ts'

const names = (list: string): string[] => list.split(/\s+/).map((name) => (name.includes(':') ? name : `w:${name}`))

/** `*` stands for those that are not listed. */
const ORDERS: Record<string, readonly string[]> = {
  'w:rPr':
    names(`ins del moveFrom moveTo rStyle rFonts b bCs i iCs caps smallCaps strike dstrike outline shadow emboss imprint
    noProof snapToGrid vanish webHidden color spacing w kern position sz szCs highlight u effect bdr shd fitText vertAlign rtl * rPrChange`),
  'w:pPr': names(`pStyle keepNext keepLines pageBreakBefore framePr widowControl numPr suppressLineNumbers pBdr shd tabs
    suppressAutoHyphens kinsoku wordWrap overflowPunct topLinePunct autoSpaceDE autoSpaceDN bidi adjustRightInd snapToGrid spacing ind
    contextualSpacing mirrorIndents suppressOverlap jc * rPr sectPr pPrChange`),
  'w:tcPr': names('cnfStyle tcW gridSpan hMerge vMerge * cellIns cellDel cellMerge tcPrChange'),
  'w:trPr': names('* ins del trPrChange'),
  'w:tc': names('tcPr *'),
  'w:tr': names('tblPrEx trPr *'),
  'w:tbl': names('tblPr tblGrid *'),
}

export type Changes = Readonly<Record<string, string | ((old: string) => string)>>

/**
 * The element `name`, given as XML or as '' if there is none, with these children. An empty one is removed, and a
 * function gets the old one. Properties that end up empty give ''.
 */
export function withProperties(xml: string, name: string, changes: Changes): string {
  const element = parseXml(xml || `<${name}/>`)
  const order = ORDERS[name] ?? []
  const rank = (child: string): number => order.indexOf(order.includes(child) ? child : 'w:*')
  const children = element.children.map((child) => ({ name: child.name, xml: outerXml(child) }))
  let isSame = true
  for (const [child, change] of Object.entries(changes)) {
    const old = children.find((one) => one.name === child)
    const now = typeof change === 'string' ? change : change(old?.xml ?? '')
    isSame &&= now === (old?.xml ?? '')
    const index = children.findIndex((one) => rank(one.name) > rank(child))
    if (old) old.xml = now
    else children.splice(index < 0 ? children.length : index, 0, { name: child, xml: now })
  }
  const content = children.map((one) => one.xml).join('')
  return isSame ? xml : content || !name.endsWith('Pr') ? withContent(element, content) : ''
}

export const withoutProperties = (xml: string, name: string, ...children: string[]): string =>
  xml && withProperties(xml, name, Object.fromEntries(children.map((child) => [child, ''])))

export const propertyOf = (xml: string, name: string): Element | undefined =>
  xml.includes(`<${name}`) ? childNamed(parseXml(xml), name) : undefined
