"""Views that need Python say so when it is gone: after a restart, or in a notebook that was reopened or exported."""

from __future__ import annotations

from typing import Any

import panel as pn
import param
from IPython.display import display
from IPython.utils.capture import capture_output
from panel.custom import JSComponent

from lab.checker import Report
from lab.dashboard.widgets.parts import column
from lab.notebook.outputs import report_text
from lab.notebook.questions import Field
from lab.notebook.stills import Output, stills
from lab.notebook.tables import Printout
from lab.runs.trace import Trace
from lab.timing.estimates import Estimate
from lab.views import style
from lab.views.fallback import ADVICE, with_fallback
from lab.views.trace_view import Shown, show

_LIGHT = {
    "color-scheme": "light",
    "color": style.INK,
    "background": style.PAPER,
    **dict.fromkeys(("--background-color", "--panel-background-color", "--panel-surface-color"), style.PAPER),
    **dict.fromkeys(("--background-text-color", "--panel-on-background-color", "--panel-on-surface-color"), style.INK),
    "--jp-cell-editor-background": style.IDLE,  # A disabled field's.
    "padding": "6px",
    **{f"--jp-layout-color{shade}": style.PAPER for shade in range(3)},
    **{f"--jp-{part}-font-color{shade}": style.INK for part in ("ui", "content") for shade in range(2)},
}
"""The pictures' colours are made for white paper, so a view brings its own, whatever JupyterLab's theme."""

_STILL = "This is a still copy of a view that is interactive in JupyterLab, once the cells have been run."

_PULSE = f"""
const PATIENCE_MILLISECONDS = 2500
const BUSY = "Python is busy. This view will follow your input when the running cells have finished."
const STALE = "This view is not connected to Python, so it cannot follow your input. " +
  "Run this cell again, after the cells above it."

export function render({{ model, el }}) {{
  const drawing = String(Math.random()), notice = document.createElement("div")
  notice.className = "lab-stale"
  notice.role = "status"
  notice.hidden = true
  notice.style = "padding: 6px 12px; font: 14px {style.FONT}; background: {style.tint(style.DOUBTFUL, 0.25)}"
  let calls = 0, timer = null, isWanted = false
  const view = () => el.getRootNode().host.getRootNode().host
  const say = (text) => {{
    notice.hidden = !(notice.textContent = text)
    for (const other of view().shadowRoot.children) other.inert = text === STALE && other !== el.getRootNode().host
  }}
  const isBusy = () => {{
    const panel = view().closest(".jp-NotebookPanel"), prompts = panel?.querySelectorAll(".jp-InputPrompt") ?? []
    return panel?.querySelector("[data-status=busy]") || [...prompts].some((prompt) => prompt.textContent.includes("*"))
  }}
  // A message can be lost while cells are queued, and Panel then sends nothing for five seconds.
  const call = (triesLeft) => {{
    model.call = `${{drawing}} ${{++calls}}`
    const wasBusy = isBusy()
    timer = setTimeout(() => {{
      if (isWanted && isBusy()) say(BUSY)
      if (wasBusy || isBusy()) return call(3)
      if (triesLeft) return call(triesLeft - 1)
      timer = null
      say(STALE)
    }}, PATIENCE_MILLISECONDS)
  }}
  const ask = (event) => {{
    isWanted ||= Boolean(event)
    if (!timer) call(0)
  }}
  model.on("answer", () => {{
    if (!model.answer.startsWith(drawing)) return
    timer = clearTimeout(timer)
    isWanted = false
    say("")
  }})
  model.on("after_render", () => {{
    for (const name of ["pointerenter", "focusin"]) view().addEventListener(name, ask)
    setTimeout(ask, PATIENCE_MILLISECONDS / 5)
  }})
  return notice
}}
"""


class Pulse(JSComponent):
    """Answers only the first drawing of a view. A later one starts from the saved output, which Python has outgrown."""

    call = param.String(doc="A drawing's random name, and a count.")
    answer = param.String()

    _esm = _PULSE

    @param.depends("call", watch=True)
    def _reply(self) -> None:
        if not self.answer or self.answer.split()[0] == self.call.split()[0]:
            self.answer = self.call


def _display_view(view: Any) -> None:
    """A view of the lab's, or a plot, is followed by its stills. An export has no Python, so it shows those alone."""
    is_own = type(view).__module__.startswith("lab.")
    pulse = Pulse(sizing_mode="stretch_width", margin=0)
    live = column(pulse, view, styles=_LIGHT) if is_own else view
    for field in live.select(Field) if is_own else ():
        field.is_connected = False
        pulse.param.watch(lambda event, field=field: field.param.update(is_connected=True), "answer")
    data, metadata = live._repr_mimebundle_()
    pictures = stills(live) if is_own or isinstance(view, pn.pane.HoloViews) else []
    notice = _STILL if pictures else f"An interactive view belongs here. {ADVICE}"
    data = _guarded(data, f"<i>{notice}</i>", "[data-root-id] > *")
    _display_before(data, pictures, metadata, needs_python=True)


def _display_shown(shown: Shown) -> None:
    _display_before(shown._repr_mimebundle_(), [{"image/svg+xml": shown.still}] if shown.still else [])


def _display_before(data: Output, pictures: list[Output], metadata: Any = None, needs_python: bool = False) -> None:
    """Hides the `pictures` wherever `data` works. Every sanitiser drops the style sheet that does so."""
    if pictures and "text/html" in data:
        name = f"lab-before-{len(pictures)}-{'live' if needs_python else 'steps'}"
        own, page = f".jp-OutputArea-child:has(.{name})", "body:not(.jp-Notebook) " if needs_python else ""
        hidden = [page + own + " + *" * (k + 1) for k in range(len(pictures))]
        if needs_python:
            hidden.append(f"body.jp-Notebook {own}")  # Only an export's body has that class.
        sheet = f'<style class="{name}">{", ".join(hidden)} {{ display: none; }}</style>'
        data = data | {"text/html": with_fallback(sheet) + data["text/html"]}
    display(data, metadata=metadata, raw=True)
    for picture in pictures:
        display(picture, raw=True)


def _guarded(data: dict[str, Any], plain: str = "", drawn: str = "*") -> dict[str, Any]:
    return data | {"text/html": with_fallback(data["text/html"], plain, drawn)} if "text/html" in data else data


def set_up_views(shell: Any) -> None:
    """Puts the views' scripts into the notebook, so that it asks nothing of another host."""
    with capture_output(stdout=False, stderr=False) as captured:
        pn.extension(inline=True)
    for output in captured.outputs:
        display(_guarded(output.data), metadata=output.metadata, raw=True)
    for kind in (pn.viewable.Viewer, pn.viewable.Viewable):
        shell.display_formatter.ipython_display_formatter.for_type(kind, _display_view)
    shell.display_formatter.ipython_display_formatter.for_type(Trace, lambda trace: _display_shown(show(trace)))
    shell.display_formatter.ipython_display_formatter.for_type(Shown, _display_shown)
    as_html = shell.display_formatter.formatters["text/html"]
    as_html.for_type(Report, lambda report: report_text(report)._repr_html_())
    as_html.for_type(Estimate, lambda estimate: Printout(estimate._repr_html_(), str(estimate))._repr_html_())
