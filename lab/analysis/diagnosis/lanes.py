"""Causes in a work-item that takes its own value for a total, which only another has."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache, partial
from typing import Any

import numpy as np

from lab.analysis.diagnosis.arithmetic import OPERATORS, Change, Node, given
from lab.analysis.diagnosis.trail import Inquiry, Trail, shown
from lab.analysis.findings import Finding
from lab.plan import Array
from lab.report import say
from lab.simulator.recording import COPY

ONLY_ONE_LANE = "Shuffles in one direction leave the whole in just one lane: one with no partner gets its own value."


def lane_without_total(q: Inquiry) -> Finding | None:
    """It uses a mere constant, from an instruction that leaves a total in the first work-item of its group."""
    arithmetic, ticks = q.arithmetic, q.run.nodes["tick"].copy()

    @cache
    def total_beside(tag: int) -> int | None:
        row = arithmetic.row(tag)
        first = int(np.searchsorted(ticks, row["tick"]))
        size = q.run.launches[row["launch"]].group_size
        items = q.run.nodes["item"][first : tag - q.run.first_node + 1]
        beside = q.run.first_node + first + int(np.argmax(items // size == row["item"] // size))
        if beside not in arithmetic.nodes:
            arithmetic.cone(beside)
        return beside if arithmetic.form(beside).is_total else None

    def uses(trail: Trail) -> Iterator[tuple[Node, int, int]]:
        for node in trail.cone:
            for tag in (node.left, node.right) if node.symbol not in (COPY, *OPERATORS) else ():
                if tag in arithmetic.nodes and tag not in arithmetic.forms and (whole := total_beside(tag)):
                    yield node, tag, whole

    def change(trail: Trail) -> Change:
        return {tag: partial(given, arithmetic.nodes[whole].value) for _, tag, whole in uses(trail)}

    if not (found := next(uses(q), None)) or not q.is_mended_by(change, [q]):
        return None
    node, tag, whole = found
    rivals = (other for other in q.totals if arithmetic.form(other).operator == arithmetic.form(whole).operator)
    if any(arithmetic.count(other) > arithmetic.count(arithmetic.source(whole)) for other in rivals):
        return None  # That is a partial result too, and this work-item is merely idle.
    use, made = arithmetic.row(node.tag), arithmetic.row(whole)
    message = say(
        "Here {user} uses {value}, which holds no input at all. It is {owner} that has the total, from {line}.",
        user=q.who(use),
        value=shown(arithmetic.nodes[tag].value),
        owner=q.who(made),
        line=q.line(made["site"]),
    )
    return q.finding("missed-input", use, message, [made["site"], *q.shuffles_before(made)["site"][-1:]])


def lane_without_partner(q: Inquiry) -> Finding | None:
    """A value meets itself after a shuffle, on the way to the wrong results and not to a right one."""
    arithmetic = q.arithmetic

    def meeting(trail: Trail) -> tuple[Any, Array] | None:
        for node in trail.nodes:
            if node.symbol in OPERATORS and (tag := arithmetic.source(node.left)) == arithmetic.source(node.right):
                shuffles = q.shuffles_before(row := arithmetic.row(node.tag))
                if len(shuffles) and tag in arithmetic.nodes and arithmetic.row(tag)["tick"] < shuffles["tick"][-1]:
                    return row, shuffles
        return None

    if not (found := meeting(q)) or not q.right_ones or meeting(q.right_ones[0]):
        return None
    row, shuffles = found
    message = say(
        "It is made from a value that {who} combines with itself on {line}, after this shuffle. {rule}",
        who=q.who(row),
        line=q.line(row["site"]),
        rule=ONLY_ONE_LANE,
    )
    return q.finding("missed-input", shuffles[-1], message, [row["site"]])
