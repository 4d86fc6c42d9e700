"""The gallery as a quiz: a mistake in the visitor's language, and all that is true to say about it."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cache
from pathlib import PurePosixPath

from lab.errors import LabError
from lab.lessons.gallery import Mistake, mistakes
from lab.lessons.own_kernel import OwnKernel
from lab.plan import Language, Source
from lab.report import Voice, say
from lab.runs.verdict import Verdict
from lab.translation import to_cuda
from lab.translation.prose import prose_in_cuda

GUESSES = {
    "barrier-divergence": say("Some <work-items> miss a barrier"),
    "step-limit": "A loop never ends",
    "out-of-bounds": "It reaches past the end of an array",
    "misaligned": "It uses an address that is not aligned",
    "shuffle-inactive-lane": "A shuffle reads a lane that is not there",
    "race": say("Two <work-items> race for a cell"),
    "uninitialised-read": "It uses memory that nobody wrote",
    "unwritten-output": "It leaves outputs unwritten",
    "missed-input": "It leaves inputs out",
    "repeated-input": "It counts inputs twice",
    "wrong-identity": "It starts from, or pads with, the wrong value",
    "wrong-value": "Its values go wrong in some other way",
}
"""By the kind of finding, where there is one for it."""


@dataclass(frozen=True)
class Question:
    mistake: Mistake
    verdict: Verdict
    """On its broken kernel."""

    @property
    def answers(self) -> list[str]:
        """One fault can be described in several ways: by its cause, and by what it does. The best comes first."""
        findings = self.verdict.findings
        found = [finding.kind for finding in findings]
        found += ["missed-input" for finding in findings if finding.missed]
        found += ["repeated-input" for finding in findings if finding.repeated]
        return [key for key in dict.fromkeys([*self.mistake.answers, *self.mistake.kinds, *found]) if key in GUESSES]


def in_order() -> list[Mistake]:
    return sorted(mistakes(), key=lambda mistake: mistake.number)


@cache
def question(mistake: Mistake, language: Language) -> Question:
    """A mistake in OpenCL is asked in CUDA if its translation makes the same mistake, and its repair still passes."""
    if language == "cuda" and mistake.kernel.source.language != "cuda":
        kernel, repair = _in_cuda(mistake.kernel), _in_cuda(mistake.repair)
        try:
            asked = _checked(replace(mistake, kernel=kernel, repair=repair, why=prose_in_cuda(mistake.why)))
            kinds = [finding.kind for finding in asked.verdict.findings[:1]]
            if set(kinds) & set(mistake.kinds) and repair.check().status == "pass":
                return asked
        except LabError:  # Its launch has arguments that CUDA lacks.
            pass
    return _checked(mistake)


def _checked(mistake: Mistake) -> Question:
    voice = Voice(mistake.kernel.source.language, in_page=True)
    return Question(mistake, mistake.kernel.check().without_trace().worded(voice))


def _in_cuda(kernel: OwnKernel) -> OwnKernel:
    name = str(PurePosixPath(kernel.source.name).with_suffix(".cu"))
    return replace(kernel, source=Source(name, to_cuda(kernel.source.text)))
