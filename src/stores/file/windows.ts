/** Where Windows differs, by Microsoft's "Naming Files, Paths, and Namespaces" and MoveFileEx. */
import { win32 } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'

const DEVICE = /^(?:con|prn|aux|nul|(?:com|lpt)[\d¹²³]|con(?:in|out)\$) *(?:\.|$)/i

/**
 * Why Windows would take this absolute path for something else than a file under one of the roots. It is judged by its
 * text alone, since merely looking at a path on another machine sends the user's credentials there.
 */
export function windowsProblem(path: string, roots: readonly string[]): string | undefined {
  const { root } = win32.parse(path)
  const isSameVolume = (other: string): boolean => win32.parse(other).root.toLowerCase() === root.toLowerCase()
  if (root.startsWith('\\\\') && !roots.some(isSameVolume)) return 'it is on another machine, or a device'
  const names = path.slice(root.length).split('\\')
  if (names.some((name) => DEVICE.test(name))) return 'Windows reserves that name for a device'
  if (names.some((name) => /[. ]$/.test(name))) return 'Windows drops a dot or a space at the end of a name'
  return names.some((name) => name.includes(':')) ? 'a colon names a hidden stream of a file' : undefined
}

const PAUSES_MS = [10, 30, 100, 300, 600, 1000]

/** A virus scanner or an indexer that has a file open makes a rename over it fail for a moment. */
export async function despiteSharing<T>(attempt: () => T, platform: string = process.platform): Promise<T> {
  for (const pause of platform === 'win32' ? PAUSES_MS : []) {
    try {
      return attempt()
    } catch (error) {
      if (!['EPERM', 'EACCES', 'EBUSY'].includes((error as NodeJS.ErrnoException).code!)) throw error
    }
    await sleep(pause)
  }
  return attempt()
}
