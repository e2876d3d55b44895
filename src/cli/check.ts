import { realpathSync, statSync } from 'node:fs'
import { dirname, relative, sep } from 'node:path'
import { StetError } from '../document/errors.ts'
import { isAboutSkipped } from '../engine/each-document.ts'
import { withoutOfficeFiles } from '../engine/edit/folders.ts'
import { projectOf } from '../engine/read/learning.ts'
import { proofread, proofreadFiles } from '../engine/read/proofread.ts'
import { Call } from '../engine/session/call.ts'
import type { Caller } from '../engine/session/caller.ts'
import { absolutePath, isWithin } from '../stores/file/folders.ts'
import { isLiveName } from '../stores/store.ts'
import { type Located, withoutFixed } from './fix.ts'
import type { SharedOptions } from './options.ts'
import { withProgress } from './progress.ts'
import { EXIT, print, printRefusal } from './terminal.ts'
import { freeParsedDocumentsSooner } from './v8-flags.ts'
import { createCaller } from './workspace.ts'

export interface CheckOptions extends SharedOptions {
  readonly format: 'text' | 'json' | 'github'
  readonly links?: boolean
  readonly only?: string
  readonly fix?: boolean
  readonly suggest?: boolean
  readonly addWord?: string[]
  readonly silence?: string[]
}

const summary = ({ id, confidence, target, find, replace, message }: Located): string =>
  `[#${target}] ${JSON.stringify(find)}${replace === undefined ? '' : ` -> ${JSON.stringify(replace)}`}: ${message}${id ? ` (${confidence}, ${id})` : ''}`

/** GitHub's workflow commands have their own escapes, so that text cannot begin another command. */
function annotation(finding: Located): string {
  const escaped = (text: string, special: RegExp): string => text.replace(special, encodeURIComponent)
  return `::warning file=${escaped(finding.document, /[%\r\n:,]/g)}${finding.line ? `,line=${finding.line}` : ''},title=${finding.kind}::${escaped(summary(finding), /[%\r\n]/g)}`
}

/** Each path is checked within its whole site, since its links lead out of it. */
async function linkFindings(path: string, options: CheckOptions): Promise<Located[]> {
  const [{ brokenLinks }, { siteRootAround }] = await Promise.all([
    import('../engine/links/read.ts'),
    import('../stores/file/site-files.ts'),
  ])
  const named = realpathSync.native(absolutePath(path))
  const isFolder = statSync(named).isDirectory()
  const folder = isFolder ? named : dirname(named)
  const root =
    siteRootAround(folder) ??
    (!isFolder && isWithin(process.cwd(), folder) && dirname(process.cwd()) !== process.cwd() ? process.cwd() : folder)
  const caller = createCaller(
    [
      relative(root, named)
        .split(sep)
        .some((name) => name.startsWith('.'))
        ? folder
        : root,
    ],
    options,
  )
  const names = (await caller.expand(named)) ?? [caller.workspace.files.nameOf(named)]
  const {
    site,
    links,
    warnings = [],
  } = await withProgress('Checking links', (show) =>
    brokenLinks(new Call(caller, undefined, show), { document: named, limit: Infinity }, names, false),
  )
  for (const note of [
    ...(site ? [`Links in ${path} are checked as on a site of the kind ${site}. --site names another.`] : []),
    ...warnings,
  ])
    print(process.stderr, `stet: ${note}`)
  if (warnings.some(isAboutSkipped)) process.exitCode = EXIT.refused
  return links.map(({ document, id, href, line, problem }) => ({
    document: relative(process.cwd(), caller.workspace.pathOf(document)!),
    target: id,
    find: href,
    kind: 'links',
    message: problem!,
    line,
  }))
}

/** A file that was asked for by name and is no document is a failure, not a clean result. */
async function assertReadable(caller: Caller, paths: readonly string[]): Promise<void> {
  for (const path of paths.map(absolutePath))
    if (!(await caller.expand(path)) && (await caller.workspace.files.list(path)).length === 0)
      await caller.use(path, {}, (stored) => stored.read())
}

async function proseFindings(caller: Caller, paths: readonly string[]): Promise<Located[]> {
  const { files } = caller.workspace
  const [live, served] = [paths.filter(isLiveName), (await files.expand(undefined))!]
  const named = new Set(paths.flatMap((path) => (isLiveName(path) ? [] : files.nameOf(absolutePath(path)))))
  const taken = new Set(
    withoutOfficeFiles(
      caller,
      '',
      served.filter((name) => !named.has(name)),
    ),
  )
  const budget = { bytes: Infinity, deadline: Infinity }
  const { findings } = await withProgress('Proofreading', (show) =>
    proofreadFiles(
      new Call(caller, undefined, show),
      served.filter((name) => named.has(name) || taken.has(name)),
      { budget },
    ),
  )
  for (const document of live)
    for (const finding of (await proofread(new Call(caller), { document }, budget)).findings)
      findings.push({ document, ...finding })
  return findings
}

export async function check(paths: string[], options: CheckOptions): Promise<void> {
  freeParsedDocumentsSooner()
  const { only, addWord = [], silence = [] } = options
  const roots = paths.filter((path) => !isLiveName(path))
  const caller = createCaller(roots, options)
  const project = projectOf(caller.workspace)
  let [links, findings]: [Located[], Located[]] = [[], []]
  try {
    for (const word of addWord) project.addWord(word)
    for (const path of options.links || only === 'links' ? roots : [])
      links = links.concat(await linkFindings(path, options))
    const find = async (): Promise<Located[]> =>
      only === 'links' ? [] : (await proseFindings(caller, paths)).filter(({ kind }) => kind === (only ?? kind))
    findings = await find()
    for (const id of silence) {
      const finding = findings.find((one) => one.id === id)
      if (finding) project.silence(id, finding.context!)
      else if (!project.silenced().has(id)) throw new StetError('INVALID_ARGUMENT', `There is no finding ${id}.`)
      findings = findings.filter((one) => one.id !== id)
    }
    if (options.fix || options.suggest) findings = await withoutFixed(caller, findings, options.suggest)
    // What is left may now stand in other blocks, and beside other words.
    if (options.fix && !options.suggest && !caller.isReviewed) findings = await find()
    await assertReadable(caller, roots)
  } catch (error) {
    if (!(error instanceof StetError) || error.code === 'INVALID_ARGUMENT') throw error
    printRefusal(error)
  } finally {
    caller.workspace.close()
  }
  for (const warning of caller.takeWarnings()) print(process.stderr, `stet: ${warning}`)
  const shown = (finding: Located): Located => {
    const path = caller.workspace.pathOf(finding.document)
    return path ? { ...finding, document: relative(process.cwd(), path) } : finding
  }
  const all = [...links, ...findings.map(shown)]
  const line = (finding: Located): string =>
    options.format === 'github'
      ? annotation(finding)
      : `${finding.document}${finding.line ? `:${finding.line}` : ''}: ${finding.kind}: ${summary(finding)}`
  if (options.format === 'json') print(process.stdout, JSON.stringify({ findings: all }))
  else for (const finding of all) print(process.stdout, line(finding))
  if (all.length > 0) process.exitCode = EXIT.refused
}
