import { randomBytes } from 'node:crypto'
import manifest from '../../package.json' with { type: 'json' }
import { StetError } from '../document/errors.ts'
import { Callers } from '../engine/principal.ts'
import { isLoopback } from '../http/guards.ts'
import { Service } from '../http/service.ts'
import { createCaller, rootsOrCurrent, type ServeOptions } from './options.ts'

const log = (entry: Record<string, unknown>): void =>
  void process.stderr.write(`${JSON.stringify({ time: new Date().toISOString(), level: 'info', ...entry })}\n`)

const secret = (name: string): string | undefined => process.env[name] || undefined

export async function serve(paths: string[], options: ServeOptions): Promise<void> {
  const { auth, host, jwksUrl, issuer, publicUrl, collab, documentServer } = options
  const invalid = (message: string): StetError => new StetError('INVALID_ARGUMENT', message)
  if (!auth && (!isLoopback(host) || publicUrl))
    throw invalid('--no-auth works only on a loopback address, and without --public-url.')
  const audience = options.audience ?? (jwksUrl && publicUrl && `${publicUrl.replace(/\/$/, '')}/mcp`)
  if (jwksUrl && !(issuer && audience))
    throw invalid('--jwks-url needs --issuer, and --public-url or --audience, or tokens for other services would pass.')
  const jwtSecret = secret('STET_JWT_SECRET')
  const made =
    auth && !secret('STET_TOKEN') && !jwtSecret && !jwksUrl ? randomBytes(24).toString('base64url') : undefined

  // A service for live documents does not also serve whatever folder it was started in.
  const roots = paths.length === 0 && (collab || documentServer) ? [] : rootsOrCurrent(paths, options)
  const caller = createCaller(roots, options)
  const service = new Service(new Callers(caller.workspace, caller), {
    ...options,
    version: manifest.version,
    namesAgent: options.agent === undefined,
    needsToken: auth,
    token: secret('STET_TOKEN') ?? made,
    jwtSecret,
    audience,
    appId: secret('STET_APP_ID'),
    stateSecret: secret('STET_STATE_SECRET'),
    documentServers: documentServer,
    hasServer: collab !== undefined,
    hasCollabToken: secret('STET_COLLAB_TOKEN') !== undefined,
    log,
  })
  await service.listen()
  log({ message: 'listening', url: service.url })
  // The token is for the person who started Stet, so it is output and not a line of the log.
  process.stdout.write(`Stet is listening on ${service.url}\n${made ? `Token: ${made}\n` : ''}`)
  const stop = (): void => {
    log({ message: 'stopping' })
    service.close().then(() => log({ message: 'stopped' }))
  }
  for (const signal of ['SIGINT', 'SIGTERM']) process.once(signal, stop)
}
