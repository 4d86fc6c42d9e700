"""Causes in the values themselves: a type that is too narrow, a wrong start, or a change on the way."""

from __future__ import annotations

from typing import Any

import numpy as np

from lab.analysis import provenance
from lab.analysis.diagnosis.evidence import Evidence
from lab.analysis.findings import Finding, on_line
from lab.floats import dtype_of, is_float
from lab.report import say
from lab.simulator.recording import FIRST_INPUT, Access, NodeKind, number, numbers


def _shown(bits: Any, code: Any) -> str:
    value = number(bits, code)
    return f"the {value.dtype} {_digits(value)}"


def _digits(value: np.generic) -> str:
    """NumPy would print the half 2048 as 2.048e+03."""
    return str(value.astype(np.float32) if value.dtype == np.float16 else value)


def _needs_width(e: Evidence) -> str:
    return say("The result needs {value_dtype} all the way.", value_dtype=e.fold.value_dtype)


def loss(e: Evidence) -> Finding | None:
    losses, wanted = e.nodes[e.nodes["kind"] == NodeKind.LOSS], e.fold.value_dtype
    if wanted.kind == "f":  # To round to the result's own type is no fault.
        losses = losses[losses["type"] != ord(wanted.char)]
    if not len(losses):
        return None
    first = losses[0]
    before, after = _shown(first["left_bits"], first["left_type"]), _shown(first["bits"], first["type"])
    facts = say("This line converts {before} to {after}, which loses information.", before=before, after=after)
    return e.finding("wrong-value", losses, facts, _needs_width(e))


def narrow(e: Evidence) -> Finding | None:
    """An addition or a multiplication overflows or rounds, in a type that is narrower than the result's."""
    nodes = e.nodes[e.with_symbol(e.nodes, "+", "*")]
    narrower = [code for code in np.unique(nodes["type"]) if dtype_of(code).itemsize < e.fold.value_dtype.itemsize]
    nodes = nodes[np.isin(nodes["type"], narrower) & (not e.fold.value_dtype.names)]
    left, right, result = (numbers(nodes[f"{side}bits"], nodes[f"{side}type"]) for side in ("left_", "right_", ""))
    with np.errstate(all="ignore"):
        inexact = nodes[result != np.where(e.with_symbol(nodes, "+"), left + right, left * right)]
    if not len(inexact):
        return None
    node = inexact[0]
    a, b, got = (number(node[f"{side}bits"], node[f"{side}type"]) for side in ("left_", "right_", ""))
    operation = f"{_digits(a)} {e.run.names[node['symbol']]} {_digits(b)}"
    facts = say(
        "This line works in {dtype}, where {operation} gives {value}.",
        dtype=got.dtype,
        operation=operation,
        value=_digits(got),
    )
    return e.finding("wrong-value", inexact, facts, _needs_width(e))


def _constants(e: Evidence) -> list[tuple[int, np.generic]]:
    """The tags and the values of what got into the result, is no input, and changes it."""
    identity, results = e.fold.identity, e.run.memory[e.mismatch.buffer][list(e.mismatch.cells)]
    if identity is None or identity.dtype.names or (e.absent and not len(e.nodes)):
        return []
    found = [(int(tag), value) for tag, value in zip(e.tags, results, strict=True) if 0 <= tag < FIRST_INPUT]
    nodes = e.nodes[e.is_own]
    for side in ("left", "right"):
        rows = nodes[(nodes[side] >= 0) & (nodes[side] < FIRST_INPUT)][[side, f"{side}_bits", f"{side}_type"]]
        found += [(row[0], number(*row[1:])) for row in dict.fromkeys(rows.tolist())]
    if e.operator in ("min", "max"):
        best = (np.min if e.operator == "min" else np.max)(results)
        found = [(tag, value) for tag, value in found if value == best]
    return [(tag, value) for tag, value in found if value not in (identity, e.mismatch.start)]


def _identity_is(e: Evidence) -> str:
    assert e.fold.identity is not None
    return say(
        "the identity of {operator} is {identity!s}", operator=e.operator or e.fold.name, identity=e.fold.identity[()]
    )


def start(e: Evidence) -> Finding | None:
    """The host left a value in the result's cell, and the kernel combines into it."""
    run, buffer = e.run, e.run.plan.buffer(e.mismatch.buffer)
    if buffer.data is None or buffer.is_input or not len(e.result_stores):
        return None
    hosts = [value for tag, value in _constants(e) if tag == 0]
    uses = e.in_cell(run.accesses, e.result_stores[-1])
    value = buffer.data[e.indices(uses)[0]]
    if uses["kind"][0] == Access.WRITE or value not in hosts:
        return None
    facts = say(
        "{cell} starts as {value!s} before the first launch, and this line combines into it, but {identity_is}.",
        cell=e.cell(uses[0]),
        value=value,
        identity_is=_identity_is(e),
    )
    rule = "A cell that kernels only combine into has to start as the identity."
    return e.finding("wrong-identity", uses, facts, rule)


def start_value(e: Evidence) -> Finding | None:
    """A value that is to be combined first must get in exactly once."""
    value = e.mismatch.start
    if (
        value is None
        or np.ndim(value)
        or e.operator is None
        or e.fold.idempotent
        or not len(nodes := e.nodes[e.is_own])
    ):
        return None
    is_start = np.zeros(len(nodes), bool)
    for side in ("left", "right"):
        is_start |= (nodes[side] < FIRST_INPUT) & (numbers(nodes[f"{side}_bits"], nodes[f"{side}_type"]) == value)
    if value == e.fold.identity or is_start.sum() == 1 or _constants(e):
        return None
    if is_start.any():
        facts = say("The start value {value!s} gets into it {times:,} times.", value=value, times=int(is_start.sum()))
        return e.finding("wrong-identity", nodes[is_start][::-1], facts, "It belongs in it once.")
    facts = say("It holds the right inputs, but not the start value {value!s}.", value=value)
    return e.finding("wrong-identity", e.result_stores, facts)


def identity(e: Evidence) -> Finding | None:
    for tag, value in _constants(e):
        if tag and not (e.fold.mapped and _is_in_map(e, tag, value)):
            message = say(
                "The value {value!s} from this line gets into it, but is no input, and {identity_is}.",
                value=value,
                identity_is=_identity_is(e),
            )
            line, file = e.run.sites[tag - 1].main_line, e.run.plan.launches[0].source.name
            return Finding("wrong-identity", line, message, file=file)
    return None


def _is_in_map(e: Evidence, tag: int, value: np.generic) -> bool:
    """Whether a constant meets every input, as the 1 in the map `x + 1` does."""
    terms = len(e.wanted) // max(len({provenance.locate(e.run, wanted)[0] for wanted in e.wanted}), 1)
    left, right = (
        (e.nodes[side] == tag) & (numbers(e.nodes[f"{side}_bits"], e.nodes[f"{side}_type"]) == value)
        for side in ("left", "right")
    )
    meets = (left | right) & np.isin(e.rows, list(e.maps))
    return int(meets.sum()) >= terms - len(e.mismatch.neutral) and bool(meets.any())


def altered(e: Evidence) -> Finding | None:
    """A function or a cast changed a value on its way from where it was read or made to where it was used."""
    if e.operator is None or e.fold.mapped or (e.nodes["kind"] == NodeKind.MAP).any():
        return None
    run, reads = e.run, e.input_reads[np.unique(e.input_reads["tag"], return_index=True)[1]]
    for side in ("left", "right"):
        nodes = e.nodes[np.isin(e.nodes[side], reads["tag"])]
        loads = reads[np.searchsorted(reads["tag"], nodes[side])]
        differs = numbers(loads["bits"], loads["type"]) != numbers(nodes[f"{side}_bits"], nodes[f"{side}_type"])
        for load, node in zip(loads[differs][:1], nodes[differs], strict=False):
            read = say("{inputs} is read on {line}", inputs=e.name(load["tag"]), line=on_line(run, load["site"]))
            facts = say(
                "{read} as {value}, but is combined on {line} as {used}.",
                read=read,
                value=_shown(load["bits"], load["type"]),
                line=on_line(run, node["site"]),
                used=_shown(node[f"{side}_bits"], node[f"{side}_type"]),
            )
            if load["bits"] == node[f"{side}_bits"] and is_float(dtype_of(load["type"])):
                rule = "Those are its bits, which do not add as floats do, and order negative floats backwards."
                return e.finding("wrong-value", nodes[differs], facts, rule, [load["site"]])
            rule = "A function or a cast between the two changes it."
            return e.finding("wrong-value", loads[differs], facts, rule, [node["site"]])
    return None


def unexplained(e: Evidence) -> Finding:
    facts = "It holds the right inputs, once each, and the difference is more than rounding."
    rule = "So the fault is in the arithmetic or the types, signed or unsigned, on the way here."
    if e.fold.mapped and e.held and not (e.nodes["kind"] == NodeKind.MAP).any():
        terms = e.nodes[~e.is_own]
        rule = "So what the kernel does to each input does not agree with the map, or a type is wrong."
        return e.finding("wrong-value", terms if len(terms) else e.reads_of(min(e.held)), facts, rule)
    others = e.nodes[~e.is_own & (e.nodes["kind"] == NodeKind.COMBINE)] if e.operator else e.nodes[:0]
    if len(others) and not e.fold.mapped:
        a, b = (_digits(number(others[f"{side}_bits"][0], others[f"{side}_type"][0])) for side in ("left", "right"))
        facts += say(
            " This line applies {symbol} to {a} and {b}, but the operator is {operator}.",
            symbol=e.run.names[others["symbol"][0]],
            a=a,
            b=b,
            operator=e.operator,
        )
    rows = next((rows for rows in (others, e.nodes[::-1]) if len(rows)), e.result_stores)
    return e.finding("wrong-value", rows, facts, rule)
