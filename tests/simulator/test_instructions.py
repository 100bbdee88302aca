"""What the instructions compute, against NumPy."""

import operator

import numpy as np
import pytest
import torch

from tests.simulator.probes import CHIP_910B, CHIP_950, output, run
from torch_ascend_ops.simulator.device import Numerics, use_numerics

COUNT = 128
RINT, FLOOR, CEIL, ROUND, TRUNC = range(1, 6)
each_mode = pytest.mark.parametrize("mode", [RINT, FLOOR, CEIL, ROUND, TRUNC])


def apply(kernel, a, b=0, c=0, choice=0, dtype=np.float32, chip=CHIP_910B):
    operands = np.concatenate([np.resize(np.asarray(x, dtype), COUNT) for x in (a, b, c)])
    return output(kernel, operands, choice, count=COUNT, size=COUNT, chip=chip)


def noise(rows=3):
    return np.random.default_rng(0).standard_normal((rows, COUNT), np.float32)


def assert_same_bits(actual, expected):
    expected = np.resize(np.asarray(expected, actual.dtype), actual.shape)
    np.testing.assert_array_equal(actual, expected)
    np.testing.assert_array_equal(np.signbit(actual[actual == 0]), np.signbit(expected[actual == 0]))


def test_masks_and_strides():
    a, b, c = noise()
    lane = np.arange(COUNT) % 64
    assert_same_bits(apply("masked_lanes", a, b, c), np.where((lane % 3 == 0) & (lane < 63), a + 1, c))
    differences = a.reshape(2, 8, 8) - b[:16].reshape(2, 1, 8)
    assert_same_bits(apply("strided_blocks", a, b, c), differences.transpose(1, 0, 2).ravel())


def test_moves_between_lanes():
    a, b, _ = noise()
    assert_same_bits(apply("spread", a), np.repeat(a[:16], 8))
    assert_same_bits(apply("odd_lanes", a, b), np.concatenate([a, b])[1::2])
    assert_same_bits(apply("transpose", a), a.reshape(16, 8).T.ravel())


@pytest.mark.parametrize("chip", [CHIP_910B, CHIP_950])
def test_reductions(chip):
    a = np.round(100 * noise(1)[0])
    assert_same_bits(apply("block_sums", a, chip=chip)[:17], [*a.reshape(16, 8).sum(1), 0])
    assert_same_bits(apply("repeat_maxima", a, chip=chip)[:4], [a[:50].max(), 0, 0, a[64:114].max()])
    assert_same_bits(apply("total", a, chip=chip)[:2], [a[:100].sum(), 0])


def test_maximum_and_minimum_of_special_values():
    a, b = [np.nan, 1, 0.0, -0.0, -np.inf, 2], [1, np.nan, -0.0, 0.0, 3, 1]
    assert_same_bits(apply("larger", a, b), [np.nan, np.nan, 0.0, 0.0, 3, 2])
    assert_same_bits(apply("smaller", a), [np.nan, 0.0, 0.0, -0.0, -np.inf, 0.0])


@pytest.mark.parametrize("mode, name", list(enumerate(["lt", "gt", "eq", "le", "ge", "ne"])))
@pytest.mark.parametrize("chip", [CHIP_910B, CHIP_950])
def test_compare_and_select(mode, name, chip):
    a, b, c = np.round(noise())
    a[::7] = np.nan
    holds = getattr(operator, name)(a, b)
    if chip == CHIP_910B:  # A2's table of boundary values makes every relation false for NaN, even "ne"
        holds &= ~np.isnan(a)
    assert_same_bits(apply("compare_and_select", a, b, c, mode, chip=chip), np.where(holds, c, -1))


def test_integers_wrap_and_shift():
    a, b = np.random.default_rng(0).integers(-(2**31), 2**31, (2, COUNT), np.int32)
    assert_same_bits(apply("multiply_integers", a, b, dtype=np.int32), a * b)
    assert_same_bits(apply("shift_signed", a, choice=5, dtype=np.int32), a >> 5)
    assert_same_bits(apply("shift_unsigned", a, choice=5, dtype=np.int32), a.view(np.uint32) >> 5)


@pytest.mark.parametrize("fused", [False, True])
def test_fusing_switch(fused):
    a, b, _ = noise()
    rounding_error = a.astype(np.float64) * b - a * b
    with use_numerics(Numerics(fused=fused)):
        assert_same_bits(apply("add_product", a, b, -(a * b)), rounding_error if fused else 0)


@pytest.mark.parametrize("ulps", [-1, 0, 1])
def test_divide_switch(ulps):
    a, b, _ = noise()
    with use_numerics(Numerics(divide_ulps=ulps)):
        assert (apply("divide", a, b).view(np.int32) - (a / b).view(np.int32) == ulps).all()
        assert (apply("root", abs(a)).view(np.int32) - np.sqrt(abs(a)).view(np.int32) == ulps).all()
        assert_same_bits(apply("divide", [0, 1, 0, -1], [1, 0, 0, np.inf]), [0, np.inf, np.nan, -0.0])


def test_flushing_switch_and_each_chips_usual_numerics():
    a, b = [-(2.0**-130), 2.0**-120], [2.0**-10, 2.0**10]
    assert_same_bits(apply("divide", a, b), [-(2.0**-120), 2.0**-130])
    assert_same_bits(apply("divide", a, b, chip=CHIP_950), [-0.0, 0.0])
    with use_numerics(Numerics(flush=True)):
        assert_same_bits(apply("root", 2.0**-130), 0)


def rounded(values, unit, mode):
    """To a multiple of `unit`, a power of two."""
    rules = {RINT: np.rint, FLOOR: np.floor, CEIL: np.ceil, TRUNC: np.trunc}
    rules[ROUND] = lambda x: np.copysign(np.floor(abs(x) + 0.5), x)
    return rules[mode](values / unit) * unit


def last_place(values, digits, least_exponent):
    return np.ldexp(1.0, np.maximum(np.frexp(values)[1] - digits, least_exponent))


def cast(kernel, values, mode, dtype):
    result, _ = run(
        kernel, torch.from_numpy(values), mode, count=4096, dtype=dtype, cores=len(values) // 4096
    )
    return result.double().numpy()


def finite_floats():
    """Every exponent; half of the values end in many zero bits, so that ties and exact cases are common."""
    bits = np.random.default_rng(0).integers(0, 2**32, 2**16, np.uint32)
    bits[::2] &= 0xFFFFF000
    bits[::4] &= 0xFFFF8000
    return np.nan_to_num(bits.view(np.float32))


@each_mode
def test_floats_round_to_whole_numbers(mode):
    x = finite_floats()
    whole = rounded(x.astype(np.float64), 1, mode)
    assert_same_bits(cast("float_to_float", x, mode, torch.float32), whole)
    x[0], whole[0] = np.nan, 0
    assert_same_bits(cast("float_to_int32", x, mode, torch.int32), whole.clip(-(2**31), 2**31 - 1) + 0.0)


@each_mode
@pytest.mark.parametrize("name, digits, least_exponent", [("half", 11, -24), ("bfloat16", 8, -133)])
def test_floats_narrow(name, digits, least_exponent, mode):
    x, dtype = finite_floats(), getattr(torch, name)
    exact = rounded(x.astype(np.float64), last_place(x, digits, least_exponent), mode)
    towards_zero = {FLOOR: x > 0, CEIL: x < 0, TRUNC: True}.get(mode, False)
    largest = torch.finfo(dtype).max
    expected = np.where(abs(exact) > largest, np.copysign(np.where(towards_zero, largest, np.inf), x), exact)
    assert_same_bits(cast(f"float_to_{name}", x, mode, dtype), expected)


def test_every_half_widens_and_saturates():
    x = np.arange(2**16, dtype=np.uint16).view(np.float16)
    assert_same_bits(cast("half_to_float", x, 0, torch.float32), x)
    assert_same_bits(
        cast("half_to_int8", x, RINT, torch.int8), np.rint(np.nan_to_num(x)).clip(-128, 127) + 0.0
    )


@each_mode
def test_integers_round_to_floats(mode):
    generator = np.random.default_rng(0)
    x = generator.integers(-(2**31), 2**31, 4096, np.int32) >> generator.integers(0, 31, 4096, np.int32)
    assert_same_bits(cast("int32_to_float", x, mode, torch.float32), rounded(x, last_place(x, 24, 0), mode))
