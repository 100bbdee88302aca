"""complex, floor_mod and ssbmv: what only the simulator can show."""

import itertools

import pytest
import torch

import torch_ascend_ops
from tests.conftest import CHIPS
from tests.ops.band import oracle as ssbmv_oracle
from tests.ops.elementwise import floor_mod_oracle as floor_mod_oracle
from tests.ops.values import FLOATS, INTEGERS, assert_same_bits, random_bits, special_values
from torch_ascend_ops.simulator.device import Numerics, use_numerics

DTYPES = [dtype for dtype in (*FLOATS, *INTEGERS) if dtype != torch.float64]
SWITCHES = [Numerics(*choice) for choice in itertools.product([False, True], [False, True], [-1, 0, 1])]
pytestmark = pytest.mark.parametrize("chip", CHIPS)


def check_floor_mod_under_all_switches(chip, a, b):
    expected = floor_mod_oracle.floor_mod(a, b)
    for numerics in SWITCHES:
        with torch_ascend_ops.simulate(chip), use_numerics(numerics):
            assert_same_bits(torch_ascend_ops.floor_mod(a, b), expected)


def hard_remainders(dtype, count):
    special = special_values(dtype)
    yield special[:, None], special
    yield random_bits((4 * count,), dtype), random_bits((4 * count,), dtype)
    yield from floor_mod_oracle.near_multiples(dtype, count)


@pytest.mark.parametrize("dtype", DTYPES, ids=str)
def test_floor_mod_is_exact_under_all_numeric_switches(chip, dtype):
    for a, b in hard_remainders(dtype, 500):
        check_floor_mod_under_all_switches(chip, a, b)


@pytest.mark.long
@pytest.mark.parametrize("dtype", DTYPES, ids=str)
def test_floor_mod_is_exact_for_millions_of_hard_pairs(chip, dtype):
    for a, b in hard_remainders(dtype, 50_000):
        check_floor_mod_under_all_switches(chip, a, b)


@pytest.mark.long
def test_special_values_alone_under_all_numeric_switches(chip):
    for a, b in itertools.product(special_values(torch.float32), repeat=2):
        check_floor_mod_under_all_switches(chip, a, b)


@pytest.mark.parametrize("fused", [False, True])
@pytest.mark.parametrize(("batch", "n", "k"), [(1, 700, 63), (1, 600, 300), (16, 30, 29)])
def test_ssbmv_keeps_its_bound_fused_or_not(chip, fused, batch, n, k):
    a, x = ssbmv_oracle.band(n, k, True, (batch,)), torch.randn(batch, n)
    with torch_ascend_ops.simulate(chip), use_numerics(Numerics(fused=fused)):
        result = torch_ascend_ops.ssbmv(a, x)
    assert ssbmv_oracle.relative_error(result, ssbmv_oracle.ssbmv(a, x)) <= ssbmv_oracle.BOUNDS[torch.float32]


@pytest.mark.parametrize("operator", [torch_ascend_ops.complex, torch_ascend_ops.floor_mod])
@pytest.mark.parametrize("shapes", [((1024, 1), (1, 1024)), ((100_000, 1), (8,))], ids=str)
def test_broadcast_operands_are_not_expanded_in_memory(chip, operator, shapes):
    with torch_ascend_ops.simulate(chip) as profile:
        result = operator(*torch.broadcast_tensors(*(torch.rand(shape) + 1 for shape in shapes)))
    (launch,) = profile.launches
    assert launch.bytes_written == result.nbytes
    assert launch.bytes_read < result.numel()  # an expanded operand would take four times as much
    assert profile.workspace_bytes == 0


def test_a_copy_for_promotion_does_not_expand_either(chip):
    column, row = torch.rand(500, 1).half().expand(500, 500), torch.rand(500)
    with torch_ascend_ops.simulate(chip) as profile:
        torch_ascend_ops.complex(column, row)
    assert profile.launches[0].bytes_written == 500 * 4


@pytest.mark.parametrize(
    ("batch", "n", "k"), [(1, 200_000, 8), (1, 2**17, 31), (1, 8000, 100), (30_000, 5, 1), (300, 64, 63)]
)
def test_the_blas_layout_takes_one_launch_and_about_the_same_modelled_time(chip, batch, n, k):
    a, x = torch.rand(batch, k + 1, n), torch.rand(batch, n)
    seconds = []
    for band in (a, ssbmv_oracle.column_major(a)):
        with torch_ascend_ops.simulate(chip) as profile:
            torch_ascend_ops.ssbmv(band, x)
        assert len(profile.launches) == 1
        seconds.append(profile.modelled_seconds)
    assert seconds[1] < 1.5 * seconds[0]
