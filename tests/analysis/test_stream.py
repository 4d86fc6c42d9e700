"""A check that keeps no whole recording finds what a whole recording shows."""

import random
import tracemalloc
from dataclasses import replace

import pytest

from lab import limits
from lab.analysis import races, selection
from lab.analysis.hazards import hazards
from lab.analysis.provenance import deepest
from lab.runs import observing
from lab.runs.observing import examine, observe
from lab.simulator import Schedule, SourceError, TraceTooLong, record
from tests import kernels
from tests.analysis.racing import GLOBAL, LOCAL, atomic, fence
from tests.kernels import changed, kernel, plan_of, summary

GROUPS = 65_536
TREE = changed(kernels.TREE, ("void tree", "void k"))
ID = "get_group_id(0)"


@pytest.fixture
def streaming(monkeypatch):
    """Small plans go the way of large ones."""
    monkeypatch.setattr(observing, "fits_a_recording", lambda *_: False)


def in_waves(body, groups=12, size=4, outputs=64):
    """Two groups make a wave."""
    seen = observe(plan_of(kernel(body), groups * size, size, outputs), Schedule(4, resident=2))
    assert not seen.run.is_whole
    return seen


PLANTED = {
    "in local memory": ("s[l] += s[l + h];", "s[l] += s[l + h + ({guilty} && h == 2 ? -1 : 0)];", 8),
    "with a distant group": (f"out[{ID}] =", f"out[({ID} + ({{guilty}}) * 30000) % {GROUPS}] =", 12),
}


@pytest.mark.parametrize("name", PLANTED)
@pytest.mark.parametrize("group", [0, random.Random(0).randrange(GROUPS), GROUPS - 1])
def test_one_race_among_65536_groups_is_found(name, group):
    old, new, line = PLANTED[name]
    seen = observe(plan_of(changed(TREE, (old, new.format(guilty=f"{ID} == {group}"))), 4 * GROUPS, 4, GROUPS))
    assert summary(seen) == [("race", line)]
    assert f"of group {group} " in seen.findings[0].message
    assert len(seen.run.accesses) < 100


def test_a_right_tree_needs_memory_for_its_cells_alone():
    def peak(items):
        plan = plan_of(TREE, items, 256, items // 256)
        tracemalloc.start()
        seen = observe(plan)
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert (seen.findings, deepest(seen.run)) == ([], 8)
        assert seen.outputs["out"].sum() == items * (items + 1) // 2
        return most

    observe(plan_of(TREE))  # The compiler is loaded.
    assert (peak(2**19) - peak(2**18)) / 2**18 < 32  # A whole recording takes over 250 bytes for each work-item.


def last_group(release, acquire):
    return (
        f"if (l == 0) {{ out[{ID}] = in[g]; {release}\n"
        f"if (atomic_inc(out + 63) == 11) {{ {acquire} for (int k = 0; k < 12; k++) out[62] += out[k]; }} }}"
    )


@pytest.mark.parametrize(
    ("release", "acquire", "advice"),
    [
        (fence(), fence(), None),
        (fence(), "", "The acquire is missing"),
        ("", "", "nothing orders two groups"),
        (f"if ({ID} != 3) {fence()}", fence(), "The release is missing"),
    ],
)
def test_release_and_acquire_work_across_waves(streaming, release, acquire, advice):
    seen = in_waves(last_group(release, acquire))
    findings, whole = seen.findings, examine(record(seen.run.plan, seen.run.schedule))
    assert [finding.message for finding in findings] == [finding.message for finding in whole.findings]
    assert [advice in finding.message for finding in findings] == ([True] if advice else [])


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        (f"out[g + ({ID} == 9) * 100] = 1;", ("out-of-bounds", 2)),
        ("if (g != 38) s[l] = 1;\nout[g] = s[l];", ("uninitialised-read", 3)),
        (f"if (g != 38)\n{LOCAL}", ("barrier-divergence", 3)),
        ("while (g == 38 && in[g]) {}", ("step-limit", 2)),
        (f"if (l == 0 && {ID} == 9)\nwhile (!atomic_or(out, 0)) {{}}\nif (l == 0) atomic_inc(out);", ("deadlock", 3)),
    ],
)
def test_a_fault_in_a_late_wave_is_told_as_from_a_whole_recording(streaming, body, expected):
    seen = in_waves(body)
    assert summary(seen) == [expected]
    assert seen.findings[0].message == examine(record(seen.run.plan, seen.run.schedule)).findings[0].message


def test_garbage_is_still_followed_once_few_origins_are_kept(streaming, monkeypatch):
    monkeypatch.setattr(limits, "KEPT_ORIGINS", 4)
    seen = in_waves("int x = s[l];\nif (g == 38) out[0] = x;")
    assert summary(seen) == [("uninitialised-read", 2)]
    assert len(seen.run.origins) < 20


def test_harmless_sharing_in_local_memory_does_not_pile_up(streaming, monkeypatch):
    monkeypatch.setattr(limits, "KEPT_ROWS", 400)
    body = f"s[0] = {ID} < 199 ? 1 : l; {LOCAL} out[g] = s[0];"
    seen = in_waves(body, groups=200, outputs=800)
    assert summary(seen) == [("race", 2)]


def test_too_many_contested_accesses_are_never_a_pass(streaming, monkeypatch):
    monkeypatch.setattr(limits, "KEPT_ROWS", 20)
    with pytest.raises(SourceError, match="more than 20 accesses") as caught:
        in_waves(last_group(fence(), fence()))
    assert caught.value.is_incomplete


def test_a_race_on_very_many_cells_is_found_from_a_sample_of_them(streaming, monkeypatch):
    monkeypatch.setattr(limits, "KEPT_ROWS", 100)
    monkeypatch.setattr(selection, "_SAMPLED_WORDS", 8)
    assert summary(in_waves("out[g] = out[(g + n / 2) % n] + g;", groups=200, outputs=800)) == [("race", 2)]


def test_a_run_that_is_too_long_for_a_trace_is_still_checked(monkeypatch):
    monkeypatch.setattr(limits, "TRACE_ROWS", 1000)
    plan = plan_of(kernel("for (int k = 0; k < 200; k++) out[0] = in[g];"))
    with pytest.raises(TraceTooLong, match="1,000 records"):
        record(plan)
    assert summary(observe(plan)) == [("race", 2)]


def test_a_wave_that_works_too_long_is_given_up(streaming, monkeypatch):
    monkeypatch.setattr(limits, "WAVE_WORK", 500)
    assert in_waves("for (int k = 0; k < 20; k++) out[g] += k;").findings == []
    with pytest.raises(SourceError, match="longer than the lab's limit"):
        in_waves("for (int k = 0; k < 200; k++) out[g] += k;")


@pytest.mark.parametrize(
    "body",
    [
        "if (g == 0) for (int k = 0; k < n; k++) out[0] += in[k];",
        "atomic_add(out, in[g]);",
        "int old = 0, seen; while ((seen = atomic_cmpxchg(out, old, old + in[g])) != old) old = seen;",
    ],
)
def test_the_depth_is_counted_without_the_combinations(streaming, body):
    seen = in_waves(body)
    assert (seen.findings, deepest(seen.run), seen.outputs["out"][0]) == ([], 47, 48 * 49 // 2)


def random_statement(choose):
    cell = choose.choice(["s + l", "s + (l ^ 1)", "s + (l ^ 4)", "s", "out + g", "out + (g ^ 1)", "out + (g + 8) % n"])
    who = choose.choice(["true", "true", "l == 1", "l == 5", "g == 1", "g == 40"])
    space = "local" if cell[0] == "s" else "global"
    accesses = [
        f"x += *({cell});",
        f"x += *({cell});",
        f"*({cell}) = g;",
        f"*({cell}) = 1;",
        f"atomic_inc({cell});",
        f"x += *(volatile {space} int *)({cell});",
        f"(({space} char *)({cell}))[l % 4] = l;",
        atomic("fetch_add", "g / 16", 1, scope="work_group") + ";",
    ]
    syncs = [
        LOCAL,
        GLOBAL,
        "sub_group_barrier(CLK_LOCAL_MEM_FENCE);",
        "sub_group_barrier(CLK_GLOBAL_MEM_FENCE);",
        fence(),
    ]
    return choose.choice(syncs) if choose.random() < 0.4 else f"if ({who}) {choose.choice(accesses)}"


@pytest.mark.parametrize("seed", [0, 1, 2, 3, 5, 6])
def test_the_screen_hides_no_race_and_the_stream_loses_none(streaming, seed):
    """Each kernel holds several programs, of which the parameter n picks one, so that it is compiled only once."""
    choose = random.Random(seed)
    programs = ["\n".join(random_statement(choose) for _ in range(4)) for _ in range(8)]
    cases = "\n".join(f"if (which == {k}) {{\n{program} }}" for k, program in enumerate(programs))
    base = plan_of(kernel(f"int x = 0; s[l] = 0; {LOCAL}\n{cases}".replace("% n", "% 48").replace("which", "n")), 48, 8)
    (launch,), outcomes = base.launches, set()
    for k in range(len(programs)):
        args = (*launch.args[:2], launch.args[2].dtype.type(k), launch.args[3])
        plan = replace(base, launches=(replace(launch, args=args),))
        schedule = Schedule(4, choose.choice(["forward", "seeded"]), resident=2, together=k % 4 > 0)
        run = record(plan, schedule)
        screened = hazards(run)
        run.launches[0].contested = dict.fromkeys(range(len(run.regions)))
        assert screened == hazards(run)
        seen = observe(plan, schedule)
        assert summary(seen)[:1] == [(finding.kind, finding.line) for finding in screened[0][:1]]
        outcomes.add(bool(seen.findings))
    assert outcomes == {False, True}


def test_chains_give_the_same_answer_a_few_cells_at_a_time(streaming, monkeypatch):
    monkeypatch.setattr(races, "_MOST_BITS", 16)
    assert summary(in_waves(last_group(fence(), fence()))) == []
    assert [kind for kind, _ in summary(in_waves(last_group(fence(), "")))] == ["race"]


def test_the_memory_for_chains_does_not_grow_as_a_square(streaming, monkeypatch):
    widths = []

    class Measured(races.HappensBefore):
        def __init__(self, *args):
            super().__init__(*args)
            widths.append(sum(known.bit_length() for known in self.before.values()))

    monkeypatch.setattr(races, "HappensBefore", Measured)
    monkeypatch.setattr(races, "_MOST_BITS", 16)
    assert summary(in_waves(last_group(fence(), fence()))) == []
    assert 0 < max(widths) <= 16


def test_too_long_a_chain_on_one_cell_is_never_a_pass(monkeypatch):
    body = f"atomic_inc(out + 1); {fence()} if (atomic_inc(out) == n - 1) {{ {fence()} out[2] = out[1]; }}"
    plan = plan_of(kernel(body), 48, 4, 64)
    assert summary(observe(plan)) == []
    monkeypatch.setattr(limits, "CHAINED_ACCESSES", 20)
    with pytest.raises(SourceError, match="more than 20 accesses to one cell") as caught:
        observe(plan)
    assert caught.value.is_incomplete
