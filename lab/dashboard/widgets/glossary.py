"""Terms, explained where they appear."""

from __future__ import annotations

import re
from functools import cache
from html import escape

from lab.analysis.counts import DEFINITIONS
from lab.plan import Language, Plan
from lab.report import Text, either, say, word, worded
from lab.report.vocabulary import IN_CUDA, NOUNS
from lab.translation.prose import prose_in_cuda

TERMS = {
    "work-item": either("One thread of a kernel.", cuda="One of the many runs of a kernel's code.")
    + " All run the same code, and each knows its own index.",
    "group": say("<Work-items> that share <local memory> and can wait for one another.")
    + either(" CUDA calls it a block.", cuda=""),
    "warp": say("Neighbouring <work-items> that a GPU runs together, one instruction at a time.")
    + either(" OpenCL calls it a sub-group.", cuda=""),
    "lane": say("A <work-item>'s place in its warp."),
    "barrier": say("A line at which each <work-item> waits until its whole <group> has arrived."),
    "launch": say(
        "One start of a kernel. <Groups> cannot wait for one another, but a launch waits for the one before."
    ),
    "step": say("What the <work-items> do between two barriers or shuffles, or in one iteration of a loop."),
    "stride": "The distance between two values that are combined, or between two that a loop reads in turn.",
    "work-efficient": "It makes about as many operations as a serial loop, to within a constant factor.",
    "lockstep": "All lanes of a warp run the same instruction at the same moment.",
    "shuffle": "An instruction that hands a value from one lane of a warp to another, without memory.",
    "atomic": say("A read, change and write of one cell that no other <work-item> can come between."),
    "compare-and-swap": "An atomic write that succeeds only if the cell still holds the value that was last seen.",
    "local memory": say("Fast memory that belongs to one <group>.") + either(" CUDA calls it shared memory.", cuda=""),
    "global memory": say("The device's large, slow memory, which all <work-items> see."),
    "bank": say("One of the 32 parts of <local memory>. Lanes that want different words of one bank take turns."),
    "coalesced": "The lanes of a warp touch neighbouring addresses, so that one transaction serves them all.",
    "diverge": "The lanes of a warp take different branches, so that the warp has to run both.",
    "identity": "The value that changes nothing: 0 for a sum, infinity for a minimum.",
    "partial result": say("What one <group> or <work-item> has combined so far."),
    "depth": "The longest chain of combinations, each of which needs the one before.",
    "tile": say("The part of the input that one <group> takes."),
    "pitch": "The distance in memory from one row to the next, padding included.",
    "race": say("Two <work-items> touch one cell, at least one writes, and nothing fixes their order."),
    "inclusive": "Each result of the scan takes in its own input.",
    "exclusive": "Each result of the scan takes in only the inputs before its own.",
}


@cache
def _meanings(language: Language) -> dict[str, str]:
    return {word(name, language) if name in NOUNS else name: worded(text, language) for name, text in TERMS.items()}


def in_language(text: str, language: Language) -> str:
    """A message, or the catalogue's plain prose about a strategy, for a reader of this language. No user's text."""
    return worded(prose_in_cuda(text) if language == "cuda" and not isinstance(text, Text) else text, language)


def explained(text: str, language: Language | None = None) -> str:
    """The text as markup, in which each term shows its meaning under the pointer. A language words it first."""
    text = in_language(text, language) if language else text
    meanings = _meanings(text.voice.language if isinstance(text, Text) else "opencl")
    terms = re.compile(rf"\b({'|'.join(meanings)})(?:e?s)?\b", re.IGNORECASE)
    return terms.sub(
        lambda found: f'<abbr title="{escape(meanings[found[1].lower()])}">{found[0]}</abbr>', escape(text)
    )


def count_name(name: str, language: Language) -> str:
    title = name.replace("_", " ").capitalize()
    return word(title, language) if title in IN_CUDA else title


def count_title(name: str, language: Language) -> str:
    """As markup, with its definition under the pointer."""
    return f"<abbr title='{escape(worded(DEFINITIONS[name], language))}'>{count_name(name, language)}</abbr>"


def count_text(name: str, count: float) -> str:
    return f"{count:.0%}" if name == "lane_use" else f"{round(count, 2):,}"


def decisions(plan: Plan) -> str:
    """What the strategy decided, such as which kind of shuffle runs."""
    notes = [(name.capitalize(), text) for name, text in plan.remarks.items()]
    language = plan.language
    listed = " · ".join(f"<b>{explained(name, language)}:</b> {explained(text, language)}" for name, text in notes)
    return f"<p class='note lab-notes'>{listed}</p>" if notes else ""
