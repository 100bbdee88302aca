"""The simulated chip: a program's launches run on the host, in CPU tensors, and are checked and charged."""

import contextlib
import ctypes
import functools
import threading
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import torch

from ..ascend.device import Device, DeviceProgram
from ..ascend.soc import Soc
from ..ascend.tables import TableCache
from ..core.backend import Prepared, in_python, result_of
from ..core.libraries import Entries
from ..core.program import Allocation, Constant, Copy, Launch
from ..core.views import View
from . import runtime
from .profile import LaunchRecord, Profile
from .runtime import Numerics
from .steps import on_host


class SimulatorError(RuntimeError):
    """An error for a kernel that would go wrong on the chip."""


# The 950 is documented to fuse and to flush.
USUAL_NUMERICS = {2201: Numerics(), 3510: Numerics(fused=True, flush=True)}


class _Override(threading.local):
    numerics: Numerics | None = None


_override = _Override()
_tables: TableCache[torch.Tensor] = TableCache()


@contextlib.contextmanager
def use_numerics(numerics: Numerics) -> Iterator[None]:
    """Replace the chip's usual numerics in this thread."""
    previous, _override.numerics = _override.numerics, numerics
    try:
        yield
    finally:
        _override.numerics = previous


class SimulatedDevice(Device):
    name = "simulator"

    def __init__(
        self, soc: Soc, open_profiles: Callable[[], Sequence[Profile]], kernels: str = "simulator"
    ) -> None:
        self.soc, self._open_profiles = soc, open_profiles
        self._library = f"{kernels}_{soc.arch}"

    @functools.cached_property
    def entries(self) -> Entries:
        return Entries(self._library, "ascend")

    def link(self, operator: str, program: DeviceProgram) -> Prepared:
        def run(*args: Any, into: Sequence[torch.Tensor] = (), **_: object) -> Any:
            return result_of(self.run(program, args, self._open_profiles(), into)[: len(program.outputs)])

        return in_python(run)

    def run(
        self,
        program: DeviceProgram,
        args: Sequence[Any],
        profiles: Sequence[Profile],
        into: Sequence[torch.Tensor] = (),
    ) -> list[torch.Tensor]:
        """Run a program on the simulator, and return its buffers."""
        with on_host(), contextlib.closing(_Simulation(self, program, args, profiles, into)) as simulation:
            for copy in program.before:
                simulation.copy(copy)
            for launch in program.launches:
                simulation.launch(launch)
            for copy in program.after:
                simulation.copy(copy)
            for output in program.outputs:
                simulation.require_written(output, "an output")
        return simulation.buffers


def _buffer(source: int | Allocation | Constant, args: Sequence[Any]) -> Any:
    if isinstance(source, Constant):
        return _tables.get(source, lambda: source.build(*source.arguments))
    if isinstance(source, int):
        return args[source]
    tensor = torch.empty_strided(source.shape, source.strides, dtype=source.dtype, device="cpu")
    # Fill with NaN, in case something reads the tensor without the runtime's knowledge.
    ctypes.memset(tensor.data_ptr(), 0xFF, tensor.nbytes)
    return tensor


class _Simulation:
    """The simulation of one operator call."""

    def __init__(
        self,
        device: SimulatedDevice,
        program: DeviceProgram,
        args: Sequence[Any],
        profiles: Sequence[Profile],
        into: Sequence[torch.Tensor],
    ) -> None:
        soc = self._soc = device.soc
        self._entries, self._sources, self._profiles = device.entries, program.buffers, profiles
        self.buffers: list[torch.Tensor] = [
            *into,
            *(_buffer(source, args) for source in program.buffers[len(into) :]),
        ]
        self._blank = {
            index for index, source in enumerate(program.buffers) if isinstance(source, Allocation)
        }
        for profile in profiles:
            profile.workspace_bytes = max(profile.workspace_bytes, 4 * program.workspace_floats)
        self._runtime = runtime.library()
        self._chip = runtime.Chip(
            soc.vector_cores, soc.cube_cores, soc.megahertz * 1e6, soc.memory_bytes_per_second, soc.l2_bytes
        )
        numerics = _override.numerics or USUAL_NUMERICS[soc.arch]
        traced = any(profile.has_room_for_trace for profile in profiles)
        self._call = self._runtime.ascend_simulator_open(self._chip, numerics, traced)
        if self._call is None:
            raise MemoryError("the simulator is out of memory")

    def close(self) -> None:
        self._runtime.ascend_simulator_close(self._call)

    def launch(self, launch: Launch) -> None:
        ranges = [
            None if view is None else self._range(view, index >= launch.reads)
            for index, view in enumerate(launch.memory)
        ]
        present = [each for each in ranges if each and each.bytes]
        bound = (runtime.Range * len(present))(*present)
        launcher = runtime.launcher(self._entries[launch.kernel], len(ranges))
        size = len(launch.descriptions) // len(launch.cores)
        for step, cores in enumerate(launch.cores):
            self._runtime.ascend_simulator_bind(self._call, bound, len(present))
            tiling = launch.descriptions[step * size : (step + 1) * size]
            if status := launcher(cores, None, tiling, *(each and each.begin for each in ranges)):
                message = self._runtime.ascend_simulator_error().decode()
                error = MemoryError if status == runtime.OUT_OF_MEMORY else SimulatorError
                raise error(f"{launch.kernel} on {self._soc.name}: {message}")
            if self._profiles:
                self._record_launch(launch.kernel, cores)

    def copy(self, copy: Copy) -> None:
        self.require_written(copy.source, "the input of PyTorch's copy")
        copy.run(self.buffers)
        self._blank.discard(copy.target.buffer)
        read, written = (view.numel * view.dtype.itemsize for view in copy)
        for profile in self._profiles:
            profile.record_step("copy", read, written)

    def require_written(self, view: View, role: str) -> None:
        if view.buffer not in self._blank or not view.numel:
            return
        tensor, size = self.buffers[view.buffer], view.dtype.itemsize
        storage = tensor.untyped_storage().data_ptr()
        offset = tensor.data_ptr() - storage + view.offset
        first = self._runtime.ascend_simulator_find_unwritten(self._call, storage, offset, view.extent * size)
        if first >= 0:
            element = (first - offset) // size
            raise SimulatorError(f"no kernel wrote element {element} of {role}, of shape {view.shape}")

    def _range(self, view: View, writable: bool) -> runtime.Range:
        tensor = self.buffers[view.buffer]
        storage = tensor.untyped_storage()
        is_table = isinstance(self._sources[view.buffer], Constant)
        size = tensor.nbytes if is_table else view.numel and view.extent * view.dtype.itemsize
        begin = tensor.data_ptr() + view.offset
        return runtime.Range(
            storage.data_ptr(), storage.nbytes(), begin, size, writable, view.buffer in self._blank
        )

    def _record_launch(self, kernel: str, cores: int) -> None:
        report = self._runtime.ascend_simulator_report(self._call).contents
        spans = ctypes.string_at(report.spans, report.span_count * ctypes.sizeof(runtime.Span))
        record = LaunchRecord.of(kernel, cores, report)
        for profile in self._profiles:
            profile.record(record, spans)
