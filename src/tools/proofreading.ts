import * as z from 'zod'
import { find, scope, text } from '../commands/command.ts'
import { limitExceeded, orRefusal, StetError } from '../document/errors.ts'
import { execute } from '../engine/edit/execute.ts'
import { proofreadAnywhere } from '../engine/read/proofread.ts'
import type { Call } from '../engine/session/caller.ts'
import { without } from '../formats/shorthand/attrs.ts'
import { applyFixes, type Fix } from '../review/fixes.ts'
import { jsonSchemaOf, parseArguments } from './arguments.ts'
import { cursor, defineTool, document, field, mode } from './tool.ts'

export const proofreadCheck = defineTool({
  name: 'proofread_check',
  title: 'Check spelling and grammar',
  description:
    'Find English spelling and grammar faults, offline. It changes nothing, and can be wrong: judge each finding, then pass the right ones to proofread_apply.',
  readOnly: true,
  args: {
    document: z.string().min(1).describe('A document, folder or glob'),
    field,
    target: z.string().optional().describe('Only this block id'),
    section: z.string().optional().describe('Only this section'),
    cursor,
  },
  run: proofreadAnywhere,
})

const fix = { find, replace: text, target: scope.target, occurrence: scope.occurrence, reason: z.string().optional() }

function parseFix(
  call: Call,
  owner: string,
  { document: named, message, ...finding }: Record<string, unknown>,
): Fix | StetError {
  const given = without(finding, 'replacements', 'kind', 'rule', 'context', 'line', 'field')
  return orRefusal(() => {
    const { files } = call.caller.workspace
    if (typeof named === 'string' && named !== owner && files.pathOf(named) !== files.pathOf(owner))
      throw new StetError('INVALID_ARGUMENT', `This finding is in ${named}. Send it in a call for that document.`)
    return parseArguments('A fix', fix, { reason: message, ...given })
  })
}

export const proofreadApply = defineTool({
  name: 'proofread_apply',
  title: 'Apply small fixes',
  description:
    'Make many small text fixes in one call, your own or findings as they are. Each stands alone, is found in the text as it was, and never touches code.',
  readOnly: false,
  args: { document, field, fixes: z.array(z.record(z.string(), z.unknown())).min(1), mode },
  listedAs() {
    const { properties, ...item } = jsonSchemaOf(fix)
    const bare = Object.entries(properties!).map(([name, { type }]) => [name, { type }])
    return { fixes: { type: 'array', items: { ...item, properties: Object.fromEntries(bare) } } }
  },
  async run(call, { fixes, ...request }) {
    const { maxCommands } = call.caller.workspace.limits
    if (fixes.length > maxCommands) throw limitExceeded('There are too many fixes', maxCommands, fixes.length)
    const {
      blocks: _,
      moreBlocks: _more,
      ...result
    } = await execute(call, {
      ...request,
      steps: [{ command: applyFixes, args: { fixes: fixes.map((one) => parseFix(call, request.document, one)) } }],
    })
    return result
  },
})
