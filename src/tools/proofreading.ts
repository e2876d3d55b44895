import * as z from 'zod'
import { find, scope, text } from '../commands/command.ts'
import { limitExceeded, StetError } from '../document/errors.ts'
import { execute } from '../engine/execute.ts'
import { proofread } from '../engine/proofread.ts'
import { applyFixes, type Fix } from '../review/fixes.ts'
import { jsonSchemaOf, parseArguments } from './arguments.ts'
import { cursor, defineTool, document, field, mode } from './tool.ts'

export const proofreadCheck = defineTool({
  name: 'proofread_check',
  title: 'Check spelling and grammar',
  description:
    'Find English spelling and grammar faults, offline. It changes nothing, and can be wrong: judge each finding, then pass the right ones to proofread_apply.',
  readOnly: true,
  args: { document, field, target: z.string().optional().describe('Only this block id'), cursor },
  run: proofread,
})

const fix = { find, replace: text, target: scope.target, occurrence: scope.occurrence, reason: z.string().optional() }

function parseFix({
  replacements: _,
  kind: _kind,
  rule: _rule,
  line: _line,
  message,
  ...given
}: Record<string, unknown>): Fix | StetError {
  try {
    return parseArguments('A fix', fix, { reason: message, ...given })
  } catch (error) {
    if (error instanceof StetError) return error
    throw error
  }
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
    } = await execute(call, { ...request, steps: [{ command: applyFixes, args: { fixes: fixes.map(parseFix) } }] })
    return result
  },
})
