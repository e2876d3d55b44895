import { readdirSync, readFileSync, symlinkSync } from 'node:fs'
import { Client } from '@modelcontextprotocol/sdk/client/index.js'
import { ElicitRequestSchema } from '@modelcontextprotocol/sdk/types.js'
import { describe, expect, test } from 'vitest'
import { doc, link, marked, node, p, paragraphs, table, td, tr } from '../support/build.ts'
import { atTerminal, connect, lacksTerminal, runCli, serve, withProgress } from '../support/client.ts'
import { folderWith } from '../support/stet.ts'

const replace = (find, text) => ({ op: 'text.replace', find, replace: text })

test('a comment keeps its anchor, and is detached rather than lost', async () => {
  const { agent } = await serve(paragraphs('Take the ferry at six'))
  const [{ threadId }] = await agent.comment({ op: 'createThread', find: 'ferry', content: 'Or the bus?' })
  await agent.run(replace('six', 'ten'))
  expect(await agent.threads()).toMatchObject([{ quote: 'ferry', blockText: 'Take the ferry at ten' }])
  expect((await agent.run(replace('ferry ', ''))).warnings[0]).toContain('detached')
  expect(await agent.threads()).toMatchObject([{ quote: 'ferry', blockId: null }])
  await agent.comment([
    { op: 'createComment', threadId, content: 'Moot.' },
    { op: 'resolveThread', threadId },
  ])
  expect(await agent.threads({ status: 'resolved' })).toHaveLength(1)
})

test('two processes commenting at once lose nothing', async () => {
  const folder = folderWith({ 'doc.json': paragraphs('text') })
  const agents = await Promise.all([0, 1].map(() => connect([folder.root])))
  const [{ threadId }] = await agents[0].comment({ op: 'createThread', find: 'text', content: 'first' })
  const write = async (agent) => {
    for (let i = 0; i < 15; i++)
      await agent.comment([
        { op: 'createComment', threadId, content: 'more' },
        { op: 'createThread', find: 'text', content: 'new' },
      ])
  }
  await Promise.all(agents.map(write))
  const threads = await agents[1].threads()
  expect([threads.length, threads[0].comments.length]).toEqual([31, 31])
})

test('--no-comments removes the tools and their prompts', async () => {
  const names = async (args) => {
    const { client } = (await serve(paragraphs('a'), args)).agent
    return [...(await client.listTools()).tools, ...(await client.listPrompts()).prompts].map(({ name }) => name)
  }
  const without = await names(['--no-comments'])
  expect((await names([])).filter((name) => !without.includes(name))).toEqual([
    'thread_read',
    'thread_edit',
    'review',
    'answer_comments',
  ])
  const { client } = (await serve(paragraphs('a'))).agent
  expect(
    (await client.getPrompt({ name: 'proofread', arguments: { document: '$&.json' } })).messages[0].content.text,
  ).toContain('"$&.json"')
})

describe('suggestions', () => {
  test('that collide can both be decided, and what cannot be tracked is refused', async () => {
    const { folder, agent } = await serve(paragraphs('a sea'), ['--review'])
    const [calm] = (await agent.run(replace('a sea', 'a calm sea'))).suggestionIds
    expect((await agent.refused(replace('calm sea', 'bay'))).message).toContain(calm)
    const [bay] = (await agent.run(replace('sea', 'bay'))).suggestionIds
    expect((await agent.refused({ op: 'doc.rename', to: 'b.json' })).code).toBe('COMMAND_UNAVAILABLE')
    expect(runCli(['review', folder.path()]).status).toBe(2)
    expect(runCli(['review', folder.path(), '--list']).stdout).toContain('[-sea-]{+bay+}')
    for (const id of [bay, calm]) expect(runCli(['review', folder.path(), '--accept', id]).status).toBe(0)
    expect(folder.json()).toEqual(paragraphs('a calm bay'))
    expect(runCli(['undo', folder.path()]).status).toBe(0)
    expect(folder.json()).toEqual(paragraphs('a bay'))
  })

  test.skipIf(lacksTerminal)('a person walks through them in colour, and their text stays text', async () => {
    const { folder, agent } = await serve(paragraphs('one', 'two', 'three'))
    await agent.run([replace('one', 'ONE'), replace('two', '\u001b[2J'), replace('three', 'THREE')], {
      mode: 'suggest',
    })
    const { stdout } = atTerminal(['review', folder.path()], 'a\nwhat\nr\ns\n')
    expect(stdout).toContain('\u001b[32m{+ONE+}')
    expect(stdout).not.toContain('\u001b[2J')
    expect((await agent.suggestions()).map(({ status }) => status)).toEqual(['accepted', 'rejected', 'pending'])
  })
})

describe('approvals', () => {
  const json = paragraphs('Keep this.', 'long '.repeat(500))
  const deletion = { op: 'block.replace', target: 'doc', content: 'Keep this.' }

  async function asking(answer, args = []) {
    const folder = folderWith({ 'doc.json': json })
    const client = new Client({ name: 'e2e', version: '1' }, { capabilities: answer ? { elicitation: {} } : {} })
    if (answer) client.setRequestHandler(ElicitRequestSchema, ({ params }) => answer(params, folder))
    return { folder, agent: await connect([folder.root, '--approval-timeout', '0.5', ...args], { client }) }
  }

  test.each([
    ['cannot ask', undefined],
    ['fails', () => Promise.reject(new Error('no'))],
    ['declines', () => ({ action: 'decline' })],
    ['never answers', () => new Promise(() => {})],
    ['accepts an empty form', () => ({ action: 'accept', content: {} })],
  ])('nothing is written when the client %s', async (_, answer) => {
    const { folder, agent } = await asking(answer)
    const error = await agent.refused(deletion)
    expect(error).toMatchObject({
      code: 'APPROVAL_REQUIRED',
      message: expect.stringContaining(`stet approve ${folder.path()} ${error.approvalId}`),
    })
    expect(runCli(['approve', folder.path(), error.approvalId], { input: 'y\n' }).status).toBe(2)
    expect(folder.json()).toEqual(json)
  })

  test('no is no, and yes applies the patch that was shown, to the document as it is by then', async () => {
    const denied = await asking(() => ({ action: 'accept', content: { approve: false } }))
    expect((await denied.agent.refused(deletion)).code).toBe('APPROVAL_DENIED')
    const { folder, agent } = await asking((params, own) => {
      expect(params).toMatchObject({
        message: expect.stringContaining('[-long long'),
        requestedSchema: { required: ['approve'] },
      })
      own.write(doc(...json.content, p('Typed meanwhile.')))
      return { action: 'accept', content: { approve: true } }
    })
    await agent.run(deletion)
    expect(folder.json()).toEqual(paragraphs('Keep this.', 'Typed meanwhile.'))
  })

  test('only a loss of over half and over 2,000 characters is destructive, whatever the command', async () => {
    const { agent } = await serve(paragraphs('a'.repeat(2000), 'b'.repeat(2001)))
    await agent.run(replace('a'.repeat(2000), ''))
    expect((await agent.refused(replace('b'.repeat(2001), ''))).code).toBe('APPROVAL_REQUIRED')
    await agent.run({ op: 'block.insert', content: 'c'.repeat(2002) })
    expect((await agent.refused({ op: 'history.undo' })).code).toBe('APPROVAL_REQUIRED')
    expect((await (await asking(undefined, ['--approve', 'none'])).agent.run(deletion)).changed).toBe(true)
    expect((await (await asking(undefined, ['--approve', 'all'])).agent.refused(replace('Keep', 'x'))).code).toBe(
      'APPROVAL_REQUIRED',
    )
  })

  test.skipIf(lacksTerminal)('a person applies a waiting change at a terminal, once', async () => {
    const { folder, agent } = await asking()
    const { approvalId } = await agent.refused(deletion)
    expect(atTerminal(['approve', folder.path(), approvalId], 'y\n')).toMatchObject({
      status: 0,
      stdout: expect.stringContaining('removes 2500'),
    })
    expect(folder.json()).toEqual(paragraphs('Keep this.'))
    expect(atTerminal(['approve', folder.path(), approvalId], 'y\n').status).toBe(1)
    expect((await agent.read({ view: 'history' })).changes).toMatchObject([{ agent: 'e2e' }])
  })
})

test('an upload by path works inside its root, and nothing else is read', async () => {
  const gif = Buffer.from('47494638396101000100000000002c00000000010001000002024401003b', 'hex')
  const home = folderWith({ 'up/pics/map.png': gif, 'secret.txt': 'secret' })
  symlinkSync(home.path('secret.txt'), home.path('up/link.txt'))
  const { folder, agent } = await serve(paragraphs('a'), ['--uploads-root', home.path('up')])
  for (const path of ['../secret.txt', home.path('secret.txt'), 'link.txt', 'https://example.invalid/a.png']) {
    expect((await agent.refused({ op: 'file.uploadFile', path })).code).toBe('FORBIDDEN')
  }
  await agent.run({ op: 'image.uploadFile', path: 'pics/map.png' })
  expect(readFileSync(folder.path(folder.json().content[1].attrs.src)).equals(gif)).toBe(true)
  expect(readdirSync(folder.path('assets'))).toEqual([expect.stringMatching(/\.gif$/)])
})

describe('proofreading', () => {
  const clean = [
    p(
      'Run ',
      marked('mkfs', 'code'),
      ' first, then see ',
      marked('teh docs', link('/d')),
      ' at https://example.com/wrng.',
    ),
    table(tr(td(' padded  '), td('cell'))),
    node('codeBlock', undefined, 'recieve teh'),
    p('The getElementById call and the max_retries setting are fine with Yjs.'),
    p('Der Hund ist nicht mit der Katze in den Garten gegangen.'),
    p('これは日本語の文章です。'),
  ]

  test('findings skip markup, and can be applied as they are', async () => {
    const { agent } = await serve(doc(...clean, p('🙂 We recieve a apple, and we recieve the the rest.')))
    const { result, reports } = await withProgress(agent.client, 'proofread_check', { document: 'doc.json' })
    const { findings } = result
    expect(findings.map(({ find, kind }) => `${find}: ${kind}`)).toEqual([
      'recieve: spelling',
      'a: grammar',
      'recieve: spelling',
      'the the: grammar',
    ])
    expect(reports.length).toBeGreaterThan(0)
    expect((await agent.fix(findings)).results).toEqual(Array(4).fill({ success: true }))
    expect(await agent.nodes()).toEqual([...clean, p('🙂 We receive an apple, and we receive the rest.')])
  })

  test('`stet check` honours a word list and a dialect, and reports for CI', () => {
    const folder = folderWith({
      'a,b.json': paragraphs('The colour of the frobnicat is a color we recieve.'),
      'stet-words.txt': '\ufeffFrobnicat\r\n',
    })
    const { status, stdout } = runCli(
      ['check', '.', '--dialect', 'British', '--format', 'github', '--only', 'spelling'],
      { cwd: folder.root },
    )
    expect(status).toBe(1)
    expect(stdout.trim().split('\n')).toEqual(
      ['color', 'recieve'].map((word) =>
        expect.stringMatching(new RegExp(`^::warning file=a%2Cb.json,title=spelling::.*"${word}"`)),
      ),
    )
    folder.write('{', 'broken.json')
    expect(runCli(['check', 'broken.json'], { cwd: folder.root })).toMatchObject({
      status: 1,
      stderr: expect.stringContaining('INVALID_DOCUMENT'),
    })
  })
})
