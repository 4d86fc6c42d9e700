"""A Source as the one text that a driver compiles."""

from __future__ import annotations

import re
from collections.abc import Mapping

from lab import limits
from lab.errors import LabError
from lab.plan import Source

_INCLUDE = re.compile(r'\s*#\s*include\s*["<]([^">]+)[">]')
_HAS_INCLUDE = re.compile(r'__has_include\s*\(\s*["<]([^">]+)[">]\s*\)')


def program_text(source: Source) -> str:
    """The defines, then the text with its headers in place. Errors keep their own file and line."""
    if source.language == "cuda":
        raise LabError(
            f"{source.name} is CUDA, which the lab only simulates: no device runs or times it here. Check it with "
            "`lab check`, estimate its time on a GPU with `lab estimate`, or compile it yourself with nvcc."
        )
    lines = [f"#define {name} {value}" for name, value in source.defines]
    lines += [f"#undef {name}" for name in source.undefines]
    for name in source.preamble:
        _expand(name, source.includable[name], source.includable, (name,), lines)
    _expand(source.name, source.text, source.includable, (), lines)
    return "\n".join(lines) + "\n"


def _expand(name: str, text: str, headers: Mapping[str, str], inside: tuple[str, ...], lines: list[str]) -> None:
    label = re.sub(r"[^\w./ -]", "_", name)
    lines.append(f'#line 1 "{label}"')
    for number, line in enumerate(text.split("\n"), start=1):
        if not (match := _INCLUDE.match(line)):
            lines.append(_HAS_INCLUDE.sub(lambda asked: "1" if asked[1] in headers else asked[0], line))
        elif match[1] not in headers:
            lines.append(f"#error There is no header {match[1]}. The headers are {', '.join(headers)}.")
        else:
            if len(inside) > limits.NESTING or len(lines) > limits.INCLUDED_LINES:
                raise LabError(f"{name} is too large once its headers are included. Include fewer.")
            if match[1] not in inside:
                _expand(match[1], headers[match[1]], headers, (*inside, match[1]), lines)
            lines += [f'#line {number} "{label}"', line[match.end() :]]
