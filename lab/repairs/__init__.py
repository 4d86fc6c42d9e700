"""Advice that has been tried: a change is made to a copy, and is shown only if the copy passes the same check.

`rules/` proposes changes from a finding and the kernel's text, and `trials.py` tries them. It compiles a user's
source, so call it in a worker.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace

from lab.analysis.findings import Change, Finding, Repair
from lab.hosts.description import Description
from lab.plan import Source
from lab.repairs.described import rewritten
from lab.repairs.trials import Copy, Trials, with_text
from lab.report import join, worded
from lab.runs.case import Case, Job
from lab.runs.search import Search
from lab.runs.trace import Trace
from lab.sandbox import seconds_left


def with_repair(trace: Trace, source: Source, job: Job, search: Search, seconds: float) -> Trace:
    """The failed run of `search` over `job`. Its first finding gets a repair, if one is found in so many seconds."""
    seconds = min(seconds, seconds_left() / 2)  # A worker that runs out of time loses the finding too.
    if trace.findings and seconds and (found := Trials(trace, source, job, search, seconds).first_to_pass()):
        copy = found.copy
        summary = worded(join(", and ", dict.fromkeys(copy.summaries)), source.language)
        repair = Repair(summary, tuple(_changes(source, job, copy)), found.is_result_checked, found.is_whole_check)
        trace.findings[0] = replace(trace.findings[0], repair=repair)
    return trace


def for_one_run(trace: Trace, source: Source, seconds: float) -> Finding:
    """The same for a run that is no part of a check: its first finding, tried on its own launches."""
    job = _SameCase(trace.case, source.text)
    return with_repair(trace, source, job, Search(trace.recording.schedule), seconds).findings[0]


@dataclass(frozen=True)
class _SameCase:
    case: Case
    text: str

    def cases(self, source: Source) -> list[Case]:
        return [with_text(self.case, self.text, source.text)]


def _changes(source: Source, job: Job, copy: Copy) -> Iterator[Change]:
    if copy.source.text != source.text:
        yield Change(source.name, source.text, copy.source.text)
    if isinstance(job, Description) and isinstance(copy.job, Description) and (text := rewritten(job, copy.job)):
        yield Change(job.name, job.text or "", text, is_description=True)
