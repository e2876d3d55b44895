/** A part may bind any prefix to Word's namespaces. Stet works on its text with the usual ones, and puts the part's own back. */

const USUAL: readonly (readonly [prefix: string, namespace: RegExp])[] = [
  ['w', /wordprocessingml\/(?:2006\/)?main$/],
  ['r', /officeDocument\/(?:2006\/)?relationships$/],
  ['m', /officeDocument\/(?:2006\/)?math$/],
  ['w14', /word\/2010\/wordml$/],
  ['w15', /word\/2012\/wordml$/],
]

export const START_TAG = /<[^!?/](?:"[^"]*"|'[^']*'|[^"'<>])*>/
const TAG = /<[^!?](?:"[^"]*"|'[^']*'|[^"'<>])*>/g
const PREFIX = /"[^"]*"|'[^']*'|(?<=[</\s])(?!xmlns)[\w.-]+(?=:)|(?<=xmlns:)[\w.-]+/g

export interface Prefixes {
  toUsual(xml: string): string
  toOwn(xml: string): string
}

export function prefixesOf(text: string): Prefixes {
  const swaps = new Map<string, string>()
  let isDefault = false
  const declared = [...(START_TAG.exec(text)?.[0] ?? '').matchAll(/xmlns(?::([\w.-]+))?\s*=\s*["']([^"']*)/g)]
  for (const [usual, namespace] of USUAL) {
    const own = declared.filter(([, , name]) => namespace.test(name!)).map(([, prefix]) => prefix)
    isDefault ||= usual === 'w' && own.includes(undefined) && !/<[\w.-]+:/.test(START_TAG.exec(text)![0])
    const other = own.includes(usual) ? undefined : own.find(Boolean)
    if (other) swaps.set(usual, other).set(other, usual)
  }
  const swapped = (xml: string): string =>
    swaps.size > 0 ? xml.replace(TAG, (one) => one.replace(PREFIX, (prefix) => swaps.get(prefix) ?? prefix)) : xml
  return {
    toUsual: (xml) => (isDefault ? swapped(xml).replace(/(?<=<\/?)(?=\w+[\s/>])/g, 'w:') : swapped(xml)),
    toOwn: (xml) => swapped(isDefault ? xml.replace(/(?<=<\/?)w:/g, '') : xml),
  }
}
