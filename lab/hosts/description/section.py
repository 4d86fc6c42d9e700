"""Reads one object of a launch description or an exercise, with messages that name its place."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np

from lab.errors import LabError


class Section:
    """One object of the description, which knows its own place for messages."""

    def __init__(self, content: Any, place: str, known: str) -> None:
        self.content, self.place = content, place
        if not isinstance(content, Mapping):
            raise LabError(f"In the launch description, {place} must be an object with some of: {known}.")
        for key in content:
            if key not in known.split(", "):
                raise self.error(f"has no field {key!r}. Its fields are: {known}")

    def error(self, complaint: str) -> LabError:
        return LabError(f"In the launch description, {self.place} {complaint}.")

    def get(self, key: str, kind: Any, default: Any = ...) -> Any:
        value = self.content.get(key)
        if value is None and default is ...:
            raise self.error(f"needs the field {key!r}")
        if value is not None and not isinstance(value, kind):
            raise self.error(f"cannot have {key} = {value!r:.60}")
        return default if value is None else value

    def choice(self, key: str, allowed: Any, default: Any = ...) -> Any:
        value = self.get(key, str, default)
        if value is not default and value not in allowed:
            raise self.error(f"has {key} = {value!r}. Use one of {', '.join(allowed)}")
        return value

    def integers(self, key: str, default: Any = ..., least: int = 1) -> Any:
        """One whole number, or a list of them, as a tuple."""
        value = self.get(key, int | np.integer | list | tuple, default)
        if value is default:
            return default
        values = tuple(value) if isinstance(value, list | tuple) else (value,)
        if not 0 < len(values) <= 8 or not all(isinstance(v, int | np.integer) and least <= v < 2**40 for v in values):
            raise self.error(f"has {key} = {value!r:.60}, which should be whole numbers of at least {least}")
        return tuple(map(int, values))
