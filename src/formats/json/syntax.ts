import { visit } from 'jsonc-parser'

/** Where a text stops being JSON. V8 gives no position for some faults, so a second parser finds it. */
export function syntaxErrorOffset(text: string): number {
  let offset = 0
  const stop = (_code: number, at: number): never => {
    offset = at
    throw new SyntaxError()
  }
  try {
    visit(text, { onError: stop }, { disallowComments: true })
  } catch {}
  return offset
}
