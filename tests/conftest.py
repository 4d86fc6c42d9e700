"""Fixtures for all tests. Import the helper with `from tests.conftest import require`."""

import math
import os

import pytest

import lab
from lab.compiler import cache


def require(condition, reason):
    """Skips a test on a machine that lacks something. CI has everything, so there it fails."""
    if not condition:
        if os.environ.get("CI", "").lower() == "true":
            pytest.fail(f"CI must not skip: {reason}")
        pytest.skip(reason)


@pytest.fixture(scope="session", autouse=True)
def own_cache(tmp_path_factory):
    """The tests share a cache of compiled kernels, which is not the user's."""
    base = tmp_path_factory.getbasetemp()
    os.environ.setdefault("ZIG_GLOBAL_CACHE_DIR", str(cache.folder().with_name("zig")))  # It takes a minute to fill.
    os.environ["REDUCTION_LAB_CACHE"] = str((base.parent if "PYTEST_XDIST_WORKER" in os.environ else base) / "cache")


@pytest.fixture(scope="session", autouse=True)
def no_repairs():
    """Thousands of tests check a faulty kernel for its finding alone. Those that want a repair ask for `repairs`."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(lab.limits, "REPAIR_SECONDS", 0)
        yield


@pytest.fixture
def repairs(monkeypatch):
    """With only the limit on their number, so that no test depends on the machine's pace."""
    monkeypatch.setattr(lab.limits, "REPAIR_SECONDS", math.inf)


@pytest.fixture(scope="session")
def opencl():
    """The default OpenCL device."""
    require(len(lab.list_devices()) > 1, "there is no OpenCL driver")
    return lab.devices.select_device("opencl")


@pytest.fixture(params=["opencl", "simulator"])
def device(request):
    """Runs a test once on OpenCL and once on the simulator."""
    return request.getfixturevalue("opencl") if request.param == "opencl" else lab.devices.SIMULATOR
