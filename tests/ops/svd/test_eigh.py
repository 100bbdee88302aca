import math

import numpy as np
import pytest
import torch

import torch_ascend_ops as ops

from ..qr.oracle import as_float64, noise
from .matrices import hard_symmetric_matrices, lapack_symmetric_matrices
from .oracle import check_each, check_eigh, check_eigvalsh, check_lapack_ratios, dtypes_of, symmetric
from .test_svd import long


@pytest.mark.parametrize("size", [1, 2, 3, 5, 10, long(21), long(40), long(130)])
def test_hard_matrices_and_those_of_lapacks_testers(backend, size):
    for dtype in dtypes_of(backend):
        of_lapack = lapack_symmetric_matrices(size, dtype)
        matrices = of_lapack | hard_symmetric_matrices(size, dtype)
        a = torch.stack([*matrices.values()])
        w, v = backend.run(ops.eigh, a)
        check_each(check_eigh, matrices, w, v)
        check_each(check_eigvalsh, matrices, backend.run(ops.eigvalsh, a))
        check_each(check_lapack_ratios, of_lapack, *(x[: len(of_lapack)] for x in (v, w, v.mT)))


@pytest.mark.parametrize("shape", [(2, 3, 4, 4), (17, 17)])
@pytest.mark.parametrize("upper", [False, True])
def test_one_answer_from_one_triangle(backend, shape, upper):
    a = symmetric(noise(*shape))
    w, v = np.linalg.eigh(as_float64(a))
    signs = np.sign(np.take_along_axis(v, np.abs(v).argmax(-2)[..., None, :], -2))
    unread = torch.full(shape, math.nan).triu(1)
    factors = backend.run(ops.eigh, a + (unread.mT if upper else unread), upper=upper)
    check_eigh(a, *factors)
    for got, expected in zip(factors, (w, v * signs), strict=True):
        np.testing.assert_allclose(got, expected, rtol=1e-5, atol=1e-5 * shape[-1])


def test_a_sparse_matrix_of_rank_one_on_which_lapack_does_not_converge(backend):
    vector = (torch.arange(256) % 16 == 3).float()
    a = vector.outer(vector)
    w, v = backend.run(ops.eigh, a)
    check_eigh(a, w, v)
    torch.testing.assert_close(w, torch.tensor([0.0] * 255 + [16]), rtol=0, atol=2e-5)


def test_a_value_that_is_not_finite_spoils_only_its_matrix(backend):
    a = torch.tensor([[2.0, 1], [1, 5]]).repeat(5, 1, 1)
    a[0, 0, 0], a[2, 1, 0], a[4, 1, 1] = math.nan, math.inf, -math.inf
    factors, values = backend.run(ops.eigh, a), backend.run(ops.eigvalsh, a)
    assert all(x[::2].isnan().all() for x in (*factors, values))
    check_eigh(a[1::2], *(x[1::2].contiguous() for x in factors))
    check_eigvalsh(a[1::2], values[1::2].contiguous())


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16])
def test_half_types(backend, dtype):
    a = noise(3, 5, 5, dtype=dtype)
    check_eigh(a, *backend.run(ops.eigh, a))
    check_eigvalsh(a, backend.run(ops.eigvalsh, a, upper=True), upper=True)


@pytest.mark.parametrize("upper", [False, True])
def test_any_layout(backend, upper):
    a, scattered = noise(2, 2, 3, 3), noise(4, 4, 6, 6)[::2, 1::2, ::2, 1::2]
    for view in (a.mT, a.transpose(0, 1), scattered, a[:1].expand(a.shape), torch._neg_view(a)):
        before = view.clone()
        check_eigh(view, *backend.run(ops.eigh, view, upper=upper), upper)
        assert torch.equal(view, before)


def test_empty_results(backend):
    for shape in [(0, 0), (0, 3, 3), (2, 0, 0)]:
        assert [x.shape for x in backend.run(ops.eigh, torch.ones(shape))] == [shape[:-1], shape]
    assert [x.shape for x in backend.run(ops.eigh, noise(2, 3, 3), compute_v=False)] == [(2, 3), (0,)]
