import math

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

import torch_ascend_ops as ops

from .oracle import BOUNDS, band, column_major, definite, dense, relative_error, ssbmv

both_triangles = pytest.mark.parametrize("upper", [True, False])


def check(backend, a, b, upper):
    """The matrices are well conditioned, so a small residual is a small error."""
    x = backend.run(ops.solveh_banded, a, b, upper=upper)
    assert x.dtype == torch.promote_types(a.dtype, b.dtype) and x.is_contiguous()
    assert x.shape == torch.broadcast_shapes(a[..., 0, :].shape, b.shape)
    assert relative_error(ssbmv(a, x, upper=upper), b.double().expand(x.shape)) <= BOUNDS[x.dtype]


def test_small_answers(backend):
    a = torch.tensor([[math.nan, -1, -1], [2, 2, 2]])
    assert backend.run(ops.solveh_banded, a, torch.tensor([0.0, 0, 4])).tolist() == pytest.approx([1, 2, 3])
    assert backend.run(ops.solveh_banded, torch.tensor([[math.nan], [4]]), torch.tensor([6.0])).item() == 1.5


@both_triangles
@pytest.mark.parametrize("k", [0, 1, 2, 3, 4, 5, 8, 16, 17, 32])
@pytest.mark.parametrize(
    "n, of_a, of_b",
    [
        (300, (), ()),
        (3, (2,), (2,)),
        (131, (21,), (21,)),
        (140, (), (35,)),
        (40, (20, 1), (3,)),
        (9, (2,), (70, 1)),
    ],
    ids=str,
)
def test_methods(backend, n, k, of_a, of_b, upper):
    check(backend, definite(n, k, upper, of_a), torch.randn(*of_b, n), upper)


@both_triangles
@pytest.mark.parametrize("dtype", [torch.float32, torch.float64])
def test_every_end_of_a_native_sweep_or_panel(upper, dtype):
    """Two sweeps meet after any number of rows, and a wide band ends anywhere in a panel and in a vector."""
    sizes = [(n, k) for k in (1, 2, 3, 4) for n in (*range(1, 12), *range(255, 263))]
    sizes += [(n, k) for k in range(5, 38) for n in (k + 1, 125 + k)]
    for n, k in sizes:
        a, b = definite(n, k, upper, (), dtype), torch.randn(n, dtype=dtype)
        exact = torch.from_numpy(np.linalg.solve(dense(a, upper), b.numpy()))
        assert relative_error(ops.solveh_banded(a, b, upper=upper), exact) < BOUNDS[dtype]


@pytest.mark.parametrize("k", [1, 2, 4])
@pytest.mark.parametrize("n", [12, 13])
def test_a_bad_value_in_any_row_of_one_native_system_gives_nan_throughout(n, k):
    for row in range(n):
        a, b = definite(n, k, False), torch.randn(n)
        assert ops.solveh_banded(a, b.index_fill(0, torch.tensor(row), math.nan), upper=False).isnan().all()
        a[0, row] = -1
        assert ops.solveh_banded(a, b, upper=False).isnan().all()


@pytest.mark.parametrize(
    "of_a, of_b", [((16000,), (16000,)), ((3,), (4000, 1)), ((3000, 1), (2,)), ((2900,), ())]
)
def test_more_systems_than_lanes(backend, of_a, of_b):
    check(backend, definite(15, 2, True, of_a), torch.randn(*of_b, 15), True)


LAYOUTS = [
    lambda x: x,
    lambda x: column_major(x, 1),
    lambda x: torch.stack((x, x), -1)[..., 1],
    lambda x: x.transpose(0, 1).contiguous().transpose(0, 1),
    lambda x: x[:1].expand(x.shape),
    lambda x: x[:, :1].expand(x.shape),
    lambda x: torch._neg_view(-x),
]


@given(*(st.integers(1, most) for most in (20, 5, 150, 21)), st.booleans(), *2 * [st.sampled_from(LAYOUTS)])
def test_layouts(backend, outer, inner, n, diagonals, upper, of_a, of_b):
    a, b = definite(n, diagonals - 1, upper, (outer, inner)), torch.randn(outer, inner, n)
    check(backend, of_a(a), of_b(b), upper)


@both_triangles
@pytest.mark.parametrize("n, k", [(200, 33), (300, 140), (40, 100)])
def test_wide_bands(backend, n, k, upper):
    a, b = definite(n, k, upper), torch.randn(2, n)
    if backend.is_ascend:
        with pytest.raises(ValueError, match="on Ascend k may be at most 32"):
            backend.run(ops.solveh_banded, a, b, upper=upper)
    else:
        check(backend, a, b, upper)
        check(backend, a, b[0], upper)


@pytest.mark.parametrize(
    "of_a, of_b", [(torch.half,) * 2, (torch.bfloat16, torch.float32), (torch.float32, torch.float64)]
)
@pytest.mark.parametrize("k, batch", [(2, ()), (2, (19,)), (9, ())])
def test_dtypes(backend, of_a, of_b, k, batch):
    a, b = definite(150, k, True, batch, of_a), torch.randn(*batch, 150).to(of_b)
    if backend.is_ascend and of_b == torch.float64:
        with pytest.raises(TypeError, match="no float64 unit"):
            ops.solveh_banded(*map(backend.place, (a, b)))
    else:
        check(backend, a, b, True)


@pytest.mark.parametrize("value", [0.0, -1.0, math.nan, math.inf])
@pytest.mark.parametrize("row", [0, 131, 139])
@pytest.mark.parametrize("k, matrices, sides", [(0, 2, 1), (1, 20, 1), (6, 2, 1), (2, 2, 5), (6, 20, 2)])
def test_a_bad_entry_is_nan_throughout_and_alone(backend, value, row, k, matrices, sides):
    a, b = definite(140, k, False, (matrices, 1)), torch.randn(matrices, sides, 140)
    a[0, 0, 0, row] = value
    x = backend.run(ops.solveh_banded, a, b, upper=False)
    assert x[0].isnan().all()
    assert relative_error(ssbmv(a[1:], x[1:], upper=False), b[1:].double()) < 2e-6


@pytest.mark.parametrize("scale", [1, 3, 7, 0.1, 1e-20])
def test_a_singular_matrix_is_nan(backend, scale):
    ones, chain = torch.ones(2, 2), torch.tensor([[0.0, -1, -1, -1], [1, 2, 2, 1]])
    for a in (ones, chain):
        assert backend.run(ops.solveh_banded, scale * a, torch.randn(a.shape[-1])).isnan().all()


@both_triangles
@pytest.mark.parametrize("condition", [1e2, 1e4, 8e5])
@pytest.mark.parametrize("k, batch, scale", [(1, 1, 1), (2, 16, 1e25), (7, 16, 1), (20, 1, 1e-25)])
def test_lapacks_residual_ratio(backend, condition, k, batch, scale, upper):
    """That of its tester for xPBSV, which passes below 30, up to its condition number of 0.1 / ε."""
    a = band(60, k, upper, (batch,), torch.float64)
    values = np.linalg.eigvalsh(dense(a, upper))
    a[:, -1 if upper else 0] += torch.from_numpy(
        (values[:, -1:] - condition * values[:, :1]) / (condition - 1)
    )
    a, b = (scale * a).float(), torch.randn(batch, 60)
    x = backend.run(ops.solveh_banded, a, b, upper=upper).double()
    norms = np.linalg.norm(dense(a, upper), 1, (-2, -1)) * x.abs().sum(-1).numpy()
    assert ((ssbmv(a, x, upper=upper) - b).abs().sum(-1).numpy() / (norms * 2**-24) < 30).all()


def test_a_shared_matrix_is_factored_once():
    a = definite(100, 8, True)
    with ops.simulate() as profile:
        ops.solveh_banded(a, torch.randn(500, 100))
    (factoring,) = [launch for launch in profile.launches if launch.kernel == "band_factor"]
    assert factoring.bytes_read <= a.nbytes


def test_native_bits_do_not_depend_on_threads():
    for of_a, of_b in [((203,), (203,)), ((), (203,)), ((20, 1), (9,))]:
        a, b = definite(400, 6, True, of_a), torch.randn(*of_b, 400)
        assert torch.equal(*(torch.set_num_threads(threads) or ops.solveh_banded(a, b) for threads in (1, 3)))
