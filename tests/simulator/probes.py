"""Runs the small kernels of this folder's .asc files."""

from dataclasses import dataclass

import torch

from torch_ascend_ops.ascend.soc import SOCS
from torch_ascend_ops.ascend.structs import I32, U32, Struct
from torch_ascend_ops.simulator.device import SimulatedDevice
from torch_ascend_ops.simulator.profile import Profile

CHIP_910B, CHIP_950 = "Ascend910B3", "Ascend950PR_9579"


@dataclass(frozen=True)
class ProbeTiling(Struct):
    choice: I32
    count: U32


def probe_device(chip=CHIP_910B):
    profile = Profile(SOCS[chip])
    return SimulatedDevice(SOCS[chip], [profile], kernels="probes"), profile


def run(kernel, x, choice=0, *, count=None, size=None, dtype=None, cores=1, chip=CHIP_910B):
    """Launches `kernel` on `x`. Returns its output, which need not be written in full, and the profile."""
    device, profile = probe_device(chip)
    count = len(x) if count is None else count
    with device.call():
        out = device.workspace(len(x) if size is None else size, dtype or x.dtype)
        device.launch(kernel, cores, ProbeTiling(choice, count), reads=(x,), writes=(out,))
    return out, profile


def output(kernel, x, choice=0, **options):
    """The same, from and to NumPy."""
    return run(kernel, torch.from_numpy(x), choice, **options)[0].numpy()
