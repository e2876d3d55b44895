/** A counter as Word draws it, by the names of ECMA-376's ST_NumberFormat. An unknown format is decimal. */

const ROMAN = 'M1000 CM900 D500 CD400 C100 XC90 L50 XL40 X10 IX9 V5 IV4 I1'
  .split(' ')
  .map((pair) => [pair.replace(/\d+/, ''), Number(pair.replace(/\D+/, ''))] as const)

function roman(count: number): string {
  const [letters, value] = ROMAN.find(([, one]) => one <= count) ?? []
  return letters ? letters + roman(count - value!) : ''
}

/** After the last letter come doubled ones: aa, bb, cc. */
const repeating =
  (letters: string) =>
  (count: number): string =>
    letters[(count - 1) % letters.length]!.repeat(Math.ceil(count / letters.length))
const cycling =
  (letters: string) =>
  (count: number): string =>
    letters[(count - 1) % letters.length]!
const limited =
  (letters: string) =>
  (count: number): string =>
    letters[count - 1] ?? String(count)
const inDigits =
  (digits: string) =>
  (count: number): string =>
    String(count).replace(/\d/g, (digit) => digits[Number(digit)]!)
const series = (first: string, length: number): string =>
  String.fromCharCode(...Array.from({ length }, (_, n) => first.charCodeAt(0) + n))

const SMALL =
  'zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen eighteen nineteen'.split(
    ' ',
  )
const TENS = 'twenty thirty forty fifty sixty seventy eighty ninety'.split(' ')

function inWords(count: number): string {
  if (count < 20) return SMALL[count]!
  const [unit, name] = count < 100 ? [10, '-'] : count < 1000 ? [100, ' hundred '] : [1000, ' thousand ']
  const head = unit === 10 ? TENS[Math.floor(count / 10) - 2] : inWords(Math.floor(count / unit))
  return count % unit > 0 ? head + name + inWords(count % unit) : head + name.slice(0, -1)
}

const IRREGULAR: Record<string, string> = {
  one: 'first',
  two: 'second',
  three: 'third',
  five: 'fifth',
  eight: 'eighth',
  nine: 'ninth',
  twelve: 'twelfth',
}
const asOrdinal = (words: string): string =>
  words.replace(/\w+$/, (last) => IRREGULAR[last] ?? `${last.replace(/y$/, 'ie')}th`)
const capital = (words: string): string => words[0]!.toUpperCase() + words.slice(1)
const ENDINGS: Record<string, string> = { one: 'st', two: 'nd', few: 'rd' }

/** With the words for ten, a hundred and a thousand. */
const counting =
  (digits: string, units: string, dropsOne: RegExp) =>
  (count: number): string =>
    count > 9999
      ? inDigits(digits)(count)
      : [...String(count)]
          .map((digit, n, all) => digits[Number(digit)] + (digit === '0' ? '' : (units[all.length - n - 2] ?? '')))
          .join('')
          .replace(/([〇零])+/g, '$1')
          .replace(/[〇零]$/, '')
          .replace(dropsOne, '')

function hebrew(count: number): string {
  const places = ['אבגדהוזחט', 'יכלמנסעפצ', 'קרשת']
  const letters = places.map((own, n) => own[(Math.floor(count / 10 ** n) % 10) - 1] ?? '')
  return letters.reverse().join('').replace('יה', 'טו').replace('יו', 'טז')
}

const [LATIN, RUSSIAN, HAN] = [series('a', 26), 'абвгдежзиклмнопрстуфхцчшщыэюя', '〇一二三四五六七八九']
const chinese = counting(HAN, '十百千', /^一(?=十)/)

const FORMATS: Record<string, (count: number) => string> = {
  upperRoman: roman,
  lowerRoman: (count) => roman(count).toLowerCase(),
  upperLetter: repeating(LATIN.toUpperCase()),
  lowerLetter: repeating(LATIN),
  decimalZero: (count) => String(count).padStart(2, '0'),
  ordinal: (count) => count + (ENDINGS[new Intl.PluralRules('en', { type: 'ordinal' }).select(count)] ?? 'th'),
  cardinalText: (count) => capital(inWords(count)),
  ordinalText: (count) => capital(asOrdinal(inWords(count))),
  hex: (count) => count.toString(16).toUpperCase(),
  chicago: repeating('*†‡§'),
  numberInDash: (count) => `- ${count} -`,
  russianLower: repeating(RUSSIAN),
  russianUpper: repeating(RUSSIAN.toUpperCase()),
  hebrew1: hebrew,
  hebrew2: repeating('אבגדהוזחטיכלמנסעפצקרשת'),
  arabicAlpha: repeating('أبتثجحخدذرزسشصضطظعغفقكلمنهوي'),
  arabicAbjad: repeating('أبجدهوزحطيكلمنسعفصقرشتثخذضظغ'),
  hindiNumbers: inDigits(series('०', 10)),
  thaiNumbers: inDigits(series('๐', 10)),
  decimalFullWidth: inDigits(series('０', 10)),
  decimalEnclosedCircle: limited(series('①', 20)),
  decimalEnclosedCircleChinese: limited(series('①', 10)),
  decimalEnclosedParen: limited(series('⑴', 20)),
  decimalEnclosedFullstop: limited(series('⒈', 20)),
  ideographTraditional: limited('甲乙丙丁戊己庚辛壬癸'),
  ideographZodiac: limited('子丑寅卯辰巳午未申酉戌亥'),
  ideographDigital: inDigits(HAN),
  chineseCounting: chinese,
  chineseCountingThousand: chinese,
  taiwaneseCounting: chinese,
  taiwaneseCountingThousand: chinese,
  chineseLegalSimplified: counting('零壹贰叁肆伍陆柒捌玖', '拾佰仟', /$^/),
  japaneseCounting: counting(HAN, '十百千', /一(?=[十百千])|〇/g),
  aiueoFullWidth: cycling(
    'アイウエオカキクケコサシスセソタチツテトナニヌネノハヒフヘホマミムメモヤユヨラリルレロワヲン',
  ),
  irohaFullWidth: cycling(
    'イロハニホヘトチリヌルヲワカヨタレソツネナラムウヰノオクヤマケフコエテアサキユメミシヱヒモセスン',
  ),
  ganada: cycling('가나다라마바사아자차카타파하'),
  chosung: cycling('ㄱㄴㄷㄹㅁㅂㅅㅇㅈㅊㅋㅌㅍㅎ'),
}

export function formatNumber(count: number, format: string): string {
  if (format === 'none' || format === 'bullet') return ''
  return count > 0 && count < 2 ** 15 && Object.hasOwn(FORMATS, format) ? FORMATS[format]!(count) : String(count)
}
