"""Text that stays text when a spreadsheet opens it."""

import csv
import io
from collections.abc import Iterable

FORMULA_STARTS = ("=", "+", "-", "@", "\uff1d", "\uff0b", "\uff0d", "\uff20")
"""With their full-width twins, which some spreadsheets also take for the start of a formula."""


class Verbatim(str):
    """The user's own text on its way back into the system that it came from, which would keep an apostrophe."""


def spreadsheet_text(cell: str) -> str:
    """A user's text for one CSV cell, with an apostrophe in front if it would be taken for a formula.

    Quoting is still the job of `csv.writer`. Write numbers without this, or a negative one becomes text.
    """
    is_formula = cell.startswith(("\t", "\r", "\n")) or cell.lstrip().startswith(FORMULA_STARTS)
    return f"'{cell}" if is_formula else cell


def csv_text(rows: Iterable[Iterable[str | float]]) -> str:
    """Numbers stay numbers, and texts stay text. A lone dash, which stands for no value, is no formula."""

    def written(cell: str | float) -> str:
        if not isinstance(cell, str):
            return f"{cell:g}"
        return cell if cell == "-" or isinstance(cell, Verbatim) else spreadsheet_text(cell)

    text = io.StringIO()
    csv.writer(text).writerows(map(written, row) for row in rows)
    return text.getvalue()
