/** Going from one document to another, and making, renaming and deleting them. */
import { posix } from 'node:path'
import * as z from 'zod'
import { findByKey } from '../../document/blocks.ts'
import { quote, StetError } from '../../document/errors.ts'
import type { ExecuteResult } from '../../engine/edit/results.ts'
import { anchorsIn, nameOf, pathOf, siteFilesOf } from '../../engine/links/site.ts'
import { Call } from '../../engine/session/call.ts'
import type { Caller } from '../../engine/session/caller.ts'
import { formatOf } from '../../formats/list.ts'
import { Pages } from '../../links/pages.ts'
import { addressOf, locate } from '../../links/resolve.ts'
import { docExecute } from '../../tools/execute.ts'
import { type Action, action, parsed, Range } from './action-context.ts'
import { blockLocation } from './locations.ts'
import { placeFor } from './places.ts'
import { withoutAdvice } from './plain-words.ts'
import { updateLinks } from './sub-pages.ts'

const FileChange = z.object({ document: z.string(), command: z.looseObject({ op: z.string() }) })

/** Unlike an action, it is for a document that does not exist before it, or after it. */
export async function changeFile(caller: Caller, request: unknown): Promise<object> {
  const { document, command } = parsed(FileChange, request)
  const result = (await docExecute.run(new Call(caller), { document, commands: [command] })) as ExecuteResult
  if (result.document) await updateLinks(caller, document, { document: result.document })
  return { ...result, warnings: result.warnings?.map(withoutAdvice) }
}

export const documentActions: Record<string, Action> = {
  follow: action({ href: z.string(), style: z.enum(['markdown', 'wiki']) }, async ({ caller, ref }, link) => {
    const [path, address] = [pathOf(caller, ref.document), addressOf(link)]
    if (address?.path === '') return { ...ref, anchor: address.anchor }
    const file = path && locate(new Pages(await siteFilesOf(caller)), path, link).file
    if (file && formatOf(file)) return { document: nameOf(caller, file), anchor: address!.anchor }
    throw new StetError('NOT_FOUND', `The link to ${quote(link.href)} leads to no document here.`)
  }),

  anchor: action({ anchor: z.string() }, async (context, { anchor }) => {
    const doc = await context.read((view) => view.doc)
    const key = (await anchorsIn(context.caller, context.ref.document, doc)).anchors.find(anchor, true)?.target.key
    const block = key === undefined ? undefined : findByKey(doc, key)
    if (!block) throw new StetError('NOT_FOUND', `This document has no heading ${quote(anchor)}.`)
    return blockLocation(block)
  }),

  /** Where the format has no link to a page, an ordinary link takes its place. */
  subPage: action({ title: z.string().trim().min(1).max(200), at: Range }, async (context, { title, at }) => {
    const [{ ref, call }, { columnIndex: _, ...place }] = [context, await placeFor(context, at)]
    if (await context.read(({ schema }) => schema.nodes.resolve('pageLink'))) {
      const result = await docExecute.run(call, { ...ref, commands: [{ op: 'page.create', title, ...place }] })
      return { document: (result as { pages: string[] }).pages[0] }
    }
    const { dir, name, ext } = posix.parse(ref.document)
    const file =
      (title
        .toLowerCase()
        .match(/[\p{L}\p{N}]+/gu)
        ?.join('-') ?? 'page') + ext
    const document = posix.join(dir, name, file)
    const marks = [{ type: 'link', attrs: { href: `${encodeURIComponent(name)}/${file}` } }]
    const commands = [
      { op: 'block.insert', ...place, nodes: [{ type: 'paragraph', content: [{ type: 'text', text: title, marks }] }] },
      {
        op: 'doc.create',
        document,
        nodes: [{ type: 'heading', attrs: { level: 1 }, content: [{ type: 'text', text: title }] }],
      },
    ]
    await docExecute.run(call, { ...ref, commands })
    return { document }
  }),
}
