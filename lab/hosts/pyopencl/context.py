"""`lab.watch`, for a notebook or a test."""

from __future__ import annotations

import sys
from collections import Counter
from contextlib import ExitStack
from typing import Any

from lab.analysis.findings import Finding
from lab.errors import LabError
from lab.hosts.watch.report import WatchReport
from lab.hosts.watch.watcher import Watcher


class Watch:
    """What `with lab.watch() as watched` gives. As a cell's last value, it shows the report and the stepper."""

    def __init__(self, quiet: bool) -> None:
        self._quiet, self._watcher, self._patches = quiet, Watcher(), ExitStack()
        self._report: WatchReport | None = None

    def __enter__(self) -> Watch:
        from lab.hosts.pyopencl.launches import listen

        self._patches, self._report = listen(self._watcher), None
        return self

    def __exit__(self, *_: object) -> None:
        self._patches.close()
        self._report = self._watcher.report()
        if not self._quiet:
            print(self._report, file=sys.stderr if self._report.findings else sys.stdout)

    @property
    def report(self) -> WatchReport:
        """The verdict so far."""
        return self._report or self._watcher.report()

    @property
    def findings(self) -> list[Finding]:
        return self._watcher.so_far.findings

    @property
    def ok(self) -> bool:
        return not self.findings

    def inputs_of(self, array: Any, index: int = 0) -> dict[str, list[int]]:
        """The cells of the host's data that one element came from, by the parameter that they were first given for.

        `array` is a `pyopencl.array.Array` or a `Buffer`. A cell that went in more than once is listed twice.
        """
        from lab.hosts.pyopencl.transfers import view_of

        span = view_of(self._watcher.memory, getattr(array, "base_data", array)).span
        itemsize = span.shadow.itemsize
        if hasattr(array, "base_data"):
            span, itemsize = span.part(array.offset, array.nbytes), array.dtype.itemsize
        if not 0 <= index < span.size // itemsize:
            raise LabError(f"There is no element {index} among {span.size // itemsize:,}. Count from 0.")
        inputs = self._watcher.lineage.inputs(span.part(index * itemsize, itemsize).cell_marks(itemsize))
        if inputs is None:
            raise LabError("That value cannot be traced. It passed through a large or an old launch, or a struct.")
        found: dict[str, Counter[int]] = {}
        for buffer, counts in inputs.items():
            found.setdefault(buffer.name, Counter()).update(counts)
        return {name: sorted(counts.elements()) for name, counts in found.items()}

    def to_html(self) -> str:
        """The report and the stepper, as one page."""
        from lab.views.offline import verdict_html

        report = self.report
        return verdict_html(report, report.trace, report.drawn_finding)

    def __repr__(self) -> str:
        return repr(self.report)

    def _repr_mimebundle_(self, include: Any = None, exclude: Any = None) -> dict[str, str]:
        from lab.views.trace_view import Shown

        return Shown(self.to_html(), repr(self))._repr_mimebundle_()


def watch(*, quiet: bool = False) -> Watch:
    """Replays each pyopencl launch of a `with` block on the simulator, and prints the report unless `quiet`."""
    return Watch(quiet)
