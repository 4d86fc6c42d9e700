// What the panels share. Strings become text nodes, so a user's text is never read as markup.

function filled(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value)
    else if (value != null && value !== false) element.setAttribute(name, value)
  }
  for (const child of children.flat(Infinity)) if (child != null && child !== false) element.append(child)
  return element
}

const html = (tag, attributes = {}, ...children) => filled(document.createElement(tag), attributes, children)

const svg = (tag, attributes = {}, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children)

function refill(element, ...children) {
  element.replaceChildren()
  filled(element, {}, children)
}

const figure = (name, caption, ...body) => html("figure", { class: name }, html("figcaption", {}, caption), body)
const aside = (...children) => html("span", { class: "aside" }, children)

// Entries are [class of the swatch, label, explanation].
const legend = (entries) =>
  html("div", { class: "legend" },
    entries.map(([name, label, title]) => html("span", { title }, html("i", { class: name }), label)))

const range = (start, stop) => Array.from({ length: Math.max(stop - start, 0) }, (_, k) => start + k)
const within = (value, [start, stop]) => value >= start && value < stop
const clamp = (value, least, most) => Math.max(least, Math.min(value, most))
const counted = (count) => count.toLocaleString("en")
const plural = (count, noun) => `${counted(count)} ${noun}${count === 1 ? "" : "s"}`
const hasBit = (mask, bit) => bit >= 0 && ((BigInt(mask) >> BigInt(bit)) & 1n) === 1n
const cellKey = (array, cell) => `${array.region}.${array.copy}.${cell}`
const itemCount = (launch) => launch.groups * launch.groupSize

// The smallest power of two at which labels of that size fit.
const tickEvery = (pitch, room) => 2 ** Math.max(0, Math.ceil(Math.log2(room / pitch)))

// The ends of the types' ranges, which are the identities of min and max.
const LIMITS = [
  [/^-(2147483648|9223372036854775808|3\.4028235e\+38|1\.7976931348623157e\+308)$/, "MIN"],
  [/^(2147483647|4294967295|9223372036854775807|18446744073709551615|3\.4028235e\+38|1\.7976931348623157e\+308)$/, "MAX"],
]
const NUMBER = /-?\d[\d.]*(e[+-]?\d+)?/g
const rounded = (number, digits) => {
  const value = Number(Number(number).toPrecision(digits)), size = Math.abs(value)
  return !value || (size >= 1e-3 && size < 10 ** Math.max(digits, 6)) ? String(value) : value.toExponential().replace("e+", "e")
}
const limitName = (number) => LIMITS.find(([limit]) => limit.test(number))?.[1]

// Six digits, or more where that would lose the first two decimals. The noise in a float's last bits is no difference.
function toDigits(number) {
  if (!/[.e]/.test(number)) return number
  const size = Math.abs(Number(number)), brief = rounded(number, size < 1e12 ? Math.max(6, Math.floor(Math.log10(size)) + 3) : 6)
  const noise = size * 2 ** (number.replace(/e.*|\D/g, "").replace(/^0+/, "").length > 9 ? -44 : -22) // A float32 has at most nine digits.
  return Math.abs(Number(brief) - Number(number)) > noise ? `≈${brief}` : brief
}

// A value for a table: whole numbers exactly, and a fraction says so if it is rounded. Hovering gives every digit.
const tidy = (text) => text.replace(NUMBER, (number) => limitName(number) ?? toDigits(number))

// A value for a picture. One that is too long is rounded further, and says so.
const short = (text) =>
  text.replace(NUMBER, (number) => {
    const whole = limitName(number) ?? toDigits(number), brief = rounded(number, 3)
    return whole.replace("-", "").length <= 6 ? whole : Number(brief) === Number(whole) ? brief : `≈${brief}`
  })

// Something that scrolls, which the keyboard must be able to reach.
const scroller = (name, label, ...children) => html("div", { class: name, tabindex: 0, role: "group", "aria-label": label }, children)

function groupedBy(things, keyOf) {
  const groups = new Map()
  for (const thing of things) {
    const key = keyOf(thing)
    if (!groups.has(key)) groups.set(key, [])
    groups.get(key).push(thing)
  }
  return groups
}

// Scrolls one box, and never the page.
function reveal(box, element) {
  if (!element) return
  const outer = box.getBoundingClientRect(), inner = element.getBoundingClientRect()
  if (outer.height && (inner.top < outer.top + 24 || inner.bottom > outer.bottom - 24))
    box.scrollTop += ((inner.top - outer.top - outer.height / 3) * box.offsetHeight) / outer.height
}

// Empty in a launch of one flat group, where the number says it all.
function itemPlace({ words }, { groups, groupSize, groupShape }, item) {
  let rest = item % groupSize
  const ids = groupShape.map((extent) => {
    const id = rest % extent
    rest = (rest - id) / extent
    return id
  })
  return groups > 1 || ids.length > 1 ? `${words.group} ${Math.floor(item / groupSize)}, ${words.localId} ${ids.join(", ")}` : ""
}

const itemName = (scene, launch, item) => `${scene.words.item} ${item}${itemPlace(scene, launch, item).replace(/.+/, " ($&)")}`
