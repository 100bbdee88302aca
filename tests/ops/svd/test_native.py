"""The native back end's three methods, at the sizes where it changes from one to another."""

import math

import numpy as np
import pytest
import torch

import torch_ascend_ops as ops
from tests.threads import with_threads

from ..qr.oracle import as_float64, noise
from .matrices import hard_matrices, hard_symmetric_matrices
from .oracle import check_eigh, check_eigvalsh, check_svd, check_svdvals
from .test_svd import long

DTYPES = pytest.mark.parametrize("dtype", [torch.float32, torch.float64], ids=str)
# In the lanes; through LAPACK; tsqr and then the lanes; tsqr and then LAPACK.
SHAPES = [(19, 33, 31), (2, 7, 64), (30, 26), (2, 129, 131), (3, 65, 7), (3, 13, 203), (70, 29), (29, 70)]


@pytest.mark.parametrize("dtype", [torch.float32, torch.float64, torch.bfloat16], ids=str)
@pytest.mark.parametrize("shape", SHAPES, ids=str)
def test_each_method(shape, dtype):
    a = noise(*shape, dtype=dtype)
    square = a[..., : min(shape[-2:]), : min(shape[-2:])]
    for results, check, given in (
        (ops.svd(a), check_svd, a),
        (ops.svd(a, compute_uv=False)[1:2], check_svdvals, a),
        (ops.eigh(square), check_eigh, square),
        (ops.eigh(square.mT, upper=True, compute_v=False)[:1], check_eigvalsh, square),
    ):
        check(given, *results)
        assert all(result._base is None for result in results)


@pytest.mark.parametrize("size", [26, long(130)])
def test_hard_matrices_through_lapack(size):
    for a in hard_matrices(size, size, torch.float32).values():
        check_svd(a, *ops.svd(a))
    for a in hard_symmetric_matrices(size, torch.float32).values():
        check_eigh(a, *ops.eigh(a))


def test_equal_entries_on_which_lapack_breaks_the_bound_in_float32():
    index = torch.arange(256)
    spiked, border = 0.9 + 30 * (index < 8).diag(), index.clamp(max=16)
    a = torch.stack([noise(1, 256).expand(256, 256), noise(256, 256), spiked])
    check_svd(a, *ops.svd(a))
    a = torch.stack([noise(256, 256), noise(17, 17, seed=10)[border][:, border]])
    check_eigh(a, *ops.eigh(a))


@pytest.mark.parametrize("scale", [1e-30, 1, 1e30])
@pytest.mark.parametrize("name, spoiled", [("svd", 0), ("svd", 1), ("svd", 2), ("eigh", 0), ("eigh", 1)])
def test_only_the_matrix_with_an_error_is_factored_again(monkeypatch, name, spoiled, scale):
    solve, wide = getattr(torch.linalg, name), []

    def inexact(a, *args, **options):
        factors = solve(a, *args, **options)
        if a.dtype == torch.float64:
            wide.append(len(a))
        elif factors[spoiled].dim() == 2:
            factors[spoiled][1] *= 1 + 1.2e-5
        else:
            factors[spoiled][1].diagonal()[7] += 1.2e-5 / factors[spoiled][1, 7].abs().max()
        return factors

    monkeypatch.setattr(torch.linalg, name, inexact)
    a = noise(2, 50, 50) * scale
    with torch.autocast("cpu"):
        factors = getattr(ops, name)(a)
    (check_svd if name == "svd" else check_eigh)(a, *factors)
    assert wide == [1]


def test_the_product_with_q_keeps_the_bound_when_its_terms_are_equal():
    a = 1.1 + 10 * torch.eye(400, 256) * (torch.arange(256) >= 248)
    check_svd(a, *ops.svd(a))


def test_a_block_at_the_lower_end_of_the_range_converges():
    a = torch.tensor([4.321e-27, 1.249e-24, 7.301e-15, -9.271e-02]).diag()
    a = (a + torch.tensor([-4.226e-26, -4.629e-20, 4.710e-08]).diag(1)).repeat(2000, 1, 1)
    a *= 1 + noise(2000, 4, 4) / 4
    check_svd(a, *ops.svd(a))


def slow_to_converge(count, size, dtype):
    """Random matrices of the kinds on which a QR iteration may stall, or lose its bulge to underflow."""
    limits, identity = torch.finfo(dtype), torch.eye(size, dtype=dtype)
    normal, uniform = torch.randn(count, size, size, dtype=dtype), torch.rand(count, size, size, dtype=dtype)
    depth, band = limits.tiny ** (0.8 * uniform[:, :1, :1]), torch.ones_like(identity).tril().triu(-1)
    ramp = torch.linspace(0, 1, size, dtype=dtype)
    yield from (band * normal * depth**power for power in (uniform, ramp, 1 - ramp))
    yield (band - identity) * normal * depth**uniform
    yield band * normal.round()
    yield normal.round() * (uniform < 2 / size)
    yield identity + band * (3 * normal).round() * limits.eps
    yield identity + normal * limits.eps * 1e3 ** uniform[:, :1, :1]
    yield identity.roll(1, 0) * normal[:, :1, :1] + limits.eps ** uniform[:, :1, :1]


@DTYPES
@pytest.mark.parametrize(
    "count, size", [(1000, 2), (500, 3), (200, 5), (16, 32), long(10**5, 4), long(300, 64)]
)
def test_the_iterations_converge(count, size, dtype):
    for a in slow_to_converge(count, size, dtype):
        a[:, 0, 0] += a.abs().amax((1, 2)) < torch.finfo(dtype).tiny ** 0.9  # the bounds need normal numbers
        check_svd(a.mT, *ops.svd(a.mT))
        check_eigh(a, *ops.eigh(a))


def test_small_values_of_graded_matrices_keep_their_digits():
    scales = torch.logspace(0, -15, 6)
    a, definite = (
        noise(50, 20, 6) * scales,
        (torch.eye(6) + noise(50, 6, 6) / 20) * scales.outer(scales).sqrt(),
    )
    np.testing.assert_allclose(ops.svdvals(a), np.linalg.svd(as_float64(a), compute_uv=False), rtol=1e-3)
    np.testing.assert_allclose(ops.eigvalsh(definite), np.linalg.eigvalsh(as_float64(definite)), rtol=1e-3)
    diagonal = torch.tensor([1e-30, -3.0, 0, 7e5])
    assert torch.equal(ops.svdvals(diagonal.diag()), diagonal.abs().sort(descending=True).values)
    assert torch.equal(ops.eigvalsh(diagonal.diag()), diagonal.sort().values)


@pytest.mark.parametrize("operator", [ops.svd, ops.eigh])
def test_no_bit_depends_on_the_other_lanes(operator):
    a = torch.stack([*hard_matrices(6, 6, torch.float32).values(), torch.full((6, 6), math.nan)])
    alone = map(torch.stack, zip(*map(operator, a), strict=True))
    for together, expected in zip(operator(a), alone, strict=True):
        assert torch.equal(together[:-1].view(torch.int32), expected[:-1].view(torch.int32))


@pytest.mark.parametrize("shape", [(3, 5000, 12), (20, 9000)])
def test_no_bit_depends_on_the_threads_or_on_the_precision_of_matmul(shape):
    a = noise(*shape)
    expected = with_threads(1, ops.svd, a)
    torch.set_float32_matmul_precision("medium")
    try:
        assert all(map(torch.equal, with_threads(3, ops.svd, a), expected))
    finally:
        torch.set_float32_matmul_precision("highest")


def test_lapack_never_sees_a_matrix_that_is_not_finite(capfd):
    a = noise(3, 1, 130, 130)
    a[0, 0, 5, 2], a[1, 0, 2, 5] = math.nan, math.inf
    u, s, vh = ops.svd(a)
    w, v = ops.eigh(a)
    assert all(
        x.isnan().all() for x in (u[:2], s[:2], vh[:2], ops.svdvals(a)[:2], w[0], v[0], ops.eigvalsh(a)[0])
    )
    check_svd(a[2], u[2], s[2], vh[2])
    check_eigh(a[1:], w[1:], v[1:])
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize("fails_in", [[torch.float32], [torch.float32, torch.float64]])
def test_a_matrix_on_which_lapack_fails_is_tried_in_float64(monkeypatch, fails_in):
    def failing(a, *options, eigh=torch.linalg.eigh):
        if a.dtype in fails_in and (a[..., 0, 0] == 7).any():
            raise torch.linalg.LinAlgError("no convergence")
        return eigh(a, *options)

    monkeypatch.setattr(torch.linalg, "eigh", failing)
    a = noise(2, 60, 60)
    a[0, 0, 0] = 7
    w, v = ops.eigh(a)
    first_right = len(fails_in) - 1
    check_eigh(a[first_right:], w[first_right:], v[first_right:])
    assert w[:first_right].isnan().all() and v[:first_right].isnan().all()
