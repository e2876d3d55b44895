/** Suggestions that stand in the content as tracked changes. Deciding on one is an edit, which can be undone. */
import { setIfUndefined } from 'lib0/map'
import type { Node } from 'prosemirror-model'
import { tidy } from '../commands/placing.ts'
import { type Block, childOf, childrenOf, rootOf } from '../document/blocks.ts'
import { headOf, tailOf } from '../document/characters.ts'
import { clip } from '../document/errors.ts'
import type { ChangedPart, NativeChange } from '../document/native.ts'
import { isContainer, typeOf, withChildren } from '../document/node.ts'
import { CONTEXT } from '../document/quote.ts'
import { inlineText, readerText } from '../document/text.ts'
import type { ListedSuggestion, SuggestionHome } from './home.ts'
import { type TrackedChange, type TrackedReader, trackedReaderOf } from './tracked-marks.ts'

type Marked = ChangedPart & { readonly change: TrackedChange }

/** By id, what each change marks, in document order. What stands in a marked block is not listed again. */
function markedIn(doc: Node, read: TrackedReader): Map<string, Marked[]> {
  const all = new Map<string, Marked[]>()
  const note = (node: Node, block: Block, from: number | undefined, covered: readonly string[]): string[] =>
    read(node).flatMap((change) => {
      if (covered.includes(change.id)) return []
      const { id, kind } = change
      const [list, text] = [setIfUndefined(all, id, (): Marked[] => []), readerText(node)]
      const last = list.at(-1)
      const joined = last?.block === block && last.kind === kind && last.span?.to === from ? list.pop() : undefined
      const span =
        from === undefined ? undefined : { from: joined?.span?.from ?? from, to: from + inlineText(node).length }
      list.push({ block, span, kind, change, text: (joined?.text ?? '') + (text || `<${typeOf(node)}>`) })
      return id
    })
  const visitInline = (parent: Node, block: Block, start: number, covered: readonly string[]): void => {
    let from = start
    for (const node of parent.children) {
      visitInline(node, block, from, [...covered, ...note(node, block, from, covered)])
      from += inlineText(node).length
    }
  }
  const visit = (block: Block, outer: readonly string[]): void => {
    const covered = [...outer, ...note(block.node, block, undefined, outer)]
    if (block.node.isTextblock) visitInline(block.node, block, 0, covered)
    for (const child of childrenOf(block)) visit(child, covered)
  }
  for (const block of childrenOf(rootOf(doc))) visit(block, [])
  return all
}

/** Parts that follow each other directly share a line, with a few words on either side. */
function diffOf(marked: readonly ChangedPart[], textLength: number): string {
  const touches = (a: ChangedPart | undefined, b: ChangedPart | undefined): boolean =>
    !!a?.span && a.block === b?.block && a.span.to === b.span?.from
  const parts = marked.map((part, index) => {
    const { block, span, kind } = part
    const [whole, text] = [span ? inlineText(block.node) : '', clip(part.text, textLength)]
    const before = touches(marked[index - 1], part) ? '' : `\0${tailOf(whole, CONTEXT, span?.from)}`
    const after = touches(part, marked[index + 1]) ? '' : headOf(whole, CONTEXT, span?.to)
    return before + { added: `{+${text}+}`, removed: `[-${text}-]`, changed: `${text} (changed)` }[kind] + after
  })
  return parts.join('').slice(1).replaceAll('\n', '\\n').replaceAll('\0', '\n').toWellFormed()
}

function listed({ id, userId, createdAt, parts: marked }: NativeChange): ListedSuggestion {
  const textWithout = (kind: Marked['kind']): string =>
    clip(marked.flatMap((part) => (part.kind === kind ? [] : part.text)).join(' … '), 1000)
  return {
    about: { id, status: 'pending', before: textWithout('added'), after: textWithout('removed'), userId, createdAt },
    isTracked: true,
    patch: [],
    marked,
    isStale: () => false,
    diff: (characters, textLength) => clip(diffOf(marked, textLength), characters),
  }
}

export const trackedChanges: SuggestionHome = {
  list({ doc, schema }) {
    if (schema.hints.native) return schema.hints.native.changesIn(doc).map(listed)
    const read = trackedReaderOf(schema)
    return read
      ? [...markedIn(doc, read).values()].map((parts) => ({
          ...listed({ ...parts[0]!.change, parts }),
          needsAuthor: true,
        }))
      : []
  },

  decide(draft, given, verdict, refuse) {
    const { native } = draft.schema.hints
    if (native) {
      draft.doc = native.decide(draft.doc, given, verdict, draft.warn)
      return
    }
    const [read, ids] = [trackedReaderOf(draft.schema)!, new Set(given)]
    for (const [id, marked] of verdict === 'rejected' ? markedIn(draft.doc, read) : []) {
      if (!marked.some(({ kind, change }) => kind === 'changed' && !change.revert) || !ids.delete(id)) continue
      refuse(`The tracked change ${id} does not record what was there before, so only its editor can reject it.`)
    }
    const goes = verdict === 'accepted' ? 'removed' : 'added'
    const shrunk: Block[] = []
    const decided = (block: Block): Node[] => {
      let { node } = block
      for (const { id, kind, clear, revert } of read(block.node)) {
        if (ids.has(id) && kind === goes) return []
        if (ids.has(id)) node = verdict === 'rejected' && revert ? revert(clear(node)) : clear(node)
      }
      if (node.childCount === 0) return [node]
      const children = node.children.flatMap((_, index) => decided(childOf(block, index)))
      if (isContainer(node) && children.length < node.childCount) shrunk.push(block)
      return [withChildren(node, children)]
    }
    draft.doc = decided(rootOf(draft.doc))[0] ?? draft.doc
    for (const block of shrunk) tidy(draft, block)
  },
}
