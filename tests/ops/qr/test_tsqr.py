"""tsqr against its definition, on every back end."""

import itertools

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.ops.qr.oracle import (
    bound,
    check_qr,
    check_r,
    degenerate_matrices,
    lapack_matrices,
    noise,
    scaled_matrices,
    unique_qr,
)
from torch_ascend_ops import simulate
from torch_ascend_ops.simulator.device import Numerics, use_numerics

tsqr = torch.ops.ascend.tsqr

DTYPES = [torch.float32, torch.float64, torch.float16, torch.bfloat16]
FULL_DTYPES = DTYPES[:2]
FAMILIES = [lapack_matrices, degenerate_matrices, scaled_matrices]


def around(*sizes):
    return [size + step for size in sizes for step in (-1, 0, 1)]


SHAPES = {
    "tiny": [(rows, columns) for rows in range(1, 6) for columns in range(1, 6)],
    "rows around a vector": [(rows, 5) for rows in around(8, 16, 32, 64, 128, 256)],
    "rows around a leaf": [(rows, 9) for rows in around(512, 1024, 1984, 2048, 4096)],
    "columns around a panel": [(300, columns) for columns in around(8, 16, 24, 32, 48, 64, 128)],
    "square": [(size, size) for size in [*around(8, 16, 32, 64, 128), 200]],
    "almost square": [(63, 64), (65, 64), (129, 130), (131, 130), (257, 128)],
    "wide": [(1, 1024), (2, 5), (8, 9), (7, 300), (33, 65), (70, 1024), (3, 20, 500)],
    "tall": [(100003, 1), (20011, 2), (8192, 8), (10000, 17), (4000, 36), (3001, 72), (1500, 168)],
    "batches around the lanes": [(count, 6, 4) for count in around(8, 16, 64, 320, 448)],
    "batches around the cores": [(count, 150, 10) for count in around(20, 28, 40, 56)],
    "many small": [(5000, 3, 3), (2561, 1, 1), (3000, 2, 7), (2700, 9, 8), (700, 17, 16), (330, 33, 33)],
    "more columns than UB holds": [(2560, 24, 24), (300, 70, 60), (40, 2100, 17), (41, 66, 260)],
    "batches of tall": [(3, 2500, 12), (2, 3, 1100, 4), (7, 700, 40), (2, 400, 150)],
}
LONG_SHAPES = [
    (65536, 168),
    (32, 4096, 16),
    (12, 768, 192),
    (270000, 3, 3),
    (400, 100, 90),
    *[(600, columns) for columns in around(256, 512)],
    (1023, 1024),
    (1024, 1024),
    (3500, 1024),
]
# One leaf, many leaves, more than one panel, square and wide.
STRUCTURED_SHAPES = [(8, 3), (64, 4), (1024, 8), (5000, 16), (700, 70), (40, 40), (12, 30)]


def skip_unsupported(backend, dtype):
    if dtype == torch.float64 and backend.is_ascend:
        pytest.skip("Ascend has no float64 unit")


def factor_and_check(backend, a, *, by_column=False, **options):
    before = a.clone()
    q, r = backend.run(tsqr, a, **options)
    check_qr(a, q, r, by_column=by_column)
    assert torch.equal(a, before)
    return q, r


def all_hard_matrices(rows, columns):
    return torch.stack([a for family in FAMILIES for a in family(rows, columns, torch.float32).values()])


def check_each(backend, matrices, **options):
    for name, a in matrices.items():
        try:
            factor_and_check(backend, a, **options)
        except AssertionError as error:
            raise AssertionError(f"{name}: {error}") from error


@pytest.mark.parametrize("dtype", FULL_DTYPES, ids=str)
@pytest.mark.parametrize("group", SHAPES)
def test_shapes(backend, group, dtype):
    skip_unsupported(backend, dtype)
    check_each(backend, {shape: noise(*shape, dtype=dtype) for shape in SHAPES[group]})


@pytest.mark.long
@pytest.mark.parametrize("shape", LONG_SHAPES, ids=str)
def test_large_shapes(backend, shape):
    factor_and_check(backend, noise(*shape))


@pytest.mark.parametrize("shape", [(0, 3), (8, 0), (0, 0), (0, 8, 3), (2, 0, 3), (2, 0, 5, 7)], ids=str)
def test_empty(backend, shape):
    factor_and_check(backend, torch.zeros(shape))


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16], ids=str)
@pytest.mark.parametrize("shape", [(1, 1), (9, 14), (3000, 13), (300, 70), (500, 4, 3)], ids=str)
def test_half_types(backend, shape, dtype):
    factor_and_check(backend, noise(*shape, dtype=dtype))


def test_float16_is_computed_in_float32(backend):
    factor_and_check(backend, noise(2000, 6, dtype=torch.float16) * 1000)  # its squares overflow float16


@pytest.mark.parametrize("shape", [(5, 3), (20, 20), (6, 11), (3000, 20), (260, 130), (400, 5, 4)], ids=str)
def test_full_rank_has_one_answer(backend, shape):
    a = noise(*shape) + 10 * torch.eye(*shape[-2:]).flip(0)
    for factor, expected in zip(backend.run(tsqr, a), unique_qr(a), strict=True):
        np.testing.assert_allclose(factor, expected, rtol=0, atol=1e-5 * np.abs(expected).max())


@pytest.mark.parametrize("dtype", DTYPES, ids=str)
@pytest.mark.parametrize("shape", [(1, 1), (7, 20), (5000, 9), (2, 900, 70), (700, 4, 3)], ids=str)
def test_mode_r(backend, shape, dtype):
    skip_unsupported(backend, dtype)
    a = noise(*shape, dtype=dtype)
    q, r = backend.run(tsqr, a, mode="r")
    assert q.shape == (0,) and q.dtype == dtype
    check_r(a, r)


@pytest.mark.parametrize("block_size", [1, 12, 25, 64, 100, 999, 1000, 2**40])
def test_block_size_changes_only_the_rounding(backend, block_size):
    a = noise(2, 1000, 12)
    q, r = factor_and_check(backend, a, block_size=block_size)
    expected_q, expected_r = unique_qr(a)
    np.testing.assert_allclose(q, expected_q, rtol=0, atol=2e-6)
    np.testing.assert_allclose(r, expected_r, rtol=0, atol=2e-6 * expected_r.max())


@pytest.mark.parametrize("block_size", [1, 2**40])
def test_bounds_hold_for_the_shortest_and_longest_leaves(backend, block_size):
    check_each(backend, degenerate_matrices(4500, 5, torch.float32), block_size=block_size)


LAYOUTS = {
    "transposed": lambda rows, columns: noise(columns, rows).T,
    "sliced": lambda rows, columns: noise(2 * rows, 3 * columns)[::2, 1::3],
    "leading columns": lambda rows, columns: noise(rows, columns + 3)[:, :columns],
    "odd offset": lambda rows, columns: noise(rows * columns + 1)[1:].view(rows, columns),
    "batch last": lambda rows, columns: noise(rows, columns, 2, 3).permute(3, 2, 0, 1),
    "expanded batch": lambda rows, columns: noise(rows, columns).expand(3, rows, columns),
    "expanded rows": lambda rows, columns: noise(1, columns).expand(rows, columns),
    "expanded columns": lambda rows, columns: noise(rows, 1).expand(rows, columns),
    "overlapping": lambda rows, columns: noise(rows + columns - 1).unfold(0, columns, 1),
    "negative bit": lambda rows, columns: (1j * noise(rows, columns)).conj().imag,
}


@pytest.mark.parametrize("shape", [(5, 3), (4, 9), (1200, 11), (150, 50)], ids=str)
def test_layouts(backend, shape):
    check_each(backend, {name: build(*shape) for name, build in LAYOUTS.items()})


@pytest.mark.parametrize("dtype", FULL_DTYPES, ids=str)
@pytest.mark.parametrize("shape", STRUCTURED_SHAPES, ids=str)
@pytest.mark.parametrize("family", FAMILIES)
def test_hard_matrices(backend, family, shape, dtype):
    skip_unsupported(backend, dtype)
    if dtype == torch.float64 and backend.name == "reference":
        pytest.skip("the reference is exempt from the float64 bounds")
    check_each(backend, family(*shape, dtype), by_column=family is scaled_matrices)


@pytest.mark.long
@pytest.mark.parametrize("shape", [(200000, 8), (20000, 64), (3000, 256), (256, 256), (700, 520)], ids=str)
@pytest.mark.parametrize("family", FAMILIES)
def test_large_hard_matrices(backend, family, shape):
    check_each(backend, family(*shape, torch.float32), by_column=family is scaled_matrices)


@pytest.mark.parametrize(("shape", "copies"), [((3, 3), 100), ((20, 9), 12), ((300, 7), 1)], ids=str)
def test_hard_matrices_side_by_side(backend, shape, copies):
    factor_and_check(backend, all_hard_matrices(*shape).repeat(copies, 1, 1))


@pytest.mark.parametrize(
    ("shape", "block_size"),
    [
        ((9, 9), None),
        ((64, 64), None),
        ((700, 12), 1),
        pytest.param((256, 256), None, marks=pytest.mark.long),
    ],
    ids=str,
)
def test_bounds_hold_whatever_the_chip_rounds_like(shape, block_size):
    a = all_hard_matrices(*shape)
    for fused, flush, divide_ulps in itertools.product([False, True], [False, True], [-1, 0, 1]):
        with simulate(), use_numerics(Numerics(fused=fused, flush=flush, divide_ulps=divide_ulps)):
            check_qr(a, *tsqr(a, block_size=block_size))


@pytest.mark.parametrize("size", [48, 256])
def test_changes_too_slight_to_round_do_not_add_up(backend, size):
    """Each reflector changes the last diagonal element by under half an ulp, in Q or in R."""
    a = torch.eye(size).repeat(4, 1, 1)
    a[:, -1, :-1] = torch.tensor([1.2e-4, 1.72e-4, 2.48e-4, 3.3e-4])[:, None]
    a[:, -1, -1] = 1.01 * 2**20
    factor_and_check(backend, a)


@pytest.mark.parametrize(
    ("row", "peak", "rest"), [(113, 1.1282032, 2.4834878e-3), (254, 1.7545978, 2.5493605e-4)]
)
def test_many_equal_columns(backend, row, peak, rest):
    """What rounding leaves of the later columns shrinks towards underflow, where it must not linger."""
    a = torch.full((255, 255), rest)
    a[row] = peak
    factor_and_check(backend, a)


@pytest.mark.parametrize("value", [float("nan"), float("inf"), -float("inf")])
@pytest.mark.parametrize(
    "shape", [(2, 8, 3), (3000, 3, 3), (400, 10, 12), (3, 2100, 5), (3, 200, 70)], ids=str
)
def test_non_finite_entries_stay_in_their_matrix(backend, shape, value):
    a = noise(*shape)
    a[::2, 1, 1] = value
    q, r = backend.run(tsqr, a)
    check_qr(a[1::2], q[1::2].contiguous(), r[1::2].contiguous())
    assert not r[::2].isfinite().flatten(1).all(1).any()
    assert not r.tril(-1).any()


@pytest.mark.parametrize("shape", [(6000, 10), (300, 90), (900, 4, 4)], ids=str)
def test_same_call_gives_same_bits(backend, shape):
    a = noise(*shape)
    for first, second in zip(backend.run(tsqr, a), backend.run(tsqr, a), strict=True):
        assert torch.equal(first.view(torch.int32), second.view(torch.int32))


@pytest.mark.parametrize("copies", [1, 64, 1000])
@pytest.mark.parametrize("scale", [1, -1, 1e30, 1e-30])
def test_three_four_five(backend, scale, copies):
    q, r = backend.run(tsqr, (torch.tensor([[3.0], [4.0]]) * scale).repeat(copies, 1, 1))
    np.testing.assert_allclose(q, np.sign(scale) * np.tile([[0.6], [0.8]], (copies, 1, 1)), rtol=1e-6)
    np.testing.assert_allclose(r, np.full((copies, 1, 1), 5 * abs(scale)), rtol=1e-6)


@pytest.mark.parametrize("copies", [1, 64, 1000])
def test_rank_deficient_batches(backend, copies):
    factor_and_check(backend, torch.zeros(copies, 8, 3))
    factor_and_check(backend, noise(copies, 64, 3)[..., [0, 1, 1, 2]])


def test_very_tall(backend):
    factor_and_check(backend, noise(1000000, 4))


def test_columns_far_apart_in_scale_keep_their_own_digits(backend):
    a = noise(3000, 6)
    scales = torch.tensor([2.0**100, 1, 2.0**-100, 2.0**60, 2.0**-60, 1])
    q, _ = backend.run(tsqr, a * scales)
    np.testing.assert_allclose(q, unique_qr(a)[0], rtol=0, atol=bound(a.dtype, 6))


@st.composite
def strided_matrices(draw, dtypes):
    batch = draw(st.lists(st.integers(0, 4), max_size=2))
    shape = [*batch, draw(st.integers(0, 40) | st.integers(41, 700)), draw(st.integers(0, 36))]
    strides, extent = [0] * len(shape), 1
    for axis in draw(st.permutations(range(len(shape)))):
        strides[axis] = draw(st.sampled_from([extent, extent, extent + 1, 2 * extent, 1, 0]))
        extent += strides[axis] * max(shape[axis] - 1, 0)
    offset = draw(st.integers(0, 9))
    storage = noise(offset + extent, dtype=draw(st.sampled_from(dtypes)), seed=draw(st.integers(0, 99)))
    return storage.as_strided(shape, strides, offset)


@settings(max_examples=40)
@given(data=st.data(), block_size=st.none() | st.integers(1, 300))
def test_any_shape_stride_offset_and_dtype(backend, data, block_size):
    dtypes = [dtype for dtype in DTYPES if dtype != torch.float64 or not backend.is_ascend]
    a = data.draw(strided_matrices(dtypes))
    factor_and_check(backend, a, block_size=block_size)
    check_r(a, backend.run(tsqr, a, mode="r", block_size=block_size)[1])
