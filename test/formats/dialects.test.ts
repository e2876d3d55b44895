/** The containers, attachments and literals of Markdown's dialects, with known faults 21 to 24, 27 and 28. */
import { describe, expect, test } from 'vitest'
import { append, at, edited, markdownFile, replace } from '../support/markdown.ts'

const all = (find, text, more) => replace(find, text, { all: true, ...more })
const bold = (find) => ({ op: 'text.format', find, mark: 'bold' })
const addTo = (section, content) => ({ op: 'section.append', section, content })
const after = async (...args) => (await edited(...args)).after

/** Each has a title, if it can, and a body of two paragraphs. */
const CONTAINERS = [
  ['MkDocs admonition', '!!! note "Old title"\n\n    The goat bites.\n\n    Use Acme\n    Cloud here.'],
  [
    'MkDocs details, close under its line',
    '???+ tip inline end "Old title"\n    The goat bites.\n\n    Use Acme\n    Cloud here.',
  ],
  ['MkDocs tab', '=== "Old title"\n\n    The goat bites.\n\n    Use Acme\n    Cloud here.'],
  ['MkDocs admonition with tabs', '!!! note "Old title"\n\n\tThe goat bites.\n\n\tUse Acme\n\tCloud here.'],
  ['PyMdown block', '/// note | Old title\nThe goat bites.\n\nUse Acme\nCloud here.\n///'],
  ['HTML with markdown', '<div class="grid" markdown>\nThe goat bites.\n\nUse Acme\nCloud here.\n</div>'],
  ['details', '<details>\n<summary>Old title</summary>\n\nThe goat bites.\n\nUse Acme\nCloud here.\n\n</details>'],
  ['Obsidian callout', '> [!faq]- Old title\n> The goat bites.\n>\n> Use Acme\n> Cloud here.'],
  ['VitePress container', '::: details Old title {open}\nThe goat bites.\n\nUse Acme\nCloud here.\n:::'],
  ['Docusaurus admonition', ':::tip[Old title]\n\nThe goat bites.\n\nUse Acme\nCloud here.\n\n:::'],
  ['Pandoc div', '::::: {#special .sidebar}\nThe goat bites.\n\nUse Acme\nCloud here.\n:::::'],
  ['Liquid block', '{% if page.herd %}\nThe goat bites.\n\nUse Acme\nCloud here.\n{% endif %}'],
  ['Hugo shortcode', '{{% notice style="tip" %}}\nThe goat bites.\n\nUse Acme\nCloud here.\n{{% /notice %}}'],
  ['Vue component', '<MyCard>\n\nThe goat bites.\n\nUse Acme\nCloud here.\n\n</MyCard>'],
  ['MDX component', '<Note kind={{ a: 1 }}>\n  The goat bites.\n\n  Use Acme\n  Cloud here.\n</Note>', 'doc.mdx'],
  [
    'nested MDX components',
    '<Tabs\n  values={[{ label: "a > b" }]}\n>\n  <TabItem value="a">\n    The goat bites.\n\n    Use Acme\n    Cloud here.\n  </TabItem>\n</Tabs>',
    'doc.mdx',
  ],
]

describe.each(CONTAINERS)('%s', (_, container, name = 'doc.md') => {
  const page = `First.\n\n${container}\n\nAcme Cloud is good.\n`
  const whole = (command) => async (id, agent) => {
    const { blocks } = await agent.read({ format: 'json' })
    return { target: blocks[1].id, ...(command.to && { to: await id(command.to) }), op: command.op }
  }

  test('has ordinary blocks in it', async () => {
    expect(await after(page, bold('bites'), name)).toBe(page.replace('bites', '**bites**'))
    expect(await after(page, { op: 'link.set', find: 'goat', href: '/g' }, name)).toBe(
      page.replace('goat', '[goat](/g)'),
    )
    const { result, after: renamed } = await edited(page, all('Acme Cloud', 'Zed Sky'), name)
    expect(result).toMatchObject({ replaced: 2, skipped: 0 })
    expect(renamed).toBe(page.replaceAll('Acme', 'Zed').replaceAll('Cloud', 'Sky'))
    const indent = /^(.*)The goat/m.exec(container)[1]
    expect(await after(page, at('goat', { op: 'block.delete' }), name)).toBe(
      page.replace(/^.*The goat bites.\n.*\n/m, ''),
    )
    expect((await after(page, at('goat', append('New.')), name)).replaceAll('\t', '    ')).toBe(
      page.replace('bites.\n', `bites.\n${indent.trim()}\n${indent}New.\n`).replaceAll('\t', '    '),
    )
  })

  test('moves and is deleted as one', async () => {
    expect(await after(page, whole({ op: 'block.delete' }), name)).toBe('First.\n\nAcme Cloud is good.\n')
    expect(await after(page, whole({ op: 'block.move', to: 'is good' }), name)).toBe(
      `First.\n\nAcme Cloud is good.\n\n${container}\n`,
    )
  })

  test('is written as typed, and writing back what was read changes nothing', async () => {
    expect(await after('First.\n', append(container), name)).toBe(`First.\n\n${container.replaceAll('\t', '    ')}\n`)
    const { agent, text } = markdownFile(page, {}, name)
    const content = await agent.read()
    expect(await agent.run({ op: 'block.replace', target: 'doc', content })).toMatchObject({ changed: false })
    await agent.run({ op: 'block.replace', target: 'doc', content: content.replace('goat', 'ram') })
    expect(text()).toBe(page.replace('goat', 'ram'))
  })

  test.runIf(container.includes('Old title'))('has a title that is prose', async () => {
    expect(await after(page, all('Old title', 'A new name'), name)).toBe(page.replace('Old title', 'A new name'))
  })
})

describe('containers', () => {
  test.each([
    [
      'a reference in one',
      '!!! note\n\n    See [Acme docs].\n\n[Acme docs]: https://example.com\n',
      all('Acme', 'Zed'),
      '!!! note\n\n    See [Zed docs][Acme docs].\n\n[Acme docs]: https://example.com\n',
    ],
    [
      'its kind is no prose',
      '!!! note "A note"\n\n    a note\n',
      all('note', 'tip'),
      '!!! note "A tip"\n\n    a tip\n',
    ],
    ['its kind can be quoted', ':::note\nText\n:::\n', replace(':::note', ':::warning'), ':::warning\nText\n:::\n'],
    [
      'a callout without its title',
      '> [!tip] Frames\n> Open them.\n',
      replace('Frames', ''),
      '> [!tip]\n> Open them.\n',
    ],
    ['a callout of only a title', '> [!tip] Frames\n', replace('Frames', ''), '> [!tip]\n'],
    ['a folded one', '> [!tip]- Frames\n> Open them.\n', replace('Frames', ''), '> [!tip]-\n> Open them.\n'],
    [
      'another kind of callout',
      '> [!tip] Frames\n> Open.\n',
      at('Frames', { op: 'block.set', attrs: { alert: 'bug' } }),
      '> [!bug] Frames\n> Open.\n',
    ],
    [
      'a first block',
      ':::tip Frames\nOpen.\n:::\n',
      at('Frames', { ...append('New.'), position: 'start' }),
      ':::tip Frames\nNew.\n\nOpen.\n:::\n',
    ],
    [
      'a last block',
      ':::tip Frames\nOpen.\n:::\n',
      at('Frames', { ...append('New.'), position: 'end' }),
      ':::tip Frames\nOpen.\n\nNew.\n:::\n',
    ],
    [
      'a section in one',
      '::: {.callout}\n## Tip\n\nA.\n:::\n\nB.\n',
      addTo('Tip', 'C.'),
      '::: {.callout}\n## Tip\n\nA.\n\nC.\n:::\n\nB.\n',
    ],
    [
      'one in an item',
      '- a\n\n    !!! note\n\n        The goat\n- b\n',
      bold('goat'),
      '- a\n\n    !!! note\n\n        The **goat**\n- b\n',
    ],
    [
      'a definition',
      'Goat\n:   It bites.\n\n    And kicks.\n',
      bold('kicks'),
      'Goat\n:   It bites.\n\n    And **kicks**.\n',
    ],
    ['a new definition', 'A.\n', append('Goat\n: It bites.'), 'A.\n\nGoat\n: It bites.\n'],
    [
      'fences that are added one at a time',
      'A.\n\nB.\n',
      async (id) => [{ ...append(':::tip'), target: await id('B'), position: 'before' }, append(':::')],
      'A.\n\n:::tip\n\nB.\n\n:::\n',
    ],
    [
      'a fence that closes a distant one',
      ':::tip\n\nA.\n\nB.\n\nC.\n',
      append(':::'),
      ':::tip\n\nA.\n\nB.\n\nC.\n\n:::\n',
    ],
    [
      'source given as a node',
      'A.\n',
      { op: 'block.insert', nodes: [{ type: 'rawBlock', content: [{ type: 'text', text: '!!! note\n    B.' }] }] },
      'A.\n\n!!! note\n\n    B.\n',
    ],
    ['text that would open one', 'x note\n', replace('x', '!!!'), '\\!!! note\n'],
  ])('%s', async (_, before, command, expected) => expect(await after(before, command)).toBe(expected))

  test('Markdown on the line of a component is prose', async () =>
    expect(await after('<Note a={1}>The goat bites.</Note>\n', bold('bites'), 'a.mdx')).toBe(
      '<Note a={1}>The goat **bites**.</Note>\n',
    ))
})

describe('attachments', () => {
  const atEnd = (find, content) => at(find, { op: 'text.insert', content })
  test.each([
    [
      'a state is replaced by a tick',
      '- [/] Dig bed\n',
      at('Dig', { op: 'block.set', attrs: { checked: true } }),
      '- [x] Dig bed\n',
    ],
    [
      'or by an empty box',
      '- [>] Dig bed\n',
      at('Dig', { op: 'block.set', attrs: { checked: false } }),
      '- [ ] Dig bed\n',
    ],
    ['a state is set', '- [ ] Dig bed\n', at('Dig', { op: 'block.set', attrs: { symbol: '-' } }), '- [-] Dig bed\n'],
    ['a state stays', '- [!] Dig bed\n', at('Dig', { op: 'block.replace', content: 'Rake' }), '- [!] Rake\n'],
    [
      'a task with a state joins its list',
      '## Jobs\n\n- [ ] Sow\n',
      addTo('Jobs', '- [-] Weed'),
      '## Jobs\n\n- [ ] Sow\n- [-] Weed\n',
    ],
    ['a block id stays last', 'Water the beds. ^k3x9\n', atEnd('Water', ' Daily.'), 'Water the beds. Daily. ^k3x9\n'],
    [
      'and outside a mark',
      'Water the beds. ^k3x9\n',
      at('Water', { op: 'text.format', mark: 'bold' }),
      '**Water the beds.** ^k3x9\n',
    ],
    [
      'and through a rewrite',
      'Water the beds. ^k3x9\n',
      at('Water', { op: 'block.replace', content: 'Rest.' }),
      'Rest. ^k3x9\n',
    ],
    ['and on its own line', 'Water.\n^k3x9\n', atEnd('Water', ' Daily.'), 'Water. Daily.\n^k3x9\n'],
    [
      "a task's fields stay last",
      '- [ ] Sow ⏫ 📅 2031-04-09 #bed ^a1\n',
      atEnd('Sow', ' peas'),
      '- [ ] Sow peas ⏫ 📅 2031-04-09 #bed ^a1\n',
    ],
    ['and can be quoted', '- [ ] Sow 📅 2031-04-09\n', replace('04-09', '05-01'), '- [ ] Sow 📅 2031-05-01\n'],
    [
      "a heading's id is no prose",
      '## The pump {#pump}\n\nSee [the pump](#pump).\n',
      all('pump', 'well'),
      '## The well {#pump}\n\nSee [the well](#pump).\n',
    ],
    [
      'nor makes a word ambiguous',
      '## The pump { #pump .big }\n',
      replace('pump', 'well'),
      '## The well { #pump .big }\n',
    ],
    [
      "nor is part of the section's name",
      '## The pump {#pump}\n',
      addTo('The pump', 'Text.'),
      '## The pump {#pump}\n\nText.\n',
    ],
    [
      "a link's attributes stay with it",
      'Go [up](/u){ .button } now\n',
      { op: 'text.insert', find: 'up', content: '!' },
      'Go [up](/u){ .button }! now\n',
    ],
    ['also in a mark', 'Go [up](/u){ .button } now\n', bold('Go up'), '**Go [up](/u){ .button }** now\n'],
    ['attributes under a block go with it', 'A.\n{: .note}\n\nB.\n', at('A.', { op: 'block.delete' }), 'B.\n'],
    [
      'attributes above a block move with it',
      '{: .note}\nA.\n\nB.\n',
      at('A.', { op: 'block.move', position: 'end' }),
      'B.\n\n{: .note}\nA.\n',
    ],
    ['nothing comes between them', 'A.\n{: .note}\n', at('A.', append('B.')), 'A.\n{: .note}\n\nB.\n'],
    ["a list's attributes stay under it", '# L\n\n- a\n{: .big}\n', addTo('L', '- b'), '# L\n\n- a\n- b\n{: .big}\n'],
    [
      "and a table's",
      '| a |\n| - |\n| b |\n{: .wide}\n',
      at('b', { op: 'table.addRow', position: 'end', cells: ['c'] }),
      '| a |\n| - |\n| b |\n| c |\n{: .wide}\n',
    ],
    [
      "a quote's id goes with it",
      'A.\n\n```\nb\n```\n\n^q1\n\nC.\n',
      at('b', { op: 'block.move', position: 'start' }),
      '```\nb\n```\n\n^q1\n\nA.\n\nC.\n',
    ],
  ])('%s', async (_, before, command, expected) => expect(await after(before, command)).toBe(expected))
})

describe('literals', () => {
  test.each([
    String.raw`The area \(a \times b\) is:`,
    String.raw`\[ \{x\} \]`,
    '\\[\na_1 * b_2\n- c\n\\]',
    '\\begin{align}\na_1 &= *b* \\\\\n\nc &= d\n\\end{align}',
    '$$\na*b*c\n$$ {#eq-one}',
    '## Start up {#Pump.__init__}',
    '## Start up { #a .b c="d_e_" }',
    '![A](a.png){ width="300" .b } and [c](/d){target=_blank}',
    '*Small*{.smallcaps} H~2~O 2^10^ ++ctrl+alt+del++ ==marked== ^^under^^ {++new++}',
    'As [see @doe_99, pp. 3-4; -@roe] and @doe_99 say',
    '#tag/sub_one %% a *b* c %% <% tp.file.title + "_a_" %> :material-check:',
    '%%\nA *comment*\n\n- with more\n%%',
    '{{< figure src="a_b_.png" >}} and {{ page.a | default: "_b_" }} {% include a.html b="*c*" %}',
    '{% highlight ruby %}\ndef a_b_\n\n  *c*\nend\n{% endhighlight %}',
    'Text\n{: .note}',
    '--8<-- "a_b_.md"',
    '<<< @/snippets/a.js{2}',
    '*[HTML]: Hyper Text',
    'status:: open\nowner:: gardener [due:: 2031-04-09]',
    '[[Peas#Pods|the *pods*]] and ![[a.png|200]]',
  ])('%s is written and read as typed', async (content) => {
    const page = `First.\n\n${content}\n`
    expect(await after('First.\n', append(content))).toBe(page)
    const { agent } = markdownFile(page)
    expect((await agent.shown()).replace(/\n+/g, '\n')).toContain(content.replace(/\n+/g, '\n'))
    expect(await agent.run({ op: 'block.replace', target: 'doc', content: await agent.read() })).toMatchObject({
      changed: false,
    })
  })

  test('they are no prose', async () => {
    const page = 'pea #pea @pea :pea-pod: %%pea%% \\(pea^2\\) {{< pea >}} [@pea]\npea:: pea\n'
    expect(await after(page, all('pea', 'bean'))).toBe(`bean${page.slice(3, -4)}bean\n`)
  })

  test('escaped brackets and signs are text, and stay escaped', async () => {
    const page = 'A \\[1\\] \\(some words\\) \\#tag \\%%a%% &#91;a=b] \\^id\n'
    const { agent, text } = markdownFile(page)
    expect(await agent.read({ format: 'text' })).toContain('A [1] (some words) #tag %%a%% [a=b] ^id')
    await agent.run({ op: 'block.replace', target: 'doc', content: (await agent.read()).replace('A ', 'B ') })
    expect(text()).toBe(`B${page.slice(1)}`)
  })

  test('a script in one is refused', async () => {
    const { agent } = markdownFile('A.\n')
    for (const content of ['%% <script>a()</script> %%', '%%\n[a](javascript:b)\n%%'])
      expect((await agent.refused(append(content))).code).toBe('SCHEMA_VIOLATION')
  })
})

describe.each(['apply', 'suggest'])('lines keep their words (%s)', (mode) => {
  test.each([
    ['We sow peas\nand then rest.\n', replace('sow peas', 'sow peas early'), 'We sow peas early\nand then rest.\n'],
    ['We sow peas\nand then rest.\n', replace('and then', 'now and then'), 'We sow peas\nnow and then rest.\n'],
    [
      'We sow peas\nand rest.\n',
      { op: 'text.insert', find: 'peas', content: ' very early' },
      'We sow peas very early\nand rest.\n',
    ],
    [
      '> [!question]- Cold frames\n> Open them.\n',
      replace('Cold frames', 'Cold frames in spring'),
      '> [!question]- Cold frames in spring\n> Open them.\n',
    ],
    [
      'status:: open\nowner:: gardener\n',
      replace('open', 'open until May'),
      'status:: open until May\nowner:: gardener\n',
    ],
    [
      'status:: open\nowner:: me\n',
      at('open', { op: 'block.replace', content: 'status:: open until May\nowner:: me' }),
      'status:: open until May\nowner:: me\n',
    ],
  ])('%j', async (before, command, expected) => {
    const { agent, text } = markdownFile(before)
    await agent.run(typeof command === 'function' ? await command(agent.id) : command, { mode })
    if (mode === 'suggest') await agent.run({ op: 'suggestion.accept', all: true })
    expect(text()).toBe(expected)
  })
})

describe('a quote is what a reader sees', () => {
  test.each([
    [
      'The green\u00adhouse is warm.\n',
      replace('greenhouse is warm', 'greenhouse is cold'),
      'The green\u00adhouse is cold.\n',
    ],
    ['The green&shy;house is warm.\n', replace('greenhouse is', 'shed was'), 'The shed was warm.\n'],
    ['שלום\u200f עולם גדול\n', replace('שלום עולם', 'שלום לכולם'), 'שלום\u200f לכולם גדול\n'],
    ['The greenhouse.\n', replace('green\u00adhouse', 'shed'), 'The shed.\n'],
    ['green\u00adhouse green\n', all('green', 'red', { wholeWord: true }), 'green\u00adhouse red\n'],
    ['温室很\n温暖。\n', replace('很温暖', '很凉快'), '温室很\n凉快。\n'],
    ['A ==big== dog.\n', all('A big dog', 'One big cat'), 'One ==big== cat.\n'],
    [
      'Sow [[peas|the pulses]] now.\n',
      replace('Sow the pulses now', 'Pick the pulses later'),
      'Pick [[peas|the pulses]] later.\n',
    ],
    ['Use <a href="/a">Acme</a> Cloud.\n', all('Acme Cloud', 'Zed Sky'), 'Use <a href="/a">Zed</a> Sky.\n'],
    ['<p>\n  Use Acme\n  Cloud.\n</p>\n', all('Acme Cloud', 'Zed Sky'), '<p>\n  Use Zed\n  Sky.\n</p>\n'],
  ])('%j', async (before, command, expected) => expect(await after(before, command)).toBe(expected))

  test('a real space between ideographs is seen', async () =>
    expect((await markdownFile('東京 大阪\n').agent.refused(replace('京大', 'x'))).code).toBe('NOT_FOUND'))
})

test.each(['---', '[^1]: A note', '[a]: /b', '%% private %%', '%%\nprivate\n%%', '<!-- end -->', '[^1]: A\n\n***'])(
  'an addition comes before the %j that closes its section',
  async (closing) => {
    const page = `## Jobs\n\n- [ ] Sow\n\n${closing}\n\n## Notes\n`
    expect(await after(page, addTo('Jobs', '- [ ] Weed'))).toBe(page.replace('Sow\n', 'Sow\n- [ ] Weed\n'))
  },
)

test.each([
  ["import pump from '@theme/pump';"],
  ['export const a = {\n  x: 1,\n\n  y: pump\n}', 'doc.mdx'],
  ['{items.map(pump => (\n  <li>{pump}</li>\n))}', 'doc.mdx'],
  ['A {{< x `pump` >}} b'],
  ['{% include a.html\n  pump="pump"\n\n  b=pump %}'],
  ['{{< x\n\n  pump >}}'],
  ['$$\npump\n- b\n\n= pump\n$$ {#eq-x}'],
  ['**pump**:: 3'],
  ['See [x][pump.Pump].'],
  ['+------+\n| pump |\n+------+'],
  ['::: pump.Cls\n    options:\n      pump: 1'],
  ['See [it]({% link pump.md %}) and ![it]({{ "/pump.png" | relative_url }}).'],
  ['Let \\(α\\) be \\(2 × 3\\).'],
])('%j is no prose, and is written as typed', async (source, name = 'doc.md') => {
  const page = `# A\n\n${source}\n\nThe pump.\n`
  expect(await after(page, all('pump', 'wellhead'), name)).toBe(page.replace('The pump', 'The wellhead'))
  expect(await after('# A\n', addTo('A', source), name)).toBe(`# A\n\n${source}\n`)
})

test.each([
  ['Other [y]({% link a.md %}) here.', 'Other y here', 'Other z there', 'Other [z]({% link a.md %}) there.'],
  ['A [red]{.c} word', 'red word', 'blue verb', 'A [blue]{.c} verb'],
  ['Some H~2~O here', 'H2O here', 'H2O there', 'Some H~2~O there'],
  ['<div>\nbig <b>ship</b>\n</div>', 'big ship', 'small boat', '<div>\nsmall <b>boat</b>\n</div>'],
])('%j is found as a reader sees it', async (source, find, text, expected) => {
  expect(await after(`${source}\n`, replace(find, text))).toBe(`${expected}\n`)
})

test('a fence around a new one becomes longer', async () => {
  const insert = at('One', { op: 'block.insert', content: '::: warning\nin\n:::', position: 'before' })
  expect(await after(':::: a\n::: tip\nOne\n:::\n::::\n', insert)).toBe(
    '::::: a\n:::: tip\n::: warning\nin\n:::\n\nOne\n::::\n:::::\n',
  )
})

test('what a literal cannot take is refused or warned of', async () => {
  await expect(edited('[[Ferry|the ferry]]\n', replace('the ferry', 'a]]'))).rejects.toThrow(/wiki link/)
  await expect(edited('{\n  "title": "Old"\n}\n', { op: 'meta.set', values: { a: 1 } })).rejects.toThrow(/JSON/)
  expect((await edited('# A\n', addTo('A', 'Let \\(rate\\).'))).result.warnings).toEqual([
    expect.stringContaining('$ signs'),
  ])
  expect(await after('---\ntags: one two\n---\n', { op: 'meta.remove', key: 'tags', items: ['one'] })).not.toContain(
    'one',
  )
})
