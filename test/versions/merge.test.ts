import { readFileSync } from 'node:fs'
import { describe, expect, test } from 'vitest'
import { doc, marked, p, paragraphs } from '../support/build.ts'
import { runCli } from '../support/client.ts'
import { repositoryWith } from '../support/git.ts'
import { swap } from '../support/models.ts'
import { agentIn, folderWith, pretty } from '../support/stet.ts'
import {
  bookmark,
  clause,
  corpusFile,
  docx,
  faultsIn,
  lacksChecker,
  NUMBERING,
  para,
  partsOf,
  run,
  table,
  textsOf,
  tracked,
} from '../support/word.ts'
import { PICTURE } from '../word/random-commands.ts'

function merged(name, base, ours, theirs) {
  const folder = folderWith({ base, ours, theirs })
  const { status, stderr } = runCli(['merge', 'base', 'ours', 'theirs', '--name', name], { cwd: folder.root })
  return { status, stderr, text: folder.text('ours'), bytes: readFileSync(folder.path('ours')) }
}

const BASE = '# Trip\n\nWe sail at six from the north quay.\n\nBring boots.\n\nThe hut sleeps four.\n'
const edited = (...pairs) => pairs.reduce((text, [from, to]) => text.replace(from, to), BASE)
const [TEN, SOUTH, HATS] = [
  ['six', 'ten'],
  ['north', 'south'],
  ['boots', 'hats'],
]
const MOVE = [/(We sail.*\n\n)([\s\S]*)/, '$2\n$1']

test.each([
  ['words of one paragraph', [TEN], [SOUTH]],
  ['the same change, and another', [TEN], [TEN, SOUTH]],
  [
    'their spelling',
    [TEN],
    [
      ['Bring boots.', 'Bring\n__boots__.'],
      ['# Trip', 'Trip\n===='],
    ],
  ],
  ['a new paragraph and a quote after it', [['Bring', 'Pack.\n\nBring']], [['Bring', '> Bring']]],
  ['a move and an edit', [MOVE], [TEN]],
  ['an edit and a move', [TEN], [MOVE]],
])('Markdown merges %s', (_, ours, theirs) => {
  const { status, text } = merged('a.md', BASE, edited(...ours), edited(...theirs))
  expect([status, text.trimEnd()]).toEqual([0, edited(...ours, ...theirs).trimEnd()])
})

test.each([
  [
    'the same word',
    [TEN],
    [['six', 'two'], HATS],
    /^<{7} ours\nWe sail at ten.*\n={7}\nWe sail at two.*\n>{7} theirs\n\nBring hats/m,
  ],
  [
    'a paragraph that one removes',
    [['Bring boots.\n\n', '']],
    [HATS],
    /^<{7} ours\n={7}\nBring hats.\n\n>{7} theirs\n/m,
  ],
])('a conflict over %s has markers, and both sides', (_, ours, theirs, expected) => {
  const { status, text, stderr } = merged('a.md', BASE, edited(...ours), edited(...theirs))
  expect([status, text, stderr]).toEqual([1, expect.stringMatching(expected), expect.stringMatching(/a\.md.*line \d/)])
})

test.each([
  ['moved it elsewhere', '- Boots\n\nPack.\n\n> Note.\n\n1. Map\n2. Hat\n', /Both moved "Hat"\. Each copy is there/],
  ['removed it', '- Boots\n\nPack.\n\n> Note.\n\n1. Map\n', /One side removed "Hat", which the other moved/],
])('a block that they moved is a conflict if we %s', (_, ours, message) => {
  const base = '- Boots\n- Hat\n\nPack.\n\n> Note.\n\n1. Map\n'
  const { status, stderr, text } = merged('a.md', base, ours, '- Boots\n\nPack.\n\n> Note.\n>\n> Hat\n\n1. Map\n')
  expect([status, stderr, text]).toEqual([1, expect.stringMatching(message), ours.replace('Note.', 'Note.\n>\n> Hat')])
})

test('JSON merges formatting with words, and what is outside the document', () => {
  const file = (title, ...content) => ({ title, body: doc(p(...content)) })
  const { status, text } = merged(
    'a.json',
    file('Trip', 'We sail at six.'),
    file('Trip', 'We ', marked('sail', 'bold'), ' at six.'),
    file('Voyage', 'We sail at ten.'),
  )
  expect([status, text]).toEqual([0, pretty(file('Voyage', 'We ', marked('sail', 'bold'), ' at ten.'))])
  expect(merged('a.json', file('Trip', 'a'), file('Tour', 'a'), file('Voyage', 'a'))).toMatchObject({
    status: 1,
    text: expect.stringMatching(/Tour[\s\S]*=======[\s\S]*Voyage/),
  })
})

test('git merges side files that both branches made, and claims only the JSON that is a document', async () => {
  const { folder, merge, git } = repositoryWith({
    'a.md': BASE,
    'my [1].json': paragraphs('a'),
    'package.json': { name: 'x' },
  })
  const comment = (find) => () => agentIn(folder, {}, 'a.md').comment({ op: 'createThread', find, content: 'Why?' })
  expect((await merge(comment('six'), comment('boots'))).status).toBe(0)
  expect((await agentIn(folder, {}, 'a.md').threads()).map(({ quote }) => quote).sort()).toEqual(['boots', 'six'])
  expect(git('check-attr', 'merge', 'my [1].json', 'package.json').match(/\w+$/gm)).toEqual(['stet', 'unspecified'])
})

describe.skipIf(lacksChecker)('git merges a Word file', () => {
  const BODY = ['Fees are due in thirty days, in euros.', 'Either side may end this.', 'The law of Spain applies.']
    .map((text) => clause(text, 0))
    .join('')

  async function branches(ours, theirs, bytes = docx(BODY, { numbering: NUMBERING })) {
    const [{ folder, merge, git }, original] = [
      repositoryWith({ 'a.docx': await bytes }),
      folderWith({ 'a.docx': await bytes }),
    ]
    const agent = (author) => agentIn(folder, { approve: 'none', author }, 'a.docx')
    const { status, stderr } = await merge(
      () => ours(agent('Ann')),
      () => theirs(agent('Bob')),
    )
    expect(await faultsIn([folder.path('a.docx')], original.path('a.docx'))).toEqual([])
    const text = async (decision) => JSON.stringify(await textsOf([folder.path('a.docx')], decision))
    return { status, stderr, git, text, agent: agent('Cy'), parts: await partsOf(readFileSync(folder.path('a.docx'))) }
  }
  const running = (commands, options) => (agent) => agent.run(commands, options)

  test('with edits to two clauses of a real contract, and shows them in git diff', async () => {
    const edit = (find, replace) => running({ ...swap(find, replace), occurrence: 2 })
    const { status, text, git } = await branches(
      edit('Subprocessor', 'Helper'),
      edit('Security Incident', 'Mishap'),
      corpusFile('data-processing-agreement.docx'),
    )
    expect([status, (await text('reject')).match(/Helper|Mishap/g).sort()]).toEqual([0, ['Helper', 'Mishap']])
    const changed = git('diff', 'HEAD^1')
      .split('\n')
      .filter((line) => /^[+-][^+-]/.test(line))
    expect(changed).toEqual([expect.stringMatching(/^-/), expect.stringMatching(/^\+(?!.*\[#).*Mishap/)])
  })

  test('with a clause that they indented below one that we added', async () => {
    const { text } = await branches(
      async (agent) =>
        agent.run({ op: 'block.insert', target: await agent.id('Fees'), content: '1. Notices are written.' }),
      async (agent) => agent.run([{ op: 'list.indent', target: await agent.id('Either') }, swap('Spain', 'France')]),
    )
    expect((await text('accept')).match(/Fees|Notices|Either|Spain|France/g)).toEqual([
      'Fees',
      'Notices',
      'Either',
      'France',
    ])
  })

  test('with their tracked change and comment in a paragraph that we edited', async () => {
    const { status, agent, text } = await branches(
      running(swap('thirty', 'sixty')),
      running({ ...swap('euros', 'dollars'), reason: 'Ours is a US firm.' }, { mode: 'suggest' }),
    )
    expect([status, await text('reject'), await agent.suggestions()]).toMatchObject([
      0,
      expect.stringContaining('sixty days, in euros'),
      [{ userId: 'Bob', after: 'dollars', reason: 'Ours is a US firm.' }],
    ])
  })

  test('with notes, links, pictures, lists and comments from both', async () => {
    const adding = (find, name) => async (agent) => {
      await agent.run([
        { op: 'text.addFootnote', find, content: `Note of ${name}.` },
        {
          op: 'block.insert',
          content: `## ${name}\n\n- [Site](https://example.com/${name})`,
          position: name === 'Ann' ? 'end' : 'start',
        },
        ...(name === 'Bob'
          ? [{ op: 'image.uploadFile', data: PICTURE, name: 'a.png', alt: 'Dot', target: await agent.id('Either') }]
          : []),
      ])
      await agent.comment({ op: 'createThread', find: 'end this', content: `From ${name}` })
    }
    const { status, stderr, agent } = await branches(adding('Spain', 'Ann'), adding('euros', 'Bob'))
    expect([status, stderr]).toEqual([0, ''])
    const shown = await agent.shown()
    expect(shown).toMatch(
      /## Bob\n\n- \[Site\]\(https:\/\/example.com\/Bob\).*euros\[\^(\d)\].*!\[Dot\].*Spain\[\^(\d)\].*## Ann.*\[\^\1\]: Note of Bob.*\[\^\2\]: Note of Ann/s,
    )
    expect((await agent.threads()).map(({ quote, comments }) => `${quote} ${comments[0].content}`)).toEqual([
      'end this From Ann',
      'end this From Bob',
    ])
  })

  test('with a new list of another kind from each', async () => {
    const adding = (content, position) => running({ op: 'block.insert', content, position })
    const { status, agent } = await branches(
      adding('- Ours', 'start'),
      adding('1. Theirs', 'end'),
      docx(para(run('A'))),
    )
    expect([status, await agent.shown()]).toEqual([0, '- Ours\n\nA\n\n1. Theirs'])
  })

  test('with their note in a paragraph that has a conflict', async () => {
    const { agent } = await branches(
      running(swap('thirty', 'sixty')),
      running([swap('thirty', 'ninety'), { op: 'text.addFootnote', find: 'euros', content: 'Or pounds.' }]),
    )
    expect((await agent.shown()).match(/Or pounds/g)).toHaveLength(1)
  })

  test('with their comment on a word that we changed', async () => {
    const { status, agent } = await branches(running(swap('thirty', 'sixty')), (one) =>
      one.comment({ op: 'createThread', find: 'thirty', content: 'Short?' }),
    )
    expect([status, await agent.threads()]).toMatchObject([
      0,
      [{ blockText: expect.stringContaining('sixty'), comments: [{ content: 'Short?' }] }],
    ])
  })

  const removing = async (agent) => agent.run({ op: 'block.delete', target: await agent.id('Either') })
  test.each([
    [
      'one word',
      running(swap('thirty', 'sixty')),
      running([swap('thirty', 'ninety'), swap('Spain', 'Italy')]),
      /sixty.*Italy/,
      /ninety.*Italy/,
    ],
    [
      'a clause that we removed',
      removing,
      running(swap('Either', 'Neither')),
      /euros.","The law/,
      /euros.","Neither side/,
    ],
    ['a clause that they removed', running(swap('Either', 'Neither')), removing, /Neither side/, /euros.","The law/],
  ])('with a conflict over %s as a tracked change', async (_, ours, theirs, rejected, accepted) => {
    const { status, stderr, text } = await branches(ours, theirs)
    expect([status, stderr, await text('reject'), await text('accept')]).toEqual([
      1,
      ...[/conflict in a.docx. At "/, rejected, accepted].map((one) => expect.stringMatching(one)),
    ])
  })

  test("whatever Word's own saving has added on both sides", async () => {
    const saved = (id, ...runs) =>
      docx(para(runs.join('<w:proofErr w:type="spellStart"/>')).replace('<w:p>', `<w:p w:rsidR="${id}">`))
    const { status, bytes } = merged(
      'a.docx',
      await saved('00000001', run('We sail at six, north.')),
      await saved('00000002', run('We sail at ten'), run(', north.')),
      await saved('00000003', run('We sail at '), run('six, south.')),
    )
    expect([status, await agentIn(folderWith({ 'a.docx': bytes }), {}, 'a.docx').shown()]).toEqual([
      0,
      'We sail at ten, south.',
    ])
  })
})

describe('their side of a Word merge', () => {
  const SCHEMAS = 'http://schemas.openxmlformats.org'
  const relation = (id, type, target, more = '') =>
    `<Relationship Id="${id}" Type="${SCHEMAS}/officeDocument/2006/relationships/${type}" Target="${target}"${more}/>`

  test('brings a linked picture with its SVG, each with its media type', async () => {
    const drawing = `<w:r><w:drawing><wp:inline xmlns:wp="${SCHEMAS}/drawingml/2006/wordprocessingDrawing" xmlns:a="${SCHEMAS}/drawingml/2006/main"><wp:docPr id="5" name="Map"><a:hlinkClick r:id="l"/></wp:docPr><a:blip r:embed="p"><s:svgBlip xmlns:s="urn:svg" r:embed="s"/></a:blip></wp:inline></w:drawing></w:r>`
    const relations = [
      relation('l', 'hyperlink', 'https://example.com/', ' TargetMode="External"'),
      relation('p', 'image', 'media/map.EMF'),
      relation('s', 'image', 'media/map.svg'),
    ]
    const files = {
      'word/_rels/document.xml.rels': `<Relationships xmlns="${SCHEMAS}/package/2006/relationships">${relations.join('')}</Relationships>`,
      'word/media/map.EMF': 'lines',
      'word/media/map.svg': '<svg/>',
    }
    const { status, bytes } = merged(
      'a.docx',
      await docx(para('At six.') + para('Map')),
      await docx(para('At ten.') + para('Map')),
      await docx(para('At six.') + para('Map') + para(drawing), {}, files),
    )
    const parts = await partsOf(bytes)
    const ids = [...parts['word/document.xml'].matchAll(/ r:(?:id|embed)="(\w+)"/g)].map(([, id]) => id)
    const targets = ids.map(
      (id) => new RegExp(`Id="${id}"[^>]*Target="([^"]*)`).exec(parts['word/_rels/document.xml.rels'])?.[1],
    )
    expect([status, ...targets]).toEqual([
      0,
      'https://example.com/',
      expect.stringMatching(/EMF$/),
      expect.stringMatching(/svg$/),
    ])
    expect(parts['[Content_Types].xml']).toMatch(/image\/x-emf.*image\/svg\+xml/)
  })

  test("keeps an author's name whole", async () => {
    const theirs = run('We sail at six, ') + tracked('ins', 'far ', "O'Brien &amp; Co") + run('north.')
    const { bytes } = merged(
      'a.docx',
      await docx(para('We sail at six, north.')),
      await docx(para(bookmark('b', run('We sail at ten, north.')))),
      await docx(para(bookmark('c', theirs))),
    )
    const suggestions = await agentIn(folderWith({ 'a.docx': bytes }), {}, 'a.docx').suggestions()
    expect(suggestions.map(({ userId }) => userId)).toEqual(["O'Brien & Co"])
  })
})

describe('changes in different places that are wrong together are a conflict', () => {
  const TABLE = '|Item|Qty|Price|\n|-|-|-|\n|Tea|9|2|\n|Oil|1|3|\n'
  const note = (text, note) => `${text}\n\n[^1]: ${note}\n`

  test.each([
    ['columns', TABLE, `${TABLE}|Jam|7|4|\n`, '|Item|Price|\n|-|-|\n|Tea|2|\n|Oil|3|\n'],
    ['columns', TABLE, '|Item|Price|Qty|\n|-|-|-|\n|Tea|2|9|\n|Oil|3|1|\n', `${TABLE}|Jam|7|4|\n`],
    ['1,000.50', 'Fee is 1,000.50 now.\n', 'Fee is 2,000.50 now.\n', 'Fee is 1,000.75 now.\n'],
    ['2026-03-01', 'Due 2026-03-01.\n', 'Due 2026-02-01.\n', 'Due 2026-03-31.\n'],
    ['[^1]', 'One.\n\nTwo.\n', note('One.[^1]\n\nTwo.', 'ours'), note('One.\n\nTwo.[^1]', 'theirs')],
  ])('%s', (cause, ...versions) => {
    expect(merged('a.md', ...versions)).toMatchObject({
      status: 1,
      stderr: expect.stringContaining(cause),
      text: expect.stringContaining('<<<<<<< ours'),
    })
  })

  test('but not two amounts, or a new row and a new value', () => {
    expect(merged('a.md', 'Pay 1.5 or 2.5.\n', 'Pay 1.6 or 2.5.\n', 'Pay 1.5 or 2.6.\n').text).toBe('Pay 1.6 or 2.6.\n')
    expect(merged('a.md', 'f(1,2,3)\n', 'f(9,2,3)\n', 'f(1,2,7)\n').text).toBe('f(9,2,7)\n')
    const [added, edit] = [`${TABLE}|Jam|7|4|\n`, (text) => text.replace('Qty', 'Count')]
    expect(merged('a.md', TABLE, added, edit(TABLE))).toMatchObject({ status: 0, text: edit(added) })
  })

  const sized = (size) => para(run('Pay now', size && `<w:sz w:val="${size}"/>`))
  test.each([
    [
      /Both changed these words/,
      ...['1,000.50', '2,000.50', '1,000.75'].map((fee) => [para(`The fee is ${fee} now.`)]),
    ],
    [
      /columns/,
      [table(['Item', 'Price'], ['Tea', '2'])],
      [table(['Item', 'Price'], ['Tea', '2'], ['Jam', '4'])],
      [table(['Item', 'Qty', 'Price'], ['Tea', '9', '2'])],
    ],
    [/size/, [sized()], [sized(20)], [sized(30)]],
    [
      /Track Changes/,
      [para('One'), { settings: '' }],
      [para('Two'), { settings: '' }],
      [para('One'), { settings: '<w:trackRevisions/>' }],
    ],
  ])('in Word: %s', async (cause, ...versions) => {
    const { status, stderr } = merged('a.docx', ...(await Promise.all(versions.map((one) => docx(...one)))))
    expect([status, stderr]).toEqual([1, expect.stringMatching(cause)])
  })
})
