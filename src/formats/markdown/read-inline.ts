/** A Markdown file's inline tokens as nodes. Marks are in the order in which they nest, repeats included. */
import type { Token } from 'markdown-it'
import { Mark, type Node } from 'prosemirror-model'
import { limitExceeded } from '../../document/errors.ts'
import { type Attrs, CARRIER, createMark, createNode, createText } from '../../document/node.ts'
import { plainText } from './rules.ts'

const plain = (type: string): Mark => createMark({ type })
const [CODE, HTML, VERBATIM] = [plain('code'), plain('html'), plain('verbatim')]
const literalMark = (kind: unknown): Mark => (kind ? createMark({ type: 'verbatim', attrs: { kind } }) : VERBATIM)
const EMPHASIS = new Map([
  ['strong_open', plain('bold')],
  ['em_open', plain('italic')],
  ['s_open', plain('strike')],
])

/** On a space, this asks the writer to wrap the line there. It is never stored. */
export const WRAP = createMark({ type: CARRIER, attrs: { wrap: true } })

/** A tag with nothing to find in it. It takes no room, so that a quote can run across it. */
const BARE_TAG = /^<\/?[A-Za-z][\w.:-]* ?\/?>$/

/** The label of a link or an image by reference. */
export const labelOf = (token: Token): string | undefined => (token.meta?.label as string | undefined)?.toLowerCase()

function targetOf(token: Token, address: string): Attrs {
  const [title, label] = [token.attrGet('title'), labelOf(token)]
  return { [address]: token.attrGet(address), ...(title && { title }), ...(label && { label }) }
}

/** The mark that a token opens. */
export function markOf(token: Token): Mark {
  return EMPHASIS.get(token.type) ?? createMark({ type: 'link', attrs: targetOf(token, 'href') })
}

export const isEmptyLink = (token: Token, next: Token | undefined): boolean =>
  token.type === 'link_open' && next?.type === 'link_close'

/**
 * The node for a token that is neither plain text nor a delimiter, or for a link without text. Written content uses this
 * too, so a dialect's new inline token needs a case here and nowhere else.
 */
export function leafOf(token: Token, marks: readonly Mark[]): Node {
  const atom = (type: string, attrs?: Attrs): Node => createNode('inline', { type, attrs }, undefined, marks)
  switch (token.type) {
    case 'code_inline':
      return createText(token.content, [...marks, CODE])
    case 'verbatim':
      return createText(token.content, [...marks, literalMark(token.meta?.kind)])
    case 'line_end':
      return createText(token.content, [...marks, literalMark(token.content === ' ' ? 'hidden' : 'line')])
    case 'html_inline':
      return BARE_TAG.test(token.content)
        ? atom('htmlTag', { value: token.content })
        : createText(token.content, [...marks, HTML])
    case 'math_inline':
      return atom('inlineMath', { latex: token.content })
    case 'footnote_reference':
      return atom('footnoteReference', { identifier: token.content })
    case 'image': {
      const [alt, { label, ...target }] = [plainText(token.children ?? []), targetOf(token, 'src')]
      return atom('image', { ...target, ...(alt && { alt }), ...(label !== undefined && { identifier: label }) })
    }
    case 'link_open': {
      const { label: _, ...target } = targetOf(token, 'href')
      return atom('emptyLink', target)
    }
    default:
      return atom('hardBreak')
  }
}

/** A line that is wrapped reads as a space, which has the mark `WRAP` if `keepsWraps`. */
export function inlineNodes(tokens: readonly Token[], maxDepth: number, keepsWraps: boolean): Node[] {
  const nodes: Node[] = []
  let [text, marks] = ['', Mark.none]
  const flush = (): void => {
    if (text) nodes.push(createText(text, marks))
    text = ''
  }
  for (let i = 0; i < tokens.length; i++) {
    const token = tokens[i]!
    if (token.type === 'text' || token.type === 'text_special') text += token.content
    else if (token.type === 'softbreak' && !keepsWraps) text += ' '
    else {
      flush()
      if (token.type === 'softbreak') nodes.push(createText(' ', [...marks, WRAP]))
      else if (token.nesting < 0) marks = marks.length > 1 ? marks.slice(0, -1) : Mark.none
      else if (token.nesting > 0 && !isEmptyLink(token, tokens[i + 1])) marks = [...marks, markOf(token)]
      else {
        nodes.push(leafOf(token, marks))
        i += token.nesting
      }
      if (marks.length > maxDepth) throw limitExceeded('Nesting is too deep', maxDepth, marks.length)
    }
  }
  flush()
  return nodes
}
