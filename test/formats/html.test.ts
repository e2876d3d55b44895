import { JSDOM } from 'jsdom'
import { describe, expect, test } from 'vitest'
import { doc, link, marked, node, p } from '../support/build.ts'
import { markdownFile } from '../support/markdown.ts'
import { open } from '../support/stet.ts'

async function inserted(content) {
  const { agent } = await open('Start')
  const { warnings = [] } = await agent.run({ op: 'html.insert', content })
  return { shown: (await agent.shown()).replace('Start\n\n', ''), nodes: (await agent.nodes()).slice(1), warnings }
}

const wordItem = (level, marker, text, list = 'l0') =>
  `<p class=MsoListParagraphCxSpMiddle style='text-indent:-.25in;mso-list:${list} level${level}\r\n lfo1'><![if !supportLists]><span style='font-family:Symbol'><span style='mso-list:Ignore'>${marker}<span style='font:7.0pt "Times New Roman"'>&nbsp;&nbsp; </span></span></span><![endif]>${text}<o:p></o:p></p>\r\n`
const WORD = `<html xmlns:o="urn:schemas-microsoft-com:office:office"><head><meta name=Generator content="Microsoft Word 15"><title>Doc1</title>
<!--[if gte mso 9]><xml><w:WordDocument><w:View>Normal</w:View></w:WordDocument></xml><![endif]--><style><!-- p.MsoNormal {margin:0in} --></style></head>
<body lang=EN-US><!--StartFragment--><p class=MsoTitle>Plan<o:p></o:p></p>
<p class=MsoNormal><b style='mso-bidi-font-weight:normal'>Bold</b><span style='color:black'> and<span style='mso-spacerun:yes'>&nbsp; </span>so
on</span><span style='display:none'>secret</span><o:p></o:p></p><p class=MsoNormal><o:p>&nbsp;</o:p></p>
${wordItem(1, '·', 'one')}${wordItem(2, 'o', 'inner')}${wordItem(1, '·', 'two')}${wordItem(1, '3.', 'third', 'l1')}
<table class=MsoTableGrid border=1><tr><td width=312 style='border:solid'><p class=MsoNormal>A<o:p></o:p></p></td><td><p class=MsoNormal><o:p>&nbsp;</o:p></p></td></tr></table>
<!--EndFragment--></body></html>`

const span = (text, style = '') =>
  `<span style="font-size:11pt;font-family:Arial;color:#000000;background-color:transparent;font-weight:400;font-style:normal;text-decoration:none;vertical-align:baseline;white-space:pre-wrap;${style}">${text}</span>`
const docsItem = (text, more = '') =>
  `<li dir="ltr" style="list-style-type:disc;font-weight:700" ${more}><p dir="ltr" role="presentation">${span(text)}</p></li>`
const DOCS = `<meta charset="utf-8"><b style="font-weight:normal;" id="docs-internal-guid-1a2b"><h2 dir="ltr">${span('Plan')}</h2>
<p dir="ltr" style="line-height:1.38">${span('Plain ')}${span('bold', 'font-weight:700')}${span(' ')}${span('both', 'font-style:italic;text-decoration:line-through')}${span(' ')}<a href="https://www.google.com/url?q=https://a.example/x&amp;sa=D" style="text-decoration:none">${span('link', 'color:#1155cc;text-decoration:underline')}</a></p><br>
<ul>${docsItem('one')}<ul>${docsItem('inner')}</ul>${docsItem('two')}</ul><br><ul>${docsItem('done', 'role="checkbox" aria-checked="true"').replace('<p', '<img src="data:image/png;base64,AA" aria-roledescription="checkbox"><p')}</ul></b><br class="Apple-interchange-newline">`

describe('html.insert', () => {
  test.each([
    ['<h2 id=x>A  <i>b</i></h2>loose\n text<hr>', '## A *b*\n\nloose text\n\n---'],
    ['<p>a <b> b </b> c<br> d<br></p>', 'a **b** c\\\nd'],
    ['<ol start=3><li>a<ul><li>b</ul><li><p>c<p>d</ol>', '3. a\n   - b\n4. c\n\n   d'],
    ['<ul><li><input type=checkbox checked> a<li><input type=checkbox>b</ul>', '- [x] a\n- [ ] b'],
    ['<pre><code class="language-js">a &lt;\n  b<br>c\n</code></pre>', '```js\na <\n  b\nc\n```'],
    ['<table><caption>T</caption><tr><th colspan=2>h<tr><td>a</table>', 'T\n\n| h | < |\n| --- | --- |\n| a |  |'],
    [
      '<div style="white-space:pre"><div><span>if x:</span></div><br><div>&nbsp; y()</div></div>',
      '```\nif x:\n\n  y()\n```',
    ],
    [
      '<span class="katex"><math><mi>x</mi><annotation>x^2</annotation></math><span aria-hidden="true">x</span></span>',
      '$x^2$',
    ],
    ['<li>a</li><li>b</li>', '- a\n- b'],
    ['<b><p>a</p><blockquote>b</blockquote></b>', '**a**\n\n> **b**'],
    ['<p>a <img src="/i.png" alt="I"> b</p>', 'a\n\n![I](/i.png)\n\nb'],
    [
      '<p style="text-align:center"><span style="color: red">r</span></p>',
      ':textStyle[r]{color=red} {textAlign=center}',
    ],
    ['<p>*a* &amp;lt; # [x](y)</p>', '\\*a\\* \\&lt; # \\[x\\](y)'],
  ])('%s', async (html, shown) => expect((await inserted(html)).shown).toBe(shown))

  test('HTML from Word comes out clean', async () => {
    const { shown, warnings } = await inserted(WORD)
    expect(shown).toBe('# Plan\n\n**Bold** and so on\n\n- one\n  - inner\n- two\n\n3. third\n\n| A |  |\n| --- | --- |')
    expect(warnings).toEqual([])
  })

  test('HTML from Google Docs comes out clean', async () => {
    const { shown, warnings } = await inserted(DOCS)
    expect(shown).toBe(
      '## Plan\n\nPlain **bold** ~~*both*~~ [link](https://a.example/x)\n\n* one\n  - inner\n* two\n\n- [x] done',
    )
    expect(warnings).toEqual([])
  })

  test('scripts, handlers and unsafe addresses are dropped, and named', async () => {
    const { nodes, warnings } = await inserted(
      `<p onclick="x()">a<script>x()</script><a href="java&#9;script:x()">b</a><a href="DATA:text/html,x">c</a><img src="javascript:x()" onerror="x()"></p>
      <iframe src="//e">d</iframe><svg><script>x()</script><text>e</text></svg><style>p{}</style><a href="HTTPS://ok.example">f</a>`,
    )
    expect(nodes).toEqual([p('abc'), p(marked('f', link('https://ok.example')))])
    for (const thing of ['<script>', 'handler', 'DATA', '<iframe>'])
      expect(warnings.join().toLowerCase()).toContain(thing.toLowerCase())
  })

  test('HTML with nothing to keep, or nested too deeply, is refused', async () => {
    const { agent } = await open('Start')
    expect((await agent.refused({ op: 'html.insert', content: '<script>x</script>' })).code).toBe('INVALID_ARGUMENT')
    expect((await agent.refused({ op: 'html.insert', content: '<div>'.repeat(200_000) })).code).toBe('LIMIT_EXCEEDED')
  })

  test('a Markdown file gets Markdown, and a warning for the rest', async () => {
    const { agent, text } = markdownFile('* old\n\nEnd\n')
    const { warnings } = await agent.run({ op: 'html.insert', content: '<ul><li><u>a</u> 1*2*3</ul>' })
    expect([text(), warnings]).toEqual(['* old\n\nEnd\n\n* a 1\\*2\\*3\n', [expect.stringContaining('underline')]])
  })
})

describe('format html', () => {
  const bodyOf = async (agent) => new JSDOM(await agent.shown({ format: 'html' })).window.document.body

  test('what it gives, html.insert reads as the same', async () => {
    const source =
      '# T\n\na **b *c*** `d` [e](/f) $x$ :highlight[h]{color=red}\n\n2. a\n   - b\n\n- [x] t\n\n> q\n\n```js\n<\n```\n\n| h | < |\n| --- | --- |\n| a | b |\n\n![I](/i.png)'
    const { agent } = await open(source)
    expect((await inserted(await agent.shown({ format: 'html' }))).shown).toBe(await agent.shown())
  })

  test('text stays text, and an unsafe address that a document holds is left out', async () => {
    const hostile = '"><img src=x onerror=alert(1)></p><script>x</script>&amp;'
    const { agent } = await open(
      doc(
        node('heading', { level: hostile, textAlign: hostile }, hostile),
        p(
          marked(
            'a',
            link('javascript:x', { title: hostile }),
            { type: 'highlight', attrs: { color: hostile } },
            hostile,
          ),
        ),
        node(hostile, { url: 'javascript:x' }),
        node('codeBlock', { language: hostile }, hostile),
      ),
    )
    const body = await bodyOf(agent)
    expect([body.querySelector('h1').textContent, body.querySelector('code').textContent]).toEqual([hostile, hostile])
    expect(body.querySelectorAll('img, script, [href], [onerror], [style]')).toHaveLength(0)
  })

  test("a Markdown file's own HTML is sanitised", async () => {
    const { agent } = markdownFile(
      '<div onclick="x()">a<script>x()</script></div>\n\nPress <kbd>k</kbd> <a href="javascript:x">b</a>\n',
    )
    expect(await agent.shown({ format: 'html' })).toBe('<div>a</div>\n\n<p>Press <kbd>k</kbd> <a>b</a></p>')
  })
})

test.each([
  [{ op: 'block.insert', content: '[a](javascript:x)' }],
  [{ op: 'block.insert', content: '<JAVASCRIPT:x>' }],
  [{ op: 'block.insert', content: '![a](vbscript:x)' }],
  [{ op: 'block.insert', nodes: [p(marked('a', link('\tjava\nscript:x')))] }],
  [{ op: 'text.insert', find: 'Start', content: '[a](data:text/html,x)' }],
  [{ op: 'text.format', find: 'Start', mark: 'link', attrs: { href: 'javascript:x' } }],
  [{ op: 'link.set', find: 'Start', href: 'javascript:x' }],
  [{ op: 'link.set', from: '/safe', href: 'javascript:x' }],
  [{ op: 'text.replace', find: '/safe', replace: 'javascript:x', in: ['urls'] }],
])('an unsafe address is refused in JSON and in Markdown: %j', async (command) => {
  const source = 'Start [l](/safe)'
  for (const { agent } of [await open(source), markdownFile(source)])
    expect(await agent.refused(command)).toMatchObject({
      code: 'SCHEMA_VIOLATION',
      message: expect.stringContaining('script'),
    })
})
