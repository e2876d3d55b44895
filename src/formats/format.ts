/** What a file format tells the rest of Stet. A format is one folder here, and one line in `list.ts`. */
import type { Node } from 'prosemirror-model'
import type { Projected, ProjectOptions } from '../document/json.ts'
import type { Patch } from '../document/patch/patch.ts'
import type { Records } from '../document/review.ts'
import type { SourceText } from '../document/source.ts'
import type { Splice } from './bytes.ts'

export interface Format {
  /** Absent if files of this format can only be converted. */
  readonly editing?: {
    /** Throws INVALID_DOCUMENT if the bytes are not of this format. */
    parse(bytes: Buffer, options: ProjectOptions): Promise<Contents>
    /** A file with one document that has no content yet. */
    blank(options: ProjectOptions, field: string | undefined): Promise<Contents>
  }
  /** The folder for uploads: by default `assets`, beside the file. One inside the file needs `Contents.embed`. */
  readonly uploads?: { readonly folder: string; readonly isInside?: boolean }
  /** For conversion: the file's blocks in the common form. A format that stores a ProseMirror tree leaves this out. */
  toBlocks?(bytes: Buffer, options: ConvertOptions): Promise<Node[]>
  /** For conversion: a new file with this content. */
  fromSource(source: ConvertSource, options: ConvertOptions): Promise<Uint8Array>
}

export interface ConvertOptions extends ProjectOptions {
  /** The name for the document, in a format whose documents have names. */
  readonly field?: string | undefined
  /** Is told of each sort of thing that is lost. */
  warn(message: string): void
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

/** A splice of the file or, in an archive, of one unpacked part such as `word/document.xml`. */
export interface FileSplice extends Splice {
  readonly part?: string | undefined
}

export interface Spliced {
  readonly splices: readonly FileSplice[]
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
  check?(rewrite: Rewrite): void
  /** Works out the new bytes. Afterwards the contents are either given `apply` or dropped. */
  edit(field: string, rewrite: Rewrite): Spliced
  /** The file now consists of these chunks, which the splices made. */
  apply(splices: readonly FileSplice[], chunks: readonly Uint8Array[]): void
  /** Only for a file of packed parts. */
  readonly archive?: {
    /** A part, unpacked. It is empty if the file lacks it. */
    read(part: string): Buffer
    /** The whole file, with these splices made in its parts. */
    pack(splices: readonly FileSplice[]): Uint8Array[]
  }
  /** Only if threads and suggestions are kept in the file, and not in `NAME.stet.json` beside it. */
  readonly review?: {
    /** Gives the same object for as long as nothing changes. */
    read(field: string): OwnRecords
    write(field: string, records: OwnRecords): FileSplice[]
  }
  /** Only if uploads are kept in the file: puts one there, at a path such as `media/1f3a.png`. */
  embed?(path: string, bytes: Uint8Array): FileSplice[]
}
