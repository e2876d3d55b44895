// Builds dist/: the program, the library, the page and the editor's plugins.
import { cpSync, rmSync } from 'node:fs'
import { fileURLToPath } from 'node:url'
import { build } from 'esbuild'

const local = (path) => fileURLToPath(new URL(`../${path}`, import.meta.url))
const checker = 'src/review/checker/worker.ts'
const common = {
  absWorkingDir: local(''),
  bundle: true,
  splitting: true,
  format: 'esm',
  platform: 'node',
  target: 'node20.19',
  logLevel: 'warning',
}
const browser = { ...common, splitting: false, platform: 'browser', target: 'es2023' }

rmSync(local('dist'), { recursive: true, force: true })
await Promise.all([
  // One file per lazily loaded part starts much faster than hundreds of modules.
  build({
    ...common,
    entryPoints: { main: 'src/cli/main.ts', checker },
    external: ['harper.js', 'open'],
    outdir: 'dist',
    mainFields: ['module', 'main'],
    minifyWhitespace: true,
    minifySyntax: true,
    legalComments: 'linked',
    // Bundled CommonJS packages still require Node's own modules.
    banner: {
      js: "import{createRequire as __createRequire}from'node:module';const require=__createRequire(import.meta.url);",
    },
  }),
  // The library shares its dependencies with its host, whose Y.Doc must be of the same yjs.
  build({
    ...common,
    entryPoints: { index: 'src/agent/index.ts', checker },
    packages: 'external',
    outdir: 'dist/library',
  }),
  build({ ...browser, entryPoints: ['src/page/main.ts'], minify: true, legalComments: 'linked', outdir: 'dist/page' }),
  build({
    ...browser,
    entryPoints: { index: 'src/editor/index.ts', editor: 'src/editor/editor.css' },
    packages: 'external',
    outdir: 'dist/editor',
  }),
])
cpSync(local('src/page/index.html'), local('dist/page/index.html'))
for (const name of ['agent/api.d.ts', 'engine/host.d.ts', 'editor/api.d.ts'])
  cpSync(local(`src/${name}`), local(`dist/types/${name}`))
