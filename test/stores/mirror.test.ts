import { expect, test, vi } from 'vitest'
import * as Y from 'yjs'
import { toJson } from '../../src/document/json.ts'
import { keyOf } from '../../src/document/node.ts'
import { Mirror } from '../../src/formats/yjs/mirror.ts'
import { doc, li, p, ul } from '../support/build.ts'
import { seed } from '../support/servers.ts'

test('a keystroke makes the mirror read one block, and only when it is next asked', () => {
  const fragment = new Y.Doc().getXmlFragment('default')
  seed(fragment, doc(...Array.from({ length: 500 }, (_, i) => p(`line ${i}`)), ul(li('one'), li('two'))))
  const mirror = new Mirror(fragment, { maxDepth: 100 }, {})
  const before = mirror.current().doc
  const [paragraph, item] = [fragment.get(7), fragment.get(500).get(1).get(0)]
  const reads = [vi.spyOn(Y.XmlFragment.prototype, 'toArray'), vi.spyOn(Y.XmlText.prototype, 'toDelta')]
  const counts = () => reads.map((spy) => spy.mock.calls.length)

  for (const block of [paragraph, item, paragraph]) block.get(0).insert(0, 'x')
  expect(counts()).toEqual([0, 0])
  const after = mirror.current().doc
  expect(counts()).toEqual([2, 2])
  vi.restoreAllMocks()

  expect(after.children.flatMap((child, i) => (child === before.child(i) ? [] : i))).toEqual([7, 500])
  expect(after.children.map(keyOf)).toEqual(before.children.map(keyOf))
  expect(toJson(after)).toEqual(toJson(new Mirror(fragment, { maxDepth: 100 }, {}).current().doc))
})
