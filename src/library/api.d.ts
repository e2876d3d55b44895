/** All that `stet-mcp` exports. docs/library.md describes it. */

import type { Hooks } from '../databases/hooks.d.ts'

export type { PageEvent, RowEvent } from '../databases/hooks.d.ts'

type Awaitable<T> = T | Promise<T>

/** A ProseMirror `Schema`, a Tiptap editor context, a schema spec as JSON, or the path of a file with one of those. */
export type SchemaSource = string | object

export interface StetOptions extends Hooks {
  /** The folders and files to serve. By default, none. */
  roots?: readonly string[]
  schema?: SchemaSource | ((document: string) => SchemaSource | undefined)
  readOnly?: boolean
  /** Every edit by an agent becomes a suggestion. */
  review?: boolean
  approve?: 'destructive' | 'all' | 'none'
  /** Seconds to wait for `approver`. */
  approvalTimeout?: number
  /** The person that changes are recorded for, unless `open` or `begin` names another. */
  user?: string
  /** The id of the built-in assistant. */
  agent?: string
  /** The name under an agent's tracked changes and comments in Word files. By default, the agent's. */
  author?: string
  comments?: boolean
  uploadsRoot?: string
  assetsDir?: string
  assetsUrl?: string
  pageSize?: number
  words?: readonly string[]
  dialect?: 'american' | 'british' | 'canadian' | 'australian' | 'indian'
  /** How links are resolved. By default it is told from the files. */
  site?: 'github' | 'obsidian' | 'foam' | 'mkdocs' | 'docusaurus' | 'vitepress' | 'jekyll' | 'hugo' | 'quarto'
  maxBytes?: number
  maxDepth?: number
  maxCommands?: number
  maxLive?: number
  maxUpload?: number

  /** The URL of the server of live documents. */
  collab?: string
  collabProtocol?: 'hocuspocus' | 'y-websocket'
  collabTimeout?: number
  collabIdle?: number
  collabToken?: string | ((who: { user: string; document: string }) => Awaitable<string | undefined>)
  /** The live documents that `doc_list` shows to this user. */
  listDocuments?: (who: { user: string }) => Awaitable<readonly { name: string; title?: string }[]>
  /** Stores an upload, whose type and size Stet has checked, and gives its address. */
  uploader?: (file: UploadedFile) => Awaitable<string>
  approver?: Approver

  /** With `model`, an OpenAI-compatible server for both the assistant and `generate`. */
  baseUrl?: string
  model?: string
  apiKey?: string
  assistant?: AssistantOptions
  /** The defaults of `generate`. */
  ai?: AiOptions
}

export interface UploadedFile {
  bytes: Uint8Array
  name: string
  /** Judged by the content. */
  extension: string
  kind: 'image' | 'video' | 'audio' | 'file'
  document: string
  user: string
}

/** Asks a person. Only `true` approves, `false` denies, and anything else leaves the change waiting. */
export type Approver = (request: {
  question: string
  document: string
  user: string
  agent: string
  signal: AbortSignal
}) => Awaitable<boolean | undefined>

export interface OpenOptions {
  field?: string
  user?: string
}

export interface Stet {
  /** Rejects with a `StetError` if there is no such document. */
  open(document: string, options?: OpenOptions): Promise<Doc>
  /** Works on a Y.Doc that the host holds, as `collab:NAME`, until that is destroyed. */
  attach(name: string, ydoc: { once(event: 'destroy', listener: () => void): unknown }, options?: OpenOptions): Doc
  /** Stops what is running, and lets go of every connection. */
  close(): Promise<void>
}

export interface Doc {
  readonly name: string
  readonly agent: Agent
  /** Asks for one piece of text. Nothing is written until `apply`. */
  generate(prompt: string, options?: GenerateOptions): Promise<Generation>
}

export declare function createStet(options?: StetOptions): Stet

/** An expected refusal, with one of the codes of the tools' errors. */
export declare class StetError extends Error {
  private constructor()
  readonly code: string
  readonly details: Record<string, unknown>
}

export declare class AgentTurnOpenError extends Error {}
export declare class AgentToolsTooLargeError extends Error {}
export declare class AgentToolsStrictError extends Error {}

export interface ObjectSchema {
  type: 'object'
  [keyword: string]: unknown
}

export interface AnthropicTool {
  name: string
  description: string
  input_schema: ObjectSchema
  strict?: boolean
}

export interface OpenAITool {
  type: 'function'
  name: string
  description: string
  parameters: ObjectSchema
  strict: boolean
}

export interface ToolsOptions {
  schema?: 'mixed' | 'envelope' | 'full'
  /** True for `doc_read` and `doc_describe`, or the names of the tools. */
  strict?: boolean | readonly string[]
  /** The most characters that `doc_execute` may take with the schema `full`. */
  maxSize?: number
}

export interface AgentIdentity {
  id: string
  /** What people see beside its caret. */
  name?: string
  color?: string
  /** The person it works for. */
  onBehalfOf?: string
}

export type AgentState = { readonly status: 'idle' } | { readonly status: 'working'; readonly turn: Turn }

export interface Agent {
  tools(options: ToolsOptions & { format: 'anthropic' }): Promise<AnthropicTool[]>
  tools(options: ToolsOptions & { format: 'openai' }): Promise<OpenAITool[]>
  /** Text for the system prompt. */
  guidance(): Promise<string>
  /** Throws `AgentTurnOpenError` while another turn or a run is open. */
  begin(options: { agent: AgentIdentity; attributeTo?: 'agent' | 'user' }): Turn
  ask(prompt: string, options?: AskOptions): Run
  /** The same object until the state changes. */
  readonly state: AgentState
  /** Gives the function that unsubscribes. */
  readonly subscribe: (listener: () => void) => () => void
}

export interface ToolResult {
  content: string
  isError: boolean
}

export interface Turn {
  readonly agent: AgentIdentity
  /** Calls run in order, and never reject. `input` may be JSON text. */
  call(name: string, input?: unknown): Promise<ToolResult>
  /** Later calls are `CANCELLED`. */
  end(): void
  /** So are those that have not begun. */
  stop(): void
}

/** An editor's positions, or a quote, or a block, as the commands name them. */
export type Selection = { from: number; to: number } | { find?: string; target?: string; occurrence?: number }

export type Effort = 'low' | 'medium' | 'high' | 'xhigh' | 'max'
export type ThinkingLevel = 'off' | Effort

/** A block of a message, as in Anthropic's Messages API. */
export type ContentBlock =
  | { type: 'text'; text: string }
  | { type: 'thinking'; thinking: string; signature: string }
  | { type: 'redacted_thinking'; data: string }
  | { type: 'tool_use'; id: string; name: string; input: unknown }
  | { type: 'tool_result'; tool_use_id: string; content: string; is_error: boolean }

export interface Message {
  role: 'user' | 'assistant'
  content: string | ContentBlock[]
}

export type StreamEvent =
  | { type: 'text' | 'thinking'; text: string }
  /** `index` counts the tool calls of one answer from 0. */
  | { type: 'tool_start'; index: number; id: string; name: string }
  /** `json` is all of the input so far. */
  | { type: 'tool_input'; index: number; json: string }
  | { type: 'tool_end'; index: number }

export interface ModelRequest {
  system: string
  messages: Message[]
  tools: AnthropicTool[]
  thinking?: ThinkingLevel | undefined
  signal: AbortSignal
  onStream(event: StreamEvent): void
}

export type Model = (
  request: ModelRequest,
) => Promise<{ content: readonly { type: string }[] | readonly ContentBlock[]; stop_reason?: string | null }>

export interface AssistantOptions {
  model: Model
  name?: string
  color?: string
  /** Added to the system prompt. */
  instructions?: string
  /** The most calls of the model for one prompt. */
  maxSteps?: number
  thinking?: { levels?: readonly ThinkingLevel[]; default?: ThinkingLevel }
}

export type RunEvent =
  | { type: 'text' | 'thinking'; text: string }
  /** The commands of a call that is still arriving. Nothing has been changed. */
  | { type: 'preview'; id: string; commands: Record<string, unknown>[] }
  | { type: 'call'; id: string; name: string; input: unknown }
  | ({ type: 'result'; id: string; name: string } & ToolResult)

export interface AskOptions {
  /** False keeps the selection from the model. */
  context?: boolean
  /** By default, what the user has selected in a live document. */
  selection?: Selection | undefined
  thinking?: ThinkingLevel | undefined
  onEvent?: (event: RunEvent) => void
  /** In place of the host's, for this run. */
  approver?: Approver | undefined
}

export interface RunResult {
  status: 'done' | 'stopped' | 'refused' | 'truncated' | 'step-limit' | 'failed'
  /** The model's last text. */
  reply: string
  /** Its message explains the failure, and its `cause` is what was thrown. */
  error?: Error
  /** The ids of the blocks in this document that the run has made or edited. */
  changed: string[]
}

export interface Run {
  /** The latest answer. It never rejects. */
  readonly result: Promise<RunResult>
  /** Throws while an answer is running, or after the end. */
  followUp(prompt: string): Promise<RunResult>
  stop(): void
  /** Stops, takes the run's changes back and ends. True if all were taken back. */
  discard(): Promise<boolean>
  /** Keeps the changes. */
  end(): void
}

export type GenerateMode = 'insert' | 'replace' | 'append'

export interface ChatMessage {
  role: 'system' | 'user' | 'assistant'
  content: string
}

/** A request of the Chat Completions API. */
export interface AiRequest {
  messages: ChatMessage[]
  model?: string
  temperature?: number
  stream?: boolean
  enable_thinking?: boolean
  reasoning_effort?: Effort
  [option: string]: unknown
}

export interface AiContext {
  prompt: string
  /** Widened to whole words. */
  selectedText: string
  /** Up to 500 characters of the paragraph on each side. */
  textBefore: string
  textAfter: string
  readonly text: string
  readonly html: string
  readonly json: object
  mode: GenerateMode
}

export interface AiStream {
  signal: AbortSignal
  onChunk(chunk: string): void
  onReasoning(chunk: string): void
}

export type AiReply =
  string | { content: string | null } | { choices: readonly { message?: { content?: string | null }; text?: string }[] }

/** `stream` is given if the request has `stream: true`; `signal` always. To explain a failure, throw an error with a `status`. */
export type AiProvider = (
  request: AiRequest,
  context: AiContext,
  stream: AiStream | undefined,
  signal: AbortSignal,
) => Promise<AiReply>

export interface AiOptions {
  aiProvider?: AiProvider
  /** A backend of your own, used where there is no `aiProvider`. */
  aiEndpoint?: string
  aiHeaders?: Record<string, string>
  tokenProvider?: () => Awaitable<string | null | undefined>
  /** Seconds that the backend may stay silent. */
  timeout?: number
  model?: string
  temperature?: number
  stream?: boolean
  systemPrompt?: string
  createMessages?: (context: AiContext) => ChatMessage[]
  chatCompletionOptions?: Record<string, unknown>
  thinking?: boolean
  reasoningEffort?: { options: readonly Effort[]; default?: Effort }
  showReasoning?: boolean
  mode?: GenerateMode
  /** The most characters that the document may grow to. */
  limit?: number
}

export interface GenerateOptions extends AiOptions {
  selection?: Selection | undefined
  /** One of `reasoningEffort.options`, or `default` for none. */
  effort?: Effort | 'default'
  signal?: AbortSignal
  onChunk?: (chunk: string) => void
  /** Called only with `showReasoning`. */
  onReasoning?: (chunk: string) => void
}

export interface Generation {
  readonly status: 'done' | 'stopped' | 'failed'
  /** After a stop or a failure, what had arrived. */
  readonly text: string
  readonly reasoning: string
  readonly error?: Error
  readonly mode: GenerateMode
  /** How many characters the document would have, and whether `apply` would refuse that. */
  count(options?: ApplyOptions): { characters: number; limit: number | undefined; exceedsLimit: boolean }
  /** All or nothing. Rejects with a `StetError`. */
  apply(options?: ApplyOptions): Promise<{ changed: boolean; changeId?: string; suggestionIds?: string[] }>
}

export interface ApplyOptions {
  mode?: GenerateMode | undefined
  /** In place of the generated text, such as a shorter version. */
  text?: string | undefined
}

export interface ProviderOptions {
  model: string
  baseUrl?: string | undefined
  apiKey?: string | undefined
  headers?: Record<string, string>
  /** Seconds that the service may stay silent. */
  timeout?: number | undefined
  maxRetries?: number
  maxTokens?: number
}

/** Goes into both `assistant` and, as `{aiProvider}`, `ai`. */
export interface Provider {
  model: Model
  aiProvider: AiProvider
}

export declare function openAICompatible(options: ProviderOptions & { baseUrl: string }): Provider
export declare function anthropic(options: ProviderOptions): Provider
