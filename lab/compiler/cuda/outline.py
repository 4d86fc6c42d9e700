"""Cuts a file into its declarations, so that clang can be given the device code alone.

Clang writes no IR for a file with an error, and host code is full of errors without the toolkit's headers.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise, takewhile

_CLOSERS = {"(": ")", "[": "]", "{": "}"}
_FOR_DEVICE = {"__global__", "__device__", "__shared__", "__constant__", "constexpr"}
_RECORDS = {"struct", "class", "union", "enum"}
_ANNOTATIONS = {"__attribute__", "alignas", "decltype", "__declspec", "noexcept"}
_KEYWORDS = {
    *_FOR_DEVICE, *_RECORDS, *_ANNOTATIONS, "__host__", "void", "bool", "char", "short", "int", "long", "float",
    "double", "signed", "unsigned", "const", "volatile", "static", "inline", "extern", "auto", "template", "typename",
    "typedef", "using", "namespace", "operator", "public", "private", "final", "static_assert", "__restrict__",
}  # fmt: skip
ALWAYS = ""
"""The name of a declaration that takes effect without being named, such as `using namespace`."""


def closing(words: Sequence[str], start: int) -> int:
    """Where the bracket at `start` is closed, or else the last position."""
    opener, depth = words[start], 0
    for position in range(start, len(words)):
        depth += (words[position] == opener) - (words[position] == _CLOSERS[opener])
        if not depth:
            return position
    return len(words) - 1


def closing_angle(words: Sequence[str], start: int) -> int:
    """Where the `<` at `start` is closed. It is `start` itself if that is a comparison."""
    depth, position = 0, start
    while position < len(words) and words[position] not in (";", "{", "}", ")"):
        depth += {"<": 1, ">": -1, ">>": -2}.get(words[position], 0)
        if depth <= 0:
            return position
        position = (closing(words, position) if words[position] in ("(", "[") else position) + 1
    return start


@dataclass(eq=False)
class Declaration:
    span: range
    scope: tuple[str, ...]
    """The namespaces around it."""
    head: list[int] = field(default_factory=list)
    """The positions outside all brackets and initialisers. A bracket is there with its opener."""
    parameters: int | None = None
    """Of a function: where its parameters open."""
    declarator: range = range(0)
    """What is in the brackets of `int (*name)(int)` or `int (&name)[4]`."""
    body: int | None = None
    """Where its braces open."""
    names: set[str] = field(default_factory=set)
    on_host: bool = False


class Outline:
    def __init__(self, words: list[str]) -> None:
        self.words = words
        self.declarations: list[Declaration] = []
        self.namespaces: set[str] = set()
        self._frame: list[int] = []
        """The positions of the words that open and close namespaces."""
        self._read_scope(range(len(words)), ())
        self.by_name: dict[str, list[Declaration]] = defaultdict(list)
        for declaration in self.declarations:
            for name in declaration.names:
                self.by_name[name].append(declaration)

    def is_marked(self, declaration: Declaration, marks: Iterable[str]) -> bool:
        return not {self.words[position] for position in declaration.head}.isdisjoint(marks)

    def reached(self, names: Iterable[str], without: Iterable[Declaration] = ()) -> list[int]:
        """The positions of the device code that these names lead to, with the namespaces around it."""
        kept, seen, pending, taken = list(self._frame), set(), {*names, ALWAYS}, set(without)
        while pending:
            seen.add(name := pending.pop())
            for declaration in self.by_name.get(name, ()):
                if declaration not in taken and not declaration.on_host:
                    taken.add(declaration)
                    kept += (positions := list(self._device_code(declaration)))
                    pending |= {self.words[position] for position in positions} - seen
        return sorted(kept)

    def device_code(self, without: Collection[Declaration]) -> list[int]:
        """The positions of all that is not the host's."""
        kept = (own for own in self.declarations if not own.on_host and own not in without)
        return sorted([*self._frame, *(position for own in kept for position in self._device_code(own))])

    def functions(self, among: Iterable[Declaration] | None = None) -> Iterator[Declaration]:
        """Those with a body that device code may call, the members of structs among them."""
        for declaration in self.declarations if among is None else among:
            if declaration.body is None:
                continue
            if declaration.parameters is not None:
                yield from [declaration] if self.is_marked(declaration, _FOR_DEVICE) else []
            elif self.is_marked(declaration, ("struct", "class")):
                inside = range(declaration.body + 1, closing(self.words, declaration.body))
                yield from self.functions(self._members(inside))

    def _device_code(self, declaration: Declaration) -> Iterator[int]:
        """A struct is given without the member functions of the host."""
        hidden: set[int] = set()
        if declaration.body is not None and declaration.parameters is None:
            inside = range(declaration.body + 1, closing(self.words, declaration.body))
            for member in self._members(inside) if self.is_marked(declaration, ("struct", "class")) else ():
                is_function = member.parameters is not None and not self.is_marked(member, ("=", "static_assert"))
                if is_function and not self.is_marked(member, _FOR_DEVICE):
                    hidden.update(member.span)
        return (position for position in declaration.span if position not in hidden)

    def _members(self, span: range) -> Iterator[Declaration]:
        position = span.start
        while position < span.stop:
            if self.words[position] in ("public", "private", "protected"):
                position += 2
            else:
                yield (member := self._read(position, span.stop, ()))
                position = member.span.stop

    def _read_scope(self, span: range, scope: tuple[str, ...]) -> None:
        words, position = self.words, span.start
        while position < span.stop:
            declaration = self._read(position, span.stop, scope)
            opener = declaration.body
            if opener is not None and self._is_scope(position, opener):
                end = declaration.span.stop - 1
                names = [word for word in words[position:opener] if word.isidentifier() and word not in _KEYWORDS]
                if words[position] != "extern":
                    self._frame += [*range(position, opener + 1), end]
                self.namespaces.update(names)
                self._read_scope(range(opener + 1, end), (*scope, *names))
            else:
                self._name(declaration)
                self.declarations.append(declaration)
            position = declaration.span.stop

    def _is_scope(self, start: int, opener: int) -> bool:
        head = self.words[start:opener]
        return "namespace" in head[:2] or head in (["extern", '"C"'], ["extern", '"C++"'])

    def _read(self, start: int, stop: int, scope: tuple[str, ...]) -> Declaration:
        """The declaration that starts here. It ends with a semicolon, or with the body of a function or a namespace."""
        words, position, found = self.words, start, Declaration(range(0), scope)
        in_initialiser = in_member_list = False
        while position < stop and words[position] != ";":
            word, previous, here = words[position], words[position - 1] if position > start else "", position
            if self._lacks_semicolon(found, position, in_initialiser):
                position -= 1
                break
            if not in_initialiser or word == ",":
                found.head.append(position)
            if word == "operator":
                position += 2 if words[position + 1 : position + 2] in (["("], ["["]) else 1
            elif word in _CLOSERS:
                position = closing(words, position)
            elif word == "<" and previous.isidentifier():
                position = closing_angle(words, position)
            if word in ("=", ","):
                in_initialiser = word == "="
            elif in_initialiser:
                pass
            elif word == "(" and found.parameters is None and found.body is None and previous not in _ANNOTATIONS:
                if self._is_declarator(here, position):
                    found.declarator = range(here + 1, position)
                elif here - 1 != found.declarator.stop or "(" in (words[k] for k in found.declarator):
                    found.parameters = here
            elif word == ":" and found.parameters is not None:
                in_member_list = True
            elif word == "{" and not (in_member_list and previous not in (")", "}")):
                found.body = here
                if found.parameters is not None or self._is_scope(start, here):
                    break
            position += 1
        found.span = range(start, min(position + 1, stop))
        return found

    def _is_declarator(self, opener: int, closer: int) -> bool:
        inside = self.words[opener + 1 : closer]
        points = inside[:1] in (["*"], ["&"]) or inside[1:3] == ["::", "*"]
        return points and self.words[closer + 1 : closer + 2] in (["("], ["["])

    def _lacks_semicolon(self, found: Declaration, position: int, in_initialiser: bool) -> bool:
        """Whether the next declaration starts here, after a slip or after a macro from a header that is missing."""
        is_after_macro = len(found.head) == 2 and found.parameters == found.head[1]
        starts = self.words[position] in ("__global__", "__device__", "template", "namespace")
        return starts and (
            is_after_macro or found.body is not None or (in_initialiser and self.words[position - 1] != "]")
        )

    def _name(self, declaration: Declaration) -> None:
        head = [self.words[position] for position in declaration.head]
        is_alias = self.is_marked(declaration, ("typedef", "using", "namespace"))
        is_function = declaration.parameters is not None and not is_alias
        if is_function:
            head = head[: declaration.head.index(declaration.parameters or 0) + 1]
            is_constant = declaration.body is None and head[:1] == ["const"] and "*" not in head and "&" not in head
            is_instantiation = head[:1] == ["template"] and head[1:2] != ["<"]
            declaration.on_host = is_instantiation or not (is_constant or self.is_marked(declaration, _FOR_DEVICE))
        else:
            declaration.on_host = not (is_alias or self.is_marked(declaration, {*_FOR_DEVICE, *_RECORDS, "const"}))
        if head[:2] == ["using", "namespace"]:
            declaration.names = {ALWAYS}
        elif "operator" in head and is_function:
            declaration.names = self._operand_types(declaration) or {ALWAYS}
        else:
            declaration.names = _identifiers(self._declared(declaration, head, is_alias))

    def _declared(self, declaration: Declaration, head: list[str], is_alias: bool) -> Iterator[str]:
        """A specialisation has its template's name."""
        words = self.words
        plain = [word for word in takewhile(lambda word: word != ":", head) if word not in ("<", "final")]
        after_a_name = ("(", "[", "{", "=", ",", ";", *(["__attribute__"] if is_alias else []))
        yield from (word for word, after in pairwise([*plain, ";"]) if after in after_a_name)
        yield from (after for word, after in pairwise(plain) if word in _RECORDS and declaration.body is not None)
        yield from (words[position] for position in declaration.declarator)
        if "enum" in head and declaration.body is not None:
            inside = range(declaration.body + 1, closing(words, declaration.body))
            yield from (words[position] for position in inside if words[position - 1] in ("{", ","))

    def _operand_types(self, operator: Declaration) -> set[str]:
        """An operator is never named, so it goes with the types that it takes. A template may take any."""
        assert operator.parameters is not None
        if self.is_marked(operator, ("template",)):
            return set()
        head = [self.words[position] for position in operator.head]
        inside = self.words[operator.parameters : closing(self.words, operator.parameters) + 1]
        types = {word for word, after in pairwise(inside) if after not in (",", ")")}
        return _identifiers(types | {word for word, after in pairwise(head) if after == "::"})


def _identifiers(words: Iterable[str]) -> set[str]:
    return {word for word in words if word.isidentifier() and word not in _KEYWORDS}
