"""Causes of a result that holds too much: an input twice, or inputs that are not its own."""

from __future__ import annotations

from typing import Any

import numpy as np

from lab.analysis import provenance
from lab.analysis.diagnosis.evidence import Evidence
from lab.analysis.findings import Finding, on_line, plural, who
from lab.analysis.outputs import padding_tags
from lab.plan import Array
from lab.program.ordering import SyncKind
from lab.report import join, say
from lab.simulator.recording import Access


def root_not_cleared(e: Evidence) -> Finding | None:
    """The first result of an exclusive scan holds a total, which a down-sweep has handed on from cell to cell."""
    if e.mismatch.own is None or e.wanted or e.tags[0] < e.run.first_node:
        return None
    stores = e.stores[e.stores["tag"] == e.tags[0]]
    stores = e.in_array(stores, stores[0])
    if len(stores) <= 2 or (np.diff(stores["offset"]) >= 0).any():
        return None
    root = e.cell(stores[0])
    facts = say(
        "It holds the total that {line} leaves in {root}, which this line hands down.",
        line=on_line(e.run, stores["site"][0]),
        root=root,
    )
    rule = say("A down-sweep has to start with the identity in {root}, the root of the tree.", root=root)
    return e.finding("wrong-value", stores[1:], facts, rule, stores["site"][:1])


def shifted(e: Evidence) -> Finding | None:
    """An inclusive scan in place of an exclusive one, or the reverse."""
    own = e.mismatch.own
    if own is None or e.absent + e.foreign != [own]:
        return None
    reads = e.reads_of(own)["site"][:1]
    if e.foreign:
        facts = say("It takes {inputs}, its own input, as an inclusive scan does.", inputs=e.name(own))
        return e.finding("wrong-value", e.result_stores, facts, "An exclusive scan ends one place earlier.", reads)
    if len(e.wanted) > 1 or not len(reads):
        return None
    facts = say("It lacks {inputs}, its own input, as an exclusive scan does.", inputs=e.name(own))
    return e.finding("missed-input", e.result_stores, facts, "", reads)


def strangers(e: Evidence) -> Finding | None:
    if not e.foreign:
        return None
    is_padding = padding_tags(e.run)
    padding = [tag for tag in e.foreign if tag in is_padding]
    others = [tag for tag in e.foreign if tag not in is_padding]
    parts = [say("takes {inputs}, which it should not hold", inputs=e.name(*others))] if others else []
    if padding:
        parts.append(say("takes the padding at {inputs}", inputs=e.name(*padding)))
    if e.absent:
        parts.append(say("lacks {inputs}", inputs=e.name(*e.absent)))
    if e.mismatch.own is not None and not e.absent and not padding:
        rule = "A result takes only the totals of the parts before its own, and the first part takes none."
        if len(e.run.launches) == e.run.launches[0].groups == 1:
            rule = "A result must take nothing from later places."
        made = e.result_stores if len(others) > len(e.wanted) else e.nodes[::-1]
        return e.finding("wrong-value", made, say("It {part}.", part=parts[0]), rule, e.nodes["site"].tolist())
    if len(others) == len(e.absent) == len(e.wanted) > 1:
        facts = say("It holds {inputs} instead of {wanted}.", inputs=e.name(*others), wanted=e.name(*e.absent))
        rule = "That may be another output's result, if the index of this store or that of the load is wrong."
        return e.finding("wrong-value", e.result_stores, facts, rule, e.reads_of(others[0])["site"])
    rule = "The index on this line does not fit how the array is laid out, or what the output should cover."
    kind = "wrong-value" if others or e.absent else "wrong-identity"
    return e.finding(kind, e.reads_of(e.foreign[0]), say("It {parts}.", parts=join("; it ", parts)), rule)


def left_over(e: Evidence) -> Finding | None:
    """A launch takes up a value from global memory that an earlier launch has left there, and that is done with."""
    if len(e.run.launches) == 1 or not (e.twice or e.foreign) or (e.mismatch.own is not None and not e.twice):
        return None
    tag = (e.twice or e.foreign)[0]
    holders = provenance.holders(e.run, tag, e.maps)
    launch = int(merges_of(e, tag)["launch"].min(initial=len(e.run.launches) - 1))
    stores = e.carried(e.stores[np.isin(e.stores["tag"], list(holders)) & (e.stores["launch"] < launch)])
    accesses = e.run.accesses[e.run.accesses["launch"] == launch]
    taken = []
    for store in stores[stores["region"] < len(e.run.plan.buffers)]:
        history, uses = e.in_cell(e.stores[e.stores["launch"] < launch], store), e.in_cell(accesses, store)
        if history[-1] == store and len(uses) and uses["kind"][0] != Access.WRITE:
            taken.append((store, uses))
    loads = e.reads_of(tag)
    is_read_again = launch in loads["launch"]
    for store, uses in taken:
        is_only_one_in_array = sum(other["region"] == store["region"] for other, _ in taken) == 1
        accumulates = (uses["kind"] >= Access.WRITE).any() and is_only_one_in_array
        is_other_buffer = store["region"] not in loads["region"] and (is_read_again or len(taken) > 1)
        is_surplus = is_other_buffer if e.twice else uses["kind"][0] == Access.ATOMIC or len(taken) == 1
        if accumulates and is_surplus and (e.mismatch.own is None or is_read_again):
            return _not_cleared(e, store, uses)
    if e.twice and e.mismatch.own is None and taken:
        return _stale(e, taken, loads[loads["launch"] == launch])
    return None


def _surplus(e: Evidence) -> str:
    if e.twice:
        return say(
            "It holds {count} more than once: {inputs}.",
            count=plural(len(e.twice), "input"),
            inputs=e.name(*e.twice),
        )
    return say("It takes {inputs}, which it should not hold.", inputs=e.name(*e.foreign))


def _not_cleared(e: Evidence, store: Any, uses: Array) -> Finding:
    cell, earlier, launch = e.cell(store), store["launch"] + 1, uses["launch"][0] + 1
    what = "sum" if e.operator == "sum" else "result"
    facts = say(
        "{surplus} {cell} still holds the {what} of an earlier launch, number {earlier}, when launch {launch} "
        "combines more into it on this line.",
        surplus=_surplus(e),
        cell=cell,
        what=what,
        earlier=earlier,
        launch=launch,
    )
    rule = say("Nothing clears {cell} before launch {launch}.", cell=cell, launch=launch)
    return e.finding("repeated-input" if e.twice else "wrong-value", uses, facts, rule)


def _stale(e: Evidence, taken: list[tuple[Any, Array]], loads: Array) -> Finding | None:
    """One launch reads both a partial result and a value that went into it."""
    newest, uses = taken[-1]
    launch = uses["launch"][0] + 1
    if len(loads):
        rows, age = loads, "an input"
    elif taken[0][0]["launch"] < newest["launch"]:
        rows, age = taken[0][1], say("a value from launch {launch}", launch=taken[0][0]["launch"] + 1)
    else:
        return None
    facts = say(
        "{surplus} On this line, launch {launch} reads {cell}. That is {age}, which launch {writer} has "
        "already combined into {newest_cell}.",
        surplus=_surplus(e),
        launch=launch,
        cell=e.cell(rows[0]),
        age=age,
        writer=newest["launch"] + 1,
        newest_cell=e.cell(newest),
    )
    rule = say(
        "Launch {launch} should read only what launch {writer} wrote.",
        launch=launch,
        writer=newest["launch"] + 1,
    )
    return e.finding("repeated-input", rows, facts, rule)


def merges_of(e: Evidence, tag: int) -> Array:
    """The combinations whose result holds an input more than once."""
    holders = provenance.holders(e.run, tag, e.maps)
    merges: Array = e.nodes[np.array([holders[e.run.first_node + row] > 1 for row in e.rows], bool)]
    return merges


def overlap(e: Evidence) -> Finding | None:
    """Tiles that overlap also end early. So the last inputs that nobody reads only follow from the repeats."""
    loads = e.reads[(e.reads["tag"] < e.run.first_node) & (e.reads["region"] < len(e.run.plan.buffers))]
    if not len(e.absent) == len(e.twice) > 0 or min(e.absent) <= loads["tag"].max(initial=0):
        return None
    readers = loads[loads["tag"] == min(e.twice)]
    groups = {
        (launch, item // e.run.launches[launch].group_size) for launch, item in readers[["launch", "item"]].tolist()
    }
    return repeated(e) if len(groups) > 1 else None


def repeated(e: Evidence) -> Finding | None:
    if not e.twice:
        return None
    tag, facts = e.twice[0], _surplus(e)
    merges = merges_of(e, tag)
    if not len(merges):
        return _in_two_results(e, tag)
    merge = merges[0]
    fork = _last_in_common(e, merge, tag)
    if found := _stored_twice(e, fork) or _read_twice(e, fork, merge):
        return found
    shuffles = e.in_group(e.run.syncs[e.run.syncs["kind"] == SyncKind.SHUFFLE], merge)
    if merge["left"] == merge["right"] and len(shuffles := shuffles[shuffles["tick"] < merge["tick"]]):
        facts += say(
            " Here {who} combines a value with itself, after the shuffle on {line}.",
            who=who(e.run, merge["launch"], merge["item"]),
            line=on_line(e.run, shuffles["site"][-1]),
        )
        rule = "A lane that has no partner at that distance gets its own value back."
        return e.finding("repeated-input", merges, facts, rule, shuffles["site"][-1:])
    facts += say(" Both operands here already hold {inputs}.", inputs=e.name(tag))
    rule = ""
    if e.mismatch.own is not None and merge["launch"]:
        rule = say("A <group> needs the total of the <groups> before it, without its own.")
    operands = np.array([merge["left"], merge["right"]]) - e.run.first_node
    makers = e.run.nodes[operands[operands >= 0]]
    related = [*e.loops_around(merges), *makers["site"], *e.loops_around(makers)]
    return e.finding("repeated-input", merges, facts, rule, related)


def _in_two_results(e: Evidence, tag: int) -> Finding:
    """The partial results that the host is to combine overlap."""
    fork = _last_in_common(e, None, tag)
    found = _read_twice(e, fork, None)
    facts = say(
        "{surplus} More than one of the partial results holds {inputs}.", surplus=_surplus(e), inputs=e.name(tag)
    )
    return found or e.finding("repeated-input", e.result_stores, facts)


def _last_in_common(e: Evidence, merge: Any, tag: int) -> int:
    """The latest value that holds the input and is used twice, on the way to this merge or else to the result."""
    holders = provenance.holders(e.run, tag, e.maps)
    ends = e.tags.tolist() if merge is None else [int(merge["left"]), int(merge["right"])]
    rows = [row for row in provenance.cone(e.run, ends).tolist() if row not in e.maps]
    uses = [*ends, *(side[row] for side in provenance.operands(e.run) for row in rows)]
    tags, counts = np.unique([used for used in uses if used in holders], return_counts=True)
    return int(tags[counts > 1].max(initial=tag))


def _read_twice(e: Evidence, fork: int, merge: Any) -> Finding | None:
    """The value is loaded from global memory more than once, by one launch."""
    reads = e.reads[(e.reads["tag"] == fork) & (e.reads["region"] < len(e.run.plan.buffers))]
    if e.mismatch.own is not None and merge is not None:  # In a scan, other results need the value too.
        reads = reads[(reads["item"] == merge["item"]) & (reads["launch"] == merge["launch"])]
    if len(reads) < 2:
        return None
    reads = e.in_cell(reads if merge is None else reads[reads["tick"] <= merge["tick"]], reads[0])
    if len(reads) < 2:
        return None
    if len(launches := np.unique(reads["launch"])) > 1:
        facts = say(
            "{surplus} Both launch {launch} and launch {second} read {cell}.",
            surplus=_surplus(e),
            launch=launches[0] + 1,
            second=launches[1] + 1,
            cell=e.cell(reads[0]),
        )
        rule = "The parts of the array that they are given overlap."
        return e.finding("repeated-input", reads[reads["launch"] == launches[1]], facts, rule)
    facts = say("{surplus} {cell} is read {count} times", surplus=_surplus(e), cell=e.cell(reads[0]), count=len(reads))
    facts += say(" in launch {launch}.", launch=launches[0] + 1) if len(e.run.launches) > 1 else "."
    loops = e.loops_around(reads[1:])
    rule = say(
        "Each input needs just one reader, which depends on {what} here.",
        what="the bounds and the stride" if loops else "the index",
    )
    return e.finding("repeated-input", reads[1:], facts, rule, [*reads["site"].tolist(), *loops])


def _stored_twice(e: Evidence, fork: int) -> Finding | None:
    """Several work-items have the same value, as after a collective, and more than one passes it on."""
    if fork < e.run.first_node or e.mismatch.own is not None:
        return None
    stores = e.stores[(e.stores["tag"] == fork) & (e.stores["kind"] == Access.WRITE)]
    if len(stores) < 2:
        stores = e.nodes[(e.nodes["right"] == fork) & np.isin(e.nodes["tick"], _atomic_ticks(e))]
    stores = stores[stores["site"] == stores["site"][:1]] if len(stores) else stores
    if len(np.unique(stores["item"])) < 2:
        return None
    run, record = e.run, e.run.launches[stores["launch"][0]]
    first, second = (who(run, row["launch"], row["item"], group_known=True) for row in stores[:2])
    facts = say(
        "{surplus} Here {first} and {second} both pass on the same partial result.",
        surplus=_surplus(e),
        first=first,
        second=second,
    )
    warps = stores["item"] % record.group_size // record.warp_width
    if warps.min() < warps.max() or not (run.syncs["kind"] >= SyncKind.SHUFFLE).any():
        return e.finding("repeated-input", stores, facts, say("Only one <work-item> of the <group> should do so."))
    facts += say(" They are in one <sub-group>, which has {warp_width} lanes.", warp_width=record.warp_width)
    rule = "Only one of its lanes should do so, and the warp width differs from device to device."
    return e.finding("repeated-input", stores, facts, rule)


def _atomic_ticks(e: Evidence) -> Array:
    ticks: Array = e.stores["tick"][e.stores["kind"] == Access.ATOMIC]
    return ticks
