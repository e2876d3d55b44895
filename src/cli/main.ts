import { text as readAll } from 'node:stream/consumers'
import { Argument, Command, CommanderError, Option } from 'commander'
import manifest from '../../package.json' with { type: 'json' }
import { StetError } from '../document/errors.ts'
import { FORMATS, type ReadRequest, read as readPage, VIEWS } from '../engine/read/read.ts'
import { Call } from '../engine/session/call.ts'
import { MAX_PAGE_SIZE } from '../engine/workspace.ts'
import { EFFORTS } from '../library/efforts.ts'
import { FLAG_KINDS } from '../review/checker/flag.ts'
import { ClientRoots } from '../server/mcp/roots.ts'
import { absolutePath } from '../stores/file/folders.ts'
import { callTool, tools } from '../tools/index.ts'
import { CLIENTS, config } from './config.ts'
import { approve, review, undo } from './deciding.ts'
import { withHelp } from './help.ts'
import {
  portNumber,
  type SharedOptions,
  wholeNumber,
  withModelOptions,
  withServeOptions,
  withSharedOptions,
} from './options.ts'
import { withLabel, withProgress } from './progress.ts'
import { EXIT, print } from './terminal.ts'
import { freeParsedDocumentsSooner, optimiseSooner } from './v8-flags.ts'
import { createCaller, type FileOptions, isInTopFolder, rootsOrCurrent, whereToServe, withFile } from './workspace.ts'

async function mcp(paths: string[], options: SharedOptions): Promise<void> {
  const asksClient = paths.length === 0 && !options.collab && isInTopFolder()
  const caller = createCaller(asksClient ? [] : rootsOrCurrent(paths, options), options)
  // A person who starts it there by hand has no client to ask.
  process.once('beforeExit', () => {
    if (!asksClient || caller.workspace.files.folders.roots.length > 0) return
    print(process.stderr, `stet: ${whereToServe()}`)
    process.exitCode = EXIT.usage
  })
  const { serveStdio } = await import('../server/mcp/stdio.ts')
  await serveStdio(caller, {
    version: manifest.version,
    namesAgent: options.agent === undefined,
    approvalTimeout: options.approvalTimeout,
    clientRoots: asksClient ? new ClientRoots(caller.workspace.files.folders) : undefined,
  })
  optimiseSooner()
  freeParsedDocumentsSooner()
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
  const { text, isError } = await withProgress('Working', (show) =>
    callTool(new Call(caller, undefined, show), tool, args),
  )
  caller.workspace.close()
  print(process.stdout, text)
  if (isError) process.exitCode = EXIT.refused
}

/** Shows all of a document, however many pages that takes. */
function read(file: string, options: FileOptions & Partial<ReadRequest> & { plain?: boolean }): Promise<void> {
  const { view, plain, format = plain ? 'markdown' : undefined, section, target, field } = options
  return withFile(file, options, async (caller, document) => {
    let cursor: string | undefined
    do {
      const page = await withProgress('Reading', (show) =>
        readPage(new Call(caller, undefined, show), {
          document,
          view,
          format,
          section,
          target,
          field,
          cursor,
          limit: MAX_PAGE_SIZE,
        }),
      )
      print(process.stdout, typeof page !== 'string' ? JSON.stringify(page) : plain ? page.replace(/^.*\n*/, '') : page)
      cursor = typeof page === 'string' ? /^.* next=(\S+) -->/.exec(page)?.[1] : (page as { next?: string }).next
    } while (cursor)
  })
}

async function convert(file: string, output: string, options: FileOptions & { force?: boolean }): Promise<void> {
  const { convert: run } = await import('../engine/convert.ts')
  await withFile(file, options, async (caller, from) => {
    const request = { from, to: absolutePath(output), field: options.field, overwrites: options.force }
    for (const warning of await withLabel('Converting', () => run(caller, request)))
      print(process.stderr, `stet: warning: ${warning}`)
  })
}

const repeated = (value: string, values: string[] = []): string[] => [...values, value]

function createProgram(): Command {
  const program = new Command('stet')
    .description('Lets AI agents edit rich-text documents, and lets the rest stand.')
    .version(manifest.version)
    .exitOverride()
  const command = (name: string, description: string): Command =>
    withSharedOptions(program.command(name).description(description))
  const fileCommand = (name: string, description: string): Command =>
    command(name, description)
      .argument('<file>', 'a path, or collab:NAME')
      .option('--field <field>', 'which document, where there are several')
  const paths = new Argument('[path...]', 'folders or files to serve (default: the current folder)')

  command('mcp', 'serve MCP over stdio').addArgument(paths).action(mcp)
  withModelOptions(withServeOptions(command('serve', 'serve MCP, the REST API and the page over HTTP')))
    .addArgument(paths)
    .action(async (roots, options) => (await import('./serve.ts')).serve(roots, options))
  withModelOptions(fileCommand('open', 'show a document, or a folder of them, in the browser'))
    .option('--port <port>', 'the port (default: 7839, or the next that is free)', portNumber)
    .option('--no-browser', 'only print the link')
    .action(async (file, options) => (await import('./serve.ts')).open(file, options))
  command('call', 'make one tool call, and print what an MCP client would get')
    .addArgument(new Argument('<tool>').choices(tools.map((tool) => tool.name)))
    .argument('[json]', 'the arguments, or - to read them from stdin', '{}')
    .option('--root <path>', 'a folder or file to serve; repeatable (default: the current folder)', repeated)
    .action(call)
  fileCommand('read', 'show a document')
    .addOption(new Option('--view <view>').choices(VIEWS))
    .addOption(new Option('--format <format>').choices(FORMATS))
    .option('--section <heading>', 'only this section')
    .option('--target <id>', 'only this block')
    .option('--plain', 'without ids and the header line, as for git diff')
    .action(read)
  fileCommand('convert', 'write a document as .json, .md, .mdx, .docx, .html or .yjs')
    .argument('<output>', 'the new file; its ending gives the format')
    .option('--force', 'overwrite the output')
    .action(convert)
  command('check', 'proofread files or folders, and check their links')
    .argument('<path...>')
    .addOption(new Option('--format <format>').choices(['text', 'json', 'github']).default('text'))
    .option('--links', 'also report broken links')
    .addOption(new Option('--only <kind>').choices([...FLAG_KINDS, 'links']))
    .option('--fix', 'apply the findings that are sure')
    .option('--suggest', 'make suggestions of those instead')
    .option('--add-word <word>', 'add it to the word list first; repeatable', repeated)
    .option('--silence <id>', 'never report this finding again; repeatable', repeated)
    .action(async (roots, options) => (await import('./check.ts')).check(roots, options))
  fileCommand('review', 'accept or reject suggestions, one by one')
    .option('--list', 'only show them')
    .option('--accept <id>', 'accept this one; repeatable', repeated)
    .option('--reject <id>', 'reject this one; repeatable', repeated)
    .option('--accept-all', 'accept all that still fit')
    .option('--reject-all', 'reject all that are left')
    .option(
      '--by <author>',
      'only those of this author; outside Word files, --accept-all and --reject-all take tracked changes only with it',
    )
    .addOption(
      new Option('--format <format>', 'print what is pending as a review for GitHub, or as a patch for git apply')
        .choices(['github', 'patch'])
        .conflicts(['accept', 'reject', 'acceptAll', 'rejectAll', 'by']),
    )
    .option(
      '--base <ref>',
      'the branch that the pull request goes into; notes on lines outside its diff go in the body',
    )
    .action(review)
  command('diff', 'show what changed between two documents, word by word; exits with 1 if they differ')
    .argument('<old>')
    .argument('<new>')
    .option('--field <field>', 'which document, where there are several')
    .addOption(new Option('--format <format>').choices(['text', 'json']).default('text'))
    .option('--out <file>', 'write the old document with the differences as suggestions: in Word, a redline')
    .action(async (old, now, options) => (await import('./compare.ts')).diff(old, now, options))
  command('merge', "merge their changes into our file, as git's merge driver; exits with 1 on a conflict")
    .argument('<base>')
    .argument('<ours>')
    .argument('<theirs>')
    .option('--name <path>', 'gives the format, where the files have no ending')
    .action(async (base, ours, theirs, options) => (await import('./compare.ts')).merge(base, ours, theirs, options))
  fileCommand('approve', 'see a change that waits for approval, and apply it').argument('[id]').action(approve)
  fileCommand('undo', 'take back a change, by default the latest')
    .argument('[changeId]')
    .option('--redo', 'bring an undone change back')
    .action(undo)
  const promptCommand = (name: string, description: string): Command =>
    withModelOptions(fileCommand(name, description))
      .argument('<prompt>')
      .option('--find <text>', 'the text that the prompt is about')
      .option('--target <id>', 'the block that it is about, or that holds that text')
      .addOption(new Option('--thinking <level>').choices(['off', ...EFFORTS]))
      .option('--yes', 'keep the result without asking; otherwise, with no terminal, it is only shown')
      .option('--json', 'print the outcome as JSON')
  promptCommand('ask', 'have the assistant change a document')
    .option('--max-steps <count>', 'the most calls of the model', wholeNumber(), 25)
    .action(async (file, prompt, options) => (await import('./assistant.ts')).ask(file, prompt, options))
  promptCommand('generate', 'have the model write one piece of text')
    .addOption(
      new Option('--mode <mode>', 'default: replace what was found, or else add to the end').choices([
        'insert',
        'replace',
        'append',
      ]),
    )
    .option('--limit <characters>', 'the most that the document may grow to', wholeNumber())
    .action(async (file, prompt, options) => (await import('./assistant.ts')).generate(file, prompt, options))
  command('config', 'print the configuration for an MCP client, or for git')
    .addArgument(new Argument('<client>').choices([...Object.keys(CLIENTS), 'git']))
    .addArgument(paths)
    .action(config)
  command('doctor', 'check the set-up, and say how to mend each fault')
    .addArgument(new Argument('[client]', 'default: each that has a configuration').choices(Object.keys(CLIENTS)))
    .action(async (client, options) => (await import('./doctor.ts')).doctor(client, options))
  return withHelp(program)
}

// Output that nobody reads any more, as after `| head`, is no failure.
process.stdout.on('error', () => {})
createProgram()
  .parseAsync()
  .catch((error) => {
    if (error instanceof StetError) print(process.stderr, `stet: ${error.message}`)
    else if (!(error instanceof CommanderError)) throw error
    process.exitCode = error instanceof CommanderError && error.exitCode === 0 ? 0 : EXIT.usage
  })
