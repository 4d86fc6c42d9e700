"""The notebooks of a hand-out: the course in either language, or new ones for an instructor's own exercises."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Sequence
from importlib import resources
from typing import Any

from lab.classroom.cuda import markdown_in_cuda
from lab.classroom.exercise import Exercise
from lab.translation import to_cuda

_KERNEL_STRING = re.compile(r'(""")((?:(?!""").)*\bkernel void\b.*?)"""', re.DOTALL)
AFTER_A_RESTART = "If Jupyter says that `%%work` is not found, run the first code cell again: it has `%load_ext lab`."
"""Nothing of the lab runs before that cell, so this has to be on the page already."""
_HOW = (
    "Run the cells in order. A cell `%work NAME` fills itself with the starter, or with your saved work. "
    f"Edit it and run it again, to save it and to see its marks. {AFTER_A_RESTART}"
)


def course_notebooks(language: str) -> Iterator[tuple[str, bytes]]:
    for entry in resources.files("lab.notebooks").iterdir():
        if entry.name.endswith(".ipynb"):
            yield entry.name, _in_cuda(entry.read_bytes()) if language == "cuda" else entry.read_bytes()


def own_notebooks(exercises: Sequence[Exercise]) -> Iterator[tuple[str, bytes]]:
    """One for each `notebook` that the exercises name."""
    for notebook in dict.fromkeys(exercise.notebook for exercise in exercises):
        own = [exercise.name for exercise in exercises if exercise.notebook == notebook]
        texts = ["%load_ext lab", *(f"%{magic} {name}" for name in own for magic in ("exercise", "work"))]
        cells: list[dict[str, Any]] = [{"cell_type": "markdown", "source": f"# {notebook or 'Exercises'}\n\n{_HOW}"}]
        cells += [{"cell_type": "code", "source": text, "outputs": [], "execution_count": None} for text in texts]
        content = {
            "cells": [cell | {"id": f"cell-{number}", "metadata": {}} for number, cell in enumerate(cells)],
            "metadata": {"kernelspec": {"display_name": "Python 3", "language": "python", "name": "python3"}},
            "nbformat": 4,
            "nbformat_minor": 5,
        }
        yield "-".join(["exercises", *re.findall(r"\w+", notebook)]) + ".ipynb", _written(content)


def _in_cuda(notebook: bytes) -> bytes:
    content = json.loads(notebook)
    for cell in content["cells"]:
        text = "".join(cell["source"])
        if cell["cell_type"] == "markdown":
            text = markdown_in_cuda(text)
        elif text.startswith("%%kernel"):
            line, _, kernel = text.partition("\n")
            text = f"{line}\n{to_cuda(kernel)}"
        elif text.startswith("%load_ext lab"):
            text += '\n\nlab.use_language("cuda")'
        else:
            text = _KERNEL_STRING.sub(lambda found: f"{found[1]}{to_cuda(found[2])}{found[1]}", text)
        if cell["cell_type"] == "code" and (narrow := re.search(r"\bwarp_width=(\d+)", text)):
            text = text.replace("warpSize", narrow[1])  # It is always 32, whatever width a lesson simulates.
        cell["source"] = text.splitlines(keepends=True)
    return _written(content)


def _written(content: Any) -> bytes:
    return json.dumps(content, indent=1, ensure_ascii=False).encode() + b"\n"
