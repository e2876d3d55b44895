/** Each Word file numbers its links, pictures, notes and comments by itself. This puts other versions into our numbers. */
import { posix } from 'node:path'
import { setIfUndefined } from 'lib0/map'
import type { Node } from 'prosemirror-model'
import { attrsOf, typeOf, withChildren } from '../../../document/node.ts'
import type { Comment, Thread } from '../../../document/review.ts'
import { storiesOf } from '../../../document/schema/word.ts'
import { numberOf, readThreads } from '../comments.ts'
import { matchStories } from '../compare.ts'
import type { WordFile } from '../file.ts'
import { isNote, keptOf, withKept } from '../nodes.ts'
import { partAt, type Relation } from '../package.ts'
import { mediaTypeOf, pictureName } from '../pictures.ts'
import { Reader } from '../read.ts'
import { noteLabel } from '../read-inline.ts'
import { bodyXml, partOf, readStory } from '../stories.ts'
import { xmlOf } from '../write.ts'
import { parseXml } from '../xml.ts'

/** Stands for the id of a part that cannot be copied, such as a chart. */
export const UNKNOWN_PART = 'stetUnknownPart'

export interface Version {
  readonly doc: Node
  readonly threads: ReadonlyMap<string, Thread>
}

const commentsIn = (threads: Version['threads']): Comment[] => [...threads.values()].flatMap(({ comments }) => comments)

export class OurIds {
  private readonly comments: Comment[]
  private lastNote: number

  /** `doc` is the document of `file`. */
  constructor(
    private readonly file: WordFile,
    doc: Node,
  ) {
    this.comments = commentsIn(readThreads(file))
    this.lastNote = storiesOf(doc).reduce(
      (last, story) => Math.max(last, Number(String(attrsOf(story).label).replace('e', '')) || 0),
      1,
    )
  }

  private relationFor(other: WordFile, from: string, part: string, id: string): string {
    const { file } = this
    const relation = other.relation(from, id)
    if (!relation) return id
    const bytesOf = (
      { parts }: WordFile,
      holder: string,
      { type, target, isExternal }: Relation,
    ): Buffer | undefined =>
      type === 'image' && !isExternal && parts.has(partAt(holder, target))
        ? parts.bytes(partAt(holder, target))
        : undefined
    const bytes = bytesOf(other, from, relation)
    const isSame = (own: Relation | undefined): boolean =>
      own?.type === relation.type &&
      (bytes ? !!bytesOf(file, part, own)?.equals(bytes) : own.target === relation.target)
    const known = [id, ...file.parts.relations(part).keys()].find((one) => isSame(file.parts.relations(part).get(one)))
    if (known || relation.type === 'hyperlink') return known ?? file.idFor(relation)
    if (!bytes || !mediaTypeOf(relation.target)) return UNKNOWN_PART
    const target = pictureName(bytes, posix.extname(relation.target))
    file.pictures.set(target, bytes)
    return file.idFor({ type: 'image', target })
  }

  private commentFor(comment: Comment): Comment {
    const { id, userId, createdAt, content } = comment
    const isSame = (own: Comment): boolean =>
      own.id === id || (own.userId === userId && own.createdAt === createdAt && own.content === content)
    if (!this.comments.some(isSame)) this.comments.push({ ...comment, data: { number: String(this.file.newId()) } })
    const own = this.comments.find(isSame)!
    return { ...comment, id: own.id, data: own.data }
  }

  /** `known` is a version in our numbers, whose notes, headers and footers those of `doc` continue. */
  translate(other: WordFile, doc: Node, known: Node): Version {
    const { file } = this
    const [stories, threads] = [storiesOf(doc), readThreads(other)]
    const partners = matchStories(storiesOf(known), stories)
    const notes = new Map<unknown, string>()
    for (const [n, partner] of partners.entries())
      if (partner) notes.set(attrsOf(stories[n]!).label, String(attrsOf(partner).label).replace('e', ''))
    const noteFor = (label: unknown): string => setIfUndefined(notes, label, () => String(++this.lastNote))
    const numbers = new Map(
      commentsIn(threads).map((comment) => [numberOf(comment), numberOf(this.commentFor(comment))]),
    )
    const translated = (xml: string, from: string, part: string): string =>
      xml
        .replace(/(?<=<[^<>]*\sr:\w+=")[^"]*/g, (id) => this.relationFor(other, from, part, id))
        .replace(
          /(<w:(?:foot|end)note(?:Reference)?\s[^>]*?(?<=\s)w:id=")([^"]*)/g,
          (_, start, id) => start + noteFor(noteLabel(start, id)),
        )
        .replace(
          /(<w:comment(?:Range\w+|Reference)\s[^>]*?(?<=\s)w:id=")([^"]*)/g,
          (_, start, id) => start + (numbers.get(id) ?? id),
        )
    const { nodes, kept } = new Reader(file, file.parts.main).content(
      parseXml(translated(bodyXml(doc), other.parts.main, file.parts.main)),
    )
    const read = stories.map((story, n) => {
      const like = partners[n] ?? story
      const [part, { story: kind }] = [partOf(file, like), keptOf(like)]
      const attrs = isNote(story) ? { label: noteLabel(kind!, noteFor(attrsOf(story).label)) } : attrsOf(story)
      return readStory(
        file,
        part,
        parseXml(translated(xmlOf(story), partOf(other, story), part)),
        typeOf(story),
        kind!,
        attrs,
      )
    })
    const renumbered = [...threads.values()].map((thread) => {
      const comments = thread.comments.map((comment) => this.commentFor(comment))
      return [comments[0]!.id, { ...thread, id: comments[0]!.id, comments }] as const
    })
    return { doc: withChildren(withKept(doc, kept), [...nodes, ...read]), threads: new Map(renumbered) }
  }
}
