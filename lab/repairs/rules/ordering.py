"""Changes against a race, or against a barrier or a shuffle that only some work-items reach."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import pairwise, product

import numpy as np

from lab.analysis.race_advice import is_within_a_warp
from lab.repairs.clues import Candidate, Clues, Update, bracketed, swap
from lab.repairs.code import Edit, Span, Statement
from lab.report import say
from lab.simulator.recording import Access

_ATOMIC = r"\b(?:atomic[A-Z_](?!work_item_fence)\w*|atom_\w+)\s*\("
_NARROW_BARRIER = r"(?:__syncwarp|sub_group_barrier|\w+\.sync|__threadfence(?:_block)?|(?:\w+_)?mem_fence)\s*\(.*\)\s*;"
_ATOMIC_NAMES = {"+": "add", "-": "sub", "|": "or", "&": "and", "^": "xor", "max": "max", "min": "min"}
_FLOAT_ADD = """\
// OpenCL has no atomic add for floats, so this swaps the sum in until nobody has come between.
void {name}(volatile {space} float *cell, float value)
{{
    uint guess, found = 0;
    do {{
        guess = found;
        found = atomic_cmpxchg((volatile {space} uint *)cell, guess, as_uint(as_float(guess) + value));
    }} while (found != guess);
}}

"""


def _racing(c: Clues) -> list[list[Statement]]:
    """The statements on the line of the first access, and on that of the second."""
    return [c.code.on_lines([c.run.sites[site].main_line]) for site in c.accesses["site"]]


def _share(c: Clues, size: int) -> bool:
    """Whether the two work-items are in the same team of this size."""
    return bool(np.ptp(c.accesses["item"] // size) == 0)


def _in_one_group(c: Clues) -> bool:
    return _share(c, c.run.launches[c.launch_index].group_size)


def _in_one_warp(c: Clues) -> bool:
    return c.is_cuda and _in_one_group(c) and _share(c, c.run.launches[c.launch_index].warp_width)


def _is_one_step(c: Clues) -> bool:
    """A cell is read and then written by one statement, which no barrier beside it can part."""
    return bool(np.ptp(c.accesses["site"]) == 0 and c.accesses["kind"][0] < Access.WRITE)


def _places(statement: Statement, other: Statement) -> list[Statement]:
    """It and what encloses it, where a barrier could stand beside them. Those outside of all branches come first."""
    places = [one for one in statement.outwards if one.kind != "block" and one.parent and one.parent.kind != "if"]
    apart = [one for one in places if one not in other.outwards and one.start < other.start]
    ordered = dict.fromkeys([*apart[-1:], *places])
    return sorted(ordered, key=lambda one: any(outer.kind == "if" for outer in one.outwards[1:]))


def barrier_between(c: Clues) -> Iterator[Candidate]:
    firsts, seconds = _racing(c)
    if firsts and seconds and _in_one_group(c) and not _is_one_step(c):
        first, second = firsts[-1], seconds[-1]
        if not any(outer.kind == "loop" and outer in second.outwards for outer in first.outwards):
            first, second = sorted((first, second), key=lambda one: one.start)  # A work-item may have run ahead.
        edits = [c.code.after(place, c.barrier) for place in _places(first, second)[:2]]
        edits[1:1] = [c.code.before(place, c.barrier) for place in _places(second, first)[:1]]
        for edit in edits:
            yield Candidate("put a barrier between the two accesses", [edit])


def warp_barrier_between(c: Clues) -> Iterator[Candidate]:
    firsts, seconds = _racing(c)
    if firsts and seconds and firsts != seconds and _in_one_warp(c):
        for place in [one for one in firsts[-1].outwards if one not in seconds[-1].outwards][-1:]:
            yield Candidate("put __syncwarp() between the two accesses", [c.code.after(place, "__syncwarp();")])


def wider_barrier(c: Clues) -> Iterator[Candidate]:
    """A barrier of a sub-group, or a fence, stands where one of the whole group is needed."""
    lines = sorted(c.run.sites[site].main_line for site in c.accesses["site"])
    for one in c.code.on_lines(range(lines[0], lines[1] + 1)) if _in_one_group(c) else ():
        if c.code.match(_NARROW_BARRIER, one):
            yield Candidate(say("make this a barrier of the whole <group>"), [c.code.replace(one, c.barrier)])


def both_fence_flags(c: Clues) -> Iterator[Candidate]:
    both = "CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE"
    other = "GLOBAL" if c.region and c.region.space == "local" else "LOCAL"
    if found := c.find(rf"\(\s*(CLK_{other}_MEM_FENCE|0)\s*[,)]", _calls(c, "barrier|fence")):
        yield Candidate("let it order both local and global memory", [swap(one, both, 1) for one in found])


def _calls(c: Clues, names: str) -> list[Statement]:
    return [one for one in c.named if c.code.find(names, one.head)]


def wider_scope(c: Clues) -> Iterator[Candidate]:
    edits = [swap(one, "", 1) for one in c.find(r"\b(?:atomic\w+|__threadfence)(_block)\b", c.named)]
    narrow = c.find(r"\bmemory_scope_(?:work_item|sub_group|work_group)\b", c.named)
    if edits := edits + [swap(one, "memory_scope_device") for one in narrow]:
        yield Candidate("widen the scope to the whole device", edits)


def fence_at_signal(c: Clues) -> Iterator[Candidate]:
    """A release before the atomic that signals, an acquire after the one that sees the signal, or both."""
    fence = "atomic_work_item_fence(CLK_GLOBAL_MEM_FENCE, memory_order_acq_rel, memory_scope_device)"
    is_old = not c.is_cuda and (c.source.std == "CL1.2" or c.code.find(r"\bmem_fence\b"))
    fence = "mem_fence(CLK_GLOBAL_MEM_FENCE);" if is_old else c.spelled(fence) + ";"
    racing = [one for side in _racing(c) for one in side] if (c.accesses["kind"] == Access.ATOMIC).any() else []
    signals = [one for one in _calls(c, _ATOMIC) if one not in racing]
    releases = [c.code.before(one, fence) for one in signals]
    acquires = [
        c.code.before(one.body[0], fence) if one.kind == "if" and one.body else c.code.after(one, fence)
        for one in signals
    ]
    yield from (Candidate("put a fence before the atomic", [edit]) for edit in releases)
    yield from (Candidate("put a fence after the atomic", [edit]) for edit in acquires)
    for release, acquire in ((r, a) for r in releases for a in acquires):
        if release.stop <= acquire.start or acquire.stop <= release.start:
            yield Candidate("put a fence on both sides of the signal", [release, acquire])


def _reads_its_array(c: Clues, update: Update) -> bool:
    """At another place than it writes."""
    elements = c.code.elements(update.value, update.array)
    return any(c.code[index].strip() != update.place for _, index in elements)


def _as_atomic(c: Clues, update: Update) -> tuple[Statement, str, str] | None:
    """The statement to replace, the operator and the operand of `x += v`, `x = max(x, v)` or `if (v > x) x = v`."""
    target, value, guard = re.escape(update.target), c.code[update.value], update.statement.guard
    if update.operator:
        return update.statement, update.operator, value
    if found := re.fullmatch(rf"{target}\s*([+|&^])\s*(.*)|f?(max|min)f?\(\s*{target}\s*,\s*(.*)\)", value):
        return update.statement, found[1] or found[3], found[2] or found[4]
    if guard and len(guard.body) == 1:
        test, operand = c.code[guard.head].strip(), re.escape(value)
        for name, ahead, behind in (("max", ">", "<"), ("min", "<", ">")):
            if re.fullmatch(rf"{operand}\s*{ahead}=?\s*{target}|{target}\s*{behind}=?\s*{operand}", test):
                return guard, name, value
    return None


def _atomic(c: Clues, statement: Statement, target: str, operator: str, value: str) -> Iterator[Candidate]:
    if operator not in _ATOMIC_NAMES or c.region is None:
        return
    name, helper = _ATOMIC_NAMES[operator], []
    address = target[1:].strip() if target.startswith("*") else f"&{target}"
    call = f"atomic{name.capitalize()}" if c.is_cuda else f"atomic_{name}"
    if not c.is_cuda and c.region.dtype == np.float32 and name == "add":
        call, start = c.code.fresh("atomic_add_float"), statement.function.start
        helper = [Edit(start, start, _FLOAT_ADD.format(name=call, space=c.region.space))]
    elif not c.is_cuda and c.region.dtype.itemsize == 8:
        call = f"atom_{name}"
    edit = c.code.replace(statement, f"{call}({address}, {value});")
    yield Candidate(say("update the cell with {call}", call=call), [*helper, edit])


def atomic_update(c: Clues) -> Iterator[Candidate]:
    statements = list(dict.fromkeys(one for side in _racing(c) for one in side))
    for update in c.updates(statements):
        is_memory = not update.target.isidentifier() or (c.region and c.region.name == update.target)
        if is_memory and not _reads_its_array(c, update) and (parts := _as_atomic(c, update)):
            yield from _atomic(c, parts[0], update.target, *parts[1:])
    for one in statements:
        if found := c.code.match(r"\+\+\s*(.+?)\s*;|\(?(.+?)\)?\s*\+\+\s*;", one):
            yield from _atomic(c, one, found[1] or found[2], "+", "1")


def atomic_for_store(c: Clues) -> Iterator[Candidate]:
    """Several work-items each store their part where the total belongs."""
    for update in c.updates(c.here):
        if not _as_atomic(c, update) and np.ptp(c.accesses["site"]) == 0:
            operator = "+" if c.operator == "sum" else c.operator
            yield from _atomic(c, update.statement, update.target, operator, c.code[update.value])


def one_stores(c: Clues) -> Iterator[Candidate]:
    """All work-items store a result, or add it to the total, where one should."""
    if c.finding.accesses:
        statements = [one.statement for one in c.updates(c.here)] if np.ptp(c.accesses["tick"]) == 0 else []
    else:
        statements = _calls(c, _ATOMIC)[:1] if c.finding.kind == "repeated-input" else []
    teams = {say("<group>"): c.spelled("get_local_id(0)")}
    if c.code.find(r"shfl|sub_group"):
        teams[say("<sub-group>")] = c.lane
    for statement, (team, me) in product(statements, teams.items()):
        edit = c.code.replace(statement, f"if ({me} == 0) {c.code.unindented(statement)}")
        yield Candidate(say("let only the first <work-item> of each {team} do this", team=team), [edit])


def _steps(c: Clues) -> list[Update]:
    """The updates beside the racing one that combine two cells of one array, as a tree or a scan does."""
    for update in c.updates(c.named):
        if _reads_its_array(c, update):
            outers = (one for one in update.statement.outwards[1:] if one.kind == "loop" or len(one.children) > 2)
            beside = c.updates(next(outers, update.statement.function).walk())
            return [one for one in beside if one.array == update.array and _reads_its_array(c, one)]
    return []


def _temporary(c: Clues, update: Update) -> tuple[str, str]:
    declared = c.code.declaration(update.array, update.statement)
    return declared["type"] if declared else "auto", c.code.fresh("updated")


def read_then_write_in_warp(c: Clues) -> Iterator[Candidate]:
    """The last steps of a tree, which count on a warp in lock step."""
    edits, steps = [], _steps(c) if is_within_a_warp(c.run, *c.accesses) else []
    for step in steps:
        type_, name = _temporary(c, step)
        lines = [f"{type_} {name} = {c.new_value(step)};", "__syncwarp();", f"{step.target} = {name};", "__syncwarp();"]
        edits.append(c.code.replace(step.statement, *([f"{{ {' '.join(lines)} }}"] if steps[1:] else lines)))
    if edits:
        yield Candidate("let all lanes read, and only then write, with __syncwarp() after each", edits)


def read_then_write(c: Clues) -> Iterator[Candidate]:
    for step in _steps(c)[:1] if _in_one_group(c) and len(set(c.accesses["site"])) == 1 else ():
        (type_, name), guard = _temporary(c, step), step.statement.guard
        read, write = f"{name} = {c.new_value(step)};", f"{step.target} = {name};"
        if guard and len(guard.body) == 1:
            test = f"if ({c.code[guard.head]})"
            edit = c.code.replace(guard, f"{type_} {name};", f"{test} {read}", c.barrier, f"{test} {write}")
        else:
            edit = c.code.replace(step.statement, f"{type_} {read}", c.barrier, write)
        yield Candidate(say("let all <work-items> read, and write only after a barrier"), [edit])


def _distance(c: Clues, step: Update) -> str | None:
    """The `d` of `x[i] += x[i + d]`."""
    indices = (c.code[index].strip() for _, index in c.code.elements(step.value, step.array))
    found = (re.fullmatch(rf"{re.escape(step.place)}\s*\+\s*(.+)", index) for index in indices)
    return next((one[1] for one in found if one), None)


def barrier_after_each_step(c: Clues) -> Iterator[Candidate]:
    """Unrolled steps under one condition: each gets its own, and a barrier that all reach."""
    steps = _steps(c)
    if len(steps) < 2 or not all((_distance(c, step) or "").isdigit() for step in steps):
        return
    guarded = {step.statement: f"if ({step.place} < {_distance(c, step)}) {c.code[step.statement]}" for step in steps}
    edits = [c.code.replace(statement, text, c.barrier) for statement, text in guarded.items()]
    for outer in steps[0].statement.outwards:
        if outer.kind == "if" and len(outer.body) == len(steps):  # A step may have a condition of its own too.
            parts = zip(outer.body, guarded.items(), strict=True)
            lines = (c.code.unindented(part).replace(c.code[step], text) for part, (step, text) in parts)
            edits = [c.code.replace(outer, *(one for line in lines for one in (line, c.barrier)))]
    yield Candidate("guard each step by its distance, and end it with a barrier", edits)


def lower_half_only(c: Clues) -> Iterator[Candidate]:
    for step in _steps(c)[:1]:
        if distance := _distance(c, step):
            test, guard = f"{step.place} < {bracketed(distance)}", step.statement.guard
            whole = c.code.replace(step.statement, f"if ({test}) {c.code[step.statement]}")
            yield Candidate("let only the lower half combine", [Edit(*guard.head, test) if guard else whole])


def index_that_is_tested(c: Clues) -> Iterator[Candidate]:
    """The guard tests one variable, and the step takes another as its index."""
    for step in _steps(c)[:1]:
        guard = step.statement.guard
        tested = c.code.match(r"\s*(\w+)\b(?!\.)[^<]*<.*", guard.head) if guard else None
        if tested and tested[1] != step.place:
            uses = c.code.find(rf"\b{re.escape(step.place)}\b", step.statement)
            summary = say("index with {name}, which the guard tests", name=tested[1])
            yield Candidate(summary, [swap(use, tested[1]) for use in uses])


def flat_local_id(c: Clues) -> Iterator[Candidate]:
    if len(c.launch.local_size) > 1 and c.launch.local_size[1] > 1:
        me = c.spelled("get_local_id(0)")
        row = "threadIdx.y * blockDim.x" if c.is_cuda else "get_local_id(1) * get_local_size(0)"
        for found in c.find(rf"=\s*({re.escape(me)})\s*[;,]", c.ran):
            yield Candidate(say("number the <work-items> of both dimensions"), [swap(found, f"{row} + {me}", 1)])


def arrays_apart(c: Clues) -> Iterator[Candidate]:
    """All `extern __shared__` arrays start at one address."""
    names = "|".join(c.region.dynamic_names) if c.region else ""
    found = c.find(rf"extern\s+__shared__\s+([\w ]+?)\s+({names})\s*\[\s*\]", c.ran) if names else []
    if len(found) > 1:
        found.sort(key=lambda one: one.start())
        edits = []
        for last, one in pairwise(found):
            end = f"{last[2]} + blockDim.x"
            edits.append(swap(one, f"{one[1]} *{one[2]} = " + (end if one[1] == last[1] else f"({one[1]} *)({end})")))
        yield Candidate("let each shared array begin where the one before it ends", edits)


def out_of_the_branch(c: Clues) -> Iterator[Candidate]:
    """Closes the branch before the barrier or the shuffle, or before the loop around it, and opens it again after."""
    for inner in (outer for one in c.here[-1:] for outer in one.outwards):
        if (guard := inner.guard) and inner in guard.body:
            body, head = guard.body, f"if ({c.code[guard.head]})"
            for last in dict.fromkeys([inner, *_meetings(c, body)[-1:]]):
                parts = body[: body.index(inner)], body[body.index(last) + 1 :]
                ahead, behind = (c.code.braced(head, [c.code.unindented(p[0], p[-1])]) if p else [] for p in parts)
                edit = c.code.replace(guard, *ahead, c.code.unindented(inner, last), *behind)
                yield Candidate(say("move it out of the branch, so that all <work-items> reach it"), [edit])


def _meetings(c: Clues, statements: list[Statement]) -> list[Statement]:
    return [one for one in statements if c.code.find(r"barrier|sync|shuffle|shfl", one)]


def early_returns(c: Clues, statements: list[Statement]) -> list[Statement]:
    tests = (one for one in statements if one.kind == "if" and len(one.children) == 1)
    return [one for one in tests if len(one.body) == 1 and c.code.match(r"return\s*;", one.body[0])]


def no_early_return(c: Clues) -> Iterator[Candidate]:
    """What the return has guarded then shows as out of bounds, and gets a guard of its own."""
    for test in early_returns(c, c.ran):
        yield Candidate(say("let no <work-item> return early"), [c.code.remove(test)])


def full_mask(c: Clues) -> Iterator[Candidate]:
    for call in c.find(r"\b__\w+_sync\s*\(", c.here):
        mask = c.code.split(c.code.inside(call.end() - 1))[0]
        named = re.search(
            rf"(?:#\s*define\s+{re.escape(c.code[mask])}\s|\b{re.escape(c.code[mask])}\s*=)\s*(0x\w+)", c.code.text
        )
        yield Candidate(
            "name all 32 lanes in the mask", [Edit(*(Span(*named.span(1)) if named else mask), "0xffffffff")]
        )
