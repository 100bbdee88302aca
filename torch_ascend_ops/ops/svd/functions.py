"""The public functions svd, svdvals, eigh and eigvalsh."""

from typing import NamedTuple

import torch

from ..common.dtensors import admit_dtensors


class SVD(NamedTuple):
    U: torch.Tensor
    S: torch.Tensor
    Vh: torch.Tensor


class Eigh(NamedTuple):
    eigenvalues: torch.Tensor
    eigenvectors: torch.Tensor


def svd(a: torch.Tensor, *, compute_uv: bool = True) -> SVD:
    """Return the reduced singular value decomposition of `a[..., M, N]`.

    The results are `U[..., M, K]`, `S[..., K]` and `Vh[..., K, N]` with K = min(M, N). S descends, and the
    entry of largest magnitude in each row of Vh is positive. `compute_uv=False` returns U and Vh empty. A
    batch entry is all NaN if it has a value that is not finite.
    """
    admit_dtensors(a)
    return SVD(*torch.ops.ascend.svd.default(a, compute_uv=compute_uv))


def svdvals(a: torch.Tensor) -> torch.Tensor:
    """Return the singular values `S[..., min(M, N)]` of `a[..., M, N]`, in descending order."""
    return svd(a, compute_uv=_records_gradient(a)).S


def eigh(a: torch.Tensor, *, upper: bool = False, compute_v: bool = True) -> Eigh:
    """Return the eigenvalues and eigenvectors of the symmetric `a[..., N, N]`.

    Only the lower triangle is read, or the upper one if `upper` is set. The eigenvalues ascend. The
    eigenvectors are columns, and the entry of largest magnitude in each is positive. `compute_v=False`
    returns them empty. A batch entry is all NaN if its triangle has a value that is not finite.
    """
    admit_dtensors(a)
    return Eigh(*torch.ops.ascend.eigh.default(a, upper=upper, compute_v=compute_v))


def eigvalsh(a: torch.Tensor, *, upper: bool = False) -> torch.Tensor:
    """Return the eigenvalues of the symmetric `a[..., N, N]`, in ascending order. See `eigh` for `upper`."""
    return eigh(a, upper=upper, compute_v=_records_gradient(a)).eigenvalues


def _records_gradient(a: object) -> bool:
    """Return whether a backward pass may need the vectors. Without them it would factor `a` again."""
    return isinstance(a, torch.Tensor) and a.requires_grad and torch.is_grad_enabled()
