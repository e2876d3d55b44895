/** Runs harper.js, which lints on the thread that calls it and takes seconds to start. */
import { parentPort } from 'node:worker_threads'
import { LocalLinter } from 'harper.js'
import { binary } from 'harper.js/binary'
import type { Flag } from './flag.ts'
import { PRECISE_RULES } from './harper-rules.ts'

const linter = new LocalLinter({ binary })

// Rules are switched off, not filtered, because each costs time and a flag hides those that it overlaps.
const rules = Object.keys(await linter.getLintConfig())
await linter.setLintConfig(Object.fromEntries(rules.map((rule) => [rule, PRECISE_RULES.has(rule)])))

/** `SuggestionKind.InsertAfter` */
const INSERT_AFTER = 2
const TASTE = /^(?:Style|Enhancement|Readability|Redundancy|Regionalism)$/

/** Not the letter in "Exhibit A is", the variable in "a or b", or the "an'" of speech. Before an h, countries differ. */
function isArticle(text: string, from: number, to: number): boolean {
  const isLetter = text[from] === 'A' && /[\p{L},] $/u.test(text.slice(Math.max(0, from - 2), from))
  return (
    !isLetter &&
    !/^(?:['’]| (?:and|or|is|are|in|of|as|equals?|herbs?|herbal|historic\w*|hotel|unanimous)(?![\w-]))/.test(
      text.slice(to, to + 16),
    )
  )
}

/** Some rules take quadratic time, so a long text is cut: after a sentence if it can be, and else after a word. */
const PIECE = /.{1,4000}$|.{1,4000}[.!?]\s|.{1,4000}\s|.{1,4000}/gs

/** `offset` is where `text` begins in its block. */
async function lint(text: string, offset: number): Promise<Flag[]> {
  const flags: Flag[] = []
  // To harper.js a line break may end a sentence, and here it is only wrapping.
  for (const [rule, lints] of Object.entries(
    await linter.organizedLints(text.replaceAll('\n', ' '), { language: 'plaintext' }),
  )) {
    for (const found of lints) {
      const [{ start: from, end: to }, named] = [found.span(), found.lint_kind()]
      const replacements = found
        .suggestions()
        .map(
          (suggestion) =>
            (suggestion.kind() === INSERT_AFTER ? text.slice(from, to) : '') + suggestion.get_replacement_text(),
        )
        .map((one) => (one === 'AN' ? 'An' : one))
      const kind = /^(?:Typo|Spelling)$/.test(named)
        ? 'spelling'
        : /^(?:Punctuation|Formatting)$/.test(named)
          ? 'punctuation'
          : 'grammar'
      if (!TASTE.test(named) && replacements.length > 0 && (rule !== 'AnA' || isArticle(text, from, to)))
        flags.push({
          from: offset + from,
          to: offset + to,
          rule,
          kind,
          message: found.message(),
          replacements,
          isSure: false,
        })
      found.free()
    }
  }
  return flags
}

parentPort!.on('message', async (texts: string[]) => {
  const flags: Flag[][] = []
  for (const text of texts) {
    const pieces: Flag[][] = []
    for (const { 0: piece, index } of text.matchAll(PIECE)) pieces.push(await lint(piece, index))
    flags.push(pieces.flat())
  }
  parentPort!.postMessage(flags)
})
