"""The routes of complex products and quotients on an NPU, and of the polar form on every back end."""

import functools
from collections.abc import Callable
from typing import Any

import torch

from ..._torch.dispatch import Overload
from ...backends.selection import current, is_usable
from ...core.backend import Prepared
from ...core.dtypes import DOUBLES
from ..common.outputs import in_place, into_outputs
from ..common.route import Route
from . import arithmetic

aten = torch.ops.aten

_into = functools.partial(into_outputs, direct="elementwise")


def _is_wanted(needs_ascend: bool, *args: Any, **_: object) -> bool:
    for arg in args:
        if isinstance(arg, torch.Tensor) and not arg.is_cpu:
            return is_usable(arg.device)
    # On the CPU, declining double precision and reporting it would slow a call of 50 µs by over a tenth.
    return current().backend.is_ascend or not (needs_ascend or args[0].dtype in DOUBLES)


def _route(
    operator: Overload, prepare: Callable[..., Prepared], npu_only: bool = False, **fields: Any
) -> Route:
    name = operator.overloadpacket.__name__.rstrip("_")
    return Route(
        operator,
        f"torch.{name}",
        prepare,
        only_if=functools.partial(_is_wanted, npu_only),
        complex_only=name != "polar",
        npu_only=npu_only,
        **fields,
    )


def _binary_routes(name: str) -> list[Route]:
    new, updating = getattr(aten, name), getattr(aten, f"{name}_")
    prepare = functools.partial(arithmetic.prepare_binary, name)
    of_tensors = _route(
        new.Tensor, prepare, True, of_tensors=new.Tensor, with_conjugates=getattr(arithmetic, name)
    )
    return [
        of_tensors,
        _route(new.out, _into(prepare, casts=True), True, of_tensors=new.out),
        _route(updating.Tensor, in_place(prepare), True, of_tensors=updating.Tensor),
        # torch_npu has kernels of its own for the overloads of a number.
        _route(new.Scalar, prepare, True, of_tensors=new.Tensor),
        _route(updating.Scalar, in_place(prepare), True, of_tensors=updating.Tensor),
    ]


def routes() -> list[Route]:
    reciprocal, modulus, angle, exp, sgn = (
        functools.partial(arithmetic.prepare_unary, name)
        for name in ("reciprocal", "abs", "angle", "exp", "sgn")
    )
    return [
        *_binary_routes("mul"),
        *_binary_routes("div"),
        _route(aten.reciprocal.default, reciprocal, True),
        _route(aten.reciprocal.out, _into(reciprocal, casts=True), True),
        _route(aten.reciprocal_.default, in_place(reciprocal), True),
        # On the CPU this calls the `out=` form, so a real tensor would pay for two hooks.
        _route(aten.abs.default, modulus, True),
        _route(aten.abs.out, _into(modulus, resizes_contiguous=True)),
        _route(aten.angle.default, angle),
        _route(aten.angle.out, _into(angle, resizes_contiguous=True)),
        _route(aten.exp.default, exp),
        _route(aten.exp.out, _into(exp, casts=True)),
        _route(aten.exp_.default, in_place(exp)),
        _route(aten.sgn.default, sgn),
        _route(aten.sgn.out, _into(sgn)),
        _route(aten.sgn_.default, in_place(sgn)),
        _route(aten.polar.default, arithmetic.prepare_polar),
        _route(aten.polar.out, _into(arithmetic.prepare_polar)),
    ]
