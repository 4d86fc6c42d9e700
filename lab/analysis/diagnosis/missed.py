"""Follows an input that a result lacks, to the place where the last value that holds it comes to an end."""

from __future__ import annotations

from typing import Any

import numpy as np

from lab.analysis import provenance
from lab.analysis.diagnosis.evidence import Evidence, moved
from lab.analysis.diagnosis.scans import lacking_in_scan
from lab.analysis.diagnosis.surplus import merges_of
from lab.analysis.diagnosis.unread import (
    Fate,
    group_left_out,
    left_in_group,
    left_in_memory,
    load_dropped,
    never_loaded,
)
from lab.analysis.findings import Finding, on_line, plural, who
from lab.plan import Array
from lab.program.ordering import SyncKind
from lab.report import join, say
from lab.simulator.recording import Access, NodeKind

_STORES_TO_COMPARE = 64


def missed(e: Evidence) -> Finding | None:
    if not e.absent:
        return None
    tag = e.absent[0]
    facts = say("It lacks {count}: {inputs}", count=plural(len(e.absent), "input"), inputs=e.name(*e.absent))
    facts += say(", and repeats {inputs}.", inputs=e.name(*e.twice)) if e.twice else "."
    reads = e.reads_of(tag)
    if not len(reads):
        fate = never_loaded(e, tag)
    elif e.twice and len(e.reads_of(e.twice[0])) == 1 and len(merges := merges_of(e, e.twice[0])):
        fate = Fate(merges, "This line takes one value twice, perhaps in place of another.")
    else:
        holders = e.holders(tag)
        fate = (_follow if e.mismatch.own is None else lacking_in_scan)(e, holders, reads)
        facts += say(" {inputs} is read on {line}.", inputs=e.name(tag), line=on_line(e.run, reads["site"][0]))
    related = [*fate.related, *reads["site"][: min(len(fate.rows), 1)]]
    return e.finding("missed-input", fate.rows, join(" ", [facts, fate.facts]), fate.rule, related)


def _follow(e: Evidence, holders: Array, loads: Array) -> Fate:
    run = e.run
    stores, reads = (rows[np.isin(rows["tag"], holders)] for rows in (e.stores, e.reads))
    if len(np.unique(loads["item"])) == 1 and (fate := group_left_out(e, loads[0])):
        return fate
    tags = holders[holders >= run.first_node]
    made = run.nodes[tags - run.first_node]
    if len(made) and (not len(stores) or made["tick"][-1] > stores["tick"][-1]):
        if made["kind"][-1] == NodeKind.RETRY:
            return _swap_given_up(e, made[-1])
        return _part_stored(e, tags[made["tick"] == made["tick"][-1]]) or _dropped(e, made[::-1])
    if not len(stores):
        return load_dropped(e, loads)
    last = stores[-1]
    if fate := _part_stored(e, [last["tag"]], e.cell(last)):
        return fate
    later = e.in_cell(e.stores[e.stores["tick"] >= last["tick"]], last)
    later = later[np.flatnonzero(later == last)[-1] + 1 :]
    if len(later) and (fate := _overwritten(e, last, later)):
        return fate
    if len(taken := e.in_cell(reads[reads["tick"] > last["tick"]], last)):
        return load_dropped(e, taken[::-1])
    return left_in_memory(e, last) if e.is_global(last) else left_in_group(e, last)


def _swap_given_up(e: Evidence, node: Any) -> Fate:
    failed = e.in_group(e.run.accesses[e.run.accesses["kind"] == Access.FAILED_SWAP], node)
    failed = failed[failed["item"] == node["item"]][::-1]
    subject = who(e.run, node["launch"], node["item"])
    facts = say("This compare-and-swap fails for {subject}, which does not try again.", subject=subject)
    rule = "It has succeeded only if it returns the value that it was given to compare with."
    return Fate(failed, facts, rule, e.loops_around(failed))


def _part_stored(e: Evidence, tags: Any, cell: str | None = None) -> Fate | None:
    """The lost value was complete, and a part of it was passed on in its place."""
    run = e.run
    tags = [int(tag) for tag in tags if tag >= run.first_node][:_STORES_TO_COMPARE]
    if not tags:
        return None
    tag, counts = max(((tag, provenance.inputs_of(run, tag)) for tag in tags), key=lambda pair: len(pair[1]))
    node = run.nodes[tag - run.first_node]
    if not counts.keys() <= e.wanted or (len(set(counts.values())) > 1 and not e.fold.idempotent):
        return None
    stores = e.in_group(e.stores[e.stores["tick"] > node["tick"]], node)
    stores = stores[(stores["region"] < len(run.plan.buffers)) | np.isin(stores["tag"], e.carried(stores)["tag"])]
    stores = stores[:_STORES_TO_COMPARE]
    for k, store in enumerate(stores):
        stored = int(store["tag"])
        if store["kind"] == Access.ATOMIC and stored >= run.first_node:
            update = run.nodes[stored - run.first_node]
            stored = int(update["right"]) if update["tick"] == store["tick"] else stored
        if set() < (part := e.inputs_of(stored)) < counts.keys():
            owner, storer = (who(run, row["launch"], row["item"], group_known=True) for row in (node, store))
            facts = say(
                "On {line}, {owner} combines {inputs}{into}, but here {storer} stores a value that holds only "
                "{count:,}.",
                line=on_line(run, node["site"]),
                owner=owner,
                inputs=plural(len(counts), "input"),
                into=f" into {cell}" if cell else "",
                storer=storer,
                count=len(part),
            )
            if cell:
                rule = say("The whole is in {cell}.", cell=cell)
            elif node["item"] != store["item"]:
                rule = say("Only {owner} has the whole.", owner=owner)
            else:
                rule = "What a function combines into an argument is lost, since an argument is only a copy."
            return Fate(stores[k:], facts, rule, [node["site"]])
    return None


def _dropped(e: Evidence, made: Array) -> Fate:
    """The last value that holds the input is never stored."""
    run, node = e.run, made[0]
    size, width = run.launches[node["launch"]].group_size, run.launches[node["launch"]].warp_width
    subject, loops = who(run, node["launch"], node["item"]), e.loops_around(made)
    facts = say("The value that {subject} makes of it here goes no further.", subject=subject)
    if not len(e.result_stores):
        facts += say(
            " No <work-item> ever writes {buffer}[{cell}].", buffer=e.mismatch.buffer, cell=e.mismatch.cells[0]
        )
        return Fate(made, facts)
    passed_on = e.in_group(e.carried(e.stores), node)
    if not len(passed_on):
        return group_left_out(e, node) or Fate(made, facts)
    syncs = run.syncs[np.isin(run.syncs["kind"], (SyncKind.SHUFFLE, SyncKind.COLLECTIVE))]
    if not len(syncs := e.in_group(syncs[syncs["tick"] <= node["tick"]], node)):
        return Fate(made, facts, related=loops)
    warp = node["item"] % size // width
    own = passed_on[(passed_on["item"] % size // width == warp) & (passed_on["tick"] > node["tick"])]
    if not len(own):
        later = passed_on[passed_on["tick"] > node["tick"]]
        facts += say(" No lane of its <sub-group>, number {warp}, stores what the <sub-group> has combined.", warp=warp)
        rule = say(
            "A <sub-group> has {width} lanes, and the <group> has {size}. It needs the results of all <sub-groups>.",
            width=width,
            size=size,
        )
        return Fate(later if len(later) else made, facts, rule, [node["site"]])
    in_loop = loops and e.loop_around(syncs[-1]) == loops[0]
    turns = run.syncs[(run.syncs["launch"] == node["launch"]) & (run.syncs["site"] == syncs["site"][-1])]
    count = int(np.count_nonzero(turns["item"] == node["item"] - node["item"] % size % width))
    if in_loop and 2**count < width:
        shuffles = plural(count, "shuffle")
        facts += say(" With {shuffles}, this loop gathers only {lanes} lanes.", shuffles=shuffles, lanes=2**count)
        warps = plural(-(-size // width), say("<sub-group>"))
        rule = say("More lanes hold values: the <group> has {warps} of {width} lanes.", warps=warps, width=width)
    else:
        facts += say(" The shuffles have not yet gathered all {width} lanes of the <sub-group>.", width=width)
        rule = say("That takes each power of two from 1 to half the warp width, which is {half} here.", half=width // 2)
    return Fate(moved(made, loops[0]) if in_loop else made, facts, rule, [node["site"]])


def _overwritten(e: Evidence, last: Any, later: Array) -> Fate | None:
    """An overwrite is only at fault if its line loses every value. Otherwise the cell should have been read before."""
    write = later[0]
    beside = e.in_array(e.stores[e.stores["tick"] == write["tick"]], write)
    before = e.in_array(e.stores[e.stores["tick"] < write["tick"]], write)[::-1]
    before = before[np.unique(before["offset"], return_index=True)[1]]
    if len(beside) > 1 and len(e.carried(before[np.isin(before["offset"], beside["offset"])])):
        return None
    facts = say("It gets as far as {cell}, which this line overwrites", cell=e.cell(last))
    facts += say(" in launch {launch}.", launch=write["launch"] + 1) if write["launch"] != last["launch"] else "."
    if e.inputs_of(write["tag"]):
        return Fate(later, facts, "The new value lacks the old one.")
    if write["launch"] != last["launch"]:
        return Fate(
            later,
            facts,
            say(
                "Launch {launch} comes after launch {earlier}, and undoes its work.",
                launch=write["launch"] + 1,
                earlier=last["launch"] + 1,
            ),
        )
    return Fate(
        later,
        facts + " The new value holds no input.",
    )
