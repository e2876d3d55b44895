const capitalised = (text: string): string => text.replace(/\p{L}/u, (letter) => letter.toUpperCase())
const WORD = /\p{L}[\p{L}\p{M}'’]*/gu

function inCaseOfOne(model: string, text: string): string {
  if (model === model.toUpperCase() && model === model.toLowerCase()) return text
  if (model === model.toLowerCase()) return text.toLowerCase()
  if (model === model.toUpperCase() && (model.match(/\p{L}/gu) ?? []).length > 1) return text.toUpperCase()
  return model === capitalised(model) ? capitalised(text) : text
}

/** `text` in lower case, in capitals or capitalised, as `model` is: word by word if they have as many. */
export function inCaseOf(model: string, text: string): string {
  const [models, words] = [model.match(WORD) ?? [], text.match(WORD) ?? []]
  const isTitle = models.length > 1 && models.every((word) => word === capitalised(word))
  if (models.length !== words.length && !isTitle) return inCaseOfOne(model, text)
  let index = 0
  return text.replace(WORD, (word) =>
    inCaseOfOne(model === model.toUpperCase() ? model : (models[index++] ?? models.at(-1)!), word),
  )
}
