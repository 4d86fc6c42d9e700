"""Makes a program tell which of its statements it is running, so that a call or a crash has a line.

Before each instruction of the user's that can call or crash, the IR gets a store of that statement's number.
It also tells of each block that the user's code has from `malloc`.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from pathlib import Path

from lab.hosts.cuda.host import Statement
from lab.hosts.watch.calls import Place

_NODE = re.compile(r"^!(\d+) = (?:distinct )?!DI(\w+)\((.*)", re.MULTILINE)
_FUNCTION = re.compile(r"^define .*?^}", re.MULTILINE | re.DOTALL)
_NAME = r'[%@](?:[\w.$-]+|"[^"]*")'
_RISKY = re.compile(
    rf"  (?:(?P<result>{_NAME}) = )?(?:(?:\w+ )?(?:call|invoke) [^@]*(?P<callee>@\S*?)?\((?P<arguments>.*)"
    rf"|(?:load|store) .*, ptr (?P<pointer>{_NAME})|(?:load|store|[su]div|[su]rem|atomicrmw|cmpxchg) )"
)
_MALLOC = re.compile(rf"  ({_NAME}) = call .*@malloc\((i64 [^)]*)\)")
_FREE = re.compile(r"  .*\b(?:call|invoke) .*@(?:free|realloc|_Zd[la]Pvm?)\(ptr (?:noundef )?([^,)]*)")
_DECLARATIONS = """
@__lab_statement = external thread_local(initialexec) global i32
declare void @__lab_got(ptr, i64)
declare void @__lab_gives_up(ptr)
"""
_STUB = "__device_stub__"


class Statements:
    def __init__(self, is_the_users: Callable[[Path], bool]) -> None:
        self._is_the_users = is_the_users
        self._numbers = {Statement(Place("", 0)): 0}
        self.paths: dict[str, Path] = {}
        """Of the user's files, by the names that places give them."""

    @property
    def all(self) -> list[Statement]:
        """By their numbers. The first stands for the time before `main`."""
        return list(self._numbers)

    def marked(self, module: str) -> str:
        places = self._places(module)
        marked = _FUNCTION.sub(lambda function: "\n".join(self._lines(function[0], places)), module)
        return marked + _DECLARATIONS

    def _places(self, module: str) -> dict[str, Place]:
        """By the number of the debug record."""
        nodes = {number: (kind, fields) for number, kind, fields in _NODE.findall(module)}
        files = {}
        for number, (kind, fields) in nodes.items():
            if kind == "File" and self._is_the_users(path := _path(fields)):
                files[number], self.paths[path.name] = path.name, path
        return {
            number: Place(files[file], int(line))
            for number, (kind, fields) in nodes.items()
            if kind == "Location"
            and (file := _field("file", nodes[_field("scope", fields)][1])) in files
            and (line := _field("line", fields)) != "0"
        }

    def _lines(self, function: str, places: dict[str, Place]) -> Iterator[str]:
        """An `invoke` stays on one line with its second, which has its place."""
        head, *lines = function.replace("\n          to label", " to label").split("\n")
        yield head
        on_the_stack, told = set(re.findall(rf"({_NAME}) = alloca", function)), None
        for k, line in enumerate(lines):
            place = None if _STUB in head else places.get(line.rpartition(", !dbg !")[2].partition(",")[0])
            if place and (risky := _RISKY.match(line)) and risky["pointer"] not in on_the_stack:
                number = self._numbers.setdefault(_statement(place, risky, lines, k), len(self._numbers))
                if number != told:
                    yield f"  store volatile i32 {number}, ptr @__lab_statement"
                told = number if risky["arguments"] is None else None
            elif not line.startswith(" "):
                told = None
            if freed := _FREE.match(line):
                yield f"  call void @__lab_gives_up(ptr {freed[1]})"
            yield line
            if place and (got := _MALLOC.match(line)):
                yield f"  call void @__lab_got(ptr {got[1]}, {got[2]})"


def _field(name: str, fields: str) -> str:
    return found[1] if (found := re.search(rf"\b{name}: !?(\d+)", fields)) else ""


def _path(fields: str) -> Path:
    name, folder = (
        re.sub(rb"\\([0-9A-F]{2})", lambda code: bytes.fromhex(code[1].decode()), text.encode()).decode(
            errors="replace"
        )
        for text in re.findall(r'"([^"]*)"', fields)[:2]
    )
    return Path(folder, name)


def _statement(place: Place, risky: re.Match[str], lines: list[str], k: int) -> Statement:
    callee = risky["callee"] or ""
    if _STUB in callee:
        return Statement(place, is_asked=False)
    if "cuda" not in callee:
        return Statement(place)
    variable = re.match(r"ptr (?:noundef )?[%@](?:_ZL\d+)?([A-Za-z_]\w*)[,)]", risky["arguments"])
    name = variable[1] if variable and not variable[1].startswith(("arrayidx", "call")) else ""
    return Statement(place, not risky["result"] or _is_used(risky["result"], lines[k + 1 :]), name)


def _is_used(value: str, later: list[str]) -> bool:
    """A value that is only put into a variable is not used until that variable is read."""
    first = next((k for k, line in enumerate(later) if re.search(re.escape(value) + r"(?![\w.])", line)), None)
    if first is None:
        return False
    if not (store := re.match(r"  store i32 \S+, ptr (%[A-Za-z_]\w*),", later[first])) or store[1] == "%retval":
        return True
    uses = (line for line in later[first + 1 :] if re.search(re.escape(store[1]) + r"(?![\w.])", line))
    return not next(uses, "  store").startswith("  store")
