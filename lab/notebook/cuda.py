"""Whole CUDA programs in a notebook. The magics have the names and the options of nvcc4jupyter's."""

from __future__ import annotations

import argparse
import shlex
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NoReturn

from lab.errors import LabError
from lab.gpus import DEFAULT_GPU
from lab.hosts.native.capturing import run_captured
from lab.hosts.native.report import ProgramReport
from lab.hosts.watch.gaps import INTERRUPTED
from lab.notebook.outputs import remark
from lab.report import worded
from lab.timeline import timeline_html
from lab.timeline.still import shown

_CELL, _SHARED = "cell.cu", "shared"
_SOURCES = (".cu", ".cpp", ".cc", ".cxx", ".c")


@dataclass(eq=False, repr=False)
class CudaRun:
    """As a cell's last value, it shows the program's output, the report and the timeline."""

    files: Mapping[str, str]
    options: Mapping[str, Any] = field(default_factory=dict)
    output: str = ""
    report: ProgramReport = field(default_factory=ProgramReport)

    def changed(self, old: str, new: str) -> CudaRun:
        """Runs the program again, with `new` in the one place that has `old`."""
        if (count := sum(text.count(old) for text in self.files.values())) != 1:
            raise LabError(f"{old!r} must be in the program once, and is there {count} times.")
        return CudaRun({name: text.replace(old, new) for name, text in self.files.items()}, self.options).start()

    def start(self, on_text: Callable[[str], object] = bool) -> CudaRun:
        """The program works in the notebook's folder, and may include files from there."""

        def hear(text: str) -> None:
            self.output += text
            on_text(text)

        options = dict(self.options)
        with TemporaryDirectory(prefix="lab-") as name:
            for file, text in self.files.items():
                Path(name, file).write_text(text, "utf-8", "replace")
            paths = [Path(name, file) for file in self.files if file.endswith(_SOURCES)] + options.pop("more", [])
            options["include_dirs"] = [*options.get("include_dirs", ()), Path.cwd()]
            self.report = run_captured(paths, hear, on_wait=_tell_of_the_build, **options)
        if worded(INTERRUPTED.reason, "cuda") in self.report.coverage.skipped:
            print(self.report)
            raise KeyboardInterrupt  # So that the cells after this one do not run.
        return self

    @cached_property
    def page(self) -> str:
        """The timeline as one HTML file."""
        return timeline_html(self.report)

    def show(self) -> None:
        _display(shown(self.report, self.page))

    def _ipython_display_(self) -> None:
        print(self.output, end="", flush=True)
        self.show()

    def __repr__(self) -> str:
        return f"{self.output}{self.report!r}"


def run_cuda(text: str, gpu: str | None = None) -> CudaRun:
    """Builds a whole CUDA program and runs it as `lab watch` does, with all your rights."""
    return CudaRun({_CELL: text}, {"gpu": gpu}).start()


def _tell_of_the_build(seconds: int) -> None:
    print(f"Building, for {seconds} s so far. The very first build also makes the C++ library.", end="\r", flush=True)


class _Line(argparse.ArgumentParser):
    def __init__(self, name: str) -> None:
        super().__init__(prog=name, add_help=False)

    def error(self, message: str) -> NoReturn:
        raise LabError(f"Cannot read the line of {self.prog}: {message}. {' '.join(self.format_usage().split())}")

    def read(self, line: str) -> argparse.Namespace:
        """The value of -c or -a usually begins with a dash, which argparse would take for an option."""
        try:
            words = iter(shlex.split(line))
        except ValueError as error:
            self.error(str(error).lower())
        takes_options = ("-c", "--compiler-args", "-a", "--profiler-args")
        return self.parse_args([f"{word}={next(words, '')}" if word in takes_options else word for word in words])


def _running_line(name: str) -> _Line:
    line = _Line(name)
    line.add_argument("-t", "--timeit", action="store_true")
    line.add_argument("-p", "--profile", action="store_true")
    line.add_argument("-l", "--profiler", choices=("ncu", "nsys"))
    line.add_argument("-a", "--profiler-args")
    line.add_argument("-c", "--compiler-args", default="")
    line.add_argument("--gpu", metavar="NAME")
    line.add_argument("--keep", metavar="VARIABLE")
    return line


def _of_nvcc(words: Sequence[str]) -> tuple[dict[str, Any], list[str]]:
    """The options of `run_program`, and the words that mean nothing here."""
    line = _Line("nvcc")
    line.allow_abbrev = False
    line.add_argument("-D", "--define-macro", action="append", default=[])
    line.add_argument("-I", "--include-path", action="append", default=[])
    known, others = line.parse_known_args(words)
    pairs = (define.partition("=") for word in known.define_macro for define in word.split(","))
    options = {
        "defines": {name: value if equals else None for name, equals, value in pairs},
        "include_dirs": [Path(name) for word in known.include_path for name in word.split(",") if Path(name).is_dir()],
        "more": [Path(word) for word in others if word.endswith(_SOURCES)],
    }
    return options, [word for word in others if not word.endswith(_SOURCES)]


class CudaMagics:
    def __init__(self, variables: dict[str, Any], as_numbered: Callable[[str], str]) -> None:
        self._variables, self._as_numbered = variables, as_numbered
        self._groups: dict[str, dict[str, str]] = {}

    def cuda(self, line: str, cell: str) -> None:
        """Runs the cell as a whole CUDA program, and shows its output, the report and the timeline.

        `--gpu NAME` adds estimates, `--keep run` puts the run into a variable, and `-c "-DN=8"` goes to the compiler.
        """
        self._run(_running_line("%%cuda").read(line), {_CELL: self._as_numbered(cell)})

    def cuda_group_save(self, line: str, cell: str) -> None:
        """`%%cuda_group_save -n FILE -g GROUP` keeps the cell as a file. Every program gets the group `shared`."""
        parser = _Line("%%cuda_group_save")
        parser.add_argument("-n", "--name", required=True)
        parser.add_argument("-g", "--group", required=True)
        asked = parser.read(line)
        if Path(asked.name).name != asked.name or not asked.name.endswith((*_SOURCES, ".h", ".cuh", ".hpp")):
            raise LabError(f"{asked.name!r} is no name for a source file. Give one such as sum.cu or sum.h.")
        self._groups.setdefault(asked.group, {})[asked.name] = self._as_numbered(cell)

    def cuda_group_run(self, line: str) -> None:
        """`%cuda_group_run -g GROUP` runs the files of a group as one program. It takes the options of `%%cuda`."""
        parser = _running_line("%cuda_group_run")
        parser.add_argument("-g", "--group", required=True)
        asked = parser.read(line)
        if not any(name.endswith(_SOURCES) for name in self._groups.get(asked.group, ())):
            raise LabError(f"The group {asked.group!r} has no source file. Run its %%cuda_group_save cells first.")
        self._run(asked, self._groups[asked.group])

    def cuda_group_delete(self, line: str) -> None:
        """`%cuda_group_delete -g GROUP` forgets the files of a group."""
        parser = _Line("%cuda_group_delete")
        parser.add_argument("-g", "--group", required=True)
        self._groups.pop(parser.read(line).group, None)

    def _run(self, asked: argparse.Namespace, files: dict[str, str]) -> None:
        if asked.keep is not None and not asked.keep.isidentifier():
            raise LabError(f"--keep takes the name of a Python variable, not {asked.keep!r}.")
        options, unused = _of_nvcc(asked.compiler_args.split())
        is_timed = asked.timeit or asked.profile
        options["gpu"] = asked.gpu or (DEFAULT_GPU if is_timed else None)
        shared = {name: text for name, text in self._groups.get(_SHARED, {}).items() if name not in files}
        run = CudaRun(files | shared, options).start(lambda text: print(text, end="", flush=True))
        if asked.keep:
            self._variables[asked.keep] = run
        if is_timed:
            _display(remark("There is no GPU to time or to profile, so each step of the timeline has an estimate."))
        if unused:
            _display(remark(f"The lab builds without nvcc, and has left out `{' '.join(unused)}`."))
        run.show()


def _display(value: object) -> None:
    """`lab.notebook` can be imported where there is no IPython."""
    from IPython.display import display

    display(value)
