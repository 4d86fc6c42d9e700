"""The JSON Schemas for editors are those that the lab checks with. Run this file to write them again."""

import json
import re
import tomllib
from pathlib import Path

import fastjsonschema
import numpy as np
import pytest

import lab
from lab.classroom.schema import VERSION, top_level
from lab.classroom.settings import read_settings
from lab.hosts.description.schema import DESCRIPTION
from lab.hosts.description.section import for_editors

ROOT = Path(__file__).parent.parent
FOLDER = ROOT / "docs" / "schemas"
SCHEMAS = {
    "launch": for_editors(DESCRIPTION, "A launch description of Reduction Lab"),
    "exercise": for_editors({"anyOf": [top_level(VERSION, kind) for kind in (False, True)]}, "exercise.toml"),
}
BUFFER = {"role": "in-place", "dtype": "int32", "shape": 8}
LAUNCH = {"global_size": 8, "group_size": 8, "args": ["x"]}
EXERCISE = 'version = 3\nkind = "write"\ntitle = "Sum"\nruns = [{ n = 8 }]\n'


def description(buffer=(), launch=(), **top):
    return {"version": 1, "buffers": {"x": BUFFER | dict(buffer)}, "launches": [LAUNCH | dict(launch)], **top}


@pytest.fixture(scope="module")
def editor():
    return {name: fastjsonschema.compile(json.loads((FOLDER / f"{name}.json").read_bytes())) for name in SCHEMAS}


@pytest.mark.parametrize("name", SCHEMAS)
def test_the_shipped_file_is_current(name):
    assert json.loads((FOLDER / f"{name}.json").read_bytes()) == SCHEMAS[name], "run python tests/test_schemas.py"


def test_an_editor_accepts_every_shipped_file(editor):
    exercises, launches = (list(ROOT.glob(f"kernels/*/*/{name}")) for name in ("exercise.toml", "*launch*.json"))
    assert len(exercises) > 40 and len(launches) > 20
    for path in exercises:
        editor["exercise"](tomllib.loads(path.read_text("utf-8")))
    for path in launches:
        editor["launch"](json.loads(path.read_bytes()))


@pytest.mark.parametrize(
    ("content", "said"),
    [
        (description(bufers={}), "the top level has no field 'bufers'. Its fields are: version, about"),
        (description({"role": "in"}), "the buffer 'x' has role = 'in'. Use one of input, output, in-place, scratch."),
        (description({"shape": [4, -1]}), "has shape = [4, -1], which should be a whole number of at least 0, or a"),
        (description({"shape": 8.0}), "has shape = 8.0, which should be a whole number"),
        (description({"width": [2, 2]}), "has width = [2, 2], which should be a whole number of at least 1."),
        (description(launch={"group_size": None}), "launch 1 needs the field 'group_size'."),
        (description(launch={"args": "x"}), "launch 1 has args = 'x', which should be a list of arguments."),
        (description(launch={"args": [{"shared": 4}]}), "an argument of launch 1 has no field 'shared'"),
        (description(launch={"repeat": 3}), "launch 1 has repeat = 3, which should be an object."),
        (description(launch={"repeat": {"levels": 8, "order": "left"}}), "has order = 'left'. Use one of up, down."),
        (description(expect={"at": 0, "tolerance": 1}), "has tolerance = 1, which should be a relative error below 1"),
        (description(expect=[{"task": "sum"}]), "expect has task = 'sum'. Use one of"),
    ],
)
def test_the_lab_and_an_editor_refuse_the_same_description(editor, content, said):
    with pytest.raises(lab.LabError, match=re.escape(said)):
        lab.Description.from_dict(content)
    with pytest.raises(fastjsonschema.JsonSchemaValueException):
        editor["launch"](content)


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("point = 3", "The top level has no field 'point'"),
        ("points = -1", "has points = -1, which should be a number between 0 and"),
        ("points = nan", "has points = nan, which should be a number between 0 and"),
        ('ban = ["loops"]', "has ban = ['loops'], which should be a list of some of collectives"),
        ("choices = { SIZE = [] }", "which should be like BLOCK_SIZE = [64, 128, 256]"),
        ("large_runs = [3]", "has large_runs = [3], which should be like [{ n = 5 }, { n = 100 }]"),
    ],
)
def test_a_slip_in_an_exercise_is_named(line, said):
    with pytest.raises(lab.LabError, match=re.escape(said)):
        read_settings(EXERCISE + line)


def test_formulas_are_checked_by_their_values_and_python_may_give_tuples(editor):
    content = description({"shape": ["{n - 1}"]}, sizes={"n": 9}) | {"$schema": "launch.json"}
    editor["launch"](content)
    assert lab.Description.from_dict(content).buffers[0].size == 8
    with pytest.raises(lab.LabError, match=r"has shape = \[-1\]"):
        lab.Description.from_dict(content | {"sizes": {"n": 0}})
    assert lab.Description.from_dict(description({"shape": (np.int64(2), 4), "layout": None})).buffers[0].size == 8


if __name__ == "__main__":
    for name, schema in SCHEMAS.items():
        (FOLDER / f"{name}.json").write_text(json.dumps(schema, separators=(",", ":")) + "\n", "utf-8")
