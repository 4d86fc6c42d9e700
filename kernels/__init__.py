"""The OpenCL C files of the lab, installed as `lab.kernels`."""
