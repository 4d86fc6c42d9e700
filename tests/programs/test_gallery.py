"""The gallery's whole programs, as `lab watch` runs them."""

import pytest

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
