"""Exercises in which the student writes the host function too. A wrong host loses marks."""

import shutil

import pytest

from lab import LabError
from lab.classroom import load_exercise, mark
from lab.classroom.loading import solution
from tests.kernels import changed

SECOND = "block_sums<<<1, BLOCK_SIZE>>>(partials, total, blocks);"
ON_THE_HOST = """int *copy = (int *)malloc(blocks * sizeof(int)), sum = 0;
    cudaMemcpy(copy, partials, blocks * sizeof(int), cudaMemcpyDeviceToHost);
    for (int i = 0; i < blocks; i++) sum += copy[i];
    cudaMemcpy(total, &sum, sizeof sum, cudaMemcpyHostToDevice);"""


@pytest.mark.parametrize(
    ("name", "old", "new", "told"),
    [
        ("two-launches", "(n + BLOCK_SIZE - 1) / BLOCK_SIZE", "n / BLOCK_SIZE", "its grid has 0 blocks"),
        ("two-launches", "blocks * sizeof(int)", "blocks", "out-of-bounds"),
        ("two-launches", "total, blocks)", "total, blocks - 1)", "n = 5"),
        ("two-launches", SECOND, SECOND.replace("BLOCK_SIZE", "blocks"), "uninitialised-read"),
        ("two-launches", SECOND, "cudaFree(partials);" + SECOND, "was freed on line"),
        ("two-launches", SECOND, "int sum; " + SECOND.replace("total", "&sum"), "a pointer of the host"),
        ("two-launches", SECOND, SECOND + SECOND, "launches at most 2: Counted 3"),
        ("two-launches", SECOND, ON_THE_HOST, "host_loops at most 0: Counted 1"),
        ("two-launches", SECOND, SECOND.replace("partials", "partial"), "undeclared identifier 'partial'"),
        ("two-launches", "void solve(", "void run(", "needs a host function called solve"),
        ("two-launches", "int *total, int n)", "int n, int *total)", "must keep the parameters"),
        ("loop-of-passes", "while (n", "if (n", "It fails with n = 1050001"),
        ("loop-of-passes", "next = spare, spare = written, ", "", "race"),
        ("three-launch-scan", "BLOCK_SIZE 512", "BLOCK_SIZE 256", "It fails with n = 100000"),
    ],
)
def test_a_wrong_host_loses_marks_and_is_told_why(name, old, new, told):
    verdict = mark(name, changed(solution(name), (old, new)))
    assert verdict.score <= 5 and not verdict.is_incomplete
    assert told in "\n".join([str(verdict), *(f"{own.title}: {own.detail}" for own in verdict.criteria if not own.met)])


def test_a_host_that_fails_only_in_a_hidden_run_keeps_no_more_than_a_part():
    work = changed(solution("two-launches"), ("<<<1, BLOCK_SIZE>>>", "<<<1, blocks > 1024 ? blocks : BLOCK_SIZE>>>"))
    verdict = mark("two-launches", work)
    assert 0 < verdict.score < 5 and verdict.findings[0].kind == "invalid-launch"
    assert work.split("\n")[verdict.findings[0].line - 1].endswith("(partials, total, blocks);")


def test_the_grader_runs_no_host_code_natively(tmp_path):
    escape = f'system("touch {tmp_path}/ran"); fclose(fopen("{tmp_path}/opened", "w"));'
    work = changed(solution("two-launches"), (SECOND, escape + SECOND))
    assert mark("two-launches", work).ok and list(tmp_path.iterdir()) == []


def test_it_is_in_cuda_in_every_course():
    exercise = load_exercise("two-launches")
    assert exercise.file_name == "two-launches.cu" and exercise.starter_in("opencl") == exercise.starter


@pytest.mark.parametrize(
    ("old", "new", "complaint"),
    [("version = 4", "version = 3", "needs version = 4"), ('"in", "total", ', '"in", ', "name each buffer once")],
)
def test_an_author_is_told_of_a_slip(old, new, complaint, tmp_path):
    settings = shutil.copytree(load_exercise("two-launches").folder, tmp_path / "own") / "exercise.toml"
    settings.write_text(changed(settings.read_text("utf-8"), (old, new)), "utf-8")
    with pytest.raises(LabError, match=complaint):
        load_exercise("own", tmp_path)
