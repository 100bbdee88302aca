"""Each method of svd and eigh on Ascend, and what their kernels decide on the device."""

import pytest
import torch

import torch_ascend_ops as ops
from torch_ascend_ops.ops.svd import ascend, ascend_blocks
from torch_ascend_ops.ops.svd.tiling import blocks, lanes
from torch_ascend_ops.simulator.device import use_numerics
from torch_ascend_ops.simulator.runtime import Numerics

from ..qr.oracle import noise
from .matrices import hard_matrices, hard_symmetric_matrices
from .oracle import check_each, check_eigh, check_eigvalsh, check_svd, check_svdvals, symmetric

IN_LANES = {"svd_lanes"}
IN_BLOCKS = {"svd_scale", "svd_start", "svd_multiply", "svd_pairs", "svd_values", "svd_sort", "svd_orient"}
METHODS = {
    (3, 32, 32): IN_LANES,
    (700, 5, 5): IN_LANES,
    (9, 100, 7): IN_LANES,
    (9, 7, 100): IN_LANES,
    (2, 300, 9): IN_LANES | {"svd_multiply"},
    (2, 2, 9000): IN_LANES | {"svd_multiply", "svd_orient"},
    (3, 33, 33): IN_BLOCKS,
    (64, 64): IN_BLOCKS,
    (2, 67, 67): IN_BLOCKS,
    (129, 129): IN_BLOCKS,
    (2, 90, 35): IN_BLOCKS,
    (2, 35, 90): IN_BLOCKS,
}
HARDEST = "zero", "ones", "two clusters", "half the rank", "opposite values", "huge", "tiny", "graded upwards"


def long(*values):
    return pytest.param(*values, marks=pytest.mark.long)


def check_both(backend, size, names=None):
    for operator, check, matrices in (
        (ops.svd, check_svd, hard_matrices(size, size, torch.float32)),
        (ops.eigh, check_eigh, hard_symmetric_matrices(size, torch.float32)),
    ):
        matrices = {name: matrices[name] for name in names or matrices}
        check_each(check, matrices, *backend.run(operator, torch.stack([*matrices.values()])))


@pytest.mark.parametrize("shape", METHODS, ids=str)
def test_the_shapes_reach_their_methods(shape):
    with ops.simulate() as profile:
        ops.svd(torch.zeros(shape))
    assert {launch.kernel for launch in profile.launches if "svd" in launch.kernel} == METHODS[shape]


@pytest.mark.parametrize("shape", METHODS, ids=str)
def test_every_method_of_svd_meets_the_bounds(ascend_backend, shape):
    a = noise(*shape)
    check_svd(a, *ascend_backend.run(ops.svd, a))
    if a.dim() > 2:
        check_svdvals(a, ascend_backend.run(ops.svdvals, a))


@pytest.mark.parametrize("shape", [(3, 31, 31), (2, 33, 33), (67, 67)], ids=str)
@pytest.mark.parametrize("upper", [False, True])
def test_every_method_of_eigh_reads_one_triangle(ascend_backend, shape, upper):
    ignored = torch.ones(shape[-2:], dtype=torch.bool).triu(1)
    a = noise(*shape).masked_fill(ignored.T if upper else ignored, torch.nan)
    check_eigh(a, *ascend_backend.run(ops.eigh, a, upper=upper), upper)
    check_eigvalsh(a, ascend_backend.run(ops.eigvalsh, a.mT, upper=not upper), upper)


@pytest.mark.parametrize(
    ("size", "names"),
    [(32, None), (36, HARDEST), long(65, None), long(256, HARDEST)],
    ids=lambda x: str(x)[:3],
)
def test_hard_matrices(ascend_backend, size, names):
    check_both(ascend_backend, size, names)


@pytest.mark.long
def test_the_largest_matrix_with_clusters_needs_at_most_two_thirds_of_the_sweeps():
    a = hard_symmetric_matrices(1024, torch.float32)["two clusters"]
    with ops.simulate() as profile:
        check_eigh(a, *ops.eigh(a))
    worked = [launch.bytes_written > 0 for launch in profile.launches if launch.kernel == "svd_pairs"]
    assert 3 * sum(worked) <= 2 * len(worked)


@pytest.mark.parametrize("distance", [1.7e-7, 3.5e-7, 5e-7, 1e-6])
@pytest.mark.parametrize("size", [32, long(256)])
def test_many_couplings_near_the_thresholds_do_not_add_up_past_the_bounds(size, distance):
    a = torch.eye(size) + distance * symmetric(noise(size, size)).sign()
    with ops.simulate():
        check_svd(a, *ops.svd(a))
        check_eigh(a, *ops.eigh(a))


@pytest.mark.parametrize("ulps", [-1, 1])
@pytest.mark.parametrize("size", [32, 36])
def test_a_bias_in_div_and_sqrt_does_not_add_up(size, ulps):
    a = hard_symmetric_matrices(size, torch.float32)["graded upwards"]
    with ops.simulate(), use_numerics(Numerics(flush=True, divide_ulps=ulps)):
        check_svd(a, *ops.svd(a))
        check_eigh(a, *ops.eigh(a))


@pytest.mark.parametrize("operator", [ops.svd, ops.eigh])
def test_a_lane_does_not_depend_on_how_long_the_others_take(ascend_backend, operator):
    a = torch.stack([*hard_symmetric_matrices(7, torch.float32).values()])
    together = ascend_backend.run(operator, a)
    for index in range(0, len(a), 3):
        for alone, factor in zip(ascend_backend.run(operator, a[index]), together, strict=True):
            assert torch.equal(alone, factor[index])


def test_a_core_takes_several_groups_of_lanes():
    a = noise(333, 32, 32)
    with ops.simulate() as profile:
        check_svd(a, *ops.svd(a))
    plan = lanes.plan_lanes(*a.shape, True, True, profile.soc)
    assert len(a) > plan.cores * plan.tiling.layout.lanes and len(a) % plan.tiling.layout.lanes


@pytest.mark.parametrize(
    ("operator", "shape"),
    [
        (ops.svd, (34, 34)),
        (ops.svd, (50, 33)),
        (ops.svd, (33, 50)),
        (ops.svd, (2, 300)),
        (ops.eigh, (66, 66)),
    ],
)
def test_an_entry_that_is_not_finite_spoils_only_itself(ascend_backend, operator, shape):
    a = noise(3, *shape)
    a[0, -1, 1], a[2, 1, 0] = torch.nan, -torch.inf
    factors = ascend_backend.run(operator, a)
    assert all(factor[::2].isnan().all() for factor in factors)
    (check_svd if operator is ops.svd else check_eigh)(a[1], *(factor[1] for factor in factors))


@pytest.mark.parametrize("size", [12, 40])
@pytest.mark.parametrize(("operator", "check"), [(ops.svd, check_svd), (ops.eigh, check_eigh)])
def test_an_entry_that_does_not_converge_is_nan(ascend_backend, replace_planner, operator, check, size):
    replace_planner(lanes, "MOST_SWEEPS", 2)
    replace_planner(blocks, "most_sweeps", lambda _: 2)
    replace_planner(ascend, "plan_lanes", lanes.plan_lanes.__wrapped__)
    replace_planner(ascend_blocks, "plan_blocks", blocks.plan_blocks.__wrapped__)
    easy = noise(size).diag()
    easy[3, 1] = 1
    factors = ascend_backend.run(operator, torch.stack([noise(size, size), easy]))
    assert all(factor[0].isnan().all() for factor in factors)
    check(easy, *(factor[1] for factor in factors))


def test_the_device_skips_the_sweeps_that_an_entry_does_not_need():
    def work(a):
        with ops.simulate() as profile:
            ops.eigvalsh(a)
        return [launch.bytes_written > 0 for launch in profile.launches if launch.kernel == "svd_pairs"]

    easy, hard = work(noise(40).diag()), work(noise(40, 40))
    assert len(easy) == len(hard) == blocks.most_sweeps(40)
    assert sum(easy) == 1 and 4 < sum(hard) < 10 and hard == sorted(hard, reverse=True)


@pytest.mark.parametrize("length", [3, 300])
def test_the_first_of_equally_large_elements_becomes_positive(ascend_backend, replace_planner, length):
    replace_planner(blocks, "_LONGEST_PIECE", 64)
    a = torch.zeros(2, 1, length)
    a[:, 0, 1], a[:, 0, -1] = torch.tensor([1.0, -1.0]), torch.tensor([-1.0, 1.0])
    rows = ascend_backend.run(ops.svd, a).Vh[:, 0]
    assert (rows[:, 1] > 0).all() and torch.equal(rows[:, 1], -rows[:, -1])


def test_the_same_call_gives_the_same_bits(ascend_backend):
    a = noise(66, 66)
    assert all(map(torch.equal, ascend_backend.run(ops.svd, a), ascend_backend.run(ops.svd, a)))
