import type { EditorView } from 'prosemirror-view'
import type { ActionEvent, Opened, Point } from '../../server/editor-backend/protocol.d.ts'
import { openAssistant } from '../plugins/ask.ts'
import type { Client } from '../plugins/client.ts'
import { h } from '../plugins/dom.ts'
import { selectionIn } from '../plugins/locations.ts'
import { confirmDialog, toast } from './dialogs.ts'

interface Outcome {
  warnings?: string[]
  links?: string[]
  messages?: { message: string; row: string }[]
}

/** What the parts of the page share. The view is made anew when the schema widens. */
export class PageContext {
  view!: EditorView

  constructor(
    readonly client: Client,
    readonly opened: Opened,
  ) {}

  get mayWrite(): boolean {
    return this.opened.may === 'write'
  }

  /** Runs a command of Stet's on the block at `at`, or at the selection if that is null. Gives whether it worked. */
  async run(command: object, at?: (() => Point) | null): Promise<boolean> {
    const onEvent = async (event: ActionEvent): Promise<void> => {
      if (event.type !== 'question') return
      const approve = await confirmDialog('Please confirm', 'Continue', h('p', {}, event.question))
      await this.client.send('answer', { id: event.id, approve }).catch((error: Error) => toast(error.message))
    }
    const range = (): object | undefined =>
      at ? { from: at(), to: at() } : at === null ? selectionIn(this.view.state) : undefined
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
      return true
    } catch (error) {
      if ((error as Error).cause !== 'APPROVAL_DENIED') toast((error as Error).message)
      return false
    }
  }
}
