import math
from pathlib import Path

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

import torch_ascend_ops as ops

ON_CPU = pytest.mark.parametrize("name", ["native", "reference"])
# NIST's certified coefficients of x^0 to x^10.
FILIP = [-1467.48961422980, -2772.17959193342, -2316.37108160893, -1127.97394098372, -354.478233703349]
FILIP += [-75.1242017393757, -10.8753180355343, -1.06221498588947, -0.670191154593408e-1]
FILIP += [-0.246781078275479e-2, -0.402962525080404e-4]


def oracle(a, b, ridge=0.0):
    """By NumPy's SVD in float64."""
    a, b = a.double().numpy(force=True), b.double().numpy(force=True)
    u, s, vh = np.linalg.svd(a, full_matrices=False)
    x = vh.swapaxes(-1, -2) @ ((s / (s * s + ridge))[..., None] * (u.swapaxes(-1, -2) @ b))
    return torch.from_numpy(x), torch.from_numpy(((a @ x - b) ** 2).sum(-2))


def check(backend, a, b, ridge=0.0, bound=1e-5):
    got = backend.run(ops.lstsq, a, b, ridge=ridge)
    for actual, expected in zip(got, oracle(a, b, ridge), strict=True):
        assert actual.dtype == torch.promote_types(a.dtype, b.dtype) and actual.is_contiguous()
        torch.testing.assert_close(actual.double(), expected, rtol=bound, atol=bound)


@pytest.mark.parametrize("ridge", [0.0, 2.5])
@pytest.mark.parametrize(
    "of_a, of_b",
    [
        ((1, 1), (1, 1)),
        ((5000, 16), (5000, 1)),
        ((3, 700, 19), (3, 700, 15)),
        ((300, 12, 4), (300, 12, 1)),
        ((2, 1, 20, 3), (37, 20, 2)),
        ((9, 2), (9, 8)),
        ((2, 40, 3), (40, 211)),
        ((300, 70), (300, 130)),
        ((2, 5, 0), (5, 3)),
        ((5, 2), (5, 0)),
        ((0, 5, 2), (5, 1)),
    ],
    ids=str,
)
def test_shapes(backend, of_a, of_b, ridge):
    check(backend, torch.randn(of_a), torch.randn(of_b), ridge)


@pytest.mark.parametrize("rows, unknowns", [(0, 3), (3, 8), (40, 41), (5, 3000)])
def test_fewer_rows_than_columns_with_a_ridge(backend, rows, unknowns):
    check(backend, torch.randn(2, rows, unknowns), torch.randn(rows, 2), 0.5)


LAYOUTS = [
    lambda x: x,
    lambda x: x.mT.contiguous().mT,
    lambda x: torch.stack((x, x), -1)[..., 1],
    lambda x: x.movedim(0, -1).contiguous().movedim(-1, 0),
    lambda x: x[:1].expand(x.shape),
    lambda x: torch._neg_view(x),
]


@given(
    st.integers(1, 70),
    st.integers(1, 18),
    st.integers(1, 5),
    st.integers(8, 200),
    *2 * [st.sampled_from(LAYOUTS)],
)
def test_layouts(backend, batch, unknowns, sides, spare_rows, of_a, of_b):
    a, b = (torch.randn(batch, 2 * unknowns + spare_rows, columns) for columns in (unknowns, sides))
    check(backend, of_a(a), of_b(b))


@pytest.mark.parametrize(
    "of_a, of_b, bound",
    [
        (torch.half, torch.half, 1e-3),
        (torch.bfloat16, torch.bfloat16, 8e-3),
        (torch.bfloat16, torch.float32, 1e-5),
        (torch.float32, torch.float64, 1e-13),
        (torch.float64, torch.half, 1e-13),
    ],
)
@pytest.mark.parametrize("batch, rows", [(2, 500), (40, 12)])
def test_dtypes(backend, of_a, of_b, bound, batch, rows):
    a, b = torch.randn(batch, rows, 5).to(of_a), torch.randn(rows, 2).to(of_b)
    if backend.is_ascend and torch.float64 in (of_a, of_b):
        with pytest.raises(TypeError, match="no float64 unit"):
            ops.lstsq(*map(backend.place, (a, b)))
    else:
        check(backend, a, b, bound=bound)


def test_an_expanded_input_past_the_limit_is_refused(backend):
    endless = backend.place(torch.ones(1)).expand(1 << 60, 1)
    with pytest.raises(ValueError, match="a and b may have at most"):
        ops.lstsq(endless, endless)


def test_a_line_through_many_points(backend):
    t = torch.linspace(100, 101, 200_000)[:, None]
    x = backend.run(ops.lstsq, torch.cat((t, torch.ones_like(t)), 1), 3 * t + 2).solution
    assert (x[:, 0] - torch.tensor([3, 2])).abs().max() < 0.2


def test_residuals_are_always_given(backend):
    x, residuals = backend.run(ops.lstsq, torch.ones(3, 1), torch.tensor([[1.0], [2], [6]]))
    assert (x.item(), residuals.item()) == (pytest.approx(3), pytest.approx(14))


@pytest.mark.parametrize("value", [math.nan, math.inf])
@pytest.mark.parametrize("spoilt", ["a", "b"])
@pytest.mark.parametrize("batch, rows, sides", [(2, 300, 2), (40, 9, 3), (2, 3, 2), (2, 9, 100)])
def test_a_special_value_fills_its_entry_and_no_other(backend, value, spoilt, batch, rows, sides):
    given = {"a": torch.randn(batch, rows, 3) + 4 * torch.eye(rows, 3), "b": torch.randn(batch, rows, sides)}
    expected = oracle(given["a"][1:], given["b"][1:])
    given[spoilt][0, -1, -1] = value
    for actual, others in zip(backend.run(ops.lstsq, *given.values()), expected, strict=True):
        assert actual[0].isnan().all()
        torch.testing.assert_close(actual[1:].double(), others, rtol=1e-5, atol=1e-5)


@pytest.mark.parametrize("rows", [6, 100_000])
def test_dependent_columns_need_a_ridge(backend, rows):
    a, b = torch.randn(3, rows, 3), torch.randn(3, rows, 1)
    a[0, :, 2], a[1, :, 1] = a[0, :, 0], 0
    x, residuals = backend.run(ops.lstsq, a, b)
    assert x[:2].isnan().all() and residuals[:2].isnan().all() and x[2].isfinite().all()
    check(backend, a, b, ridge=0.1 * rows)
    x = backend.run(ops.lstsq, a, b, ridge=0.1 * rows).solution
    assert x[0, 0].item() == pytest.approx(x[0, 2].item(), abs=1e-6)


def test_columns_of_mixed_scales(backend):
    a, b, scales = torch.randn(400, 4), torch.randn(400, 2), 2.0 ** torch.tensor([-80, 0, 90, -30])
    x, residuals = backend.run(ops.lstsq, a * scales, b)
    torch.testing.assert_close([x * scales[:, None], residuals], [each.float() for each in oracle(a, b)])


@pytest.mark.parametrize("condition", [1e2, 1e4, 1e5])
@pytest.mark.parametrize("rows, unknowns", [(30, 30), (50, 7), (3000, 40)])
def test_lapacks_residual_ratios(backend, condition, rows, unknowns):
    """Those of its tester for xGELS, which passes below 30."""
    u, v = (np.linalg.qr(torch.randn(size, unknowns).double().numpy())[0] for size in (rows, unknowns))
    a = torch.from_numpy(u * np.geomspace(1, 1 / condition, unknowns) @ v.T).float()
    b = torch.cat((a @ torch.randn(unknowns, 1), torch.randn(rows, 1)), 1)
    a, b, x = (each.double().numpy() for each in (a, b, backend.run(ops.lstsq, a, b).solution))
    misfit, norm = b - a @ x, np.linalg.norm(a, 1)
    assert abs(misfit[:, 0]).sum() / (norm * abs(x[:, 0]).sum() * 2**-24) < 30
    assert (
        abs(a.T @ misfit[:, 1]).sum() / (norm * (abs(b[:, 1]).sum() + norm * abs(x[:, 1]).sum()) * 2**-24)
        < 30
    )


@ON_CPU
def test_nists_filip_to_seven_digits(name):
    y, x = torch.from_numpy(np.loadtxt(Path(__file__).with_name("filip.csv"), delimiter=",")).split(1, 1)
    with ops.use_backend(name):
        solution, residuals = ops.lstsq(x ** torch.arange(11), y)
    np.testing.assert_allclose([*solution[:, 0], *residuals], [*FILIP, 0.795851382172941e-3], rtol=1e-7)


@ON_CPU
@pytest.mark.parametrize("growth, digits", [(1, 8), (0.1, 12)])
def test_nists_wampler_polynomials(name, growth, digits):
    powers, coefficients = np.arange(21.0)[:, None] ** np.arange(6), growth ** np.arange(6.0)[:, None]
    with ops.use_backend(name):
        solution = ops.lstsq(torch.from_numpy(powers), torch.from_numpy(powers @ coefficients)).solution
    np.testing.assert_allclose(solution, coefficients, rtol=10.0**-digits)


def test_native_bits_do_not_depend_on_threads():
    for shape in [(50_000, 17), (3000, 12, 4), (600, 150)]:
        a, b = torch.randn(shape), torch.randn(*shape[:-1], 2)
        results = [torch.set_num_threads(threads) or ops.lstsq(a, b) for threads in (1, 3)]
        torch.testing.assert_close(*results, rtol=0, atol=0)
