"""Checks a kernel from elsewhere, against a simple task or a launch description."""

from __future__ import annotations

import io
import json
from dataclasses import replace
from typing import Any

import panel as pn

from lab import limits
from lab.analysis.expectation import TASKS
from lab.analysis.sources import load_source
from lab.dashboard import look
from lab.dashboard.editor import Draft, mark
from lab.dashboard.findings_list import verdict_list
from lab.dashboard.outcome import OwnKernel
from lab.dashboard.parts import button, column, download, follow, html, note, row
from lab.dashboard.standalone import one_file
from lab.dashboard.state import State
from lab.dashboard.upload import Upload
from lab.errors import LabError
from lab.plan import Source

DESCRIBED = "a described launch"
_OPERATORS = ["sum", "prod", "min", "max", "bitand", "bitor", "bitxor", "compose"]
_BLANKS = {"n": "Size", "group_size": "Group size", "groups": "Groups", "scratch": "Scratch", "kernel": "Kernel's name"}
_SIGNATURE = (
    "The kernel takes (global const T *in, global T *out, uint n), and may take a last local T *scratch. "
    "Sizes that you leave open are swept. For any other parameters, choose the task 'a described launch'."
)
_KERNEL = """\
// Paste or upload a kernel. This one adds up the input with one atomic a work-item.
kernel void total(global const int *in, global int *out, uint n)
{
    if (get_global_id(0) < n)
        atomic_add(out, in[get_global_id(0)]);
}
"""
_LAUNCH = {
    "version": 1,
    "buffers": {
        "in": {"role": "input", "dtype": "int32", "shape": [12]},
        "out": {"role": "output", "dtype": "int32", "shape": [1], "data": [0]},
    },
    "launches": [{"global_size": [16], "group_size": [8], "args": ["in", "out", 12]}],
    "expect": {"op": "sum"},
}


class OwnKernelPage(pn.viewable.Viewer):
    def __init__(self, state: State) -> None:
        super().__init__()
        self._state, self._name = state, "kernel.cl"
        self._known: OwnKernel | None = None
        self._kernel = Draft(_KERNEL, height=430, css_classes=["lab-own-kernel"])
        self._launch = Draft(json.dumps(_LAUNCH, indent=1), height=430, language="text", css_classes=["lab-launch"])
        small = {"margin": (0, 8, 4, 0), "stylesheets": [look.CONTROL]}
        self._task = pn.widgets.Select(label="Task", options=[*TASKS, DESCRIBED], width=180, **small)
        self._op = pn.widgets.Select(label="Operator", options=_OPERATORS, width=110, **small)
        self._blanks = {
            name: pn.widgets.TextInput(label=label, placeholder="open", width=104, **small)
            for name, label in _BLANKS.items()
        }
        self._download = download("Download as one file", self._file, filename=self._name)
        self._results = column(sizing_mode=None, width=340)
        follow(state, "Edit", self._show, "outcome", "busy", "own_kernel")

    def __panel__(self) -> pn.Column:
        shared = {"refuse": self._refuse, "limit": limits.SOURCE_BYTES}
        buttons = row(
            button("Check", self._check, primary=True, width=90),
            Upload(self._take_kernel, title="Upload a kernel…", accept=".cl,.cu,.c,.h,.txt", **shared),
            Upload(self._take_launch, title="Upload a launch description…", accept=".json", **shared),
            self._download,
            self._kernel.undo,
        )
        simple = row(self._op, *self._blanks.values())
        signature = html(note(_SIGNATURE), margin=0)
        described = column(html(note("The launch description. docs/checker.md has the format.")), self._launch.editor)
        described.append(self._launch.undo)

        def show_task(task: str) -> None:
            described.visible = task == DESCRIBED
            simple.visible = signature.visible = task != DESCRIBED

        show_task(self._task.value)
        self._task.param.watch(lambda event: show_task(event.new), "value")
        editors = column(self._kernel.editor, described)
        return column(buttons, row(self._task, simple), signature, row(editors, self._results, styles={"gap": "14px"}))

    def _refuse(self, message: str) -> None:
        self._state.message = message

    def _take_kernel(self, name: str, content: bytes) -> None:
        self._name = self._download.filename = name
        self._kernel.replace(load_source(content.decode("utf-8-sig", errors="replace").rstrip() + "\n").text)
        self._check()

    def _take_launch(self, name: str, content: bytes) -> None:
        self._launch.replace(content.decode("utf-8-sig", errors="replace"))
        self._task.value = DESCRIBED
        self._check()

    def _check(self) -> None:
        source = Source(self._name, self._kernel.text)
        try:
            is_described = self._task.value == DESCRIBED
            self._known = (
                OwnKernel(source, self._launch.text) if is_described else OwnKernel(source, task=self._simple())
            )
        except LabError as error:
            self._refuse(str(error))
        else:
            self._state.param.update(from_link=False)
            self._state.run_own_kernel(self._known)

    def _simple(self) -> tuple[tuple[str, Any], ...]:
        task = {"task": self._task.value, "op": self._op.value}
        for name, blank in self._blanks.items():
            if text := blank.value.strip():
                if name != "kernel" and not (text.isdecimal() and len(text) < 10):
                    raise LabError(f"{_BLANKS[name]} cannot be {text!r}. Type a whole number, or leave it open.")
                task[name] = text if name == "kernel" else int(text)
        return tuple(task.items())

    def _file(self) -> io.BytesIO:
        """The run knows the definitions, and the operator that a header may state."""
        state = self._state
        has_run = state.own_kernel and state.trace and not state.busy
        source = state.trace.plan.launches[0].source if has_run and state.trace else Source(self._name, "")
        return io.BytesIO(one_file(replace(source, text=self._kernel.text)).encode())

    def _show(self) -> None:
        state = self._state
        if state.own_kernel and state.own_kernel != self._known:
            self._fill_in(state.own_kernel)
        if not state.own_kernel:
            self._results.objects = [html(note("Press Check. Findings appear here, and every tab shows the run."))]
        elif state.busy:
            self._results.objects = [html(note("Checking…"))]
        else:
            mark(self._kernel.editor, state.outcome.findings)
            self._results.objects = verdict_list(state, self._kernel.editor)

    def _fill_in(self, kernel: OwnKernel) -> None:
        """For one that came with a link or from the gallery."""
        self._known, task = kernel, dict(kernel.task)
        self._name = self._download.filename = kernel.source.name
        self._kernel.replace(kernel.source.text)
        if kernel.launch is not None:
            self._launch.replace(kernel.launch)
        self._task.value = task["task"] if task.get("task") in TASKS else DESCRIBED
        self._op.value = task["op"] if task.get("op") in _OPERATORS else "sum"
        for name, blank in self._blanks.items():
            blank.value = str(task.get(name, ""))
