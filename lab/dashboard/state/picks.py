"""What the controls inside the tabs have chosen, as the texts that a link holds."""

from __future__ import annotations

import re

import param

_NAME = re.compile(r"[a-z]+\.[a-z_]+|rival|exercise|mistake")


def is_pick(name: str) -> bool:
    """A pick is named after its page and its control, as in `timings.largest`. Three have names of one word."""
    return bool(_NAME.fullmatch(name))


class Picks(param.Parameterized):
    """A view in a notebook has one of its own. In the dashboard, all share the visitor's."""

    picks: dict[str, str] = param.Dict({}, doc="A link may give any text, so each control checks its own.")  # type: ignore[assignment]

    def pick(self, name: str, text: str, forgetting: tuple[str, ...] = ()) -> None:
        self.picks = self.picks_without(*forgetting) | {name: text}

    def forget(self, *beginnings: str) -> None:
        self.picks = self.picks_without(*beginnings)

    def picks_without(self, *beginnings: str) -> dict[str, str]:
        return {name: text for name, text in self.picks.items() if not name.startswith(beginnings)}
