"""The launch of a kernel is worked out from what it reads and writes."""

import json

import pytest

import lab
from lab.cli import main

TREE = """
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int d = %s / 2; d > 0; d /= 2) {
        if (l < d) s[l] += s[l + d];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
"""
ANY, FIXED = TREE % "get_local_size(0)", TREE % 256
LOAD = "s[l] = g < n ? a[g] : 0;"
STORE = "if (l == 0) r[b] = s[0];"
SCAN = "int own = g < n ? a[g] : 0, sum = work_group_scan_inclusive_add(own);"
USUAL = "global const int *a, global int *r, int n"


def kernel(parameters, body):
    ids = "int l = get_local_id(0), g = get_global_id(0), b = get_group_id(0), w = get_local_size(0);"
    return f"kernel void k({parameters}) {{\n{ids}\n{body}\n}}"


RIGHT = {
    "any order": (
        "local int *s, ulong q, global int *r, global int *a",
        "s[l] = g < q ? a[g] : 0;" + ANY + STORE,
        "partials",
        ["a is the input", "q is the number of inputs"],
    ),
    "wider output": (
        "global long *r, global const short *a, int n, local long *s",
        LOAD + ANY + STORE,
        "partials",
        ["r holds partial results"],
    ),
    "no count": ("global int *a, global int *r, local int *s", "s[l] = a[g];" + ANY + STORE, "partials", []),
    "two an item, no count": (
        "global int *a, global int *r, local int *s",
        "s[l] = a[2 * b * w + l] + a[2 * b * w + w + l];" + ANY + STORE,
        "partials",
        ["each takes 2 inputs"],
    ),
    "array of 256": (USUAL, "local int s[256];" + LOAD + FIXED + STORE, "partials", ["256 work-items, as s has 256"]),
    "argument of 256": (USUAL + ", local int *s", LOAD + FIXED + STORE, "partials", ["256 work-items"]),
    "two cells an item": (
        "global int *a, global int *r",
        "local int s[256]; s[l] = a[256 * b + l]; s[l + 128] = a[256 * b + l + 128];" + FIXED + STORE,
        "partials",
        ["128 work-items", "each takes 2"],
    ),
    "argument of two cells an item": (
        "global int *a, global int *r, local int *s",
        "s[2 * l] = a[2 * g]; s[2 * l + 1] = a[2 * g + 1];" + TREE % "2 * w" + STORE,
        "partials",
        ["s has 128 elements"],
    ),
    "in place": (
        "global int *a, int n, local int *s",
        LOAD + ANY + "if (l == 0) a[g] = s[0];",
        "partials",
        ["a holds partial results"],
    ),
    "input overwritten": (
        "global int *r, global int *a",
        "for (int d = w / 2; d; d /= 2) { if (l < d) a[g] += a[g + d]; barrier(CLK_GLOBAL_MEM_FENCE); }"
        "if (l == 0) r[b] = a[g];",
        "partials",
        ["a is the input"],
    ),
    "one group": (
        "global int *a, global int *r, local int *s",
        "s[l] = a[l];" + ANY + "if (l == 0) *r = s[0];",
        "total",
        ["one group", "only repeat"],
    ),
    "vectors": (
        "global const int4 *a, global int *r, int n",
        "if (g < n) atomic_add(r, a[g].x + a[g].y + a[g].z + a[g].w);",
        "total",
        ["number of input vectors"],
    ),
    "a chunk an item": (
        "global int *a, global int *r, int m",
        "for (int k = 0; k < m; k++) atomic_add(r, a[g * m + k]);",
        "total",
        ["m is the number of inputs of a work-item"],
    ),
    "a partial an item": (
        USUAL,
        "int v = 0; for (int k = g; k < n; k += get_global_size(0)) v += a[k]; r[g] = v;",
        "partials",
        ["r holds partial results"],
    ),
    "an identity, an increment and a parameter that is not used": (
        USUAL + ", int a_inc, int zero_elem, float2 unused",
        "atomic_add(r, g < n ? a[g * a_inc] : zero_elem);",
        "total",
        ["a_inc is 1", "zero_elem is the identity"],
    ),
    "built-in length": (
        "global int *a, global int *r",
        "for (int k = g; k < 1000; k += get_global_size(0)) atomic_add(r, a[k]);",
        "total",
        [],
    ),
    "block totals": (
        USUAL + ", global int *totals",
        SCAN + "if (g < n) r[g] = sum; if (l == w - 1) totals[b] = sum;",
        "inclusive-scan",
        ["totals holds the sum of each such part"],
    ),
}


@pytest.mark.parametrize(("parameters", "body", "task", "words"), RIGHT.values(), ids=RIGHT)
def test_a_right_kernel_passes_and_so_does_the_description_that_is_offered(parameters, body, task, words):
    report = lab.check(kernel(parameters, body), task)
    assert report.status == "pass", report
    assert all(part in report.assumed for part in words), report.assumed
    again = lab.check(kernel(parameters, body), launch=json.loads(json.dumps(report.description)))
    assert again.status == "pass", again


WRONG = {
    "the count is ignored": ("any order", "g < q ? a[g] : 0", "a[g]", "out-of-bounds"),
    "the guard takes the local id": ("any order", "g < q", "l < q", "out-of-bounds"),
    "the load takes the local id": ("no count", "a[g]", "a[l]", "repeated-input"),
    "the tree has no guard": (
        "array of 256",
        "if (l < d) s[l] += s[l + d]",
        "s[d * l] += s[d * l + d]",
        "out-of-bounds",
    ),
    "the second load is missing": ("two an item, no count", " + a[2 * b * w + w + l]", "", "missed-input"),
    "groups overlap": ("two an item, no count", "2 * b * w", "b * w", "repeated-input"),
    "nothing is stored": ("no count", STORE, "", "missed-input"),
    "nothing is combined": ("no count", STORE, "r[g] = a[g];", "out-of-bounds"),
    "a total lacks its last input": ("block totals", "totals[b] = sum", "totals[b] = sum - own", "missed-input"),
    "the stride is a group's": ("a partial an item", "k += get_global_size(0)", "k += w", "repeated-input"),
}


@pytest.mark.parametrize(("right", "old", "new", "kind"), WRONG.values(), ids=WRONG)
def test_a_wrong_kernel_stays_wrong(right, old, new, kind):
    parameters, body, task, _ = RIGHT[right]
    assert old in body
    assert lab.check(kernel(parameters, body.replace(old, new)), task).findings[0].kind == kind


def test_the_coverage_names_the_sizes_that_a_kernel_can_take():
    text = kernel(*RIGHT["two an item, no count"][:2])
    coverage = lab.check(text, "partials").coverage
    assert coverage.sizes == {128, 256, 384, 640} | {8_320, 65_664} | {12, 4_096}  # The sweep, and the real sizes.
    assert "multiples of 128 inputs" in str(coverage)
    with pytest.raises(lab.LabError, match="multiples of 128"):
        lab.check(text, "partials", n=200)


def test_a_size_that_is_given_is_kept():
    report = lab.check(kernel(*RIGHT["array of 256"][:2]), "partials", group_size=64)
    assert report.findings[0].kind == "uninitialised-read"


@pytest.mark.parametrize(("parameters", "body", "words", "decision"), [
    (USUAL + ", global int *r2", "if (g < n) { atomic_add(r, a[g]); atomic_max(r2, a[g]); }", "r or r2.*--output",
     {"output": "r"}),
    (USUAL + ", global int *skip", "if (g < n && !skip[g]) atomic_add(r, a[g]);", "skip and a.*--input",
     {"input": "a"}),
])  # fmt: skip
def test_two_readings_are_named_with_the_option_that_decides(parameters, body, words, decision):
    with pytest.raises(lab.LabError, match=words):
        lab.check(kernel(parameters, body), "total", n=70)
    assert lab.check(kernel(parameters, body), "total", n=70, **decision).status == "pass"


def test_a_failure_names_the_other_reading():
    report = lab.check(kernel(*RIGHT["any order"][:2]), "total")
    assert not report.ok and "--task partials" in report.notes[0]
    parameters, body, *_ = RIGHT["any order"]
    assert not lab.check(kernel(parameters, body.replace("d > 0", "d > 1")), "total").notes


def test_a_number_that_only_scales_is_one_unless_it_is_given():
    text = kernel(USUAL + ", int m", "if (g < n) atomic_add(r, a[g] * m);")
    assert "m is 1" in lab.check(text, "total", n=70).assumed
    assert lab.check(text, "total", n=70, args={"m": 2}).result == "wrong"


@pytest.mark.parametrize(("body", "result", "words"), [
    ("if (g < n) atomic_max(r, a[g]);", "right", "r holds the maximum of a"),
    ("int v = work_group_reduce_add(g < n ? a[g] : 0); if (l == 0) r[b] = v;", "right", "r holds partial results"),
    ("int v = 0; for (int k = 0; k < g && k < n; k++) v += a[k]; if (g < n) r[g] = v;", "right", "the exclusive scan"),
    ("if (g + 1 < n) r[g] = a[g] * a[g + 1];", "not checked", "r[0] is computed from a[0..1], combined with *"),
])  # fmt: skip
def test_with_no_task_it_says_what_the_kernel_computes(body, result, words):
    report = lab.check(kernel(USUAL, body), n=100)
    assert report.ok and report.result == result
    assert words in report.comparison.reason


def test_with_no_task_hazards_are_found():
    assert lab.check(kernel(USUAL, "if (g < n) *r += a[g];")).findings[0].kind == "race"


def test_the_command_offers_the_description(tmp_path, capsys):
    (tmp_path / "k.cl").write_text(kernel(USUAL + ", float unused", "if (g < n) atomic_add(r, a[g]);"))
    command = ["check", str(tmp_path / "k.cl")]
    assert main([*command, "--task", "total", "--n", "9", "--arg", "unused=0.5", "--describe"]) == 0
    (tmp_path / "k.json").write_text(capsys.readouterr().out)
    assert main([*command, "--launch", str(tmp_path / "k.json"), "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["result"] == "right"
