"""The schemas of ssbmv and solveh_banded, each with its check."""

from collections.abc import Sequence

import torch

from ...backends.selection import runs_on_ascend
from ...core.backend import Call, Output
from ...core.dtypes import FLOATS
from ...core.errors import ArgumentValueError
from ..common.checks import broadcast, check_dtype, check_precision, check_same_device

ASCEND_MAX_SOLVED_K = 32


SSBMV = (
    "ssbmv(Tensor a, Tensor x, Tensor? y=None, *, float alpha=1.0, float beta=1.0, bool upper=True) -> Tensor"
)


def check_ssbmv(
    a: torch.Tensor,
    x: torch.Tensor,
    y: torch.Tensor | None = None,
    *,
    alpha: float = 1.0,
    beta: float = 1.0,
    upper: bool = True,
) -> Call:
    vectors = {"x": x} if y is None else {"x": x, "y": y}
    return Call((a, x, y), (_result("ssbmv", a, vectors, "a, x and y", "a, x or y"),), (alpha, beta, upper))


SOLVEH_BANDED = "solveh_banded(Tensor a, Tensor b, *, bool upper=True) -> Tensor"


def check_solveh_banded(a: torch.Tensor, b: torch.Tensor, *, upper: bool = True) -> Call:
    result = _result("solveh_banded", a, {"b": b}, "a and b", "a or b")
    if runs_on_ascend(a) and (k := torch.sym_min(*a.shape[-2:]) - 1) > ASCEND_MAX_SOLVED_K:
        raise ArgumentValueError(
            f"solveh_banded: on Ascend k may be at most {ASCEND_MAX_SOLVED_K} in a; got {k}"
        )
    return Call((a, b), (result,), (upper,))


def _result(
    operator: str, a: torch.Tensor, vectors: dict[str, torch.Tensor], all_names: str, any_name: str
) -> Output:
    check_dtype(operator, "a", a, FLOATS)
    if a.dim() < 2 or a.shape[-2] < 1:
        raise ArgumentValueError(
            f"{operator}: a must have shape [..., k + 1, n] with k >= 0; got {tuple(a.shape)}"
        )
    batch: Sequence[int] = a.shape[:-2]
    n, dtype = a.shape[-1], a.dtype
    for name, vector in vectors.items():
        check_dtype(operator, name, vector, FLOATS)
        check_same_device(operator, f"a and {name}", a, vector)
        given = tuple(vector.shape)
        if not given or given[-1] != n:
            raise ArgumentValueError(f"{operator}: {name} must have shape [..., {n}] to match a; got {given}")
        batch = broadcast(operator, f"the batches of {all_names}", batch, given[:-1])
        dtype = torch.promote_types(dtype, vector.dtype)
    check_precision(operator, any_name, dtype, a)
    return Output((*batch, n), dtype)
