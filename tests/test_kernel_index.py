"""kernels/README.md lists what is in kernels/. Run this file with Python to rewrite its tables."""

import re
import tomllib
from importlib import import_module
from itertools import groupby, pairwise
from pathlib import Path

import pytest

import lab
from lab.lessons.gallery import mistakes
from lab.plan import kernel_text, lab_headers
from lab.strategies.catalogue import FAMILIES

KERNELS = Path(__file__).parent.parent / "kernels"
PAGE = KERNELS / "README.md"
MARK = "<!-- The tables below are written by `python tests/test_kernel_index.py`. -->\n"

RELEASED = {
    "accumulators.h": "SPAN FOR_EACH_REDUCTION chunk_end busy_items accumulate own_partial store_result publish",
    "collective.h": "group_collective group_tree tree_round first_stride",
    "last_group.h": "fence_across_groups finishes_last fold_partials accumulate",
    "group.h": "tree_round first_stride group_tree",
    "sub_group.h": "WARP_KERNEL lane_id shuffle_up shuffle_down warp_reduce reduce_warp_totals group_reduce_by_warps",
    "operator.h": "load read_input PASTE",
    "atomics.h": "atomic_combine_global atomic_combine_local",
    "vector.h": "vector_identity load_vector combine_vector fold_lanes",
    "axes.h": "load_as load_at along",
    "output.h": "store OUTPUT_IS_VALUE",
    "tile.h": "RUN start_of_run scan_tile store_tile",
    "tile_status.h": "EMPTY announce poll_status announced finishes_last",
    "scan_lanes.h": "scan_lanes fold_range scan_range",
}


def section(title, introduction, heading, rows):
    return [f"\n## {title}\n\n{introduction}\n", f"| {heading} |", "|---|---|", *(f"| {a} | {b} |" for a, b in rows)]


def links(paths):
    return ", ".join(f"[`{name}`]({path})" for name, path in paths)


def strategies():
    lines = [
        "\n## Strategies\n",
        "There are n inputs and G groups of W work-items. Of r results, each takes m inputs and g groups. The formulas",
        "give the leading terms of [work and depth](../docs/strategies.md), and of the elements moved in memory.",
    ]
    for topic, members in groupby(lab.list_strategies(), lambda strategy: strategy.topic):
        lines += [f"\n### {topic}\n", "| Strategy | Idea | Work | Depth | Traffic | Needs | Origin |", "|---" * 7 + "|"]
        for s in members:
            cells = links([(s.name, s.file)]), s.idea, s.work, s.depth, s.traffic, s.needs_text, s.origin
            lines.append("| " + " | ".join(cell.replace("|", r"\|") for cell in cells) + " |")
    return lines


def tables():
    faults = [(links([(mistake.name, f"mistakes/{mistake.name}")]), f"`{mistake.kinds[0]}`") for mistake in mistakes()]
    settings = KERNELS.glob("exercises/*/exercise.toml")
    placed = sorted((tomllib.loads(path.read_text("utf-8"))["notebook"], path.parent.name) for path in settings)
    exercises = [
        (notebook, links((name, f"exercises/{name}") for _, name in members))
        for notebook, members in groupby(placed, lambda pair: pair[0])
    ]
    lines = [
        *strategies(),
        *section("Mistakes", "Each has a broken kernel and its repair.", "Mistake | Finding", faults),
        *section("Exercises", "Each belongs to a notebook.", "Notebook | Exercises", exercises),
    ]
    return "\n".join(lines) + "\n"


def includes(header):
    return re.findall(r'^#include "(.*)"', lab_headers()[header], re.M)


def reach(header):
    """The text of a header, and of all the shipped ones that it includes."""
    return lab_headers()[header] + "".join(reach(name) for name in includes(header) if name != "problem.h")


def test_the_index_lists_the_strategies_mistakes_and_exercises():
    assert PAGE.read_text("utf-8").split(MARK)[1] == tables(), "Run python tests/test_kernel_index.py"


def test_every_entry_has_its_own_name_and_a_kernel():
    entries = [strategy for module in FAMILIES.values() for strategy in import_module(module).STRATEGIES]
    assert len({strategy.name for strategy in entries}) == len(entries)
    assert [strategy.name for strategy in entries if "kernel void" not in strategy.source.lower()] == []


def test_the_index_lists_every_header_and_no_two_share_a_name():
    headers = list(KERNELS.glob("include/**/*.h"))
    listed = {KERNELS / path for path in re.findall(r"\((include/.*?)\)", PAGE.read_text("utf-8"))}
    assert listed == {path for path in headers if path.parent.name != "released"}
    assert len(lab_headers()) == len(headers)


def test_each_level_is_built_on_the_last():
    levels = ["operator.h", "sub_group.h", "group.h", "device.h"]
    assert {path.name for path in KERNELS.glob("include/*.h")} == set(levels)
    for lower, upper in pairwise(levels):
        assert includes(upper) == [lower]


@pytest.mark.parametrize("header", RELEASED)
def test_a_released_header_still_defines_its_names(header):
    defined = re.findall(r"^(?:#define (\w+)|(?:\w+ )+(\w+)\()", reach(header), re.M)
    assert set(RELEASED[header].split()) <= {macro or function for macro, function in defined}
    assert kernel_text(f"include/{header}") == lab_headers()[header]


def test_a_kernel_that_includes_the_earlier_names_runs():
    source = """
        #include "accumulators.h"
        #include "collective.h"
        #include "last_group.h"
        kernel void k(global const input_t *in, global value_t *partials, ulong n, local value_t *scratch) {
            const size_t i = get_global_id(0);
            publish(group_collective(i < n ? load(in, i) : IDENTITY, scratch), 0, partials, false);
        }
    """
    assert lab.check(source, task="partials", n=21, group_size=8).ok


if __name__ == "__main__":
    PAGE.write_text(PAGE.read_text("utf-8").split(MARK)[0] + MARK + tables(), "utf-8")
