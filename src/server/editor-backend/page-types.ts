/**
 * The page's schema, which is widened to take each node before a page sees it. A name starts with the kind of node
 * (`c_image`, `i_image`), as one type may be both block and inline.
 */
import type { Mark, Node, NodeType, Schema } from 'prosemirror-model'
import { attrsOf, isContainer, type Kind, marksOf, RUN, typeOf } from '../../document/node.ts'
import { isAlwaysContainer, roleOfMarkType, roleOfType } from '../../document/schema/roles.ts'
import type { DocumentSchema } from '../../document/schema/schema.ts'
import { schemaFrom } from './page-schema.ts'
import type { PageSpec, PageType } from './protocol.d.ts'

export const pageName = (kind: Kind | 'mark', type: string): string =>
  `${kind[0]}_${type.replace(/[^A-Za-z\d]/g, (character) => `_${character.charCodeAt(0).toString(16)}_`)}`

const RUN_NAME = pageName('textblock', RUN)

export const storedType = (name: string): string =>
  name.slice(2).replace(/_([\da-f]+)_/g, (_, code) => String.fromCharCode(Number.parseInt(code, 16)))

export const nameOfNode = (node: Node): string =>
  node.isText ? 'text' : pageName(node.type.name as Kind, typeOf(node))

const kindOf = (type: NodeType): Kind =>
  type.isInline ? 'inline' : type.inlineContent && !isAlwaysContainer(type.name) ? 'textblock' : 'container'

/** The rules of the declared schema or the family, so that the editor's commands make what the document can hold. */
function specFor({ nodes, marks, traits }: DocumentSchema, root: string): PageSpec {
  const known = nodes
    .names()
    .flatMap((type) => nodes.spec(type) ?? [])
    .filter((type) => !type.isText)
  const paragraph = nodes.forRole('paragraph') ?? 'paragraph'
  const spec: PageSpec = {
    nodes: {
      [pageName('textblock', paragraph)]: {
        type: paragraph,
        role: 'paragraph',
        attrs: [],
        content: 'inline*',
        group: 'block any',
      },
    },
    marks: {},
    dropsBlanks: traits.dropsBlanks,
  }
  const names = new Map(known.map((type) => [type.name, pageName(kindOf(type), type.name)]))
  const groups = new Set(known.flatMap((type) => type.spec.group?.split(' ') ?? []))
  const contentOf = (type: NodeType): string => {
    if (type.inlineContent)
      return kindOf(type) === 'container' ? RUN_NAME : type.spec.content === 'text*' ? 'text*' : 'inline*'
    const words = (type.spec.content ?? '').match(/[A-Za-z_]\w*/g) ?? []
    const isWhole = words.every((word) => names.has(word) || groups.has(word))
    return isWhole ? (type.spec.content ?? '').replace(/[A-Za-z_]\w*/g, (word) => names.get(word) ?? word) : 'any+'
  }
  for (const type of known) {
    const group = type.isInline ? 'inline' : `${type.spec.group ?? ''} any`.trim()
    const marksRule = type.inlineContent && type.spec.marks === '' ? '' : undefined
    spec.nodes[names.get(type.name)!] = {
      type: type.name,
      role: roleOfType(type.name),
      attrs: nodes.attrNames(type.name),
      content: contentOf(type),
      group,
      inline: type.isInline,
      marks: marksRule,
      code: type.spec.code,
    }
  }
  const top = spec.nodes[pageName('container', root)]
  spec.nodes.doc = { type: root, attrs: [], content: top?.content?.replace(/\*$/, '+') || 'any+' }
  spec.nodes[RUN_NAME] = { type: RUN, attrs: [], content: 'inline*', group: 'any' }
  spec.nodes.text = { type: 'text', attrs: [], group: 'inline' }
  for (const type of marks.names()) {
    const { excludes } = marks.spec(type)?.spec ?? {}
    const others = excludes
      ?.split(' ')
      .filter((other) => marks.has(other))
      .map((other) => pageName('mark', other))
    spec.marks[pageName('mark', type)] = {
      type,
      role: roleOfMarkType(type),
      attrs: marks.attrNames(type),
      excludes: excludes === '_' ? excludes : others?.join(' '),
    }
  }
  return spec
}

export class PageTypes {
  private built: Schema | undefined

  constructor(readonly spec: PageSpec) {}

  static of(schema: DocumentSchema, doc: Node): PageTypes {
    return new PageTypes(specFor(schema, typeOf(doc)))
  }

  get schema(): Schema {
    this.built ??= schemaFrom(this.spec)
    return this.built
  }

  /** Widens the schema to take the document, of whose top-level blocks only `changed` need a look inside. */
  admit(doc: Node, changed: readonly Node[]): void {
    const nodes = [doc]
    const add = (node: Node): void => {
      if (!node.isText) nodes.push(node)
      node.children.forEach(add)
    }
    changed.forEach(add)
    for (const node of nodes.slice(1)) this.note(node)
    for (const [index, node] of nodes.entries()) {
      const name = index === 0 ? 'doc' : nameOfNode(node)
      const type = this.schema.nodes[name]!
      const end = node.children.reduce(
        (match: typeof type.contentMatch | null, child) =>
          match?.matchType(this.schema.nodes[nameOfNode(child)]!) ?? null,
        type.contentMatch,
      )
      if (!end?.validEnd && (index > 0 || node.childCount > 0))
        this.change(this.spec.nodes[name]!, {
          content: !isContainer(node)
            ? 'inline*'
            : index === 0
              ? 'any+'
              : node.firstChild && typeOf(node.firstChild) === RUN && this.spec.nodes[name]!.content === RUN_NAME
                ? `${RUN_NAME} any*`
                : 'any*',
        })
      if (type.spec.marks === '' && node.children.some((child) => marksOf(child).length > 0))
        this.change(this.spec.nodes[name]!, { marks: undefined })
    }
  }

  private change(type: PageType, change: Partial<PageType>): void {
    Object.assign(type, change)
    this.built = undefined
  }

  private note(node: Node): void {
    const [name, type] = [nameOfNode(node), typeOf(node)]
    const content = node.isTextblock ? 'inline*' : ''
    if (!this.spec.nodes[name]) this.built = undefined
    this.spec.nodes[name] ??= {
      type,
      role: roleOfType(type),
      attrs: [],
      content,
      group: node.isInline ? 'inline' : 'block any',
      inline: node.isInline,
    }
    this.noteAttrs(this.spec.nodes[name], node)
    for (const child of node.inlineContent ? node.children : []) {
      const marks = child.isText ? marksOf(child) : []
      for (const mark of marks) {
        const markName = pageName('mark', typeOf(mark))
        if (!this.spec.marks[markName]) this.built = undefined
        this.spec.marks[markName] ??= { type: typeOf(mark), role: roleOfMarkType(typeOf(mark)), attrs: [] }
        const known = this.spec.marks[markName]
        this.noteAttrs(known, mark)
        if (known.excludes !== '' && marks.some((other) => other !== mark && typeOf(other) === typeOf(mark)))
          this.change(known, { excludes: '' })
      }
    }
  }

  private noteAttrs(type: PageType, item: Node | Mark): void {
    for (const name in attrsOf(item))
      if (!type.attrs.includes(name)) this.change(type, { attrs: [...type.attrs, name] })
  }
}
