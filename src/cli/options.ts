import { existsSync } from 'node:fs'
import { type Command, InvalidArgumentError, Option } from 'commander'
import { APPROVE_MODES, DEFAULT_LIMITS, DEFAULT_PAGE_SIZE, type Limits, MAX_PAGE_SIZE } from '../engine/workspace.ts'
import { SITE_KINDS } from '../links/names.ts'
import { DIALECTS } from '../review/checker/harper.ts'
import { COLLAB_DEFAULTS, PROTOCOLS } from '../stores/collab/live-store.ts'
import { expandHome } from '../stores/file/folders.ts'

export interface SharedOptions extends Limits {
  readonly schema?: string
  readonly readOnly?: boolean
  readonly user?: string
  readonly agent?: string
  readonly author?: string
  readonly pageSize: number
  readonly collab?: string
  readonly approvalTimeout: number
  readonly words?: string
  readonly style?: string
  readonly collabProtocol: (typeof PROTOCOLS)[number]
  readonly collabTimeout: number
  readonly collabIdle: number
}

export function wholeNumber(max = Number.MAX_SAFE_INTEGER): (text: string) => number {
  return (text) => {
    if (/^[1-9]\d*$/.test(text) && Number(text) <= max) return Number(text)
    throw new InvalidArgumentError(`Give a whole number from 1${max < Number.MAX_SAFE_INTEGER ? ` to ${max}` : ''}.`)
  }
}

export const portNumber = (text: string): number => (text === '0' ? 0 : wholeNumber(65_535)(text))

function socketUrl(text: string): string {
  if (URL.canParse(text) && /^(?:ws|http)s?:$/.test(new URL(text).protocol))
    return text.replace(/^http/i, 'ws').replace(/#.*/, '')
  throw new InvalidArgumentError('Give a URL that begins with ws:// or wss://.')
}

const DAY = 86_400

function seconds(text: string): number {
  if (Number(text) > 0 && Number(text) <= DAY) return Number(text)
  throw new InvalidArgumentError(`Give a number of seconds, up to ${DAY}.`)
}

function dialect(text: string): string {
  const name = DIALECTS.find((known) => known === text.toLowerCase())
  if (name) return name
  throw new InvalidArgumentError(`Give one of: ${DIALECTS.join(', ')}.`)
}

function existingFile(path: string): string {
  if (existsSync(expandHome(path))) return path
  throw new InvalidArgumentError('There is no such file.')
}

/** Deeper trees would overflow the stack; longer files pass V8's limit on a string. */
const CEILINGS = { depth: 500, bytes: 500 * 2 ** 20 }

export function withSharedOptions(command: Command): Command {
  return command
    .option('--schema <file>', 'a Tiptap editor context, or a ProseMirror schema spec as JSON, to enforce')
    .option('--read-only', 'refuse every edit')
    .option('--review', "make every agent's edit a suggestion")
    .addOption(
      new Option('--approve <which>', 'the edits that need a person').choices(APPROVE_MODES).default('destructive'),
    )
    .option('--approval-timeout <seconds>', "the wait for a person's answer", seconds, 45)
    .option('--no-comments', 'leave out the thread tools')
    .option('--uploads-root <folder>', 'where files may be uploaded from by path')
    .option('--assets-dir <folder>', "where a live document's uploads are stored")
    .option('--assets-url <url>', 'the public address of that folder')
    .option(
      '--words <file>',
      `words that are spelt right, one per line (default: stet-words.txt in the project)`,
      existingFile,
    )
    .option('--style <file>', 'the house style (default: stet-style.yml in the project)', existingFile)
    .addOption(
      new Option('--dialect <dialect>', 'the spelling to insist on (default: any, if it is not mixed)')
        .choices(DIALECTS)
        .argParser(dialect),
    )
    .addOption(new Option('--site <kind>', 'how links are resolved (default: told from the files)').choices(SITE_KINDS))
    .option('--max-upload <bytes>', 'the largest upload', wholeNumber(), DEFAULT_LIMITS.maxUpload)
    .option('--user <id>', 'the person that changes are recorded for (default: your login name)')
    .option('--agent <id>', "the agent that changes are recorded for (default: the client's name)")
    .option('--author <name>', "the name under its tracked changes and comments in Word files (default: the agent's)")
    .option('--page-size <bytes>', 'the size of a page of results', wholeNumber(MAX_PAGE_SIZE), DEFAULT_PAGE_SIZE)
    .option('--collab <url>', 'the server of live documents (collab:NAME); its token is STET_COLLAB_TOKEN', socketUrl)
    .addOption(
      new Option('--collab-protocol <protocol>', 'what that server speaks')
        .choices(PROTOCOLS)
        .default(COLLAB_DEFAULTS.protocol),
    )
    .option(
      '--collab-timeout <seconds>',
      'the wait for a sync or an acknowledgement',
      seconds,
      COLLAB_DEFAULTS.timeoutSeconds,
    )
    .option(
      '--collab-idle <seconds>',
      'how long an unused live document stays open',
      seconds,
      COLLAB_DEFAULTS.idleSeconds,
    )
    .option('--max-live <count>', 'the most live documents open at once', wholeNumber(), DEFAULT_LIMITS.maxLive)
    .option('--max-bytes <bytes>', 'the largest document', wholeNumber(CEILINGS.bytes), DEFAULT_LIMITS.maxBytes)
    .option('--max-depth <levels>', 'the deepest nesting', wholeNumber(CEILINGS.depth), DEFAULT_LIMITS.maxDepth)
    .option('--max-commands <count>', 'the longest batch', wholeNumber(), DEFAULT_LIMITS.maxCommands)
}

export interface ServeOptions extends SharedOptions {
  readonly port: number
  readonly host: string
  readonly auth: boolean
  readonly publicUrl?: string
  readonly allowOrigin?: string[]
  readonly jwksUrl?: string
  readonly issuer?: string
  readonly audience?: string
  readonly documentServer?: Map<string, string>
  readonly maxBody: number
  readonly rateLimit: number
}

function webUrl(text: string): string {
  if (URL.canParse(text) && /^https?:$/.test(new URL(text).protocol)) return text
  throw new InvalidArgumentError('Give a URL that begins with http:// or https://.')
}

function namedServer(text: string, servers = new Map<string, string>()): Map<string, string> {
  const [, id, url] = /^([^=]+)=(.*)$/.exec(text) ?? []
  if (!id) throw new InvalidArgumentError('Give ID=URL.')
  return servers.set(id, socketUrl(url!))
}

export function withServeOptions(command: Command): Command {
  const origins = (text: string, known: string[] = []): string[] => [...known, new URL(webUrl(text)).origin]
  return command
    .option('--port <port>', 'the port; 0 picks a free one', portNumber, 7838)
    .option('--host <address>', 'the address to listen on', '127.0.0.1')
    .option('--no-auth', 'ask for no token; only on loopback')
    .option('--public-url <url>', 'the address at which clients reach it through a proxy', webUrl)
    .option('--allow-origin <origin>', 'a web origin that may call; repeatable', origins)
    .option('--jwks-url <url>', "the keys of an OAuth server's tokens", webUrl)
    .option('--issuer <url>', 'the issuer that tokens must name')
    .option('--audience <name>', 'the audience that tokens must name (default with --jwks-url: PUBLIC-URL/mcp)')
    .option('--document-server <id=url>', 'a server of live documents that a token may choose; repeatable', namedServer)
    .option('--max-body <bytes>', 'the largest request', wholeNumber(CEILINGS.bytes), 32 * 2 ** 20)
    .option('--rate-limit <count>', 'requests per minute for each user', wholeNumber(), 200_000)
}

export interface ModelOptions {
  readonly provider: 'openai' | 'anthropic'
  readonly baseUrl?: string
  readonly model?: string
  readonly modelTimeout: number
}

export function withModelOptions(command: Command): Command {
  return command
    .addOption(
      new Option('--provider <api>', 'the API that the model has').choices(['openai', 'anthropic']).default('openai'),
    )
    .option(
      '--base-url <url>',
      "that API's address, such as http://localhost:11434/v1; its key is STET_API_KEY",
      webUrl,
    )
    .option('--model <name>', 'the model')
    .option('--model-timeout <seconds>', 'how long it may stay silent', seconds, 120)
}
