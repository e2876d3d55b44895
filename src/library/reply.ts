/** Undefined for a reply of no known shape. */
export function replyText(reply: unknown): string | undefined {
  const { content, choices } = (reply ?? {}) as {
    content?: unknown
    choices?: { message?: { content?: unknown }; text?: unknown }[]
  }
  return [reply, content, choices?.[0]?.message?.content, choices?.[0]?.text].find((text) => typeof text === 'string')
}

const [OPEN, CLOSE] = ['<think>', '</think>']

/** Some servers send a model's reasoning at the start of its text, between tags. Space before the text is dropped. */
export class ReasoningSplitter {
  hasInput = false
  private held = ''
  private phase: 'start' | 'reasoning' | 'text' = 'start'

  constructor(
    private readonly onReasoning: (chunk: string) => void,
    private readonly onText: (chunk: string) => void,
  ) {}

  static textOf(whole: string): string {
    const parts: string[] = []
    const splitter = new ReasoningSplitter(
      () => {},
      (chunk) => parts.push(chunk),
    )
    splitter.push(whole)
    splitter.end()
    return parts.join('')
  }

  push(chunk: string): void {
    this.hasInput ||= chunk !== ''
    const text = this.phase === 'start' ? (this.held + chunk).trimStart() : this.held + chunk
    this.held = ''
    if (this.phase === 'start' && text.startsWith(OPEN)) this.enter('reasoning', text.slice(OPEN.length))
    else if (this.phase === 'start' && OPEN.startsWith(text)) this.held = text
    else if (this.phase === 'start') this.enter('text', text)
    else if (this.phase === 'text') text && this.onText(text)
    else {
      const end = text.indexOf(CLOSE)
      const cut =
        end >= 0 ? end : CLOSE.startsWith(text.slice(text.lastIndexOf('<'))) ? text.lastIndexOf('<') : text.length
      if (cut > 0) this.onReasoning(text.slice(0, cut))
      if (end >= 0) this.enter('start', text.slice(end + CLOSE.length))
      else this.held = text.slice(Math.max(cut, 0))
    }
  }

  end(): void {
    if (this.phase === 'start' && this.held) this.onText(this.held)
    this.held = ''
  }

  private enter(phase: ReasoningSplitter['phase'], rest: string): void {
    this.phase = phase
    this.push(rest)
  }
}
