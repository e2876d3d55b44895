/** One open Word file, as the store and the commands see it. */
import { type Node, Schema } from 'prosemirror-model'
import { limitExceeded, StetError } from '../../document/errors.ts'
import type { Projected } from '../../document/json.ts'
import type { Native } from '../../document/native.ts'
import { cachedByNode, heightOf } from '../../document/node.ts'
import { NO_RECORDS, type Thread } from '../../document/review.ts'
import { DocumentSchema } from '../../document/schema/schema.ts'
import { Survey } from '../../document/schema/survey.ts'
import { word } from '../../document/schema/word.ts'
import type { Splice } from '../bytes.ts'
import type { Contents, OwnRecords, ParseOptions, Spliced, Stored } from '../format.ts'
import { setEnding } from './blank.ts'
import { changesIn } from './changes.ts'
import { clean, cleanOtherParts } from './clean.ts'
import { commentNumbersIn, commentsIn, takesComments, withComments, withoutComments } from './comment-ranges.ts'
import { newComment, numberOf, readThreads, writeThreads } from './comments.ts'
import { rewriteLike } from './compare.ts'
import { decide, decideOtherParts } from './decide.ts'
import { WordFile } from './file.ts'
import { continuing, keptOf } from './nodes.ts'
import { Package } from './package.ts'
import { revise } from './revise.ts'
import { saveDocument, savePicture } from './save.ts'
import { changedChildren, numbersIn, readDocument } from './stories.ts'
import { toCommon } from './to-common.ts'
import { blocksXml } from './write.ts'
import { Zip } from './zip.ts'

const declared = { schema: new Schema(word), notes: new Map() }

/** What each kind of protection allows. Any other allows nothing. */
const ALLOWED: Record<string, readonly string[]> = { trackedChanges: ['comment', 'edit'], comments: ['comment'] }
const PROTECTIONS: Record<string, string> = {
  trackedChanges: 'allows only tracked changes and comments',
  comments: 'allows only comments',
  forms: 'allows only filling in its form, in Word',
}

function nativeFor(file: WordFile, schema: () => DocumentSchema): Native {
  const changes = cachedByNode((doc) => changesIn(file, doc))
  return {
    tracksAll: file.tracksAll,
    assertAllows(action) {
      const { protection } = file
      if (!protection || ALLOWED[protection]?.includes(action)) return
      const message = `The document is protected, and ${PROTECTIONS[protection] ?? 'allows no changes'}. Its owner can lift that in Word, under Review > Restrict Editing.`
      throw new StetError('FORBIDDEN', message)
    },
    numbersIn: cachedByNode((doc) => numbersIn(file, doc)),
    styleNames: () => file.styles.names(),
    picture: (address) => file.picture(address),
    revise: (before, after, revising) => revise(file, before, after, revising),
    changesIn: changes,
    decide: (doc, ids, verdict, warn) =>
      decide(
        file,
        doc,
        changes(doc).filter(({ id }) => ids.has(id)),
        verdict,
        warn,
      ),
    newComment: () => newComment(file),
    commentsIn: cachedByNode(commentsIn),
    takesComments,
    withComments: (doc, ranges) => withComments(file, doc, ranges),
    clean: (doc, remove, revising) => clean(file, doc, remove, revising),
    rewriteLike: (doc, other, options) => rewriteLike(file, schema(), doc, other, options),
    toCommon: (doc, exporting) => toCommon(file, doc, exporting),
  }
}

function schemaFor(file: WordFile): DocumentSchema {
  const schema: DocumentSchema = new DocumentSchema(new Survey(0), declared, {
    family: 'word',
    native: nativeFor(file, () => schema),
  })
  return schema
}

export class WordContents implements Contents {
  readonly fields = ['']
  readonly title = undefined
  file: WordFile
  private records: OwnRecords | undefined
  readonly review = (): OwnRecords =>
    (this.records ??= { threads: readThreads(this.file), suggestions: NO_RECORDS.suggestions })

  constructor(
    bytes: Buffer,
    private readonly options: ParseOptions,
  ) {
    this.file = new WordFile(new Package(new Zip(bytes), options.maxBytes))
  }

  get bytes(): Buffer {
    return this.file.parts.zip.bytes
  }

  project(_field: string, previous: Node | undefined): Projected {
    const doc = readDocument(this.file)
    if (heightOf(doc) > this.options.maxDepth)
      throw limitExceeded('Nesting is too deep', this.options.maxDepth, heightOf(doc))
    return { doc: previous ? continuing(previous, doc, true) : doc, schema: schemaFor(this.file) }
  }

  check({ fate }: Pick<Stored, 'fate'>): void {
    if (fate === 'created') setEnding(this.file.parts, this.options.ending)
  }

  /** Comments and their markers come and go together, also where an undo brings back only one of the two. */
  private withWholeComments({ before, doc, records }: Stored): [Node, ReadonlyMap<string, Thread>] {
    const [old, now] = changedChildren(before.doc, doc).map((nodes) => new Set(commentNumbersIn(blocksXml(nodes)))) as [
      Set<string>,
      Set<string>,
    ]
    const [lost, arrived] = [[...old].filter((one) => !now.has(one)), new Set([...now].filter((one) => !old.has(one)))]
    if (lost.length + arrived.size === 0) return [doc, records.threads]
    const left = new Set(lost.length > 0 ? commentNumbersIn(blocksXml(doc.children)) : [])
    const threads = [...records.threads].map(([id, thread]) => {
      for (const comment of thread.comments) arrived.delete(numberOf(comment))
      return [
        id,
        {
          ...thread,
          comments: thread.comments.filter((one) => !lost.includes(numberOf(one)) || left.has(numberOf(one))),
        },
      ] as const
    })
    return [withoutComments(this.file, doc, arrived), new Map(threads)]
  }

  edit(field: string, change: Stored): Spliced {
    const { file } = this
    const [doc, threads] = this.withWholeComments(change)
    const { decided, cleaned } = keptOf(doc)
    for (const [path, bytes] of change.embedded ?? []) savePicture(file, path, bytes)
    saveDocument(file, change.before.doc, doc)
    if (threads !== this.review().threads) {
      writeThreads(file, this.review().threads, threads)
      this.records = undefined
    }
    if (!decided && !cleaned)
      return { splices: file.parts.splices(), isReversible: true, result: { doc, schema: change.schema } }
    if (decided) decideOtherParts(file, decided)
    if (cleaned) cleanOtherParts(file, cleaned)
    ;[this.file, this.records] = [new WordFile(file.parts), undefined]
    return { splices: file.parts.splices(), isReversible: true, result: this.project(field, doc) }
  }

  apply(_splices: readonly Splice[], chunks: readonly Uint8Array[]): void {
    this.file.parts.saved(Buffer.concat(chunks))
  }
}
