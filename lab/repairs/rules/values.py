"""Changes against a wrong result."""

from __future__ import annotations

import re
from collections.abc import Iterator

import numpy as np

from lab.floats import is_float
from lab.repairs.clues import Candidate, Clues, swap
from lab.repairs.code import Edit, Span
from lab.repairs.rules.ordering import early_returns
from lab.report import say

_CONSTANT = r"-?(?:\d[\w.]*|\.\d\w*|[A-Z]+_M(?:IN|AX)|INFINITY)"
_HALF = r"\s*(?:/\s*2|>>\s*1)u?\b"


def own_ideas(c: Clues) -> Iterator[Candidate]:
    """Those of the diagnosis."""
    for idea in c.finding.ideas:
        pattern = r"\s*".join(map(re.escape, re.findall(r"\w+|\S", idea.old)))
        for found in c.code.find(pattern, c.code.line(idea.line))[:1]:
            yield Candidate(idea.summary, [swap(found, idea.new)])


def identity_for_constant(c: Clues) -> Iterator[Candidate]:
    stores = [one for one in c.named if one.kind == "simple"]
    for found in c.find(rf"(?:(?<![-+*/<>=!])=|[:?])\s*({_CONSTANT})\s*(?=[;,:)])", stores):
        if found[1] != c.identity:
            yield Candidate(say("use the identity, {value}", value=c.identity), [swap(found, c.identity, 1)])


def finite_start(c: Clues) -> Iterator[Candidate]:
    """Infinity less infinity is NaN."""
    has_nan = any(is_float(values.dtype) and np.isnan(values).any() for values in c.run.outputs.values())
    if found := c.find(r"-\s*(?:INFINITY|CUDART_INF_F|HUGE_VALF?)\b", c.ran) if has_nan else []:
        needs_header = c.is_cuda and not re.search(r"<(?:cfloat|float\.h)>", c.code.text)
        header = [Edit(0, 0, "#include <cfloat>\n")] if needs_header else []
        yield Candidate("start from -FLT_MAX, which is finite", [*header, *(swap(one, "-FLT_MAX") for one in found)])


def type_of_the_inputs(c: Clues) -> Iterator[Candidate]:
    """For a variable or an array that loses part of what it is given."""
    names = {"float32": "float", "float64": "double", "int64": "long long" if c.is_cuda else "long"}
    outputs = [buffer.dtype.name for buffer in c.run.plan.buffers if buffer.is_output]
    wanted = next((names[name] for name in (*outputs, c.dtype.name) if name in names), "int")
    for one in c.named:
        for target in c.code.find(r"\b(\w+)\s*(?:\[[^=]*\])?\s*[-+*]?=(?!=)", one)[:1] if one.kind == "simple" else ():
            declared = c.code.declaration(target[1], one)
            if declared and "*" not in declared[0] and declared["type"] not in (wanted, "double"):
                summary = say("declare {name} as {type}", name=target[1], type=wanted)
                yield Candidate(summary, [swap(declared, wanted, "type")])


def swapped_operands(c: Clues) -> Iterator[Candidate]:
    for call in c.find(r"\b(?!if\b)\w+\s*\(", c.here) if c.reduction and not c.reduction.fold.commutative else ():
        if len(pair := c.code.split(c.code.inside(call.end() - 1))) == 2:
            edits = [Edit(*pair[0], c.code[pair[1]]), Edit(*pair[1], c.code[pair[0]])]
            yield Candidate("swap the operands", edits)


def stride_of_the_grid(c: Clues) -> Iterator[Candidate]:
    group, grid = c.spelled("get_local_size(0)"), c.spelled("get_global_size(0)")
    strides = rf"{re.escape(group)}|{re.escape(c.spelled('get_num_groups(0)'))}"
    for found in c.find(rf"(?:\+=|\bstride\s*=)\s*({strides})\s*(?:;|$)", c.ran):
        yield Candidate("stride by the size of the whole launch", [swap(found, grid, 1)])


def lane_guard(c: Clues) -> Iterator[Candidate]:
    """A lane without a partner gets its own value back from a shuffle upwards."""
    for call in c.find(r"(?:shfl|shuffle)_up\w*\s*\(", c.named) if c.finding.kind == "repeated-input" else ():
        arguments = c.code.split(c.code.inside(call.end() - 1))
        distance = c.code[arguments[min(2 if "_sync" in call[0] else 1, len(arguments) - 1)]]
        test = f"if ({c.lane} >= {distance})"
        for update in c.updates(c.here):
            lines, value = [f"{test} {c.code[update.statement]}"], Span(call.start(), arguments[-1].stop + 1)
            if update.value.start <= value.start < update.value.stop:  # All lanes must still make the call.
                name, shuffle = c.code.fresh("below"), c.code[update.value]
                lines = [f"auto {name} = {shuffle};", f"{test} {update.target} {update.operator}= {name};"]
            yield Candidate("let lanes without a partner skip the step", [c.code.replace(update.statement, *lines)])


def total_in_every_lane(c: Clues) -> Iterator[Candidate]:
    if found := c.find(r"(?:shfl|shuffle)_(down)", c.ran):
        summary = "shuffle with xor, which leaves the total in every lane"
        yield Candidate(summary, [swap(one, "xor", 1) for one in found])


def all_shuffle_steps(c: Clues) -> Iterator[Candidate]:
    """A tree of shuffles that begins below half a warp."""
    for loop in (one for one in c.ran if one.kind == "loop" and c.code.find(r"shfl|shuffle", one)):
        if found := c.code.match(r"[^;]*=\s*([1248])\s*;[^;]*;.*(?:/=|>>=).*", loop.head):
            yield Candidate("begin the shuffles at a distance of 16", [swap(found, "16", 1)])


def width_of_the_device(c: Clues) -> Iterator[Candidate]:
    if not c.is_cuda and c.run.schedule.warp_width != 32 and (found := c.find(r"[%/]\s*(32)\b", c.ran)):
        edits = [swap(one, "get_max_sub_group_size()", 1) for one in found]
        yield Candidate(say("ask the device for the width of a <sub-group>"), edits)


def by_reference(c: Clues) -> Iterator[Candidate]:
    """A function without a result works on a copy of its argument."""
    for function in dict.fromkeys(one.function for one in c.ran) if c.is_cuda else ():
        for found in c.code.find(r"__device__[\w\s]*\bvoid\s+\w+\s*\(", function.head):
            for parameter in c.code.split(c.code.inside(found.end() - 1)):
                name = c.code.match(r"(?!const)[\w:<> ]+ (\w+)", parameter)
                if name and c.code.find(rf"\b{name[1]}\s*(?:\.|[-+*]?=(?!=))", function):
                    yield Candidate(say("pass {name} by reference", name=name[1]), [swap(name, f"&{name[1]}", 1)])


def shifted_by_one(c: Clues) -> Iterator[Candidate]:
    """An exclusive scan stores what the place before has."""
    for update in c.updates(c.here) if c.reduction and c.reduction.problem.exclusive else ():
        if found := c.code.match(r"(\w+)\[([\w.]+)\]", update.value):
            value = f"{found[2]} > 0 ? {found[1]}[{found[2]} - 1] : {c.identity}"
            yield Candidate("shift the results by one place", [Edit(*update.value, value)])


def halves_rounded_up(c: Clues) -> Iterator[Candidate]:
    """A tree over a number of values that is no power of two."""
    size = c.launch.local_size[0]
    for loop in (one for one in c.ran if one.kind == "loop") if size & size - 1 else ():
        for half in c.code.find(rf"\b(\w+)\s*=\s*(([\w.]+(?:\(0\))?){_HALF})\s*;", loop)[:1]:
            step, count = half[1], half[3]
            for test in c.code.find(rf"\bif\s*\(\s*(([\w.]+(?:\(0\))?)\s*<\s*{step})\s*\)", loop)[:1]:
                inside = f"{test[2]} + {step} < {count}"
                if half.start() < loop.head.stop < test.start():  # Only the first step comes from the count.
                    edits = [swap(half, "512", 2), swap(test, f"{test[1]} && {inside}", 1)]
                    yield Candidate("halve from a power of two, and skip partners that do not exist", edits)
                else:
                    edits = [swap(half, f"({count} + 1) / 2", 2), swap(test, inside, 1)]
                    yield Candidate("round the half up, and skip partners that do not exist", edits)


def loop_over_the_rest(c: Clues) -> Iterator[Candidate]:
    """Each work-item takes one value, and there are more values than work-items."""
    load = (
        r"(?P<target>\w+(?:\[[^]]*\])?)\s*=\s*\(?(?P<at>[^?<]+?)\s*<\s*(?P<n>\w+)\)?\s*\?\s*(?P<array>\w+)\[(?P=at)\]"
    )
    combined = {
        "sum": "{0} += {1};",
        "prod": "{0} *= {1};",
        "max": "{0} = max({0}, {1});",
        "min": "{0} = min({0}, {1});",
    }
    for one in c.named if c.finding.kind == "missed-input" and c.operator in combined else ():
        for found in c.code.find(load, one) if one.kind == "simple" else ():
            at, all_ = c.code.fresh("at"), c.spelled("get_global_size(0)")
            head = f"for (int {at} = {found['at']} + {all_}; {at} < {found['n']}; {at} += {all_})"
            step = combined[c.operator].format(found["target"], f"{found['array']}[{at}]")
            yield Candidate("loop over the remaining values", [c.code.after(one, *c.code.braced(head, [step]))])
            if c.code.find(r"\*\s*2\b|\b2\s*\*", one.function):
                second = f"{found['at']} + {c.spelled('get_local_size(0)')}"
                step = combined[c.operator].format(found["target"], f"{found['array']}[{second}]")
                edit = c.code.after(one, f"if ({second} < {found['n']}) {step}")
                yield Candidate(say("load the second half of each <group>'s values too"), [edit])


def before_the_return(c: Clues) -> Iterator[Candidate]:
    """The one work-item that has a job to do may have returned already."""
    for test in early_returns(c, c.ran) if c.finding.kind == "missed-input" else ():
        for later in test.parent.children if test.parent else ():
            if later.start > test.start and later.kind == "if" and "==" in c.code[later.head]:
                edits = [c.code.before(test, c.code.unindented(later)), c.code.remove(later)]
                yield Candidate(say("do this before any <work-item> returns"), edits)


def unused_parameter(c: Clues) -> Iterator[Candidate]:
    """It may belong where the line has another one."""
    for one in c.here:
        unused = [name for name in c.numbers if len(c.code.find(rf"\b{name}\b", one.function)) == 1]
        for name in unused:
            for found in c.code.find(rf"\b(?:{'|'.join(c.numbers)})\b", one.head):
                yield Candidate(say("use {name} in place of {other}", name=name, other=found[0]), [swap(found, name)])


def accumulate(c: Clues) -> Iterator[Candidate]:
    """In a loop, a store overwrites what it should add to."""
    for update in c.updates(c.named) if c.finding.kind == "missed-input" and c.operator == "sum" else ():
        in_loop = any(outer.kind == "loop" for outer in update.statement.outwards)
        if in_loop and not update.operator and update.target not in c.code[update.value]:
            edit = Edit(update.statement.start, update.value.start, f"{update.target} += ")
            yield Candidate("add to it, and do not overwrite it", [edit])


def one_more_turn(c: Clues) -> Iterator[Candidate]:
    """A bound that stops a loop, or a guard, one short."""
    tests = [one for one in c.ran if one.kind != "simple"] if c.finding.kind == "missed-input" else []
    for one in tests:
        for found in c.code.find(r">\s*(1)\b(?=\s*(?:;|$))(?<!>>1)(?<!>> 1)", one.head):
            yield Candidate("go on down to 1", [swap(found, "0", 1)])
        for found in c.code.find(r"<\s*[\w.]+(?:\(0\))?(\s*-\s*1|\s*/\s*2)\b", one.head):
            yield Candidate("go on to the end", [swap(found, "", 1)])
        signs = "<>" if one.kind == "loop" else ">"
        for found in c.code.find(rf"(?<![<>-])([{signs}])(?![<>=])", one.head) if one in c.around else ():
            yield Candidate(
                say("compare with {sign}= in place of {sign}", sign=found[1]), [swap(found, found[1] + "=")]
            )
