/**
 * A document as a flat row of tokens: the start of each block that holds no other, followed by its characters and inline
 * nodes. Splitting, joining and retyping a block are then the insertion, removal and change of one token.
 */
import { Fragment, type Node } from 'prosemirror-model'
import { Hasher } from '../hash.ts'
import { differences, type Gap } from '../sequence.ts'

export interface Token {
  /** A block, an inline node, or the text that has the character. */
  readonly node: Node
  /** One code unit: a character, `START` or `INLINE`. */
  readonly unit: string
  /** The position after the token. For a block of text, that is where its text begins. */
  readonly end: number
  /** Of a block: the blocks around it, outermost first, and how many of them also hold the block before. */
  readonly parents: readonly Node[]
  readonly shared: number
  /** Of a block: its content is not in the row. */
  readonly isWhole?: boolean
}

/** Unicode sets these aside for a program's own use, so no text has them. */
export const [START, INLINE] = ['\ufdd0', '\ufdd1']
export const isStart = (token: Token | undefined): boolean => token?.unit === START

const markupOf = ({ type, attrs }: Node): string =>
  type.name + JSON.stringify(Object.entries(attrs).filter(([, value]) => value !== null))

const signatures = new WeakMap<Node, number>()

/** Equal for equal nodes. */
export function signatureOf(node: Node): number {
  if (!signatures.has(node)) {
    const hasher = new Hasher().string(node.text ?? markupOf(node))
    if (node.marks.length > 0) hasher.string(JSON.stringify(node.marks))
    for (const child of node.children) hasher.number(signatureOf(child))
    signatures.set(node, hasher.digest())
  }
  return signatures.get(node)!
}

export const isSame = (a: Node, b: Node): boolean => a === b || signatureOf(a) === signatureOf(b)

export const childGaps = (a: Node, b: Node): Gap[] =>
  a === b ? [] : differences(a.children.map(signatureOf), b.children.map(signatureOf))

/** All that a block's token says, which is all but its content. */
export const shapeOf = ({ node, parents, shared }: Token): string =>
  `${shared} ${parents.map(({ type }) => type.name)} ${[...parents.slice(shared), node].map(markupOf)}`

/** The tokens of each document. A top-level block that all of them have stays whole, which keeps the rows short. */
export function tokensOf(...docs: Node[]): Token[][] {
  const counts = new Map<number, number>()
  for (const doc of docs)
    for (const signature of new Set(doc.children.map(signatureOf)))
      counts.set(signature, (counts.get(signature) ?? 0) + 1)
  return docs.map((doc) => {
    const tokens: Token[] = []
    let shared = 0
    const add = (node: Node, position: number, parents: readonly Node[]): void => {
      const isWhole =
        parents.length === 0 && node.textContent.length > WHOLE && counts.get(signatureOf(node)) === docs.length
      if (!isWhole && !node.inlineContent && node.childCount > 0) {
        const inside = [...parents, node]
        node.forEach((child, offset) => void add(child, position + 1 + offset, inside))
      } else {
        tokens.push({ node, unit: START, end: position + 1, parents, shared, isWhole: isWhole || !node.inlineContent })
        if (!isWhole) node.forEach((child, offset) => void addInline(child, position + 1 + offset))
      }
      shared = parents.length
    }
    const addInline = (node: Node, position: number): void => {
      if (!node.isText) tokens.push({ node, unit: INLINE, end: position + node.nodeSize, parents: NONE, shared: 0 })
      for (let n = 0; n < (node.text?.length ?? 0); n++)
        tokens.push({ node, unit: node.text![n]!, end: position + n + 1, parents: NONE, shared: 0 })
    }
    doc.forEach((child, offset) => void add(child, offset, NONE))
    return tokens
  })
}

const NONE: readonly Node[] = []
/** A block with less text than this may well have a twin that someone has typed in. */
const WHOLE = 24

/** `like` with these tokens as its content. What a block lacks to be valid is filled in, if that is possible. */
export function documentOf(like: Node, tokens: readonly Token[]): Node {
  const open = [{ node: like, children: [] as Node[] }]
  const closeTo = (depth: number): void => {
    while (open.length > depth) {
      const { node, children } = open.pop()!
      const content = Fragment.fromArray(children)
      open.at(-1)!.children.push(node.type.createAndFill(node.attrs, content, node.marks) ?? node.copy(content))
    }
  }
  // A callout that one person has taken away cannot go on around the other's new block, as its opening line is gone.
  const isGone = ({ type }: Node): boolean =>
    type.spec.type === 'sourceContainer' && !open.some(({ node }) => node.type === type)
  for (const token of tokens) {
    const { node, unit, isWhole } = token
    if (unit === START) {
      const parents = token.parents.filter((parent, index) => index >= token.shared || !isGone(parent))
      const shared = token.shared - (token.parents.length - parents.length)
      let depth = 0
      while (depth < shared && open[depth + 1]?.node.type === parents[depth]!.type) depth++
      closeTo(depth + 1)
      for (const parent of parents.slice(depth)) open.push({ node: parent, children: [] })
      if (isWhole) open.at(-1)!.children.push(node)
      else open.push({ node, children: [] })
      continue
    }
    const { schema } = like.type
    if (!open.at(-1)!.node.inlineContent)
      open.push({
        node: Object.values(schema.nodes)
          .find((type) => type.isTextblock)!
          .create(),
        children: [],
      })
    const marks = open.at(-1)!.node.type.allowedMarks(node.marks)
    open.at(-1)!.children.push(node.isText ? schema.text(unit, marks) : node)
  }
  closeTo(1)
  return like.copy(Fragment.from(open[0]!.children))
}
