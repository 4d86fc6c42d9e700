// Texts in the browser's localStorage, each with the earlier versions that were replaced.
const TEXTS = "reduction-lab/"
const EARLIER = "reduction-lab-earlier/"
const MOST_EARLIER = 20

/** What a full or forbidden storage refused. It lasts as long as the page, and all copies of this script share it. */
const refused = (globalThis.reductionLabRefused ??= new Map())

const store = {
  /** Null if there is none. */
  stored(key) {
    try {
      return localStorage.getItem(key)
    } catch {
      return null
    }
  },

  keys() {
    try {
      return Object.keys(localStorage)
    } catch {
      return []
    }
  },

  get: (key) => refused.get(key) ?? store.stored(key),

  set(key, value) {
    try {
      localStorage.setItem(key, value)
    } catch {
      // Reading it back tells.
    }
    store.stored(key) === value ? refused.delete(key) : refused.set(key, value)
  },

  read: (name) => store.get(TEXTS + name),
  write: (name, text) => store.set(TEXTS + name, text),
  holds: (name, text) => store.stored(TEXTS + name) === text,
  hasUnsavedText: () => [...refused.keys()].some((key) => key.startsWith(TEXTS)),
  earlier: (name) => JSON.parse(store.get(EARLIER + name) ?? "[]"),
  setEarlier: (name, texts) => store.set(EARLIER + name, JSON.stringify(texts.slice(-MOST_EARLIER))),

  /** Writes `text`, and keeps what it replaces unless that is blank or the original. */
  replace(name, text, original) {
    const old = store.read(name)
    if (old?.trim() && old !== text && old !== original)
      store.setEarlier(name, [...store.earlier(name).filter((other) => other !== old && other !== text), old])
    store.write(name, text)
  },

  /** The browser tells other tabs of a change, and this tells the page's own listeners. */
  announce: (name) => dispatchEvent(new StorageEvent("storage", { key: TEXTS + name })),
}
