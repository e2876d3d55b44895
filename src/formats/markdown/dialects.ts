/**
 * What each dialect adds to CommonMark. Every construct is a container, an attachment or a literal, and the reader and
 * the writer know only those. All dialects are read in every file, so that a block's id never depends on its site.
 * A pattern for text is tried at every piece of punctuation, so it must match a character before it looks far back.
 */

export interface Dialect {
  /**
   * Containers, by their first line, in which the group `title` is prose. The body ends at the line that `fences`
   * gives, or is `indented` by four, or is the rest of the quote, or begins after a marker on that very line.
   */
  readonly fences?: readonly (readonly [opening: RegExp, closing: RegExp])[]
  readonly indented?: readonly RegExp[]
  readonly quoted?: readonly RegExp[]
  readonly markers?: readonly RegExp[]
  /** HTML tags that have Markdown between them and their end tags. */
  readonly tags?: readonly RegExp[]

  /** Attachments: at the end of a heading or a paragraph, after a link or a span, or on a line beside their block. */
  readonly headingEnds?: readonly RegExp[]
  readonly paragraphEnds?: readonly RegExp[]
  readonly spanEnds?: readonly RegExp[]
  readonly attachedLines?: readonly RegExp[]

  /** Literals: in text, as a whole line, or from one line to another. In a closing line, `$1` is the opening's group. */
  readonly literals?: readonly RegExp[]
  readonly literalLines?: readonly RegExp[]
  readonly literalBlocks?: readonly (readonly [opening: RegExp, closing: string])[]
  /** As those, where an empty line comes before the closing one. Without it, the rules for text apply. */
  readonly longLiterals?: readonly (readonly [opening: RegExp, closing: string])[]
  /** Literals that reach to the next empty line, by their first two lines. */
  readonly literalParagraphs?: readonly RegExp[]
  /** Literals around words, which a reader does not see. */
  readonly delimiters?: readonly RegExp[]
  /** A literal whose first part, the group `key`, looks like any word until the rest follows. */
  readonly keys?: readonly RegExp[]

  /** Lines of a paragraph that mean something as lines, and are not just wrapped. */
  readonly lines?: readonly RegExp[]
}

const pattern = (...parts: Parameters<typeof String.raw>): RegExp => new RegExp(String.raw(...parts), 'u')

const ATTRIBUTE = String.raw`(?:#[^\s{}]+|\.[\p{L}_][^\s{}]*|[\w:-]+=(?:"[^"\n]*"|'[^'\n]*'|[^\s{}"']+))`
/** `{#id .class key=value}`, which kramdown begins with a colon. */
const ATTRIBUTES = String.raw`\{:? *${ATTRIBUTE}(?: +(?:${ATTRIBUTE}|[\w-]+))* *\}`
/** The rest of a word that may have punctuation inside, but not at its end. */
const WORD_REST = String.raw`(?:[\p{L}\p{N}\p{M}_/-]*[\p{L}\p{N}\p{M}])?`

const github: Dialect = {
  quoted: [/^\[![\w-]+(?:\|[^\]]*)?\][+-]?(?<title>\s.*)?$/u],
  tags: [/^<details\b/u],
  longLiterals: [[/^\$\$$/u, '$$']],
  literals: [
    /\$\$[^$`]+\$\$/u,
    /(?<![\p{L}\p{N}:]):[a-z][a-z\d_+-]*[a-z\d]:(?![\p{L}\p{N}])/u,
    pattern`(?<![\p{L}\p{N}_/.+-])@[\p{L}\p{N}]${WORD_REST}`,
  ],
}

const obsidian: Dialect = {
  paragraphEnds: [/\^[a-zA-Z\d-]+/u],
  headingEnds: [/\^[a-zA-Z\d-]+/u],
  attachedLines: [/^\^[a-zA-Z\d-]+$/u],
  literals: [
    /!?\[\[[^[\]\n]+\]\](?!\(|\[(?![[^]))/u,
    /%%(?:(?!%%)[\s\S])+%%/u,
    /<%(?:(?!<%|%>)[\s\S])*%>/u,
    pattern`(?<!\S)#\p{N}*\p{L}${WORD_REST}`,
  ],
  literalBlocks: [
    [/^%%(?!.*%%)/u, '%%'],
    [/^<%(?!.*%>)/u, '%>'],
  ],
  delimiters: [/==(?=[^\s=][^=]*(?<!\s)==)|==(?<===[^\s=][^=]*(?<!\s)==)/u],
}

/** Tasks reads a task's fields from the end of its line. Any character in a box is a state: see `taskBoxOf`. */
const tasks: Dialect = {
  paragraphEnds: [
    /(?:[📅⏳🛫➕✅❌]\ufe0f? *\d{4}-\d\d-\d\d|[🔺⏫🔼🔽⏬]\ufe0f?|🔁 *every[a-zA-Z\d, ]{0,60}[a-zA-Z\d]|[🆔⛔🏁]\ufe0f? [a-zA-Z\d,-]+)(?: +#[\p{L}\p{N}/-]+)*/u,
  ],
}

const FIELD = String.raw`[\p{L}\p{N}][\p{L}\p{N}_ /-]{0,40}`
const dataview: Dialect = {
  paragraphEnds: [pattern`\[(?:due|scheduled|start|created|completion|cancelled|priority|repeat):: [^[\]*]*\]`],
  keys: [pattern`::(?<=(?:^|[\n[(])(?<key>${FIELD})::)(?=\s|$)`],
  literals: [pattern`(?<=^|\n)(?:\*\*${FIELD}\*\*|__${FIELD}__)::(?=\s|$)`],
  lines: [pattern`^[*_]*${FIELD}[*_]*::(?:\s|$)`],
}

/** Python-Markdown and PyMdown, as MkDocs Material has them. */
const mkdocs: Dialect = {
  fences: [[/^\/{3,} *[a-z][\w-]*(?: *\|(?<title>.*))?$/u, /^\/{3,}$/u]],
  indented: [/^(?:!!!|\?\?\?\+?) *[\w-]+(?: +[\w-]+)*(?: +"(?<title>.*)")?$/u, /^===[!+]{0,2} +"(?<title>.*)"$/u],
  markers: [/^:(?: {1,3}|\t)(?=\S)/u],
  tags: [/^<\w+\s[^>]*(?<=\s)markdown(?:=["']?(?:1|block)["']?)?[\s>]/u],
  headingEnds: [pattern`${ATTRIBUTES}`],
  paragraphEnds: [pattern`(?=\{[ :]*[#.]|\{:)${ATTRIBUTES}`],
  spanEnds: [pattern`(?<=[)\]\x60*_:>])${ATTRIBUTES}`],
  literals: [
    pattern`${ATTRIBUTES}`,
    /(?<=\])\[\w+(?:\.\w+)+\]/u,
    /\+\+[a-z\d-]+(?:\+[a-z\d-]+)*\+\+/u,
    /\{(?:\+\+|--|~~|==|>>)[^{}]*(?:\+\+|--|~~|==|<<)\}/u,
  ],
  literalLines: [/^-+8<-+ +["']/u, /^\*\[[^\]]+\]:/u, /^\[TOC\]$/u],
  literalBlocks: [[/^(-+8<-+)$/u, '$1']],
  literalParagraphs: [/^::: +(?:\w+\.[\w.]+\n|\w+\n\s+(?:options|handler):)/u],
  delimiters: [/\^\^(?=[^\s^][^^]*(?<!\s)\^\^)|\^\^(?<=\^\^[^\s^][^^]*(?<!\s)\^\^)/u],
}

/** Docusaurus, VitePress, Pandoc and Quarto all have these. The first word or the braces say what kind it is. */
const colons: Dialect = {
  fences: [
    [/^:{3,} *[a-z][\w-]*\[(?<title>.*)\](?:\{.*\})?$/iu, /^:{3,}$/u],
    [/^:{3,} *(?:[a-z][\w.-]*(?:\{.*\})?|\{.*\})(?<title>\s.*?)??(?:\s\{[^{}]*\})?(?:\s:{3,})?$/iu, /^:{3,}$/u],
  ],
}

const docusaurus: Dialect = { tags: [/^<[A-Z][\w.]*[a-z]/u], headingEnds: [/\\\{#[^\s{}]+\\?\}|\{\/\* *#\S+ *\*\/\}/u] }

const vitepress: Dialect = { literalLines: [/^<<< +\S/u, /^\[\[toc\]\]$/iu] }

/** The end of a link whose address has a tag with spaces. It is Markdown only once the template has run. */
const TEMPLATE_ADDRESS = String.raw`\]\((?=[^()\s{]*\{[{%][^\s{}]*\s)(?:[^(){}[\]\n]|\{\{[^{}]*\}\}|\{%[^{}]*%\})*\)`

/** kramdown and Liquid. Jinja's tags, which MkDocs' macros use, are the same. */
const jekyll: Dialect = {
  fences: [[/^\{%-? *(?!end)(?<name>\w+)(?:(?!%\}).)*%\}$/u, /^\{%-? *end(?<name>\w+) *-?%\}$/u]],
  attachedLines: [/^\{:(?!:|\/).*\}$/u],
  literals: [
    /\{\{(?:(?!\{\{|\}\})[^`]|`[^`{}]*`)*\}\}/u,
    /\{%(?:(?!\{%|%\})[^`]|`[^`{}]*`)*%\}/u,
    /\{# [^{}]*#\}|\{:[^{}\n]*\}/u,
  ],
  literalBlocks: [
    [/^\{%-? *(highlight|comment)\b(?:(?!%\}).)*%\}$/u, 'end$1'],
    [/^\{::\w+[^/]*\}$/u, '{:/'],
  ],
  longLiterals: [[/^\{%(?!.*%\})/u, '%}']],
  delimiters: [pattern`!?\[(?=[^[\]]*${TEMPLATE_ADDRESS})|${TEMPLATE_ADDRESS}`],
}

const hugo: Dialect = {
  fences: [[/^\{\{[<%] *(?<name>\w[\w./-]*)(?:(?!\}\}).)*[>%]\}\}$/u, /^\{\{[<%] *\/ *(?<name>[\w./-]+) *[>%]\}\}$/u]],
  literalBlocks: [[/^\{\{[<%] *(highlight|mermaid|math|katex)\b(?:(?!\}\}).)*\}\}$/u, '/$1']],
  longLiterals: [[/^\{\{[<%](?!.*\}\})/u, '}}']],
}

/** What only a formula has. Without it, `\(some words\)` and `\[1\]` are brackets that someone escaped. */
const TEX = String.raw`(?:\\[a-zA-Z{]|(?<!\\)[_^]|[=<>+×÷±\u2200-\u22ff]|(?<!\p{L})\p{sc=Greek}(?!\p{L}))`
const IN_PARENTHESES = String.raw`(?:(?!\\[()]|\]\(|:\/\/)[^\x60])`
const IN_BRACKETS = String.raw`(?:(?!\\[[\]]|\]\(|:\/\/|\[\^)[^\x60])`

/** Pandoc and Quarto, and the TeX that MathJax and KaTeX read on every kind of site. */
const pandoc: Dialect = {
  headingEnds: [/\{-\}/u],
  literals: [
    /\[(?=[^[\]]*\](?![([]))[^[\]]*?(?<![\p{L}\p{N}])@[\p{L}\p{N}{][^[\]]*\]/u,
    pattern`\\\((?=${IN_PARENTHESES}*?${TEX}|(?!${IN_PARENTHESES}*?(?:[a-zA-Z]{4}|[^\0-\x7f])))${IN_PARENTHESES}+\\\)`,
    pattern`\\\[(?=${IN_BRACKETS}*?${TEX}| [^\\\s][^\\]* \\\])${IN_BRACKETS}+\\\]`,
    /(?<!~)~[\p{L}\p{N}+-]+~(?!~)|\^[\p{L}\p{N}+-]+\^(?!\^)/u,
  ],
  literalBlocks: [
    [/^\\\[$/u, '\\]'],
    [/^\\begin(\{[\w*]+\})/u, '\\end$1'],
  ],
  literalParagraphs: [/^\+(?:[-=:]{3,}\+)+\n\s*\|/u],
  delimiters: [/\[(?=[^[\]]+\]\{[.#])|\](?=\{[.#])/u],
  lines: [/^\| .*[^|\s]$/u],
}

const DIALECTS = [github, obsidian, tasks, dataview, mkdocs, colons, docusaurus, vitepress, jekyll, hugo, pandoc]

/** Every dialect's constructs of one sort. */
export const constructs = <Sort extends keyof Dialect>(sort: Sort): NonNullable<Dialect[Sort]>[number][] =>
  DIALECTS.flatMap((dialect): NonNullable<Dialect[Sort]>[number][] => [...(dialect[sort] ?? [])])

/** The source of a pattern that matches what any of these does. */
export const anyOf = (patterns: readonly RegExp[]): string => patterns.map(({ source }) => `(?:${source})`).join('|')
