"""A visitor without a browser. It speaks Bokeh's protocol, so that a roomful leaves the processor to the server."""

import asyncio
import html
import json
import re
import uuid

from tornado.httpclient import AsyncHTTPClient
from tornado.websocket import websocket_connect

PATIENCE_SECONDS = 120


class Visitor:
    def __init__(self):
        self.models = {}
        """By id, the attributes of everything that the server has sent, the newest last."""
        self._news = asyncio.Event()

    async def open(self, url):
        page = await AsyncHTTPClient().fetch(url, request_timeout=PATIENCE_SECONDS)
        await self.connect(url, re.search(r'"token":"([^"]+)"', page.body.decode())[1])

    async def connect(self, url, token):
        self._socket = await websocket_connect(
            f"ws{url.removeprefix('http')}/ws", subprotocols=["bokeh", token], max_message_size=2**28
        )
        await self._socket.read_message()  # As a browser does, it waits to be greeted.
        self._reader = asyncio.create_task(self._read())
        await self._send("PULL-DOC-REQ", {})
        await self.until(lambda: self.headline)
        await self._event("document_ready", [])

    def close(self):
        self._reader.cancel()
        self._socket.close()

    @property
    def headline(self):
        """With any message. It is empty while a run is under way."""
        return next((text for text in self.texts() if "lab-result" in text and "data-strategy" in text), "")

    def texts(self):
        return [html.unescape(model["text"]) for model in self.models.values() if isinstance(model.get("text"), str)]

    def find(self, attribute, wanted=""):
        """The id of the newest model whose attribute holds what is wanted."""
        return next((key for key, model in reversed(self.models.items()) if wanted in model.get(attribute, ())), None)

    async def until(self, condition):
        async with asyncio.timeout(PATIENCE_SECONDS):
            while not condition():
                self._news.clear()
                await self._news.wait()

    async def set(self, key, attribute, value):
        self.models[key][attribute] = value
        change = {"kind": "ModelChanged", "model": {"id": key}, "attr": attribute, "new": value}
        await self._send("PATCH-DOC", {"events": [change]})

    async def choose(self, control, value):
        await self.set(self.find("css_classes", f"lab-control-{control}"), "value", value)

    async def press(self, label):
        key = next(key for key, model in reversed(self.models.items()) if model.get("label") == label)
        await self._event("button_click", [["model", {"id": key}]])

    async def _event(self, name, entries):
        event = {"type": "event", "name": name, "values": {"type": "map", "entries": entries}}
        await self._send(
            "PATCH-DOC", {"events": [{"kind": "MessageSent", "msg_type": "bokeh_event", "msg_data": event}]}
        )

    async def _send(self, kind, content):
        for part in ({"msgid": uuid.uuid4().hex, "msgtype": kind}, {}, content):
            await self._socket.write_message(json.dumps(part))

    async def _read(self):
        while (frame := await self._socket.read_message()) is not None:
            if isinstance(frame, str):
                json.loads(frame, object_hook=self._note)
                self._news.set()

    def _note(self, part):
        if part.get("type") == "object" and "id" in part:
            self.models[part["id"]] = part.get("attributes", {})
        elif part.get("kind") == "ModelChanged":
            self.models.setdefault(part["model"]["id"], {})[part["attr"]] = part["new"]
        return part
