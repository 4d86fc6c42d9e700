"""What a lesson says is so in its run, and its "Try next" can be done with the page's controls."""

import math
import re
from dataclasses import replace

import numpy as np
import pytest

import lab
from lab.analysis import provenance
from lab.analysis.requests import Hardware, Requests
from lab.dashboard.app.controls import controls_for
from lab.devices import SIMULATOR
from lab.lessons.experiment import next_run
from lab.lessons.settings import OwnData, Settings, settle
from lab.report import worded
from lab.simulator import Schedule
from lab.simulator.recording import Access
from lab.strategies import Lesson, get_strategy
from lab.translation import LANGUAGES
from lab.translation.prose import prose_in_cuda
from tests.runs.lesson_facts import FACTS

NAMES = [strategy.name for strategy in lab.list_strategies()]


class Run:
    """A run with the counts of small hardware, which has one bank and one word of a segment for each lane."""

    def __init__(self, settings, order="forward"):
        self.settings, self.warp_width, self.group_size = settings, settings.warp_width, settings.group_size
        self.trace = lab.Trace.of(settings.case(), Schedule(self.warp_width, order))
        self.plan, self.problem, self.value = self.trace.plan, self.trace.problem, self.trace.value
        self.recording, self.size = self.trace.recording, self.problem.array.size
        self.items = math.prod(self.plan.launches[0].global_size)
        self.groups = self.items // math.prod(self.plan.launches[0].local_size)
        self.hardware = Hardware(self.warp_width, self.warp_width, 4 * self.warp_width)
        self.counts = self.trace.counts_with(**vars(self.hardware))

    def __getattr__(self, name):
        return getattr(self.counts, name)

    def by(self, strategy):
        return Run(self.settings.for_strategy(strategy, SIMULATOR))

    def reversed(self):
        return Run(self.settings, "reverse")

    def same(self, other, name):
        assert getattr(self, name) == getattr(other, name)
        return getattr(self, name)

    def is_to(self, rows, array):
        return np.array([region.name == array for region in self.recording.regions])[rows["region"]]

    def accesses(self, array):
        return self.recording.accesses[self.is_to(self.recording.accesses, array)]

    def cells(self, array):
        rows = self.accesses(array)
        return (rows["offset"] // rows["size"]).tolist()

    @property
    def additions(self):
        """In each step that has any."""
        return [row["useful_combines"] for row in self.counts.by_step.values() if row["useful_combines"]]

    @property
    def first_level(self):
        return self.additions[0] // self.groups

    @property
    def sums_in_order(self):
        nodes = self.recording.nodes[provenance.useful(self.recording)]
        return lab.simulator.recording.numbers(nodes["bits"], nodes["type"]).tolist()

    @property
    def sums(self):
        return sorted(self.sums_in_order)

    @property
    def inputs_each(self):
        return np.bincount(self.accesses("in")["item"]).max()

    @property
    def lane_distance(self):
        """From the first input of work-item 0 to that of work-item 1."""
        items, cells = self.accesses("in")["item"].tolist(), self.cells("in")
        return cells[items.index(1)] - cells[items.index(0)]

    @property
    def is_coalesced(self):
        requests = Requests(self.recording, "global", self.hardware)
        return (requests.cost == requests.least)[self.is_to(requests.firsts, "in")].all()

    @property
    def writes_of_result(self):
        return np.count_nonzero(self.accesses("result")["kind"] == Access.WRITE)

    @property
    def tiles_polled_by_last(self):
        rows = self.accesses("status")
        polls = rows[(rows["kind"] == Access.VOLATILE_READ) & (rows["item"] >= self.items - self.group_size)]
        return set((polls["offset"] // 4).tolist())


@pytest.mark.parametrize("language", LANGUAGES)
@pytest.mark.parametrize("name", NAMES)
def test_each_fact_of_a_lesson_is_so_in_its_run(name, language):
    example = settle(name, {"language": language})
    before, after = Run(example), Run(next_run(example).settings)
    unchecked = text = str(worded(example.strategy.lesson.see + " " + example.strategy.lesson.try_next, language))
    for statement, found in FACTS[name](before, after).items():
        assert "{" in statement or found, statement
        sentence = statement.format(*(found if isinstance(found, tuple) else (found,)))
        sentence = prose_in_cuda(sentence) if language == "cuda" else sentence
        assert re.search(rf"\b{re.escape(sentence)}(?![0-9])", text), sentence
        unchecked = unchecked.replace(sentence, "")
    assert not re.search(r"\b[0-9]", unchecked), "Each number needs a fact."
    assert after.trace.findings == []


@pytest.mark.parametrize("name", NAMES)
def test_try_next_changes_what_it_says_and_the_controls_offer_it(name):
    example = settle(name, {})
    experiment, tried = example.strategy.lesson.experiment, next_run(example)
    assert tried.settings != example
    assert tried.settings == settle(experiment.strategy or name, tried.choices)
    controls = {control.name: control for control in controls_for(tried.settings)}
    for choice, text in experiment.choices.items():
        assert controls[choice].value == text
    if experiment.strategy:
        assert f"Switch to {experiment.strategy}" in example.strategy.lesson.try_next
        before, after = example.problem(), tried.settings.problem()
        assert np.array_equal(before.array, after.array)
        assert (before.array.dtype, before.axis) == (after.array.dtype, after.axis)
        assert (example.op, example.exclusive) == (tried.settings.op, tried.settings.exclusive)


def test_shuffles_are_counted_for_the_lessons_warps_in_both_languages():
    assert [Run(settle("shuffle", {"language": language})).shuffles for language in LANGUAGES] == [24, 24]


def test_try_next_starts_from_the_example_and_keeps_the_language():
    tried = next_run(settle("tree", {"op": "max", "shape": "100", "language": "cuda"}))
    assert tried.choices == {"group_size": "8", "language": "cuda"}


def test_a_lesson_without_an_experiment_has_no_next_run():
    strategy = replace(get_strategy("tree"), lesson=Lesson("See.", "Try."))
    assert next_run(Settings.of_lesson(strategy)) is None


def test_eight_typed_values_make_a_tile_look_back():
    run = Run(settle("decoupled_lookback", {}, OwnData("typed", np.array([3, 1, 7, 0, 4, 1, 6, 3]))))
    assert run.tiles_polled_by_last == {0}
