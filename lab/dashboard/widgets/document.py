"""A page of the manual beside the contents. It lies in a shadow root, where the browser would not find an anchor."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, ClassVar

import param
from panel.custom import JSComponent

from lab.dashboard.widgets import look

SEARCH = "search:"
"""Begins a place that is the results of a search, and no page."""

_LAYOUT = """
.manual { display: flex; gap: 8px 28px; align-items: flex-start; }
article { flex: 1; min-width: 0; }
nav { position: sticky; top: 8px; flex: 0 0 240px; max-height: calc(100vh - 16px); overflow-y: auto; font-size: 14px; }
nav form { display: flex; gap: 4px; margin: 4px 0 8px; }
nav :is(input, button) { box-sizing: border-box; min-width: 0; height: 32px; padding: 0 8px; font: inherit; }
nav input { flex: 1; }
nav ul { margin: 0 0 6px; padding-left: 12px; list-style: none; }
nav a { display: block; padding: 2px 0; text-decoration: none; }
nav [aria-current] { color: inherit; font-weight: 700; }
@media (max-width: 800px) {
  .manual { flex-direction: column; align-items: stretch; }
  nav { position: static; flex: none; max-height: none; }
}
"""

_SCRIPT = """
const MARKUP = `<nav aria-label="The manual's contents">
  <form role="search"><input type="search" aria-label="Search the manual" size="8"><button>Search</button></form>
  <details><summary>Contents</summary><div></div></details>
</nav><article></article>`

/** How far down the reader was at each place. It outlasts a reload, where the browser has room for it. */
const depths = new Map()
try {
  for (const [place, depth] of JSON.parse(sessionStorage["reduction-lab/manual"] ?? "[]")) depths.set(place, depth)
  addEventListener("pagehide", () => (sessionStorage["reduction-lab/manual"] = JSON.stringify([...depths])))
} catch {}

export function render({ model }) {
  const whole = Object.assign(document.createElement("div"), { className: "manual", innerHTML: MARKUP })
  const [form, field, folder, contents, text] = whole.querySelectorAll("form, input, details, details > div, article")
  let isSettled = false
  const scroll = () => {
    if (!text.offsetParent) return
    const anchor = model.place.split("#")[1]
    const heading = [...text.querySelectorAll("[id]")].find((element) => element.id === anchor)
    heading && !depths.has(model.place) ? heading.scrollIntoView() : scrollTo(0, depths.get(model.place) ?? 0)
    isSettled = true
  }
  const settle = async () => {
    isSettled = false
    await Promise.allSettled([...text.querySelectorAll("img")].map((image) => image.decode()))
    requestAnimationFrame(scroll)
  }
  const show = () => {
    text.innerHTML = model.markup
    contents.innerHTML = model.contents
    folder.open = innerWidth > 800
    if (model.place.startsWith(SEARCH)) field.value = model.place.slice(SEARCH.length)
    settle()
  }
  const go = (place) => {
    depths.delete(place)
    place === model.place ? scroll() : model.send_msg(place)
  }
  whole.onclick = (event) => {
    const link = event.target.closest("a[href^='?']")
    if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return
    event.preventDefault()
    go(new URL(link.href).searchParams.get("section"))
  }
  form.onsubmit = (event) => {
    event.preventDefault()
    if (field.value.trim()) go(SEARCH + field.value.trim())
  }
  // After Back, the browser scrolls the old text before the new one has come. The address has changed by then.
  addEventListener("scroll", () => {
    const address = new URLSearchParams(location.search)
    const isHere = address.get("tab") === "Manual" && (address.get("section") ?? "") === model.place
    if (isSettled && isHere && text.offsetParent) depths.set(model.place, scrollY)
  })
  new ResizeObserver(() => (text.offsetParent ? isSettled || settle() : (isSettled = false))).observe(text)
  model.on(["markup", "place"], show)
  model.on("after_render", show)
  return whole
}
"""


class Document(JSComponent):
    """Calls `follow` with the place that a link or a search names, since loading its address would end the visit."""

    markup = param.String()
    contents = param.String()
    place = param.String(doc="A page's name and perhaps `#anchor`, or SEARCH and its words.")

    _esm = f"const SEARCH = {SEARCH!r}{_SCRIPT}"
    _stylesheets: ClassVar[list[Any]] = [look.TEXT, look.MANUAL, _LAYOUT]

    def __init__(self, follow: Callable[[str], None], **params: Any) -> None:
        super().__init__(sizing_mode="stretch_width", margin=(4, 0), **params)
        self._follow = follow

    def _handle_msg(self, data: Any) -> None:
        self._follow(str(data))
