import itertools
import math

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from tests.ops import values as elementwise
from tests.ops.elementwise.complex_oracle import complex_parts
from tests.ops.values import (
    FLOATS,
    LAYOUTS,
    assert_same_bits,
    random_bits,
    special_values,
    supported,
)


def check(backend, real, imag):
    before = real.clone(), imag.clone()
    result = backend.run(torch.ops.ascend.complex, real, imag)
    parts = torch.view_as_real(result)
    converted = not real.dtype == imag.dtype == parts.dtype or real.is_neg() or imag.is_neg()
    assert_same_bits(parts, complex_parts(real, imag), any_nan=converted)
    for operand, copy in zip((real, imag), before, strict=True):
        assert_same_bits(operand.resolve_neg().contiguous(), copy.contiguous())


@pytest.mark.parametrize("length", [*elementwise.LENGTHS, elementwise.SEVERAL_TILES_A_CORE])
def test_lengths(backend, length):
    for dtype in supported(backend, FLOATS):
        check(backend, random_bits((length,), dtype), random_bits((length,), dtype))


@pytest.mark.parametrize("shapes", elementwise.BROADCASTS, ids=str)
def test_broadcasts(backend, shapes):
    for dtype in supported(backend, FLOATS):
        first, second = (random_bits(shape, dtype) for shape in shapes)
        check(backend, first, second)
        check(backend, second, first)


@pytest.mark.parametrize(
    "shapes", [((300, 1), (1, 3001)), ((300_001, 1), (3,)), ((40, 1, 9001), (3, 9001))], ids=str
)
def test_broadcasts_of_several_tiles_a_core(backend, shapes):
    check(backend, *(random_bits(shape, torch.float32) for shape in shapes))


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("shape", [(3, 5), (67, 130), (2, 5000), (9, 20, 11)], ids=str)
def test_layouts(backend, layout, shape):
    for dtype in (torch.float32, torch.float16):
        first, second = random_bits(shape, dtype), random_bits(shape, dtype)
        check(backend, LAYOUTS[layout](first), second)
        check(backend, LAYOUTS[layout](first[0]), LAYOUTS[layout](second))


def test_overlapping_and_expanded_operands(backend):
    frames = torch.randn(3000).unfold(0, 100, 7)
    check(backend, frames, torch.randn(100).expand(frames.shape))
    check(backend, torch.randn(()).expand(frames.shape), frames)
    check(backend, torch.randn(1).expand(9000), torch.randn(1).expand(9000))


def test_parts_of_a_complex_tensor(backend):
    z = torch.randn(50, 333, dtype=torch.complex64)
    check(backend, z.imag, z.real)
    check(backend, z.conj().real, z.conj().imag)


def test_promotion_and_special_values(backend):
    for first, second in itertools.product(supported(backend, FLOATS), repeat=2):
        check(backend, special_values(first)[:, None], special_values(second))
        check(backend, torch.tensor(0.1, dtype=first), special_values(second))


@pytest.mark.parametrize("repeats", [1, 64, 1000])
def test_an_infinite_part_leaves_the_other_alone(backend, repeats):
    real, imag = torch.tensor([2, -0.0]).repeat(repeats), torch.tensor([math.inf, math.nan]).repeat(repeats)
    parts = torch.view_as_real(backend.run(torch.ops.ascend.complex, real, imag))
    assert_same_bits(parts, torch.tensor([[2, math.inf], [-0.0, math.nan]]).repeat(repeats, 1))


@given(data=st.data(), shape=elementwise.shapes())
def test_any_operands(backend, data, shape):
    operands = elementwise.operands(shape, supported(backend, FLOATS))
    check(backend, data.draw(operands), data.draw(operands))
