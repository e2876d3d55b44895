/** Links on each kind of site: where they lead, and what edits do to them. Known fault 26 is among these. */
import { describe, expect, test } from 'vitest'
import { atTerminal, lacksTerminal, runCli } from '../support/client.ts'
import { agentIn, filesIn, folderWith } from '../support/stet.ts'

const linksOf = (agent, document, more) => agent.read({ document, view: 'links', ...more })
const rename = (to, updateLinks = true) => ({ op: 'doc.rename', to, updateLinks })

/** Runs a batch, and gives the files that it changed. One undo must restore them all. */
async function changed(files, document, commands, options = {}) {
  const folder = folderWith(files)
  const [agent, before] = [agentIn(folder, { approve: 'none', ...options }, document), filesIn(folder)]
  const result = await agent.run(commands)
  const after = filesIn(folder)
  await agentIn(folder, { approve: 'none' }, document).run({ op: 'history.undo', changeId: result.changeId })
  expect(filesIn(folder)).toEqual(before)
  const names = Object.keys({ ...before, ...after }).filter((name) => before[name] !== after[name])
  return { result, files: Object.fromEntries(names.map((name) => [name, after[name] ?? null])) }
}

const HEADINGS = '# Café & Tea: 2 cups\n\n## 1. Set_up -- now\n\n## Twice\n\n## Twice\n\n## Named {#own}\n'
const PAGES = { 'guide/index.md': '# Guide\n', 'guide/b.md': HEADINGS, 'guide/pic.png': '' }
const under = (folder, files) =>
  Object.fromEntries(Object.entries(files).map(([name, text]) => [`${folder}/${name}`, text]))

/** The links are in guide/a.md, under `content`. */
const SITES = {
  github: {
    files: PAGES,
    anchors: ['café--tea-2-cups', '1-set_up----now', 'twice', 'twice-1', 'own'],
    ok: [
      '[x](b.md#Twice-1)',
      '[x](./b)',
      '[x](/guide/)',
      '![x](pic.png?raw=1)',
      '<img src="pic.png">',
      '[x](b.md#caf%C3%A9--tea-2-cups)',
      '[x](#top)',
    ],
    broken: [
      '[x](c.md)',
      '[x](B.md)',
      '[x](b.md#named)',
      "<a href='/b.md'>x</a>",
      '[x][r]\n\n[r]: gone.md',
      '[x](#here)',
    ],
    external: [
      '[x](https://example.com/a.md)',
      '[x](mailto:a@example.com)',
      '[x](../../out.md)',
      '[x]({{base}}/c.md)',
      '<a href="{{ a }}">x</a>',
    ],
  },
  obsidian: {
    files: { ...PAGES, '.obsidian/app.json': '{}', 'far/My Note.md': 'Text ^id-1\n\n## A: b\n' },
    anchors: ['Café & Tea 2 cups', '1. Set_up -- now', 'Twice', 'Twice-1', 'own'],
    ok: [
      '[[my note]]',
      '[[far/My Note.md|x]]',
      '![[My Note#^id-1]]',
      '[[My Note#A b]]',
      '![[pic.png|100]]',
      '[x](My%20Note.md#A%20b)',
      '| a |\n|-|\n| [[b\\|x]] |',
    ],
    broken: ['[[Other]]', '[[My Note#^id-2]]', '[[near/My Note]]', '[[#Nowhere]]'],
    external: ['[[{{date}}]]', '[x](obsidian://open?vault=a)'],
  },
  foam: {
    files: { ...PAGES, '.foam/templates/new.md': '' },
    anchors: ['café--tea-2-cups', '1-set_up----now', 'twice', 'twice-1', 'own'],
    ok: ['[[b#Twice]]', '[[b#twice-1]]', '[[./b]]', '[[guide/b]]'],
    broken: ['[[c]]'],
    external: [],
  },
  mkdocs: {
    content: 'docs',
    files: { ...under('docs', PAGES), 'mkdocs.yml': 'site_name: A\n' },
    anchors: ['cafe-tea-2-cups', '1-set_up-now', 'twice', 'twice_1', 'own'],
    ok: [
      '[x](b.md#twice_1)',
      '[x](../b/#own)',
      '<img src="../pic.png">',
      '![x](pic.png)',
      '[x](/guide/b/)',
      '!!! note\n\n    [x](index.md)',
    ],
    broken: ['[x](b.md#twice-1)', '<img src="pic.png">', '[x](b)', '[x](/guide/c/)', '=== "Tab"\n\n    [x](c.md)'],
    external: ['[x](/api/)'],
  },
  docusaurus: {
    content: 'docs',
    files: {
      ...under('docs', PAGES),
      'docusaurus.config.js': '',
      'docs/02-more/01-c.md': '---\nid: sea\n---\n',
      'docs/d.mdx': '---\nslug: /dee\n---\n',
      'static/img/l.png': '',
    },
    anchors: ['café--tea-2-cups', '1-set_up----now', 'twice', 'twice-1', 'own'],
    ok: [
      '[x](./b#own)',
      '[x](../more/sea)',
      '[x](/docs/dee)',
      '[x](d.mdx)',
      '[x](../02-more/01-c.md)',
      '![x](/img/l.png)',
      '[x](/docs/guide)',
    ],
    broken: ['[x](../more/c)', '[x](/docs/d)', '![x](/img/m.png)'],
    external: ['[x](/blog)', '[x](pathname:///a.pdf)', '[x](@site/docs/a.md)'],
  },
  vitepress: {
    files: { ...PAGES, '.vitepress/config.ts': '', 'public/l.png': '' },
    anchors: ['cafe-tea-2-cups', '_1-set-up-now', 'twice', 'twice-1', 'own'],
    ok: ['[x](./b)', '[x](b.html#_1-set-up-now)', '[x](/guide/b.md)', '[x](./)', '![x](/l.png)'],
    broken: ['[x](/b)', '[x](./b#1-set-up-now)'],
    external: [],
  },
  jekyll: {
    files: {
      ...PAGES,
      '_config.yml': 'baseurl: /site\ncollections:\n  notes:\n    permalink: /n/:name/\n',
      '_notes/x/one.md': '---\n---\n',
      '_posts/2031-04-09-hi.md': '---\ncategory: news\n---\n',
      'p.md': '---\npermalink: /pea/\nredirect_from: /old/\n---\n',
    },
    anchors: ['café--tea-2-cups', '1-set_up----now', 'twice', 'twice-1', 'own'],
    ok: [
      '[x](b.html)',
      '[x](/site/pea/)',
      '[x](/old/)',
      '[x](/n/one/)',
      '[x](/news/2031/04/09/hi.html)',
      '[x]({% link guide/b.md %}#own)',
      '[x]({% post_url 2031-04-09-hi %})',
      "[x]({{ '/pea/' | relative_url }})",
      '[x]({{ site.baseurl }}/pea/)',
    ],
    broken: [
      '[x](/p.html)',
      '[x]({% link b.md %})',
      '[x]({% link guide/b.md %}#no)',
      '<a href="{{ \'/no/\' | relative_url }}">x</a>',
    ],
    external: ['[x](/feed.xml)', '<a href="{{ page.url }}">x</a>'],
  },
  hugo: {
    content: 'content',
    files: { ...under('content', PAGES), 'hugo.toml': '', 'content/My Post.md': '+++\naliases = ["/was"]\n+++\n' },
    anchors: ['café--tea-2-cups', '1-set_up----now', 'twice', 'twice-1', 'own'],
    ok: ['[x](/my-post/)', '[x](/was)', '[x]({{< ref "b.md#own" >}})', '[x]({{< relref "/guide/b" >}})', '[x](../b/)'],
    broken: ['[x]({{< ref "c" >}})', '[x](/guide/c/)'],
    external: ['[x](/tags/go/)'],
  },
  quarto: {
    files: { ...PAGES, '_quarto.yml': '', 'c.qmd': '::: {#fig-a}\nA\n:::\n' },
    anchors: ['café-tea-2-cups', 'set_up----now', 'twice', 'twice-1', 'own'],
    ok: ['[x](../c.qmd#fig-a)', '[x](b.html)'],
    broken: ['[x](c.qmd)'],
    external: [],
  },
}

describe.each(Object.entries(SITES))('on a site of the kind %s', (kind, { files, content, anchors, ...links }) => {
  const name = (path) => (content ? `${content}/${path}` : path)

  test('the outline has its anchors', async () => {
    const { site, headings } = await agentIn(folderWith(files)).read({ document: name('guide/b.md'), view: 'outline' })
    expect([site, headings.map(({ anchor }) => anchor)]).toEqual([kind, anchors])
  })

  test('links lead where they do there', async () => {
    const folder = folderWith(files)
    for (const [status, texts] of Object.entries(links))
      for (const text of texts) {
        folder.write(`${text}\n`, name('guide/a.md'))
        const { site, links: found } = await linksOf(agentIn(folder), name('guide/a.md'))
        expect([site, found.map((link) => link.status)], text).toEqual([kind, [status]])
      }
  })

  test.each([
    ['guide/a.md', 'x/y/New Name.md'],
    ['guide/b.md', 'x/New Name.md'],
    ['guide/index.md', 'start.md'],
    ['guide', 'x/manual'],
  ])('all of them still do once %s is %s', async (from, to) => {
    const folder = folderWith({ ...files, [name('guide/a.md')]: `${links.ok.join('\n\n')}\n` })
    const agent = agentIn(folder, {}, name(from))
    const { warnings } = await agent.run(rename(name(to)))
    const page = name('guide/a.md'.replace(from, to))
    expect(warnings).toBeUndefined()
    expect(
      (await linksOf(agent, page)).links.map(({ status }) => status),
      folder.text(page),
    ).toEqual(links.ok.map(() => 'ok'))
  })
})

test('the kind is told from the pages where no file says it, and --site overrides it', async () => {
  const folder = folderWith({ 'a.md': '!!! note\n    [x](#a_1)\n\n# A\n\n# A\n' })
  expect(await linksOf(agentIn(folder), '.')).toMatchObject({ site: 'mkdocs', links: [] })
  expect(await linksOf(agentIn(folder, { site: 'github' }), '.')).toMatchObject({
    site: 'github',
    links: [{ href: '#a_1' }],
  })
})

test('what is not served, and what a page may get from a template, is not judged', async () => {
  const folder = folderWith({
    '.obsidian/a': '',
    'Far.md': '',
    'in/a.md': '[[Far]] [x](b.md#made)\n\n`[[c]]` <!-- <a href="c"> --> %%[[c]]%%\n',
    'in/b.md': '{% include x.html %}\n',
  })
  const { links } = await linksOf(agentIn(folder, { roots: [folder.path('in')] }), 'a.md')
  expect(links.map(({ status }) => status)).toEqual(['external', 'external'])
})

const PEAS = {
  'peas.md': '# Peas\n\n![Pod](img/pod.png)\n\n## Pods\n\nSee [up](#peas).\n',
  'img/pod.png': 'png',
  'index.md': '[[peas]], [peas](peas.md "T") and [pods](<./peas.md#pods>), [[peas#Pods|them]], [r]\n\n[r]:  /peas.md\n',
}

describe('the view "links"', () => {
  test("gives a page's links and backlinks, and sees a change at once", async () => {
    const folder = folderWith(PEAS)
    const agent = agentIn(folder)
    const { links, incoming } = await linksOf(agent, 'peas.md')
    expect(links).toMatchObject([
      { href: 'img/pod.png', status: 'ok', line: 3, to: 'img/pod.png' },
      { href: '#peas', status: 'ok' },
    ])
    expect(incoming.map(({ href }) => href)).toEqual(['peas', 'peas.md', './peas.md#pods', 'peas#Pods', '/peas.md'])
    expect(await agent.read({ document: 'index.md', target: incoming[0].id })).toContain('[[peas]]')
    expect((await linksOf(agent, '.')).links).toEqual([])
    folder.change('## Pods', '## Pads', 'peas.md')
    expect((await linksOf(agent, '.')).links).toHaveLength(2)
  })

  test("gives a folder's broken links and orphans, a page at a time", async () => {
    const pages = Array.from({ length: 30 }, (_, n) => [`p${n}.md`, `[a](x${n}.md) [b](y${n}.md) [c](p0.md)\n`])
    const agent = agentIn(folderWith({ ...Object.fromEntries(pages), 'index.md': '' }))
    const [hrefs, orphans] = [[], []]
    for (let cursor = '', count = 0; cursor || count === 0; count++) {
      const page = await linksOf(agent, '.', { cursor, limit: 900 })
      hrefs.push(...page.links.map(({ href }) => href))
      orphans.push(...page.orphans)
      cursor = page.next
    }
    expect([new Set(hrefs).size, hrefs.length, orphans.length]).toEqual([60, 60, 29])
  })
})

describe('a move', () => {
  test('repairs each link in its own style, and lists the other files that name the page', async () => {
    const { result, files } = await changed(
      { ...PEAS, 'nav.yml': 'nav:\n  - Peas: peas.md\n', 'peasant.js': '"peasant"' },
      'peas.md',
      rename('crops/pulses.md'),
    )
    expect(files).toEqual({
      'peas.md': null,
      'crops/pulses.md': PEAS['peas.md'].replace('img/', '../img/'),
      'index.md':
        '[[pulses]], [peas](crops/pulses.md "T") and [pods](<./crops/pulses.md#pods>), [[pulses#Pods|them]], [r]\n\n[r]:  /crops/pulses.md\n',
    })
    expect(result).toMatchObject({
      linksUpdated: 6,
      site: 'obsidian',
      warnings: [expect.stringMatching(/left alone: nav.yml:2 \(peas.md\)\.$/)],
    })
  })

  test('without updateLinks names what it breaks, and the command that would not', async () => {
    const { warnings } = await agentIn(folderWith(PEAS), {}, 'peas.md').run(rename('crops/pulses.md', false))
    for (const part of [
      'img/pod.png in peas.md',
      'peas in index.md',
      './peas.md#pods in index.md',
      '"updateLinks": true',
    ])
      expect(warnings[0]).toContain(part)
  })

  test.each([
    ['a wiki link that still leads there stays', { 'a.md': '[[b]]\n', 'b.md': 'B\n' }, 'b.md', 'x/b.md', undefined],
    [
      'one that another page would take gets a path',
      { 'a.md': '[[c]] [[b]]\n', 'y/z/c.md': 'C\n', 'b.md': 'B\n' },
      'b.md',
      'x/c.md',
      '[[z/c]] [[x/c]]\n',
    ],
    [
      'a space is encoded',
      { 'a.md': '[x](b.md) <a href="b.md">x</a> [y](<b.md>)\n', 'b.md': 'B\n' },
      'b.md',
      'é (1) #2.md',
      '[x](é%20\\(1\\)%20%232.md) <a href="é%20(1)%20%232.md">x</a> [y](<é%20\\(1\\)%20%232.md>)\n',
    ],
    [
      'a property follows',
      { 'a.md': '---\nup: "[[b]]"\n---\n', 'b.md': 'B\n' },
      'b.md',
      "It's.md",
      '---\nup: "[[It\'s]]"\n---\n',
    ],
    [
      "Foam's definition follows",
      { 'a.md': "[[b]]\n\n[b]: b.md 'B'\n", 'b.md': 'B\n' },
      'b.md',
      'x/c.md',
      "[[c]]\n\n[c]: x/c.md 'B'\n",
    ],
    ['a link to a folder follows', { 'a.md': '[x](d/) [y](d/e)\n', 'd/e/b.md': 'B\n' }, 'd', 'f', '[x](f/) [y](f/e)\n'],
    ['code does not', { 'a.md': '`[x](b.md)`\n\n```\n[[b]]\n```\n', 'b.md': 'B\n' }, 'b.md', 'c.md', undefined],
  ])('%s', async (_, files, from, to, expected) =>
    expect((await changed(files, from, rename(to))).files['a.md']).toBe(expected),
  )

  test("keeps a page's imports, and its links out of the served folder", async () => {
    const page = "import A from './A'\nimport B from '../lib/B'\n\n[x](../README.md#a)\n"
    const { files } = await changed({ 'a.mdx': page, 'A.jsx': '' }, 'a.mdx', rename('x/a.mdx'))
    expect(files['x/a.mdx']).toBe(page.replaceAll("'../", "'../../").replace("'./", "'../").replace('(../', '(../../'))
  })

  test.skipIf(lacksTerminal)(
    'of a folder takes its other files and review data along, also after waiting for approval or when repeated',
    async () => {
      const folder = folderWith({
        'd/a.md': '![p](p.png) [i](../i.md)\n',
        'd/p.png': 'png',
        'd/_category_.json': '{"label":"D"}',
        'i.md': '![p](d/p.png)\n',
      })
      await agentIn(folder, {}, 'd/a.md').comment({ op: 'createThread', find: 'i', content: 'Why?' })
      const { approvalId } = await agentIn(folder, { approve: 'all' }, 'd').refused(rename('e/f'))
      expect(atTerminal(['approve', folder.root, approvalId], 'y\n').status).toBe(0)
      expect(filesIn(folder)).toEqual({
        'e/f/a.md': '![p](p.png) [i](../../i.md)\n',
        'e/f/a.md.stet.json': expect.stringContaining('Why?'),
        'e/f/p.png': 'png',
        'e/f/_category_.json': '{"label":"D"}',
        'i.md': '![p](e/f/p.png)\n',
      })
      const send = () => agentIn(folder, {}, 'e/f').run(rename('g'), { idempotencyKey: 'k' })
      expect((await send()).changeId).toBe((await send()).changeId)
    },
  )

  test('gives no way to reach a file that is no document', async () => {
    const agent = agentIn(folderWith({ 'src/a.js': 'code', 'd/a.md': 'A\n', 'd/hook': 'x' }))
    expect((await agent.refused(rename('lib'), { document: 'src' })).code).toBe('NOT_FOUND')
    expect((await agent.refused(rename('.git/hooks'), { document: 'd' })).code).toBe('INVALID_ARGUMENT')
    expect((await agent.refused(rename('d/e'), { document: 'd' })).code).toBe('INVALID_ARGUMENT')
    expect((await agent.refused({ op: 'doc.delete' }, { document: 'src/a.js', field: '*' })).code).toBe(
      'INVALID_DOCUMENT',
    )
  })
})

describe('a heading', () => {
  const files = {
    'a.md': '## Set up\n\n[x](#set-up)\n\n## Set up\n\n## Own <Badge text="b" /> {#own}\n',
    'b.md': '[x](a.md#set-up) [y](a.md#set-up-1) [[a#Set up]] [z](a.md#own)\n',
  }

  test('that is renamed takes its links along, and so does one that it no longer repeats', async () => {
    const { files: after } = await changed(files, 'a.md', [
      { op: 'text.replace', find: 'Set up', occurrence: 1, replace: 'First: steps', updateLinks: true },
      { op: 'section.rename', section: 'Own', to: 'My `own`' },
    ])
    expect(after).toEqual({
      'a.md': '## First: steps\n\n[x](#first-steps)\n\n## Set up\n\n## My `own` <Badge text="b" /> {#own}\n',
      'b.md': '[x](a.md#first-steps) [y](a.md#set-up) [[a#First steps]] [z](a.md#own)\n',
    })
  })

  test.each([
    [{ op: 'text.replace', find: 'Pods', replace: 'Shells' }, 'section.rename'],
    [{ op: 'section.delete', section: 'Pods' }, 'no longer lead to their heading'],
    [{ op: 'doc.delete' }, '"redirect"'],
  ])('%j says what it breaks', async (command, remedy) => {
    const { warnings } = await agentIn(folderWith(PEAS), { approve: 'none' }, 'peas.md').run(command)
    expect(warnings).toEqual([expect.stringMatching(new RegExp(`peas.md#pods in index.md.*${remedy}`))])
  })

  test('in JSON takes its own links along', async () => {
    const agent = agentIn(folderWith())
    await agent.run([{ op: 'doc.create', content: '# Old\n\n[x](#old)' }])
    await agent.run({ op: 'section.rename', section: 'Old', to: 'New' })
    expect(await agent.shown()).toBe('# New\n\n[x](#new)')
  })

  test('can be renamed as a suggestion in each file', async () => {
    const folder = folderWith(PEAS)
    await agentIn(folder, {}, 'peas.md').run(
      { op: 'section.rename', section: 'Pods', to: 'Shells' },
      { mode: 'suggest' },
    )
    expect(folder.text('index.md')).toBe(PEAS['index.md'])
    expect((await agentIn(folder, {}, '.').run({ op: 'suggestion.accept', all: true })).warnings).toBeUndefined()
    expect(folder.text('index.md')).toBe(PEAS['index.md'].replace('#pods', '#shells').replace('#Pods', '#Shells'))
  })
})

describe('a section that moves to another page', () => {
  const page =
    '# Crops\n\nSee [beans](#tall) and [s].\n\n## Beans\n* Sow  them[^1],\n  see [top](#crops), [s] and [o]\n\n![B](img/b.png)\n\n### Tall\n\n[again](#beans)\n\n[s]: seeds.md\n[o]: https://example.com\n[u]: unused.md\n\n[^1]: In May.\n'
  const files = { 'crops.md': page, 'img/b.png': '', 'seeds.md': '[b](crops.md#beans) [c](crops.md)\n' }
  const move = (toDocument, more) => ({ op: 'section.move', section: 'Beans', toDocument, ...more })

  test('keeps its bytes, and takes its definitions and links along', async () => {
    expect((await changed(files, 'crops.md', move('more/beans.md'))).files).toEqual({
      'crops.md': '# Crops\n\nSee [beans](more/beans.md#tall) and [s].\n\n[s]: seeds.md\n[u]: unused.md\n',
      'more/beans.md':
        '## Beans\n* Sow  them[^1],\n  see [top](../crops.md#crops), [s] and [o]\n\n![B](../img/b.png)\n\n### Tall\n\n[again](#beans)\n\n[s]: ../seeds.md\n[o]: https://example.com\n\n[^1]: In May.\n',
      'seeds.md': '[b](more/beans.md#beans) [c](crops.md)\n',
    })
  })

  test('gets other labels and anchors where its own are taken', async () => {
    const other = '## Beans\r\n\r\nOld[^1] [s] [b](crops.md#tall)\r\n\r\n[s]: other.md\r\n\r\n[^1]: Mine.\r\n'
    const { files: after } = await changed({ ...files, 'o.md': other }, 'crops.md', move('o.md'))
    expect(after['seeds.md']).toBe('[b](o.md#beans-1) [c](crops.md)\n')
    for (const part of [
      '[b](#tall)',
      'them[^1-2],\r\n',
      '[s][s-2]',
      '[again](#beans-1)',
      '[s-2]: seeds.md',
      '[^1-2]: In May.',
    ])
      expect(after['o.md']).toContain(part)
  })

  test('merges two pages, with doc.delete', async () => {
    const { files: after } = await changed(
      {
        'a.md': '# A\n\n[b](d/b.md#part)\n',
        'd/b.md': '# B\n\n## Part\n\n[a](../a.md)\n',
        'c.md': '[b](d/b.md) [p](d/b.md#part) [[b]]\n',
      },
      'd/b.md',
      [
        { op: 'section.move', section: 'B', toDocument: 'a.md' },
        { op: 'doc.delete', redirect: 'a.md' },
      ],
    )
    expect(after).toEqual({
      'a.md': '# A\n\n[b](#part)\n\n# B\n\n## Part\n\n[a](a.md)\n',
      'd/b.md': null,
      'c.md': '[b](a.md) [p](a.md#part) [[a]]\n',
    })
  })

  test('takes the imports that it uses, and later commands can work on the new page', async () => {
    const source = "import Tabs from '@theme/Tabs'\nimport Own from './Own'\n\n## Beans\n\n<Own />\n"
    const { files: after } = await changed({ 'a.mdx': source, 'Own.jsx': '' }, 'a.mdx', [
      move('x/b.mdx'),
      { op: 'section.setLevel', document: 'x/b.mdx', section: 'Beans', level: 1 },
    ])
    expect(after['x/b.mdx']).toBe("import Own from '../Own'\n\n# Beans\n\n<Own />\n")
  })

  test.skipIf(lacksTerminal)('lands whole after waiting for approval', async () => {
    const folder = folderWith(files)
    const { approvalId } = await agentIn(folder, { approve: 'all' }, 'crops.md').refused(move('more/beans.md'))
    atTerminal(['approve', folder.root, approvalId], 'y\n')
    expect(filesIn(folder)).toMatchObject((await changed(files, 'crops.md', move('more/beans.md'))).files)
  })

  test('also between JSON documents, but not to another format', async () => {
    const agent = agentIn(folderWith())
    await agent.run({ op: 'doc.create', content: '# Crops\n\n## Beans\n\nTall.' })
    expect((await agent.refused(move('b.md'))).argument).toBe('toDocument')
    await agent.run(move('b.json'))
    expect([await agent.shown(), await agent.shown({ document: 'b.json' })]).toEqual(['# Crops', '## Beans\n\nTall.'])
  })
})

test('link.set takes the links to anchors and wiki links, and counts those that it leaves', async () => {
  const { files, result } = await changed({ ...PEAS, 'pulses.md': '# Pods\n' }, 'index.md', {
    op: 'link.set',
    from: 'peas.md',
    href: 'pulses.md',
  })
  expect(files['index.md']).toBe(
    '[[pulses]], [peas](pulses.md "T") and [pods](<pulses.md#pods>), [[pulses#Pods|them]], [r]\n\n[r]:  /peas.md\n',
  )
  expect(result).toMatchObject({ replaced: 4, skipped: 2 })
})

test('what git ignores is left out, unless it is named', async () => {
  const files = { '.gitignore': 'dist/\n', 'a.md': 'A\n', 'dist/x.md': '[a](../a.md) [b](b.md)\n' }
  const [agent, note] = [agentIn(folderWith(files)), expect.stringContaining('1 page that git ignores, in dist')]
  expect(await linksOf(agent, '.')).toMatchObject({ links: [], warnings: [note] })
  expect((await linksOf(agent, 'dist')).links).toMatchObject([{ href: 'b.md' }])
  const { result, files: after } = await changed(files, 'a.md', rename('c.md'))
  expect([result.warnings, after['dist/x.md']]).toEqual([[note], undefined])
})

test('stet check gives the file and line of each broken link, within the whole site', () => {
  const folder = folderWith({
    '.obsidian/a': '',
    'Far.md': 'Far\n',
    'in/a.md': '[[Far]] is teh best\n\n> [!note] T\n> One\n> [[Gone]]\n',
  })
  const check = (...args) => runCli(['check', ...args], { cwd: folder.root })
  const { status, stdout, stderr } = check('in', '--only', 'links')
  expect([status, stdout]).toEqual([
    1,
    expect.stringMatching(/^in\/a.md:5: links: \[#\w+\] "Gone": No such page or file.\n$/),
  ])
  expect(stderr).toContain('obsidian')
  expect(check('in/a.md', '--links', '--format', 'github').stdout).toMatch(
    /^::warning file=in\/a.md,line=5,title=links::.*\n.*title=spelling/,
  )
  expect(check('Far.md', '--only', 'links').status).toBe(0)
})

const [VAULT, HUGO, DOCUSAURUS] = [{ '.obsidian/a': '' }, { 'hugo.toml': '' }, { 'docusaurus.config.js': '' }]

test.each([
  [VAULT, '', '- [ ] Sow [project:: [[old]]]\n\n[[old]][^1] [[old]][[old]]\n\n[^1]: N'],
  [{}, '', '<a href = "old.md">a</a> <object data="old.md"></object> <source srcset="x.png 1x, old.md 2x">'],
  [DOCUSAURUS, 'docs/', "import A from '@site/docs/old.md'\nimport B from './old.md';"],
  [HUGO, 'content/', '{{< ref old.md >}} {{< ref `old.md` >}} {{< ref path="old.md" lang="en" >}}'],
  [{ 'config.toml': '' }, 'content/', '[a](/old/)'],
  [{ 'hugo.toml': 'contentDir = "content/en"' }, 'content/en/', '[a](/old/) {{< ref "/old" >}}'],
  [{ '.vitepress/a': '' }, '', '---\nlinks:\n  - link: /old # c\nnext: { text: x, link: /old }\n---'],
])('a move repairs %j %s %j', async (site, folder, text) => {
  const pages = { [`${folder}old.md`]: '# Page\n', [`${folder}a.md`]: `${text}\n` }
  const { files } = await changed({ ...site, ...pages }, `${folder}old.md`, rename(`${folder}new.md`))
  expect(files[`${folder}a.md`]).toBe(`${text.replaceAll('old', 'new')}\n`)
})

test.each([
  [VAULT, '[[b#Sow#Sub]]', 'Reap', '[[b#Reap#Sub]]'],
  [{}, '<!--@include: ./b.md#sow-->', 'Reap', '<!--@include: ./b.md#reap-->'],
  [
    {},
    '<figure markdown="span">\n  [a](b.md#sow)\n</figure>',
    'Reap',
    '<figure markdown="span">\n  [a](b.md#reap)\n</figure>',
  ],
  [{ 'mkdocs.yml': 'docs_dir: .' }, '[a](b.md#sow) [b](b.md#_1)', 'Цены', '[a](b.md#_1) [b](b.md#_2)'],
])('renaming a heading repairs %j %j', async (site, text, to, expected) => {
  const pages = { 'b.md': '# Sow\n\n## Sub\n\n# Время\n', 'a.md': `${text}\n` }
  const { files } = await changed({ ...site, ...pages }, 'b.md', { op: 'section.rename', section: 'Sow', to })
  expect(files['a.md']).toBe(`${expected}\n`)
})

test('a split keeps definitions apart, takes imports along, and refuses a clash of them', async () => {
  const split = (toDocument) => ({ op: 'section.move', section: 'F', toDocument })
  const page = "import X from './x'\n\n## F\n\n<X/> [ref].[^1]\n\n## O\n\n[^1]: Note.\n\n[ref]: b.md\n"
  expect((await changed({ 'a.md': page }, 'a.md', split('f.md'))).files['f.md']).toBe(page.replace('## O\n\n', ''))
  await expect(changed({ 'a.md': page, 'b.md': "import X from './y'\n" }, 'a.md', split('b.md'))).rejects.toThrow(
    /imports/,
  )
  const { result } = await changed({ 'a.md': '# F\n\na {c}\n' }, 'a.md', split('b.mdx'))
  expect(result.warnings.join()).toMatch(/no text left.*not MDX before/)
})

test.each([
  [
    { 'a.md': '[x](b.md) [y](b.md)\n', 'b.md': 'B\n' },
    'a.md',
    { op: 'link.set', find: 'y', href: 'no.md' },
    /breaks links/,
  ],
  [
    { 'a.md': '# Use\n', 'b.md': '[x](a.md#use)\n' },
    'a.md',
    { op: 'block.insert', content: '# Use\n\nNew', position: 'start' },
    /breaks links/,
  ],
  [
    { '_config.yml': '', '_posts/2020-01-02-hi.md': '---\n---\nHi\n', 'b.md': '[1]({% post_url 2020-01-02-hi %})\n' },
    '_posts/2020-01-02-hi.md',
    rename('hi.md'),
    /cannot name/,
  ],
  [{ 'd/a.md': 'A\n', 'd/.sub/x.txt': '' }, 'd', rename('e'), /stay behind: d\/\.sub/],
  [
    { 'a.md': '[a](https://a.example/) [b](https://a.example/b)\n' },
    'a.md',
    { op: 'link.set', from: 'https://a.example', href: 'https://b.example' },
    /below/,
  ],
])('what is left broken or behind is warned of: %j', async (files, document, command, warning) => {
  expect((await changed(files, document, command)).result.warnings.join()).toMatch(warning)
})

describe('links that would go wrong without a sign', () => {
  const VITEPRESS = { '.vitepress/config.ts': 'export default {}\n' }
  const VAULT = { '.obsidian/app.json': '{}' }
  const TWINS = {
    'a.md': '## Linux\n\n### Install\n\napt\n\n## Mac\n\n### Install\n\nbrew\n',
    'c.md': '[Linux](a.md#install) [Mac](a.md#install-1)\n',
  }
  const moveTo = (section, toDocument) => ({ op: 'section.move', section, toDocument })

  test('an index that becomes a page loses its slash, which VitePress would take for a folder', async () => {
    const files = { ...VITEPRESS, 'g/index.md': '# G\n', 'index.md': '[a](./g/)\n' }
    expect((await changed(files, 'g/index.md', rename('g/intro.md'))).files['index.md']).toBe('[a](./g/intro)\n')
    const { root } = folderWith({ ...VITEPRESS, 'intro.md': '# G\n', 'index.md': '[a](./intro/)\n' })
    expect(runCli(['check', '--only', 'links', root]).stdout).toContain('./intro/')
  })

  test('a move within a page repairs the links to headings that have the same words', async () => {
    const { files } = await changed(TWINS, 'a.md', {
      op: 'section.move',
      section: 'Mac',
      to: 'Linux',
      position: 'before',
    })
    expect(files['c.md']).toBe('[Linux](a.md#install-1) [Mac](a.md#install)\n')
  })

  test('a deletion warns of a link that the next such heading would take over', async () => {
    const { result } = await changed(TWINS, 'a.md', { op: 'section.delete', section: 'Linux' })
    expect(result.warnings.join()).toContain('a.md#install in c.md')
  })

  test.each([
    ["---\nby: '[[Ann''s]]'\n---\n", "Ann's.md", "---\nby: '[[Bo]]'\n---\n"],
    ['---\nby: "[[An \\"A\\"]]"\n---\n', 'An "A".md', '---\nby: "[[Bo]]"\n---\n'],
  ])('a wiki link in front matter is read without its escapes: %j', async (text, name, expected) => {
    const { files } = await changed({ ...VAULT, [name]: 'Hi\n', 'b.md': text }, name, rename('Bo.md'))
    expect(files['b.md']).toBe(expected)
  })

  test.each([
    ['[[Ann#Top#Plan]]', moveTo('Plan', 'Bob.md'), '[[Bob#Plan]]'],
    ['[[Ann#plan]]', { op: 'section.rename', section: 'Plan', to: 'Next steps' }, '[[Ann#Next steps]]'],
  ])('%s follows its heading in a vault', async (link, command, expected) => {
    const files = { ...VAULT, 'Ann.md': '# Top\n\n## Plan\n\nx\n', 'b.md': `${link}\n` }
    expect((await changed(files, 'Ann.md', command)).files['b.md']).toBe(`${expected}\n`)
  })

  test.each([
    [{ '_config.yml': '' }, '{% raw %}\n## One\n\n## S\n\nWrite `{{ title }}`.\n{% endraw %}\n', '{% raw %}'],
    [VITEPRESS, '<script setup>\nimport X from "./X.vue"\n</script>\n\n# A\n\n## S\n\n<X/>\n', 'uses X'],
  ])('a section that needs what stays behind says so', async (site, text, warning) => {
    const { result } = await changed({ ...site, 'a.md': text }, 'a.md', moveTo('S', 'b.md'))
    expect(result.warnings.join()).toContain(warning)
  })

  test('merging a page into another warns of its open threads, and not of the empty page', async () => {
    const agent = agentIn(folderWith({ 'a.md': '# A\n', 'f.md': '# Fares\n\nIntro.\n' }), { approve: 'none' }, 'f.md')
    await agent.comment({ op: 'createThread', find: 'Intro', content: 'Hm' })
    const { warnings } = await agent.run([moveTo('Fares', 'a.md'), { op: 'doc.delete', redirect: 'a.md' }])
    expect(warnings).toEqual([expect.stringContaining('An open thread goes')])
  })
})
