/** Sets the checker up for some documents, with what their folder and their project show about words. */
import { dirname } from 'node:path'
import { LRUCache } from 'lru-cache'
import type { Node } from 'prosemirror-model'
import { formatOf } from '../../formats/list.ts'
import { Checker } from '../../review/checker/checker.ts'
import { Project } from '../../review/checker/project.ts'
import { type Counts, termsIn, type Vocabulary, vocabularyOf } from '../../review/checker/vocabulary.ts'
import { Stamp } from '../../stores/file/disk.ts'
import { eachDocument } from '../each-document.ts'
import type { Call } from '../session/call.ts'
import type { Workspace } from '../workspace.ts'

export { proseIn, vocabularyOf } from '../../review/checker/vocabulary.ts'

/** One document is checked with the words of at most this many files around it. */
const NEIGHBOURS = 200

/** By a file's path: a vocabulary for each document in it. */
const known = new LRUCache<string, { stamp: Stamp; vocabularies: Vocabulary[] }>({
  maxSize: 64 * 2 ** 20,
  sizeCalculation: ({ stamp }) => Number(stamp.stats.size) + 1,
})

export function projectOf({ files, options }: Workspace): Project {
  return new Project(
    [...files.folders.roots.map(({ base }) => base), ...(options.projectFolders ?? [])],
    options.projectFiles ?? {},
  )
}

/** Files that cannot be read are left out. `onRead` lets slow work on each begin early. */
export async function learn(
  call: Call,
  names: readonly string[],
  onRead?: (vocabulary: Vocabulary) => void,
): Promise<Map<string, Vocabulary[]>> {
  const learnt = new Map<string, Vocabulary[]>()
  for (const name of names) {
    await call.pause()
    const path = call.caller.workspace.files.folders.pathOfListed(name)
    const [stamp, cached] = [Stamp.of(path), known.get(path)]
    const isCurrent = cached?.stamp.isReliable && cached.stamp.equals(stamp)
    const vocabularies = isCurrent ? cached.vocabularies : []
    const visit = async (document: { read(): Promise<{ doc: Node }> }): Promise<boolean> =>
      vocabularies.push(vocabularyOf((await document.read()).doc)) > 0
    const problems = isCurrent ? [] : await eachDocument(call.quietly(), [name], { visit })
    if (stamp && problems.length === 0) known.set(path, { stamp, vocabularies })
    // Most JSON files in a project are no documents, which is not worth a warning.
    for (const problem of onRead && !name.endsWith('.json') ? problems : []) call.caller.warn(problem)
    if (onRead) vocabularies.forEach(onRead)
    learnt.set(name, vocabularies)
  }
  return learnt
}

/** The other pages in a file's folder and below. */
export async function neighboursOf({ caller }: Call, document: string): Promise<string[]> {
  const path = caller.scope.own ? undefined : caller.workspace.pathOf(document)
  const { roots } = caller.workspace.files.folders
  if (!path || roots.some((root) => root.path === path)) return []
  const own = caller.workspace.files.nameOf(path)
  const names = (await caller.expand(dirname(path))) ?? []
  return names.filter((name) => name !== own && formatOf(name)?.isPage).slice(0, NEIGHBOURS)
}

/** `checked` are the documents to check, and `others` and the files' `names` only show which words are in use. */
export function checkerFor(
  { caller }: Call,
  checked: readonly Vocabulary[],
  others: readonly Vocabulary[],
  names: readonly string[],
): Checker {
  const { harper, options } = caller.workspace
  const [project, counts]: [Project, Counts] = [projectOf(caller.workspace), new Map()]
  for (const vocabulary of [...checked, ...others])
    for (const [key, count] of vocabulary.counts) counts.set(key, (counts.get(key) ?? 0) + count)
  for (const term of termsIn(names.join(' '))) counts.set(`\`${term}`, 1)
  const style = project.style()
  const words = new Set(
    [...(options.knownWords ?? []), ...project.words(caller.warn), ...(style?.words ?? [])].map((word) =>
      word.toLowerCase(),
    ),
  )
  const settings = { harper, dialect: options.dialect, words, style, silenced: project.silenced() }
  return new Checker(
    settings,
    counts,
    checked.flatMap(({ blocks }) => blocks),
  )
}
