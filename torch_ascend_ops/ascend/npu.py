"""A real NPU, through torch_npu. Nothing here waits for the device."""

import dataclasses
import functools
from collections.abc import Callable, Hashable, Sequence
from contextlib import AbstractContextManager

import torch
import torch_npu

from ..core.libraries import built_libraries, load_library
from .device import Device, call_launcher
from .soc import SOCS, Soc
from .structs import Struct
from .tables import TableCache

# The chips of a family differ in core counts, which the device reports, and not in buffer sizes.
_FAMILIES = {"Ascend910B": "Ascend910B3", "Ascend910_93": "Ascend910_9372", "Ascend950": "Ascend950PR_9579"}
_FORMAT_ND = 2
_STRIDED_FORMATS = (0, 1, _FORMAT_ND, 30)  # NCHW, NHWC, ND, NCDHW: memory is as the strides say


def describe_chip(device: torch.device) -> Soc:
    found = torch_npu.npu.get_device_properties(device)
    for prefix, relative in _FAMILIES.items():
        if found.name.startswith(prefix):
            listed = SOCS.get(found.name, SOCS[relative])
            cores = {"cube_cores": found.cube_core_num, "vector_cores": found.vector_core_num}
            return dataclasses.replace(listed, name=found.name, **cores)
    raise RuntimeError(f"{device} is an {found.name}; the supported chips are {'*, '.join(_FAMILIES)}*")


class _Table:
    """A constant on the device, uploaded on one stream and safe to read on any."""

    def __init__(self, values: torch.Tensor, device: torch.device) -> None:
        stream = torch_npu.npu.current_stream()
        self.tensor = values.pin_memory().to(device, non_blocking=True)
        self.nbytes = values.nbytes
        self._uploaded = stream.record_event()
        self._streams = {stream}

    def share_with_current_stream(self) -> None:
        stream = torch_npu.npu.current_stream()
        if stream not in self._streams:
            stream.wait_event(self._uploaded)
            self.tensor.record_stream(stream)  # or eviction could recycle it under that stream's kernels
            self._streams.add(stream)


class NpuDevice(Device):
    def __init__(self, device: torch.device) -> None:
        self.soc = describe_chip(device)
        library = f"ascend_{self.soc.arch}"
        if library not in built_libraries():
            raise RuntimeError(
                f"torch_ascend_ops was built without kernels for {self.soc.name}. Source CANN's set_env.sh, "
                f"then in the source tree run: TORCH_ASCEND_OPS_REQUIRE_CANN=1 "
                f"TORCH_ASCEND_OPS_ARCHS=dav-{self.soc.arch} pip install --force-reinstall --no-deps ."
            )
        self._library = load_library(library)
        self._device = device
        self._tables: TableCache[_Table] = TableCache()
        # A captured graph holds raw addresses, and nothing tells us when it dies.
        self._captured_tables: dict[Hashable, _Table] = {}

    def call(self) -> AbstractContextManager[None]:
        guard: AbstractContextManager[None] = torch_npu.npu.device(self._device)
        return guard

    def admit(self, argument: object) -> object:
        # Built-in operators may hand on a tiled layout, such as FRACTAL_NZ.
        on_device = isinstance(argument, torch.Tensor) and not argument.is_cpu
        if on_device and int(torch_npu.get_npu_format(argument)) not in _STRIDED_FORMATS:
            return torch_npu.npu_format_cast(argument, _FORMAT_ND)
        return argument

    def output(self, shape: Sequence[int], dtype: torch.dtype) -> torch.Tensor:
        return torch.empty(shape, dtype=dtype, device=self._device)

    def workspace(self, count: int, dtype: torch.dtype = torch.float32) -> torch.Tensor:
        return self.output((count,), dtype)

    def table(self, build: Callable[..., torch.Tensor], *arguments: Hashable) -> torch.Tensor:
        key = (build, arguments)
        capturing = torch_npu.npu.is_current_stream_capturing()

        def upload() -> _Table:
            if capturing:
                raise RuntimeError("run the operator once with these shapes before capturing it in a graph")
            return _Table(build(*arguments), self._device)

        table = self._captured_tables.get(key) or self._tables.get(key, upload)
        if capturing:  # which begins with a synchronisation, so the upload is over
            return self._captured_tables.setdefault(key, table).tensor
        table.share_with_current_stream()
        return table.tensor

    def launch(
        self,
        kernel: str,
        cores: int,
        tiling: Struct,
        reads: Sequence[torch.Tensor | None],
        writes: Sequence[torch.Tensor | None],
    ) -> None:
        # Reading the handle drains torch_npu's task queue, which puts this launch after earlier operators.
        stream = torch_npu.npu.current_stream().npu_stream
        if status := call_launcher(self._library, kernel, cores, stream, tiling, (*reads, *writes)):
            raise RuntimeError(f"launching {kernel} on {self._device} failed with status {status}")

    def torch_step(
        self, name: str, function: Callable[[torch.Tensor], torch.Tensor], tensor: torch.Tensor
    ) -> torch.Tensor:
        return function(tensor)


@functools.cache
def npu_device(device: torch.device) -> NpuDevice:
    return NpuDevice(device)
