/** Keys and typed shortcuts. */
import { baseKeymap, chainCommands, exitCode } from 'prosemirror-commands'
import { redo, undo } from 'prosemirror-history'
import { InputRule, inputRules, textblockTypeInputRule, undoInputRule, wrappingInputRule } from 'prosemirror-inputrules'
import { keymap } from 'prosemirror-keymap'
import type { ResolvedPos, Schema } from 'prosemirror-model'
import { liftListItem, sinkListItem } from 'prosemirror-schema-list'
import { type Command, Plugin } from 'prosemirror-state'
import { enterInCallout, passEdge } from './callouts.ts'
import { nextCell } from './cells.ts'
import {
  asList,
  depthOf,
  FLAT,
  isRun,
  joinContainer,
  joinNextContainer,
  joinRuns,
  leaveRunList,
  lineBreak,
  markFor,
  nodeFor,
  onItem,
  setText,
  splitContainer,
  splitItem,
  toggle,
  toggleTask,
  toggleWrap,
  wrapList,
} from './editing.ts'
import { editLink } from './links.ts'
import { specOf } from './look.ts'

const FENCE = /^```([\w+#.-]*)$/

const openFence: Command = (state, dispatch) => {
  const [{ $from }, type] = [state.selection, nodeFor(state.schema, 'codeBlock')]
  const [, language] = FENCE.exec($from.parent.textContent) ?? []
  if (language === undefined || $from.parent.type.spec.code || !type?.isTextblock) return false
  const transaction = state.tr.delete($from.start(), $from.end())
  dispatch?.(transaction.setBlockType($from.start(), $from.start(), type, { language: language || null }))
  return true
}

/** Indents the caret's place or the selected lines, by a tab if the code has those. */
const indentCode =
  (direction: 1 | -1): Command =>
  (state, dispatch) => {
    const { $from, $to, empty } = state.selection
    if (!$from.parent.type.spec.code || !$from.sameParent($to)) return false
    const [text, { tr }] = [$from.parent.textContent, state]
    const indent = /^\t/m.test(text) ? '\t' : '  '
    if (empty && direction > 0) tr.insertText(indent)
    else
      for (const { 0: line, 1: lead, index } of [...text.matchAll(/^(\t| {0,2}).*/gm)].reverse()) {
        const start = $from.start() + index
        if (start + line.length < $from.pos || start > $to.pos - Number(!empty)) continue
        if (direction > 0) tr.insertText(indent, start)
        else tr.delete(start, start + lead!.length)
      }
    dispatch?.(tr)
    return true
  }

/** A key that no command takes is tried again without Shift, which would make an undo of a redo. */
const handled: Command = () => true

/** Tab moves the focus on if it has just brought it here, or after Escape. */
function tabThrough(): Plugin {
  let passes = false
  const arrive = ({ key, target, defaultPrevented }: KeyboardEvent, home: Element): void => {
    if (key === 'Tab' && !defaultPrevented && target !== home) passes = true
  }
  return new Plugin({
    view({ dom }) {
      const listening = new AbortController()
      const { signal } = listening
      addEventListener('keydown', (event) => arrive(event, dom), { signal })
      for (const type of ['focusin', 'mousedown'])
        addEventListener(
          type,
          ({ target }) => {
            passes &&= type === 'focusin' && target === dom
          },
          { signal },
        )
      return { destroy: () => listening.abort() }
    },
    props: {
      handleDOMEvents: {
        keydown(_, { key }) {
          if (key !== 'Tab' && key !== 'Shift') passes = key === 'Escape'
          return key === 'Tab' && passes
        },
      },
    },
  })
}

function typedShortcuts(schema: Schema): InputRule[] {
  const [heading, code] = [nodeFor(schema, 'heading'), nodeFor(schema, 'codeBlock')]
  const wrapping = (pattern: RegExp, sort: string): InputRule | undefined => {
    const [type, flat] = [nodeFor(schema, sort), nodeFor(schema, FLAT[sort]!)]
    if (!type || sort !== 'taskList')
      return type ? wrappingInputRule(pattern, type) : flat && textblockTypeInputRule(pattern, flat)
    return new InputRule(pattern, (state, _, from, to) => {
      const transaction = state.tr.delete(from, to)
      return depthOf(state.selection.$from, /List$/) > 0 ? asList(transaction, type) : wrapList(transaction, type)
    })
  }
  const marking = (pattern: RegExp, sort: string): InputRule | undefined => {
    const type = markFor(schema, sort)
    return (
      type &&
      new InputRule(pattern, (state, [, text], from, to) =>
        state.tr
          .replaceWith(from, to, schema.text(text!, type.create().addToSet(state.selection.$from.marks())))
          .removeStoredMark(type),
      )
    )
  }
  return [
    heading?.isTextblock
      ? textblockTypeInputRule(/^(#{1,6}) $/, heading, ([, marks]) => ({ level: marks!.length }))
      : undefined,
    code?.isTextblock
      ? textblockTypeInputRule(/^```([\w+#.-]*) $/, code, ([, language]) => ({ language: language || null }))
      : undefined,
    wrapping(/^[-*] $/, 'bulletList'),
    wrapping(/^1\. $/, 'orderedList'),
    wrapping(/^\[ ?\] $/, 'taskList'),
    wrapping(/^> $/, 'blockquote'),
    marking(/\*\*([^*\ufffc]+)\*\*$/, 'bold'),
    marking(/(?<![*\w])\*([^*\s\ufffc][^*\ufffc]*)\*$/, 'italic'),
    marking(/(?<!`)`([^`\ufffc]+)`$/, 'code'),
  ].filter((rule) => rule !== undefined)
}

/** `run` has Stet carry out a command at the selection, for lists that are not built as ProseMirror's commands expect. */
export function keyPlugins(schema: Schema, run: (op: string) => unknown, more: Record<string, Command>): Plugin[] {
  const byStet =
    (op: string, applies: ($from: ResolvedPos) => boolean = () => true): Command =>
    ({ selection: { $from, empty } }) => {
      const isOther =
        /ListItem$/.test(specOf($from.parent).type) || (isRun($from.parent.type) && depthOf($from, /^taskItem$/) > 0)
      if (isOther && empty && applies($from)) run(op)
      return isOther && empty && applies($from)
    }
  const isInItem = onItem(() => handled)
  const isAtNestedStart = ($from: ResolvedPos): boolean => $from.parentOffset === 0 && $from.depth > 3
  const keys: Record<string, Command> = {
    'Mod-z': chainCommands(undo, handled),
    'Mod-y': chainCommands(redo, handled),
    'Mod-Shift-z': chainCommands(redo, handled),
    'Mod-k': editLink,
    'Mod-b': toggle('bold'),
    'Mod-i': toggle('italic'),
    'Mod-u': toggle('underline'),
    'Mod-e': toggle('code'),
    'Mod-Shift-s': toggle('strike'),
    'Mod-Alt-0': setText('paragraph'),
    ...Object.fromEntries([1, 2, 3].map((level) => [`Mod-Alt-${level}`, setText('heading', { level })])),
    'Mod-Shift-7': toggleWrap('orderedList'),
    'Mod-Shift-8': toggleWrap('bulletList'),
    'Mod-Shift-9': toggleWrap('taskList'),
    Enter: chainCommands(openFence, enterInCallout, leaveRunList, splitItem, splitContainer),
    'Shift-Enter': chainCommands(exitCode, lineBreak),
    'Mod-Enter': toggleTask,
    Backspace: chainCommands(
      undoInputRule,
      byStet('list.outdent', isAtNestedStart),
      joinRuns(-1),
      joinContainer,
      passEdge(-1),
    ),
    Delete: chainCommands(joinRuns(1), joinNextContainer, passEdge(1)),
    Tab: chainCommands(indentCode(1), byStet('list.indent'), onItem(sinkListItem), nextCell(1), isInItem),
    'Shift-Tab': chainCommands(indentCode(-1), byStet('list.outdent'), nextCell(-1), onItem(liftListItem)),
  }
  return [tabThrough(), inputRules({ rules: typedShortcuts(schema) }), keymap(more), keymap(keys), keymap(baseKeymap)]
}
