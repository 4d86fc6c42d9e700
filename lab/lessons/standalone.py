"""A kernel as one file, which compiles with no header, no definition and no option."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace

from lab.devices import SIMULATOR
from lab.lessons.settings import Settings
from lab.plan import Argument, Local, Plan, Source, lab_headers
from lab.runs.strategy import edited
from lab.translation.conditions import for_language

_PLAIN_DEVICE = replace(SIMULATOR, shuffles="local", features=SIMULATOR.features - {"collectives"})
"""OpenCL C 1.2 has neither sub-groups nor collectives."""

_INCLUDE = re.compile(r'\s*#\s*include\s*["<]([^">]+)[">](.*)')


def portable_plan(settings: Settings, edit: str | None = None) -> Plan:
    """For CUDA or else for OpenCL C 1.2, unless the strategy is about something newer."""
    problem = settings.problem()
    is_newer = settings.language == "cuda" or settings.strategy.refusal(problem, _PLAIN_DEVICE)
    return edited(settings.plan(problem, SIMULATOR if is_newer else _PLAIN_DEVICE), edit, settings.language)


def strategy_file(settings: Settings, text: str) -> str:
    """`text` in place of the strategy's kernel file, with the operator and the types of these settings."""
    plan = portable_plan(settings, text)
    sources = [launch.source for launch in plan.launches]
    source = next((source for source in sources if source.text == text), sources[0])
    title = f"{settings.strategy.name} from Reduction Lab, for {settings.problem().fold.name} of {settings.dtype}."
    return "".join(f"// {line}\n" for line in [title, *_launches(plan, source)]) + one_file(source)


def one_file(source: Source) -> str:
    defines = [f"#define {name} {value}" for name, value in source.defines]
    headers = {name: for_language(text, source.language) for name, text in lab_headers().items()} | dict(source.headers)
    return "\n".join([*defines, *_expanded(source.text, headers, set(), ())]).rstrip() + "\n"


def _expanded(text: str, headers: Mapping[str, str], done: set[str], inside: tuple[str, ...]) -> Iterator[str]:
    """A header goes in once, unless it went in under a condition. In a header, the outermost `#if` is its guard."""
    depth = -1 if inside else 0
    for line in text.splitlines():
        depth += bool(re.match(r"\s*#\s*if", line)) - bool(re.match(r"\s*#\s*endif", line))
        include = _INCLUDE.match(line)
        if not include or include[1] not in headers:
            yield line
            continue
        name, rest = include.groups()
        if name not in done and name not in inside:
            known = done if depth <= 0 else set(done)
            known.add(name)
            yield f"// ---- {name} ----"
            yield from _expanded(headers[name], headers, known, (*inside, name))
            yield f"// ---- end of {name} ----"
        if rest.strip():
            yield rest


def _launches(plan: Plan, source: Source) -> Iterator[str]:
    yield "Buffers: " + ", ".join(f"{buffer.name} ({buffer.size} elements)" for buffer in plan.buffers) + "."
    for launch in plan.launches:
        call = f"{launch.kernel}({', '.join(map(_argument, launch.args))})"
        sizes = f"global size {list(launch.global_size)}, group size {list(launch.local_size)}"
        if launch.shared_bytes:
            sizes += f", {launch.shared_bytes} bytes of shared memory"
        yield f"Launch {call}, {sizes}" + ("." if launch.source == source else ", built with other definitions.")


def _argument(argument: Argument) -> str:
    return f"local[{argument.size}]" if isinstance(argument, Local) else str(argument)
