import { projectDocument } from '../document/json.ts'
import type { Contents, Format } from './format.ts'

/** The field under which a file is opened without being read as a document, in order to move with its folder. */
export const WHOLE_FILE = '*'

function contentsOf(bytes: Buffer): Contents {
  const unchangeable = (): never => {
    throw new Error('A file that is no document can only be renamed')
  }
  const project = (): ReturnType<Contents['project']> => projectDocument({ type: 'doc' }, { maxDepth: 1 })
  return { bytes, fields: [WHOLE_FILE], title: undefined, project, edit: unchangeable, apply: unchangeable }
}

export const wholeFile: NonNullable<Format['editing']> = {
  parse: async (bytes) => contentsOf(bytes),
  blank: async () => contentsOf(Buffer.alloc(0)),
}
