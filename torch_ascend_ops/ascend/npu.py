"""A real NPU, through torch_npu. A call is one task in its queue, and does not wait for the device."""

import dataclasses
from typing import Any

import torch
import torch_npu

from ..core.backend import Call, Kernels, Prepared, in_python
from ..core.cache import Replay, link
from ..core.errors import UnusableDeviceError
from ..core.libraries import Entries, built_libraries
from ..core.program import Allocation, Constant, step_of
from .device import Device, DeviceProgram
from .npu_tables import DeviceTable, DeviceTables
from .soc import Soc, find_soc

_FORMAT_ND = 2
_STRIDED_FORMATS = (0, 1, _FORMAT_ND, 30)  # NCHW, NHWC, ND, NCDHW: memory is as the strides say
_format_of = torch.ops.npu.get_npu_format.default


def describe_chip(device: torch.device) -> Soc:
    # Before CANN 9 this opens the current device, which must therefore be the one that we ask about.
    with torch_npu.npu.device(device):
        found = torch_npu.npu.get_device_properties(device)
    if (listed := find_soc(found.name)) is None:
        raise UnusableDeviceError(
            f"{device} is an {found.name}, which torch_ascend_ops does not support; "
            "it needs an Atlas A2 or A3, or an Ascend 950"
        )
    cores = {"cube_cores": found.cube_core_num, "vector_cores": found.vector_core_num}
    return dataclasses.replace(listed, name=found.name, **cores)


def _is_tiled(operand: object) -> bool:
    """Return whether an operand has a tiled format, such as FRACTAL_NZ. Built-in operators may return one."""
    return isinstance(operand, torch.Tensor) and _format_of(operand) not in _STRIDED_FORMATS


class NpuDevice(Device):
    name = "npu"

    def __init__(self, device: torch.device) -> None:
        self.soc = describe_chip(device)
        library = f"ascend_{self.soc.arch}"
        if library not in built_libraries():
            raise UnusableDeviceError(
                f"torch_ascend_ops was built without kernels for {self.soc.name}; source CANN's set_env.sh, "
                f"then in the source tree run: TORCH_ASCEND_OPS_REQUIRE_CANN=1 "
                f"TORCH_ASCEND_OPS_ARCHS=dav-{self.soc.arch} pip install --force-reinstall --no-deps ."
            )
        self.entries = Entries(library, "ascend")
        self._device = device
        self.tables = DeviceTables(device)

    def follows_strides(self, tensor: torch.Tensor) -> bool:
        return not _is_tiled(tensor)

    def prepare(self, operator: str, kernels: Kernels, call: Call) -> Prepared:
        # The value of a 0-dim CPU tensor is part of the key.
        operands = tuple([x.item() if isinstance(x, torch.Tensor) and x.is_cpu else x for x in call.operands])
        tiled = {position for position, operand in enumerate(operands) if _is_tiled(operand)}
        if tiled:
            return self._after_casts(operator, kernels, call._replace(operands=operands), tiled)
        return super().prepare(operator, kernels, call._replace(operands=operands))

    def _after_casts(self, operator: str, kernels: Kernels, call: Call, tiled: set[int]) -> Prepared:
        def cast(*args: Any) -> tuple[Any, ...]:
            return tuple(
                torch_npu.npu_format_cast(x, _FORMAT_ND) if i in tiled else x for i, x in enumerate(args)
            )

        run = super().prepare(operator, kernels, call._replace(operands=cast(*call.operands)))
        return in_python(lambda *args, **_: run(*cast(*args)))

    def link(self, operator: str, program: DeviceProgram) -> Prepared:
        sources = [self._source(buffer) for buffer in program.buffers]
        before, after = step_of(program.before), step_of(program.after)
        if tables := [source for source in sources if isinstance(source, DeviceTable)]:
            before = self.tables.kept_if_captured(tables, before)
        outputs, index = len(program.outputs), self._device.index
        return link(
            Replay(operator, outputs, sources, program.launches, self.entries, before, after, npu=index)
        )

    def _source(self, buffer: int | Allocation | Constant) -> object:
        if not isinstance(buffer, Allocation):
            return self.tables.get(buffer) if isinstance(buffer, Constant) else buffer
        return buffer.on(self._device)
