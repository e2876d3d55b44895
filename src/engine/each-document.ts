import { StetError } from '../document/errors.ts'
import type { DocumentRef, StoredDocument } from '../stores/store.ts'
import type { Call } from './session/call.ts'

const MAX_WARNINGS = 5
const SKIPPED = ' was skipped. '

export const isAboutSkipped = (warning: string): boolean => warning.includes(SKIPPED)

export interface Visitor {
  /** Returns true if the file is about to be used again, and so deserves a place in the cache. */
  visit(document: StoredDocument, ref: DocumentRef): Promise<boolean>
  /** Asked before each file. */
  isDone?(): boolean
  /** False for a file that need not be opened. */
  readonly isWanted?: ((name: string) => boolean) | undefined
  /** See `OpenOptions.mayBeGone`. */
  readonly mayBeGone?: boolean
  /** See `OpenOptions.needsReview`. */
  readonly needsReview?: boolean
}

/** Visits the documents in these files, one file in memory at a time. Gives warnings for files that cannot be read. */
export async function eachDocument(call: Call, names: readonly string[], visitor: Visitor): Promise<string[]> {
  const warnings: string[] = []
  for (const [index, name] of names.entries()) {
    if (visitor.isDone?.()) break
    await call.step(index, names.length)
    if (visitor.isWanted?.(name) === false) continue
    let [keeps, isOpen] = [false, false]
    try {
      await call.caller.workspace.files.useAll(
        { document: name, keep: () => keeps, mayBeGone: visitor.mayBeGone, needsReview: visitor.needsReview },
        call.caller.warn,
        async (documents) => {
          for (const [, document] of documents) await document.read()
          isOpen = true
          for (const [field, document] of documents)
            keeps = (await visitor.visit(document, { document: name, field })) || keeps
        },
      )
    } catch (error) {
      if (!(error instanceof StetError) || isOpen) throw error
      if (warnings.length < MAX_WARNINGS) warnings.push(name + SKIPPED + error.message)
    }
  }
  return warnings
}
