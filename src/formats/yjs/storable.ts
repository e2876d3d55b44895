import type { Node } from 'prosemirror-model'
import { StetError } from '../../document/errors.ts'
import { type JsonNode, markupToJson } from '../../document/json.ts'
import type { Patch } from '../../document/patch/patch.ts'

const cannotHold = (what: string): StetError => new StetError('SCHEMA_VIOLATION', `A Yjs document cannot hold ${what}.`)

const STORED_KEYS = new Set(['type', 'attrs', 'content', 'marks', 'text'])

function assertNode(node: JsonNode): void {
  const key = Object.keys(node).find(
    (name) => !STORED_KEYS.has(name) || (name === 'content' && !Array.isArray(node.content)),
  )
  if (key) throw cannotHold(`the key "${key}" of a ${node.type}`)
  for (const inner of [...(node.content ?? []), ...(node.marks ?? [])]) assertNode(inner)
}

/** Half a surrogate pair would reach the other peers as another character, and the replicas would differ. */
function assertWellFormed(_: string, value: unknown): unknown {
  if (typeof value === 'string' && !value.isWellFormed()) throw cannotHold('half of a surrogate pair')
  return value
}

/** Refuses what Yjs would lose or alter. It has no rollback, so this comes before any write. */
export function assertStorable(patch: Patch): void {
  for (const { b } of patch) {
    if ('node' in b && b.block.path.length === 0) throw cannotHold('attributes on the document itself')
    const nodes = 'nodes' in b ? b.nodes : 'content' in b ? b.content : 'node' in b ? [b.node] : []
    nodes.forEach(assertNode)
    JSON.stringify(nodes, assertWellFormed)
  }
}

/** Warns of what writing this document to Yjs leaves out. */
export function warnOfUnstorable(doc: Node, warn: (message: string) => void): void {
  const lost = (what: string): void => warn(`A Yjs document cannot hold ${what}, so that was left out.`)
  const visit = (node: Node): void => {
    const json = markupToJson(node)
    for (const key of Object.keys(json)) if (!STORED_KEYS.has(key)) lost(`the key "${key}" of a ${json.type}`)
    if (!node.isText) for (const mark of json.marks ?? []) lost(`the mark ${mark.type} on a ${json.type}`)
    if (node.text?.isWellFormed() === false) lost('half of a surrogate pair')
    node.children.forEach(visit)
  }
  if (markupToJson(doc).attrs) lost('attributes on the document itself')
  visit(doc)
}
