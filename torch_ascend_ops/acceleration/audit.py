"""audit(): watches a program on CPU tensors, and tells what it would meet on an NPU."""

import contextlib
import functools
import inspect
import os
import re
import threading
from collections.abc import Hashable, Iterator
from typing import Any

import torch

from .._torch import hooks
from .._torch.compile import break_graph, never_compiled
from .._torch.dispatch import Overload, is_eager, without_torch_function
from .._torch.schemas import base_name, has_wrapped_number
from .._torch.watching import watching
from ..ascend.cann import PARTS, Operands, facts_of, is_special
from ..ascend.soc import DEFAULT_SOC, SOCS, Soc
from ..backends.selection import one_of
from ..core.block import Block, holding
from ..core.cache import CAPACITY
from ..core.libraries import calls
from ..ops.common.operator import OPERATORS
from .findings import Findings, Row
from .outlook import Outlook

aten = torch.ops.aten

# These compute nothing.
_BOOKKEEPING = re.compile(
    r"(new_)?empty|set$|resize|local_scalar|lift_fresh|record_stream|is_|has_|sym_|unsafe_view|reshape_alias"
    r"|efficientzerotensor|linalg_check_errors|assert_|result_type|promote_types|pin_memory"
)
# torch_npu has kernels for these, but on the CPU they are split into parts that it would run on the host.
_KEPT_WHOLE: tuple[Overload, ...] = (aten.linalg_cholesky.default, aten.inverse.default, aten.slogdet.default)
# A block takes these whole, so their parts say nothing about it.
_KEPT_WHOLE += (
    aten.linalg_pinv.atol_rtol_float,
    aten.linalg_matrix_rank.atol_rtol_float,
    aten.linalg_matrix_rank.atol_rtol_tensor,
)
_NOT_THE_USERS = (
    os.path.dirname(torch.__file__) + os.sep,
    os.path.dirname(os.path.dirname(__file__)) + os.sep,
    contextlib.__file__,
)


def audit(soc: str = DEFAULT_SOC) -> Block[Findings]:
    """Tell where this thread's calls on CPU tensors would run on the chip `soc`, with no NPU at hand.

    Lists linear algebra, transforms, remainders, and all that is computed on complex or float64 tensors,
    without and within `accelerate`. Results do not change. Print the yielded value for a table, or read its
    `rows` and `problems`. The facts were read from the sources of CANN and torch_npu, and not run on a chip.
    """
    chip = SOCS[one_of(SOCS, soc, "audit: soc")]
    break_graph("audit")
    return _audit(chip)


@contextlib.contextmanager
def _audit(soc: Soc) -> Iterator[Findings]:
    _hook_whole_calls()
    auditor = _Auditor(soc)
    with watching(auditor.watch):
        yield from holding(_thread.auditors, auditor, Findings(soc.name, auditor.rows))


class _Thread(threading.local):
    def __init__(self) -> None:
        self.auditors: list[_Auditor] = []
        self.is_in_whole_call = False


_thread = _Thread()


class _Auditor:
    def __init__(self, soc: Soc) -> None:
        self.rows: dict[Hashable, Row] = {}
        self._arch, self._outlook = soc.arch, Outlook(soc)
        self._places: dict[Hashable, tuple[str, str]] = {}

    def watch(self, operator: Overload, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        with without_torch_function():
            if _thread.is_in_whole_call or _computes_nothing(operator):
                return operator(*args, **kwargs)
            operands = Operands(operator, args, kwargs)
            if not all(map(_is_dense_on_cpu, operands.inputs + operands.outputs)):
                return operator(*args, **kwargs)
            dtype = _listed_dtype(operator, operands)
            if self._has_parts(operator, dtype):
                if has_wrapped_number(operator, args):
                    return operator(*args, **kwargs)
                with watching(self.watch):
                    return operator.redispatch(hooks.CPU_KEYS, *args, **kwargs)
            with self.counting(operator, dtype, args, kwargs) if dtype else contextlib.nullcontext():
                return operator(*args, **kwargs)

    def _has_parts(self, operator: Overload, dtype: torch.dtype | None) -> bool:
        if operator.namespace != "aten" or operator in _KEPT_WHOLE:
            return False
        # Autograd splits a composite operator, so it comes here whole only when autograd is off.
        if hooks.is_composite(operator):
            return hooks.calls_others(operator, "CPU")
        if dtype is None:
            return False
        facts = facts_of(self._arch, operator)
        return hooks.calls_others(operator, "CPU") if facts is None else facts.get(dtype) == PARTS

    @contextlib.contextmanager
    def counting(
        self, operator: Overload, dtype: torch.dtype, args: tuple[Any, ...], kwargs: dict[str, Any]
    ) -> Iterator[None]:
        """Judge a call before it can change its arguments, and count it if the block does not raise."""
        layouts = calls.key_of(args, kwargs)
        places = self._places.get((operator, layouts)) or self._outlook.places(operator, args, kwargs)
        if layouts is not None and len(self._places) < CAPACITY:
            self._places[operator, layouts] = places
        yield
        name = base_name(operator)
        row = self.rows.get((name, dtype, places)) or Row(name, dtype, 0, *places, _users_line())
        self.rows[name, dtype, places] = row._replace(calls=row.calls + 1)


def _is_dense_on_cpu(x: torch.Tensor) -> bool:
    return is_eager(x) and x.is_cpu and x.layout == torch.strided and not (x.is_nested or x.is_quantized)


def _listed_dtype(operator: Overload, operands: Operands) -> torch.dtype | None:
    """Return the dtype under which a call is listed, or None if it is an ordinary one."""
    # A cast to an ordinary dtype is listed under the dtype that it leaves.
    dtypes = [operands.dtype, *(x.dtype for x in operands.inputs + operands.outputs if x.dim())]
    is_listed = operator.namespace == "ascend" or base_name(operator) in ("complex", "polar")
    return next((dtype for dtype in dtypes if is_listed or is_special(operator, dtype)), None)


@functools.cache
def _computes_nothing(operator: Overload) -> bool:
    if operator.namespace == "ascend":
        return operator.name().removeprefix("ascend::") not in OPERATORS
    if operator.namespace == "aten" and hooks.is_composite(operator):
        return False  # one such as reshape is declared as a view, but may copy
    is_view = operator.is_view or torch.Tag.inplace_view in operator.tags
    return is_view or bool(_BOOKKEEPING.match(base_name(operator)))


def _users_line() -> str:
    frame = inspect.currentframe()
    while frame and frame.f_back and frame.f_code.co_filename.startswith(_NOT_THE_USERS):
        frame = frame.f_back
    return f"{frame.f_code.co_filename}:{frame.f_lineno}" if frame else ""


@functools.cache
def _hook_whole_calls() -> None:
    hooks.private.check()
    for operator in _KEPT_WHOLE:
        hooks.install(operator, "AutogradCPU", calls.make_kernel(_whole_call_hook(operator)))


def _whole_call_hook(operator: Overload) -> hooks.Hook:
    @never_compiled
    def hook(keys: torch.DispatchKeySet, *args: Any, **kwargs: Any) -> Any:
        if not _thread.auditors or _thread.is_in_whole_call:
            return hooks.decompose(operator, keys, *args, **kwargs)
        with contextlib.ExitStack() as stack:
            for auditor in _thread.auditors:
                stack.enter_context(auditor.counting(operator, args[0].dtype, args, kwargs))
            stack.callback(setattr, _thread, "is_in_whole_call", False)
            _thread.is_in_whole_call = True
            return hooks.decompose(operator, keys, *args, **kwargs)

    return hook
