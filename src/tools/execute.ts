import * as z from 'zod'
import { StetError } from '../document/errors.ts'
import { commands } from '../engine/edit/commands.ts'
import { execute } from '../engine/edit/execute.ts'
import { StepParser } from './steps.ts'
import { defineTool, field, mode } from './tool.ts'

const reason = z.string().optional().describe('Why; shown with a suggestion, and kept in the history')

export const commandParser = new StepParser(commands.values(), {
  reason,
  threadId: z.string().optional(),
  document: z.string().optional(),
  field,
})

export const docExecute = defineTool({
  name: 'doc_execute',
  title: 'Edit a document',
  description: `Edit with a batch of commands: all land or none. A small edit needs no read first: {"op":"text.replace","find":"at six","replace":"at ten"}.
find: plain text as a reader sees it, within one block; must match once unless all (prose only, unless "in" adds titles, aliases of wiki links, code or urls) or occurrence is given; target or section narrows it. replace: literal text ($1 with regex). content: Markdown; doc_describe has more, such as :highlight[text]. target, through (last of a run), to: block ids from a read or result. section: a heading's text, or in Word a number such as 4.2(a). position defaults to after, or the end. updateLinks repairs links in all files.
text.replace(find,replace,keepCase?,regex?,updateLinks?) text.format(find|target,mark,attrs?,remove?) text.insert(content,find|target) text.addFootnote(content,find|target) link.set(href,find|from)
block.insert(content,target?|section?) block.replace(target|"doc",content|from) block.delete(target) block.move(target,to) block.set(target,type?,attrs? e.g. checked)
section.replace(section,content) section.append(section,content) section.delete(section) section.rename(section,to) section.move(section,to|toDocument) section.setLevel(section,level) list.indent/outdent(target)
table.setCell(target=row id,column=header text|columnIndex from 1,content) table.addRow(target,cells) table.addColumn(target,cells=header first) table.deleteRow(target) table.deleteColumn(target,column) table.sort(target,column,descending?)
meta.set(values) meta.add(key,items) meta.remove(key,items?): front matter
doc.create(content|from) doc.rename(to=path from the root,updateLinks?; also a folder) doc.delete(redirect?) doc.clean(items; Word) html.insert(content) image/video/audio/file.uploadFile(path|data+name,alt?)
suggestion.accept/reject(id|all,by?) history.undo/redo/restore(changeId?)
database.* and page.*: see doc_describe
Any command can carry its own document (one change, one undo), a reason, and a threadId where that is posted as a reply.`,
  readOnly: false,
  args: {
    document: z
      .string()
      .min(1)
      .describe('A document; for text.*, meta.*, link.set, doc.rename and history.undo also a folder or glob'),
    field,
    commands: z.array(z.record(z.string(), z.unknown())).min(1),
    mode,
    reason,
    revision: z.string().optional().describe('Refuse if the document is no longer at this revision'),
    idempotencyKey: z.string().max(200).optional().describe('A repeat returns the first result'),
  },
  listedAs: () => ({ commands: commandParser.listSchema({ listsOps: false }) }),
  async run(call, { commands: given, ...request }) {
    const steps = commandParser.parse(call, given)
    const command = steps.findIndex(({ command: one, args }) => args.threadId !== undefined || one.comments)
    if (command >= 0 && !call.caller.workspace.hasComments) {
      throw new StetError(
        'COMMAND_UNAVAILABLE',
        'Stet was started with --no-comments, so leave out comments and "threadId".',
        {
          reason: 'host',
          command,
        },
      )
    }
    const isCommenting = steps.some((one) => one.command.comments)
    if (isCommenting && (request.mode === 'suggest' || !steps.every((one) => one.command.comments)))
      throw new StetError(
        'INVALID_ARGUMENT',
        'Comments stay out of undo and review, so they need a batch of their own, which is not a suggestion.',
        { argument: 'commands' },
      )
    const isIndivisible = steps.some(({ args }) => args.document !== undefined)
    return execute(call, { ...request, steps, isCommenting, isIndivisible, takesFolders: true })
  },
})
