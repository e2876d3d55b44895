import type { Node } from 'prosemirror-model'
import * as z from 'zod'
import { StetError } from '../document/errors.ts'
import { createMark, createNode, createText } from '../document/node.ts'
import { complete } from '../document/schema/fit.ts'
import { type Command, defineCommand, position, target, text, UPLOAD_KINDS, type UploadKind } from './command.ts'
import type { Draft } from './draft.ts'
import { placeAt, put } from './placing.ts'

/** The engine reads and checks the file, and hands this to the command as the argument `asset`. */
export interface Asset {
  readonly url: string
  readonly name: string
}

/** The schema's own node for this kind of file or, where it has none, a link. */
function nodeFor({ schema }: Draft, kind: UploadKind, { url, name }: Asset, alt: string | undefined): Node {
  const { nodes, marks } = schema
  const paragraph = (child: Node): Node => createNode('textblock', { type: nodes.require('paragraph') }, [child])
  const type = kind === 'image' ? nodes.require(kind) : nodes.resolve(kind)
  if (!type)
    return paragraph(createText(alt ?? name, [createMark({ type: marks.require('link'), attrs: { href: url } })]))
  const label = nodes.hasAttr(type, nodes.attrName(type, 'alt')) && (alt ?? (kind === 'image' ? undefined : name))
  const markup = { type, attrs: nodes.translate(type, { src: url, ...(label && { alt: label }) }) }
  return schema.isInline(type) ? paragraph(createNode('inline', markup)) : createNode('container', markup)
}

const args = {
  path: z.string().optional().describe('Inside the uploads root'),
  data: z.string().optional().describe('Base64, up to 6 MiB, in place of path'),
  name: text.optional().describe("The file's name; needed with data"),
  alt: text.optional(),
  target: target.optional(),
  position,
}

const EXAMPLES = { image: 'pics/map.png', video: 'tour.mp4', audio: 'interview.mp3', file: 'timetable.pdf' }

export const uploadCommands: Command[] = UPLOAD_KINDS.map((kind) =>
  defineCommand({
    op: `${kind}.uploadFile`,
    help: `Store a file, and add it after the target or at the end as ${kind === 'image' ? 'an image' : `a node of the type ${kind} or else a link`}.`,
    args,
    example: { path: EXAMPLES[kind] },
    uploads: kind,
    ...(kind === 'image' && { needs: ['image'] as const }),
    run(draft, given) {
      if (kind !== 'image' && draft.schema.traits.embedsPictures)
        throw new StetError(
          'COMMAND_UNAVAILABLE',
          'Stet puts only pictures into a Word file. Link to the file instead.',
          { reason: 'schema' },
        )
      const place = placeAt(draft, given.target, given.position)
      const node = nodeFor(draft, kind, (given as unknown as { asset: Asset }).asset, given.alt)
      put(draft, place, [node], (_, nodes) => nodes.map((fitted) => complete(fitted, draft.schema)))
    },
  }),
)
