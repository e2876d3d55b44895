import type { EditorView } from 'prosemirror-view'

/** The editors that scroll to each edit of a turn. */
export const followers = new WeakSet<EditorView>()

/** Until the signal ends it, or the person scrolls, types or clicks. */
export function followWhile(view: EditorView, signal: AbortSignal): void {
  const stop = (): void => void followers.delete(view)
  followers.add(view)
  for (const event of ['wheel', 'touchmove', 'keydown', 'pointerdown'])
    addEventListener(event, stop, { signal, passive: true })
  signal.addEventListener('abort', stop)
}
