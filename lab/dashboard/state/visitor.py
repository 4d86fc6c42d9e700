"""What one visitor has chosen, and what came of it."""

from __future__ import annotations

import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import panel as pn
import param

from lab.analysis.counts import Counts
from lab.analysis.findings import Finding
from lab.checker import Report
from lab.dashboard.state.aside import Aside
from lab.dashboard.state.background import in_background, is_served
from lab.dashboard.state.memory import Memory
from lab.dashboard.state.picks import Picks
from lab.dashboard.state.simulation import check_kernel, simulate
from lab.devices import Device, select_device
from lab.errors import LabError
from lab.lessons.experiment import NextRun, next_run
from lab.lessons.own_kernel import OwnKernel
from lab.lessons.settings import OwnData, Settings, fitting, settle
from lab.plan import Language
from lab.problem import Problem
from lab.runs.trace import Trace
from lab.strategies import Strategy, get_strategy, list_strategies
from lab.timing.estimates import DEFAULT_GPU, Gpu, get_gpu

WITHOUT_A_RUN = ("Exercises", "Manual")
TABS = ("Work", "Memory", "Counts", "Edit", "Data", "Correctness", "Timings", "Compare", "Share", *WITHOUT_A_RUN)
FIRST_STRATEGY = "tree"
TRIED = "lesson.tried"
"""The pick that names the lesson whose "Try next" the visitor has pressed."""
OWN_PAGE = "A kernel of your own"
"""The page of the Edit tab on which a visitor checks a kernel from elsewhere."""
GALLERY, PROGRAMS = "Gallery of mistakes", "Whole programs"
MEMORY = ("banks", "segment_bytes")
IN_A_LINK = (
    *("settings", "choices", "device", "gpu", "edits", "own_kernel", "tab", "sections", "step", "item", "picks"),
    *MEMORY,
)
_OF_ONE_RUN = "memory."
"""The picks that begin so name places in a run, and go with it."""
_CUDA_LANES = 32
_KEPT_ACROSS_FAMILIES = ("op", "dtype", "pattern", "language")


def edit_key(settings: Settings) -> str:
    """A strategy has one edit in each language."""
    return settings.strategy.name + (".cu" if settings.language == "cuda" else "")


def hardware_clash(gpu: Gpu | None, language: str) -> str:
    """Why this language cannot be simulated for this GPU, if it cannot."""
    if gpu is None or language != "cuda" or gpu.warp_width == _CUDA_LANES:
        return ""
    lanes = f"The {gpu} has warps of {gpu.warp_width} lanes, and CUDA's have {_CUDA_LANES}."
    return f"{lanes} Choose OpenCL for this GPU, or other hardware for CUDA."


class State(Picks):
    """Change the run through the methods. `settings` and `problem` follow at once, `report` and `trace` when ready."""

    settings: Settings = param.Parameter()  # type: ignore[assignment]
    problem: Problem = param.Parameter()  # type: ignore[assignment]
    choices: dict[str, str] = param.Dict({}, doc="Where the visitor departs from the lesson.")  # type: ignore[assignment]
    device: Device = param.Parameter()  # type: ignore[assignment]
    gpu: Gpu | None = param.Parameter(doc="None counts for the lesson's small warps.")  # type: ignore[assignment]
    banks: int | None = param.Parameter(doc="None is the GPU's, or one a lane.")  # type: ignore[assignment]
    segment_bytes: int | None = param.Parameter(doc="None is the GPU's, or a word a lane.")  # type: ignore[assignment]
    edits: dict[str, str] = param.Dict({}, doc="By `edit_key`, the edited text that runs.")  # type: ignore[assignment]
    own_kernel: OwnKernel | None = param.Parameter(doc="Shown in place of the strategy.")  # type: ignore[assignment]

    report: Report = param.Parameter()  # type: ignore[assignment]
    error: str = param.String(doc="Why the run could not start.")  # type: ignore[assignment]
    trace: Trace | None = param.Parameter()  # type: ignore[assignment]
    busy: bool = param.Boolean()  # type: ignore[assignment]
    message: str = param.String(doc="Why the last request was refused.")  # type: ignore[assignment]

    tab: str = param.String("Work")  # type: ignore[assignment]
    sections: dict[str, str] = param.Dict({}, doc="By tab, the page that is open in it.")  # type: ignore[assignment]
    item: int = param.Integer(0, doc="The work-item whose variables are shown.")  # type: ignore[assignment]
    step: int | None = param.Parameter()  # type: ignore[assignment]
    finding: Finding | None = param.Parameter()  # type: ignore[assignment]
    wants_picture: bool = param.Boolean(doc="Until the picture has come into view.")  # type: ignore[assignment]
    runs: Any = param.Parameter(doc="The timings that the Timings and Compare tabs share, once one is opened.")
    times: str = param.String(doc="The measured ones among them, as text for the browser to keep.")  # type: ignore[assignment]
    keeper: Any = param.Parameter(doc="What stores the exercises in the browser. It stays when their tab is left.")
    aside: Aside | None = param.Parameter(doc="What a lesson's example has replaced.")  # type: ignore[assignment]

    native_allowed: bool | None = param.Parameter(False)  # type: ignore[assignment]
    """Whether a visitor's C may run on OpenCL. None allows it in a notebook, and not where that view is served."""
    token: str = param.String(constant=True, doc="A browser that shows it gains that right.")  # type: ignore[assignment]
    is_owner: bool = param.Boolean(doc="This browser has shown the token.")  # type: ignore[assignment]
    linked_code: frozenset[str] = param.Parameter(frozenset())  # type: ignore[assignment]
    """The C that came with a link, as far as the visitor has not pressed Run on it."""

    def __init__(self, **params: Any) -> None:
        settings = settle(FIRST_STRATEGY, {})
        report = simulate(settings)
        start = {"settings": settings, "problem": settings.problem(), "report": report, "trace": report.trace}
        super().__init__(**{"device": select_device(), **start, **params})
        self._shown = self._request
        self._wanted_step: int | None = None
        self.earlier_tab = "Work"
        self.last_own_kernel: OwnKernel | None = None
        self.earlier_data: OwnData | None = None

    @property
    def strategy(self) -> Strategy:
        return self.settings.strategy

    @property
    def language(self) -> Language:
        """That of the kernel on show, in whose words every tab speaks."""
        return self.own_kernel.source.language if self.own_kernel else self.settings.language

    @property
    def lesson(self) -> Strategy:
        """Whose lesson the visitor is in. Its "Try next" may have led to another strategy."""
        return next((own for own in list_strategies() if own.name == self.picks.get(TRIED)), self.strategy)

    @property
    def is_tried(self) -> bool:
        """The run on show is the very one that the lesson's "Try next" speaks of."""
        return self._has_tried_settings and not self.own_kernel and self.edit is None and self.memory == Memory()

    @property
    def _has_tried_settings(self) -> bool:
        tried = self._next_run() if TRIED in self.picks else None
        return tried is not None and tried.settings == self.settings

    def _next_run(self) -> NextRun | None:
        return next_run(replace(Settings.of_lesson(self.lesson), language=self.settings.language))

    @property
    def edit(self) -> str | None:
        return self.edits.get(edit_key(self.settings))

    @property
    def data(self) -> OwnData | None:
        return self.own_kernel.data if self.own_kernel else self.settings.data

    @property
    def estimated_gpu(self) -> Gpu:
        """The one for which times are estimated, also while none is chosen."""
        return self.gpu or get_gpu(DEFAULT_GPU)

    @property
    def memory(self) -> Memory:
        """The one choice of hardware, for which every tab counts."""
        usual = Memory.of(self.gpu)
        return Memory(self.banks or usual.banks, self.segment_bytes or usual.segment_bytes)

    @property
    def counts(self) -> Counts | None:
        return self.memory.counts(self.trace) if self.trace else None

    @property
    def wanted_step(self) -> int | None:
        """The step that is shown, or will be when the run is ready."""
        return self._wanted_step if self.busy else self.step

    @property
    def is_checking(self) -> bool:
        """The visitor is at a kernel of their own, although it may not have run yet."""
        return self.own_kernel is not None or (self.tab == "Edit" and self.sections.get("Edit") == OWN_PAGE)

    @property
    def shows_a_run(self) -> bool:
        return self.tab not in WITHOUT_A_RUN and (self.own_kernel is not None or not self.is_checking)

    @property
    def departures(self) -> dict[str, str]:
        """The choices that make the run differ from the lesson's example."""
        return {name: text for name, text in self.choices.items() if name != "language"}

    @property
    def is_linked(self) -> bool:
        return bool(self.own_code & self.linked_code)

    @property
    def own_code(self) -> set[str]:
        """The C on show that is not the lab's."""
        if self.own_kernel:
            return {self.own_kernel.code}
        texts = self.edit, self.settings.map if self.settings.has_own_map else None
        return {text for text in texts if text is not None}

    @property
    def native_refusal(self) -> str | None:
        """Why the current kernel may not run on an OpenCL device, or None if it may."""
        if not self.own_code:
            return None
        if self.token and not self.native_allowed:
            return (
                "In this browser your own code runs on the simulator only. "
                "If you started this server, open the address that `lab serve` printed, to run it on OpenCL."
            )
        if not (self.native_allowed or (self.native_allowed is None and not is_served())):
            return (
                "This server runs your own code on the simulator only. `lab serve` on your machine runs it on OpenCL."
            )
        if self.is_linked:
            return "This code came with a link. Read it in the Edit tab and press Run there, before it runs on OpenCL."
        if self.busy or self.trace is None:
            return "Your code runs on OpenCL once it has compiled on the simulator."
        return None

    def admit(self, token: str) -> bool:
        """Whether the browser belongs to whoever started the server."""
        is_right = bool(self.token) and secrets.compare_digest(ascii(token), ascii(self.token))
        if is_right:
            self.param.update(native_allowed=True, is_owner=True)
        return is_right

    def select(self, name: str) -> None:
        """Turns to another strategy, with those of the visitor's choices that it can take."""
        same_family = get_strategy(name).family == self.strategy.family
        choices = {key: text for key, text in self.choices.items() if same_family or key in _KEPT_ACROSS_FAMILIES}
        if self._has_tried_settings:  # They were the lesson's, and not the visitor's.
            choices = {key: text for key, text in choices.items() if key == "language"}
        with self._setting_aside():
            self.forget(TRIED)
            if not self._adopt(name, choices, self.settings.data, {}) and self.settings.data is not None:
                refusal = self.message
                self._adopt(name, choices, None, {})
                self.say(refusal)

    def choose(self, **choices: str) -> None:
        """Sets controls by their text, as in `choose(op="max", shape="100")`. Choices that clash give way."""
        if clash := hardware_clash(self.gpu, choices.get("language", self.settings.language)):
            self.say(clash)
        else:
            self._adopt(self.strategy.name, self.choices, self.settings.data, choices)

    def choose_gpu(self, name: str | None) -> None:
        """Its warps, banks and sectors go to the counts, and its warps to the pictures too."""
        gpu = get_gpu(name) if name else None
        if clash := hardware_clash(gpu, self.settings.language):
            return self.say(clash)
        with param.parameterized.batch_call_watchers(self):
            self.param.update(gpu=gpu, banks=None, segment_bytes=None)
            if not self.own_kernel:
                others = {key: text for key, text in self.choices.items() if key != "warp_width"}
                self._adopt(self.strategy.name, others, self.settings.data, {})

    def use_data(self, data: OwnData | None) -> None:
        """The type comes and goes with the data."""
        if self.own_kernel:
            self.run_own_kernel(replace(self.own_kernel, data=data))
        else:
            others = {name: text for name, text in self.choices.items() if name != "dtype"}
            self._adopt(self.strategy.name, others, data, {"dtype": data.natural_type} if data else {})

    def settings_with(self, data: OwnData) -> Settings:
        return settle(self.strategy.name, self.choices, data)

    def open_lesson(self, name: str, **choices: str) -> None:
        """A strategy's own example with just these choices, in the visitor's language."""
        language = {key: text for key, text in self.choices.items() if key == "language"}
        with self._setting_aside():
            self.forget(TRIED)
            self._adopt(name, language, None, choices)

    def turn_lesson(self, by: int) -> None:
        """Each lesson opens on its own example, since its words are about that. The visitor's data goes along."""
        strategies = list_strategies()
        name = strategies[(strategies.index(self.lesson) + by) % len(strategies)].name
        with param.parameterized.batch_call_watchers(self):
            if self.is_tried:
                self.turn_to("Work")
            self.select(name) if self.data else self.open_lesson(name)

    def try_next(self) -> None:
        """Does the lesson's "Try next", whose words are about the shipped kernel on the lesson's own hardware."""
        if tried := self._next_run():
            with self._setting_aside():
                self.pick(TRIED, self.lesson.name)
                shipped = {key: text for key, text in self.edits.items() if key != edit_key(tried.settings)}
                self.param.update(gpu=None, banks=None, segment_bytes=None, edits=shipped)
                self._adopt(tried.settings.strategy.name, {}, None, tried.choices)
                self.turn_to(tried.tab)
                self.sections = {tab: title for tab, title in self.sections.items() if tab != tried.tab}

    def bring_back(self) -> None:
        """The run as it was before it was set aside. Other data that is in use by now is set aside in its turn."""
        if aside := self.aside:
            with self._setting_aside():
                self.aside = None
                values = aside.values | {"edits": self.edits | aside.edits}
                self._start(problem=aside.values["settings"].problem(), own_kernel=None, **values)

    @contextmanager
    def _setting_aside(self) -> Iterator[None]:
        """If the block drops the visitor's data, hardware or edit, `bring_back` can undo it."""
        with param.parameterized.batch_call_watchers(self):
            before = Aside.values_of(self)
            yield
            self.aside = Aside.between(before, Aside.values_of(self)) or self.aside

    def back_to_lesson(self) -> None:
        with param.parameterized.batch_call_watchers(self):
            if self.is_tried:
                self.turn_to("Work")
            self.open_lesson(self.lesson.name)

    def run_edit(self, text: str) -> None:
        edits = {key: edit for key, edit in self.edits.items() if key != edit_key(self.settings)}
        if text != self.settings.kernel_text:
            edits[edit_key(self.settings)] = text
        self._start(edits=edits, own_kernel=None)

    def run_own_kernel(self, kernel: OwnKernel | None) -> None:
        others = {tab: title for tab, title in self.sections.items() if tab != "Edit"}
        self._start(own_kernel=kernel, sections=others | ({"Edit": OWN_PAGE} if kernel else {}))

    def vouch(self) -> None:
        """The visitor has the code before them, and has asked for it to run."""
        self.linked_code -= self.own_code

    def restore(self, step: int | None, **values: Any) -> None:
        """Takes a whole view, as a link describes it."""
        settings, kernel = values.get("settings", self.settings), values.get("own_kernel")
        texts = [*values.get("edits", {}).values(), *([settings.map] if settings.has_own_map else [])]
        texts += [own.code for own in (kernel, self.last_own_kernel) if own]
        self.return_to(step, **{"linked_code": self.linked_code.union(texts), "settings": settings, **values})

    def return_to(self, step: int | None, settings: Settings, **values: Any) -> None:
        """Takes a view whose code the visitor has had before. A map from an address may be anybody's."""
        if settings.has_own_map and settings.map != self.settings.map:
            values["linked_code"] = values.get("linked_code", self.linked_code) | {settings.map}
        self._start(settings=settings, problem=settings.problem(), **{"picks": self.picks, **values})
        if self.busy:
            self._wanted_step = step
        else:
            self.step = self._within(step, self.trace)

    def say(self, message: str) -> None:
        self.message = ""  # The same refusal twice is news twice.
        self.message = message

    def turn_to(self, tab: str) -> None:
        if tab != self.tab:
            self.earlier_tab = self.tab
            self.param.update(tab=tab, message="")

    def open(self, tab: str, section: str) -> None:
        self.param.update(tab=tab, sections={**self.sections, tab: section}, message="")

    def show(self, finding: Finding) -> None:
        drawn: Finding | None = finding
        if self.trace and self.trace is not self.report.trace:
            drawn = next((own for own in self.trace.findings if own.title == finding.title), None)
        self.param.update(finding=drawn, step=drawn and drawn.step, tab="Work", wants_picture=True)

    def _adopt(self, name: str, choices: dict[str, str], data: OwnData | None, needed: dict[str, str]) -> bool:
        choices = {"warp_width": str(self.gpu.warp_width), **choices} if self.gpu else choices
        try:
            choices = fitting(name, choices, data, needed)
        except LabError as error:
            self.say(str(error))
            return False
        settings = settle(name, choices, data)
        sections = {tab: title for tab, title in self.sections.items() if tab != "Edit"}
        self._start(settings=settings, problem=settings.problem(), choices=choices, own_kernel=None, sections=sections)
        return True

    @property
    def _request(self) -> tuple[Any, ...]:
        return (check_kernel, self.own_kernel) if self.own_kernel else (simulate, self.settings, self.edit)

    def _start(self, **values: Any) -> None:
        was_busy, self._wanted_step = self.busy, None
        with pn.io.hold(), param.parameterized.batch_call_watchers(self):
            data, request = self.data, self._request
            self.param.update(message="", **values)
            if "picks" not in values and self._request != request:
                self.forget(_OF_ONE_RUN)
            self.earlier_data = data if data and data is not self.data else self.earlier_data
            self.last_own_kernel = self.own_kernel or self.last_own_kernel
            self.busy = was_busy or self._request != self._shown
        if self.busy and not was_busy:
            pn.state.execute(self._catch_up, schedule=False)

    async def _catch_up(self) -> None:
        """One job a visitor at a time, and only the latest request is shown."""
        while True:
            request = self._request
            try:
                report, error = await in_background(*request), ""
            except LabError as refusal:
                report, error = Report(), str(refusal)
            if request == self._request:
                break
        self._shown, step = request, self._within(self._wanted_step, report.drawn)
        with pn.io.hold():
            self.param.update(report=report, error=error, trace=report.drawn, step=step, finding=None, busy=False)

    @staticmethod
    def _within(step: int | None, trace: Trace | None) -> int | None:
        return step if trace and step is not None and step < trace.recording.steps else None
