/** The served folders and files. Every path that a caller gives goes through here, and cannot lead outside them. */
import { existsSync, lstatSync, readlinkSync, realpathSync, statSync } from 'node:fs'
import { readdir } from 'node:fs/promises'
import { homedir } from 'node:os'
import { basename, dirname, isAbsolute, join, relative, resolve, sep } from 'node:path'
import { quote, StetError } from '../../document/errors.ts'
import { documentEndings, formatOf, type ListedFormat } from '../../formats/list.ts'
import { errorCode } from './disk.ts'
import { isOfficeLock } from './office-locks.ts'
import { pathsWithState, SIDE_FILE_ENDING } from './state-folder.ts'
import { windowsProblem } from './windows.ts'

export const expandHome = (path: string): string => path.replace(/^~(?=$|[\\/])/, () => homedir())

export function isWithin(root: string, path: string): boolean {
  const rest = relative(root, path)
  return rest !== '..' && !rest.startsWith(`..${sep}`) && !isAbsolute(rest)
}

/** People type "é" as one code point, and macOS used to store it as two. Most file systems take those for two names. */
function storedSpelling(folder: string, name: string): string {
  const spellings = [name, name.normalize('NFC'), name.normalize('NFD')].map((one) => join(folder, one))
  return spellings.find((path) => lstatSync(path, { throwIfNoEntry: false })) ?? spellings[0]!
}

/** The path with every link followed, also where its end, or the end of a link in it, does not exist yet. */
function realPath(path: string): string {
  try {
    return realpathSync.native(path)
  } catch (error) {
    if (errorCode(error) !== 'ENOENT' || dirname(path) === path) throw error
    const inParent = storedSpelling(realPath(dirname(path)), basename(path))
    const isLink = lstatSync(inParent, { throwIfNoEntry: false })?.isSymbolicLink()
    return isLink ? realPath(resolve(dirname(inParent), readlinkSync(inParent))) : inParent
  }
}

/** The innermost folder that has all these files in it, and is `start` or one around that. */
export function commonFolder(paths: readonly string[], start = dirname(paths[0]!)): string {
  let folder = start
  while (dirname(folder) !== folder && !paths.every((path) => isWithin(folder, path))) folder = dirname(folder)
  return folder
}

export const isDocumentPath = (path: string): boolean =>
  !path.endsWith(SIDE_FILE_ENDING) &&
  formatOf(path) !== undefined &&
  !formatOf(path)!.isConvertedOnly &&
  !isOfficeLock(path)

/** Throws if no document can have this path. */
export function documentFormatOf(path: string, name: string): ListedFormat {
  if (path.toLowerCase().endsWith(SIDE_FILE_ENDING))
    throw new StetError('FORBIDDEN', 'That file holds review data. Use thread_read, or the view "suggestions".')
  if (isOfficeLock(path))
    throw new StetError('INVALID_DOCUMENT', `${name} is the lock file that Word keeps beside an open document.`)
  const format = formatOf(path)
  if (format && !format.isConvertedOnly) return format
  const problem = statSync(path, { throwIfNoEntry: false })?.isDirectory()
    ? 'is a folder. doc_list shows the documents in it'
    : `is not a document: their names end in ${documentEndings().join(', ')}`
  throw new StetError('INVALID_DOCUMENT', `${name || '.'} ${problem}.`)
}

interface Root {
  readonly path: string
  /** What relative names start from: the root itself, or the folder of a file. */
  readonly base: string
}

export const SKIPPED_FOLDER = /^(?:\..*|node_modules)$/

export class Folders {
  roots: readonly Root[] = []

  constructor(paths: readonly string[]) {
    this.serve(paths)
  }

  serve(paths: readonly string[]): void {
    this.roots = paths.map((given) => {
      const path = absolutePath(given)
      if (!existsSync(path)) throw new StetError('NOT_FOUND', `There is no folder or file ${path}.`)
      const real = realpathSync.native(path)
      return { path: real, base: statSync(real).isDirectory() ? real : dirname(real) }
    })
  }

  /** The real path for a name. A relative one means the first root that has it, or else the first folder. */
  resolve(name: string): string {
    if (name.includes('\0') || /^[a-z][a-z\d+.-]+:\/\//i.test(name)) {
      throw new StetError('INVALID_ARGUMENT', `${quote(name)} is not a path. Give one from doc_list.`, {
        argument: 'document',
      })
    }
    const bases = this.roots.map(({ base }) => base)
    const problem =
      process.platform === 'win32' && bases[0] && windowsProblem(resolve(bases[0], expandHome(name)), bases)
    if (problem)
      throw new StetError('INVALID_ARGUMENT', `${quote(name)} cannot be used: ${problem}.`, { argument: 'document' })
    const allowed = this.roots
      .map(({ base }) => realPath(resolve(base, expandHome(name))))
      .filter((path) => this.allows(path))
    const path = allowed.find((candidate) => existsSync(candidate)) ?? allowed[0]
    if (path) return path
    const served = this.roots.map((root) => root.path).join(', ')
    throw new StetError('FORBIDDEN', `${quote(name)} is outside what is served (${served || 'nothing'}).`)
  }

  /** As `resolve`, and much faster, for a name that `nameOf` gave for a file that `walk` has just found. */
  pathOfListed(name: string): string {
    return this.roots.length === 1 && !isAbsolute(name) ? join(this.roots[0]!.base, name) : this.resolve(name)
  }

  /** The shortest name that resolves to this path. */
  nameOf(path: string): string {
    // Most paths plainly begin with their root, which is quicker to see than to work out.
    const plain =
      this.roots.length === 1 && path.startsWith(this.roots[0]!.path + sep)
        ? path.slice(this.roots[0]!.base.length + 1)
        : undefined
    const root = plain ? undefined : this.roots.find((candidate) => isWithin(candidate.path, path))
    const name = (plain ?? (root && relative(root.base, path)))?.replaceAll(sep, '/')
    const isShadowed = (): boolean => this.roots.length > 1 && this.resolve(name!) !== path
    return name === undefined || name.startsWith('~') || isShadowed() ? path : name
  }

  /** The real paths of all files in what is served, or in one folder of it, and the paths there that have a state folder. */
  async walk(folder?: string): Promise<{ files: string[]; withState: string[] }> {
    const [files, withState, visited] = [new Set<string>(), [] as string[][], new Set<string>()]
    const visit = async (path: string): Promise<void> => {
      if (visited.has(path)) return
      visited.add(path)
      // Links are not followed: one that stays inside leads to a file that is found anyway.
      for (const entry of await readdir(path, { withFileTypes: true }).catch(() => [])) {
        if (entry.isFile()) files.add(join(path, entry.name))
        else if (entry.isDirectory() && entry.name === '.stet') withState.push(await pathsWithState(path))
        else if (entry.isDirectory() && !SKIPPED_FOLDER.test(entry.name)) await visit(join(path, entry.name))
      }
    }
    for (const { path, base } of folder ? [{ path: folder, base: folder }] : this.roots) {
      if (path === base) await visit(path)
      else files.add(path)
    }
    return { files: [...files], withState: withState.flat() }
  }

  /** The served files directly in a folder. */
  async filesIn(folder: string): Promise<string[]> {
    if (!this.allows(folder)) return []
    const entries = await readdir(folder, { withFileTypes: true }).catch(() => [])
    return entries.flatMap((entry) =>
      entry.isFile() ? `${folder}${folder.endsWith(sep) ? '' : sep}${entry.name}` : [],
    )
  }

  private allows(path: string): boolean {
    const isState = (root: Root): boolean => relative(root.path, path).toLowerCase().split(sep).includes('.stet')
    return this.roots.some((root) => isWithin(root.path, path) && !isState(root))
  }
}

/** A path as a person gives it: from the current folder, or from `~`. */
export const absolutePath = (given: string): string => resolve(expandHome(given))
