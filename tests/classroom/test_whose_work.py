"""Each mark depends on that student's files alone, and each file is accounted for. Or else no marks are written."""

import random

import pytest

from lab.classroom import load_exercise, save_work
from lab.classroom.downloads import read_download
from lab.classroom.grading import grade as grade_all
from lab.classroom.students import Submission
from lab.cli import main
from lab.errors import LabError
from tests.classroom.handing_in import DOT, HAND, RACE, STARTER, cell, notebook, tarred, write, zipped
from tests.classroom.test_commands import SETTINGS, SOLUTION, graded
from tests.classroom.test_commands import STARTER as OWN_STARTER
from tests.classroom.test_downloads import GRADE_BOOK, METADATA, WORKSHEET, imported, roster, table, totals
from tests.classroom.test_hand_outs import personal_answers

NORTH, SOUTH = {"dot-product.cl": DOT}, {"tree-by-hand.txt": HAND}
CANVAS = {"smithal_1234_98765_work.zip": zipped(NORTH), "doejo_2345_98766_work.zip": zipped(SOUTH)}
BOOK = GRADE_BOOK.replace('Ed",9,', 'Ed",3,')


def under(folder, files):
    return {f"{folder}/{name}": content for name, content in files.items()}


def archives(north, south):
    return {f"{north}.zip": zipped(NORTH), f"{south}.zip": zipped(SOUTH)}


@pytest.mark.parametrize(
    "names",
    [
        ("north_2026_05_04", "south_2026_05_04"),
        ("north_2026_10_14", "south_2025_11_14"),
        ("north_3_10_2026_final", "south_4_10_2026_final"),
        ("lab_3_2026_north", "lab_3_2026_south"),
        ("north_3_1001_work", "south_3_1002_work"),
    ],
)
def test_numbers_in_a_name_do_not_make_it_canvass(names, grade, tmp_path):
    folder = write(tmp_path / "class", archives(*names))
    assert totals(grade(folder)) == {names[0]: 10, names[1]: 4}
    grade(folder, *roster(tmp_path, BOOK))
    assert imported(tmp_path) == {}


@pytest.mark.parametrize(
    "names",
    [("hw_3_1001_north", "hw_3_1002_south"), ("hw_3_1001_a", "hw_2345_1002_b"), ("doe_3_1001_a", "smith_2345_1002_b")],
)
def test_a_number_is_no_id_where_the_roster_has_another_name(names, grade, tmp_path):
    marks = totals(grade(write(tmp_path / "class", archives(*names)), *roster(tmp_path, BOOK)))
    assert {name: total for name, total in marks.items() if total} == {names[0]: 10, names[1]: 4}
    assert imported(tmp_path) == {}


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        (archives("smithal_1234_7001_a", "smithal_1234_7002_b"), {"al": "14"}),
        (CANVAS | under("ed", {"dot-product.cl": RACE}), {"al": "10", "bob@example.edu": "4", "ed": "0"}),
        (archives("teamred_1234_7001_a", "teamblue_3_7002_b"), {"al": "10", "ed": "4"}),
    ],
    ids=["one student", "work by mail", "groups"],
)
def test_the_roster_bears_out_canvass_names(files, expected, grade, tmp_path):
    grade(write(tmp_path / "class", files), *roster(tmp_path, BOOK))
    assert imported(tmp_path) == expected


SECTIONS = under("monday/north", NORTH) | under("monday/south", SOUTH)
IN_MOODLE = under("Ada_101_assignsubmission_file", NORTH) | under("Jo_105_assignsubmission_file", SOUTH)
HAND_OUT = {"EXERCISES.md": "", "dot-product.cl": STARTER}
OTHERS = {f"{name}/dot-product.cl": DOT for name in "wxyz"}
REFUSED = {
    "a pattern": (archives("hw_3_1001_north", "hw_3_1002_south"), "--roster"),
    "half unpacked": ({"hw_3_1001_a.zip": zipped(NORTH), **under("hw_3_1002_b", SOUTH)}, "folder of their own"),
    "flat files": ({"hw_3_1001_dot-product.cl": DOT, "hw_3_1002_tree-by-hand.txt": HAND}, "folder of their own"),
    "a section": (SECTIONS, "monday, which may hold the work of several students: north and south"),
    "two sections": (SECTIONS | under("tuesday/east", NORTH), "grade monday by itself"),
    "a small section among students": (SECTIONS | under("x", NORTH) | under("y", NORTH), "north and south"),
    "one has done more": (
        under("late/north", {"dot-product.cl": RACE}) | under("late/south", NORTH | SOUTH) | OTHERS,
        "north and south",
    ),
    "a namesake in another section": (SECTIONS | under("tuesday/north", NORTH) | OTHERS, "north and south"),
    "a namesake in most sections": (SECTIONS | under("tuesday/north", NORTH), "north and south"),
    "a section with a folder that most have": (
        SECTIONS | {f"{name}/code/count-above.cl": DOT for name in ("monday", "x", "y")},
        "code, north and south",
    ),
    "a section with a loose answer": (
        under("late", SOUTH) | under("late/north", NORTH) | under("late/south", {"dot-product.cl": RACE}) | OTHERS,
        "north and south",
    ),
    "zipped sections": ({"a.zip": zipped(SECTIONS), "b.zip": zipped(under("x", NORTH))}, "north and south"),
    "groups": ({f"{day}/group{k}/dot-product.cl": DOT for day in "ab" for k in (1, 2)}, "group1 and group2"),
    "notebooks": ({"ada.ipynb": notebook(cell(DOT)), "bob.ipynb": notebook(cell(RACE))}, "no student's folder"),
    "a download among folders": (under("monday", CANVAS) | under("a", NORTH) | under("b", NORTH), "doejo_2345"),
    "by week": (
        {f"week{k}/{who}/{e}": t for k, w in enumerate((NORTH, SOUTH)) for e, t in w.items() for who in "ab"},
        "a and b",
    ),
    "one is idle": (under("monday/north", NORTH) | under("monday/south", HAND_OUT), "north and south"),
    "a section and a latecomer": (
        under("monday/north", NORTH) | under("monday/south", HAND_OUT | SOUTH) | under("bob", NORTH),
        "north and south",
    ),
    "a class in a hand-out": (HAND_OUT | SECTIONS, "grade monday by itself"),
    "a download in a hand-out": (HAND_OUT | {"all.zip": zipped(CANVAS)}, "grade all by itself"),
    "unpacked": ({"north.zip": zipped(under("course", NORTH)), **under("course", NORTH)}, "north.zip holds too"),
    "a pattern that some miss": (
        archives("hw_3_1001_a", "hw_3_1002_b") | archives("h_4_1003_c", "w_5_1004_d"),
        "--roster",
    ),
    "two systems": (CANVAS | IN_MOODLE, "Moodle did not name: doejo"),
    "work by mail": (CANVAS | {"bob/dot-product.cl": RACE}, "Canvas did not name: bob"),
    "wrapped": (under("all", CANVAS | {"bob/dot-product.cl": RACE}), "several students"),
    "not exported": ({"submission_metadata.yml": METADATA, **under("submission_9", NORTH)}, "submission_9"),
    "no metadata": (under("x/submission_111", NORTH) | under("x/submission_112", SOUTH), "several students"),
    "loose work": (NORTH | under("bob", SOUTH), "no student's folder: dot-product.cl"),
    "a classmate in a hand-out": (NORTH | {"EXERCISES.md": ""} | under("bob", SOUTH), "no student's folder"),
}


@pytest.mark.parametrize("case", REFUSED)
def test_a_doubtful_layout_is_refused_and_nothing_is_written(case, tmp_path, capsys):
    files, message = REFUSED[case]
    assert main(["grade", str(write(tmp_path / "class", files)), "--csv", str(tmp_path / "marks.csv")]) == 2
    assert message in capsys.readouterr().err and [path.name for path in tmp_path.iterdir()] == ["class"]


def test_many_names_are_canvass_though_each_has_two_archives(grade, tmp_path):
    files = {}
    for number, name in enumerate("abcdefg", 101):
        files |= archives(f"{name}_{number}_{number}1_code", f"{name}_{number}_{number}2_sums")
    assert totals(grade(write(tmp_path / "class", files))) == dict.fromkeys("abcdefg", 14)


def test_the_roster_tells_a_section_from_a_student(grade, tmp_path, capsys):
    assert totals(grade(write(tmp_path / "a", SECTIONS) / "monday")) == {"north": 10, "south": 4}
    grade(write(tmp_path / "b", under("al/north", NORTH) | under("al/south", SOUTH)), *roster(tmp_path, BOOK))
    assert imported(tmp_path) == {"al": "14"}
    files = under("monday/al", NORTH) | under("monday/ed", SOUTH) | under("x", NORTH) | under("y", NORTH)
    command = ["grade", write(tmp_path / "c", files), "--csv", tmp_path / "c.csv", *roster(tmp_path, BOOK)]
    assert main(list(map(str, command))) == 2 and "several students: al and ed" in capsys.readouterr().err


@pytest.mark.parametrize(
    "files",
    [
        under("ada/week 1", NORTH) | under("ada/week 2", SOUTH),
        under("ada/dot-product", NORTH) | under("ada/tree-by-hand", SOUTH),
        under("ada/code", NORTH) | under("ada/sums", SOUTH) | under("bob/code", NORTH) | under("bob/sums", SOUTH),
        under("ada", archives("my-work", "my-work (1)")),
        under("ada/course", NORTH | SOUTH) | under("ada/laptop", NORTH) | OTHERS,
        under("ada/final", NORTH | SOUTH) | under("ada/old/first", {"dot-product.cl": RACE}),
        under("ada", NORTH | SOUTH) | under("ada/tries", {"dot-product.cl": RACE}) | under("ada/laptop", NORTH),
    ],
)
def test_a_student_may_have_subfolders(files, grade, tmp_path):
    assert totals(grade(write(tmp_path / "class", files)))["ada"] == 14


@pytest.mark.parametrize("place", ["smithal_1234_98765_work/", "work/", "work/course/", ""])
def test_an_archive_that_was_unpacked_in_place_is_no_student(place, grade, tmp_path):
    files = CANVAS | {f"{place}dot-product.cl": DOT}
    assert totals(grade(write(tmp_path / "class", files))) == {"smithal": 10, "doejo": 4}
    is_listed = "belongs to no student" in (tmp_path / "marks-class.html").read_text("utf-8")
    assert is_listed != place.startswith("smithal")


def test_the_archive_that_folders_came_from_is_no_student(grade, tmp_path):
    files = under("north", NORTH) | under("south", SOUTH)
    assert totals(grade(write(tmp_path / "class", files | {"all.zip": zipped(files)}))) == {"north": 10, "south": 4}


@pytest.mark.parametrize(
    ("group", "folder", "marks"),
    [
        ("Tue 10:00", "Tue 1000_101", ["", "", "", "20", "20"]),
        ("R&D_'2'", "Ramp;D 2_101", ["", "", "", "20", "20"]),
        ("Team A", "Renamed_101", [""] * 5),
        ("Team A", "Team A-Jo_105", ["", "", "", "20", ""]),
        ("Team A", "Zoë ONeill_102", ["", "20", "", "", ""]),
        ("Team A", "Participant_101", ["20", "", "", "", ""]),
    ],
)
def test_the_number_of_a_moodle_group_is_no_participants(group, folder, marks, grade, tmp_path):
    sheet = WORKSHEET.replace("Team A", group).replace("1.00", "")
    grade(write(tmp_path / "class", under(f"{folder}_assignsubmission_file", NORTH)), *roster(tmp_path, sheet))
    assert [row[4] for row in table(tmp_path / "marks-moodle.csv")[1:]] == marks


def test_a_group_and_a_participant_of_one_number_do_not_merge(grade, tmp_path):
    files = under("Ada_101_assignsubmission_file", NORTH) | under("Team_101_assignsubmission_file", SOUTH)
    assert totals(grade(write(tmp_path / "class", files))) == {"Ada": 10, "Team": 4}


@pytest.mark.parametrize(
    "files",
    [
        under("B", NORTH),
        under("1234", NORTH),
        under("Somebody_1234_assignsubmission_file", NORTH),
        {"anon_12345_98765_dot-product.cl": DOT},
        {"submission_metadata.yml": METADATA.replace("ada@", "bob@"), **under("submission_111", NORTH)},
    ],
    ids=["a section", "Canvas's number", "Moodle's number", "anonymous", "an ID and an address at odds"],
)
def test_an_id_is_matched_in_its_own_space_only(files, grade, tmp_path):
    details = grade(write(tmp_path / "class", files), *roster(tmp_path, BOOK.replace(",2345,", ",12345,")))
    assert 10 in totals(details).values() and imported(tmp_path) == {}


def test_a_student_grades_their_own_folder_and_the_pages_archive(grade, tmp_path, monkeypatch):
    course, only = tmp_path / "course", ["--only", "dot-product", "tree-by-hand"]
    assert main(["handout", str(course), *only]) == 0
    assert totals(grade(course)) == {"course": 0}
    for name, text in (("dot-product", RACE), ("dot-product", DOT)):
        save_work(name, text, course)
    write(course, {"my-work.zip": zipped(NORTH | SOUTH), "backup/dot-product.cl": RACE})
    assert totals(grade(course)) == {"course": 14} and totals(grade(course / "my-work.zip")) == {"my-work": 14}
    assert totals(grade(write(tmp_path / "bare", NORTH | SOUTH))) == {"bare": 14}
    monkeypatch.chdir(course)
    for _ in range(2):
        assert main(["grade", ".", "--csv", "marks.csv", *only]) == 0
    assert table(course / "marks.csv")[1:] == [["course", "4", "10", "14", "14"]]
    assert "not marked" not in (course / "marks-feedback" / "course.html").read_text("utf-8")


def test_a_students_own_folder_brings_its_numbers_and_its_set(tmp_path):
    _, answers = personal_answers(tmp_path, {"p.txt": "ada\n"})
    course = write(tmp_path / "out" / "ada", {"tree-by-hand.txt": answers["ada"]})
    assert graded(course, "--only", "tree-by-hand")[1] == {"ada": ["4", "4", "4"]}
    files = {"exercise.toml": SETTINGS, "statement.md": "Find it.", "starter.cl": OWN_STARTER}
    course = write(tmp_path / "bob", under("exercises/largest", files) | {"EXERCISES.md": "", "largest.cl": SOLUTION})
    assert graded(course)[1] == {"bob": ["10", "10", "10"]}


EXERCISES = [load_exercise("tree-by-hand"), load_exercise("dot-product")]
NAMES = ["north", "south", "li", "ng", "o_neill", "zoë", "team_1", "hw", "lab", "smith"]
FIRM = {
    "folders": "{name}/",
    "archives": "{name}.zip",
    "dated archives": "{name}_2026_10_14.zip",
    "numbered folders": "hw_3_{id}_{name}/",
    "a year for all": "lab_3_2026_{name}.zip",
    "Canvas": "{name}{late}_{id}_{upload}_",
    "Canvas's archives": "{name}{late}_{id}_{upload}_work.zip",
    "Moodle": "Kim Lee_{id}_assignsubmission_file/",
    "flat Moodle": "Participant_{id}_assignsubmission_file_",
    "Gradescope": "submission_{id}/",
}
DOUBTFUL = {
    "a pattern": "hw_3_{id}_{name}.zip",
    "a flat pattern": "hw_3_{id}_",
    "patterns by day": "{day}_{room}_{id}_{name}.zip",
    "sections": "{day}/{name}/",
    "sections of archives": "{day}/{name}.zip",
    "sections from Canvas": "{day}/{name}_{id}_{upload}_",
}


def made_up_work(dice, tag):
    """One student's files. Each has their tag, in its text if it is an answer and else in its name."""
    files = {}
    for exercise in dice.sample(EXERCISES, dice.randint(1, 2)):
        numbers = " ".join(dice.choice([number, "0"]) for number in HAND.splitlines()[-1].split())
        text = f"# {tag}\n{numbers}" if exercise.is_prediction else f"{STARTER}\nint {tag};"
        place, content = dice.choice(
            [
                (exercise.file_name, text),
                (exercise.file_name.replace(".", " (1)."), text),
                (f"{exercise.notebook}.ipynb", notebook(f"%%work {exercise.name}\n{text}")),
                (f"part{len(files) + 1}.tgz", tarred({f"course/{exercise.file_name}": text})),
            ]
        )
        files[place if place not in files else exercise.file_name] = content if place not in files else text
    answers = len(files)
    extras = [f"{tag}.{suffix}" for suffix in dice.sample(["png", "odt", "c", "pdf"], dice.randint(0, 2))]
    return files | dict.fromkeys(extras, "?"), answers + len(extras)


def made_up_class(dice, pattern):
    """The download's files, and each student's own by their tag."""
    files, students, metadata, uploads = {}, {}, "", iter(range(98000, 99000))
    for number, name in enumerate(dice.sample(NAMES, dice.randint(2, 7)), 1001):
        students[tag] = own = made_up_work(dice, tag := f"mine{number}")
        room = dice.choice([1, 1, 2]) if number > 1002 else 1
        words = {"name": name, "id": number, "late": dice.choice(["", "", "", "_LATE"]), "day": f"day{'ab'[room - 1]}"}
        for place, content in ({"": zipped(own[0])} if pattern.endswith(".zip") else own[0]).items():
            files[pattern.format(**words, room=room, upload=next(uploads)) + place] = content
        metadata += f"submission_{number}:\n  :submitters:\n  - :name: {name}\n"
    return files | ({"submission_metadata.yml": metadata} if "submission_{" in pattern else {}), students


def tags_in(work):
    texts = [answer.text for answers in work.answers.values() for answer in answers] + work.others
    return [text[text.index("mine") :][:8] for text in texts]


@pytest.mark.parametrize("layout", [*FIRM, *DOUBTFUL])
def test_in_made_up_classes_every_file_is_its_own_students(layout, tmp_path):
    for seed in range(12):
        dice = random.Random(f"{layout} {seed}")
        files, students = made_up_class(dice, (FIRM | DOUBTFUL)[layout])
        files["notes.txt"] = "For the second marker"
        packings = [under("d", files), {"d": zipped(files)}, {"d": tarred(under("all", files))}]
        try:
            download = read_download(write(tmp_path / str(seed), dice.choice(packings)) / "d", EXERCISES)
        except LabError as error:
            assert layout in DOUBTFUL, (seed, error)
            continue
        found = sorted(tags_in(submission.work) for submission in download.submissions)
        assert found == [[tag] * count for tag, (_, count) in students.items()], (seed, list(files))
        assert download.loose == ["notes.txt"]


@pytest.mark.parametrize("layout", ["archives", "Canvas", "Moodle", "Gradescope"])
def test_a_mark_in_a_class_is_the_mark_of_that_work_alone(layout, tmp_path):
    files, students = made_up_class(random.Random(layout), FIRM[layout])

    def marks(submissions):
        return [(one.total, one.results[0].status) for one in grade_all(submissions, EXERCISES[:1], 0)]

    together = read_download(write(tmp_path / "class", files), EXERCISES).submissions
    alone: list[Submission] = []
    for submission in together:
        tag = tags_in(submission.work)[0]
        alone += read_download(write(tmp_path / tag / "ada", students[tag][0]).parent, EXERCISES).submissions
    assert marks(together) == [mark for submission in alone for mark in marks([submission])]
