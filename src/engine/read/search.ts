/** Searching documents, a page at a time. */

import { addressesIn } from '../../document/addresses.ts'
import { type Block, closest, comparePaths, pathOf, shownBlock, walk, wholeOf } from '../../document/blocks.ts'
import { clip } from '../../document/errors.ts'
import { excerpt, findText, type Match, matcherFor, type Query } from '../../document/find.ts'
import { numberOf } from '../../document/list-levels.ts'
import { typeOf } from '../../document/node.ts'
import { loadPatterns } from '../../document/patterns.ts'
import { isStory } from '../../document/schema/word.ts'
import { headingsOf } from '../../document/sections.ts'
import { inlineText } from '../../document/text.ts'
import { isIn, ZONES, type Zone } from '../../document/zones.ts'
import { type Bookmark, byteLength } from '../../formats/pages.ts'
import type { Snapshot, StoredDocument } from '../../stores/store.ts'
import { eachDocument } from '../each-document.ts'
import type { Call } from '../session/call.ts'
import { badCursor, cursorContext, packName, readCursor, unpackName, writeCursor } from './cursors.ts'

const MAX_MATCHES = 100

export interface SearchRequest extends Query {
  readonly document?: string | undefined
  readonly field?: string | undefined
  readonly in?: readonly Zone[] | undefined
  readonly cursor?: string | undefined
}

interface Hit extends Bookmark {
  readonly text: string
}

/** Up to `count` hits from the bookmark on, and maybe more. Addresses are searched only when `in` names them. */
function hitsIn({ doc }: Snapshot, request: SearchRequest, start: Bookmark | undefined, count: number): Hit[] {
  const range = wholeOf(doc)
  const from = start ? pathOf(start.block) : []
  const isAhead = (block: Block): boolean => !start || comparePaths(pathOf(block), from) >= 0
  const isWanted = ({ block, offset }: Bookmark): boolean => block.node !== start?.block.node || offset >= start.offset
  const hits: Hit[] = []
  let taken = 0
  const take = (matches: readonly Match[]): void => {
    for (; taken < matches.length; taken++) {
      const match = matches[taken]!
      const hit = { block: match.block, offset: match.from, text: excerpt(inlineText(match.block.node), match) }
      if (isIn(request.in ?? ZONES, match.zone) && isWanted(hit)) hits.push(hit)
    }
  }
  take(
    findText(range, request, (block, found) => {
      take(found)
      return hits.length < count && isAhead(block)
    }),
  )
  if (!request.in?.includes('urls')) return hits
  const matcher = matcherFor(request)
  walk(range, (block) => {
    for (const [i, address] of addressesIn(block.node).entries()) {
      const [span] = matcher(address) ?? []
      const hit = span && { block, offset: block.node.nodeSize + i, text: excerpt(address, span) }
      if (hit && isAhead(block) && isWanted(hit)) hits.push(hit)
    }
  })
  return hits.sort((a, b) => comparePaths(pathOf(a.block), pathOf(b.block)) || a.offset - b.offset)
}

class Search {
  readonly matches: object[] = []
  next: string | undefined
  private left: number
  /** The name and field of the document that the cursor points into. */
  readonly resumeAt: string[]

  constructor(
    private readonly call: Call,
    private readonly request: SearchRequest,
  ) {
    this.left = call.caller.workspace.pageSize - 400
    this.resumeAt = request.cursor === undefined ? [] : unpackName(cursorContext(request.cursor)).split('\0')
    if (request.cursor !== undefined && this.resumeAt.length !== 2) throw badCursor(request.cursor)
  }

  isResumed({ name, field }: StoredDocument): boolean {
    return name === this.resumeAt[0] && field === this.resumeAt[1]
  }

  async searchIn(document: StoredDocument, field: string | undefined): Promise<void> {
    const { caller } = this.call
    const snapshot = await document.read()
    const start = this.isResumed(document)
      ? readCursor(caller.recall(document, snapshot), this.request.cursor!)
      : undefined
    const hits = start === null || this.next ? [] : hitsIn(snapshot, this.request, start, MAX_MATCHES + 1)
    if (hits.length === 0) return
    const memory = caller.recall(document, snapshot)
    memory.hasRead = true
    const headings = headingsOf(snapshot.doc)
    let heading = -1
    for (const hit of hits) {
      const path = pathOf(hit.block)
      while (headings[heading + 1] && comparePaths(pathOf(headings[heading + 1]!.block), path) <= 0) heading++
      const story = closest(hit.block, isStory)?.node
      const section = story ? `(${typeOf(story)})` : headings[heading] && clip(headings[heading]!.text, 120)
      const number = numberOf(hit.block, snapshot.schema)?.label || undefined
      const match = {
        document: document.name,
        field,
        id: memory.idOf(shownBlock(hit.block)),
        text: hit.text,
        number,
        section,
      }
      this.left -= byteLength(JSON.stringify(match)) + 1
      if (this.matches.length === MAX_MATCHES || (this.left < 0 && this.matches.length > 0)) {
        this.next = writeCursor(memory, packName(`${document.name}\0${document.field}`), hit)
        break
      }
      this.matches.push(match)
    }
    caller.leave(document, snapshot)
  }
}

export async function search(call: Call, request: SearchRequest): Promise<object> {
  await loadPatterns(request)
  const search = new Search(call, request)
  const [name = '', field] = search.resumeAt
  const names = (await call.caller.expand(request.document))?.filter((other) => other >= name)
  if (!names) await call.caller.use(request.document!, request, (document) => search.searchIn(document, request.field))
  let hasResumed = false
  const warnings = await eachDocument(call, names ?? [], {
    isDone: () => search.next !== undefined,
    isWanted: names && (await call.caller.workspace.files.mayHaveAny([request])),
    async visit(document, ref) {
      hasResumed ||= document.name !== name || document.field === field
      const before = search.matches.length
      if (hasResumed) await search.searchIn(document, ref.field)
      // A file stays open only if ids from it were given out, so a wide search does not empty the cache.
      return search.matches.length > before || search.next !== undefined
    },
  })
  return { matches: search.matches, next: search.next, ...(warnings.length > 0 && { warnings }) }
}
