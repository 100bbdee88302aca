"""The values that people really have: exact multiples, integers, zeros, and one NaN or infinity."""

import math

import numpy as np
import pytest
import torch

import torch_ascend_ops as ops
from tests.ops.structured import signals


def assert_same_bits(got, expected):
    torch.testing.assert_close(got, expected, rtol=0, atol=0, equal_nan=True)
    assert torch.equal(got.nan_to_num().signbit(), expected.nan_to_num().signbit())


def with_one(value):
    x = signals(300)
    x[8, 77] = value
    return x


special = pytest.mark.parametrize("value", [0.0, math.nan, math.inf, -math.inf])


@special
def test_floor_mod(backend, value):
    x = with_one(value)
    periods = torch.tensor([1, -1, 0.1, 2 * math.pi, 360, -7]).view(-1, 1, 1)
    for a, b in [(x, periods), (-x, periods), (periods, x), (x * periods, periods), (x, x)]:
        with np.errstate(all="ignore"):
            expected = torch.from_numpy(np.remainder(a.numpy(), b.numpy()))
        assert_same_bits(backend.run(ops.floor_mod, a, b), expected)


@pytest.mark.parametrize("dtype", [torch.int16, torch.int32, torch.int64])
def test_floor_mod_of_multiples_and_their_neighbours(backend, dtype):
    b = torch.tensor([1, 2, 7, -7, 10, 60, 255, 256, 1000, -32767]).view(-1, 1, 1)
    multiples = (torch.iinfo(dtype).max - 1) // b.abs() // torch.arange(1, 40) * b
    a, b = (multiples + torch.tensor([[-1], [0], [1]])).to(dtype), b.to(dtype)
    assert torch.equal(backend.run(ops.floor_mod, a, b), torch.remainder(a, b))


@special
def test_complex(backend, value):
    real, imag = with_one(value), -with_one(value).flip(0)
    got = backend.run(ops.complex, real, imag)
    assert_same_bits(torch.view_as_real(got), torch.stack((real, imag), -1))
