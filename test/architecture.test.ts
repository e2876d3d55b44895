import { readdirSync, readFileSync } from 'node:fs'
import { posix } from 'node:path'
import { expect, test } from 'vitest'
import { PROJECT } from './support/stet.ts'

/** Each folder may import from itself and from those before it. */
const FOLDERS = [
  'document',
  'formats',
  'links',
  'commands',
  'databases',
  'review',
  'stores',
  'engine',
  'tools',
  'library',
  'server',
  'browser',
  'cli',
]
const WITHOUT_IO = FOLDERS.slice(0, 5)

const specifiersIn = (source) => [...source.matchAll(/(?:from|import)\s*\(?'([^']+)'/g)].map((match) => match[1])
const targetOf = (file, specifier) => posix.join(posix.dirname(file), specifier)
const rankOf = (file) => FOLDERS.indexOf(file.split('/')[0])

function breaches([file, source]) {
  const isBreach = (specifier) => {
    if (specifier.startsWith('@modelcontextprotocol/')) return !/^(?:server\/mcp|browser\/chat)\//.test(file)
    if (specifier.startsWith('node:'))
      return WITHOUT_IO.includes(file.split('/')[0]) && !['node:buffer', 'node:path', 'node:zlib'].includes(specifier)
    return specifier.startsWith('.') && rankOf(targetOf(file, specifier)) > rankOf(file)
  }
  return specifiersIn(source)
    .filter(isBreach)
    .map((specifier) => `${file} imports ${specifier}`)
}

/** Imports of types and lazy imports count too: a reader has to follow them all the same. */
function circles(sources) {
  const [found, visited] = [[], new Set()]
  const visit = (file, trail) => {
    if (trail.includes(file)) found.push([...trail.slice(trail.indexOf(file)), file].join(' > '))
    if (visited.has(file) || !sources.has(file)) return
    visited.add(file)
    for (const specifier of specifiersIn(sources.get(file))) visit(targetOf(file, specifier), [...trail, file])
  }
  for (const file of sources.keys()) visit(file, [])
  return found
}

const sources = new Map(
  readdirSync(`${PROJECT}/src`, { recursive: true })
    .filter((file) => file.endsWith('.ts'))
    .map((file) => [file.replaceAll('\\', '/'), readFileSync(`${PROJECT}/src/${file}`, 'utf8')]),
)

test('imports point one way, the core does no I/O, and only server/mcp and the chat view know the SDK', () => {
  expect(readdirSync(`${PROJECT}/src`).sort()).toEqual(FOLDERS.toSorted())
  expect([...sources].flatMap(breaches)).toEqual([])
})

test('no file imports itself, through others or directly', () => expect(circles(sources)).toEqual([]))

test('the checks catch each kind of fault', () => {
  const source =
    "import a from '../engine/a.ts'\nimport 'node:fs'\nawait import('@modelcontextprotocol/sdk')\nimport b from '../document/b.ts'"
  expect(breaches(['formats/x.ts', source])).toHaveLength(3)
  const circle = {
    'a.ts': "import './b/b.ts'",
    'b/b.ts': "import type { C } from '../c.ts'",
    'c.ts': "import('./a.ts')",
  }
  expect(circles(new Map(Object.entries(circle)))).toEqual(['a.ts > b/b.ts > c.ts > a.ts'])
})
