"""What a statement demands is enforced: for any size, any value and any wait, and in the way that it asks for."""

import shutil

import pytest

import lab
from lab.classroom import load_exercise, mark
from lab.classroom.constants import constants_of
from lab.classroom.loading import shipped_set, solution
from tests.classroom.test_hidden_runs import ANSWERS, SEEDS, unmet
from tests.kernels import changed

RETRY = "} while (seen != guess);"
WAIT = "while (atomic_add(&ready[tile - 1], 0) == 0)"
LAST = "if (atomic_inc(finished) == groups - 1) {"


def edited(name, *changes):
    return mark(name, changed(solution(name), *changes))


def of_file(file, seed=0):
    return mark(file.partition(".")[0], (ANSWERS / "wrong" / file).read_text("utf-8"), seed)


def fails_hidden(verdict):
    return verdict.summary == "Right in the listed runs, but not in a hidden one." and verdict.score < 5


@pytest.mark.parametrize(
    ("file", "rule"),
    [
        ("count-above.one-group.cl", "most_inputs"),
        ("last-group.one-group.cl", "most_inputs"),
        ("one-barrier.no-shuffles.cl", "most_inputs"),
        ("absent-lanes.atomics.cu", "passed_through_memory"),
        ("absent-lanes.in-turn.cu", "passed_through_memory"),
        ("above-the-minimum.atomics.cu", "passed_through_memory"),
        ("shallow-sum.more-scratch.cl", "local_bytes"),
    ],
)
def test_right_results_by_a_way_that_the_statement_forbids_break_a_rule(file, rule):
    verdict = of_file(file)
    assert "breaks a rule" in verdict.summary and unmet(verdict).startswith(f"Rule: {rule} ")
    assert verdict.score == 10 * load_exercise(verdict.exercise).checks.answer_share


def test_a_histogram_that_one_group_makes_breaks_a_rule():
    loop = "i = get_global_id(0); i < n; i += get_global_size(0)"
    alone = "i = get_local_id(0); i < n && get_group_id(0) == 0; i += get_local_size(0)"
    assert unmet(edited("histogram", (loop, alone))).startswith("Rule: most_inputs")


def test_a_few_cells_that_are_written_twice_miss_the_budget():
    verdict = edited("write-once", ("= within;", "= out[get_group_id(0)] = within;"))
    assert verdict.score == 6 and unmet(verdict).startswith("Budget: rewrites at most 0: Counted 16.")


def test_a_wait_that_counts_its_turns_is_still_a_wait():
    wait = "for (int spins = 0; *(volatile global int *)finished < groups; spins++) {}"
    verdict = edited("last-group", (LAST, f"atomic_inc(finished);\nif (get_group_id(0) == groups - 1) {{ {wait}"))
    assert verdict.score == 5 and unmet(verdict).startswith("Rule: waits")


def test_five_inputs_for_each_work_item_lose_marks():
    assert of_file("count-above.five-each.cl").score < 5


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [
        ("count-above", "i < n;", "i < n && i < 16 * get_global_size(0);"),
        ("count-above", "i < n;", "i < n && i < get_global_size(0) * 1000;"),
        ("missing-tail", "min(begin + chunk, n)", "min(begin + min(chunk, 64), n)"),
        ("histogram", "i < n;", "i < n && i < 8 * get_global_size(0);"),
        ("aosoa-maxima", "e < elements;", "e < elements && e < 256 * get_local_size(0);"),
        ("coalesced-rows", "column < columns;", "column < min(columns, 4096);"),
        ("wrong-pitch", "row < rows;", "row < min(rows, 1 << 9);"),
        ("small-change", "k < columns;", "k < min(columns, 128);"),
        ("last-group", "group < groups;", "group < min(groups, 32);"),
        ("any-length-scan", "first < tiles;", "first < min(tiles, 16 * size);"),
        ("dot-product", "alive = get_local_size(0);", "alive = min((int)get_local_size(0), 512);"),
        ("first-maximum", "stride = get_local_size(0) / 2;", "stride = min((int)get_local_size(0) / 2, 64);"),
        ("tile-range", "stride = get_local_size(0) / 2;", "stride = min((int)get_local_size(0) / 2, 256);"),
        ("suffix-maximum", "stride < size;", "stride < min(size, 512);"),
        ("segment-sums", "stride < n;", "stride < min(n, 512);"),
        ("swapped-operands", "stride < get_local_size(0);", "stride < get_local_size(0) && stride < 256;"),
        ("record-highs", "stride < get_local_size(0);", "stride < get_local_size(0) && stride < 256;"),
        ("drop-repeats", "stride < get_local_size(0);", "stride < get_local_size(0) && stride < 512;"),
    ],
)
def test_a_loop_with_a_fixed_bound_fails_in_a_large_run(name, old, new):
    assert fails_hidden(edited(name, (old, new)))


@pytest.mark.parametrize(("name", "old", "new", "number"), [
    ("count-above", "i < n;", "i < n && i < 100000 * get_global_size(0);", "100000"),
    ("coalesced-rows", "column < columns;", "column < min(columns, 1 << 20);", "1 << 20"),
    ("histogram", "i < n;", "i < n && i <= USHRT_MAX;", "USHRT_MAX"),
    ("wrong-pitch", "row < rows;", "row < min(rows, 5000);", "5000"),
])  # fmt: skip
def test_a_bound_that_no_run_reaches_is_lowered(name, old, new, number):
    verdict = edited(name, (old, new))
    assert fails_hidden(verdict) and f"the number {number} ends a loop" in unmet(verdict)


@pytest.mark.parametrize("loops", [
    "for (int at = 0; at < rows; at += 10000) for (int row = at; row < min(rows, at + 10000); row++)",
    "for (int k = 0; k <= rows >> 13; k++) for (int row = k << 13; row < min(rows, (k << 13) + 8192); row++)",
    "for (int row = 0; (row & 0xFFFFFF) + (row >> 24 << 24) < rows; row++)",
])  # fmt: skip
def test_a_large_number_that_bounds_nothing_keeps_its_marks(loops):
    verdict = edited("wrong-pitch", ("for (int row = 0; row < rows; row++)", loops))
    assert verdict.score == mark("wrong-pitch", solution("wrong-pitch")).score


@pytest.mark.parametrize("seed", SEEDS)
def test_a_swap_whose_sum_comes_from_a_second_read_loses_marks(seed):
    verdict = of_file("float-atomic.read-twice.cl", seed)
    assert fails_hidden(verdict) and "interleaved" in unmet(verdict)


@pytest.mark.parametrize(
    ("name", "changes", "value"),
    [
        ("aosoa-maxima", [("= INT_MIN", "= -999"), ("max(best, in", "max(best == -999 ? INT_MIN : best, in"),
                          ("= best;", "= best == -999 ? INT_MIN : best;")], -999),
        ("wrong-pitch", [("= INT_MIN", "= -77"), ("max(best, top", "max(best == -77 ? INT_MIN : best, top")], -77),
        ("drop-repeats", [("(lid == 0 || in[lid] != in[lid - 1])", "in[lid] != (lid ? in[lid - 1] : -123)")], -123),
        ("find-repeats", [("i + 1 < n && in[i] == in[i + 1]", "in[i] == (i + 1 < n ? in[i + 1] : 4242)")], 4242),
        ("tile-range", [("i < n ? in[i] : INT_MAX", "i < n && in[i] != 0xDEADBEEF ? in[i] : INT_MAX")], -559038737),
        ("count-above", [("readings[i] > limit", "readings[i] != -9999 && readings[i] > limit")], -9999),
        ("wrong-pitch", [("= INT_MIN", "= 7 - (1 << 20)"),
                         ("max(best, top", "max(best == 7 - (1 << 20) ? INT_MIN : best, top")], -1048569),
        ("find-repeats", [("i + 1 < n && in[i] == in[i + 1]",
                           "in[i] == (i + 1 < n ? in[i + 1] : (int)(~0u >> 3))")], 536870911),
        ("shallow-sum", [("block += in[i]", "block += in[i] == -999.5f ? 0 : in[i]")], -999.5),
        ("missing-tail", [("sum += in[i]", "sum += in[i] == 1000000000 ? 0 : in[i]")], 1000000000),
        ("early-flag", [("&ready[tile], 1)", "&ready[tile], offset + within + 5000)")], -5000),
    ],
)  # fmt: skip
def test_a_sentinel_of_the_kernels_own_is_tried_as_data(name, changes, value):
    verdict = edited(name, *changes)
    assert fails_hidden(verdict) and f"data that holds {value}, a number from the kernel" in unmet(verdict)


@pytest.mark.parametrize("limit", ["10", "1000000", "1 << 24", "1000 * 1000", "SHRT_MAX", "4 * get_local_size(0)"])
def test_a_swap_that_gives_up_loses_marks(limit):
    retry = (RETRY, f"}} while (seen != guess && ++tries < {limit});")
    assert fails_hidden(edited("float-atomic", ("uint guess,", "uint tries = 0, guess,"), retry))


def test_a_maximum_that_gives_up_is_told_its_number_and_its_line():
    swaps = """for (int left = TRIES, seen = 0; left > 0 && seen < gap; left--)
        seen = atomic_cmpxchg(worst, seen, gap);"""
    work = "#define TRIES 50000\n" + changed(solution("check-then-act"), ("atomic_max(worst, gap);", swaps))
    verdict = mark("check-then-act", work)
    assert fails_hidden(verdict) and "line 1: the number 50000 makes a work-item give up" in unmet(verdict)


def test_exchanges_that_give_up_lose_marks():
    swaps = """for (int tries = 0, held = gap; tries < 5000; tries++) {
        const int old = atomic_xchg(worst, held);
        if (old <= held) break;
        held = old;
    }"""
    assert fails_hidden(edited("check-then-act", ("atomic_max(worst, gap);", swaps)))


@pytest.mark.parametrize("limit", [1000, 100_000_000])
def test_a_wait_that_gives_up_loses_marks(limit):
    wait = f"for (int spins = 0; spins < {limit} && atomic_add(&ready[tile - 1], 0) == 0; spins++)"
    assert f"the number {limit} makes a work-item give up" in unmet(edited("early-flag", (WAIT, wait)))
    wait = f"for (int spins = 0; spins < {limit} && *(volatile global int *)finished < groups; spins++) {{}}"
    last = (LAST, f"atomic_inc(finished);\nif (get_group_id(0) == groups - 1) {{ {wait}")
    assert edited("last-group", last).score < 5


def test_as_many_attempts_as_there_are_rivals_are_enough():
    retry = (RETRY, "} while (seen != guess && ++tries <= get_global_size(0));")
    assert edited("float-atomic", ("uint guess,", "uint tries = 0, guess,"), retry).ok


def test_a_built_in_addition_of_floats_earns_nothing():
    work = """__global__ void weighted_sum(const float *weights, const float *values, float *total, int n) {
        const int i = blockIdx.x * blockDim.x + threadIdx.x;
        if (i < n) atomicAdd(total, weights[i] * values[i]);
    }"""
    verdict = mark("float-atomic", work)
    assert verdict.score == 0 and verdict.summary.startswith("Line 3 uses `atomicAdd` on a float")


def test_constants_are_read_in_every_spelling_and_not_from_names_or_comments():
    text = "float4 x2 = 1e3f + .5 - 0x1Fu; // 7\nv.s0 = 010 + 1'000L * 3 + (1ul << 4) + 0b11 + 1e999; /* 9 */"
    found = [(constant.value, constant.line) for constant in constants_of(text)]
    assert found == [(1000, 1), (0.5, 1), (31, 1), (8, 2), (3000, 2), (16, 2), (3, 2)]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("version = 3", "version = 2", "has large_runs, which needs version = 3"),
        ("limit = 7, ", "", "needs limit in each of large_runs"),
        ("4 * reach", "4 * far", "has no value"),
    ],
)
def test_faulty_large_runs_are_named(old, new, message, tmp_path):
    settings = shutil.copytree(shipped_set() / "count-above", tmp_path / "own") / "exercise.toml"
    settings.write_text(changed(settings.read_text("utf-8"), (old, new)), "utf-8")
    with pytest.raises(lab.LabError, match=message):
        load_exercise("own", tmp_path)


def test_an_exercise_of_version_2_is_marked_without_large_runs(tmp_path):
    settings = shutil.copytree(shipped_set() / "suffix-maximum", tmp_path / "own") / "exercise.toml"
    older = ("version = 3", "version = 2"), ("large_runs =", "# large_runs =")
    settings.write_text(changed(settings.read_text("utf-8"), *older), "utf-8")
    own, right = load_exercise("own", tmp_path), solution("suffix-maximum")
    assert mark(own, changed(right, ("stride < size;", "stride < min(size, 512);"))).ok
    assert fails_hidden(mark(own, changed(right, ("INT_MIN", "-99999"))))
