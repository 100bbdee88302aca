"""Each planner's estimate picks an alternative that is within 15% of the best one on the simulator."""

import pytest
import torch

import torch_ascend_ops as ops
from tests.conftest import CHIPS
from tests.ops.qr.oracle import with_condition
from tests.ops.qr.passes import always_cholesky
from torch_ascend_ops.ops.band.tiling import pieces, segments
from torch_ascend_ops.ops.band.tiling import plan as band_plan
from torch_ascend_ops.ops.fft.tiling import plan as fft_plan
from torch_ascend_ops.ops.qr import ascend as qr_launches
from torch_ascend_ops.ops.qr import projection
from torch_ascend_ops.ops.qr.tiling import plan as qr_plan

pytestmark = pytest.mark.parametrize("chip", CHIPS)


def long(*shapes):
    return [pytest.param(shape, marks=pytest.mark.long) for shape in shapes]


@pytest.fixture
def regret(chip, replace_planner):
    """The time of the planner's choice over the best, among all that `module.name` offers it."""

    def forget_plans():
        for cached in (
            fft_plan._fastest_method,
            qr_plan._fastest_method,
            band_plan.plan_ssbmv,
            pieces._fastest_plan,
        ):
            cached.cache_clear()

    def compare(module, name, call):
        offer, offered = getattr(module, name), []

        def seconds(replacement):
            forget_plans()
            replace_planner(module, name, replacement)
            with ops.simulate(chip) as profile:
                call()
            return profile.modelled_seconds

        chosen = seconds(lambda *problem: offered.extend(offer(*problem)) or offered)
        assert len(offered) > 1
        return chosen / min(seconds(lambda *_, only=each: [only]) for each in offered)

    yield compare
    forget_plans()


@pytest.mark.parametrize(
    "shape", [(64, 400), *long((1024, 400), (512, 1024), (128, 4096), (8, 4096), (128, 1009))], ids=str
)
def test_transform_methods(regret, shape):
    x = torch.randn(shape)
    assert regret(fft_plan, "methods_for", lambda: ops.rfft(x)) <= 1.15


@pytest.mark.parametrize(
    "shape", [(3000, 16), *long((32, 4096, 16), (30000, 8), (8192, 64), (4, 3000, 100))], ids=str
)
def test_trees(regret, replace_planner, shape):
    a = torch.randn(shape)
    replace_planner(qr_launches, "choose_method", qr_plan.plan_tsqr)
    assert regret(qr_plan, "_trees", lambda: ops.tsqr(a)) <= 1.15


@pytest.mark.parametrize(
    "shape", [(256, 128), *long((3000, 16), (32, 4096, 16), (8192, 64), (8, 512, 64), (300, 300))], ids=str
)
def test_tree_or_cholesky(chip, replace_planner, shape):
    """The planner leans to the tree, whose time does not depend on the conditioning."""
    a = with_condition(*shape[-2:], 1000).float().expand(shape).contiguous()

    def seconds(planner):
        replace_planner(qr_launches, "choose_method", planner)
        with ops.simulate(chip) as profile:
            ops.tsqr(a)
        return profile.modelled_seconds

    chosen, tree = seconds(qr_launches.choose_method), seconds(qr_plan.plan_tsqr)
    assert chosen <= min(tree, 1.35 * seconds(always_cholesky))


@pytest.mark.parametrize(
    "shape", [(5, 20000), *long((9, 1 << 19), (2, 1 << 20), (41, 50000), (200, 10000))], ids=str
)
@pytest.mark.parametrize("by_columns", [False, True])
def test_band_tiles(regret, shape, by_columns):
    a, x = torch.randn(shape[::-1]).T if by_columns else torch.randn(shape), torch.randn(shape[1])
    assert regret(segments, "_fitting_tiles", lambda: ops.ssbmv(a, x)) <= 1.15


@pytest.mark.parametrize("shape", long((1, 3, 30000), (20, 2, 3000), (2, 9, 4000)), ids=str)
def test_band_pieces(regret, shape):
    a, b = torch.rand(shape), torch.randn(shape[0], shape[2])
    a[:, -1] += 2 * shape[1]
    assert regret(pieces, "piece_plans", lambda: ops.solveh_banded(a, b)) <= 1.15


@pytest.mark.parametrize(
    "shape",
    [
        (1, 1000, 8, 40),
        *long((1, 30000, 8, 1), (1, 200, 40, 2), (32, 4096, 16, 1), (300, 40, 8, 20), (2000, 10, 3, 50)),
        *long((40, 256, 64, 8), (4, 100, 100, 1)),
    ],
    ids=str,
)
def test_joint_factors_or_projection(chip, replace_planner, shape):
    a, b = (torch.randn(*shape[:2], columns) for columns in shape[2:])

    def seconds(planner):
        replace_planner(projection, "prefers_projection", planner)
        with ops.simulate(chip) as profile:
            ops.lstsq(a, b)
        return profile.modelled_seconds

    chosen = seconds(projection.prefers_projection)
    assert chosen <= 1.3 * min(seconds(lambda *_: True), seconds(lambda *_: False))
