import { Selection } from 'prosemirror-state'
import type { EditorView } from 'prosemirror-view'
import { positionsIn } from '../../document/merging/alignment.ts'
import type { ActionEvent, Opened, Point, PointRange } from '../../server/editor-backend/protocol.d.ts'
import { openAssistant } from '../plugins/ask.ts'
import { questionView } from '../plugins/cards.ts'
import type { Client } from '../plugins/client.ts'
import { positionAt } from '../plugins/locations.ts'
import type { PageConnection } from './connection.ts'
import { confirmDialog, toast } from './dialogs.ts'

interface Outcome {
  /** In the first block that has changed. */
  start?: Point
  warnings?: string[]
  links?: string[]
  messages?: { message: string; row: string }[]
}

/** What the parts of the page share. */
export class PageContext {
  view!: EditorView

  constructor(
    readonly client: Client,
    readonly opened: Opened,
    readonly connection: PageConnection,
  ) {}

  get mayWrite(): boolean {
    return this.opened.may === 'write'
  }

  /** A position, or by default the selection, as Stet knows it. */
  locate(position?: number): PointRange {
    const { doc, selection } = this.view.state
    return this.connection.locate(doc, position === undefined ? selection : { from: position, to: position })
  }

  /** Puts the caret at the first text from a position on, and shows it. */
  goTo(position: number): void {
    const { state } = this.view
    this.view.focus()
    this.view.dispatch(state.tr.setSelection(Selection.near(state.doc.resolve(position))).scrollIntoView())
  }

  /** As `run`, for a command that makes a block. The caret goes into it. */
  async insert(command: object, at: (() => number) | null = null): Promise<void> {
    const [start, { base }] = [(await this.run(command, at))?.start, this.connection.sync]
    const position = start && positionAt(base, start)
    const inside = position === undefined ? undefined : Selection.near(base.resolve(position)).from
    if (inside !== undefined) this.goTo(positionsIn(base, this.view.state.doc)(inside))
  }

  /** An action whose failure is shown, and gives undefined. */
  act<T>(name: string, args: () => object): Promise<T | undefined> {
    return this.client.act<T>(name, args).catch((error: Error) => void toast(error.message))
  }

  /** Runs a command of Stet's on the block at `at`, or at the selection if that is null. Gives undefined if it failed. */
  async run(command: object, at?: (() => number) | null): Promise<Outcome | undefined> {
    const onEvent = async (event: ActionEvent): Promise<void> => {
      if (event.type !== 'question') return
      const approve = await confirmDialog('Please confirm', 'Continue', questionView(event.question))
      await this.client.send('answer', { id: event.id, approve }).catch((error: Error) => toast(error.message))
    }
    const range = (): PointRange | undefined => (at === undefined ? undefined : this.locate(at?.()))
    try {
      const outcome = await this.client.act<Outcome>('edit', () => ({ commands: [command], at: range() }), onEvent)
      const { warnings, links = [], messages = [] } = outcome
      if (warnings) toast(warnings.join(' '))
      for (const link of links) open(link, '_blank', 'noopener,noreferrer')
      const prompt = messages
        .map(({ message, row }) => `${message}\n\n"This page" is the database row ${row}.`)
        .join('\n\n')
      if (prompt && document.querySelector('.stet-ask .stet-busy'))
        toast('The assistant is busy, so it did not get the message.')
      else if (prompt) openAssistant(this.view, { prompt })
      return outcome
    } catch (error) {
      if ((error as Error).cause !== 'APPROVAL_DENIED') toast((error as Error).message)
      return undefined
    }
  }
}
