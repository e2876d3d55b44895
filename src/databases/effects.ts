import type { Draft } from '../commands/draft.ts'
import { StetError } from '../document/errors.ts'
import type { Hooks } from './hooks.d.ts'

/** What a button, a form or a new page does outside the document. It happens only if the change lands. */
export type Effect =
  | {
      readonly kind: 'page'
      readonly document: string
      readonly title: string
      readonly icon?: string | undefined
      readonly content: string
    }
  | { readonly kind: 'action' | 'notify'; readonly fields: object }
  | { readonly kind: 'submit'; readonly fields: { database: string; row: string; values: object } }

export const effectsOf = (draft: Draft): Effect[] => draft.effects as Effect[]

export function hookFor({ buttons, forms }: Hooks, kind: Effect['kind']): ((fields: never) => unknown) | undefined {
  const hook = { action: buttons?.onAction, notify: buttons?.onNotify, submit: forms?.onSubmit, page: undefined }[kind]
  return hook?.bind(kind === 'submit' ? forms : buttons)
}

export const lacksHooks = (hooks: Hooks, needed: 'buttons' | 'forms' | undefined): boolean =>
  needed !== undefined && !(needed === 'forms' ? hooks.forms?.onSubmit : hooks.buttons)

export const noHost = (what: string): StetError =>
  new StetError('COMMAND_UNAVAILABLE', `${what} needs an application's hooks, and this Stet runs without them.`, {
    reason: 'runtime',
  })

/** Refuses a button that would call a hook which the host does not have. */
export function assertHostListens(draft: Draft, hooks: Hooks): void {
  const unheard = effectsOf(draft).find(({ kind }) => (kind === 'action' || kind === 'notify') && !hookFor(hooks, kind))
  if (unheard) throw noHost(`A button's step "${unheard.kind}"`)
}
