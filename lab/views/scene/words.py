"""The terms that the stepper's script writes, in the dialect of the run."""

from __future__ import annotations

from lab.plan import Language
from lab.report import either, say, word, worded


def words(language: Language) -> dict[str, str]:
    return {
        "item": word("work-item", language),
        "shortItem": worded(either("item", cuda=say("<work-item>")), language),
        "Item": word("Work-item", language),
        "group": word("group", language),
        "localId": word("local id", language),
        "local": worded(either("local", cuda="shared"), language),
        "global": "global",
    }
