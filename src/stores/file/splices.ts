/** Splices as the journal keeps them, so that an undo can put the very bytes back. */
import type { Splice } from '../../formats/bytes.ts'

/** At a byte offset of the file as it was before. Both sides are in base64. */
export interface RecordedSplice {
  readonly at: number
  readonly removed: string
  readonly inserted: string
}

export function recordSplices(splices: readonly Splice[], before: Buffer): RecordedSplice[] {
  return splices.map(({ from, to, bytes }) => ({
    at: from,
    removed: before.toString('base64', from, to),
    inserted: Buffer.from(bytes).toString('base64'),
  }))
}

/** The splices that take these back, if there are any and the file still holds what they put there. */
export function invertSplices(recorded: readonly RecordedSplice[], after: Buffer): Splice[] | undefined {
  let shift = 0
  const inverse = recorded.map(({ at, removed, inserted }) => {
    const [bytes, from] = [Buffer.from(removed, 'base64'), at + shift]
    const to = from + Buffer.byteLength(inserted, 'base64')
    shift = to - at - bytes.length
    return { from, to, bytes }
  })
  const holds = inverse.every(({ from, to }, i) => after.toString('base64', from, to) === recorded[i]!.inserted)
  return holds && inverse.length > 0 ? inverse : undefined
}
