type Child = Node | string | false | null | undefined

/** An element. Strings become text, never markup. `on…` sets a listener; anything else is an attribute. */
export function h<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  attrs: Record<string, unknown> = {},
  ...children: Child[]
): HTMLElementTagNameMap[Tag] {
  const element = document.createElement(tag)
  for (const [name, value] of Object.entries(attrs)) {
    if (typeof value === 'function') element.addEventListener(name.slice(2), value as EventListener)
    else if (value !== undefined && value !== null && value !== false)
      element.setAttribute(name, value === true ? '' : String(value))
  }
  fill(element, ...children)
  return element
}

export const fill = (element: Element, ...children: Child[]): void =>
  element.replaceChildren(...children.filter((child): child is Node | string => !!child))

export const button = (label: string, onclick: () => unknown, isMain = false): HTMLButtonElement =>
  h('button', { type: 'button', class: isMain ? 'stet-button stet-main' : 'stet-button', onclick }, label)

/** Text with `[-removed-]` and `{+inserted+}` parts. */
export const diffView = (text: string): HTMLElement =>
  h(
    'p',
    { class: 'stet-diff' },
    ...text
      .split(/(\[-.*?-\]|\{\+.*?\+\})/s)
      .map((part, i) => (i % 2 === 0 ? part : h(part[0] === '[' ? 'del' : 'ins', {}, part.slice(2, -2)))),
  )

export const timeView = (iso: string): HTMLElement | undefined =>
  Number.isNaN(Date.parse(iso))
    ? undefined
    : h(
        'time',
        { datetime: iso },
        new Date(iso).toLocaleString(undefined, { month: 'short', day: 'numeric', hour: 'numeric', minute: '2-digit' }),
      )

export const isMod = (event: KeyboardEvent): boolean =>
  /Mac|iP/.test(navigator.platform) ? event.metaKey : event.ctrlKey
export const isSend = (event: KeyboardEvent): boolean => event.key === 'Enter' && !event.shiftKey && !event.isComposing
export const prefersStillness = (): boolean => matchMedia('(prefers-reduced-motion: reduce)').matches
