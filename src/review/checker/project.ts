/** What a project's own files say: its words, its house style, and the findings that it has silenced. */
import { appendFileSync, existsSync, readdirSync, readFileSync, statSync } from 'node:fs'
import { dirname, join, resolve } from 'node:path'
import { parse as parseJsonc } from 'jsonc-parser'
import { parse as parseYaml } from 'yaml'
import * as z from 'zod'
import { orRefusal, StetError } from '../../document/errors.ts'
import { HouseStyle } from './house-style.ts'

const [WORDS_FILE, STYLE_FILE, SILENCED_FILE] = ['stet-words.txt', 'stet-style.yml', 'stet-silenced.txt']
const SILENCED_HEADER = '# Findings that Stet does not report. Version 1. Delete a line to see its finding again.\n'
const CSPELL_FILE = /^\.?cspell(?:\.config)?\.(?:jsonc?|ya?ml)$/i

const strings = z.array(z.string()).catch([])
const Cspell = z.object({
  words: strings,
  ignoreWords: strings,
  dictionaryDefinitions: z.array(z.object({ path: z.string().catch('') })).catch([]),
})

const isFile = (path: string): boolean => statSync(path, { throwIfNoEntry: false })?.isFile() === true
const namesIn = (folder: string): string[] => (existsSync(folder) && !isFile(folder) ? readdirSync(folder) : [])
const listed = (text: string): string[] => text.replace(/#.*/g, '').split(/\s+/)

function read<T>(path: string, understand: (text: string) => T): T {
  try {
    return understand(new TextDecoder('utf-8', { fatal: true }).decode(readFileSync(path)))
  } catch (error) {
    throw new StetError('INVALID_ARGUMENT', `Cannot use ${path}. ${(error as Error).message}`)
  }
}
const listAt = (path: string): string[] => (isFile(path) ? read(path, listed) : [])

function cspellWords(folder: string): string[] {
  const paths = [folder, join(folder, '.vscode'), join(folder, '.config')].flatMap((one) =>
    namesIn(one).flatMap((name) => (CSPELL_FILE.test(name) ? join(one, name) : [])),
  )
  const editor = join(folder, '.vscode/settings.json')
  return [
    ...strings.parse(isFile(editor) && read(editor, parseJsonc)?.['cSpell.words']),
    ...paths.flatMap((path) => {
      const config = read(path, (text) => Cspell.parse((/ml$/.test(path) ? parseYaml(text) : parseJsonc(text)) ?? {}))
      const lists = config.dictionaryDefinitions.filter((one) => !/\.(?:gz|trie)$/.test(one.path))
      return [
        ...config.words,
        ...config.ignoreWords,
        ...lists.flatMap((one) => listAt(resolve(dirname(path), one.path))),
      ]
    }),
  ]
}

/** Vale's entries are patterns. Those that only allow either case or a plural are understood. */
function valeWords(folder: string): string[] {
  const settings = ['.vale.ini', '_vale.ini'].map((name) => join(folder, name)).find(isFile)
  const styles = settings && read(settings, (text) => /^\s*StylesPath\s*=\s*"?(.*?)"?\s*$/m.exec(text)?.[1])
  return (styles ? ['config/vocabularies', 'Vocab'] : [])
    .map((name) => resolve(folder, styles!, name))
    .flatMap((home) =>
      namesIn(home).flatMap((name) => (isFile(join(home, name)) ? [] : listAt(join(home, name, 'accept.txt')))),
    )
    .map((entry) => entry.replace(/\(\?i\)|\\b/g, '').replace(/\[(\w)\w\]/g, '$1'))
    .flatMap((entry) => [entry.replace(/\w\?/g, ''), entry.replaceAll('?', '')])
}

/** The folder, and those around it up to the top of its repository. */
function withParents(folder: string): string[] {
  const all = [folder]
  for (let at = folder; !existsSync(join(at, '.git')); at = dirname(at)) {
    if (dirname(at) === at) return [folder]
    all.push(dirname(at))
  }
  return all
}

function append(path: string, line: string, header = ''): void {
  const lead = !isFile(path) ? header : /[^\n]$/.test(readFileSync(path, 'utf8')) ? '\n' : ''
  appendFileSync(path, `${lead}${line}\n`)
}

export interface ProjectFiles {
  readonly words?: string | undefined
  readonly style?: string | undefined
}

/** It reads the files each time that it is asked, so an edit to them counts at once. */
export class Project {
  private readonly folders: string[]

  /** `folders` are those that are served, and any others to look in. */
  constructor(
    folders: readonly string[],
    private readonly given: ProjectFiles,
  ) {
    this.folders = [...new Set(folders.flatMap(withParents))]
  }

  private pathsOf(name: string): string[] {
    return this.folders.map((folder) => join(folder, name))
  }

  /** The first that exists, or else where one would be made. */
  private pathOf(name: string): string {
    return this.pathsOf(name).find(isFile) ?? this.pathsOf(name)[0] ?? name
  }

  /** Another tool's list that cannot be read is passed over with a warning. */
  words(warn: (message: string) => void): string[] {
    const others = this.folders.flatMap((folder) =>
      [cspellWords, valeWords].flatMap((wordsIn) => {
        const words = orRefusal(() => wordsIn(folder))
        if (words instanceof StetError) warn(words.message)
        return words instanceof StetError ? [] : words
      }),
    )
    return [
      ...(this.given.words ? read(this.given.words, listed) : this.pathsOf(WORDS_FILE).flatMap(listAt)),
      ...others,
    ]
  }

  style(): HouseStyle | undefined {
    const path = this.given.style ?? this.pathsOf(STYLE_FILE).find(isFile)
    return path === undefined ? undefined : read(path, (text) => new HouseStyle(text))
  }

  silenced(): Set<string> {
    return new Set(this.pathsOf(SILENCED_FILE).flatMap(listAt))
  }

  addWord(word: string): void {
    if (!/^[^\s#\p{Cc}]{1,100}$/u.test(word))
      throw new StetError('INVALID_ARGUMENT', 'Give one word, without a space or a #.')
    const path = this.given.words ?? this.pathOf(WORDS_FILE)
    if (!listAt(path).includes(word)) append(path, word)
  }

  /** `context` reminds a person of what it was. */
  silence(id: string, context: string): void {
    if (!this.silenced().has(id))
      append(this.pathOf(SILENCED_FILE), `${id}  # ${context.replace(/[\s\p{Cc}]+/gu, ' ')}`, SILENCED_HEADER)
  }
}
