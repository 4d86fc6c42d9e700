"""The simulator's speed: against Oclgrind on the same launch, at ten times the size, and on one check."""

from __future__ import annotations

import shutil
import subprocess
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from lab.checker import check
from lab.devices.program import program_text
from lab.plan import Argument, Array, Local, Plan, kernel_text
from lab.problem import make_problem
from lab.runs.trace import trace
from lab.sandbox import isolated
from lab.strategies import make_plan
from lab.timing.peers.contest import LAB, Entrant, compete, equals, require_packages
from lab.timing.peers.memory import peak_growth
from lab.timing.results import Target
from lab.timing.sampling import Budget
from lab.timing.workload import exact_data

SIZE, GROUP_SIZE = 65_536, 256
OCLGRIND, TENTH = "Oclgrind", "a tenth of the size"
_TYPES: dict[np.dtype[Any], str] = {np.dtype("u1"): "uchar", np.dtype("i4"): "int", np.dtype("f4"): "float"}


def compare_simulator(budget: Budget, size: int | None = None) -> Iterator[Target]:
    require_packages("psutil")
    small, large = (exact_data("sum", (factor * (size or SIZE),), "float32") for factor in (1, 10))
    yield _against_oclgrind(small, budget)

    work = _title(large)
    yield compete(work, {LAB: _tracing(large), TENTH: _tracing(small)}, budget).time_against(TENTH, 12)
    less, more = (isolated(_memory_of_trace, x, seconds=120) for x in (small, large))
    detail = f"{more / 1e6:.0f} MB against {less / 1e6:.0f} MB"
    yield Target(work, f"peak memory against {TENTH}", more / max(less, 1), "at most", 12, "×", detail)
    yield Target(work, "peak memory", more / 1e9, "at most", 1, "GB", "beyond a warm simulator's own")

    checking = Entrant(partial(check, kernel_text("reduce/tree.cl"), task="partials"), lambda report: report.ok)
    contest = compete("lab.check of tree", {LAB: checking}, budget)
    seconds, detail = contest.times[LAB].median, "over all the sizes that it sweeps, in a warm worker"
    yield Target(contest.work, "time", seconds, "at most", 1, "s", detail, not contest.wrong)


def _title(x: Array) -> str:
    return f"lab.trace of tree on {x.size:,} float32"


def _trace(x: Array) -> tuple[float, int]:
    """The value and the number of findings."""
    run = trace(x, strategy="tree", group_size=GROUP_SIZE)
    return run.value, len(run.findings)


def _tracing(x: Array) -> Entrant:
    return Entrant(partial(_trace, x), equals((x.sum(), 0)))


def _memory_of_trace(x: Array) -> int:
    _trace(x[: 2 * GROUP_SIZE])
    return peak_growth(partial(_trace, x))


def _against_oclgrind(x: Array, budget: Budget) -> Target:
    """Oclgrind runs only the first launch, which is nearly all the work. The lab's time covers every launch."""
    program = shutil.which("oclgrind-kernel")
    if program is None:
        return Target(_title(x), f"speed against {OCLGRIND}", None, "at least", 50, "×", "Oclgrind is not installed")
    with TemporaryDirectory() as folder:
        write_simulation(make_plan(make_problem(x), "tree", "simulator", GROUP_SIZE), Path(folder))
        peer = Entrant(partial(run_oclgrind, program, folder), equals((x.sum(), 0)))
        return compete(_title(x), {LAB: _tracing(x), OCLGRIND: peer}, budget).speed_against(OCLGRIND, 50)


def write_simulation(plan: Plan, folder: Path) -> None:
    """The first launch, as the files that `oclgrind-kernel` reads. It is to print each buffer that is no input."""
    launch = plan.launches[0]
    sizes = (" ".join(map(str, (*size, 1, 1)[:3])) for size in (launch.global_size, launch.local_size))
    lines = "kernel.cl", launch.kernel, *sizes, *(_argument(plan, argument) for argument in launch.args)
    (folder / "kernel.cl").write_text(program_text(launch.source), encoding="utf-8")
    (folder / "launch.sim").write_text("\n".join(lines) + "\n", encoding="utf-8")


def _argument(plan: Plan, argument: Argument) -> str:
    if isinstance(argument, Local):
        return f"<size={argument.size * argument.dtype.itemsize} uchar>"
    if isinstance(argument, np.generic):
        return f"<size={argument.nbytes} uchar> " + " ".join(map(str, argument.tobytes()))
    (buffer,) = (buffer for buffer in plan.buffers if buffer.name == argument)
    dtype = buffer.dtype if buffer.dtype in _TYPES else np.dtype(np.uint8)
    head = f"size={buffer.size * buffer.dtype.itemsize} {_TYPES[dtype]}" + (" dump" if not buffer.is_input else "")
    if buffer.data is None:
        return f"<{head} noinit>"
    return f"<{head}> " + " ".join(map(str, np.frombuffer(buffer.data.tobytes(), dtype).tolist()))


def run_oclgrind(program: str, folder: str) -> tuple[float, int]:
    """The sum of the partials that it prints, and the length of its complaints."""
    command = [program, "--data-races", "--uninitialized", "launch.sim"]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    partials = [float(line.split("=")[1]) for line in done.stdout.splitlines() if "] =" in line]
    return float(np.sum(partials)), len(done.stderr.strip()) + abs(done.returncode)
