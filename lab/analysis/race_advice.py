"""Puts a race into words, with the advice that fits its cause."""

from __future__ import annotations

import numpy as np

from lab.analysis import provenance
from lab.analysis.cuda_advice import cuda_advice
from lab.analysis.findings import Finding, finding_at, listing, on_line, who
from lab.analysis.hand_over import (
    Advice,
    barrier_call,
    barriers_between,
    fence_call,
    hand_over_advice,
    mend_barrier,
    too_narrow,
)
from lab.analysis.ordering import CellAccess, Ordering
from lab.plan import Array
from lab.program.ordering import Scope, SyncKind
from lab.report import join, say, term
from lab.simulator.recording import FIRST_INPUT, Access, Recording

_VERBS = {Access.WRITE: "writes", Access.ATOMIC: "atomically updates", Access.FAILED_SWAP: "atomically reads"}
_RISK = "It may give the right answer on your device and a wrong one on the next."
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
    """The end of the first sentence, and what to try."""
    first, second = ordering.run.accesses[a.row], ordering.run.accesses[b.row]
    scope = ordering.scope_of(a.item, b.item)
    if a.copy and scope < Scope.DEVICE and not ordering.has_waited(a.copy, b):
        text = say(
            "Call wait_group_events with the copy's event before {line}.", line=on_line(ordering.run, second["site"])
        )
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
        return cause, [Advice(say("Give it {remedy}.", remedy=mend_barrier(ordering, barriers[-1])), (site,))]
    if advice := hand_over_advice(ordering, a, b):
        return "and the atomics between them do not put the two in order", advice
    if scope == Scope.DEVICE:
        return say("and nothing orders two <groups>: a barrier holds only within one"), [
            _across_groups(ordering, first, second)
        ]
    return "with no barrier between them", [_within_group(ordering, first, second)]


def _across_groups(ordering: Ordering, first: np.void, second: np.void) -> Advice:
    kinds = {Access(first["kind"]), Access(second["kind"])}
    if kinds == {Access.READ, Access.ATOMIC}:
        return Advice(
            "Read the cell in a later launch, when all updates are done. If any value will do, as for the first "
            "guess of a compare-and-swap, read it atomically or through a volatile pointer."
        )
    if Access.WRITE in kinds and kinds & {Access.ATOMIC, Access.FAILED_SWAP}:
        return Advice("Let the host or an earlier launch set the cell's first value, and change it only with atomics.")
    if kinds == {Access.VOLATILE_READ, Access.WRITE} and max(first["tag"], second["tag"]) < FIRST_INPUT:
        return Advice(say("volatile does not make a store atomic. Write a flag with <atomic_xchg>."))
    if first["site"] == second["site"] or kinds == {Access.WRITE}:
        return Advice(say("Update the cell with an atomic, or give each <group> a cell of its own."))
    syncs = ordering.syncs
    if (np.isin(syncs["kind"], (SyncKind.FENCE, SyncKind.MEM_FENCE)) & ordering.applies(syncs)).any():
        return Advice(
            "A fence makes nobody wait. Use a second launch, or read only after an atomic flag or counter has shown "
            "that the write is done."
        )
    return Advice(
        say(
            "Use a second launch. Or let the writer fence and then increment a counter atomically, and let the "
            "<group> that counts last fence and then read. That fence is {fence}.",
            fence=fence_call("global", Scope.DEVICE),
        )
    )


def _within_group(ordering: Ordering, first: np.void, second: np.void) -> Advice:
    run, barrier = ordering.run, barrier_call(ordering.space)
    if ordering.copies(second["item"], second["tick"]):
        before = on_line(run, second["site"])
        return Advice(
            say(
                "A copy does not wait for the <work-items>. Put {barrier} before {before}.",
                barrier=barrier,
                before=before,
            )
        )
    writers = _writers_at_once(ordering, second)
    if len(writers) > 1:
        return Advice(
            _one_should_store(ordering, writers)
            or say("Update the cell with an atomic, or give each <work-item> a cell of its own.")
        )
    if run.plan.language == "cuda" and (advice := cuda_advice(ordering, first, second)):
        return advice
    if first["site"] == second["site"] and first["kind"] < Access.WRITE:
        return Advice(
            say(
                "Read into a <private variable>, call {barrier} where every <work-item> reaches it, and then "
                "write; or leave out the <work-items> that are done.",
                barrier=barrier,
            )
        )
    if len(narrow := _own_barriers(ordering, first, second)):
        site = int(narrow["site"][-1])
        text = say(
            "The barrier on {line} holds only for the lanes of one <sub-group> that take part in it.",
            line=on_line(run, site),
        )
        return Advice(
            say("{text} Use {barrier}, where every <work-item> reaches it.", text=text, barrier=barrier), (site,)
        )
    return Advice(
        say(
            "Put {barrier} after {line}, where every <work-item> reaches it.",
            barrier=barrier,
            line=on_line(run, first["site"]),
        )
    )


def _own_barriers(ordering: Ordering, first: np.void, second: np.void) -> Array:
    """The barriers that the first access's work-item passed before the second access, with or without the other."""
    alone = second.copy()
    alone["item"] = first["item"]
    return barriers_between(ordering, first, alone)


def _writers_at_once(ordering: Ordering, access: np.void) -> Array:
    """The writes that the access's group makes to its cell in the same instruction. No barrier can part them."""
    rows = _writes_to(ordering, access)
    at_once: Array = rows[
        (rows["tick"] == access["tick"]) & (rows["item"] // ordering.size == access["item"] // ordering.size)
    ]
    return at_once


def _writes_to(ordering: Ordering, access: np.void) -> Array:
    """All that the access's line writes to its cell."""
    rows = ordering.run.accesses[ordering.rows]
    alike = [rows[field] == access[field] for field in ("site", "region", "offset")]
    if ordering.space == "local":
        alike.append(rows["item"] // ordering.size == access["item"] // ordering.size)
    writes: Array = rows[np.logical_and.reduce(alike) & (rows["kind"] == Access.WRITE)]
    return writes


def _one_should_store(ordering: Ordering, writers: Array) -> str | None:
    """After shuffles or a tree, one work-item has the whole result, and the others have parts of it."""
    run, warp = ordering.run, ordering.team(int(writers["item"][0]), Scope.SUB_GROUP)
    lanes = writers[writers["item"] < warp + ordering.width]
    if (holder := _holder(run, writers)) is not None and len(lanes) < len(writers):
        storing, name = writers, who(run, ordering.launch, holder, group_known=True)
    elif (holder := _holder(run, lanes)) is not None:
        storing, name = lanes, say("lane {holder} of the <sub-group>", holder=holder - warp)
    else:
        return None
    text = say(
        "Only {name} has the whole result, and the others overwrite it with parts. Let that one alone store it",
        name=name,
    )
    others_write = not np.isin(_writes_to(ordering, writers[0])["item"], storing["item"]).all()
    return text + ", in a cell of its own or with an atomic." if others_write else text + "."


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
