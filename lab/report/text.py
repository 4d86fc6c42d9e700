"""A message is a template and typed arguments. It is worded for its reader at the edge, and never edited afterwards.

    say("<work-item> {item} writes {cell}", item=3, cell="group[0]")

`<...>` is a term of the vocabulary or an option, such as `<--task total>`, and `{...}` is an argument. Only the
template is parsed, so a user's name, which is always an argument, stays as it is.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cache
from numbers import Number
from typing import Any, Protocol

from lab.errors import LabError
from lab.plan import Language
from lab.report.form import FIELDS, TASKS
from lab.report.vocabulary import word

TERM = re.compile(r"<(?:--([\w-]+)(?: ([^<>{}]+))?|([A-Za-z][^<>{}]*))>")


@dataclass(frozen=True)
class Voice:
    """Who reads a message."""

    language: Language = "opencl"
    in_page: bool = False
    """The page has fields where the command line has options, and it has no files."""


_USUAL = Voice()


class Phrase(Protocol):
    def worded(self, voice: Voice) -> str: ...


class Text(str):
    """A string that keeps the data it was made from, so that it can be worded for another reader.

    `+`, `join` and `say` keep the data. An f-string and the methods of `str` give only the present words.
    """

    phrase: Phrase
    voice: Voice

    def __new__(cls, phrase: Phrase, voice: Voice = _USUAL) -> Text:
        text = super().__new__(cls, phrase.worded(voice))
        text.phrase, text.voice = phrase, voice
        return text

    def __add__(self, other: str) -> str:
        return join("", [self, other]) if isinstance(other, str) else NotImplemented

    def __radd__(self, other: str) -> str:
        return join("", [other, self]) if isinstance(other, str) else NotImplemented

    def __reduce__(self) -> tuple[Any, ...]:
        return Text, (self.phrase, self.voice)


def say(template: str, /, **arguments: object) -> str:
    """The template is always a literal. An argument is a number, a user's name or another text."""
    kept = {name: value if isinstance(value, str | Number) else str(value) for name, value in arguments.items()}
    return Text(Sentence(template, kept), _voice_of(kept.values()))


def term(name: str) -> str:
    """A term that is chosen at run time, such as `term(f"{space} memory")`."""
    return Text(Term(name))


def join(separator: str, parts: Iterable[str]) -> str:
    parts = tuple(parts)
    return Text(Joined(separator, parts), _voice_of(parts))


def either(usual: str, *, cuda: str | None = None, page: str | None = None) -> str:
    """For advice that differs in more than a word."""
    return Text(Either(usual, cuda, page))


def option(name: str, value: object = None) -> str:
    """An option of `lab check`, such as `--group-size 64`."""
    return Text(Option(name, None if value is None else str(value)))


def capitalised(text: str) -> str:
    return Text(Capitalised(text), _voice_of([text]))


def worded(text: str, voice: Voice | Language) -> str:
    """The same message for this reader. A plain string stays as it is."""
    text = text if isinstance(text, Text) else Text(Joined("", (text,)))
    return Text(text.phrase, voice if isinstance(voice, Voice) else replace(text.voice, language=voice))


@contextmanager
def errors_in(language: Language) -> Iterator[None]:
    """Words the errors that pass through it, for a kernel in this language."""
    try:
        yield
    except LabError as error:
        if len(error.args) == 1:
            error.args = (worded(error.text, language),)
        raise


def mentions(message: object, part: str) -> bool:
    """Whether this is one of the arguments that a message was made from, at any depth."""
    if isinstance(message, str) and worded(message, _USUAL) == worded(part, _USUAL):
        return True
    match getattr(message, "phrase", None):
        case Sentence(arguments=arguments):
            return any(mentions(argument, part) for argument in arguments.values())
        case Joined(parts=parts):
            return any(mentions(own, part) for own in parts)
    return False


def plain(text: str) -> str:
    """Only the words, for a file."""
    return str(text)


@dataclass(frozen=True)
class Sentence:
    template: str
    arguments: Mapping[str, object]

    def worded(self, voice: Voice) -> str:
        arguments = {name: _words(value, voice) for name, value in self.arguments.items()}
        return _with_terms(self.template, voice).format_map(arguments)


@dataclass(frozen=True)
class Term:
    name: str

    def worded(self, voice: Voice) -> str:
        return word(self.name, voice.language)


@dataclass(frozen=True)
class Joined:
    separator: str
    parts: tuple[str, ...]

    def worded(self, voice: Voice) -> str:
        return self.separator.join(_words(part, voice) for part in self.parts)


@dataclass(frozen=True)
class Either:
    usual: str
    cuda: str | None
    page: str | None

    def worded(self, voice: Voice) -> str:
        chosen = self.usual
        if voice.in_page and self.page is not None:
            chosen = self.page
        elif voice.language == "cuda" and self.cuda is not None:
            chosen = self.cuda
        return str(_words(chosen, voice))


@dataclass(frozen=True)
class Option:
    name: str
    value: str | None

    def worded(self, voice: Voice) -> str:
        field = f"the field “{_with_terms(FIELDS[self.name], voice)}”"
        if self.value is None:
            return field if voice.in_page else f"--{self.name}"
        shown = _with_terms(TASKS[self.value], voice) if self.name == "task" else self.value
        return f"“{shown}” in {field}" if voice.in_page else f"--{self.name} {self.value}"


@dataclass(frozen=True)
class Capitalised:
    text: str

    def worded(self, voice: Voice) -> str:
        words = str(_words(self.text, voice))
        return words[:1].upper() + words[1:]


@cache
def _with_terms(template: str, voice: Voice) -> str:
    def spelled(found: re.Match[str]) -> str:
        name, value, term = found.groups()
        return word(term, voice.language) if term else Option(name, value).worded(voice)

    return TERM.sub(spelled, template)


def _words(argument: object, voice: Voice) -> Any:
    return argument.phrase.worded(voice) if isinstance(argument, Text) else argument


def _voice_of(parts: Iterable[object]) -> Voice:
    """What is added to a message that is already worded is for the same reader."""
    return next((part.voice for part in parts if isinstance(part, Text) and part.voice != _USUAL), _USUAL)
