"""What only the native ssbmv has: five kernels, their vector and block boundaries, and threads."""

import math

import pytest
import torch

from tests.ops.band import oracle as oracle
from tests.ops.values import assert_same_bits
from tests.threads import with_threads
from torch_ascend_ops import ssbmv


def spaced(a):
    return a.repeat_interleave(2, dim=-1)[..., ::2]


LAYOUTS = {"diagonals": lambda a: a, "columns": oracle.column_major, "spaced": spaced}
WIDTHS = [*range(13), 15, 16, 17, 24, 25, 31, 32, 33, 48, 49, 63, 64, 65, 127, 128, 129, 200]

pytestmark = pytest.mark.parametrize("upper", [True, False], ids=["upper", "lower"])
each_layout = pytest.mark.parametrize("layout", LAYOUTS.values(), ids=LAYOUTS)


def whole_numbers(tensor):
    """Their sums are exact in any order, so one missing or doubled term shows."""
    return tensor.mul(2).round().clamp(-4, 4)


@pytest.mark.parametrize("dtype", [torch.float16, torch.float32, torch.float64], ids=str)
def test_every_term_is_counted_once(upper, dtype):
    for k in WIDTHS:
        for n in {1, k + 1, k + 2, k + 35, 2 * k + 67, 512, 1100 + k % 3 * 1600, 8257 if k <= 64 else 1}:
            a = whole_numbers(oracle.band(n, k, upper, dtype=dtype))
            x = whole_numbers(torch.randn(n, dtype=dtype))
            expected = oracle.ssbmv(a, x, upper=upper).to(dtype)
            for placed in (*(layout(a) for layout in LAYOUTS.values()), oracle.column_major(a, padding=1)):
                assert torch.equal(ssbmv(placed, x, upper=upper), expected), (n, k, placed.stride())


@pytest.mark.parametrize("k", [1, 2, 3, 7, 13, 21, 50, 130])
@each_layout
def test_an_infinity_stays_within_the_band(layout, upper, k):
    n = 4200
    a, x = oracle.band(n, k, upper), torch.randn(n)
    x[[0, 700, 2111, n - 1]] = math.inf
    a[k // 2, [1400, 3000]] = math.nan
    assert torch.equal(
        ssbmv(layout(a), x, upper=upper).isfinite(), oracle.ssbmv(a, x, upper=upper).isfinite()
    )


@pytest.mark.parametrize(
    ("batch", "n", "k"),
    [
        ((), 70_001, 2),
        ((), 20_011, 6),
        ((), 9001, 13),
        ((), 9001, 21),
        ((), 9002, 61),
        ((), 2003, 300),
        ((3,), 1500, 131),
        ((1500,), 37, 9),
    ],
    ids=str,
)
@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float32], ids=str)
@each_layout
def test_threads_do_not_change_a_bit(layout, upper, batch, n, k, dtype):
    a, x, y = layout(oracle.band(n, k, upper, batch, dtype)), torch.randn(2 * n)[::2], torch.randn(n)
    options = {"alpha": 0.7, "beta": -0.9, "upper": upper}
    alone = with_threads(1, ssbmv, a, x, y, **options)
    assert oracle.relative_error(alone, oracle.ssbmv(a, x, y, **options)) <= oracle.BOUNDS[torch.float32]
    for threads in (2, 3, 7):
        assert_same_bits(with_threads(threads, ssbmv, a, x, y, **options), alone)


@pytest.mark.long
@each_layout
def test_more_than_2_to_the_31_elements(layout, upper):
    n, k = 2 ** (23 if layout is spaced else 24) + 3, 130
    rows = torch.arange(k + 1, dtype=torch.float16)[:, None] % 3
    order = {LAYOUTS["diagonals"]: (n, 1), LAYOUTS["columns"]: (1, k + 1), spaced: (2 * n, 2)}[layout]
    a = torch.empty_strided((k + 1, n), order, dtype=torch.float16).copy_(rows)
    assert a.untyped_storage().nbytes() > 2**31 * a.itemsize
    x = whole_numbers(torch.randn(n))
    result = ssbmv(a, x, upper=upper)
    for start in (0, n // 2, n - 3000):
        # Every column is the same, so a window is a problem of its own, save for the k rows at a cut.
        window = slice(start, start + 3000)
        kept = slice(k if start else 0, None if start == n - 3000 else -k)
        assert torch.equal(
            result[window][kept], oracle.ssbmv(a[:, window], x[window], upper=upper)[kept].float()
        )
