import itertools
import math

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

import torch_ascend_ops
from tests.npu.stand_in_only import allowing
from tests.ops import values as elementwise
from tests.ops.elementwise import floor_mod_oracle as oracle
from tests.ops.values import (
    FLOATS,
    INTEGERS,
    LAYOUTS,
    assert_same_bits,
    random_bits,
    special_values,
    supported,
)

floor_mod = torch.ops.ascend.floor_mod
DTYPES = [*FLOATS, *INTEGERS]


def check(backend, a, b):
    tensors = [operand for operand in (a, b) if isinstance(operand, torch.Tensor)]
    before = [tensor.clone() for tensor in tensors]
    assert_same_bits(backend.run(floor_mod, a, b), oracle.floor_mod(a, b))
    for tensor, copy in zip(tensors, before, strict=True):
        assert_same_bits(tensor.resolve_neg().contiguous(), copy.contiguous())


def ordinary(shape, dtype):
    """Moderate quotients for floats; every magnitude for integers."""
    if dtype.is_floating_point:
        return ((torch.rand(shape, dtype=torch.float64) * 99 + 1) * torch.randn(shape).sign()).to(dtype)
    return random_bits(shape, dtype) >> torch.randint(8 * dtype.itemsize, shape, dtype=dtype)


@pytest.fixture(params=DTYPES, ids=str)
def dtype(request, backend):
    if not supported(backend, [request.param]):
        pytest.skip("Ascend has no float64")
    return request.param


def test_lengths(backend, dtype):
    for length in elementwise.LENGTHS:
        check(backend, ordinary((length,), dtype), ordinary((length,), dtype))


@pytest.mark.parametrize("dtype", [torch.float32, torch.int8, torch.int64], ids=str)
def test_several_tiles_a_core(backend, dtype):
    a, b = (ordinary((elementwise.SEVERAL_TILES_A_CORE,), dtype) for _ in "ab")
    a[::50_000] = special_values(dtype).nan_to_num(0).max()  # some tiles need the long way round, most do not
    check(backend, a, b)


@pytest.mark.parametrize("shapes", elementwise.BROADCASTS, ids=str)
def test_broadcasts(backend, shapes):
    for dtype in (torch.float32, torch.bfloat16, torch.int8, torch.int64):
        first, second = (ordinary(shape, dtype) for shape in shapes)
        check(backend, first, second)
        check(backend, second, first)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_layouts(backend, layout):
    for shape, dtype in itertools.product(
        [(3, 5), (67, 130), (2, 5000)], [torch.float32, torch.uint8, torch.int64]
    ):
        a, b = ordinary(shape, dtype), ordinary(shape, dtype)
        check(backend, LAYOUTS[layout](a), b)
        check(backend, LAYOUTS[layout](a[0]), LAYOUTS[layout](b))


def test_overlapping_and_expanded_operands(backend, dtype):
    frames = ordinary((900,), dtype).unfold(0, 50, 7)
    check(backend, frames, ordinary((50,), dtype).expand(frames.shape))
    check(backend, ordinary((), dtype).expand(frames.shape), frames)


def test_all_pairs_of_special_values(backend, dtype):
    values = special_values(dtype)
    check(backend, values[:, None], values)


def test_special_values_with_no_other_beside_them(backend):
    """A neighbour that needs the long way round must not be what makes a value right."""
    for a, b in itertools.product(special_values(torch.float32), repeat=2):
        check(backend, a, b)


def test_random_bits(backend, dtype):
    check(backend, random_bits((20_000,), dtype), random_bits((20_000,), dtype))


def test_dividends_next_to_a_multiple(backend, dtype):
    for a, b in oracle.near_multiples(dtype, 1500):
        check(backend, a, b)


@pytest.mark.parametrize("dtype", [torch.int8, torch.uint8], ids=str)
def test_all_pairs_of_bytes(backend, dtype):
    values = torch.arange(256).to(dtype)
    check(backend, values[:, None], values)


def test_int64_against_python_integers(backend):
    a, b = ordinary((5000,), torch.int64), ordinary((5000,), torch.int64)
    expected = [x % y if y else x for x, y in zip(a.tolist(), b.tolist(), strict=True)]
    assert backend.run(floor_mod, a, b).tolist() == expected


@pytest.mark.parametrize("wide", [None, 2**31, -(2**31) - 1, 2**32 + 5, -(2**63), 2**63 - 1])
def test_int64_that_fits_32_bits_but_for_one_value(backend, wide):
    edges = [0, 1, -1, 7, -7, 2**31 - 1, -(2**31), 1 - 2**31]
    pairs = [*itertools.product(edges, edges), *torch.randint(-(2**31), 2**31, (37, 2)).tolist()]
    for last in [(5, 3)] if wide is None else [(wide, -1000003), (-5, wide), (wide, ~wide)]:
        a, b = torch.tensor([*pairs, last]).T.contiguous()
        assert backend.run(floor_mod, a, b).tolist() == [x % y if y else x for x, y in [*pairs, last]]


def test_int64_is_modelled_faster_where_it_fits_32_bits():
    a, b = torch.randint(-(2**31), 2**31, (2, 200_000))
    mixed = torch.where(torch.arange(len(a)) % 9001 == 0, a << 20, a)
    seconds = []
    for dividends in (a, mixed):
        with torch_ascend_ops.simulate() as profile:
            assert torch.equal(floor_mod(dividends, b | 1), dividends % (b | 1))
        seconds.append(profile.modelled_seconds)
    assert seconds[0] < 0.75 * seconds[1]


def test_promotion(backend):
    for first, second in itertools.permutations([*supported(backend, DTYPES), torch.bool], 2):
        a, b = (
            torch.rand(70) < 0.5 if kind == torch.bool else ordinary((70,), kind) for kind in (first, second)
        )
        check(backend, a, b)
        check(backend, a, b[3])
        check(backend, a[5], b)


def test_a_wider_0_dim_operand_is_rounded_to_the_result_first(backend):
    with allowing("AI CPU"):  # which alone can read float64
        check(backend, torch.randn(100) * 100, torch.tensor(0.1, dtype=torch.float64))
    check(backend, torch.tensor(1000.1), torch.randn(100).half())


def test_python_scalars(backend, dtype):
    tensor = torch.cat([ordinary((3000,), dtype), special_values(dtype)])
    numbers = [1, 7, 127, 2.5, -0.1, 0.0, -0.0, math.inf, math.nan]
    numbers += [-1, -128] if dtype.is_signed else [255]
    numbers += [2**61 - 1, -(2**63), 2**31, 1_000_003] if dtype == torch.int64 else []
    for number in numbers:
        check(backend, tensor, number)
        check(backend, number, tensor)


@pytest.mark.parametrize("kind", [np.bool_, np.uint8, np.int64, np.float16, np.float32, np.float64])
def test_numpy_scalars_count_as_pythons(kind):
    tensor, number = torch.tensor([-7, 3, 9], dtype=torch.int16), kind(2.5)
    assert_same_bits(torch_ascend_ops.floor_mod(tensor, number), oracle.floor_mod(tensor, number.item()))
    assert_same_bits(torch_ascend_ops.floor_mod(number, tensor), oracle.floor_mod(number.item(), tensor))


def test_a_scalar_that_was_once_flushed_to_zero_is_converted_afresh():
    tensor = torch.tensor([1e-30])
    torch.set_flush_denormal(True)
    try:
        floor_mod(tensor, 3e-41)
    finally:
        torch.set_flush_denormal(False)
    assert_same_bits(floor_mod(tensor, 3e-41), oracle.floor_mod(tensor, 3e-41))


@pytest.mark.parametrize("repeats", [1, 64, 1000])
@pytest.mark.parametrize(
    ("a", "b", "expected", "dtype"),
    [
        (3e9, 7.0, 4.0, torch.float32),
        (2.0**127, 3 / 1024, 0.001953125, torch.float32),
        (2.5, math.inf, 2.5, torch.float32),
        (-2.5, math.inf, math.inf, torch.float32),
        (2.5, 0.0, math.nan, torch.float32),
        (-6.0, 3.0, 0.0, torch.float32),
        (6.0, -3.0, -0.0, torch.float32),
        (-(2**31), -1, 0, torch.int32),
        (-(2**63), -1, 0, torch.int64),
        (2**62 + 12345, 1000003, 850019, torch.int64),
        (-(2**62 + 12345), 1000003, 149984, torch.int64),
        (1000000000, -1500000000, -500000000, torch.int32),
        (-1.1, 1.1, 0.0, torch.bfloat16),
    ],
    ids=str,
)
def test_values_that_other_libraries_got_wrong(backend, a, b, expected, dtype, repeats):
    dividends, divisors, expected = (torch.full((repeats,), value, dtype=dtype) for value in (a, b, expected))
    for operands in ((dividends, divisors), (dividends, b), (a, divisors)):
        assert_same_bits(backend.run(floor_mod, *operands), expected)


@pytest.mark.parametrize("repeats", [1, 64, 1000])
def test_a_float_divisor_promotes_integers(backend, repeats):
    assert_same_bits(backend.run(floor_mod, torch.full((repeats,), 7), 2.5), torch.full((repeats,), 2.0))


@given(data=st.data(), shape=elementwise.shapes())
def test_any_operands(backend, data, shape):
    dtypes = supported(backend, DTYPES)
    a = data.draw(elementwise.operands(shape, dtypes))
    check(backend, a, data.draw(elementwise.operands(shape, data.draw(st.sampled_from([[a.dtype], dtypes])))))
