"""Real, small sweeps: what is measured, checked, left out and cancelled."""

import threading
import types
from dataclasses import replace

import numpy as np
import pytest

import lab
from lab import limits
from lab.devices import execute
from lab.hosts.task.task import Task
from lab.plan import Source, kernel_text
from lab.problem import OPERATOR_NAMES
from lab.strategies import make_plan
from lab.timing import Budget, Stopwatch, Sweep, Workload, benchmark, roof, running, sweep
from lab.timing.own_kernel import KernelSweep
from lab.timing.peers import ROWS, arrays, compare_with_peers, gpu
from lab.timing.peers.contest import LAB, Entrant, compete, equals
from lab.timing.peers.memory import peak_growth
from lab.timing.sampling import Summary
from lab.timing.workload import exact_data
from tests.conftest import require

HASTY = Budget(seconds=0, least_samples=1)
TREE = kernel_text("reduce/tree.cl")


@pytest.fixture
def stopwatch(opencl, monkeypatch):
    monkeypatch.setattr(roof, "MOST_BYTES", 2**16)
    return Stopwatch(opencl, HASTY)


def test_a_sweep_times_and_checks_each_configuration_beside_numpy(stopwatch):
    device, progress = replace(stopwatch.device, cache_bytes=5000), []
    plan = Sweep(Workload(), ("tree",), (3000, 1000), (None, 64, 100))
    results = benchmark([plan], replace(stopwatch, device=device), progress.append)
    rows = [(r.strategy, r.size, r.group_size, r.bytes, r.in_cache, r.check) for r in results.measurements]
    assert rows == [
        (name, size, group, 4 * size, size == 1000 and (device.kind == "cpu" or name == "tree"), "right")
        for size in (1000, 3000)
        for name, group in (("tree", 256), ("tree", 64), ("NumPy", None))
    ]
    assert ["groups of 100" in reason for reason in results.skipped] == [True]
    assert [step.done for step in progress] == list(range(9))
    assert (results.roof.bytes, results.setup.driver) == (2**16, device.driver)


@pytest.mark.parametrize("strategy", lab.list_strategies(), ids=lambda strategy: strategy.name)
def test_every_strategy_has_a_workload_that_it_takes(strategy):
    problem = Workload.of(strategy).problem(2**14)
    assert 2**13 < problem.size <= 2**14
    assert make_plan(problem, strategy, "simulator").launches


@pytest.mark.parametrize("family", sorted({strategy.family for strategy in lab.list_strategies()}))
def test_every_family_is_timed_and_checked(stopwatch, family):
    strategy = lab.list_strategies(family)[0]
    rows = list(sweep.outcomes(Sweep(Workload.of(strategy), (strategy.name,), (4096,)), stopwatch))
    assert [(row.strategy, row.family, row.check) for row in rows] == [
        (strategy.name, family, "right"),
        ("NumPy", family, "right"),
    ]
    assert family != "scan" or rows[0].bytes == 2 * 4 * 4096


@pytest.mark.parametrize("op", OPERATOR_NAMES)
def test_numpy_and_the_reference_agree_on_the_timed_data(op):
    for dtype in ("int32", "uint64") if op.startswith("bit") else ("float32", "int32", "uint8", "bool"):
        one = Sweep(Workload(op, dtype), ("auto",), (5000,))
        assert (
            sweep._time_numpy(one, one.workload.problem(5000), Stopwatch(lab.devices.SIMULATOR, HASTY)).check == "right"
        )


def test_the_timed_data_sums_exactly_even_in_one_long_chain():
    x = exact_data("sum", (2**22,), "float32")
    assert np.array_equal(np.cumsum(x), np.cumsum(x, dtype=np.float64))


def test_a_size_that_would_take_too_long_is_left_out(stopwatch):
    class Slow(Stopwatch):
        def time(self, plan):
            return replace(super().time(plan), time=Summary(1, 1, 1, 3))

    rows = list(
        sweep.outcomes(Sweep(Workload(), ("tree",), (100, 150, 1000), with_numpy=False), Slow(stopwatch.device, HASTY))
    )
    assert [row.size for row in rows[:2]] == [100, 150]
    assert "1,000 elements would take over" in rows[2]


def test_cancelling_keeps_what_is_finished(stopwatch):
    cancel = threading.Event()
    plan = Sweep(Workload(), ("tree",), (100, 200, 300))
    results = benchmark([plan], replace(stopwatch, is_cancelled=cancel.is_set), lambda p: p.done == 2 and cancel.set())
    assert [row.size for row in results.measurements] == [100, 100]
    assert results.roof is None


def test_an_edited_kernel_runs_in_a_worker_and_its_wrong_result_is_marked(stopwatch, monkeypatch):
    monkeypatch.setattr(sweep, "time_plan", None)  # Only a worker still has it.
    monkeypatch.setattr(running, "measure_roof", lambda *arguments: None)
    edit = Sweep(Workload(), ("tree",), (1000,), with_numpy=False, edit=TREE.replace("stride > 0", "stride > 1"))
    results = benchmark([edit], stopwatch)
    assert [(row.strategy, row.check) for row in results.measurements] == [("tree (edited)", "wrong")]
    assert results.has_wrong_result


def test_an_edited_kernel_without_end_is_stopped(stopwatch, monkeypatch):
    require(stopwatch.device.kind == "cpu", "an endless kernel can freeze the screen of a GPU")
    monkeypatch.setattr(limits, "SECONDS", 3)
    edit = Sweep(Workload(), ("tree",), (1000, 2000), edit=TREE.replace("stride /= 2", "stride |= 1"))
    results = benchmark([edit], stopwatch)
    assert not results.measurements
    assert [reason.startswith("Your kernel was stopped") for reason in results.skipped] == [True]


@pytest.mark.parametrize("kind", ["cpu", "gpu"])
def test_the_bandwidth_kernels_touch_every_word(device, kind):
    words = np.random.default_rng(0).integers(2**32, size=64 * 96, dtype=np.uint32)
    shaped_for = replace(device, kind=kind, compute_units=1, max_group_size=16)
    for streams in roof.STREAMS:
        assert roof.read_is_right(words, execute(roof.read_plan(words, shaped_for, streams), device)["out"])
    assert np.array_equal(execute(roof.copy_plan(words, np.zeros_like(words), shaped_for), device)["out"], words)


def test_the_roof_is_the_fastest_run_of_the_fastest_kernel(opencl, monkeypatch):
    time_plan, fastest = roof.time_plan, iter([4e-6, 2e-6, 8e-6, 1e-6])
    monkeypatch.setattr(roof, "MOST_BYTES", 2**16)
    monkeypatch.setattr(roof, "_takes_chunks", lambda device: True)
    monkeypatch.setattr(roof, "time_plan", lambda *job: replace(time_plan(*job), fastest=next(fastest)))
    found = roof.measure_roof(opencl, HASTY)
    assert (found.read, found.copy) == pytest.approx((2**16 / 2e3, 2**17 / 1e3))


def test_a_benchmark_past_the_limit_is_refused():
    with pytest.raises(lab.LabError, match="limit"):
        Sweep(Workload(), ("tree",), (limits.BENCHMARK_ELEMENTS + 1,))


def test_every_row_of_the_peers_table_runs_and_gives_right_results(opencl):
    targets = list(compare_with_peers([row for row in ROWS if row != "cupy"], opencl, HASTY, 4096))
    assert [target.work for target in targets if target.outcome not in ("met", "missed")] == []
    assert [target.goal for target in targets] == [
        *(0.9, 0.95, 2.3, 10, 0.9, 0.9, 0.85),
        *(10, 1.5, 1.75, 0.85, 0.85, 0.85, 10, 10),
        *(5, 1e-6, 0, 5, 5),
    ]


def test_a_peer_with_a_wrong_result_voids_only_its_own_figure():
    entrants = {name: Entrant(lambda value=value: value, equals(1)) for name, value in {LAB: 1, "a": 1, "b": 2}.items()}
    contest = replace(
        compete("work", entrants, HASTY), times={LAB: Summary(1, 1, 1, 1), **dict.fromkeys("ab", Summary(4, 4, 4, 1))}
    )
    assert (contest.speed_against("a", 2).figure, contest.time_against("a", 2).figure) == (4, 0.25)
    assert [contest.speed_against(peer, 2).outcome for peer in "ab"] == ["met", "wrong result"]


def test_the_race_with_cupy_runs_against_a_stand_in(opencl):
    runtime = types.SimpleNamespace(runtime=types.SimpleNamespace(deviceSynchronize=lambda: None))
    names = {"asarray": np.asarray, "asnumpy": np.asarray, "empty_like": np.empty_like, "cumsum": np.cumsum}
    targets = gpu.race(arrays.Arena(opencl, 4096, HASTY), types.SimpleNamespace(cuda=runtime, **names))
    assert [target.is_right for target in targets] == [True, True]


def test_peak_growth_sees_a_copy():
    x = np.ones(2**26, np.uint8)
    assert peak_growth(x.copy) > 0.9 * x.nbytes


def test_cancelling_kills_an_edited_kernel_without_end(stopwatch, monkeypatch):
    require(stopwatch.device.kind == "cpu", "an endless kernel can freeze the screen of a GPU")
    monkeypatch.setattr(limits, "SECONDS", 1e6)
    cancel = threading.Event()
    edit = Sweep(Workload(), ("tree",), (1000,), edit=TREE.replace("stride /= 2", "stride |= 1"))
    later = threading.Timer(1, cancel.set)
    results = benchmark([edit], replace(stopwatch, is_cancelled=cancel.is_set), lambda p: p.done or later.start())
    assert (results.measurements, results.skipped) == ((), ())


def test_a_kernel_for_a_task_is_timed_and_checked_at_larger_sizes(stopwatch):
    text = """kernel void total(global const int *in, global int *out, uint n)
    {
        const uint i = 2 * get_global_id(0);
        if (i < n && i < 4000) atomic_add(out, in[i] + in[i + 1]);
    }"""
    task = Task("total", "sum", None, 64, 16, 2, None, None, None)
    rows = benchmark([KernelSweep(Source("mine.cl", text), task, (2048, 8192))], stopwatch).measurements
    assert [(row.strategy, row.problem, row.size, row.group_size, row.check) for row in rows] == [
        ("mine.cl", "sum of int32", 2048, 16, "right"),
        ("mine.cl", "sum of int32", 8192, 16, "wrong"),
    ]
