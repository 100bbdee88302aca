"""What only the native floor_mod has: vector and chunk boundaries, the limits of its quick paths, threads."""

import math

import pytest
import torch

from tests.ops.elementwise import floor_mod_oracle as oracle
from tests.ops.values import FLOATS, INTEGERS, assert_same_bits, random_bits
from tests.threads import with_threads
from torch_ascend_ops import floor_mod


def check(a, b):
    assert_same_bits(floor_mod(a, b), oracle.floor_mod(a, b))


@pytest.mark.parametrize("dtype", FLOATS + INTEGERS, ids=str)
def test_every_length_around_a_vector(dtype):
    for length in range(1, 131):
        a, b = random_bits((length,), dtype), random_bits((length,), dtype)
        check(a, b)
        check(a, b[0])
        check(a[0], b)


@pytest.mark.parametrize("dtype", [*FLOATS, torch.int64], ids=str)
def test_one_hard_pair_is_noticed_wherever_it_is(dtype):
    if dtype.is_floating_point:
        hard = [(torch.finfo(dtype).max, 3 / 1024), (-2.5, math.inf), (2.5, 0), (math.inf, 3), (math.nan, 3)]
    else:
        hard = [(2**63 - 1, 2**61 + 1), (-(2**63), -(2**52) - 1), (12345, 0)]
    for pair in hard:
        for position in [*range(33), 255, 256, 511, 512, 1089, 1098]:
            a, b = (torch.randn(1099) * 100).to(dtype), torch.full((1099,), 7, dtype=dtype)
            a[position], b[position] = pair
            check(a, b)


@pytest.mark.parametrize("dtype", [torch.float32, torch.float64], ids=str)
def test_quotients_of_every_size_up_to_several_rounds(dtype):
    for bits in range(-3, 120):
        b = (1 + torch.rand(600, dtype=dtype)) * torch.randn(600).sign()
        check(b * (1 + torch.rand(600, dtype=dtype)) * torch.randn(600).sign() * 2.0**bits, b)


def test_int64_divisors_of_every_size():
    for bits in range(64):
        b = random_bits((2000,), torch.int64) >> bits
        b[b == 0] = -1
        a = random_bits((2000,), torch.int64)
        a[:2] = torch.tensor([-(2**63), 2**63 - 1])
        multiples = a - oracle.floor_mod(a, b)
        for dividend in (a, multiples - 1, multiples, multiples + 1):
            check(dividend, b)


@pytest.mark.parametrize("dtype", [torch.int32, torch.int64], ids=str)
def test_the_largest_dividends_at_half_an_upper_quotient(dtype):
    info = torch.iinfo(dtype)
    near = 2 ** (info.bits // 2) + torch.arange(-300, 300)
    b = torch.cat([near, -near, torch.tensor([info.max])]).to(dtype).repeat(2)
    b[::8] = info.max  # keeps every chunk on the general path
    check(torch.tensor([[info.min], [info.min + 1], [info.max], [info.max - 64]], dtype=dtype), b)


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float32, torch.int64], ids=str)
@pytest.mark.parametrize(
    "shapes", [((300_007,), (300_007,)), ((50_021, 1), (5,)), ((3, 70_001), ())], ids=str
)
def test_threads_do_not_change_a_bit(shapes, dtype):
    a, b = (random_bits(shape, dtype) for shape in shapes)
    alone = with_threads(1, floor_mod, a, b)
    assert_same_bits(alone, oracle.floor_mod(a, b))
    for threads in (2, 3, 7):
        assert_same_bits(with_threads(threads, floor_mod, a, b), alone, any_nan=False)


@pytest.mark.long
@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16], ids=str)
def test_all_pairs_of_half_values(dtype):
    values = torch.arange(2**16, dtype=torch.int32).to(torch.int16).view(dtype)
    for b in values.split(16):
        assert_same_bits(floor_mod(values, b[:, None]), oracle.floor_mod(values, b[:, None]))


@pytest.mark.long
@pytest.mark.parametrize("transposed", [False, True])
def test_more_than_2_to_the_31_elements(transposed):
    row = random_bits((2**16 + 1,), torch.int8)
    a = row[:, None] + row[: 2**15 + 1]
    a = a.T if transposed else a
    assert a.numel() > 2**31
    result = floor_mod(a, -7)
    for start in range(0, len(a), 1024):
        assert torch.equal(result[start : start + 1024], torch.remainder(a[start : start + 1024], -7))
