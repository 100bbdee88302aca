"""solveh_banded is NaN when ε max(√d |x|) > max(|b| / √d), with d the diagonal, and not otherwise."""

import math

import pytest
import torch

import torch_ascend_ops as ops

from .oracle import BOUNDS, definite, dense, relative_error, ssbmv

# k, the number of matrices, and the number of right-hand sides for each. They reach every method.
every_method = pytest.mark.parametrize(
    "k, matrices, sides",
    [(1, 3, 1), (4, 3, 1), (7, 3, 1), (2, 21, 1), (7, 21, 1), (2, 21, 3), (1, 1, 5), (7, 2, 150)],
)


def grid_laplacian(size):
    """Its rows add up to 0, so it is singular."""
    index = torch.arange(size * size)
    a = torch.zeros(size + 1, size * size)
    a[-2], a[0] = -1.0 * (index % size > 0), -1.0 * (index >= size)
    a[-1] = sum(1.0 * (place > 0) + (place < size - 1) for place in (index % size, index // size))
    return a


@pytest.mark.parametrize("scale", [1, 1e25, 1e-25])
@pytest.mark.parametrize("of_a, of_b", [((), ()), ((16,), (16,)), ((), (9,)), ((16, 1), (2,))], ids=str)
def test_the_singular_laplacian_of_a_grid(backend, scale, of_a, of_b):
    a = scale * grid_laplacian(8).repeat(*of_a, 1, 1)
    assert backend.run(ops.solveh_banded, a, torch.full((*of_b, 64), scale, dtype=a.dtype)).isnan().all()


def test_one_singular_system_gets_the_verdict_of_a_batch():
    """Alone, it is first eliminated from both ends. Rounding lets some of these Laplacians pass."""
    a = -torch.randint(1, 8, (64, 4, 9)).double()
    a[:, 0] = 0
    a[:, 0] = -ssbmv(a, torch.ones(9), upper=False)
    b = torch.eye(9).double()[0]
    together = ops.solveh_banded(a, b, upper=False)
    alone = torch.stack([ops.solveh_banded(each, b, upper=False) for each in a])
    assert together.isnan().any() and torch.equal(alone.isnan(), together.isnan())


def chain(k, matrices, start):
    """The identity of order 141, but for 13 rows from `start` that hold L Lᵀ, with 1 and -2 in L's columns.

    All pivots are 1. If b is 1 in row `start`, ε max(√d |x|) is 2.98.
    """
    a = torch.zeros(matrices, 1, k + 1, 141, dtype=torch.float64)
    a[..., 0, :] = 1
    a[..., 0, start + 1 : start + 13], a[..., 1, start : start + 12] = 5, -2
    return a


def scaled(a, scales):
    """The lower band of S A S, with S = diag(scales)."""
    return a * scales * torch.stack([scales.roll(-d) for d in range(a.shape[-2])])


@every_method
@pytest.mark.parametrize("start, other, spread", [(0, 140, 0), (128, 3, 40)])
def test_the_threshold_holds_for_each_entry_at_any_mix_of_scales(
    backend, k, matrices, sides, start, other, spread
):
    a, b = chain(k, matrices, start), torch.zeros(matrices, sides, 141, dtype=torch.float64)
    fails = torch.arange(matrices * sides).view(matrices, sides) % 4 == 1
    b[..., start], b[..., other] = -1, torch.where(fails, -2.9, -3.1)
    exact = torch.linalg.solve(torch.from_numpy(dense(a[0, 0], False)), b.mT).mT
    scales = 2.0 ** torch.randint(-spread, spread + 1, (141,)).double()
    x = backend.run(ops.solveh_banded, scaled(a, scales).float(), (b * scales).float(), upper=False)
    assert x[fails].isnan().all()
    assert relative_error(x[~fails] * scales, exact[~fails]) < 2e-6


@pytest.mark.parametrize("name", ["native", "reference"])
@every_method
def test_float64_has_its_own_threshold(name, k, matrices, sides):
    a, b = chain(k, matrices, 0), torch.zeros(matrices, sides, 141, dtype=torch.float64)
    b[..., 0] = 1
    with ops.use_backend(name):
        assert ops.solveh_banded(a, b, upper=False).isfinite().all()
        a[..., 0, 1:28], a[..., 1, :27] = 5, -2  # 15 more rows multiply x by 2³⁰
        assert ops.solveh_banded(a, b, upper=False).isnan().all()


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16])
def test_half_types_have_the_threshold_of_float32(backend, dtype):
    a, b = chain(1, 1, 0), torch.zeros(141, dtype=torch.float64)
    b[0], b[140] = 2**-10, 2**-8
    x = backend.run(ops.solveh_banded, a.to(dtype), b.to(dtype), upper=False)
    assert relative_error(x, torch.linalg.solve(torch.from_numpy(dense(a[0, 0], False)), b)) < BOUNDS[dtype]


@every_method
def test_no_scale_makes_a_well_posed_problem_nan(backend, k, matrices, sides):
    a, b = definite(20, k, True, (matrices, 1)), torch.randn(matrices, sides, 20)
    for of_a, of_b in [(1, 0), (1e36, 1e37), (1e-32, 1e-32), (1e-30, 1e7), (1e30, 1), (1e7, 1e-26)]:
        x = backend.run(ops.solveh_banded, a * of_a, b * of_b)
        assert relative_error(ssbmv(a * of_a, x), b.double() * of_b) < 2e-6
    # These solutions underflow, or come from a subnormal b, so they may lose digits.
    for of_a, of_b in [(1e30, 1e-30), (1e5, 1e-36), (1, 1e-42), (1e-30, 3e-39)]:
        assert backend.run(ops.solveh_banded, a * of_a, b * of_b).isfinite().all()


@pytest.mark.parametrize("value", [math.nan, math.inf, 3e38])
@pytest.mark.parametrize("k, matrices, sides", [(0, 2, 1), (0, 1, 9), (2, 21, 1), (7, 2, 1), (2, 2, 30)])
def test_a_solution_that_is_not_finite_is_nan_throughout_and_alone(backend, value, k, matrices, sides):
    a, b = definite(140, k, True, (matrices, 1)) / 100, torch.randn(matrices, sides, 140)
    b[0, 0, 70] = value
    x = backend.run(ops.solveh_banded, a, b)
    assert x[0, 0].isnan().all()
    assert relative_error(ssbmv(a, x).flatten(0, 1)[1:], b.flatten(0, 1)[1:].double()) < 2e-6


def test_a_shared_pivot_of_zero_is_not_a_scalar_divisor(ascend_backend):
    """A scalar division by zero may fault a core, so the simulator refuses it."""
    a = torch.tensor([[0.0, 1, 1], [1, 1, 0]])
    assert ascend_backend.run(ops.solveh_banded, a, torch.randn(9, 3)).isnan().all()


def test_a_gradient_with_no_right_digit_is_nan_and_a_zero_one_is_zero(backend):
    def gradients(a, b, weights):
        return torch.func.vjp(lambda a, b: ops.solveh_banded(a, b, upper=False), a, b)[1](weights)

    a, b, weights = chain(1, 2, 0).float(), torch.ones(2, 1, 141), torch.zeros(2, 1, 141)
    b[..., :13], weights[0, 0, 0] = 0, 1
    of_a, of_b = backend.run(gradients, a, b, weights)
    assert of_b[0].isnan().all() and of_a[0, 0, 0].isnan().all()
    assert not of_b[1].any() and not of_a[1].any()
