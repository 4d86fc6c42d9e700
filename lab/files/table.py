"""Finds the table of numbers in a text: its separator, where its heading ends, and its cells."""

from __future__ import annotations

import csv
import re
from typing import NamedTuple

from lab.errors import LabError
from lab.files.numerals import is_number, quoted, to_array
from lab.plan import Array

NUMBERS_ONLY = re.compile(r"""(?:[-+\u2212\d.,;|e"'\u2019\s]|nan|infinity|inf)*+""", re.IGNORECASE)
QUOTED = re.compile(r'"[^"]*"')
SEPARATOR_LINE = re.compile(r'\s*"?sep=([,;|\t])"?[,;\s]*', re.IGNORECASE)
COMMENT = re.compile(r"```|\s*#(?!N/A|[A-Z/0]+[!?]|#+(?:[,;\t]|$))")
"""A Markdown fence, or a line that starts with # and is no spreadsheet's error value, such as #DIV/0!."""
DAMAGED_NUMBER = re.compile(
    r"[\W_]*\d.*|\W+|#.*|n[/.]?a\.?|null|none|missing|error|true|false", re.IGNORECASE | re.DOTALL
)


class Row(NamedTuple):
    line: int
    cells: list[str]


def read_table(text: str, separator: str | None = None) -> Array:
    """The numbers below any title and header. One row or one column gives one dimension."""
    lines = ["" if COMMENT.match(line) else line for line in re.split(r"\r\n?|\n", text)]
    if declared := SEPARATOR_LINE.fullmatch(lines[0]):
        separator, lines[0] = declared[1], ""
    is_known = separator is not None
    separator = separator or _find_separator(lines)
    heading, body = _split_heading(_rows(lines, separator))
    header = heading[-1] if heading else None
    if not is_known and not (header and _names_each_column(header, body[0], separator)):
        _check_separator_is_plain(body, lines, separator)
    columns = _columns_in_use(header, body, separator)
    cells, first_lines = _cells(body, columns)
    array = to_array(cells, first_lines, expect_points=separator != ";" or len(columns) == 1)
    return array if 1 in (len(body), len(columns)) else array.reshape(len(body), len(columns))


def _find_separator(lines: list[str]) -> str:
    """The strongest separator that stands among the numbers. A tab also serves for a single column."""
    has_digits = [line for line in lines if re.search(r"\d|nan|inf", line, re.IGNORECASE)]
    sample = [line for line in has_digits if NUMBERS_ONLY.fullmatch(line)] or has_digits[-1:]
    unquoted = "\n".join(QUOTED.sub("0", line).strip() for line in sample)
    if ", " in unquoted or ",\t" in unquoted:
        return ";" if ";" in unquoted else ","
    return next((mark for mark in ";|\t, " if mark in unquoted), "\t")


def _rows(lines: list[str], separator: str) -> list[Row]:
    """The rows that are not empty."""
    if separator == " " or (separator == "\t" and _has_spaces_between_numbers(lines)):
        separator, lines = " ", [line.replace("\t", " ").strip() for line in lines]
    reader = csv.reader((line + "\n" for line in lines), delimiter=separator, skipinitialspace=True)
    try:
        rows = [Row(reader.line_num, [cell.strip() for cell in cells]) for cells in reader]
    except csv.Error:
        raise LabError(f"Line {reader.line_num}: a cell is too long. Look for a quote that is not closed.") from None
    return [row for row in rows if any(row.cells)]


def _has_spaces_between_numbers(lines: list[str]) -> bool:
    return any(re.search(r"\d +[-+.]?\d", line) and NUMBERS_ONLY.fullmatch(line) for line in lines)


def _split_heading(rows: list[Row]) -> tuple[list[Row], list[Row]]:
    """The heading ends with the last row of words above the first row of numbers. A faulty row stays in the body."""
    start = 0
    for position, row in enumerate(rows):
        filled = [cell for cell in row.cells if cell]
        if all(map(is_number, filled)):
            break
        is_remark = start > 0 and len(filled) == 1 and is_number(filled[0].split()[-1])  # "about 5" under a header
        if not is_remark and not any(is_number(cell) or DAMAGED_NUMBER.fullmatch(cell) for cell in filled):
            start = position + 1
    if start == len(rows):
        found = f"Line {rows[-1].line} has {quoted(rows[-1].cells[0])}, and there" if rows else "There"
        raise LabError(f"{found} are no numbers to read. Give some like 3 1 7 0, or as rows of a table.")
    return rows[:start], rows[start:]


def _names_each_column(header: Row, first: Row, separator: str) -> bool:
    """Words between spaces may as well be a title, so they settle nothing."""
    return separator != " " and sum(map(bool, header.cells)) == sum(map(bool, first.cells)) > 1


def _check_separator_is_plain(body: list[Row], lines: list[str], separator: str) -> None:
    """Refuses commas and spaces that may as well stand inside numbers, as in 1,5 and 1 000."""
    texts = [(row.line, QUOTED.sub('"..."', lines[row.line - 1]).strip()) for row in body]
    if separator == " ":
        for line, text in texts:
            if found := re.search(r"(?<!\S)[-+]?[1-9]\d{0,2} 0\d\d(?!\d)", text):
                raise LabError(f"Line {line}: {found[0]!r} may be one number or two. Remove the space, or the zeros.")
    if separator != ",":
        return
    is_one_column = all(
        re.fullmatch(r"[-+\u2212]?(\d+(\.\d{3})*(,\d+)?(e[-+]?\d+)?|nan|inf)", t, re.I) for _, t in texts
    )
    for line, text in texts:
        is_mixed = re.search(r"\d,?\s+[-+]?\d", text) and re.search(r"\d,\d", text)
        if (is_one_column and "," in text) or is_mixed or re.search(r"(?<![\d.])[1-9]\d{0,2},0\d\d(?!\d)", text):
            raise LabError(
                f"Line {line}: a comma in {quoted(text)} may stand between numbers or inside one. Put a space after "
                "each comma that separates, or add a first line 'sep=,'. If they are decimal commas, separate with "
                "semicolons, or for one column add a first line 'sep=;'."
            )


def _columns_in_use(header: Row | None, body: list[Row], separator: str) -> list[int]:
    """The columns that hold anything: spreadsheets also save empty ones."""
    columns = sorted({column for row in body for column, cell in enumerate(row.cells) if cell})
    if header and len(header.cells) > 1 and not header.cells[0] and columns[0] == 0:
        raise LabError(
            f"Line {header.line}: the first column, which starts with {quoted(body[0].cells[0])}, has no name and may "
            "only number the rows. Remove it (index=False in pandas), or name it if it is data."
        )
    if header and 1 < len(header.cells) < len(columns) and header.line == body[0].line - 1 and separator == ",":
        raise LabError(
            f"Line {body[0].line} has {len(columns)} cells, but {len(header.cells)} names stand above it. If it has "
            "decimal commas, separate with semicolons. If the line above is a title, put an empty line after it."
        )
    return columns


def _cells(body: list[Row], columns: list[int]) -> tuple[list[str], dict[str, int]]:
    """All cells in reading order, and the line on which each distinct one first stands."""
    cells: list[str] = []
    first_lines: dict[str, int] = {}
    for row in body:
        filled = [cell for cell in row.cells if cell]
        if len(filled) < len(columns) and all(map(is_number, filled)):
            raise LabError(
                f"Line {row.line}, which starts with {quoted(filled[0])}, fills {len(filled)} of the table's "
                f"{len(columns)} columns. Write nan for a missing value, or put a plain list on one line."
            )
        cells += filled
        for cell in filled:
            first_lines.setdefault(cell, row.line)
    return cells, first_lines
