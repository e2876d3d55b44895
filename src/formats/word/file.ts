/** What the blocks of one open Word file refer to: its parts, styles, lists and relationships. */
import { setIfUndefined } from 'lib0/map'
import { Hasher } from '../../document/hash.ts'
import { Formatting } from './formatting.ts'
import { Numbering } from './numbering.ts'
import { type Package, partAt, type Relation } from './package.ts'
import { START_TAG } from './prefixes.ts'
import { Styles } from './styles.ts'
import { childNamed, type Element, isOn } from './xml.ts'

const STORIES = ['header', 'footer', 'footnotes', 'endnotes', 'comments']

export class WordFile {
  readonly styles: Styles
  readonly numbering: Numbering
  readonly formatting: Formatting
  readonly settings: Element | undefined
  /** Relationships that are added to whichever part comes to use them. */
  private readonly planned = new Map<string, Relation>()
  /** Likewise for the files of new pictures, by their addresses. */
  readonly pictures = new Map<string, Uint8Array>()
  private ids: { used: Set<number>; last: number } | undefined

  constructor(readonly parts: Package) {
    this.styles = new Styles(parts)
    this.numbering = new Numbering(parts, this.styles)
    this.formatting = new Formatting(this.styles)
    const settings = parts.partFor('settings')
    this.settings = settings ? parts.root(settings) : undefined
  }

  get tracksAll(): boolean {
    return isOn(childNamed(this.settings, 'w:trackRevisions')) === true || this.protection === 'trackedChanges'
  }

  /** The only sort of editing that the owner allows, if any is enforced. */
  get protection(): string | undefined {
    const element = childNamed(this.settings, 'w:documentProtection')
    return element?.attrs['w:enforcement'] && isOn(element, 'w:enforcement') && isOn(element, 'w:edit')
      ? element.attrs['w:edit']
      : undefined
  }

  /** Whether a part's root says that the spaces at the ends of all its texts count. */
  keepsSpaces(part: string): boolean {
    return this.parts.has(part) && /xml:space=.preserve/.test(START_TAG.exec(this.parts.text(part))![0])
  }

  picture(address: string): Buffer | undefined {
    const part = partAt(this.parts.main, address)
    return this.parts.has(part) ? this.parts.bytes(part) : undefined
  }

  /** The parts that have paragraphs. */
  storyParts(): string[] {
    return [this.parts.main, ...STORIES.flatMap((type) => this.parts.related(this.parts.main, type))]
  }

  relation(part: string, id: string | undefined): Relation | undefined {
    return id === undefined ? undefined : (this.parts.relations(part).get(id) ?? this.planned.get(id))
  }

  /** It depends only on the target, so another process that applies the same change gets the same. */
  idFor(relation: Relation): string {
    const id = `rId${new Hasher().string(relation.type).string(relation.target).digest().toString(36)}`
    setIfUndefined(this.planned, id, () => relation)
    return id
  }

  /**
   * For a tracked change, a comment or a picture. Word mixes some of these up, so no two share one. Counting begins at
   * random, since an undo or an approval may bring in ids that the file does not have now.
   */
  newId(): number {
    if (!this.ids) {
      const texts = this.storyParts().map((part) => this.parts.text(part))
      const used = new Set(
        texts.flatMap((text) => [...text.matchAll(/(?:\sw:|docPr\s+)id\s*=\s*["'](\d+)/g)].map(([, id]) => Number(id))),
      )
      this.ids = { used, last: 2 ** 20 + Math.floor(Math.random() * 2 ** 29) }
    }
    do this.ids.last++
    while (this.ids.used.has(this.ids.last))
    return this.ids.last
  }
}
