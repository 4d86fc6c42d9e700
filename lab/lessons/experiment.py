"""The run that a lesson's "Try next" stands for."""

from __future__ import annotations

from functools import lru_cache
from typing import NamedTuple

from lab.lessons.region import AUTOMATIC
from lab.lessons.settings import Settings, settle
from lab.strategies import get_strategy


class NextRun(NamedTuple):
    settings: Settings
    choices: dict[str, str]
    """Where the settings depart from their own strategy's lesson, as `settle` and a link take them."""
    tab: str


@lru_cache(maxsize=128)
def next_run(current: Settings) -> NextRun | None:
    """The lesson's example with its "Try next" done, or None if the lesson has no experiment.

    The lesson's sentences are about its own example, so only the language is kept from the visitor's choices.
    Another strategy gets the same problem, and not that of its own lesson.
    """
    experiment = current.strategy.lesson.experiment
    if experiment is None:
        return None
    strategy = get_strategy(experiment.strategy or current.strategy.name)
    usual = _as_choices(Settings.of_lesson(strategy))
    wanted = _as_choices(Settings.of_lesson(current.strategy)) | {"language": current.language, **experiment.choices}
    kept = {name: wanted.get(name, AUTOMATIC) for name in usual} | dict(experiment.choices)
    choices = {name: text for name, text in kept.items() if text != usual.get(name)}
    return NextRun(settle(strategy.name, choices), choices, experiment.tab)


def _as_choices(settings: Settings) -> dict[str, str]:
    """The text of each control that strategies of a family share, and of each option."""
    options = dict(settings.options)
    choices = {
        "op": settings.op if isinstance(settings.op, str) else " and ".join(settings.op),
        "dtype": settings.dtype,
        "shape": " × ".join(map(str, settings.shape)),
        "pattern": settings.pattern,
        "group_size": str(settings.group_size),
        "warp_width": str(settings.warp_width),
        "language": settings.language,
        **{option.name: str(options.get(option.name) or AUTOMATIC) for option in settings.strategy.options},
    }
    if settings.strategy.family == "scan":
        choices["scan"] = "exclusive" if settings.exclusive else "inclusive"
    if settings.region.axis:
        choices["axis"] = " and ".join(map(str, settings.region.axis))
    return choices
