"""Complex built-ins that torch_npu lacks and models use between transforms, computed on the real view.

Each function takes its operator's arguments. A real view has one more dimension at the end, so dimensions are
counted from the front.
"""

import functools
from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor, view_as_complex

from ..._torch.dispatch import Overload
from ..._torch.hooks import decompose, private
from ...backends.selection import is_usable
from ...core.dtypes import parts
from ..common.route import Route, composed

aten = torch.ops.aten
Function = Callable[..., Any]


def _real_view(z: Any, like: Tensor | None = None) -> Tensor:
    """Return the real view of `z`, which may also be a real tensor, or a number for the device of `like`."""
    if like is not None and (not isinstance(z, Tensor) or z.device != like.device):
        z = torch.full((), complex(z), dtype=torch.complex64, device=like.device)
    return parts(z if z.is_complex() else z.to(torch.complex64))


def _real_views(a: Any, b: Any) -> tuple[Tensor, Tensor]:
    placed = a if isinstance(a, Tensor) and not a.is_cpu else b
    return _real_view(a, placed), _real_view(b, placed)


def _as_complex(pairs: Tensor) -> Tensor:
    return view_as_complex(pairs.contiguous())


def _wrap_dim(z: Tensor, dim: int, added: int = 0) -> int:
    rank = max(z.dim() + added, 1)
    if not -rank <= dim < rank:
        message = f"expected to be in range of [{-rank}, {rank - 1}], but got {dim}"
        raise IndexError(f"Dimension out of range ({message})")
    return dim % rank


def _add(a: Any, b: Any, *, alpha: complex = 1, sign: int = 1) -> Tensor:
    if isinstance(alpha, complex):
        b, alpha = b * alpha, 1
    return _as_complex(torch.add(*_real_views(a, b), alpha=sign * alpha))


def _in_place(function: Function) -> Function:
    def update(z: Tensor, *args: Any, **kwargs: Any) -> Tensor:
        if not z.is_complex():
            raise RuntimeError(f"result type ComplexFloat can't be cast to the desired output type {z.dtype}")
        return z.copy_(function(z, *args, **kwargs))

    return update


def _sum(z: Tensor, dim: Sequence[int] | None = None, keepdim: bool = False, *, dtype: Any = None) -> Tensor:
    dims = [_wrap_dim(z, each) for each in dim or range(z.dim())]
    total = _as_complex(parts(z).sum(dims, keepdim)) if z.dim() else z.clone()
    return total.to(dtype or z.dtype)


def _cat(tensors: Sequence[Tensor], dim: int = 0) -> Tensor:
    kept = [z for z in tensors if z.shape != (0,)] or tensors
    return _as_complex(torch.cat([_real_view(z) for z in kept], _wrap_dim(kept[0], dim)))


def _stack(tensors: Sequence[Tensor], dim: int = 0) -> Tensor:
    return _as_complex(torch.stack([_real_view(z) for z in tensors], _wrap_dim(tensors[0], dim, added=1)))


def _roll(z: Tensor, shifts: Sequence[int], dims: Sequence[int] = ()) -> Tensor:
    if not dims:
        return _roll(z.reshape(-1), shifts, [0]).view(z.shape)
    return _as_complex(parts(z).roll(shifts, [_wrap_dim(z, dim) for dim in dims]))


def _shift(extra: int, z: Tensor, dim: Sequence[int] | None = None) -> Tensor:
    dims = range(z.dim()) if dim is None else dim
    return _roll(z, [(z.shape[each] + extra) // 2 for each in dims], dims)


def _pad(z: Tensor, margins: Sequence[int], value: complex = 0) -> Tensor:
    fills = zip(parts(z).unbind(-1), (complex(value).real, complex(value).imag), strict=True)
    return _complex(*(torch.constant_pad_nd(part, margins, fill) for part, fill in fills))


def _complex(real: Tensor, imag: Tensor) -> Tensor:
    z: Tensor = torch.ops.ascend.complex.default(real, imag)
    return z


def _expand_index(index: Tensor) -> Tensor:
    return index.unsqueeze(-1).expand(*index.shape, 2)


def _gather(z: Tensor, dim: int, index: Tensor, *, sparse_grad: bool = False) -> Tensor:
    return _as_complex(parts(z).gather(_wrap_dim(z, dim), _expand_index(index)))


def _scatter_add(z: Tensor, dim: int, index: Tensor, values: Tensor) -> Tensor:
    return _as_complex(parts(z).scatter_add(_wrap_dim(z, dim), _expand_index(index), parts(values)))


def _index_add(z: Tensor, dim: int, index: Tensor, values: Tensor, *, alpha: complex = 1) -> Tensor:
    return _as_complex(parts(z).index_add(_wrap_dim(z, dim), index, parts(values * alpha)))


def _index_put(
    z: Tensor, indices: Sequence[Any], values: Tensor, accumulate: bool = False, unsafe: bool = False
) -> Tensor:
    aten.index_put_.default(torch.view_as_real(z), indices, _real_view(values, z), accumulate)
    return z


def _where(condition: Tensor, a: Tensor, b: Tensor) -> Tensor:
    return _as_complex(
        torch.where(condition.unsqueeze(-1), _real_view(a, condition), _real_view(b, condition))
    )


def _split(z: Tensor) -> list[Tensor]:
    if not z.is_complex():
        raise RuntimeError(f"expected both factors to be complex, but got {z.dtype}")
    return [part.contiguous() for part in parts(z).unbind(-1)]


def _product(multiply: Function, a: Tensor, b: Tensor) -> Tensor:
    (ar, ai), (br, bi) = _split(a), _split(b)
    return _complex(multiply(ar, br) - multiply(ai, bi), multiply(ar, bi) + multiply(ai, br))


_sub = functools.partial(_add, sign=-1)

_TABLE: dict[Overload, Function] = {
    aten.gather.default: _gather,
    aten.scatter_add.default: _scatter_add,
    aten.scatter_add_.default: _in_place(_scatter_add),
    aten.index_select.default: lambda z, dim, index: _as_complex(
        parts(z).index_select(_wrap_dim(z, dim), index)
    ),
    aten.index_add.default: _index_add,
    aten.index_add_.default: _in_place(_index_add),
    aten.index.Tensor: lambda z, indices: _as_complex(aten.index.Tensor(parts(z), indices)),
    aten.roll.default: _roll,
    aten.fft_fftshift.default: functools.partial(_shift, 0),
    aten.fft_ifftshift.default: functools.partial(_shift, 1),
    aten.add.Tensor: _add,
    aten.add_.Tensor: _in_place(_add),
    aten.sub.Tensor: _sub,
    aten.sub_.Tensor: _in_place(_sub),
    aten.sum.default: _sum,
    aten.sum.dim_IntList: _sum,
    aten.cat.default: _cat,
    aten.stack.default: _stack,
    aten.constant_pad_nd.default: _pad,
    aten.where.self: _where,
    aten.index_put_.default: _index_put,
    aten.index_put.default: lambda z, *rest: _index_put(z.clone(), *rest),
    aten.mm.default: functools.partial(_product, torch.mm),
    aten.bmm.default: functools.partial(_product, torch.bmm),
    aten.matmul.default: functools.partial(_product, torch.matmul),
}
# torch_npu's own derivatives of these refuse complex tensors, but PyTorch can compose them from the others.
_DECOMPOSED = (aten.matmul.default, aten.fft_fftshift.default, aten.fft_ifftshift.default)


def _has_complex(args: Sequence[Any]) -> bool:
    for arg in args:
        if isinstance(arg, Tensor):
            if arg.is_complex():
                return True
        elif type(arg) is complex or (type(arg) is list and _has_complex(arg)):
            return True
    return False


def _is_complex_on_npu(*args: Any) -> bool:
    if not _has_complex(args):
        return False
    leaves = [leaf for arg in args for leaf in (arg if type(arg) is list else [arg])]
    devices = [leaf.device for leaf in leaves if isinstance(leaf, Tensor) and not leaf.is_cpu]
    return bool(devices) and all(map(is_usable, devices))


def _route(operator: Overload, function: Function) -> Route:
    packet = operator.overloadpacket
    return Route(
        operator,
        None,
        lambda *_, **__: composed(function),
        adapt=(lambda _, *call: decompose(operator, *call)) if operator in _DECOMPOSED else None,
        only_if=_is_complex_on_npu,
        npu_only=True,
        of_tensors=operator if packet.__name__.rstrip("_") in ("add", "sub") else None,
    )


def routes() -> list[Route]:
    hidden: dict[Overload, Function] = {
        private.conj_physical.default: lambda z: z.conj().resolve_conj(),
        private.index_put_impl.default: _index_put,
    }
    return [_route(*entry) for entry in (_TABLE | hidden).items()]
