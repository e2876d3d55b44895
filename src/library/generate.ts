/** One piece of text from a model, for a selection, in the way of Tiptapify's AI extension. */

import type { Node } from 'prosemirror-model'
import { Draft } from '../commands/draft.ts'
import { replaceRange } from '../commands/range.ts'
import { databaseBlocks } from '../databases/blocks.ts'
import { bodyOf, positionIn } from '../document/blocks.ts'
import type { PositionRange } from '../document/editor-positions.ts'
import { limitExceeded, StetError } from '../document/errors.ts'
import { toJson } from '../document/json.ts'
import { isContainer } from '../document/node.ts'
import { diff } from '../document/patch/diff.ts'
import type { Patch } from '../document/patch/patch.ts'
import { applyPatch } from '../document/patch/rebase.ts'
import { isCodeBlock } from '../document/schema/roles.ts'
import { inlineText, readerText } from '../document/text.ts'
import { UNSPACED } from '../document/words.ts'
import { stepThat } from '../engine/edit/commands.ts'
import { execute } from '../engine/edit/execute.ts'
import { Call } from '../engine/session/call.ts'
import type { Caller } from '../engine/session/caller.ts'
import { Memory } from '../engine/session/memory.ts'
import { toCommon } from '../formats/conversion/common.ts'
import { writeHtml } from '../formats/html/write.ts'
import type { Operation } from '../review/review-draft.ts'
import type { Snapshot } from '../stores/store.ts'
import type * as Api from './api.d.ts'
import { explain } from './failures.ts'
import { type HostedDoc, tell } from './host.ts'
import { backendProvider } from './providers/backend.ts'
import { ReasoningSplitter, replyText } from './reply.ts'
import { requestFor } from './request.ts'
import { rangeOfSelection, textBetween, widenToWords } from './selection.ts'
import { untilStopped } from './stopping.ts'

const SURROUNDING = 500
const MODES = ['insert', 'replace', 'append']

const charactersIn = (node: Node): number =>
  isContainer(node) ? node.children.reduce((sum, child) => sum + charactersIn(child), 0) : inlineText(node).length

function contextFor(
  { doc, schema }: Snapshot,
  range: PositionRange | undefined,
  prompt: string,
  mode: Api.GenerateMode,
  maxDepth: number,
): Api.AiContext {
  const { from = 0, to = 0 } = range ?? {}
  const [$from, $to] = [doc.resolve(from), doc.resolve(to)]
  return {
    prompt,
    mode,
    selectedText: textBetween(doc, from, to),
    textBefore: $from.parent.inlineContent
      ? textBetween(doc, $from.start(), from)
          .slice(-SURROUNDING)
          .replace(/^[\udc00-\udfff]/, '')
      : '',
    textAfter: $to.parent.inlineContent
      ? textBetween(doc, to, $to.end())
          .slice(0, SURROUNDING)
          .replace(/[\ud800-\udbff]$/, '')
      : '',
    get text() {
      return readerText(doc)
    },
    get html() {
      return writeHtml(toCommon(doc.children, schema, databaseBlocks), maxDepth, () => {})
    },
    get json() {
      return toJson(doc)
    },
  }
}

const SPACED_LETTER = `(?![${UNSPACED}])[\\p{L}\\p{N}]`
const STARTS_WORD = new RegExp(`^[*_]*${SPACED_LETTER}`, 'u')
const ENDS_WORD = new RegExp(`${SPACED_LETTER}[.,;:!?*_]*$`, 'u')

/** A model leaves out the spaces around its answer, and fences code that is going into code. */
function fitted(doc: Node, { from, to }: PositionRange, answer: string): { range: PositionRange; content: string } {
  const [$from, $to] = [doc.resolve(from), doc.resolve(to)]
  const text = answer.trimEnd()
  if (isCodeBlock($from.parent))
    return { range: { from, to }, content: /^(`{3,}).*\n([\s\S]*)\n\1$/.exec(text)?.[2] ?? text }
  const [before, after] = [$from.nodeBefore?.text ?? '', $to.nodeAfter?.text ?? '']
  if (from === to) {
    const space = (left: string, right: string): string =>
      ENDS_WORD.test(left.slice(-8)) && STARTS_WORD.test(right) && !text.includes('\n') ? ' ' : ''
    return { range: { from, to }, content: space(before, text) + text + space(text, after) }
  }
  const first = ($from.nodeAfter?.text ?? '').slice(0, to - from)
  const last = ($to.nodeBefore?.text ?? '').slice(from - to)
  const range = { from: from + first.length - first.trimStart().length, to: to - last.length + last.trimEnd().length }
  return { range: range.from < range.to ? range : { from, to }, content: text }
}

class Generation implements Api.Generation {
  status: Api.Generation['status'] = 'done'
  text = ''
  reasoning = ''
  error?: Error
  private readonly idempotencyKey = crypto.randomUUID()

  /** `snapshot` and `range` are as they were when the text was asked for. */
  constructor(
    private readonly doc: HostedDoc,
    private readonly caller: Caller,
    private readonly snapshot: Snapshot,
    private readonly range: PositionRange | undefined,
    readonly mode: Api.GenerateMode,
    private readonly limit: number | undefined,
  ) {}

  private placeText(draft: Draft, { mode = this.mode, text = this.text }: Api.ApplyOptions): void {
    if (!MODES.includes(mode)) throw new TypeError(`"mode" is one of: ${MODES.join(', ')}.`)
    if (text.trim() === '') throw new StetError('INVALID_ARGUMENT', 'There is no text to insert.', { argument: 'text' })
    const body = bodyOf(draft.doc)
    const end = positionIn(body, body.node.childCount)
    const { from, to } = (mode !== 'append' && this.range) || { from: end, to: end }
    const { range, content } = fitted(draft.doc, { from: mode === 'replace' ? from : to, to }, text)
    replaceRange(draft, range, { content })
  }

  /** The document as it was, with the text in it. */
  private tried(options: Api.ApplyOptions): Node {
    const { doc, schema, source } = this.snapshot
    const draft = new Draft(doc, schema, new Memory(doc), {
      ...this.caller.workspace.limits,
      isNew: false,
      source,
      customBlocks: databaseBlocks,
    })
    this.placeText(draft, options)
    return draft.doc
  }

  patch(options: Api.ApplyOptions = {}): Patch {
    return diff(this.snapshot.doc, this.tried(options))
  }

  /** An edit that does not lengthen a document which is too long already is allowed. */
  private counted(before: Node, after: Node): ReturnType<Api.Generation['count']> {
    const [characters, limit] = [charactersIn(after), this.limit]
    return {
      characters,
      limit,
      exceedsLimit: limit !== undefined && characters > Math.max(limit, charactersIn(before)),
    }
  }

  count(options: Api.ApplyOptions = {}): ReturnType<Api.Generation['count']> {
    const { doc } = this.snapshot
    return this.counted(doc, (options.text ?? this.text).trim() ? this.tried(options) : doc)
  }

  async apply(options: Api.ApplyOptions = {}): ReturnType<Api.Generation['apply']> {
    const { doc, caller, idempotencyKey } = this
    const run: Operation['run'] = (draft) => {
      const isAtEnd = (options.mode ?? this.mode) === 'append' || !this.range
      // Positions are those of the old version, so after someone's edit the change is carried over as a patch.
      if (isAtEnd || draft.doc === this.snapshot.doc) this.placeText(draft, options)
      else draft.doc = applyPatch(this.patch(options), draft.doc, draft.schema).doc
      const { characters, limit, exceedsLimit } = this.counted(draft.base, draft.doc)
      if (exceedsLimit) throw limitExceeded('The document would have too many characters', limit!, characters)
    }
    const call = new Call(
      caller,
      undefined,
      undefined,
      doc.askThrough(doc.host.approver, caller, new AbortController().signal),
    )
    const steps = [stepThat('text.generate', run)]
    const { changed, changeId, suggestionIds } = await execute(call, { ...doc.ref, steps, idempotencyKey })
    return { changed, ...(changeId && { changeId }), ...(suggestionIds && { suggestionIds }) }
  }
}

export async function generate(doc: HostedDoc, prompt: string, options: Api.GenerateOptions): Promise<Generation> {
  const provider = options.aiProvider ?? (options.aiEndpoint ? backendProvider(options) : undefined)
  if (!provider) throw new Error('No model is configured. Give createStet "ai", or "baseUrl" and "model".')
  const caller = doc.callerFor(doc.assistant)
  const { snapshot, selected } = await caller.use(doc.name, doc.ref, async (stored) => {
    const snapshot = await stored.read()
    return { snapshot, selected: rangeOfSelection(caller, stored, snapshot, options.selection) }
  })
  const range = selected && widenToWords(snapshot.doc, selected)
  const mode = options.mode ?? (range && range.from < range.to ? 'replace' : 'insert')
  const context = contextFor(snapshot, range, prompt, mode, caller.workspace.limits.maxDepth)
  const request = requestFor(context, options)

  const generation = new Generation(doc, caller, snapshot, range, mode, options.limit)
  const signal = options.signal ?? new AbortController().signal
  let isOver = false
  const onReasoning = (chunk: string): void => {
    if (isOver || signal.aborted || !options.showReasoning) return
    generation.reasoning += chunk
    tell(options.onReasoning, chunk)
  }
  const splitter = new ReasoningSplitter(onReasoning, (chunk) => {
    generation.text += chunk
    tell(options.onChunk, chunk)
  })
  const onChunk = (chunk: string): void => void (isOver || signal.aborted || splitter.push(chunk))
  try {
    signal.throwIfAborted()
    const stream = request.stream ? { signal, onChunk, onReasoning } : undefined
    const reply = replyText(await untilStopped(Promise.resolve(provider(request, context, stream, signal)), signal))
    if (!splitter.hasInput) splitter.push(reply ?? '')
    splitter.end()
    if (reply) generation.text = ReasoningSplitter.textOf(reply)
    if (reply === undefined && generation.text === '')
      throw new Error("The AI service's answer has no text in a form that Stet knows.")
  } catch (error) {
    Object.assign(generation, signal.aborted ? { status: 'stopped' } : { status: 'failed', error: explain(error) })
  }
  isOver = true
  return generation
}
