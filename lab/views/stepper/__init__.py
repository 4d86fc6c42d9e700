"""The script and the style sheet that draw a scene: in the dashboard, in a notebook and in a saved file alike."""

from __future__ import annotations

from importlib import resources

from lab.views import style
from lab.views.style import tint

_PARTS = ("dom", "network", "lanes", "source", "memory", "table", "notices", "stepper")
_VARIABLES = {
    "font": style.FONT,
    "monospace": style.MONOSPACE,
    "ink": style.INK,
    "muted": style.MUTED,
    "wire": style.WIRE,
    "rule": style.RULE,
    "paper": style.PAPER,
    "shade": tint(style.IDLE, 0.5),
    "blue": style.BLUE,
    "waiting": style.WAITING,
    "idle": style.IDLE,
    "polling": tint(style.READING, 0.2),
}
_TINTED = {
    "reading": style.READING,
    "combining": style.COMBINING,
    "writing": style.WRITING,
    "atomic": style.PURPLE,
    "bad": style.BAD,
    "chosen": style.CHOSEN,
}
_OUTPUTS = (style.BLUE, style.ORANGE, style.GREEN, style.PURPLE, style.YELLOW, style.MUTED, style.VERMILION, "#5e3cc4")


def _read(name: str) -> str:
    return resources.files(__name__).joinpath(name).read_text(encoding="utf-8")


def _palette() -> str:
    variables = _VARIABLES | _TINTED | {f"{name}-tint": tint(colour, 0.5) for name, colour in _TINTED.items()}
    feeds = "".join(f".feeds-{k} {{ --feeds: {tint(colour)}; }}\n" for k, colour in enumerate(_OUTPUTS))
    return f".stepper {{ {' '.join(f'--{name}: {value};' for name, value in variables.items())} }}\n{feeds}"


SCRIPT = "\n".join(_read(f"{part}.js") for part in _PARTS)
"""Defines the class `Stepper`."""

STYLE = _palette() + _read("stepper.css")
