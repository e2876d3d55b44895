/** New pictures and formulas, and copies of those that the file has. */
import { imageSize } from 'image-size'
import type { Node } from 'prosemirror-model'
import { quote, StetError } from '../../document/errors.ts'
import { Hasher } from '../../document/hash.ts'
import { attrsOf } from '../../document/node.ts'
import { copyOf } from './markers.ts'
import { latexOf } from './math.ts'
import { keptOf } from './nodes.ts'
import type { Edit } from './tracking.ts'
import { escapeXml, parseFragment, replaceElements, tag, within, withXmlAttrs } from './xml.ts'

/** The pictures that can be added, whose size Stet can read: their endings and media types. */
const PICTURE_TYPES: Readonly<Record<string, string>> = {
  png: 'png',
  apng: 'png',
  jpg: 'jpeg',
  jpeg: 'jpeg',
  gif: 'gif',
  bmp: 'bmp',
  webp: 'webp',
}

/** With those that a merge can copy from another file. */
const MEDIA_TYPES = { ...PICTURE_TYPES, emf: 'x-emf', wmf: 'x-wmf', tif: 'tiff', tiff: 'tiff', svg: 'svg+xml' }

export function mediaTypeOf(name: string): string | undefined {
  const type = Object.entries(MEDIA_TYPES).find(([ending]) => name.toLowerCase().endsWith(`.${ending}`))?.[1]
  return type && `image/${type}`
}

export const pictureName = (bytes: Uint8Array, ending: string): string =>
  `media/${new Hasher().string(Buffer.from(bytes).toString('latin1')).digest().toString(36)}${ending}`

/** English metric units for a pixel at 96 to the inch, and for a twentieth of a point. */
const [PIXEL, TWIP] = [9525, 635]

function sizeOf(bytes: Uint8Array | undefined): { width: number; height: number; type?: string } | undefined {
  try {
    const size = bytes && imageSize(bytes)
    if (!size || !PICTURE_TYPES[size.type ?? ''] || size.width * size.height <= 0) return undefined
    return size
  } catch {
    return undefined
  }
}

/** A picture that is uploaded, given as data, or in the file already. Undefined for any other, since Stet fetches nothing. */
function newPicture({ file, revising }: Edit, leaf: Node, room: number): string | undefined {
  const { parts } = file
  const { src, alt, title } = attrsOf(leaf) as Record<string, string | undefined>
  const data = /^data:image\/[\w+.-]+;base64,(.*)/s.exec(src ?? '')?.[1]

  const given = data ? Buffer.from(data, 'base64') : revising.upload(src!)
  const size = sizeOf(given ?? file.picture(src!))
  if (given && !size) throw new StetError('SCHEMA_VIOLATION', 'Word shows only PNG, JPEG, GIF, BMP and WebP pictures.')
  if (!size) return undefined
  const isNamed = !given || /^media\/[\da-f]{20}\.\w+$/.test(src!)
  const target = isNamed ? src! : pictureName(given!, `.${size.type}`)
  if (given) file.pictures.set(target, given)
  const scale = Math.min(PIXEL, (room * TWIP) / size.width)
  const extent = { cx: Math.round(size.width * scale), cy: Math.round(size.height * scale) }
  const [id, picture] = [file.newId(), parts.namespace('drawingml/2006/picture')]
  const blip = tag('a:blip', {
    'xmlns:r': parts.namespace('officeDocument/2006/relationships'),
    'r:embed': file.idFor({ type: 'image', target }),
  })
  const shape = `<pic:nvPicPr><pic:cNvPr id="0" name="Picture ${id}"/><pic:cNvPicPr/></pic:nvPicPr><pic:blipFill>${blip}<a:stretch><a:fillRect/></a:stretch></pic:blipFill><pic:spPr><a:xfrm><a:off x="0" y="0"/>${tag('a:ext', extent)}</a:xfrm><a:prstGeom prst="rect"><a:avLst/></a:prstGeom></pic:spPr>`
  const graphic = tag(
    'a:graphic',
    { 'xmlns:a': parts.namespace('drawingml/2006/main') },
    tag('a:graphicData', { uri: picture }, tag('pic:pic', { 'xmlns:pic': picture }, shape)),
  )
  const content = tag('wp:extent', extent) + tag('wp:docPr', { id, name: `Picture ${id}`, descr: alt, title }) + graphic
  return tag(
    'w:drawing',
    {},
    tag('wp:inline', { 'xmlns:wp': parts.namespace('drawingml/2006/wordprocessingDrawing') }, content),
  )
}

/** The XML of a picture or another drawing. `room` is the width of the text, in twentieths of a point. */
export function drawingFor(edit: Edit, leaf: Node, room: number): string | undefined {
  const { src, alt, title } = attrsOf(leaf) as Record<string, string | undefined>
  const known = edit.known(keptOf(leaf).xml)
  const ids = [...(known ?? '').matchAll(/ r:(?:embed|link|id)="([^"]*)"/g)]
  if (!known || (src !== undefined && !ids.some(([, id]) => edit.file.relation(edit.part, id)?.target === src)))
    return src === undefined ? undefined : newPicture(edit, leaf, room)
  const root = parseFragment(copyOf(edit.file, known))
  const [[about], [shape]] = [within(root, 'docPr'), within(root, 'shape')]
  const described = about
    ? withXmlAttrs(about, { descr: alt === about.attrs.name ? about.attrs.descr : alt, ...(src && { title }) })
    : shape && withXmlAttrs(shape, { alt })
  return replaceElements(root.source, described ? [[about ?? shape!, described]] : []).slice(root.start, -'</_>'.length)
}

export function formulaFor(edit: Edit, leaf: Node): string {
  const [latex, known] = [String(attrsOf(leaf).latex ?? ''), edit.known(keptOf(leaf).xml)]
  if (known && latexOf(parseFragment(known)).trim() !== latex)
    throw new StetError(
      'SCHEMA_VIOLATION',
      'An equation would lose its layout if it were edited here. Remove it, or edit it in Word.',
    )
  if (known) return copyOf(edit.file, known)
  if (/[\\^_]/.test(latex))
    edit.warn(`The formula ${quote(latex)} is stored as typed. In Word, Equation > Convert lays it out.`)
  const text = tag('m:t', { 'xml:space': 'preserve' }, escapeXml(latex))
  return tag('m:oMath', { 'xmlns:m': edit.file.parts.namespace('officeDocument/2006/math') }, tag('m:r', {}, text))
}
