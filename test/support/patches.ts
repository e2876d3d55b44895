import { expect } from 'vitest'
import { projectDocument, toJson } from '../../src/document/json.ts'
import { invert } from '../../src/document/patch/patch.ts'
import { rebase } from '../../src/document/patch/rebase.ts'

const project = (json, declared) => projectDocument(structuredClone(json), { maxDepth: 100, declared })

/** A tree without the differences that mean nothing: how text is cut, the order of marks, and empty members. */
export function canonical({ content, marks, attrs, ...node }) {
  const children = []
  for (const child of (content ?? []).filter((item) => item.type !== 'text' || item.text).map(canonical)) {
    const last = children.at(-1)
    const sameApartFromText = JSON.stringify({ ...last, text: '' }) === JSON.stringify({ ...child, text: '' })
    if (child.type === 'text' && sameApartFromText) last.text += child.text
    else children.push(child)
  }
  const sorted = (object) => Object.fromEntries(Object.entries(object).sort())
  const sortedMarks = (marks ?? []).map(canonical).sort((a, b) => JSON.stringify(a).localeCompare(JSON.stringify(b)))
  return { ...sorted(node), attrs: sorted(attrs ?? {}), marks: sortedMarks, content: children }
}

export function applyPatch(patch, json, declared) {
  const { doc, schema } = project(json, declared)
  return toJson(rebase(patch, doc, schema).doc)
}

/** The stored patch, applied in a process that knows nothing else, leads from one version to the other and back. */
export function expectPatchBetween(patch, before, after, declared) {
  expect(canonical(applyPatch(patch, before, declared))).toEqual(canonical(after))
  expect(canonical(applyPatch(invert(patch), after, declared))).toEqual(canonical(before))
}
