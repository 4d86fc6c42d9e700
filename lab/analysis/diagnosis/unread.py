"""Says why nobody reads a cell: an input, the partial result of an earlier launch, or a slot of a tree."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from lab.analysis import provenance
from lab.analysis.diagnosis.evidence import Evidence, moved
from lab.analysis.findings import listing, on_line, plural, who
from lab.plan import Array
from lab.program.ordering import SyncKind
from lab.report import capitalised, join, say
from lab.simulator.recording import FIRST_INPUT, Access

GROUPS_SHARE_NOTHING = say(
    "<Groups> share nothing by themselves. Their totals meet only in a later launch, or through atomics."
)
_ONE_OVER = "Pairs of an odd number of values leave one over, so (count + 1) / 2 values go on."
_PASSED_OVER = "The index, the bounds or the stride of this load pass over it."


class Fate(NamedTuple):
    """What became of a missed input. The first of `rows` is the place at fault, and `related` lists sites."""

    rows: Array
    facts: str
    rule: str = ""
    related: Sequence[int] = ()


class _LoopFault(NamedTuple):
    facts: str
    rule: str
    rounds_down: bool = False
    """The line that halves the count is at fault."""


def never_loaded(e: Evidence, tag: int) -> Fate:
    name, index = provenance.locate(e.run, tag)
    reads = e.input_reads[[e.run.regions[region].name == name for region in e.input_reads["region"]]]
    if not len(reads):
        return Fate(
            e.result_stores,
            say("Nobody reads the array `{name}` at all.", name=name),
        )
    return _beyond_loads(e, reads, index, say("Nobody reads {inputs}.", inputs=e.name(tag)))


def _beyond_loads(e: Evidence, reads: Array, index: int, facts: str) -> Fate:
    """`reads` go to one global array, and none of them to the cell at `index`."""
    size = e.run.regions[reads["region"][0]].dtype.itemsize
    nearest = reads[np.argsort(np.abs(reads["offset"] // size - index), kind="stable")[:1]]
    reads = reads[reads["launch"] == nearest["launch"][0]]
    record, indices, loops = e.run.launches[nearest["launch"][0]], e.indices(reads), e.loops_around(nearest)
    items = record.groups * record.group_size
    is_shared = len(np.unique(e.in_cell(reads, reads[0])["item"] // record.group_size)) == record.groups
    if is_shared and record.groups > 1 and len(e.indices(e.in_group(reads, reads[0]))) == len(indices):
        facts += say(" Every <group> reads the same cells, starting with {cell}.", cell=e.cell(reads[0]))
        return Fate(nearest, facts, say("Unlike the <global id>, this index does not depend on the <group>."), loops)
    if indices[-1] + 1 != len(indices):
        return Fate(nearest, facts, _PASSED_OVER, loops)
    facts += say(" The loads reach only {cells}.", cells=e.cells(reads))
    shares = np.unique(reads["item"], return_counts=True)[1]
    if not loops and len(shares) == items and shares.min() == shares.max() and len(indices) == len(reads):
        facts += say(
            " The launch has {items}, and each takes {values}.",
            items=plural(items, say("<work-item>")),
            values=plural(int(shares[0]), "value"),
        )
        return Fate(nearest, facts, say("With no loop, it can take no more."))
    return Fate(nearest, facts, "The bound of this load ends there, or the count that the kernel is given.", loops)


def load_dropped(e: Evidence, loads: Array) -> Fate:
    load, loops = loads[0], e.loops_around(loads)
    facts = say(
        "{who} reads {cell} here, and never uses it.",
        who=capitalised(who(e.run, load["launch"], load["item"])),
        cell=e.cell(load),
    )
    own = e.in_group(e.reads[(e.reads["site"] == load["site"]) & (e.reads["item"] == load["item"])], load)
    if loops and len(own) > 1 and own[-1] != load and len(e.carried(own)) <= 1:
        rule = "Each turn of the loop replaces the value of the turn before."
        return Fate(loads, facts, rule, loops)
    shuffles = e.in_group(e.run.syncs[e.run.syncs["kind"] == SyncKind.SHUFFLE], load)
    shuffles = shuffles[shuffles["tick"] > load["tick"]]
    if len(shuffles) and not _combines_after(e, shuffles[0]):
        rule = "A shuffle only fetches another lane's value, and combines nothing."
        return Fate(shuffles, "No line combines the values that this shuffle moves.", rule, [load["site"]])
    return Fate(loads, facts, related=loops)


def _combines_after(e: Evidence, row: Any) -> bool:
    """Whether the group goes on to combine any values, other than by an atomic."""
    nodes = e.in_group(e.run.nodes[e.run.nodes["tick"] > row["tick"]], row)
    return not np.isin(nodes["tick"], e.stores["tick"][e.stores["kind"] == Access.ATOMIC]).all()


def left_in_memory(e: Evidence, store: Any) -> Fate:
    """The value lies in global memory."""
    run, cell, launch = e.run, e.cell(store), int(store["launch"])
    region, facts = run.regions[store["region"]], say("It gets as far as {cell}", cell=e.cell(store))
    reads = e.in_array(e.reads, store)
    later = reads[reads["launch"] > launch]
    if len(useful := e.carried(later)):
        reader = useful["launch"][0]
        facts += say(
            ", in launch {launch}. Launch {reader} never reads {cell}.", launch=launch + 1, reader=reader + 1, cell=cell
        )
        return _beyond_loads(e, later[later["launch"] == reader], store["offset"] // region.dtype.itemsize, facts)
    last = int(e.result_stores["launch"][0]) if len(e.result_stores) else launch
    if last > launch:
        return _other_buffer_read(e, store, last)
    if len(early := e.in_cell(reads[reads["launch"] < launch], store)) and last < launch:
        facts += say(
            " in launch {launch}, but launch {reader} has read that cell before.",
            launch=launch + 1,
            reader=early["launch"][0] + 1,
        )
        return Fate(early[:0], facts, "So the launches may be in the wrong order.", early["site"][:1].tolist())
    combines = e.in_group(e.nodes, store)
    if len(e.carried(reads[(reads["launch"] == launch) & (reads["tick"] > store["tick"])])) and len(combines):
        return left_in_group(e, store)
    if run.launches[launch].groups == 1:
        facts += say(
            ", and nothing carries it on to {buffer}[{cell}].", buffer=e.mismatch.buffer, cell=e.mismatch.cells[0]
        )
        return Fate(np.array([store]), facts)
    facts += say(", the result of <group> {group}.", group=e.group(store))
    others = e.carried(reads[reads["launch"] == launch])
    if len(others := others[others["item"] // run.launches[launch].group_size != e.group(store)]):
        facts += say(" This line reads only {cells}.", cells=e.cells(others))
        return Fate(others, facts, say("It has to reach the result of every <group>."), e.loops_around(others))
    return Fate(reads[:0], facts + " Nothing carries it on.", GROUPS_SHARE_NOTHING)


def _other_buffer_read(e: Evidence, store: Any, launch: int) -> Fate:
    """The launch that writes the result takes nothing from the buffer that holds the value."""
    run, name = e.run, e.run.regions[store["region"]].name
    facts = say("It gets as far as {cell}, in launch {launch}.", cell=e.cell(store), launch=store["launch"] + 1)
    facts += say(" Launch {launch} never reads {cell}", launch=launch + 1, cell=e.cell(store))
    loads = e.reads[(e.reads["launch"] == launch) & (e.reads["region"] < len(run.plan.buffers))]
    facts += (
        say(
            ": on {line} it reads {cells}.",
            line=on_line(run, loads["site"][0]),
            cells=e.cells(e.in_array(loads, loads[0])),
        )
        if len(loads)
        else "."
    )
    given = [argument for argument in run.plan.launches[launch].args if isinstance(argument, str)]
    if name in given:
        return Fate(
            loads if len(loads) else e.result_stores,
            facts,
            say("That launch is given {name}, as another parameter.", name=name),
        )
    rule = say("That launch is given {given}, but not {name}.", given=listing(given), name=name)
    return Fate(loads[:0], facts, rule, loads["site"][:1])


def group_left_out(e: Evidence, row: Any) -> Fate | None:
    """Other groups store their results, and this one passes nothing on."""
    stores = e.result_stores[e.result_stores["launch"] == row["launch"]]
    in_global_memory = [k for k, region in enumerate(e.run.regions) if region.space == "global"]
    own = e.in_group(e.stores[np.isin(e.stores["region"], in_global_memory)], row)
    if not len(stores) or len(e.in_group(stores, row)) or np.isin(own["region"], e.reads["region"]).any():
        return None
    group, size = e.group(row), e.run.launches[row["launch"]].group_size
    facts = say("Other <groups> store their result here, but no <work-item> of <group> {group} does.", group=group)
    item = group * size + stores["item"][0] % size
    passes = (one for one in reversed(e.run.passes) if one.launch == row["launch"] and one.tick < stores["tick"][0])
    parting = next((one for one in passes if item in one.items and stores["item"][0] in one.items), None)
    if parting is None or parting.taken is None or parting.sites[-1] == stores["site"][0]:
        return Fate(stores, facts)
    facts += say(
        " That would be its {who}, which goes another way on {line}.",
        who=who(e.run, row["launch"], item, group_known=True),
        line=on_line(e.run, parting.sites[-1]),
    )
    return Fate(stores, facts, related=parting.sites[-1:])


def left_in_group(e: Evidence, store: Any) -> Fate:
    """The value lies in an array that its own group goes on to combine."""
    facts = say("It gets as far as {cell}, where it is left behind.", cell=e.cell(store))
    if not len(e.in_group(e.carried(e.stores), store)) and (fate := group_left_out(e, store)):
        return fate
    reads = e.in_group(e.in_array(e.reads, store), store)
    own = reads[reads["site"] == store["site"]]
    if len(np.unique(own[["item", "offset"]])) == len(np.unique(own["item"])) > 1:
        reads = reads[reads["site"] != store["site"]]  # On that line, each work-item only adds to its own cell.
    if fate := _loop_at_fault(e, store, reads, facts):
        return fate
    later = reads[reads["tick"] > store["tick"]]
    if not len(later):
        facts += say(" Nobody reads {region} after this store.", region=e.run.regions[store["region"]].name)
        return Fate(np.array([store]), facts)
    later = later[later["site"] == later["site"][0]]
    facts += say(" This line reads only {cells}.", cells=e.cells(later))
    return Fate(later, facts, "The steps have to reach every cell.", e.loops_around(later))


def _loop_at_fault(e: Evidence, store: Any, reads: Array, facts: str) -> Fate | None:
    """A loop that halves the number of values may round down, start too low, or stop too soon."""
    later = reads[reads["tick"] > store["tick"]]
    loops = [e.loop_around(store), *e.loops_around(later)]
    for loop in dict.fromkeys(loop for loop in loops if loop is not None):
        sites = [site for site, around in e.run.launches[store["launch"]].loops.items() if around == loop]
        inside = reads[np.isin(reads["site"], sites)]
        if len(inside) and (found := _halving_fault(e, store, inside, later[~np.isin(later["site"], sites)])):
            what, rule, rounds_down = found
            halvings = sorted(e.run.launches[store["launch"]].halvings.intersection(sites))
            is_in_body = rounds_down and halvings and loop not in halvings
            related = [loop, *np.unique(inside["site"]).tolist()]
            place = inside[inside["tick"] > store["tick"]]
            place = place if len(place) else inside[::-1]
            return Fate(
                moved(place, halvings[0] if is_in_body else loop),
                join(" ", [facts, what]),
                rule,
                related,
            )
    return None


def _halving_fault(e: Evidence, store: Any, inside: Array, afterwards: Array) -> _LoopFault | None:
    """`inside` has the loop's reads of the array, and `afterwards` the other reads that follow the store."""
    index = int(e.indices(np.array([store]))[0])
    turns = np.split(inside, np.flatnonzero(np.diff(inside["step"])) + 1)
    earlier = [turn for turn in turns if turn["tick"][0] < store["tick"]]
    coming = turns[len(earlier) :]
    before, following = (len(e.indices(turn[0])) if turn else 0 for turn in (earlier[-1:], coming))
    only = say("This loop reads only {cells}.", cells=e.cells(inside))
    if len(np.unique(inside["item"])) == 1 and len(turns) >= max(before, following):  # One work-item takes them all.
        return None if earlier else _LoopFault(only, "Its bounds or its stride leave that cell out.")
    is_compact = all(e.indices(turn)[-1] + 1 == len(e.indices(turn)) for turn in turns)
    written = e.in_group(e.in_array(e.stores[e.stores["tick"] == store["tick"]], store), store)
    live = written[written["tag"] >= FIRST_INPUT]
    halves_odd_count = before % 2 and index == before // 2 >= max(following, 1)
    is_last = index == max(following, 1) == e.indices(live)[-1]
    divides_with_rest = is_last and before > 2 * (index + 1) and before & before - 1
    if is_compact and (halves_odd_count or divides_with_rest):
        what = say(
            "One turn of this loop makes {left} values of {before}, but it rounds down to {index}.",
            left=index + 1,
            before=before,
            index=index,
        )
        if halves_odd_count:
            return _LoopFault(what, _ONE_OVER, rounds_down=True)
        return _LoopFault(what, "A division of integers rounds down, so the rest is lost.")
    if not coming:
        is_last_step = len(e.indices(afterwards)) <= 1
        what = "This loop ends while more than one value is left."
        return _LoopFault(what, "So it needs another turn.") if is_last_step else None
    if earlier or following & following - 1:  # A first turn over a power of two may just be too short.
        written = live
    if is_compact and index == following == e.indices(written)[-1] and index % 2 == 0:
        what = say(
            "This loop halves {count} values, an odd number, and rounds down, so it reads only {following}.",
            count=index + 1,
            following=following,
        )
        return _LoopFault(what, _ONE_OVER, rounds_down=True)
    if not earlier and index > e.indices(inside)[-1]:
        return _LoopFault(only, "It starts too low or ends too soon, or it halves an odd count and rounds down.")
    return None
