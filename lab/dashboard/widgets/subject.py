"""The kernel that the Timings and Compare tabs are about: a strategy, an edit of it, or one from elsewhere."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace

from lab.checker import Report
from lab.dashboard.state import State
from lab.dashboard.state.memory import Memory
from lab.dashboard.state.visitor import MEMORY, hardware_clash
from lab.dashboard.widgets.parts import follow
from lab.devices import Device, select_device
from lab.hosts.task.task import Task
from lab.lessons.own_kernel import OwnKernel
from lab.lessons.rivals import like_task
from lab.lessons.settings import Settings, fitting, settle
from lab.plan import Language
from lab.strategies import get_strategy
from lab.timing import Sweep, Workload
from lab.timing.estimates import DEFAULT_GPU, Gpu, KernelRun, Run, StrategyRun, get_gpu
from lab.timing.own_kernel import KernelSweep
from lab.timing.running import Timed
from lab.timing.sweep import edited_name
from lab.translation import chosen_language


@dataclass(frozen=True)
class Subject:
    settings: Settings
    """For a kernel from elsewhere, the nearest that a strategy of the catalogue comes to its problem."""
    device: Device
    edit: str | None = None
    own_kernel: OwnKernel | None = None
    refusal: str | None = None
    """Why the learner's code may not run on OpenCL."""
    report: Report | None = None
    """Of the kernel from elsewhere."""
    chosen_gpu: Gpu | None = None
    memory: Memory = field(default_factory=Memory)

    @classmethod
    def alone(
        cls, strategy: str, source: str | None, device: Device | str | None, choices: Mapping[str, object]
    ) -> Subject:
        """For a notebook, whose owner may run what they like. `size` is another name for the control `shape`."""
        texts = {"shape" if name == "size" else name: str(value) for name, value in choices.items()}
        gpu = get_gpu(texts.pop("gpu")) if "gpu" in texts else None
        texts.setdefault("language", chosen_language())
        settings = settle(strategy, fitting(strategy, {}, None, texts))
        return cls(settings, select_device(device), source, chosen_gpu=gpu, memory=Memory.of(gpu))

    def on(self, gpu: str) -> Subject:
        return replace(self, chosen_gpu=get_gpu(gpu), memory=Memory.of(get_gpu(gpu)))

    @classmethod
    def of(cls, state: State) -> Subject:
        if state.own_kernel is None:
            refusal = None if state.edit is None else state.native_refusal
            return cls(
                state.settings, state.device, state.edit, refusal=refusal, chosen_gpu=state.gpu, memory=state.memory
            )
        report = None if state.busy else state.report
        settings = like_task(state.own_kernel, report.trace if report else None) or state.settings
        return cls(
            settings, state.device, None, state.own_kernel, state.native_refusal, report, state.gpu, state.memory
        )

    @property
    def gpu(self) -> Gpu:
        """The one for which times are estimated."""
        return self.chosen_gpu or get_gpu(DEFAULT_GPU)

    @property
    def language(self) -> Language:
        return self.own_kernel.source.language if self.own_kernel else self.settings.language

    @property
    def simulated_language(self) -> Language:
        """That of the catalogue's kernels in an estimate. Beside a kernel from elsewhere, the GPU may have no CUDA."""
        return "opencl" if hardware_clash(self.gpu, self.language) else self.language

    @property
    def code(self) -> OwnKernel | str | None:
        """What the learner wrote, if anything."""
        return self.own_kernel or self.edit

    @property
    def name(self) -> str:
        if self.own_kernel:
            return self.own_kernel.source.name
        return self.settings.strategy.name if self.edit is None else edited_name(self.settings.strategy.name)

    @property
    def source(self) -> str:
        if self.own_kernel:
            return self.own_kernel.source.text
        return self.settings.kernel_text if self.edit is None else self.edit

    @property
    def family(self) -> str:
        """Of the problem, which may not be the strategy's."""
        return self.settings.problem().family

    @property
    def workload(self) -> Workload:
        return Workload.like(self.settings.problem(), self.settings.dtype)

    def run_of(self, strategy: str, size: int, group_size: int | None) -> StrategyRun:
        """What to estimate for a strategy of the catalogue."""
        is_serial = get_strategy(strategy).largest_group == 1
        return StrategyRun(
            strategy, self.workload, size, None if is_serial else group_size, language=self.simulated_language
        )

    def own_run(self, size: int, group_size: int | None) -> Run:
        """What to estimate for the subject itself. A kernel from elsewhere keeps a launch that is fixed."""
        if (kernel := self.own_kernel) is None:
            return replace(self.run_of(self.settings.strategy.name, size, group_size), edit=self.edit)
        job = kernel.job
        return KernelRun(kernel.source, replace(job, n=None) if isinstance(job, Task) and not job.groups else job, size)

    def own_sweeps(self, sizes: tuple[int, ...], group_sizes: tuple[int | None, ...]) -> list[Timed]:
        """What times the learner's code, if it may run. A kernel from elsewhere keeps its own group size."""
        if self.code is None or self.refusal:
            return []
        if (kernel := self.own_kernel) is None:
            return [Sweep(self.workload, (self.settings.strategy.name,), sizes, group_sizes, False, self.edit)]
        return [KernelSweep(kernel.source, kernel.job, sizes if kernel.launch is None else sizes[:1])]


def follow_subject(state: State, tab: str, show: Callable[[Subject], None]) -> None:
    """Calls `show` when the tab is open and has a new subject. A learner's code is simulated before that."""
    shown = Subject.of(state)

    def update() -> None:
        nonlocal shown
        if not state.busy and (subject := Subject.of(state)) != shown:
            show(shown := subject)

    rights = ("linked_code", "native_allowed")
    follow(state, tab, update, "settings", "device", "gpu", "edits", "own_kernel", "busy", *rights, *MEMORY)
