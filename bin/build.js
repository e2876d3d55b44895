// Builds dist/: the program, the library, the page, the view for chats and the editor's plugins. The packages in devDependencies that they
// use are bundled in, so that users install only what they run.
import { cpSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { fileURLToPath } from 'node:url'
import { build } from 'esbuild'
import { english, WORD_PACKAGES } from './english.js'

const local = (path) => fileURLToPath(new URL(`../${path}`, import.meta.url))
const { dependencies, peerDependencies } = JSON.parse(readFileSync(local('package.json'), 'utf8'))
const checker = 'src/review/checker/worker.ts'
const common = {
  absWorkingDir: local(''),
  bundle: true,
  format: 'esm',
  metafile: true,
  legalComments: 'none',
  logLevel: 'warning',
}
const browser = { ...common, platform: 'browser', target: 'es2023' }
const node = {
  ...common,
  splitting: true,
  platform: 'node',
  target: 'node20.19',
  mainFields: ['module', 'main'],
  minifyWhitespace: true,
  minifySyntax: true,
  // Bundled CommonJS packages still require Node's own modules.
  banner: {
    js: "import{createRequire as __createRequire}from'node:module';const require=__createRequire(import.meta.url);",
  },
}
// Zod's messages in fifty other languages would be read at every start.
const englishOnly = {
  name: 'english-only',
  setup: ({ onLoad }) =>
    onLoad({ filter: /zod[\\/]v4[\\/]locales[\\/]index\.js$/ }, () => ({
      contents: "export { default as en } from './en.js'",
    })),
}
// markdown-it's own build sets each field of each token through a helper, which takes a fifth of a parse.
const plainFields = {
  name: 'plain-fields',
  setup: ({ onLoad }) =>
    onLoad({ filter: /markdown-it\.mjs$/ }, ({ path }) => ({
      contents: readFileSync(path, 'utf8').replace(
        /_defineProperty\(\s*this,\s*(?:\/\*.*?\*\/\s*)?"(\w+)",/gs,
        '(this.$1 =',
      ),
    })),
}
// These are large and seldom needed, so each has a file of its own, which is read when it is imported.
const APART = {
  anthropic: ['@anthropic-ai/sdk'],
  openai: ['openai'],
  client: ['@modelcontextprotocol/sdk/client/index.js', '@modelcontextprotocol/sdk/client/stdio.js'],
  mcp: ['@modelcontextprotocol/server', '@modelcontextprotocol/server/stdio', '@modelcontextprotocol/node'],
  ...Object.fromEntries(
    ['express', 'express-rate-limit', 'iconv-lite', 'jose', 'parse5', 're2js', 'yaml', 'toml-eslint-parser', 'ws'].map(
      (name) => [name, [name]],
    ),
  ),
}
const apart = (own) => ({
  name: 'apart',
  setup: ({ onResolve }) =>
    onResolve({ filter: /^[@a-z]/ }, ({ path }) => {
      const name = Object.keys(APART).find((one) => one !== own && APART[one].includes(path))
      return name && { path: `./${name}.cjs`, external: true }
    }),
})
const script = { ...node, format: 'cjs', splitting: false, supported: { 'dynamic-import': false }, banner: {} }
// A host's Y.Doc and editor must be of the same yjs and ProseMirror as Stet's.
const shared = ['harper.js', ...Object.keys({ ...dependencies, ...peerDependencies })]

rmSync(local('dist'), { recursive: true, force: true })
const results = await Promise.all([
  // One script, so that bin/stet.js can keep its compiled code. Its parts are still set up only when they are imported.
  build({
    ...script,
    define: { 'import.meta.url': '__url' },
    banner: { js: '(function(require,__url){' },
    footer: { js: '})' },
    entryPoints: { main: 'src/cli/main.ts' },
    plugins: [englishOnly, plainFields, apart()],
    outdir: 'dist',
  }),
  ...Object.entries(APART).map(([name, paths]) => {
    const parts = paths.map((path) => `require('${path}')`)
    const contents = `module.exports = ${parts.length > 1 ? `Object.assign({}, ${parts})` : parts[0]}`
    return build({
      ...script,
      stdin: { contents, resolveDir: local('') },
      plugins: [englishOnly, apart(name)],
      outfile: `dist/${name}.cjs`,
    })
  }),
  build({ ...node, entryPoints: { checker }, external: ['harper.js'], outdir: 'dist' }),
  build({ ...node, entryPoints: { index: 'src/library/index.ts', checker }, external: shared, outdir: 'dist/library' }),
  build({ ...browser, entryPoints: ['src/browser/app/main.ts'], minify: true, outdir: 'dist/page' }),
  build({
    ...browser,
    entryPoints: { index: 'src/browser/plugins/index.ts', editor: 'src/browser/plugins/editor.css' },
    external: shared,
    outdir: 'dist/editor',
  }),
  build({
    ...browser,
    entryPoints: ['src/browser/chat/main.ts'],
    minify: true,
    plugins: [englishOnly],
    outdir: 'chat',
    write: false,
  }),
])
// In ASCII, it takes half the memory and needs no decoding.
const escaped = (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`
writeFileSync(local('dist/main.js'), readFileSync(local('dist/main.js'), 'utf8').replace(/[\x80-\uffff]/g, escaped))
// The view in a chat is one file. esbuild writes no `</script` or `</style`, so they can stand in it as they are.
const [code, style] = results.at(-1).outputFiles.map(({ text }) => text)
writeFileSync(
  local('dist/review.html'),
  `<!doctype html><html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width"><title>Review</title><style>${style}</style><body><script type="module">${code}</script></html>`,
)
cpSync(local('src/browser/app/index.html'), local('dist/page/index.html'))
for (const name of ['library/api.d.ts', 'databases/hooks.d.ts', 'browser/plugins/api.d.ts'])
  cpSync(local(`src/${name}`), local(`dist/types/${name}`))

writeFileSync(local('dist/english.json'), JSON.stringify(english()))

const inputs = [
  ...results.flatMap(({ metafile }) => Object.keys(metafile.inputs)),
  ...WORD_PACKAGES.map((name) => `node_modules/${name}`),
]
const bundled = new Set(inputs.flatMap((path) => /^.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(path) ?? []))
const notices = [...bundled].sort().map((folder) => {
  const { name, version, license } = JSON.parse(readFileSync(local(`${folder}/package.json`), 'utf8'))
  const own = readdirSync(local(folder)).filter((file) => /^(?:licen[cs]e|notice|copying|copyright)/i.test(file))
  // Some packages leave out the text that their repository has. The build fails unless it is kept here.
  const paths =
    own.length > 0 ? own.map((file) => `${folder}/${file}`) : [`bin/licences/${name.replace(/^@|\/.*/g, '')}.txt`]
  return [`# ${name} ${version} (${license})`, ...paths.map((path) => readFileSync(local(path), 'utf8'))].join('\n\n')
})
writeFileSync(local('dist/THIRD-PARTY-NOTICES.txt'), notices.join('\n\n'))
