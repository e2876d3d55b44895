/** The workspace that the options of a command describe. */

import { existsSync, readFileSync, realpathSync, statSync } from 'node:fs'
import { userInfo } from 'node:os'
import { dirname } from 'node:path'
import { StetError } from '../document/errors.ts'
import { type DeclaredSchema, declareSchema } from '../document/schema/declared.ts'
import { Caller } from '../engine/session/caller.ts'
import { Workspace } from '../engine/workspace.ts'
import { absolutePath, expandHome } from '../stores/file/folders.ts'
import { hasStateFolder } from '../stores/file/state-folder.ts'
import { isLiveName } from '../stores/store.ts'
import type { SharedOptions } from './options.ts'
import { print, printRefusal } from './terminal.ts'

const readText = (path: string): string =>
  new TextDecoder('utf-8', { fatal: true }).decode(readFileSync(expandHome(path)))

function loadSchema(path: string): DeclaredSchema {
  try {
    return declareSchema(JSON.parse(readText(path)))
  } catch (error) {
    throw new StetError('INVALID_ARGUMENT', `Cannot use --schema ${path}. ${(error as Error).message}`)
  }
}

function loginName(): string {
  try {
    return userInfo().username
  } catch {
    // A container may run under a user id that has no name.
    return 'user'
  }
}

/** Clients often start servers in `/`, which nobody means to serve. */
export const isInTopFolder = (): boolean => dirname(process.cwd()) === process.cwd()

export const whereToServe = (): string =>
  `The current folder is ${process.cwd()}. Name the folder with your documents, as in: stet mcp ~/notes`

export function rootsOrCurrent(paths: readonly string[], { collab }: SharedOptions): readonly string[] {
  if (paths.length > 0) return paths
  if (!isInTopFolder()) return [process.cwd()]
  if (collab) return []
  throw new StetError('INVALID_ARGUMENT', whereToServe())
}

export function createCaller(roots: readonly string[], options: SharedOptions): Caller {
  const declared = options.schema === undefined ? undefined : loadSchema(options.schema)
  const collab = {
    url: options.collab,
    protocol: options.collabProtocol,
    token: process.env.STET_COLLAB_TOKEN || undefined,
    timeoutSeconds: options.collabTimeout,
    idleSeconds: options.collabIdle,
  }
  return new Caller(
    new Workspace({
      ...options,
      roots,
      declared,
      collab,
      projectFolders: [process.cwd()],
      projectFiles: {
        words: options.words && expandHome(options.words),
        style: options.style && expandHome(options.style),
      },
    }),
    options.user ?? loginName(),
    options.agent || 'stet',
  )
}

export interface FileOptions extends SharedOptions {
  readonly field?: string
}

/** The folder of a file, a folder itself, or the one in which a glob's pattern begins. Undefined if there is none. */
function folderFor(path: string): string | undefined {
  if (existsSync(path)) return statSync(path).isDirectory() ? path : dirname(realpathSync(path))
  const base = hasStateFolder(path) ? dirname(path) : path.replace(/[\\/][^\\/]*[*?{[].*/s, '')
  return existsSync(base) ? base : undefined
}

/**
 * A person names the file, so it is served wherever it is, with its folder or with what `widen` makes of that. A refusal
 * is printed, and sets the exit status.
 */
export async function withFile(
  file: string,
  options: SharedOptions,
  work: (caller: Caller, document: string) => Promise<void>,
  widen = (folder: string, _path: string): string => folder,
): Promise<void> {
  const path = isLiveName(file) ? undefined : absolutePath(file)
  const [document, folder] = [path ?? file, path && folderFor(path)]
  const caller = createCaller(folder ? [widen(folder, document)] : [], options)
  try {
    if (path && !folder) throw new StetError('NOT_FOUND', `There is no file ${document}.`)
    await work(caller, document)
    for (const warning of caller.takeWarnings()) print(process.stderr, `stet: ${warning}`)
  } catch (error) {
    if (!(error instanceof StetError)) throw error
    printRefusal(error)
  } finally {
    caller.workspace.close()
  }
}
