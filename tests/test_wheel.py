"""A wheel that is built here works outside the checkout, with and without an OpenCL driver."""

import asyncio
import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from tests.benchmarks.wire import Visitor
from tests.browser.driving import LAB_SERVE, serving

ROOT = Path(__file__).parent.parent
FOLDERS = {"lab": "lab", "kernels": "lab/kernels", "notebooks": "lab/notebooks", "docs": "lab/docs"}
NOT_SHIPPED = shutil.ignore_patterns("__pycache__", ".*")


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    """It is built from a copy, so that the checkout stays clean."""
    source = tmp_path_factory.mktemp("source")
    for folder in FOLDERS:
        shutil.copytree(ROOT / folder, source / folder, ignore=NOT_SHIPPED)
    for name in ("pyproject.toml", "README.md"):
        shutil.copy(ROOT / name, source)
    pip("wheel", "--no-build-isolation", "--wheel-dir", source, source)
    return next(source.glob("*.whl"))


@pytest.fixture(scope="module")
def installed(wheel, tmp_path_factory):
    """The environment in which `lab` is the wheel's."""
    target = tmp_path_factory.mktemp("installed")
    pip("install", "--target", target, wheel)
    return {"PYTHONPATH": str(target)}


@pytest.fixture
def no_driver(installed, tmp_path):
    (tmp_path / "no-drivers").mkdir()
    return installed | {"OCL_ICD_VENDORS": str(tmp_path / "no-drivers")}


def pip(command, *words):
    subprocess.run([sys.executable, "-m", "pip", command, "--quiet", "--no-deps", "--no-index", *words], check=True)


def python(environment, folder, *words):
    done = subprocess.run(
        [sys.executable, *words], cwd=folder, env=os.environ | environment, capture_output=True, text=True, check=False
    )
    return done.returncode, done.stdout + done.stderr


async def first_headline(url):
    visitor = Visitor()
    await visitor.open(url)
    visitor.close()
    return visitor.headline


def test_it_holds_every_file_but_the_solutions(wheel):
    shipped = {name for name in zipfile.ZipFile(wheel).namelist() if name.startswith("lab/")}
    files = {
        f"{package}/{path.relative_to(wheel.parent / folder).as_posix()}"
        for folder, package in FOLDERS.items()
        for path in (wheel.parent / folder).rglob("*.*")
        if folder != "notebooks" or path.suffix in (".py", ".ipynb")
    }
    solutions = {name for name in files if "/solution." in name}
    assert len(solutions) >= 20
    assert shipped == files - solutions


def test_the_commands_work_without_a_driver(wheel, no_driver, tmp_path):
    def lab(*words):
        return python(no_driver, tmp_path, "-m", "lab", *words)

    assert python(no_driver, tmp_path, "-c", "import lab; print(lab.__file__)")[1].startswith(no_driver["PYTHONPATH"])
    assert lab("--version") == (0, f"lab {wheel.name.split('-')[1]}\n")
    code, said = lab("run", "shuffle", "--numbers", "3", "1", "7", "40")
    assert (code, "51" in said, "simulator" in said) == (0, True, True), said

    shutil.copy(ROOT / "kernels/mistakes/no-barrier-after-load/broken.cl", tmp_path)
    code, said = lab("check", "broken.cl", "--task", "partials")
    assert (code, said[:5]) == (1, "race,"), said

    code, said = lab("check", ROOT / "tests/compiler/files/if-true.cu", "--task", "total")
    assert (code, said[:5]) == (1, "race,"), said

    listed = "from lab.manual import pages; print(sum(page.path.parent.name == 'docs' for page in pages()))"
    assert python(no_driver, tmp_path, "-c", listed) == (0, f"{len(list(ROOT.glob('docs/*.md')))}\n")

    code, said = lab("handout", "class/ada")
    assert code == 0, said
    assert len(list(tmp_path.glob("class/ada/*.ipynb"))) == len(list(ROOT.glob("notebooks/*.ipynb")))
    starter = min(tmp_path.glob("class/ada/*.cl"))
    assert lab("check", starter, "--exercise", starter.stem)[0] == 1
    solution = ROOT / "kernels/exercises" / starter.stem / "solution.cl"
    assert lab("check", solution, "--exercise", starter.stem)[0] == 0


def test_the_dashboard_is_served_without_a_driver(no_driver, tmp_path):
    with serving(LAB_SERVE, tmp_path, **no_driver) as server:
        assert "pass" in asyncio.run(first_headline(f"{server.url}lab")) and server.tracebacks() == []


def test_a_kernel_runs_on_the_driver(opencl, installed, tmp_path):
    words = ("run", "shuffle", "--device", "opencl", "--numbers", "3", "1", "7", "40")
    code, said = python(installed, tmp_path, "-m", "lab", *words)
    assert (code, "51" in said, opencl.name in said) == (0, True, True), said
