/** One pass over a stored tree: checks that it is made of nodes, and notes which types it uses and how. */
import { limitExceeded, StetError } from '../errors.ts'
import { isObject } from '../node.ts'

export interface JsonMark {
  type: string
  attrs?: Record<string, unknown>
  [other: string]: unknown
}

export interface JsonNode extends JsonMark {
  content?: JsonNode[]
  marks?: JsonMark[]
  text?: string
}

/** The error for a value at `depth`, past the limit. It finds the full depth level by level, without recursion. */
export function tooDeep(
  value: object,
  depth: number,
  limit: number,
  inside: (value: Record<string, unknown>) => unknown,
): StetError {
  let found = depth - 1
  for (let level: unknown[] = [value]; level.length > 0; found++) {
    level = level
      .flatMap((item) => inside(item as Record<string, unknown>))
      .filter((item) => typeof item === 'object' && item !== null)
  }
  return limitExceeded('Nesting is too deep', limit, found)
}

/** How a document uses one type. */
class Usage {
  /** A value of each attribute, other than null if there is one. */
  readonly attrs = new Map<string, unknown>()
  readonly children = new Set<string>()
  /** For a node: marks on its children. For a mark: marks that share text with it. */
  readonly marks = new Set<string>()
}

export class Survey {
  readonly nodes = new Map<string, Usage>()
  readonly marks = new Map<string, Usage>()
  /** Text nodes without text, which ProseMirror cannot load. */
  emptyTexts = 0
  private readonly path: number[] = []

  constructor(private readonly maxDepth: number) {}

  /** Grows whenever the survey learns something. */
  get size(): number {
    const usages = [...this.nodes.values(), ...this.marks.values()]
    return usages.reduce((size, { attrs, children, marks }) => size + 1 + attrs.size + children.size + marks.size, 0)
  }

  /** Throws INVALID_DOCUMENT, with the `path` of child indexes, for anything in `content` that is not a node. */
  add(node: unknown, parent?: Usage): asserts node is JsonNode {
    if (!isObject(node) || typeof node.type !== 'string') throw this.malformed('a node has no "type"')
    if (this.path.length > this.maxDepth) throw tooDeep(node, this.path.length, this.maxDepth, (value) => value.content)
    parent?.children.add(node.type)
    if (node.marks != null) this.addMarks(node.marks, parent)
    if (node.type === 'text') {
      if (!node.text) this.emptyTexts++
      else if (typeof node.text !== 'string') throw this.malformed('"text" is not a string')
    }
    const usage = this.note(this.nodes, node)
    if (!Array.isArray(node.content) || node.type === 'text') return
    const depth = this.path.length
    for (let i = 0; i < node.content.length; i++) {
      this.path[depth] = i
      this.add(node.content[i], usage)
    }
    this.path.length = depth
  }

  private addMarks(marks: unknown, parent: Usage | undefined): void {
    if (!Array.isArray(marks)) throw this.malformed('"marks" is not a list')
    for (const mark of marks) {
      if (!isObject(mark) || typeof mark.type !== 'string') throw this.malformed('a mark has no "type"')
      parent?.marks.add(mark.type)
      const usage = this.note(this.marks, mark)
      for (const other of marks) if (other !== mark) usage.marks.add(other?.type)
    }
  }

  private note(usages: Map<string, Usage>, item: Record<string, unknown>): Usage {
    let usage = usages.get(item.type as string)
    if (!usage) {
      usage = new Usage()
      usages.set(item.type as string, usage)
    }
    for (const name in item) {
      const holdsNodes = name === 'content' && item.type !== 'text' && Array.isArray(item.content)
      if (name !== 'marks' && !holdsNodes) this.checkDepth(item[name], 0)
    }
    if (!isObject(item.attrs)) return usage
    for (const name in item.attrs) if (usage.attrs.get(name) == null) usage.attrs.set(name, item.attrs[name])
    return usage
  }

  private checkDepth(value: unknown, depth: number): void {
    if (typeof value !== 'object' || value === null) return
    if (depth > this.maxDepth) throw tooDeep(value, depth, this.maxDepth, Object.values)
    for (const name in value) this.checkDepth((value as Record<string, unknown>)[name], depth + 1)
  }

  private malformed(cause: string): StetError {
    return new StetError('INVALID_DOCUMENT', cause, { path: [...this.path] })
  }
}
