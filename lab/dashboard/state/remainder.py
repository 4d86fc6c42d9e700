"""What an address has no room for: long data, long code, other strategies' edits, and times. The browser keeps it."""

from __future__ import annotations

import io
import json
from dataclasses import replace
from typing import Any

import numpy as np

from lab.dashboard.state.link import kernel_fields, kernel_from
from lab.dashboard.state.visitor import State
from lab.errors import LabError
from lab.files import read_data
from lab.lessons.settings import OwnData
from lab.limits import UPLOAD_BYTES


def packed_code(state: State, with_current: bool) -> str:
    edits = {key: text for key, text in state.edits.items() if with_current or state.own_kernel or text != state.edit}
    kernel = state.last_own_kernel if with_current or not state.own_kernel else None
    if not (edits or kernel or state.times):
        return ""
    own = {"kernel": kernel and kernel_fields(kernel), "is_shown": bool(state.own_kernel)}
    return json.dumps({"edits": edits, **own, "times": state.times})


def packed_data(data: OwnData) -> bytes:
    """Its name on one line, and then a .npy file, unless that would be too long to come back."""
    content = io.BytesIO()
    if data.values.nbytes < UPLOAD_BYTES:
        np.save(content, data.values)
    return json.dumps(data.name).encode() + b"\n" + content.getvalue()


def take_back(state: State, code: str, data: bytes | None) -> None:
    """After a reload, with the view that the address gave already there."""
    values: dict[str, Any] = {}
    try:
        if code:
            content = json.loads(code)
            values["edits"] = {key: str(text) for key, text in content["edits"].items()} | state.edits
            values["times"] = state.times or str(content.get("times", ""))
            if kernel := kernel_from(content["kernel"]):
                state.last_own_kernel = kernel
                values |= {"own_kernel": kernel} if content["is_shown"] else {}
        if data is not None:
            name, _, array = data.partition(b"\n")
            own = OwnData(str(json.loads(name)), read_data("kept.npy", array))
            if kernel := values.get("own_kernel", state.own_kernel):
                values["own_kernel"] = replace(kernel, data=own)
            else:
                values["settings"] = state.settings_with(own)
    except (LabError, ValueError, KeyError):
        state.restore(state.wanted_step, **values)
        state.say("This browser could not keep your data through the reload, so the sample is shown. Upload it again.")
    else:
        state.restore(state.wanted_step, **values)
