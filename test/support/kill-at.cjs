// Loaded with --require: kills the process at the KILL_AT'th call that changes or flushes a file. A write is cut in half.
const fs = require('node:fs')

const CALLS = 'mkdirSync writeFileSync writeSync writev fsync fdatasync renameSync truncateSync unlinkSync'.split(' ')
const { writeSync } = fs
let left = Number(process.env.KILL_AT)

for (const name of CALLS) {
  fs[name] = new Proxy(fs[name], {
    apply(call, self, args) {
      const [target, bytes] = args
      if (typeof target === 'number' ? target > 2 && --left === 0 : --left === 0) {
        const whole = name === 'writev' ? Buffer.concat(bytes) : name === 'writeSync' && Buffer.from(bytes)
        if (whole) writeSync(target, whole.subarray(0, whole.length / 2))
        writeSync(2, name)
        process.kill(process.pid, 'SIGKILL')
      }
      return Reflect.apply(call, self, args)
    },
  })
}
require('node:module').syncBuiltinESMExports()
