"""Reads from a CUDA file's own `<<<>>>` launches, constants and macros how a kernel is meant to be launched.

The host code is never run or compiled. A name stands for the last value that the text gave it, so these are hints.
"""

from __future__ import annotations

import ast
import operator
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace

from lab.compiler.cuda.file import CudaFile, TemplateParameter, listed
from lab.compiler.cuda.outline import closing, closing_angle
from lab.program.cuda_limits import OPTED_SHARED_BYTES

_SIZES = {
    "char": 1, "bool": 1, "short": 2, "half": 2, "__half": 2, "int": 4, "unsigned": 4, "uint": 4, "float": 4,
    "long": 8, "size_t": 8, "double": 8, "float2": 8, "int2": 8, "float4": 16, "int4": 16, "double2": 16,
    **{f"{sign}int{bits}_t": bits // 8 for sign in ("", "u") for bits in (8, 16, 32, 64)},
}  # fmt: skip
BLOCK_NAME = re.compile(
    r"(max_?|k)?((thread_?)?block_?(size|dim|width|threads)?(_?x)?|(n|num_?)?threads?(_?per_?block)?|tpb)", re.I
)
_ARITHMETIC = re.compile(r"([-+*/()\s]|(0[xX][\da-fA-F]{1,8}|\d{1,10})[uUlL]*\b|(<<|>>) \d\d?\b(?! [-+*/]))+")
_OPERATORS: dict[type, Callable[..., int]] = {
    ast.Add: operator.add, ast.Sub: operator.sub, ast.Mult: operator.mul, ast.Div: lambda a, b: int(a / b),
    ast.LShift: operator.lshift, ast.RShift: operator.rshift, ast.USub: operator.neg, ast.UAdd: operator.pos,
}  # fmt: skip
_CHANGES = ("+=", "-=", "*=", "/=", "<<=", ">>=", "++", "--")
_COOPERATIVE = ("cudaLaunchCooperativeKernel", "hipLaunchCooperativeKernel")
_MOST_STEPS = 200
_List = list[list[str]]


@dataclass(frozen=True)
class Hints:
    """None stands for what the file does not say, or works out only when it runs."""

    kernel: str
    """Its name, with the template's arguments that were asked for, or else with those of its launch."""
    template: tuple[TemplateParameter, ...] = ()
    block: tuple[int, ...] | None = None
    """The threads of a block, along each axis."""
    grid: tuple[int, ...] | None = None
    shared_bytes: int | None = None
    """For a block of the size in `block`."""
    line: int | None = None
    """Of the launch that `block` is from. None if it is from a constant."""
    arguments: tuple[str, ...] = ()
    """Those of the template."""
    values: tuple[int | None, ...] = ()
    """The whole numbers that the launch passes, in the order of the kernel's parameters."""
    shared_bytes_a_thread: int | None = None
    """Where the launch's block size is not known, and its shared memory is a multiple of it."""
    is_cooperative: bool = False
    """The launch is made with `cudaLaunchCooperativeKernel`."""

    @property
    def group_size(self) -> int | None:
        return self.block[0] if self.block and len(self.block) == 1 else None


def hints_for(file: CudaFile, key: str, arguments: str) -> Hints:
    template = tuple(file.template_parameters(key))
    asked = [_Values(file, len(file.words)).argument(words) for words in listed(file.expand(arguments)[1:-1])]
    hints = Hints(key + arguments, template, _built_in_size(file, key, template, asked))
    launches = _launches(file, key.rpartition("::")[2])
    # A launch of one thread, where there are others, only warms the device up.
    for position, written, shape, passed in sorted(launches, key=lambda launch: launch[2][1] == ["1"]):
        values = _Values(file, position)
        used = [values.argument(words) for words in written]
        if any(own is not None and own != other for own, other in zip(used, asked, strict=False)):
            continue
        if not arguments and used and None not in used:
            known = tuple(map(str, used))
            hints = Hints(
                f"{key}<{', '.join(known)}>", template, _built_in_size(file, key, template, used), arguments=known
            )
        numbers = tuple(_Values(file, position).number(words) for words in passed)
        hints = replace(hints, values=numbers, is_cooperative=_call_around(file.words, position, _COOPERATIVE) != [])
        if (block := values.shape(shape[1])) is None:
            return replace(hints, shared_bytes_a_thread=_bytes_a_thread(file, position, shape))
        shared = values.number(shape[2]) if shape[2:] else 0
        line = file.site_at(position).main_line
        return replace(hints, block=block, grid=values.shape(shape[0]), shared_bytes=shared, line=line)
    return hints


def opted_bytes(file: CudaFile, key: str) -> int | None:
    """The most dynamic shared memory that the file opts in to for a kernel. Where that is not known, it may be any."""
    words, name, asked = file.words, key.rpartition("::")[2], []
    others = {other.rpartition("::")[2] for other in file.kernels} - {name}
    for position in (k for k, word in enumerate(words) if word.endswith("FuncAttributeMaxDynamicSharedMemorySize")):
        call = _call_around(words, position, ("cudaFuncSetAttribute", "hipFuncSetAttribute"))
        if len(call) != 3:
            asked.append(OPTED_SHARED_BYTES)
        elif others.isdisjoint(call[0]):
            asked.append(_Values(file, position).number(call[2]) or OPTED_SHARED_BYTES)
    return max(asked, default=None)


def _call_around(words: list[str], position: int, names: tuple[str, ...]) -> _List:
    """The arguments of the call of such a function that this word stands in, or none."""
    for k in reversed(range(max(position - _MOST_STEPS, 0), position)):
        if words[k] in names and words[k + 1] == "(" and (end := closing(words, k + 1)) > position:
            return listed(words[k + 2 : end])
    return []


def _bytes_a_thread(file: CudaFile, position: int, shape: _List) -> int | None:
    """Tries two values for the one name that the block size depends on."""
    probe = _Values(file, position)
    if len(shape) < 3 or probe.shape(shape[1]) or len(probe.unknown) != 1:
        return None
    ratios = set()
    for size in (64, 256):
        values = _Values(file, position, dict.fromkeys(probe.unknown, size))
        shared = values.number(shape[2])
        ratios.add(shared // size if shared and not shared % size and values.shape(shape[1]) == (size,) else None)
    return ratios.pop() if len(ratios) == 1 else None


def _launches(file: CudaFile, name: str) -> Iterator[tuple[int, _List, _List, _List]]:
    """Where each launch is, its template's arguments, what stands between `<<<` and `>>>`, and what it passes."""
    words = file.words
    for position in (k for k, word in enumerate(words) if word == name):
        has_arguments = words[position + 1 : position + 2] == ["<"]
        end = closing_angle(words, position + 1) if has_arguments else position
        written = listed(words[position + 2 : end])
        if words[end + 1 : end + 3] == ["<<", "<"]:
            stop = next((k for k in range(end, len(words)) if words[k : k + 3] == [">>", ">", "("]), end)
            shape = listed(words[end + 3 : stop])
            passed = listed(words[stop + 3 : closing(words, stop + 2)]) if shape else []
        elif words[position - 2 : position] == ["hipLaunchKernelGGL", "("]:
            shape = listed(words[end + 2 : closing(words, position - 1)])
            passed = shape[4:]
        elif (call := _call_around(words, position, _COOPERATIVE)) and name in call[0]:
            shape, passed = call[1:3] + call[4:5], []
        else:
            continue
        if len(shape) >= 2:
            yield position, written, shape, passed


def _built_in_size(
    file: CudaFile, key: str, template: tuple[TemplateParameter, ...], arguments: list[str | None]
) -> tuple[int, ...] | None:
    """A block size that the kernel has from a template's argument, or that the file has as a constant or a macro."""
    given = {parameter.name: [value or ""] for parameter, value in zip(template, arguments, strict=False)}
    named = [name for name in file.outline.by_name if name not in file.kernels]
    values = _Values(file, file.kernels[key].span.stop)
    for name in filter(BLOCK_NAME.fullmatch, (*given, *file.expanded.macros, *named)):
        size = values.number(given.get(name) or file.expand(name))
        if size and 1 <= size <= 1024:
            return (size,)
    return None


class _Values:
    """The values that names have at one place in the file."""

    def __init__(self, file: CudaFile, position: int, supposed: Mapping[str, int] | None = None) -> None:
        self.words, self.position, self.steps = file.words, position, 0
        self.supposed = supposed or {}
        self.unknown: set[str] = set()
        """The names that were asked for, and that nothing sets."""
        self.outside = [d.span for d in file.outline.declarations if d.parameters is None or position in d.span]

    def _definition(self, name: str) -> list[str] | None:
        """What the name was last set to, in this function or outside all functions."""
        if name in self.supposed:
            return [str(self.supposed[name])]
        words = self.words
        self.steps += 1
        for span in reversed(self.outside) if self.steps < _MOST_STEPS else ():
            for k in reversed(range(span.start + 1, min(span.stop, self.position) - 1)):
                if words[k] != name or words[k - 1] in (".", "->"):
                    continue
                if words[k + 1] in _CHANGES or words[k - 1] in ("++", "--", "&"):
                    return None
                if words[k + 1] == "=":
                    end = next((j for j in range(k, span.stop) if words[j] == ";"), span.stop)
                    return next(iter(listed(words[k + 2 : end])), None)
                if words[k + 1] in ("(", "{") and (words[k - 1].isidentifier() or words[k - 1] == ","):
                    return ["dim3", *words[k + 1 : closing(words, k + 1) + 1]]
                if words[span.start] == "typedef" and words[k + 1] == ";":
                    return words[span.start + 1 : k]
            if words[span.start] == "typedef" and words[span.stop - 2] == name:
                return words[span.start + 1 : span.stop - 2]
        self.unknown.add(name)
        return None

    def shape(self, words: list[str]) -> tuple[int, ...] | None:
        """Of a number or a `dim3`, without the last axes of size 1."""
        if len(words) == 1 and words[0].isidentifier():
            return self.shape(found) if (found := self._definition(words[0])) else None
        is_list = words[:1] == ["{"] or (words[:1] == ["dim3"] and len(words) > 2)
        sizes = [self.number(part) for part in (listed(words[1 + (words[0] == "dim3") : -1]) if is_list else [words])]
        while len(sizes) > 1 and sizes[-1] == 1:
            sizes.pop()
        known = tuple(size for size in sizes if size and size > 0)
        return known if known and len(known) == len(sizes) else None

    def argument(self, words: list[str]) -> str | None:
        """A template's argument, in a form that means the same outside the function that launches the kernel."""
        if words in (["true"], ["false"]) or (words and all(word in _SIZES for word in words)):
            return " ".join(words)
        if len(words) == 1 and (found := self._definition(words[0])) and (same := self.argument(found)):
            return same
        if (number := self.number(words)) is not None:
            return str(number)
        is_struct = any(
            self.words[k - 1] == "struct" for span in self.outside for k in span[:9] if [self.words[k]] == words[:1]
        )
        return " ".join(words) if is_struct and all(self.argument(part) for part in listed(words[2:-1])) else None

    def number(self, words: list[str]) -> int | None:
        parts, position = [], 0
        while position < len(words):
            word, value = words[position], None
            if word == "sizeof" and words[position + 1 : position + 2] == ["("]:
                end = closing(words, position + 1)
                type_ = self.argument(words[position + 2 : end]) or ""
                position, value = end, _SIZES.get(type_.replace("long int", "long").rpartition(" ")[2])
            elif word.isidentifier():
                has_axis = words[position + 1 : position + 2] == ["."] and words[position + 2 : position + 3] in (
                    ["x"],
                    ["y"],
                    ["z"],
                )
                if sizes := self.shape([word]):
                    value = (*sizes, 1, 1)["xyz".index(words[position + 2]) if has_axis else 0]
                position += 2 * has_axis
            if word.isidentifier() and value is None:
                return None
            parts.append(word if value is None else str(value))
            position += 1
        return _calculate(" ".join(parts))


def _calculate(expression: str) -> int | None:
    """A shift by a huge count would never end."""
    if not _ARITHMETIC.fullmatch(expression):
        return None
    try:
        return _evaluate(ast.parse(re.sub(r"(?<=\w)[uUlL]+\b", "", expression), mode="eval").body)
    except (SyntaxError, KeyError, ZeroDivisionError, RecursionError):
        return None


def _evaluate(node: ast.expr) -> int:
    match node:
        case ast.Constant(value=int(number)):
            return number
        case ast.UnaryOp():
            return _OPERATORS[type(node.op)](_evaluate(node.operand))
        case ast.BinOp():
            return _OPERATORS[type(node.op)](_evaluate(node.left), _evaluate(node.right))
    raise SyntaxError
