/** Builders for stored documents. A string is a text node. */
const child = (item) => (typeof item === 'string' ? { type: 'text', text: item } : item)

export const node = (type, attrs, ...content) => ({
  type,
  ...(attrs && { attrs }),
  ...(content.length > 0 && { content: content.map(child) }),
})

const builder =
  (type) =>
  (...content) =>
    node(type, undefined, ...content)

export const doc = builder('doc')
export const p = builder('paragraph')
export const ul = builder('bulletList')
export const table = builder('table')
export const tr = builder('tableRow')
export const h = (level, ...content) => node('heading', { level }, ...content)
export const li = (text, ...rest) => node('listItem', undefined, p(text), ...rest)
export const td = (text, attrs) => node('tableCell', attrs, p(text))

export const marked = (text, ...marks) => ({
  type: 'text',
  marks: marks.map((mark) => (typeof mark === 'string' ? { type: mark } : mark)),
  text,
})
export const link = (href, attrs) => ({ type: 'link', attrs: { href, ...attrs } })
export const paragraphs = (...texts) => doc(...texts.map((text) => p(text)))
