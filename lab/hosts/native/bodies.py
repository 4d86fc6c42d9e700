"""Hides a file's device code from the build of its host, so that a kernel which is never launched cannot stop it."""

from __future__ import annotations

import re

from lab.compiler.cuda.outline import closing

_TOKEN = re.compile(
    r"""(?P<skipped>//.*|/\*[\s\S]*?\*/|^[ \t]*\#(?:\\\n|.)*) | "(?:\\.|[^"\\\n])*" | '(?:\\.|[^'\\\n])' | \w+ | \S""",
    re.VERBOSE | re.MULTILINE,
)
_SEEN_BY_THE_HOST = {"__host__", "constexpr", "auto", "=", "]"}
"""A function with one of these before its parameters keeps its body."""


def without_device_bodies(text: str) -> str:
    """Every line and every directive stays where it is."""
    tokens = [token for token in _TOKEN.finditer(text) if not token["skipped"]]
    words, letters, start, position = [token[0] for token in tokens], list(text), 0, 0
    while position < len(words):
        if words[position] == "{" and "(" in (head := words[start:position]):
            before = set(head[: head.index("(")])
            if "__global__" in head or ("__device__" in before and not before & _SEEN_BY_THE_HOST):
                end = closing(words, position)
                for token in tokens[position + 1 : end]:
                    letters[token.start() : token.end()] = " " * len(token[0])
                position = end
        start = position + 1 if words[position] in (";", "{", "}") else start
        position += 1
    return "".join(letters)
