"""Slow work leaves the event loop, which all visitors share."""

from __future__ import annotations

import asyncio
import logging
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

import panel as pn

from lab.errors import LabError

Result = TypeVar("Result")

# asyncio's own pool has a few threads only, and most of these just wait for a worker process.
_threads = ThreadPoolExecutor(max_workers=64, thread_name_prefix="dashboard")


def is_served() -> bool:
    """False in a notebook or a script."""
    return bool(pn.state.curdoc and pn.state.curdoc.session_context)


async def in_background(job: Callable[..., Result], *args: Any) -> Result:
    """Calls `job` in a thread. Whatever goes wrong comes back as a LabError, which a page can show."""
    try:
        return await asyncio.get_running_loop().run_in_executor(_threads, job, *args)
    except LabError:
        raise
    except Exception as error:
        raise LabError(own_fault(error)) from error


def own_fault(error: BaseException) -> str:
    """Logs an error that is the lab's and not the visitor's, and returns what to tell the visitor."""
    logging.getLogger(__name__).error("The dashboard failed", exc_info=error)
    return f"The lab itself failed ({type(error).__name__}). The server's log has the details."
