"""Runs the small kernels of this folder's .asc files."""

from typing import NamedTuple

import torch

from torch_ascend_ops.ascend.device import DeviceProgram
from torch_ascend_ops.ascend.soc import SOCS
from torch_ascend_ops.ascend.structs import I32, U32
from torch_ascend_ops.core.backend import Call, Output
from torch_ascend_ops.simulator.device import SimulatedDevice
from torch_ascend_ops.simulator.profile import Profile

CHIP_910B, CHIP_950 = "Ascend910B3", "Ascend950PR_9579"


class ProbeTiling(NamedTuple):
    choice: I32
    count: U32


class Probe(DeviceProgram):
    """A call on the tensor `x`, with one float32 output if `output_size` is given."""

    def __init__(self, x=None, output_size=0, chip=CHIP_910B, profile=None):
        outputs = (Output((output_size,), torch.float32),) if output_size else ()
        super().__init__(Call((x,), outputs), SOCS[chip])
        self.x, self.profile = x, profile or Profile(self.soc)

    def add(self, kernel, target, choice=0, count=0, cores=1):
        self.launch(kernel, cores, ProbeTiling(choice, count), self.operands, (target,))

    def run(self):
        """Returns the buffers, the output first."""
        return SimulatedDevice(self.soc, list, kernels="probes").run(self, [self.x], [self.profile])


def run(kernel, x, choice=0, *, count=None, size=None, dtype=None, cores=1, chip=CHIP_910B):
    """Launches `kernel` on `x`. Returns its output, which need not be written in full, and the profile."""
    probe = Probe(x, chip=chip)
    out = probe.temporary((len(x) if size is None else size,), dtype or x.dtype)
    probe.add(kernel, out, choice, len(x) if count is None else count, cores)
    return probe.run()[out.buffer], probe.profile


def output(kernel, x, choice=0, **options):
    """The same, from and to NumPy."""
    return run(kernel, torch.from_numpy(x), choice, **options)[0].numpy()
