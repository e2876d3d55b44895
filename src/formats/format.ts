/** What a file format tells the rest of Stet. A format is one folder here, and one line in `list.ts`. */
import type { Node } from 'prosemirror-model'
import type { Projected, ProjectOptions } from '../document/json.ts'
import type { Exporting } from '../document/native.ts'
import type { Patch } from '../document/patch/patch.ts'
import type { Versions } from '../document/patch/three-way.ts'
import type { Records } from '../document/review.ts'
import type { SourceText } from '../document/source.ts'
import type { Splice } from './bytes.ts'

export interface ParseOptions extends ProjectOptions {
  /** For the file, and for all that is unpacked from it. */
  readonly maxBytes: number
  /** Of the file's name, in lower case and with the dot. */
  readonly ending: string
}

export interface Format {
  /** Absent if files of this format can only be converted. */
  readonly editing?: {
    /** Throws INVALID_DOCUMENT if the bytes are not of this format. */
    parse(bytes: Buffer, options: ParseOptions): Promise<Contents>
    /** A file with one document that has no content yet. */
    blank(options: ParseOptions, field: string | undefined): Promise<Contents>
  }
  /** The folder for uploads: by default `assets`, beside the file. One inside the file gets them in `Stored`. */
  readonly uploads?: { readonly folder: string; readonly isInside?: boolean }
  /** For conversion: the file's blocks in the common form. A format that stores a ProseMirror tree leaves this out. */
  toBlocks?(bytes: Buffer, options: ConvertOptions): Promise<Node[]>
  /** For a format that has its own way to show a conflict. */
  merge?(versions: Versions<Buffer>, options: ParseOptions): Promise<Merged>
  /** For conversion, where a copy under another of the format's endings is not the same bytes. */
  copy?(bytes: Buffer, options: ParseOptions): Uint8Array
  /** For conversion: a new file with this content. */
  fromSource(source: ConvertSource, options: ConvertOptions): Promise<Uint8Array>
}

export interface Merged {
  readonly bytes: Buffer
  /** Where each conflict is, for a person. */
  readonly conflicts: readonly string[]
}

export interface ConvertOptions extends ParseOptions, Exporting {
  /** The name for the document, in a format whose documents have names. */
  readonly field?: string | undefined
  /** The file of a picture that the source names by a path. */
  loadPicture(address: string): Uint8Array | undefined
}

export interface ConvertSource {
  /** In the common form. */
  blocks(): Node[]
  /** Only if the source stores a tree, which can go into another tree format as it is. */
  readonly tree?: Projected
}

/** A new version of a document, and how it came from the one before. */
export interface Rewrite extends Projected {
  readonly before: Projected
  readonly patch: Patch
  /** The keys of the blocks that commands moved. */
  readonly moved: ReadonlySet<number>
}

/** A rewrite, with all else that goes into the file together with it. */
export interface Stored extends Rewrite {
  readonly fate?: 'created' | 'deleted' | 'restored' | undefined
  /** For a format that has `review`: as they are to be. */
  readonly records: OwnRecords
  /** For a format that keeps uploads inside the file: by their paths there, such as `media/1f3a.png`. */
  readonly embedded?: ReadonlyMap<string, Uint8Array> | undefined
}

export interface Spliced {
  readonly splices: readonly Splice[]
  /** Undoing the splices is a right way to undo the change, so the journal keeps them. */
  readonly isReversible: boolean
  readonly result: Projected
}

export interface ReadBack {
  readonly doc: Node
  readonly source?: SourceText | undefined
  readonly warnings: readonly string[]
}

/** The kinds of review data that a format can keep in its own files. */
export type OwnRecords = Pick<Records, 'threads' | 'suggestions'>

/** One open file. */
export interface Contents {
  readonly bytes: Buffer
  /** The fields that hold a document. */
  readonly fields: readonly string[]
  /** A title that the file gives outside its documents. */
  readonly title: string | undefined
  /** Called once per field. The document takes its keys from `previous`, its last version. */
  project(field: string, previous: Node | undefined): Projected
  /**
   * Only for a format that stores different documents alike, as Markdown does with `a  b` and `a b`: gives an edited
   * version as it would be read after writing. Throws if that would mean something else.
   */
  readBack?(doc: Node): ReadBack
  /** Throws if the format cannot hold the change. */
  check?(rewrite: Omit<Stored, 'records'>): void
  /** Works out the new bytes. Afterwards the contents are either given `apply` or dropped. */
  edit(field: string, rewrite: Stored): Spliced
  /** The file now consists of these chunks, which the splices made. */
  apply(splices: readonly Splice[], chunks: readonly Uint8Array[]): void
  /**
   * Only if threads and suggestions are kept in the file, and not in `NAME.stet.json` beside it. It gives the same object
   * for as long as nothing changes.
   */
  review?(field: string): OwnRecords
}
