// Tells the server what this browser holds, now and whenever that changes unseen, and stores what it is given.
export function render({ model }) {
  const report = (keys) => {
    const names = keys.filter((key) => key?.startsWith(TEXTS)).map((key) => key.slice(TEXTS.length))
    if (names.length) model.send_msg(Object.fromEntries(names.map((name) => [name, store.read(name) ?? ""])))
  }
  const elsewhere = (event) => report([event.key])
  model.on("msg:custom", ({ name, text, original }) => {
    original === null ? store.write(name, text) : store.replace(name, text, original)
    store.announce(name)
  })
  addEventListener("storage", elsewhere)
  model.on("remove", () => removeEventListener("storage", elsewhere))
  report(store.keys())
}
