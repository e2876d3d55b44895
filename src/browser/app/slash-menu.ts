/** A slash in an empty paragraph offers the kinds of block. */
import { type EditorState, Plugin } from 'prosemirror-state'
import type { EditorView } from 'prosemirror-view'
import { fill, h } from '../plugins/dom.ts'
import type { PageContext } from './context.ts'
import { INSERTS, type Insert } from './inserts.ts'
import { sortOf, specOf } from './look.ts'

function choicesIn(state: EditorState): [string, Insert][] {
  const { $from, empty } = state.selection
  const [, query] =
    (empty && sortOf(specOf($from.parent)) === 'paragraph' && /^\/([\w -]*)$/.exec($from.parent.textContent)) || []
  if (query === undefined) return []
  const isNamed = (name: string): boolean => ` ${name}`.toLowerCase().includes(` ${query.toLowerCase()}`)
  return Object.entries(INSERTS).filter(([name, { isPossible }]) => isNamed(name) && isPossible(state))
}

export function slashMenu(context: PageContext): Plugin {
  const menu = h('ul', { id: 'slash', class: 'stet', role: 'listbox', 'aria-label': 'Insert', tabindex: 0 })
  let [isOpen, chosen, choices] = [false, 0, [] as [string, Insert][]]
  const choose = ({ state, dispatch }: EditorView, index: number): void => {
    const [{ $from }, [, insert]] = [state.selection, choices[index]!]
    dispatch(state.tr.delete($from.start(), $from.end()))
    insert.run(context)
  }
  const draw = (view: EditorView): void => {
    choices = isOpen ? choicesIn(view.state) : []
    isOpen = choices.length > 0
    chosen = Math.min(chosen, Math.max(0, choices.length - 1))
    if (!isOpen) {
      view.dom.removeAttribute('aria-activedescendant')
      return void menu.remove()
    }
    const option = ([name]: [string, Insert], index: number): HTMLElement => {
      const onmousedown = (event: Event): void => {
        event.preventDefault()
        choose(view, index)
      }
      return h(
        'li',
        { id: `slash${index}`, role: 'option', 'aria-selected': String(index === chosen), onmousedown },
        name,
      )
    }
    fill(menu, ...choices.map(option))
    document.body.append(menu)
    const { left, top, bottom } = view.coordsAtPos(view.state.selection.$from.start())
    const fitsBelow = bottom + menu.offsetHeight + 8 < innerHeight
    Object.assign(menu.style, {
      left: `${left}px`,
      top: `${scrollY + (fitsBelow ? bottom + 6 : top - menu.offsetHeight - 6)}px`,
    })
    view.dom.setAttribute('aria-activedescendant', `slash${chosen}`)
    menu.children[chosen]!.scrollIntoView({ block: 'nearest' })
  }
  const close = (view: EditorView): void => {
    isOpen = false
    draw(view)
  }
  return new Plugin({
    view: () => ({ update: (view) => isOpen && draw(view), destroy: () => menu.remove() }),
    props: {
      handleTextInput({ state }, _from, _to, text) {
        if (text === '/' && state.selection.$from.parent.childCount === 0) [isOpen, chosen] = [true, 0]
      },
      handleKeyDown(view, { key }) {
        const step = { ArrowDown: 1, ArrowUp: choices.length - 1 }[key]
        if (!isOpen || !(step !== undefined || key === 'Escape' || key === 'Enter')) return false
        if (key === 'Enter') choose(view, chosen)
        else if (key === 'Escape') isOpen = false
        else chosen = (chosen + step!) % choices.length
        draw(view)
        return true
      },
      handleDOMEvents: { blur: close },
    },
  })
}
