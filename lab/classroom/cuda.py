"""An exercise, and the Markdown around it, for a course in CUDA."""

from __future__ import annotations

import re
from dataclasses import replace

from lab.classroom.exercise import Exercise, Question
from lab.classroom.texts import read_file, split_hints
from lab.translation import to_cuda
from lab.translation.prose import prose_in_cuda

OWN_STATEMENT, OWN_HINTS = "statement.cuda.md", "hints.cuda.md"
"""For the few exercises whose task differs in CUDA."""

_CODE = re.compile(r"(```.*?```|`[^`\n]+`|\]\([^)]*\))", re.DOTALL)
_OPENCL_NAME = re.compile(r"\b(?:(?:get|sub_group|atomic|as)_\w+\(|barrier\(|mem_fence\(|global |uint\b)")
_COMPARISON = re.compile(r"\b(?:CUDA|OpenCL)\b")


def exercise_in_cuda(exercise: Exercise) -> Exercise:
    """Its runs, budgets and points stay as they are."""
    statement, hints = markdown_in_cuda(exercise.statement), tuple(map(markdown_in_cuda, exercise.hints))
    if (path := exercise.folder / OWN_STATEMENT).exists():
        statement = read_file(path).strip()
    if (path := exercise.folder / OWN_HINTS).exists():
        hints = split_hints(read_file(path))
    checks = exercise.checks
    return replace(
        exercise,
        title=prose_in_cuda(exercise.title),
        statement=statement,
        hints=hints,
        starter=exercise.starter_in("cuda"),
        checks=replace(checks, language="cuda") if isinstance(checks, Question) else checks,
        language="cuda",
    )


def markdown_in_cuda(text: str) -> str:
    """A paragraph that names either language is about the difference, and stays as it is."""
    paragraphs = re.findall(r"(?:```.*?```|.)+?(?:\n\n|\Z)", text, re.DOTALL)
    return "".join(part if _COMPARISON.search(part) else _paragraph(part) for part in paragraphs)


def _paragraph(text: str) -> str:
    return "".join(_code(part) if k % 2 else prose_in_cuda(part) for k, part in enumerate(_CODE.split(text)))


def _code(text: str) -> str:
    if block := re.fullmatch(r"(```(?:c|opencl)\n)(.*)```", text, re.DOTALL):
        return f"{block[1]}{to_cuda(block[2])}```"
    if not text.startswith("`") or text.startswith("```"):
        return text
    code = re.sub(r"\blid\b", "tid", text[1:-1])
    if re.fullmatch(r"(?:atomic_|sub_group_shuffle|barrier$|mem_fence)\w*", code):
        return f"`{to_cuda(f'{code}(GLOBAL)', attributes='').partition('(')[0].strip()}`"
    return f"`{to_cuda(code, attributes='').strip()}`" if _OPENCL_NAME.search(code) else f"`{code}`"
