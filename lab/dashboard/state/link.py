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
from lab.dashboard.state.picks import is_pick
from lab.dashboard.state.visitor import FIRST_STRATEGY, MEMORY, OWN_PAGE, State, edit_key, hardware_clash
from lab.devices import Device, list_devices, select_device
from lab.errors import LabError
from lab.files import read_numbers
from lab.lessons.own_kernel import TASK_FIELDS, OwnKernel
from lab.lessons.settings import CHOICES, OwnData, Settings, settle
from lab.plan import Array, Source
from lab.strategies import list_strategies
from lab.timing.estimates import Gpu, get_gpu

_VIEW = ("strategy", "tab", "section", "step", "item", "device", "gpu", "data", "data_shape", "code", *MEMORY)
_MOST_VALUES = limits.LINK_CHARACTERS // 2
_MOST_FIELDS = 100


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
        **{name: getattr(state, name) for name in MEMORY},
        **state.picks,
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
    try:
        query = _ours(query)
        data = OwnData("the link's data", _numbers(query)) if "data" in query else None
        code = _code(query["code"], data) if "code" in query else None
        view = _view(query, None if isinstance(code, OwnKernel) else data, complaints)
        own = {"edits": {edit_key(view["settings"]): code}} if isinstance(code, str) else {"own_kernel": code}
        state.restore(**view, **own)
    except LabError as error:
        state.say(f"This link cannot be followed, so here is the opening view. {error}")
    else:
        if complaints:
            state.say(f"Part of this link was left out. {' '.join(complaints[:3])}")


def revisit(state: State, query: Mapping[str, str], is_checking: bool = False) -> None:
    """Turns to the view of an earlier address. The visitor's code and data stay as they are now."""
    with contextlib.suppress(LabError), param.parameterized.batch_call_watchers(state):
        query = _ours(query)
        if (strategy := query.get("strategy", FIRST_STRATEGY)) != state.strategy.name:
            state.select(strategy)  # It sets aside data that the strategy cannot take.
        if state.settings.data:
            query["dtype"] = state.settings.dtype
        view = _view(query, state.settings.data, [])
        is_checking = is_checking or view["sections"].get("Edit") == OWN_PAGE
        others = {tab: title for tab, title in state.sections.items() if tab not in (view["tab"], "Edit")}
        view["sections"] = others | ({"Edit": OWN_PAGE} if is_checking else {}) | view["sections"]
        state.return_to(**view, own_kernel=state.last_own_kernel if is_checking else None)


def _ours(query: Mapping[str, str]) -> dict[str, str]:
    """Any other field is somebody else's, such as the `utm_source` that a mail program adds."""
    query = {name: text for name, text in query.items() if name in _fields() or is_pick(name)}
    if sum(map(len, query.values())) > limits.LINK_CHARACTERS or len(query) > _MOST_FIELDS:
        raise LabError(f"A link has at most {limits.LINK_CHARACTERS:,} characters and {_MOST_FIELDS} settings.")
    return query


@cache
def _fields() -> set[str]:
    options = {option.name for strategy in list_strategies() for option in strategy.options}
    return {*_VIEW, *CHOICES, *options}


def known_tab(tab: str) -> str:
    if tab not in TABS:
        raise LabError(f"There is no tab {tab!r}. The tabs are {', '.join(TABS)}.")
    return tab


def _view(query: Mapping[str, str], data: OwnData | None, complaints: list[str]) -> dict[str, Any]:
    """The state's parameters, but for the code."""
    strategy, tab = query.get("strategy", FIRST_STRATEGY), known_tab(query.get("tab", "Work"))
    choices = {"dtype": data.natural_type} if data else {}
    choices |= {name: text for name, text in query.items() if name not in _VIEW and not is_pick(name)}
    settings = _as_far_as_possible(strategy, choices, data, complaints)
    return {
        "settings": settings,
        "choices": choices,
        "device": _device(query.get("device"), complaints),
        "gpu": _gpu(query["gpu"], settings, complaints) if "gpu" in query else None,
        "tab": tab,
        "sections": {tab: query["section"]} if "section" in query else {},
        "step": _index(query, "step"),
        "item": _index(query, "item") or 0,
        "picks": {name: text for name, text in query.items() if is_pick(name)},
        **{name: _one_of(query, name, OFFERED[name]) for name in MEMORY},
    }


def _device(name: str | None, complaints: list[str]) -> Device:
    if name in [device.name for device in list_devices()]:
        return select_device(name)
    if name is not None:
        complaints.append(f"There is no device {name} here, so {select_device()} takes its place.")
    return select_device()


def _gpu(name: str, settings: Settings, complaints: list[str]) -> Gpu | None:
    try:
        if clash := hardware_clash(gpu := get_gpu(name), settings.language):
            raise LabError(clash)
    except LabError as error:
        complaints.append(str(error))
        return None
    return gpu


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
