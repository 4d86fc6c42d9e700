"""An estimate, and the sentences that explain it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from pkgutil import resolve_name
from typing import Any, NamedTuple

from lab.analysis.findings import Finding
from lab.files.spreadsheet import csv_text
from lab.gpus import Gpu
from lab.plan import Language
from lab.report import either, say, term, worded

CAUSES = {
    "bandwidth": "Moving the bytes that the kernel needs between global memory and the chip.",
    "uncoalesced access": "Transactions beyond those that the same bytes would take if they lay side by side.",
    "memory latency": "Waiting for global memory, with too few other warps to fill the wait.",
    "instructions": "Issuing instructions, and waiting for their results.",
    "division": "Division and remainder by a value that the compiler does not know, and slow functions like exp.",
    "divergence": "The share of the instructions that goes to idle lanes.",
    "barriers": "Passing barriers.",
    "local memory": either(
        "Passes over local (shared) memory, and shuffles.", cuda="Passes over shared memory, and shuffles."
    ),
    "bank conflicts": say("Passes over <local memory> that are repeated because lanes share a bank."),
    "atomics": "Atomic operations that queue for one address.",
    "launches": say("Starting kernels, and starting their <groups>."),
}
COUNTED = {"bank conflicts": say("passes over <local memory>"), "uncoalesced access": "transactions"}
"""The causes that come with a real and an ideal count, and what is counted."""
_WORTH_SAYING = 0.02


def cause_name(cause: str) -> str:
    """The keys of `CAUSES` are the same in both languages, and this is what a reader is shown."""
    return term(cause) if cause == "local memory" else cause


def duration(seconds: float) -> str:
    """Three digits, which is more than an estimate can promise."""
    rounded = float(f"{seconds:.3g}")
    scale, unit = next(pair for pair in ((1, "s"), (1e-3, "ms"), (0, "µs")) if rounded >= pair[0])
    return f"{rounded / (scale or 1e-6):,.6g} {unit}"


class Cost(NamedTuple):
    """What one cause costs on one line of a kernel's file. Line 0 is the launch as a whole."""

    cause: str
    file: str
    line: int
    seconds: float
    real: float = 0
    ideal: float = 0


@dataclass(frozen=True)
class LaunchEstimate:
    kernel: str
    groups: int
    group_size: int
    seconds: float
    occupancy: float
    """The share of the GPU's places for warps that are taken."""
    occupancy_limit: str
    traffic: float
    """The bytes that go to and from global memory."""
    operations: float
    """Arithmetic on the data, for each lane."""


@dataclass(frozen=True)
class Estimate:
    """How long a GPU would take, by a model. Nothing in it was measured."""

    name: str
    gpu: Gpu
    size: int
    """The elements of the input."""
    needed_bytes: int
    """Each input and each result, counted once, as in a measurement's GB/s."""
    code: dict[tuple[str, int], str]
    """The text of each line that costs anything."""
    launches: tuple[LaunchEstimate, ...]
    costs: tuple[Cost, ...]
    """The largest first. Their seconds add up to the estimate."""
    caveats: tuple[str, ...] = ()
    """Why the sample may not stand for the whole run."""
    hazards: tuple[Finding, ...] | None = ()
    """From a whole run at a small size. None if there was no such run."""
    language: Language = "opencl"
    """Sentences use its words. The names of the causes do not change."""

    @property
    def seconds(self) -> float:
        return sum(launch.seconds for launch in self.launches)

    @property
    def is_sound(self) -> bool:
        return not self.caveats

    @property
    def causes(self) -> dict[str, float]:
        """Seconds for each cause, the largest first."""
        return self._sums("cause")

    @property
    def lines(self) -> dict[tuple[str, int], float]:
        """Seconds for each file and line, the largest first."""
        return {place: seconds for place, seconds in self._sums("file", "line").items() if place[1]}

    def _sums(self, *names: str) -> dict[Any, float]:
        sums: Counter[Any] = Counter()
        for cost in self.costs:
            key = tuple(getattr(cost, name) for name in names)
            sums[key if names[1:] else key[0]] += cost.seconds  # type: ignore[assignment]
        return dict(sums.most_common())

    @property
    def bound(self) -> str:
        """The cause that costs most."""
        return next(iter(self.causes))

    @property
    def longest(self) -> LaunchEstimate:
        return max(self.launches, key=lambda launch: launch.seconds)

    @property
    def occupancy(self) -> float:
        """Of the longest launch."""
        return self.longest.occupancy

    @property
    def bytes_per_second(self) -> float:
        return sum(launch.traffic for launch in self.launches) / self.seconds

    @property
    def explanation(self) -> list[str]:
        """What bounds it, and then any bank conflicts and uncoalesced accesses that matter."""
        sentences = [say("Bound by {cause}.", cause=self._describe(self.bound))]
        for cause, seconds in self.causes.items():
            if cause in COUNTED and cause != self.bound and seconds >= _WORTH_SAYING * self.seconds:
                sentences.append(say("Time is also lost to {cause}.", cause=self._describe(cause)))
        if self.occupancy < 0.25 and self.bound != "bandwidth":
            sentences.append(f"Most of the GPU is idle: {self.occupancy_text}.")
        return [self.worded(sentence) for sentence in sentences]

    @property
    def occupancy_text(self) -> str:
        share = f"{self.occupancy:.0%}" if self.occupancy >= 0.01 else "under 1%"
        if self.occupancy >= 1:
            return f"the occupancy is {share}"
        return f"the occupancy is {share}, limited by {self.worded(self.longest.occupancy_limit)}"

    def worded(self, text: str) -> str:
        return worded(text, self.language)

    def name_of(self, cause: str) -> str:
        return self.worded(cause_name(cause))

    @property
    def usage(self) -> str:
        speed, peak = self.bytes_per_second / 1e9, self.gpu.gigabytes_per_second
        return f"By estimate it moves {speed:,.{int(speed < 10) * 2}f} of {peak:,g} GB/s, and {self.occupancy_text}."

    def place(self, file: str, line: int) -> str:
        return f"line {line}" + (f" of {file}" if len({file for file, _ in self.lines}) > 1 else "")

    def _describe(self, cause: str) -> str:
        worst = next(cost for cost in self.costs if cost.cause == cause)
        share = f" ({self.causes[cause] / self.seconds:.0%} of the time)"
        where = f" on {self.place(worst.file, worst.line)}" if worst.line else ""
        is_alone = worst.seconds >= 0.8 * self.causes[cause] or not where
        text = cause_name(cause) + (f"{where}{share}" if is_alone else f"{share}, most of all{where}")
        if cause in COUNTED:
            text += say(
                ": {real:,.0f} {counted}, where {ideal:,.0f} would do",
                real=worst.real,
                counted=COUNTED[cause],
                ideal=worst.ideal,
            )
        return text

    def reasons(self, before: Estimate) -> list[str]:
        """The one or two causes that explain most of the difference from another estimate, if there is any."""
        gain = before.seconds - self.seconds
        if abs(gain) < _WORTH_SAYING * self.seconds:
            return []
        parts = {cause: (before.causes.get(cause, 0) - self.causes.get(cause, 0)) / gain for cause in CAUSES}
        first, second = sorted(parts, key=lambda cause: -parts[cause])[:2]
        return [first, second] if parts[second] >= parts[first] / 4 else [first]

    def against(self, before: Estimate) -> str:
        """The speed-up over another estimate, and its reason."""
        ratio = before.seconds / self.seconds
        changes = [
            say(
                "for {cause} {changes} from {before} to {after}",
                cause=self.name_of(cause),
                changes="falls" if ratio > 1 else "rises",
                before=duration(before.causes.get(cause, 0)),
                after=duration(self.causes.get(cause, 0)),
            )
            for cause in self.reasons(before)
        ]
        if not changes:
            return f"About as fast, by estimate: it is bound by {self.name_of(self.bound)}."
        verdict = f"{ratio:,.2f} times as fast" if ratio > 1 else f"{1 / ratio:,.2f} times as slow"
        return f"{verdict}, by estimate: the time {', and that '.join(changes)}."

    @property
    def headline(self) -> str:
        return f"Estimate for {self.name} on the {self.gpu}, with {self.size:,} elements: {duration(self.seconds)}."

    @property
    def warnings(self) -> list[str]:
        doubts = [f"This estimate may be far off: {self.worded(caveat)}." for caveat in self.caveats]
        if not self.gpu.is_checked:
            doubts.append(f"No estimate for the {self.gpu} has been checked against a real time.")
        if self.hazards is None:
            return [*doubts, "Hazards were not looked for, because the launch is too large to simulate whole."]
        return doubts + [f"Hazard: {finding}" for finding in self.hazards]

    def as_json(self) -> dict[str, Any]:
        return {
            "kind": "estimate",
            "name": self.name,
            "gpu": self.gpu.name,
            "size": self.size,
            "seconds": self.seconds,
            "bound": self.bound,
            "explanation": " ".join(self.explanation),
            "sound": self.is_sound,
            "gpu_is_checked": self.gpu.is_checked,
            "caveats": [self.worded(caveat) for caveat in self.caveats],
            "occupancy": self.occupancy,
            "causes": self.causes,
            "costs": [cost._asdict() for cost in self.costs],
            "launches": [asdict(launch) for launch in self.launches],
            "hazards": [finding.as_json() for finding in self.hazards or ()],
            "hazards_checked": self.hazards is not None,
        }

    def _repr_html_(self) -> str:
        return str(resolve_name("lab.views.estimates:details")(self))

    def __str__(self) -> str:
        return "\n".join([self.headline, *self.explanation, *self.warnings])

    __repr__ = __str__


def as_csv(estimates: Iterable[Estimate]) -> str:
    """No column is named like one of a measurement's times."""
    head = ["kernel", "gpu", "size", "group_size", "estimated_seconds", "estimated_bound", "caveats"]
    rows: list[list[str | float]] = [[*head, *(f"estimated_{cause.replace(' ', '_')}_seconds" for cause in CAUSES)]]
    for own in estimates:
        what = [own.name, own.gpu.name, str(own.size), str(own.longest.group_size)]
        caveats = "; ".join(map(own.worded, own.caveats))
        rows.append([*what, own.seconds, own.bound, caveats, *(own.causes.get(cause, 0) for cause in CAUSES)])
    return csv_text(rows)
