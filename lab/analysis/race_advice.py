"""Puts a race into words, with its cause and the rule that it breaks. What to change is for `lab.repairs` to try."""

from __future__ import annotations

import numpy as np

from lab.analysis import provenance
from lab.analysis.findings import Finding, finding_at, listing, on_line, who
from lab.analysis.hand_over import (
    Advice,
    barrier_lacks,
    barriers_between,
    fence_call,
    hand_over_advice,
    too_narrow,
)
from lab.analysis.ordering import CellAccess, Ordering
from lab.plan import Array
from lab.program.ordering import Scope, SyncKind
from lab.report import join, say, term
from lab.simulator.recording import FIRST_INPUT, Access, Recording

_VERBS = {Access.WRITE: "writes", Access.ATOMIC: "atomically updates", Access.FAILED_SWAP: "atomically reads"}
_RISK = "It may give the right answer on your device and a wrong one on the next."
_LOST_UPDATE = "A plain update is a read and then a write, so of two at once, one is lost. Only an atomic is one step."
_LAST_STORE = "Of several stores to one cell, only the last one stays."
_PLAIN = {Access.READ, Access.WRITE}


def describe_race(a: CellAccess, b: CellAccess, ordering: Ordering, sites: set[int]) -> Finding:
    run = ordering.run
    first, second = run.accesses[a.row], run.accesses[b.row]
    # Without a whole recording there is no picture, so only the message can tell which group it is.
    group_known = run.is_whole and ordering.scope_of(a.item, b.item) < Scope.DEVICE
    names = ["an asynchronous copy" if x.copy else who(run, ordering.launch, x.item, group_known) for x in (a, b)]
    did, does = (_VERBS.get(row["kind"], "reads") for row in (first, second))
    cell = run.regions[second["region"]].cell(second["offset"])
    cause, advice = _explain(a, b, ordering)
    message = say(
        "{second} {does} {cell}, which {first} {did} on {line}, {cause}. {risk} {advice}",
        second=names[1],
        does=does,
        cell=cell,
        first=names[0],
        did=did,
        line=on_line(run, first["site"]),
        cause=cause,
        risk=_RISK,
        advice=join(" ", (part.text for part in advice)),
    )
    related = sites.union(*(part.sites for part in advice))
    return finding_at(run, "race", second, message, related, accesses=(a.row, b.row))


def mem_fence_note(ordering: Ordering) -> str:
    syncs = ordering.syncs
    sites = syncs["site"][(syncs["kind"] == SyncKind.MEM_FENCE) & ordering.applies(syncs)]
    lines = listing(list(dict.fromkeys(on_line(ordering.run, site) for site in np.unique(sites))))
    return say(
        "mem_fence on {lines} hands data from one <group> to another, but OpenCL only promises that it reaches its "
        "own <group>. Where the device has it, use {fence}. OpenCL 1.2 has nothing better.",
        lines=lines,
        fence=fence_call("global", Scope.DEVICE),
    )


def _explain(a: CellAccess, b: CellAccess, ordering: Ordering) -> tuple[str, list[Advice]]:
    """The end of the first sentence, and what explains it."""
    first, second = ordering.run.accesses[a.row], ordering.run.accesses[b.row]
    scope = ordering.scope_of(a.item, b.item)
    if a.copy and scope < Scope.DEVICE and not ordering.has_waited(a.copy, b):
        text = say("A copy is only done when wait_group_events has returned for its event.")
        return "and nothing has waited for that copy to end", [Advice(text)]
    if not {a.kind, b.kind} & _PLAIN:
        narrow = (too_narrow(ordering, "atomic", row, x.scope, scope) for row, x in ((first, a), (second, b)))
        return "and an atomic is only atomic within its scope", list(dict.fromkeys(filter(None, narrow)))
    if len(barriers := barriers_between(ordering, first, second)):
        site = int(barriers["site"][-1])
        cause = say(
            "and the barrier on {line} does not order {memory}",
            line=on_line(ordering.run, site),
            memory=term(f"{ordering.space} memory"),
        )
        return cause, [Advice(barrier_lacks(ordering, barriers[-1]), (site,))]
    if advice := hand_over_advice(ordering, a, b):
        return "and the atomics between them do not put the two in order", advice
    fences = _fences_between(ordering, first, second)
    if scope == Scope.DEVICE:
        cause = say("and nothing orders two <groups>: a barrier holds only within one")
        return cause, [*_across_groups(first, second), *fences]
    if _is_written_by_other_groups(ordering, first, second):
        cause = say("and other <groups> write it too. Nothing orders two <groups>: a barrier holds only within one")
        return cause, [*_across_groups(first, second), *fences]
    return "with no barrier between them", fences or [_within_group(ordering, first, second)]


def _is_written_by_other_groups(ordering: Ordering, first: np.void, second: np.void) -> bool:
    rows = ordering.run.accesses[ordering.rows]
    alike = (rows["region"] == first["region"]) & (rows["offset"] == first["offset"]) & (rows["kind"] >= Access.WRITE)
    writers = rows["item"][alike & np.isin(rows["site"], (first["site"], second["site"]))]
    return ordering.space == "global" and bool((writers // ordering.size != first["item"] // ordering.size).any())


def _fences_between(ordering: Ordering, first: np.void, second: np.void) -> list[Advice]:
    """One that seems to be taken for a barrier."""
    syncs = ordering.syncs
    is_fence = np.isin(syncs["kind"], (SyncKind.FENCE, SyncKind.MEM_FENCE))
    is_between = (first["tick"] < syncs["tick"]) & (syncs["tick"] < second["tick"])
    sites = syncs["site"][is_fence & is_between & np.isin(syncs["item"], (first["item"], second["item"]))]
    return [
        Advice(
            say(
                "The fence on {line} makes nobody wait: it only keeps one <work-item>'s own accesses in order.",
                line=on_line(ordering.run, site),
            ),
            (site,),
        )
        for site in sites[-1:].tolist()
    ]


def _across_groups(first: np.void, second: np.void) -> list[Advice]:
    kinds = {Access(first["kind"]), Access(second["kind"])}
    if kinds == {Access.READ, Access.ATOMIC}:
        text = "A plain read may come before any of the updates, which are only sure to be done when the launch ends."
    elif Access.WRITE in kinds and kinds & {Access.ATOMIC, Access.FAILED_SWAP}:
        text = say("The plain store may come after other <groups>' atomics, and then wipes them out.")
    elif kinds == {Access.VOLATILE_READ, Access.WRITE} and max(first["tag"], second["tag"]) < FIRST_INPUT:
        text = "volatile does not make a store atomic."
    elif kinds == {Access.WRITE}:
        text = _LAST_STORE
    elif first["site"] == second["site"]:
        text = _LOST_UPDATE
    else:
        text = say("<Groups> run in any order, so one is only sure to see another's writes in a later launch.")
    return [Advice(text)]


def _within_group(ordering: Ordering, first: np.void, second: np.void) -> Advice:
    run = ordering.run
    if ordering.copies(second["item"], second["tick"]):
        return Advice(say("A copy does not wait for the <work-items>."))
    if len(writers := _writers_at_once(ordering, second)) > 1:
        is_update = first["site"] == second["site"] and first["kind"] < Access.WRITE
        return Advice(_LOST_UPDATE if is_update else _parts_overwrite(ordering, writers) or _LAST_STORE)
    if len(names := run.regions[second["region"]].dynamic_names) > 1:
        return Advice(
            say(
                "{names} are the same memory, since every extern __shared__ array starts at the same address.",
                names=listing(names),
            )
        )
    if is_within_a_warp(run, first, second):
        return Advice("Since Volta, the threads of a warp do not move in lock step, and volatile does not order them.")
    if first["site"] == second["site"] and first["kind"] < Access.WRITE:
        return Advice(say("In one step, a cell is the operand of one <work-item> and takes the result of another."))
    if len(narrow := _own_barriers(ordering, first, second)):
        site = int(narrow["site"][-1])
        text = say(
            "The barrier on {line} holds only for the lanes of one <sub-group> that take part in it.",
            line=on_line(run, site),
        )
        return Advice(text, (site,))
    return Advice(say("Between two barriers, each <work-item> runs at its own pace."))


def is_within_a_warp(run: Recording, first: np.void, second: np.void) -> bool:
    """In CUDA: only one warp of a block touches the array on the lines of these two accesses."""
    launch, rows = run.launches[first["launch"]], run.accesses
    on_these_lines = np.isin(rows["site"], (first["site"], second["site"])) & (rows["region"] == second["region"])
    warps = rows["item"][on_these_lines & (rows["launch"] == first["launch"])] % launch.group_size // launch.warp_width
    return run.plan.language == "cuda" and bool(np.ptp(warps) == 0)


def _own_barriers(ordering: Ordering, first: np.void, second: np.void) -> Array:
    """The barriers that the first access's work-item passed before the second access, with or without the other."""
    alone = second.copy()
    alone["item"] = first["item"]
    return barriers_between(ordering, first, alone)


def _writers_at_once(ordering: Ordering, access: np.void) -> Array:
    """The writes that the access's group makes to its cell in the same instruction. No barrier can part them."""
    rows = ordering.run.accesses[ordering.rows]
    alike = [rows[field] == access[field] for field in ("tick", "region", "offset")]
    alike += [rows["item"] // ordering.size == access["item"] // ordering.size, rows["kind"] == Access.WRITE]
    at_once: Array = rows[np.logical_and.reduce(alike)]
    return at_once


def _parts_overwrite(ordering: Ordering, writers: Array) -> str | None:
    """After shuffles or a tree, one work-item has the whole result, and the others have parts of it."""
    run, warp = ordering.run, ordering.team(int(writers["item"][0]), Scope.SUB_GROUP)
    lanes = writers[writers["item"] < warp + ordering.width]
    if (holder := _holder(run, writers)) is not None and len(lanes) < len(writers):
        name = who(run, ordering.launch, holder, group_known=True)
    elif (holder := _holder(run, lanes)) is not None:
        name = say("lane {holder} of the <sub-group>", holder=holder - warp)
    else:
        return None
    return say("Only {name} has the whole result, and the others overwrite it with parts.", name=name)


def _holder(run: Recording, writers: Array) -> int | None:
    """The work-item whose value holds every input that the others' values hold, if some of those hold fewer."""
    if not run.is_whole:
        return None
    held = [set(provenance.inputs_of(run, tag)) for tag in writers["tag"].tolist()]
    whole = set().union(*held)
    complete = [k for k, inputs in enumerate(held) if inputs == whole]
    if len(complete) in (0, len(held)):
        return None
    # If the others hold no input, the array may just be short. Shuffles show that they would hold parts otherwise.
    shuffles = (run.syncs["kind"] == SyncKind.SHUFFLE) & (run.syncs["launch"] == writers["launch"][0])
    has_parts = sum(map(bool, held)) > len(complete) or shuffles.any()
    return int(writers["item"][complete[0]]) if has_parts else None
