/** JSON that arrives a piece at a time, as a model writes it. */
import { JSONParser, type JSONParserOptions, type ParsedElementInfo } from '@streamparser/json'

/** Gives the function that takes the next piece. After a fault in the JSON, no more values are reported. */
export function pieceReader(
  options: JSONParserOptions,
  onValue: (found: ParsedElementInfo) => void,
): (piece: string) => void {
  const parser = new JSONParser(options)
  let [hasFailed, half] = [false, '']
  parser.onValue = onValue
  parser.onError = () => {
    hasFailed = true
  }
  return (piece) => {
    // The parser takes whole characters, and a piece may end in half of one.
    const text = half + piece
    half = /[\ud800-\udbff]$/.exec(text)?.[0] ?? ''
    if (!hasFailed) parser.write(text.slice(0, text.length - half.length))
  }
}
