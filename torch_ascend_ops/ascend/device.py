"""The base of an NPU and of the simulator: a chip, and programs of launches for it."""

import abc
import array
from collections.abc import Callable, Sequence

from ..core.backend import Backend, Call, Kernels, Prepared
from ..core.program import Launch, Program
from ..core.views import View
from .soc import Soc
from .structs import Tiling, c_type, pack

Views = Sequence[View | None]


class DeviceProgram(Program):
    def __init__(self, call: Call, soc: Soc) -> None:
        super().__init__(call)
        self.soc = soc
        self._packed: dict[Tiling, bytes] = {}

    def launch(
        self, kernel: str, cores: int, tiling: Tiling, reads: Views, writes: Views, ub_bytes: int = 0
    ) -> None:
        """Call the launcher `ascend_<kernel>`. The kernel may also read what it `writes`."""
        self.launches.append(Launch(kernel, (cores,), pack(tiling), (*reads, *writes), len(reads), ub_bytes))

    def launch_counted(
        self,
        kernel: str,
        cores: int,
        tiling: Tiling,
        reads: Views,
        writes: Views,
        ub_bytes: int,
        *counters: int,
    ) -> None:
        """Launch with `counters` in the first 32-bit fields of the tiling, which is packed only once."""
        packed = self._packed.get(tiling) or self._packed.setdefault(tiling, pack(tiling))
        description = array.array("i", counters).tobytes() + packed[4 * len(counters) :]
        self.launches.append(Launch(kernel, (cores,), description, (*reads, *writes), len(reads), ub_bytes))

    def launch_steps(
        self, kernel: str, cores: tuple[int, ...], tiling: Tiling, reads: Views, writes: Views, ub_bytes: int
    ) -> None:
        """Add a launch for each entry of `cores`. The tiling's field `step` counts them from 0."""
        words = array.array("I", pack(tiling))
        tilings = words * len(cores)
        tilings[c_type(type(tiling)).step.offset // words.itemsize :: len(words)] = array.array(
            "I", range(len(cores))
        )
        self.launches.append(
            Launch(kernel, cores, tilings.tobytes(), (*reads, *writes), len(reads), ub_bytes)
        )


def ascend_only(function: Callable[..., None]) -> Kernels:
    """Return the kernels of a step that belongs to a method which only Ascend uses."""

    def absent(*_: object) -> None:
        raise NotImplementedError(f"{function.__name__} runs only on Ascend")

    return Kernels(absent, absent, function)


class Device(Backend):
    is_ascend = True
    soc: Soc

    def prepare(self, operator: str, kernels: Kernels, call: Call) -> Prepared:
        return self.link(operator, self.plan(kernels, call))

    def plan(self, kernels: Kernels, call: Call) -> DeviceProgram:
        program = DeviceProgram(call, self.soc)
        assert kernels.ascend is not None
        kernels.ascend(program, *program.operands, *program.outputs, *call.options)
        return program

    @abc.abstractmethod
    def link(self, operator: str, program: DeviceProgram) -> Prepared: ...
