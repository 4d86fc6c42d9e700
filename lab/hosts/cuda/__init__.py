"""The lab's CUDA runtime, for a program that runs natively and for a host function that the checker follows.

The calls of `headers/` all reach `runtime.py`. That checks each as CUDA does, and passes what is left to a `Device`.
"""

from pathlib import Path

HEADERS = Path(__file__).with_name("headers")
