/** The tracked changes of a document. What one author did at one time in one place is one change, as in Word. */
import type { Node } from 'prosemirror-model'
import { type Block, childrenOf, rootOf } from '../../document/blocks.ts'
import { Hasher } from '../../document/hash.ts'
import type { ChangedPart, NativeChange } from '../../document/native.ts'
import { attrsOf, cachedByNode, typeOf } from '../../document/node.ts'
import { isStory, isUnseen, REMOVED } from '../../document/schema/word.ts'
import { inlineText, type Span } from '../../document/text.ts'
import type { WordFile } from './file.ts'
import { isNote, keptOf } from './nodes.ts'
import { notesIn } from './stories.ts'
import { blocksXml } from './write.ts'
import { parseXml } from './xml.ts'

export const REVISION_TAG =
  /<w:(?:ins|del|moveFrom|moveTo|\w+Change|cell(?:Ins|Del|Merge)|(?:move|customXml)\w+RangeStart)\s(?:"[^"]*"|'[^']*'|[^"'>])*>/g

/** The start tags of the revision markup in some XML. A tag's text is what it is known by. */
export const tagsIn = (xml: string | undefined): string[] =>
  xml
    ?.replace(/<mc:Fallback[\s\S]*?<\/mc:Fallback>/g, '')
    .match(REVISION_TAG)
    ?.map((tag) => tag.replace(/\/>$/, '>')) ?? []

const hasRevisions = cachedByNode((node) => blocksXml([node]).search(REVISION_TAG) >= 0 || typeOf(node) === 'textBox')

/** The parts that can have tracked changes, and have no blocks in the document. */
export const otherParts = ({ parts }: WordFile): string[] =>
  ['styles', 'numbering', 'comments'].flatMap((type) => parts.partFor(type) ?? [])

export interface Change extends NativeChange {
  readonly tags: Set<string>
  readonly parts: ChangedPart[]
}

const kindOf = (name: string): ChangedPart['kind'] =>
  /^w:(?:ins|moveTo|cellIns)$/.test(name) ? 'added' : /^w:(?:del|moveFrom|cellDel)$/.test(name) ? 'removed' : 'changed'

interface Place {
  readonly block: Block
  readonly span?: Span
  /** Empty for what takes no room in a list of changes. */
  readonly text: string
  /** Tags with the same group and author are one change, wherever they are. */
  readonly group?: string
}

class Lister {
  readonly changes: Change[] = []
  private readonly byTag = new Map<string, Change>()
  private readonly groups = new Map<string, Change>()
  private readonly byNote = new Map<string, Change[]>()
  /** The changes that reach this far. */
  private open: Change[] = []
  /** How many fields begin in a change and do not end in it. Such a change goes on, so that no field is half decided. */
  private readonly fields = new Map<Change, number>()
  private readonly moves: Record<string, string | undefined> = {}
  private readonly grids = new Map<string, string>()
  private tables = 0

  note(xml: string | undefined, { group, ...place }: Place): Change[] {
    return tagsIn(xml).flatMap((tag) => {
      const { name, attrs } = parseXml(`${tag.slice(0, -1)}/>`)
      const [userId, createdAt] = [attrs['w:author'] || 'Unknown', attrs['w:date'] ?? '']
      const side = /^w:move(From|To)/.exec(name)?.[1]
      if (side && attrs['w:name']) this.moves[side] = attrs['w:name']
      const isOfRow = place.block.node.childCount > 0 && kindOf(name) !== 'changed' && !name.startsWith('w:cell')
      const key = side ? `move ${this.moves[side] ?? createdAt}` : isOfRow ? undefined : group
      // The record of a table's earlier grid has no author. Google Docs leaves one in every table, where it is no change.
      if (name === 'w:tblGridChange' && group) {
        this.grids.set(group, tag)
        return []
      }
      const isOwn = (other: Change): boolean => other.userId === userId && other.createdAt === createdAt
      const known = this.byTag.get(tag) ?? (key ? this.groups.get(key + userId) : this.open.find(isOwn))
      const id = `t${new Hasher()
        .string(attrs['w:id'] ?? tag)
        .string(name)
        .string(userId)
        .string(createdAt)
        .digest()
        .toString(36)}`
      const change = known ?? { id, userId, createdAt, tags: new Set(), parts: [] }
      if (!known) this.changes.push(change)
      if (key) this.groups.set(key + userId, change)
      else if (!this.open.includes(change)) this.open.push(change)
      this.byTag.set(tag, change)
      change.tags.add(tag)
      if (!name.endsWith('RangeStart')) this.addPart(change, { ...place, kind: kindOf(name) })
      return change
    })
  }

  private addPart({ parts }: Change, part: ChangedPart): void {
    const last = parts.at(-1)
    const isNext = last?.block === part.block && last.kind === part.kind
    if (isNext && last.span && last.span.to === part.span?.from)
      parts[parts.length - 1] = {
        ...last,
        span: { from: last.span.from, to: part.span.to },
        text: last.text + part.text,
      }
    else if (!last || (part.text && (!isNext || last.text !== part.text))) parts.push(part)
  }

  /** Something stands here that belongs to these changes only. */
  private end(others: readonly Change[] = []): void {
    this.open = this.open.filter((change) => others.includes(change) || this.fields.get(change)! > 0)
  }

  private paragraph(block: Block, around: readonly Change[]): void {
    let from = 0
    for (const leaf of block.node.children) {
      const { xml = '' } = keptOf(leaf)
      const span = { from, to: from + inlineText(leaf).length }
      const text =
        typeOf(leaf) === REMOVED
          ? String(attrsOf(leaf).words ?? '')
          : inlineText(leaf) || (isUnseen(leaf) ? '' : `<${typeOf(leaf)}>`)
      const markup = leaf.marks.map((mark) => (keptOf(mark).open ?? '') + (keptOf(mark).properties ?? '')).join('')
      // The blocks of a text box follow by themselves.
      const own = this.note(markup + (typeOf(leaf) === 'object' ? '' : xml), { block, span, text })
      const opened = xml.split('fldCharType="begin"').length - xml.split('fldCharType="end"').length
      for (const change of opened ? new Set(own) : [])
        this.fields.set(change, Math.max((this.fields.get(change) ?? 0) + opened, 0))
      for (const label of notesIn(xml)) this.byNote.set(label, own)
      if (text) this.end([...own, ...around])
      from = span.to
    }
    const { properties } = keptOf(block.node)
    const isEnd = /<w:(?:ins|del|moveFrom|moveTo) /.test(properties ?? '')
    const own = this.note(properties, { block, span: { from, to: from }, text: '¶' })
    this.end(isEnd ? [...own, ...around] : around)
  }

  block(block: Block, around: readonly Change[] = [], table?: string): void {
    const { node } = block
    if (isStory(node)) this.open = [...((isNote(node) && this.byNote.get(attrsOf(node).label as string)) || [])]
    if (!hasRevisions(node)) {
      this.end(around)
      return
    }
    const { before = '', open = '', close = '', below = [] } = keptOf(node)
    const wrappers = node.marks.map((mark) => keptOf(mark).open + keptOf(mark).close!).join('')
    this.note(before + wrappers, { block, text: '' })
    if (node.isTextblock) {
      this.paragraph(block, around)
      return
    }
    const count = this.changes.length
    const group = typeOf(node) === 'table' ? `table ${this.tables++} ` : table
    const own = this.note(open + below.join(''), { block, text: `<${typeOf(node)}>`, ...(group && { group }) })
    for (const child of childrenOf(block)) this.block(child, [...around, ...own], group)
    this.note(close, { block, text: '' })
    const grid = typeOf(node) === 'table' && this.grids.get(group!)
    const first = grid && this.changes.slice(count).find(({ parts }) => parts.some(({ span }) => !span))
    if (first) first.tags.add(grid)
  }
}

/** Paragraphs that were deleted and inserted again at one time are a move. Deciding on half of it would lose or double them. */
function withMovesJoined(changes: readonly Change[]): Change[] {
  const halves = new Map<string, Change>()
  return changes.filter((change) => {
    const parts = change.parts.filter(({ kind }) => kind !== 'changed')
    const kind = parts[0]?.kind
    if (!parts.some(({ text }) => text.includes('¶')) || parts.some((part) => part.kind !== kind)) return true
    const name = [
      change.userId,
      change.createdAt,
      parts.map(({ text }) => text.replace(/¶|<\w+>|\s/g, '')).join(''),
    ].join()
    const other = halves.get(name)
    if (!other || other.parts.some((part) => part.kind === kind)) return halves.set(name, change)
    for (const tag of change.tags) other.tags.add(tag)
    for (const part of change.parts) other.parts.push(part)
    return false
  })
}

export function changesIn(file: WordFile, doc: Node): Change[] {
  const [lister, root, { close, decided = {} }] = [new Lister(), rootOf(doc), keptOf(doc)]
  const blocks = childrenOf(root)
  for (const block of blocks) lister.block(block)
  const block = blocks[0] ?? root
  lister.note(close, { block, text: '<page setup>', group: 'section' })
  for (const part of otherParts(file)) {
    const pending = tagsIn(file.parts.text(part)).filter((tag) => !decided[tag])
    lister.note(pending.join(''), { block: root, text: `<${part}>`, group: part })
  }
  return withMovesJoined(lister.changes)
}
