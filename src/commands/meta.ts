/** Front matter. Each command works out the new values, and the text is changed as little as gives those. */
import * as z from 'zod'
import { rootOf } from '../document/blocks.ts'
import { quote } from '../document/errors.ts'
import { type Attrs, createNode, createText, isObject, sameValue, withChildren } from '../document/node.ts'
import { pathOfKey, valueAt, withValue } from '../document/values.ts'
import { defineCommand, invalid, updateLinks } from './command.ts'
import type { Draft } from './draft.ts'

let frontMatter: typeof import('../formats/front-matter/edit.ts')

const common = {
  needs: ['sourceBlock'],
  async load(): Promise<void> {
    frontMatter = await import('../formats/front-matter/edit.ts')
  },
} as const

function change(draft: Draft, edit: (values: Attrs) => unknown): void {
  const old = frontMatter.frontMatterOf(draft.doc)
  if (old === undefined && /^\{\s*"[^"]+"\s*:/.test(draft.doc.firstChild?.textContent ?? ''))
    throw invalid('op', 'The page begins with JSON front matter, and only YAML and TOML are edited. Use text.replace.')
  const before = frontMatter.valuesOf(old)
  const values = edit(before) as Attrs
  if (sameValue(before, values)) return
  const text = [createText(frontMatter.withValues(old ?? frontMatter.EMPTY_FRONT_MATTER, values))]
  const node =
    old === undefined ? createNode('textblock', { type: 'frontMatter' }, text) : withChildren(draft.doc.child(0), text)
  draft.replace({ parent: rootOf(draft.doc), from: 0, to: old === undefined ? 0 : 1 }, [node])
}

/** Throws if the key would have to go through a value that holds no keys. */
function pathIn(values: unknown, key: string, argument: string): (string | number)[] {
  const path = pathOfKey(values, key)
  const blocked = path.findIndex((step, n) => {
    const holder = valueAt(values, path.slice(0, n))
    return holder != null && !isObject(holder) && typeof step !== 'number'
  })
  if (blocked >= 0)
    throw invalid(
      argument,
      `${quote(path.slice(0, blocked).join('.'))} has a value with no keys, so ${quote(key)} would overwrite it.`,
    )
  return path
}

function merged(old: unknown, value: unknown): unknown {
  if (!isObject(old) || !isObject(value)) return value
  return Object.entries(value).reduce(
    (result: unknown, [key, one]) => withValue(result, [key], merged(valueAt(old, [key]), one)),
    old,
  )
}

const key = z.string().min(1).describe('A key, or a dotted path such as params.tags')
const items = z.array(z.unknown()).min(1)

/** One value in place of a list is a list of one, except that Jekyll, Hugo and Obsidian divide a line of tags. */
function listAt(values: Attrs, path: readonly (string | number)[]): unknown[] {
  const value = valueAt(values, path)
  if (isObject(value)) throw invalid('key', `${quote(path.join('.'))} has keys, and is no list.`)
  if (typeof value === 'string' && /^(?:tags|categories)$/.test(path.join()))
    return value.split(value.includes(',') ? /\s*,\s*/ : /\s+/).filter(Boolean)
  return value == null || value === '' ? [] : [value].flat()
}

const set = defineCommand({
  op: 'meta.set',
  inFolders: 'pages',
  help: 'Set values in the front matter, which is made if there is none. Its comments, order and quoting stay.',
  args: {
    values: z.record(z.string(), z.unknown()).describe('Merged with those it has; a key may be a dotted path'),
    updateLinks,
  },
  example: { values: { draft: false, 'params.owner': 'Harbour office' } },
  ...common,
  run(draft, args) {
    draft.updatesLinks ||= args.updateLinks === true
    const withOne = (values: unknown, [name, value]: [string, unknown]): unknown => {
      const path = pathIn(values, name, 'values')
      return withValue(values, path, merged(valueAt(values, path), value))
    }
    change(draft, (values) => Object.entries(args.values).reduce(withOne, values))
  },
})

const add = defineCommand({
  op: 'meta.add',
  inFolders: 'pages',
  help: 'Add items to a list in the front matter, unless it has them.',
  args: { key, items },
  example: { key: 'tags', items: ['ferry'] },
  ...common,
  run: (draft, args) =>
    change(draft, (values) => {
      const path = pathIn(values, args.key, 'key')
      const old = listAt(values, path)
      const isNew = (item: unknown, n: number): boolean =>
        ![...old, ...args.items.slice(0, n)].some((one) => sameValue(one, item))
      return args.items.some(isNew) ? withValue(values, path, [...old, ...args.items.filter(isNew)]) : values
    }),
})

const remove = defineCommand({
  op: 'meta.remove',
  inFolders: 'pages',
  help: 'Remove items from a list in the front matter or, without "items", the key.',
  args: { key, items: items.optional() },
  example: { key: 'tags', items: ['draft'] },
  ...common,
  run: (draft, args) =>
    change(draft, (values) => {
      const path = pathOfKey(values, args.key)
      if (valueAt(values, path) === undefined) return values
      if (!args.items) return withValue(values, path, undefined)
      const list = listAt(values, path).filter((one) => !args.items!.some((item) => sameValue(one, item)))
      return list.length === listAt(values, path).length ? values : withValue(values, path, list)
    }),
})

export const metaCommands = [set, add, remove]
