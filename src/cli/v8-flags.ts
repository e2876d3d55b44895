/** Settings of V8 for commands that run long. Each is made late, since a change voids the code cache of Node's own modules. */
import { setFlagsFromString } from 'node:v8'

/** Stet's compiled code is kept at the exit, and is of use only if the flags are then as at the start. */
function setUntilExit(flag: string, asAtStart: string): void {
  setFlagsFromString(flag)
  process.prependListener('exit', () => setFlagsFromString(asAtStart))
}

/**
 * An agent's calls mostly run code that is not optimised yet, while the optimiser competes for the cores. Less inlining
 * lets it finish sooner.
 */
export const optimiseSooner = (): void =>
  setUntilExit('--max-inlined-bytecode-size-cumulative=100', '--max-inlined-bytecode-size-cumulative=920')

/**
 * V8 may guess from one document that the parser's objects live long, and then leave those of every later document to
 * its rare full collections. That doubles the memory that a pass over a large site takes.
 */
export const freeParsedDocumentsSooner = (): void =>
  setUntilExit('--no-allocation-site-pretenuring', '--allocation-site-pretenuring')
