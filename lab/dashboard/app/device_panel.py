"""Chooses the device, and runs what is drawn on it."""

from __future__ import annotations

import re
from html import escape
from typing import Any

import panel as pn

from lab.dashboard.state import State
from lab.dashboard.state.background import in_background
from lab.dashboard.widgets import look
from lab.dashboard.widgets.glossary import decisions
from lab.dashboard.widgets.parts import alert, brief, button, column, html, note, verdict_badge
from lab.devices import DRIVER_ADVICE, Device, list_devices, select_device, survey
from lab.errors import LabError
from lab.lessons.settings import Settings
from lab.runs.case import Case
from lab.runs.trace import run_case
from lab.sandbox import isolated
from lab.views.verdict import parts_html


class DevicePanel(pn.viewable.Viewer):
    def __init__(self, state: State, width: int) -> None:
        super().__init__()
        self._state = state
        self._select = pn.widgets.Select(
            label="Device",
            description="Where this button, the checks and the timings run. Pictures always come from the simulator.",
            options={_label(device): device.name for device in list_devices()},
            value=state.device.name,
            css_classes=["lab-control-device"],
            stylesheets=[look.CONTROL],
            width=width,
            margin=4,
        )
        self._run = button("Run on this device", self._press, width=width, margin=4)
        self._answer = html(margin=4, css_classes=["lab-device-answer"])
        self._select.param.watch(lambda event: state.param.update(device=select_device(event.new)), "value")
        state.param.watch(self._forget, ["settings", "device", "edits", "own_kernel"])

    def __panel__(self) -> pn.Column:
        return column(self._select, self._run, self._answer, html(_driver_advice(), margin=4), margin=(8, 0, 0, 0))

    def _forget(self, *events: Any) -> None:
        self._select.value, self._answer.object = self._state.device.name, ""

    async def _press(self) -> None:
        state, device = self._state, self._state.device
        if not device.is_simulator and (refusal := state.native_refusal):
            self._answer.object = alert(refusal, "info")
            return
        self._answer.object = waiting = note("Compiling and running…")
        try:
            if not state.own_kernel:
                answer = await in_background(_solve, state.settings, state.edit, device)
            elif state.trace and not state.busy:
                answer = await in_background(_answer, state.trace.case, device)
            else:
                raise LabError("Your kernel has not run on the simulator yet. The Edit tab says why.")
        except LabError as error:
            answer = alert(str(error))
        if self._answer.object == waiting:
            self._answer.object = answer


def _label(device: Device) -> str:
    return device.name if device.is_simulator else f"{device.kind.upper()}: {device.name}"


def _driver_advice() -> str:
    if len(list_devices()) > 1:
        return ""
    advice = "".join(note(line.removeprefix("- ")) for line in [*DRIVER_ADVICE.splitlines(), *survey().problems])
    advice = re.sub("`(.+?)`", r"<code>\1</code>", advice)
    missing = alert("There is no OpenCL driver here, so all but the timings runs on the simulator.", "info")
    return f"{missing}<details><summary>How to get a driver</summary>{advice}</details>"


def _solve(settings: Settings, edit: str | None, device: Device) -> str:
    return _answer(settings.case(edit, device, whole=True), device.with_warp_width(settings.warp_width))


def _answer(case: Case, device: Device) -> str:
    verdict = isolated(run_case, case, device) if device.is_simulator else run_case(case, device)
    inputs = case.problem.size if case.problem else max(verdict.coverage.sizes)
    value = escape(brief(verdict.comparison.value, 8))
    given = f"<p>All {inputs:,} values give <b>{value}</b> {verdict_badge(verdict)}</p>"
    return given + parts_html(verdict) + decisions(case.plan)
