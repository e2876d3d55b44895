/** What the file store needs to know about a file format. */
import type { Node } from 'prosemirror-model'
import type { Projected, ProjectOptions } from '../document/json.ts'
import type { Change, Settled } from '../stores/store.ts'
import type { Splice } from './bytes.ts'

/** A file's bytes, understood. */
export interface Contents {
  readonly bytes: Buffer
  /** The fields that hold a document. */
  readonly fields: readonly string[]
  /** A title that the file gives outside its documents. */
  readonly title: string | undefined
  /** Called once per field. The document takes its keys from `previous`, its last version. */
  project(field: string, previous: Node | undefined): Projected
  /** See `StoredDocument.settle`. */
  settle?(doc: Node): Settled
  /** Throws if the format cannot hold the change. */
  check?(change: Change): void
  /** Works out the new bytes. After this, the contents are either given `apply` or dropped. */
  edit(field: string, change: Change): Edit
  /** The splices have been written. */
  apply(splices: readonly Splice[]): void
}

export interface Edit {
  readonly splices: readonly Splice[]
  /** Undoing the splices is a right way to undo the change, so the journal keeps them. */
  readonly isReversible: boolean
  readonly result: Projected
}

export interface FileFormat {
  /** Throws INVALID_DOCUMENT if the bytes are not of this format. */
  parse(bytes: Buffer, options: ProjectOptions): Promise<Contents>
  /** A file with one document that has no content yet. */
  blank(options: ProjectOptions, field: string | undefined): Promise<Contents>
}
