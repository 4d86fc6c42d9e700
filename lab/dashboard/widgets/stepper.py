"""The Work view: a trace that can be stepped. Steps are drawn in the browser, which asks only for a new window."""

from __future__ import annotations

from typing import Any, ClassVar

import panel as pn
import param
from panel.custom import JSComponent

from lab.analysis.findings import Finding
from lab.dashboard.state.picks import Picks
from lab.dashboard.widgets.choice import Choice
from lab.runs.trace import Trace
from lab.views.scene import Picture, picture
from lab.views.stepper import SCRIPT, STYLE

_HOST = """
export function render({ model }) {
  const stepper = new Stepper((step, item) => (model.place = [step, item]), (sheet) => (model.sheet = sheet))
  const removal = new AbortController()
  let text = null, scene = null
  const show = () => {
    if (text !== model.scene) scene = JSON.parse((text = model.scene))
    stepper.sheet = model.sheet
    stepper.show(scene, ...model.place)
  }
  // The picture has its height only once it has been given a width and drawn.
  const comeIntoView = () => {
    if (!model.wants_picture || removal.signal.aborted) return
    const { element } = stepper
    if (!element.dataset.step || !element.clientWidth) return scene && requestAnimationFrame(comeIntoView)
    if (element.getBoundingClientRect().top > innerHeight / 3) element.scrollIntoView()
    model.wants_picture = false
  }
  model.on(["scene", "place", "sheet"], show)
  model.on("wants_picture", comeIntoView)
  requestAnimationFrame(comeIntoView)
  model.on("remove", () => (stepper.pause(), removal.abort()))
  if (!document.querySelector(".jp-Notebook")) stepper.listen(removal.signal) // A notebook has its own use for keys.
  show()
  return stepper.element
}
"""


class Stepper(JSComponent):
    scene = param.String("null", doc="As JSON.")
    place = param.List([None, 0], doc="The step and the work-item.")
    sheet = param.String(doc="The array that the table shows.")
    wants_picture = param.Boolean()

    _esm = SCRIPT + _HOST
    _stylesheets: ClassVar[list[Any]] = [STYLE]


class WorkView(pn.viewable.Viewer):
    trace: Trace | None = param.Parameter()  # type: ignore[assignment]
    step: int | None = param.Integer(None, allow_None=True, doc="None is the end of the run.")  # type: ignore[assignment]
    item: int = param.Integer(0, doc="The work-item whose variables are shown.")  # type: ignore[assignment]
    finding: Finding | None = param.Parameter(doc="None draws the trace's first.")  # type: ignore[assignment]
    wants_picture: bool = param.Boolean(doc="Set it, and the page scrolls to the picture.")  # type: ignore[assignment]

    def __init__(self, picks: Picks | None = None, **params: Any) -> None:
        super().__init__(**params)
        self._stepper = Stepper(sizing_mode="stretch_width", margin=0, wants_picture=self.wants_picture)
        self._stepper.link(self, wants_picture="wants_picture", bidirectional=True)
        sheet = pn.widgets.TextInput()  # The menu itself is drawn in the browser.
        sheet.link(self._stepper, value="sheet", bidirectional=True)
        Choice(picks or Picks(), "work.array", sheet)
        self._drawn: Picture | None = None
        self._stepper.param.watch(self._moved, "place")
        self._draw()

    def __panel__(self) -> Stepper:
        return self._stepper

    def _moved(self, event: Any) -> None:
        if event.new != self._place:
            self.param.update(step=event.new[0], item=event.new[1])

    @property
    def _place(self) -> list[int | None]:
        """A step that the trace lacks counts as its end."""
        has_step = self.trace is not None and self.step is not None and 0 <= self.step < self.trace.recording.steps
        return [self.step if has_step else None, max(self.item, 0)]

    @param.depends("trace", "step", "item", "finding", watch=True)
    def _draw(self) -> None:
        trace, wanted = self.trace, (self.step, self.item, self.finding)
        if trace is None or not trace.recording.steps:
            self._drawn = None
        else:
            fitting = (ready for ready in (self._drawn, trace.first_picture) if ready and ready.shows(trace, *wanted))
            self._drawn = next(fitting, None) or picture(trace, *wanted)
        self._stepper.param.update(scene=self._drawn.scene if self._drawn else "null", place=self._place)
