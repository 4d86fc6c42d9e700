"""Writes other launches into the text of a launch description, and leaves the rest as its author typed it."""

from __future__ import annotations

import json
from collections.abc import Iterator
from typing import Any

from lab.errors import LabError
from lab.hosts.description import Description
from lab.hosts.description.launches import DescribedLaunch
from lab.repairs.code import Code, Edit, Span


def rewritten(old: Description, new: Description) -> str | None:
    """None if there is no text, or none that says this, as where a loop makes the launches."""
    if old.text is None or old is new:
        return None
    code = Code(old.text)
    try:
        entries = code.split(code.inside(_fields(code, old.text.index("{"))["launches"].start))
        pairs = zip(entries, old.launches, new.launches, strict=True)
        text = code.edited(edit for pair in pairs for edit in _edits(code, *pair))
        return text if Description.parse(text, old.folder).launches == new.launches else None
    except (LabError, KeyError, ValueError):
        return None


def _fields(code: Code, opener: int) -> dict[str, Span]:
    """The values of the object that opens here. JSON's brackets and strings are those of C."""
    pairs = (code.split(piece, ":") for piece in code.split(code.inside(opener)))
    return {json.loads(code[key]): value for key, value in pairs}


def _edits(code: Code, entry: Span, old: DescribedLaunch, new: DescribedLaunch) -> Iterator[Edit]:
    fields = _fields(code, entry.start)
    for place, before, after in zip(code.split(code.inside(fields["args"].start)), old.args, new.args, strict=True):
        if before != after:
            yield Edit(*place, json.dumps(after))
    wanted: dict[str, Any] = {}
    if old.global_size != new.global_size:
        groups = new.global_size[0] // new.group_size[0]
        wanted = {"groups": groups} if "groups" in fields else {"global_size": new.global_size[0]}
    if old.shared_bytes != new.shared_bytes:
        wanted["shared_bytes"] = new.shared_bytes
    for name, value in wanted.items():
        end = fields["args"].stop
        yield Edit(*fields[name], str(value)) if name in fields else Edit(end, end, f', "{name}": {value}')
