"""Messages as data, and the one vocabulary of OpenCL and CUDA in which they are worded."""

from lab.report.text import (
    Text,
    Voice,
    capitalised,
    either,
    errors_in,
    join,
    mentions,
    option,
    plain,
    say,
    term,
    worded,
)
from lab.report.vocabulary import word

__all__ = [
    "Text",
    "Voice",
    "capitalised",
    "either",
    "errors_in",
    "join",
    "mentions",
    "option",
    "plain",
    "say",
    "term",
    "word",
    "worded",
]
