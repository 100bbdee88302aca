"""The back end of the vectorised, threaded kernels in csrc/cpu."""

import functools
import struct

import torch

from . import openmp
from .backend import Backend, Call, Kernels, Prepared
from .cache import Replay, link
from .dtypes import COMPLEXES, FLOATS, INTEGERS, computing_dtype
from .libraries import Entries
from .program import Allocation, Constant, Launch, Program, step_of
from .threads import thread_count
from .views import View

DTYPES = (*FLOATS, *INTEGERS)  # in the order of `Dtype` in csrc/cpu/abi.h
_CODES = {dtype: code for code, dtype in enumerate(DTYPES)}
_CODES |= {torch.bool: _CODES[torch.uint8]} | {dtype: _CODES[dtype.to_real()] for dtype in COMPLEXES}


def instruction_set() -> str:
    """Return the build that matches PyTorch's own choice, so that ATEN_CPU_CAPABILITY selects both."""
    return {"AVX2": "avx2", "AVX512": "avx512"}.get(torch.backends.cpu.get_cpu_capability(), "baseline")


@functools.cache
def _entries() -> Entries:
    openmp.share_runtime()
    return Entries(f"cpu_{instruction_set()}", "cpu")


class NativeProgram(Program):
    def launch(
        self, kernel: str, views: tuple[View | None, ...], *integers: int, reals: tuple[float, ...] = ()
    ) -> None:
        """Add a call of `cpu_<kernel>`, packed as `Arguments` in csrc/cpu/tensor.h reads it."""
        words: list[int] = []
        for view in views:
            words += (
                (0, 0) if view is None else (_CODES[view.dtype], len(view.shape), *view.shape, *view.strides)
            )
        words += integers
        self.launches.append(
            Launch(kernel, (1,), struct.pack(f"{len(words)}q{len(reals)}d", *words, *reals), views)
        )

    def widened(self, view: View, wide: torch.dtype) -> View:
        """Return `view`, or a copy in the dtype `wide` if a kernel needs one.

        Kernels read half types as float32, but read only float64 as float64.
        """
        if computing_dtype(view.dtype) == wide:
            return view
        sizes = tuple(size if stride else 1 for size, stride in zip(view.shape, view.strides, strict=True))
        copy = self.dense(view.as_strided(sizes, view.strides), wide)
        strides = tuple(step * bool(stride) for step, stride in zip(copy.strides, view.strides, strict=True))
        return copy.as_strided(view.shape, strides)


class _HeldConstant:
    def __init__(self, constant: Constant) -> None:
        self._tensor = constant.build(*constant.arguments)
        self.address = self._tensor.data_ptr()


def _source(buffer: int | Allocation | Constant) -> object:
    if isinstance(buffer, Allocation):
        return buffer.on(torch.device("cpu"))
    return _HeldConstant(buffer) if isinstance(buffer, Constant) else buffer


class Native(Backend):
    name = "native"

    def prepare(self, operator: str, kernels: Kernels, call: Call) -> Prepared:
        if composed := kernels.cpu_steps(call):
            return composed
        program = NativeProgram(call)
        kernels.cpu(program, *program.operands, *program.outputs, *call.options)
        sources = [_source(buffer) for buffer in program.buffers]
        steps = step_of(program.before), step_of(program.after)
        return link(
            Replay(operator, len(call.outputs), sources, program.launches, _entries(), *steps, thread_count)
        )
