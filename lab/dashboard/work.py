"""The Work view: a trace that can be stepped."""

from __future__ import annotations

from typing import Any

import panel as pn
import param

from lab.analysis.findings import Finding
from lab.analysis.trace import Trace


class WorkView(pn.viewable.Viewer):
    trace: Trace | None = param.Parameter()  # type: ignore[assignment]
    step: int | None = param.Parameter()  # type: ignore[assignment]
    item: int = param.Integer(0)  # type: ignore[assignment]
    finding: Finding | None = param.Parameter()  # type: ignore[assignment]

    def __panel__(self) -> Any:
        return pn.pane.Str(self.param.trace)
