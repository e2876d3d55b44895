/** An equation in LaTeX, for reading. The file keeps its own form. */
import { type Element, localName } from './xml.ts'

const OPERATORS: Record<string, string> = {
  '∑': '\\sum',
  '∏': '\\prod',
  '∫': '\\int',
  '∬': '\\iint',
  '∮': '\\oint',
  '⋃': '\\bigcup',
  '⋂': '\\bigcap',
}
const ACCENTS: Record<string, string> = {
  '\u0303': 'tilde',
  '\u0304': 'bar',
  '\u0305': 'bar',
  '\u0307': 'dot',
  '\u0308': 'ddot',
  '\u20d7': 'vec',
}

export function latexOf(element: Element): string {
  const name = localName(element)
  const named = (parent: Element | undefined, child: string): Element[] =>
    parent?.children.filter((one) => localName(one) === child) ?? []
  const all = (child: string): string[] => named(element, child).map(latexOf)
  const part = (child: string): string => all(child).join('')
  const setting = (child: string, usual: string): string =>
    named(named(element, `${name}Pr`)[0], child)[0]?.attrs['m:val'] ?? usual
  const script = (sign: string, child: string): string => part(child) && `${sign}{${part(child)}}`
  const scripts = (): string => script('_', 'sub') + script('^', 'sup')
  switch (name) {
    case 't':
      return element.text
    case 'f':
      return `\\frac{${part('num')}}{${part('den')}}`
    case 'sSub':
    case 'sSup':
    case 'sSubSup':
      return part('e') + scripts()
    case 'sPre':
      return `{}${scripts()}${part('e')}`
    case 'rad':
      return `\\sqrt${part('deg') && `[${part('deg')}]`}{${part('e')}}`
    case 'nary':
      return `${OPERATORS[setting('chr', '∫')] ?? setting('chr', '')}${scripts()} ${part('e')}`
    case 'd':
      return (
        setting('begChr', '(').replace('{', '\\{') +
        all('e').join(setting('sepChr', '|')) +
        setting('endChr', ')').replace('}', '\\}')
      )
    case 'func':
      return `${part('fName')} ${part('e')}`
    case 'limLow':
    case 'limUpp':
      return part('e') + script(name === 'limLow' ? '_' : '^', 'lim')
    case 'acc':
    case 'bar':
      return `\\${name === 'bar' ? 'overline' : (ACCENTS[setting('chr', '')] ?? 'hat')}{${part('e')}}`
    case 'm':
      return `\\begin{matrix}${all('mr').join(' \\\\ ')}\\end{matrix}`
    case 'mr':
      return all('e').join(' & ')
    case 'eqArr':
      return all('e').join(' \\\\ ')
    default:
      return name === 'del' || name === 'moveFrom' ? '' : element.children.map(latexOf).join('')
  }
}
