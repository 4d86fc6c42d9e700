// Steps through a scene. A step of null is the end of the run, with everything drawn.
// A panel has an `element`, and may have `draw`, for a new width, and `update`, for a new step or selection.

const PLAY_MILLISECONDS = 900, COMFORTABLE_WIDTH = 1180

const launchAt = (scene, step) => scene.launches.find((launch) => within(step, launch.steps))

// The marks and the cells that a selected value was made from.
function lightUp(scene, { mark, cell }) {
  const { marks } = scene.network, cells = new Set([cell]), lit = new Set()
  const pending = [mark ?? marks.findIndex((other) => other.kind === "output" && other.cell === cell)].filter((index) => index >= 0)
  const start = marks[pending[0]]
  for (const index of pending)
    if (!lit.has(index)) {
      lit.add(index)
      pending.push(...marks[index].parents.map(([parent]) => parent))
    }
  const leaves = [...lit].map((index) => marks[index]).filter((other) => other.kind === "input").map((other) => other.cell)
  const [mask, total] = scene.origins[cell] ?? []
  const inputs = mask ? scene.inputs.filter((_, bit) => hasBit(mask, bit)) : leaves
  for (const key of inputs) cells.add(key)
  const nameOf = (key) => `${scene.arrays.find((array) => key.startsWith(`${array.region}.`)).name}[${key.split(".")[2]}]`
  const names = inputs.sort((a, b) => a.localeCompare(b, "en", { numeric: true })).map(nameOf)
  const count = scene.whole || !mask ? names.length : total
  const listed = names.length > 6 ? `${names.slice(0, 4).join(", ")}, …, ${names.at(-1)}` : names.join(", ")
  const which = count > names.length ? `, of which ${names.length} are shown` : count ? `: ${listed}` : ""
  return { marks: lit, cells, story: `${cell ? nameOf(cell) : `The value ${start.value}`} comes from ${plural(count, "input")}${which}.` }
}

// For a file that holds some pages of a run. A move into steps that it lacks goes on to the nearest page.
function turnPage(stepper, pages, step, item) {
  const page = pages.find(({ steps }) => step !== null && step < steps[1]) ?? pages.at(-1), before = pages[pages.indexOf(page) - 1]
  const goesBack = before && stepper.scene === page && step === page.steps[0] - 1
  if (goesBack) stepper.show(before, before.steps[1] - 1, item)
  else stepper.show(page, step === null ? null : Math.max(step, page.steps[0]), item)
}

function windowNote(scene, launch) {
  const [first, stop] = launch.items, count = itemCount(launch), parts = []
  if (stop - first < count) parts.push(`${scene.words.item}s ${counted(first)} to ${counted(stop - 1)} of ${counted(count)}`)
  if (scene.steps[1] - scene.steps[0] < scene.stepCount)
    parts.push(`steps ${counted(scene.steps[0])} to ${counted(scene.steps[1] - 1)} of ${counted(scene.stepCount)}`)
  if (scene.whole) return ""
  return `This run is large, so values, lines and variables are drawn for a window: ${parts.join(", in ") || "a part of each large launch"}.`
}

class Stepper {
  scene = null
  step = null
  item = 0
  sheet = ""
  #panels = []
  #selection = null
  #timer = null
  #width = 0

  // `onMove(step, item)` is called when the user moves. The host may answer with another scene.
  // `onSheet(name)` is called when the user chooses the array of the table.
  constructor(onMove, onSheet = () => {}) {
    Object.assign(this, { onMove, onSheet })
    const button = (label, text, onclick) => html("button", { "aria-label": label, title: label, onclick }, text)
    this.playButton = html("button", { class: "play", onclick: () => this.#toggle() }, "Play")
    this.slider = html("input", { type: "range", min: 0, "aria-label": "Step", oninput: () => this.#moveTo(this.slider.valueAsNumber) })
    this.position = html("b", { class: "position" })
    this.story = html("span", { class: "story", role: "status" })
    this.note = html("p", { class: "note" })
    this.body = html("div", { class: "body" })
    const toolbar = html("div", { class: "toolbar" },
      button("Step back", "◂ Back", () => this.#moveBy(-1)), this.playButton, button("Step forward", "Step ▸", () => this.#moveBy(1)),
      this.slider, this.position, this.story)
    this.page = html("div", { class: "page" }, toolbar, this.note, this.body)
    this.element = html("div", { class: "stepper", tabindex: 0, role: "group", "aria-label": "The run, step by step", hidden: "", onkeydown: (event) => this.press(event) }, this.page)
    new ResizeObserver(() => this.element.clientWidth !== this.#width && requestAnimationFrame(() => this.#draw())).observe(this.element)
  }

  show(scene, step, item) {
    Object.assign(this, { step, item })
    if (scene === this.scene) return this.update()
    if (scene?.stepCount !== this.scene?.stepCount) this.pause()
    this.scene = scene
    this.#selection = null
    this.element.hidden = !scene
    if (scene) this.#build()
  }

  go(step, item = this.item) {
    Object.assign(this, { step, item })
    this.#selection = null
    this.onMove(step, item)
    this.update()
  }

  select(selection) {
    this.#selection = JSON.stringify(selection) === JSON.stringify(this.#selection) ? null : selection
    this.update()
  }

  pause() {
    clearInterval(this.#timer)
    this.#timer = null
    this.playButton.textContent = "Play"
  }

  // Takes the keys of the whole page, until `signal` aborts. A control keeps those that it needs: a field all of them,
  // and a button or a menu its own if it was reached with Tab and not with the pointer.
  listen(signal) {
    let wasClicked = false
    document.addEventListener("pointerdown", () => (wasClicked = true), { signal, capture: true })
    document.addEventListener("keydown", (event) => {
      const target = event.composedPath()[0]
      if (event.key === "Tab") wasClicked = false
      if (event.defaultPrevented || target.isContentEditable || target.matches("textarea, input:not([type=checkbox])")) return
      if (wasClicked || target === document.body || (target.matches("button, a, summary") && event.key !== " ")) this.press(event, true)
    }, { signal })
  }

  press(event, takesAll = false) {
    const target = event.composedPath()[0], typing = !takesAll && target.matches("input[type=number], select")
    const action = {
      ArrowLeft: () => this.#moveBy(-1), ArrowRight: () => this.#moveBy(1), Home: () => this.#moveTo(0),
      End: () => this.#moveTo(this.scene.stepCount), Escape: () => this.select(null), " ": (takesAll || !target.matches("button")) && (() => this.#toggle()),
    }[event.key]
    if (!action || typing || !this.element.clientWidth || event.altKey || event.ctrlKey || event.metaKey) return
    event.preventDefault()
    action()
  }

  update() {
    const { scene, step } = this
    if (!scene || !this.#width) return
    const last = scene.stepCount - 1, launch = launchAt(scene, step ?? last)
    Object.assign(this.slider, { max: scene.stepCount, value: step ?? scene.stepCount })
    this.position.textContent = step === null ? plural(scene.stepCount, "step") : `Step ${counted(step)}`
    this.slider.ariaValueText = step === null ? "The end" : this.position.textContent
    this.body.classList.toggle("stale", !within(step ?? last, scene.steps))
    if (!within(step ?? last, scene.steps)) return
    const view = { step, launch, item: this.item < itemCount(launch) ? this.item : 0, lit: this.#selection && lightUp(scene, this.#selection) }
    const ending = scene.finished || scene.isCut ? "Step with ← and →, or click a value to see where it came from." : "A fault stopped the run here. Step back to see how it came about."
    this.story.textContent = view.lit?.story ?? (step === null ? ending : launch.rows.find((row) => row.step === step).story)
    this.note.textContent = windowNote(scene, launch)
    for (const panel of this.#panels) panel.update?.(view)
    this.element.dataset.step = step ?? "end"
  }

  #build() {
    const { scene } = this, make = (panel) => panel(scene, this)
    const [fault, grid, network, tiles, lanes, memory, table, source, variables] = (this.#panels =
      [faultPanel, gridPanel, networkPanel, tilesPanel, lanesPanel, memoryPanel, tablePanel, sourcePanel, variablesPanel].map(make))
    this.#panels = this.#panels.filter(Boolean)
    const { labels, scan } = scene.network, elements = (...panels) => panels.filter(Boolean).map((panel) => panel.element)
    const pictures = [grid, network], isWide = labels.length > 24, isSmall = table?.width <= 16
    refill(this.body, elements(fault, ...(isWide ? pictures : [])),
      html("div", { class: "columns" },
        html("div", {}, elements(...(isWide ? [] : pictures), tiles, isSmall && scan && table, lanes, memory)),
        html("div", { class: "code" }, elements(source, variables, isSmall && !scan && table))),
      elements(!isSmall && table))
    this.#draw()
  }

  #draw() {
    this.#width = this.element.clientWidth
    if (!this.#width) return
    this.page.style.zoom = clamp(this.#width / COMFORTABLE_WIDTH, 1, 1.6)
    this.page.classList.toggle("narrow", this.#width < 800)
    for (const panel of this.#panels) panel.draw?.()
    this.update()
  }

  #moveTo(position) {
    this.pause()
    this.go(position < this.scene.stepCount ? position : null)
  }

  // From the end, a step forward starts again.
  #moveBy(steps) {
    const { stepCount } = this.scene
    this.#moveTo(Math.max((this.step ?? stepCount) + steps, 0) % (stepCount + 1))
  }

  #toggle() {
    if (this.#timer) return this.pause()
    const advance = () => {
      const next = (this.step ?? -1) + 1
      if (next < this.scene.stepCount && this.element.isConnected) this.go(next)
      else this.#moveTo(this.scene.stepCount)
    }
    this.#timer = setInterval(advance, PLAY_MILLISECONDS)
    this.playButton.textContent = "Pause"
    advance()
  }
}
