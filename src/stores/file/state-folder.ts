/** The files that Stet keeps about the document at a path. All but the side file are in `.stet/NAME/` beside it. */
import { lstatSync, mkdirSync, readdirSync, writeFileSync } from 'node:fs'
import { readdir } from 'node:fs/promises'
import { basename, dirname, join } from 'node:path'
import { StetError } from '../../document/errors.ts'

export const SIDE_FILE_ENDING = '.stet.json'
const DELETED_ENDING = '.deleted'

export const sideFileOf = (path: string): string => path + SIDE_FILE_ENDING
export const stateFolderOf = (path: string): string => join(dirname(path), '.stet', basename(path))
export const approvalsFileOf = (path: string): string => join(stateFolderOf(path), 'approvals.json')

/** Where the new bytes wait for their rename. While that file exists, the document does not have the change. */
export const pendingFileOf = (path: string, changeId: string): string => join(stateFolderOf(path), `${changeId}.tmp`)

/** Where a deleted document is kept for an undo. */
export const deletedFileOf = (path: string, changeId: string): string =>
  join(stateFolderOf(path), changeId + DELETED_ENDING)

const isRealFolder = (path: string): boolean => lstatSync(path, { throwIfNoEntry: false })?.isDirectory() === true

/** Nothing is read through a link in the folder's place. */
export function hasStateFolder(path: string): boolean {
  const folder = stateFolderOf(path)
  return isRealFolder(dirname(folder)) && isRealFolder(folder)
}

/** It must be a real folder: a link could lead writes out of the served folders. */
export function makeStateFolder(path: string): string {
  const folder = stateFolderOf(path)
  const root = dirname(folder)
  for (const step of [root, folder]) {
    const stats = lstatSync(step, { throwIfNoEntry: false })
    if (stats && !stats.isDirectory())
      throw new StetError('FORBIDDEN', `${basename(step)} in the state folder .stet is a link or a file. Remove it.`)
    if (stats) continue
    mkdirSync(step, { recursive: true })
    if (!lstatSync(join(root, '.gitignore'), { throwIfNoEntry: false })) writeFileSync(join(root, '.gitignore'), '*\n')
  }
  return folder
}

/** The paths in a folder that have a state folder, whether or not a document is there now. */
export async function pathsWithState(folder: string): Promise<string[]> {
  return (await readdir(join(folder, '.stet')).catch(() => [])).map((name) => join(folder, name))
}

export const hasDeletedCopy = (path: string): boolean =>
  hasStateFolder(path) && readdirSync(stateFolderOf(path)).some((name) => name.endsWith(DELETED_ENDING))
