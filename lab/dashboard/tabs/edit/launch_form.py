"""How a kernel from elsewhere is launched. A blank field shows what the lab assumed, and typing corrects it."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import panel as pn

from lab.checker import Report
from lab.dashboard.widgets import look
from lab.dashboard.widgets.parts import row
from lab.errors import LabError
from lab.lessons.own_kernel import TASK_FIELDS
from lab.plan import Language, Local
from lab.report import plain, say, worded
from lab.report.form import FIELDS, TASKS

DESCRIBED = "described"
_ALL = "all kernels"
_TASKS = {"": "what the lab finds", **TASKS, DESCRIBED: "as a launch description says"}
_BLANKS = ("input", "output", "dtype", "n", "group_size", "groups", "scratch", "warp_width", "args")
_OPERATORS = ["sum", "prod", "min", "max", "bitand", "bitor", "bitxor", "compose"]
_SMALL: dict[str, Any] = {"margin": (0, 8, 4, 0), "stylesheets": [look.CONTROL]}


class LaunchForm:
    """Calls `corrected` when the visitor has changed a field."""

    def __init__(self, corrected: Callable[[], Any]) -> None:
        def field(kind: Any, name: str, label: str, width: int, **params: Any) -> Any:
            widget = kind(label=label, width=width, css_classes=[f"lab-control-own-{name}"], **_SMALL, **params)
            widget.param.watch(changed, "value")
            return widget

        def changed(event: Any) -> None:
            if not self._is_filling:
                self._just_changed.add(event.obj)
                corrected()

        self._is_filling, self._stated_for = False, ""
        self._just_changed: set[Any] = set()
        self._kernel = field(pn.widgets.Select, "kernel", FIELDS["kernel"], 232, options=[""])
        self._template = field(pn.widgets.TextInput, "template", "Template arguments", 152)
        self.task = field(pn.widgets.Select, "task", FIELDS["task"], 232, options=_tasks())
        self._op = field(pn.widgets.Select, "op", FIELDS["op"], 112, options=_OPERATORS)
        self._blanks = {
            name: field(pn.widgets.TextInput, name, _label(name), 232 if name == "args" else 112) for name in _BLANKS
        }
        self.layout = row(self._kernel, self._template, self.task, self._op, *self._blanks.values())
        self.task.param.watch(lambda event: self._show_fields(), "value")
        self._show_fields()

    @property
    def is_described(self) -> bool:
        return bool(self.task.value == DESCRIBED)

    @contextmanager
    def filling(self) -> Iterator[None]:
        self._is_filling = True
        try:
            yield
        finally:
            self._is_filling = False

    def offer(self, kernels: Sequence[str]) -> None:
        """Without any, as when the file does not compile, the choice stays.

        What was stated for one kernel would raise false alarms on another, so a new kernel starts with a blank form.
        """
        if not kernels:
            return
        kernels = [_ALL, *kernels] if kernels[1:] else kernels
        chosen = self._kernel.value if self._kernel.value in kernels else kernels[0]
        with self.filling():
            self._kernel.param.update(options=list(kernels), value=chosen)
            if self._stated_for not in ("", chosen) and not self.is_described:
                for widget in {self._template, self.task, self._op, *self._blanks.values()} - self._just_changed:
                    widget.value = _OPERATORS[0] if widget is self._op else ""
        self._stated_for, self._just_changed = chosen, set()

    def fields(self) -> Iterator[tuple[str, Any]]:
        """As `OwnKernel.task` takes them."""
        texts = {name: blank.value for name, blank in self._blanks.items() if blank.visible}
        if not self.is_described:
            template = self._template.value.strip().removeprefix("<").removesuffix(">")
            kernel = f"{self._kernel.value}<{template}>" if template else self._kernel.value
            if self._kernel.value == _ALL or not (template or self._kernel.options[1:]):
                kernel = ""
            texts |= {"task": self.task.value, "op": self._op.value if self.task.value else "", "kernel": kernel}
        for name, typed in texts.items():
            if text := (typed or "").strip():
                if TASK_FIELDS[name] is int and not (text.isdecimal() and len(text) < 10):
                    raise LabError(
                        f"{self._blanks[name].label} cannot be {text!r}. Type a whole number, or leave it empty."
                    )
                yield name, TASK_FIELDS[name](text)

    def fill_in(self, task: Mapping[str, Any], is_described: bool = False) -> None:
        kernel, _, template = task.get("kernel", "").partition("<")
        self._stated_for = kernel
        with self.filling():
            self._kernel.param.update(options=[kernel], value=kernel)
            self._template.value = template.removesuffix(">")
            stated = task["task"] if task.get("task") in _TASKS else ""
            self.task.value = DESCRIBED if is_described else stated
            self._op.value = task["op"] if task.get("op") in _OPERATORS else "sum"
            for name, blank in self._blanks.items():
                blank.value = str(task.get(name, ""))

    def show_assumed(self, report: Report, language: Language) -> None:
        assumed = _assumed(report)
        for name, blank in self._blanks.items():
            blank.param.update(placeholder=assumed.get(name, ""), label=_label(name, language))
        self.task.options = _tasks(language)
        self._template.param.update(placeholder=assumed.get("template", ""), disabled=language != "cuda")
        self._show_fields()

    def _show_fields(self) -> None:
        self._kernel.visible = not self.is_described
        self._template.visible = not self.is_described and bool(self._template.value or not self._template.disabled)
        self._op.visible = bool(self.task.value) and not self.is_described
        for name, blank in self._blanks.items():
            blank.visible = name == "warp_width" or not self.is_described


def _label(name: str, language: Language = "opencl") -> str:
    flag = {"args": "arg"}.get(name, name.replace("_", "-"))
    return plain(worded(say(FIELDS[flag]), language))


def _tasks(language: Language = "opencl") -> dict[str, str]:
    return {plain(worded(say(words), language)): task for task, words in _TASKS.items()}


def _assumed(report: Report) -> dict[str, str]:
    """By field, for the run that is shown."""
    if report.trace is None:
        return {}
    assumed = {"warp_width": str(report.trace.recording.schedule.warp_width), "args": "name=value, …"}
    if not report.assumed:
        return assumed
    plan, launch = report.trace.plan, report.trace.plan.launches[0]
    inputs, outputs = [b for b in plan.buffers if b.is_input], [b for b in plan.buffers if b.is_output]
    for first in inputs[:1]:
        size = "swept" if len(report.coverage.sizes) > 1 else str(first.size)
        assumed |= {"input": first.name, "dtype": first.dtype.name, "n": size}
    scratch, threads = (
        [argument.size for argument in launch.args if isinstance(argument, Local)],
        math.prod(launch.local_size),
    )
    return assumed | {
        "output": ", ".join(buffer.name for buffer in outputs),
        "group_size": str(threads),
        "groups": str(math.prod(launch.global_size) // threads),
        "scratch": ", ".join(map(str, scratch)) or (f"{launch.shared_bytes} bytes" if launch.shared_bytes else "none"),
        "template": launch.kernel.partition("<")[2].removesuffix(">"),
    }
