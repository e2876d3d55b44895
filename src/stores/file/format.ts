/** What the file store needs to know about a file format. */
import type { Projected, ProjectOptions } from '../../document/json.ts'
import type { Splice } from '../../formats/json/source.ts'
import type { Change } from '../store.ts'

/** A file's bytes, understood. */
export interface Contents {
  readonly bytes: Buffer
  /** The fields that hold a document. */
  readonly fields: readonly string[]
  /** A title that the file gives outside its documents. */
  readonly title: string | undefined
  project(field: string): Projected
  /** What to change in the bytes, without changing them. */
  splices(field: string, change: Change): Splice[]
  /** The splices have been written. */
  apply(splices: readonly Splice[]): void
}

export interface FileFormat {
  /** Throws INVALID_DOCUMENT if the bytes are not of this format. */
  parse(bytes: Buffer, options: ProjectOptions): Promise<Contents>
  /** A file with one document that has no content yet. */
  blank(options: ProjectOptions): Buffer
}
