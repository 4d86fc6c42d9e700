"""A course's prose in CUDA's words: the comments of its kernels, and the Markdown of its exercises and notebooks.

Authors write those once, in OpenCL's words, so they are translated like the code beside them. No message of the lab
comes through here: those are data, in `lab/report/`.
"""

from __future__ import annotations

import re

from lab.report.vocabulary import CODE, NOUNS

_CALLS = "|".join(re.escape(code) for code in sorted(CODE, key=len, reverse=True) if "_" in code)
_CODE = re.compile(rf"\b(?:{_CALLS})(?!\w)")
# A noun is left alone where it is part of a name, an option or a piece of code.
_NOUN = re.compile(rf"(?<![\w`.-])({'|'.join(NOUNS)})(?=s?(?![\w`\[(]|-\w|\.\w))", re.IGNORECASE)


def prose_in_cuda(text: str) -> str:
    return _NOUN.sub(_noun, _CODE.sub(lambda found: CODE[found[0]], text))


def _noun(found: re.Match[str]) -> str:
    written, noun = found[1], NOUNS[found[1].lower()]
    if written.isupper():  # It is a macro.
        return written
    return noun.capitalize() if written[0].isupper() else noun
