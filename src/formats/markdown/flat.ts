/**
 * The flat reading of a file, in which a dialect's containers are source that is not looked into. Conversions use it,
 * since no other format has those containers. What Stet 0.1.0 stored refers to it, so these rules must never change.
 */
import type { StateBlock } from 'markdown-it'
import { firstCharacter, lineAt, paragraphEnd, pushSource, simpleRule, syntaxOf } from './rules.ts'

const MDX_BLOCK = /^(?:<\/?[A-Z>]|\{|(?:import|export)\s)/
/** A line of nothing but components' tags. */
const MDX_TAGS = /^(?:<\/?(?:[A-Z][^<>{}]*(?:\{[^{}]*\}[^<>{}]*)*)?>\s*)+$/
/** The first line of an admonition or a tab in MkDocs. What is indented under it belongs to it. */
const MKDOCS_BLOCK = /^(?:!!! +[a-z]|\?\?\?\+? +[a-z]|===[!+]? +")/

/** A fence or a tag on a line of its own has Markdown before and after it. Other MDX reaches to the next empty line. */
export function flatBlock(state: StateBlock, start: number, end: number, silent: boolean): boolean {
  const { isMdx, isFlat } = syntaxOf(state)
  if (!isFlat || (!isMdx && !':!?='.includes(firstCharacter(state, start)))) return false
  const line = lineAt(state, start)
  const isIndented = (n: number): boolean => n < end && !state.isEmpty(n) && state.sCount[n]! - state.blkIndent >= 4
  const standsAlone = /^:{3,}(?: *[a-z{]|$)/i.test(line) || (isMdx && MDX_TAGS.test(line) && !isIndented(start + 1))
  if (silent) return standsAlone
  if (standsAlone) return pushSource(state, 'rawBlock', start, start + 1)
  if (!MKDOCS_BLOCK.test(line))
    return isMdx && MDX_BLOCK.test(line) && pushSource(state, 'rawBlock', start, paragraphEnd(state, start, end))
  let last = start
  for (let next = start + 1; next < end && (state.isEmpty(next) || isIndented(next)); next++)
    if (isIndented(next)) last = next
  return pushSource(state, 'rawBlock', start, last + 1)
}

/** Wiki links, formulas on display, template tags, and the kind of a callout that has a title. */
const LITERAL = /!?\[\[[^[\]\n]+\]\](?![([\]])|\$\$[^$`]+\$\$|\{\{[^{}\n`]*\}\}|\{%[^{}\n`]*%\}|^\[!\w+\](?![([])/y
export const flatLiteral = simpleRule(LITERAL, 'verbatim', (match, state) =>
  syntaxOf(state).isFlat ? match[0] : undefined,
)
