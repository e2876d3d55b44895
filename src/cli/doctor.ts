/** `stet doctor`: why a client does not see Stet. */
import { existsSync, readFileSync } from 'node:fs'
import { homedir } from 'node:os'
import { isAbsolute, join } from 'node:path'
import { type ParseError, parse as parseJsonc } from 'jsonc-parser'
import { getStaticTOMLValue, parseTOML } from 'toml-eslint-parser'
import manifest from '../../package.json' with { type: 'json' }
import { StetError } from '../document/errors.ts'
import { english } from '../review/checker/english.ts'
import { PROBE, tryLaunch } from '../server/mcp/trial.ts'
import type { CLIENTS } from './config.ts'
import type { SharedOptions } from './options.ts'
import { EXIT, print } from './terminal.ts'
import { createCaller } from './workspace.ts'

type ClientName = keyof typeof CLIENTS

function configFiles(): Record<ClientName, string[]> {
  const [home, { APPDATA = '', XDG_CONFIG_HOME, CODEX_HOME }] = [homedir(), process.env]
  const settings =
    { darwin: join(home, 'Library/Application Support'), win32: APPDATA }[process.platform as string] ??
    (XDG_CONFIG_HOME || join(home, '.config'))
  return {
    'claude-desktop': [join(settings, 'Claude/claude_desktop_config.json')],
    'claude-code': ['.mcp.json', join(home, '.claude.json')],
    cursor: ['.cursor/mcp.json', join(home, '.cursor/mcp.json')],
    vscode: ['.vscode/mcp.json', join(settings, 'Code/User/mcp.json')],
    codex: [join(CODEX_HOME || join(home, '.codex'), 'config.toml')],
  }
}

const SERVERS_KEY: Partial<Record<ClientName, string>> = { vscode: 'servers', codex: 'mcp_servers' }

/** The entries that start Stet. Throws if the client could not read the file. */
function entriesIn(client: ClientName, path: string): unknown[] {
  const [text, errors] = [new TextDecoder().decode(readFileSync(path)), [] as ParseError[]]
  const config =
    client === 'codex'
      ? getStaticTOMLValue(parseTOML(text))
      : client === 'vscode'
        ? parseJsonc(text, errors, { allowTrailingComma: true })
        : JSON.parse(text)
  if (errors.length > 0) throw new Error('It is not valid JSON.')
  const servers = { ...config?.[SERVERS_KEY[client] ?? 'mcpServers'], ...config?.projects?.[process.cwd()]?.mcpServers }
  return Object.entries(servers).flatMap(([name, entry]) =>
    /\bstet\b/i.test(name) || /[/\\"]stet(?:\.js|-mcp)?"/.test(JSON.stringify(entry)) ? [entry] : [],
  )
}

/** `work` says what is well, or throws what is not. */
async function report(subject: string, remedy: string, work: () => Promise<string>): Promise<void> {
  try {
    print(process.stdout, `ok    ${subject}: ${await work()}`)
  } catch (error) {
    print(process.stdout, `FAULT ${subject}: ${(error as Error).message}\n      ${remedy}`)
    process.exitCode = EXIT.refused
  }
}

async function checkClient(client: ClientName, isNamed: boolean): Promise<void> {
  const remedy = `Run "stet config ${client} FOLDER", paste what it prints, and restart the client.`
  const all = configFiles()[client]
  let isFound = false
  for (const path of all.filter((one) => existsSync(one))) {
    let entries: unknown[] = []
    try {
      entries = entriesIn(client, path)
    } catch (error) {
      isFound = true
      await report(`${client} (${path})`, 'Mend that file. The client starts no server while it cannot read it.', () =>
        Promise.reject(error),
      )
    }
    isFound ||= entries.length > 0
    // A project's file may come from a stranger, so its command is run only on request.
    if (entries.length > 0 && !isNamed && !isAbsolute(path))
      print(process.stdout, `note  ${client} (${path}): "stet doctor ${client}" runs this project's command to try it.`)
    else
      for (const entry of entries)
        await report(`${client} (${path})`, remedy, () => tryLaunch(entry, client === 'claude-desktop'))
  }
  if (isFound) return
  if (isNamed) await report(client, remedy, () => Promise.reject(new Error(`Stet is not in ${all.join(' or ')}.`)))
  else print(process.stdout, `note  ${client}: Stet is not set up there.`)
}

export async function doctor(client: ClientName | undefined, options: SharedOptions): Promise<void> {
  const caller = createCaller([], options)
  const { harper } = caller.workspace
  await report('Node', 'Install a newer one, and run "stet config" again.', async () => {
    const least = manifest.engines.node.slice(2)
    if (process.versions.node.localeCompare(least, 'en', { numeric: true }) < 0)
      throw new Error(`${process.version} is older than ${least}.`)
    return `${process.version}, at ${process.execPath}`
  })
  for (const name of client ? [client] : (Object.keys(configFiles()) as ClientName[]))
    await checkClient(name, name === client)
  await report('Proofreader', 'Install Stet again, with its optional packages.', async () => {
    await harper.lint('This is a test.')
    if (harper.problem) throw new Error(harper.problem)
    return `It starts, and knows ${english().ranks.size.toLocaleString('en')} words.`
  })
  if (options.collab)
    await report('Live server', 'Check --collab, --collab-protocol and STET_COLLAB_TOKEN.', async () => {
      await caller
        .use(PROBE, {}, (stored) => stored.read())
        .catch((error) => (error instanceof StetError && error.code === 'NOT_FOUND') || Promise.reject(error))
      return 'It takes the connection.'
    })
  caller.workspace.close()
}
