"""The counts that explain how a GPU ranks strategies. They come from a small run on the simulator, and are no times."""

from __future__ import annotations

from functools import lru_cache
from typing import Any

from lab.analysis.requests import Hardware
from lab.plan import Language
from lab.runs.trace import Trace, trace
from lab.sandbox import isolated
from lab.strategies import get_strategy
from lab.timing.workload import Workload

COUNTED_SIZE = 1024
GPU_COSTS = ("divergent_warps", "bank_conflicts", "barriers", "transactions")
_SWEEPING_GROUPS = 2
"""A strategy that fixes its number of groups gets so few that each has several turns, as on a large input."""


@lru_cache(maxsize=512)
def gpu_costs(
    strategy: str, workload: Workload, group_size: int, hardware: Hardware, language: Language
) -> dict[str, int]:
    """GPU_COSTS of a strategy. A worker counts, so that no server is held up."""
    return isolated(_count, strategy, workload, group_size, hardware, language)


def _count(
    strategy: str, workload: Workload, group_size: int, hardware: Hardware, language: Language
) -> dict[str, int]:
    run = small_trace(strategy, workload, group_size, warp_width=hardware.warp_width, language=language)
    return {name: getattr(run.counts_with(**vars(hardware)), name) for name in GPU_COSTS}


def small_trace(
    strategy: str, workload: Workload, group_size: int | None, edit: str | None = None, **more: Any
) -> Trace:
    keywords = {**workload.keywords, **more}
    if "groups" in get_strategy(strategy).lesson.options:
        keywords["groups"] = _SWEEPING_GROUPS
    x = workload.problem(COUNTED_SIZE).array
    return trace(x, workload.op, strategy=strategy, group_size=group_size, source=edit, **keywords)
