/** The built program, a real server and a real Tiptap editor. */
import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { text as readAll } from 'node:stream/consumers'
import { describe, expect, onTestFinished, test } from 'vitest'
import { doc, h, marked, node, p, paragraphs } from '../support/build.ts'
import { connect, STET } from '../support/client.ts'
import { openEditor } from '../support/editor.ts'
import { behindProxy, PROTOCOLS, seeded, startServer, until } from '../support/servers.ts'
import { folderWith, withoutIds } from '../support/stet.ts'

const flagsFor = ({ url, protocol }) => ['--collab', url, '--collab-protocol', protocol]
const agentOf = (server, args = []) =>
  connect([folderWith().root, ...flagsFor(server), '--agent', 'Robin', ...args], { document: 'collab:doc' })
const replace = (find, text, more) => ({ op: 'text.replace', find, replace: text, ...more })

/** Types a letter every 30 ms until stopped. Gives what was typed. */
function keepTyping(person) {
  let typed = ''
  const press = () => {
    typed += 'z'
    person.type('z')
  }
  const timer = setInterval(press, 30)
  press()
  onTestFinished(() => clearInterval(timer))
  return () => {
    clearInterval(timer)
    return typed
  }
}

describe.each(PROTOCOLS)('%s', (protocol) => {
  async function meet(json) {
    const server = await startServer(protocol)
    const other = await seeded(server, json)
    return { server, other, person: await openEditor(server), agent: await agentOf(server) }
  }

  test('every peer sees the replacement and nothing else, and the server has it when the call returns', async () => {
    const { server, other, person, agent } = await meet(paragraphs('Alpha'))
    await agent.run({ op: 'block.replace', target: 'doc', content: 'Beta' })
    expect(server.ydoc('doc').getXmlFragment('default').toString()).toBe('<paragraph>Beta</paragraph>')
    await until(() =>
      expect([person.text(), other.fragment.toString()]).toEqual(['Beta', '<paragraph>Beta</paragraph>']),
    )
  })

  test('a stock editor keeps all that Stet writes without a schema, and Stet refuses the rest', async () => {
    const { person, agent } = await meet(paragraphs('Start'))
    const content =
      '## Plan\n\n**a** *b* ~~c~~ `d` [e](https://example.com) :underline[f]\\\ng\n\n> 2. one\n>    - two\n\n```js\nx\n```\n\n---\n\nCosts \\$x\\$'
    await agent.run({ op: 'block.insert', content: content.replaceAll('\\$', '$') })
    await until(() =>
      expect(person.editor.getHTML()).toMatch(/<h2>Plan<\/h2>.*<u>f<\/u><br>g.*<ol start="2">.*language-js.*<hr>/s),
    )
    person.placeCaretAfter('Start')
    person.type('ed')
    await until(async () => expect(await agent.shown()).toBe(`Started\n\n${content}`))
    for (const command of [
      { op: 'text.format', find: 'Plan', mark: 'highlight' },
      { op: 'block.insert', content: '| a |\n| - |' },
      { op: 'block.insert', content: '- [ ] a' },
      { op: 'block.insert', content: '![a](a.png)' },
      { op: 'block.insert', nodes: [node('callout', undefined, p('a'))] },
      { op: 'block.insert', nodes: [p(marked('a', 'glow'))] },
    ]) {
      expect(await agent.refused(command)).toMatchObject({
        code: 'SCHEMA_VIOLATION',
        message: expect.stringContaining('--schema'),
      })
    }
  })

  test('the agent is a named caret where it works', async () => {
    const { person, agent } = await meet(paragraphs('First', 'The old ferry'))
    await agent.run(replace('old', 'new'))
    await until(() => expect(person.element.querySelector('.collaboration-carets__label')?.textContent).toBe('Robin'))
    expect(person.element.querySelectorAll('p')[1].textContent.replaceAll('\u2060', '')).toBe('The newRobin ferry')
  })

  test('the selection is there for an agent that joins after the person turned to the chat', async () => {
    const { server, person, agent } = await meet(
      doc(h(1, 'Title'), p('Take the ', marked('north', 'bold'), node('hardBreak'), 'ferry now'), p('Or the bus')),
    )
    person.select('north', 'Or')
    person.editor.view.dom.blur()
    await until(() =>
      expect(server.ydoc('doc').awareness.getStates().get(person.ydoc.clientID)).toMatchObject({
        cursor: null,
        lastSelection: {},
      }),
    )
    const [selection] = (await agent.read({ view: 'selection' })).selections
    expect(selection).toEqual({
      user: { id: 'u1', name: 'Person' },
      text: 'north\nferry now\nOr',
      before: 'Take the ',
      after: ' the bus',
      target: await agent.id('ferry'),
      through: await agent.id('bus'),
      focused: false,
    })
  })

  test("typing, also in the same paragraph, makes no edit fail, loses nothing and keeps the person's place", async () => {
    const { person, agent } = await meet(paragraphs('one two [] three four', 'first', 'second', 'third'))
    const [target, first, third] = [await agent.id('two'), await agent.id('first'), await agent.id('third')]
    person.placeCaretAfter('[')
    const stop = keepTyping(person)
    await until(async () => expect(await agent.shown()).toContain('z'))
    await agent.run([
      replace('one', 'ONE', { target }),
      replace('four', 'FOUR'),
      { op: 'text.format', find: 'three', mark: 'bold' },
    ])
    await agent.run([
      replace('ONE two', 'ONE\ntwo'),
      { op: 'block.insert', target, content: 'new' },
      { op: 'block.delete', target: first },
    ])
    await agent.run({ op: 'block.move', target: third, position: 'start' })
    await until(() => expect(person.text()).toMatch(/^third/))
    const typed = stop()
    person.type('!')
    await until(async () =>
      expect(await agent.shown({ format: 'text' })).toBe(`third\n\nONE\ntwo [${typed}!] three FOUR\n\nnew\n\nsecond`),
    )
  })

  test('removing a block waits for someone typing in it, then gives up, and works once they stop', async () => {
    const { person, agent } = await meet(paragraphs('Keep', 'Busy '))
    person.placeCaretAfter('Busy ')
    const stop = keepTyping(person)
    const retype = { op: 'block.set', type: 'heading' }
    // A script that read nothing has no stale id to stop it.
    expect(await agent.refused({ op: 'block.replace', target: 'doc', content: 'Keep' })).toMatchObject({
      code: 'CONFLICT',
      message: expect.stringContaining('typing'),
    })
    const typed = stop()
    await until(async () => expect(await agent.shown({ format: 'text' })).toBe(`Keep\n\nBusy ${typed}`))
    await agent.run({ ...retype, target: await agent.id('Busy') })
    await until(() => expect(person.editor.getHTML()).toBe(`<p>Keep</p><h1>Busy ${typed}</h1>`))
  })

  test('when stdin closes, a pending edit is acknowledged and the process exits', async () => {
    const server = await startServer(protocol)
    await seeded(server, paragraphs('old'))
    const slow = await behindProxy(server)
    slow.fate = () => 50
    const child = spawn(process.execPath, [STET, 'mcp', ...flagsFor(slow)], {
      cwd: '/',
      stdio: ['pipe', 'pipe', 'inherit'],
    })
    const call = { name: 'doc_execute', arguments: { document: 'collab:doc', commands: [replace('old', 'new')] } }
    child.stdin.end(`${JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'tools/call', params: call })}\n`)
    const [output, exit] = await Promise.all([readAll(child.stdout), once(child, 'exit')])
    expect([JSON.parse(JSON.parse(output).result.content[0].text).changed, exit]).toEqual([true, [0, null]])
    await until(() => expect(server.connections('doc')).toBe(1))
  })

  test('`stet read` takes a live name, and the token from the environment', async () => {
    const server = await startServer(protocol)
    await seeded(server, paragraphs('Hello'))
    const read = async (token) => {
      const child = spawn(process.execPath, [STET, 'read', 'collab:doc', ...flagsFor(server)], {
        env: { STET_COLLAB_TOKEN: token },
      })
      const [output, errors, [status]] = await Promise.all([
        readAll(child.stdout),
        readAll(child.stderr),
        once(child, 'exit'),
      ])
      return [status, withoutIds(output), errors]
    }
    expect(await read('reader')).toEqual([0, 'Hello\n', ''])
    expect(await read('bad')).toEqual([1, '', expect.stringMatching(/FORBIDDEN.*STET_COLLAB_TOKEN/)])
  })
})
