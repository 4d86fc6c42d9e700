"""The lab against NumPy, Numba, pyopencl, CuPy and Oclgrind."""
