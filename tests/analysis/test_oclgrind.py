"""Oclgrind, an independent simulator, agrees on hazards. It has no CUDA, sub-groups or order between groups."""

import shutil
import subprocess
from dataclasses import replace

import numpy as np
import pytest

from lab.analysis.hazards import hazards
from lab.lessons.gallery import mistakes
from lab.plan import kernel_text
from lab.simulator import record
from lab.strategies import get_strategy
from lab.timing.peers.oclgrind import write_simulation
from tests.analysis.test_shipped_kernels import lesson_plan, mutants, trusted
from tests.conftest import require

COMPLAINTS = {
    "race": "data race",
    "barrier-divergence": "divergence",
    "out-of-bounds": "Invalid ",
    "uninitialised-read": "ninitialized",
}
# Oclgrind has no sub-groups, waits for a loop without end, and calls every hand-over between groups a race.
BEYOND_OCLGRIND = ("__global__", "sub_group", "atomic_inc", "atomic_cmpxchg", "short at")
CASES = [
    case
    for case in mistakes()
    if not any(word in case.broken for word in BEYOND_OCLGRIND) and "step-limit" not in case.kinds
]
SHIPPED = [
    "interleaved_divergent",
    "interleaved_strided",
    "tree",
    "add_on_load",
    "hillis_steele",
    "sklansky",
    "brent_kung",
    "blelloch",
]


def assert_agreement(plan, folder):
    """On the first launch. Returns the root cause's kind, if there is a hazard."""
    require(shutil.which("oclgrind-kernel"), "Oclgrind is not installed")
    launch = plan.launches[0]
    write_simulation(plan, folder)
    command = ["oclgrind-kernel", "--data-races", "--uninitialized", "--build-options", "-cl-opt-disable"]
    command.append("launch.sim")
    theirs = subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=120, check=True).stderr
    buffers = tuple(replace(buffer, is_output=not buffer.is_input) for buffer in plan.buffers)
    ours = [finding.kind for finding in hazards(record(trusted(replace(plan, buffers=buffers, launches=(launch,)))))[0]]
    if ours:
        assert COMPLAINTS[ours[0]] in theirs
    else:
        assert theirs.strip() == ""
    return ours[0] if ours else None


@pytest.mark.parametrize(
    "case", [case for case in CASES if "kernel void finish" not in case.broken], ids=lambda case: case.name
)
def test_the_gallery(case, tmp_path):
    assert assert_agreement(case.check().trace.plan, tmp_path) == (
        case.kinds[0] if case.kinds[0] in COMPLAINTS else None
    )
    assert assert_agreement(case.check(case.fixed).trace.plan, tmp_path) is None


@pytest.mark.parametrize("name", SHIPPED)
def test_shipped_kernels_and_their_missing_barriers(name, tmp_path):
    strategy = get_strategy(name)
    _, plan = lesson_plan(strategy, size=29, group_size=8, dtype=np.float32)
    assert assert_agreement(plan, tmp_path) is None
    texts = [text for _, removed, text in mutants(kernel_text(strategy.file)) if removed.startswith("barrier")]
    assert {assert_agreement(trusted(plan, strategy.file, text), tmp_path) for text in texts} == {"race"}
