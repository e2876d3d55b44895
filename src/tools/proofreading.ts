import { setIfUndefined } from 'lib0/map'
import * as z from 'zod'
import { find, scope, text } from '../commands/command.ts'
import { limitExceeded, quote, StetError } from '../document/errors.ts'
import type { Step } from '../engine/edit/batch.ts'
import { execute } from '../engine/edit/execute.ts'
import type { Call } from '../engine/session/call.ts'
import { without } from '../formats/shorthand/attrs.ts'
import { applyFixes, type Fix, type FixResult, failed } from '../review/fixes.ts'
import type { DocumentRef } from '../stores/store.ts'
import { jsonSchemaOf, parseArguments } from './arguments.ts'
import { cursor, defineTool, field, mode } from './tool.ts'

export const proofreadCheck = defineTool({
  name: 'proofread_check',
  title: 'Check spelling and grammar',
  description:
    'Find English spelling and grammar faults, offline. It changes nothing, and a "likely" finding can be wrong: judge those, then pass the right ones to proofread_apply.',
  readOnly: true,
  args: {
    document: z.string().min(1).describe('A document, folder or glob'),
    field,
    target: z.string().optional().describe('Only this block id'),
    section: z.string().optional().describe('Only this section'),
    cursor,
  },
  run: async (call, request) => (await import('../engine/read/proofread.ts')).proofreadAnywhere(call, request),
})

const fix = { find, replace: text, target: scope.target, occurrence: scope.occurrence, reason: z.string().optional() }

function parseFix({ document: _, message, ...finding }: Record<string, unknown>): Fix {
  const given = without(finding, 'id', 'confidence', 'replacements', 'kind', 'rule', 'context', 'line', 'field')
  return parseArguments('A fix', fix, { reason: message, ...given })
}

/** The document that a fix is for. `names` are those of the folder or glob that the call names, if it names one. */
function documentFor(
  { caller }: Call,
  request: DocumentRef,
  names: ReadonlySet<string> | undefined,
  given: Record<string, unknown>,
): DocumentRef {
  const [{ files }, named] = [caller.workspace, given.document]
  const invalid = (message: string): StetError => new StetError('INVALID_ARGUMENT', message, { argument: 'document' })
  if (!names) {
    if (
      typeof named !== 'string' ||
      named === request.document ||
      files.pathOf(named) === files.pathOf(request.document)
    )
      return request
    throw invalid(`This finding is in ${named}. Send it in a call for that document, or for a folder that has both.`)
  }
  if (typeof named !== 'string') throw invalid('In a folder, each fix needs its "document".')
  if (!names.has(files.nameOf(named)))
    throw new StetError('NOT_FOUND', `${request.document} has no document ${quote(named)}.`)
  return { document: files.nameOf(named), field: typeof given.field === 'string' ? given.field : undefined }
}

/** One step for each document, with the fixes that are for it under their indexes in the call. */
async function stepsFor(
  call: Call,
  request: DocumentRef,
  fixes: readonly Record<string, unknown>[],
  results: FixResult[],
): Promise<Step[]> {
  const names = await call.caller.expand(request.document).then((found) => found && new Set(found))
  const byDocument = new Map<string, { ref: DocumentRef | undefined; own: Map<number, Fix> }>(
    names ? [] : [['', { ref: undefined, own: new Map() }]],
  )
  for (const [index, given] of fixes.entries()) {
    try {
      const [home, parsed] = [documentFor(call, request, names, given), parseFix(given)]
      const name = names ? JSON.stringify(home) : ''
      // A document that cannot be read fails its own fixes, and no others.
      if (!byDocument.has(name)) await call.caller.use(home.document, home, (stored) => stored.read())
      setIfUndefined(byDocument, name, () => ({ ref: home, own: new Map() })).own.set(index, parsed)
    } catch (error) {
      if (!(error instanceof StetError)) throw error
      results[index] = failed(error)
    }
  }
  return [...byDocument.values()].map(({ ref, own }) => ({
    command: applyFixes,
    args: { ...ref, fixes: own, results },
  }))
}

export const proofreadApply = defineTool({
  name: 'proofread_apply',
  title: 'Apply small fixes',
  description:
    'Make many small text fixes in one call, your own or findings as they are. Each stands alone, is found in the text as it was, and never touches code.',
  readOnly: false,
  args: {
    document: z.string().min(1).describe('A document; or a folder or glob, if each fix has its "document"'),
    field,
    fixes: z.array(z.record(z.string(), z.unknown())).min(1),
    mode,
  },
  listedAs() {
    const { properties, ...item } = jsonSchemaOf({ ...fix, document: z.string().optional() })
    const bare = Object.entries(properties!).map(([name, { type }]) => [name, { type }])
    return { fixes: { type: 'array', items: { ...item, properties: Object.fromEntries(bare) } } }
  },
  async run(call, { fixes, ...request }) {
    const { maxCommands } = call.caller.workspace.limits
    if (fixes.length > maxCommands) throw limitExceeded('There are too many fixes', maxCommands, fixes.length)
    const results: FixResult[] = []
    const steps = await stepsFor(call, request, fixes, results)
    if (steps.length === 0) return { changed: false, results }
    const { blocks: _, moreBlocks: _more, ...result } = await execute(call, { ...request, steps })
    return { ...result, results }
  },
})
