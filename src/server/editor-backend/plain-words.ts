/** Stet's messages tell an agent what to send next. A person at the page needs the fact without that advice. */
import type { StetError } from '../../document/errors.ts'
import { commands } from '../../engine/edit/commands.ts'
import { plainName } from '../../formats/plain-wording.ts'

const QUOTED = /"(?:[^"\\]|\\.)*"/.source
const OPS = [...commands.keys()].map((op) => op.replace('.', '\\.')).join('|')
/** A tool, a command, or an argument in quotes. */
const ADVICE = new RegExp(
  `\\b(?:(?:doc|thread|proofread)_[a-z]+|${OPS}|createComment)\\b|(?:[Gg]ive|[Ww]ith|[Aa]dd|[Ss]et|out|view) "[a-z][A-Za-z]*"|^(?:Read it again|Read them)`,
)

const REWORDED: [RegExp, (...parts: string[]) => string][] = [
  [/^(The structure of .* is locked\.).*/s, (_, fact) => `${fact} Unlock it to change its properties.`],
  [
    /^The result would not fit the schema: (\w+) cannot hold (\w+) there.*/s,
    (_, outer, inner) => `This document's ${plainName(outer!)} cannot hold that ${plainName(inner!)}.`,
  ],
  [/^The result would not fit the schema: the (.* could run a script\.).*/s, (_, fact) => `The ${fact}`],
  [/^The result would not fit the schema.*/s, () => 'This kind of document cannot hold that.'],
  [
    /^Markdown cannot hold this: the (\w+) (".*") would be read back as (?:nothing|the \w+ ".*")\..*/s,
    (_, type, text) => `Markdown would read the ${plainName(type!)} ${text} as something else.`,
  ],
  [/^The (\w+) (?=")/, (_, type) => `The ${plainName(type!)} `],
]

/** Text that is in quotes is the document's own, and stays. */
export function withoutAdvice(message: string): string {
  const sentences = message.match(new RegExp(`(?:${QUOTED}|[^.]|\\.(?! |$))+\\.? *`, 'gs')) ?? []
  const isAdvice = (sentence: string): boolean => ADVICE.test(sentence.replace(/"(?![a-z][A-Za-z]*")[^"]*"/g, '""'))
  return sentences
    .filter((sentence) => !isAdvice(sentence))
    .join('')
    .replace(/(?<=change|suggestion|thread|comment) (?:[csma][\da-f]{12}|[\da-f-]{36})\b| ?\[#[a-z]+\]/g, '')
    .trim()
}

export function forPerson({ message }: StetError): string {
  const reworded = REWORDED.reduce((text, [pattern, reword]) => text.replace(pattern, reword), message)
  return withoutAdvice(reworded) || 'That cannot be done here.'
}
