"""lstsq by projection on Ascend, at sizes for which the planner would not choose it."""

import math

import pytest
import torch

import torch_ascend_ops as ops
from torch_ascend_ops.ops.qr import ascend, projection
from torch_ascend_ops.ops.qr.tiling.plan import plan_tsqr

from . import test_lstsq, test_structured
from .hard import hard_matrix
from .passes import always_cholesky
from .structured import DEPENDENT
from .test_lstsq import check, oracle


@pytest.fixture(autouse=True)
def forced(replace_planner):
    replace_planner(projection, "prefers_projection", lambda *_: True)
    replace_planner(projection, "prefers_panels", lambda *_: True)
    replace_planner(ascend, "choose_method", always_cholesky)


@pytest.mark.parametrize("ridge", [0.0, 2.5])
@pytest.mark.parametrize(
    "of_a, of_b",
    [
        ((1, 1), (1, 1)),
        ((4500, 5), (4500, 1)),
        ((2, 1, 20, 3), (3, 20, 2)),
        ((2, 300, 130), (300, 65)),
        ((30, 3), (30, 5000)),
    ],
    ids=str,
)
def test_shapes(ascend_backend, of_a, of_b, ridge):
    check(ascend_backend, torch.randn(of_a), torch.randn(of_b), ridge)


def test_after_a_tree_and_for_other_dtypes(ascend_backend, replace_planner):
    replace_planner(ascend, "choose_method", plan_tsqr)
    check(ascend_backend, torch.randn(2, 9, 90).mT.half(), torch.randn(3, 90).mT.half(), bound=1e-3)


@pytest.mark.parametrize("sides", [1, 70])
def test_fewer_rows_than_columns(ascend_backend, sides):
    check(ascend_backend, torch.randn(2, 130, 200), torch.randn(130, sides), 50.0)


@pytest.mark.parametrize("condition", [1e2, 1e4, 1e5])
@pytest.mark.parametrize("rows, unknowns", [(30, 30), (500, 70)])
def test_lapacks_residual_ratios(ascend_backend, condition, rows, unknowns):
    test_lstsq.test_lapacks_residual_ratios(ascend_backend, condition, rows, unknowns)


@pytest.mark.parametrize("kind", ["graded", "rotated Kahan", "nearly equal pairs", "one heavy row"])
def test_the_error_is_that_of_householder(ascend_backend, kind):
    """For a consistent system that is the condition number times ε, and not its square."""
    a = hard_matrix(kind, 400, 30, 100 if kind == "one heavy row" else 1e4).float()
    b = a @ torch.randn(30, 8)
    expected = oracle(a, b)[0]
    error = (ascend_backend.run(ops.lstsq, a, b).solution - expected).norm() / expected.norm()
    assert error <= 2 * torch.linalg.cond(a.double()) * 2**-23


def test_a_square_system_has_no_misfit(ascend_backend):
    assert not ascend_backend.run(ops.lstsq, torch.randn(9, 9), torch.randn(9, 2)).residuals.any()


def test_a_small_misfit_keeps_its_digits(ascend_backend):
    a = torch.randn(2000, 8)
    b = a @ torch.randn(8, 2) + 1e-3 * torch.randn(2000, 2)
    residuals = ascend_backend.run(ops.lstsq, a, b).residuals
    torch.testing.assert_close(residuals.double(), oracle(a, b)[1], rtol=1e-3, atol=0)


@pytest.mark.parametrize("shape", [(30, 30), pytest.param((200, 140), marks=pytest.mark.long)], ids=str)
def test_nan_follows_the_smallest_singular_value(ascend_backend, shape):
    test_structured.test_nan_follows_the_smallest_singular_value(ascend_backend, *shape)


def test_the_estimate_spans_several_panels(ascend_backend):
    a = torch.stack([test_structured.kahan(140, 140, 2 ** (k / 139) - 1) for k in (17, 28)])
    values = test_structured.smallest_scaled_value(a) * 2**23
    assert values[0] > 64 and values[1] < 4
    x = ascend_backend.run(ops.lstsq, a, torch.randn(140, 1)).solution
    assert x[0].isfinite().all() and x[1].isnan().all()


def test_dependent_columns_give_nan(ascend_backend):
    a = torch.stack([*(make(500, 20) for make in DEPENDENT.values()), torch.randn(500, 20)])
    for result in ascend_backend.run(ops.lstsq, a, torch.randn(500, 2)):
        assert result[:-1].isnan().all() and result[-1].isfinite().all()


@pytest.mark.parametrize(
    "value, spoilt", [(math.nan, "a"), (math.inf, "a"), (math.nan, "b"), (math.inf, "b")]
)
def test_a_special_value_fills_its_entry_and_no_other(ascend_backend, value, spoilt):
    test_lstsq.test_a_special_value_fills_its_entry_and_no_other(ascend_backend, value, spoilt, 2, 9, 100)


def test_mixed_scales(ascend_backend):
    test_lstsq.test_columns_of_mixed_scales(ascend_backend)
    a, b = torch.randn(100, 3), torch.randn(100, 1)
    x, residuals = ascend_backend.run(ops.lstsq, a * 1e25, b * 1e25)
    torch.testing.assert_close(x, oracle(a, b)[0].float())
    assert residuals.item() == math.inf


@pytest.mark.long
def test_more_columns_than_a_tree_takes(ascend_backend):
    check(ascend_backend, torch.randn(3000, 1100), torch.randn(3000, 1100), bound=2e-5)


@pytest.mark.long
def test_the_most_unknowns():
    a, expected = torch.randn(4096, 4096), torch.randn(4096, 2).double()
    a.diagonal().add_(200)
    a[:2] *= 1e4
    with ops.simulate():
        x = ops.lstsq(a, (a.double() @ expected).float()).solution
    assert (x - expected).norm() <= 2e-6 * expected.norm()


def test_a_joint_factor_with_more_columns_than_a_tree_takes(ascend_backend):
    a, b = torch.randn(6, 4), torch.randn(6, 1030)
    r, joint = ascend_backend.run(torch.ops.ascend._joint_r, a, b).double(), torch.cat((a, b), -1).double()
    torch.testing.assert_close(r.mT @ r, joint.mT @ joint, rtol=0, atol=1e-4)


def test_only_joint_factors_limit_the_right_hand_sides(ascend_backend):
    """The distributed lstsq is made of them."""
    a, b = torch.ones(3, 1), torch.ones(3, 4096)
    with pytest.raises(ValueError, match="at most 4096 columns together; got 1 and 4096"):
        ascend_backend.run(torch.ops.ascend._joint_r, a, b)
    check(ascend_backend, a, b)
