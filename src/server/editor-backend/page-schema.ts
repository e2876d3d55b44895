import { type MarkSpec, type NodeSpec, Schema } from 'prosemirror-model'
import type { PageSpec, PageType } from './protocol.d.ts'

/** Every attribute defaults to null, which is not stored, so the editor adds none of its own. */
export function schemaFrom(
  spec: PageSpec,
  domSpecFor: (type: PageType, isMark: boolean, name: string) => object = () => ({}),
): Schema {
  const specs = (types: Record<string, PageType>, isMark: boolean): Record<string, NodeSpec & MarkSpec> =>
    Object.fromEntries(
      Object.entries(types).map(([name, type]) => [
        name,
        {
          ...type,
          attrs: Object.fromEntries(type.attrs.map((attr) => [attr, { default: null }])),
          ...domSpecFor(type, isMark, name),
        },
      ]),
    )
  return new Schema({ nodes: specs(spec.nodes, false), marks: specs(spec.marks, true) })
}

/** `now`, with the types and attributes that only `old` has, since unsaved typing may have them. `old` if that is the same. */
export function widened(old: PageSpec, now: PageSpec): PageSpec {
  const both = (kind: 'nodes' | 'marks'): Record<string, PageType> => {
    const types = { ...old[kind] }
    for (const [name, type] of Object.entries(now[kind]))
      types[name] = { ...type, attrs: [...new Set([...(types[name]?.attrs ?? []), ...type.attrs])] }
    return types
  }
  const spec = { ...now, nodes: both('nodes'), marks: both('marks') }
  return JSON.stringify(spec) === JSON.stringify(old) ? old : spec
}
