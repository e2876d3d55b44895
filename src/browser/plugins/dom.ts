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

/** After the first click of a double click, the next item's button may stand in the same place. */
export const singleClick =
  (work: () => unknown) =>
  ({ detail }: MouseEvent): unknown =>
    detail > 1 || work()

export const button = (label: string, onclick: () => unknown, isMain = false): HTMLButtonElement =>
  h(
    'button',
    { type: 'button', class: isMain ? 'stet-button stet-main' : 'stet-button', onclick: singleClick(onclick) },
    label,
  )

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

export const isMod = (event: KeyboardEvent | MouseEvent): boolean =>
  /Mac|iP/.test(navigator.platform) ? event.metaKey : event.ctrlKey
export const isSend = (event: KeyboardEvent): boolean => event.key === 'Enter' && !event.shiftKey && !event.isComposing
export const prefersReducedMotion = (): boolean => matchMedia('(prefers-reduced-motion: reduce)').matches

/** Moves only what is out of place, since an element that is moved loses the focus. */
export function arrange(parent: HTMLElement, children: readonly HTMLElement[]): void {
  for (const child of [...parent.children]) if (!children.includes(child as HTMLElement)) child.remove()
  for (const [index, child] of children.entries())
    if (parent.children[index] !== child) parent.insertBefore(child, parent.children[index] ?? null)
}
