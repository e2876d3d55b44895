// Preloaded into a Stet process, to make its file system behave as OTHER_SYSTEM says.
const fs = require('node:fs')
const { syncBuiltinESMExports } = require('node:module')
const { basename, dirname, join } = require('node:path')

const { fsync, fsyncSync, readdirSync, renameSync } = fs

function failFolderFlush() {
  const invalid = () => Object.assign(new Error('EINVAL: invalid argument, fsync'), { code: 'EINVAL' })
  fs.fsync = (fd, done) => (fs.fstatSync(fd).isDirectory() ? done(invalid()) : fsync(fd, done))
  fs.fsyncSync = (fd) => {
    if (fs.fstatSync(fd).isDirectory()) throw invalid()
    fsyncSync(fd)
  }
}

/** The path as it is stored, as far as it exists. */
function stored(path) {
  if (typeof path !== 'string' || !path.startsWith(`${process.env.OTHER_ROOT}/`)) return path
  const [folder, name] = [stored(dirname(path)), basename(path)]
  try {
    return join(folder, readdirSync(folder).find((one) => one.toLowerCase() === name.toLowerCase()) ?? name)
  } catch {
    return join(folder, name)
  }
}

function ignoreCase() {
  const resolving =
    (call) =>
    (path, ...rest) =>
      call(stored(path), ...rest)
  for (const name of [
    'stat',
    'lstat',
    'exists',
    'access',
    'open',
    'readFile',
    'writeFile',
    'readdir',
    'mkdir',
    'rmdir',
    'rm',
    'unlink',
  ])
    fs[`${name}Sync`] = resolving(fs[`${name}Sync`])
  fs.realpathSync.native = resolving(fs.realpathSync.native)
  fs.renameSync = (from, to) =>
    renameSync(stored(from), stored(from) === stored(to) ? join(stored(dirname(to)), basename(to)) : stored(to))
}

/** As on Windows while a scanner has the file open: every rename fails the first time. */
function scan() {
  const tried = new Set()
  Object.defineProperty(process, 'platform', { value: 'win32' })
  fs.renameSync = (from, to) => {
    if (tried.delete(from)) return renameSync(from, to)
    tried.add(from)
    throw Object.assign(new Error('EBUSY: resource busy or locked, rename'), { code: 'EBUSY' })
  }
}

;({ 'has a scanner': scan, 'no folder flush': failFolderFlush, 'ignores case': ignoreCase })[process.env.OTHER_SYSTEM]()
syncBuiltinESMExports()
