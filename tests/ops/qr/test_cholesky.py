"""Iterated Cholesky QR on Ascend: its bounds on hard matrices, and each decision that the device makes."""

import itertools
import math

import numpy as np
import pytest
import torch
from hypothesis import example, given, settings
from hypothesis import strategies as st

from tests.conftest import CHIPS
from torch_ascend_ops import simulate, tsqr
from torch_ascend_ops.ascend.device import DeviceProgram
from torch_ascend_ops.ascend.soc import SOCS
from torch_ascend_ops.ascend.structs import pack
from torch_ascend_ops.ops.qr import ascend
from torch_ascend_ops.ops.qr.tiling import cholesky
from torch_ascend_ops.ops.qr.tiling.choice import choose_method
from torch_ascend_ops.simulator.device import Numerics, use_numerics

from .hard import KINDS, hard_matrix
from .oracle import (
    bound,
    check_qr,
    check_r,
    degenerate_matrices,
    lapack_matrices,
    noise,
    orthogonality,
    residual,
    scaled_matrices,
)
from .passes import Decisions, always_cholesky, decisions
from .test_tiling import up_to

both_chips = pytest.mark.parametrize("chip", CHIPS)
NUMERICS = [Numerics(*each) for each in itertools.product([False, True], [False, True], [-1, 0, 1])]


@pytest.fixture(autouse=True)
def forced(replace_planner):
    replace_planner(ascend, "choose_method", always_cholesky)


def long(*values):
    return pytest.param(*values, marks=pytest.mark.long)


def factor(a, chip=CHIPS[0]):
    with simulate(chip) as profile:
        q, r = tsqr(a)
    check_qr(a, q, r, by_column=True)
    return decisions(profile, a)


def mixed_batch(rows, columns, sizes):
    conditions = [hard_matrix("graded", rows, columns, 10 ** (half / 2)) for half in range(20)]
    kinds = [hard_matrix(kind, rows, columns, size) for kind in KINDS for size in sizes]
    families = (lapack_matrices, degenerate_matrices, scaled_matrices)
    others = [a for family in families for a in family(rows, columns, torch.float32).values()]
    return torch.stack([a.float() for a in (*conditions, *kinds, *others)])


@both_chips
@pytest.mark.parametrize("shape", [(301, 7), (20, 20), long((5000, 33)), long((700, 256))], ids=str)
def test_a_batch_of_hard_matrices_keeps_the_bounds(chip, shape):
    assert not factor(mixed_batch(*shape, [30, 3e4]), chip).last_resort


@both_chips
@pytest.mark.parametrize("numerics", [NUMERICS[0], NUMERICS[-1], *map(long, NUMERICS[1:-1])], ids=str)
@pytest.mark.parametrize("shape", [(40, 6), long((300, 70))], ids=str)
def test_the_bounds_hold_whatever_the_chip_rounds_like(chip, numerics, shape):
    with use_numerics(numerics):
        assert not factor(mixed_batch(*shape, [1000]), chip).last_resort


@pytest.mark.parametrize(
    "shape",
    [
        (1, 1),
        (3, 2),
        (9001, 1),
        (4099, 3),
        (2, 1027, 21),
        (65, 64),
        (3, 70, 65),
        (4500, 67),
        (300, 129),
        (270, 260),
    ],
    ids=str,
)
def test_shapes(ascend_backend, shape):
    a = noise(*shape)
    a[..., -1] = a[..., 0]
    check_qr(a, *ascend_backend.run(tsqr, a), by_column=True)
    check_r(a, ascend_backend.run(tsqr, a, mode="r").R)


@both_chips
def test_the_last_pass_does_not_multiply_errors_that_all_round_one_way(chip):
    a = torch.tensor([6.983765e-5, 5.9068803e-5]).repeat(100, 4096, 1)
    a[:, :2] += torch.eye(2)
    a[:, 0, 1] = torch.linspace(0.2, 0.8, 100)
    factor(a, chip)


DECISIONS = [
    (("graded", 700, 24, 1), Decisions(1)),
    (("graded", 700, 24, 100), Decisions(2)),
    (("rotated Kahan", 700, 24, 300), Decisions(2, refined=True)),
    (("low rank", 700, 24, 1), Decisions(3, refined=True, perturbed=True)),
    (("graded", 700, 24, 1e8), Decisions(4, refined=True, perturbed=True)),
    (("Hilbert", 190, 190, 1), Decisions(5, refined=True, perturbed=True)),
]


@both_chips
@pytest.mark.parametrize("matrix, expected", DECISIONS, ids=str)
def test_the_device_decides(chip, matrix, expected):
    assert factor(hard_matrix(*matrix).float(), chip) == expected


@pytest.fixture
def tamper(replace_planner):
    """Pass each launch of Cholesky QR through `change(name, pass, reads)`, which returns None to drop it."""

    def install(change):
        launch = DeviceProgram.launch_counted

        def changed(program, kernel, cores, tiling, reads, writes, ub_bytes, index, step):
            reads = change(kernel.removeprefix("cholesky_"), index, reads)
            if reads is not None:
                launch(program, kernel, cores, tiling, reads, writes, ub_bytes, index, step)

        replace_planner(DeviceProgram, "launch_counted", changed)

    return install


@pytest.mark.parametrize("size, passes", [(40, 4), (190, 5)])
def test_the_spare_passes_work(tamper, size, passes):
    """No known matrix needs a sixth or a seventh, so the second and the third are left out."""
    tamper(lambda name, index, reads: None if index in (1, 2) else reads)
    assert factor(hard_matrix("Hilbert", size, size, 1).float()) == Decisions(passes, True, True)


@both_chips
@pytest.mark.parametrize("shape", [(131, 3), (9, 9), long((300, 70)), long((256, 256))], ids=str)
def test_householder_takes_over_when_the_passes_run_out(replace_planner, chip, shape):
    replace_planner(cholesky, "most_passes", lambda *_: 1)
    a = mixed_batch(*shape, [1000])
    assert factor(a, chip).last_resort
    with simulate(chip):
        check_r(a, tsqr(a, mode="r").R)


def test_householder_takes_over_when_a_column_is_lost(tamper):
    tamper(lambda name, index, reads: None if name == "perturb" else reads)
    found = factor(hard_matrix("zero columns", 200, 10, 1).float())
    assert (found.passes, found.last_resort) == (2, True)


def test_householder_takes_over_from_a_wrong_factor(tamper):
    def with_wrong_sums(name, index, reads):
        # The second panel gets G's first rows in place of the first panel's contribution.
        return (*reads[:3], reads[2]) if name == "panel" and index == 0 else reads

    tamper(with_wrong_sums)
    found = factor(hard_matrix("graded", 200, 128, 1000).float())
    assert (found.passes, found.last_resort) == (1, True)


@pytest.mark.parametrize("value", [math.nan, math.inf])
def test_a_special_value_fills_its_matrix_and_no_other(ascend_backend, value):
    a = noise(3, 200, 70)
    a[1, 150, 3] = value
    q, r = ascend_backend.run(tsqr, a)
    check_qr(a[::2], q[::2].contiguous(), r[::2].contiguous())
    assert q[1].isnan().all() and torch.equal(r[1].isnan(), torch.ones(70, 70).triu().bool())


def test_the_same_call_gives_the_same_bits(ascend_backend):
    a = torch.stack([hard_matrix(kind, 1500, 20, 1e4).float() for kind in ("graded", "low rank", "Kahan")])
    first, second = (ascend_backend.run(tsqr, a) for _ in range(2))
    torch.testing.assert_close(first, second, rtol=0, atol=0)


@pytest.mark.long
@both_chips
@pytest.mark.parametrize("kind", KINDS)
def test_a_search_for_the_worst_input(chip, kind):
    """Half of the tries are new, and half stay near the worst so far."""
    rng = np.random.default_rng(list(KINDS).index(kind))
    shapes = [(3000, 2), (9000, 5), (4096, 33), (1000, 64), (300, 130), (520, 256), (16, 16), (130, 130)]
    worst = (0, shapes[0], 1.0)
    for attempt in range(60):
        shape, size = shapes[rng.integers(len(shapes))], 10 ** (9 * rng.random() ** 2)
        if attempt >= 30:
            shape, size = worst[1], max(worst[2] * 10 ** rng.normal(0, 0.2), 1)
        a = hard_matrix(kind, *shape, size, attempt).float()
        with simulate(chip) as profile, use_numerics(NUMERICS[rng.integers(len(NUMERICS))]):
            q, r = tsqr(a)
        error = max(orthogonality(q), residual(a, q, r, by_column=True)) / bound(a.dtype, shape[1])
        found = decisions(profile, a)
        assert error <= 1 and not found.last_resort, (shape, size, attempt)
        assert found.passes < cholesky.most_passes(*shape), (shape, size, attempt)
        worst = max(worst, (error, shape, size))


@pytest.mark.long
@pytest.mark.parametrize(
    "matrix", [("low rank", 5000, 1100, 1), ("Hilbert", 1536, 1536, 1), ("shift", 4096, 4096, 1e5)], ids=str
)
def test_more_columns_than_a_tree_takes(matrix):
    assert not factor(hard_matrix(*matrix).float()).last_resort


@settings(max_examples=100)
@given(st.sampled_from(list(SOCS.values())), up_to(16), up_to(30), up_to(12), st.booleans())
@example(SOCS["Ascend910B3"], 1, 0, 4096, False)
@example(SOCS["Ascend950PR_9589"], 1, 9001, 3000, False)
def test_plans_fit_the_chip(soc, matrices, spare_rows, columns, want_q):
    rows = columns + spare_rows
    plan = cholesky.plan_cholesky(matrices, rows, columns, want_q, soc)
    for step in plan:
        if not isinstance(step, cholesky.Step):
            continue
        tiles, on_cube = step.tiling.tiles, not step.ub_bytes
        assert pack(step.tiling) and step.ub_bytes <= soc.ub_bytes
        assert 1 <= step.cores <= (soc.cube_cores if on_cube else soc.vector_cores)
        assert 4 * tiles.k * (tiles.a_slots * tiles.m + tiles.b_slots * tiles.n) <= soc.l1_bytes
        assert (
            8 * tiles.step * max(tiles.m, tiles.n) <= soc.l0a_bytes and 8 * tiles.m * tiles.n <= soc.l0c_bytes
        )
    folded = rows // plan.gram.tiling.fold
    assert max(plan.gram.tiling.parts, plan.apply.tiling.bands) <= folded and plan.largest.bands <= rows
    floats = matrices * rows * columns
    limit = 2.5 * floats + 4e6 + (columns > 1024) * 5 * matrices * columns**2
    assert choose_method(matrices, rows, columns, want_q, None, soc).workspace_floats <= limit
