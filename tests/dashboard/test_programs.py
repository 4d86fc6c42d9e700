"""Who may run a whole program from the page, and how it ends."""

import time
from contextlib import suppress
from urllib.parse import parse_qsl

import param
import psutil
import pytest

from lab import limits
from lab.dashboard.state.link import restore
from lab.dashboard.widgets import program_run
from lab.lessons.own_kernel import OwnKernel
from lab.lessons.programs import host_mistakes
from lab.plan import Source
from lab.timeline.apart import Outcome, run_apart
from tests.dashboard.driving import Visit

PROGRAM = host_mistakes()[1].broken
RUN = "Run the program"


@pytest.fixture
def started(monkeypatch):
    """The texts that the page has asked to run natively."""
    texts = []
    monkeypatch.setattr(program_run, "run_apart", lambda text, _: texts.append(text) or Outcome("<b>printed"))
    return texts


def with_a_program(token="", shown=None, **values):
    visit = Visit()
    with param.edit_constant(visit.state):
        visit.state.param.update(token=token, **values)
    if shown is not None:
        visit.state.admit(shown)
    visit.state.run_own_kernel(OwnKernel(Source("sum.cu", PROGRAM)))
    visit.state.turn_to("Edit")
    return visit


@pytest.mark.parametrize(
    "server", [{}, {"shown": ""}, {"token": "secret"}, {"token": "secret", "shown": "guess"}, {"native_allowed": True}]
)
def test_a_click_of_anybody_else_runs_nothing_and_gets_the_command(server, started):
    visit = with_a_program(**server)
    visit.press(RUN)
    assert "only whoever started this server" in visit.text() and "lab watch" in visit.text()
    visit.state.open("Correctness", "Whole programs")
    visit.press(RUN)
    assert started == []


def test_the_owner_runs_it_with_that_click_alone(started):
    visit = with_a_program("secret", "secret")
    visit.press("Check")
    assert started == []
    visit.press(RUN)
    assert started == [PROGRAM] and "&lt;b&gt;printed" in visit.markup()


def test_a_link_runs_nothing_until_the_owner_has_taken_its_code(started):
    owner = with_a_program("secret", "secret")
    restore(owner.state, dict(parse_qsl(with_a_program().address)))
    owner.press(RUN)
    assert started == [] and "came with a link" in owner.text()
    owner.press("Check")
    owner.press(RUN)
    assert started == [PROGRAM]


def test_every_visitor_gets_the_gallery_with_a_real_check(started):
    visit = Visit("tab=Correctness&section=Whole programs&programs.which=2")
    assert "2048 fails" not in visit.text()
    visit.press("Reveal")
    assert "2048 fails" in visit.text() and "invalid-launch" in visit.text() and "lab watch" in visit.text()
    visit.press("Mend it yourself")
    assert visit.state.own_kernel.source.text == PROGRAM and started == []


def test_stop_ends_the_program_and_its_children_and_keeps_the_report(tmp_path):
    mark = tmp_path / "child"
    outcome = run_apart(
        "#include <cstdio>\n#include <unistd.h>\n__global__ void set(int *x) { x[1] = 1; }\n"
        'int main() { int *x; cudaMalloc(&x, 4); set<<<1, 1>>>(x); puts("so far");\n'
        f'if (int child = fork()) {{ FILE *f = fopen("{mark}", "w");\n'
        'fprintf(f, "%d %d", child, getpid()); fclose(f); }\n'
        "else close(1), close(2);\nfor (;;) sleep(1); }",
        lambda: mark.exists() and bool(mark.read_text()),
    )
    assert (outcome.output, outcome.remark) == ("so far\n", "You stopped the program.")
    assert "out-of-bounds" in outcome.page and "was interrupted" in outcome.page
    for number in map(int, mark.read_text().split()):
        with suppress(psutil.NoSuchProcess):
            process, due = psutil.Process(number), time.monotonic() + 60
            while process.status() != psutil.STATUS_ZOMBIE:
                assert time.monotonic() < due
                time.sleep(0.05)


def test_the_time_limit_ends_it_too(monkeypatch):
    monkeypatch.setattr(limits, "PROGRAM_SECONDS", 0.5)
    assert "stopped after 0.5 s" in run_apart("#include <unistd.h>\nint main() { for (;;) sleep(1); }").remark
