"""What Panel needs of a server that several visitors share."""

import asyncio
import gc
import subprocess
import sys
import weakref
from unittest.mock import Mock

import panel as pn
import pytest
from bokeh.document import Document
from panel.io import document

from lab.dashboard.app.server import prepare_server
from lab.dashboard.state import TABS, State
from lab.dashboard.tabs import load_tab

COMPONENTS = """
from panel.custom import JSComponent
from lab.dashboard.app.page import TABS, load_tab

def own():
    return sorted(kind.__name__ for kind in JSComponent.__subclasses__() if kind.__module__.startswith("lab."))

print(own())
for title in TABS:
    load_tab(title)
print(own())
"""


def test_no_tab_defines_a_component_that_an_open_page_would_lack():
    before, after = subprocess.check_output([sys.executable, "-c", COMPONENTS], text=True).splitlines()
    assert before == after != "[]"


def test_no_message_is_left_in_the_queue(monkeypatch):
    prepare_server()
    doc, connection, sent = Document(), Mock(_socket=object()), []
    connection.protocol.create = lambda kind, events: events

    async def write(message):
        sent.append(message)
        if message == "simulating":
            document.schedule_write_events(doc, [connection], "finished")

    async def serve():
        document.schedule_write_events(doc, [connection], "simulating")
        for _ in range(20):
            await asyncio.sleep(0)

    monkeypatch.setitem(document.extra_socket_handlers, object, lambda connection, msg: [write(msg)])
    asyncio.run(serve())
    assert sent == ["simulating", "finished"]


@pytest.mark.parametrize("title", TABS)
def test_a_visitor_who_has_left_is_forgotten(title):
    state = State(tab=title)
    state.run_edit(state.strategy.source.replace("barrier(CLK_LOCAL_MEM_FENCE);", ""))
    assert state.report.findings
    page, visitor = pn.panel(load_tab(title)(state)), weakref.ref(state)
    del state, page
    gc.collect()
    assert visitor() is None
