"""Causes in how the inputs are combined: the wrong operator, the wrong order, or one that is not associative."""

from __future__ import annotations

import numpy as np

from lab.analysis import provenance
from lab.analysis.diagnosis.evidence import Evidence
from lab.analysis.findings import Finding, on_line
from lab.plan import Array
from lab.problem.reference import UFUNCS
from lab.report import say
from lab.simulator.recording import FIRST_INPUT, NodeKind, number, numbers

_NOT_ASSOCIATIVE = "is not associative, so its result depends on how a parallel kernel groups the inputs"


def grouping(e: Evidence) -> Finding | None:
    """Arithmetic that is meant once for each input, or once for the total, is applied to partial results too."""
    if e.operator is None:
        return None
    run = e.run
    if not e.fold.mapped and any(weight < 0 for weight in e.held.values()):
        subtractions = e.nodes[e.with_symbol(e.nodes, "-") & provenance.useful(run)[e.rows]]
        facts = say("This line subtracts inputs. Subtraction {not_associative}.", not_associative=_NOT_ASSOCIATIVE)
        return e.finding("wrong-value", subtractions, facts) if len(subtractions) else None
    others = ~e.is_own & (e.nodes["kind"] != NodeKind.LOSS)
    own_lines = {run.sites[site] for site in np.unique(e.nodes["site"][e.is_own & provenance.useful(run)[e.rows]])}
    for line in dict.fromkeys(run.sites[site] for site in np.unique(e.nodes["site"][others])):
        here = others & np.isin(e.nodes["site"], [site for site, other in enumerate(run.sites) if other == line])
        _, most, again = _passages(e, here)
        symbol = run.names[e.nodes["symbol"][here][0]]
        fewest = _passages(e, others & e.with_symbol(e.nodes, symbol))[0]  # Another line may do it for the rest.
        if len(again) and again["launch"][0] > e.nodes["launch"][here][0] and (e.fold.mapped or e.maps):
            facts = say(
                "Launch {launch} applies this line's {symbol} to partial results, whose inputs have been through it "
                "in launch {earlier}.",
                launch=again["launch"][0] + 1,
                symbol=symbol,
                earlier=e.nodes["launch"][here][0] + 1,
            )
            return e.finding("wrong-value", again, facts, "Later launches should only combine.")
        if line in own_lines and (most > 1 or fewest < most):
            facts = say(
                "The operator on {line} {not_associative}: its {symbol} is applied to partial results, and not once "
                "to each input.",
                line=on_line(run, e.nodes["site"][here][0]),
                not_associative=_NOT_ASSOCIATIVE,
                symbol=symbol,
            )
            rule = say(
                "The steps need the plain {operator}. The rest of the arithmetic applies once: to each input "
                "as it is loaded, or to the total at the end.",
                operator=e.operator,
            )
            return e.finding("wrong-value", again if len(again) else e.nodes[here][::-1], facts, rule)
    return None


def _passages(e: Evidence, marked: Array) -> tuple[int, int, Array]:
    """How seldom and how often an input passes the marked nodes, and those that an input passes a second time.

    Marked nodes that follow one another directly, as in `x * x * x`, count as one.
    """
    (left, right), first = provenance.operands(e.run), e.run.first_node
    counts: dict[int, tuple[int, int]] = {}
    direct: dict[int, int] = {}
    again = np.zeros(len(e.rows), bool)
    for k, (row, is_marked, step) in enumerate(
        zip(e.rows.tolist(), marked.tolist(), e.nodes["step"].tolist(), strict=True)
    ):
        sides = [
            [count + (is_marked and direct.get(tag) != step) for count in counts.get(tag, (0, 0))]
            for tag in (left[row], right[row])
            if tag >= FIRST_INPUT
        ] or [[0, 0]]
        counts[first + row] = min(side[0] for side in sides), max(side[1] for side in sides)
        if is_marked:
            direct[first + row] = step
            again[k] = counts[first + row][1] > 1
    ends = [counts.get(tag, (0, 0)) for tag in e.tags.tolist() if tag >= FIRST_INPUT]
    return min(end[0] for end in ends), max(end[1] for end in ends), e.nodes[again]


def operator(e: Evidence) -> Finding | None:
    if e.operator is None:
        return None
    is_map = np.isin(e.rows, list(e.maps))
    others = ~e.is_own & provenance.useful(e.run)[e.rows]
    if e.fold.mapped:  # A map may take one cell of each of several inputs.
        others &= ~is_map & (len(e.run.input_tags) == 1)
    if not others.any():
        return None
    symbol = e.run.names[e.nodes["symbol"][others][0]]
    what = (
        say("applies {symbol} to a value and itself", symbol=symbol)
        if is_map[others][0]
        else say("combines inputs with {symbol}", symbol=symbol)
    )
    return e.finding(
        "wrong-value",
        e.nodes[others],
        say("This line {what}, but the operator is {operator}.", what=what, operator=e.operator),
    )


def wrong_combination(e: Evidence) -> Finding | None:
    """A function named `combine` is traced as a whole, so its results are compared with the operator's."""
    nodes = e.nodes[e.with_symbol(e.nodes, "combine")]
    if e.operator not in ("sum", "prod", "min", "max") or e.fold.value_dtype.names or not len(nodes):
        return None
    columns = [(nodes[f"{side}bits"], nodes[f"{side}type"]) for side in ("left_", "right_", "")]
    left, right, result = (numbers(*column) for column in columns)
    with np.errstate(all="ignore"):
        wanted = UFUNCS[e.operator](left, right)
        differs = ~np.isclose(result, wanted, rtol=1e-3, atol=0) & (np.abs(wanted) < 2**15)
    for k in np.flatnonzero(differs)[:1]:
        a, b, got = (number(bits[k], types[k]) for bits, types in columns)
        facts = say(
            "The function that this line calls makes {got!s} of {a!s} and {b!s}, which is not their {operator}.",
            got=got,
            a=a,
            b=b,
            operator=e.operator,
        )
        rule = "It must be associative, so a map belongs where each input is loaded, and not in this function."
        return e.finding("wrong-value", nodes[k:], facts, rule)
    return None


def order(e: Evidence) -> Finding | None:
    if e.fold.commutative or e.operator is not None:
        return None
    spans = {int(tag): (place, place) for place, tag in enumerate(e.mismatch.wanted)}
    left, right = provenance.operands(e.run)
    for row in e.rows.tolist():
        sides = [spans[tag] for tag in (left[row], right[row]) if tag in spans]
        if len(sides) == 2 and sides[0][1] + 1 != sides[1][0] and row not in e.maps:
            a, b = (e.name(e.mismatch.wanted[place]) for place in (sides[0][1], sides[1][0]))
            facts = say("This line puts {b} straight after {a}, and the operator is not commutative.", b=b, a=a)
            rule = "Only neighbours may be combined, with the earlier one on the left."
            return e.finding("wrong-value", e.run.nodes[row : row + 1], facts, rule)
        if sides:
            spans[e.run.first_node + row] = sides[0][0], sides[-1][1]
    return None
