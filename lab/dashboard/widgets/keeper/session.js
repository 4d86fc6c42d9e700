// Keeps the address and the history in step with the view, and what the address has no room for beside it.
const MOST_UPLOADS = 5
const TOKEN = "reduction-lab-token"
const RETRY_MS = 2000
const LOST =
  "The connection to the server is lost, so the controls do nothing and the results below are old. " +
  "You can go on typing. The page reloads by itself when the server is back, if your text is saved."

const outcome = (request) =>
  new Promise((resolve, reject) => {
    request.onsuccess = () => resolve(request.result)
    request.onerror = () => reject(request.error)
  })

/** Uploads are too large for localStorage. Their keys start with the time, so the oldest come first. */
async function uploads() {
  const request = indexedDB.open("reduction-lab")
  request.onupgradeneeded = () => request.result.createObjectStore("uploads")
  return (await outcome(request)).transaction("uploads", "readwrite").objectStore("uploads")
}

async function keepUpload(content) {
  const table = await uploads(), key = `${Date.now()} ${Math.random()}`
  await outcome(table.put(content, key))
  for (const old of (await outcome(table.getAllKeys())).slice(0, -MOST_UPLOADS)) table.delete(old)
  return key
}

/** Bokeh's own reconnection would join a new session to the old page, which then looks alive and is not. */
function watchConnection(page, notice) {
  page.config.setv({ reconnect_session: false, notify_connection_status: false }, { sync: false })
  const retry = async () => {
    const answer = await fetch(location.href, { cache: "no-store" }).catch(() => null)
    answer?.ok && !store.hasUnsavedText() ? location.reload() : setTimeout(retry, RETRY_MS)
  }
  page.on_event("connection_lost", () => {
    notice.textContent = LOST
    document.body.style.setProperty("--lab-results-opacity", "0.35")
    setTimeout(retry, RETRY_MS)
  })
}

/**
 * The token leaves the address at once, so that no copied link has it. It is no cookie, because a cookie would also
 * go to other accounts' servers on other ports of this machine.
 */
function showToken(model) {
  const address = new URL(location), given = address.searchParams.get("token")
  const show = (token) => token && model.send_msg({ token })
  if (given !== null) {
    address.searchParams.delete("token")
    history.replaceState(history.state, "", address)
  }
  model.on("token", () => store.set(TOKEN, model.token))
  addEventListener("storage", (event) => event.key === TOKEN && show(event.newValue))
  show(given)
  show(store.get(TOKEN))
}

/**
 * Bokeh connects a new widget to its model before it draws it. A change that arrives in between throws, and the rest
 * of that message is lost. The widget reads its model when it is drawn, so until then it can ignore changes.
 */
function ignoreChangesUntilDrawn() {
  const { prototype } = Bokeh.require("models/widgets/control").ControlView, { connect } = prototype
  prototype.connect = function (signal, slot) {
    return connect.call(this, signal, (...news) => this.shadow_el.hasChildNodes() && slot.apply(this, news))
  }
}

export function render({ model, view }) {
  const notice = Object.assign(document.createElement("p"), { role: "alert" })
  const before = history.state ?? {}
  let { code, upload } = before
  let [, place, aside] = model.address
  const note = (address) => history.replaceState({ place, aside, code, upload }, "", address)

  const follow = () => {
    const [query, newPlace, newAside] = model.address
    if (newPlace !== place || (newAside && newAside !== aside)) history.pushState(null, "")
    place = newPlace
    aside = newAside
    note(`?${query}`)
  }
  model.on("address", follow)
  model.on("code", () => ((code = model.code), note()))
  model.on("msg:custom", async ({ content }) => {
    upload = content ? await keepUpload(content).catch(() => "lost") : undefined
    note()
  })
  addEventListener("popstate", () => {
    place = history.state?.place
    model.send_msg({ query: location.search.slice(1), aside: history.state?.aside ?? "", place: place ?? "" })
    note()
  })
  addEventListener("beforeunload", (event) => store.hasUnsavedText() && event.preventDefault())

  const giveBack = async () => {
    const stored = () => uploads().then((table) => outcome(table.get(before.upload)))
    const content = before.upload && (await stored().catch(() => null))
    if (content) await sendInPieces(model, new Blob([Uint8Array.from(atob(content), (c) => c.charCodeAt(0))]))
    if (before.code || before.upload) model.send_msg({ code: before.code ?? "", has_upload: Boolean(before.upload) })
  }
  document.documentElement.lang = "en"
  ignoreChangesUntilDrawn()
  note()
  showToken(model)
  giveBack()
  watchConnection(view.model.document, notice)
  return notice
}
