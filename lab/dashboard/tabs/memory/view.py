"""What one warp touches in one step, and where the data lie. It works alone in a notebook."""

from __future__ import annotations

from html import escape
from typing import Any

import numpy as np
import panel as pn
import param

from lab.dashboard.state.memory import OFFERED, Memory
from lab.dashboard.state.picks import Picks
from lab.dashboard.widgets.choice import Choice
from lab.dashboard.widgets.glossary import explained
from lab.dashboard.widgets.grid_pane import CONTROL, PAGE_WIDTH, GridPane
from lab.dashboard.widgets.parts import badge, button, column, html, note, row
from lab.errors import LabError
from lab.plan import Language
from lab.report import word, worded
from lab.runs.trace import Trace
from lab.views import buffer_map
from lab.views.buffer_map import BufferMap
from lab.views.request import Request
from lab.views.traffic import Place, Traffic

SEGMENT_BYTES, BANKS = list(OFFERED["segment_bytes"]), list(OFFERED["banks"])
_MOST_IN_A_MENU = 64
_WINDOW = ("memory.row", "memory.column")
"""The picks that move the picture of a buffer away from the cells that the warp touches."""


class RequestPart:
    """The requests that a warp makes of one memory in one step, one at a time. Hidden if there is none."""

    def __init__(self, space: str, picks: Picks) -> None:
        self._space, self._requests = space, dict[int, Request]()
        self._width = PAGE_WIDTH
        self.menu, self.words, self.picture = pn.widgets.Select(width=330, **CONTROL), html(margin=0), GridPane()
        self._which = Choice(picks, f"memory.{space}", self.menu, self._draw)
        self.layout = column(
            self.menu, self.words, self.picture.layout, css_classes=[f"lab-{space}"], styles={"flex": "1 1 340px"}
        )

    def show(self, requests: list[Request], width: int) -> None:
        """It opens on the first."""
        self.layout.visible, self._width = bool(requests), width
        self._requests = {request.index: request for request in requests[:_MOST_IN_A_MENU]}
        if requests:
            options = {f"{k}. {self._requests[index].name}": index for k, index in enumerate(sorted(self._requests), 1)}
            label = word(f"{self._space.capitalize()} memory", requests[0].language)
            self._which.offer(requests[0].index, options=options, label=label)
            self._draw()

    def _draw(self) -> None:
        if request := self._requests.get(self.menu.value):
            verdict = badge(request.verdict, "bad" if request.is_wasteful else "good")
            sentence = explained(worded(request.sentence, request.language))
            self.words.object = f"<p><code>{escape(request.code[:160])}</code></p><p>{verdict} {sentence}</p>"
            self.picture.show(request.grid(), self._width)


class BufferPart:
    """One of the plan's buffers at a time."""

    def __init__(self, picks: Picks) -> None:
        self._maps: dict[str, BufferMap] = {}
        self._requests: list[Request] = []
        self._language: Language = "opencl"
        self.menu = pn.widgets.Select(label="Buffer", width=150, **CONTROL)
        self.labels = pn.widgets.Select(label="Cells show their", options=list(buffer_map.LABELS), width=130, **CONTROL)
        self.first_row = pn.widgets.IntInput(label="From row", start=0, step=buffer_map.ROWS, width=110, **CONTROL)
        self.first_column = pn.widgets.IntInput(
            label="From column", start=0, step=buffer_map.COLUMNS, width=110, **CONTROL
        )
        self._buffer = Choice(picks, "memory.buffer", self.menu, self._draw, forgetting=_WINDOW)
        Choice(picks, "cells.labels", self.labels, self._draw)
        corner = zip(_WINDOW, (self.first_row, self.first_column), strict=True)
        self._corner = [Choice(picks, name, widget, self._draw) for name, widget in corner]
        self.words, self.picture = html(margin=(0, 0, 4, 0), align="end"), GridPane()
        controls = row(self.menu, self.labels, self.first_row, self.first_column, self.words)
        self.layout = column(controls, self.picture.layout, css_classes=["lab-buffer"], margin=(8, 0, 0, 0))

    def offer(self, maps: list[BufferMap], language: Language) -> None:
        """It opens on a buffer that shows a mistake, or else on one with a box."""
        self._maps, self.layout.visible = {found.buffer.name: found for found in maps}, bool(maps)
        self._language = language
        if maps:
            first = max(maps, key=lambda found: (found.strays.any() or found.garbage.any(), found.box.any()))
            self._buffer.offer(first.buffer.name, options=list(self._maps))

    def show(self, requests: list[Request]) -> None:
        self._requests = requests
        self._draw()

    def _draw(self) -> None:
        if (shown := self._maps.get(self.menu.value)) is None:
            return
        offsets = [request.rows["offset"][request.rows["region"] == shown.region] for request in self._requests]
        touched = set((np.concatenate([np.empty(0, int), *offsets]) // shown.buffer.dtype.itemsize).tolist())
        spare = (max(shown.rows - buffer_map.ROWS, 0), max(shown.columns - buffer_map.COLUMNS, 0))
        with pn.io.hold():
            for choice, first, last in zip(self._corner, shown.window_on(shown.focus(touched)), spare, strict=True):
                choice.offer(max(min(first, last), 0), end=last, visible=last > 0)
            self.words.object = f"<p>{explained(worded(shown.sentence, self._language))}</p>"
            grid = shown.grid(self.first_row.value or 0, self.first_column.value or 0, self.labels.value, touched)
            self.picture.show(grid, PAGE_WIDTH)


class MemoryView(pn.viewable.Viewer):
    """Whatever is left at None is chosen so that there is something to see."""

    trace: Trace | None = param.Parameter()  # type: ignore[assignment]
    step: int | None = param.Integer(None, doc="Counted from 0 through all launches.")  # type: ignore[assignment]
    group: int | None = param.Integer(None)  # type: ignore[assignment]
    warp: int | None = param.Integer(None, doc="Within its group.")  # type: ignore[assignment]
    segment_bytes: int | None = param.Selector(objects=[None, *SEGMENT_BYTES], doc="By default one word a lane.")  # type: ignore[assignment]
    banks: int | None = param.Selector(objects=[None, *BANKS], doc="By default one a lane.")  # type: ignore[assignment]

    def __init__(self, trace: Trace | None = None, picks: Picks | None = None, **params: Any) -> None:
        if not isinstance(trace, Trace | None):
            raise LabError(
                f"MemoryView takes what lab.trace returns, or a report's .trace, not {type(trace).__name__}."
            )
        super().__init__(trace=trace, **params)
        self._traffic: Traffic | None = None
        self._picks, self._is_drawing = picks or Picks(), False
        self.place = Place(0, 0, 0)
        """What is shown."""
        self._widgets = {
            "step": pn.widgets.IntInput(label="Step", start=0, width=85, **CONTROL),
            "group": pn.widgets.IntInput(label="Group", start=0, width=85, **CONTROL),
            "warp": pn.widgets.IntInput(label="Warp", start=0, width=75, **CONTROL),
            "segment_bytes": pn.widgets.Select(label="Segment (bytes)", options=SEGMENT_BYTES, width=110, **CONTROL),
            "banks": pn.widgets.Select(label="Banks", options=BANKS, width=75, **CONTROL),
        }
        for name, widget in self._widgets.items():
            widget.css_classes = [f"lab-memory-{name}"]
        for name in ("step", "segment_bytes", "banks"):
            self._widgets[name].param.watch(lambda event, name=name: self._choose(name, event.new), "value")
        self._who = {
            name: Choice(self._picks, f"memory.{name}", self._widgets[name], self._draw, forgetting=_WINDOW)
            for name in ("group", "warp")
        }
        self._back = button("◂ Back", lambda: self._choose("step", self.place.step - 1), align="end")
        self._next = button("Step ▸", lambda: self._choose("step", self.place.step + 1), align="end")
        self.words = html(margin=0, css_classes=["lab-memory-words"])
        self.global_part, self.local_part = RequestPart("global", self._picks), RequestPart("local", self._picks)
        self.buffer_part = BufferPart(self._picks)
        self._controls = row(self._back, self._next, *self._widgets.values())
        self._requests, self._body = (
            row(self.global_part.layout, self.local_part.layout, styles={"gap": "16px"}),
            column(),
        )
        self._draw()

    def __panel__(self) -> pn.Column:
        return column(self._controls, self.words, self._body)

    def _choose(self, name: str, value: int | None) -> None:
        if not self._is_drawing:
            self._picks.forget(*_WINDOW)
            self.param.update({name: value})

    @param.depends("trace", "step", "group", "warp", "segment_bytes", "banks", watch=True)
    def _draw(self) -> None:
        with pn.io.hold():
            self._controls.visible = self._body.visible = self.trace is not None and self.trace.recording.steps > 0
            if self.trace is None or not self._body.visible:
                self.words.object = note("There is nothing to draw, because the kernel did not run.")
                return
            traffic = self._traffic_of(self.trace)
            self.place = place = self._show_controls(traffic, traffic.place(self.step, self.group, self.warp))
            self.words.object = f"<p>{explained(traffic.sentence(place))}</p>" + note(traffic.totals)
            in_global, in_local = traffic.at(place)
            width = PAGE_WIDTH // 2 if in_global and in_local else PAGE_WIDTH
            self.global_part.show(in_global, width)
            self.local_part.show(in_local, width)
            self.buffer_part.show(in_global)

    def _traffic_of(self, trace: Trace) -> Traffic:
        hardware = Memory(self.banks, self.segment_bytes).hardware(trace)
        old = self._traffic
        if old is not None and old.trace is trace:
            self._traffic = old if old.hardware == hardware else Traffic(trace, hardware, old.maps)
            return self._traffic
        maps = [BufferMap(trace, region) for region, buffer in enumerate(trace.plan.buffers) if buffer.size]
        self._traffic = Traffic(trace, hardware, maps)
        self.buffer_part.offer(maps, trace.plan.language)
        if old is not None:
            with param.discard_events(self):
                self.group = self.warp = None
        parts = [self._requests, self.buffer_part.layout]
        is_about_layout = any(found.strays.any() or found.garbage.any() or found.box.any() for found in maps)
        self._body.objects = parts[::-1] if is_about_layout else parts
        return self._traffic

    def _show_controls(self, traffic: Traffic, usual: Place) -> Place:
        """A group or a warp that the visitor has picked stays through the steps."""
        last = traffic.last(usual.step)
        self._widgets["group"].label = word("Group", traffic.trace.plan.language)
        for name, choice in self._who.items():
            choice.offer(getattr(usual, name), end=getattr(last, name), disabled=getattr(last, name) == 0)
        self._is_drawing = True
        try:
            self._widgets["step"].param.update(end=last.step, value=usual.step, disabled=last.step == 0)
            self._widgets["segment_bytes"].value = traffic.hardware.segment_bytes
            self._widgets["banks"].value = traffic.hardware.banks
        finally:
            self._is_drawing = False
        return Place(usual.step, self._who["group"].value, self._who["warp"].value)
