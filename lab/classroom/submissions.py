"""Finds a student's answers among all that they hand in: in files, in archives and in the cells of notebooks."""

from __future__ import annotations

import io
import json
import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from lab import limits
from lab.classroom.archives import ARCHIVE, NOT_PLAIN, Allowance, Entry, as_folder, reading
from lab.classroom.exercise import SUFFIXES, Exercise, language_of
from lab.classroom.file_names import ATTEMPT, attempt_of, own_name, plain_name
from lab.classroom.handout import STATEMENTS
from lab.classroom.loading import EDITION, SETTINGS
from lab.classroom.texts import decode, is_untouched
from lab.classroom.versions import FOLDER
from lab.errors import LabError

_WORK_CELL = re.compile(r"\s*%%work[ \t]+(\S+)[ \t]*\r?\n(.*)", re.DOTALL)


@dataclass(frozen=True)
class Answer:
    """A file or a cell that is meant for an exercise."""

    parts: tuple[str, ...]
    """The folders and archives on the way to its file, and the file."""
    text: str
    cell: int | None = None

    @property
    def place(self) -> str:
        return (f"cell {self.cell} of " if self.cell is not None else "") + "/".join(self.parts)

    @property
    def language(self) -> str:
        """As its file's name says. The compiler goes by the text first, so a cell may be in either."""
        return language_of(plain_name(self.parts[-1]))


@dataclass
class HandedIn:
    """All that one student handed in, sorted by the exercises' names."""

    answers: dict[str, list[Answer]] = field(default_factory=dict)
    begun: dict[str, list[Answer]] = field(default_factory=dict)
    """The answers that are more than a starter."""
    problems: dict[str | None, list[str]] = field(default_factory=dict)
    """What could not be read, and why. Under None: the folders, archives and notebooks, which may hold any answer."""
    others: list[str] = field(default_factory=list)
    """Files and cells that are named after no exercise."""

    @property
    def begun_answers(self) -> list[Answer]:
        return [answer for answers in self.begun.values() for answer in answers]


def found_in(entries: Sequence[Entry], exercises: Sequence[Exercise]) -> HandedIn:
    """Nothing of the student's is run, and nothing outside their own folder is read."""
    search = _Search(exercises)
    for entry in entries:
        search.start(entry)
    if not search.found.answers:
        search.found.others += search.usual
    return search.found


class _Search:
    def __init__(self, exercises: Sequence[Exercise]) -> None:
        self.found = HandedIn()
        self.usual: list[str] = []
        """Files without an answer that a course folder has anyway. They are worth a word only if there is no more."""
        self._exercises = {exercise.name: exercise for exercise in exercises}
        self._by_file = {plain_name(e.file_name_in(language)): e.name for e in exercises for language in SUFFIXES}
        self._allowance = Allowance()
        self._home = Path()
        self._visited: set[Path] = set()

    def start(self, entry: Entry) -> None:
        """The student's folder may itself be a link, which is the instructor's doing."""
        if entry.path:
            self._home = entry.path.resolve() if entry.is_folder else entry.path.parent.resolve() / entry.name
        self._visit(entry, () if entry.is_folder else (entry.name,), 0)

    def _visit(self, entry: Entry, parts: tuple[str, ...], archives: int) -> None:
        name = own_name(entry.name)[0]
        exercise = None if entry.is_folder else self._exercise_for(name)
        is_notebook = plain_name(name).removesuffix(".txt").removesuffix(".json").endswith(".ipynb")
        if not (entry.is_folder or exercise or is_notebook or ARCHIVE.search(attempt_of(name)[0])):
            is_usual = name in (STATEMENTS, EDITION) or name.endswith(".bak") or FOLDER in parts
            (self.usual if is_usual else self.found.others).append("/".join(parts))
            return
        try:
            if entry.path and not Path(os.path.realpath(entry.path)).is_relative_to(self._home):
                raise LabError(NOT_PLAIN)
            if entry.is_folder:
                self._folder(entry, parts, archives)
            elif exercise:
                self._keep(exercise, parts, self._read(entry, limits.SOURCE_BYTES))
            elif is_notebook:
                self._notebook(entry, parts)
            else:
                self._archive(entry, parts, archives + 1)
        except LabError as error:
            self.found.problems.setdefault(exercise, []).append(f"{'/'.join(parts) or entry.name} {error}")

    def _exercise_for(self, name: str) -> str | None:
        """An exercise's own name may end in a number."""
        forms = (name, ATTEMPT.sub("", name), attempt_of(name)[0])
        return next(filter(None, (self._by_file.get(plain_name(form)) for form in forms)), None)

    def _folder(self, folder: Entry, parts: tuple[str, ...], archives: int) -> None:
        if len(parts) > limits.FOLDER_DEPTH:
            raise LabError(f"lies deeper than the limit of {limits.FOLDER_DEPTH} folders.")
        if folder.path:
            if folder.path.resolve() in self._visited:
                return
            self._visited.add(folder.path.resolve())
        children = folder.children()
        if not parts or all(child.name != SETTINGS for child in children):  # A hand-out has the exercises' own folders.
            # Large archives come last, so that they cannot use up what plain files need.
            for child in sorted(children, key=lambda child: bool(ARCHIVE.search(child.name))):
                self._visit(child, (*parts, child.name), archives)

    def _archive(self, entry: Entry, parts: tuple[str, ...], archives: int) -> None:
        if archives > limits.ARCHIVE_DEPTH:
            raise LabError(f"goes past the limit of {limits.ARCHIVE_DEPTH} archives inside one another.")
        stream = io.BytesIO(self._read(entry, limits.SUBMISSION_BYTES))
        self._folder(as_folder(entry.name, stream, self._allowance), parts, archives)

    def _notebook(self, entry: Entry, parts: tuple[str, ...]) -> None:
        if len(content := self._read(entry, limits.NOTEBOOK_BYTES)) > limits.NOTEBOOK_BYTES:
            raise LabError(f"is longer than the limit of {limits.NOTEBOOK_BYTES // 1024**2} MiB. Clear its outputs.")
        with reading():
            cells = list(_work_cells(content))
        if not cells:
            self.usual.append("/".join(parts))
        for number, name, text in cells:
            if name in self._exercises:
                self._keep(name, parts, text.encode("utf-8", "replace"), number)
            else:
                self.found.others.append(Answer(parts, text, number).place)

    def _read(self, entry: Entry, most: int) -> bytes:
        content = entry.read(min(most, max(self._allowance.bytes_left, 0)))
        self._allowance.spend(len(content))
        return content

    def _keep(self, exercise: str, parts: tuple[str, ...], content: bytes, cell: int | None = None) -> None:
        answer = Answer(parts, "", cell)
        try:
            answer = replace(answer, text=decode(answer.place, content))
        except LabError as error:
            self.found.problems.setdefault(exercise, []).append(str(error))
            return
        self.found.answers.setdefault(exercise, []).append(answer)
        if not is_untouched(self._exercises[exercise], answer.text):
            self.found.begun.setdefault(exercise, []).append(answer)


def _work_cells(content: bytes) -> Iterator[tuple[int, str, str]]:
    """The number, the exercise and the body of each `%%work` cell."""
    match json.loads(content):
        case {"cells": [*cells]}:
            for number, cell in enumerate(cells, 1):
                if cell["cell_type"] == "code" and (found := _WORK_CELL.fullmatch("".join(cell["source"]))):
                    yield number, found[1], found[2]
        case _:
            raise LabError("is no Jupyter notebook. Save it again from JupyterLab.")


def best_answers(answers: Sequence[Answer], exercise: Exercise) -> list[Answer]:
    """The answer to mark, or several different ones of which none goes before the others.

    Work goes before a starter, a file before a cell, and a later attempt before an earlier one at the same file.
    Then the exact name wins, then the nearest folder, and then Canvas's later upload.
    """
    worked = [answer for answer in answers if not is_untouched(exercise, answer.text)]
    attempts = {answer: _attempts(answer) for answer in worked}
    latest: dict[tuple[str, ...], tuple[int, ...]] = {}
    for path, numbers in attempts.values():
        latest[path] = max(numbers, latest.get(path, ()))

    def rank(answer: Answer) -> tuple[bool, bool, int, int]:
        name, upload = own_name(answer.parts[-1])[0], own_name(answer.parts[0])[1]
        is_exact = {name, attempt_of(name)[0]} & set(map(exercise.file_name_in, SUFFIXES))
        return answer.cell is not None, not is_exact, len(answer.parts), -upload

    current = [answer for answer, (path, numbers) in attempts.items() if numbers == latest[path]]
    first = min(map(rank, current), default=None)
    best = {answer.text.strip(): answer for answer in reversed(current) if rank(answer) == first}
    return sorted(best.values(), key=lambda answer: answer.place) or sorted(answers, key=rank)[:1]


def _attempts(answer: Answer) -> tuple[tuple[str, ...], tuple[int, ...]]:
    """Its path without the numbers of attempts, and those numbers. A notebook's later cell counts as a later one."""
    names, uploads = zip(*map(own_name, answer.parts), strict=True)
    path, numbers = zip(*map(attempt_of, names), strict=True)
    return tuple(map(plain_name, path)), (*numbers, *uploads, answer.cell or 0)
