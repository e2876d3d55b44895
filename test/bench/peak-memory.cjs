// Preloaded into both servers: writes the process's peak resident memory, in KiB, as it ends.
process.on('exit', () =>
  require('node:fs').writeFileSync(process.env.PEAK_FILE, String(process.resourceUsage().maxRSS)),
)
process.on('SIGTERM', () => process.exit())
