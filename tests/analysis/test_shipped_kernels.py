"""The lab's own kernels have no findings, and get one as soon as a barrier or a bounds guard is taken out."""

import re
from dataclasses import replace
from functools import cache
from unittest.mock import patch

import pytest

import lab
from lab.devices import SIMULATOR
from lab.plan import kernel_text, lab_headers
from lab.problem import make_problem, sample
from lab.simulator import Schedule, record
from lab.strategies import make_plan
from lab.translation.conditions import for_language

STRATEGIES = lab.list_strategies()
FILES = sorted({strategy.file for strategy in STRATEGIES} | set(lab_headers()))

_TERM = r"\w+(?:\[\w+\]|\.\w+|\(\w*\))*"
BARRIER = re.compile(r"barrier\([^)]*\)")
GUARD = re.compile(rf"{_TERM}(?: [-+*] {_TERM})* (<|>=) {_TERM}(?: [-+*] {_TERM})*(?= \?| &&| \|\||\)(?: \{{)?$)", re.M)

NOT_NEEDED = {"sub_group.h": ("lane_id() < distance",), "axis/tuned_cpu_axis.cl": ("k < end",)}
"""The first only keeps lanes tidy whose values are dropped anyway, and the second only saves a load."""


def lesson_plan(strategy, warp_width=8, shuffles="native", size=None, group_size=None, **more):
    """The strategy's lesson, with some of its settings replaced."""
    lesson = strategy.lesson
    size = lesson.size if size is None or not isinstance(lesson.size, int) else size
    keywords = {"scan": strategy.family == "scan", **lesson.problem}
    problem = make_problem(
        sample(lesson.pattern, size, more.pop("dtype", lesson.dtype)), more.pop("op", lesson.op), **keywords
    )
    device = replace(SIMULATOR.with_warp_width(warp_width), shuffles=shuffles)
    return problem, make_plan(problem, strategy, device, group_size or lesson.group_size, **{**lesson.options, **more})


def trusted(plan, file=None, text=None):
    """The plan with one file replaced. It runs in this process, which keeps hundreds of mutants quick."""
    launches = []
    for launch in plan.launches:
        source = replace(launch.source, trusted=True)
        if file == source.name:
            source = replace(source, text=text)
        elif file in lab_headers():
            source = replace(source, headers=(*source.headers, (file, text)))
        launches.append(replace(launch, source=source))
    return replace(plan, launches=tuple(launches))


@pytest.mark.parametrize("strategy", STRATEGIES, ids=lambda strategy: strategy.name)
def test_no_findings_at_any_warp_width_or_group_order(strategy):
    for width in (8, 32, 64):
        wanted = 2 * width
        problem, plan = lesson_plan(strategy, width)
        if wanted in strategy.group_sizes(problem, SIMULATOR.with_warp_width(width)) and strategy.lesson.group_size > 1:
            problem, plan = lesson_plan(strategy, width, size=2 * wanted + 11, group_size=wanted)
        for order in ("forward", "reverse", "seeded"):
            schedule = Schedule(width, order, resident=None if order == "forward" else 2)
            assert lab.Trace(record(trusted(plan), schedule), problem).findings == []


def vector_plans():
    """The axis kernels that large arrays get, on small arrays."""
    for shape, axis, op in (((75, 3), 1, "sum"), ((3, 83), 1, "sum"), ((3, 83), 1, "max"), ((6, 53), 0, "sum")):
        problem = make_problem(sample("mixed_signs", shape, "int32"), op, axis=axis)
        with patch.multiple("lab.strategies.axis.tuned", LARGE_INPUT=0, CPU_CHUNK=96, RUN_BYTES=64):
            plan = make_plan(problem, "tuned_cpu_axis", SIMULATOR)
        yield problem, plan, Schedule()


def test_the_vector_kernels_have_no_findings():
    kernels = set()
    for problem, plan, schedule in vector_plans():
        assert lab.Trace(record(trusted(plan), schedule), problem).findings == []
        kernels.add(plan.launches[0].kernel)
    assert kernels == {"short_rows", "along_rows", "across_columns"}


def awkward_plans():
    variations = [
        {"size": 77},
        {"size": 203, "group_size": 16, "shuffles": "local", "dtype": "float32"},
        {"size": 45, "group_size": 6, "shuffles": "local"},
        {"size": 45, "group_size": 16, "op": lab.Span("sum", 3, "x - 2")},
        {"size": 45, "group_size": 4, "op": lab.Span("sum", 6, "x - 2"), "entry": "range"},
        {"size": 77, "group_size": 4, "follow_up_group": 8},
        {"size": 79, "group_size": 4, "follow_up_group": 16},
        {"size": 35, "group_size": 4, "follow_up_group": 7},
        {"size": 77, "polls": 1, "tile_size": 8},
        {"size": 5, "group_size": 128, "warp_width": 4},
    ]
    for strategy in STRATEGIES:
        for variation in variations:
            try:
                problem, plan = lesson_plan(strategy, **variation)
            except lab.LabError:
                continue
            yield problem, plan, Schedule(variation.get("warp_width", 8))


@cache
def runs():
    """Awkward launches of every strategy, each with the lines that it executes."""
    found = []
    for problem, plan, schedule in (*awkward_plans(), *vector_plans()):
        run = record(trusted(plan), schedule)
        lines = {run.sites[site][:2] for block in {record.sites for record in run.passes} for site in block}
        found.append((problem, plan, schedule, lines))
    return found


def mutants(text):
    code = re.sub(r"//.*", lambda comment: " " * len(comment[0]), text)
    for match in [*BARRIER.finditer(code), *GUARD.finditer(code)]:
        before, after = code[: match.start()], code[match.end() :]
        is_opencl = text.split("\n")[before.count("\n")] in for_language(text, "opencl")
        if is_opencl and not re.search(r"\b(for|while) \(|#", before.rpartition("\n")[2]):
            leaves = re.match(r"[^\n]*\n\s*(return|break|continue);", after) and match.re is GUARD and match[1] == ">="
            yield before.count("\n") + 1, match[0], before + ("0" if leaves else "1") + after


@pytest.mark.parametrize("file", FILES)
def test_taking_out_a_barrier_or_a_guard_is_caught(file):
    survivors = []
    for line, removed, text in mutants(lab_headers().get(file) or kernel_text(file)):
        cases = (case for case in runs() if (file, line) in case[3])
        traces = (
            lab.Trace(record(trusted(plan, file, text), schedule, ticks=50_000), problem)
            for problem, plan, schedule, _ in cases
        )
        if not any(trace.seen.findings or trace.findings for trace in traces):  # A hazard needs no replay to count.
            survivors.append(removed)
    assert survivors == list(NOT_NEEDED.get(file, ()))


def test_the_mutations_find_barriers_and_guards():
    found = [removed for _, removed, _ in mutants(kernel_text("reduce/tree.cl"))]
    assert found == ["barrier(CLK_LOCAL_MEM_FENCE)"] * 2 + ["i < n", "lid < stride"]
