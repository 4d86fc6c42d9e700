"""A view as the query of a URL, and back."""

from __future__ import annotations

import base64
import contextlib
import json
import zlib
from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any
from urllib.parse import urlencode

import param

from lab import limits
from lab.dashboard.state import TABS
from lab.dashboard.state.memory import OFFERED
from lab.dashboard.state.visitor import FIRST_STRATEGY, MEMORY, OWN_PAGE, PICKS, State, edit_key
from lab.devices import list_devices, select_device
from lab.errors import LabError
from lab.files import read_numbers
from lab.lessons.own_kernel import TASK_FIELDS, OwnKernel
from lab.lessons.settings import CHOICES, OwnData, Settings, settle
from lab.plan import Array, Source
from lab.strategies import list_strategies
from lab.timing.estimates import get_gpu

_VIEW = ("strategy", "tab", "section", "step", "item", "device", "gpu", "data", "data_shape", "code", *PICKS, *MEMORY)
_MOST_VALUES = limits.LINK_CHARACTERS // 2
_MOST_FIELDS = 40


def query_of(state: State, tab: str) -> tuple[str, list[str]]:
    """The query, and what was too long to go into it."""
    fields = {"strategy": state.strategy.name, **state.choices}
    view = {
        "device": state.device.name if state.device != select_device() else None,
        "gpu": state.gpu,
        "tab": tab if tab != "Work" else None,
        "section": state.sections.get(tab),
        "step": state.wanted_step,
        "item": state.item or None,
        **{name: getattr(state, name) or None for name in (*PICKS, *MEMORY)},
    }
    fields |= {name: str(value) for name, value in view.items() if value is not None}
    left_out = []
    for name, text in _attachments(state).items():
        if text is not None and len(urlencode({**fields, name: text})) <= limits.LINK_CHARACTERS:
            fields[name] = text
        else:
            left_out.append(name)
    if state.data and "data" in fields and 1 in (shape := state.data.values.shape) and len(shape) > 1:
        fields["data_shape"] = "x".join(map(str, shape))
    return urlencode(fields), left_out


def _attachments(state: State) -> dict[str, str | None]:
    attachments: dict[str, str | None] = {}
    if data := state.data:
        attachments["data"] = _listed(data) if data.values.size <= _MOST_VALUES else None
    if kernel := state.own_kernel:
        attachments["code"] = _packed(kernel_fields(kernel))
    elif state.edit is not None:
        attachments["code"] = _packed({"text": state.edit})
    return attachments


def kernel_fields(kernel: OwnKernel) -> dict[str, Any]:
    return {"text": kernel.source.text, "name": kernel.source.name, "launch": kernel.launch, "task": dict(kernel.task)}


def kernel_from(content: Any, data: OwnData | None = None) -> OwnKernel | None:
    match content:
        case {"text": str(text), "name": str(name), "launch": str() | None as launch, "task": dict(task)}:
            if all(type(value) is TASK_FIELDS.get(field) for field, value in task.items()):
                return OwnKernel(Source(name, text), launch, tuple(task.items()), data)
    return None


def _listed(data: OwnData) -> str:
    values = data.values.astype(int) if data.values.dtype == bool else data.values
    return str(values.tolist()).replace(" ", "")


def _packed(content: dict[str, Any]) -> str:
    return base64.urlsafe_b64encode(zlib.compress(json.dumps(content).encode())).decode()


def restore(state: State, query: Mapping[str, str]) -> None:
    """As much of the view as can still be had. A message says what could not."""
    complaints: list[str] = []
    query = {name: text for name, text in query.items() if name in _fields()}
    try:
        state.restore(**_view(query, complaints))
    except LabError as error:
        state.say(f"This link cannot be followed, so here is the opening view. {error}")
        return
    if (name := query.get("device")) in [device.name for device in list_devices()]:
        state.device = select_device(name)
    elif name is not None:
        complaints.append(f"There is no device {name} here, so {state.device} takes its place.")
    try:
        state.gpu = get_gpu(query["gpu"]) if "gpu" in query else None
    except LabError as error:
        complaints.append(str(error))
    if complaints:
        state.say(f"Part of this link was left out. {' '.join(complaints[:3])}")


def revisit(state: State, query: Mapping[str, str]) -> None:
    """Turns to the strategy and the page of an earlier address. The visitor's code and data stay as they are now."""
    tab, strategy = known_tab(query.get("tab", "Work")), query.get("strategy", FIRST_STRATEGY)
    sections = {other: title for other, title in state.sections.items() if other != tab}
    with param.parameterized.batch_call_watchers(state):
        if strategy != state.strategy.name:
            state.select(strategy)
        state.param.update(tab=tab, sections=sections | ({tab: query["section"]} if "section" in query else {}))
        if tab == "Edit" and query.get("section") != OWN_PAGE:
            state.run_own_kernel(None)
        elif tab == "Edit" and state.last_own_kernel:
            state.run_own_kernel(state.last_own_kernel)


@cache
def _fields() -> set[str]:
    """Any other field is somebody else's, such as the `utm_source` that a mail program adds."""
    options = {option.name for strategy in list_strategies() for option in strategy.options}
    return {*_VIEW, *CHOICES, *options}


def known_tab(tab: str) -> str:
    if tab not in TABS:
        raise LabError(f"There is no tab {tab!r}. The tabs are {', '.join(TABS)}.")
    return tab


def _view(query: Mapping[str, str], complaints: list[str]) -> dict[str, Any]:
    if sum(map(len, query.values())) > limits.LINK_CHARACTERS or len(query) > _MOST_FIELDS:
        raise LabError(f"A link has at most {limits.LINK_CHARACTERS:,} characters and {_MOST_FIELDS} settings.")
    strategy, tab = query.get("strategy", FIRST_STRATEGY), known_tab(query.get("tab", "Work"))
    data = OwnData("the link's data", _numbers(query)) if "data" in query else None
    code = _code(query["code"], data) if "code" in query else None
    data = None if isinstance(code, OwnKernel) else data
    choices = {"dtype": data.natural_type} if data else {}
    choices |= {name: text for name, text in query.items() if name not in _VIEW}
    settings = _as_far_as_possible(strategy, choices, data, complaints)
    return {
        "settings": settings,
        "choices": choices,
        "tab": tab,
        "sections": {tab: query["section"]} if "section" in query else {},
        "step": _index(query, "step"),
        "item": _index(query, "item") or 0,
        **{name: query[name] for name in PICKS if name in query},
        **{name: _one_of(query, name, OFFERED[name]) for name in MEMORY},
        **({"edits": {edit_key(settings): code}} if isinstance(code, str) else {"own_kernel": code}),
    }


def _numbers(query: Mapping[str, str]) -> Array:
    """Text with a single row or column is read as a vector, so such an array brings its shape."""
    values = read_numbers(query["data"])
    try:
        return values.reshape([*map(int, query["data_shape"].split("x"))]) if "data_shape" in query else values
    except ValueError:
        raise LabError(f"Its {values.size:,} values do not have the shape {query['data_shape']!r:.40}.") from None


def _one_of(query: Mapping[str, str], name: str, offered: Sequence[int]) -> int | None:
    if (value := _index(query, name)) not in (None, *offered):
        raise LabError(f"The {name} must be one of {', '.join(map(str, offered))}, not {value}.")
    return value


def _as_far_as_possible(
    strategy: str, choices: dict[str, str], data: OwnData | None, complaints: list[str]
) -> Settings:
    """Removes from `choices` those that the strategy cannot take."""
    with contextlib.suppress(LabError):
        return settle(strategy, choices, data)
    kept: dict[str, str] = {}
    for name, text in list(choices.items()):
        try:
            settle(strategy, kept | {name: text}, data)
            kept[name] = text
        except LabError as error:
            complaints.append(str(error))
            del choices[name]
    return settle(strategy, kept, data)


def _index(query: Mapping[str, str], name: str) -> int | None:
    if name in query and not (query[name].isdecimal() and len(query[name]) < 10):
        raise LabError(f"The {name} must be a whole number, not {query[name]!r}.")
    return int(query[name]) if name in query else None


def _code(packed: str, data: OwnData | None) -> OwnKernel | str:
    """A kernel of the visitor's own, or an edit."""
    try:
        content = json.loads(zlib.decompressobj().decompress(base64.urlsafe_b64decode(packed), limits.SOURCE_BYTES))
        json.dumps(content, ensure_ascii=False).encode()  # Half a surrogate pair could not be sent to the page.
    except (ValueError, zlib.error, RecursionError):
        content = None
    if kernel := kernel_from(content, data):
        return kernel
    match content:
        case {"text": str(text), **others} if not others:
            return text
    raise LabError("The kernel in it is damaged or cut short. Ask for the whole link.")
