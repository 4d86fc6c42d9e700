import pyopencl as cl
import pytest


@pytest.fixture(scope="module")
def queue(opencl):
    platform, device = opencl.address
    return cl.CommandQueue(cl.Context([cl.get_platforms()[platform].get_devices()[device]]))
