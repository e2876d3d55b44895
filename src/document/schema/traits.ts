/** The ways in which a family can differ from Tiptap. Code asks for a trait, and never which family or format it has. */
export const DEFAULT_TRAITS = {
  /** The file format decides what a document can hold, so no `--schema` adds to it. */
  fixedByFormat: false,
  /** Raw HTML, formulas and line wraps are kept as typed. A copy to or from another format needs the common form. */
  keepsSource: false,
  /** An empty paragraph, or a space at either end of a block, cannot be stored. */
  dropsBlanks: false,
  /** Any list, numbered or not, can hold tasks among its other items. */
  mixesTasks: false,
  /** A cell is one line and is never merged. The first row is the header, and aligns the columns. */
  pipeTables: false,
  /** As a published JSON Schema demands: no null or unknown attributes, and those without a default are required. */
  strictAttrs: false,
  /** A mention or a hard break in bold text is not bold itself. */
  marksOnlyText: false,
  /** The subtasks of a task are a list that follows the task, and is not inside it. */
  subtasksFollow: false,
  /** There are no lists. An item is a paragraph with a `listLevel`, and the deeper ones after it are under it. */
  listLevels: false,
  /** Pictures are stored in the document's file, which can hold no other upload. */
  embedsPictures: false,
  /** It has footnotes, which shorthand writes as Markdown does. */
  hasNotes: false,
  /** A file has styles, so another one can be the template for new content. */
  takesTemplates: false,
}

export type Traits = Readonly<typeof DEFAULT_TRAITS>
