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

// A value for a picture. Hovering and the table give every digit.
const short = (text) =>
  text.replace(/[\d.]+(e[+-]?\d+)?/g, (digits) =>
    digits.length <= 6 ? digits : Number(digits).toPrecision(3).replace(/\.0+(?=e|$)/, "").replace("e+", "e"))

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
function itemPlace({ groups, groupSize, groupShape }, item) {
  let rest = item % groupSize
  const ids = groupShape.map((extent) => {
    const id = rest % extent
    rest = (rest - id) / extent
    return id
  })
  return groups > 1 || ids.length > 1 ? `group ${Math.floor(item / groupSize)}, local id ${ids.join(", ")}` : ""
}

const itemName = (launch, item) => `work-item ${item}${itemPlace(launch, item).replace(/.+/, " ($&)")}`
