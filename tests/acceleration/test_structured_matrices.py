"""QR and least squares of structured and special input give what plain PyTorch gives."""

import math

import pytest
import torch

import torch_ascend_ops as ours
from tests.ops.qr.structured import DEPENDENT, INDEPENDENT, indicators

from .differential import OURS, assert_same, compare, observe, table, taken

SHAPES = [(8, 8), (12, 5), (24, 24), (100, 8), (1000, 20)]


@pytest.mark.parametrize("dtype", [torch.float32, torch.float64])
@pytest.mark.parametrize("kind", INDEPENDENT)
def test_native_qr_has_lapacks_signs(kind, dtype):
    for shape in 3 * SHAPES:
        a = INDEPENDENT[kind](*shape).to(dtype)
        compare(lambda a=a: torch.linalg.qr(a), 1e-3)


@pytest.mark.parametrize("name, rows", [("native", 20000), ("simulator", 1000)])
def test_a_pivot_that_is_exactly_zero_in_lapack(name, rows):
    for _ in range(12):
        a = indicators(rows, 20)
        with ours.use_backend(name):
            compare(lambda a=a: torch.linalg.qr(a))


def signs(a):
    return torch.linalg.qr(a, "r").R.diagonal() < 0


@pytest.mark.parametrize("kind", sorted(set(INDEPENDENT) - {"negated indicators", "signed permutation"}))
def test_qr_has_lapacks_signs_where_rounding_does_not_decide_them(backend, kind):
    """The two kinds that are left out have pivots of -0, on which the builds of LAPACK differ."""
    checked = 0
    for shape in SHAPES:
        a = INDEPENDENT[kind](*shape)
        expected = signs(a)
        if all(torch.equal(signs(a * (1 + 1e-5 * torch.randn(shape))), expected) for _ in range(8)):
            with ours.accelerate():
                assert torch.equal(backend.run(signs, a), expected), shape
            checked += 1
    assert checked >= 3


def test_only_the_unsure_entries_of_a_batch_go_to_lapack():
    a = torch.stack([torch.randn(1000, 20), *[-indicators(1000, 20) for _ in range(3)]])
    assert taken(compare(lambda: torch.linalg.qr(a))) == {"torch.linalg.qr": 1}
    ((_, where),) = table(compare(lambda: torch.linalg.qr(a[1:])))
    assert "only LAPACK can tell" in where


def test_low_rank_and_sparse_triangles_are_taken():
    for a in (torch.randn(500, 3) @ torch.randn(3, 40), torch.eye(50, 40), torch.randn(40, 40).triu()):
        with ours.accelerate() as calls:
            torch.linalg.qr(a)
        assert table(calls) == {("torch.linalg.qr", OURS): 1}


def test_half_types_get_lapacks_signs():
    a = -indicators(1000, 20)
    with ours.accelerate():
        r = torch.linalg.qr(a.bfloat16()).R
    torch.testing.assert_close(r, torch.linalg.qr(a).R.bfloat16())


@pytest.mark.parametrize("value", [math.nan, math.inf])
@pytest.mark.parametrize("shape, column", [((100, 8), 7), ((100, 8), 2), ((900, 40), 30), ((6, 9), 7)])
def test_a_special_value_does_not_spoil_earlier_columns_of_a_qr(backend, value, shape, column):
    a = torch.randn(2, *shape)
    clean = torch.linalg.qr(a)
    a[1, 4, column] = value
    with ours.accelerate():
        q, r = backend.run(torch.linalg.qr, a)
    for got, expected in zip((q, r), clean, strict=True):
        torch.testing.assert_close(got[0], expected[0], rtol=0, atol=1e-4)
        torch.testing.assert_close(got[1, :, :column], expected[1, :, :column], rtol=0, atol=1e-4)
    assert not r[1, 0, column].isfinite() and not r.tril(-1).any()
    assert not q[1, :, column:].isfinite().all(0).any()


@pytest.fixture(params=["native", "simulator"])
def on_the_cpu(request):
    with ours.use_backend(request.param):
        yield


@pytest.mark.parametrize("kind", [*INDEPENDENT, *DEPENDENT])
def test_lstsq(on_the_cpu, kind):
    a, b = (INDEPENDENT | DEPENDENT)[kind](600, 12), torch.randn(600, 2)
    compare(lambda: torch.linalg.lstsq(a, b, 1e-2 if kind in DEPENDENT else None, driver="gelsd"), 1e-4)


@pytest.mark.parametrize("driver", [None, "gels", "gelsd"])
@pytest.mark.parametrize("value", [math.nan, math.inf])
@pytest.mark.parametrize("spoilt", [0, 1])
@pytest.mark.parametrize("sides", [2, 60])
def test_lstsq_with_a_special_value(on_the_cpu, driver, value, spoilt, sides):
    given = torch.randn(2, 50, 3), torch.randn(2, 50, sides)
    given[spoilt][0, 7, 1] = value
    expected = observe(lambda: torch.linalg.lstsq(*given, driver=driver).solution[1])
    with ours.accelerate():
        assert_same(observe(lambda: torch.linalg.lstsq(*given, driver=driver).solution[1]), expected)


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
@pytest.mark.parametrize("scale", [1e37, 1e25, 1e-25, 1e-38])
@pytest.mark.parametrize("sides", [1, 60])
def test_lstsq_at_the_ends_of_the_range(on_the_cpu, dtype, scale, sides):
    a, b = ((torch.randn(20000, columns) * scale).to(dtype) for columns in (8, sides))
    with ours.accelerate():
        x = torch.linalg.lstsq(a, b).solution
    expected = torch.linalg.lstsq(a.double(), b.double()).solution
    assert (x - expected).norm() <= max(1e-5, torch.finfo(dtype).eps) * expected.norm()


@pytest.mark.parametrize("mode", ["reduced", "r"])
@pytest.mark.parametrize("shape", [(20, 12), (12, 20)], ids=str)
@pytest.mark.parametrize("unsure", [1, 2])
def test_only_the_unsure_matrices_of_a_batch_go_to_lapack(mode, shape, unsure):
    a = torch.randn(2, 3, *shape)
    a[1, :unsure, 0, 0] = -0.0
    a.requires_grad_()
    with torch.no_grad():
        assert taken(compare(lambda: torch.linalg.qr(a, mode)))
        into = tuple(torch.linalg.qr(a, mode))
        assert taken(compare(lambda: [x.clone() for x in torch.linalg.qr(a, mode, out=into)]))


@pytest.mark.parametrize("shape", [(1, 2000), (3, 600), (40, 40), (200, 3, 3), (300, 1, 4)], ids=str)
@pytest.mark.parametrize("place", [0, -1])
def test_a_triangle_with_minus_zero_on_its_diagonal_has_lapacks_signs(shape, place):
    a = torch.ones(shape).triu()
    a.diagonal(0, -2, -1)[..., place] = -0.0
    compare(lambda: torch.linalg.qr(a))
