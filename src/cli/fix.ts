/** `stet check --fix` and `--suggest`. */

import { setIfUndefined } from 'lib0/map'
import { StetError } from '../document/errors.ts'
import { execute } from '../engine/edit/execute.ts'
import type { Finding } from '../engine/read/proofread.ts'
import { Call } from '../engine/session/call.ts'
import type { Caller } from '../engine/session/caller.ts'
import { applyFixes, type FixResult } from '../review/fixes.ts'
import { FileDocument } from '../stores/file/file-document.ts'
import { type DocumentRef, isLiveName } from '../stores/store.ts'
import { print } from './terminal.ts'

export type Located = Pick<Finding, 'target' | 'find' | 'replace' | 'kind' | 'message'> &
  Partial<Pick<Finding, 'id' | 'confidence' | 'context' | 'occurrence'>> &
  DocumentRef & { readonly line?: number | undefined }

const printNotFixed = (name: string, { message }: StetError): void =>
  print(process.stderr, `stet: ${name} was not fixed. ${message}`)

/** Asked of each file first, since a refusal of the whole change means planning all the others again. */
async function isWritable(caller: Caller, { document, field }: DocumentRef): Promise<boolean> {
  try {
    await caller.use(document, { field }, async (stored) => stored instanceof FileDocument && stored.assertWritable())
    return true
  } catch (error) {
    if (!(error instanceof StetError)) throw error
    printNotFixed(document, error)
    return false
  }
}

/** Makes the fixes as one change, which `stet undo` takes back. A document that refuses them is left out. Gives those made. */
async function fix(caller: Caller, byDocument: readonly Located[][], mode: 'apply' | 'suggest'): Promise<Located[]> {
  if (byDocument.length === 0) return []
  const results = byDocument.map((): FixResult[] => [])
  const steps = byDocument.map((own, n) => {
    const { document, field } = own[0]!
    const fixes = new Map(
      own.map(({ target, find, replace, occurrence, message }, index) => [
        index,
        { target, find, replace, occurrence, reason: message },
      ]),
    )
    return {
      command: applyFixes,
      args: { ...(byDocument.length > 1 && { document, field }), fixes, results: results[n] },
    }
  })
  const { document, field } = byDocument[0]![0]!
  try {
    await execute(new Call(caller), { document, field, steps, mode })
    return byDocument.flatMap((own, n) => own.filter((_, index) => results[n]![index]?.success))
  } catch (error) {
    if (!(error instanceof StetError)) throw error
    const rest = byDocument.filter(([first]) => first!.document !== error.details.document)
    const isOfOne = rest.length < byDocument.length
    printNotFixed(
      isOfOne ? String(error.details.document) : byDocument.map(([first]) => first!.document).join(', '),
      error,
    )
    return isOfOne ? fix(caller, rest, mode) : []
  }
}

/** Gives the findings that are left. */
export async function withoutFixed(
  caller: Caller,
  findings: readonly Located[],
  suggest: boolean | undefined,
): Promise<Located[]> {
  const [byDocument, fixed] = [new Map<string, Located[]>(), new Set<Located>()]
  for (const finding of findings)
    if (finding.confidence === 'sure')
      setIfUndefined(byDocument, `${finding.document}\0${finding.field}`, (): Located[] => []).push(finding)
  const all: Located[][] = []
  for (const own of byDocument.values())
    if (suggest || caller.isReviewed || (await isWritable(caller, own[0]!)))
      all.push(own.slice(0, caller.workspace.limits.maxCommands))
  const isLive = ([first]: Located[]): boolean => isLiveName(first!.document)
  for (const together of [all.filter((own) => !isLive(own)), ...all.filter(isLive).map((own) => [own])])
    for (const made of await fix(caller, together, suggest ? 'suggest' : 'apply')) fixed.add(made)
  print(
    process.stderr,
    `stet: ${suggest || caller.isReviewed ? 'Suggested' : 'Made'} ${fixed.size} ${fixed.size === 1 ? 'fix' : 'fixes'}.`,
  )
  return findings.filter((finding) => !fixed.has(finding))
}
