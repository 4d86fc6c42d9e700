"""A visitor's work, kept in their browser. A reload ends the session, and the server may be gone at any time."""

from __future__ import annotations

from collections.abc import Callable
from importlib import resources
from typing import Any, ClassVar

import param
from panel.custom import JSComponent
from panel.viewable import Child

from lab.dashboard.widgets import look


def script(*names: str) -> str:
    return "".join(resources.files(__name__).joinpath(f"{name}.js").read_text("utf-8") for name in names)


class FieldKeeper(JSComponent):
    """Shows an editor or an input, and saves its text under `key`. A button below brings replaced text back."""

    field = Child()
    key = param.String()
    original = param.String(doc="The text before any work, which is not worth bringing back.")
    offer = param.List(doc="A text that replaces the stored one, and whether it came with the address.")

    _esm = script("store", "field")
    _stylesheets: ClassVar[list[Any]] = [look.KEEPER]

    def __init__(self, field: Any, key: str, original: str) -> None:
        super().__init__(field=field, key=key, original=original, margin=0, sizing_mode="stretch_width")


class Keeper(JSComponent):
    """Calls `restore` with the texts that the browser holds, and again with each that another tab changes."""

    _esm = script("store", "texts")

    def __init__(self, restore: Callable[[dict[str, str]], None]) -> None:
        super().__init__(margin=0, width=0, height=0)
        self._restore = restore

    def keep(self, name: str, text: str, original: str | None = None) -> None:
        """With an `original`, any other text that this replaces can be brought back."""
        self._send_msg({"name": name, "text": text, "original": original})

    def _handle_msg(self, data: Any) -> None:
        self._restore({str(name): str(text) for name, text in data.items()})
