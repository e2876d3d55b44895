/**
 * What people have selected in a file that a page has open, for Stets in other processes. It is kept in the user's home
 * folder, since looking at a document must write nothing beside it, and MCP clients pass on no other common place.
 */
import { createHash } from 'node:crypto'
import { mkdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs'
import { homedir } from 'node:os'
import { dirname, join } from 'node:path'
import type { Node } from 'prosemirror-model'
import { blockAt, positionIn } from '../../document/blocks.ts'
import { BlockIds } from '../../document/ids.ts'
import { isContainer } from '../../document/node.ts'
import { anchorOf, locate } from '../../document/patch/anchor.ts'
import type { Anchor } from '../../document/patch/patch.ts'
import type { Selection } from '../store.ts'
import { despiteSharing } from './windows.ts'

const VERSION = 1
type End = { block: Anchor; offset: number }

function endAt(doc: Node, position: number): End {
  const $position = doc.resolve(position)
  const path: number[] = []
  while (path.length < $position.depth && isContainer($position.node(path.length)))
    path.push($position.index(path.length))
  return { block: anchorOf(blockAt(doc, path)!, BlockIds.of(doc)), offset: position - $position.start(path.length) }
}

function positionOf(doc: Node, { block: anchor, offset }: End): number | undefined {
  const block = locate(doc, anchor)?.block
  return block && positionIn(block, 0) + Math.min(offset, block.node.content.size)
}

export class SharedSelections {
  private readonly file: string
  private last = '[]'

  constructor(path: string, field: string) {
    this.file = join(
      homedir(),
      '.stet',
      'selections',
      `${createHash('sha256').update(`${path}\0${field}`).digest('hex').slice(0, 32)}.json`,
    )
  }

  /** The page works without this, so a home folder that cannot be written is no failure. */
  share(selections: readonly Selection[], doc: Node): void {
    const people = selections.map(({ from, to, ...rest }) => ({ ...rest, from: endAt(doc, from), to: endAt(doc, to) }))
    if (JSON.stringify(people) === this.last) return
    this.last = JSON.stringify(people)
    try {
      mkdirSync(dirname(this.file), { recursive: true, mode: 0o700 })
      if (people.length === 0) return void rmSync(this.file, { force: true })
      writeFileSync(`${this.file}.${process.pid}`, JSON.stringify({ version: VERSION, pid: process.pid, people }), {
        mode: 0o600,
      })
      despiteSharing(() => renameSync(`${this.file}.${process.pid}`, this.file)).catch(() => {})
    } catch {}
  }

  /** Undefined unless a Stet that is still running has shared some. */
  read(doc: Node): Selection[] | undefined {
    try {
      const { version, pid, people } = JSON.parse(readFileSync(this.file, 'utf8'))
      process.kill(pid, 0)
      if (version !== VERSION) return undefined
      return people.flatMap((person: Omit<Selection, 'from' | 'to'> & { from: End; to: End }) => {
        const [from, to] = [positionOf(doc, person.from), positionOf(doc, person.to)]
        return from === undefined || to === undefined || from > to ? [] : { ...person, from, to }
      })
    } catch {
      return undefined
    }
  }
}
