import { readdirSync, readFileSync } from 'node:fs'
import { dirname, join, sep } from 'node:path'
import { expect, test } from 'vitest'
import { PROJECT } from './support/stet.ts'

/** Each room may import from itself and from those before it. */
const ROOMS = [
  'document',
  'formats',
  'commands',
  'review',
  'stores',
  'engine',
  'tools',
  'agent',
  'mcp',
  'rest',
  'editor',
  'page',
  'web',
  'http',
  'cli',
]
const WITHOUT_IO = ['document', 'formats', 'commands']

function breaches(file, source) {
  const room = file.split(sep)[0]
  const specifiers = [...source.matchAll(/(?:from|import)\s*\(?'([^']+)'/g)].map((match) => match[1])
  const isBreach = (specifier) => {
    if (specifier.startsWith('@modelcontextprotocol/')) return room !== 'mcp'
    if (specifier.startsWith('node:')) return WITHOUT_IO.includes(room) && specifier !== 'node:buffer'
    return (
      specifier.startsWith('.') && ROOMS.indexOf(join(dirname(file), specifier).split(sep)[0]) > ROOMS.indexOf(room)
    )
  }
  return specifiers.filter(isBreach).map((specifier) => `${file} imports ${specifier}`)
}

test('imports point one way, the core does no I/O, and only mcp/ knows the SDK', () => {
  const src = join(PROJECT, 'src')
  expect(readdirSync(src).sort()).toEqual(ROOMS.toSorted())
  const files = readdirSync(src, { recursive: true }).filter((file) => file.endsWith('.ts'))
  expect(files.flatMap((file) => breaches(file, readFileSync(join(src, file), 'utf8')))).toEqual([])
})

test('the check catches each kind of breach', () => {
  const source =
    "import a from '../engine/a.ts'\nimport 'node:fs'\nawait import('@modelcontextprotocol/sdk')\nimport b from '../document/b.ts'"
  expect(breaches(join('formats', 'x.ts'), source)).toHaveLength(3)
})
