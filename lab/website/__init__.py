"""The manual and the executed course as a static site, which asks nothing of another host. Sphinx builds it."""

from __future__ import annotations

import io
from collections.abc import Callable, Sequence
from importlib import resources
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory

from lab import manual
from lab.classroom import list_exercises
from lab.classroom.handout import write_handout
from lab.classroom.loading import Edition
from lab.errors import LabError
from lab.files.writing import require_writable, write_file
from lab.version import __version__
from lab.views import style
from lab.website.links import with_linked_files, without_colours

_NEEDED = ("furo", "ipykernel", "matplotlib", "myst_parser", "nbclient", "sphinx")
_MARK = ".reduction-lab-site"
"""The files of the last site in a folder, one a line. No other file there is ever changed."""
_COLOURS = {"color-brand-primary": style.BLUE, "color-brand-content": style.BLUE, "color-brand-visited": style.BLUE}
_SETTINGS = {
    "project": "Reduction Lab",
    "release": __version__,
    "extensions": ["myst_parser"],
    "myst_heading_anchors": 6,
    "smartquotes": False,
    "highlight_language": "none",
    "suppress_warnings": ["misc.highlighting_failure", "myst.header"],
    "html_theme": "furo",
    "html_title": "Reduction Lab",
    "html_theme_options": {"light_css_variables": _COLOURS},
    "html_static_path": ["_static"],
    "html_css_files": ["site.css"],
    "html_copy_source": False,
    "html_show_copyright": False,
    "html_use_index": False,
}
_WELCOME = """\
# Reduction Lab

Learn parallel reductions and scans from real kernels. This site holds the course, with every cell already run, and the
manual. You can step through each trace here. To change a kernel or to have an exercise marked,
[install the lab](README.md).
"""


def write_site(
    folder: Path, only: Sequence[str] | None = None, language: str = "opencl", tell: Callable[[str], None] = print
) -> list[str]:
    """Gives Sphinx's warnings. `only` holds the notebooks' names or numbers, and `tell` hears of each slow step."""
    if missing := [name for name in _NEEDED if find_spec(name) is None]:
        raise LabError(f'This needs {", ".join(missing)}. In the lab\'s clone, run: pip install ".[site]"')
    from lab.website.course import executed

    if folder.exists() and not (folder / _MARK).is_file() and (folder.is_file() or any(folder.iterdir())):
        raise LabError(f"{folder} holds something other than a site of the lab's. Name a new or an empty folder.")
    require_writable(folder / _MARK)
    with TemporaryDirectory() as temporary:
        course, source, built = (Path(temporary, name) for name in ("course", "source", "built"))
        write_handout(course, list_exercises(hand_out=course), edition=Edition(language))
        texts, parts = {"README.md": manual.readme()}, dict[str, list[str]]()
        for notebook in _chosen(sorted(course.glob("*.ipynb")), only):
            tell(f"Running {notebook.name}")
            texts[name := f"notebooks/{notebook.stem}.md"] = executed(notebook)
            parts.setdefault("The course", []).append(name)
        for page in manual.pages():
            texts[str(page.path)] = page.text
            parts.setdefault(page.part, []).append(f"{page.title} <{page.path}>")
        texts["index.md"] = _WELCOME + _contents(parts | {"About": ["The lab in short <README.md>"]})
        for name, content in with_linked_files(texts).items():
            write_file(source / name, content)
        write_file(source / "_static" / "site.css", resources.files(__name__).joinpath("site.css").read_bytes())
        tell("Writing the pages")
        warnings = _build(source, built, Path(temporary, "cache"))
        _publish(built, folder)
    return warnings


def _chosen(notebooks: list[Path], only: Sequence[str] | None) -> list[Path]:
    names = {path: {path.name, path.stem, path.stem[:2], str(int(path.stem[:2]))} for path in notebooks}
    if unknown := set(only or ()).difference(*names.values()):
        known = ", ".join(path.stem for path in notebooks)
        raise LabError(f"There is no notebook called {min(unknown)!r}. Use some of {known}, or their numbers.")
    return [path for path in notebooks if only is None or names[path] & set(only)]


def _contents(parts: dict[str, list[str]]) -> str:
    lists = {part: "\n".join(entries) for part, entries in parts.items()}
    return "".join(f"\n```{{toctree}}\n:caption: {part}\n:maxdepth: 1\n\n{lists[part]}\n```\n" for part in lists)


def _build(source: Path, built: Path, cache: Path) -> list[str]:
    from sphinx.application import Sphinx
    from sphinx.util.docutils import docutils_namespace, patch_docutils

    warnings = io.StringIO()
    with patch_docutils(), docutils_namespace():
        Sphinx(source, None, built, cache, "html", dict(_SETTINGS), status=None, warning=warnings).build()
    return without_colours(warnings.getvalue()).replace(f"{source}/", "").splitlines()


def _publish(built: Path, folder: Path) -> None:
    """Takes the place of an earlier site. An instructor's own files beside that stay."""
    mark = folder / _MARK
    names = {path.relative_to(built).as_posix() for path in built.rglob("*") if path.is_file()}
    before = set(mark.read_text("utf-8").splitlines()) if mark.exists() else set()
    if own := [name for name in sorted(names - before) if (folder / name).exists()]:
        raise LabError(f"{folder / own[0]} is not the lab's, and the site has a file of that name. Move it away.")
    write_file(mark, "\n".join(sorted(names | before)))
    for name in names:
        write_file(folder / name, (built / name).read_bytes())
    for path in [*folder.rglob("*")]:
        if path.relative_to(folder).as_posix() in before - names:
            path.unlink()
    write_file(mark, "\n".join(sorted(names)))
