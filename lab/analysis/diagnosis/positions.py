"""Causes of a wrong position: that of a minimum or a maximum, or the cell in which a right value is stored."""

from __future__ import annotations

from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from lab.analysis import provenance
from lab.analysis.diagnosis.arithmetic import OPERATORS, Node
from lab.analysis.diagnosis.evidence import Evidence, Mismatch
from lab.analysis.diagnosis.missed import missed
from lab.analysis.diagnosis.trail import TELLING_VALUES, Inquiry, shown
from lab.analysis.findings import Finding
from lab.analysis.losses import with_symbol
from lab.analysis.outputs import name_cells, name_inputs, writes_to
from lab.floats import is_float
from lab.plan import Array
from lab.problem.fold import make_fold
from lab.report import say
from lab.simulator.recording import ADDRESS, COPY, FIRST_INPUT, Access, numbers

_ORDERINGS = ("<", "<=", ">", ">=")


class _Contest:
    """The inputs among which a result is to find the winner."""

    def __init__(self, q: Inquiry, rivals: Array, operator: str) -> None:
        self.q, self.arithmetic, self.rivals, self.operator = q, q.arithmetic, rivals, operator
        self.winner = int(rivals[int(q.expected)])
        self.named = int(rivals[int(q.value)]) if 0 <= q.value < len(rivals) else None
        self.holders = self.holders_of(self.winner)

    def holders_of(self, tag: int | None) -> set[int]:
        """The values that are made from an input, other than the outcomes of comparisons."""
        run, found = self.q.run, set() if tag is None else {tag}
        tests = {k for k, name in enumerate(run.names) if name in (*_ORDERINGS, "==", "!=")}
        for made, (left, right, symbol) in enumerate(run.nodes[["left", "right", "symbol"]].tolist(), run.first_node):
            if (left in found or right in found) and symbol not in tests:
                found.add(made)
        return found

    @cached_property
    def meetings(self) -> list[tuple[Node, int, float, float]]:
        """Each comparison of the winner with a rival: its node, the rival's tag, and their two values."""
        run = self.q.run
        sides = [np.isin(run.nodes[side], list(self.holders)) for side in ("left", "right")]
        compares = with_symbol(run, *_ORDERINGS, *OPERATORS.keys() - {"+"})
        tags = np.flatnonzero((sides[0] != sides[1]) & compares) + run.first_node
        self.arithmetic.cone(tags)
        nodes = [self.arithmetic.nodes[tag] for tag in tags.tolist()]
        return [(n, n.right, n.a, n.b) if n.left in self.holders else (n, n.left, n.b, n.a) for n in nodes]

    def name(self, tag: int) -> str:
        return name_inputs(self.q.run, [tag])


def wrong_winner(q: Inquiry, among: tuple[Array, str] | None = None) -> Finding | None:
    """`among` has the tags of the inputs whose places the result counts, and `max` or `min`."""
    if (among := among or _rivals_of(q)) is None:
        return None
    contest = _Contest(q, *among)
    return next(filter(None, (cause(contest) for cause in (_start_wins, _tie, _left_behind, _lost))), None)


def _rivals_of(q: Inquiry) -> tuple[Array, str] | None:
    """If known values are the places of the largest or the smallest input in each row: this row, and which it is."""
    expected = q.difference.expected
    for name, tags in q.run.input_tags.items() if expected.dtype.kind in "iu" else ():
        cells = q.run.plan.buffer(name).cells().ravel()
        if len(cells) % len(expected) or not 0 <= expected.min() <= expected.max() < len(cells) // len(expected) > 2:
            continue
        rows = (tags.start + cells).reshape(len(expected), -1)
        values = q.arithmetic.values(rows)
        for operator, best in (("max", values.max(1)), ("min", values.min(1))):
            if (values[np.arange(len(rows)), expected] == best).all():
                return rows[q.k], operator
    return None


def _start_wins(c: _Contest) -> Finding | None:
    q, arithmetic = c.q, c.arithmetic
    for node, rival, own, other in c.meetings:
        if other < own if c.operator == "max" else other > own:
            continue
        while (made := arithmetic.nodes.get(rival)) and arithmetic.holds_input(rival) and other in (made.a, made.b):
            rival = made.left if made.a == other else made.right
        if not arithmetic.holds_input(rival):
            message = say(
                "The value {value} from this line is no input, but {winner}, which is {own}, cannot beat it on {line}.",
                value=shown(other),
                winner=c.name(c.winner),
                own=shown(own),
                line=q.line(node.site),
            )
            return q.finding("wrong-identity", q.at_site(node.tag, arithmetic.site_of(rival)), message, [node.site])
    return None


def _tie(c: _Contest) -> Finding | None:
    if c.named is None or c.arithmetic.values(c.named) != c.arithmetic.values(c.winner):
        return None
    named = c.holders_of(c.named)
    for node, rival, own, other in c.meetings:
        if rival in named and own == other:
            row = c.arithmetic.row(node.tag)
            message = say(
                "Here {winner} meets {named}. Both are {value}, and {who} keeps the wrong one. "
                "Equal values have to be decided by their positions.",
                winner=c.name(c.winner),
                named=c.name(c.named),
                value=shown(own),
                who=c.q.who(row),
            )
            return c.q.finding("wrong-value", row, message)
    return None


def _lost(c: _Contest) -> Finding | None:
    """The best value that the kernel finds has never met the winner."""
    q, plain, buffer = c.q, c.q.plain, c.q.difference.buffer
    traced = {node.site for node, *_ in c.meetings if node.symbol in OPERATORS}
    if c.meetings and c.meetings[-1][0].site not in traced:
        return _stuck(c)
    best = max(provenance.holders(plain, c.named)) if c.named else 0
    if best < plain.first_node or c.winner in provenance.inputs_of(plain, best):
        return None
    tags = plain.final_tags[buffer].copy()
    tags[q.cell] = best
    mismatch = Mismatch(buffer, [q.cell], "", c.rivals)
    run = replace(plain, final_tags={**plain.final_tags, buffer: tags})
    return missed(Evidence(run, mismatch, make_fold(c.operator, np.dtype(np.float32))))


def _stuck(c: _Contest) -> Finding | None:
    """The comparisons are not traced as a maximum, so only the winner's own way is known."""
    q, rows = c.q, [c.arithmetic.row(node.tag) for node, *_ in c.meetings]
    if any(row["item"] in q.stores["item"] for row in rows):
        return None
    message = say(
        "The winner, {winner}, gets as far as {who}, and never reaches the <work-item> that stores the result.",
        winner=c.name(c.winner),
        who=q.who(rows[-1]),
    )
    loop = q.run.launches[rows[-1]["launch"]].loops.get(rows[-1]["site"])
    return q.finding("missed-input", q.at_site(c.meetings[-1][0].tag, loop), message, [rows[-1]["site"]])


def _left_behind(c: _Contest) -> Finding | None:
    """A work-item takes over the winning value, and not its position."""
    q, run, owner = c.q, c.q.run, None
    places = [q.expected, provenance.locate(run, c.winner)[1]]
    copies = run.nodes[with_symbol(run, COPY)]
    writes = run.accesses[run.accesses["kind"] >= Access.WRITE]
    tables = [rows[np.isin(numbers(rows["bits"], rows["type"]), places)] for rows in (copies, writes)]
    last = [node.tag for node, *_ in c.meetings if c.arithmetic.row(node.tag)["item"] in q.stores[:1]["item"]]
    way = [node.tag for node in c.arithmetic.cone(last[-1:]) if node.tag in c.holders]
    takers = {c.arithmetic.row(tag)["item"] for tag in (*way, *last)}
    for node, *_ in c.meetings:
        row = c.arithmetic.row(node.tag)
        if row["item"] not in takers or row["item"] == owner:
            continue
        owner = row["item"]
        if not any(((rows["item"] == owner) & (rows["tick"] > row["tick"])).any() for rows in tables):
            message = say(
                "Here {who} takes the winning value, that of {winner}, but it never takes the position {place} too.",
                who=q.who(row),
                winner=c.name(c.winner),
                place=shown(q.expected),
            )
            return q.finding("wrong-value", row, message)
    return None


def misplaced(q: Inquiry) -> Finding | None:
    """Every value that is stored is one of the known ones, in another cell."""
    run, difference = q.run, q.difference
    buffer = run.plan.buffer(difference.buffer)
    stores = writes_to(run, buffer.name, range(buffer.size))
    values, known = numbers(stores["bits"], stores["type"]), difference.expected.astype(float)
    if (stores["kind"] != Access.WRITE).any() or len(np.unique(values)) < TELLING_VALUES or not difference.wrong[1:]:
        return None
    ordered, share = np.unique(known), 1e-5 if is_float(buffer.dtype) else 0
    nearest = ordered.take(np.searchsorted(ordered, values - share * np.abs(values)), mode="clip")
    is_own = np.isclose(values, q.expected, rtol=share, atol=0)
    cells = stores["offset"] // buffer.dtype.itemsize
    if not np.isclose(values, nearest, rtol=share, atol=0).all() or not is_own.any() or q.cell in cells[is_own]:
        return None
    own = np.flatnonzero(is_own)[np.abs(cells[is_own] - q.cell).argmin()]
    store = stores[own]
    message = say(
        "The values that are stored are right, and their places are not: on {line}, {who} puts {value} into {cell}.",
        line=q.line(store["site"]),
        who=q.who(store),
        value=shown(values[own]),
        cell=name_cells(buffer, [cells[own]]),
    )
    row = _place_from(q, store)
    if row["site"] != store["site"]:
        message += " That place is computed here."
    if cells[own] == q.cell + 1 and not q.k:
        message += " A place is the number of values before it, which is an exclusive scan."
    return q.finding("wrong-value", row, message, [store["site"]])


def _place_from(q: Inquiry, store: Any) -> Any:
    """The assignment of a store's index, if values from memory or from other lanes go into it. Else the store."""
    run, arithmetic = q.run, q.arithmetic
    is_address = (run.nodes["tick"] == store["tick"]) & (run.nodes["item"] == store["item"])
    tags = np.flatnonzero(is_address & with_symbol(run, ADDRESS)) + run.first_node
    reads = run.accesses[(run.accesses["item"] == store["item"]) & (run.accesses["kind"] != Access.WRITE)]
    shared, cone = set(reads["tag"][reads["tag"] >= FIRST_INPUT].tolist()), arithmetic.cone(tags)
    for node in cone:
        if arithmetic.row(node.tag)["item"] != store["item"] or not shared.isdisjoint((node.left, node.right)):
            shared.add(node.tag)
    rows = (arithmetic.row(node.tag) for node in reversed(cone) if node.tag in shared)
    row = next((row for row in rows if run.sites[row["site"]] != run.sites[store["site"]]), store)
    is_named = row is not store and run.names[row["symbol"]] == COPY and row["item"] == store["item"]
    return row if is_named else store
