/** The parts of a Word file, their relationships and their content types. */
import { posix } from 'node:path'
import { setIfUndefined } from 'lib0/map'
import { StetError } from '../../document/errors.ts'
import type { Splice } from '../bytes.ts'
import { type Prefixes, prefixesOf, START_TAG } from './prefixes.ts'
import { type Element, localName, parseXml, replaceElements, tag, withXmlAttrs } from './xml.ts'
import type { Zip } from './zip.ts'

export interface Relation {
  /** The last word of its type, such as `hyperlink`. */
  readonly type: string
  readonly target: string
  readonly isExternal?: boolean
}

export const PROLOG = '<?xml version="1.0" encoding="UTF-8" standalone="yes"?>\r\n'
export const CONTENT_TYPES = '[Content_Types].xml'
export const WORD_TYPE = 'application/vnd.openxmlformats-officedocument.wordprocessingml'
export const SCHEMAS = 'http://schemas.openxmlformats.org'

const relationsPartOf = (part: string): string =>
  posix.join(posix.dirname(part), '_rels', `${posix.basename(part)}.rels`)

/** The part that a relationship of `from` leads to. */
export const partAt = (from: string, target: string): string =>
  posix
    .resolve(
      '/',
      posix.dirname(from),
      target.replace(/(?:%[\da-f]{2})+/gi, (run) => Buffer.from(run.replaceAll('%', ''), 'hex').toString()),
    )
    .slice(1)

/** Changes stay in memory until `splices` is asked for them. */
export class Package {
  private readonly texts = new Map<string, string>()
  private readonly prefixes = new Map<string, Prefixes & { encoding: string }>()
  private readonly relationsByPart = new Map<string, Map<string, Relation>>()
  private readonly changed = new Map<string, string | Buffer | null>()
  /** How many bytes have been unpacked. */
  unpacked = 0
  readonly main: string

  constructor(
    public zip: Zip,
    private readonly maxBytes: number,
  ) {
    const [main] = this.related('', 'officeDocument')
    if (!main) throw new StetError('INVALID_DOCUMENT', 'The file is a zip archive, but it has no Word document in it.')
    this.main = main
  }

  /** Strict files have other addresses for the same namespaces and relationships. */
  namespace(name: `${string}/2006/${string}`): string {
    const isStrict = START_TAG.exec(this.text(this.main))![0].includes('purl.oclc.org/ooxml/wordprocessingml')
    return isStrict ? `http://purl.oclc.org/ooxml/${name.replace('/2006', '')}` : `${SCHEMAS}/${name}`
  }

  has(part: string): boolean {
    return this.changed.has(part) ? this.changed.get(part) !== null : this.zip.sizeOf(part) !== undefined
  }

  bytes(part: string): Buffer {
    return this.zip.read(part, this.maxBytes)
  }

  /** With the usual prefixes. */
  text(part: string): string {
    return setIfUndefined(this.texts, part, () => {
      const bytes = this.zip.read(part, this.maxBytes - this.unpacked)
      // XML may be UTF-16 if it begins with that byte order mark, as custom XML often does.
      const encoding = bytes[0] === 0xff ? 'utf-16le' : 'utf-8'
      let text: string
      try {
        text = new TextDecoder(encoding, { fatal: true, ignoreBOM: true }).decode(bytes)
      } catch {
        throw new StetError('INVALID_DOCUMENT', `The part ${part} is not valid ${encoding.toUpperCase()}.`)
      }
      this.unpacked += bytes.length
      this.prefixes.set(part, { ...prefixesOf(text), encoding })
      return this.prefixes.get(part)!.toUsual(text)
    })
  }

  root(part: string): Element {
    return parseXml(this.text(part), part)
  }

  /** By id. The package's own are those of the part ''. */
  relations(part: string): ReadonlyMap<string, Relation> {
    return setIfUndefined(this.relationsByPart, part, () => {
      const listed = this.has(relationsPartOf(part)) ? this.root(relationsPartOf(part)).children : []
      return new Map(
        listed.map(({ attrs: { Id = '', Type = '', Target = '', TargetMode } }) => [
          Id,
          { type: posix.basename(Type), target: Target, isExternal: TargetMode === 'External' },
        ]),
      )
    })
  }

  /** The parts of this type that `from` refers to. */
  related(from: string, type: string): string[] {
    const own = [...this.relations(from).values()].filter((one) => one.type === type && !one.isExternal)
    return [...new Set(own.map(({ target }) => partAt(from, target)))].filter((part) => this.has(part))
  }

  /** The main part's only part of this type, such as `styles`. */
  partFor(type: string): string | undefined {
    return this.related(this.main, type)[0]
  }

  set(part: string, content: string | Buffer): void {
    if (typeof content === 'string' && this.has(part) && content === this.text(part)) return
    this.changed.set(part, content)
    if (typeof content === 'string') this.texts.set(part, content)
    if (part.endsWith('.rels')) this.relationsByPart.clear()
  }

  /** Adds XML to the end of a part's root or, with `before`, ahead of the first match of that. */
  append(part: string, xml: string, before?: RegExp): void {
    const [text, root] = [this.text(part), START_TAG.exec(this.text(part))!]
    const name = /[^<\s/>]+/.exec(root[0])![0]
    const whole = root[0].endsWith('/>') ? text.replace(root[0], () => `${root[0].slice(0, -2)}></${name}>`) : text
    const at = before?.exec(whole)?.index ?? whole.lastIndexOf(`</${name}`)
    this.set(part, whole.slice(0, at) + xml + whole.slice(at))
  }

  /** Changes or removes the children of a part's root for which `change` gives XML. */
  editChildren(part: string, change: (child: Element) => string | undefined): void {
    const changes = this.root(part).children.flatMap((child) => {
      const xml = change(child)
      return xml === undefined ? [] : [[child, xml] as const]
    })
    this.set(part, replaceElements(this.text(part), changes))
  }

  /** Declares a prefix on a part's root, unless it is declared there. */
  declare(part: string, prefix: string, namespace: string): void {
    const declared = (root: string): string =>
      new RegExp(`xmlns:${prefix}\\s*=`).test(root)
        ? root
        : root.replace(/\/?>$/, (end) => ` xmlns:${prefix}="${namespace}"${end}`)
    this.set(part, this.text(part).replace(START_TAG, declared))
  }

  /** Likewise for an extension, which older programs are told to pass over. */
  declareIgnorable(part: string, prefix: string, namespace: string, compatibility: string): void {
    if (new RegExp(`xmlns:${prefix}\\s*=`).test(START_TAG.exec(this.text(part))![0])) return
    this.declare(part, prefix, namespace)
    this.declare(part, 'mc', compatibility)
    const listed = (root: string): string =>
      root.includes('mc:Ignorable="')
        ? root.replace('mc:Ignorable="', `$&${prefix} `)
        : root.replace(/\/?>$/, ` mc:Ignorable="${prefix}"$&`)
    this.set(part, this.text(part).replace(START_TAG, listed))
  }

  /** Adds a child to a part whose children have the prefix of its root, if that has one. */
  private list(part: string, name: string, attrs: Record<string, string | undefined>): void {
    this.append(part, tag((/^<([\w.-]+:)/.exec(START_TAG.exec(this.text(part))![0])?.[1] ?? '') + name, attrs))
  }

  relate(from: string, id: string, { type, target, isExternal }: Relation): void {
    const part = relationsPartOf(from)
    if (!this.has(part))
      this.set(part, PROLOG + tag('Relationships', { xmlns: `${SCHEMAS}/package/2006/relationships` }, ''))
    const Type = type.includes(':') ? type : `${this.namespace('officeDocument/2006/relationships')}/${type}`
    this.list(part, 'Relationship', { Id: id, Type, Target: target, TargetMode: isExternal ? 'External' : undefined })
  }

  unrelate(from: string, ids: ReadonlySet<string>): void {
    if (ids.size > 0) this.editChildren(relationsPartOf(from), ({ attrs }) => (ids.has(attrs.Id!) ? '' : undefined))
  }

  /** Adds a part with its content type, or changes that type. */
  add(part: string, contentType: string, content: string | Buffer): void {
    this.set(part, content)
    const isListed = ({ attrs }: Element): boolean => attrs.PartName?.toLowerCase() === `/${part}`.toLowerCase()
    if (!this.root(CONTENT_TYPES).children.some(isListed))
      this.list(CONTENT_TYPES, 'Override', { PartName: `/${part}`, ContentType: contentType })
    else
      this.editChildren(CONTENT_TYPES, (one) =>
        isListed(one) && one.attrs.ContentType !== contentType
          ? withXmlAttrs(one, { ContentType: contentType })
          : undefined,
      )
  }

  /** The main part's part of this type, which is made with `content` if there is none. */
  require(type: string, content: () => string, relation = type): string {
    const known = this.partFor(type)
    if (known) return known
    const part = posix.join(posix.dirname(this.main), `${type}.xml`)
    this.add(part, `${WORD_TYPE}.${type}+xml`, PROLOG + content())
    this.relate(this.main, `rId${type}`, { type: relation, target: `${type}.xml` })
    return part
  }

  /** Removes a part of `from`, with its content type and its relationships. */
  remove(from: string, part: string): void {
    const own = [...this.relations(from)].filter(
      ([, { target, isExternal }]) => !isExternal && partAt(from, target) === part,
    )
    this.unrelate(from, new Set(own.map(([id]) => id)))
    this.editChildren(CONTENT_TYPES, (one) =>
      localName(one) === 'Override' && one.attrs.PartName === `/${part}` ? '' : undefined,
    )
    for (const name of [part, relationsPartOf(part)].filter((one) => this.has(one))) this.changed.set(name, null)
  }

  /** The changes so far, as splices of the file. `saved` must follow before any other change. */
  splices(): Splice[] {
    const encoded = (part: string, text: string): Buffer => {
      const own = this.prefixes.get(part)
      const xml = own?.toOwn(text) ?? text
      // Buffer.from would go through the text twice, first to measure it.
      const bytes = Buffer.allocUnsafe(3 * xml.length)
      return bytes.subarray(0, bytes.write(xml, own?.encoding as BufferEncoding | undefined))
    }
    const parts = [...this.changed].map(
      ([part, content]) => [part, typeof content === 'string' ? encoded(part, content) : content] as const,
    )
    return parts.length > 0 ? this.zip.splicesFor(new Map(parts)) : []
  }

  saved(bytes: Buffer): void {
    this.zip = this.zip.next(bytes)
    this.changed.clear()
  }
}
