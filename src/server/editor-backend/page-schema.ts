import { type MarkSpec, type NodeSpec, Schema } from 'prosemirror-model'
import type { PageSpec, PageType } from './protocol.d.ts'

/** Every attribute defaults to null, which Yjs does not store, so the editor adds none of its own. */
export function schemaFrom(
  spec: PageSpec,
  dress: (type: PageType, isMark: boolean, name: string) => object = () => ({}),
): Schema {
  const specs = (types: Record<string, PageType>, isMark: boolean): Record<string, NodeSpec & MarkSpec> =>
    Object.fromEntries(
      Object.entries(types).map(([name, type]) => [
        name,
        {
          ...type,
          attrs: Object.fromEntries(type.attrs.map((attr) => [attr, { default: null }])),
          ...dress(type, isMark, name),
        },
      ]),
    )
  return new Schema({ nodes: specs(spec.nodes, false), marks: specs(spec.marks, true) })
}
