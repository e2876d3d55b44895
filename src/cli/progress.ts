/** The line that shows long work in a terminal. It is gone when the work is, or when something else is printed. */
const BAR = { width: 24, everyMs: 500 }

let isShown = false

function draw(text: string): void {
  if (!process.stderr.isTTY) return
  isShown = true
  process.stderr.write(`\r${text}`)
}

export function clearProgress(): void {
  if (isShown) process.stderr.write('\r\x1b[K')
  isShown = false
}

/** For work in steps. The bar appears only if the work takes a while. */
export async function withProgress<T>(
  label: string,
  work: (show: (done: number, total: number) => void) => Promise<T>,
): Promise<T> {
  let share = 0
  const bar = (): string => `[${'#'.repeat(share * BAR.width).padEnd(BAR.width)}] ${Math.floor(100 * share)}%`
  const timer = setInterval(() => draw(`${label} ${bar()}`), BAR.everyMs)
  try {
    return await work((done, total) => {
      share = done / total
    })
  } finally {
    clearInterval(timer)
    clearProgress()
  }
}

/** For work in one piece, during which no timer runs. */
export function withLabel<T>(label: string, work: () => Promise<T>): Promise<T> {
  draw(`${label}…`)
  return work().finally(clearProgress)
}
