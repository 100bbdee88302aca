"""The places where an operator can run on this machine."""

import contextlib
import functools
import importlib.metadata
import importlib.util
import os
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import torch

from ..ascend.soc import DEFAULT_SOC, SOCS, Soc
from ..backends.blocks import simulate, use_backend
from ..backends.selection import current
from ..core.libraries import built_libraries
from ..core.native import instruction_set
from ..core.version import VERSION
from ..ops.common.operator import OPERATORS, Noise, Samples

_HAS_TORCH_NPU = importlib.util.find_spec("torch_npu") is not None
_CPU = torch.device("cpu")


class Target(NamedTuple):
    name: str
    device: torch.device
    scope: Callable[[], contextlib.AbstractContextManager[Any]]

    @property
    def is_ascend(self) -> bool:
        with self.scope():
            return self.device != _CPU or current().backend.is_ascend

    def place(self, arguments: Sequence[Any]) -> list[Any]:
        return [x.to(self.device) if isinstance(x, torch.Tensor) else x for x in arguments]

    def results(self, function: Callable[..., Any], arguments: Sequence[Any]) -> list[torch.Tensor]:
        with self.scope():
            return on_cpu(function(*self.place(arguments)))


REFERENCE = Target("cpu, reference", _CPU, functools.partial(use_backend, "reference"))


def on_cpu(results: Any) -> list[torch.Tensor]:
    return [result.cpu() for result in (results if isinstance(results, tuple) else [results])]


def samples() -> dict[str, Samples]:
    return {name: operator.samples for name, operator in OPERATORS.items() if operator.samples}


def seeded_noise(seed: int = 0) -> Noise:
    return functools.partial(torch.randn, generator=torch.Generator().manual_seed(seed))


def simulated(chip: str) -> Target:
    return Target(f"cpu, simulated {chip}", _CPU, functools.partial(simulate, chip))


def on_host() -> list[Target]:
    native = Target("cpu, native", _CPU, functools.partial(use_backend, "native"))
    return [native, simulated(DEFAULT_SOC), simulated("Ascend950PR_9579")]


def npus() -> list[Target]:
    count = importlib.import_module("torch_npu").npu.device_count() if _HAS_TORCH_NPU else 0
    return [
        Target(f"npu:{index}", torch.device("npu", index), contextlib.nullcontext) for index in range(count)
    ]


def chip_of(npu: Target) -> Soc:
    from ..ascend.npu import describe_chip  # imports torch_npu

    return describe_chip(npu.device)


def nearest_listed(chip: Soc) -> str:
    """Return the name of the simulator's chip that is most like `chip`."""
    relatives = [soc for soc in SOCS.values() if soc.arch == chip.arch]
    return min(relatives, key=lambda soc: (soc.name != chip.name, abs(soc.cube_cores - chip.cube_cores))).name


def findings() -> dict[str, object]:
    chips = []
    for npu in npus():
        found = importlib.import_module("torch_npu").npu.get_device_properties(npu.device)
        chips.append(
            f"{npu.name} {found.name} ({found.cube_core_num} cube, {found.vector_core_num} vector cores)"
        )
    return {
        "torch_ascend_ops": VERSION,
        "torch": torch.__version__,
        "libraries built": ", ".join(built_libraries()) or "none",
        "CPU instruction set": instruction_set(),
        "CANN": os.environ.get("ASCEND_HOME_PATH", "not found (ASCEND_HOME_PATH is not set)"),
        "torch_npu": importlib.metadata.version("torch_npu") if _HAS_TORCH_NPU else "not installed",
        "SoC": "; ".join(chips) or "no NPU found",
    }
