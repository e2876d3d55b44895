/** Three people and two agents on one live document, over slow connections that break. The seed fixes every choice. */
import { setTimeout as sleep } from 'node:timers/promises'
import fc from 'fast-check'
import { expect, test } from 'vitest'
import { yXmlFragmentToProsemirrorJSON } from 'y-prosemirror'
import * as Y from 'yjs'
import { seeded as seededRuns } from '../support/arbitraries.ts'
import { doc, li, p, ul } from '../support/build.ts'
import { canonical } from '../support/patches.ts'
import { behindProxy, joinAsPeer, PROTOCOLS, sameState, seeded, startServer, until } from '../support/servers.ts'
import { liveAgent } from '../support/stet.ts'

const STEPS = 250
const LINES = 4

/** Each line has words that belong to one agent, and between brackets a place where each person can type. */
const line = (n) => `a${n}w0 b${n}w0 [] c${n}w0 {} d${n}w0 <> e${n}w0 f${n}w0`
const OWN_WORDS = ['ace', 'bdf']

function chooser(seed) {
  const numbers = fc.sample(fc.noBias(fc.nat()), { seed, numRuns: 5000 })
  let next = 0
  return (count) => numbers[next++ % numbers.length] % count
}

const textsOf = (fragment) => [...fragment.createTreeWalker((type) => type instanceof Y.XmlText)]
const plain = (text) =>
  text
    .toDelta()
    .map((stretch) => stretch.insert)
    .join('')

/** A person as an editor is one: a cursor that is a relative position, and keystrokes that are all different. */
function personAt(peer, index, choose) {
  const closing = ']}>'[index]
  const typed = Array.from({ length: LINES }, () => '')
  let [current, cursor, count] = [0, undefined, 0]
  const point = () => Y.createAbsolutePositionFromRelativePosition(cursor, peer.ydoc)
  const moveTo = (n) => {
    const text = textsOf(peer.fragment).filter((candidate) => plain(candidate).includes(closing))[n]
    current = n
    cursor = Y.createRelativePositionFromTypeIndex(text, plain(text).indexOf(closing))
    peer.awareness.setLocalState({ cursor: { anchor: cursor, head: cursor } })
  }
  moveTo(index)
  return {
    typed,
    characterAfterCursor: () => plain(point().type)[point().index],
    act() {
      if (choose(12) === 0) moveTo(choose(LINES))
      const { type, index: offset } = point()
      if (choose(6) === 0 && typed[current]) {
        type.delete(offset - 1, 1)
        typed[current] = typed[current].slice(0, -1)
      } else {
        const character = String.fromCharCode(0x4e00 + index * 2000 + count++)
        type.insert(offset, character)
        typed[current] += character
      }
    },
  }
}

/** Edits its own words in every way that leaves blocks in place, and adds and removes blocks of its own. */
async function work(agent, index, choose, isOver) {
  const failures = []
  let landed = 0
  for (let step = 1; !isOver(); step++) {
    const prefix = `${OWN_WORDS[index][choose(3)]}${choose(LINES)}w`
    const kind = choose(6)
    try {
      const page = await agent.read()
      const find = new RegExp(`${prefix}\\d+`).exec(page)[0]
      const target = await agent.id(find)
      const own = new RegExp(`\\[#(\\w+)\\] (?:- )?note${index}`).exec(page)?.[1]
      const commands = [
        { op: 'text.replace', find, replace: prefix + step, target },
        { op: 'text.replace', find, replace: `${prefix}${step} more` },
        { op: 'text.format', find, mark: 'bold', remove: choose(2) === 0 },
        { op: 'link.set', find, href: `/${step}` },
        { op: 'block.insert', target, content: `note${index} ${step}` },
        own ? { op: 'block.delete', target: own } : { op: 'text.insert', find, position: 'before', content: '*now* ' },
      ]
      await agent.run(commands[kind])
      landed++
    } catch (failure) {
      failures.push(failure.error ?? failure)
    }
    await sleep(choose(10))
  }
  return { landed, failures }
}

const runs = fc.sample(fc.nat(), seededRuns(2)).flatMap((seed) => PROTOCOLS.map((protocol) => ({ protocol, seed })))

test.each(runs)('$protocol, seed $seed', async ({ protocol, seed }) => {
  const server = await startServer(protocol)
  await seeded(server, doc(p(line(0)), p(line(1)), ul(li(line(2)), li(line(3)))))
  const proxies = await Promise.all(Array.from({ length: 5 }, () => behindProxy(server)))
  const peers = await Promise.all(proxies.slice(0, 3).map((proxy) => joinAsPeer(proxy)))
  const people = peers.map((peer, index) => personAt(peer, index, chooser(seed + index)))
  const agents = proxies.slice(3).map((proxy) => liveAgent(proxy))
  const [choose, delay] = [chooser(seed + 3), chooser(seed + 4)]
  for (const proxy of proxies) proxy.fate = () => delay(12)

  let isOver = false
  const working = agents.map((agent, index) => work(agent, index, chooser(seed + 5 + index), () => isOver))
  for (let step = 0; step < STEPS; step++) {
    people[choose(3)].act()
    if (choose(20) === 0) proxies[choose(5)].cut()
    await sleep(choose(20))
  }
  isOver = true
  const results = await Promise.all(working)
  await until(() => expect(peers.map((peer) => sameState(peer.ydoc, server.ydoc('doc')))).toEqual([true, true, true]))

  const expected = canonical(yXmlFragmentToProsemirrorJSON(server.ydoc('doc').getXmlFragment('default')))
  for (const peer of peers) expect(canonical(yXmlFragmentToProsemirrorJSON(peer.fragment))).toEqual(expected)
  const fresh = liveAgent(server)
  expect(canonical({ type: 'doc', content: await fresh.nodes() })).toEqual(expected)
  for (const agent of agents) await until(async () => expect(await agent.nodes()).toEqual(await fresh.nodes()))

  const text = await fresh.shown({ format: 'text' })
  const brackets = [/(?<=\[).*(?=\])/g, /(?<=\{).*(?=\})/g, /(?<=<).*(?=>)/g]
  expect(brackets.map((between) => text.match(between))).toEqual(people.map((person) => person.typed))
  expect(people.map((person) => person.characterAfterCursor())).toEqual([']', '}', '>'])
  // Only a broken connection may fail an edit.
  const isBrokenConnection = ({ code, retryable }) => code === 'STORE_FAILED' && retryable
  expect(results.flatMap(({ failures }) => failures).filter((failure) => !isBrokenConnection(failure))).toEqual([])
  expect(results[0].landed + results[1].landed).toBeGreaterThan(10)
})
