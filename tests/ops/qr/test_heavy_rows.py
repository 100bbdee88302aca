"""lstsq where a few heavy rows make the condition number large. Cholesky QR keeps the light rows' digits."""

import pytest
import torch

import torch_ascend_ops as ops
from tests.conftest import CHIPS
from torch_ascend_ops.ops.qr import ascend, projection

from .hard import KINDS, hard_matrix
from .passes import always_cholesky, decisions
from .test_lstsq import oracle


@pytest.fixture(params=["projection", "joint"])
def method(request, replace_planner):
    replace_planner(ascend, "choose_method", always_cholesky)
    replace_planner(projection, "prefers_projection", lambda *_: request.param == "projection")


def weighted_batch(rows, columns):
    """Return a batch of matrices, and a batch of right-hand sides that fit them but for a little noise."""
    generator = torch.Generator().manual_seed(0)
    places = [0], [0, 1, 2], [-2, -1], [7, rows // 3, rows // 2]
    weights = torch.ones(4 * len(places) + 1, rows, 1)
    for index, place in enumerate(places):
        weights[4 * index : 4 * index + 4, place] = torch.tensor([1e2, 1e3, 1e4, 3e5])[:, None, None]
    weights[-1, :4, 0] = torch.tensor([1e5, 1e4, 1e3, 1e2])
    lauchli = torch.eye(rows, columns).roll(1, 0) * torch.tensor([1e-3, 1e-5])[:, None, None]
    lauchli[:, 0] = 1
    a = torch.cat((weights * torch.randn(len(weights), rows, columns, generator=generator), lauchli))
    noise = 1e-2 * torch.randn(len(a), rows, 4, generator=generator) * torch.tensor([0, 0, 1, 1])
    noise[-2:] *= lauchli[:, 1:2, :1]
    return a, (a.double() @ torch.randn(columns, 4, generator=generator).double() + noise).float()


def check_solution(x, a, b, ridge=0.0):
    """Compare with LAPACK's float32 Householder QR at its best, which is with the heavy rows first."""
    expected, identity = oracle(a, b, ridge)[0], torch.eye(a.shape[-1]).expand(*a.shape[:-2], -1, -1)
    a, b = torch.cat((a, ridge**0.5 * identity), -2), torch.cat((b, torch.zeros_like(x)), -2)
    order = a.norm(dim=-1, keepdim=True).argsort(-2, descending=True)
    lapacks = torch.linalg.lstsq(*(each.take_along_dim(order, -2) for each in (a, b)), driver="gels").solution
    ours, theirs = (
        (each - expected).norm(dim=(-2, -1)) / expected.norm(dim=(-2, -1)) for each in (x, lapacks)
    )
    assert (ours <= 4 * theirs + 2e-6).all(), (ours, theirs)


@pytest.mark.parametrize("ridge", [0.0, 1e-4])
@pytest.mark.parametrize("shape", [(200, 12), pytest.param((1000, 70), marks=pytest.mark.long)], ids=str)
def test_light_rows_keep_their_digits(ascend_backend, method, shape, ridge):
    a, b = weighted_batch(*shape)
    x, residuals = ascend_backend.run(ops.lstsq, a, b, ridge=ridge)
    check_solution(x, a, b, ridge)
    if not ridge:
        torch.testing.assert_close(residuals[..., 2:].double(), oracle(a, b)[1][..., 2:], rtol=1e-3, atol=0)


@pytest.mark.parametrize("ridge", [0.0, 1e-2])
def test_every_back_end_has_the_usual_accuracy(backend, ridge):
    a, b = (each[2:16:4] for each in weighted_batch(200, 12))
    x, residuals = backend.run(ops.lstsq, a, b, ridge=ridge)
    expected, misfits = oracle(a, b, ridge)
    eps, condition = torch.finfo().eps, torch.linalg.cond(a.double() / a.norm(dim=-2, keepdim=True))
    assert ((x - expected).norm(dim=-2) <= 4 * eps * condition[:, None] * expected.norm(dim=-2)).all()
    assert ((residuals.sqrt() - misfits.sqrt()).abs() <= 4 * eps * b.norm(dim=-2)).all()


def test_dependent_right_hand_sides_bring_no_noise_into_the_fit(ascend_backend, method):
    a, b = (each[3::4] for each in weighted_batch(200, 12))
    b = torch.cat((b, b, torch.zeros_like(b)), -1)
    check_solution(ascend_backend.run(ops.lstsq, a, b).solution, a, b)


@pytest.mark.long
@pytest.mark.parametrize(
    "chip, shape", [(CHIPS[0], (1000000, 8)), *[(chip, (8192, 64)) for chip in CHIPS]], ids=str
)
def test_with_the_planners_own_choice(chip, shape):
    a = torch.randn(shape)
    a[:3] *= 1e6
    b = a @ torch.randn(shape[1], 1) + 1e-2 * torch.randn(shape[0], 1)
    with ops.simulate(chip) as profile:
        x = ops.lstsq(a, b).solution
    assert decisions(profile, a).passes > 1
    check_solution(x, a, b)


@pytest.mark.parametrize("chip", CHIPS)
@pytest.mark.parametrize("shape", [(40, 6), pytest.param((600, 100), marks=pytest.mark.long)], ids=str)
def test_late_noise_still_separates_dependent_columns(chip, method, shape):
    a = torch.stack([hard_matrix(kind, *shape, 1e8).float() for kind in KINDS if "1e±30" not in kind])
    a, b = a / a.norm(dim=(1, 2), keepdim=True).clamp(min=1e-30), torch.randn(shape[0], 1)
    with ops.simulate(chip) as profile:
        x = ops.lstsq(a, b, ridge=1.0).solution
    found = decisions(profile, a)
    assert found.perturbed and not found.last_resort
    torch.testing.assert_close(x.double(), oracle(a, b, 1.0)[0], rtol=0, atol=1e-5)
