import { spawnSync } from 'node:child_process'
import { appendFileSync } from 'node:fs'
import { expect } from 'vitest'
import { runCli } from './client.ts'
import { folderWith } from './stet.ts'

/** A real repository with these files on `main`, set up as `stet config git` says. */
export function repositoryWith(files) {
  const folder = folderWith({ ...files, '.gitignore': '.stet/\n' })
  const options = { cwd: folder.root, encoding: 'utf8', env: { ...process.env, GIT_CONFIG_GLOBAL: '/dev/null' } }
  const tryGit = (args, input) =>
    spawnSync('git', ['-c', 'user.name=Ann', '-c', 'user.email=ann@example.com', ...args], { ...options, input })
  const git = (...args) => {
    const { status, stdout, stderr } = tryGit(args)
    expect(status, stderr).toBe(0)
    return stdout
  }
  const stet = (...args) => runCli(args, options)
  const commit = () => [git('add', '-A'), git('commit', '-m', 'Change', '--allow-empty')]
  git('init', '-b', 'main')
  const [attributes, drivers] = stet('config', 'git').stdout.split('\n\n')
  folder.write(`${attributes}\n`, '.gitattributes')
  appendFileSync(folder.path('.git/config'), drivers)
  commit()
  /** Makes each change on a branch, and merges theirs into ours. */
  const merge = async (ours, theirs) => {
    git('switch', '-c', 'theirs')
    await theirs()
    commit()
    git('switch', 'main')
    await ours()
    commit()
    return tryGit(['merge', 'theirs', '-m', 'Merge'])
  }
  return { folder, git, tryGit, stet, commit, merge }
}
