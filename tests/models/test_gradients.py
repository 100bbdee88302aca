import math

import pytest
import torch
from torch.autograd import forward_ad, gradcheck, gradgradcheck
from torch.func import grad, jacfwd, jacrev, jvp

import torch_ascend_ops as ours

from .cases import CASES, assert_near, band_product, qr, real

every_case = pytest.mark.parametrize("case", CASES.values(), ids=CASES.keys())


def leaves(tensors):
    return tuple(tensor.clone().requires_grad_() for tensor in tensors)


@every_case
def test_derivatives_match_finite_differences(case):
    inputs = leaves(case.inputs())
    assert gradcheck(case.function, inputs, check_forward_ad=True, fast_mode=True)
    assert gradgradcheck(case.function, inputs, check_fwd_over_rev=True, fast_mode=True)


def derivatives(function, *inputs):
    """Backward, double backward and forward mode, by torch.autograd."""
    function, inputs = real(function), leaves(inputs)
    first = torch.autograd.grad(function(*inputs).sin().sum(), inputs, create_graph=True)
    second = torch.autograd.grad(sum(g.square().sum() for g in first), inputs)
    with forward_ad.dual_level():
        duals = [forward_ad.make_dual(x.detach(), x.detach().cos()) for x in inputs]
        tangent = forward_ad.unpack_dual(function(*duals)).tangent
    return [g.detach() for g in first], second, tangent


@every_case
def test_derivatives_match_pytorch_on_every_back_end(backend, case):
    actual = backend.run(derivatives, case.function, *case.inputs(torch.float32))
    assert_near(actual, derivatives(case.oracle, *case.inputs()), 1e-4)


@every_case
@pytest.mark.parametrize(
    "outer, inner", [(jacfwd, jacrev), (jacrev, jacfwd), (jacfwd, jacfwd), (jacrev, grad)]
)
def test_torch_func_transforms_nest(case, outer, inner):
    inputs = case.inputs()
    every = tuple(range(len(inputs)))

    def loss(function):
        return lambda *args: real(function)(*args).sin().sum()

    expected = torch.autograd.functional.hessian(loss(case.oracle), inputs)
    assert_near(outer(inner(loss(case.function), every), every)(*inputs), expected, 1e-10)


@every_case
def test_each_argument_alone_by_torch_func(backend, case):
    def transformed(function, index, *inputs):
        def of_one(x):
            return real(function)(*inputs[:index], x, *inputs[index + 1 :])

        x = inputs[index]
        return grad(lambda x: of_one(x).sin().sum())(x), jvp(of_one, (x,), (x.cos(),))[1], jacrev(of_one)(x)

    for index in range(len(case.shapes)):
        actual = backend.run(transformed, case.function, index, *case.inputs(torch.float32))
        assert_near(actual, transformed(case.oracle, index, *case.inputs()))


@every_case
def test_half_inputs_get_half_gradients(case):
    inputs = leaves(case.inputs(torch.float16))
    exact = leaves(x.detach().double() for x in inputs)
    result = real(case.function)(*inputs)
    weights = torch.randn(result.shape).to(result.dtype)
    actual = torch.autograd.grad(result, inputs, weights)
    assert {g.dtype for g in actual} == {torch.float16}
    assert_near(actual, torch.autograd.grad(real(case.oracle)(*exact), exact, weights.double()), 2e-2)


@pytest.mark.parametrize("shape", [(300, 37), (2, 64, 64), (9, 20), (5, 1)])
def test_tsqr_gradient_of_larger_matrices(backend, shape):
    a = torch.randn(shape) + 4 * torch.eye(*shape[-2:])

    def gradient(factor, a):
        return grad(lambda a: real(factor)(a).sin().sum())(a)

    assert_near(backend.run(gradient, ours.tsqr, a), gradient(qr, a.double()), 1e-4)


@pytest.mark.parametrize(
    "function, shapes",
    [
        (ours.tsqr, [(0, 3)]),
        (ours.tsqr, [(8, 0)]),
        (ours.tsqr, [(0, 8, 3)]),
        (ours.rfft, [(0, 8)]),
        (lambda x: ours.rfft(x, 4), [(2, 0)]),
        (lambda x: ours.rfft(x, 4), [(0, 8)]),
        (lambda x: ours.fft(x, 7, 0), [(5, 0)]),
        (ours.irfft, [(0, 5)]),
        (ours.ssbmv, [(2, 4), (0, 4)]),
        (ours.ssbmv, [(2, 0), (0,)]),
        (ours.floor_mod, [(0, 3), (3,)]),
        (ours.complex, [(0, 3), (3,)]),
    ],
)
def test_empty_inputs_get_zero_gradients(function, shapes):
    inputs = leaves(torch.randn(shape) for shape in shapes)
    gradients = torch.autograd.grad(real(function)(*inputs).sum(), inputs)
    assert_near(gradients, tuple(torch.zeros(shape) for shape in shapes), 0)


def test_mode_r_runs_but_has_no_derivative():
    a = torch.randn(6, 3, requires_grad=True)
    r = ours.tsqr(a, mode="r").R
    with pytest.raises(RuntimeError, match="mode='r'"):
        r.sum().backward()
    with pytest.raises(RuntimeError, match="mode='r'"):
        jvp(lambda a: ours.tsqr(a, mode="r").R, (a,), (a,))
    assert torch.is_grad_enabled()


def test_an_error_leaves_the_autograd_modes_alone():
    x = torch.randn(4, requires_grad=True)
    with torch.no_grad():
        with pytest.raises(ValueError, match="norm"):
            ours.rfft(x, norm="both")
        assert not ours.rfft(x).requires_grad
    with pytest.raises(ValueError, match="norm"):
        ours.rfft(x, norm="both")
    assert ours.rfft(x).requires_grad


@pytest.mark.parametrize("upper", [True, False])
def test_unused_corner_gets_zero_and_its_nan_stays_there(backend, upper):
    a, x = torch.randn(4, 6), torch.randn(6)
    unused = grad(lambda a: band_product(a, torch.ones(6), upper=upper).sum())(a) == 0
    assert unused.sum() == 6

    def gradients(product, a, x):
        return grad(lambda a, x: product(a, x, upper=upper).square().sum(), (0, 1))(a, x)

    actual = backend.run(gradients, ours.ssbmv, a.masked_fill(unused, math.nan), x)
    assert_near(actual, gradients(band_product, a.double(), x.double()))
    overflowed = backend.run(gradients, ours.ssbmv, a, torch.full((6,), math.inf))[0]
    assert not overflowed[unused].any()


def test_a_zero_factor_gives_zero_gradients_whatever_the_values():
    a, x, y = leaves(torch.full(shape, math.nan) for shape in [(2, 3), (3,), (3,)])
    ours.ssbmv(a, x, y, alpha=0.0, beta=0.0).backward(torch.full((3,), math.inf))
    assert not any(tensor.grad.any() for tensor in (a, x, y))


def test_a_band_shared_by_a_batch_larger_than_the_scratch():
    a, x = torch.randn(4, 40, dtype=torch.float64), torch.randn(10000, 40, dtype=torch.float64)
    actual, expected = (grad(lambda a, f=f: f(a, x).sin().sum())(a) for f in (ours.ssbmv, band_product))
    assert_near(actual, expected, 1e-12)


def test_divisor_gradient_is_the_exact_quotient(backend):
    # 1 / 0.1f rounds up to 10, but 0.1f fits only 9 times; a - remainder overflows in the last pair.
    a = torch.tensor([1.0, 2.5, -2.5, 7.0, -3e38])
    b = torch.tensor([0.1, math.inf, math.inf, -2.0, 2e38])
    gradient = backend.run(grad(lambda b, a: ours.floor_mod(a, b).sum()), b, a)
    assert gradient.tolist() == [-9, 0, 1, 4, 2]


@pytest.mark.parametrize(
    "a, b, quotient",
    [
        (torch.tensor([1000.0]).half(), torch.tensor(0.1), 1000 * 8192 // 819),  # 0.1 becomes 819 / 8192
        (torch.tensor(2049.0), torch.tensor([1.5]).half(), 1365),  # 2049 becomes 2048
        (2049, torch.tensor(1.5).half(), 1365),
    ],
)
def test_the_quotient_is_that_of_the_rounded_operands(a, b, quotient):
    assert grad(lambda b: ours.floor_mod(a, b).sum())(b).item() == -quotient


def test_a_dividend_past_the_dtypes_range_is_infinite_for_the_gradient_too():
    assert grad(lambda b: ours.floor_mod(1e300, b))(torch.tensor(0.7)).isnan()


@pytest.mark.parametrize("factor", ["alpha", "beta"])
def test_a_learned_factor_is_refused_rather_than_left_without_a_gradient(factor):
    x, factors = torch.ones(3), {"alpha": 1.0, "beta": 1.0, factor: torch.tensor(2.0, requires_grad=True)}
    with pytest.raises(TypeError, match="alpha and beta must be numbers"):
        ours.ssbmv(x[None], x, x, **factors)
    with pytest.raises(TypeError, match="alpha and beta must be numbers"):
        ours.blas.ssbmv("U", 3, 0, factors["alpha"], x, 1, x, 1, factors["beta"], x, 1)


def test_results_and_unneeded_inputs_may_change_in_place():
    x = torch.randn(6, requires_grad=True)
    band, doubled = torch.ones(1, 6), 2 * x
    results = [ours.floor_mod(doubled, 1.0), ours.ssbmv(band, doubled), ours.irfft(ours.rfft(doubled))]
    doubled.zero_()
    sum(result.mul_(3).sum() for result in results).backward()
    assert_near(x.grad, torch.full((6,), 18.0))


def test_blas_call_is_differentiable():
    def call(a, x, y):
        return ours.blas.ssbmv("L", 3, 1, 0.7, a, 2, x, -1, 0.9, y.clone(), 2)

    assert gradcheck(call, leaves(torch.randn(size, dtype=torch.float64) for size in (6, 3, 5)))


def test_autocast_factors_in_float32_and_narrows_nothing(backend):
    def run(a, x):
        with torch.autocast(a.device.type, torch.bfloat16):
            return ours.tsqr(a.bfloat16()).Q, ours.ssbmv(a, x), ours.floor_mod(a, x), ours.irfft(ours.rfft(x))

    results = backend.run(run, torch.randn(9, 4), torch.randn(4))
    assert [result.dtype for result in results] == [torch.float32] * 4
    assert_near(results[0].mT @ results[0], torch.eye(4), 5e-6)


@every_case
def test_autocast_does_not_round_derivatives(case):
    function, inputs = real(case.function), case.inputs(torch.float32)

    def both_modes():
        return grad(lambda *x: function(*x).sin().sum())(*inputs), jvp(function, inputs, inputs)

    expected = both_modes()
    with torch.autocast("cpu", torch.bfloat16):
        assert_near(both_modes(), expected, 0)


@pytest.mark.parametrize("scales", [(1e-21, 1e21), (1e21, 1e-21), (1e-30, 1, 1e30, 1e-30, 1e10)])
def test_tsqr_gradient_with_columns_of_mixed_scales(backend, scales):
    a, weights = torch.randn(2, 50, len(scales))
    scales = torch.tensor(scales)

    def gradient(factor, a, weights):
        return torch.autograd.grad(factor(a.requires_grad_())[0], a, weights)[0]

    expected = gradient(qr, a.double(), weights.double())
    assert_near(backend.run(gradient, ours.tsqr, a * scales, weights) * scales, expected)
