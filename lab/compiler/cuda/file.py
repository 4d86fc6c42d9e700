"""A whole CUDA file: its kernels, and the parts of it that clang is given."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

from lab.compiler.cuda import toolkit
from lab.compiler.cuda.outline import Declaration, Outline, closing_angle
from lab.compiler.preprocess import Expanded
from lab.program.errors import Site

CHOSEN = "__chosen_kernel"
"""The variable that holds the kernel's address, which makes clang instantiate it."""

_NAME = re.compile(r"\s*([A-Za-z_:][\w:]*)\s*(<[\w\s:<>,()*+\-/]*>)?\s*(\([\w\s:<>,()*&\[\]]*\))?\s*", re.ASCII)
_TOKEN = re.compile(
    r"""(?P<pragma>^\#.*)
    | \.?\d(?:[eEpP][+-]|'\w|[\w.])*
    | (?:u8|[uUL])?R"(?P<fence>[^(\s]{0,16})\([\s\S]*?(?:\)(?P=fence)"|\Z) | "(?:\\.|[^"\\\n])*"
    | \w+ | '(?:\\.|[^'\\\n])+'
    | :: | <<= | >>= | [-+*/%&|^<>=!]= | -> | \+\+ | -- | << | >> | && | \|\| | \S""",
    re.VERBOSE | re.MULTILINE,
)
_MOST_WORDS = 1000
"""Of a template's arguments, with their macros expanded."""


class TemplateParameter(NamedTuple):
    name: str
    kind: str
    """`typename`, or the type of a value, such as `unsigned int`."""
    has_default: bool


def listed(words: list[str]) -> list[list[str]]:
    """Cuts a list at its commas."""
    items: list[list[str]] = [[]]
    depth = in_angles = 0
    for position, word in enumerate(words):
        depth += (word in ("(", "[", "{")) - (word in (")", "]", "}"))
        if word == "<":
            in_angles = max(in_angles, closing_angle(words, position))
        if word == "," and not depth and position >= in_angles:
            items.append([])
        else:
            items[-1].append(word)
    return items if words else []


def parameter_types(name: str) -> str:
    """The `(float *, int)` that ends a kernel's name, if it has that."""
    return (match[3] or "") if (match := _NAME.fullmatch(name)) else ""


class CudaFile:
    def __init__(self, expanded: Expanded) -> None:
        self.expanded = expanded
        self._tokens = [token for token in _TOKEN.finditer(expanded.text) if not token["pragma"]]
        self.words = [token[0] for token in self._tokens]
        self.outline = Outline(self.words)
        self.missing = {header: site for header, site in expanded.absent.items() if not toolkit.stands_in_for(header)}
        """The headers that were dropped, though device code might need them."""
        self._namespaces = self.outline.namespaces | toolkit.NAMESPACES
        found = {
            (*declaration.scope, self.own_name(declaration)): declaration
            for declaration in reversed(self.outline.declarations)
            if self.outline.is_marked(declaration, ("__global__",)) and self._is_definition(declaration)
        }
        short = [path[-1] for path in found]
        self.kernels = {
            path[-1] if short.count(path[-1]) == 1 else "::".join(path): found[path]
            for path in sorted(found, key=lambda path: found[path].span.start)
        }
        """By their own names, with their namespaces where two share one."""

    def _is_definition(self, function: Declaration) -> bool:
        """One whose brackets never close counts too, so that clang can say where the slip is."""
        return bool(function.parameters and (function.body or self.words[function.span.stop - 1] != ";"))

    def own_name(self, function: Declaration) -> str:
        head = [self.words[position] for position in function.head if position < (function.parameters or 0)]
        if "operator" in head:
            return "operator"
        return next((word for word in reversed(head) if word.isidentifier()), "")

    def find(self, name: str) -> tuple[str, str] | None:
        """For a name such as `lib::reduce<float, 256>`: the key in `kernels`, and the template's arguments."""
        if not (match := _NAME.fullmatch(name)):
            return None
        for key, declaration in self.kernels.items():
            path = "::" + "::".join((*declaration.scope, self.own_name(declaration)))
            if match[1] == key or ("::" in match[1] and path.endswith("::" + match[1].removeprefix("::"))):
                return key, match[2] or ""
        return None

    def is_overloaded(self, key: str) -> bool:
        """Then a kernel's name needs the types of its parameters after it, as in `sum(float *, int)`."""
        kernel = self.kernels[key]
        alike = (own for own in self.outline.by_name[self.own_name(kernel)] if own.scope == kernel.scope)
        return sum(self.outline.is_marked(own, ("__global__",)) and self._is_definition(own) for own in alike) > 1

    def template_parameters(self, key: str) -> list[TemplateParameter]:
        start = self.kernels[key].span.start
        if self.words[start : start + 2] != ["template", "<"]:
            return []
        parameters = []
        for words in listed(self.words[start + 2 : closing_angle(self.words, start + 1)]):
            declared = words[: words.index("=")] if "=" in words else words
            kind = " ".join(declared[:-1] or declared).replace("class", "typename").removeprefix("const ")
            parameters.append(TemplateParameter("".join(declared[-1:]), kind, "=" in words))
        return parameters

    def line_at(self, position: int) -> int:
        """In the expanded text."""
        return 1 + self.expanded.text.count("\n", 0, self._tokens[position].start())

    def site_at(self, position: int) -> Site:
        return self.expanded.site(self.line_at(position))

    def site_of(self, key: str) -> Site:
        return self.site_at(self.kernels[key].parameters or 0)

    def expand(self, text: str) -> list[str]:
        """The words of a kernel's name or of its arguments, with the constants that are macros at the file's end."""
        return list(islice(self._expanded(text, frozenset()), _MOST_WORDS))

    def _expanded(self, text: str, around: frozenset[str]) -> Iterator[str]:
        for word in (token[0] for token in _TOKEN.finditer(text)):
            if word in self.expanded.macros and word not in around:
                yield from self._expanded(self.expanded.macros[word], around | {word})
            else:
                yield word

    def programs(self, key: str, arguments: str, types: str = "") -> Iterator[Expanded]:
        """What clang is given in turn: all the device code, and then only what this kernel reaches by name."""
        kernel = self.kernels[key]
        path = "::" + "::".join((*kernel.scope, self.own_name(kernel)))
        declared = f"void (*{CHOSEN}){types}" if types else f"auto *{CHOSEN}"
        chosen = f"__device__ {declared} = &{path}{' '.join(self.expand(arguments))};"
        ignored = [declaration for declaration in self.outline.declarations if self.is_for_absent(declaration)]
        whole = self.outline.device_code(ignored)
        yield self._with_only(whole, chosen, self.site_of(key))
        if (reached := self.outline.reached(self.expand(chosen), ignored)) != whole:
            yield self._with_only(reached, chosen, self.site_of(key))

    def _with_only(self, positions: Iterable[int], last_line: str, site: Site) -> Expanded:
        text = self.edited(dict.fromkeys(sorted(set(range(len(self.words))).difference(positions)), " "))
        return replace(self.expanded, text=f"{text}{last_line}\n", sites=[*self.expanded.sites, site])

    def edited(self, changes: Mapping[int, str]) -> str:
        """The text with others in place of the words at these positions. Every line stays where it is."""
        text, parts, end = self.expanded.text, [], 0
        for position in sorted(changes):
            token = self._tokens[position]
            parts += [text[end : token.start()], changes[position], "\n" * token[0].count("\n")]
            end = token.end()
        return "".join([*parts, text[end:]])

    def declares(self, name: str) -> bool:
        """Whether the file has a type or a variable of that name, outside all namespaces."""
        return any(not own.scope and own.parameters is None for own in self.outline.by_name.get(name, ()))

    def is_for_absent(self, declaration: Declaration) -> bool:
        """Whether it is `using namespace` for a library that the lab does not have."""
        words = self.words[declaration.span.start : declaration.span.stop]
        if words[:2] != ["using", "namespace"]:
            return False
        known = (word in self._namespaces or word in self.outline.by_name for word in words[2:] if word.isidentifier())
        return not all(known)
