"""A message keeps its data, and is worded from that for each reader."""

import ast
import json
import pickle
import re
from pathlib import Path
from string import Formatter

import numpy as np
import pytest

import lab
from lab.analysis.findings import Finding, listing, plural
from lab.errors import LabError
from lab.report import Voice, capitalised, either, join, mentions, option, say, term, worded
from lab.report.text import TERM
from lab.report.vocabulary import IN_CUDA
from tests.report.opencl_words import opencl_words

LAB = Path(lab.__file__).parent
PAGE = Voice("cuda", in_page=True)
TREES = {path.relative_to(LAB).as_posix(): ast.parse(path.read_text("utf-8")) for path in LAB.rglob("*.py")}


def test_one_message_has_three_readers():
    message = say("<Work-items> {first:,} and up miss <barrier(CLK_LOCAL_MEM_FENCE)>. Give <--groups 2>.", first=1024)
    assert message == "Work-items 1,024 and up miss barrier(CLK_LOCAL_MEM_FENCE). Give --groups 2."
    assert worded(message, "cuda") == "Threads 1,024 and up miss __syncthreads(). Give --groups 2."
    assert worded(message, PAGE) == "Threads 1,024 and up miss __syncthreads(). Give “2” in the field “Blocks”."
    assert worded(worded(message, PAGE), Voice()) == message


@pytest.mark.parametrize("name", [*IN_CUDA, "<group>", "{group}", "--groups 2", "<--n>", "{0}", "with -D"])
def test_an_argument_is_never_changed(name):
    message = name + say(" <group> {name} ", name=name) + join("", [name])
    assert worded(say("{message}", message=message), PAGE) == f"{name} block {name} {name}"


def test_lists_plurals_and_capitals_keep_the_data():
    message = capitalised(listing([term("local memory"), plural(2, say("<sub-group>")), "group"], last="or"))
    assert message == "Local memory, 2 sub-groups or group"
    assert worded(message, "cuda") == "Shared memory, 2 warps or group"


def test_what_is_added_to_a_worded_message_is_for_the_same_reader():
    message = worded(say("<group> 1"), PAGE) + say(" and <group> 2: ") + option("n")
    assert message == "block 1 and block 2: the field “Size”"


def test_advice_may_differ_in_more_than_a_word():
    advice = either("usual", cuda=say("a <group>"), page="press it")
    assert [worded(advice, voice) for voice in (Voice(), Voice("cuda"), PAGE)] == ["usual", "a block", "press it"]


def test_a_finding_and_an_error_pickle_with_their_data():
    message = say("<group> {group} gives {value!s}", group=np.int32(3), value=np.float32(0.1))
    finding, error = pickle.loads(pickle.dumps((Finding("race", 7, message), LabError(message))))
    assert finding.message.phrase.arguments == {"group": 3, "value": np.float32(0.1)}
    assert str(finding.worded("cuda")) == "race, line 7: block 3 gives 0.1"
    assert worded(error.text, "cuda") == "block 3 gives 0.1"
    assert json.loads(json.dumps(finding.as_json()))["message"] == "group 3 gives 0.1"


def test_a_message_knows_its_arguments_whatever_its_words():
    data = say("<groups> of ones")
    message = worded(say("on {data}, it fails.", data=data) + " Try zeros.", "cuda")
    assert mentions(message, data)
    assert not mentions(message, "zeros")


def test_a_misspelt_term_fails_in_opencl_too():
    with pytest.raises(KeyError, match="workitem"):
        say("<workitem> 3")


def calls(tree, *names):
    return [node for node in ast.walk(tree) if isinstance(node, ast.Call) and getattr(node.func, "id", "") in names]


def test_every_template_fits_its_arguments_and_the_vocabulary():
    """Even that of a message which no other test reaches."""
    templates = [(file, call) for file, tree in TREES.items() for call in calls(tree, "say")]
    assert len(templates) > 200
    for file, call in templates:
        template, where = call.args[0], f"{file}, line {call.lineno}"
        assert not isinstance(template, ast.JoinedStr), f"{where}: a name would become part of the template"
        if isinstance(template, ast.Constant):
            fields = {field for _, field, _, _ in Formatter().parse(template.value) if field is not None}
            given = {keyword.arg for keyword in call.keywords}
            assert fields == given or None in given, where  # None stands for **arguments.
            for found in TERM.finditer(template.value):
                assert worded(say(found[0]), PAGE), where


WORDED = ("analysis/", "runs/")
"""The folders whose messages reach a verdict."""
NOT_FOR_CUDA = {
    "analysis/diagnosis/operators.py": "groups the inputs",
    "analysis/race_advice.py": "mem_fence on",
    "runs/description/launches.py": "groups",
    "runs/terms.py": "get_global_id(0)",
}
"""A verb, a note that only OpenCL gets, a key of a description, and code."""
SETTINGS = ("runs/awkward.py", "runs/settings.py", "runs/standalone.py", "runs/own_kernel.py")
"""The page's settings and downloads, which say nothing about a run."""


@pytest.mark.parametrize("file", sorted(file for file in TREES if file.startswith(WORDED) and file not in SETTINGS))
def test_no_sentence_has_opencls_words_outside_the_vocabulary(file):
    tree = TREES[file]
    exempt = [node for node in ast.walk(tree) if isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)]
    exempt += calls(tree, "term") + [call.args[0] for call in calls(tree, "either")]
    skipped = {id(part) for node in exempt for part in ast.walk(node)}
    templates = {id(call.args[0]) for call in calls(tree, "say")}
    for node in (node for node in ast.walk(tree) if id(node) not in skipped):
        if isinstance(node, ast.Constant) and isinstance(node.value, str) and " " in node.value:
            text = re.sub(r"\{.*?\}", "", TERM.sub("", node.value)) if id(node) in templates else node.value
            words = opencl_words(text.replace(NOT_FOR_CUDA.get(file, ""), ""))
            assert not words, f"line {node.lineno}: write {words} as a <term> in a template of say()"
        if isinstance(node, ast.JoinedStr):
            assert not calls(node, "who", "say"), f"line {node.lineno}: an f-string drops the data, so use say()"
