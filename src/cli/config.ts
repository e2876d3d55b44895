/** The configuration that starts Stet from each MCP client, and from git. */

import { existsSync, realpathSync } from 'node:fs'
import { basename, delimiter, isAbsolute, join, relative, sep } from 'node:path'
import type { Command, Option } from 'commander'
import type { Caller } from '../engine/session/caller.ts'
import { DEFAULT_PAGE_SIZE } from '../engine/workspace.ts'
import { FORMATS } from '../formats/list.ts'
import { absolutePath } from '../stores/file/folders.ts'
import { sideFileOf } from '../stores/file/state-folder.ts'
import type { SharedOptions } from './options.ts'
import { print } from './terminal.ts'
import { createCaller, rootsOrCurrent } from './workspace.ts'

interface Launch {
  readonly command: string
  readonly args: readonly string[]
}

interface Client {
  /** Where the configuration goes. */
  readonly file: string
  readonly pageSize: number
  readonly write: (launch: Launch) => string
}

const json = (value: object): string => JSON.stringify(value, null, 2)
const mcpServers = (stet: Launch): string => json({ mcpServers: { stet } })

/** Codex and the Copilot CLI cut the middle out of results over about 10 KB. */
const SMALL_PAGE = 8000

export const CLIENTS = {
  'claude-desktop': {
    file: 'claude_desktop_config.json (Settings > Developer > Edit Config)',
    pageSize: DEFAULT_PAGE_SIZE,
    write: mcpServers,
  },
  'claude-code': { file: '.mcp.json in your project', pageSize: DEFAULT_PAGE_SIZE, write: mcpServers },
  cursor: {
    file: '.cursor/mcp.json in your project, or ~/.cursor/mcp.json',
    pageSize: DEFAULT_PAGE_SIZE,
    write: mcpServers,
  },
  vscode: {
    file: '.vscode/mcp.json in your project',
    pageSize: SMALL_PAGE,
    write: (launch) => json({ servers: { stet: { type: 'stdio', ...launch } } }),
  },
  codex: {
    file: '~/.codex/config.toml',
    pageSize: SMALL_PAGE,
    // A JSON string is a TOML basic string too.
    write: ({ command, args }) =>
      `[mcp_servers.stet]\ncommand = ${JSON.stringify(command)}\nargs = [${args.map((arg) => JSON.stringify(arg)).join(', ')}]`,
  },
} satisfies Record<string, Client>

/** Node's own path often has its version in it, and is gone after an upgrade. A link to it stays. */
function lastingNodePath(): string {
  const { execPath, env } = process
  const links = [
    ...(env.PATH ?? '').split(delimiter).map((folder) => join(folder, basename(execPath))),
    execPath.replace(/\/Cellar\/([^/]+)\/[^/]+/, '/opt/$1'),
  ]
  // Some version managers and package runners make links that last for one shell or one run.
  const isLasting = (path: string): boolean =>
    isAbsolute(path) && !/fnm_multishells|node_modules|[\\/]yarn--|[\\/]xfs-/.test(path)
  return (
    links.find((path) => path !== execPath && isLasting(path) && existsSync(path) && realpathSync(path) === execPath) ??
    execPath
  )
}

const launch = (...args: string[]): Launch => ({
  command: lastingNodePath(),
  args: [realpathSync(process.argv[1]!), ...args],
})

/** Other JSON files are no business of Stet's, so the documents among them are named one by one. */
async function gitConfig(caller: Caller): Promise<string> {
  const { files } = caller.workspace
  const own: string[] = []
  for (const name of (await caller.expand(undefined))!)
    if (/\.json$/i.test(name) && (await files.list(name)).length > 0)
      own.push(relative('', files.pathOf(name)).replaceAll(sep, '/'))
  const pattern = (path: string): string => {
    const escaped = `/${path.replace(/[\\*?[]/g, '\\$&')}`
    return /[\s"]/.test(path) ? JSON.stringify(escaped) : escaped
  }
  const endings = (isOffice: boolean): string[] =>
    FORMATS.flatMap((format) => ((isOffice ? format.isOffice : format.isPage) ? format.endings : []))
  // Git reads a quoted value as JSON is read, and hands it to a POSIX shell, also on Windows.
  const line = (args: string): string =>
    JSON.stringify(
      `${[launch().command, ...launch().args].map((part) => `'${part.replaceAll("'", "'\\''")}'`).join(' ')} ${args}`,
    )
  return [
    '# Add to .gitattributes, in this folder:',
    ...[...endings(false), sideFileOf('')].map((ending) => `*${ending} merge=stet`),
    ...endings(true).map((ending) => `*${ending} merge=stet diff=stet`),
    ...own.filter((path) => !path.startsWith('../')).map((path) => `${pattern(path)} merge=stet`),
    '',
    '# Add to .git/config, or to ~/.gitconfig:',
    '[merge "stet"]',
    '\tname = Stet',
    `\tdriver = ${line('merge %O %A %B --name %P')}`,
    '[diff "stet"]',
    `\ttextconv = ${line('read --plain')}`,
    '\tbinary = true',
  ].join('\n')
}

const PATH_OPTIONS = ['schema', 'words', 'style', 'uploadsRoot', 'assetsDir']

export async function config(
  name: keyof typeof CLIENTS | 'git',
  paths: string[],
  options: SharedOptions,
  command: Command,
): Promise<void> {
  const roots = rootsOrCurrent(paths, options).map(absolutePath)
  const caller = createCaller(roots, options)
  if (name === 'git') return void print(process.stdout, await gitConfig(caller))
  const client = CLIENTS[name]
  const values = Object.fromEntries(
    Object.entries(options).map(([key, value]) => [key, PATH_OPTIONS.includes(key) ? absolutePath(value) : value]),
  )
  const isGiven = (option: Option): boolean => command.getOptionValueSource(option.attributeName()) === 'cli'
  const flags = command.options
    .filter(isGiven)
    .flatMap((option) => [option.long!, ...(option.required ? [String(values[option.attributeName()])] : [])])
  if (!flags.includes('--uploads-root') && roots[0]) flags.push('--uploads-root', roots[0])
  if (!flags.includes('--page-size')) flags.push('--page-size', String(client.pageSize))
  print(
    process.stderr,
    `Add this to ${client.file}${options.collab ? ', with STET_COLLAB_TOKEN in its "env" if the server wants a token' : ''}:`,
  )
  print(process.stdout, client.write(launch('mcp', ...roots, ...flags)))
}
