import { existsSync } from 'node:fs'
import { fileURLToPath } from 'node:url'
import * as z from 'zod'
import type { Folders } from '../../stores/file/folders.ts'

const Answer = z.object({ roots: z.array(z.object({ uri: z.string() })) }).catch({ roots: [] })

function pathsOf({ uri }: { uri: string }): string[] {
  try {
    return [fileURLToPath(uri)].filter((path) => existsSync(path))
  } catch {
    return []
  }
}

/** The folders that the client has open, for a Stet that was given none. */
export class ClientRoots {
  isUnasked = true

  constructor(private readonly folders: Folders) {}

  get areNone(): boolean {
    return this.folders.roots.length === 0
  }

  /** Serves those in the client's answer that are on this machine, in place of the ones before. */
  take(answer: unknown): void {
    this.isUnasked = false
    this.folders.serve(Answer.parse(answer).roots.flatMap(pathsOf))
  }
}
