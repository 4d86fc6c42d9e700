"""Every control is a part of the visitor's one state. The tests find the controls in the page, and have no list."""

import re
from dataclasses import replace
from urllib.parse import parse_qsl

import panel as pn
import pytest

from lab.dashboard.state.link import revisit
from lab.dashboard.state.picks import Picks
from lab.dashboard.widgets.choice import Choice
from lab.dashboard.widgets.keeper import FieldKeeper
from lab.dashboard.widgets.upload import Upload
from lab.gpus import list_gpus
from lab.timing.recorded import shipped_runs
from lab.timing.storage import to_json
from lab.views.timings import fastest
from tests.dashboard.driving import Visit, change
from tests.report.opencl_words import opencl_words

FEW_ESTIMATES = "timings.strategies=tree&timings.largest=16384&compare.largest=16384"
MENUS = {"lab-tabs", "lab-goals", "lab-sections"}


def another_value(widget):
    """None for a field of free text."""
    if isinstance(widget, pn.widgets.CheckBoxGroup):
        return sorted({*widget.value} ^ {widget.values[0]}, key=widget.values.index)
    if hasattr(widget, "values"):
        return widget.values[(widget.values.index(widget.value) + 1) % len(widget.values)]
    if isinstance(widget.value, bool):
        return not widget.value
    if isinstance(widget.value, int):
        return widget.value - 1 if widget.value else 1
    shown = widget.value or getattr(widget, "placeholder", "")
    return str(2 * int(shown)) if shown.isdecimal() else None


def values(visit):
    """The browser keeps the text of the editors. The link that Share shows is no choice."""
    kept = [keeper.field for keeper in visit.parts(FieldKeeper)]
    return [(own.label, own.value) for own in visit.controls() if own not in kept and own.label != "Link"]


def change_each_control(visit, within):
    """Also those that a change brings into view. It gives how many it has changed."""
    done, changed = [], 0
    while widget := next((own for own in visit.controls(within) if own not in done), None):
        done.append(widget)
        if widget.disabled or MENUS & {*widget.css_classes} or another_value(widget) in (None, widget.value):
            continue
        address = visit.address
        change(widget, value=another_value(widget))
        assert visit.address != address or visit.state.message, f"{widget} is not in the address"
        changed += 1
    return changed


def test_each_control_of_each_page_goes_into_the_link_and_comes_back():
    visit, changed = Visit(f"strategy=interleaved_strided&shape=64&{FEW_ESTIMATES}"), 0
    for page in visit.pages():
        if page[0] == "Check my kernel":
            visit.press("Check")
        before, address = values(visit), visit.address
        if not (count := change_each_control(visit, visit.part("lab-body"))):
            continue
        changed += count
        friend = Visit(visit.address)
        assert values(friend) == values(visit) != before, page
        if not visit.state.own_kernel:  # Back leaves a visitor's code as it is.
            assert friend.text(friend.part("lab-body")) == visit.text(visit.part("lab-body")), page
            revisit(visit.state, dict(parse_qsl(address, keep_blank_values=True)))
            assert values(visit) == before, page
    assert changed > 25


@pytest.mark.parametrize("strategy", ["tree", "reduce_then_scan", "soa_2d", "box_reduce"])
def test_each_control_of_the_sidebar_goes_into_the_link_and_comes_back(strategy):
    visit = Visit(f"strategy={strategy}&tab=Data")
    before, address = values(visit), visit.address
    assert change_each_control(visit, None) > 8
    assert values(Visit(visit.address)) == values(visit) != before
    revisit(visit.state, dict(parse_qsl(address)))
    assert values(visit) == before and visit.address == address


def test_a_link_may_give_any_text_for_a_control():
    picks = "memory.warp=-1&memory.group=99&memory.buffer=gone&memory.global=²&layouts.read=999&some.thing=1"
    visit = Visit(f"tab=Memory&{picks}")
    assert visit.state.message == ""
    assert [visit.control(label).value for label in ("Group", "Buffer")] == [0, "in"]


def test_a_place_in_one_run_is_forgotten_with_that_run():
    visit = Visit("tab=Memory&shape=64&memory.group=2")
    assert visit.control("Group").value == 2
    visit.control("Size").value = "128"
    assert "memory.group" not in visit.address and visit.control("Group").value == 0


@pytest.mark.parametrize(("kind", "value"), [(pn.widgets.RadioBoxGroup, "b"), (pn.widgets.CheckBoxGroup, ["b"])])
def test_what_is_ticked_stays_ticked_when_other_options_come_before_it(kind, value):
    choice = Choice(Picks(), "gallery.guess", kind(options=["b"], value=value))
    model = choice.widget.get_root()
    choice.offer(value, options=["a", "b"])
    assert model.active in (1, [1])


def test_every_page_speaks_cuda():
    visit = Visit(f"strategy=shuffle&language=cuda&settings.more=True&timings.by_group=True&{FEW_ESTIMATES}")
    for page in visit.pages():
        if page[0] != "Manual":  # It is about both languages.
            words = re.sub(r"\w*_\w*(group|atomic)\w*|\b(group|atomic)_[a-z_]+\b(?!\()", "", visit.words())
            words = words.replace("native sub-group shuffles", "")  # How an OpenCL driver ran what it has timed.
            assert opencl_words(words) + re.findall(r"\bLocal\b|kernel void", words) == [], page


def test_cuda_and_a_gpu_with_wider_warps_refuse_each_other_in_words():
    for query, label, value in (("language=cuda", "Hardware", "MI100"), ("gpu=MI100", "Language", "cuda")):
        visit = Visit(f"tab=Data&{query}")
        before, visit.control(label).value = values(visit), value
        assert "MI100 has warps of 64 lanes" in visit.text() and values(visit) == before
    assert "MI100 has warps of 64 lanes" in Visit("language=cuda&gpu=MI100").text()


@pytest.mark.parametrize("query", ["", "gpu=V100"])
def test_times_are_estimated_for_the_gpu_that_the_hardware_menu_names(query):
    visit = Visit(f"tab=Timings&{query}&{FEW_ESTIMATES}")
    menu = visit.control("Hardware")
    names = [gpu.name for gpu in list_gpus()]
    chosen = [name for name in names if name in menu.labels[menu.values.index(menu.value)]]
    assert len(chosen) == 1 and [name for name in names if name in visit.text(visit.part("lab-body"))] == chosen


def test_the_hardware_reaches_every_count_in_compare():
    visit = Visit(f"strategy=interleaved_strided&tab=Compare&gpu=V100&banks=8&{FEW_ESTIMATES}")
    conflicts = re.findall(r"Bank conflicts</abbr></td><td[^>]*>(\d+)", visit.markup())
    assert conflicts == [str(visit.state.counts.bank_conflicts)]
    visit.part("lab-sections").value = "Harris's ladder"
    with_8 = visit.text(visit.part("lab-ladder"))
    visit.state.banks = None
    assert "8 banks" in with_8 and with_8.replace("8 banks", "32 banks") != visit.text(visit.part("lab-ladder"))


@pytest.mark.parametrize("strategy", ["axis_face", "box_reduce"])
def test_a_lessons_own_recorded_times_are_not_called_those_of_other_settings(strategy):
    text = Visit(f"strategy={strategy}&tab=Timings&timings.strategies={strategy}").text()
    assert "Recorded" in text and "other settings" not in text


def recorded(problem, names):
    run = shipped_runs()["cpu"]
    return run, [row for row in run.measurements if row.problem == problem and row.strategy in names]


@pytest.mark.parametrize("by_group", [False, True])
def test_a_loaded_run_sets_the_controls_so_that_all_of_it_shows(by_group):
    run, rows = recorded("inclusive scan, sum of int32", ("sklansky", "brent_kung", "shuffle_scan"))
    rows = [row for row in rows if row.size <= 65536]
    if by_group:
        rows = [replace(r, group_size=g, is_default_group=False) for r in rows if r.size == 65536 for g in (32, 64)]
    visit = Visit(f"tab=Timings&{FEW_ESTIMATES}")
    next(visit.parts(Upload))._receive("mine.json", to_json(replace(run, measurements=tuple(rows))).encode())
    export = next(own for own in visit.parts(pn.widgets.FileDownload) if own.label == "Export as CSV")
    assert export.callback().getvalue().count("mine.json") == len(rows) > 5
    assert "other settings" not in visit.text()
    reloaded = Visit(visit.address)
    reloaded.state.times = visit.state.times
    assert values(reloaded) == values(visit)


def test_a_slow_strategy_is_not_the_fastest_because_the_others_were_cancelled():
    _, rows = recorded("sum of int32", ("tree", "tuned_cpu"))

    def without_its_last(name):
        return fastest([row for row in rows if row.size < 2**24 or row.strategy != name])

    assert (without_its_last("tuned_cpu").strategy, without_its_last("tuned_cpu").size) == ("tuned_cpu", 2**20)
    assert (without_its_last("tree").strategy, without_its_last("tree").size) == ("tuned_cpu", 2**24)
