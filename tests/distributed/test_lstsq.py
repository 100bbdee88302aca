"""Functions whose names start with `on_` run on every rank."""

import functools

import pytest
import torch
import torch.distributed as dist
from torch.autograd import forward_ad
from torch.distributed.tensor import Shard

import torch_ascend_ops as ours
from tests.models.cases import assert_near, fit

from .ranks import Collectives
from .test_dtensor import ALL, compare, spread
from .test_tsqr import from_all, mine

# Rows of each of three ranks (two ranks take the first two), unknowns, sides, ridge.
LAYOUTS = [
    ((300, 17, 90), 8, 2, 0.0),
    ((0, 20, 2), 4, 70, 0.0),
    ((2, 1, 2), 8, 1, 0.5),
    ((4, 2, 1), 0, 2, 0.0),
]


def problem(layout, dtype):
    rows, unknowns, sides, ridge = layout
    rows = rows[: dist.get_world_size()]
    return (
        torch.randn(sum(rows), unknowns, dtype=dtype),
        torch.randn(2, sum(rows), sides, dtype=dtype),
        rows,
        ridge,
    )


def on_layouts(name):
    for layout in LAYOUTS:
        a, b, rows, ridge = problem(layout, torch.float32)
        with ours.use_backend(name), Collectives() as collectives:
            results = ours.distributed.lstsq(mine(a, rows), mine(b, rows), ridge=ridge)
        assert_near(results, fit(a.double(), b.double(), ridge=ridge))
        assert_near(from_all(results), dist.get_world_size() * [results], 0)
        assert [kind for kind, _ in collectives.sent] == 2 * ["all_gather_into_tensor"]  # the integers, and R


@pytest.mark.parametrize("name", ["native", "simulator"])
def test_every_rank_gets_the_answer(ranks, name):
    ranks.run(on_layouts, name)


def derivatives(function, tensors, tangents, replicas):
    with forward_ad.dual_level():
        forward = [
            forward_ad.unpack_dual(t).tangent for t in function(*map(forward_ad.make_dual, tensors, tangents))
        ]
    tensors = [tensor.clone().requires_grad_() for tensor in tensors]
    loss = sum(result.sin().sum() for result in function(*tensors)) / replicas
    first = torch.autograd.grad(loss, tensors, create_graph=True)
    return forward, (*first, *torch.autograd.grad(sum(grad.sin().sum() for grad in first), tensors))


def on_derivatives():
    for layout in LAYOUTS[:3]:
        a, b, rows, ridge = problem(layout, torch.float64)
        wholes = a, b, torch.randn_like(a), torch.randn_like(b)
        parts = [mine(whole, rows) for whole in wholes]
        forward, backward = derivatives(functools.partial(fit, ridge=ridge), wholes[:2], wholes[2:], 1)
        actual = derivatives(
            functools.partial(ours.distributed.lstsq, ridge=ridge), parts[:2], parts[2:], len(rows)
        )
        assert_near(actual, (forward, [mine(grad, rows) for grad in backward]), 1e-9)


def test_derivatives(ranks):
    ranks.run(on_derivatives)


def on_float32_derivatives():
    for layout, scale in [(((9, 12, 4), 200, 1, 1e-4), 1), (((60, 0, 40), 3, 1, 0.0), 1e25)]:
        a, b, rows, ridge = problem(layout, torch.float32)
        wholes = [(whole * scale).requires_grad_() for whole in (a, b)]
        parts = [mine(whole.detach(), rows).requires_grad_() for whole in wholes]
        loss = ours.distributed.lstsq(*parts, ridge=ridge).solution.sum() / len(rows)
        expected = torch.autograd.grad(
            ours.lstsq(*[x.double() for x in wholes], ridge=ridge)[0].sum(), wholes
        )
        for got, wanted in zip(torch.autograd.grad(loss, parts), expected, strict=True):
            assert_near(got / wanted.abs().max(), mine(wanted, rows) / wanted.abs().max(), 1e-5)


def test_float32_derivatives_of_wide_and_of_huge_input(ranks):
    ranks.run(on_float32_derivatives)


def on_disagreement():
    a, b, odd = torch.randn(9, 2), torch.randn(9, 1), dist.get_rank() == 1
    for arguments, ridge, message in [
        ((a, b), float(odd), "must agree on ridge"),
        ((a, b.expand(9, 1 + odd)), 0.0, "all of local_b but its rows"),
        ((a, b[odd:]), 0.0, "b must have shape" if odd else "rank 1 was given bad arguments"),
        ((a[:odd], b[:odd]), 0.0, "ridge must be positive"),
    ]:
        with pytest.raises(ValueError, match=message):
            ours.distributed.lstsq(*arguments, ridge=ridge)


def test_ranks_fail_together(ranks):
    ranks.run(on_disagreement)


def on_dtensors():
    a, b = torch.randn(41, 3), torch.randn(4, 41, 2)
    for of_a, of_b, expected, gathers in [
        (Shard(0), Shard(1), ALL, 1),
        (Shard(0), ALL, ALL, 1),
        (ALL, Shard(0), Shard(0), 0),
    ]:
        placements, sent = compare(ours.lstsq, fit, [a, b], [spread(a, of_a), spread(b, of_b)])
        assert (placements, len(sent)) == (2 * [(expected,)], gathers)


def on_wide_dtensors():
    a, b = torch.randn(5, 9), torch.randn(5, 2)
    functions = (functools.partial(each, ridge=0.5) for each in (ours.lstsq, fit))
    placements, sent = compare(*functions, [a, b], [spread(a, Shard(0)), spread(b, Shard(0))])
    assert (placements, len(sent)) == (2 * [(ALL,)], 1)


def test_wide_dtensors(ranks):
    ranks.run(on_wide_dtensors)


def test_dtensors(ranks):
    ranks.run(on_dtensors)
