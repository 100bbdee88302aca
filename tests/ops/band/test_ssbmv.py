import functools
import itertools
import math

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from tests.ops.band import oracle as oracle
from tests.ops.band.oracle import BOUNDS, band, column_major, relative_error
from tests.ops.values import FLOATS, LAYOUTS, assert_same_bits, supported

ssbmv = torch.ops.ascend.ssbmv
BAND_LAYOUTS = {
    **LAYOUTS,
    "blas": column_major,
    "blas_odd_lda": functools.partial(column_major, padding=3),
    "blas_long_lda": functools.partial(column_major, padding=200),
}
# (n, k): around a vector, a tile, a core's share and a group of diagonals, and k past n.
SIZES = [
    *[
        (1, 0),
        (1, 3),
        (2, 1),
        (3, 1),
        (5, 4),
        (5, 5),
        (9, 40),
        (16, 2),
        (17, 16),
        (64, 63),
        (100, 0),
        (127, 7),
    ],
    *[(128, 8), (129, 9), (255, 15), (257, 17), (300, 299), (200, 500), (1000, 1), (1025, 2), (1000, 31)],
    *[(1023, 32), (1100, 33), (2049, 64), (700, 128), (1500, 512), (5003, 16), (20_001, 3)],
]
EITHER_TRIANGLE = pytest.mark.parametrize("upper", [True, False], ids=["upper", "lower"])
EITHER_LAYOUT = pytest.mark.parametrize("layout", ["contiguous", "blas"])


def check(backend, a, x, y=None, **options):
    operands = [operand for operand in (a, x, y) if operand is not None]
    before = [operand.clone() for operand in operands]
    result, expected = backend.run(ssbmv, a, x, y, **options), oracle.ssbmv(a, x, y, **options)
    assert result.dtype == functools.reduce(torch.promote_types, (operand.dtype for operand in operands))
    assert result.shape == expected.shape
    assert result.is_contiguous()
    finite = expected.isfinite()
    assert_same_bits(result[~finite], expected[~finite].to(result.dtype))
    assert relative_error(result[finite], expected[finite]) <= BOUNDS[result.dtype]
    for operand, copy in zip(operands, before, strict=True):
        assert_same_bits(operand.resolve_neg().contiguous(), copy.contiguous())


@EITHER_LAYOUT
@pytest.mark.parametrize(("n", "k"), SIZES)
def test_sizes(backend, n, k, layout):
    for upper in (True, False):
        a, x = BAND_LAYOUTS[layout](band(n, k, upper)), torch.randn(n)
        check(backend, a, x, upper=upper)
        check(backend, a, x, torch.randn(n), alpha=0.7, beta=-0.9, upper=upper)


@EITHER_TRIANGLE
@pytest.mark.parametrize(
    ("batch", "n", "k", "dtype"),
    [((331,), 97, 8, torch.float32), ((21, 3), 171, 300, torch.float32), ((59,), 230, 150, torch.float16)],
    ids=str,
)
def test_a_wide_band_that_many_vectors_share(ascend_backend, batch, n, k, dtype, upper):
    a, x = band(n, k, upper, dtype=dtype), torch.randn(*batch, n).to(dtype)
    x.view(-1, n)[5, 40] = math.inf
    check(ascend_backend, a, x, torch.randn(n).to(dtype), alpha=0.7, beta=-0.9, upper=upper)


@EITHER_LAYOUT
@pytest.mark.parametrize(
    ("batch", "n", "k"), [(1, 150_001, 8), (1, 20_001, 40), (40_001, 5, 1), (130, 300, 4)]
)
def test_several_tiles_a_core(backend, batch, n, k, layout):
    a = BAND_LAYOUTS[layout](band(n, k, True, (batch,)))
    check(backend, a, torch.randn(batch, n), torch.randn(batch, n), beta=0.5)


@EITHER_LAYOUT
@EITHER_TRIANGLE
@pytest.mark.parametrize(
    ("n", "k"), [(1, 0), (3, 1), (6, 9), (33, 4), (64, 63), (100, 70), (400, 3), (260, 70)]
)
def test_batches_broadcast(backend, n, k, upper, layout):
    for batches in [
        ((67,), (67,), (67,)),
        ((), (21,), ()),
        ((21,), (), (1,)),
        ((), (), (9,)),
        ((5, 1), (3,), (2, 1, 1)),
        ((2, 1, 7), (1, 3, 7), (2, 3, 1)),
        ((0,), (), ()),
    ]:
        a = BAND_LAYOUTS[layout](band(n, k, upper, batches[0]))
        check(backend, a, torch.randn(*batches[1], n), torch.randn(*batches[2], n), alpha=-2.0, upper=upper)


@pytest.mark.parametrize("layout", BAND_LAYOUTS)
@pytest.mark.parametrize(("batch", "n", "k"), [(2, 700, 2), (2, 300, 45), (50, 9, 3)])
def test_layouts(backend, layout, batch, n, k):
    for upper, dtype in ((True, torch.float32), (False, torch.float16)):
        a = BAND_LAYOUTS[layout](band(n, k, upper, (batch,), dtype))
        x, y = (LAYOUTS.get(layout, LAYOUTS["contiguous"])(torch.randn(batch, n).to(dtype)) for _ in "xy")
        check(backend, a, x, y, upper=upper)


@pytest.mark.parametrize("n", [12, 900])
def test_expanded_and_overlapping_operands(backend, n):
    toeplitz = torch.randn(4, 1).expand(4, n)
    signals = torch.randn(n + 57).unfold(0, n, 3)
    check(backend, toeplitz, signals, torch.randn(()).expand(n))
    check(backend, torch.randn(n).expand(4, n), torch.randn(1).expand(n), upper=False)
    check(backend, torch.randn(n + 3).unfold(0, n, 1), signals)


@EITHER_LAYOUT
@pytest.mark.parametrize(("batch", "n", "k"), [(1, 1300, 5), (1, 300, 70), (30, 7, 2)])
def test_dtypes_promote(backend, batch, n, k, layout):
    dtypes = supported(backend, FLOATS)
    for first, second in itertools.product(dtypes, repeat=2):
        a = BAND_LAYOUTS[layout](band(n, k, True, (batch,), first))
        check(backend, a, torch.randn(batch, n).to(second), torch.randn(n).to(first), alpha=0.3)
    check(backend, band(n, k, True, (), torch.float16), torch.randn(n).half(), torch.randn(n))


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16], ids=str)
def test_narrow_dtypes_are_summed_in_float32(backend, dtype):
    a, x = torch.full((301, 700), 300.0, dtype=dtype), torch.full((700,), 300.0, dtype=dtype)
    check(backend, a, x, alpha=2.0**-14)


@pytest.mark.long
@EITHER_LAYOUT
def test_the_bound_holds_for_a_very_wide_band(backend, layout):
    check(backend, BAND_LAYOUTS[layout](band(6000, 5999, True)), torch.randn(6000))


@pytest.mark.parametrize(("batch", "n"), [(1, 3), (40, 3), (2, 1000)])
def test_a_zero_factor_ignores_its_operands(backend, batch, n):
    a, x, y = band(n, 2, True, (batch,)), torch.randn(batch, n), torch.randn(batch, n)
    nan = torch.full((batch, n), math.nan)
    check(backend, a, x, nan, beta=0.0)
    check(backend, a, x, nan.expand(2, batch, n), beta=0.0)
    check(backend, a * math.inf, nan, y, alpha=0.0, beta=1.5)
    check(backend, a * math.inf, nan, nan, alpha=0.0, beta=0.0)
    check(backend, a * math.inf, nan, alpha=0.0)


@EITHER_LAYOUT
@EITHER_TRIANGLE
@pytest.mark.parametrize(("batch", "n", "k"), [(20, 4, 2), (3, 700, 3), (3, 400, 70)])
def test_inf_and_nan_reach_only_the_rows_that_use_them(backend, batch, n, k, upper, layout):
    a, x = band(n, k, upper, (batch,)), torch.randn(batch, n)
    x[1, 0], x[1, -1], a[2, 1, n // 2] = math.inf, -math.inf, math.nan
    check(backend, BAND_LAYOUTS[layout](a), x, upper=upper)
    a, x = band(n, k, upper, (batch,)), torch.randn(batch, n)
    a[1, k if upper else 0, [0, -1]] = math.inf
    a[2, 1, [k, n - k - 1]] = -math.inf
    check(backend, BAND_LAYOUTS[layout](a), x, upper=upper)


@pytest.mark.parametrize("repeats", [1, 64, 1000])
def test_nan_in_the_corner_and_in_an_unused_y(backend, repeats):
    a = torch.tensor([[math.nan, 1, 2], [4, 5, 6]]).repeat(repeats, 1, 1)
    x, y = torch.tensor([1.0, 2, 3]).repeat(repeats, 1), torch.full((repeats, 3), math.nan)
    assert backend.run(ssbmv, a, x, y, beta=0.0).tolist() == [[6, 17, 22]] * repeats


def test_no_rows(backend):
    check(backend, torch.empty(3, 0), torch.empty(2, 0))


@given(
    data=st.data(),
    n=st.integers(1, 40) | st.integers(1, 1500),
    k=st.integers(0, 10) | st.integers(0, 80),
    batch=st.sampled_from([(), (1,), (3,), (19,), (2, 5)]),
    options=st.fixed_dictionaries(
        {
            "alpha": st.sampled_from([1.0, -0.5, 0.0]),
            "beta": st.sampled_from([1.0, 2.0, 0.0]),
            "upper": st.booleans(),
        }
    ),
)
def test_any_operands(backend, data, n, k, batch, options):
    """On small integers, whose sums are exact in any order."""
    generator = torch.Generator().manual_seed(n)
    dtypes = st.sampled_from(supported(backend, FLOATS))
    dtypes = data.draw(st.just(dtypes) | dtypes.map(st.just))

    def operand(shape, layouts):
        stored = [data.draw(st.sampled_from([size, 1])) for size in batch]
        values = torch.randint(-4, 5, (*stored, *shape), generator=generator).to(data.draw(dtypes))
        special = data.draw(st.sampled_from([1.0, 1.0, math.inf, math.nan]))
        values.view(-1)[data.draw(st.integers(0, values.numel() - 1))] = special
        return layouts[data.draw(st.sampled_from(list(layouts)))](values)

    a, x = operand((k + 1, n), BAND_LAYOUTS), operand((n,), LAYOUTS)
    y = operand((n,), LAYOUTS) if data.draw(st.booleans()) else None
    result, expected = backend.run(ssbmv, a, x, y, **options), oracle.ssbmv(a, x, y, **options)
    torch.testing.assert_close(result, expected.to(result.dtype), rtol=0, atol=0, equal_nan=True)
