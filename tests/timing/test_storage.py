import csv
import io
import json
from dataclasses import replace

import pytest

from lab import LabError, limits
from lab.timing import from_json, to_csv, to_json
from lab.timing.recorded import shipped_runs
from lab.timing.results import Target
from tests.timing.examples import example_run


def test_a_run_survives_its_file_with_or_without_a_byte_order_mark():
    run = example_run()
    assert from_json("a.json", to_json(run).encode()) == run
    assert from_json("a.json", to_json(run).replace("\n", "\r\n").encode("utf-8-sig")) == run


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda data: data.update(version=2), "version 1"),
        (lambda data: data.update(format="other"), "holds no timings"),
        (lambda data: data.pop("setup"), "results.setup is missing"),
        (lambda data: data["roof"].update(read=float("nan")), "roof.read"),
        (lambda data: data["measurements"][1].update(size="16"), r"measurements\[1\].size"),
        (lambda data: data["measurements"][0].update(size=True), "size"),
        (lambda data: data["measurements"][0].update(size=10**400), "size"),
        (lambda data: data["measurements"][0].update(check=["right"]), "check"),
        (lambda data: data["measurements"][0]["time"].update(median=-1), "median"),
        (lambda data: data["measurements"][0]["time"].update(low=0), "is 0"),
        (lambda data: data.update(skipped=[""] * (limits.RESULTS_ROWS + 1)), "limit"),
    ],
)
def test_a_spoilt_file_is_refused_with_the_cause(spoil, cause):
    data = json.loads(to_json(example_run()))
    spoil(data)
    with pytest.raises(LabError, match=cause):
        from_json("a.json", json.dumps(data).encode())


@pytest.mark.parametrize("content", [b"", b"\xff\x00\xfe", b"[1]", b"[" * 100_000, b"strategy,size\n"], ids=range(5))
def test_another_kind_of_file_is_refused(content):
    with pytest.raises(LabError, match="lab bench --save"):
        from_json("a.json", content)


def test_csv_has_a_row_a_measurement_and_keeps_text_as_text():
    run = example_run(device="=cmd(), a")
    rows = list(csv.DictReader(io.StringIO(to_csv(run, run))))
    assert len(rows) == 2 * len(run.measurements)
    assert rows[0]["device"] == "'=cmd(), a"
    assert float(rows[0]["gigabytes_per_second"]) == pytest.approx(4 * 1024 / 0.001 / 1e9)


def test_a_target_is_met_only_with_a_figure_and_right_results():
    target = Target("sum", "speed", 2.0, "at least", 1.5, "×", "")
    changes = ({}, {"relation": "at most"}, {"figure": 1.0}, {"figure": None}, {"is_right": False})
    outcomes = [replace(target, **change).outcome for change in changes]
    assert outcomes == ["met", "missed", "missed", "not run", "wrong result"]


def test_no_shipped_run_has_a_wrong_result_or_an_unknown_strategy():
    import lab

    known = {strategy.name for strategy in lab.list_strategies()} | {"NumPy"}
    assert not [run.setup for run in shipped_runs().values() if run.has_wrong_result]
    assert {row.strategy for run in shipped_runs().values() for row in run.measurements} <= known
