"""Makes a control a part of the visitor's state, and so of the link, a reload and the Back button."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import panel as pn

from lab.dashboard.state.picks import Picks, is_pick


class Choice:
    """The widget shows what was picked under `name` if it offers that, and otherwise its usual value.

    Args:
        changed: Called when the pick has changed, whether by the widget or by an address.
        forgetting: The picks that lose their meaning when the visitor makes this one.
    """

    def __init__(
        self,
        picks: Picks,
        name: str,
        widget: Any,
        changed: Callable[[], Any] = lambda: None,
        forgetting: tuple[str, ...] = (),
    ) -> None:
        assert is_pick(name), name
        self.widget, self._picks, self._name = widget, picks, name
        self._changed, self._forgetting = changed, forgetting
        self._text, self._is_showing = picks.picks.get(name), False
        self.offer(widget.value)
        widget.param.watch(self._record, "value")
        picks.param.watch(self._follow, "picks")

    @property
    def value(self) -> Any:
        return self.widget.value

    def offer(self, usual: Any, **params: Any) -> None:
        """The view's own change of the widget, such as other `options`. It picks nothing, and calls nothing."""
        self._usual, self._is_showing = usual, True
        try:
            with pn.io.hold():
                options = getattr(self.widget, "values", None)
                self.widget.param.update(**params)
                picked = None if self._text is None else _value_of(self._text, self.widget)
                self.widget.value = usual if picked is None else picked
                if options != getattr(self.widget, "values", None):
                    self.widget.param.trigger("value")  # The browser knows what is ticked only by its place.
        finally:
            self._is_showing = False

    def _record(self, event: Any) -> None:
        if not self._is_showing and event.new is not None:
            self._picks.pick(self._name, as_text(event.new), self._forgetting)

    def _follow(self, event: Any) -> None:
        if (text := self._picks.picks.get(self._name)) != self._text:
            self._text = text
            self.offer(self._usual)
            self._changed()


def as_text(value: Any) -> str:
    return "/".join(value) if isinstance(value, list) else str(value)


def _value_of(text: str, widget: Any) -> Any:
    """None if the widget cannot show it. No file's name holds a slash, so that parts the texts of a list."""
    if isinstance(widget, pn.widgets.CheckBoxGroup):
        ticked = [value for value in text.split("/") if value in widget.values]
        return ticked if ticked or not text else None
    if isinstance(widget, pn.widgets.IntInput):
        is_number = text.isdecimal() and len(text) < 10
        return min(int(text), int(text) if widget.end is None else widget.end) if is_number else None
    if isinstance(widget.value, bool) and not hasattr(widget, "values"):
        return text == "True"
    if hasattr(widget, "values"):
        return next((value for value in widget.values if as_text(value) == text), None)
    return text
