"""Downloads of Canvas, Moodle and Gradescope, and the files that go back to them.

The names and columns follow the systems' source code and documentation.
"""

import csv
import json
import re

import pytest

from lab.cli import main
from tests.classroom.handing_in import DOT, HAND, RACE, cell, notebook, tarred, write, zipped

CANVAS = {
    "smith_1234_98765_dot-product.cl": DOT,
    "smith_1234_98764_tree-by-hand.txt": HAND,
    "smith_77_98700_work.zip": zipped({"dot-product.cl": RACE}),
    "doe_LATE_2345_98766_dot-product-1.cl": DOT,
    "van_müller_55_98767_03_trees.ipynb": notebook(cell(DOT)),
    "team_1_66_98768_dot-product.cl": DOT,
    "LATE_anon_aB3x9_98769_dot-product.cl": DOT,
    "typed_88_text.html": "<p>See my mail</p>",
}
MOODLE = {
    "Ada Lovelace_101_assignsubmission_file/dot-product.cl": DOT,
    "Ada Lovelace_101_assignsubmission_onlinetext/onlinetext.html": "",
    "Zoë O'Neill_102_assignsubmission_file_/tree-by-hand.txt": HAND,
    "Participant_103_assignsubmission_file_dot-product.cl": DOT,
    "Team A_104_assignsubmission_file/w.zip": zipped({"dot-product.cl": DOT}),
}
METADATA = """\
submission_111:
  :submitters:
  - :name: Ada Lovelace
    :sid: '0071'
    :email: ada@example.edu
  - :name: A/B No
    :sid:
  :created_at: 2026-01-01 00:00:00.000000000 Z
  :results: !ruby/hash:ActiveSupport::HashWithIndifferentAccess
    score: 0.0
submission_112:
  :submitters:
  - :name: Bob
    :email: bob@example.edu
"""
GRADESCOPE = {
    "assignment_9_export/submission_metadata.yml": METADATA,
    "assignment_9_export/submission_111/dot-product.cl": DOT,
    "assignment_9_export/submission_112/tree-by-hand.txt": HAND,
}
PLAIN = {"ada/dot-product.cl": DOT, "bob.zip": zipped({"tree-by-hand.txt": HAND})}
TOTALS = [
    (CANVAS, {"anon_aB3x9": 10, "doe": 10, "smith (1234)": 14, "smith (77)": 0, "team_1": 10, "typed": 0,
              "van_müller": 10}),
    (MOODLE, {"Ada Lovelace": 10, "Participant": 10, "Team A": 10, "Zoë O'Neill": 4}),
    (GRADESCOPE, {"A/B No": 10, "Ada Lovelace": 10, "Bob": 4}),
    (PLAIN, {"ada": 10, "bob": 4}),
]  # fmt: skip
GRADE_BOOK = """\
Student,ID,SIS User ID,SIS Login ID,Section,Quiz (5),Lab 3 (42),Current Score
,,,,,,Manual Posting,
    Points Possible,,,,,5.00,7.00,(read only)
"Smith, Al",1234,0071,al,A,5.00,,100
"Doe, Jo",2345,0072,bob@example.edu,A,4.00,1.00,80
"Away, Ed",9,0073,ed,B,,EX,
"""
WORKSHEET = """\
Identifier,Full name,Status,Group,Grade,Maximum grade,Grade can be changed,Last modified (grade),Feedback comments
Participant 101,Ada Lovelace,Submitted,,,28.00,Yes,-,
Participant 102,Zoë O'Neill,Submitted,,1.00,28.00,Yes,"Monday, 5 January 2026, 9:00 AM",Well done
Participant 104,=Ed,No submission,,,28.00,Yes,-,
Participant 105,Jo,Submitted,Team A,,28.00,Yes,-,
Participant 106,Li,Submitted,Team A,,28.00,Yes,-,
"""


def totals(details):
    return {student: sum(float(row["score"]) for row in rows.values()) for student, rows in details.items()}


def table(path):
    with open(path, encoding="utf-8", newline="") as file:
        return list(csv.reader(file))


def imported(tmp_path):
    """The cells that Canvas would set, by the student's login."""
    return {row[3]: row[-1] for row in table(tmp_path / "marks-canvas.csv")[2:]}


def roster(tmp_path, content):
    return "--roster", write(tmp_path, {"roster.csv": content}) / "roster.csv"


@pytest.mark.parametrize(("files", "expected"), TOTALS, ids=["Canvas", "Moodle", "Gradescope", "folders"])
def test_a_download_gives_the_same_marks_zipped_or_not(files, expected, grade, tmp_path):
    wrapped = {f"submissions/{name}": content for name, content in files.items()}
    write(tmp_path, {"flat.zip": zipped(files), "wrapped.tgz": tarred(wrapped), "downloads/all.zip": zipped(files)})
    assert totals(grade(write(tmp_path / "class", files))) == expected
    first = (tmp_path / "marks.csv").read_bytes()
    # Without a system's names, a lone archive in a folder is one student's.
    for download in ("flat.zip", "wrapped.tgz", *["downloads"] * (files is not PLAIN)):
        grade(tmp_path / download)
        assert (tmp_path / "marks.csv").read_bytes() == first, download
    assert len(list((tmp_path / "marks-feedback").iterdir())) == len(expected)


def test_canvas_says_who_was_late_and_its_own_archive_is_no_student(grade, tmp_path, capsys):
    details = grade(write(tmp_path / "class", CANVAS | {"submissions.zip": zipped(CANVAS)}))
    assert [name for name, rows in details.items() if rows["dot-product"]["late"]] == ["anon_aB3x9", "doe"]
    assert "submissions" not in details and "submissions.zip" in capsys.readouterr().err


def test_canvas_files_that_were_sorted_into_folders(grade, tmp_path):
    files = {"jo/doe_2345_98766_dot-product-1.cl": DOT, "jo/doe_2345_7_dot-product.cl": RACE, "a_2026_01_05.csv": ""}
    assert totals(grade(write(tmp_path / "class", files))) == {"jo": 10}


@pytest.mark.parametrize("content", [GRADE_BOOK, GRADE_BOOK.replace("\n", "\r\n").encode("utf-8-sig")])
def test_canvas_gets_one_column_scaled_to_its_points(content, grade, tmp_path, capsys):
    details = grade(write(tmp_path / "class", CANVAS), *roster(tmp_path, content), "--assignment", "Lab 3")
    assert table(tmp_path / "marks-canvas.csv") == [
        ["Student", "ID", "SIS User ID", "SIS Login ID", "Section", "Lab 3 (42)"],
        ["    Points Possible", "", "", "", "", "7"],
        ["Smith, Al", "1234", "0071", "al", "A", "7"],
        ["Doe, Jo", "2345", "0072", "bob@example.edu", "A", "5"],
    ]
    assert details["Away, Ed"]["dot-product"]["status"] == "missing" and totals(details)["van_müller"] == 10
    said = capsys.readouterr()
    assert "scaled from 14 to 7" in said.out
    assert "No work was found for 'Away, Ed'" in said.err and re.search("no single row for .*van_müller", said.err)


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        (GRADESCOPE, {"al": "10", "bob@example.edu": "4"}),
        ({"ed/dot-product.cl": DOT, "Al Smith/tree-by-hand.txt": HAND}, {"al": "4", "ed": "10"}),
    ],
)
def test_work_from_elsewhere_is_matched_by_id_address_login_or_name(files, expected, grade, tmp_path):
    grade(write(tmp_path / "class", files), *roster(tmp_path, GRADE_BOOK))
    assert [row[-1] for row in table(tmp_path / "marks-canvas.csv")[:2]] == ["Reduction Lab", "14"]
    assert imported(tmp_path) == expected


def test_the_import_comes_with_a_warning_about_work_that_was_not_marked(grade, tmp_path, capsys):
    files = {
        "al/work.zip": zipped({"dot-product.cl": DOT})[:-30],
        "ed/work.tar (1).gz": tarred({"dot-product.cl": DOT}),
    }
    grade(write(tmp_path / "class", files), *roster(tmp_path, GRADE_BOOK))
    assert imported(tmp_path) == {"ed": "10"}
    assert "Work of 'Smith, Al' could not be marked." in capsys.readouterr().err


def test_two_folders_that_claim_one_row_fill_none(grade, tmp_path):
    files = {"al/dot-product.cl": DOT, "0071/tree-by-hand.txt": HAND}
    assert totals(grade(write(tmp_path / "class", files), *roster(tmp_path, GRADE_BOOK)))["al"] == 10
    assert imported(tmp_path) == {}


def test_moodle_gets_its_worksheet_back_and_a_group_is_no_participant(grade, tmp_path):
    grade(write(tmp_path / "class", MOODLE), *roster(tmp_path, WORKSHEET))
    expected = table(tmp_path / "roster.csv")
    for row, mark in zip(expected[1:], ["20", "8", "", "20", "20"], strict=True):
        row[4] = mark
    expected[3][1] = "'=Ed"
    assert table(tmp_path / "marks-moodle.csv") == expected


def test_a_worksheet_in_another_language(grade, tmp_path):
    german = "ID;Vollständiger Name;Status;Bewertung;Bestwertung;Zuletzt geändert (Bewertung)\n"
    german += "Teilnehmer/in101;Ada Lovelace;Abgegeben;;10,00;-\nTeilnehmer/in102;Zoë O'Neill;Abgegeben;;10,00;-\n"
    grade(write(tmp_path / "class", MOODLE), *roster(tmp_path, german))
    assert [row[3] for row in table(tmp_path / "marks-moodle.csv")] == ["Bewertung", "7,14", "2,86"]


@pytest.mark.parametrize(
    ("files", "options", "message"),
    [
        ({"class": "no archive"}, [], "class is neither a zip nor a tar"),
        ({"class/notes.txt": ""}, [], "no student's work"),
        ({"class/submission_metadata.yml": "a: ["}, [], "does not name each submitter"),
        ({"r.csv": "name,mark\nada,1\n"}, ["--roster", "r.csv"], "r.csv is neither Canvas's"),
        ({"r.csv": GRADE_BOOK.encode("utf-16")}, ["--roster", "r.csv"], "CSV UTF-8"),
        ({"r.csv": GRADE_BOOK.replace("2345", "1234")}, ["--roster", "r.csv"], "more than one row for the ID 1234"),
        ({"r.csv": GRADE_BOOK}, ["--roster", "r.csv", "--assignment", "Current Score"], "'(read only)' as the points"),
        ({"r.csv": WORKSHEET.replace("28.00", "n/a", 1)}, ["--roster", "r.csv"], "same maximum grade in every row"),
        ({"marks.csv": GRADE_BOOK}, ["--roster", "marks.csv"], "would replace"),
        ({}, ["--assignment", "Lab"], "without --roster"),
    ],
)
def test_a_wrong_call_is_explained_and_writes_nothing(files, options, message, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(write(tmp_path, files))
    before = set(tmp_path.rglob("*"))
    assert main(["grade", "class", "--csv", "marks.csv", *options]) == 2
    assert message in capsys.readouterr().err and set(tmp_path.rglob("*")) == before


def test_gradescopes_autograder_gets_a_test_for_each_exercise(tmp_path):
    folder = write(tmp_path / "submission", {"a/n.ipynb": notebook(cell(RACE)), "b/tree-by-hand.txt": HAND})
    results = tmp_path / "results" / "results.json"
    assert main(["grade", str(folder), "--gradescope", str(results), "--only", "dot-product", "tree-by-hand"]) == 0
    content = json.loads(results.read_text("utf-8"))
    assert [(test["score"], test["max_score"]) for test in content["tests"]] == [(4, 4), (0, 10)]
    assert content["score"] == 4 and re.search(r"(?s)Marked: cell 1 of a/n.ipynb.*race", content["tests"][1]["output"])


def test_the_class_page_counts_marks_and_findings_and_keeps_names_text(grade, tmp_path):
    work = {"ada": DOT, "<b>bob": RACE, "cy": RACE + "// mine\n", "di": DOT.replace("barrier", "barier")}
    grade(write(tmp_path / "class", {f"{name}/dot-product.cl": text for name, text in work.items()}))
    page = (tmp_path / "marks-class.html").read_text("utf-8")
    rows = [re.findall(r"<td.*?>(.*?) *</td>", row) for row in page.split("<tr>")]
    assert ["dot-product", "2.5 / 10", "1 of 4"] in [row[:3] for row in rows]
    findings = [(row[0], row[2]) for row in rows if row[1:2] == ["dot-product"] and row[2].startswith("<b>")]
    assert findings[0] == ("2", "<b>race</b>") and ("1", "<b>compile-error</b>") in findings
    assert "<b>bob" not in page and 'href="marks-feedback/%3Cb%3Ebob.html#dot-product"' in page
