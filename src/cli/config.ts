/** The configuration that starts Stet from each MCP client. */
import { DEFAULT_PAGE_SIZE } from '../engine/workspace.ts'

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
