/** A file's styles, and what a paragraph or a run inherits through them. */
import { BUILT_IN, builtInXml, idOfBuiltIn } from './built-in-styles.ts'
import type { Package } from './package.ts'
import { childNamed, childrenNamed, type Element, isOn, outerXml, parseXml, tag, valueIn } from './xml.ts'

export class Styles {
  private readonly byId = new Map<string, Element>()
  /** Those that are not in the file yet. */
  private readonly unsaved = new Set<string>()
  /** The id of the default paragraph style. */
  readonly normal: string | undefined

  constructor(private readonly parts: Package) {
    const part = parts.partFor('styles')
    const all = part ? childrenNamed(parts.root(part), 'w:style') : []
    for (const style of all) this.byId.set(style.attrs['w:styleId'] ?? '', style)
    this.normal = all.findLast(
      (style) => style.attrs['w:type'] === 'paragraph' && style.attrs['w:default'] && isOn(style, 'w:default'),
    )?.attrs['w:styleId']
  }

  nameOf(id: string | undefined): string | undefined {
    return id === undefined ? undefined : valueIn(this.byId.get(id), 'w:name')
  }

  /** The names of the paragraph styles that can be set. */
  names(): string[] {
    const own = [...this.byId].flatMap(([id, style]) =>
      style.attrs['w:type'] === 'paragraph' ? (this.nameOf(id) ?? []) : [],
    )
    const more = BUILT_IN.filter(
      ({ name, type }) => type === 'paragraph' && !own.some((one) => one.toLowerCase() === name.toLowerCase()),
    )
    return [...own, ...more.map(({ name }) => name)]
  }

  /** The `w:pPr` or `w:rPr` of a style and of those that it is based on, the nearest first. */
  chain(id: string | undefined, properties: string): Element[] {
    const styles = new Set<Element>()
    for (
      let style = this.byId.get(id ?? '\0');
      style && !styles.has(style);
      style = this.byId.get(valueIn(style, 'w:basedOn') ?? '\0')
    )
      styles.add(style)
    return [...styles].flatMap((style) => childNamed(style, properties) ?? [])
  }

  /** The id of the file's style of this name, or else of a built-in one, which is added if it is used. */
  idFor(name: string, type = 'paragraph'): string | undefined {
    const isNamed = (other: string | undefined): boolean => other?.toLowerCase() === name.toLowerCase()
    for (const [id, style] of this.byId) if (style.attrs['w:type'] === type && isNamed(this.nameOf(id))) return id
    const builtIn = BUILT_IN.find((style) => style.type === type && isNamed(style.name))
    if (!builtIn) return this.byId.get(name)?.attrs['w:type'] === type ? name : undefined
    const id = idOfBuiltIn(builtIn) + (this.byId.has(idOfBuiltIn(builtIn)) ? 'Stet' : '')
    this.byId.set(id, parseXml(builtInXml(builtIn, id, this.normal)))
    this.unsaved.add(id)
    return id
  }

  /** Adds to the file the built-in styles that this XML uses. */
  save(xml: string): void {
    for (const [, id] of xml.matchAll(/<w:(?:p|r|tbl)Style w:val="(\w+)"/g)) {
      // A change that waited for approval was planned by another process.
      const builtIn = this.byId.has(id!)
        ? undefined
        : BUILT_IN.find((style) => id!.replace(/Stet$/, '') === idOfBuiltIn(style))
      if (builtIn) this.idFor(builtIn.name, builtIn.type)
      if (!this.unsaved.delete(id!)) continue
      const part = this.parts.require('styles', () =>
        tag('w:styles', { 'xmlns:w': this.parts.namespace('wordprocessingml/2006/main') }, ''),
      )
      this.parts.append(part, outerXml(this.byId.get(id!)))
    }
  }
}

/** The first of these properties that has the child. */
export function inherited(chain: readonly (Element | undefined)[], name: string): Element | undefined {
  for (const properties of chain) if (childNamed(properties, name)) return childNamed(properties, name)
  return undefined
}
