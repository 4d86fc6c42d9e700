"""Runs that ship with the lab, for machines without a driver or without a GPU. `lab bench --record` makes one."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cache
from importlib import resources

from lab.timing.results import Results
from lab.timing.storage import from_json


@cache
def shipped_runs() -> Mapping[str, Results]:
    """Every JSON file in this folder, by its name without the ending."""
    files = sorted((f for f in resources.files(__name__).iterdir() if f.name.endswith(".json")), key=lambda f: f.name)
    return {file.name.removesuffix(".json"): from_json(file.name, file.read_bytes()) for file in files}
