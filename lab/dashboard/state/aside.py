"""A visitor's own data, hardware and edit, while a lesson's example takes their place."""

from __future__ import annotations

import uuid
from dataclasses import dataclass, field
from typing import Any

from lab.analysis.findings import listing

_HARDWARE = ("gpu", "banks", "segment_bytes")


@dataclass(frozen=True)
class Aside:
    values: dict[str, Any]
    """The state's parameters as they were."""
    edits: dict[str, str]
    """Those that no longer run."""
    sentence: str
    name: str = field(default_factory=lambda: uuid.uuid4().hex)
    """By which the browser's history knows it."""

    @staticmethod
    def values_of(state: Any) -> dict[str, Any]:
        return {name: getattr(state, name) for name in ("settings", "choices", "edits", *_HARDWARE)}

    @classmethod
    def between(cls, before: dict[str, Any], after: dict[str, Any]) -> Aside | None:
        """None if the change has dropped nothing of the visitor's own."""
        edits = {key: text for key, text in before["edits"].items() if after["edits"].get(key) != text}
        dropped = {
            "your data": before["settings"].data not in (None, after["settings"].data),
            "your choice of hardware": any(before[name] not in (None, after[name]) for name in _HARDWARE),
            "your edit": bool(edits),
        }
        names = [name for name, is_dropped in dropped.items() if is_dropped]
        return cls(before, edits, f"This run sets aside {listing(names)}.") if names else None
