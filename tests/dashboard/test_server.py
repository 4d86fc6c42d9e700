"""A message that is queued while another is being written still reaches the visitor."""

import asyncio
from unittest.mock import Mock

from bokeh.document import Document
from panel.io import document

from lab.dashboard.server import prepare_server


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
