import { existsSync, realpathSync } from 'node:fs'
import { dirname, resolve } from 'node:path'
import { text as readAll } from 'node:stream/consumers'
import { Argument, Command, CommanderError, Option } from 'commander'
import manifest from '../../package.json' with { type: 'json' }
import { StetError } from '../document/errors.ts'
import { Call } from '../engine/caller.ts'
import { FORMATS, VIEWS } from '../engine/read.ts'
import { MAX_PAGE_SIZE } from '../engine/workspace.ts'
import { expandHome } from '../stores/file/folders.ts'
import { isLive } from '../stores/store.ts'
import { callTool, tools } from '../tools/index.ts'
import { CLIENTS } from './config.ts'
import { createCaller, rootsOrCurrent, type SharedOptions, withSharedOptions } from './options.ts'

const EXIT = { refused: 1, usage: 2 }

/** On a terminal, a document's control characters are shown and not obeyed. */
function print(stream: NodeJS.WriteStream, text: string): void {
  const visible = (character: string): string => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`
  stream.write(`${stream.isTTY ? text.replace(/[^\P{Cc}\n\t]/gu, visible) : text}\n`)
}

async function mcp(paths: string[], options: SharedOptions): Promise<void> {
  const caller = createCaller(rootsOrCurrent(paths, options), options)
  const { serveStdio } = await import('../mcp/stdio.ts')
  await serveStdio(caller, { version: manifest.version, namesAgent: options.agent === undefined })
}

async function call(tool: string, json: string, options: SharedOptions & { root?: string[] }): Promise<void> {
  const caller = createCaller(rootsOrCurrent(options.root ?? [], options), options)
  const source = json === '-' ? await readAll(process.stdin) : json
  let args: unknown
  try {
    args = JSON.parse(source)
  } catch (error) {
    throw new StetError('INVALID_ARGUMENT', `The arguments are not JSON: ${(error as Error).message}`)
  }
  const { text, isError } = await callTool(new Call(caller), tool, args)
  caller.workspace.close()
  print(process.stdout, text)
  if (isError) process.exitCode = EXIT.refused
}

/** A person names the file, so it is served wherever it is, and shown whole. */
async function read(
  file: string,
  options: SharedOptions & Record<'view' | 'format' | 'section' | 'target' | 'field', string>,
): Promise<void> {
  const path = isLive(file) ? file : resolve(expandHome(file))
  if (!isLive(file) && !existsSync(path)) {
    print(process.stderr, `stet: There is no file ${path}.`)
    process.exitCode = EXIT.refused
    return
  }
  const caller = createCaller(isLive(file) ? [] : [dirname(realpathSync(path))], options)
  const { view, format, section, target, field } = options
  let cursor: string | undefined
  do {
    const args = { document: path, view, format, section, target, field, cursor, limit: MAX_PAGE_SIZE }
    const { text, isError } = await callTool(new Call(caller), 'doc_read', args)
    if (isError) {
      const { code, message } = JSON.parse(text).error
      print(process.stderr, `stet: ${code}: ${message}`)
      process.exitCode = EXIT.refused
      break
    }
    print(process.stdout, text)
    cursor = text.startsWith('{') ? JSON.parse(text).next : /^.* next=(\S+) -->/.exec(text)?.[1]
  } while (cursor)
  caller.workspace.close()
}

function config(name: keyof typeof CLIENTS, paths: string[], options: SharedOptions, command: Command): void {
  const client = CLIENTS[name]
  const absolute = (path: string): string => resolve(expandHome(path))
  const roots = rootsOrCurrent(paths, options).map(absolute)
  createCaller(roots, options)
  const values: Record<string, unknown> = { ...options, schema: options.schema && absolute(options.schema) }
  const isGiven = (option: Option): boolean => command.getOptionValueSource(option.attributeName()) === 'cli'
  const flags = command.options
    .filter(isGiven)
    .flatMap((option) => [option.long!, ...(option.required ? [String(values[option.attributeName()])] : [])])
  if (!flags.includes('--page-size')) flags.push('--page-size', String(client.pageSize))
  print(
    process.stderr,
    `Add this to ${client.file}${options.collab ? ', with STET_COLLAB_TOKEN in its "env" if the server wants a token' : ''}:`,
  )
  print(
    process.stdout,
    client.write({ command: process.execPath, args: [realpathSync(process.argv[1]!), 'mcp', ...roots, ...flags] }),
  )
}

function createProgram(): Command {
  const program = new Command('stet')
    .description('Lets AI agents edit rich-text documents, and lets the rest stand.')
    .version(manifest.version)
    .exitOverride()
  const command = (name: string, description: string): Command =>
    withSharedOptions(program.command(name).description(description))
  const paths = new Argument('[path...]', 'folders or files to serve (default: the current folder)')

  command('mcp', 'serve MCP over stdio').addArgument(paths).action(mcp)
  command('call', 'make one tool call, and print what an MCP client would get')
    .addArgument(new Argument('<tool>').choices(tools.map((tool) => tool.name)))
    .argument('[json]', 'the arguments, or - to read them from stdin', '{}')
    .option(
      '--root <path>',
      'a folder or file to serve; repeatable (default: the current folder)',
      (path, roots: string[] = []) => [...roots, path],
    )
    .action(call)
  command('read', 'show a document')
    .argument('<file>', 'a path, or collab:NAME')
    .addOption(new Option('--view <view>').choices(VIEWS))
    .addOption(new Option('--format <format>').choices(FORMATS))
    .option('--section <heading>', 'only this section')
    .option('--target <id>', 'only this block')
    .option('--field <field>', 'which document of a file that holds several')
    .action(read)
  command('config', 'print the configuration for an MCP client')
    .addArgument(new Argument('<client>').choices(Object.keys(CLIENTS)))
    .addArgument(paths)
    .action(config)
  return program
}

try {
  // Output that nobody reads any more, as after `| head`, is no failure.
  process.stdout.on('error', () => {})
  await createProgram().parseAsync()
} catch (error) {
  if (error instanceof StetError) print(process.stderr, `stet: ${error.message}`)
  else if (!(error instanceof CommanderError)) throw error
  process.exitCode = error instanceof CommanderError && error.exitCode === 0 ? 0 : EXIT.usage
}
