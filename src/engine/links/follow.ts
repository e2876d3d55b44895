/** What a plan does to links: the batch with the steps that repair them, or with warnings of those that it breaks. */
import type { Node } from 'prosemirror-model'
import { originOf, type Repair, repairLinks } from '../../commands/link-repair.ts'
import { clip, orRefusal, StetError } from '../../document/errors.ts'
import { frontMatterOf, valuesOf } from '../../formats/front-matter/edit.ts'
import { type ChangedPage, LinkChange, type LinkDamage, NO_PAGE, type PageVersion } from '../../links/follow.ts'
import { PAGE_ENDING } from '../../links/kinds.ts'
import { resolve } from '../../links/resolve.ts'
import type { Model } from '../../links/respell.ts'
import { targetsIn } from '../../links/targets.ts'
import { type Link, linksIn } from '../../links/written.ts'
import type { SiteFiles } from '../../stores/file/site-files.ts'
import type { Batch, Part, Plan, Planned } from '../edit/batch.ts'
import type { Call } from '../session/call.ts'
import type { Caller } from '../session/caller.ts'
import { otherMentions } from './mentions.ts'
import { ALONE, NO_FILES, nameOf, pagesToCheck, pathOf, siteFilesOf } from './site.ts'

/** Two documents in one file, or one that is no file, still need a path each. */
const pathFor = (caller: Caller, name: string, field: string): string =>
  (pathOf(caller, name) ?? ALONE) + (field.length > 1 ? `/${encodeURIComponent(field)}` : '')

function changedPageOf(caller: Caller, { change, draft, part }: Planned): ChangedPage {
  const { document, fate, renameTo } = change
  const version = (name: string, doc: Node): PageVersion => {
    const meta = orRefusal(() => valuesOf(frontMatterOf(doc)))
    return { path: pathFor(caller, name, part.field ?? ''), doc, meta: meta instanceof StetError ? {} : meta }
  }
  return {
    before: document.isNew ? undefined : version(document.name, change.before.doc),
    after: fate === 'deleted' ? undefined : version(renameTo ?? document.name, change.doc),
    redirect: draft.redirect && pathOf(caller, draft.redirect),
  }
}

/** By the key of each heading or the like that has come from another document, the key that it had there. */
function oldKeysIn(plan: Plan): Map<number, number> {
  const departures = new Map(plan.flatMap(({ draft }) => draft.departures.map((one) => [one.sent, one.nodes] as const)))
  const pairs = plan.flatMap(({ draft }) =>
    draft.arrivals.flatMap(({ sent, nodes }) => {
      const [old, arrived] = [targetsIn(departures.get(sent) ?? []).all, targetsIn(nodes).all]
      return old.flatMap(({ key }, index) => (arrived[index] ? [[arrived[index].key!, key!] as const] : []))
    }),
  )
  return new Map(pairs)
}

interface Affected extends LinkDamage {
  readonly link: Link
  readonly document: string
  /** The document from which it has come. */
  readonly origin?: string | undefined
}

function affectedIn(
  caller: Caller,
  change: LinkChange,
  { change: { document }, draft }: Planned,
  { before, after }: ChangedPage,
): Affected[] {
  if (!after) return []
  const links = linksIn(after.doc)
  const modelIn = (path: string) => (): Model | undefined => {
    const doc = change.changed.find((page) => page.before?.path === path)?.before?.doc
    const models = (doc ? linksIn(doc) : [])
      .filter(({ style }) => style === 'markdown')
      .map((link) => ({ link, was: resolve(change.before, path, link) }))
    return models.find(({ was }) => was.way && PAGE_ENDING.test(was.file!))
  }
  const oldLinks = before ? linksIn(before.doc) : []
  const [old, kept] = [new Set(oldLinks.map(({ href }) => href)), new Map<string, number>()]
  for (const { href } of links) kept.set(href, (kept.get(href) ?? 0) + 1)
  const hasLost = oldLinks.some(
    (link) =>
      kept.set(link.href, (kept.get(link.href) ?? 0) - 1).get(link.href)! < 0 &&
      resolve(change.before, before!.path, link).status === 'ok',
  )
  return links.flatMap((link): Affected | [] => {
    const origin = originOf(draft, link.block)
    const about = { link, document: document.name, origin }
    // A link that the batch itself wrote is meant as it stands.
    if (!origin && !old.has(link.href))
      return hasLost && resolve(change.after, after.path, link).status === 'broken'
        ? { ...about, cause: 'rewritten', href: undefined }
        : []
    const from = origin ? pathOf(caller, origin)! : before!.path
    const effect = change.effectOn(link, from, after.path, modelIn(from))
    return effect ? { ...about, ...effect } : []
  })
}

async function affectedElsewhere(
  call: Call,
  change: LinkChange,
  files: SiteFiles,
  warnings: string[],
): Promise<Affected[]> {
  const own = new Set(change.changed.map(({ before }) => before?.path))
  const [clueFor, checked, affected] = [
    change.clues(),
    pagesToCheck(call.caller, files, (path) => own.has(path)),
    [] as Affected[],
  ]
  if (clueFor === NO_PAGE) return []
  warnings.push(...checked.warnings)
  for (const [index, path] of checked.pages.entries()) {
    await call.step(index, checked.pages.length)
    const summary = own.has(path) ? undefined : files.summaryOf(path, clueFor(path))
    if (summary?.problem && warnings.length < 6)
      warnings.push(`The links in ${nameOf(call.caller, path)} were not looked at. ${summary.problem}`)
    for (const link of summary?.links ?? []) {
      const effect = change.effectOn(link, path, path)
      if (effect) affected.push({ ...effect, link, document: nameOf(call.caller, path) })
    }
  }
  return affected
}

const REMEDIES: Record<LinkDamage['cause'], string> = {
  moved: 'To have them repaired, rename it back, and then use doc.rename with "updateLinks": true.',
  deleted: 'doc.delete with "redirect" would have sent them to another document.',
  renamed: 'section.rename, or text.replace with "updateLinks": true, would have repaired them.',
  removed:
    'They no longer lead to their heading. section.rename, or section.move with "toDocument", would have kept them.',
  readdressed: 'meta.set or doc.rename with "updateLinks": true would have repaired them.',
  rewritten: 'To change a name together with its links, use doc.rename with "updateLinks": true, or section.rename.',
}

function warningsOf(broken: readonly Affected[], isRepairing: boolean): string[] {
  return Object.entries(REMEDIES).flatMap(([cause, remedy]) => {
    const places = [
      ...new Set(
        broken
          .filter((one) => one.cause === cause)
          .map(({ link, document }) => `${clip(link.href, 100)} in ${document}`),
      ),
    ]
    const more = places.length > 10 ? `, and ${places.length - 10} more` : ''
    const advice = isRepairing && cause === 'moved' ? 'Their notation cannot name the new place.' : remedy
    return places.length > 0
      ? `This breaks links: ${places.slice(0, 10).join(', ')}${more}. ${advice} link.set with "from" redirects them.`
      : []
  })
}

function withRepairs(batch: Batch, plan: Plan, repaired: readonly Affected[]): Part[] {
  const byDocument = new Map<string, Map<string, Repair>>()
  for (const { document, link, href, origin } of repaired) {
    const repair = { style: link.style, from: link.href, to: href!, origin }
    byDocument.set(document, (byDocument.get(document) ?? new Map()).set(JSON.stringify(repair), repair))
  }
  const index = batch.parts.reduce((last, { steps }) => Math.max(last, steps.at(-1)?.index ?? 0), 0)
  const added = [...byDocument].map(([document, repairs]): Part => {
    const { part } = plan.find(({ change }) => change.document.name === document) ?? {}
    return {
      document: part?.document ?? document,
      field: part?.field,
      steps: [{ command: repairLinks, args: { repairs: [...repairs.values()] }, index }],
    }
  })
  return [...batch.parts, ...added]
}

export async function followLinks(call: Call, batch: Batch, plan: Plan): Promise<Batch> {
  const { caller } = call
  const changed = plan.map((planned) => changedPageOf(caller, planned))
  const concernsFiles = changed.some(
    ({ before, after }) =>
      before && before.path !== ALONE && (PAGE_ENDING.test(before.path) || before.path !== after?.path),
  )
  const files = concernsFiles ? await siteFilesOf(caller) : undefined
  const change = new LinkChange(files ?? NO_FILES, changed, oldKeysIn(plan))
  const lost = plan.find((_, n) => changed[n]!.redirect && !change.after.file(changed[n]!.redirect!))
  if (lost)
    throw new StetError('NOT_FOUND', `There is no document ${lost.draft.redirect} to redirect to.`, {
      argument: 'redirect',
    })
  const notes: string[] = []
  const affected = [
    ...plan.flatMap((planned, n) => affectedIn(caller, change, planned, changed[n]!)),
    ...(files ? await affectedElsewhere(call, change, files, notes) : []),
  ]
  const isRepairing = plan.some(({ draft }) => draft.updatesLinks)
  const isRepaired = ({ href }: Affected): boolean => isRepairing && href !== undefined
  const [repaired, broken] = [affected.filter(isRepaired), affected.filter((one) => !isRepaired(one))]
  const moved = changed.filter(({ before, after }) => before && before.path !== after?.path)
  const isOfNote = isRepairing || broken.length > 0 || moved.length > 0
  const warnings = [
    ...warningsOf(broken, isRepairing),
    ...(isOfNote ? notes : []),
    ...(files ? otherMentions(caller, files, change, moved) : []),
  ]
  const parts = withRepairs(batch, plan, repaired)
  const hasOthers = repaired.some(({ document }) => !plan.some(({ change }) => change.document.name === document))
  const first = changed.find(({ before }) => before)?.before?.path
  return {
    ...batch,
    parts: repaired.length > 0 ? parts : batch.parts,
    warnings: [...warnings, ...batch.warnings],
    site: files && (isRepairing || broken.length > 0) ? files.siteOf(first!).kind.name : undefined,
    isWide: batch.isWide || hasOthers,
    isIndivisible:
      batch.isIndivisible ||
      hasOthers ||
      (isRepairing && (moved.length > 0 || (plan.length > 1 && repaired.length > 0))),
  }
}
