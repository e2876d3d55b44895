import { describe, expect, test } from 'vitest'
import { bodyOf } from '../support/stet.ts'
import {
  corpusFile,
  corpusFiles,
  faultsIn,
  inOffice,
  lacksChecker,
  lacksOffice,
  openWord,
  textsOf,
} from '../support/word.ts'
import { randomCommand, randomSource } from './random-commands.ts'

const [SEED, STEPS] = [Number(process.env.STET_SEED ?? 1), 8 * Number(process.env.STET_RUNS ?? 1)]
const WHOLE = { limit: 4_000_000 }
const OPTIONS = { approve: 'none' }

/** Undefined if the command is refused. A crash is no refusal. */
const attempt = (agent, command, args) =>
  (command.op === 'createThread' ? agent.comment(command) : agent.run(command, args)).catch((error) => {
    if (!error.error) throw new Error(`${JSON.stringify(command)}: ${error.message}`)
  })

/** Runs each command directly and as a suggestion, and goes on from one of the two. Gives the files of each step. */
async function walk(name, seed, steps) {
  const random = randomSource(
    seed * 7919 + ([...name].reduce((sum, letter) => sum * 31 + letter.charCodeAt(0), 0) % 100_000),
  )
  const { folder, original, other, bytes } = await openWord(corpusFile(name), OPTIONS)
  const keep = (label, content) => {
    folder.write(content, `kept/${label}.docx`)
    return folder.path(`kept/${label}.docx`)
  }
  const done = []
  let agent = other()
  for (let tries = 0; done.length < steps && tries < steps * 6; tries++) {
    const [before, command] = [bytes(), randomCommand(random, await agent.read(WHOLE))]
    const about = `${name}, step ${done.length}: ${JSON.stringify(command)}`
    const modes = command.op === 'createThread' ? [] : random.next() < 0.5 ? ['apply', 'suggest'] : ['suggest', 'apply']
    const step = { about, before: keep(`${tries}-before`, before) }
    if (modes.length === 0) await attempt(agent, command)
    for (const mode of modes) {
      if (!(await attempt(agent, command, { mode, reason: random.next() < 0.3 ? 'Why not' : undefined }))?.changed)
        continue
      step[mode] = keep(`${tries}-${mode}`, bytes())
      expect(await other().nodes(), `${about} ${mode}: read anew`).toEqual(await agent.nodes())
      if (mode === modes[1]) break
      await other().run({ op: 'history.undo' })
      expect(bytes().equals(before), `${about} ${mode}: undone`).toBe(true)
    }
    if (step.apply || step.suggest) done.push(step)
    if (random.next() < 0.3) agent = other({ author: random.pick(['Ann', 'Ben']) })
  }
  return { done, agent, bytes, keep, original: keep('original', original) }
}

describe.skipIf(lacksChecker)('random commands', () => {
  const names = [
    ...corpusFiles(),
    ...corpusFiles('revisions')
      .filter((one, n) => !/ed\.docx$/.test(one) && (n + SEED) % 4 === 0)
      .map((one) => `revisions/${one}`),
  ]

  test.each(names)('%s gets no fault, and suggestions equal the edits', { timeout: 600_000 }, async (name) => {
    const { done, agent, bytes, keep, original } = await walk(name, SEED, name.startsWith('roman') ? 2 : STEPS)
    expect(done.length).toBeGreaterThan(0)
    const last = bytes()
    const writeBack = { op: 'block.replace', target: 'doc', content: bodyOf(await agent.read(WHOLE)) }
    expect((await agent.run(writeBack, { mode: 'preview' })).diff, 'writing back').toBe('')

    const pairs = done.filter((step) => step.apply && step.suggest)
    const textsIn = (kind, decision) =>
      pairs.length > 0
        ? textsOf(
            pairs.map((step) => step[kind]),
            decision,
          )
        : []
    const [accepted, direct, rejected, old] = await Promise.all([
      textsIn('suggest', 'accept'),
      textsIn('apply', 'accept'),
      textsIn('suggest', 'reject'),
      textsIn('before', 'reject'),
    ])
    for (const [n, { about }] of pairs.entries()) {
      expect(accepted[n], `${about}: accepted`).toEqual(direct[n])
      expect(rejected[n], `${about}: rejected`).toEqual(old[n])
    }

    const files = [keep('last', last)]
    for (const decision of ['accept', 'reject']) {
      const { changed } = await agent.run({ op: `suggestion.${decision}`, all: true })
      expect(await agent.suggestions()).toEqual([])
      files.push(keep(decision, bytes()))
      const [expected, found] = await textsOf([files[0], files.at(-1)], decision)
      expect(found, `${decision} all`).toEqual(expected)
      if (changed) await agent.run({ op: 'history.undo' })
    }
    const stops = process.env.STET_RUNS ? done : done.slice(-2)
    const faults = await faultsIn(
      [...stops.flatMap(({ apply, suggest }) => [apply, suggest].filter(Boolean)), ...files],
      original,
    )
    const first = done.find(({ apply, suggest }) => [apply, suggest].some((path) => faults[0]?.startsWith(path)))
    expect(faults, `${first?.about}: ${faults[0]?.slice(17)}`).toEqual([])
  })

  test.skipIf(lacksOffice)(
    'LibreOffice opens the results, and sees the same changes and comments',
    { timeout: 900_000 },
    async () => {
      const walks = []
      for (const name of corpusFiles().filter((one) => !one.startsWith('roman')))
        walks.push({ name, ...(await walk(name, SEED + 1, 4)) })
      const seen = await inOffice(walks.map(({ keep, bytes }) => keep('last', bytes())))
      for (const [n, { name, agent }] of walks.entries()) {
        const { error, changes, comments } = seen[n]
        expect(error, name).toBeUndefined()
        const own = (await agent.threads({ status: 'all' })).flatMap((thread) =>
          thread.comments.map(({ userId, content }) => `${userId}: ${content}`),
        )
        expect.soft(comments.map(([author, text]) => `${author}: ${text}`).sort(), name).toEqual(own.sort())
        // LibreOffice drops a change that is only a paragraph's end, if another follows at once.
        const suggestions = await agent.suggestions()
        const [theirs, all] = [changes.map(([, author]) => author), suggestions.map(({ userId }) => userId)]
        const worded = suggestions
          .filter(({ before, after }) => /\p{L}/u.test(before + after))
          .map(({ userId }) => userId)
        expect
          .soft([worded.filter((one) => !theirs.includes(one)), theirs.filter((one) => !all.includes(one))], name)
          .toEqual([[], []])
      }
    },
  )
})
