"""Writes a strategy as a program that stands alone: its kernel, and a short host program. It is `lab export`."""

from __future__ import annotations

from lab.export.cuda_host import cuda_host, without_lasting_macros
from lab.export.example import Example
from lab.export.python_host import python_host
from lab.lessons.standalone import one_file


def exported_files(example: Example) -> dict[str, str]:
    """Each file's text, by its name."""
    files = {name: f"// {example.title}\n{one_file(source)}" for source, name in example.files.items()}
    if example.settings.language == "opencl":
        return files | {"run.py": python_host(example)}
    if len(files) > 1:
        files = {name: without_lasting_macros(text) for name, text in files.items()}
    return files | {"main.cu": cuda_host(example)}
