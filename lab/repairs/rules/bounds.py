"""Changes against an index that leaves its array, a value that nobody wrote, and a loop that does not end."""

from __future__ import annotations

import re
from collections.abc import Iterator

from lab.repairs.clues import Candidate, Clues, bracketed, swap
from lab.repairs.code import Edit, Span, Statement
from lab.report import say
from lab.simulator.recording import Undefined

_NARROW = r"(?:unsigned |signed )?u?(?:char|short)(?: int)?|u?int(?:8|16)_t"


def _elements(c: Clues) -> list[tuple[Statement, Span, Span]]:
    """Those of the array that was left. If the line has another name for it, all its elements."""
    name = re.escape(c.region.name) if c.region else r"\w+"
    found = [(one, *element) for one in c.here for element in c.code.elements(one.head, name)]
    return found or [(one, *element) for one in c.here for element in c.code.elements(one.head)]


def _guarded(c: Clues, statement: Statement, element: Span, test: str) -> Edit:
    """A store or an update is skipped, and any other read gives the identity."""
    updates = c.updates([statement])
    is_written = element.start == statement.start or c.code.text[: element.start].endswith("&")
    if is_written or (
        updates and updates[0].operator and len({c.code[i] for _, i in c.code.elements(updates[0].value)}) == 1
    ):
        guard = statement.guard
        if guard and len(guard.body) == 1 and "||" not in c.code[guard.head]:
            return Edit(guard.head.stop, guard.head.stop, f" && {test}")
        return c.code.replace(statement, f"if ({test}) {c.code[statement]}")
    value = f"{test} ? {c.code[element]} : {c.identity}"
    is_alone = re.search(r"[^=!<>]=\s*$", c.code.bare[: element.start]) and c.code.bare[element.stop] == ";"
    return Edit(*element, value if is_alone else f"({value})")


def _below(c: Clues, index: str, bound: str) -> str:
    return f"{bracketed(index) if re.search(r'[<>&|^?]', index) else index} < {bound}"


def guard_by_count(c: Clues) -> Iterator[Candidate]:
    """The count is a parameter that equals the array's length."""
    elements = _elements(c)
    for name in [name for name, value in c.numbers.items() if c.region and value == c.region.size][:2]:
        edits = [_guarded(c, one, element, _below(c, c.code[index], name)) for one, element, index in elements]
        for chosen in ([edit] for edit in reversed(edits)):
            yield Candidate(say("guard the access with {name}", name=name), chosen)


def guard_by_row(c: Clues) -> Iterator[Candidate]:
    """In `x[row * width + column]`, the column must stay below the width. So must the index of a row's pointer."""
    for one, element, index in _elements(c):
        column = c.code[c.code.split(index, "+")[-1]]
        for name in [name for name in c.numbers if c.code.find(rf"\*\s*{name}\b|\b{name}\s*\*", one.function)][:2]:
            yield Candidate(
                say("guard the access with {name}", name=name), [_guarded(c, one, element, f"{column} < {name}")]
            )


def guard_by_group(c: Clues) -> Iterator[Candidate]:
    for one, element, index in _elements(c)[::-1] if c.region and c.region.space == "local" else ():
        if "+" in c.code[index]:
            edit = _guarded(c, one, element, _below(c, c.code[index], c.spelled("get_local_size(0)")))
            yield Candidate(say("skip partners beyond the <group>"), [edit])


def guard_the_subtraction(c: Clues) -> Iterator[Candidate]:
    for one, element, index in _elements(c) if c.fault and not 0 <= c.fault.details["offset"] < 2**31 else ():
        if len(sides := c.code.split(index, "-")) == 2:
            test = f"{c.code[sides[0]]} >= {c.code[sides[1]]}"
            yield Candidate("test before subtracting", [_guarded(c, one, element, test)])


def strict_bound(c: Clues) -> Iterator[Candidate]:
    for found in c.find(r"(?<![<>])([<>])=", c.around):
        yield Candidate(say("compare with {sign} in place of {sign}=", sign=found[1]), [swap(found, found[1])])
    for test in c.ran:
        if (
            test.kind == "if"
            and c.code.find(r"\breturn\b", test)
            and (signs := c.code.find(r"(?<![->])>(?![>=])", test.head))
        ):
            yield Candidate("compare with >= in place of >", [swap(signs[0], ">=")])


def unsigned_index(c: Clues) -> Iterator[Candidate]:
    """A byte that serves as an index."""
    if c.fault and c.fault.details["offset"] < 0 and any(b.dtype == "int8" for b in c.run.plan.buffers):
        byte = "unsigned char" if c.is_cuda else "uchar"
        for _, _, index in _elements(c):
            yield Candidate(
                say("read the byte as {byte}", byte=byte), [Edit(*index, f"({byte}){bracketed(c.code[index])}")]
            )


def wider_index(c: Clues) -> Iterator[Candidate]:
    for one in c.around:
        for name in dict.fromkeys(found[0] for found in c.code.find(r"\b[A-Za-z_]\w*\b(?!\s*[(\[])", one.head)):
            declared = c.code.declaration(name, one)
            if declared and re.fullmatch(_NARROW, declared["type"]) and "*" not in declared[0]:
                yield Candidate(say("give {name} a wider type", name=name), [swap(declared, "int", "type")])


def local_index(c: Clues) -> Iterator[Candidate]:
    """An array of one group is indexed with the place in the grid."""
    if c.region and c.fault and c.region.space == "local":
        is_global_id = c.fault.details["offset"] == c.fault.item * c.region.dtype.itemsize
        for _, _, index in _elements(c)[:1] if is_global_id and c.fault.item >= c.launch.local_size[0] else ():
            yield Candidate(say("index with the <local id>"), [Edit(*index, c.spelled("get_local_id(0)"))])


def larger_array(c: Clues) -> Iterator[Candidate]:
    if c.region and c.region.space == "local" and c.fault and c.fault.details["offset"] > 0:
        group = c.run.launches[c.launch_index].group_size
        for found in c.find(rf"(?:local|__shared__)\b.*\b{re.escape(c.region.name)}\s*\[([^]]+)\]\s*[;,]", c.ran):
            size = str(group) if group > c.region.size else f"2 * {bracketed(found[1])}"
            yield Candidate(say("make {name} larger", name=c.region.name), [swap(found, size, 1)])


def start_from_one(c: Clues) -> Iterator[Candidate]:
    """A counter that is doubled never leaves zero."""
    for found in c.find(r"\b(\w+)\s*=\s*(0)\s*;.*;\s*\1\s*(?:\*=|<<=)", c.around):
        yield Candidate(say("start {name} from 1", name=found[1]), [swap(found, "1", 2)])


def identity_otherwise(c: Clues) -> Iterator[Candidate]:
    """A guarded store leaves the cells of the other work-items unwritten."""
    for update in c.updates(c.code.on_lines(c.finding.related_lines)):
        if not update.operator and update.place and (guard := update.statement.guard):
            store = f"{update.target} = {c.identity};"
            has_braces = guard.children[0].kind == "block"
            lines = c.code.braced(f"{c.code.unindented(guard)} else", [store]) if has_braces else []
            edit = c.code.replace(guard, "\n".join(lines or [c.code.unindented(guard), f"else {store}"]))
            yield Candidate(say("let the other <work-items> store the identity"), [edit])


def initial_value(c: Clues) -> Iterator[Candidate]:
    for name in (c.run.names[where].rpartition(":")[2] for where in c.unwritten(Undefined.VARIABLE)):
        for found in c.find(rf"\b{re.escape(name)}(?=\s*[,;])", c.here)[:1]:
            yield Candidate(say("start {name} from the identity", name=name), [swap(found, f"{name} = {c.identity}")])


def only_written_warps(c: Clues) -> Iterator[Candidate]:
    """The first warp reads one cell a lane, where only one for each warp was written."""
    for one, element, index in _elements(c) if c.is_cuda and c.code.find(r"shfl") else ():
        edit = _guarded(c, one, element, _below(c, c.code[index], "(blockDim.x + 31) / 32"))
        yield Candidate("read only the cells that a warp has written", [edit])


def cleared_first(c: Clues) -> Iterator[Candidate]:
    me, size, at = c.spelled("get_local_id(0)"), c.spelled("get_local_size(0)"), c.code.fresh("cell")
    for name in c.uncleared:
        for one in c.ran:
            if found := c.code.match(rf".*(?:local|__shared__)\b.*\b{name}\s*(?:\[(.+?)\])?\s*;", one):
                loop = f"for (int {at} = {me}; {at} < {found[1]}; {at} += {size}) {name}[{at}]"
                fill = f"{loop if found[1] else f'if ({me} == 0) {name}'} = {c.identity};"
                yield Candidate(
                    say("set {name} to the identity first", name=name), [c.code.after(one, fill, c.barrier)]
                )
