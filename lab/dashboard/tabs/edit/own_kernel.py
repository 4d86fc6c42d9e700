"""Checks a kernel from elsewhere, with a launch that the lab works out or that the visitor describes."""

from __future__ import annotations

import io
import json
from dataclasses import replace
from functools import partial
from html import escape
from pathlib import PurePosixPath
from typing import Any

import panel as pn

from lab import limits
from lab.checker import Report
from lab.classroom.texts import decode
from lab.dashboard.state import State
from lab.dashboard.state.background import in_background
from lab.dashboard.state.simulation import kernels_in
from lab.dashboard.tabs.edit.launch_form import DESCRIBED, LaunchForm
from lab.dashboard.widgets.editor import Draft, code_editor
from lab.dashboard.widgets.findings_list import EditorVerdict
from lab.dashboard.widgets.latest import Latest
from lab.dashboard.widgets.parts import button, column, download, follow, heading, html, note, row
from lab.dashboard.widgets.program_run import ProgramRun
from lab.dashboard.widgets.upload import Upload
from lab.errors import LabError
from lab.lessons.own_kernel import OwnKernel
from lab.lessons.standalone import one_file
from lab.plan import Source
from lab.translation import to_cuda

_START = (
    "Paste or upload OpenCL C or a whole CUDA file, and press Check. The lab checks each kernel for races and other "
    "hazards, says what it computes, checks that too, and draws the run. docs/checker.md says what it looks for."
)
_CORRECT = "A field in grey shows what the lab assumed. Type in it to correct that."

_FORMAT = "docs/launches.md gives the format of a launch description."
_KERNEL = """\
// Replace this kernel by your own. It adds up the input with one atomic a work-item.
kernel void total(global const int *in, global int *out, uint n)
{
    if (get_global_id(0) < n)
        atomic_add(out, in[get_global_id(0)]);
}
"""
_LAUNCH = """\
{
  "version": 1,
  "buffers": {
    "in": {"role": "input",
           "dtype": "int32", "shape": [12]},
    "out": {"role": "output", "data": [0],
            "dtype": "int32", "shape": [1]}
  },
  "launches": [
    {"global_size": [16], "group_size": [8],
     "args": ["in", "out", 12]}
  ],
  "expect": {"op": "sum"}
}
"""


class OwnKernelPage(pn.viewable.Viewer):
    def __init__(self, state: State) -> None:
        super().__init__()
        self._state, self._name = state, "kernel.cl"
        self._known: OwnKernel | None = None
        self._offered: list[str] = []
        example = to_cuda(_KERNEL) if state.language == "cuda" else _KERNEL
        self._kernel = Draft("own/kernel", example, code_editor(example, height=480, css_classes=["lab-own-kernel"]))
        editor = code_editor(_LAUNCH, height=300, language="text", css_classes=["lab-launch"])
        self._launch = Draft("own/launch", _LAUNCH, editor)
        self._form = LaunchForm(self._check_soon)
        self._verdict = EditorVerdict(state, "Press Check.", self._check_soon, self._launch)
        self._assumed = html(css_classes=["lab-assumed"])
        self._describe = button("Write this as a launch description", self._describe_launch)
        self._kernels = html(css_classes=["lab-kernels"], margin=(0, 8, 6, 0))
        self._download = download("Download as one file", self._file, filename=self._name)
        self._program = ProgramRun(state, lambda: self._kernel.text)
        self._kernel.on_change(self._program.refresh)
        self._names = Latest(self._offer, state.say)
        if state.last_own_kernel:
            self._fill_in(state.last_own_kernel)
        for draft in (self._kernel, self._launch):
            draft.on_change(self._show)
        follow(state, "Edit", self._show, "report", "busy", "own_kernel")

    def __panel__(self) -> pn.Column:
        shared: dict[str, Any] = {"refuse": self._state.say, "limit": limits.SOURCE_BYTES}
        buttons = row(
            button("Check", self._check, primary=True, width=90),
            self._program.buttons,
            Upload(self._take_kernel, title="Upload a kernel…", accept=".cl,.cu,.cuh,.c,.cpp,.h,.txt", **shared),
            Upload(self._take_launch, title="Upload a launch description…", accept=".json", **shared),
            self._download,
        )
        launch = (html(heading("How it is launched")), self._assumed, self._form.layout, self._describe)
        left = column(self._kernel.layout, styles={"flex": "3 1 640px", "min-width": "0"})
        right = column(
            self._kernels,
            self._verdict.layout,
            *launch,
            self._launch.layout,
            styles={"flex": "2 1 490px", "min-width": "0"},
        )
        middle = row(left, right, styles={"gap": "0 16px"})
        return column(buttons, self._program.status, middle, self._program.results)

    def _take_kernel(self, name: str, content: bytes) -> None:
        """What was corrected for another file does not hold for this one."""
        if self._take(self._kernel, name, content):
            if name != self._name:
                self._form.fill_in({})
            self._name = name
            self._check_soon()

    def _take_launch(self, name: str, content: bytes) -> None:
        if self._take(self._launch, name, content):
            self._check_described()

    def _take(self, draft: Draft, name: str, content: bytes) -> bool:
        try:
            draft.replace(decode(name, content))
        except LabError as error:
            self._state.say(str(error))
            return False
        return True

    def _describe_launch(self) -> None:
        if description := self._state.report.description:
            self._launch.replace(json.dumps(description, indent=1))
            self._check_described()

    def _check_described(self) -> None:
        with self._form.filling():
            self._form.task.value = DESCRIBED
        self._check_soon()

    def _check_soon(self) -> None:
        pn.state.execute(self._check, schedule=False)

    async def _check(self) -> None:
        state, source = self._state, self._source()
        try:
            names = await in_background(kernels_in, source)
            if source != self._source():
                return
            if names and self._offered and not set(names) & set(self._offered):
                self._start_afresh()
                source = self._source()
            self._offer(names)
            task = tuple(self._form.fields())
        except LabError as error:
            state.say(str(error))
            return
        self._known = OwnKernel(source, self._launch.text if self._form.is_described else None, task)
        state.run_own_kernel(replace(self._known, data=state.own_kernel.data if state.own_kernel else None))
        state.vouch()

    def _offer(self, names: list[str]) -> None:
        self._offered = names or self._offered
        self._form.offer(names)

    def _start_afresh(self) -> None:
        """Other kernels have been pasted in. The old ones' name and launch description, if untouched, do not hold."""
        if self._known and self._known.source.name == self._name:
            self._name = "kernel.cl"
        if self._known and self._form.is_described and self._known.launch == self._launch.text:
            self._form.fill_in({})

    def _source(self) -> Source:
        """A text in the other language than its file's was pasted over that file."""
        source = Source(self._name, self._kernel.text)
        suffix = ".cu" if source.language == "cuda" else ".cl"
        is_pasted = {PurePosixPath(self._name).suffix, suffix} == {".cl", ".cu"}
        return replace(source, name=f"kernel{suffix}") if is_pasted else source

    def _file(self) -> io.BytesIO:
        """The run knows the definitions, and the operator that a header may state."""
        state = self._state
        has_run = state.own_kernel and state.trace and not state.busy
        source = state.trace.plan.launches[0].source if has_run and state.trace else Source(self._name, "")
        return io.BytesIO(one_file(replace(source, text=self._kernel.text)).encode())

    def _show(self) -> None:
        state, kernel = self._state, self._state.own_kernel
        if kernel and replace(kernel, data=None) != self._known:
            self._fill_in(kernel)
        report = Report()
        if kernel is None or state.busy:
            self._verdict.say(note("Checking…" if kernel else _START))
        else:
            is_current = kernel.source.text == self._kernel.text and kernel.launch in (None, self._launch.text)
            report, self._download.filename = state.report if is_current else report, kernel.source.name
            self._verdict.show(self._kernel, is_current)
        self._form.show_assumed(report, self._source().language)
        assumed = f"<p><b>Assumed:</b> {escape(report.assumed)}</p>{note(_CORRECT)}" if report.assumed else ""
        self._assumed.object = note(_FORMAT) if self._form.is_described else assumed
        self._kernels.object = "".join(f"<div>{escape(line)}</div>" for line in report.headlines)
        self._describe.visible, self._launch.layout.visible = bool(report.description), self._form.is_described

    def _fill_in(self, kernel: OwnKernel) -> None:
        """For one that came with a link or from the gallery."""
        self._known, self._name = replace(kernel, data=None), kernel.source.name
        self._form.fill_in(dict(kernel.task), is_described=kernel.launch is not None)
        is_linked = kernel.code in self._state.linked_code
        self._kernel.replace(kernel.source.text, is_linked)
        if kernel.launch is not None:
            self._launch.replace(kernel.launch, is_linked)
        self._names.start(partial(kernels_in, kernel.source))
