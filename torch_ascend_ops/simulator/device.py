"""The simulated chip: launches run on the host, in CPU tensors, and are checked and charged."""

import contextlib
import ctypes
import threading
from collections.abc import Callable, Hashable, Iterator, Sequence
from typing import NamedTuple

import torch

from ..ascend.device import Device, call_launcher
from ..ascend.soc import Soc
from ..ascend.structs import Struct
from ..ascend.tables import TableCache
from ..core.libraries import load_library
from . import runtime
from .profile import Launch, Profile


class SimulatorError(RuntimeError):
    """A kernel did what the chip would get wrong."""


class Numerics(NamedTuple):
    """What the manual leaves open. Kernels must keep their bounds whatever these are."""

    fused: bool = False  # multiply-adds round once
    flush: bool = False  # Div and Sqrt treat subnormals as zero
    divide_ulps: int = 0  # added to the magnitude of their results


# The 950 is documented to fuse and to flush.
_USUAL_NUMERICS = {2201: Numerics(), 3510: Numerics(fused=True, flush=True)}


class _Override(threading.local):
    numerics: Numerics | None = None


_override = _Override()
_tables: TableCache[torch.Tensor] = TableCache()


@contextlib.contextmanager
def use_numerics(numerics: Numerics) -> Iterator[None]:
    """For tests: replace the chip's usual numerics in this thread."""
    previous, _override.numerics = _override.numerics, numerics
    try:
        yield
    finally:
        _override.numerics = previous


def _storage_address(tensor: torch.Tensor) -> int:
    return tensor.untyped_storage().data_ptr()


def _extent_bytes(tensor: torch.Tensor) -> int:
    """From the first element to the end of the last."""
    last = sum((size - 1) * stride for size, stride in zip(tensor.shape, tensor.stride(), strict=True))
    return (last + 1) * tensor.element_size()


class SimulatedDevice(Device):
    """Serves one operator call."""

    def __init__(self, soc: Soc, profiles: Sequence[Profile], kernels: str = "simulator") -> None:
        self.soc = soc
        self._profiles = profiles
        self._runtime = runtime.library()
        self._kernels = load_library(f"{kernels}_{soc.arch}")
        self._chip = runtime.Chip(
            soc.vector_cores, soc.cube_cores, soc.megahertz * 1e6, soc.memory_bytes_per_second, soc.l2_bytes
        )
        self._call: int | None = None
        self._workspace_bytes = 0
        self._outputs: list[torch.Tensor] = []
        self._blank: set[int] = set()
        # The runtime knows a storage by its address, so none may be freed and reused within the call.
        self._held: dict[int, torch.Tensor] = {}

    @contextlib.contextmanager
    def call(self) -> Iterator[None]:
        switches = runtime.Switches(*(_override.numerics or _USUAL_NUMERICS[self.soc.arch]))
        traced = any(profile.has_room_for_trace for profile in self._profiles)
        self._call = self._runtime.ascend_simulator_open(self._chip, switches, traced)
        if self._call is None:
            raise MemoryError("the simulator is out of memory")
        try:
            yield
            for output in self._outputs:
                self._require_written(output, "an output")
        finally:
            self._runtime.ascend_simulator_close(self._call)
            self._outputs.clear()
            self._held.clear()

    def output(self, shape: Sequence[int], dtype: torch.dtype) -> torch.Tensor:
        self._outputs.append(self._allocate(shape, dtype))
        return self._outputs[-1]

    def workspace(self, count: int, dtype: torch.dtype = torch.float32) -> torch.Tensor:
        tensor = self._allocate((count,), dtype)
        self._workspace_bytes += tensor.nbytes
        for profile in self._profiles:
            profile.workspace_bytes = max(profile.workspace_bytes, self._workspace_bytes)
        return tensor

    def table(self, build: Callable[..., torch.Tensor], *arguments: Hashable) -> torch.Tensor:
        return _tables.get((build, arguments), lambda: build(*arguments))

    def launch(
        self,
        kernel: str,
        cores: int,
        tiling: Struct,
        reads: Sequence[torch.Tensor | None],
        writes: Sequence[torch.Tensor | None],
    ) -> None:
        views = [
            self._view(tensor, writable)
            for tensors, writable in ((reads, False), (writes, True))
            for tensor in tensors
            if tensor is not None and tensor.numel()
        ]
        array = (runtime.View * len(views))(*views)
        self._runtime.ascend_simulator_bind(self._call, array, len(views))
        if status := call_launcher(self._kernels, kernel, cores, 0, tiling, (*reads, *writes)):
            message = self._runtime.ascend_simulator_error().decode()
            error = MemoryError if status == runtime.OUT_OF_MEMORY else SimulatorError
            raise error(f"{kernel} on {self.soc.name}: {message}")
        if not self._profiles:
            return
        report = self._runtime.ascend_simulator_report(self._call).contents
        busy_seconds, pipe = max(zip(report.busy_seconds, runtime.PIPES, strict=True))
        launch = Launch(
            kernel=kernel,
            unit="cube" if report.cube else "vector",
            cores=cores,
            bytes_read=report.bytes_read,
            bytes_written=report.bytes_written,
            modelled_seconds=report.seconds,
            roofline_seconds=report.roofline_seconds,
            busiest_pipe=pipe,
            busiest_pipe_seconds=busy_seconds,
        )
        self._record(launch, ctypes.string_at(report.spans, report.span_count * ctypes.sizeof(runtime.Span)))

    def torch_step(
        self, name: str, function: Callable[[torch.Tensor], torch.Tensor], tensor: torch.Tensor
    ) -> torch.Tensor:
        if _storage_address(tensor) in self._blank and tensor.is_contiguous():
            self._require_written(tensor, f"the input of PyTorch's {name}")
        result = function(tensor)
        moved = tensor.nbytes + result.nbytes
        launch = Launch(
            kernel=f"torch.{name}",
            unit="torch",
            cores=self.soc.vector_cores,
            bytes_read=tensor.nbytes,
            bytes_written=result.nbytes,
            modelled_seconds=self._runtime.ascend_simulator_torch_step_seconds(self._chip, moved),
            roofline_seconds=moved / self.soc.memory_bytes_per_second,
        )
        self._record(launch, b"")
        return result

    def _record(self, launch: Launch, spans: bytes) -> None:
        for profile in self._profiles:
            profile.record(launch, spans)

    def _allocate(self, shape: Sequence[int], dtype: torch.dtype) -> torch.Tensor:
        tensor = torch.empty(shape, dtype=dtype, device="cpu")
        if tensor.numel():
            # NaN, for whatever reads the tensor without the runtime's knowledge.
            ctypes.memset(tensor.data_ptr(), 0xFF, tensor.nbytes)
            self._blank.add(tensor.data_ptr())
            self._held[tensor.data_ptr()] = tensor
        return tensor

    def _view(self, tensor: torch.Tensor, writable: bool) -> runtime.View:
        storage = tensor.untyped_storage()
        address = storage.data_ptr()
        self._held.setdefault(address, tensor)
        blank = address in self._blank
        return runtime.View(
            address, storage.nbytes(), tensor.data_ptr(), _extent_bytes(tensor), writable, blank
        )

    def _require_written(self, tensor: torch.Tensor, role: str) -> None:
        if not tensor.numel():
            return
        storage = _storage_address(tensor)
        offset = tensor.data_ptr() - storage
        first = self._runtime.ascend_simulator_find_unwritten(self._call, storage, offset, tensor.nbytes)
        if first >= 0:
            element = (first - offset) // tensor.element_size()
            raise SimulatorError(
                f"no kernel wrote element {element} of {role}, of shape {tuple(tensor.shape)}"
            )
