import { type JsonNode, projectDocument, toJson } from '../../document/json.ts'
import { faultWarning } from '../../document/schema/faults.ts'
import type { ConvertOptions, ConvertSource } from '../format.ts'
import { toTree } from './targets.ts'

/** What a tree format stores for a converted document: the source's own tree, unless the declared schema refuses that. */
export function treeOf(source: ConvertSource, options: ConvertOptions): JsonNode {
  const json = source.tree && toJson(source.tree.doc)
  const asDeclared = json && options.declared && projectDocument(json, options)
  const fits = json && !(asDeclared && faultWarning(asDeclared.doc, asDeclared.schema))
  return fits ? json : toTree(source.blocks(), options, options.warn)
}
