"""Finds what a CUDA programmer should never read. It does not use the vocabulary, so it shows what that lacks."""

import re

_WORDS = re.compile(
    r"work-item|work-group|sub-group|(?<![\w\"-])groups?(?![\w\"-])|\b(?:local|private) (?:memory|array|id)\b"
    r"|private variable|global id|CLK_\w+|\bget_\w+\(|\batomic_\w+|memory_scope\w+|mem_fence|\bbarrier\(|vload",
    re.IGNORECASE,
)


def opencl_words(text):
    return _WORDS.findall(text)
