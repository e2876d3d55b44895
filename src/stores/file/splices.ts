/** Splices as the journal keeps them, so that an undo can put the very bytes back. */
import type { Contents, FileSplice } from '../../formats/format.ts'

/** At a byte offset of the file, or of its part, as it was before. Both sides are in base64. */
export interface RecordedSplice {
  readonly part?: string | undefined
  readonly at: number
  readonly removed: string
  readonly inserted: string
}

const bytesOf = (contents: Contents, part: string | undefined): Buffer =>
  part === undefined ? contents.bytes : contents.archive!.read(part)

export function recordSplices(splices: readonly FileSplice[], before: Contents): RecordedSplice[] {
  return splices.map(({ part, from, to, bytes }) => ({
    part,
    at: from,
    removed: bytesOf(before, part).toString('base64', from, to),
    inserted: Buffer.from(bytes).toString('base64'),
  }))
}

/** The splices that take these back, if there are any and the file still holds what they put there. */
export function invertSplices(recorded: readonly RecordedSplice[], after: Contents): FileSplice[] | undefined {
  const shifts = new Map<string | undefined, number>()
  const inverse = recorded.map(({ part, at, removed, inserted }) => {
    const [bytes, from] = [Buffer.from(removed, 'base64'), at + (shifts.get(part) ?? 0)]
    const to = from + Buffer.byteLength(inserted, 'base64')
    shifts.set(part, to - at - bytes.length)
    return { part, from, to, bytes }
  })
  const holds = inverse.every(
    ({ part, from, to }, i) => bytesOf(after, part).toString('base64', from, to) === recorded[i]!.inserted,
  )
  return holds && inverse.length > 0 ? inverse : undefined
}
