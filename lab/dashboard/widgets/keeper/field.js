// Shows one field, saves its text as it is typed, follows other tabs, and brings earlier versions back.
// It needs no server. The field is its child, so none is ever on show without it.
const MANY_CHARACTERS = 40
const NOT_SAVED = "Not saved: this browser's storage is full or turned off. Copy or download your text."

/** How much of `before` is gone in `after`. */
function removed(before, after) {
  const most = Math.min(before.length, after.length)
  let start = 0, end = 0
  while (start < most && before[start] === after[start]) start++
  while (start + end < most && before.at(-1 - end) === after.at(-1 - end)) end++
  return before.length - start - end
}

export function render({ model, view, el }) {
  const { field, key: name, original } = model
  const isCode = "code" in field.properties, attribute = isCode ? "code" : "value_input"
  const bar = Object.assign(document.createElement("div"), { className: "keeper" })
  const undo = Object.assign(document.createElement("button"), { textContent: "Bring my text back" })
  const status = Object.assign(document.createElement("span"), { role: "status" })
  let known = store.read(name)

  const show = (text) => field.setv(isCode ? { code: text } : { value: text, value_input: text })
  const editor = () => {
    const element = view.get_child_view(field)?.shadow_el.querySelector(".ace_editor")
    return element ? ace.edit(element) : null
  }

  /** "Saved" is said only of the text on show, and only when the storage gives that text back. */
  function report() {
    const text = field[attribute], isSaved = store.holds(name, text)
    known = store.read(name)
    status.textContent = text === original ? "" : isSaved ? "Saved in this browser." : NOT_SAVED
    status.className = status.textContent === NOT_SAVED ? "failed" : ""
    undo.hidden = store.earlier(name).every((other) => other === text)
  }

  function save() {
    const text = field[attribute], stored = store.read(name)
    if (text !== (stored ?? original)) {
      const replacesWork = stored !== known || removed(stored ?? "", text) > MANY_CHARACTERS
      replacesWork ? store.replace(name, text, original) : store.write(name, text)
    }
    report()
  }

  /** Ctrl+Z must not lead back to a text that the visitor never had before them. */
  function load() {
    const text = store.read(name) ?? field[attribute], isNew = text !== field[attribute]
    show(text)
    if (isNew) editor()?.session.getUndoManager().reset()
    save()
  }

  /** After a reload the address holds the text that last ran, and the browser may hold a later one. */
  function takeOffer() {
    if (model.offer.length) {
      const [text, isFromLink] = model.offer
      const isReload = performance.getEntriesByType("navigation")[0]?.type !== "navigate"
      model.offer = []
      if (!(isFromLink && isReload && store.read(name) !== null)) store.replace(name, text, original)
      if (!isFromLink) show(text)
    }
    load()
  }

  /** Goes round the versions, from the newest to the oldest. They keep their order, so the oldest is dropped first. */
  undo.onclick = () => {
    const current = field[attribute], texts = store.earlier(name)
    const text = texts.at(Math.max(texts.indexOf(current), 0) - 1)
    if (current.trim() && current !== original && !texts.includes(current)) store.setEarlier(name, [...texts, current])
    store.write(name, text)
    show(text)
  }

  const changed = () => queueMicrotask(save) // The editor replaces a text in two moves, and is empty between them.
  const elsewhere = (event) => [null, TEXTS + name, EARLIER + name].includes(event.key) && load()

  function start() {
    // In an editor Tab indents, so Escape moves the focus to just after it.
    editor()?.commands.addCommand({ name: "leave", bindKey: "Esc", exec: () => ((bar.tabIndex = 0), bar.focus()) })
    bar.onblur = () => bar.removeAttribute("tabindex")
    editor()?.setOption("textInputAriaLabel", "Source")
    takeOffer()
    field.properties[attribute].change.connect(changed)
    addEventListener("storage", elsewhere)
    model.on("offer", takeOffer)
  }

  model.on("after_render", () => queueMicrotask(start)) // By then the field is drawn, and no key can have reached it.
  model.on("remove", () => {
    field.properties[attribute].change.disconnect(changed)
    removeEventListener("storage", elsewhere)
    if (store.read(name) !== null) store.announce(name) // The server no longer hears a field that it has taken away.
  })
  el.dataset.key = name
  bar.append(undo, status)
  el.append(model.get_child("field"), bar)
}
