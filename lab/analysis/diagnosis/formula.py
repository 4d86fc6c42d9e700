"""Finds the one constant or operation without which the recorded arithmetic gives the known values."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from lab.analysis.diagnosis.arithmetic import Change, Node, evaluate
from lab.analysis.diagnosis.trail import Inquiry, Trail, shown, written
from lab.analysis.findings import Finding
from lab.floats import is_float
from lab.report import say
from lab.simulator.recording import COPY

_CONFUSED = (
    ("+", "-"), ("*", "/"), ("max", "min"), ("fmax", "fmin"), ("sqrt", "rsqrt"), ("exp", "exp2"),
    ("log", "log2", "log10"), ("trunc", "rint", "round", "floor", "ceil"),
)  # fmt: skip
FORGOTTEN: dict[str, Callable[[Any], Any]] = {
    "the absolute value": np.abs,
    "the square root": np.sqrt,
    "the square": np.square,
    "the exponential": np.exp,
    "the logarithm": np.log,
}


def start_value(q: Inquiry) -> Finding | None:
    """A constant that a maximum starts from, or that pads the input, should be an infinity."""
    starts = [node for node in q.nodes if q.arithmetic.form(node.tag).operator in ("max", "min")]
    for node, tag, value in _constants(q, starts):
        operator, site = q.arithmetic.form(node.tag).operator, q.arithmetic.site_of(tag)
        identity = -np.inf if operator == "max" else np.inf
        if value != identity and q.is_mended_by(partial(_with_constant, site, value, identity)):
            message = say(
                "The value {value} from this line is taken for an input, but the identity of {operator} is {identity}. "
                "With that in its place, the same arithmetic is right.",
                value=shown(value),
                operator=operator,
                identity=shown(identity),
            )
            return q.finding("wrong-identity", q.at_site(node.tag, site), message, [node.site])
    return None


def wrong_count(q: Inquiry) -> Finding | None:
    """A value is divided by another number than the count of its terms, or one that the kernel is given."""
    for node, tag, value in _constants(q, [node for node in q.nodes if node.symbol in "*/"] if q.is_telling else []):
        site = q.arithmetic.site_of(tag)
        for count in _counts(q):
            right = count if node.symbol == "/" else 1 / count
            if q.is_mended_by(partial(_with_constant, site, value, right)):
                message = say(
                    "This line gives the {what} {value}. With {right} in its place, the same arithmetic is right.",
                    what="divisor" if node.symbol == "/" else "factor",
                    value=shown(value),
                    right=count if node.symbol == "/" else f"1 / {count}",
                )
                return q.finding("wrong-value", q.at_site(node.tag, site), message, [node.site])
    return None


def _constants(q: Inquiry, nodes: list[Node]) -> Iterator[tuple[Node, int, float]]:
    """Once each."""
    sides = ((node, *side) for node in reversed(nodes) if node.symbol != COPY for side in node.sides)
    constants = (side for side in sides if side[1] > 0 and not q.arithmetic.holds_input(side[1]))
    yield from {(q.arithmetic.site_of(tag), value): (node, tag, value) for node, tag, value in constants}.values()


def _with_constant(site: int | None, old: float, new: float, trail: Trail) -> Change:
    arithmetic = trail.arithmetic

    def is_it(tag: int, value: float) -> bool:
        return value == old and not arithmetic.holds_input(tag) and arithmetic.site_of(tag) == site

    def instead(node: Node, a: Any, b: Any, _: Any) -> Any:
        return evaluate(node, new if is_it(node.left, node.a) else a, new if is_it(node.right, node.b) else b)

    return {node.tag: instead for node in trail.nodes if old in (node.a, node.b)}


def _counts(q: Inquiry) -> list[int]:
    given = [int(arg) for launch in q.run.plan.launches for arg in launch.args if isinstance(arg, np.integer)]
    held = [q.arithmetic.count(tag) for tag in list(q.totals)[-2:]]
    counts = [*held, *given]
    return [count for count in dict.fromkeys([*counts, *(count - 1 for count in counts)]) if count > 1]


class _Variant(NamedTuple):
    words: str
    instead: Callable[[Node, Any, Any], Any]


def wrong_operation(q: Inquiry) -> Finding | None:
    """One operation is another, is one too many, or lacks a function or a division."""
    latest = {_key(q, node): node for node in q.nodes if node.symbol != COPY} if q.is_telling else {}
    for variants in (_other_operations, _other_operands, _rearranged):
        for key, node in latest.items():
            for words, instead in variants(q, node):
                if q.is_mended_by(partial(_with_variant, key, instead)):
                    message = say(
                        "This line computes {operation}. {words}, the same arithmetic is right.",
                        operation=written(node),
                        words=words,
                    )
                    return q.finding("wrong-value", q.arithmetic.row(node.tag), message)
    return None


def _key(trail: Trail, node: Node) -> tuple[int, str, int]:
    """Nodes with one key come from one operation of the source."""
    return node.site, node.symbol, trail.arithmetic.form(node.tag).shape


def _with_variant(key: tuple[int, str, int], instead: Callable[[Node, Any, Any], Any], trail: Trail) -> Change:
    chosen = (node for node in trail.nodes if node.site == key[0] and _key(trail, node) == key)
    return dict.fromkeys((node.tag for node in chosen), lambda node, a, b, _: instead(node, a, b))


def _other_operations(q: Inquiry, node: Node) -> Iterator[_Variant]:
    for other in (other for symbols in _CONFUSED if node.symbol in symbols for other in symbols):
        if other != node.symbol:
            words = say("With {other} in place of {symbol}", other=other, symbol=node.symbol)
            yield _Variant(words, partial(evaluate, symbol=other))


def _rearranged(q: Inquiry, node: Node) -> Iterator[_Variant]:
    if node.symbol in ("-", "/"):
        yield _Variant("With its operands swapped", lambda node, a, b: evaluate(node, b, a))
    if not q.arithmetic.form(node.tag).is_total:
        yield _Variant(say("Without that {symbol}", symbol=node.symbol), lambda _, a, __: a)
    if node.symbol == "/" and not is_float(node.dtype):
        yield _Variant("With a division of floats, which does not round down", lambda _, a, b: np.divide(a, b))


def last_steps(q: Inquiry) -> dict[str, Callable[[Any], Any]]:
    return FORGOTTEN | {f"1 / {count}": partial(np.multiply, 1 / count) for count in _counts(q)}


def _other_operands(q: Inquiry, node: Node) -> Iterator[_Variant]:
    def of_side(function: Callable[[Any], Any], side: int, node: Node, a: Any, b: Any) -> Any:
        return evaluate(node, a, function(b)) if side else evaluate(node, function(a), b)

    for side, (tag, value) in enumerate(node.sides):
        if q.arithmetic.holds_input(tag) and not q.arithmetic.form(node.tag).is_total:
            for name, function in (FORGOTTEN if q.arithmetic.form(tag).own else last_steps(q)).items():
                words = say("With {name} of that {value}", name=name, value=shown(value))
                yield _Variant(words, partial(of_side, function, side))


def unfinished(q: Inquiry) -> Finding | None:
    """The result lacks a last step."""

    def change(function: Callable[[Any], Any], trail: Trail) -> Change:
        return {trail.tag: lambda node, a, b, _: function(evaluate(node, a, b))}

    for name, function in last_steps(q).items() if q.is_telling and len(q.stores) else ():
        if q.is_mended_by(partial(change, function)):
            return q.finding("wrong-value", q.stores[0], say("The right value is {name} of it.", name=name))
    return None
