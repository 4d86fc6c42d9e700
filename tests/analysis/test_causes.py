"""A wrong result is followed back to the line or the argument at fault, and the advice fits the cause."""

import pytest

import lab
from tests.analysis.test_wrong_answers import FLOATS, KAHAN, SERIAL
from tests.analysis.wrong_kernels import CASES

PILE_UP = """\
kernel void pile_up(global const float *in, global float *out, int n)
{
    volatile global int *bits = (volatile global int *)out;
    int seen = atomic_or(bits, 0), assumed;
    do {
        assumed = seen;
        seen = atomic_cmpxchg(bits, assumed, as_int(as_float(assumed) + in[get_global_id(0)]));
    } while (seen != assumed);
}
"""
STALLING = [2.0**24] + [0.0] * 63 + [1.0] * 192
ALONE = {"group_size": 1, "groups": 1}


@pytest.mark.parametrize("name", CASES)
def test_the_cause_its_line_and_its_advice(name, request):
    text, options, kind, line, words = CASES[name]
    if "launch" in options:
        request.getfixturevalue("repairs")
    (finding,) = lab.check(text, **options).findings
    assert (finding.kind, finding.line) == (kind, line)
    assert words in str(finding)


@pytest.mark.parametrize(("name", "words"), [
    ("the kernel's own bound", "host"),
    ("second launch, too few work-items", "later launch"),
    ("rounds down", "old value"),
    ("stops early", "ound up"),
    ("not cleared", "stride"),
    ("all lanes store", "Update the cell with an atomic"),
])  # fmt: skip
def test_advice_that_does_not_fit_is_not_given(name, words):
    text, options, *_ = CASES[name]
    assert words not in lab.check(text, **options).findings[0].message


@pytest.mark.parametrize(("text", "task", "options", "line"), [
    (PILE_UP, "total", {"group_size": 64}, 7),
    (SERIAL, "inclusive-scan", ALONE, 5),
], ids=["atomic", "serial"])  # fmt: skip
def test_a_sum_that_swallows_its_inputs_gets_a_note(text, task, options, line):
    report = lab.check(text, task, data=STALLING, **options)
    (note,) = report.notes
    assert report.ok and note.startswith("Rounding swallowed 192 inputs") and f"On line {line} " in note


@pytest.mark.parametrize(("text", "task", "options"), [
    (FLOATS, "partials", {"data": STALLING, "group_size": 256}),
    (KAHAN, "inclusive-scan", {"data": STALLING, **ALONE}),
    (SERIAL, "inclusive-scan", {"data": [2.0**24, 1, 1], **ALONE}),
    (SERIAL, "inclusive-scan", {"n": 1000, **ALONE}),
], ids=["tree", "compensated", "no more than a tree loses", "the lab's data"])  # fmt: skip
def test_usual_rounding_gets_none(text, task, options):
    assert lab.check(text, task, **options).notes == []
