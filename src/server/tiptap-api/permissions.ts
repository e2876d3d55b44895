/** The claim `permissions` in a token of version 4, which says for each document what may be done there. */
import * as z from 'zod'
import type { Principal } from '../../engine/session/principal.ts'
import { HttpError } from '../http-error.ts'

/** A constraint that is not understood must not grant more than was meant, so the token is refused. */
const Constraint = z.strictObject({
  prefix: z.string().optional(),
  suffix: z.string().optional(),
  in: z.array(z.string()).optional(),
})

export const Permissions = z.array(
  z.object({
    action: z.string().toLowerCase(),
    resource: z.string(),
    constraints: z.union([Constraint, z.array(Constraint)]).nullish(),
  }),
)
type Permission = z.output<typeof Permissions>[number]

export const insufficientPermissions = (message: string): HttpError =>
  new HttpError(403, 'insufficient_permissions', message)

const covers = ({ resource, constraints }: Permission, name: string): boolean =>
  (resource === '*' || resource === name) &&
  [constraints ?? {}]
    .flat()
    .some(
      ({ prefix = '', suffix = '', in: names = [name] }) =>
        name.startsWith(prefix) && name.endsWith(suffix) && names.includes(name),
    )

/** Throws unless the token may use the toolkit at all. */
export function levelsFrom(
  permissions: readonly Permission[],
  audiences: readonly string[],
): NonNullable<Principal['levelFor']> {
  if (!permissions.some(({ action }) => action === 'ai:toolkit'))
    throw insufficientPermissions('The token lacks the permission AI:Toolkit.')
  return (name) => {
    if (!audiences.includes('Documents'))
      throw insufficientPermissions('For a collaborative document, the token needs "Documents" in its claim "aud".')
    const level = (['write', 'comment', 'read'] as const).find((one) =>
      permissions.some((permission) => permission.action === `documents:${one}` && covers(permission, name)),
    )
    if (!level) throw insufficientPermissions('The token has no permission for this document.')
    return level
  }
}
