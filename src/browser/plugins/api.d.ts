/** All that `stet-mcp/editor` exports. docs/page.md describes it. Its styles are in `stet-mcp/editor.css`. */
import type { NodeSpec } from 'prosemirror-model'
import type { Plugin } from 'prosemirror-state'
import type { EditorView } from 'prosemirror-view'

export interface ClientOptions {
  /** The address of `stet serve`. By default, this page's own. */
  url?: string
  /** It needs the scope `stet:person`. */
  token?: string | (() => string | Promise<string>)
  /** Such as `collab:NAME`. */
  document: string
  field?: string | undefined
}

/** One document's connection to Stet, for the plugins of one editor. */
export type StetClient = object

export declare function stetClient(options: ClientOptions): StetClient

export interface ReviewOptions {
  /** Where the cards go. By default they follow the editor. If it stands beside the text, each is level with its place. */
  margin?: HTMLElement
}

/** Suggestions, threads, waiting approvals, proofreading, and the agent's caret. */
export declare function reviewPlugin(client: StetClient, options?: ReviewOptions): Plugin

export interface AskOptions {
  examples?: readonly string[]
  /** The most characters that one piece of text may bring the document to. */
  limit?: number | undefined
}

/** The Ask AI bar, and Cmd+Z for an agent's work. */
export declare function askPlugin(client: StetClient, options?: AskOptions): Plugin

/** As Cmd/Ctrl+J does. With `prompt`, it is sent at once. */
export declare function openAssistant(view: EditorView, options?: { prompt?: string }): void
/** Begins a comment on the selection. */
export declare function addComment(view: EditorView): void
export declare function setReview(view: EditorView, settings: { proofread?: boolean; follow?: boolean }): void

/** The nodes of databases and pages, for a schema that is to hold them. They have no `toDOM`. */
export declare const databaseNodes: Record<string, NodeSpec>
