"""The one model of a program's memory, commands and launches. The watches of pyopencl and of CUDA both tell it."""
