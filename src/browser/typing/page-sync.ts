/**
 * Keeps a page's document and the stored one in step. Stet takes typing only for the version that it has now. For any
 * other it answers with that version, which the page merges with its own before it tries again.
 */
import { Fragment, type Node, type Schema } from 'prosemirror-model'
import { align } from '../../document/merging/alignment.ts'
import { withoutBlanks } from '../../document/merging/blanks.ts'
import { merge } from '../../document/merging/merge.ts'
import { childGaps, isSame, signatureOf, type Token, tokensOf } from '../../document/merging/tokens.ts'
import type { Gap } from '../../document/sequence.ts'
import { widened } from '../../server/editor-backend/page-schema.ts'
import type { PageSpec, SyncAnswer, SyncRequest, Update } from '../../server/editor-backend/protocol.d.ts'

export interface SyncHost {
  doc(): Node
  /** Shows the document with others' changes. It may have a new schema. */
  show(doc: Node): void
  schemaFor(spec: PageSpec): Schema
  /** Rejects if no answer comes. */
  send(request: SyncRequest): Promise<SyncAnswer>
}

/** A save that has had no answer. It is sent again as it was, so that its key tells whether it has landed. */
interface Pending {
  readonly doc: Node
  readonly typing: NonNullable<SyncRequest['typing']>
  readonly parts: readonly string[]
  tries: number
}

function spliced(doc: Node, splices: readonly { from: number; to: number; nodes: readonly Node[] }[]): Node {
  let children = doc.children
  for (const { from, to, nodes } of splices.toReversed())
    children = [...children.slice(0, from), ...nodes, ...children.slice(to)]
  return splices.length > 0 ? doc.copy(Fragment.from(children)) : doc
}

/** Each block that was edited is a part of its own. */
const partsOf = ({ fromA, toA, fromB, toB }: Gap): Gap[] =>
  toA - fromA === toB - fromB
    ? Array.from({ length: toA - fromA }, (_, n) => ({
        fromA: fromA + n,
        toA: fromA + n + 1,
        fromB: fromB + n,
        toB: fromB + n + 1,
      }))
    : [{ fromA, toA, fromB, toB }]

function distance(from: Node, to: Node): number {
  const [a, b] = tokensOf(from, to) as [Token[], Token[]]
  return a.length + b.length - 2 * align(a, b).filter((partner) => partner >= 0).length
}

/** An editor needs a block to type in. */
const filled = (doc: Node): Node => (doc.childCount > 0 ? doc : doc.type.createAndFill()!)

export class PageSync {
  /** The stored document, as of `version`. */
  base: Node
  version: string
  private spec: PageSpec
  private pending: Pending | undefined
  /** Why Stet has refused a part of the typing, by a name for that part. The others are saved without it. */
  readonly refusals = new Map<string, string>()
  private sendsOnePart = false

  constructor(
    private readonly host: SyncHost,
    { version, spec, splices }: Update,
  ) {
    ;[this.version, this.spec] = [version, spec!]
    const schema = host.schemaFor(this.spec)
    this.base = schema.topNodeType.create(
      null,
      splices[0]?.nodes.map((json) => schema.nodeFromJSON(json)),
    )
  }

  get first(): Node {
    return filled(this.base)
  }

  private unsaved(): { name: string; from: number; to: number; nodes: readonly Node[] }[] {
    const [{ base }, mine] = [this, this.host.doc()]
    if (isSame(filled(base), mine)) return []
    const storable = this.spec.dropsBlanks ? withoutBlanks(mine, base) : mine
    return childGaps(base, storable)
      .flatMap(partsOf)
      .map(({ fromA: from, toA: to, fromB, toB }) => {
        const nodes = storable.children.slice(fromB, toB)
        return { name: [...base.children.slice(from, to), ...nodes].map(signatureOf).join(), from, to, nodes }
      })
  }

  /** `refusal` is why some of the typing cannot be saved, and `isDue` says that there is other typing to save. */
  get state(): { isDue: boolean; refusal: string | undefined } {
    const refusals = this.unsaved().map(({ name }) => this.refusals.get(name))
    return { isDue: !!this.pending || refusals.includes(undefined), refusal: refusals.find(Boolean) }
  }

  private nextSave(): Pending | undefined {
    const due = this.unsaved().filter(({ name }) => !this.refusals.has(name))
    const parts = this.sendsOnePart ? due.slice(0, 1) : due
    this.sendsOnePart &&= due.length > 1
    const splices = parts.map(({ from, to, nodes }) => ({ from, to, nodes: nodes.map((node) => node.toJSON()) }))
    const key = crypto.getRandomValues(new Uint32Array(4)).join('-')
    return parts.length > 0
      ? { doc: spliced(this.base, parts), typing: { key, splices }, parts: parts.map(({ name }) => name), tries: 0 }
      : undefined
  }

  /** One request, which brings others' changes and, with `saves`, takes the typing. Only one may run at a time. */
  async exchange(saves: boolean): Promise<void> {
    if (saves) this.pending ??= this.nextSave()
    const { pending, version } = this
    if (pending) pending.tries++
    const { isSaved, refusal, update } = await this.host.send({ version, typing: pending?.typing })
    this.pending = undefined
    if (refusal && pending!.parts.length > 1) this.sendsOnePart = true
    else if (refusal) this.refusals.set(pending!.parts[0]!, refusal)
    if (isSaved) this.base = pending!.doc
    if (update) this.takeIn(update, !isSaved && !refusal && pending && pending.tries > 1 ? pending.doc : undefined)
  }

  /** `doubtful` was sent once without an answer. If the history has been deleted since, only the text can tell its fate. */
  private takeIn({ version, spec, splices, isWhole }: Update, doubtful: Node | undefined): void {
    const shown = this.host.doc()
    const wider = spec ? widened(this.spec, spec) : this.spec
    const schema = wider === this.spec ? shown.type.schema : this.host.schemaFor(wider)
    const renewed = (doc: Node): Node => (doc.type.schema === schema ? doc : schema.nodeFromJSON(doc.toJSON()))
    const [base, mine] = [renewed(this.base), renewed(isSame(filled(this.base), shown) ? this.base : shown)]
    const theirs = spliced(
      isWhole ? base.copy() : base,
      splices.map((splice) => ({ ...splice, nodes: splice.nodes.map((json) => schema.nodeFromJSON(json)) })),
    )
    const hasLanded = doubtful && distance(renewed(doubtful), theirs) < distance(base, theirs)
    const merged = filled(merge(hasLanded ? renewed(doubtful) : base, mine, theirs))
    ;[this.version, this.spec, this.base] = [version, wider, theirs]
    if (schema !== shown.type.schema || !isSame(merged, shown)) this.host.show(merged)
  }
}
