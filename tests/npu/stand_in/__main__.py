"""Runs a script on `npu` tensors over the stand-in. `make on-stand-in` sets up the environment for this."""

import runpy
import sys
from pathlib import Path

import torch

from torch_ascend_ops.core import libraries

from . import host_operators


def wait_for_open_devices() -> None:
    """The stand-in runs a kernel only when something waits for it, so a fault could otherwise go unseen."""
    for device in range(torch.npu.device_count()):
        if host_operators.runtime.stand_in_open_devices() >> device & 1:
            torch.npu.synchronize(device)


def main() -> None:
    libraries.DIRECTORY = Path(__file__).parents[3] / "build" / "stand-in"
    host_operators.install()
    del sys.argv[0]
    sys.path[0] = str(Path(sys.argv[0]).resolve().parent)  # as `python script.py` has it
    try:
        runpy.run_path(sys.argv[0], run_name="__main__")
    except SystemExit as ending:
        if ending.code:
            raise
    wait_for_open_devices()


main()
