"""A live view as it stands, in words and pictures that need neither Python nor scripts."""

from __future__ import annotations

import json
import logging
import re
from base64 import b64encode
from collections.abc import Iterator
from html import escape, unescape
from itertools import groupby
from typing import Any

import nh3
import panel as pn

from lab.dashboard.widgets.stepper import Stepper
from lab.notebook.questions import Field
from lab.tables import text_table
from lab.views import style
from lab.views.fallback import with_plain
from lab.views.still import still

Output = dict[str, str]
"""One output of a cell, by its media types."""

_SPARED = {"b", "code", "div", "i", "pre"}
"""The tags that a sanitised export keeps."""


def stills(view: Any) -> list[Output]:
    """Each picture is an output of its own, since a sanitised export keeps no other image."""
    layout, outputs = pn.panel(view), list[Output]()
    sheet = _style_sheet(layout)
    for is_words, parts in groupby(_parts(layout), lambda part: isinstance(part, str)):
        run: list[Any] = list(parts)
        outputs += [_words("".join(run), sheet)] if is_words else run
    return outputs


def _style_sheet(layout: Any) -> str:
    """The panes' own rules, kept inside a still. Its class is named twice, to outweigh Jupyter's rules."""
    sheets = {sheet: None for pane in layout.select(pn.pane.HTML) for sheet in pane.stylesheets}
    rules = "".join(sheet.replace(":host", "&") for sheet in sheets if isinstance(sheet, str))
    paper = f"background: {style.PAPER}; color: {style.INK}; table {{ table-layout: auto; margin: 4px 0; }}"
    return f"<style>.lab-still.lab-still {{ {paper} {rules} }}</style>"


def _parts(part: Any) -> Iterator[str | Output]:
    """Markup and pictures, in the order of the layout. A control becomes its label and its value."""
    if not part.visible or "lab-legend" in part.css_classes:  # A still plot holds its own.
        return
    if isinstance(part, pn.layout.ListLike):
        for child in part:
            yield from _parts(child)
    elif isinstance(part, pn.pane.HoloViews) and part.object is not None:
        yield _picture(part.object)
    elif isinstance(part, pn.pane.HTML) and part.object:
        yield f"<div>{part.object}</div>"
    elif isinstance(part, Stepper):
        if (scene := json.loads(part.scene)) and (svg := still(scene["network"])):
            yield {"image/svg+xml": svg}
    elif isinstance(part, Field):
        choices = "; ".join(filter(None, part.choices))
        yield f"<p>{escape(f'Choose one: {choices}.' if choices else 'Make your guess before you read on.')}</p>"
    elif isinstance(part, pn.widgets.Select | pn.widgets.IntInput) and part.value is not None:
        options = zip(part.labels, part.values, strict=False) if isinstance(part, pn.widgets.Select) else ()
        shown = next((label for label, value in options if value == part.value), part.value)
        yield f"<span class='note' style='margin-right:1em'>{escape(part.label)}: <b>{escape(str(shown))}</b></span> "


def _picture(plot: Any) -> str | Output:
    logging.getLogger("matplotlib.font_manager").setLevel(logging.ERROR)  # It would announce its cache under the cell.
    try:
        from lab.views.still_plot import still_plot
    except ModuleNotFoundError:
        return "<p><i>A plot belongs here. To have it in an export, install matplotlib and run the cell again.</i></p>"
    try:
        title, image = still_plot(plot)
    except (AttributeError, LookupError, TypeError, ValueError) as error:  # A learner's own plot may hold anything.
        return f"<p><i>A plot belongs here. It has no still picture ({escape(repr(error))}).</i></p>"
    return {"image/png": b64encode(image).decode(), "text/plain": title}


def _words(markup: str, sheet: str) -> Output:
    styled = f'{sheet}<div class="lab-still mathjax_ignore">{markup}</div>'
    markup = re.sub(r"<table.*?</table>", _as_text, markup, flags=re.DOTALL)
    markup = re.sub(r"<span class='badge.*?>(.*?)</span>|<h\d>(.*?)</h\d>", r"<b>\1\2.</b>", markup)
    markup = re.sub(r"(?<=[</])(p|li)(?=[ >])", "div", markup)
    plain = nh3.clean(markup, tags=_SPARED, clean_content_tags={"details", "style"}, attributes={})
    return {"text/html": with_plain(styled, plain)}


def _as_text(table: re.Match[str]) -> str:
    head, *rows = (list(_cells(row)) for row in table[0].split("</tr>")[:-1])
    return f"<pre><code>{escape(text_table(head, rows))}</code></pre>"


def _cells(row: str) -> Iterator[str]:
    for attributes, markup in re.findall(r"<t[dh]\b([^>]*)>(.*?)</t[dh]>", row, re.DOTALL):
        if span := re.search(r"colspan=.(\d+)", attributes):
            yield from [""] * (int(span[1]) - 1)
        yield unescape(nh3.clean(markup, tags=set())).strip()
