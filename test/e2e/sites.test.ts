/** Everyday jobs on six real sites, each in one call through a real client, and checked by the sites' own generators. */
import { spawnSync } from 'node:child_process'
import { cpSync, existsSync, readdirSync, readFileSync, rmSync, symlinkSync } from 'node:fs'
import { join, posix } from 'node:path'
import { diffWordsWithSpace } from 'diff'
import { describe, expect, test } from 'vitest'
import { connect } from '../support/client.ts'
import { CORPUS, filesIn, folderWith, lacksCorpus, PROJECT } from '../support/stet.ts'

/** `broken` were each looked up in the sources. `section` is in `page`, and other pages link to it. */
const SITES = {
  mkdocs: {
    broken: 6,
    term: 'plugin',
    page: 'setup/setting-up-navigation.md',
    section: 'Instant loading',
    folder: 'setup/extensions',
    tagged: 'setup/*.md',
  },
  vitepress: {
    broken: 1,
    term: 'theme',
    page: 'guide/markdown.md',
    section: 'Custom Containers',
    folder: 'reference',
    tagged: '**/*.md',
  },
  jekyll: {
    broken: 1,
    term: 'collections',
    page: '_docs/permalinks.md',
    section: 'Global',
    folder: '_docs/maintaining',
    tagged: '_docs/*.md',
  },
  docusaurus: {
    broken: 0,
    term: 'cache',
    page: 'rtk-query/usage/automated-refetching.mdx',
    section: 'Tags',
    folder: 'rtk-query/api',
    tagged: 'rtk-query/**',
  },
  foam: {
    broken: 9,
    term: 'workspace',
    page: 'user/features/graph-view.md',
    section: 'Graph Navigation',
    folder: 'user/features',
    tagged: 'user/recipes',
  },
  obsidian: {
    broken: 62,
    term: 'notes',
    page: 'Notes/2023-09-12 Meeting with Steph.md',
    folder: 'Categories',
    tagged: 'Templates',
  },
}

function copyOf(name, under = '') {
  const folder = folderWith()
  cpSync(join(CORPUS, 'sites', name), folder.path(under), { recursive: true })
  spawnSync('chmod', ['-R', 'u+w', folder.root])
  for (const other of readFileSync(join(CORPUS, 'sites', `${name}.other-files.txt`), 'utf8').split('\n'))
    if (other) folder.write('', join(under, other))
  return folder
}

function jobsOn({ term, page, section, folder, tagged }, base = '') {
  const at = (name) => posix.join(base, name)
  const beside = (name) => at(posix.join(page.split('/')[0], 'moved', name + posix.extname(page)))
  return {
    term: [
      at('.'),
      {
        op: 'text.replace',
        find: term,
        replace: 'gizmo',
        all: true,
        keepCase: true,
        wholeWord: true,
        in: ['prose', 'titles', 'aliases'],
        updateLinks: true,
      },
    ],
    heading: [at(page), { op: 'section.rename', section, to: 'Gizmo time' }],
    page: [at(page), { op: 'doc.rename', to: beside('gizmo'), updateLinks: true }],
    folder: [
      at(folder),
      { op: 'doc.rename', to: at(posix.join(posix.dirname(folder), 'deep/gizmo')), updateLinks: true },
    ],
    split: [at(page), { op: 'section.move', section, toDocument: beside('part') }],
    tags: [at(tagged), { op: 'meta.add', key: 'tags', items: ['gizmo'] }],
  }
}

/** The text without whatever may be an address. */
const withoutAddresses = (text) =>
  text.replace(
    /\]\(<?[^)]*\)|\[\[[^\]]*\]\]|^ *\[[^\]]+\]: .*|(?:href|src)="[^"]*"|\{[{%].*?[%}]\}|from ['"].*|^ *(?:link:|-) \S*\/\S*$/gm,
    '@',
  )
const removedFrom = (before, after) =>
  diffWordsWithSpace(withoutAddresses(before), withoutAddresses(after)).flatMap((part) =>
    part.removed ? part.value : [],
  )
const textsOf = (files) => Object.values(files).map(withoutAddresses).sort()
const linesOf = (files) => new Set(textsOf(files).flatMap((text) => text.split('\n')))

/** What each job may change. */
const MEANT = {
  term(before, after, { term }) {
    const plain = (text) =>
      withoutAddresses(text)
        .replace(/\]\[[^\]]*\]/g, ']')
        .replace(new RegExp(`${term}|gizmo`, 'gi'), '_')
    for (const name of Object.keys(before)) expect(plain(after[name]), name).toBe(plain(before[name]))
  },
  heading: (before, after, { section }) =>
    expect(
      Object.keys(before)
        .flatMap((name) => (before[name] === after[name] ? [] : removedFrom(before[name], after[name])))
        .join(' ')
        .split(/\s+/),
    ).toEqual(section.split(' ')),
  page: (before, after) => expect(textsOf(after)).toEqual(textsOf(before)),
  folder: (before, after) => expect(textsOf(after)).toEqual(textsOf(before)),
  split(before, after) {
    const [old, now] = [linesOf(before), linesOf(after)]
    expect([...old].filter((line) => !now.has(line))).toEqual([])
    expect([...now].filter((line) => !old.has(line) && !/^title: "/.test(line))).toEqual([])
  },
  tags(before, after) {
    const changed = Object.keys(before).filter((name) => before[name] !== after[name])
    expect(changed.length).toBeGreaterThanOrEqual(15)
    const plain = (text) =>
      text.replace(/^ *- gizmo\n|^tags:( \[\])?\n|, gizmo|^tags: \[gizmo\]\n/gm, '').replace(/^---\n---\n\n?/, '')
    for (const name of changed) expect(plain(after[name]).trim(), name).toBe(plain(before[name]).trim())
  },
}

describe.skipIf(lacksCorpus).each(Object.entries(SITES))('%s', (name, site) =>
  test('each job breaks no link, changes only what was meant, and is undone to the byte', async () => {
    const folder = copyOf(name)
    if (!site.section) folder.write(`${folder.text(site.page)}\n\n## Follow up\n\n- Call [[Steph Ango]]\n`, site.page)
    if (!site.section) folder.write('See [[2023-09-12 Meeting with Steph#Follow up]].\n', 'Notes/Later.md')
    const facts = { section: 'Follow up', ...site }
    const [agent, before] = [await connect([folder.root]), filesIn(folder)]
    const broken = () => agent.read({ document: '.', view: 'links', limit: 1e6 })
    const first = await broken()
    expect([first.site, first.links.length]).toEqual([name, site.broken])
    for (const [job, [document, command]] of Object.entries(jobsOn(facts))) {
      const result = await agent.run(command, { document })
      expect(result.changed, job).toBe(true)
      expect(result.warnings?.filter((warning) => warning.includes('breaks links')) ?? [], job).toEqual([])
      if (job === 'heading' && name !== 'foam') expect(result.linksUpdated).toBeGreaterThan(0)
      expect((await broken()).links.length, job).toBeLessThanOrEqual(site.broken)
      MEANT[job](before, filesIn(folder), facts)
      await agent.run({ op: 'history.undo', changeId: result.changeId }, { document })
      expect(filesIn(folder), job).toEqual(before)
    }
  }, 180_000),
)

/** The links of a built site that lead to no file or no id, without the pages that have them. */
function deadLinksIn(out) {
  const pages = readdirSync(out, { recursive: true }).filter((name) => name.endsWith('.html'))
  const html = new Map(pages.map((name) => [name, readFileSync(join(out, name), 'utf8')]))
  return [...html].flatMap(([name, text]) =>
    [...text.matchAll(/<(?:a|img)\b[^>]*? (?:href|src)="(?!\w+:|\/\/)([^"]+)"/g)].flatMap(([, href]) => {
      const { pathname, hash } = new URL(href, `file:///${name}`)
      const file = ['', 'index.html', '/index.html', '.html']
        .map((end) => decodeURIComponent(pathname).slice(1) + end)
        .find((one) => html.has(one))
      const isThere = file
        ? hash.length < 2 || html.get(file).includes(`id="${decodeURIComponent(hash.slice(1))}"`)
        : existsSync(join(out, decodeURIComponent(pathname)))
      return isThere ? [] : `${name}: ${href}`
    }),
  )
}

const EXTENSIONS = [
  'admonition',
  'attr_list',
  'def_list',
  'footnotes',
  'md_in_html',
  'pymdownx.details',
  'pymdownx.superfences',
  'pymdownx.tabbed',
]
const GENERATORS = {
  mkdocs: {
    lacks: spawnSync('mkdocs', ['--version']).status !== 0 && !process.env.STET_REQUIRE_ALL,
    prepare(folder) {
      for (const name of ['main', 'home', 'redirect']) folder.write('{{ page.content }}', `theme/${name}.html`)
      folder.write(
        `site_name: A\ntheme: { name: null, custom_dir: theme }\nplugins: []\nmarkdown_extensions: [${EXTENSIONS}]\n`,
        'mkdocs.yml',
      )
    },
    command: ['mkdocs', 'build', '--quiet', '--site-dir', '.out'],
  },
  vitepress: {
    prepare(folder) {
      symlinkSync(join(PROJECT, 'node_modules'), folder.path('node_modules'))
      folder.write(
        "export default { ignoreDeadLinks: true, outDir: '../.out', mpa: true }\n",
        'docs/.vitepress/config.mjs',
      )
      // The corpus lacks the pictures, snippets and components that these pages show.
      for (const name of ['appearance-toggle-transition.webp', 'search.png']) folder.write('', `docs/public/${name}`)
      for (const name of readdirSync(folder.path('docs'), { recursive: true }).filter((one) => one.endsWith('.md')))
        folder.write(
          folder
            .text(`docs/${name}`)
            .replace(/^<<< .*|^<script setup>\nimport \w+ from '\.\.[\s\S]*?<\/script>$/gm, ''),
          `docs/${name}`,
        )
    },
    command: [join(PROJECT, 'node_modules/.bin/vitepress'), 'build', 'docs'],
  },
}

describe.each(Object.entries(GENERATORS))('built by %s', (name, { lacks, prepare, command: [program, ...args] }) =>
  test.skipIf(lacksCorpus || lacks)(
    'the site has no more dead links after all the jobs than before',
    async () => {
      const folder = copyOf(name, 'docs')
      prepare(folder)
      const built = () => {
        rmSync(folder.path('.out'), { recursive: true, force: true })
        const { status, stdout, stderr } = spawnSync(program, args, {
          cwd: folder.root,
          encoding: 'utf8',
          env: { ...process.env, NODE_ENV: 'production' },
        })
        expect(status, stdout + stderr).toBe(0)
        return deadLinksIn(folder.path('.out'))
      }
      const [before, agent, jobs] = [built(), await connect([folder.root]), jobsOn(SITES[name], 'docs')]
      const withRenamed = (job) => [job[0], { ...job[1], section: 'Gizmo time' }]
      for (const [document, command] of [
        jobs.heading,
        withRenamed(jobs.split),
        jobs.term,
        jobs.tags,
        jobs.page,
        jobs.folder,
      ])
        await agent.run(command, { document })
      const after = built()
      expect(after.length, after.filter((link) => !before.includes(link)).join('\n')).toBeLessThanOrEqual(before.length)

      // The check itself can tell: the same move without its repairs leaves dead links.
      await agent.run({ op: 'doc.rename', to: 'docs/elsewhere.md' }, { document: jobs.page[1].to })
      expect(built().length).toBeGreaterThan(after.length)
    },
    300_000,
  ),
)
