"""What is said of a hazard fits its cause."""
# ruff: noqa: E501  (one case a line)

import pytest

import lab
from tests.analysis.racing import FENCE, GLOBAL, LOCAL, analysed, fence
from tests.kernels import TREE, changed, kernel, traced

SHUFFLED = (
    "int v = in[g]; for (int d = 2; d; d /= 2) { int w = sub_group_shuffle_down(v, d); v += l % 4 + d < 4 ? w : 0; }\n"
)
LAST = "atomic_inc(out + 4) == 1"
SUM = "out[5] = out[0] + out[1];"
RACES = {
    "all lanes store a sub-group's sum": (f"{SHUFFLED}s[l / 4] = v;", "Only lane 0 of the sub-group has the whole result, and the others overwrite it with parts."),
    "all lanes of all sub-groups store it": (f"{SHUFFLED}s[0] = v;", "the others overwrite it with parts."),
    "all store their part of a scan": ("int v = work_group_scan_inclusive_add(in[g]);\nout[get_group_id(0)] = v;", "Only work-item 7 has the whole result"),
    "all store their own input": ("s[0] = in[g];", "only the last one stays."),
    "a neighbour's cell": ("s[l] = in[g];\nout[g] = s[7 - l];", "with no barrier between them."),
    "a barrier for too few": ("s[l] = 1;\nsub_group_barrier(CLK_LOCAL_MEM_FENCE);\nout[g] = s[l ^ 4];", "The barrier on line 3 holds only for the lanes of one sub-group"),
    "a barrier of too narrow a scope": ("out[g] = 1;\nwork_group_barrier(CLK_GLOBAL_MEM_FENCE, memory_scope_work_item);\ns[l] = out[g ^ 4];", "It lacks memory_scope_work_group."),
    "groups add to one cell": ("if (!l) out[0] += in[g];", "of two at once, one is lost."),
    "one lane of each sub-group adds": (f"{SHUFFLED}if (l % 4 == 0) s[0] += v;", "Only an atomic is one step."),
    "a fence in place of a barrier": ("s[l] = 1;\nmem_fence(CLK_LOCAL_MEM_FENCE);\nout[g] = s[7 - l];", "The fence on line 3 makes nobody wait"),
    "a group clears the total": ("if (g == 8) out[0] = 0;\nif (!g) atomic_add(out, in[g]);", "wipes them out"),
    "a group reads the total": ("if (g == 8) atomic_add(out, in[g]);\nif (!g) out[1] = out[0];", "only sure to be done when the launch ends"),
    "a volatile flag": ("volatile global int *flag = out; if (!g) *flag = 1;\nif (g == 8) out[1] = *flag;", "volatile does not make a store atomic."),
    "another group's cell": (f"out[g] = in[g]; {GLOBAL}\ns[l] = out[g ^ 8];", "Groups run in any order"),
    "a fence in place of a wait": (f"out[g] = in[g]; {FENCE}\ns[l] = out[g ^ 8];", "The fence on line 2 makes nobody wait"),
    "a sum by atomics is no signal": ("out[g + 8] = in[g]; atomic_add(out, in[g]);\ns[l] = out[(g ^ 8) + 8];", "Groups run in any order"),
    "the flag comes first": ("if (!g) { atomic_xchg(out + 1, 1);\nout[0] = in[g]; }\nif (g == 8 && atomic_or(out + 1, 0)) out[2] = out[0];", "The atomic on line 2 signals too early: the write on line 3"),
    "a ticket with no fences": (f"if (!l) {{ out[g / 8] = in[g];\nif ({LAST})\n{SUM} }}", "after the atomic on line 3. The acquire is missing"),
    "another work-item draws the ticket": (f"if (l == 1) out[g / 8] = in[g];\n{fence()} if (!l && {LAST}) {{ {fence()}\n{SUM} }}", "The atomic on line 3 is another work-item's. No barrier stands between line 2 and line 3."),
    "a local barrier before the ticket": (f"if (l == 1) out[g / 8] = in[g];\n{LOCAL}\n{fence()} if (!l && {LAST}) {{ {fence()} {SUM} }}", "The barrier on line 3 does not order global memory. It lacks CLK_GLOBAL_MEM_FENCE."),
    "no acquire, and a local barrier": (f"if (!l) {{ out[g / 8] = in[g]; {fence()} *s = {LAST}; }}\n{LOCAL}\nif (*s && l == 1) {SUM}", "before the atomic on line 2. The barrier on line 3 does not order global memory."),
    "a local barrier after the ticket": (f"if (!l) {{ out[g / 8] = in[g]; {fence()} *s = {LAST}; {fence()} }}\n{LOCAL}\nif (*s && l == 1) {SUM}", "The barrier on line 3 does not order global memory."),
}  # fmt: skip


@pytest.mark.parametrize("name", RACES)
def test_races(name):
    body, advice = RACES[name]
    (finding,), _ = analysed(body, size=8)
    assert advice in finding.message


def test_garbage_in_two_orders_is_not_two_answers():
    (finding,) = traced(f"s[0] = in[l]; {LOCAL}\nif (!l) out[0] = s[0] + s[1];", 2, 2).findings
    assert (finding.kind, finding.line) == ("race", 2)
    assert "The order matters" not in finding.message


FIXED_TREE = changed(TREE, (", local int *s)\n{", ")\n{ local int s[256];"), ("get_local_size(0) / 2", "128"))


@pytest.mark.parametrize(
    ("source", "group_size", "kind", "advice"),
    [
        (FIXED_TREE, 64, "uninitialised-read", "written for groups of 256, but runs in groups of 64"),
        (FIXED_TREE, 128, "uninitialised-read", "written for groups of 256, but runs in groups of 128"),
        (FIXED_TREE, 512, "out-of-bounds", "written for groups of 256, but runs in groups of 512"),
        (changed(FIXED_TREE, ("s[l] = g < n ? in[g] : 0", "if (g < n) s[l] = in[g]")), 256, "uninitialised-read", "does not start at zero"),
        (changed(FIXED_TREE, ("h = 128", "h = get_local_size(0)")), 64, "uninitialised-read", "does not start at zero"),
        (changed(FIXED_TREE, ("s[l] =", "s[g] =")), 256, "out-of-bounds", "The index is the global id"),
    ],
)  # fmt: skip
def test_a_local_array_and_the_size_of_the_group(source, group_size, kind, advice):
    finding = lab.check(source, task="partials", n=1000, group_size=group_size).findings[0]
    assert finding.kind == kind
    assert advice in finding.message


def test_the_host_gives_too_little_local_memory():
    finding = lab.check(TREE, task="partials", n=64, group_size=64, scratch=16).findings[0]
    assert "Argument 3 gets 64 bytes of local memory" in finding.message
    assert "in bytes, not in elements" in finding.message


@pytest.mark.parametrize(
    ("counter", "n", "group_size", "kind", "advice"),
    [
        ("short", 32700, 256, "out-of-bounds", "after 32512 it should be 32768, but its type is too narrow for that and gives -32768"),
        ("char", 126, 4, "out-of-bounds", "after 124 it should be 128"),
        ("uchar", 300, 4, "step-limit", "after 252 it should be 256, but its type is too narrow for that and gives 0"),
    ],
)  # fmt: skip
def test_an_index_that_wraps_comes_first(counter, n, group_size, kind, advice):
    loop = f"for ({counter} k = g; k < n; k += get_global_size(0))\nsum += in[k];"
    source = kernel(f"int sum = 0;\n{loop}\natomic_add(out, sum);")
    (finding,) = lab.check(source, task="total", n=n, group_size=group_size, groups=1).findings
    assert (finding.kind, finding.line) == (kind, 4 if kind == "out-of-bounds" else 3)
    assert advice in finding.message
