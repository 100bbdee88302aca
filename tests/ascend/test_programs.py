"""Each operator's plans beside what its kernels declare and, on the simulator, take."""

import re
from pathlib import Path

import pytest

import torch_ascend_ops as ops
from tests.conftest import CHIPS
from tests.samples import OPERATORS, SAMPLES, noise
from torch_ascend_ops.ascend.device import DeviceProgram
from torch_ascend_ops.core import cache
from torch_ascend_ops.ops.elementwise import arithmetic_samples
from torch_ascend_ops.ops.qr import samples as qr_samples

SOURCES = "".join(path.read_text() for path in (Path(__file__).parents[2] / "csrc/ascend").glob("*/*.asc"))
LAUNCHER = r"ASCEND_EXPORT int ascend_(\w+)\(uint32_t cores, void\* stream,\s+const (\w+)\* tiling,([^)]*)\)"
# The tiling's type and the number of operands.
SIGNATURES = {
    kernel: (tiling, operands.count("GM_ADDR")) for kernel, tiling, operands in re.findall(LAUNCHER, SOURCES)
}


@pytest.fixture
def planned(replace_planner):
    """(kernel, signature, bytes of UB) of each launch that is planned."""
    launches = []

    def watch(method):
        original = getattr(DeviceProgram, method)

        def add(program, kernel, cores, tiling, *rest):
            original(program, kernel, cores, tiling, *rest)
            launch = program.launches[-1]
            signature = type(tiling).__name__, len(launch.memory)
            launches.extend([(kernel, signature, launch.ub_bytes)] * len(launch.cores))

        replace_planner(DeviceProgram, method, add)

    watch("launch")
    watch("launch_counted")
    watch("launch_steps")
    return launches


FAMILIES = [*OPERATORS, "complex arithmetic", "LAPACK's signs"]


def calls_of(name):
    if name == "LAPACK's signs":
        return [call for _, *call in qr_samples.on_ascend(noise())]
    if name not in SAMPLES:
        return [call for _, *call in arithmetic_samples.methods(noise(), on_ascend=True)]
    return [(SAMPLES[name].function, arguments) for arguments in SAMPLES[name].methods(noise()).values()]


def simulated_launches(names, chip):
    with ops.simulate(chip) as profile:
        for name in names:
            for function, arguments in calls_of(name):
                cache.forget_all()
                function(*arguments)
    return [launch for launch in profile.launches if launch.unit != "torch"]


@pytest.mark.parametrize("chip", CHIPS)
@pytest.mark.parametrize("name", FAMILIES)
def test_plans_know_the_ub_that_their_kernels_take(planned, name, chip):
    for launch, (kernel, _, ub_bytes) in zip(simulated_launches([name], chip), planned, strict=True):
        is_skipped = not (launch.ub_bytes or launch.bytes_written)
        assert launch.kernel == kernel and (launch.ub_bytes == ub_bytes or is_skipped)


def test_the_samples_reach_every_launcher_with_its_signature(planned):
    for chip in CHIPS:
        simulated_launches(FAMILIES, chip)
    assert len(SIGNATURES) == SOURCES.count("ASCEND_EXPORT")
    assert {(kernel, signature) for kernel, signature, _ in planned} == set(SIGNATURES.items())


def test_an_npu_can_pass_each_launchers_operands():
    header = (Path(__file__).parents[2] / "csrc/calls/launches.h").read_text()
    most = int(re.search(r"kMostOperands = (\d+)", header)[1])
    assert max(operands for _, operands in SIGNATURES.values()) <= most
