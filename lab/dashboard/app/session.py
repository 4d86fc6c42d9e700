"""What carries a visit through a reload, the Back button and the loss of the server."""

from __future__ import annotations

import base64
from typing import Any, ClassVar
from urllib.parse import parse_qsl

import param
from panel.custom import JSComponent

from lab.dashboard.state.link import query_of, revisit
from lab.dashboard.state.remainder import packed_code, packed_data, take_back
from lab.dashboard.state.visitor import IN_A_LINK, TRIED, State
from lab.dashboard.widgets import look
from lab.dashboard.widgets.keeper import script
from lab.dashboard.widgets.upload import SEND_IN_PIECES, Pieces
from lab.lessons.settings import OwnData
from lab.limits import UPLOAD_BYTES

_CHECKING = " with an own kernel"


class Session(JSComponent):
    """`pn.state.location` would add an entry to the browser's history at every step."""

    address = param.List(doc="The query, the place and what is set aside. Each new place or aside enters the history.")
    token = param.String(doc="The one that this browser has shown, if it is right.")
    code = param.String(doc="The visitor's code and times that the address does not hold.")

    _esm = SEND_IN_PIECES + script("store", "session")
    _stylesheets: ClassVar[list[Any]] = [look.NOTICE]

    def __init__(self, state: State) -> None:
        super().__init__(margin=0, sizing_mode="stretch_width", css_classes=["lab-connection"], styles=look.STICKY)
        self._state, self._pieces = state, Pieces(UPLOAD_BYTES)
        self._kept_data: OwnData | None = None
        state.param.watch(self._follow, [*IN_A_LINK, "times", "aside"])
        self._follow()

    def _follow(self, *events: Any) -> None:
        state = self._state
        query, left_out = query_of(state, state.tab)
        place = f"{state.strategy.name} {state.tab} {state.sections.get(state.tab)}"
        place += f" tried {state.lesson.name}" if TRIED in state.picks else ""
        place += _CHECKING if state.is_checking else ""
        aside = state.aside.name if state.aside else ""
        self.param.update(address=[query, place, aside], code=packed_code(state, "code" in left_out))
        if (data := state.data if "data" in left_out else None) is not self._kept_data:
            self._kept_data = data
            self._send_msg({"content": data and base64.b64encode(packed_data(data)).decode()})

    def _handle_msg(self, data: Any) -> None:
        if "piece" in data:
            self._pieces.add(data)
        elif "token" in data:
            if self._state.admit(str(data["token"])):
                self.token = self._state.token
        elif "query" in data:
            self._revisit(dict(parse_qsl(data["query"], keep_blank_values=True)), data["aside"], str(data["place"]))
        else:
            content = self._pieces.take()
            take_back(self._state, str(data["code"]), content if data["has_upload"] else None)

    def _revisit(self, query: dict[str, str], aside: str, place: str) -> None:
        """Going back to before something was set aside brings that back."""
        state = self._state
        with param.parameterized.batch_call_watchers(state):
            if state.aside and state.aside.name != aside:
                state.bring_back()
            revisit(state, query, place.endswith(_CHECKING))
