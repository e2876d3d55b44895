/** All that `stet-mcp/editor` exports. docs/page.md describes it. Its styles are in `stet-mcp/editor.css`. */
import type { NodeSpec } from 'prosemirror-model'
import type { Plugin } from 'prosemirror-state'
import type { EditorView } from 'prosemirror-view'
import type { Agent, AiOptions, AssistantOptions, Run, ThinkingLevel, Turn } from '../../library/api.d.ts'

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

export interface AskOptions extends Pick<AiOptions, 'reasoningEffort' | 'showReasoning' | 'mode'> {
  /** True begins with the switch Reasoning on, and false hides it. Or the levels to offer, and the one to begin with. */
  thinking?: boolean | AssistantOptions['thinking']
  /** A model function in the browser, in place of the model that Stet was started with. */
  assistant?: AssistantOptions
  /** The bar's texts and example prompts in your language, by their English. */
  texts?: Readonly<Record<string, string>>
  examples?: readonly string[]
  /** The most characters that one piece of text may bring the document to. */
  limit?: number | undefined
}

/** The Ask AI bar, and Cmd+Z for an agent's work. */
export declare function askPlugin(client: StetClient, options?: AskOptions): Plugin

/** As Cmd/Ctrl+J does. With `prompt`, it is sent at once. */
export declare function openAssistant(view: EditorView, options?: { prompt?: string }): void

/** As the library's `doc.agent`. A turn always works for the token's user. */
export interface EditorAgent extends Omit<Agent, 'begin' | 'ask'> {
  /** With `follow`, the editor scrolls to each edit until the person scrolls, types or clicks. */
  begin(options: Parameters<Agent['begin']>[0] & { follow?: boolean }): Turn
  ask(prompt: string, options?: { context?: boolean; thinking?: ThinkingLevel }): Run
  openAssistant(options?: { prompt?: string }): void
}

/** For an editor that has `askPlugin`. */
export declare function agentOf(view: EditorView): EditorAgent

/** Begins a comment on the selection. */
export declare function addComment(view: EditorView): void
export declare function setReview(view: EditorView, settings: { proofread?: boolean; follow?: boolean }): void

/** The nodes of databases and pages, for a schema that is to hold them. They have no `toDOM`. */
export declare const databaseNodes: Record<string, NodeSpec>
