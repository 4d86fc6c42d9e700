"""Messages as data, and the one vocabulary of OpenCL and CUDA in which they are worded."""

from lab.report.text import Text, Voice, capitalised, either, join, option, plain, say, term, worded

__all__ = ["Text", "Voice", "capitalised", "either", "join", "option", "plain", "say", "term", "worded"]
