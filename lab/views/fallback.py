"""Output that still says something where scripts are removed: in an untrusted notebook, or in a sanitised export."""

from __future__ import annotations

from hashlib import sha256
from html import escape

ADVICE = (
    "It needs scripts. In JupyterLab, run the first cell and this one again, or choose Trust Notebook. "
    "When you export to HTML, untick Sanitize HTML output."
)


def with_fallback(scripted: str, plain: str = "", drawn: str = "*") -> str:
    """Shows `scripted` where it may run, and `plain` until an element in that matches the selector `drawn`.

    Every sanitiser disables the style sheet that hides `plain`.
    """
    name = f"lab-plain-{sha256(scripted.encode(errors='replace')).hexdigest()[:12]}"
    hiding = f"<style>div:has({drawn}) + .{name} {{ display: none; }}</style>"
    return f'{_unless_escaped(hiding + scripted)}<div class="{name} mathjax_ignore">{plain}</div>'


def with_text(markup: str, text: str) -> str:
    """For markup without scripts, such as a table, which only a sanitised export spoils. That shows `text`."""
    return with_plain(markup, f"<pre><code>{escape(text)}</code></pre>")


def with_plain(markup: str, plain: str) -> str:
    """The same, where `plain` is markup of the few tags that a sanitised export keeps."""
    return f'{_unless_escaped(markup)}<div style="display: none">{plain}</div>'


def _unless_escaped(markup: str) -> str:
    """nbconvert's sanitiser turns most tags into text. It also drops `style`, so Jupyter's classes then hide it all."""
    return f'<div class="lm-Widget lm-mod-hidden" style="display: block !important; overflow: auto">{markup}</div>'
