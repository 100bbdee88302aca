"""The routes of the real view. Each takes a call only where the table of CANN says that it must."""

import functools
from collections.abc import Callable, Iterator
from typing import Any

import torch

from ...._torch.dispatch import Overload
from ...._torch.hooks import CPU_KEYS, decompose, is_composite, private
from ...._torch.schemas import base_name, other_forms, output_names
from ....ascend.cann import Operands
from ....core.backend import Prepared
from ....core.dtypes import DOUBLES
from ....core.program import MOST_DIMS
from ...common.outputs import into_outputs
from ...common.route import Declined, Route, composed
from ..needed import is_on_npu, where_needed
from . import moving, powers, products, sums
from .pieces import Function

aten = torch.ops.aten
Prepare = Callable[..., Prepared]

# PyTorch may give these a number in the place of a tensor.
_TAKE_NUMBERS = ("add", "sub", "rsub", "pow", "eq", "ne", "copy")
# These cast their result to the dtype of `out=`. The others refuse another dtype, or compute in it.
_CAST_RESULTS = (
    *("add", "sub", "rsub", "addcmul", "addcdiv", "addr", "eq", "ne", "cat", "stack"),
    *("log", "log2", "log10", "sqrt", "rsqrt", "pow"),
)


def _prepare(operator: Overload, function: Function, moves: bool, *args: Any, **kwargs: Any) -> Prepared:
    operands = Operands(operator, args, kwargs)
    placed = [x for x in operands.inputs if x.dim() or not x.is_cpu]
    if len({x.device for x in placed}) > 1:
        raise Declined("torch_npu raises for operands on different devices")
    if any(x.dim() > MOST_DIMS for x in placed):
        raise Declined("an NPU's real operators refuse so many dimensions too")
    dtypes = {operands.dtype, *(x.dtype for x in placed)}
    if not any(dtype and dtype.is_complex for dtype in (*dtypes, *(x.dtype for x in operands.inputs))):
        raise Declined("only the output is complex")
    if dtypes.intersection(DOUBLES) and not (moves and dtypes == {torch.complex128}):
        raise Declined("arithmetic in double precision is left to torch_npu")
    return composed(function)


def _writing(prepare: Prepare, is_in_place: bool, casts: bool = False) -> Prepare:
    """Turn `prepare` into that of the in-place or the `out=` form."""

    def prepare_into(*args: Any, out: torch.Tensor | None = None, **options: Any) -> Prepared:
        run = prepare(*args, **options)
        write = into_outputs(lambda *_: lambda *args, **_: run(*args, **options), casts=casts)(*args)
        return lambda *args, **kwargs: write(*args, out=args[0] if is_in_place else kwargs["out"])

    return prepare_into


def _unreported(operator: Overload, prepare: Prepare, **fields: Any) -> Route:
    return Route(operator, None, prepare, only_if=is_on_npu, complex_only=True, npu_only=True, **fields)


def _route(operator: Overload, prepare: Prepare) -> Route:
    takes_numbers = base_name(operator) in _TAKE_NUMBERS and "Scalar" not in operator.__name__
    of_tensors = operator if takes_numbers else None
    return where_needed(_unreported(operator, prepare, of_tensors=of_tensors))


def _forms(operator: Overload, function: Function, moves: bool) -> Iterator[Route]:
    def prepare(overload: Overload, function: Function) -> Prepare:
        return functools.partial(_prepare, overload, function, moves)

    new = prepare(operator, function)
    yield _route(operator, new)
    if output_names(operator):
        return
    in_place, into = other_forms(operator)
    casts = base_name(operator) in _CAST_RESULTS
    if in_place:
        direct = moving.in_place(in_place)
        yield _route(in_place, prepare(in_place, direct) if direct else _writing(new, True, casts))
    if into:
        yield _route(into, _writing(new, False, casts))


def _decomposed(operator: Overload) -> Route:
    """Return a route that runs PyTorch's own definition, whose parts have routes, in place of torch_npu's."""
    parts = functools.partial(operator.redispatch, CPU_KEYS)
    # torch_npu's derivatives of its composite operators refuse complex tensors, or are missing.
    adapt = (
        (lambda _, *call, **kwargs: decompose(operator, *call, **kwargs)) if is_composite(operator) else None
    )
    return _unreported(operator, lambda *_, **__: composed(parts), adapt=adapt)


@functools.cache
def real_view_routes() -> tuple[Route, ...]:
    return tuple(_routes())


def _routes() -> Iterator[Route]:
    for module in (moving, sums, products, powers):
        for operator, function in module.functions().items():
            yield from _forms(operator, function, module is moving)
    yield _unreported(aten.matmul.out, _writing(_decomposed(aten.matmul.default).prepare, False))
    for operator in (
        aten.matmul.default,
        aten.fft_fftshift.default,
        aten.fft_ifftshift.default,
        aten.repeat_interleave.self_int,
        aten.repeat_interleave.self_Tensor,
        aten.isfinite.default,
        aten.isclose.default,
        aten.fill_diagonal_.default,
        aten.constant_pad_nd.default,
        aten.ones.default,
        aten.ones.out,
        aten.ones_like.default,
        private.foreach_add.List,
        private.foreach_add_.List,
        private.foreach_mul_.Scalar,
        private.foreach_neg.default,
        private.foreach_zero_.default,
    ):
        yield _decomposed(operator)
