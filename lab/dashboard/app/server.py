"""What a server needs, once, to stay sound in a full room."""

from __future__ import annotations

import ctypes
import platform
from functools import cache
from typing import Any

import panel
from panel.io import document
from tornado.httputil import HTTPServerRequest
from tornado.web import OutputTransform

_M_ARENA_MAX = -8


class OwnSession(OutputTransform):
    """Bokeh lets an address name a session to join. A link could so lead the owner's browser into a stranger's."""

    def __init__(self, request: HTTPServerRequest) -> None:
        for name in ("bokeh-session-id", "bokeh-token"):
            request.arguments.pop(name, None)


@cache
def prepare_server() -> None:
    _share_one_heap()
    if panel.__version__.startswith("1.9."):
        _deliver_every_message(document)


def _share_one_heap() -> None:
    """With glibc each thread has a heap of its own, which would stay as large as the largest trace that it received."""
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 1)


def _deliver_every_message(module: Any) -> None:
    """Panel 1.9 clears its mark of pending messages after a write, even if more were queued during it.

    Those would wait for the visitor's next action, and a finished run would still say "simulating".
    It has no public way to send them, so this uses its private names. Later versions need no help.
    """
    dispatch = module._dispatch_msgs

    async def dispatch_all(doc: Any) -> None:
        if doc in module._WRITE_MSGS:
            module._WRITE_BLOCK[doc] = True
        await dispatch(doc)

    module._dispatch_msgs = dispatch_all
