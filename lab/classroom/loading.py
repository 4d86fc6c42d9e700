"""Finds exercises, and reads each from its folder of plain files. docs/teaching.md gives the format."""

from __future__ import annotations

import re
import tomllib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from importlib import resources
from pathlib import Path

from lab.classroom.cuda import exercise_in_cuda
from lab.classroom.exercise import KINDS, SUFFIXES, VARIANT_LABEL, Checks, Exercise, Question
from lab.classroom.runs import FaultyExercise
from lab.classroom.schema import HAND_OUT
from lab.classroom.settings import Table, read_checks, read_question, read_settings
from lab.classroom.templates import Run
from lab.classroom.texts import read_file, split_hints
from lab.errors import LabError
from lab.hosts.description.formulas import filled
from lab.plan import Language
from lab.runs.sources import PathLike
from lab.translation import to_cuda

SETTINGS = "exercise.toml"
OWN_SET = "exercises"
"""The folder of a hand-out that holds an instructor's own exercises."""
EDITION = "handout.toml"

_BLANK_PREDICTION = "# Write your prediction on the next line.\n"


@dataclass(frozen=True)
class Edition:
    """How the exercises of one hand-out differ from their files."""

    language: str = "opencl"
    variant: int | None = None
    """Draws the numbers of one student's predictions."""

    @classmethod
    def of(cls, hand_out: PathLike) -> Edition:
        if not (path := Path(hand_out, EDITION)).is_file():
            return cls()
        with blaming(path):
            table = Table(tomllib.loads(read_file(path)), "it", HAND_OUT)
            if table.get("version") != 1:
                raise table.error("was written by a newer lab. Update the lab")
            return cls(table.get("language", "opencl"), table.get("variant", None))

    def text(self) -> str:
        variant = "" if self.variant is None else f"variant = {self.variant}\n"
        return f'# Written by lab handout. Leave it as it is.\nversion = 1\nlanguage = "{self.language}"\n{variant}'

    def read(self, folder: Path) -> Exercise:
        exercise = _read(folder, self.variant)
        return exercise_in_cuda(exercise) if self.language == "cuda" and not exercise.has_host else exercise


def list_exercises(folder: PathLike | None = None, *, hand_out: PathLike = ".") -> list[Exercise]:
    """The set in `folder`. Without one: the shipped set, and any own set that came with the hand-out."""
    edition = Edition.of(hand_out) if folder is None else Edition()
    exercises = map(edition.read, _folders(folder, hand_out).values())
    return sorted(exercises, key=lambda exercise: (exercise.notebook, list(KINDS).index(exercise.kind), exercise.name))


def load_exercise(name: str, folder: PathLike | None = None, *, hand_out: PathLike = ".") -> Exercise:
    """One of the exercises that `list_exercises` gives."""
    if name not in (known := _folders(folder, hand_out)):
        raise LabError(f"There is no exercise called {name!r}. The exercises are {', '.join(known)}.")
    return (Edition.of(hand_out) if folder is None else Edition()).read(known[name])


def hand_out_of(file: Path | None) -> Path:
    """The nearest hand-out around a file of work, or else around the current folder."""
    for start in (*([file.absolute().parent] if file else []), Path.cwd()):
        for folder in (start, *start.parents):
            if (folder / EDITION).is_file() or any(folder.glob(f"{OWN_SET}/*/{SETTINGS}")):
                return folder
    return Path()


def as_exercise(exercise: Exercise | str, hand_out: PathLike = ".") -> Exercise:
    return exercise if isinstance(exercise, Exercise) else load_exercise(str(exercise), hand_out=hand_out)


def shipped_set() -> Path:
    return Path(str(resources.files("lab.kernels").joinpath("exercises")))


def solution(exercise: Exercise | str) -> str:
    """The author's own answer. Wheels and hand-outs have none."""
    exercise = as_exercise(exercise)
    text = read_file(solution_file(exercise))
    return to_cuda(text) if exercise.suffix == SUFFIXES["cuda"] and not exercise.has_host else text


def solution_file(exercise: Exercise) -> Path:
    return exercise.folder / (
        "solution.txt" if exercise.is_prediction else "solution.cu" if exercise.has_host else "solution.cl"
    )


def _folders(folder: PathLike | None, hand_out: PathLike) -> dict[str, Path]:
    roots = [shipped_set(), Path(hand_out, OWN_SET)] if folder is None else [Path(folder)]
    found = {path.parent.name: path.parent for root in roots for path in sorted(root.glob(f"[!.]*/{SETTINGS}"))}
    for statement in roots[0].glob("[!.]*/statement.md"):
        if statement.parent.name not in found:
            raise FaultyExercise(f"{statement.with_name(SETTINGS)} is missing. Every exercise needs one.")
    if not found:
        raise LabError(f"There is no exercise in {roots[0]}. Name the folder that holds one NAME/{SETTINGS} for each.")
    return found


@contextmanager
def blaming(path: Path) -> Iterator[None]:
    """Makes any fault the exercise's, and names its place."""
    try:
        yield
    except tomllib.TOMLDecodeError as error:
        raise FaultyExercise(f"{path} is not valid TOML: {error}.") from None
    except LabError as error:
        raise FaultyExercise(f"{path}: {error}") from None


def _read(folder: Path, variant: int | None) -> Exercise:
    if not re.fullmatch(r"[A-Za-z0-9][\w-]*", folder.name) or folder.name in ("student", "total", "out_of"):
        raise FaultyExercise(f"Name {folder} with letters, digits and hyphens, and not student, total or out_of.")
    statement, hint_list = read_file(folder / "statement.md").strip(), _optional(folder / "hints.md")
    with blaming(folder / SETTINGS):
        top = read_settings(read_file(folder / SETTINGS))
        kind, title, notebook = top.get("kind"), top.get("title"), top.get("notebook", "")
        points = top.get("points", 4 if kind == "predict" else 10)
        checks: Checks | Question
        language: Language = "cuda" if "host" in top.content else "opencl"
        if kind == "predict":
            starter = _optional(folder / "starter.txt", _BLANK_PREDICTION)
            checks, names = read_question(top, folder, variant)
            if checks.variant is not None:
                starter = f"# {VARIANT_LABEL} {checks.variant}.\n{starter}"
            if top.content["version"] > 1:
                statement, hint_list = _with_numbers(statement, names), _with_numbers(hint_list, names)
        else:
            starter = read_file(folder / f"starter{SUFFIXES[language]}")
            checks = read_checks(top, folder, kind, starter)
    hints = split_hints(hint_list)
    return Exercise(folder.name, title, kind, notebook, points, statement, hints, starter, checks, folder, language)


def _with_numbers(text: str, names: Run) -> str:
    """`{in}` stands for an input's data, and `{n - 1}` for a number. Other braces are text."""

    def value(found: re.Match[str]) -> str:
        words = re.findall(r"[A-Za-z_]\w*", found[1])
        if not words or any(word not in names for word in words):
            return found[0]
        result = names[found[1]] if found[1] in names else filled(found[0], names)
        return result if isinstance(result, str) else f"{result:,}"

    return re.sub(r"\{([\w +*/%()-]+)\}", value, text)


def _optional(path: Path, default: str = "") -> str:
    return read_file(path) if path.exists() else default
