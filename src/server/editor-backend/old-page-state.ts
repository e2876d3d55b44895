/**
 * Stet 0.1.0 kept a page's Y.Doc in `.stet/NAME/page.json`. That is a copy of the document, except after a crash: then it
 * also has the typing that was about to be saved.
 */
import { createHash } from 'node:crypto'
import { existsSync, readFileSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import type { Node } from 'prosemirror-model'
import * as z from 'zod'
import { withoutBlanks } from '../../document/merging/blanks.ts'
import { merge } from '../../document/merging/merge.ts'
import { withChildren } from '../../document/node.ts'
import type { Caller } from '../../engine/session/caller.ts'
import { whyReadOnly } from '../../engine/session/rights.ts'
import { flatVersionFor } from '../../review/flat-records.ts'
import { hasStateFolder, stateFolderOf } from '../../stores/file/state-folder.ts'
import type { DocumentRef } from '../../stores/store.ts'
import { saveTyping } from './editing-session.ts'
import { fromPage, toPage } from './page-copy.ts'
import { schemaFrom, widened } from './page-schema.ts'
import { PageTypes } from './page-types.ts'
import { RemovedBlocks } from './removed-blocks.ts'
import { pageOver, withTyping } from './translate.ts'

/** `state` and `typed` are Yjs updates in base64. The history has `key` if the typing did reach the file. */
const Unsaved = z.object({ version: z.literal(1), state: z.string(), typed: z.string(), key: z.string() })

async function save(caller: Caller, ref: DocumentRef, { state, typed, key }: z.output<typeof Unsaved>): Promise<void> {
  const [Y, { yXmlFragmentToProseMirrorRootNode }] = await Promise.all([import('yjs'), import('y-prosemirror')])
  const ydoc = new Y.Doc()
  const [before, after] = [state, typed].map((update) => {
    Y.applyUpdate(ydoc, Buffer.from(update, 'base64'))
    const spec = JSON.parse(ydoc.getMap<string>('meta').get('schema')!)
    return { spec, json: yXmlFragmentToProseMirrorRootNode(ydoc.getXmlFragment('default'), schemaFrom(spec)).toJSON() }
  })
  await saveTyping(caller, ref, key || crypto.randomUUID(), (draft) => {
    const { source } = draft.options
    const flat = flatVersionFor([withChildren(draft.doc, fromPage(before!.json).children)], source)
    const stored = flat?.doc ?? draft.doc
    const types = PageTypes.of(draft.schema, stored)
    types.admit(stored, stored.children)
    const schema = schemaFrom(widened(after!.spec, types.spec))
    const read = (json: object): Node => schema.nodeFromJSON({ ...json, type: 'doc', attrs: undefined })
    const theirs = read(toPage(stored))
    const storable = (json: object): Node => (types.spec.dropsBlanks ? withoutBlanks(read(json), theirs) : read(json))
    const merged = fromPage(merge(storable(before!.json), storable(after!.json), theirs).toJSON())
    const doc = withTyping(stored, pageOver(stored, merged.children), draft.schema, new RemovedBlocks())
    draft.doc = flat ? source!.fromFlat(flat.with(doc)).doc : doc
  })
}

/** Never rejects. A file whose typing cannot be saved is left as it is. */
export async function saveOldTyping(caller: Caller, ref: DocumentRef, path: string): Promise<void> {
  const suffix = ref.field ? `-${createHash('sha256').update(ref.field).digest('hex').slice(0, 12)}` : ''
  const file = join(stateFolderOf(path), `page${suffix}.json`)
  try {
    if (!existsSync(file) || !hasStateFolder(path) || whyReadOnly(caller)) return
    const { data } = Unsaved.safeParse(JSON.parse(readFileSync(file, 'utf8')))
    if (!data) return
    const history = await caller.use(ref.document, ref, async (stored) => stored.history())
    if (!history.some(({ idempotencyKey }) => idempotencyKey === data.key)) await save(caller, ref, data)
    rmSync(file)
  } catch (error) {
    console.error(`The typing in ${file} was not saved: ${(error as Error).message}`)
  }
}
