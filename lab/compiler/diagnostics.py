"""Reads clang's errors, and those of its warnings that are about code that surely does not mean what it says."""

from __future__ import annotations

import re
from typing import NamedTuple

from lab.report import either, say

_PARENTHESES = "Add parentheses to say what you mean."
_TYPES = "Check the types."

ADVICE = {
    "-Wshift-op-parentheses": _PARENTHESES,
    "-Wparentheses": _PARENTHESES,
    "-Wlogical-not-parentheses": _PARENTHESES,
    "-Wbitwise-conditional-parentheses": _PARENTHESES,
    "-Wconstant-logical-operand": "Check whether you mean the bitwise operator.",
    "-Wxor-used-as-pow": "In C, ^ is exclusive or. Write 1 << k for a power of two.",
    "-Wempty-body": "Check for a semicolon too many.",
    "-Wunused-comparison": "Check whether you mean an assignment.",
    "-Wunsequenced": "Compilers may differ here, so split it into two statements.",
    "-Wreturn-type": "Return a value on every path.",
    "-Wsizeof-array-argument": "Pass the number of elements as an argument.",
    "-Wsizeof-pointer-div": "Pass the number of elements as an argument.",
    "-Wliteral-conversion": _TYPES,
    "-Wliteral-range": _TYPES,
    "-Wincompatible-pointer-types": _TYPES,
    "-Winteger-overflow": _TYPES,
}
"""By clang's name for the warning. Clang sees the program after its macros are expanded, and so it cannot excuse
what a macro wrote. Warnings that right macros would cause, such as a comparison that is always true, are left out."""

_DIAGNOSTIC = re.compile(
    r"^(?:In file included from (?P<outer>.*):(?P<at>\d+):"
    r"|(?:(?P<file>.*?):(?P<line>\d+):\d+: )?(?:fatal )?(?P<level>error|warning|note): (?P<message>.*?)"
    r"(?: \[(?P<option>-W[^]]*)\])?)$",
    re.MULTILINE,
)
_LIKE_A_MACRO = re.compile(r"(?:use of undeclared identifier|unknown type name) '([A-Z][A-Z0-9_]*)'")
_PAST_A_LIMIT = re.compile(r"nesting level|nested too deeply|exceeded maximum|maximum step limit|is too large")


class Diagnostic(NamedTuple):
    level: str
    message: str
    option: str | None
    places: list[tuple[str, int]]
    """Its own file and line, and then those of its notes."""
    included_from: list[tuple[str, int]]
    """From the outside in."""

    @property
    def kind(self) -> str:
        """Of the finding that an error becomes, unless its language knows better."""
        return "step-limit" if _PAST_A_LIMIT.search(self.message) else "compile-error"

    @property
    def macro(self) -> str:
        """The name that is not declared, if it is written like a macro's."""
        return found[1] if (found := _LIKE_A_MACRO.fullmatch(self.message)) else ""

    @property
    def sentence(self) -> str:
        if not self.macro:
            return f"{self.message}."
        how = either("-D", page="#define")
        return self.message + say(
            ". If it is a macro that the host passes to the compiler, define it with {how}.", how=how
        )


def read(text: str) -> list[Diagnostic]:
    found: list[Diagnostic] = []
    included_from: list[tuple[str, int]] = []
    for match in _DIAGNOSTIC.finditer(text):
        if match["outer"]:
            included_from.append((match["outer"], int(match["at"])))
            continue
        if match["level"] != "note":
            message = re.sub(r"__private ?|\b__(?=(global|local|constant)\b)", "", match["message"])
            found.append(Diagnostic(match["level"], message, match["option"], [], included_from))
        if found and match["file"]:
            found[-1].places.append((match["file"], int(match["line"])))
        included_from = []
    return found


def first_error(text: str) -> Diagnostic:
    errors = (diagnostic for diagnostic in read(text) if diagnostic.level == "error")
    return next(errors, Diagnostic("error", "the compiler refused the program, and named no cause", None, [], []))
