import { realpathSync, statSync } from 'node:fs'
import { dirname, relative, resolve, sep } from 'node:path'
import { StetError } from '../document/errors.ts'
import { withoutOfficeFiles } from '../engine/edit/folders.ts'
import { type Finding, proofread } from '../engine/read/proofread.ts'
import { Call } from '../engine/session/caller.ts'
import { expandHome, isWithin } from '../stores/file/folders.ts'
import { type DocumentRef, isLiveName } from '../stores/store.ts'
import { createCaller, type SharedOptions } from './options.ts'
import { EXIT, print } from './terminal.ts'

export const CHECK_FORMATS = ['text', 'json', 'github'] as const
export const FINDING_KINDS = ['spelling', 'grammar', 'punctuation', 'links'] as const

export interface CheckOptions extends SharedOptions {
  readonly format: (typeof CHECK_FORMATS)[number]
  readonly links?: boolean
  readonly only?: (typeof FINDING_KINDS)[number]
}

type Located = Pick<Finding, 'target' | 'find' | 'replace' | 'kind' | 'message'> &
  DocumentRef & { readonly line?: number | undefined }

const summary = ({ target, find, replace, message }: Located): string =>
  `[#${target}] ${JSON.stringify(find)}${replace === undefined ? '' : ` -> ${JSON.stringify(replace)}`}: ${message}`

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
  const named = realpathSync.native(resolve(expandHome(path)))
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
  } = await brokenLinks(new Call(caller), { document: named, limit: Infinity }, names, false)
  for (const note of [
    ...(site ? [`Links in ${path} are checked as on a site of the kind ${site}. --site names another.`] : []),
    ...warnings,
  ])
    print(process.stderr, `stet: ${note}`)
  if (warnings.some((warning) => warning.includes(' was skipped. '))) process.exitCode = EXIT.refused
  return links.map(({ document, id, href, line, problem }) => ({
    document: relative(process.cwd(), caller.workspace.pathOf(document)!),
    target: id,
    find: href,
    kind: 'links',
    message: problem!,
    line,
  }))
}

export async function check(paths: string[], options: CheckOptions): Promise<void> {
  const roots = paths.filter((path) => !isLiveName(path))
  const caller = createCaller(roots, options)
  const { files } = caller.workspace
  const findings: Located[] = []
  try {
    const documents: DocumentRef[] = paths.filter((path) => !roots.includes(path)).map((document) => ({ document }))
    if (options.links || options.only === 'links')
      for (const path of roots) findings.push(...(await linkFindings(path, options)))
    const served = options.only === 'links' ? [] : (await files.expand(undefined))!
    const named = new Set(roots.map((path) => files.nameOf(resolve(expandHome(path)))))
    const taken = new Set(
      withoutOfficeFiles(
        caller,
        '',
        served.filter((name) => !named.has(name)),
      ),
    )
    for (const warning of caller.takeWarnings()) print(process.stderr, `stet: ${warning}`)
    for (const name of served) if (named.has(name) || taken.has(name)) documents.push(...(await files.list(name)))
    // A file that was asked for by name and is no document is a failure, not a clean result.
    for (const path of roots) {
      const name = resolve(expandHome(path))
      if (!(await files.expand(name)) && (await files.list(name)).length === 0) documents.push({ document: name })
    }
    for (const { document, field } of documents) {
      const path = caller.workspace.pathOf(document)
      const shownName = path === undefined ? document : relative(process.cwd(), path)
      if (options.only === 'links') await caller.use(document, { field }, (stored) => stored.read())
      if (options.only === 'links') continue
      let cursor: string | undefined
      do {
        const page = await proofread(new Call(caller), { document, field, cursor })
        for (const finding of page.findings)
          if ((options.only ?? finding.kind) === finding.kind)
            findings.push({ document: shownName, ...(field && { field }), ...finding })
        cursor = page.next
      } while (cursor)
    }
  } catch (error) {
    if (!(error instanceof StetError) || error.code === 'COMMAND_UNAVAILABLE') throw error
    print(process.stderr, `stet: ${error.code}: ${error.message}`)
    process.exitCode = EXIT.refused
  } finally {
    caller.workspace.close()
  }
  const line = (finding: Located): string =>
    options.format === 'github'
      ? annotation(finding)
      : `${finding.document}${finding.line ? `:${finding.line}` : ''}: ${finding.kind}: ${summary(finding)}`
  if (options.format === 'json') print(process.stdout, JSON.stringify({ findings }))
  else for (const finding of findings) print(process.stdout, line(finding))
  if (findings.length > 0) process.exitCode = EXIT.refused
}
