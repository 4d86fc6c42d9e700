"""Estimates as pictures. Bars are hatched and times carry a ≈, so that none is taken for a measurement."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping, Sequence
from html import escape

from lab.tables import html_table
from lab.timing.estimates import CAUSES, Estimate
from lab.timing.estimates.result import duration
from lab.views import style

COLOURS = {
    "bandwidth": style.BLUE,
    "uncoalesced access": style.PURPLE,
    "memory latency": style.SKY,
    "instructions": style.WIRE,
    "division": style.ORANGE,
    "divergence": style.YELLOW,
    "barriers": style.WAITING,
    "local memory": style.GREEN,
    "bank conflicts": style.VERMILION,
    "atomics": style.SERIES[-1],
    "launches": style.INK,
}
_HATCH = "repeating-linear-gradient(135deg, transparent 0 5px, #ffffff80 5px 7px)"
_SMALLEST_SHARE, _MOST_LINES = 0.02, 4


def about(seconds: float) -> str:
    return f"≈ {duration(seconds)}".replace(" ", "&nbsp;")


def _patch(cause: str, width: str, hover: str = "", height: int = 16) -> str:
    look = f"display:inline-block;vertical-align:middle;height:{height}px;width:{width}"
    return f"<span title='{escape(hover)}' style='{look};background:{_HATCH},{COLOURS[cause]}'></span>"


def bar(estimate: Estimate, longest: float, height: int = 16) -> str:
    """The time, split into its causes. `longest` seconds fill the width."""
    parts = (
        _patch(
            cause,
            f"{99.9 * seconds / longest:.3f}%",
            f"{estimate.name_of(cause)}: about {duration(seconds)}, by estimate",
            height,
        )
        for cause in CAUSES
        if (seconds := estimate.causes.get(cause))
    )
    return (
        f"<div role='img' aria-label='{escape(estimate.explanation[0])}' style='min-width:150px'>{''.join(parts)}</div>"
    )


def legend(estimates: Sequence[Estimate]) -> str:
    """Of the causes that matter. For a single estimate it gives their shares."""
    keys, first = [], estimates[0]
    for cause, meaning in CAUSES.items():
        if (share := max(own.causes.get(cause, 0) / own.seconds for own in estimates)) >= _SMALLEST_SHARE:
            name = f"<abbr title='{escape(first.worded(meaning))}'>{first.name_of(cause)}</abbr>" + (
                f" {share:.0%}" if len(estimates) == 1 else ""
            )
            keys.append(f"<span style='white-space:nowrap;margin-right:10px'>{_patch(cause, '16px')} {name}</span>")
    return f"<p style='font-size:13px'>{' '.join(keys)}</p>"


def change(estimate: Estimate, before: Estimate) -> str:
    """What explains the gain over another estimate, or the loss, in a few words."""
    if not (causes := " and ".join(map(estimate.name_of, estimate.reasons(before)))):
        return f"no gain: still bound by {estimate.name_of(estimate.bound)}"
    return f"{'less' if estimate.seconds < before.seconds else 'more'} time for {causes}"


def bar_table(estimates: Mapping[str, Estimate], beside: Mapping[str, Sequence[str]] | None = None) -> str:
    """One row each, with its gain over the row before. `beside` has further columns, as markup."""
    listed, more = list(estimates.values()), beside or {}
    longest = max(estimate.seconds for estimate in listed)
    rows = [
        [
            f"<code>{escape(label)}</code>",
            bar(estimate, longest),
            about(estimate.seconds) + ("&nbsp;(doubtful)" if not estimate.is_sound else ""),
            f"{listed[k - 1].seconds / estimate.seconds:,.2f}×" if k else "",
            change(estimate, listed[k - 1]) if k else "",
            estimate.name_of(estimate.bound),
            *(column[k] for column in more.values()),
        ]
        for k, (label, estimate) in enumerate(estimates.items())
    ]
    title = f"<div style='width:max(15vw,150px)'>Estimated on the {escape(listed[0].gpu.name)}</div>"
    head = ["", title, "Estimate", "Gain", "Because of", "Bound by", *more]
    return _table(head, rows) + legend(listed)


def _table(head: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """On a narrow screen it scrolls, with the keyboard too."""
    table = html_table(head, rows, "style='font-size:13px'", ["left"] * len(head))
    return f"<div style='overflow-x:auto' tabindex='0'>{table}</div>"


def lines_table(estimate: Estimate) -> str:
    """The lines that cost most."""
    rows = []
    for (file, line), seconds in list(estimate.lines.items())[:_MOST_LINES]:
        cause = next(cost.cause for cost in estimate.costs if (cost.file, cost.line) == (file, line))
        code = f"<code style='white-space:normal'>{escape(estimate.code.get((file, line), '')[:160])}</code>"
        rows.append(
            [
                escape(estimate.place(file, line)).replace(" ", "&nbsp;", 1),
                code,
                f"{seconds / estimate.seconds:.0%}",
                estimate.name_of(cause),
            ]
        )
    return _table(["", "The lines that cost most", "Share", "Mostly"], rows)


def roofline(estimate: Estimate) -> str:
    """Operations on the data against bytes moved, under what the GPU's bandwidth and lanes allow."""
    gpu, operations = estimate.gpu, sum(launch.operations for launch in estimate.launches)
    if not (operations and estimate.bytes_per_second):
        return ""
    bandwidth, peak = gpu.gigabytes_per_second, gpu.multiprocessors * gpu.lanes * gpu.megahertz / 1000
    speed = operations / estimate.seconds / 1e9
    intensity = speed * 1e9 / estimate.bytes_per_second
    across = _decades(intensity, 0.1, peak / bandwidth * 2)
    up = _decades(speed, 10.0 ** across[0] * bandwidth, peak * 1.5)

    def at(x: float, y: float) -> tuple[float, float]:
        right = (math.log10(x) - across[0]) / (len(across) - 1)
        return round(62 + 270 * right, 1), round(165 - 135 * (math.log10(y) - up[0]) / (len(up) - 1), 1)

    left, right, bottom = 10.0 ** across[0], 10.0 ** across[-1], 10.0 ** up[0]
    roof = [at(left, left * bandwidth), at(peak / bandwidth, peak), at(right, peak)]
    share, (x, y) = speed / min(peak, intensity * bandwidth), at(intensity, speed)
    shown = f"{share:.0%}" if share >= 0.01 else "under 1%"
    parts = [
        _text(175, 14, f"By estimate it reaches {shown} of the roofline", "middle", "font-weight='600' font-size='13'"),
        _path([(62, 25), (62, 165), (332, 165)], f"stroke='{style.WIRE}'"),
        _path(roof, f"stroke='{style.INK}' stroke-width='2'"),
        _text(roof[1][0], roof[1][1] + 24, f"{bandwidth:,g} GB/s", "start"),
        *(_text(at(10.0**k, bottom)[0], 179, f"{10.0**k:,g}", "middle") for k in across),
        *(_text(58, at(left, 10.0**k)[1] + 4, f"{10.0**k:,g}", "end") for k in up[:: len(up) // 7 + 1]),
        _text(197, 195, "Operations on the data for each byte (log)", "middle"),
        _text(-97, 11, "10⁹ operations/s (log)", "middle", "transform='rotate(-90)'"),
        f"<circle cx='{x}' cy='{y}' r='6' fill='white' stroke='{style.VERMILION}' stroke-width='3' "
        f"stroke-dasharray='3 2'><title>Estimate: {intensity:.3g} operations a byte, {speed:.3g} × 10⁹ a second</title>"
        "</circle>",
        _text(x + 10, y + 8, "estimate", "start"),
    ]
    look = f"width='350' height='200' font-size='11' style='background:{style.PAPER}'"
    return f"<svg role='img' aria-label='Roofline' {look}>{''.join(parts)}</svg>"


def _decades(*values: float) -> range:
    return range(math.floor(math.log10(min(values) / 1.5)), math.ceil(math.log10(max(values))) + 1)


def _text(x: float, y: float, text: str, anchor: str, more: str = "") -> str:
    return f"<text x='{x}' y='{y}' text-anchor='{anchor}' fill='{style.INK}' {more}>{text}</text>"


def _path(points: Iterable[tuple[float, float]], look: str) -> str:
    return f"<polyline fill='none' points='{' '.join(f'{x},{y}' for x, y in points)}' {look}/>"


def warnings(estimates: Iterable[Estimate]) -> str:
    found = dict.fromkeys(warning for estimate in estimates for warning in estimate.warnings)
    look = f"border-left:4px solid {style.DOUBTFUL};padding:2px 8px"
    return "".join(f"<p style='{look}'>{escape(warning)}</p>" for warning in found)


def details(estimate: Estimate) -> str:
    """All about one estimate."""
    bound, *more = map(escape, estimate.explanation)
    words = f"<p>{escape(estimate.headline)} <b>{bound}</b> {' '.join(more)}</p>{warnings([estimate])}"
    split = bar(estimate, estimate.seconds, 24) + legend([estimate]) + lines_table(estimate)
    columns = (
        f"<div style='flex:1 1 420px;min-width:0'>{split}<p>{escape(estimate.usage)}</p></div>{roofline(estimate)}"
    )
    return f"{words}<div style='display:flex;flex-wrap:wrap;gap:4px 24px'>{columns}</div>"
