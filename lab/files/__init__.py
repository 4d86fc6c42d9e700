"""Users' data on its way in, and users' text on its way out to a spreadsheet."""

from lab.files.reading import read_data, read_numbers
from lab.files.spreadsheet import spreadsheet_text

__all__ = ["read_data", "read_numbers", "spreadsheet_text"]
