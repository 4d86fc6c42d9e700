"""Whatever the source, a check ends with a report, and reads nothing that it should not."""

import os
import random
import re
import time

import pytest

import lab
from lab import limits
from lab.analysis.findings import KINDS
from lab.lessons.gallery import mistakes
from lab.sandbox import MachineBusy, WorkerStopped, isolated
from tests.kernels import TREE, kernel, mutated, summary

DOUBLING = "#define A0 1 +\n" + "".join(f"#define A{k + 1} A{k} A{k}\n" for k in range(40))
CALLS = "int f0(int x) { return x + 1; }\n" + "".join(
    f"int f{k + 1}(int x) {{ return f{k}(x) + f{k}(x); }}\n" for k in range(40)
)
TOO_MUCH = {
    "source": (TREE + "//" + "x" * limits.SOURCE_BYTES, {}, "bytes"),
    "macros": (kernel("*out = A40 1;", DOUBLING), {}, "tokens"),
    "brackets": (kernel("*out = " + "(" * 5000 + "1" + ")" * 5000 + ";"), {}, "nest"),
    "a long chain": (kernel("*out = g" + " + g" * 60_000 + ";"), {}, "nest|crashed|instructions"),
    "a chain of signs": (kernel("*out = " + "!" * 60_000 + "g;"), {}, "nest|crashed"),
    "calls": (kernel("*out = f40(g);", CALLS), {}, "instructions"),
    "local memory": (kernel("local int t[1 << 20]; t[l] = 1;"), {}, "local memory"),
    "private memory": (kernel("int t[1 << 20]; t[l] = 1;"), {}, "private memory"),
    "a huge initialiser": (kernel("int t[1 << 24] = {0};"), {}, "limit"),
    "buffers": (TREE, {"n": 2**30}, "MiB"),
    "work-items": (TREE, {"groups": 2**21}, "work-items"),
    "steps": (kernel("for (ulong k = 1; k; k++) {}"), {"ticks": 5000}, "limit of steps"),
    "time": (kernel("for (ulong k = 1; k; k++) {}"), {"ticks": 10**12, "seconds": 0.01}, "0.01 seconds"),
}  # fmt: skip


@pytest.mark.parametrize("name", TOO_MUCH)
def test_past_a_limit(name):
    text, settings, words = TOO_MUCH[name]
    (finding,) = lab.check(text, "partials", **{"n": 8} | settings).findings
    assert finding.kind == "step-limit"
    assert re.search(words, finding.message)


@pytest.mark.parametrize(("job", "args", "words"), [(os._exit, (1,), "crashed"), (sum, (range(2**62),), "longer than")])
def test_the_lab_outlives_its_worker(job, args, words):
    assert isolated(abs, -1) == 1
    with pytest.raises(WorkerStopped, match=words):
        isolated(job, *args, seconds=2)
    assert isolated(os.getpid) != os.getpid()


@pytest.mark.skipif(os.name != "posix", reason="Windows has no timer of processor time")
def test_waiting_for_the_processor_is_not_the_kernels_fault(monkeypatch):
    assert isolated(time.sleep, 1, seconds=0.5) is None
    monkeypatch.setattr(limits, "BUSY_SECONDS", 0)
    with pytest.raises(MachineBusy, match="too busy"):
        isolated(time.sleep, 600, seconds=0.5)


@pytest.mark.parametrize("directive", [
    '#include "{}"', "#include <{}>", '#include "../secret.h"', '#define F "{}"\n#include F', '??=include "{}"',
    '%:include "{}"',
    '#include_next "{}"', '#import "{}"', '#inc\\\nlude "{}"', '#define H #\nH include "{}"',
    '#include "link.h"', '#embed "{}"',
])  # fmt: skip
@pytest.mark.parametrize("as_file", [False, True])
def test_include_cannot_read_another_file(tmp_path, directive, as_file):
    secret, folder = tmp_path / "secret.h", tmp_path / "work"
    secret.write_text("#error confidential\n")
    folder.mkdir()
    if os.name == "posix":
        (folder / "link.h").symlink_to(secret)
    text = directive.format(secret.as_posix()) + "\n" + TREE
    (folder / "k.cl").write_text(text)
    report = lab.check(folder / "k.cl" if as_file else text, "partials", n=8)
    assert [kind for kind, _ in summary(report)] == ["compile-error"]
    assert "confidential" not in str(report)


@pytest.mark.parametrize("seed", range(int(os.environ.get("LAB_MUTATION_SEEDS", "4"))))
def test_a_mutated_kernel_always_gets_a_report(seed):
    choose, kinds = random.Random(seed), set()
    for case in [case for case in mistakes() if "kernel void" in case.fixed and case.kernel.launch is None] * 3:
        text = mutated(case.fixed, choose)
        try:
            report = case.check(text, n=70, groups=2, ticks=4000)
        except lab.LabError as error:  # The mutation changed the kernel's type, so the call no longer fits it.
            assert "holds" in str(error), text
            continue
        assert "crashed" not in str(report), text
        kinds |= {finding.kind for finding in report.findings}
    assert {"compile-error"} < kinds <= set(KINDS)
