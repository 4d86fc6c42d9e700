"""Results as text: tables that read well in a terminal and paste into Markdown."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence

from lab.tables import text_table
from lab.timing.results import NUMPY, Measurement, Results, Setup, Target

SCOPE = (
    "Hazards: a device cannot show them, so your own kernel is also run on the simulator, and its remarks name any. "
    "Coverage: each result is judged on the one input that was timed."
)


def duration(seconds: float) -> str:
    unit, scale = next(pair for pair in (("s", 1), ("ms", 1e-3), ("µs", 1e-6)) if seconds >= pair[1] or pair[0] == "µs")
    value = seconds / scale
    return f"{value:.0f} {unit}" if value >= 100 else f"{value:.3g} {unit}"


def rate(gigabytes_per_second: float) -> str:
    return f"{gigabytes_per_second:.3g}" if gigabytes_per_second < 100 else f"{gigabytes_per_second:.0f}"


def count(number: int) -> str:
    """Large powers of two as such."""
    return f"2^{number.bit_length() - 1}" if number >= 1024 and number.bit_count() == 1 else f"{number:,}"


def markdown_table(rows: Sequence[Mapping[str, str]]) -> str:
    return text_table(rows[0], (row.values() for row in rows))


def setup_text(setup: Setup) -> str:
    place = "The simulator" if setup.kind == "simulator" else setup
    return f"{place}\n{setup.system}, {', '.join(setup.versions)}, {setup.date}"


def remarks(row: Measurement) -> str:
    by_host = "by the host's clock, since the events disagree" if row.clock == "host" and row.strategy != NUMPY else ""
    found = (["helped by the cache"] if row.in_cache else []) + [by_host, row.note]
    return "; ".join(filter(None, found))


def measurement_row(row: Measurement) -> dict[str, str]:
    on_device = row.group_size is not None
    return {
        "Strategy": row.strategy,
        "Size": count(row.size),
        "Group": str(row.group_size or ""),
        "Median": duration(row.time.median),
        "Spread": f"±{row.time.spread / 2:.0%}",
        "GB/s": rate(row.gigabytes_per_second),
        "Compile": duration(row.compile_seconds) if on_device else "",
        "Transfer": duration(row.transfer_seconds) if on_device else "",
        "Result": row.check,
        "Remarks": remarks(row),
    }


def target_row(target: Target) -> dict[str, str]:
    return {
        "Work": target.work,
        "Measure": target.measure,
        "Figure": "" if target.figure is None else f"{target.figure:.3g} {target.unit}".strip(),
        "Target": f"{target.relation} {target.goal:g} {target.unit}".strip(),
        "Outcome": target.outcome,
        "From": target.detail,
    }


def results_text(results: Results) -> str:
    return "\n\n".join(_paragraphs(results))


def _paragraphs(results: Results) -> Iterable[str]:
    yield setup_text(results.setup)
    if roof := results.roof:
        yield f"Memory, measured on {roof.bytes >> 20} MiB: {roof.read:.1f} GB/s read, {roof.copy:.1f} GB/s copied."
    for problem in dict.fromkeys(row.problem for row in results.measurements):
        yield f"{problem}:"
        yield markdown_table([measurement_row(row) for row in results.measurements if row.problem == problem])
    if results.measurements:
        yield SCOPE
    if results.skipped:
        yield "\n".join(["Left out:", *(f"- {reason}" for reason in results.skipped)])
    if results.targets:
        yield markdown_table([target_row(target) for target in results.targets])
