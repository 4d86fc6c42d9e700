"""Says why a result of a scan lacks an input. Other results hold it, so the search starts from the result."""

from __future__ import annotations

import numpy as np

from lab.analysis import provenance
from lab.analysis.diagnosis.evidence import Evidence
from lab.analysis.diagnosis.unread import GROUPS_SHARE_NOTHING, Fate, load_dropped
from lab.analysis.findings import on_line
from lab.plan import Array
from lab.report import say

_CELLS_TO_COMPARE = 64


def lacking_in_scan(e: Evidence, holders: Array, loads: Array) -> Fate:
    """`holders` has the tags of the values that hold the input, and `loads` the reads of the input itself."""
    if not len(e.result_stores):
        return Fate(loads[:0], "Nothing writes this result.")
    fate = _offset_not_added(e, holders) or _replaced(e, holders) or _groups_apart(e, loads)
    return fate or _other_value_stored(e, holders) or _not_combined(e, holders, loads)


def _offset_not_added(e: Evidence, holders: Array) -> Fate | None:
    """A scan's last launch adds totals to the results, and this result does not get the one that it lacks."""
    writes = e.in_array(e.stores, e.result_stores[0])
    launch = int(writes["launch"][-1])
    loads = e.reads[(e.reads["launch"] == launch) & (e.reads["region"] != writes["region"][0])]
    stores = e.stores[np.isin(e.stores["tag"], holders) & (e.stores["launch"] < launch)]
    stores = stores[np.isin(stores["region"], loads["region"])][::-1]
    latest = stores[np.unique(stores[["region", "offset"]], return_index=True)[1]][:_CELLS_TO_COMPARE]
    totals = [(held, store) for store in latest if set(e.absent) <= (held := e.inputs_of(store["tag"])) <= e.wanted]
    if not totals:
        return None
    held, store = max(totals, key=lambda total: len(total[0]))
    facts = say(
        "Launch {launch} puts the total of {inputs} into {cell}.",
        launch=store["launch"] + 1,
        inputs=e.name(*held),
        cell=e.cell(store),
    )
    loads, write = e.in_array(loads, store), e.result_stores[0]
    if write["launch"] < launch:
        facts += say(" But launch {launch} never updates {cell}.", launch=launch + 1, cell=e.cell(write))
        rule = say("This line's condition or index leaves it out, or the launch has too few <work-items>.")
        return Fate(writes[writes["launch"] == launch], facts, rule, [store["site"]])
    own = e.in_group(loads, write)
    facts += say(" In launch {launch}, <group> {group} ", launch=launch + 1, group=e.group(write))
    facts += say("reads {cells}.", cells=e.cells(own)) if len(own) else "does not read that array."
    if len(e.in_cell(own, store)):
        return Fate(own, facts + " It does not use that total.")
    rule = say("Each <group> needs the total of all <groups> before it.")
    return Fate(own if len(own) else loads, facts, rule, [store["site"]])


def _replaced(e: Evidence, holders: Array) -> Fate | None:
    """The result's cell held just what is missing, until another value took its place."""
    new, *older = e.result_stores
    if not older or older[0]["tag"] not in holders or e.inputs_of(older[0]["tag"]) != set(e.absent):
        return None
    facts = say("{cell} holds just what is missing, until this line overwrites it.", cell=e.cell(new))
    return Fate(e.result_stores, facts, "The new value lacks the old one.", [older[0]["site"]])


def _groups_apart(e: Evidence, loads: Array) -> Fate | None:
    """The result holds all that its own group has read up to its place, and nothing else."""
    write = e.result_stores[0]
    own = set(e.in_group(e.input_reads, write)["tag"].tolist())
    is_apart = own.isdisjoint(e.in_group(e.input_reads, loads[0])["tag"].tolist())
    if write["launch"] != loads["launch"][0] or e.held.keys() != e.wanted & own or not is_apart:
        return None
    later = e.stores[e.stores["launch"] > write["launch"]]
    facts = say(
        "That is in <group> {group}, and this result holds only the inputs of <group> {own}.",
        group=e.group(loads[0]),
        own=e.group(write),
    )
    if len(e.run.launches) > write["launch"] + 1:
        facts += say(" No later launch updates {cell}.", cell=e.cell(write))
        return Fate(e.in_array(later, write), facts, say("So it never gets the totals of earlier <groups>."))
    last = e.in_array(e.stores, write)
    last = last[last["offset"].argmax()]
    if e.inputs_of(last["tag"]) <= set(e.in_group(e.input_reads, last)["tag"].tolist()):
        return Fate(
            loads[:0],
            say("{facts} Nothing carries a <group>'s total on to the next.", facts=facts),
            GROUPS_SHARE_NOTHING,
        )
    return Fate(e.result_stores, facts, say("Other <groups> get the totals before them, and this one does not."))


def _other_value_stored(e: Evidence, holders: Array) -> Fate | None:
    """The work-item has the right value in a local array, as in the other half of a double buffer."""
    write = e.result_stores[0]
    own = e.in_group(e.stores[(e.stores["item"] == write["item"]) & (e.stores["tick"] < write["tick"])], write)
    for store in own[np.isin(own["tag"], holders)][::-1][:1]:
        is_kept = e.in_cell(e.stores[e.stores["tick"] < write["tick"]], store)[-1] == store
        if is_kept and not e.is_global(store) and e.inputs_of(store["tag"]) == e.wanted and len(e.wanted) > 1:
            facts = say(
                "The right value is in {cell}, from {line}.", cell=e.cell(store), line=on_line(e.run, store["site"])
            )
            return Fate(e.result_stores, facts + " This line stores another.", related=[store["site"]])
    return None


def _not_combined(e: Evidence, holders: Array, loads: Array) -> Fate:
    """The line that should have brought the input in is the one that does so for other results."""
    run, write = e.run, e.result_stores[0]
    own = e.in_group(loads[(loads["item"] == write["item"])], write)
    combinations = run.nodes[provenance.useful(run)]
    holding = combinations[np.isin(combinations["left"], holders) | np.isin(combinations["right"], holders)]
    if len(own) and write["item"] not in holding["item"] and e.absent[0] != e.mismatch.own:
        return load_dropped(e, own)
    if len(own := e.nodes[provenance.useful(run)[e.rows]][::-1]):
        facts = "This line makes the result from values that lack it."
        rule = "That may be due to the bounds of the loop." if e.loops_around(own) else ""
        return Fate(own, facts, rule, e.loops_around(own))
    if len(rows := holding if len(holding) else combinations):
        facts = "This line combines values for other results, but never for this one."
        loop = ", or where its loop starts" if e.loops_around(rows) else ""
        return Fate(
            rows, facts, say("That is due to its condition or its index{loop}.", loop=loop), e.loops_around(rows)
        )
    return Fate(e.result_stores, "Nothing combines it with other inputs.")
