/** Makes a container of each opening line or tag, its closing one, and the blocks between them. */
import type { Token } from 'markdown-it'
import { CONTAINER } from '../../document/containers.ts'
import { anyOf, constructs } from './dialects.ts'

/** What a block opens or closes. A plain `<div>` is no container, but it takes the next `</div>`. */
export interface Edge {
  readonly opens?: string
  readonly closes?: string
  readonly isContainer?: boolean
}

const TAG = new RegExp(anyOf(constructs('tags')), 'u')
export const holdsMarkdown = (html: string): boolean => TAG.test(html)

/** How many more of these tags the HTML opens than it closes. */
function balance(html: string, name: string): number {
  const tags = html.replace(/=>|\{[^{}]*\}/g, '').matchAll(/<(\/?)([\w.-]+)(?:"[^"<]*"|[^<>"])*?(\/?)>/g)
  return [...tags].reduce((sum, [, end, found, empty]) => sum + (found !== name || empty ? 0 : end ? -1 : 1), 0)
}

function edgeOf({ type, tag, content, meta }: Token): Edge | undefined {
  return (
    (meta?.edge as Edge | undefined) ?? (type === 'html_block' || tag === 'rawBlock' ? htmlEdge(content) : undefined)
  )
}

export function htmlEdge(content: string): Edge | undefined {
  const html = content.trim()
  const [opens, closes] = [/^<([\w.-]+)/.exec(html)?.[1], /<\/([\w.-]+)>$/.exec(html)?.[1]]
  if (opens && balance(html, opens) > 0) return { opens, isContainer: holdsMarkdown(html) }
  return closes && balance(html, closes) < 0 ? { closes } : undefined
}

interface Opened extends Edge {
  readonly index: number
}

/** The index of each closing token, by that of its opening one. Both are in the same list item, quote or the like. */
function pairsIn(tokens: readonly Token[]): Map<number, number> {
  const pairs = new Map<number, number>()
  const levels: ({ opened: Opened[]; counts: Map<string, number> } | undefined)[] = []
  tokens.forEach((token, index) => {
    if (token.nesting < 0 && levels.length > token.level + 1) levels.length = token.level + 1
    const edge = edgeOf(token)
    if (!edge) return
    levels[token.level] ??= { opened: [], counts: new Map() }
    const { opened, counts } = levels[token.level]!
    const count = (name: string, step: number): unknown => counts.set(name, (counts.get(name) ?? 0) + step)
    if (edge.opens) count(edge.opens, Math.sign(opened.push({ ...edge, index })))
    for (let last: Opened | undefined; edge.closes && counts.get(edge.closes) && last?.opens !== edge.closes; ) {
      last = opened.pop()!
      count(last.opens!, -1)
      if (last.opens === edge.closes && last.isContainer) pairs.set(last.index, index)
    }
  })
  return pairs
}

export function withPairs(tokens: Token[]): Token[] {
  const pairs = pairsIn(tokens)
  if (pairs.size === 0) return tokens
  const [paired, closings]: [Token[], number[]] = [[], []]
  const add = (type: string, nesting: number, level: number, more?: object): unknown =>
    paired.push({ type, nesting, level: level + closings.length, ...more } as Token)
  tokens.forEach((token, index) => {
    const { level } = token
    if (pairs.has(index)) {
      const map = [token.map![0], tokens[pairs.get(index)!]!.map![1]]
      add('container_open', 1, level, { tag: CONTAINER, meta: { closed: true }, info: '', map })
      closings.push(pairs.get(index)!)
    }
    token.level += closings.length
    paired.push(token)
    if (closings.at(-1) !== index) return
    closings.pop()
    add('container_close', -1, level)
  })
  return paired
}
