/** Runs harper.js, which lints on the thread that calls it and takes seconds to start. */
import { parentPort, workerData } from 'node:worker_threads'
import { Dialect, LocalLinter } from 'harper.js'
import { binary } from 'harper.js/binary'
import type { Flag } from './prose.ts'

const linter = new LocalLinter({ binary, dialect: Dialect[workerData.dialect as keyof typeof Dialect] })

/** These are mostly wrong on real documents. They are switched off, not filtered, because a flag hides those it overlaps. */
const NOISY_RULES =
  /^(?:UseTitleCase|LongSentences|OrthographicConsistency|Expand\w+|AvoidCurses|Dashes|NumericRangeEnDash|UseEllipsisCharacter|EllipsisLength|OxfordComma|DisjointPrefixes|CompoundNouns|PhrasalVerbAsCompoundNoun|MoreAdjective|DiscourseMarkers|MergeWords|MissingTo|MissingPreposition|NoFrenchSpaces|QuoteSpacing|UnclosedQuotes|MassNouns)$/

const rules = Object.keys(await linter.getLintConfig())
await linter.setLintConfig(Object.fromEntries(rules.map((rule) => [rule, NOISY_RULES.test(rule) ? false : null])))

/** `SuggestionKind.InsertAfter` */
const INSERT_AFTER = 2

async function lint(text: string): Promise<Flag[]> {
  const flags: Flag[] = []
  for (const [rule, lints] of Object.entries(await linter.organizedLints(text, { language: 'plaintext' }))) {
    for (const found of lints) {
      const { start: from, end: to } = found.span()
      const replacements = found
        .suggestions()
        .map(
          (suggestion) =>
            (suggestion.kind() === INSERT_AFTER ? text.slice(from, to) : '') + suggestion.get_replacement_text(),
        )
      flags.push({ from, to, rule, kind: found.lint_kind(), message: found.message(), replacements })
      found.free()
    }
  }
  return flags
}

parentPort!.on('message', async ({ id, text }: { id: number; text: string }) =>
  parentPort!.postMessage({ id, flags: await lint(text) }),
)
