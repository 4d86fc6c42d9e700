"""Causes in the range and the precision of numbers: the first NaN or infinity, cancellation, and a narrow type."""

from __future__ import annotations

import math
from collections.abc import Callable

from lab.analysis.diagnosis.arithmetic import Change, Node, evaluate, replay, widened
from lab.analysis.diagnosis.trail import Inquiry, Trail, shown, written
from lab.analysis.findings import Finding
from lab.floats import is_float
from lab.report import join, say

_CANCELLED = 1000
"""A sum that is so many times smaller than its operands has lost three digits."""


def _in_64_bits(trail: Trail) -> Change:
    return {node.tag: lambda node, a, b, _: evaluate(widened(node), a, b) for node in trail.nodes}


def precision(q: Inquiry) -> Finding | None:
    """The same arithmetic is right in 64 bits."""
    if any(map(_overflows, q.nodes)) or not q.is_mended_by(_in_64_bits):
        return None
    exact = replay(q.nodes, _in_64_bits(q))
    for node in q.nodes:
        is_off = abs(node.value - exact[node.tag]) > abs(exact[node.tag]) / _CANCELLED**2 * 10
        is_small = abs(node.a) > _CANCELLED * abs(exact[node.tag]) and is_float(node.dtype)
        both_computed = all(q.arithmetic.source(tag) in q.arithmetic.nodes for tag in (node.left, node.right))
        if node.symbol in ("+", "-") and is_off and is_small and both_computed:
            message = say(
                "Here two values of about {size:.3g} cancel, and their rounding errors are most of what is left: "
                "{value}, where it should be {exact}. A formula that subtracts before the values grow large keeps "
                "those digits.",
                size=abs(node.a),
                value=shown(node.value),
                exact=shown(exact[node.tag]),
            )
            return q.finding("wrong-value", q.arithmetic.row(node.tag), message)
    node = max(q.nodes, key=_own_error)
    message = say(
        "This line computes {operation}, and gets the {dtype} {value}. In 64 bits the same arithmetic is right.",
        operation=written(node),
        dtype=node.dtype,
        value=shown(node.value),
    )
    return q.finding("wrong-value", q.arithmetic.row(node.tag), message)


def _own_error(node: Node) -> float:
    """The share of its value that the node's own type loses."""
    exact = float(evaluate(widened(node), node.a, node.b))
    return abs(node.value - exact) / abs(exact) if exact and math.isfinite(exact + node.value) else 0


def _overflows(node: Node) -> bool:
    return math.isinf(node.value) and math.isfinite(node.a) and math.isfinite(node.b)


def not_finite(q: Inquiry) -> Finding | None:
    """The first NaN on the way, or the overflow that led to it. An infinity may also have turned into a 0."""
    nan = _origin(q, q.tag, math.isnan)
    operands = [tag for tag, value in nan.sides if math.isinf(value)] if nan else [q.tag]
    infinite = [node for tag in operands if (node := _origin(q, tag, math.isinf))]
    first = next(filter(_overflows, infinite if nan or infinite else q.nodes), nan)
    if first is None:
        return None
    row = q.arithmetic.row(first.tag)
    message = say(
        "The first {what} on its way is made here, where {who} computes {operation}.",
        what="NaN" if first is nan else "infinity",
        who=q.who(row),
        operation=written(first),
    )
    reason, related = _reason(q, first)
    if nan and first is not nan:
        reason = join(" ", [reason, say("On {line}, {it} is then NaN.", line=q.line(nan.site), it=written(nan))])
        related.append(nan.site)
    return q.finding("wrong-value", row, join(" ", filter(None, [message, reason])), related)


def _origin(q: Inquiry, tag: int, test: Callable[[float], bool]) -> Node | None:
    """The node at which the value came to be of this sort."""
    node = q.arithmetic.nodes.get(tag)
    if node is None or not test(node.value):
        return None
    while before := [q.arithmetic.nodes.get(tag) for tag, value in node.sides if tag and test(value)]:
        if before[0] is None:  # It is a constant, or came with the input.
            return None if q.arithmetic.holds_input(node.tag) and test is math.isnan else node
        node = before[0]
    return node


def _reason(q: Inquiry, node: Node) -> tuple[str, list[int | None]]:
    """Where the operand that does the harm comes from."""
    arithmetic = q.arithmetic
    for tag, value in node.sides:
        if math.isinf(value) and (start := _origin(q, tag, math.isinf)) and not arithmetic.holds_input(start.tag):
            message = say(
                "That {value} is the start value from {line}, which no input has replaced.",
                value=shown(value),
                line=q.line(start.site),
            )
            return message, [start.site]
    tag, value = node.sides[node.symbol == "/"]
    if value == 0 and (zero := _origin(q, tag, lambda value: value == 0)):
        for lost in (before for before in q.nodes if before.tag < node.tag and _underflows(before)):
            words = {"it": written(lost), "line": q.line(lost.site), "dtype": lost.dtype}
            return say("Before that, {it} on {line} is too small for {dtype}, and becomes 0.", **words), [lost.site]
        return "", [zero.site]
    if _overflows(node) and value:
        return say("The result is too large for {dtype}.", dtype=node.dtype), []
    return "", [arithmetic.site_of(tag)]


def _underflows(node: Node) -> bool:
    return node.value == 0 and node.symbol.startswith("exp") and math.isfinite(node.a)
