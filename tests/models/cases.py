"""Calls of every operator, each beside the same function written with PyTorch's own operators."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import torch
from torch.utils._pytree import tree_leaves

import torch_ascend_ops as ours


@dataclass(frozen=True)
class Case:
    function: Callable
    oracle: Callable
    shapes: tuple

    def inputs(self, dtype=torch.float64, batch=(), seed=0):
        """Values that float32 holds exactly, so that both precisions see the same problem."""
        generator = torch.Generator().manual_seed(seed)
        return tuple(torch.randn((*batch, *shape), generator=generator).to(dtype) for shape in self.shapes)


def real(function):
    """`function` with one flat real result, which every torch.func transform accepts."""

    def flattened(*args):
        leaves = tree_leaves(function(*args))
        return torch.cat([(torch.view_as_real(t) if t.is_complex() else t).reshape(-1) for t in leaves])

    return flattened


def qr(a):
    q, r = torch.linalg.qr(a)
    signs = r.diagonal(dim1=-2, dim2=-1).sign().detach()
    return q * signs.unsqueeze(-2), r * signs.unsqueeze(-1)


def fit(a, b, *, ridge=0.0):
    x = torch.linalg.inv(a.mT @ a + ridge * torch.eye(a.shape[-1])) @ a.mT @ b
    return x, (a @ x - b).square().sum(-2)


def _leading_signs(vectors, dim):
    return vectors.gather(dim, vectors.abs().argmax(dim, keepdim=True)).sign().detach()


def svd(a):
    u, s, vh = torch.linalg.svd(a, full_matrices=False)
    signs = _leading_signs(vh, -1)
    return u * signs.mT, s, vh * signs


def eigh(a):
    w, v = torch.linalg.eigh(a)
    return w, v * _leading_signs(v, -2)


def _dense(a, upper):
    k, n = a.shape[-2] - 1, a.shape[-1]
    dense = 0
    for d in range(min(k, n - 1) + 1):
        diagonal = a[..., k - d, d:] if upper else a[..., d, : n - d]
        dense = dense + sum(torch.diag_embed(diagonal, offset) for offset in {d, -d})
    return dense


def band_solve(a, b, *, upper=True):
    return (torch.linalg.inv(_dense(a, upper)) @ b.unsqueeze(-1)).squeeze(-1)


def _definite(a, main_row):
    return a.tanh() + 6 * (torch.arange(a.shape[-2], device=a.device) == main_row).unsqueeze(-1)


def band_product(a, x, y=None, *, alpha=1.0, beta=1.0, upper=True):
    product = alpha * (_dense(a, upper) @ x.unsqueeze(-1)).squeeze(-1)
    return product if y is None else product + beta * y


def _pair(ours, theirs, call, *shapes):
    return Case(partial(call, ours), partial(call, theirs), shapes)


def _on_pairs(transform, pairs, *args, **kwargs):
    return transform(torch.view_as_complex(pairs.contiguous()), *args, **kwargs)


def _window(w):
    return w.sigmoid() + 0.5


_tsqr = partial(_pair, ours.tsqr, qr)
_lstsq = partial(_pair, ours.lstsq, fit)
_solve = partial(_pair, ours.solveh_banded, band_solve)
_rfft = partial(_pair, ours.rfft, torch.fft.rfft)
_irfft = partial(_pair, ours.irfft, torch.fft.irfft)
_ssbmv = partial(_pair, ours.ssbmv, band_product)
_floor_mod = partial(_pair, ours.floor_mod, torch.remainder)
_complex = partial(_pair, ours.complex, torch.complex)
_stft = partial(_pair, ours.stft, torch.stft)
_istft = partial(_pair, ours.istft, torch.istft)

CASES = {
    "tsqr tall": _tsqr(lambda f, a: f(a), (2, 6, 3)),
    "tsqr wide": _tsqr(lambda f, a: f(a), (3, 5)),
    "tsqr Q alone": _tsqr(lambda f, a: f(a)[0], (7, 5)),
    "tsqr R alone": _tsqr(lambda f, a: f(a)[1], (3, 3)),
    "lstsq": _lstsq(lambda f, a, b: f(a, b), (2, 7, 2), (7, 2)),
    "lstsq solution alone": _lstsq(lambda f, a, b: f(a, b)[0], (1, 6, 2), (2, 2, 6, 1)),
    "lstsq residuals alone": _lstsq(lambda f, a, b: f(a, b, ridge=0.5)[1], (5, 2), (5, 2)),
    "lstsq wide": _lstsq(lambda f, a, b: f(a, b, ridge=1.5), (2, 3), (2, 1)),
    "svd tall": _pair(ours.svd, svd, lambda f, a: f(a), (2, 4, 2)),
    "svd wide": _pair(ours.svd, svd, lambda f, a: f(a), (2, 3)),
    "eigh": _pair(ours.eigh, eigh, lambda f, a: f(a + a.mT), (3, 3)),
    "solveh_banded upper": _solve(lambda f, a, b: f(_definite(a, 2), b), (3, 5), (2, 5)),
    "solveh_banded lower": _solve(lambda f, a, b: f(_definite(a, 0), b, upper=False), (2, 4, 3), (3,)),
    "rfft even": _rfft(lambda f, x: f(x), (2, 6)),
    "rfft trimmed": _rfft(lambda f, x: f(x, 5, 0, "ortho"), (7, 2)),
    "rfft padded": _rfft(lambda f, x: f(x, 6, -2, "forward").conj().resolve_conj(), (2, 3, 2)),
    "irfft even": _irfft(_on_pairs, (2, 4, 2)),
    "irfft trimmed": _irfft(lambda f, x: _on_pairs(f, x, 5, 0, "ortho"), (5, 2, 2)),
    "irfft padded real": _irfft(lambda f, x: f(x, 8, -1, "forward"), (2, 3)),
    "fft": _pair(ours.fft, torch.fft.fft, lambda f, x: _on_pairs(f, x, 5, 0), (3, 2, 2)),
    "ifft of real": _pair(ours.ifft, torch.fft.ifft, lambda f, x: f(x, norm="ortho").resolve_conj(), (2, 5)),
    "fftn of real": _pair(ours.fftn, torch.fft.fftn, lambda f, x: f(x, (2, 4), (2, 0)), (3, 2, 3)),
    "ifftn": _pair(ours.ifftn, torch.fft.ifftn, _on_pairs, (2, 3, 2)),
    "rfftn": _pair(ours.rfftn, torch.fft.rfftn, lambda f, x: f(x, (4, 3), (1, 0), "forward"), (4, 3)),
    "irfft2": _pair(ours.irfft2, torch.fft.irfft2, _on_pairs, (2, 3, 3, 2)),
    "ssbmv upper": _ssbmv(lambda f, a, x, y: f(a, x, y, alpha=0.7, beta=-2.0), (3, 5), (2, 5), (5,)),
    "ssbmv lower": _ssbmv(lambda f, a, x: f(a, x, upper=False), (2, 1, 3, 4), (2, 4)),
    "ssbmv band past n": _ssbmv(lambda f, a, x, y: f(a, x, y), (5, 3), (3,), (2, 3)),
    "floor_mod": _floor_mod(lambda f, a, b: f(5 * a, b), (2, 3), (3,)),
    "floor_mod by a number": _floor_mod(lambda f, a: f(a, -0.75), (5,)),
    "floor_mod of a number": Case(partial(ours.floor_mod, 2.5), lambda b: torch.tensor(2.5) % b, ((5,),)),
    "complex": _complex(lambda f, a, b: f(a, b), (3, 1), (2,)),
    "stft": _stft(lambda f, x, w: f(x, 6, 4, 5, w, normalized=True, return_complex=True), (2, 9), (5,)),
    "stft two-sided": _stft(
        lambda f, x, w: _on_pairs(f, x, 5, 2, window=torch.view_as_complex(w.contiguous())), (6, 2), (5, 2)
    ),
    "istft": _istft(lambda f, z, w: _on_pairs(f, z, 5, 2, window=_window(w), length=5), (3, 3, 2), (5,)),
    "istft two-sided": _istft(
        lambda f, z, w: _on_pairs(f, z, 4, 3, window=_window(w), return_complex=True), (4, 3, 2), (4,)
    ),
    "istft complex window": _istft(
        lambda f, z, w: _on_pairs(f, z, 4, 3, window=torch.view_as_complex(_window(w)), return_complex=True),
        (4, 3, 2),
        (4, 2),
    ),
}


def assert_near(actual, expected, bound=2e-5):
    """Each result is within `bound` of the largest expected value."""
    for got, wanted in zip(tree_leaves(actual), tree_leaves(expected), strict=True):
        scale = max(1.0, wanted.abs().max().item()) if wanted.numel() else 1.0
        torch.testing.assert_close(got.cpu(), wanted.cpu(), rtol=0, atol=bound * scale, check_dtype=False)
