import { expect, test } from 'vitest'
import { despiteSharing, windowsProblem } from '../../src/stores/file/windows.ts'

const ROOTS = ['C:\\docs', '\\\\nas\\team\\docs']

test.each([
  ['C:\\docs\\plan.md', undefined],
  ['C:\\docs\\console.md', undefined],
  ['\\\\NAS\\team\\docs\\plan.md', undefined],
  ['\\\\other\\share\\plan.md', 'another machine'],
  ['\\\\.\\pipe\\plan.md', 'device'],
  ['C:\\docs\\Nul.md', 'device'],
  ['C:\\docs\\com1\\plan.md', 'device'],
  ['C:\\docs\\.stet.\\plan.json', 'dot'],
  ['C:\\docs\\app.exe:plan.md', 'stream'],
])('on Windows, %s has the problem: %s', (path, problem) =>
  expect(windowsProblem(path, ROOTS)).toEqual(problem && expect.stringContaining(problem)),
)

test('a sharing violation is waited out on Windows, and nothing else is', async () => {
  const failing =
    (...codes) =>
    () => {
      if (codes.length > 0) throw Object.assign(new Error(codes[0]), { code: codes.shift() })
      return 'done'
    }
  expect(await despiteSharing(failing('EPERM', 'EBUSY'), 'win32')).toBe('done')
  await expect(despiteSharing(failing('ENOSPC'), 'win32')).rejects.toThrow('ENOSPC')
  await expect(despiteSharing(failing('EPERM'), 'linux')).rejects.toThrow('EPERM')
})
