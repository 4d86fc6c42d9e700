"""Kernels and hosts with one fault each, and the kind, the line and the words that name its cause."""
# ruff: noqa: E501  (one case a line)

import lab
from tests.kernels import TREE, changed

ADD = "s[l] += s[l + h];"
LOOP = "for (int h = get_local_size(0) / 2; h > 0; h /= 2)"
STORE = "out[get_group_id(0)] = s[0];"
ATOMIC = changed(TREE, (STORE, "atomic_add(out, s[0]);"))
CLEAR = "kernel void clear(global int *out) { out[0] = 0; }\n"
STRIDED = changed(TREE, ("s[l] = g < n ? in[g] : 0;", "s[l] = 0; for (int i = g; i < n; i += get_global_size(0)) s[l] += in[i];"))  # fmt: skip
EVERY_LANE = """\
kernel void k(global const int *in, global int *out, int n) {
    int v = in[get_global_id(0)];
    v = sub_group_reduce_add(v);
    atomic_add(out, v);
}
"""
SHARES = """\
kernel void k(global const int *in, global int *out, int n) {
    int s = 0;
    for (int i = 0; i < n; i++) s += in[get_group_id(0) * n + i];
    out[get_group_id(0)] = s;
}
"""
ROUNDS = """\
kernel void k(global const int *in, global int *out, int n, local int *scratch) {
    int me = get_local_id(0);
    scratch[me] = me < n ? in[me] : 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int left = n; left > 0; left /= 2) {
        int a = 2 * me < left ? scratch[2 * me] : 0;
        int b = 2 * me + 1 < left ? scratch[2 * me + 1] : 0;
        barrier(CLK_LOCAL_MEM_FENCE);
        scratch[me] = a + b;
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    if (me == 0) out[0] = scratch[0];
}
"""
WARPS = """\
kernel void k(global const int *in, global int *out, int n, local int *scratch)
{
    uint lane = get_sub_group_local_id();
    int v = get_global_id(0) < n ? in[get_global_id(0)] : 0;
    for (uint gap = 16; gap > 0; gap /= 2) {
        int above = sub_group_shuffle(v, min(lane + gap, 31u));
        v += lane + gap < 32 ? above : 0;
    }
    if (lane == 0) scratch[get_sub_group_id()] = v;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (get_local_id(0) == 0) {
        int sum = 0;
        for (uint w = 0; w < get_num_sub_groups(); w++)
            sum += scratch[w];
        out[get_group_id(0)] = sum;
    }
}
"""
JOIN = "int join(int a, int b)\n{\n    return a + b * b;\n}\n" + changed(
    TREE, ("g < n ? in[g] : 0", "join(0, g < n ? in[g] : 0)"), (ADD, "s[l] = join(s[l], s[l + h]);")
)
SQUARING = changed(TREE, ("? in[g]", "? in[g] * in[g]"))
SCANS = """\
kernel void scan(global const int *in, global int *out, global int *sums, int n)
{
    int sum = 0;
    for (int i = get_group_id(0) * n; i < (get_group_id(0) + 1) * n; i++)
        out[i] = sum += in[i];
    sums[get_group_id(0)] = sum;
}
kernel void add(global int *out, global const int *offsets)
{
    int group = get_group_id(0);
    if (group > 0)
        out[get_global_id(0)] += offsets[group - 1];
}
"""
DOUBLING = """\
kernel void k(global const int *in, global int *out, int n, local int *s) {
    int l = get_local_id(0);
    s[l] = in[l];
    for (int d = 1; d < n; d *= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        int sum = s[l];
        if (l >= d) sum += s[l - d];
        barrier(CLK_LOCAL_MEM_FENCE);
        s[l] = sum;
    }
    out[l] = s[l];
}
"""
LAST_GROUP = """\
kernel void k(global const int *in, global int *out, global int *part, global int *count) {
    part[get_group_id(0)] = in[get_group_id(0)];
    mem_fence(CLK_GLOBAL_MEM_FENCE);
    if (atomic_inc(count) == get_num_groups(0) - 1) {
        mem_fence(CLK_GLOBAL_MEM_FENCE);
        int sum = 0;
        for (int k = 0; k < get_num_groups(0) - 1; k++)
            sum += part[k];
        out[0] = sum;
    }
}
"""
ONE_SCAN = {"task": "inclusive-scan", "n": 16, "group_size": 16, "groups": 1}
SQUARES = lab.Operator("a + b", 0, map="x * x")
PARTIALS = {"task": "partials", "n": 100, "group_size": 32}
ON_WARPS = {"task": "partials", "n": 200, "group_size": 64, "warp_width": 32}
LOCAL = {"local": 8}


def one_group(n, size):
    return {"task": "total", "n": n, "group_size": size, "groups": 1}


def host(*launches, n=64, out=1, start=None, expect=None, **scratch):
    """Each launch is (kernel, groups, group size, *arguments)."""
    buffers = {"in": {"role": "input", "dtype": "int32", "shape": [n]}}
    buffers |= {
        name: {"role": "scratch", "dtype": "int32", "shape": [size], "data": 0} for name, size in scratch.items()
    }
    buffers["out"] = {"role": "output", "dtype": "int32", "shape": [out]} | ({} if start is None else {"data": start})
    steps = [
        {"kernel": kernel, "global_size": groups * size, "group_size": size, "args": list(args)}
        for kernel, groups, size, *args in launches
    ]
    return {"launch": {"version": 1, "buffers": buffers, "launches": steps, "expect": expect or {"op": "sum"}}}


def of_two(term, formula):
    """A kernel that adds up this term, and a host that expects the sum of the formula."""
    text = changed(ATOMIC, ("int *in,", "int *in, global const int *b,"), ("? in[g]", f"? {term}"))
    options = host(("tree", 8, 8, "in", "b", "out", 60, LOCAL), n=60, start=0, expect={"map": formula})
    options["launch"]["buffers"]["b"] = {"role": "input", "dtype": "int32", "shape": [60]}
    return text, options


DOT, ON_DOT = of_two("in[g] * b[g]", "in * b")
DISTANCE, ON_DISTANCE = of_two("(in[g] - b[g]) * (in[g] - b[g]) + 1", "(in - b) * (in - b) + 1")
POSITIVE, ON_POSITIVE = of_two("(in[g] > 0 ? in[g] * b[g] : 0)", "in > 0 ? in * b : 0")
FIRST = ("tree", 8, 8, "in", "part", 64, LOCAL)
SECOND = ("tree", 1, 8, "part", "out", 8, LOCAL)
ALL_AT_ONCE = ("tree", 8, 8, "in", "out", 64, LOCAL)
SCAN = {"n": 16, "out": 16, "expect": {"op": "sum", "task": "inclusive-scan"}, "sums": 4, "offsets": 4, "total": 1}
SCAN_GROUPS, SCAN_SUMS = ("scan", 4, 1, "in", "out", "sums", 4), ("scan", 1, 1, "sums", "offsets", "total", 4)
ADD_OFFSETS = ("add", 4, 4, "out", "offsets")

CASES = {
    "second launch, count too low": (SHARES, host(("k", 3, 1, "in", "part", 2), ("k", 1, 1, "part", "out", 2), n=6, part=3), "missed-input", 3, "Launch 2 never reads part[2]. The loads reach only part[0..1]."),
    "second launch, too few work-items": (TREE, host(FIRST, ("tree", 1, 4, "part", "out", 8, LOCAL), part=8), "missed-input", 4, "Launch 2 never reads part[4]. The loads reach only part[0..3]. The launch has 4 work-items"),
    "second launch, wrong buffer": (STRIDED, host(FIRST, ("tree", 1, 8, "in", "out", 8, LOCAL), part=8), "missed-input", None, "pass part for the parameter in in launch 2"),
    "second launch, stale cells": (STRIDED, host(("tree", 8, 8, "in", "a", 64, LOCAL), ("tree", 2, 4, "a", "b", 8, LOCAL), ("tree", 1, 2, "b", "a", 2, LOCAL), ("tree", 1, 8, "a", "out", 8, LOCAL), a=8, b=2), "repeated-input", 4, "pass 1 for the parameter n in launch 4"),
    "third launch, count too low": (TREE, host(FIRST, ("tree", 4, 2, "part", "more", 8, LOCAL), ("tree", 1, 4, "more", "out", 3, LOCAL), part=8, more=4), "missed-input", 4, "Launch 3 never reads more[3]"),
    "buffers not swapped": (TREE, host(FIRST, ("tree", 4, 2, "part", "more", 8, LOCAL), ("tree", 1, 4, "part", "out", 4, LOCAL), part=8, more=4), "missed-input", None, "pass more for the parameter in in launch 3"),
    "launches in the wrong order": (TREE, host(SECOND, FIRST, part=8), "missed-input", None, "put launch 2 before launch 1"),
    "first launch, count too low": (TREE, host(("tree", 8, 8, "in", "part", 16, LOCAL), SECOND, part=8), "missed-input", 4, "pass 64 for the parameter n in launch 1"),
    "the kernel's own bound": (changed(TREE, ("g < n", "g < n - 1")), host(FIRST, SECOND, part=8), "missed-input", 4, "The bound of this load ends there"),
    "too few groups": (ATOMIC, {"task": "total", "n": 100, "group_size": 32, "groups": 3}, "missed-input", 4, "has 96 work-items, and each takes 1 value"),
    "not cleared": (ATOMIC + CLEAR, host(("clear", 1, 1, "out"), ALL_AT_ONCE, ALL_AT_ONCE), "repeated-input", 12, "out[0] still holds the sum of an earlier launch, number 2, when launch 3 combines more into it on this line. Nothing clears out[0] before launch 3"),
    "not cleared, plain add": (changed(TREE, (STORE, "out[get_group_id(0)] += s[0];")), host(FIRST, FIRST, SECOND, part=8, start=0), "repeated-input", 12, "Nothing clears part[0] before launch 2"),
    "not cleared, second pass": (TREE + changed(ATOMIC, ("tree", "finish")), host(FIRST, ("finish", *SECOND[1:]), FIRST, ("finish", *SECOND[1:]), part=8, start=0), "repeated-input", 25, "before launch 4"),
    "cleared too late": (ATOMIC + CLEAR, host(ALL_AT_ONCE, ("clear", 1, 1, "out"), start=0), "missed-input", 14, "put launch 2 before launch 1"),
    "the host's start value": (ATOMIC, host(ALL_AT_ONCE, start=5), "wrong-identity", 12, "out[0] starts as 5"),
    "the host's zero in a maximum": (changed(TREE, (STORE, "atomic_max(out, s[0]);"), (ADD, "s[l] = max(s[l], s[l + h]);")), host(ALL_AT_ONCE, start=0, expect={"op": "max"}), "wrong-identity", 12, "out[0] starts as 0 before the first launch"),
    "scan, totals not scanned": (SCANS, host(SCAN_GROUPS, ("add", 4, 4, "out", "sums"), **SCAN), "missed-input", 12, "into sums[0]. In launch 2, group 2 reads sums[1]"),
    "scan, wrong offset": (changed(SCANS, ("group - 1", "max(group - 2, 0)")), host(SCAN_GROUPS, SCAN_SUMS, ADD_OFFSETS, **SCAN), "missed-input", 12, "group 2 reads offsets[0]"),
    "scan, own total added": (changed(SCANS, ("group - 1", "group")), host(SCAN_GROUPS, SCAN_SUMS, ADD_OFFSETS, **SCAN), "wrong-value", 12, "only the totals of the parts before its own"),
    "scan, a group skipped": (changed(SCANS, ("group > 0", "group > 1")), host(SCAN_GROUPS, SCAN_SUMS, ADD_OFFSETS, **SCAN), "missed-input", 12, "launch 3 never updates out[4]"),
    "scan, the offset replaces": (changed(SCANS, ("] += offsets", "] = offsets")), host(SCAN_GROUPS, SCAN_SUMS, ADD_OFFSETS, **SCAN), "missed-input", 12, "The new value lacks the old one"),
    "scan, no offsets": (SCANS, host(SCAN_GROUPS, **SCAN), "missed-input", None, "Groups share nothing"),
    "scan, no running sum": (changed(SCANS, ("sum += in", "sum = in")), host(SCAN_GROUPS, SCAN_SUMS, ADD_OFFSETS, **SCAN), "missed-input", 5, "replaces the value of the turn before"),
    "scan, a neighbour is skipped": (changed(DOUBLING, ("l >= d", "l > d")), ONE_SCAN, "missed-input", 7, "due to its condition"),
    "scan, starts at two": (changed(DOUBLING, ("d = 1", "d = 2")), ONE_SCAN, "missed-input", 7, "where its loop starts"),
    "scan, stops early": (changed(DOUBLING, ("d < n", "d < n / 2")), ONE_SCAN, "missed-input", 7, "bounds of the loop"),
    "the local id as an index": (changed(TREE, ("in[g]", "in[l]")), PARTIALS, "missed-input", 4, "Every group reads the same cells"),
    "the last group skips a partial": (LAST_GROUP, host(("k", 8, 1, "in", "out", "part", "count"), n=8, part=8, count=1), "missed-input", 7, "part[0..6]"),
    "rounds down": (ROUNDS, one_group(3, 4), "missed-input", 5, "rounds down"),
    "rounds down later": (ROUNDS, one_group(22, 32), "missed-input", 5, "rounds down"),
    "rounds down and stops at one": (changed(ROUNDS, ("left > 0", "left > 1")), one_group(3, 4), "missed-input", 5, "rounds down"),
    "rounds down in pairs": (changed(ROUNDS, ("2 * me < left", "me < left / 2"), ("2 * me + 1 < left", "me < left / 2"), ("left > 0", "left > 1")), one_group(10, 16), "missed-input", 5, "round"),
    "rounds down by fours": (changed(ROUNDS, ("left /= 2", "left /= 4"), ("int a = 2 * me < left ? scratch[2 * me] : 0;", "int a = 0, b = 0;"), ("int b = 2 * me + 1 < left ? scratch[2 * me + 1] : 0;", "if (4 * me < left) a = scratch[4 * me]; if (4 * me + 1 < left) a += scratch[4 * me + 1]; if (4 * me + 2 < left) b = scratch[4 * me + 2]; if (4 * me + 3 < left) b += scratch[4 * me + 3];")), one_group(10, 16), "missed-input", 5, "makes 3 values of 10, but it rounds down to 2"),
    "rounds down in the body": (changed(TREE, (LOOP, "int h = get_local_size(0); while (h > 1)"), ("if (l < h)", "h >>= 1; if (l < h)")), one_group(12, 12), "missed-input", 7, "rounds down"),
    "rounds down, odd group": (TREE, one_group(7, 7), "missed-input", 6, "rounds down"),
    "rounds down, even group": (TREE, one_group(24, 24), "missed-input", 6, "rounds down"),
    "rounds down from n": (changed(TREE, ("get_local_size(0) / 2", "n / 2")), one_group(13, 16), "missed-input", 6, "round"),
    "stops early": (changed(TREE, ("h > 0", "h > 1")), PARTIALS, "missed-input", 6, "it needs another turn"),
    "stops early, interleaved": (changed(TREE, (LOOP, "for (int h = 1; h < get_local_size(0) / 2; h *= 2)"), ("l < h", "l % (2 * h) == 0")), PARTIALS, "missed-input", 6, "it needs another turn"),
    "starts low": (changed(TREE, ("(0) / 2", "(0) / 4")), PARTIALS, "missed-input", 6, "This loop reads only s[0..15]"),
    "guard too tight": (changed(TREE, ("l < h", "l < h - 1")), PARTIALS, "missed-input", 8, "reach every cell"),
    "an unrolled step is missing": (changed(TREE, ("h > 0", "h > 2"), (STORE, "out[get_group_id(0)] = s[0] + s[1];")), PARTIALS, "missed-input", 12, "This line reads only s[0..1]"),
    "a serial loop stops early": (changed(WARPS, ("w < get_num", "w + 1 < get_num")), ON_WARPS, "missed-input", 13, "reads only scratch[0]. Its bounds"),
    "overwrites in the tree": (changed(TREE, (ADD, "s[l] = s[l + h];")), PARTIALS, "missed-input", 8, "The new value lacks the old one"),
    "overwrites while loading": (changed(STRIDED, ("s[l] += in", "s[l] = in")), one_group(100, 32), "missed-input", 4, "The new value lacks the old one"),
    "replaces a private sum": (changed(SHARES, ("s += in", "s = in")), one_group(5, 1), "missed-input", 3, "replaces the value of the turn before"),
    "exchanges the total": (changed(TREE, (STORE, "atomic_xchg(out, s[0]);")), PARTIALS | {"task": "total"}, "missed-input", 12, "The new value lacks the old one"),
    "only the first group stores": (changed(ATOMIC, ("l == 0", "g == 0")), PARTIALS | {"task": "total"}, "missed-input", 12, "no work-item of group 1"),
    "stores the wrong cell": (changed(TREE, ("= s[0]", "= s[1]")), PARTIALS, "missed-input", 12, "The whole is in s[0]"),
    "all lanes store": (changed(WARPS, ("if (lane == 0) ", "")), ON_WARPS, "race", 9, "Only lane 0"),
    "the wrong lane stores": (changed(WARPS, ("lane == 0", "lane == 31")), ON_WARPS, "missed-input", 9, "Only work-item 0 has the whole"),
    "too few shuffles": (changed(WARPS, ("gap = 16", "gap = 8")), ON_WARPS, "missed-input", 5, "only 16 lanes"),
    "only one sub-group stores": (changed(WARPS, ("if (lane == 0) scratch[get_sub_group_id()] = v;", ""), ("sum += scratch[w]", "sum = v")), ON_WARPS, "missed-input", 15, "results of all sub-groups"),
    "a lane adds itself": (changed(WARPS, ("min(lane + gap, 31u)", "lane < gap ? lane : lane - gap"), ("lane + gap < 32 ? above : 0", "above"), ("gap = 16; gap > 0; gap /= 2", "gap = 1; gap < 32; gap *= 2"), ("if (lane == 0) scratch[get_sub_group_id()]", "if (get_global_id(0) < n) out[get_global_id(0)]"), ("get_local_id(0) == 0", "0")), one_group(32, 32) | {"task": "inclusive-scan", "warp_width": 32}, "repeated-input", 7, "gets its own value back"),
    "every work-item adds the total": (changed(ATOMIC, ("if (l == 0)", "")), PARTIALS | {"task": "total"}, "repeated-input", 12, "Only one work-item of the group should"),
    "every lane adds its warp's total": (EVERY_LANE, ON_WARPS | {"task": "total", "n": 32, "group_size": 32}, "repeated-input", 4, "Only one of its lanes should"),
    "a swap is not repeated": ("kernel void k(global const int *in, volatile global int *out, int n) {\nint seen = *out;\nif (get_global_id(0) < n) atomic_cmpxchg(out, seen, seen + in[get_global_id(0)]);\n}", PARTIALS | {"task": "total"}, "missed-input", 3, "does not try again"),
    "squares in the operator": (JOIN, {"task": "partials", "op": SQUARES}, "wrong-value", 3, "The operator on line 3 is not associative"),
    "squares in the tree": (changed(SQUARING, (ADD, "s[l] += s[l + h] * s[l + h];")), PARTIALS | {"op": SQUARES}, "wrong-value", 8, "not associative"),
    "squares in combine": (JOIN.replace("join", "combine"), PARTIALS | {"op": SQUARES}, "wrong-value", 8, "must be associative"),
    "squares, one missed": (changed(SQUARING, ("g < n", "g < n - 1")), PARTIALS | {"op": SQUARES}, "missed-input", 4, "It lacks 1 input: in[99]. Nobody"),
    "squares, wrong padding": (changed(SQUARING, (": 0", ": 1")), PARTIALS | {"op": SQUARES}, "wrong-identity", 4, "The value 1"),
    "squares, really repeated": (changed(SQUARING, ("= s[0]", "= s[0] + s[1]")), PARTIALS | {"op": SQUARES}, "repeated-input", 12, "Both operands"),
    "squares in both launches": (SQUARING, host(FIRST, SECOND, part=8), "wrong-value", 4, "Launch 2 applies this line's *"),
    "squares in both launches, described": (SQUARING, host(FIRST, SECOND, part=8, expect={"map": "x * x"}), "wrong-value", 4, "Launch 2 applies"),
    "the map is left out": (ATOMIC, host(ALL_AT_ONCE, start=0, expect={"map": "x * x"}), "wrong-value", 4, "With the square of each"),
    "dot, another map": (changed(DOT, ("] * b", "] ^ b")), ON_DOT, "wrong-value", 4, "with the map"),
    "dot, stops early": (changed(DOT, ("h > 0", "h > 1")), ON_DOT, "missed-input", 6, "another turn"),
    "distance, repeated": (changed(DISTANCE, ("s[0])", "s[0] + s[1])")), ON_DISTANCE, "repeated-input", 12, "Both operands"),
    "distance, wrong padding": (changed(DISTANCE, (": 0;", ": 7;")), ON_DISTANCE, "wrong-identity", 4, "The value 7"),
    "a map that leaves inputs out": (changed(POSITIVE, ("s[0])", "s[0] + s[1])")), ON_POSITIVE, "repeated-input", 12, "Both operands"),
    "no start value": (ATOMIC, host(ALL_AT_ONCE, start=0, expect={"op": "sum", "start": 5}), "wrong-identity", 12, "not the start value 5"),
    "a start value for each group": (changed(ATOMIC, ("s[0])", "s[0] + 5)")), host(ALL_AT_ONCE, start=0, expect={"op": "sum", "start": 5}), "wrong-identity", 12, "8 times"),
    "means of pairs": (changed(TREE, (ADD, "s[l] = (s[l] + s[l + h]) / 2;")), PARTIALS, "wrong-value", 8, "not associative"),
    "subtracts": (changed(TREE, (ADD, "s[l] -= s[l + h];")), PARTIALS, "wrong-value", 8, "Subtraction is not associative"),
    "adds in half": (changed(TREE.replace("int *", "float *"), (ADD, "s[l] = (half)s[l] + (half)s[l + h];")), PARTIALS | {"data": [2048.0] + [1.0] * 99}, "wrong-value", 8, "float16"),
}  # fmt: skip
