"""Turns a user's kernel, given as text or as a path, into a Source with the headers that it may include."""

from __future__ import annotations

import ast
import os
import posixpath
import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from lab import limits
from lab.compiler import absent_headers
from lab.errors import LabError
from lab.plan import STANDARDS, Source
from lab.program.errors import SourceError

PathLike = str | os.PathLike[str]

_INCLUDE = re.compile(r'^[ \t]*#[ \t]*include[ \t]*["<]([^">\n\0]+)[">]', re.MULTILINE)
_HAS_INCLUDE = re.compile(r'__has_include\s*\(\s*["<]([^">\n\0]+)[">]')
_THROUGH_A_MACRO = re.compile(r"^[ \t]*#[ \t]*include[ \t]+[A-Za-z_]", re.MULTILINE)
_HAS_THROUGH_A_MACRO = re.compile(r"__has_include\s*\(\s*\w(?:[^()\n]|\([^()\n]*\))*\)")
_ERROR = re.compile(r"^([ \t]*#[ \t]*)error", re.MULTILINE)
_RAW_STRING = re.compile(
    r'((?:[ \t]*(?://[^\n]*)?\n)*[ \t]*)R"(\w*)\((.*)\)\2";?((?:[ \t]*(?://[^\n]*)?\n?)*+)', re.DOTALL
)
"""A file that a C++ host includes as one string literal, with nothing but comments around it."""
_KERNEL = re.compile(r"\b(__global__|(__)?kernel\s+(void|__attribute__))\b[^;]*\{")
_MOST_HEADERS = 200


def read_text(path: PathLike) -> str:
    """Reads one byte past the limit at most, which is enough for the compiler to refuse the file."""
    try:
        with open(path, encoding="utf-8-sig", errors="replace") as file:
            return file.read(limits.SOURCE_BYTES + 1)
    except (OSError, ValueError) as error:
        raise LabError(
            f"Cannot read {os.fspath(path)!r}: {getattr(error, 'strerror', error)}. Check the path."
        ) from None


def _read_code(path: PathLike) -> str:
    text = read_text(path)
    if Path(path).suffix == ".py":
        return _kernels_in_python(Path(path).name, text)
    quoted = _RAW_STRING.fullmatch(text) if 'R"' in text else None
    return quoted[1] + quoted[3] + quoted[4] if quoted else text


def _kernels_in_python(name: str, text: str) -> str:
    """Its strings that hold a kernel, each on its own lines. The program is not run."""
    try:
        nodes = list(ast.walk(ast.parse(text)))
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return text
    pieces = {
        id(part) for node in nodes if isinstance(node, ast.JoinedStr | ast.Expr) for part in ast.iter_child_nodes(node)
    }
    strings = (node for node in nodes if isinstance(node, ast.Constant) and id(node) not in pieces)
    code = ""
    for line, value in sorted((node.lineno, node.value) for node in strings if isinstance(node.value, str)):
        if _KERNEL.search(value):
            code += "\n" * max(line - 1 - code.count("\n"), bool(code)) + value
    if not code:
        raise LabError(
            f"{name} has no whole kernel in a string. To check the kernels that it builds, run `lab watch {name}`."
        )
    return code


def load_source(
    kernel: PathLike | Source | Sequence[PathLike],
    defines: Mapping[str, object] | None = None,
    include_dirs: Iterable[PathLike] = (),
    std: str | None = None,
    undefines: Iterable[str] = (),
) -> Source:
    """A string with a line break or a brace, or an empty one, is the text itself. Any other is a path.

    Of a list, the last is the kernel's. The others are the paths of files that the host puts before it.
    """
    if isinstance(kernel, Source):
        return kernel
    before: list[PathLike] = []
    if isinstance(kernel, list | tuple) and kernel and all(isinstance(part, str | os.PathLike) for part in kernel):
        *before, kernel = kernel
    if not isinstance(kernel, str | os.PathLike):
        raise LabError(f"A kernel is given as its text or as a path, not as {type(kernel).__name__}.")
    folders = [Path(folder).resolve() for folder in include_dirs]
    if isinstance(kernel, str) and (not kernel.strip() or re.search(r"[\n\r{]", kernel)):
        name, text = "kernel.cl", re.sub(r"\r\n?", "\n", kernel.removeprefix("\ufeff"))
    else:
        name, text = Path(kernel).name, _read_code(kernel)
        folders.insert(0, Path(kernel).absolute().parent.resolve())
    pairs = tuple((str(key), "1" if value is None else str(value)) for key, value in (defines or {}).items())
    for key, value in pairs:
        if not re.fullmatch(r"[A-Za-z_]\w*(\([\w, ]*\))?", key) or re.search(r"[\r\n]", value):
            raise LabError(f"Cannot define {key!r} as {value!r}. Give a name and one line, such as WIDTH=32.")
    removed = (undefines,) if isinstance(undefines, str) else tuple(undefines)
    for key in removed:
        if not re.fullmatch(r"[A-Za-z_]\w*", str(key)):
            raise LabError(f"Cannot undefine {key!r}. Give the name of a macro, such as cl_khr_fp64.")
    if name == "kernel.cl" and not folders and Source(name, text).language == "cuda":
        name = "kernel.cu"
    preamble = {Path(path).name: _read_code(path) for path in before}
    if name in preamble or len(preamble) < len(before):
        raise LabError("Two of the files have the same name. Give each file once, or rename one.")
    headers = tuple(preamble.items())
    source = Source(name, text, pairs, headers, std=_standard(std), undefines=removed, preamble=tuple(preamble))
    return replace(source, headers=tuple((_headers(source, folders) | preamble).items()))


def _standard(written: str | None) -> str | None:
    """`CL1.2`, `cl1.2` and `1.2` are the same."""
    if written is None:
        return None
    name = "CL" + str(written).upper().removeprefix("CL")
    if name not in STANDARDS:
        raise LabError(f"There is no OpenCL C {written!r}. Choose one of {', '.join(STANDARDS)}.")
    return name


def _headers(source: Source, folders: list[Path]) -> dict[str, str]:
    """The files that it includes, directly or not, as far as they lie within the folders."""
    found: dict[str, str] = {}
    pending = [("", name) for text in (source.text, *dict(source.headers).values()) for name in named_headers(text)]
    was_asked = False
    while folders:
        count = len(found)
        while pending and len(found) < _MOST_HEADERS:
            beside, written = pending.pop()
            for name in dict.fromkeys(posixpath.normpath(posixpath.join(base, written)) for base in (beside, "")):
                if name not in found and (path := _within(folders, name)):
                    found[name] = _read_code(path)
                    pending += [(posixpath.dirname(name), inner) for inner in named_headers(found[name])]
        if was_asked and len(found) == count:
            break
        pending, was_asked = _named_by_macros(source, found), True
    return found


def named_headers(text: str) -> list[str]:
    return [*_INCLUDE.findall(text), *_HAS_INCLUDE.findall(text)]


def _within(folders: list[Path], name: str) -> Path | None:
    paths = ((folder / name).resolve() for folder in folders)
    return next((p for p in paths if any(map(p.is_relative_to, folders)) and os.path.isfile(p)), None)


def _named_by_macros(source: Source, found: dict[str, str]) -> list[tuple[str, str]]:
    """The headers that are still missing, each after the folder of the file that asks. Only clang knows their names."""
    texts = found | dict(source.headers)
    if any(map(_THROUGH_A_MACRO.search, (source.text, *texts.values()))):
        headers = tuple((name, _hopeful(text)) for name, text in texts.items())
        with suppress(SourceError):  # It will be reported when the source is compiled.
            absent = absent_headers(replace(source, text=_hopeful(source.text), headers=headers))
            return [(posixpath.dirname(site.file), name) for name, site in absent.items()]
    return []


def _hopeful(text: str) -> str:
    """It asks for a header in any case, and does not stop where that is missing."""
    return _ERROR.sub(r"\1warning", _HAS_THROUGH_A_MACRO.sub("1", text))
