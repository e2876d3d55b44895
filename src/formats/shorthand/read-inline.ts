/** Inline tokens as nodes of the document's own types. */

import type { Token } from 'markdown-it'
import type { Mark, Node } from 'prosemirror-model'
import { limitExceeded, StetError } from '../../document/errors.ts'
import { type Attrs, createMark, createNode, createText, typeOf } from '../../document/node.ts'
import { roleOfType } from '../../document/schema/roles.ts'
import { REMOVED } from '../../document/schema/word.ts'
import { isEmptyLink, labelOf, leafOf, WRAP } from '../markdown/read-inline.ts'
import { type FileSyntax, plainText } from '../markdown/rules.ts'
import { markupFor, type ReadOptions, withMark } from '../markup.ts'
import { metaOf, type Vocabulary } from './tokens.ts'

export function vocabularyOf({ schema, warn, references, source }: ReadOptions): Vocabulary {
  const { nodes, marks, hints } = schema
  const dialectFor = (text: string): FileSyntax => ({
    isMdx: hints.dialect === 'mdx',
    isAtStart: true,
    references: (text.includes(']') && references?.()) || {},
  })
  return {
    warn,
    hasLine: (line) => source?.includes(line) === true,
    dialectFor: hints.dialect ? dialectFor : undefined,
    hasType: (name) => !!(nodes.resolve(name) ?? marks.resolve(name)),
    hasAttr: (role, name) =>
      name === 'textAlign' ||
      [...nodes.names(), ...nodes.present()].some((type) => roleOfType(type) === role && nodes.hasAttr(type, name)),
    hasNotes: hints.native !== undefined,
    hasMath: !!(nodes.forRole('inlineMath') ?? nodes.forRole('blockMath')),
  }
}

const EMPHASIS: Partial<Record<string, string>> = { strong_open: 'bold', em_open: 'italic', s_open: 'strike' }

class InlineReader {
  private next = 0

  constructor(
    private readonly tokens: readonly Token[],
    private readonly options: ReadOptions,
  ) {}

  /** Reads up to the token that closes the current span. */
  read(marks: readonly Mark[], into: Node[] = []): Node[] {
    while (this.next < this.tokens.length) {
      const token = this.tokens[this.next++]!
      if (token.nesting < 0) break
      const [type, address] = [token.type, token.attrGet('href') ?? token.attrGet('src')]
      const title = token.attrGet('title') ?? undefined
      const { hints, traits } = this.options.schema
      const label = hints.dialect ? labelOf(token) : undefined
      if (hints.dialect && isEmptyLink(token, this.tokens[this.next])) {
        into.push(leafOf(token, marks))
        this.next++
      } else if (EMPHASIS[type]) this.read(this.withMark(marks, EMPHASIS[type]), into)
      else if (type === 'link_open') this.link({ href: address, title, label }, marks, into)
      else if (type === 'directive_open') this.directive(token, marks, into)
      else if (type === 'code_inline') into.push(createText(token.content, this.withMark(marks, 'code')))
      else if (type === 'softbreak') into.push(createText(' ', traits.keepsSource ? [...marks, WRAP] : marks))
      else if (type === 'hardbreak') into.push(this.node('hardBreak', marks))
      else if (type === 'math_inline') into.push(this.node('inlineMath', marks, { latex: token.content }))
      else if (type === 'image') {
        const alt = plainText(token.children ?? []) || undefined
        into.push(this.node('image', marks, { src: address, alt, title, identifier: label }, metaOf(token).attrs))
      } else if (!type.startsWith('text')) into.push(leafOf(token, marks))
      else if (token.content) into.push(createText(token.content, marks))
    }
    return into
  }

  private node(name: string, marks: readonly Mark[], implied?: Attrs, written?: string, content?: Node[]): Node {
    const { schema } = this.options
    const node = createNode(
      'inline',
      markupFor('nodes', schema.nodes.require(name), this.options, implied, written),
      content,
    )
    return node.mark(marks.filter((mark) => name === 'image' || schema.formats(node, typeOf(mark))))
  }

  private link(attrs: Attrs, marks: readonly Mark[], into: Node[]): void {
    if (this.options.schema.linksAreNodes) into.push(this.node('link', marks, attrs, undefined, this.read([])))
    else this.read(this.withMark(marks, 'link', attrs), into)
  }

  private directive(token: Token, marks: readonly Mark[], into: Node[]): void {
    const { schema } = this.options
    const { type: name = '', attrs } = metaOf(token)
    // Deleted text is shown, and is not the caller's to write.
    if (schema.hints.native && name === REMOVED) return void this.read([])
    const isEmpty = this.tokens[this.next]?.type === 'directive_close'
    const isNode =
      schema.nodes.resolve(name) !== undefined &&
      (isEmpty || schema.survey.nodes.has(name) || !schema.marks.resolve(name))
    if (!isNode) {
      if (!schema.marks.resolve(name)) throw this.unknown(name)
      this.read(this.withMark(marks, name, {}, attrs), into)
      return
    }
    const type = schema.nodes.require(name)
    const content = this.read([])
    if (!schema.isLeaf(type) || content.length === 0) into.push(this.node(type, marks, {}, attrs, content))
    else {
      const label = ['label', 'text'].find((attr) => schema.nodes.hasAttr(type, attr))
      const text = content.map((node) => node.textContent).join('')
      into.push(
        this.node(type, marks, { [roleOfType(type) === 'inlineMath' ? 'latex' : (label ?? 'label')]: text }, attrs),
      )
    }
  }

  private unknown(name: string): StetError {
    const { schema } = this.options
    const allowed = [
      ...schema.marks.names(),
      ...schema.nodes.names().filter((type) => type !== 'text' && schema.isInline(type)),
    ]
    const message = `The schema has no mark or inline node "${name}". It has: ${allowed.join(', ')}. For the text itself, write \\:${name}.${schema.advice}`
    return new StetError('SCHEMA_VIOLATION', message, { allowed })
  }

  private withMark(marks: readonly Mark[], name: string, implied?: Attrs, written?: string): readonly Mark[] {
    const type = this.options.schema.marks.require(name)
    return withMark(marks, createMark(markupFor('marks', type, this.options, implied, written)), this.options)
  }
}

export function readInlineTokens(tokens: readonly Token[], options: ReadOptions): Node[] {
  const deepest = tokens.reduce((level, token) => Math.max(level, token.level), 0)
  if (deepest > options.maxDepth) throw limitExceeded('The content is nested too deeply', options.maxDepth, deepest)
  return new InlineReader(tokens, options).read([])
}
