import { type ContentMatch, type MarkType, type NodeType, Schema } from 'prosemirror-model'
import { StetError } from '../errors.ts'
import type { Native } from '../native.ts'
import { type Attrs, RUN, sameValue } from '../node.ts'
import type { DeclaredSchema } from './declared.ts'
import { type Family, type FamilyHint, recognise } from './families.ts'
import { layoutOfType } from './own-nodes.ts'
import { ATTR_NAMES, isCodeType, type MarkRole, type Role, roleOfMarkType, roleOfType, TASK_STATES } from './roles.ts'
import type { Survey } from './survey.ts'
import { DEFAULT_TRAITS, type Traits } from './traits.ts'

const familySchemas = new Map<Family, Schema>()

function schemaOf(family: Family): Schema {
  if (!familySchemas.has(family)) familySchemas.set(family, new Schema({ nodes: family.nodes, marks: family.marks }))
  return familySchemas.get(family)!
}

/** Every type that can appear somewhere in the content that starts at `match`. */
function typesAfter(match: ContentMatch): Set<string> {
  const types = new Set<string>()
  const states = new Set([match])
  for (const state of states) {
    for (let i = 0; i < state.edgeCount; i++) {
      types.add(state.edge(i).type.name)
      states.add(state.edge(i).next)
    }
  }
  return types
}

/** The types of one sort (nodes or marks) that a document may use, and their attributes. */
class Types<T extends NodeType | MarkType, R extends string> {
  private readonly known: Map<string, T>

  constructor(
    private readonly owner: DocumentSchema,
    specs: Record<string, T>,
    private readonly used: Survey['nodes'],
    private readonly roleOf: (type: string) => R | undefined,
  ) {
    this.known = new Map(Object.entries(specs))
  }

  /** The declared or family definition. A type that only the document knows has none. */
  spec(type: string): T | undefined {
    return this.known.get(type)
  }

  has(type: string): boolean {
    return this.known.has(type) || (!this.owner.declared && this.used.has(type))
  }

  /** Whether the schema has the type, or the document holds it against a declared schema. */
  isFamiliar(type: string): boolean {
    return this.known.has(type) || this.used.has(type)
  }

  /** The types that the document holds, and those that are declared for it. */
  present(): string[] {
    return [...this.used.keys(), ...(this.owner.declared ? this.known.keys() : [])]
  }

  names(): string[] {
    return [...new Set([...this.known.keys(), ...this.used.keys()])].filter((type) => this.has(type))
  }

  /** The type that new content of this role gets: the one the document already uses, or else the family's. */
  forRole(role: R): string | undefined {
    const fits = (type: string): boolean => this.roleOf(type) === role
    const used = [...this.used.keys()].filter(fits)
    const known = [...this.known.keys()].filter(fits)
    if (known[0] === role && (role === 'paragraph' || used.includes(role))) return role
    return known.find((type) => used.includes(type)) ?? used.find((type) => this.has(type)) ?? known[0] ?? used[0]
  }

  /** The type that a caller means by `name`, which may be another family's name for it. */
  resolve(name: string): string | undefined {
    const role = this.roleOf(name)
    const isOwn = this.used.has(name) || (this.known.has(name) && (!role || this.owner.declared !== undefined))
    const { aliases = {} } = this.owner.family
    const alias = Object.hasOwn(aliases, name) && this.has(aliases[name]!) ? aliases[name] : undefined
    return isOwn ? name : ((role && this.forRole(role)) ?? alias)
  }

  /** As `resolve`, for a type that must exist. */
  require(name: string): string {
    const type = this.resolve(name)
    if (type) return type
    const allowed = this.names()
    const message = `The document's schema has no "${name}". It has: ${allowed.join(', ')}.${this.owner.advice}`
    throw new StetError('SCHEMA_VIOLATION', message, { allowed })
  }

  attrNames(type: string): string[] {
    const used = this.owner.declared ? [] : (this.used.get(type)?.attrs.keys() ?? [])
    return [...new Set([...Object.keys(this.spec(type)?.spec.attrs ?? {}), ...used])]
  }

  hasAttr(type: string, name: string): boolean {
    return Object.hasOwn(this.spec(type)?.spec.attrs ?? {}, name) || this.used.get(type)?.attrs.has(name) === true
  }

  /** This type's name for a common attribute, such as `order` for `start`. */
  attrName(type: string, name: string): string {
    const aliases = ATTR_NAMES.get(name) ?? []
    const used = aliases.find((alias) => this.used.get(type)?.attrs.has(alias))
    return used ?? aliases.find((alias) => this.hasAttr(type, alias)) ?? name
  }

  /** Attributes given by their common names, as this type stores them. */
  translate(type: string, attrs: Attrs): Attrs {
    const entries = Object.entries(attrs).map(([given, value]): [string, unknown] => {
      const name = this.hasAttr(type, given) ? given : this.attrName(type, given)
      const isBox = given === 'checked' && name === 'state' && typeof value === 'boolean'
      return [name, isBox ? TASK_STATES[Number(value)] : value]
    })
    return Object.fromEntries(entries)
  }

  defaultOf(type: string, name: string): unknown {
    return this.spec(type)?.spec.attrs?.[name]?.default
  }

  /** A value that shows what sort of thing the attribute holds. */
  sampleOf(type: string, name: string): unknown {
    return this.used.get(type)?.attrs.get(name) ?? this.defaultOf(type, name)
  }

  /** `attrs` with `changes` merged in. Null resets an attribute, and one that is absent stays so at its default. */
  merge(type: string, attrs: Attrs, changes: Attrs): Attrs {
    const merged = new Map(Object.entries(attrs))
    for (const [name, given] of Object.entries(changes)) {
      const fallback = this.defaultOf(type, name)
      const value = given ?? fallback
      if (attrs[name] == null && (value == null || sameValue(value, fallback))) continue
      if (value === undefined || (value === null && this.owner.traits.strictAttrs)) merged.delete(name)
      else merged.set(name, value)
    }
    return Object.fromEntries(merged)
  }
}

export interface SchemaHints {
  /** The family to assume where the content does not tell. */
  readonly family?: FamilyHint | undefined
  /** The Markdown in which the file is written. Reads show that syntax, and written content may use it. */
  readonly dialect?: 'gfm' | 'mdx'
  /** Open editors share the document, and delete for everyone what their own schema lacks. */
  readonly isShared?: boolean
  readonly native?: Native
}

/** What one document may hold: the declared schema, or else its family's, widened with what it already holds. */
export class DocumentSchema {
  readonly family: Family
  readonly traits: Traits
  readonly nodes: Types<NodeType, Role>
  readonly marks: Types<MarkType, MarkRole>
  private readonly specChildren = new Map<NodeType, Set<string>>()
  private readonly children = new Map<string, string[]>()
  private readonly inlineTypes = new Set<string>(['text'])

  constructor(
    readonly survey: Survey,
    readonly declared: DeclaredSchema | undefined,
    readonly hints: SchemaHints = {},
  ) {
    const { nodes, marks } = declared?.schema ?? {}
    this.family = recognise(
      nodes ? Object.keys(nodes) : survey.nodes.keys(),
      marks ? Object.keys(marks) : survey.marks.keys(),
      hints.family,
    )
    this.traits = { ...DEFAULT_TRAITS, ...this.family.traits }
    const schema = declared?.schema ?? schemaOf(this.family)
    const usable = <T>(specs: Record<string, T>, used: Survey['nodes']): Record<string, T> => {
      // An editor that has one part of a block has them all.
      const hasParts = (): boolean => [...used.keys()].some((type) => layoutOfType(type).isPart)
      const isSafe = ([type]: [string, T]): boolean =>
        used.has(type) || !this.family.optional.test(type) || (layoutOfType(type).isPart === true && hasParts())
      return hints.isShared && !declared ? Object.fromEntries(Object.entries(specs).filter(isSafe)) : specs
    }
    this.nodes = new Types(this, usable(schema.nodes, survey.nodes), survey.nodes, roleOfType)
    this.marks = new Types(this, usable(schema.marks, survey.marks), survey.marks, roleOfMarkType)
    for (const type of Object.values(schema.nodes)) if (type.isInline) this.inlineTypes.add(type.name)
    for (const [type, usage] of survey.nodes) {
      if (!this.holdsText(type)) continue
      for (const child of usage.children) if (!this.isStructural(child)) this.inlineTypes.add(child)
    }
  }

  /** Whether this inline node can have this mark. */
  formats(node: { isText: boolean; isInline: boolean }, mark: string): boolean {
    return node.isText || !node.isInline || !this.traits.marksOnlyText || !this.family.marks[mark]
  }

  /** What to add to a refusal for a type that the schema lacks. */
  get advice(): string {
    if (this.declared) return this.traits.fixedByFormat ? ` A ${this.family.name} file has no way to hold it.` : ''
    const danger = this.hints.isShared ? ' An open editor deletes, for everyone, content of a type that it lacks.' : ''
    return `${danger} If your editor has this type, start Stet with its schema in --schema.`
  }

  /** Some schemas make a link a node around its text, where most have a mark. */
  get linksAreNodes(): boolean {
    return this.nodes.isFamiliar('link') && !this.marks.present().includes('link')
  }

  /** A document whose cells are unlike its family's has another editor's tables, which may lack header cells. */
  get hasHeaderCells(): boolean {
    const [header, cell] = [this.nodes.forRole('tableHeader'), this.nodes.forRole('tableCell')]
    if (!header || !cell || this.nodes.present().includes(header)) return header !== undefined
    return this.holdsText(header) === this.holdsText(cell)
  }

  isInline(type: string): boolean {
    return this.inlineTypes.has(type)
  }

  /** Whether the type is a block for certain, even where it stands beside text. */
  isStructural(type: string): boolean {
    const role = roleOfType(type)
    if (role && role !== 'sourceBlock')
      return role !== 'image' && role !== 'hardBreak' && role !== 'inlineMath' && role !== 'mention'
    return this.declared !== undefined && this.nodes.spec(type)?.isBlock === true
  }

  holdsText(type: string): boolean {
    const role = roleOfType(type)
    if (role === 'paragraph' || role === 'heading' || role === 'codeBlock') return true
    const spec = this.nodes.spec(type)
    const used = this.survey.nodes.get(type)?.children
    if (this.declared && spec) return spec.inlineContent
    return used?.has('text') === true || spec?.inlineContent === true
  }

  /** Whether a container of this type can have a run in it. Asking this is cheaper than looking at every child. */
  mayHaveRuns(type: string): boolean {
    return this.holdsText(type) || this.survey.nodes.get(type)?.children.has('text') === true
  }

  /** Whether new text goes directly into this container. One that was seen with paragraphs too gets a paragraph. */
  wantsBareText(type: string): boolean {
    const used = [...(this.survey.nodes.get(type)?.children ?? [])]
    return this.holdsText(type) && !used.some((child) => roleOfType(child) === 'paragraph')
  }

  isLeaf(type: string): boolean {
    if (type === RUN || this.survey.nodes.get(type)?.children.size) return false
    return this.nodes.spec(type)?.isLeaf ?? !this.holdsText(type)
  }

  /** The types that may stand somewhere in `parent`. */
  childrenOf(parent: string): string[] {
    const fits = (child: string): boolean => this.inSpec(parent, child) || this.widens(parent, child)
    if (!this.children.has(parent)) this.children.set(parent, this.nodes.names().filter(fits))
    return this.children.get(parent)!
  }

  /**
   * The indexes of the children that do not fit in `parent`. An index past the last child means that something
   * required is missing at the end.
   */
  misfits(parent: string, children: readonly string[]): number[] {
    const misfits: number[] = []
    let match = this.nodes.spec(parent)?.contentMatch
    // A type that the document uses for bare text may also be empty.
    let widened = children.length === 0 && !this.declared && this.wantsBareText(parent)
    for (let i = 0; i < children.length; i++) {
      const spec = this.nodes.spec(children[i]!)
      const next = spec && match?.matchType(spec)
      if (next) match = next
      else if (this.widens(parent, children[i]!)) {
        widened = true
        match = match?.matchType(this.nodes.spec('paragraph')!) ?? match
      } else misfits.push(i)
    }
    if (match && !match.validEnd && !widened && misfits.length === 0) misfits.push(children.length)
    return misfits
  }

  allowsMark(parent: string, mark: string): boolean {
    const [parentSpec, markSpec] = [this.nodes.spec(parent), this.marks.spec(mark)]
    if (this.declared) return !parentSpec || !markSpec || parentSpec.allowsMarkType(markSpec)
    return parentSpec?.spec.marks !== '' || this.survey.nodes.get(parent)?.marks.has(mark) === true
  }

  /** Whether `mark` cannot share text with `other`. */
  excludes(mark: string, other: string): boolean {
    const [spec, otherSpec] = [this.marks.spec(mark), this.marks.spec(other)]
    if (!spec || !otherSpec || !spec.excludes(otherSpec)) return false
    return this.declared !== undefined || !this.survey.marks.get(mark)?.marks.has(other)
  }

  private inSpec(parent: string, child: string): boolean {
    const spec = this.nodes.spec(parent)
    if (!spec) return false
    if (!this.specChildren.has(spec)) this.specChildren.set(spec, typesAfter(spec.contentMatch))
    return this.specChildren.get(spec)!.has(child)
  }

  /** Whether a child that the family does not allow in `parent` may stand there, going by what the document holds. */
  private widens(parent: string, child: string): boolean {
    if (this.declared || this.inSpec(parent, child)) return false
    const used = this.survey.nodes.get(parent)?.children
    if (used?.has(child)) return true
    if (!this.nodes.has(child)) return false
    if (this.holdsText(parent) && this.isInline(child)) return !isCodeType(parent)
    if (this.nodes.spec(parent)) return !this.nodes.spec(child) && this.inSpec(parent, 'heading') && this.isFlow(child)
    return used?.has('paragraph') === true && this.isFlow(child)
  }

  /** Whether the type can stand wherever ordinary blocks do. */
  private isFlow(type: string): boolean {
    const spec = this.nodes.spec(type)
    if (spec) return spec.isInGroup('block')
    const besideBlocks = ([parent, usage]: [string, { children: Set<string> }]): boolean =>
      usage.children.has(type) && (usage.children.has('paragraph') || this.inSpec(parent, 'heading'))
    return !this.isInline(type) && [...this.survey.nodes].some(besideBlocks)
  }
}
