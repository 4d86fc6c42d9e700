"""A long check at the command line."""

import re
import signal
import subprocess
import sys

import pytest

from lab import limits
from lab.cli import INTERRUPTED, main
from tests.kernels import TREE


def test_a_check_at_the_command_line_has_no_deadline(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(limits, "SECONDS", 1e-3)
    (tmp_path / "tree.cl").write_text(TREE)
    assert main(["check", str(tmp_path / "tree.cl"), "--task", "partials", "--n", "100"]) == 0
    assert "Result: right" in capsys.readouterr().out


@pytest.mark.skipif(sys.platform == "win32", reason="It sends a signal.")
def test_a_long_check_shows_its_progress_and_can_be_interrupted(tmp_path):
    (tmp_path / "tree.cl").write_text(TREE)
    command = [sys.executable, "-m", "lab", "check", "tree.cl", "--task", "partials", "--n", str(2**23)]
    with subprocess.Popen(
        command,
        cwd=tmp_path,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # A background job ignores it.
    ) as process:
        line = process.stderr.readline()
        process.send_signal(signal.SIGINT)
        printed, complaints = process.communicate()
    assert re.fullmatch(r"Checking for \d+ s\. This run: [\d,]+ of [\d,]+ groups, .* Ctrl\+C stops\.\n", line)
    assert (process.returncode, printed) == (INTERRUPTED, "") and "Traceback" not in complaints
