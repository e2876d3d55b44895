/** The tool calls of one answer of a model. Each runs once: at the end of its stream, or else when the answer is whole. */
import { pieceReader } from '../formats/json/pieces.ts'
import type * as Api from './api.d.ts'
import { parsedInput } from './turn.ts'

type ToolUse = Extract<Api.ContentBlock, { type: 'tool_use' }>

/** Follows the input of `doc_execute` as it grows. */
class Preview {
  readonly commands: Record<string, unknown>[] = []
  private length = 0
  private readonly read = pieceReader(
    { paths: ['$.commands.*.*'], emitPartialTokens: true, emitPartialValues: true },
    ({ value, key, stack }) => {
      const index = stack[2]?.key
      if (typeof index === 'number' && typeof key === 'string' && value !== undefined)
        this.commands[index] = { ...this.commands[index], [key]: value }
    },
  )

  grow(json: string): void {
    if (json.length > this.length) this.read(json.slice(this.length))
    this.length = Math.max(this.length, json.length)
  }
}

interface Pending {
  readonly id: string
  readonly name: string
  json: string
  readonly preview?: Preview | undefined
  /** Once it has begun to run. */
  run?: { input: unknown; result: Promise<Api.ToolResult> }
}

export class Exchange {
  /** The text that has been streamed. */
  text = ''
  private readonly streamed = new Map<number, Pending>()
  private isOver = false

  constructor(
    private readonly call: (name: string, input: unknown) => Promise<Api.ToolResult>,
    private readonly emit: (event: Api.RunEvent) => void,
  ) {}

  readonly onStream = (event: Api.StreamEvent): void => {
    if (this.isOver) return
    if ('text' in event) {
      if (event.type === 'text') this.text += event.text
      this.emit(event)
      return
    }
    const pending = this.streamed.get(event.index)
    if (event.type === 'tool_start' && !pending)
      this.streamed.set(event.index, {
        id: event.id,
        name: event.name,
        json: '',
        preview: event.name === 'doc_execute' ? new Preview() : undefined,
      })
    if (!pending || pending.run) return
    if (event.type === 'tool_input') {
      pending.json = event.json
      pending.preview?.grow(event.json)
      if (pending.preview?.commands.length)
        this.emit({ type: 'preview', id: pending.id, commands: pending.preview.commands.filter(Boolean) })
    }
    // Input that is empty or not whole JSON may have been cut off. The answer tells.
    const input = event.type === 'tool_end' && pending.json !== '' ? parsedInput(pending.json) : ''
    if (typeof input !== 'string') this.start(pending, input)
  }

  private start(pending: Pending, input: unknown): void {
    const { id, name } = pending
    this.emit({ type: 'call', id, name, input })
    const result = this.call(name, input).then((outcome) => {
      this.emit({ type: 'result', id, name, ...outcome })
      return outcome
    })
    pending.run = { input, result }
  }

  /**
   * The messages for the conversation: the answer, with only the calls that ran, and their results. `content` is empty
   * if the answer never came. Calls that have not begun run only if `runsRest`.
   */
  async close(content: readonly Api.ContentBlock[], runsRest: boolean): Promise<Api.Message[]> {
    this.isOver = true
    const uses = content.filter((block): block is ToolUse => block.type === 'tool_use')
    const free = new Set(this.streamed.values())
    const take = (pending: Pending | undefined): Pending | undefined =>
      pending && free.delete(pending) ? pending : undefined
    const byId = uses.map(({ id }) => take([...free].find((pending) => pending.id === id)))
    const calls = uses.map(({ id, name, input }, index) => {
      const byPlace = this.streamed.get(index)
      const pending = byId[index] ?? take(byPlace?.name === name ? byPlace : undefined) ?? { id, name, json: '' }
      if (!pending.run && runsRest) this.start(pending, input)
      return { ...pending, id }
    })
    const ran = [...calls, ...free].filter(({ run }) => run)
    const said = content.length > 0 ? content : [{ type: 'text' as const, text: this.text }]
    const use = ({ id, name, run }: Pending): ToolUse => ({
      type: 'tool_use',
      id,
      name,
      input: typeof run!.input === 'string' ? {} : run!.input,
    })
    const blocks = said.flatMap((block): Api.ContentBlock[] => {
      if (block.type !== 'tool_use') return block.type === 'text' && block.text.trim() === '' ? [] : [block]
      const call = calls[uses.indexOf(block)]!
      return call.run ? [{ ...block, ...use(call) }] : []
    })
    for (const pending of free) if (pending.run) blocks.push(use(pending))
    const results: Api.ContentBlock[] = []
    for (const { id, run } of ran) {
      const { content: text, isError } = await run!.result
      results.push({ type: 'tool_result', tool_use_id: id, content: text, is_error: isError })
    }
    return [
      ...(blocks.length > 0 ? [{ role: 'assistant' as const, content: blocks }] : []),
      ...(results.length > 0 ? [{ role: 'user' as const, content: results }] : []),
    ]
  }
}
