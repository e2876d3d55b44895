/** Cursors are text that works in any process. One that this process gave out also follows edits. */
import { quote, StetError } from '../../document/errors.ts'
import { ID_PATTERN } from '../../document/ids.ts'
import type { Bookmark } from '../../formats/pages.ts'
import type { Memory } from '../session/memory.ts'

export const badCursor = (cursor: string): StetError =>
  new StetError('INVALID_ARGUMENT', `${quote(cursor)} is not a cursor from this tool. Pass "next" as it was given.`, {
    argument: 'cursor',
  })

/** `context` says what else the next page needs to know, in letters and dots. */
export function writeCursor(memory: Memory, context: string, bookmark: Bookmark): string {
  const cursor = `c${context}.${memory.idOf(bookmark.block)}.${bookmark.offset}`
  memory.keepCursor(cursor, bookmark)
  return cursor
}

const CURSOR = new RegExp(`^c([\\w.-]*)\\.(${ID_PATTERN})\\.(\\d+)$`)

export function cursorContext(cursor: string): string {
  const context = CURSOR.exec(cursor)?.[1]
  if (context === undefined) throw badCursor(cursor)
  return context
}

/** Where the page begins, or null if nothing is left after the cursor. */
export function readCursor(memory: Memory, cursor: string): Bookmark | null {
  const recalled = memory.recallCursor(cursor)
  if (recalled !== undefined) return recalled
  const [, , id, offset] = CURSOR.exec(cursor)!
  const found = memory.resolve(id!)
  if (found) return { block: found.block, offset: found.isStale ? 0 : Number(offset) }
  throw new StetError('CONFLICT', 'The document has changed where this cursor pointed. Start again without a cursor.')
}

/** A document's name inside a cursor. */
export const packName = (name: string): string => Buffer.from(name).toString('base64url')
export const unpackName = (packed: string): string => Buffer.from(packed, 'base64url').toString()

/** The view that gave this cursor, for those whose cursors do not begin with `c`. */
export function viewOfCursor(cursor: string): 'links' | 'history' | 'suggestions' | undefined {
  if (/^k\d+-\d+$/.test(cursor)) return 'links'
  return cursor[0] === 'h' ? 'history' : cursor[0] === 's' ? 'suggestions' : undefined
}
