import pyopencl as cl
import pytest

from tests.watching.host import Host


@pytest.fixture(scope="session")
def queue(opencl):
    platform, device = opencl.address
    return cl.CommandQueue(cl.Context([cl.get_platforms()[platform].get_devices()[device]]))


@pytest.fixture
def host(queue):
    return Host(queue)
