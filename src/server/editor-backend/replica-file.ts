/** A page's Y.Doc on disk, in `.stet/NAME/`, so that after a restart the page finds the very items that it knows. */
import { createHash } from 'node:crypto'
import { lstatSync, readFileSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import * as z from 'zod'
import { Stamp, writeWhole } from '../../stores/file/disk.ts'
import { hasStateFolder, makeStateFolder, stateFolderOf } from '../../stores/file/state-folder.ts'

const SavedReplica = z.object({
  version: z.literal(1),
  /** The epochs that this state continues. */
  epochs: z.array(z.string()),
  /** Yjs updates, in base64: the state that the file had, and typing that was about to be saved under `key`. */
  state: z.string(),
  typed: z.string().optional(),
  key: z.string().optional(),
})
export type SavedReplica = Omit<z.output<typeof SavedReplica>, 'version'>

export class ReplicaFile {
  private readonly name: string

  constructor(
    private readonly path: string,
    field: string,
  ) {
    this.name = `page${field && `-${createHash('sha256').update(field).digest('hex').slice(0, 12)}`}.json`
  }

  /** It is only a cache: without it a new epoch begins, and pages carry their typing over. */
  read(): SavedReplica | undefined {
    const folder = stateFolderOf(this.path)
    try {
      return hasStateFolder(this.path) && lstatSync(join(folder, this.name)).isFile()
        ? SavedReplica.parse(JSON.parse(readFileSync(join(folder, this.name), 'utf8')))
        : undefined
    } catch {
      return undefined
    }
  }

  async write(saved: SavedReplica): Promise<void> {
    const file = join(makeStateFolder(this.path), this.name)
    await writeWhole(file, `${file}.${process.pid}`, JSON.stringify({ version: 1, ...saved }), Stamp.of(this.path))
  }

  forget(): void {
    if (hasStateFolder(this.path)) rmSync(join(stateFolderOf(this.path), this.name), { force: true })
  }
}
