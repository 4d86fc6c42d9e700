"""The gallery's whole programs, as `lab watch` runs them."""

import pytest

import lab
from lab.lessons.programs import host_mistakes
from lab.notebook import run_cuda

each = pytest.mark.parametrize("mistake", host_mistakes(), ids=lambda mistake: mistake.name)


def test_each_has_a_number_of_its_own():
    assert [mistake.number for mistake in host_mistakes()] == [1, 2, 3, 4, 5, 6]


@each
def test_the_repair_prints_its_result_and_gets_no_remark(mistake):
    run = run_cuda(mistake.fixed)
    assert (run.output, run.report.findings, run.report.notes, run.report.exit_status) == (mistake.prints, [], [], 0)


@each
def test_the_mistake_is_named_at_one_of_its_lines(mistake):
    report = run_cuda(mistake.broken).report
    assert report.outcome != "incomplete"
    lines = [finding.line for finding in report.hazards] or [place.line for place in report.unmeant]
    assert lines and lines[0] in mistake.lines


@pytest.mark.parametrize(
    ("number", "kind", "words"),
    [
        (1, "uninitialised-read", "the copy covers 4,096 bytes, but d_a has 4,096 elements"),
        (3, "missed-input", "no kernel reads dx[4864..4999], which the host copies on line 23. This launch has 4,864"),
        (6, "missed-input", "launch 10 (scanStep, line 28), which is in dev_in. The host reads what launch 9"),
    ],
)
def test_a_check_blames_the_host_as_the_watch_does(number, kind, words):
    mistake = host_mistakes()[number - 1]
    (checked,), watched = lab.check(mistake.broken).findings, run_cuda(mistake.broken).report
    line, said = next(iter([(own.line, own.message) for own in watched.findings] or watched.unmeant.items()))
    assert (checked.kind, checked.line) == (kind, getattr(line, "line", line))
    assert words in checked.message and words in said
    assert lab.check(mistake.fixed).status == "pass"


@pytest.mark.parametrize("guard", ["i < n - 1", "i < n - 8"])
def test_a_kernel_that_stops_short_is_blamed_itself(guard):
    (finding,) = lab.check(host_mistakes()[2].fixed.replace("i < n)", f"{guard})")).findings
    assert (finding.kind, finding.line) == ("missed-input", 9)


def test_the_hosts_loop_over_the_partial_sums_is_no_launch():
    report = lab.check(host_mistakes()[0].fixed)
    assert len(report.trace.plan.launches) == 2 and report.coverage.group_sizes == {256}
