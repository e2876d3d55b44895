/** A Word document in the common form, with every change accepted. */
import { posix } from 'node:path'
import type { Node } from 'prosemirror-model'
import type { Exporting, Numbered } from '../../document/native.ts'
import { attrsOf, createText, keyOf, typeOf } from '../../document/node.ts'
import { isFlatItem } from '../../document/schema/roles.ts'
import { isStory, isUnseen } from '../../document/schema/word.ts'
import { groupAdjacent } from '../../document/sequence.ts'
import { inlineText, readerText } from '../../document/text.ts'
import { atom, container, mark, textblock, textNodes } from '../conversion/common.ts'
import { changesIn } from './changes.ts'
import { decide } from './decide.ts'
import type { WordFile } from './file.ts'
import { isNote, isWrapper, keptOf, markNamed, runPropertiesOf } from './nodes.ts'
import { numbersIn } from './stories.ts'

const MARKS = /^(?:link|bold|italic|strike|underline|superscript|subscript|code|highlight)$/
const levelOf = (item: Node): number => Number(attrsOf(item).listLevel)

class Translator {
  constructor(
    private readonly file: WordFile,
    private readonly numbers: ReadonlyMap<number, Numbered>,
    private readonly options: Exporting,
  ) {}

  lost(what: string, outcome = 'were left out'): [] {
    this.options.warn(`Word's ${what} ${outcome}.`)
    return []
  }

  /** Other formats count from 1. in a list, so any other number is kept as text. */
  private isItem(node: Node): boolean {
    return isFlatItem(node) && /^\d+[.)]$/.test(this.numbers.get(keyOf(node))?.label ?? '1.')
  }

  blocks(nodes: readonly Node[]): Node[] {
    const isAlike = (node: Node, first: Node): boolean =>
      (this.isItem(node) && this.isItem(first)) || (typeOf(node) === 'quote' && typeOf(first) === 'quote')
    return groupAdjacent(nodes, isAlike).flatMap((group) => {
      if (this.isItem(group[0]!)) return this.lists(group)
      return typeOf(group[0]!) === 'quote'
        ? container(
            'blockquote',
            group.flatMap((node) => this.paragraph(node)),
          )
        : this.block(group[0]!)
    })
  }

  private lists(items: readonly Node[]): Node[] {
    const branches = groupAdjacent(items, (item, first) => levelOf(item) > levelOf(first))
    const numberOf = (item: Node): number => Number.parseInt(this.numbers.get(keyOf(item))?.label ?? '', 10)
    let last = Number.NaN
    const goesOn = ([item]: Node[], [first]: Node[]): boolean => {
      const expected = (Number.isNaN(last) ? numberOf(first!) : last) + 1
      const isNext =
        typeOf(item!) === typeOf(first!) && (typeOf(item!) === 'bulletListItem' || numberOf(item!) === expected)
      last = isNext ? numberOf(item!) : Number.NaN
      return isNext
    }
    return groupAdjacent(branches, goesOn).map((list) => {
      const start = numberOf(list[0]![0]!)
      const content = list.map(([item, ...under]) =>
        container('listItem', [textblock('paragraph', this.inline(item!.children)), ...this.lists(under)]),
      )
      return Number.isNaN(start)
        ? container('bulletList', content)
        : container('orderedList', content, { start: start === 1 ? undefined : start })
    })
  }

  private paragraph(node: Node): Node[] {
    const { level, textAlign, style } = attrsOf(node)
    const [label, content] = [this.numbers.get(keyOf(node))?.label, this.inline(node.children)]
    if (label) this.lost('numbers such as 4.2 and (a)', 'are kept as text, and no longer count by themselves')
    if (style && typeOf(node) === 'paragraph' && !/^(?:list paragraph|\w+note text)$/i.test(String(style)))
      this.lost('paragraph styles')
    if (content.length === 0 && keptOf(node).properties?.includes('<w:pBdr><w:bottom'))
      return [container('horizontalRule')]
    const type = typeOf(node) === 'heading' ? 'heading' : 'paragraph'
    return [
      textblock(type, [...textNodes(label ? `${label} ` : ''), ...content], {
        level,
        textAlign: textAlign === 'left' ? undefined : textAlign,
      }),
    ]
  }

  private block(node: Node): Node[] {
    const type = typeOf(node)
    if (type === 'codeBlock') return [textblock(type, textNodes(inlineText(node)))]
    if (node.isTextblock) return this.paragraph(node)
    if (isStory(node) && !isNote(node)) return readerText(node).trim() ? this.lost('headers and footers') : []
    if (type === 'embedded') return this.lost('embedded documents')
    if (type === 'textBox')
      return [...this.lost('text boxes', 'became ordinary paragraphs'), ...this.blocks(node.children)]
    const { label, colspan, rowspan } = attrsOf(node)
    return [container(type, this.blocks(node.children), { label, colspan, rowspan })]
  }

  private picture(leaf: Node): string | undefined {
    const src = String(attrsOf(leaf).src)
    const bytes = this.file.picture(src)
    return bytes ? this.options.storePicture(posix.basename(src), bytes) : src
  }

  private inline(leaves: readonly Node[]): Node[] {
    return leaves.flatMap((leaf): Node | Node[] => {
      const type = typeOf(leaf)
      if (
        keptOf(leaf).field === 'begin' ||
        leaf.marks.some((one) => isWrapper(one) && /^<w:(?:sdt|fldSimple)/.test(keptOf(one).open!))
      )
        this.lost('fields and content controls', 'are kept as the text that they show')
      if (isUnseen(leaf)) return []
      if (markNamed(leaf, 'hidden')) return this.lost('hidden words')
      if (/<w:(?:rFonts|sz|color|shd|caps|smallCaps)[ /]/.test(runPropertiesOf(leaf) ?? ''))
        this.lost('fonts, sizes and colours')
      const marks = leaf.marks.flatMap((one) =>
        MARKS.test(typeOf(one)) && type !== 'footnoteReference' ? mark(typeOf(one), attrsOf(one)) : [],
      )
      if (leaf.isText || type === 'symbol') return inlineText(leaf) ? createText(inlineText(leaf), marks) : []
      if (type === 'pageBreak') return this.lost('page breaks')
      if (type === 'object')
        return keptOf(leaf).xml!.includes('txbxContent') ? [] : this.lost('shapes, charts and embedded objects')
      const src = type === 'image' ? this.picture(leaf) : undefined
      return type === 'image' && !src ? this.lost('pictures') : atom(type, { ...attrsOf(leaf), src }, marks)
    })
  }
}

export function toCommon(file: WordFile, given: Node, options: Exporting): Node[] {
  const changes = changesIn(file, given)
  const doc = changes.length > 0 ? decide(file, given, changes, 'accepted') : given
  const translator = new Translator(file, numbersIn(file, doc), options)
  if (changes.length > 0) translator.lost('tracked changes', 'were taken as accepted')
  if (file.parts.partFor('comments') && file.parts.root(file.parts.partFor('comments')!).children.length > 0)
    translator.lost('comments')
  return translator.blocks(doc.children)
}
