"""Functions whose names start with `on_` run on every rank."""

import pytest
import torch
import torch.distributed as dist
from torch.autograd import forward_ad

import torch_ascend_ops as ours
from tests.models.cases import assert_near, qr

from .ranks import Collectives

BOUNDS = {torch.float64: 1e-13, torch.float32: 5e-6, torch.bfloat16: 1e-2}
COMPUTED_ON = pytest.mark.parametrize("name", ["native", "simulator"])

# Rows of each of three ranks (two ranks take the first two), columns, batch.
LAYOUTS = {
    "even": ((300, 300, 300), 8, ()),
    "uneven": ((1001, 37, 512), 33, ()),
    "shorter than N": ((3, 40, 5), 8, (2, 3)),
    "first empty": ((0, 20, 9), 4, (2,)),
    "one holds all": ((20, 0, 0), 4, ()),
    "wide": ((2, 1, 2), 8, ()),
    "no rows": ((0, 0, 0), 3, ()),
    "no columns": ((4, 2, 1), 0, ()),
    "no batch": ((4, 2, 1), 3, (0,)),
}


def matrix(layout, dtype=torch.float32):
    rows, columns, batch = LAYOUTS[layout]
    rows = rows[: dist.get_world_size()]
    return torch.randn(*batch, sum(rows), columns).to(dtype), rows


def mine(whole, rows):
    return whole.split(rows, -2)[dist.get_rank()]


def from_all(value):
    values = [None] * dist.get_world_size()
    dist.all_gather_object(values, value)
    return values


def check_factors(a, rows, factors):
    qs, rs = zip(*from_all(tuple(factors)), strict=True)
    assert all(torch.equal(r.view(-1).view(torch.uint8), rs[0].view(-1).view(torch.uint8)) for r in rs)
    assert tuple(q.shape[-2] for q in qs) == rows
    assert all(factor.dtype == a.dtype and factor.is_contiguous() for factor in factors)
    q, r, bound, rank = torch.cat(qs, -2).double(), rs[0].double(), BOUNDS[a.dtype], min(a.shape[-2:])
    assert torch.equal(r, r.triu()) and (r.diagonal(dim1=-2, dim2=-1) >= 0).all()
    assert_near(q.mT @ q, torch.eye(rank).expand(*a.shape[:-2], rank, rank), bound)
    assert (torch.linalg.matrix_norm(q @ r - a) <= bound * torch.linalg.matrix_norm(a.double())).all()
    return q, r


def on_layout(name, layout, dtype):
    a, rows = matrix(layout, dtype)
    with ours.use_backend(name):
        factors = ours.distributed.tsqr(mine(a, rows))
        no_q, r = ours.distributed.tsqr(mine(a, rows), mode="r")
    expected = qr(a.double())
    assert_near(check_factors(a, rows, factors), expected, BOUNDS[dtype])
    assert no_q.shape == (0,)
    assert_near(r, expected[1], BOUNDS[dtype])


@COMPUTED_ON
@pytest.mark.parametrize("layout", LAYOUTS)
def test_the_result_is_that_of_one_device(ranks, name, layout):
    ranks.run(on_layout, name, layout, torch.float32)


@pytest.mark.parametrize("dtype", [torch.float64, torch.bfloat16])
def test_other_dtypes(ranks, dtype):
    ranks.run(on_layout, "native", "uneven", dtype)


def on_hard_matrices(name):
    for layout in ["shorter than N", "first empty", "even"]:
        a, rows = matrix(layout)
        scaled = a * torch.logspace(-25, 25, a.shape[-1])
        for hard in [torch.zeros_like(a), torch.ones_like(a), a[..., :1].expand_as(a), scaled]:
            with ours.use_backend(name):
                check_factors(hard, rows, ours.distributed.tsqr(mine(hard, rows)))


@COMPUTED_ON
def test_bounds_hold_at_any_rank_and_scale(ranks, name):
    ranks.run(on_hard_matrices, name)


def on_unlike_kernels():
    a, rows = matrix("uneven")
    for case in [a, a[:, :3].repeat(1, 2)]:
        with ours.use_backend("reference" if dist.get_rank() else "native"):
            factors = ours.distributed.tsqr(mine(case, rows))
        check_factors(case, rows, factors)


def test_r_has_the_same_bits_on_ranks_with_different_kernels(ranks):
    ranks.run(on_unlike_kernels)


def on_traffic():
    for rows in [8, 5000]:
        a = torch.randn(2, rows, 8, requires_grad=True)
        with Collectives() as forward:
            q, _ = ours.distributed.tsqr(a)
        with Collectives() as backward:
            q.sum().backward()
        assert forward.sent == [("all_gather_into_tensor", 8), ("all_gather_into_tensor", 2 * 8 * 8)]
        assert backward.sent == [("all_reduce", 2 * 8 * 16)]


def test_traffic_does_not_depend_on_the_rows(ranks):
    ranks.run(on_traffic)


def on_derivatives(name, layout):
    a, rows = matrix(layout)
    if layout == "even":
        a[: rows[0]] = 0  # this shard alone has no derivative
    weights = torch.arange(1.0, len(rows) + 1)

    def derivatives(factor, a, r_weight):
        a = a.clone().requires_grad_()
        q, r = factor(a)
        [first] = torch.autograd.grad(q.sin().sum() + r_weight * r.cos().sum(), a, create_graph=True)
        [second] = torch.autograd.grad(first.square().sum(), a)
        with forward_ad.dual_level():
            duals = factor(forward_ad.make_dual(a.detach(), a.detach().cos()))
            return first, second, *(forward_ad.unpack_dual(dual).tangent for dual in duals)

    with ours.use_backend(name):
        actual = derivatives(ours.distributed.tsqr, mine(a, rows), weights[dist.get_rank()])
    *by_row, r_tangent = derivatives(qr, a.double(), weights.sum())
    assert_near(actual, (*(mine(whole, rows) for whole in by_row), r_tangent), 1e-4)


@COMPUTED_ON
@pytest.mark.parametrize("layout", ["even", "shorter than N", "first empty", "wide"])
def test_derivatives_are_those_of_the_summed_losses(ranks, name, layout):
    ranks.run(on_derivatives, name, layout)


def on_mode_r_and_autocast():
    a, rows = matrix("even", torch.bfloat16)
    with pytest.raises(RuntimeError, match="mode='r'"):
        ours.distributed.tsqr(mine(a, rows).requires_grad_(), mode="r").R.sum().backward()
    with torch.autocast("cpu"):
        factors = ours.distributed.tsqr(mine(a, rows))
    check_factors(a.float(), rows, factors)


def test_mode_r_and_autocast_behave_as_on_one_device(ranks):
    ranks.run(on_mode_r_and_autocast)


def on_disagreement():
    good, odd_one = torch.randn(2, 3, 9, 4), dist.get_rank() == 1
    for a, mode, error, message in [
        (good[..., :3], "reduced", ValueError, "columns of local_rows; got 4 and 3"),
        (good.view(3, 2, 9, 4), "reduced", ValueError, "batch shape"),
        (good[0, 0], "reduced", ValueError, "batch shape"),
        (good.double(), "reduced", TypeError, "torch.float32 and torch.float64"),
        (good, "r", ValueError, "agree on mode"),
        (good.clone().requires_grad_(), "reduced", ValueError, "requires grad"),
        (good.flatten(), "reduced", ValueError, "2 dimensions" if odd_one else "rank 1 was given bad"),
        (good.int(), "reduced", TypeError if odd_one else ValueError, "int32" if odd_one else "rank 1"),
        (None, "reduced", TypeError if odd_one else ValueError, "a tensor" if odd_one else "rank 1"),
        (good.numpy(), "reduced", TypeError if odd_one else ValueError, "a tensor" if odd_one else "rank 1"),
    ]:
        with pytest.raises(error, match=message):
            ours.distributed.tsqr(a if odd_one else good, mode=mode if odd_one else "reduced")
    on_layout("native", "even", torch.float32)


def test_ranks_that_disagree_all_raise_and_can_go_on(ranks):
    ranks.run(on_disagreement)


def on_subgroup():
    members = list(range(1, dist.get_world_size()))
    group, a = dist.new_group(members), torch.randn(len(members), 9, 4)
    if dist.get_rank() == 0:
        with pytest.raises(ValueError, match="member"):
            ours.distributed.tsqr(a[0], group)
    else:
        assert_near(ours.distributed.tsqr(a[dist.get_rank() - 1], group).R, qr(a.flatten(0, 1))[1])


def test_a_group_of_some_ranks(ranks):
    ranks.run(on_subgroup)


def test_a_missing_process_group_is_named():
    with pytest.raises(RuntimeError, match="init_process_group"):
        ours.distributed.tsqr(torch.ones(3, 2))
