"""The kernels that find LAPACK's signs on Ascend."""

import pytest
import torch

import torch_ascend_ops as ops
from torch_ascend_ops.ops.qr.tiling.signs import SignsTiling

from .structured import INDEPENDENT


def signs(a):
    return torch.linalg.qr(a, "r").R.diagonal(dim1=-2, dim2=-1) < 0


@pytest.mark.parametrize(
    "shape", [(2, 64, 64), (65, 65), (2, 300, 130), (200, 200), (70, 90), (5000, 3)], ids=str
)
def test_several_panels(ascend_backend, shape):
    a = torch.randn(shape)
    expected = signs(a.double())
    with ops.accelerate():
        assert torch.equal(ascend_backend.run(signs, a), expected)


@pytest.mark.parametrize(
    "rows, columns, is_scalar", [(9, 9, True), (30, 7, True), (9, 9, False), (80, 70, False)]
)
def test_structured_matrices(ascend_backend, replace_planner, rows, columns, is_scalar):
    """Only the matrices whose signs rounding does not decide are compared. Two kinds have pivots of -0."""
    replace_planner(SignsTiling, "suits_scalar_unit", lambda *_: is_scalar)
    kinds = sorted(set(INDEPENDENT) - {"negated indicators", "signed permutation"})
    a = torch.stack([*(INDEPENDENT[kind](rows, columns) for kind in kinds), torch.eye(rows, columns)])
    expected = signs(a)
    is_stable = (signs(a * (1 + 1e-5 * torch.randn(8, *a.shape))) == expected).all(-1).all(0)
    with ops.accelerate():
        found = ascend_backend.run(signs, a)
    assert is_stable.sum() >= 8 and torch.equal(found[is_stable], expected[is_stable])


def test_the_built_in_calls_do_not_grow_with_the_columns():
    def built_in_calls(columns):
        with ops.simulate() as profile, ops.accelerate():
            torch.linalg.qr(torch.randn(256, columns))
        return sum(launch.unit == "torch" for launch in profile.launches)

    assert built_in_calls(4) == built_in_calls(128) <= 12
