"""Has clang expand macros and includes, and remembers where each line came from."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from difflib import get_close_matches
from functools import cached_property

from lab import limits
from lab.compiler import clang, diagnostics
from lab.plan import Source
from lab.program.errors import Site, SourceError
from lab.report import either

_ROOT = "/the/folder/of/the/user's/own/source/file"
"""Where clang sees the source. It is deep enough for a header that is named with `../`."""
_MAIN = f"{_ROOT}/main file"
_MARKER = re.compile(r'# (\d+) "(.*)"([ \d]*)')
_INCLUDE = re.compile(r'#\s*(?:include|import)\w*\s*["<]([^">\n]*)')
_DEFINE = re.compile(r"#(define|undef) (\w+)(\(?) ?(.*)")
_KEPT_PRAGMA = re.compile(r"#pragma (pack|OPENCL)\b")
_HAS_INCLUDE = re.compile(r'__has_include\s*\(\s*["<]([^">\n]*)')
_RENUMBERING = re.compile(r"^[ \t]*#[ \t]*(line\b|\d).*", re.MULTILINE)
_WORD = re.compile(r"\w*")
# Python counts these as line ends, and editors do not.
_FALSE_LINE_ENDS = dict.fromkeys(map(ord, "\v\f\x1c\x1d\x1e\x85\u2028\u2029\xa0\ufeff"), " ")


@dataclass(frozen=True)
class Expanded:
    """A program whose only directives are pragmas. Line k of `text` came from `sites[k - 1]`."""

    main: str
    text: str
    sites: list[Site]
    macros: dict[str, str] = field(default_factory=dict)
    """The program's own that have no parameters, as they are at its end."""
    absent: dict[str, Site] = field(default_factory=dict)
    """The headers that were asked for and left out, each with the line that first asks."""

    @cached_property
    def _lines(self) -> list[bytes]:
        return self.text.encode(errors="replace").split(b"\n")

    def site(self, line: int) -> Site:
        return self.sites[min(line, len(self.sites)) - 1] if self.sites else Site(self.main, 1, 1)

    def word_at(self, line: int, column: int) -> str:
        start = self._lines[line - 1][column - 1 : column + 15] if line <= len(self._lines) else b""
        return match[0] if (match := _WORD.match(start.decode(errors="replace"))) else ""


def _path(name: str) -> str:
    return posixpath.normpath(posixpath.join(_ROOT, name))


def _cleaned(name: str, text: str) -> str:
    """A finding names the line of the file, so `#line` may not say otherwise."""
    if len(text.encode(errors="replace")) > limits.SOURCE_BYTES:
        raise SourceError("step-limit", f"{name} is longer than the limit of {limits.SOURCE_BYTES:,} bytes.")
    if "\0" in text:
        raise SourceError("compile-error", f"{name} is not UTF-8 text. It may be UTF-16: save it as UTF-8.")
    return _RENUMBERING.sub("", text.translate(_FALSE_LINE_ENDS)) + "\n"


def expand(
    source: Source, flags: Sequence[str], macros: Mapping[str, str], stands_in_for: Callable[[str], bool] | None = None
) -> Expanded:
    """With `stands_in_for`, which names the headers that the lab replaces, a header that is missing is left out."""
    headers = source.includable
    names = {_path(name): name for name in headers} | {_MAIN: source.name}
    files = {path: _cleaned(name, source.text if path == _MAIN else headers[name]) for path, name in names.items()}
    options = [*flags, "-E", "-w", "-I", _ROOT, *(f"-D{name}={value}" for name, value in macros.items())]
    options += [f"-D{name}={value}" for name, value in source.defines] + [f"-U{name}" for name in source.undefines]
    options += [word for name in source.preamble for word in ("-include", _path(name))]
    if stands_in_for:
        options += ["-dD", "-dI", "-MG", "-MT", "unused", "-dependency-file", "unused"]
        asked = {name for text in files.values() for name in _HAS_INCLUDE.findall(text)}
        files = dict.fromkeys(map(_path, filter(stands_in_for, asked)), "") | files
    output = clang.run([*options, _MAIN], files, {}, limits.EXPANDED_BYTES)
    if output.is_cut:
        message = f"the macros expand to more than the limit of {limits.EXPANDED_BYTES:,} bytes of tokens."
        raise SourceError("step-limit", message)
    if not output.text:
        raise _refusal(diagnostics.first_error(output.diagnostics), names, headers)
    return _read(source, output.text, names)


def _refusal(error: diagnostics.Diagnostic, names: Mapping[str, str], headers: Iterable[str]) -> SourceError:
    site = None
    for path, line in [place for place in error.places if place[0] in names][:1]:
        outer = next((at for file, at in error.included_from if file == _MAIN), 1)
        site = Site(names[path], line, line if path == _MAIN else outer)
    if error.message == "macro name missing":
        return SourceError(error.kind, "this directive is incomplete: it needs the name of a macro.", site)
    if not (missing := re.match(r"'(.*)' file not found", error.message)):
        return SourceError(error.kind, error.sentence, site)
    alike = get_close_matches(missing[1], headers, n=1, cutoff=0.8)
    message = f"'{missing[1]}' cannot be included. {f'Did you mean {alike[0]}? ' if alike else ''}" + either(
        "Put it beside the kernel's file, or name its folder with -I (in Python, include_dirs). ",
        page="Paste its text in place of the #include. ",
    )
    message += "The dashboard and the grader reach only the lab's own headers."
    return SourceError("compile-error", message, site)


def _read(source: Source, output: str, names: Mapping[str, str]) -> Expanded:
    lines: list[str] = []
    found = Expanded(source.name, "", [], dict(source.defines))
    path, number, main_line = "", 0, 1
    for text in output.split("\n"):
        if text.startswith("# ") and (marker := _MARKER.fullmatch(text)):
            main_line = number if path == _MAIN else main_line
            written = marker[2].encode().decode("unicode_escape").encode("latin-1").decode(errors="replace")
            path, number = posixpath.normpath(written), int(marker[1])
            continue
        site = Site(names.get(path, source.name), number, number if path == _MAIN else main_line)
        number += 1
        if text.startswith("#") and not _KEPT_PRAGMA.match(text):
            if path in names:
                _note_directive(text, path, site, found, names)
        elif text.strip():
            # A macro can put a `#` at the start of a line, where it must stay the error that it is.
            lines.append(f";{text}" if text.startswith((" ", "%")) and text.lstrip().startswith(("#", "%:")) else text)
            found.sites.append(site)
    return Expanded(source.name, "\n".join(lines) + "\n", found.sites, found.macros, found.absent)


def _note_directive(text: str, path: str, site: Site, found: Expanded, names: Mapping[str, str]) -> None:
    if macro := _DEFINE.match(text):
        found.macros.pop(macro[2], None)
        if macro[1] == "define" and not macro[3]:
            found.macros[macro[2]] = macro[4]
    elif include := _INCLUDE.match(text):
        beside = posixpath.normpath(posixpath.join(posixpath.dirname(path), include[1]))
        if beside not in names and _path(include[1]) not in names:
            found.absent.setdefault(include[1], site)
