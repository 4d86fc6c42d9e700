"""What Canvas, Moodle and browsers do to the name of a file, and how to undo it."""

from __future__ import annotations

import re
import sys

_CANVAS_END = r"(?:(?P<upload>\d+)_(?P<file>.+)|(?:text|link)\.html)"
_CANVAS_NAMES = (
    re.compile(rf"(?P<late>LATE_)?(?P<name>(?P<id>anon_[A-Za-z0-9]{{5}}))_{_CANVAS_END}"),
    # The number in a name such as team_1 is told from the user's by the two numbers that follow it.
    re.compile(rf"(?P<name>.*?(?:_\d\d?(?=_\d+_\d{{3,}}_))?)(?P<late>_LATE|_late)?_(?P<id>\d+)_{_CANVAS_END}"),
)
_MOODLE_NAME = re.compile(r"(?P<name>.+?)(?:_(?P<id>\d+))?_assignsubmission_[a-z]+(?:_(?P<file>.*))?")
_DATE = re.compile(r"_(?:(?:19|20)\d\d_\d\d?_\d\d?|\d\d?_\d\d?_(?:19|20)\d\d)(?!\d)")
_UUID = r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"
ATTEMPT = re.compile(rf"(?:[-_ ]?\((\d{{1,9}})\)|-({_UUID})|-(\d{{1,9}}))(?=(?:\.[a-z][a-z0-9]*)*$)", re.IGNORECASE)
"""What Canvas or a browser adds to a name that has been used before."""
_ATTEMPT_FOLDER = re.compile(r"(attempt|submission|version)[-_ ]?(\d{1,9})", re.IGNORECASE)


def _shaped_like_canvas(name: str) -> re.Match[str] | None:
    return next(filter(None, (pattern.fullmatch(name) for pattern in _CANVAS_NAMES)), None)


def canvas_name(name: str) -> re.Match[str] | None:
    """The parts of a name that Canvas could have made. Its numbers start with no zero, and are no date."""
    if not (found := _shaped_like_canvas(name)) or "0" in (found["id"][0], (found["upload"] or " ")[0]):
        return None
    date = _DATE.search(name)
    return None if date and date.start() < found.end("id") else found


def moodle_name(name: str) -> re.Match[str] | None:
    """Its number is a participant's or a group's. The name alone does not tell which."""
    return _MOODLE_NAME.fullmatch(name)


def as_moodle_writes(name: str) -> str:
    """A participant's or a group's name as it stands in the name of a folder."""
    return re.sub(r"""[\x00-\x1f&<>"`|':\\/]|\.\.+""", "", name).replace("_", " ")


def own_name(name: str) -> tuple[str, int]:
    """A file's name as its student gave it, and Canvas's number of the upload or else 0."""
    if moodle := moodle_name(name):
        return moodle["file"] or "", 0
    if (canvas := _shaped_like_canvas(name)) and canvas["file"]:
        return canvas["file"], int(canvas["upload"])
    return name, 0


def plain_name(name: str) -> str:
    """Undoes what typing, browsers and Notepad do to a name, as in `Dot_Product (1).cl.txt`."""
    name = re.sub(r" ?\(\d+\)(?=\.)", "", name.casefold())
    return re.sub("[ _]", "-", re.sub(r"(\.cl|\.cu|\.txt)\.(txt|cl|cu)$", r"\1", name))


def attempt_of(name: str) -> tuple[str, int]:
    """`work (2).zip` is attempt 2 at `work.zip`. Canvas turns to a UUID once it has used up its numbers."""
    if folder := _ATTEMPT_FOLDER.fullmatch(name):
        return folder[1], int(folder[2])
    if not (found := ATTEMPT.search(name)):
        return name, 0
    earlier, number = attempt_of(name[: found.start()] + name[found.end() :]) if len(name) < 256 else (name, 0)
    return earlier, sys.maxsize if found[2] else number + int(found[1] or found[3])
