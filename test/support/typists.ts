/** People typing in pages, without a browser, and the runs of the simulation. */
import { rmSync, writeFileSync } from 'node:fs'
import { baseKeymap, chainCommands } from 'prosemirror-commands'
import { splitListItem } from 'prosemirror-schema-list'
import { EditorState, TextSelection } from 'prosemirror-state'
import { expect } from 'vitest'
import * as Y from 'yjs'
import { PageSync } from '../../src/browser/typing/page-sync.ts'
import { changeInto, selectionIn } from '../../src/browser/typing/steps.ts'
import { schemaFrom } from '../../src/server/editor-backend/page-schema.ts'

/** The `page.json` that Stet 0.1.0 left if it crashed during a save. */
export function crashedPage(state, type) {
  const ydoc = new Y.Doc()
  Y.applyUpdate(ydoc, state)
  const seen = Y.encodeStateVector(ydoc)
  type(ydoc.getXmlFragment('default'))
  const base64 = (bytes) => Buffer.from(bytes).toString('base64')
  return {
    version: 1,
    epochs: ['e'],
    state: base64(state),
    typed: base64(Y.encodeStateAsUpdate(ydoc, seen)),
    key: 'lost',
  }
}

export class Typist {
  constructor(update, send) {
    const show = (doc) => {
      const { state } = this
      this.state =
        doc.type.schema === state.schema
          ? state.apply(changeInto(state, doc))
          : EditorState.create({ doc, selection: selectionIn(doc, state) })
    }
    this.sync = new PageSync({ doc: () => this.state.doc, schemaFor: (spec) => schemaFrom(spec), show, send }, update)
    this.state = EditorState.create({ doc: this.sync.first })
  }

  apply = (transaction) => {
    this.state = this.state.apply(transaction)
  }

  goAfter(words) {
    const { doc, tr } = this.state
    doc.descendants((node, position) => {
      if (node.text?.includes(words))
        tr.setSelection(TextSelection.create(doc, position + node.text.indexOf(words) + words.length))
    })
    this.apply(tr)
  }

  type(keys) {
    const enter = chainCommands(splitListItem(this.state.schema.nodes.c_listItem), baseKeymap.Enter)
    for (const key of keys) key === '\n' ? enter(this.state, this.apply) : this.apply(this.state.tr.insertText(key))
  }
}

export const MEETING = '# Plan\n\nWe meet on Monday. Bring the red folder.\n\n- milk\n- tea\n\nThe hall opens at six.\n'
const PLACES = ['Monday.', 'We meet', 'folder.', 'milk', 'tea', 'The hall', 'Plan']
/** Each typist has a script of their own, by which their letters are found again. They repeat themselves, as people do. */
const WORDS = [
  ['και', 'το', 'νερο', 'ενα', 'ναι'],
  ['и', 'дом', 'да', 'вода', 'мама'],
]
const SCRIPTS = [/\p{Script=Greek}+/gu, /\p{Script=Cyrillic}+/gu]

/** What happens in one run. The same seed gives the same events. */
export function runFor(seed, length) {
  let state = seed * 2654435761 + 1
  const random = (count) => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0
    return Math.floor((state / 2 ** 32) * count)
  }
  const pick = (items) => items[random(items.length)]
  const first = pick(PLACES)
  const places = [first, pick(PLACES.filter((place) => place !== first))]
  const hasMoves = seed % 2 === 0
  const [due, typed, events] = [[[], []], ['', ''], []]
  const others = ['swap', 'insert', 'outside', 'heading', 'restart', 'forget', ...(hasMoves ? ['move', 'move'] : [])]
  for (let step = 0; step < length; step++) {
    const [who, chance] = [random(2), random(100)]
    if (chance < 55) {
      if (due[who].length === 0) due[who].push(pick([' ', ' ', '\n']), ...pick(WORDS[who]))
      events.push({ kind: 'key', who, key: due[who].shift() })
      typed[who] += events.at(-1).key
    } else if (chance < 90) events.push({ kind: 'network', who, saves: random(4) > 0, isLost: random(10) === 0 })
    else events.push({ kind: pick(others), choice: random(1000) })
  }
  return { places, events, typed, hasMoves }
}

/** What an agent or another program does. An agent's edit may be refused, as when its words are gone. */
export async function interfere({ kind, choice }, { agent, folder, name }) {
  const { blocks } = await agent.read({ format: 'json' })
  const [block, other] = [choice, choice >> 3].map((n) => blocks[n % blocks.length])
  const run = (command) => agent.run(command).catch(() => {})
  const swapped = (text) => text.replace(/\b(?:six|ten)\b/, (word) => (word === 'six' ? 'ten' : 'six'))
  const isRed = folder.text(name).includes('red')
  if (kind === 'swap') await run({ op: 'text.replace', find: isRed ? 'red' : 'BLUE', replace: isRed ? 'BLUE' : 'red' })
  if (kind === 'insert') await run({ op: 'block.insert', target: block.id, content: `Note ${choice}.` })
  if (kind === 'move' && block !== other) await run({ op: 'block.move', target: block.id, to: other.id })
  if (kind === 'outside') writeFileSync(folder.path(name), swapped(folder.text(name)))
  if (kind === 'heading' && name.endsWith('.md'))
    folder.write(
      folder.text(name).replace(/^(?:## )?We/m, (old) => (old === 'We' ? '## We' : 'We')),
      name,
    )
  else if (kind === 'heading' && block.node.type === 'paragraph')
    await run({ op: 'block.set', target: block.id, type: 'heading' })
}

export const forget = (folder) => rmSync(folder.path('.stet'), { recursive: true, force: true })

/** Every character is there once, and in its word. Unless blocks have been moved, the words are in their order too. */
export function expectTyping(text, { typed, hasMoves }) {
  const arranged = (words) => (hasMoves ? (words ?? []).toSorted() : (words ?? []))
  for (const [who, script] of SCRIPTS.entries())
    expect(arranged(text.match(script)), text).toEqual(arranged(typed[who].match(script)))
  expect(
    text
      .match(/meet|Monday|Bring|folder|milk|tea|hall|opens|Plan/g)
      .sort()
      .join(),
    text,
  ).toBe('Bring,Monday,Plan,folder,hall,meet,milk,opens,tea')
}
