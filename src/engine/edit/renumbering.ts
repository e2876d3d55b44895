/** Most contracts refer to their clauses by typed numbers, which do not follow when clauses come, go or move. */
import { walkNodes } from '../../document/blocks.ts'
import { changesBetween } from '../../document/changes.ts'
import { inlineText } from '../../document/text.ts'
import type { ReviewDraft } from '../../review/review-draft.ts'

const REFERENCE = /(?:\b(?:sections?|clauses?|articles?|paragraphs?)|§)\s*(\d+(?:\.\d+)*(?:\(\w{1,4}\))*)/gi
const MAX_LISTED = 8

export function warnOfRenumbering({ base, doc, schema, warn, options }: ReviewDraft): void {
  const { native } = schema.hints
  const { edited, replaced } = changesBetween(base, doc)
  if (
    !native ||
    options.isNew ||
    (replaced.length === 0 &&
      edited.every(({ a, b }) => a.node.attrs.extra?.properties === b.node.attrs.extra?.properties))
  )
    return
  const [now, changed] = [native.numbersIn(doc), new Map<string, string>()]
  for (const [key, { path }] of native.numbersIn(base)) {
    const next = now.get(key)?.path.join('.')
    if (path.length > 0 && next !== path.join('.')) changed.set(path.join('.'), next ? `now ${next}` : 'moved or gone')
  }
  const found = new Set<string>()
  if (changed.size > 0)
    walkNodes(doc, (node) => {
      for (const [, number] of node.isTextblock ? inlineText(node).matchAll(REFERENCE) : []) {
        const fate = changed.get(number!.match(/\w+/g)!.join('.'))
        if (fate) found.add(`${number} (${fate})`)
      }
    })
  if (found.size > 0)
    warn(
      `The text refers to numbers that this changes: ${[...found].slice(0, MAX_LISTED).join(', ')}${found.size > MAX_LISTED ? ' and more' : ''}. Check those references.`,
    )
}
