"""`lab site`."""

from __future__ import annotations

import argparse
import sys
from pathlib import Path

from lab.cli import SUCCESS
from lab.translation import LANGUAGES
from lab.website import write_site


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="DIR", help="a new or an empty folder, or that of an earlier site")
    parser.add_argument("--only", nargs="+", metavar="NOTEBOOK", help="only these notebooks, by name or by number")
    parser.add_argument("--language", type=str.lower, choices=LANGUAGES, default="opencl", help="that of the course")


def run(arguments: argparse.Namespace) -> int:
    warnings = write_site(arguments.folder, arguments.only, arguments.language, lambda step: print(step, flush=True))
    for warning in warnings:
        print(warning, file=sys.stderr)
    print(f"Wrote the site. Open {arguments.folder / 'index.html'}, or copy the folder to any web server.")
    return SUCCESS
