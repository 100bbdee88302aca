import math

import numpy as np
import pytest
import torch

import torch_ascend_ops as ops

from ..qr.oracle import as_float64, noise
from .matrices import hard_matrices, lapack_svd_matrices
from .oracle import check_each, check_lapack_ratios, check_svd, check_svdvals, dtypes_of


def long(*values):
    return pytest.param(*values, marks=pytest.mark.long)


@pytest.mark.parametrize(
    "rows, columns",
    [(1, 1), (2, 2), (3, 3), (10, 10), (12, 3), (2, 7), (300, 5), long(40, 40), long(30, 70), long(130, 130)],
)
def test_hard_matrices_and_those_of_lapacks_testers(backend, rows, columns):
    for dtype in dtypes_of(backend):
        of_lapack = lapack_svd_matrices(rows, columns, dtype)
        matrices = of_lapack | hard_matrices(rows, columns, dtype)
        a = torch.stack([*matrices.values()])
        u, s, vh = backend.run(ops.svd, a)
        check_each(check_svd, matrices, u, s, vh)
        check_each(check_svdvals, matrices, backend.run(ops.svdvals, a))
        check_each(check_lapack_ratios, of_lapack, *(x[: len(of_lapack)] for x in (u, s, vh)))


@pytest.mark.parametrize("shape", [(5, 1), (1, 5), (2, 3, 4, 6), (17, 17), (4, 400), long((3, 200, 150))])
def test_one_answer_on_every_back_end(backend, shape):
    a = noise(*shape)
    u, s, vh = np.linalg.svd(as_float64(a), full_matrices=False)
    signs = np.sign(np.take_along_axis(vh, np.abs(vh).argmax(-1)[..., None], -1))
    factors = backend.run(ops.svd, a)
    check_svd(a, *factors)
    for got, expected in zip(factors, (u * signs.swapaxes(-1, -2), s, vh * signs), strict=True):
        np.testing.assert_allclose(got, expected, rtol=1e-5, atol=1e-5 * min(shape[-2:]))


@pytest.mark.parametrize(
    "a, values",
    [
        (torch.ones(12, 3), [6.0, 0, 0]),
        (torch.tensor([[0.0, -2, 2], [2, 0, -1], [-2, 1, 0]]), [3.0, 3, 0]),
        (torch.tensor([[3, 0], [4, 5]], dtype=torch.bfloat16), [45**0.5, 5**0.5]),
    ],
)
def test_matrices_that_other_libraries_got_wrong(backend, a, values):
    factors = backend.run(ops.svd, a)
    check_svd(a, *factors)
    torch.testing.assert_close(factors.S, torch.tensor(values).to(a.dtype), rtol=0, atol=3e-6)


@pytest.mark.parametrize("shape", [(2, 2), (300, 2), (2, 300)])
def test_a_value_that_is_not_finite_spoils_only_its_matrix(backend, shape):
    a = (torch.eye(*shape) * torch.tensor([3.0, 2]).repeat(shape[1] // 2)).repeat(5, 1, 1)
    a[0, -1, -1], a[2, 0, 1], a[4] = math.inf, -math.inf, math.nan
    factors, values = backend.run(ops.svd, a), backend.run(ops.svdvals, a)
    assert all(x[::2].isnan().all() for x in (*factors, values))
    check_svd(a[1::2], *(x[1::2].contiguous() for x in factors))
    torch.testing.assert_close(values[1::2], torch.tensor([[3.0, 2]] * 2))


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16])
@pytest.mark.parametrize("shape", [(3, 4, 4), (300, 3), (3, 300)])
def test_half_types(backend, dtype, shape):
    a = noise(*shape, dtype=dtype)
    check_svd(a, *backend.run(ops.svd, a))
    check_svdvals(a, backend.run(ops.svdvals, a))


@pytest.mark.parametrize("shape", [(2, 2, 3, 4), (2, 1, 300, 3)])
def test_any_layout(backend, shape):
    a = noise(*shape)
    scattered = noise(*[2 * size for size in shape])[::2, 1::2, ::2, 1::2]
    for view in (a.mT, a.transpose(0, 1), scattered, a[:1].expand(shape), torch._neg_view(a)):
        before = view.clone()
        check_svd(view, *backend.run(ops.svd, view))
        assert torch.equal(view, before)


@pytest.mark.parametrize("shape", [(0, 3), (3, 0), (0, 4, 3), (2, 0, 0)])
def test_empty_input(backend, shape):
    a = torch.ones(shape)
    assert [x.shape for x in backend.run(ops.svd, a)] == [x.shape for x in torch.linalg.svd(a, False)]


def test_vectors_that_are_not_asked_for_are_empty(backend):
    assert [x.shape for x in backend.run(ops.svd, noise(2, 4, 3), compute_uv=False)] == [(0,), (2, 3), (0,)]
