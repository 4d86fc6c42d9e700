"""What a trace shows in a notebook: the offline page in a frame, which needs no extension and no running kernel."""

from __future__ import annotations

from dataclasses import dataclass
from html import escape
from typing import Any

from lab.analysis.findings import Finding
from lab.runs.trace import Trace
from lab.views.fallback import ADVICE, with_fallback
from lab.views.offline import to_html
from lab.views.plain import without_scripts


@dataclass(frozen=True, repr=False)
class Shown:
    page: str
    text: str
    plain: str = ""
    """What stands for the page where scripts are removed, as HTML."""
    still: str = ""
    """The picture that `plain` holds, as SVG."""

    def __repr__(self) -> str:
        return self.text

    def _repr_html_(self) -> str:
        frame = framed(self.page, self.text.partition("\n")[0])
        return with_fallback(frame, self.plain or f"<pre>{escape(self.text)}</pre><i>{ADVICE}</i>")

    def _repr_mimebundle_(self, include: Any = None, exclude: Any = None) -> dict[str, str]:
        return {"text/html": self._repr_html_(), "text/plain": self.text}


def framed(page: str, title: str) -> str:
    """The page fits the frame's height to itself."""
    size = "width: 100%; height: 720px; border: 0"
    return f'<iframe title="{escape(title)}" style="{size}" srcdoc="{escape(page)}"></iframe>'


def show(trace: Trace, finding: Finding | None = None) -> Shown:
    """The stepper, for a notebook. It draws `finding`, such as one of a `Report`, or else the trace's first."""
    return Shown(to_html(trace, finding), repr(trace), *without_scripts(trace, finding))
