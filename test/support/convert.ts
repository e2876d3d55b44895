import { readFileSync } from 'node:fs'
import { convert } from '../../src/engine/convert.ts'
import { Caller } from '../../src/engine/session/caller.ts'
import { Workspace } from '../../src/engine/workspace.ts'
import { folderWith } from './stet.ts'

/** Converts content through files with these endings, one after the other. */
export async function through(content, endings, options = {}) {
  const names = endings.map((ending, i) => `step${i}.${ending}`)
  const folder = folderWith({ [names[0]]: content })
  const caller = new Caller(new Workspace({ roots: [folder.root], ...options }), 'tester', '')
  const warnings = []
  for (const [i, name] of names.slice(1).entries())
    warnings.push(...(await convert(caller, { from: folder.path(names[i]), to: folder.path(name) })))
  const last = names.at(-1)
  return { warnings, text: folder.text(last), bytes: readFileSync(folder.path(last)), json: () => folder.json(last) }
}
