/** The markdown-it rules for a Markdown file. They serve both the file and content that is written into it. */
import type { StateBlock } from 'markdown-it'
import { calloutTitle, component, dialectBlock, JSX_TAG } from './dialect-blocks.ts'
import { lineEnding, literal } from './dialect-inline.ts'
import { flatBlock, flatLiteral } from './flat.ts'
import {
  alert,
  displayMath,
  footnoteDefinition,
  frontMatter,
  INLINE_MATH,
  lineAt,
  linkDefinition,
  type Parser,
  paragraphEnd,
  plainParser,
  pushSource,
  simpleRule,
  syntaxOf,
} from './rules.ts'

const MDX_CODE = new RegExp(String.raw`^(?:\{|(?:import|export)\s|(?=<\/?[A-Z>])(?!${JSX_TAG}))`)

const MAX_CODE_LINES = 300
/** Docusaurus reads .md files as MDX too. These lines are no sentence in any file. */
const MODULE_CODE =
  /^(?:import\s(?:.*\sfrom\s*)?["'][^"']+["'];?$|import (?:\w+, )?\{$|export (?:const \w+ ?=|(?:default )?function \w+\())/

/** MDX's imports and expressions reach to the first empty line at which their braces are closed. */
function mdxCode(state: StateBlock, start: number, end: number): boolean {
  const [{ isMdx, isFlat }, line] = [syntaxOf(state), lineAt(state, start)]
  if (!(isMdx ? MDX_CODE.test(line) : !isFlat && state.level === 0 && MODULE_CODE.test(line))) return false
  const first = paragraphEnd(state, start, end)
  let open = 0
  for (let last = start; !isFlat && line[0] !== '<' && last < Math.min(end, start + MAX_CODE_LINES); last++) {
    for (const [brace] of state.src.slice(state.bMarks[last], state.eMarks[last]).matchAll(/[{}]/g))
      open += brace === '{' ? 1 : -1
    if (open <= 0 && last >= first - 1) return pushSource(state, 'rawBlock', start, paragraphEnd(state, last, end))
  }
  return pushSource(state, 'rawBlock', start, first)
}

const expression = simpleRule(/\{[^{}]*(?:\{[^{}]*\}[^{}]*)*\}/y, 'html_inline', (match, state) =>
  syntaxOf(state).isMdx ? match[0] : undefined,
)
const jsxTag = simpleRule(new RegExp(JSX_TAG, 'y'), 'html_inline', (match, state) =>
  syntaxOf(state).isMdx && !syntaxOf(state).isFlat ? match[0] : undefined,
)
const inlineMath = simpleRule(INLINE_MATH, 'math_inline', (match) => match[1])
export const footnoteReference = simpleRule(/\[\^([^\s[\]\\`<*]+)\]/y, 'footnote_reference', (match) => match[1])

export function addFileRules(parser: Parser): Parser {
  const { block, inline } = parser
  const interrupts = { alt: ['paragraph', 'reference', 'blockquote', 'list'] }
  parser.set({ html: true })
  block.ruler.before('table', 'front_matter', frontMatter)
  block.ruler.before('table', 'alert', alert)
  block.ruler.before('table', 'callout', calloutTitle)
  block.ruler.before('table', 'component', component, interrupts)
  block.ruler.before('hr', 'dialect', dialectBlock, interrupts)
  block.ruler.before('reference', 'footnote_definition', footnoteDefinition, {
    alt: ['paragraph', 'reference', 'blockquote'],
  })
  block.ruler.at('reference', linkDefinition)
  block.ruler.before('html_block', 'flat', flatBlock, interrupts)
  block.ruler.before('html_block', 'mdx_code', mdxCode)
  block.ruler.before('html_block', 'display_math', displayMath)
  parser.core.ruler.disable('strip_references')
  inline.ruler.before('newline', 'line_ending', lineEnding)
  inline.ruler.before('escape', 'literal', literal)
  inline.ruler.before('link', 'flat', flatLiteral)
  inline.ruler.push('jsx_tag', jsxTag)
  inline.ruler.push('expression', expression)
  inline.ruler.push('footnote_reference', footnoteReference)
  inline.ruler.push('math', inlineMath)
  return parser
}

export const fileParser = (): Parser => addFileRules(plainParser())
