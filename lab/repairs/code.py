"""The statements of a source as its author wrote them, and edits that keep its layout.

Clang's own tree has the macros expanded and the layout gone. This reading is rough, and may be: whatever is made of it
is compiled and checked before anyone sees it.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import count
from typing import Literal, NamedTuple

_NO_CODE = re.compile(
    r"""//[^\n]*|/\*.*?\*/|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])'|^[ \t]*\#(?:\\\r?\n|[^\n])*""",
    re.DOTALL | re.MULTILINE,
)
_CONTROL = re.compile(r"(if|for|while|switch)\b\s*(?:constexpr\s*)?\(")
_BRACKET = re.compile(r"[][(){}]")
_NO_TYPE = r"(?!(?:return|else|case|goto|const|restrict|__restrict|__restrict__)\b)"
_TYPE = rf"\b(?P<type>(?:(?:unsigned|signed|long|short) +)*{_NO_TYPE}[A-Za-z_]\w*)"


class Span(NamedTuple):
    start: int
    stop: int


class Edit(NamedTuple):
    start: int
    stop: int
    text: str


@dataclass(eq=False)
class Statement:
    kind: Literal["simple", "block", "if", "loop", "function", "scope"]
    start: int
    stop: int
    head: Span
    """All of a simple statement, the inside of the brackets of an `if` or a loop, or a function's signature."""
    children: list[Statement] = field(default_factory=list)
    """Of an `if`: its body, and that of its `else`."""
    parent: Statement | None = None

    @property
    def outwards(self) -> list[Statement]:
        """Itself and what encloses it, within its function."""
        is_outermost = self.parent is None or self.parent.kind in ("function", "scope")
        return [self] if is_outermost or not self.parent else [self, *self.parent.outwards]

    @property
    def function(self) -> Statement:
        return self.outwards[-1].parent or self

    @property
    def body(self) -> list[Statement]:
        """Of an `if` or a loop, with or without braces."""
        first = self.children[0]
        return first.children if first.kind == "block" else [first]

    @property
    def owner(self) -> Statement | None:
        """The `if` or the loop in whose body it stands."""
        return next((outer for outer in self.outwards[1:] if outer.kind in ("if", "loop")), None)

    @property
    def guard(self) -> Statement | None:
        """The `if` without an `else` in whose body it stands."""
        owner = self.owner
        return owner if owner and owner.kind == "if" and len(owner.children) == 1 else None

    def walk(self) -> Iterator[Statement]:
        yield self
        for child in self.children:
            yield from child.walk()


class Code:
    def __init__(self, text: str) -> None:
        self.text = text
        self.bare = _NO_CODE.sub(lambda found: re.sub(r"[^\n]", " ", found[0]), text)
        """The same with blanks for comments, strings and directives."""
        self._newline = "\r\n" if "\r\n" in text else "\n"
        self._closers = _closers(self.bare)
        self.root = self._container("scope", 0, Span(0, 0), Span(0, len(text)))

    def __getitem__(self, part: Span | Statement) -> str:
        return self.text[part.start : part.stop]

    def line_of(self, position: int) -> int:
        return self.text.count("\n", 0, position) + 1

    def line(self, number: int) -> Span:
        lines = self.text.split("\n")[:number]
        stop = sum(map(len, lines)) + len(lines) - 1
        return Span(stop - len(lines[-1]), stop)

    def on_lines(self, lines: Iterable[int | None]) -> list[Statement]:
        """The simple statements, conditions and loop heads on these lines, in the order of the lines."""
        spans = [self.line(line) for line in lines if line]
        own = [one for one in self.root.walk() if one.kind in ("simple", "if", "loop")]
        found = (one for span in spans for one in own if one.head.start < span.stop and span.start < one.head.stop)
        return list(dict.fromkeys(found))

    def find(self, pattern: str, part: Span | Statement | None = None) -> list[re.Match[str]]:
        part = part or self.root
        return list(re.compile(pattern, re.DOTALL).finditer(self.bare, part.start, part.stop))

    def match(self, pattern: str, part: Span | Statement) -> re.Match[str] | None:
        return re.compile(pattern, re.DOTALL).fullmatch(self.bare, part.start, part.stop)

    def inside(self, opener: int) -> Span:
        """What the bracket at this place holds."""
        return Span(opener + 1, self._closers.get(opener, len(self.text)))

    def split(self, part: Span, separator: str = ",") -> list[Span]:
        """At the separators outside all brackets. The pieces have no blanks around them."""
        pieces, start = [], part.start
        while start <= part.stop:
            stop = self._up_to(separator, start, part.stop + 1)
            pieces.append(self._stripped(start, stop))
            start = stop + 1
        return pieces

    def elements(self, part: Span | Statement, array: str = r"\w+") -> list[tuple[Span, Span]]:
        """Each `array[index]`, and its index."""
        found = ((one.start(), self.inside(one.end() - 1)) for one in self.find(rf"\b{array}\s*\[", part))
        return [(Span(start, index.stop + 1), index) for start, index in found]

    def declaration(self, name: str, user: Statement) -> re.Match[str] | None:
        """The last one before the statement's end. Its group `type` has no qualifiers."""
        others = r"(?:\w+\s*(?:\[[^];]*\]|=[^;,()]*)?\s*,[\s*]*)*?"
        qualifiers = r"(?:[ *&]|\b(?:const|volatile|restrict|__restrict|__restrict__)\b)+"
        pattern = rf"{_TYPE}{qualifiers}{others}\b{re.escape(name)}\s*(?=[=;,)\[])"
        found = self.find(pattern, Span(0, user.stop))
        return next((one for one in reversed(found) if not re.search(r"[-+/<>=\[]\s*$", self._lead(one.start()))), None)

    def fresh(self, name: str) -> str:
        names = (f"{name}{number if number > 1 else ''}" for number in count(1))
        return next(one for one in names if not re.search(rf"\b{one}\b", self.text))

    def replace(self, statement: Statement, *lines: str) -> Edit:
        """Other statements in its place. The body of an `if` or a loop gets the braces that they need."""
        parent = statement.parent
        if len(lines) > 1 and parent and parent.kind in ("if", "loop"):
            outer = self._margin(parent.start)
            start = len(self.text[: statement.start].rstrip(" \t"))
            if not self.text[len(self.bare[:start].rstrip()) : start].strip():
                start = len(self.bare[:start].rstrip())
            return Edit(start, statement.stop, " " + self._joined(self.braced("", lines), outer))
        return Edit(statement.start, statement.stop, self._joined(lines, self._margin(statement.start)))

    def before(self, statement: Statement, *lines: str) -> Edit:
        return self.replace(statement, *lines, self.unindented(statement))

    def after(self, statement: Statement, *lines: str) -> Edit:
        """A comment at the end of its line stays there."""
        end = self.line(self.line_of(statement.stop)).stop
        if self.bare[statement.stop : end].strip() or (statement.parent and statement.parent.kind in ("if", "loop")):
            return self.replace(statement, self.unindented(statement), *lines)
        end = len(self.text[:end].removesuffix("\r"))
        return Edit(end, end, self._joined(["", *lines], self._margin(statement.start)))

    def remove(self, statement: Statement) -> Edit:
        """With its lines, if it has them to itself."""
        start, stop = self.line(self.line_of(statement.start)).start, self.line(self.line_of(statement.stop)).stop
        is_alone = not (self.text[start : statement.start] + self.text[statement.stop : stop]).strip()
        return Edit(start, stop + 1, "") if is_alone else Edit(statement.start, statement.stop, "")

    def unindented(self, first: Statement, last: Statement | None = None) -> str:
        """The text from one statement to another, with its comments, as if it began in the first column."""
        text = self.text[first.start : (last or first).stop].replace("\r\n", "\n")
        return text.replace("\n" + self._margin(first.start), "\n")

    def braced(self, head: str, lines: Iterable[str]) -> list[str]:
        step = re.search(r"\{[ \t\r]*\n([ \t]+)\S", self.bare)
        return [f"{head} {{".lstrip(), *(re.sub(r"(?m)^(?=.)", step[1] if step else "    ", one) for one in lines), "}"]

    def edited(self, edits: Iterable[Edit]) -> str:
        text = self.text
        for start, stop, new in sorted(set(edits), reverse=True):
            text = text[:start] + re.sub(r"\r?\n", self._newline, new) + text[stop:]
        return text

    def _joined(self, lines: Iterable[str], margin: str) -> str:
        return re.sub(r"\n(?!\n)", "\n" + margin, "\n".join(lines))

    def _lead(self, position: int) -> str:
        return self.bare[self.bare.rfind("\n", 0, position) + 1 : position]

    def _margin(self, position: int) -> str:
        lead = self.text[position - len(self._lead(position)) : position]
        return lead[: len(lead) - len(lead.lstrip())]

    def _stripped(self, start: int, stop: int) -> Span:
        piece = self.text[start:stop]
        return Span(stop - len(piece.lstrip()), max(start + len(piece.rstrip()), stop - len(piece.lstrip())))

    def _next(self, position: int) -> int:
        found = re.compile(r"\S").search(self.bare, position)
        return found.start() if found else len(self.bare)

    def _container(self, kind: Literal["block", "function", "scope"], start: int, head: Span, body: Span) -> Statement:
        children, at = [], self._next(body.start)
        while at < body.stop:
            children.append(self._definition(at, body.stop) if kind == "scope" else self._statement(at, body.stop))
            at = self._next(children[-1].stop)
        return _adopting(Statement(kind, start, min(body.stop + 1, len(self.text)), head, children))

    def _definition(self, start: int, limit: int) -> Statement:
        end = self._up_to(";{", start, limit)
        head = self._stripped(start, end)
        if not self.bare.startswith("{", end):
            return Statement("simple", start, end + 1, Span(start, end + 1))
        return self._container("function" if ")" in self.bare[start:end] else "scope", start, head, self.inside(end))

    def _statement(self, start: int, limit: int) -> Statement:
        if self.bare.startswith("{", start):
            return self._container("block", start, Span(start, start), self.inside(start))
        if control := _CONTROL.match(self.bare, start):
            head = self.inside(control.end() - 1)
            bodies = [self._statement(self._next(head.stop + 1), limit)]
            if control[1] == "if" and (other := re.compile(r"\s*else\b").match(self.bare, bodies[0].stop)):
                bodies.append(self._statement(self._next(other.end()), limit))
            return _adopting(Statement("if" if control[1] == "if" else "loop", start, bodies[-1].stop, head, bodies))
        if re.compile(r"do\b").match(self.bare, start):
            body = self._statement(self._next(start + 2), limit)
            head = self.inside(self._up_to("(", body.stop, limit))
            return _adopting(Statement("loop", start, self._up_to(";", body.stop, limit) + 1, head, [body]))
        stop = self._up_to(";", start, limit) + 1
        return Statement("simple", start, stop, Span(start, stop))

    def _up_to(self, marks: str, at: int, limit: int) -> int:
        """The first of these characters outside all brackets."""
        while at < limit - 1 and self.bare[at] not in marks:
            at = self._closers.get(at, at) + 1
        return at


def _adopting(statement: Statement) -> Statement:
    for child in statement.children:
        child.parent = statement
    return statement


def _closers(bare: str) -> dict[int, int]:
    closers, open_ones = {}, []
    for bracket in _BRACKET.finditer(bare):
        if bracket[0] in "([{":
            open_ones.append(bracket.start())
        elif open_ones:
            closers[open_ones.pop()] = bracket.start()
    return closers
