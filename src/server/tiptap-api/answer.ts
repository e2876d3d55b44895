/** An answer as JSON. Writing a large document in one go would keep other requests waiting. */
import { giveWay } from '../../engine/session/call.ts'

const SLICE_ITEMS = 200
const PART_LENGTH = 500_000
/** Version 4 has its blocks at `tool.output.content`. */
const LIST_DEPTH = 3

/** The text of `JSON.stringify`, cut between the items of long lists. */
function* piecesOf(value: unknown, depth: number): Generator<string> {
  if (Array.isArray(value) && value.length > SLICE_ITEMS) {
    for (let from = 0; from < value.length; from += SLICE_ITEMS)
      yield (from === 0 ? '[' : ',') + JSON.stringify(value.slice(from, from + SLICE_ITEMS)).slice(1, -1)
    yield ']'
  } else if (depth < LIST_DEPTH && value?.constructor === Object) {
    yield '{'
    const members = Object.entries(value).filter(([, member]) => member !== undefined)
    for (const [index, [key, member]] of members.entries()) {
      yield `${index === 0 ? '' : ','}${JSON.stringify(key)}:`
      yield* piecesOf(member, depth + 1)
    }
    yield '}'
  } else yield JSON.stringify(value)
}

export async function encodeAnswer(answer: object): Promise<Buffer> {
  const parts: Buffer[] = []
  let text = ''
  for (const piece of piecesOf(answer, 0)) {
    text += piece
    if (text.length < PART_LENGTH) continue
    parts.push(Buffer.from(text))
    text = ''
    await giveWay()
  }
  return Buffer.concat([...parts, Buffer.from(text)])
}
