import { createPublicKey, type KeyObject, randomBytes } from 'node:crypto'
import { once } from 'node:events'
import manifest from '../../package.json' with { type: 'json' }
import { StetError } from '../document/errors.ts'
import { Callers } from '../engine/session/principal.ts'
import { isLoopback } from '../server/http/guards.ts'
import { Service } from '../server/http/service.ts'
import type { ModelOptions, ServeOptions } from './options.ts'
import { providerFor } from './provider.ts'
import { hasTerminal, print } from './terminal.ts'
import { freeParsedDocumentsSooner } from './v8-flags.ts'
import { createCaller, type FileOptions, rootsOrCurrent, withFile } from './workspace.ts'

const log = (entry: Record<string, unknown>): void =>
  void process.stderr.write(`${JSON.stringify({ time: new Date().toISOString(), level: 'info', ...entry })}\n`)

const secret = (name: string): string | undefined => process.env[name] || undefined

const madeToken = (): string => randomBytes(24).toString('base64url')

function publicKey(): KeyObject | undefined {
  // Files of variables often have a key on one line.
  const pem = secret('STET_JWT_PUBLIC_KEY')?.replaceAll('\\n', '\n')
  try {
    return pem === undefined ? undefined : createPublicKey(pem)
  } catch {
    throw new StetError(
      'INVALID_ARGUMENT',
      'STET_JWT_PUBLIC_KEY is not a key. It begins with -----BEGIN PUBLIC KEY-----.',
    )
  }
}

const stopSignal = (): Promise<unknown> => Promise.race(['SIGINT', 'SIGTERM'].map((signal) => once(process, signal)))

export async function serve(paths: string[], options: ServeOptions & ModelOptions): Promise<void> {
  const { auth, host, jwksUrl, issuer, publicUrl, collab, documentServer } = options
  const invalid = (message: string): StetError => new StetError('INVALID_ARGUMENT', message)
  if (!auth && (!isLoopback(host) || publicUrl))
    throw invalid('--no-auth works only on a loopback address, and without --public-url.')
  const audience = options.audience ?? (jwksUrl && publicUrl && `${publicUrl.replace(/\/$/, '')}/mcp`)
  if (jwksUrl && !(issuer && audience))
    throw invalid('--jwks-url needs --issuer, and --public-url or --audience, or tokens for other services would pass.')
  const [jwtSecret, jwtPublicKey] = [secret('STET_JWT_SECRET'), publicKey()]
  const made = auth && !secret('STET_TOKEN') && !jwtSecret && !jwtPublicKey && !jwksUrl ? madeToken() : undefined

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
    jwtPublicKey,
    audience,
    appId: secret('STET_APP_ID'),
    stateSecret: secret('STET_STATE_SECRET'),
    documentServers: documentServer,
    hasServer: collab !== undefined,
    hasCollabToken: secret('STET_COLLAB_TOKEN') !== undefined,
    provider: providerFor(options),
    log,
  })
  await service.listen()
  freeParsedDocumentsSooner()
  log({ message: 'listening', url: service.url })
  // The token is for the person who started Stet, so it is output and not a line of the log.
  process.stdout.write(
    `Stet is listening on ${service.url}\n${made ? `Token: ${made}\nPage: ${service.url}/?token=${made}\n` : ''}`,
  )
  await stopSignal()
  log({ message: 'stopping' })
  await service.close()
  log({ message: 'stopped' })
}

export interface OpenCommandOptions extends FileOptions, ModelOptions {
  readonly port?: number
  readonly browser: boolean
}

async function openInBrowser(url: string): Promise<void> {
  const explain = (): void => print(process.stderr, 'No browser could be started. Open the address above in yours.')
  // A missing program is reported as an event, after the call has returned.
  await (await import('open')).default(url).then((child) => child.once('error', explain), explain)
}

/** The same port as last time lets a page that is still open find its way back. */
const PORTS = [7839, 7840, 7841, 7842, 7843, 0]

/** Serves the document's folder on loopback, until it is stopped. */
export const open = (file: string, options: OpenCommandOptions): Promise<void> =>
  withFile(file, options, async (caller, name) => {
    const isFolder = (await caller.expand(name)) !== undefined
    const ref = isFolder
      ? undefined
      : await caller.use(name, { field: options.field }, async (stored) => ({
          document: stored.name,
          field: stored.field || undefined,
        }))
    const token = secret('STET_TOKEN') ?? madeToken()
    const settings = {
      ...options,
      version: manifest.version,
      namesAgent: options.agent === undefined,
      host: '127.0.0.1',
      needsToken: true,
      token,
      maxBody: 2 ** 27,
      rateLimit: 200_000,
      hasServer: options.collab !== undefined,
      hasCollabToken: true,
      provider: providerFor(options),
      log: (entry: Record<string, unknown>) => entry.level === 'error' && log(entry),
    }
    const listenOn = async ([port, ...others]: number[]): Promise<Service> => {
      const service = new Service(new Callers(caller.workspace, caller), { ...settings, port: port! })
      return service.listen().then(
        () => service,
        (error) => (others.length > 0 ? listenOn(others) : Promise.reject(error)),
      )
    }
    const service = await listenOn(options.port === undefined ? PORTS : [options.port])
    if (ref) await service.page.prepare(ref).catch((error) => service.close().then(() => Promise.reject(error)))
    const url = `${service.url}/?${new URLSearchParams({ token, ...(ref && { document: ref.document }), ...(ref?.field && { field: ref.field }) })}`
    process.stdout.write(`${url}\n`)
    print(process.stderr, 'Ctrl-C stops it.')
    if (options.browser && hasTerminal()) await openInBrowser(url)
    await stopSignal()
    await service.close()
  })
