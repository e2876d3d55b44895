/** One fragment of a room, as the engine sees a document. */

import { setTimeout as sleep } from 'node:timers/promises'
import type { Node } from 'prosemirror-model'
import * as Y from 'yjs'
import { mergeUpdates } from 'yjs'
import { type Block, blockAt, childOf } from '../../document/blocks.ts'
import { clip, StetError } from '../../document/errors.ts'
import { hashOf } from '../../document/hash.ts'
import type { ProjectOptions } from '../../document/json.ts'
import { isContainer, withChildren } from '../../document/node.ts'
import type { Patch } from '../../document/patch/patch.ts'
import type { PastChange } from '../../document/review.ts'
import { readerText } from '../../document/text.ts'
import { familyHintOf, fragmentOf } from '../../formats/yjs/encoding.ts'
import { Mirror } from '../../formats/yjs/mirror.ts'
import { positionOf, relativePositionIn } from '../../formats/yjs/positions.ts'
import { assertStorable } from '../../formats/yjs/storable.ts'
import { Writer } from '../../formats/yjs/writer.ts'
import { isEdit } from '../../review/history.ts'
import {
  type Change,
  isStale,
  pastChangeOf,
  type Selection,
  type Snapshot,
  type StoredDocument,
  storeFailed,
} from '../store.ts'
import { readOnlyError } from './connection.ts'
import { LiveReview } from './live-review.ts'
import type { Room, Session } from './room.ts'
import { Typing } from './typing.ts'

/** Where a patch ends, as a block of the new version and units into it. */
function endOf(patch: Patch, doc: Node): [Block, number] | undefined {
  const hunk = patch.at(-1)
  if (!hunk) return undefined
  const { b, kind } = hunk
  const anchor = 'block' in b ? b.block : (b.blocks.at(-1) ?? b.place.after ?? b.place.before)
  let block = anchor && blockAt(doc, anchor.path)
  while (block && isContainer(block.node) && block.node.childCount > 0)
    block = childOf(block, block.node.childCount - 1)
  if (kind !== 'text' && kind !== 'marks') return block && [block, Infinity]
  return block && [block, b.content.reduce((units, node) => units + (node.text?.length ?? 1), b.offset)]
}

const revisionOf = (doc: Node): string => `r${hashOf(doc).toString(16)}`

export class LiveDocument implements StoredDocument {
  isNew = false
  private joined: (Session & { mirror: Mirror; review: LiveReview }) | undefined
  private last: Node | undefined

  constructor(
    readonly name: string,
    readonly field: string,
    private readonly room: Room,
    readonly options: ProjectOptions,
  ) {}

  /** Joins the room. After a reconnection the mirror is new, and continues the old one's keys. */
  async join(): Promise<Mirror> {
    const session = await this.room.join()
    if (this.joined?.connection !== session.connection) {
      const { ydoc, ended } = session.connection
      const hints = { family: familyHintOf(this.field), isShared: true }
      this.joined = {
        ...session,
        review: new LiveReview(ydoc, this.field, ended),
        mirror: new Mirror(fragmentOf(ydoc, this.field), this.options, hints, this.last, ended),
      }
    }
    return this.joined.mirror
  }

  async read(): Promise<Snapshot> {
    await this.join()
    return this.snapshot()
  }

  history(): PastChange[] {
    return this.joined!.review.history()
  }

  selections(): Selection[] {
    const { mirror, people } = this.joined!
    const { doc } = this.snapshot()
    return people.cursors(mirror, this.field).map(({ user, anchor, head, focused }) => {
      const [from, to] = [anchor, head].map((point) => positionOf(mirror, doc, point)).sort((a, b) => a - b)
      return { user, from: from!, to: to!, focused }
    })
  }

  /** A live document that is empty counts as absent. */
  async remove(revision: string): Promise<boolean> {
    const before = await this.read()
    const { confirm, mirror } = this.joined!
    if (before.revision !== revision || before.records.threads.size + before.records.suggestions.size > 0) return false
    const update = new Writer(mirror, {
      before,
      doc: withChildren(before.doc, []),
      schema: before.schema,
      moved: new Set(),
    }).run()
    if (update) await confirm(update)
    return true
  }

  check(change: Change): void {
    assertStorable(change.patch)
    const unavailable = (message: string): StetError =>
      new StetError('COMMAND_UNAVAILABLE', message, { reason: 'runtime' })
    if (change.renameTo !== undefined)
      throw unavailable('A live document cannot be renamed. doc.create with "from" copies it.')
    if (change.fate === 'deleted')
      throw unavailable('A live document cannot be deleted. block.replace on "doc" empties it.')
  }

  assertWritable(): void {
    if (this.joined!.connection.isReadOnly) throw readOnlyError()
  }

  /**
   * Gives undefined if the change must be planned again: the document has moved on, or this has waited for someone to
   * stop typing in a block that the change removes. It waits until `deadline` at most.
   */
  async commit(change: Change, deadline: number): Promise<Snapshot | undefined> {
    const current = await this.read()
    const { people, mirror } = this.joined!
    this.assertWritable()
    if (this.isNew && mirror.fragment.length > 0)
      throw new StetError('CONFLICT', `Someone else has just created ${this.name}.`)
    if (isStale(change, current)) return undefined
    // From here to the write nothing waits, so no keystroke can come in between.
    const cursors = people.cursors(mirror, this.field)
    const writer = new Writer(mirror, change, {
      cursorsIn: (text) => cursors.filter(({ head }) => head.type === text).map(({ head }) => head.index),
      busyFor: (type) => people.busyFor(type, cursors),
    })
    const [hazard] = writer.hazards.sort((a, b) => b.wait - a.wait)
    if (!hazard) return this.write(writer, change)
    const left = deadline - performance.now()
    if (left <= 0) throw this.typingConflict(hazard.block)
    return sleep(Math.min(hazard.wait, left) + 1, undefined)
  }

  private snapshot(): Snapshot {
    const { doc, schema } = this.joined!.mirror.current()
    this.last = doc
    return { doc, schema, revision: revisionOf(doc), records: this.joined!.review.records() }
  }

  private typingConflict(block: Node): StetError {
    const message =
      'Someone is typing in a block that this change would delete, move or rebuild, which would lose their keystrokes. Try again in a moment, or change only its text.'
    return new StetError('CONFLICT', message, { current: { text: clip(readerText(block, 2000), 2000) } })
  }

  private async write(writer: Writer, change: Change): Promise<Snapshot> {
    const { connection, confirm, people, mirror, review } = this.joined!
    // Undo cannot delete a live document, and no other document shares its changes.
    const alone = { ...change, authorship: { ...change.authorship, isIndivisible: undefined } }
    const past = pastChangeOf(alone, revisionOf(change.doc))
    const typing = change.typingMs ? new Typing(connection.ydoc) : undefined
    let update = writer.run(() => {
      typing?.withhold()
      review.write(change, isEdit(past) || past.idempotencyKey !== undefined ? past : undefined)
    })
    let isWhole = true
    if (typing && update) {
      const updates = [update]
      const keep = (typed: Uint8Array, origin: unknown): unknown => origin === change.authorship && updates.push(typed)
      connection.ydoc.on('update', keep)
      isWhole = await typing.run(change.typingMs!, change.authorship, {
        cursors: () => people.cursors(mirror, this.field),
        onTyped: (caret) => connection.failure ?? people.show(this.room.agent, caret),
      })
      connection.ydoc.off('update', keep)
      update = mergeUpdates(updates)
    }
    const written = this.snapshot()
    if (!update) return written
    const end = !typing && endOf(change.patch, written.doc)
    const caret = end ? relativePositionIn(mirror, ...end) : undefined
    try {
      await confirm(update)
    } catch (error) {
      await this.resolveFailure(update, change, error as StetError)
    }
    // The caret can wait until the caller has its answer.
    setImmediate(() => connection.failure ?? people.show(this.room.agent, caret))
    this.isNew = false
    if (isWhole) return written
    const message =
      'Someone removed or moved the text while it was typed, so only a part of it is there. Read it again.'
    throw new StetError('CONFLICT', message, { mayHaveLanded: true })
  }

  /** The answer to an update was lost. Returns if a new connection shows that the server has it. */
  private async resolveFailure(update: Uint8Array, change: Change, failure: StetError): Promise<void> {
    const session =
      failure.code === 'STORE_FAILED' && !failure.details.timedOut
        ? await this.room.join().catch(() => undefined)
        : undefined
    if (session && Y.snapshotContainsUpdate(Y.snapshot(session.connection.ydoc), update)) return session.noteLanded()
    this.last = change.before.doc
    if (failure.code === 'FORBIDDEN') throw failure
    const outcome = session ? 'The server does not have the edit now' : 'The server may have the edit'
    throw storeFailed(
      `${failure.message} ${outcome}, and Stet will not send it again. Read the document before you retry.`,
      { mayHaveLanded: true },
    )
  }
}
