// Makes a checkout ready to run: installs the dependencies if they are missing or outdated, then builds.
import { execSync } from 'node:child_process'
import { statSync } from 'node:fs'

const changedAt = (path) => statSync(new URL(`../${path}`, import.meta.url), { throwIfNoEntry: false })?.mtimeMs ?? 0

if (
  !changedAt('node_modules/esbuild') ||
  changedAt('package-lock.json') > changedAt('node_modules/.package-lock.json') + 1000
) {
  execSync('npm ci --include=dev --ignore-scripts', { cwd: new URL('..', import.meta.url), stdio: 'inherit' })
}
await import('./build.js')
