"""A change is advised only if a copy with it passes, and never because it hides the fault."""
# ruff: noqa: E501  (one case a line)

import itertools
import json
import re
import subprocess
from dataclasses import replace

import pytest

import lab
from lab.analysis.findings import Idea
from lab.checker import check_job
from lab.classroom import load_exercise, mark
from lab.hosts.description import Description
from lab.lessons.gallery import mistakes
from lab.notebook.outputs import report_output
from lab.plan import Source
from lab.repairs import deadline, for_one_run, rules
from lab.repairs.clues import Candidate
from lab.repairs.code import Edit
from lab.runs.search import Search
from lab.simulator import Schedule
from lab.views.offline import to_html, verdict_html
from tests.kernels import TREE, changed, traced

pytestmark = pytest.mark.usefixtures("repairs")

BARRIER = "    barrier(CLK_LOCAL_MEM_FENCE);\n"
RECIPE = re.compile(r"\. (Put|Let|Use|Check|Give|Guard|Make|Keep|Start|Store|Read|Update|Take|Combine|Shift) ")
RACY = changed(TREE, (BARRIER, ""))
PARTIALS = {"task": "partials", "n": 100, "group_size": 32}
TOTAL = {"task": "total", "n": 200, "group_size": 64}
WARPS = """\
__global__ void sum(const float *in, float *total, int n)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    float sum = i < n ? in[i] : 0.0f;
    for (int d = 16; d > 0; d /= 2) sum += __shfl_down_sync(0xffffffff, sum, d);
    if ((threadIdx.x & 31) == 0) atomicAdd(total, sum);
}
"""
IN_THE_BRANCH = (
    "if (l < h)\n            s[l] += s[l + h];\n    " + BARRIER,
    "if (l < h) {\n            s[l] += s[l + h];\n        " + BARRIER + "        }\n",
)
UNROLLED = (
    "if (l < 16) {\n"
    + "".join(f"if (get_local_size(0) > {d}) {{ s[l] += s[l + {d}]; }}\n" for d in (16, 8, 4, 2, 1))
    + "}\n"
)

CASES = {
    "a plain update by each warp": (changed(WARPS, ("atomicAdd(total, sum)", "*total += sum")), TOTAL, "== 0) atomicAdd(total, sum);"),
    "a plain store by each warp": (changed(WARPS, ("atomicAdd(total, sum)", "*total = sum")), TOTAL, "== 0) atomicAdd(total, sum);"),
    "every lane adds its warp's total": (changed(WARPS, ("_down", "_xor"), ("if ((threadIdx.x & 31) == 0) ", "")), TOTAL, "if (threadIdx.x % 32 == 0) atomicAdd"),
    "too few shuffles": (changed(WARPS, ("d = 16", "d = 4")), TOTAL, "int d = 16;"),
    "no guard": (changed(WARPS, ("i < n ? in[i] : 0.0f", "in[i]")), TOTAL, "float sum = i < n ? in[i] : 0.0f;"),
    "a guard that lets one more in": (changed(WARPS, ("i < n", "i <= n")), TOTAL, "float sum = i < n ?"),
    "no start value": (changed(WARPS, ("float sum = i < n ? in[i] : 0.0f;", "float sum;\n    if (i < n) sum = in[i];")), TOTAL, "float sum = 0.0f;"),
    "a barrier in the branch": (changed(TREE, IN_THE_BRANCH), PARTIALS, "        }\n        barrier(CLK_LOCAL_MEM_FENCE);\n    }"),
    "no barrier at all": (RACY.replace("    " + BARRIER, ""), PARTIALS, "barrier(CLK_LOCAL_MEM_FENCE);"),
    "the other memory's flag": (changed(TREE, ("CLK_LOCAL", "CLK_GLOBAL")), PARTIALS, "CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE"),
    "a tree that stops early": (changed(TREE, ("h > 0", "h > 1")), PARTIALS, "h > 0;"),
    "a step that overwrites": (changed(TREE, ("s[l] +=", "s[l] =")), PARTIALS, "s[l] += s[l + h];"),
    "the global id in local memory": (changed(TREE, ("s[l] = g", "s[g] = g")), PARTIALS, "s[get_local_id(0)] = g"),
    "a group of 96": (TREE, {**PARTIALS, "group_size": 96}, "l + h < get_local_size(0)"),
    "steps in lock step": (re.sub(r"for .*?\n    }\n", UNROLLED, TREE, flags=re.DOTALL), PARTIALS, "{ if (l < 8) s[l] += s[l + 8]; }\n    barrier("),
    "two faults": (changed(RACY, ("g < n ? in[g] : 0", "in[g]")), PARTIALS, "g < n ? in[g] : 0;\n    barrier("),
}  # fmt: skip


def repair_of(report):
    return report.findings[0].repair


def test_two_thirds_of_the_gallery_get_a_repair_and_none_gets_an_untried_recipe():
    findings = {mistake.name: mistake.check().findings[0] for mistake in mistakes()}
    repaired = [name for name, finding in findings.items() if finding.repair]
    assert not [finding.message for finding in findings.values() if RECIPE.search(finding.message)]
    print(f"{len(repaired)} of {len(mistakes())}")
    assert len(repaired) >= 2 / 3 * len(mistakes())


@pytest.mark.parametrize("name", CASES)
def test_the_change_and_that_it_passes_when_the_user_makes_it(name):
    text, options, wanted = CASES[name]
    repair = repair_of(lab.check(text, **options))
    (change,) = repair.changes
    assert change.before == text and wanted in change.after and repair.is_result_checked
    assert lab.check(change.after, **options).status == "pass"


def test_a_change_that_ends_the_race_and_leaves_the_result_wrong_is_not_advised():
    finding = lab.check(changed(RACY, ("s[l] += s[l + h]", "s[l] ^= s[l + h]")), **PARTIALS).findings[0]
    assert finding.kind == "race" and finding.repair is None and "Tried" not in str(finding)


def test_with_no_result_to_check_it_says_that_only_hazards_were_tried():
    trace = traced("s[l] = in[g];\nout[g] = s[7 - l];")
    repair = for_one_run(trace, trace.plan.launches[0].source, float("inf")).repair
    assert "+barrier(CLK_LOCAL_MEM_FENCE);" in repair.diff and "Only hazards were tried" in repair.sentence


@pytest.mark.parametrize("less", ["if (l < 2) out[g] = s[l];", "if (l < 4) out[g] = s[l];", ""])
def test_a_change_that_only_leaves_the_work_out_is_refused(monkeypatch, less):
    racing = "if (l < 4) out[g] = s[l] + s[l + 4];"
    trace = traced(f"s[l] = in[g];\n{racing}")
    source = trace.plan.launches[0].source
    start = source.text.index(racing)

    def hiding(clues):
        yield Candidate("hide it", [Edit(start, start + len(racing), less)])

    monkeypatch.setitem(rules.RULES, "race", (hiding,))
    assert for_one_run(trace, source, float("inf")).repair is None


@pytest.mark.parametrize(("new", "is_right"), [("+=", True), ("|=", False)])
def test_an_idea_of_a_diagnosis_is_tried_like_any_other_change(new, is_right):
    trace = lab.check(changed(TREE, ("+=", "^=")), **PARTIALS).trace
    trace.findings[0] = replace(trace.findings[0], ideas=(Idea("add", 8, "s[l]^=", f"s[l] {new}"),))
    assert bool(for_one_run(trace, trace.plan.launches[0].source, float("inf")).repair) == is_right


def described(**launch):
    buffers = {
        "in": {"role": "input", "dtype": "int32", "shape": [100]},
        "out": {"role": "output", "dtype": "int32", "shape": [4]},
    }
    launch = {"groups": 4, "group_size": 32, "args": ["in", "out", 100, {"local": 32}]} | launch
    return json.dumps(
        {"version": 1, "about": "a, b: {c}", "buffers": buffers, "launches": [launch], "expect": {"task": "partials"}},
        indent=1,
    )


@pytest.mark.parametrize("launch", [{"groups": 3}, {"args": ["in", "out", 100, {"local": 8}]}, {"args": ["in", "out", 50, {"local": 32}]}])  # fmt: skip
def test_a_launch_description_is_repaired_in_its_own_text(launch):
    (change,) = repair_of(lab.check(TREE, launch=Description.parse(described(**launch)))).changes
    assert change.is_description and json.loads(change.after) == json.loads(described())


@pytest.mark.parametrize("text", [RACY, RACY.replace("\n", "\r\n"), RACY.replace("    ", "\t").rstrip(), "/* { */ // if (\n" + RACY])  # fmt: skip
def test_patch_takes_the_diff_and_the_layout_stays(tmp_path, text):
    (file := tmp_path / "k.cl").write_bytes(text.encode())
    repair = (
        check_job(Source("k.cl", text), Description.parse(described()), Search(Schedule()), float("inf"))
        .findings[0]
        .repair
    )
    (change,) = repair.changes
    added = re.search(r"(?m)^[ \t]+(?=s\[l\] =)", text)[0] + BARRIER.strip() + ("\r\n" if "\r" in text else "\n")
    assert change.after.replace(added, "", 1) == text
    subprocess.run(["git", "apply", "-p0", "--whitespace=nowarn"], input=repair.diff.encode(), cwd=tmp_path, check=True)
    assert file.read_bytes() == change.after.encode()


def test_a_fence_that_is_taken_for_a_barrier_of_the_grid_is_named_and_gets_no_barrier():
    finding = next(one for one in mistakes() if one.name == "threadfence-as-a-grid-barrier").check().findings[0]
    assert "The fence on line 13 makes nobody wait" in finding.message and "__syncthreads" not in str(finding)


def test_every_form_of_the_report_has_the_diff_and_the_users_text_stays_text():
    text = changed(RACY, ("in[g] : 0;", "in[g] : 0;  // <img src=x> \x1b[2J"))
    report = lab.check(text, **PARTIALS)
    line = "+    barrier(CLK_LOCAL_MEM_FENCE);"
    assert line in str(report) and "Tried on a copy" in str(report) and "\x1b" not in str(report)
    assert line in report.as_json()["findings"][0]["repair"]["diff"]
    without_picture = report_output(replace(report, trace=None), text)._repr_html_()
    for page in (verdict_html(report, report.trace), to_html(report.trace), without_picture):
        assert line in page and "<img src=x>" not in page


def test_when_the_time_is_up_the_finding_stays(monkeypatch):
    clock = itertools.count(step=4)
    monkeypatch.setattr(deadline, "processor_time", lambda: next(clock))
    report = check_job(Source("k.cl", RACY), Description.parse(described()), Search(Schedule()), 3)
    assert report.findings[0].kind == "race" and repair_of(report) is None


@pytest.mark.parametrize(("launch", "wanted"), [
    ("cudaMemset(total, 0, 4); sum<<<n / 64, 64>>>", "sum<<<(n + 64 - 1) / 64, 64>>>"),
    ("\nsum<<<(n + 63) / 64, 64>>>", "cudaMemset(total, 0, sizeof(float));"),
])  # fmt: skip
def test_the_hosts_text_is_repaired(launch, wanted):
    host = "void run(const float *in, float *out, int n) {\nfloat *total;\ncudaMalloc(&total, sizeof(float));\n"
    host += f"{launch}(in, total, n);\ncudaMemcpy(out, total, 4, cudaMemcpyDeviceToDevice);\n}}\n"
    repair = repair_of(lab.check(WARPS + host, n=100))
    assert wanted in repair.diff and repair.is_result_checked


def test_with_no_task_a_change_is_held_to_what_the_next_check_would_find():
    finding = lab.check(
        changed(RACY, ("s[l] = g < n ? in[g] : 0", "s[l] = in[g]"), ("h > 0", "h > 1")), n=100
    ).findings[0]
    assert finding.repair.changes[0].after == TREE


def test_a_product_that_is_summed_is_not_padded_with_ones():
    trace = traced("int sum = 0;\nfor (int i = l; i < n + 3; i += 8) sum += in[i] * in[i];\nout[g] = sum;")
    assert "if (i < n) sum +=" in for_one_run(trace, trace.plan.launches[0].source, float("inf")).repair.diff


def test_a_second_stage_that_gathers_too_few_warps():
    second = "__shared__ float w[32];\nif (threadIdx.x % 32 == 0) w[threadIdx.x / 32] = sum;\n__syncthreads();\nsum = threadIdx.x < blockDim.x / 32 ? w[threadIdx.x] : 0;\nfor (int d = 4; d > 0; d /= 2) sum += __shfl_down_sync(~0u, sum, d);\nif (threadIdx.x == 0)"
    finding = lab.check(
        changed(WARPS, ("if ((threadIdx.x & 31) == 0)", second)), "total", n=512, group_size=512
    ).findings[0]
    assert "gathers only 8 lanes. More lanes hold values: the block has 16 warps" in finding.message
    assert finding.line == 10 and "+for (int d = 16;" in finding.repair.diff


def test_an_exercise_gets_its_finding_without_a_repair():
    exercise = load_exercise("stale-neighbour")
    findings = mark(exercise, exercise.starter).findings
    assert findings[0].kind == "race" and not any(finding.repair for finding in findings)
