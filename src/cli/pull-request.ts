/** `stet review --format`: what is pending, as a review of a pull request or as a patch. No service is called. */

import { execFileSync } from 'node:child_process'
import { readFileSync, realpathSync } from 'node:fs'
import { dirname, extname, relative, sep } from 'node:path'
import { formatPatch, structuredPatch } from 'diff'
import { clip, orRefusal, StetError } from '../document/errors.ts'
import type { Patch } from '../document/patch/patch.ts'
import { applyPatch } from '../document/patch/rebase.ts'
import type { Signature } from '../document/review.ts'
import { differences } from '../document/sequence.ts'
import { unitOffset } from '../document/text.ts'
import { contentText } from '../engine/read/review.ts'
import type { Caller } from '../engine/session/caller.ts'
import { formatOf } from '../formats/list.ts'
import { patchText } from '../formats/patch-text.ts'
import { FOR_PEOPLE } from '../formats/plain-wording.ts'
import { bytesWith } from '../formats/rewrite.ts'
import { textAt } from '../review/anchors.ts'
import { pendingIn } from '../review/suggestions.ts'
import { threadLocator } from '../review/threads.ts'
import { isWithin } from '../stores/file/folders.ts'
import { type DocumentRef, pickField, type Snapshot } from '../stores/store.ts'
import { print } from './terminal.ts'

export interface Reviewed extends DocumentRef {
  readonly snapshot: Snapshot
}

/** GitHub refuses a longer body. */
const MAX_BODY = 65_000

const git = (folder: string, ...args: string[]): string =>
  execFileSync('git', ['--literal-pathspecs', ...args], {
    cwd: folder,
    encoding: 'utf8',
    maxBuffer: Infinity,
    stdio: 'pipe',
  })

/** A file's repository, and its name from there. Outside one it is the current folder if the file is in that, or its own. */
function placeOf(path: string): { root: string; name: string } {
  let root = isWithin(realpathSync('.'), realpathSync(path)) ? process.cwd() : dirname(path)
  try {
    root = git(dirname(path), 'rev-parse', '--show-toplevel').trimEnd()
  } catch {}
  return { root, name: relative(realpathSync(root), realpathSync(path)).replaceAll(sep, '/') }
}

/** The first and last line of each hunk that a pull request from HEAD onto `base` shows of the file. */
function hunksOf(path: string, base: string): [number, number][] {
  const { root, name } = placeOf(path)
  const diff = (options: string[], paths: string[] = []): string =>
    git(
      root,
      'diff',
      '--no-color',
      '--no-ext-diff',
      '--no-textconv',
      '--find-renames',
      ...options,
      '--end-of-options',
      `${base}...HEAD`,
      '--',
      ...paths,
    )
  try {
    const renames = diff(['--name-status', '-z', '--diff-filter=R']).split('\0')
    const former = renames.filter((_, n) => n % 3 === 1 && renames[n + 1] === name)
    const heads = diff(['--unified=3', '--inter-hunk-context=0'], [name, ...former]).matchAll(
      /^@@ -\S+ \+(\d+)(?:,(\d+))? @@/gm,
    )
    return [...heads].map(([, start, count = '1']) => [Number(start), Number(start) + Number(count) - 1])
  } catch (error) {
    throw new StetError(
      'INVALID_ARGUMENT',
      `git cannot compare with ${base}. ${(error as { stderr?: string }).stderr?.trim() ?? error}`,
    )
  }
}

const fenced = (text: string, language = ''): string => {
  const fence = '`'.repeat((text.match(/`+/g) ?? []).reduce((longest, run) => Math.max(longest, run.length + 1), 3))
  return `${fence}${language}\n${text}${text && !text.endsWith('\n') ? '\n' : ''}${fence}`
}

/** Text that stays text. The invisible space keeps a name or a number from being a mention. */
const literal = (text: string): string =>
  text
    .replace(/[\\`*_[\]<>&|~$!#=+-]|(?<=\d)[.)]/g, '\\$&')
    .replace(/[@#]/g, '$&\u200b')
    .replace(/[^\S\n]*\r?\n\s*/g, '  \n')

const authorOf = ({ userId, agentId }: Partial<Signature>): string => `**${literal(agentId ?? userId ?? 'Someone')}**`

/** The file's text with these suggestions, or undefined if it is no text. Those that do not fit go to `skip`. */
async function textWith(
  caller: Caller,
  { document, field }: DocumentRef,
  bytes: Buffer,
  patches: readonly Patch[],
  skip: (index: number) => void,
): Promise<string | undefined> {
  const listed = formatOf(document)
  if (!listed?.isPage && extname(document).toLowerCase() !== '.json') return undefined
  const { limits, options } = caller.workspace
  const contents = await (await listed!.load()).editing!.parse(bytes, {
    ...limits,
    declared: options.declared,
    ending: extname(document),
  })
  const own = pickField(document, contents.fields, field)
  const before = contents.project(own, undefined)
  const doc = patches.reduce((current, patch, index) => {
    const applied = orRefusal(() => applyPatch(patch, current, before.schema, before.doc))
    if (applied instanceof StetError) skip(index)
    return applied instanceof StetError ? current : applied.doc
  }, before.doc)
  return String(doc === before.doc ? bytes : bytesWith(contents, own, before, doc))
}

interface Note {
  /** From 1, in the file as it is. */
  readonly lines?: [number, number] | undefined
  /** For a comment on those lines, and for the review's body. */
  readonly inline: string
  readonly apart: string
}

/** The lines that are replaced, and those that take their place. An insertion takes a neighbouring line along. */
function replacement(
  old: string,
  now: string,
): { lines: [number, number]; removed: string[]; added: string[] } | undefined {
  const [a, b] = [old, now].map((text) => text.replace(/^\ufeff|\r?\n$/g, '').split(/\r?\n/)) as [string[], string[]]
  const gaps = differences(a, b)
  if (gaps.length === 0) return undefined
  const [{ fromA, fromB }, { toA, toB }] = [gaps[0]!, gaps.at(-1)!]
  const [before, after] = fromA < toA ? [0, 0] : fromA > 0 ? [1, 0] : [0, 1]
  return {
    lines: [fromA - before + 1, toA + after],
    removed: a.slice(fromA - before, toA + after),
    added: b.slice(fromB - before, toB + after),
  }
}

async function notesOf(caller: Caller, { snapshot, ...ref }: Reviewed, path: string): Promise<Note[]> {
  const [notes, bytes, locationOf] = [[] as Note[], readFileSync(path), threadLocator(snapshot)]
  for (const suggestion of pendingIn(snapshot)) {
    const { about, patch } = suggestion
    const isStale = suggestion.isStale()
    const lead = `${authorOf(about)} suggests${isStale ? ' what no longer fits' : ''}${about.reason ? `: ${literal(about.reason)}` : ':'}\n\n`
    const text = isStale ? undefined : await textWith(caller, ref, bytes, [patch], () => {})
    const change = text === undefined ? undefined : replacement(String(bytes), text)
    const words = patch.length > 0 ? patchText(patch, 5000, 2000, FOR_PEOPLE) : suggestion.diff(5000, 2000)
    const lines =
      change &&
      snapshot.source &&
      [...change.removed.map((line) => `-${line}`), ...change.added.map((line) => `+${line}`)].join('\n')
    notes.push({
      lines: change?.lines,
      inline: lead + fenced(change?.added.map((line) => `${line}\n`).join('') ?? '', 'suggestion'),
      apart: lead + (lines ? fenced(lines, 'diff') : fenced(words)),
    })
  }
  for (const thread of snapshot.records.threads.values()) {
    if (thread.resolvedAt || thread.comments.length === 0) continue
    const location = locationOf(thread)
    const line =
      location &&
      snapshot.source?.lineOf(location.block, location.span ? unitOffset(location.block.node, location.span.from) : 0)
    const comments = thread.comments.map((comment) => `${authorOf(comment)}: ${literal(contentText(comment.content))}`)
    const quoted = literal(location ? textAt(location) : (thread.anchor?.quote ?? '')).replace(/^/gm, '> ')
    const text = [quoted, ...comments].join('\n\n')
    notes.push({ lines: line ? [line, line] : undefined, inline: text, apart: text })
  }
  return notes
}

function pathOf({ workspace }: Caller, { document }: DocumentRef): string {
  const path = workspace.pathOf(document)
  if (!path) throw new StetError('INVALID_ARGUMENT', '--format is for files, and this is a live document.')
  return path
}

export async function printReview(
  caller: Caller,
  documents: readonly Reviewed[],
  base: string | undefined,
): Promise<void> {
  const [comments, apart] = [[] as object[], [] as string[]]
  for (const reviewed of documents) {
    const file = pathOf(caller, reviewed)
    const [{ name: path }, hunks] = [placeOf(file), base === undefined ? [[1, Infinity]] : hunksOf(file, base)]
    for (const { lines: [first, last] = [], ...note } of await notesOf(caller, reviewed, file)) {
      const isShown =
        first && note.inline.length < MAX_BODY && hunks.some(([from, to]) => from! <= first && last! <= to!)
      const range = first! < last! && { start_line: first, start_side: 'RIGHT' }
      if (isShown) comments.push({ path, ...range, line: last, side: 'RIGHT', body: note.inline })
      else apart.push(`### ${literal(path)}${first ? `, line ${first}` : ''}\n\n${note.apart}`)
    }
  }
  let left = MAX_BODY - 200
  const shown = apart.filter((text) => {
    const fits = text.length < left
    if (fits) left -= text.length + 2
    return fits
  })
  const [count, more] = [comments.length + apart.length, apart.length - shown.length]
  const summary =
    count === 0
      ? 'Nothing is pending.'
      : `${count} ${count === 1 ? 'suggestion or comment is' : 'suggestions and comments are'} pending.`
  const body = [
    summary,
    ...shown,
    ...(more > 0 ? [`There is no room here for ${more} of them. \`stet review\` shows all.`] : []),
  ].join('\n\n')
  print(process.stdout, JSON.stringify({ event: 'COMMENT', body, comments }))
}

export async function printPatch(caller: Caller, documents: readonly Reviewed[]): Promise<void> {
  const texts = new Map<string, string>()
  for (const { snapshot, ...ref } of documents) {
    const [path, pending] = [pathOf(caller, ref), pendingIn(snapshot)]
    const skip = (index: number): void => {
      print(
        process.stderr,
        `stet: ${pending[index]!.about.id} in ${ref.document} cannot be part of a patch: ${clip(pending[index]!.about.after, 60)}`,
      )
    }
    const bytes = texts.has(path) ? Buffer.from(texts.get(path)!) : readFileSync(path)
    const text = await textWith(
      caller,
      ref,
      bytes,
      pending.map(({ patch }) => patch),
      skip,
    )
    for (const [index, { isTracked }] of pending.entries()) if (isTracked || text === undefined) skip(index)
    if (text !== undefined) texts.set(path, text)
  }
  for (const [path, text] of texts) {
    const { name } = placeOf(path)
    const patch = structuredPatch(`a/${name}`, `b/${name}`, readFileSync(path, 'utf8'), text)
    if (patch.hunks.length > 0) process.stdout.write(formatPatch({ ...patch, isGit: true }))
  }
}
