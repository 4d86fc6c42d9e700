"""The files in which Gradescope says whose work a submission is."""

from __future__ import annotations

import json
from pathlib import Path

import yaml

from lab import limits
from lab.classroom.archives import Entry
from lab.classroom.students import GRADESCOPE, Student
from lab.errors import LabError

METADATA = "submission_metadata.yml"
_AUTOGRADER_METADATA = "submission_metadata.json"


def submitters(metadata: Entry) -> dict[str, list[Student]]:
    """For each folder of an export, the student or the members of the group."""
    try:
        content = yaml.load(metadata.read(limits.SUBMISSION_BYTES), getattr(yaml, "CBaseLoader", yaml.BaseLoader))
        return {
            folder: [
                Student(person[":name"].strip(), GRADESCOPE, person.get(":sid", ""), person.get(":email", ""))
                for person in about[":submitters"]
            ]
            for folder, about in content.items()
        }
    except (yaml.YAMLError, AttributeError, KeyError, TypeError):
        raise LabError(f"has a {METADATA} that does not name each submitter. Export it again, or remove it.") from None


def autograded_student(submission: Path) -> Student:
    """The autograder names the submitters in a file beside their work. Of a group, this is the first."""
    path = submission.absolute().with_name(_AUTOGRADER_METADATA)
    try:
        user = json.loads(path.read_bytes())["users"][0]
        return Student(user["name"].strip(), GRADESCOPE, str(user.get("sid") or ""), user.get("email") or "")
    except (OSError, ValueError, LookupError, TypeError, AttributeError):
        raise LabError(f"{path} is missing or names no user. --personal needs it to tell whose work this is.") from None
