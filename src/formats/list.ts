import type { Format } from './format.ts'
import { jsonFormat } from './json/format.ts'

export interface ListedFormat {
  /** In lower case, with the dot. */
  readonly endings: readonly string[]
  /** Its files are no documents: they are neither listed nor opened, and only `stet convert` takes them. */
  readonly isConvertedOnly?: boolean
  /** Its files are the pages of sites and vaults: text, with links to each other and front matter. */
  readonly isPage?: boolean
  /**
   * Its files are those of an office program. That has a lock file beside an open one, and tells them apart by their
   * endings. They are often others' work, so edits of a bare folder leave them out.
   */
  readonly isOffice?: boolean
  /** A format's code is loaded when the first file of it is opened. */
  load(): Promise<Format>
}

export const FORMATS: ListedFormat[] = [
  { endings: ['.json'], load: async () => jsonFormat },
  {
    endings: ['.md', '.markdown', '.qmd'],
    isPage: true,
    load: async () => (await import('./markdown/format.ts')).markdownFormat,
  },
  { endings: ['.mdx'], isPage: true, load: async () => (await import('./markdown/format.ts')).mdxFormat },
  {
    endings: ['.docx', '.docm', '.dotx'],
    isOffice: true,
    load: async () => (await import('./word/format.ts')).wordFormat,
  },
  { endings: ['.yjs'], load: async () => (await import('./yjs/format.ts')).yjsFormat },
  {
    endings: ['.html', '.htm'],
    isConvertedOnly: true,
    load: async () => (await import('./html/format.ts')).htmlFormat,
  },
]

export const formatOf = (name: string): ListedFormat | undefined =>
  FORMATS.find(({ endings }) => endings.some((ending) => name.toLowerCase().endsWith(ending)))

export const documentEndings = (): string[] =>
  FORMATS.flatMap(({ endings, isConvertedOnly }) => (isConvertedOnly ? [] : endings))
