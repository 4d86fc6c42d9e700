// Opens the stepper below the launch that is chosen. Each launch's button holds its pages, gzipped.

let open = null
const stepper = new Stepper((step, item) => turnPage(stepper, open.pages, step, item))
const stageOf = (button) => button.closest("section").querySelector(".tl-stage")

async function unpacked(text) {
  const bytes = new Blob([Uint8Array.from(atob(text), (letter) => letter.charCodeAt(0))])
  return new Response(bytes.stream().pipeThrough(new DecompressionStream("gzip"))).json()
}

function show(button, isShown) {
  button.ariaExpanded = isShown
  stageOf(button).hidden = !isShown
}

async function toggle(button) {
  const { pages, step, item } = await unpacked(button.dataset.run), wasOpen = open?.button === button
  stepper.pause()
  if (open) show(open.button, false)
  open = wasOpen ? null : { button, pages }
  if (!open) return
  show(button, true)
  stageOf(button).append(stepper.element)
  turnPage(stepper, pages, step, item)
  requestAnimationFrame(() => button.closest("section").scrollIntoView({ block: frameElement ? "nearest" : "start" }))
}

for (const button of document.querySelectorAll(".tl-open")) button.onclick = () => toggle(button)
for (const button of document.querySelectorAll(".tl-jump")) button.onclick = () => document.getElementById(button.dataset.to).focus()

document.addEventListener("keydown", (event) => {
  const by = { ArrowDown: 1, ArrowUp: -1 }[event.key]
  if (!by || stepper.element.contains(event.target) || event.altKey || event.ctrlKey || event.metaKey) return
  const side = by > 0 ? Node.DOCUMENT_POSITION_FOLLOWING : Node.DOCUMENT_POSITION_PRECEDING
  const stops = [...document.querySelectorAll("main > div > details > summary, .tl-open")]
    .filter((stop) => (stop.matches("summary") || !stop.closest("details:not([open])")) && event.target.compareDocumentPosition(stop) & side)
  const next = stops.at(by > 0 ? 0 : -1)
  if (!next) return
  event.preventDefault()
  next.focus()
})
stepper.listen()

const fitFrame = () => (frameElement.style.height = `${document.body.offsetHeight + 4}px`)
if (frameElement) new ResizeObserver(() => requestAnimationFrame(fitFrame)).observe(document.body)
