"""The table of supported chips. SoC, system on a chip, is Huawei's word for a model of chip."""

import re
from dataclasses import dataclass

from . import costs

KIB = 1 << 10
MIB = 1 << 20
_COSTS: dict[int, dict[str, float]] = {
    arch: {name[:-5]: value for name, value in vars(costs).items() if name.endswith(f"_{arch}")}
    for arch in (2201, 3510)
}


@dataclass(frozen=True, eq=False)  # quick to hash
class Soc:
    name: str
    arch: int  # __NPU_ARCH__: 2201 for A2 and A3, 3510 for the 950
    cube_cores: int
    vector_cores: int
    megahertz: int
    l2_bytes: int
    memory_bytes_per_second: float
    ub_bytes: int  # the bytes that a kernel may allocate
    l0c_bytes: int
    simt_ub_bytes: int = 0  # the same for a SIMT kernel; 0 where there is no SIMT
    l1_bytes: int = costs.L1_BYTES
    l0a_bytes: int = costs.L0A_BYTES
    l0b_bytes: int = costs.L0B_BYTES

    def cost(self, name: str) -> float:
        """Return this architecture's value of a constant in `costs`."""
        return _COSTS[self.arch][name]

    def launch_seconds(self, cores: int) -> float:
        """Return the modelled time until the last of `cores` cores has started."""
        return costs.LAUNCH_SECONDS + costs.BLOCK_SECONDS + (cores - 1) * self.cost("WAKE_SECONDS")


def _a2(name: str, cube_cores: int, megahertz: int, l2_mib: int, bandwidth: float = 1.6e12) -> Soc:
    buffers = costs.UB_BYTES_2201, costs.L0C_BYTES_2201
    return Soc(name, 2201, cube_cores, 2 * cube_cores, megahertz, l2_mib * MIB, bandwidth, *buffers)


def _950(name: str, cube_cores: int, megahertz: int) -> Soc:
    buffers = costs.UB_BYTES_3510, costs.L0C_BYTES_3510, costs.SIMT_UB_BYTES
    return Soc(name, 3510, cube_cores, 2 * cube_cores, megahertz, 128 * MIB, 1.6e12, *buffers)


SOCS = {
    soc.name: soc
    for soc in (
        _a2("Ascend910B1", 24, 1850, 192, 1.8e12),
        _a2("Ascend910B2", 24, 1800, 192),
        _a2("Ascend910B3", 20, 1800, 192),
        _a2("Ascend910B4", 20, 1500, 96, 0.8e12),
        _a2("Ascend910B4-1", 20, 1500, 168),
        _a2("Ascend910_9362", 20, 1500, 168),
        _a2("Ascend910_9363", 20, 1500, 168),
        _a2("Ascend910_9372", 20, 1800, 192),
        _a2("Ascend910_9381", 24, 1800, 192),
        _a2("Ascend910_9382", 24, 1800, 192),
        _a2("Ascend910_9391", 24, 1850, 192),
        _a2("Ascend910_9392", 24, 1850, 192),
        _950("Ascend950PR_9579", 28, 1650),
        _950("Ascend950PR_9589", 32, 1650),
        _950("Ascend950PR_9599", 36, 1800),
        _950("Ascend950DT_9571", 28, 1650),
        _950("Ascend950DT_9581", 32, 1650),
        _950("Ascend950DT_9591", 36, 1800),
    )
}
DEFAULT_SOC = "Ascend910B3"

# The chips of a family differ in core counts, which the device reports, and not in buffer sizes.
# A name must match in full: Ascend910B, with no digit after it, is a chip of the first generation.
_FAMILIES = {
    r"Ascend910B\d.*": "Ascend910B3",
    r"Ascend910_93\d\d.*": "Ascend910_9372",
    r"Ascend950(\D.*)?": "Ascend950PR_9579",
}


def find_soc(name: str) -> Soc | None:
    """Return the chip of this name, or a listed one of its family. Return None if it is not supported."""
    for pattern, relative in _FAMILIES.items():
        if re.fullmatch(pattern, name):
            return SOCS.get(name, SOCS[relative])
    return None
