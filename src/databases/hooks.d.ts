/** The hooks of an application that embeds Stet. `database` and `row` are the ids that those keep for life. */

interface Who {
  document: string
  user: string
  /** Absent for a person's own act. */
  agent?: string | undefined
}

export interface RowEvent extends Who {
  database: string
  row: string
  /** By property name. */
  values: Record<string, unknown>
  /** The names of the properties whose values have changed. */
  changed: string[]
  /** The row before it. */
  after: string | null
}

export interface PageEvent extends Who {
  /** The sub-document. */
  page: string
  title: string
  icon: string | null
}

/** Each but `canComment` is called after the write, and may return a promise. */
export interface Hooks {
  adapter?: { [Name in 'createRow' | 'updateRow' | 'moveRow' | 'deleteRow']?: (event: RowEvent) => unknown }
  automations?: { onTrigger?: (event: RowEvent & { trigger: 'rowAdded' | 'propertyEdited' }) => unknown }
  /** Gives the value of a property that has an `autofill` prompt, or undefined to leave it. */
  autofill?: (event: RowEvent & { property: string; prompt: string }) => unknown
  /** Makes `database.pressButton` available. */
  buttons?: {
    onAction?: (step: { name: string; data?: Record<string, unknown> }) => unknown
    onNotify?: (step: { recipients: string[]; message: string }) => unknown
  }
  /** Enables public links, anonymous answers and access to answers; and with `onSubmit`, `database.submitForm`. */
  forms?: { onSubmit?: (event: Omit<RowEvent, 'changed' | 'after'>) => unknown }
  pages?: { [Name in 'create' | 'rename' | 'setIcon']?: (event: PageEvent) => unknown }
  /** Only `true` allows. */
  canComment?: (who: { document: string; user: string }) => boolean | Promise<boolean>
}
