/** Word's comments as threads. Their text is in one part, and replies and the resolved state are in another. */
import { setIfUndefined } from 'lib0/map'
import { Hasher } from '../../document/hash.ts'
import type { Comment, Thread } from '../../document/review.ts'
import type { WordFile } from './file.ts'
import { wordsIn } from './read-inline.ts'
import { textXml } from './write.ts'
import {
  type Element,
  isOn,
  outerXml,
  parseXml,
  replaceElements,
  tag,
  withContent,
  within,
  withXmlAttrs,
} from './xml.ts'

const MICROSOFT = 'http://schemas.microsoft.com/office'
const NAMESPACES = {
  w14: `${MICROSOFT}/word/2010/wordml`,
  w15: `${MICROSOFT}/word/2012/wordml`,
  mc: 'http://schemas.openxmlformats.org/markup-compatibility/2006',
}

/** Parts with more about comments, by the type of their relationship. */
const COMPANIONS = ['commentsExtended', 'commentsIds', 'commentsExtensible']

const wordDate = (time: string): string => time.replace(/\.\d+/, '')
const paraIdFor = (seed: number): string => ((seed % 0x7ffffffe) + 1).toString(16).toUpperCase().padStart(8, '0')
export const numberOf = (comment: Comment): string => String(comment.data?.number)

export const newComment = (file: WordFile): { id: string; data: { number: string } } => ({
  id: `c${paraIdFor(crypto.getRandomValues(new Uint32Array(1))[0]!)}`,
  data: { number: String(file.newId()) },
})

/** Word renumbers comments when it saves, but keeps this. A comment that lacks it is given one when it is needed. */
function paraIdOf(comment: Element): string {
  const own = within(comment, 'p').at(-1)?.attrs['w14:paraId']
  return (
    own ??
    paraIdFor(
      new Hasher()
        .string(comment.attrs['w:id'] ?? '')
        .string(wordsIn(comment))
        .digest(),
    )
  )
}

function childrenOfPart({ parts }: WordFile, type: string): Element[] {
  const part = parts.partFor(type)
  return part ? parts.root(part).children : []
}

export function readThreads(file: WordFile): Map<string, Thread> {
  const extended = new Map(childrenOfPart(file, 'commentsExtended').map((one) => [one.attrs['w15:paraId'], one]))
  const all = childrenOfPart(file, 'comments').filter(({ name }) => name === 'w:comment')
  const known = new Set(all.map(paraIdOf))
  const groups = new Map<string, Comment[]>()
  for (const element of all) {
    const { 'w:id': number, 'w:author': userId, 'w:date': date } = element.attrs
    const [paraId, time] = [
      paraIdOf(element),
      new Date(date?.replace(/(?<=T[\d:.]+)$/, 'Z') ?? 0).toJSON() ?? new Date(0).toJSON(),
    ]
    const content = within(element, 'p')
      .map((one) => one.children.flatMap((child) => (child.name === 'w:del' ? [] : wordsIn(child))).join(''))
      .join('\n')
    const parent = extended.get(paraId)?.attrs['w15:paraIdParent']
    const comment = {
      id: `c${paraId}`,
      content,
      data: { number },
      userId: userId || 'Unknown',
      createdAt: time,
      updatedAt: time,
    }
    const group = setIfUndefined(groups, parent && known.has(parent) ? parent : paraId, (): Comment[] => [])
    if (parent && known.has(parent)) group.push(comment)
    else group.unshift(comment)
  }
  return new Map(
    [...groups].map(([paraId, comments]) => {
      const [id, about, updatedAt] = [
        `c${paraId}`,
        extended.get(paraId),
        comments
          .map((one) => one.updatedAt)
          .sort()
          .at(-1)!,
      ]
      // Word does not record when a thread was resolved.
      const resolvedAt = about?.attrs['w15:done'] && isOn(about, 'w15:done') ? updatedAt : null
      return [id, { id, createdAt: comments[0]!.createdAt, updatedAt, resolvedAt, comments }]
    }),
  )
}

function commentXml(comment: Comment): string {
  const lines = String(comment.content).split(/\r?\n/)
  const paragraphs = lines.map((line, n) => {
    const runs = `${n === 0 ? '<w:r><w:annotationRef/></w:r>' : ''}${line && tag('w:r', {}, textXml(line))}`
    return tag('w:p', { 'w14:paraId': n === lines.length - 1 ? comment.id.slice(1) : undefined }, runs)
  })
  const initials = comment.userId
    ?.match(/(?<!\p{L})\p{L}/gu)
    ?.join('')
    .toUpperCase()
  const attrs = {
    'w:id': numberOf(comment),
    'w:author': comment.userId,
    'w:date': wordDate(comment.updatedAt),
    'w:initials': initials,
  }
  return tag('w:comment', attrs, paragraphs.join(''))
}

function withParaId(comment: Element): string {
  const own = parseXml(outerXml(comment))
  const [last, attrs] = [within(own, 'p').at(-1), { 'w14:paraId': paraIdOf(comment) }]
  return last ? replaceElements(own.source, [[last, withXmlAttrs(last, attrs)]]) : withContent(own, tag('w:p', attrs))
}

/** Makes the parts hold these threads, where they held `before`. */
export function writeThreads(
  file: WordFile,
  before: ReadonlyMap<string, Thread>,
  threads: ReadonlyMap<string, Thread>,
): void {
  const { parts } = file
  const entriesOf = (all: ReadonlyMap<string, Thread>): Map<string, { comment: Comment; extended: string }> =>
    new Map(
      [...all.values()].flatMap(({ comments, resolvedAt }) =>
        comments.map((comment, n) => {
          const attrs = {
            'w15:paraId': comment.id.slice(1),
            'w15:paraIdParent': n > 0 ? comments[0]!.id.slice(1) : undefined,
            'w15:done': Number(!!resolvedAt),
          }
          return [comment.id.slice(1), { comment, extended: tag('w15:commentEx', attrs) }] as const
        }),
      ),
    )
  const [old, now] = [entriesOf(before), entriesOf(threads)]
  if (now.size === 0) {
    for (const part of old.size > 0 ? ['comments', ...COMPANIONS].flatMap((type) => parts.partFor(type) ?? []) : [])
      parts.remove(parts.main, part)
    return
  }
  const isSame = (id: string): boolean =>
    old.get(id)?.extended === now.get(id)?.extended && old.get(id)?.comment.content === now.get(id)?.comment.content
  const touched = new Set([...old.keys(), ...now.keys()].filter((id) => !isSame(id)))
  if (touched.size === 0) return
  for (const { comments } of threads.values())
    if (comments.some(({ id }) => touched.has(id.slice(1)))) touched.add(comments[0]!.id.slice(1))

  const root = (name: string, prefix: 'w14' | 'w15'): string =>
    tag(
      name,
      {
        'xmlns:w': parts.namespace('wordprocessingml/2006/main'),
        [`xmlns:${prefix}`]: NAMESPACES[prefix],
        'xmlns:mc': NAMESPACES.mc,
        'mc:Ignorable': prefix,
      },
      '',
    )
  const part = parts.require('comments', () => root('w:comments', 'w14'))
  parts.declareIgnorable(part, 'w14', NAMESPACES.w14, NAMESPACES.mc)
  parts.editChildren(part, (element) => {
    const id = paraIdOf(element)
    if (!touched.has(id)) return undefined
    const comment = now.get(id)?.comment
    return !comment ? '' : comment.content === old.get(id)?.comment.content ? withParaId(element) : commentXml(comment)
  })
  parts.append(part, [...now].flatMap(([id, { comment }]) => (old.has(id) ? [] : commentXml(comment))).join(''))

  const extended = parts.require(
    'commentsExtended',
    () => root('w15:commentsEx', 'w15'),
    `${MICROSOFT}/2011/relationships/commentsExtended`,
  )
  const listed = new Set<string>()
  parts.editChildren(extended, ({ attrs: { 'w15:paraId': id = '' } }) =>
    listed.add(id) && touched.has(id) ? (now.get(id)?.extended ?? '') : undefined,
  )
  parts.append(extended, [...touched].flatMap((id) => (listed.has(id) ? [] : (now.get(id)?.extended ?? []))).join(''))

  // A comment's durable id links its entries in the other two parts.
  const gone = new Set([...touched].filter((id) => !now.has(id)))
  for (const other of gone.size > 0 ? COMPANIONS.slice(1).flatMap((type) => parts.partFor(type) ?? []) : [])
    parts.editChildren(other, ({ attrs }) => {
      const ids = Object.entries(attrs).flatMap(([name, value]) => (/:(?:para|durable)Id$/.test(name) ? value! : []))
      if (!ids.some((id) => gone.has(id))) return undefined
      for (const id of ids) gone.add(id)
      return ''
    })
}
