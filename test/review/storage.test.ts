import { existsSync, readdirSync, readFileSync, rmSync, symlinkSync } from 'node:fs'
import { describe, expect, test } from 'vitest'
import { node, p, paragraphs } from '../support/build.ts'
import { agentIn, folderWith, open } from '../support/stet.ts'
import { documentIn } from './stores.ts'

const [SIDECAR, JOURNAL] = ['doc.json.stet.json', '.stet/doc.json/journal.jsonl']
const edit = { op: 'text.replace', find: 'old', replace: 'old and new' }
const thread = { op: 'createThread', find: 'old', content: '?' }

describe('review data on disk', () => {
  test('a crash between the document and its review data loses neither, and applies nothing twice', async () => {
    const { folder, agent } = await open(paragraphs('old'))
    const [id] = (await agent.run(edit, { mode: 'suggest' })).suggestionIds
    const pending = folder.text(SIDECAR)
    await agent.run({ op: 'suggestion.accept', id })
    // The disk as it is just after the document's rename.
    folder.write(pending, SIDECAR)
    folder.write(folder.text(JOURNAL).replace(/.*\n$/, ''), JOURNAL)

    expect(await agentIn(folder).suggestions()).toMatchObject([{ status: 'accepted' }])
    expect((await agentIn(folder).refused({ op: 'suggestion.accept', id })).code).toBe('CONFLICT')
    expect(folder.text(SIDECAR)).toBe(pending)
    await agentIn(folder).run({ op: 'block.insert', content: 'next' })
    rmSync(folder.path('.stet'), { recursive: true })
    expect([await agentIn(folder).shown(), await agentIn(folder).suggestions()]).toMatchObject([
      'old and new\n\nnext',
      [{ status: 'accepted' }],
    ])
  })

  test.each([
    ['{"version":3,"documents":{}}', 'newer Stet'],
    ['\n<<<<<<< HEAD\n{}', 'at line 2, has a merge conflict'],
    ['{"version":2,"records":[\n0,\n{"kind":,\n1]}', 'at line 3, is damaged'],
    [
      '{"version":2,"records":[\n{"kind":"threads","field":"","order":0,"record":{"id":"t1"}}]}',
      'at line 2, is damaged',
    ],
    ['{"version":1,"documents":{"":{"threads":[{"id":1}]}}}', 'damaged'],
  ])('%j is reported and never overwritten', async (content, problem) => {
    const { folder, agent } = await open(paragraphs('old'))
    folder.write(content, SIDECAR)
    for (const call of [() => agent.comment(thread), () => agent.threads(), () => agent.run(edit, { mode: 'suggest' })])
      await expect(call()).rejects.toThrow(problem)
    expect(await agent.read()).toContain(problem)
    await agent.run(edit)
    expect(folder.text(SIDECAR)).toBe(content)
  })

  test('it has a version, is no document, survives a re-save by an editor, and moves with a rename', async () => {
    const { folder, agent } = await open(paragraphs('old'))
    await agent.comment(thread)
    await agent.run({ op: 'block.insert', content: '> quoted' }, { mode: 'suggest' })
    expect(folder.json(SIDECAR).version).toBe(2)
    expect((await agent.call('doc_list')).documents).toHaveLength(1)
    expect((await agent.refusal('doc_read', { document: SIDECAR })).code).toBe('FORBIDDEN')
    folder.write(`\ufeff${folder.text(SIDECAR).replaceAll('\n', '\r\n')}`, SIDECAR)
    await agent.run({ op: 'doc.rename', to: 'sub/new.json' })
    expect(await agentIn(folder, {}, 'sub/new.json').threads()).toHaveLength(1)
    expect(existsSync(folder.path(SIDECAR))).toBe(false)
  })

  test('newer entries in a live document are reported and left alone', async () => {
    const { agent, peer } = await documentIn('live', paragraphs('old'))
    peer.ydoc.getMap('stet').set('suggestions:s1', { version: 2, field: 'default' })
    await peer.settled()
    await expect(agent().run(edit, { mode: 'suggest' })).rejects.toThrow('newer Stet')
    await agent().run(edit)
    await peer.settled()
    expect(peer.ydoc.getMap('stet').get('suggestions:s1')).toEqual({ version: 2, field: 'default' })
  })
})

describe('uploads', () => {
  const png = Buffer.from(
    '89504e470d0a1a0a0000000d4948445200000001000000010806000000' +
      '1f15c4890000000a49444154789c63000100000500010d0a2db40000000049454e44ae426082',
    'hex',
  )
  const image = { op: 'image.uploadFile', data: png.toString('base64'), name: 'map.txt', alt: 'Map' }

  test('are stored by their content, once, with the ending of what they are', async () => {
    const { folder, agent } = await open(paragraphs('a'))
    await agent.run([image, image, { op: 'file.uploadFile', data: btoa('<script>'), name: '../page.html' }])
    const [stored, text] = ['png', 'txt'].map((ending) =>
      readdirSync(folder.path('assets')).find((name) => name.endsWith(ending)),
    )
    expect(readdirSync(folder.path('assets'))).toHaveLength(2)
    expect(readFileSync(folder.path(`assets/${stored}`)).equals(png)).toBe(true)
    expect(await agent.shown()).toBe(`a\n\n${`![Map](assets/${stored})\n\n`.repeat(2)}[page.html](assets/${text})`)
  })

  test('a preview, a failed batch and a refused file leave nothing', async () => {
    const { folder, agent } = await open(paragraphs('a'), { maxUpload: 100 })
    await agent.run(image, { mode: 'preview' })
    const refusals = [
      [[image, edit], 'NOT_FOUND'],
      [{ ...image, data: btoa('<svg onload="x()"/>') }, 'INVALID_ARGUMENT'],
      [{ ...image, op: 'video.uploadFile' }, 'INVALID_ARGUMENT'],
      [{ ...image, data: '%%%' }, 'INVALID_ARGUMENT'],
      [{ ...image, data: 'A'.repeat(200) }, 'LIMIT_EXCEEDED'],
      [{ op: 'image.uploadFile', path: 'map.png' }, 'COMMAND_UNAVAILABLE'],
    ]
    for (const [commands, code] of refusals) expect((await agent.refused(commands)).code).toBe(code)
    expect(readdirSync(folder.root)).toEqual(['doc.json'])
    folder.write('garbage\n', JOURNAL)
    await agent.refused(image)
    expect(existsSync(folder.path('assets'))).toBe(false)
    symlinkSync(folderWith().root, folder.path('assets'))
    expect((await agent.refused(image)).code).toBe('FORBIDDEN')
  })

  test('a live document needs a folder and its address', async () => {
    const { agent, folder } = await documentIn('live', { content: [p('a'), node('image', { src: 'x.png' })] })
    expect(await agent().refused(image)).toMatchObject({ code: 'COMMAND_UNAVAILABLE', reason: 'host' })
    await agent({ assetsDir: folder.path('public'), assetsUrl: 'https://example.com/u' }).run(image)
    expect(await agent().shown()).toContain(`![Map](https://example.com/u/${readdirSync(folder.path('public'))[0]})`)
  })
})
