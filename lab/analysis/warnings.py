"""The compiler's warnings, as notes."""

from __future__ import annotations

from lab.analysis.findings import listing
from lab.report import say
from lab.simulator import Recording


def compiler_notes(run: Recording) -> list[str]:
    """One note for each warning, however many lines have it. A macro repeats its fault wherever it is used."""
    lines: dict[tuple[str, str, str], set[int]] = {}
    for launch, record in zip(run.plan.launches, run.launches, strict=False):
        for site, message, advice, _ in record.warnings:
            header = "" if site.file == launch.source.name else f" of {site.file}"
            lines.setdefault((header, message, advice), set()).add(site.line)
    return [
        say(
            "On line{s} {lines}{header}, the compiler warns: {message}. {advice}",
            s="s" if len(found) > 1 else "",
            lines=listing(sorted(found)),
            header=header,
            message=message,
            advice=advice,
        )
        for (header, message, advice), found in lines.items()
    ]
