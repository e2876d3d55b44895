/** A page's Y.Doc on disk, in `.stet/NAME/`, so that after a restart the page finds the very items that it knows. */
import { createHash } from 'node:crypto'
import { lstatSync, readFileSync, renameSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import * as z from 'zod'
import { Stamp, writeDurably } from '../../stores/file/disk.ts'
import { isStateFolder, stateFolderOf, stateFolderPath } from '../../stores/file/journal.ts'
import { despiteSharing } from '../../stores/file/windows.ts'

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
    const folder = stateFolderPath(this.path)
    try {
      return isStateFolder(folder) && lstatSync(join(folder, this.name)).isFile()
        ? SavedReplica.parse(JSON.parse(readFileSync(join(folder, this.name), 'utf8')))
        : undefined
    } catch {
      return undefined
    }
  }

  async write(kept: SavedReplica): Promise<void> {
    const file = join(stateFolderOf(this.path), this.name)
    const pending = `${file}.${process.pid}`
    rmSync(pending, { force: true })
    await writeDurably(pending, [Buffer.from(JSON.stringify({ version: 1, ...kept }))], Stamp.of(this.path))
    await despiteSharing(() => renameSync(pending, file))
  }

  forget(): void {
    if (isStateFolder(stateFolderPath(this.path))) rmSync(join(stateFolderPath(this.path), this.name), { force: true })
  }
}
