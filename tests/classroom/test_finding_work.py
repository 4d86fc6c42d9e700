"""Which of a student's files is marked, and what is said of the others."""

import io
import os
import re
import stat
import tarfile
import zipfile

import pytest

from lab import limits
from lab.classroom import load_exercise, save_work
from lab.cli import main
from tests.classroom.handing_in import DOT, HAND, RACE, STARTER, cell, notebook, tarred, write, zipped

FILE = "dot-product.cl"
CUDA = """__global__ void count_above(const int *readings, int *count, int n, int limit)
{
    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x)
        if (readings[i] > limit)
            atomicAdd(count, 1);
}
"""
UUID = "0f8fad5b-d9cb-469f-a165-70867728950e"
RIGHT = {
    "my-work.zip/dot-product.cl": {"my-work.zip": zipped({FILE: DOT, f"__MACOSX/._{FILE}": b"\0"})},
    "work.tar.gz/course/dot-product.cl": {"work.tar.gz": tarred({f"./course/{FILE}": DOT})},
    "work.tar.xz/dot-product.cl": {"work.tar.xz": tarred({FILE: DOT}, "xz")},
    "work.TAR/dot-product.cl": {"work.TAR": tarred({FILE: DOT}, "")},
    "a.zip/b.tgz/dot-product.cl": {"a.zip": zipped({"b.tgz": tarred({FILE: DOT})})},
    "windows.zip/course/dot-product.cl": {"windows.zip": zipped({"course\\": "", f"course\\{FILE}": DOT})},
    "a/b/c/d/e/f/dot-product.cl": {f"a/b/c/d/e/f/{FILE}": DOT},
    "cell 2 of 03-trees.ipynb": {"03-trees.ipynb": notebook("%work dot-product", cell(DOT)), FILE: STARTER},
    "cell 2 of twice.ipynb": {"twice.ipynb": notebook(cell(RACE), cell(DOT), cell(STARTER))},
    "cell 1 of n.zip/n.ipynb": {"n.zip": zipped({"n.ipynb": notebook(cell(DOT))})},
    "cell 1 of n-1.ipynb": {"n.ipynb": notebook(cell(RACE)), "n-1.ipynb": notebook(cell(DOT))},
    "deep/er/dot-product.cl": {f"deep/er/{FILE}": DOT, "03-trees.ipynb": notebook(cell(RACE))},
    "dot-product (2).cl": {"dot-product (2).cl": DOT, "dot-product (1).cl": RACE, FILE: RACE},
    "dot-product-10.cl": {"dot-product-10.cl": DOT, "dot-product-9.cl": RACE, "dot-product-11.cl": STARTER},
    f"dot-product-{UUID}.cl": {f"dot-product-{UUID}.cl": DOT, "dot-product-9.cl": RACE},
    "work-2.zip/dot-product.cl": {"work-2.zip": zipped({FILE: DOT}), "work.zip": zipped({FILE: RACE})},
    "attempt 10/dot-product.cl": {f"attempt 10/{FILE}": DOT, f"attempt 2/{FILE}": RACE},
    "own/dot-product.cl": {f"own/{FILE}": DOT, f"own/earlier-work/{FILE}.7.bak": RACE},
    "dot-product.cl": {FILE: DOT, f"backup-2026/{FILE}": RACE, "broken.zip": b"PK\3\4", f"{FILE}.bak": RACE},
}
NOT_RIGHT = {
    "missing": ({"notes.pdf": "", f"exercises/dot-product/{FILE}": DOT, "exercises/dot-product/exercise.toml": ""},
                "missing", "is missing"),
    "starter": ({FILE: STARTER, "n.ipynb": notebook(cell(STARTER))}, "untouched", "still the starter"),
    "race": ({FILE: RACE, "n.ipynb": notebook(cell(DOT))}, "wrong", "first finding"),
    "renamed kernel": ({FILE: "kernel void a() {} kernel void b() {}"}, "not run", "Keep the names"),
    "two": ({"final.zip": zipped({FILE: DOT}), "new.zip": zipped({FILE: RACE})}, "ambiguous", "final.zip/.* new.zip/"),
    "cut zip": ({"w.zip": zipped({FILE: DOT})[:-30]}, "unreadable", "w.zip cannot be read"),
    "cut tar": ({"w.tgz": tarred({FILE: DOT})[:-30]}, "unreadable", "w.tgz cannot be read"),
    "rar": ({"w.rar": b"Rar!\x1a\7"}, "unreadable", "neither a zip nor a tar"),
    "cut notebook": ({"n.ipynb": notebook(cell(DOT))[:-9], FILE: STARTER}, "unreadable", "n.ipynb cannot be read"),
    "no notebook": ({"n.ipynb": "[1]"}, "unreadable", "no Jupyter notebook"),
    "utf-16": ({"w.zip": zipped({FILE: DOT.encode("utf-16")}), FILE: STARTER}, "unreadable", "not plain text"),
    "huge": ({"w.zip": zipped({FILE: " " * 2**24})}, "unreadable", "longer than the limit"),
    "nested": ({"a.zip": zipped({"b.zip": zipped({"c.zip": zipped({"d.zip": zipped({FILE: DOT})})})})},
               "unreadable", "limit of 3 archives"),
    "deep": ({"a.zip": zipped({"x/" * 999 + FILE: DOT})}, "unreadable", "limit of 32 folders"),
}  # fmt: skip


def dot_products(details):
    return {student: rows["dot-product"] for student, rows in details.items()}


def test_the_right_answer_is_found_whatever_the_files_times_and_is_named(grade, tmp_path):
    for number, files in enumerate(RIGHT.values()):
        write(tmp_path / "class" / f"s{number}", files)  # The answer is written first, and so is the oldest.
    rows = dot_products(grade(tmp_path / "class"))
    for number, place in enumerate(RIGHT):
        assert (rows[f"s{number}"]["marked"], rows[f"s{number}"]["score"]) == (place, "10")
        assert f"Marked: {place}." in (tmp_path / "marks-feedback" / f"s{number}.html").read_text("utf-8")
    page = (tmp_path / "marks-feedback" / f"s{len(RIGHT) - 1}.html").read_text("utf-8")
    assert f"Passed over: backup-2026/{FILE}." in page and "broken.zip cannot be read" in page


def test_missing_unreadable_and_wrong_are_told_apart(grade, tmp_path):
    for student, (files, _, _) in NOT_RIGHT.items():
        write(tmp_path / "class" / student, files)
    rows = dot_products(grade(tmp_path / "class"))
    for student, (_, status, reason) in NOT_RIGHT.items():
        assert rows[student]["status"] == status and re.search(reason, rows[student]["summary"]), rows[student]


def test_a_notebook_is_read_and_never_run(grade, tmp_path):
    harm = f"open({str(tmp_path / 'ran')!r}, 'w')"
    write(tmp_path / "class", {"ada/n.ipynb": notebook(harm, f"\n%%work tree-by-hand\n{HAND}", "%%work other\n1")})
    assert grade(tmp_path / "class")["ada"]["tree-by-hand"]["score"] == "4"
    assert not (tmp_path / "ran").exists()


def test_a_link_is_followed_only_within_the_students_folder(grade, tmp_path):
    folder = write(tmp_path / "class", {f"ada/.store/{FILE}": DOT, "eve/notes": "", "mal/notes": ""})
    (folder / "ada" / "work").symlink_to(".store")
    (folder / "ada" / "loop").symlink_to(".")
    (folder / "ada" / "self.zip").symlink_to("self.zip")
    (folder / "bob").symlink_to(write(tmp_path / "home", {FILE: DOT}))
    (folder / "eve" / "work").symlink_to("../ada/.store")
    os.mkfifo(folder / "mal" / FILE)
    in_zip, in_tar = zipfile.ZipInfo(FILE), tarfile.TarInfo(FILE)
    in_zip.external_attr, in_tar.type, in_tar.linkname = stat.S_IFLNK << 16, tarfile.SYMTYPE, f"{tmp_path}/home/{FILE}"
    with tarfile.open(fileobj=(stream := io.BytesIO()), mode="w") as archive:
        archive.addfile(in_tar)
    write(folder, {"tar/w.tar": stream.getvalue(), "zip/w.zip": zipped({in_zip: in_tar.linkname})})
    rows = dot_products(grade(folder))
    assert (rows.pop("ada")["marked"], rows.pop("bob")["score"]) == (f"work/{FILE}", "10")
    assert [student for student, row in rows.items() if "not a plain file" in row["summary"]] == list(rows)


def test_an_archive_writes_nothing(grade, tmp_path, monkeypatch):
    monkeypatch.chdir(write(tmp_path / "here", {"keep": ""}))
    files = {f"../{FILE}": DOT, "../../escaped.cl": "", f"{tmp_path}/escaped.cl": ""}
    write(tmp_path / "class", {"ada/w.zip": zipped(files), "bob/w.tgz": tarred(files)})
    assert [row["score"] for row in dot_products(grade(tmp_path / "class")).values()] == ["10", "10"]
    assert not list(tmp_path.rglob("*.cl"))


@pytest.mark.parametrize(
    ("limit", "archive", "reason"),
    [
        (("SUBMISSION_BYTES", 2**20), {"w.tgz": tarred({"zeros": bytes(2**21)})}, "limit of 1 MiB"),
        (("ARCHIVE_FILES", 5), {"w.zip": zipped(dict.fromkeys("abcdef", ""))}, "limit of 5 files"),
        (("NOTEBOOK_BYTES", 2**20), {"w.zip": zipped({"n.ipynb": " " * 2**21})}, "Clear its outputs"),
    ],
)
def test_past_a_limit_only_that_archive_is_lost(limit, archive, reason, grade, tmp_path, monkeypatch):
    monkeypatch.setattr(limits, *limit)
    write(tmp_path / "class" / "ada", archive | {"z/tree-by-hand.txt": HAND})
    rows = grade(tmp_path / "class")["ada"]
    assert reason in rows["dot-product"]["summary"] and rows["tree-by-hand"]["score"] == "4"


def test_work_is_saved_in_the_language_that_the_folder_has(tmp_path):
    exercise = load_exercise("dot-product")
    assert save_work(exercise, "int a;", write(tmp_path, {"dot-product.cu": ""})).name == "dot-product.cu"
    assert save_work(exercise, "int b;", write(tmp_path, {FILE: STARTER})).name == "dot-product.cu"


def test_cuda_is_an_answer_in_a_file_or_a_cell(grade, tmp_path, monkeypatch):
    files = {"ada/count-above.cu": CUDA, "ada/count-above.cl": load_exercise("count-above").starter}
    files["bob/n.ipynb"] = notebook(f"%%work count-above\n{CUDA}")
    files["cy/Count_Above (1).cu.txt"] = CUDA.replace("atomicAdd(count, 1)", "*count += 1")
    details = grade(write(tmp_path / "class", files), "--only", "count-above")
    assert [rows["count-above"]["status"] for rows in details.values()] == ["right", "right", "wrong"], details
    monkeypatch.chdir(tmp_path / "class" / "ada")
    assert main(["check", "--exercise", "count-above"]) == 0
