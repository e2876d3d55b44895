import { createInterface, type Interface } from 'node:readline'
import { styleText } from 'node:util'
import { StetError } from '../document/errors.ts'
import { clearProgress } from './progress.ts'

export const EXIT = { refused: 1, usage: 2 }

/** A document's control characters, shown and not obeyed. */
function visible(text: string): string {
  return text.replace(
    /[^\P{Cc}\n\t]|[\u202a-\u202e\u2066-\u2069]/gu,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`,
  )
}

export function print(stream: NodeJS.WriteStream, text: string): void {
  clearProgress()
  stream.write(`${stream.isTTY ? visible(text) : text}\n`)
}

export function printRefusal({ code, message }: StetError): void {
  print(process.stderr, `stet: ${code}: ${message}`)
  process.exitCode = EXIT.refused
}

/** Part of a line of the model's own words, as it arrives. */
export function printDim(text: string): void {
  process.stderr.write(styleText('dim', visible(text), { stream: process.stderr }))
}

export const hasTerminal = (): boolean => process.stdin.isTTY && process.stdout.isTTY

/** Prints text with `[-removed-]` and `{+inserted+}` parts, in colour where the terminal has it. */
export function printDiff(text: string): void {
  clearProgress()
  const paint = (part: string): string =>
    styleText(part.startsWith('[') ? 'red' : 'green', part, { stream: process.stdout })
  process.stdout.write(`${visible(text).replace(/\[-.*?-\]|\{\+.*?\+\}/g, paint)}\n`)
}

export function assertTerminal(advice: string): void {
  if (!hasTerminal()) throw new StetError('INVALID_ARGUMENT', `This needs a person at a terminal. ${advice}`.trim())
}

/** Questions for a person. One reader serves them all, so that no typed line is lost between two. */
export class Questions {
  private input: { reader: Interface; lines: AsyncIterator<string> } | undefined

  /** Undefined if the input ends. */
  async line(question: string): Promise<string | undefined> {
    if (!this.input) {
      const reader = createInterface({ input: process.stdin })
      this.input = { reader, lines: reader[Symbol.asyncIterator]() }
    }
    process.stdout.write(`${question} `)
    return (await this.input.lines.next()).value
  }

  /** Asks until the answer begins with one of the letters. Undefined if the input ends. */
  async choose(question: string, letters: string): Promise<string | undefined> {
    for (;;) {
      const answer = await this.line(question)
      const letter = answer?.trim().toLowerCase()[0]
      if (answer === undefined || (letter && letters.includes(letter))) return letter
    }
  }

  close(): void {
    this.input?.reader.close()
  }
}
