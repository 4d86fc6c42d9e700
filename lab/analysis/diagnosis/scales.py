"""Causes in a total that holds the right inputs: its terms are the wrong ones, or so is the scale made from it."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial
from itertools import product
from typing import Any

import numpy as np

from lab.analysis.diagnosis.arithmetic import Change, Node, evaluate
from lab.analysis.diagnosis.formula import FORGOTTEN, last_steps
from lab.analysis.diagnosis.totals import Family, Total, Totals
from lab.analysis.diagnosis.trail import TELLING_VALUES, Inquiry, Trail, shown, written
from lab.analysis.findings import Finding
from lab.report import say
from lab.simulator.recording import COPY

_NEIGHBOURS, _SECANT_STEPS, _SETTLED = 5, 20, 1e-4


def wrong_terms(q: Inquiry) -> Finding | None:
    """Each term lacks a function, or should be another value that the kernel makes of the same input."""
    totals, arithmetic = Totals(), q.arithmetic

    def examples(trail: Trail) -> dict[int, Node]:
        return {
            arithmetic.form(n.tag).shape: n for n in trail.nodes if n.symbol != COPY and arithmetic.is_simple(n.tag)
        }

    def change(family: Family, shape: int | None, function: Callable[[Any], Any], trail: Trail) -> Change:
        like = examples(trail).get(shape) if shape else None
        chosen = (total for total in totals[trail] if total.family == family)
        return {total.tag: partial(total.of_terms, like, function) for total in chosen}

    functions: dict[str, Callable[[Any], Any]] = {"": np.positive, **FORGOTTEN}
    for total in {total.family: total for total in totals[q] if q.is_telling}.values():
        others = [(None, None), *(examples(q).items() if total.operator == "sum" else ())]
        for (name, function), (shape, like) in product(functions.items(), others):
            if (like or name) and q.is_mended_by(partial(change, total.family, shape, function)):
                return _of_another_sum(q, total, like) or _of_terms(q, total, like, name)
    return None


def _of_another_sum(q: Inquiry, total: Total, like: Node | None) -> Finding | None:
    form = q.arithmetic.form
    if like is None or len(total.examples) == 1 or (shape := form(like.tag).shape) not in total.examples:
        return None
    for node in q.nodes:
        for start, term in ((node.left, node.right), (node.right, node.left)):
            if form(start).is_total and form(term).shape == shape not in form(start).terms and node.symbol != COPY:
                message = say(
                    "The {noun} on {line} starts from what this line leaves, which is a part of an earlier {noun}.",
                    noun=total.noun,
                    line=q.line(node.site),
                )
                row = q.arithmetic.row(start)
                return q.finding("wrong-identity", row, message + " It has to start from the identity.", [node.site])
    return None


def _of_terms(q: Inquiry, total: Total, like: Node | None, name: str) -> Finding:
    term = total.regular[0]
    row = q.arithmetic.row(term.tag) if term.tag in q.arithmetic.nodes else q.load_of(term.tag, term.user)
    if like and not name and _needs_a_total(q, term.tag) and not _needs_a_total(q, like.tag):
        message = say(
            "This line computes {it} from the input alone, but the terms of the {noun} on {line} take a total into "
            "account too. If the two agree, the same arithmetic is right.",
            it=written(like),
            noun=total.noun,
            line=q.line(row["site"]),
        )
        return q.finding("wrong-value", q.arithmetic.row(like.tag), message, [row["site"]])
    right = say("what {line} computes ({it})", line=q.line(like.site), it=written(like)) if like else "each"
    message = say(
        "This line gives the terms of a {noun}, such as {value}. "
        "With {right} in their place, the same arithmetic is right.",
        noun=total.noun,
        value=shown(term.value),
        right=say("{name} of {right}", name=name, right=right) if name else right,
    )
    return q.finding("wrong-value", row, message, [q.arithmetic.nodes[term.user].site, like.site if like else None])


def _needs_a_total(q: Inquiry, tag: int) -> bool:
    return any(q.arithmetic.form(node.tag).is_total for node in q.arithmetic.cone(tag))


def unfinished_total(q: Inquiry) -> Finding | None:
    """A total lacks a last step, such as the division that makes it a mean, wherever it is used."""
    totals = Totals()

    def change(family: Family, function: Callable[[Any], Any], trail: Trail) -> Change:
        chosen = (total.tag for total in totals[trail] if total.family == family)
        return dict.fromkeys(chosen, lambda node, a, b, _: function(evaluate(node, a, b)))

    for total in {total.family: total for total in totals[q] if q.is_telling}.values():
        for name, function in last_steps(q).items():
            if q.is_mended_by(partial(change, total.family, function)):
                made = q.arithmetic.nodes[total.tag].site
                message = say(
                    "This line is the first to use the {noun} from {line}. With {name} of that {noun}, here and "
                    "wherever it is used, the same arithmetic is right.",
                    noun=total.noun,
                    line=q.line(made),
                    name=name,
                )
                return q.finding("wrong-value", total.use, message, [made])
    return None


def function_of_parts(q: Inquiry) -> Finding | None:
    """A function such as the square root is applied to the parts of a sum, and not to the whole."""
    arithmetic = q.arithmetic

    def parts(trail: Trail) -> Iterator[tuple[int, list[Node]]]:
        for tag in trail.totals:
            nodes = [arithmetic.nodes.get(term.tag) for term in arithmetic.terms(tag)]
            if found := [node for node in nodes if node and not node.right and arithmetic.form(node.left).is_total]:
                yield tag, found

    def whole(nodes: list[Node], *_: Any) -> Any:
        return evaluate(nodes[0], sum(node.a for node in nodes), 0)

    for _, nodes in parts(q) if q.is_telling else ():
        if q.is_mended_by(lambda trail: {tag: partial(whole, nodes) for tag, nodes in parts(trail)}):
            message = say(
                "This line computes {it} of a part of a sum, and such values are then added. "
                "The right value is {symbol} of the whole sum, which is not the same.",
                it=written(nodes[0]),
                symbol=nodes[0].symbol,
            )
            return q.finding("wrong-value", arithmetic.row(nodes[0].tag), message)
    return None


def wrong_scale(q: Inquiry) -> Finding | None:
    """Several results share a total, and one other value in its place makes all of them right."""
    arithmetic, difference = q.arithmetic, q.difference
    beside = [Trail(arithmetic, difference, k) for k in difference.wrong[1 : 1 + _NEIGHBOURS]]
    uses = {
        (node.site, value): (node, arithmetic.source(tag))
        for node in q.nodes
        for tag, value in node.sides
        if arithmetic.source(tag) in q.totals and node.symbol != COPY and not arithmetic.form(node.tag).is_total
    }
    for (site, old), (user, tag) in list(uses.items())[::-1][:_NEIGHBOURS]:
        change = partial(_with_value, site, old)
        sharing = [trail for trail in beside if change(0, trail)]
        if len({trail.expected for trail in sharing}) < TELLING_VALUES:
            continue
        new = _solved(partial(_error, q, change), old)
        if q.is_mended_by(partial(change, new), sharing):
            use, made = arithmetic.row(user.tag), arithmetic.nodes[tag].site
            handled = q.last_handled(tag, use["tick"])
            is_renamed = q.run.sites[handled["site"]] != q.run.sites[made] and handled["item"] == use["item"]
            message = say(
                "This line takes the total {old} from {line}. With {new:.4g} in its place, this result and the next "
                "{count} are right, so the fault is in that total or in the scale that is made from it.",
                old=shown(old),
                line=q.line(made),
                new=new,
                count=len(sharing),
            )
            return q.finding("wrong-value", handled if is_renamed else use, message, [made, site])
    return None


def _with_value(site: int, old: float, new: float, trail: Trail) -> Change:
    def instead(node: Node, a: Any, b: Any, _: Any) -> Any:
        return evaluate(node, new if node.a == old else a, new if node.b == old else b)

    return {node.tag: instead for node in trail.nodes if node.site == site and old in (node.a, node.b)}


def _error(q: Inquiry, change: Callable[[float, Trail], Change], value: float) -> float:
    return q.result(q, change(value, q)) - q.expected


def _solved(error: Callable[[float], float], start: float) -> float:
    """The secant method. Its steps first keep the sign, since a scale is seldom defined beyond 0."""
    error_at_start = error(start)
    for keeps_sign in (True, False):
        a, b, at_a = start, 1.1 * start or 1, error_at_start
        for _ in range(_SECANT_STEPS):
            if not np.isfinite(at_b := error(b)):
                break
            if abs(at_b) <= abs(error_at_start) * _SETTLED:
                return b
            if at_b == at_a:
                break
            a, at_a, b = b, at_b, b - at_b * (b - a) / (at_b - at_a)
            b = a * np.clip(b / a, 1 / 2, 2) if keeps_sign else b
    return b
