/** What the review view shows, and what a click in it does. */
import { readFile } from 'node:fs/promises'
import type { Node } from 'prosemirror-model'
import { quote, StetError } from '../../document/errors.ts'
import { locate } from '../../document/patch/anchor.ts'
import { unitsOf } from '../../document/patch/inline.ts'
import { relocate } from '../../document/quote.ts'
import { inlineText, type Span } from '../../document/text.ts'
import { eachDocument } from '../../engine/each-document.ts'
import { answerTo } from '../../engine/edit/ask.ts'
import { step } from '../../engine/edit/commands.ts'
import { execute } from '../../engine/edit/execute.ts'
import { Call } from '../../engine/session/call.ts'
import { joinPhrases, textIn } from '../../formats/patch-text.ts'
import { FOR_PEOPLE } from '../../formats/plain-wording.ts'
import type { ListedSuggestion } from '../../review/home.ts'
import { listSuggestions } from '../../review/suggestions.ts'
import type { DocumentRef, Snapshot, StoredDocument } from '../../stores/store.ts'
import { threadEdit } from '../../tools/threads.ts'
import { forPerson } from '../editor-backend/plain-words.ts'
import type { PendingReview, ReviewMeta, SuggestionView } from '../editor-backend/protocol.d.ts'
import { reviewState } from '../editor-backend/review-state.ts'
import { isSameSecret } from '../secrets.ts'

/** Tests run this file from src/, and everyone else from dist/. */
export const readView = (): Promise<string> =>
  readFile(
    new URL(import.meta.url.endsWith('.ts') ? '../../../dist/review.html' : './review.html', import.meta.url),
    'utf8',
  )

/** A host carries all of it in one message. The rest comes as these are decided. */
const MAX_CARDS = 100

type Piece = NonNullable<SuggestionView['paragraphs']>[number][number]
type Part = Span & { node: Node; whole: string; pieces: Piece[] }

/** Undefined unless the suggestion only changes words. */
function inParagraphs(doc: Node, { patch, marked }: ListedSuggestion): Piece[][] | undefined {
  const parts = [
    ...marked.map(
      ({ block: { node }, span, kind, text }) =>
        span && { node, whole: inlineText(node), ...span, pieces: [{ text, fate: kind }] },
    ),
    ...joinPhrases(patch).map((hunk): Part | undefined => {
      if (hunk.kind !== 'text') return undefined
      const node = locate(doc, hunk.a.block)?.block.node
      const whole = node?.isTextblock ? unitsOf(node.children) : ''
      const span = relocate(whole, { ...hunk.a, quote: unitsOf(hunk.a.content) })
      const [removed, added] = [hunk.a, hunk.b].map(({ content }) =>
        content.map((one) => textIn(one, FOR_PEOPLE)).join(''),
      )
      return (
        node &&
        span && {
          node,
          whole,
          ...span,
          pieces: [
            { text: removed!, fate: 'removed' },
            { text: added!, fate: 'added' },
          ],
        }
      )
    }),
  ]
  if (!parts.every((part) => part !== undefined)) return undefined
  return [...new Set(parts.map(({ node }) => node))].map((node) => {
    const own = parts.filter((part) => part.node === node)
    const kept = (from: number, to?: number): Piece => ({
      text: own[0]!.whole.slice(from, to).replaceAll('\ufffc', ' '),
      fate: 'kept',
    })
    return [
      ...own.flatMap(({ from, pieces }, n) => [kept(own[n - 1]?.to ?? 0, from), ...pieces]),
      kept(own.at(-1)!.to),
    ].filter(({ text }) => text)
  })
}

export async function listPending(
  call: Call,
  request: DocumentRef,
): Promise<Omit<ReviewMeta, 'secret'> & { summary: object }> {
  const [person, names] = [call.caller.asPerson(), await call.caller.expand(request.document)]
  const [documents, counts] = [[] as PendingReview[], { suggestions: 0, threads: 0, approvals: 0 }]
  let left = MAX_CARDS
  const take = <T>(kind: keyof typeof counts, all: readonly T[]): T[] => {
    const taken = all.slice(0, left)
    ;[counts[kind], left] = [counts[kind] + all.length, left - taken.length]
    return taken
  }
  const add = (ref: DocumentRef, snapshot: Snapshot): void => {
    const { may, problem, ...state } = reviewState(person, snapshot, [])
    const listed = new Map(listSuggestions(snapshot).map((one) => [one.about.id, one]))
    // A change to a folder waits in each of its documents, and each card has its own share.
    const approvals = take('approvals', state.approvals)
    const suggestions = take('suggestions', state.suggestions).map((one) => ({
      ...one,
      edits: [],
      paragraphs: inParagraphs(snapshot.doc, listed.get(one.id)!),
    }))
    const threads = take('threads', state.threads)
    if (problem || approvals.length + suggestions.length + threads.length > 0)
      documents.push({
        document: ref.document,
        field: ref.field || undefined,
        may,
        problem,
        approvals,
        suggestions,
        threads,
      })
  }
  if (!names)
    await person.use(request.document, { ...request, needsReview: true }, async (stored) =>
      add({ document: stored.name, field: stored.field }, await stored.read()),
    )
  const visit = async (stored: StoredDocument, ref: DocumentRef): Promise<boolean> => {
    add(ref, await stored.read())
    return false
  }
  const warnings = await eachDocument(call, names ?? [], { visit, needsReview: true })
  const total = counts.suggestions + counts.threads + counts.approvals
  const note =
    total > 0 ? 'The person sees these now. Leave the decisions to them; you will be told.' : 'Nothing is pending.'
  const summary = {
    ...counts,
    documents: documents.map(({ document }) => document),
    note,
    ...(warnings.length > 0 && { warnings }),
  }
  return { summary, documents, more: total - (MAX_CARDS - left) }
}

interface Decision extends DocumentRef {
  readonly id: string
  readonly decision?: 'accept' | 'reject' | undefined
  readonly operations?: Record<string, unknown>[] | undefined
  readonly secret?: string | undefined
}

async function carryOut(call: Call, { id, decision, operations, document, field }: Decision): Promise<string | object> {
  const ref = { document, field }
  if (operations && call.caller.workspace.hasComments)
    return threadEdit.run(call, { ...ref, operations: operations.map((operation) => ({ ...operation, threadId: id })) })
  if (!decision) throw new StetError('INVALID_ARGUMENT', 'There is no decision.', { argument: 'decision' })
  const approval = await call.caller.use(document, ref, async (stored) =>
    (await stored.read()).records.approvals.get(id),
  )
  return execute(
    call,
    approval
      ? answerTo([{ ...ref, approval }], decision === 'accept')
      : { ...ref, steps: [step(`suggestion.${decision}`, { id })] },
  )
}

export async function decide({ caller }: Call, decision: Decision, secret: string): Promise<string | object> {
  if (!isSameSecret(decision.secret ?? '', secret))
    throw new StetError('FORBIDDEN', `Only the person can decide on ${quote(decision.id)}, in the view of doc_review.`)
  return carryOut(new Call(caller.asPerson()), decision).catch((error) => {
    throw error instanceof StetError ? new StetError(error.code, forPerson(error)) : error
  })
}
