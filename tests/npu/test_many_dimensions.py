"""Tensors at and past the limits of an NPU's built-in operators, against PyTorch's own in float64."""

from functools import partial

import pytest
import torch
import torch_npu  # noqa: F401
from torch.utils._pytree import tree_leaves

import torch_ascend_ops as ops
from tests.models.cases import assert_near, band_product, band_solve, fit, qr, svd
from tests.npu.releases import skip_before_2_9

pytestmark = pytest.mark.npu

BATCH = (2, 1, 3, 1, 2, 2)
SHARED = (2, 1, 1, 1, 1, 2)  # varies along dimensions that are not adjacent


def well_conditioned(function):
    return lambda a: function(a.tanh() + 3 * torch.eye(2, 3).to(a))


def spread_values(function):
    return lambda a: function(a.tanh() / 2 + torch.tensor([[5.0, 0, 0], [0, 2, 0]]).to(a))


def definite(function):
    return lambda a, b: function(a.tanh() + torch.tensor([[0.0], [6.0]]).to(a), b)


def transform(name, shape, *options, is_complex=False):
    def call(function, x):
        """A complex input is made flat, because its real view would have one dimension too many."""
        return function(torch.view_as_complex(x).view(shape) if is_complex else x, *options)

    flat = (torch.Size(shape).numel(), 2)
    ours, theirs = (partial(call, getattr(module, name)) for module in (ops, torch.fft))
    return ours, theirs, [flat if is_complex else shape]


def fft_by_parts(x):
    """PyTorch's CPU transforms take at most seven dimensions at once."""
    return torch.fft.fftn(torch.fft.rfft(x), dim=tuple(range(x.dim() - 1)))


CASES = {
    "tsqr of 7": (ops.tsqr, qr, [(*BATCH[1:], 4, 2)]),
    "tsqr of 8": (well_conditioned(ops.tsqr), well_conditioned(qr), [(*BATCH, 2, 3)]),
    "svd": (spread_values(ops.svd), spread_values(svd), [(*BATCH, 2, 3)]),
    "lstsq": (ops.lstsq, fit, [(*SHARED, 6, 2), (*BATCH[2:], 6, 2)]),
    "lstsq of one matrix": (ops.lstsq, fit, [(6, 2), (*BATCH, 6, 1)]),
    "ssbmv": (ops.ssbmv, band_product, [(*SHARED, 2, 3), (2, *BATCH, 3), (2, 1, 3)]),
    "solveh_banded": (definite(ops.solveh_banded), definite(band_solve), [(*SHARED, 2, 3), (2, *BATCH, 3)]),
    "floor_mod": (ops.floor_mod, torch.remainder, [(2, *BATCH, 3), (*SHARED, 1)]),
    "floor_mod by a number": (lambda a: ops.floor_mod(a, 0.75), lambda a: a % 0.75, [(2, 2, *BATCH, 3)]),
    "complex": (ops.complex, torch.complex, [(2, *BATCH, 3), (*SHARED, 3)]),
    "rfft": transform("rfft", (2, *BATCH, 4)),
    "rfft of 9": transform("rfft", (2, 2, *BATCH, 3), 5, 4, "ortho"),
    "irfft": transform("irfft", (2, *BATCH, 3), 7, is_complex=True),
    "fft": transform("fft", (2, *BATCH, 3), 2, 3, is_complex=True),
    "ifftn of real": transform("ifftn", (2, *BATCH, 3), (4, 2), (3, 0), "forward"),
    "irfftn": transform("irfftn", (2, *BATCH, 3), (3, 4), (0, 3), "ortho", is_complex=True),
    "rfftn of all": (ops.rfftn, fft_by_parts, [(2, *BATCH, 4)]),
}


def flat(results):
    pieces = [result.reshape(-1) for result in tree_leaves(results)]
    return torch.cat(
        [torch.view_as_real(z.resolve_conj()).flatten() if z.is_complex() else z for z in pieces]
    )


def with_derivatives(function, shapes, place):
    """Return the result, its tangent, and its first and second gradients. The leaves are flat."""
    torch.manual_seed(0)
    leaves = tuple(place(torch.randn(shape).flatten()).requires_grad_() for shape in shapes)

    def run(*leaves):
        return flat(function(*map(torch.Tensor.view, leaves, shapes)))

    with torch.no_grad():
        plain = run(*leaves)
    result, directions = run(*leaves), tuple(leaf.detach().sin() for leaf in leaves)
    gradients = torch.autograd.grad(result, leaves, result * result, create_graph=True)
    second = torch.autograd.grad(gradients, leaves, directions)
    return plain, result, torch.func.jvp(run, leaves, directions)[1], gradients, second


@pytest.mark.parametrize("name", CASES)
@pytest.mark.sampled
def test_results_and_derivatives(name):
    function, oracle, shapes = CASES[name]
    got = with_derivatives(function, shapes, torch.Tensor.npu)
    assert_near(got, with_derivatives(oracle, shapes, torch.Tensor.double), 1e-4)


@pytest.mark.parametrize("function", [torch.linalg.qr, torch.fft.rfft], ids=["qr", "rfft"])
def test_gradients_of_pytorchs_own_calls_in_a_block(function, request):
    skip_before_2_9(request.node.callspec.id == "qr")

    def gradient(x):
        result = flat(function(x.requires_grad_()))
        return torch.autograd.grad(result, x, result * result)

    x = torch.randn(*BATCH, 6, 2)
    with ops.accelerate():
        got = gradient(x.npu())
    assert_near(got, gradient(x.double()), 1e-4)


def test_shapes_are_kept_and_errors_name_them():
    a = torch.randn(*BATCH, 4, 2).npu().requires_grad_()
    assert [factor.shape for factor in ops.tsqr(a, mode="r")] == [(0,), (*BATCH, 2, 2)]
    assert [factor.shape for factor in ops.tsqr(a[:0])] == [(0, *BATCH[1:], 4, 2), (0, *BATCH[1:], 2, 2)]
    with pytest.raises(ValueError, match=r"got \(2, 1, 3, 1, 2, 2, 2, 4\)"):
        ops.lstsq(a, a.mT)


def test_a_fit_of_many_right_hand_sides_with_no_gradient():
    a, b = torch.randn(*BATCH, 6, 2), torch.randn(6, 48)
    assert_near(ops.lstsq(a.npu(), b.npu()), fit(a.double(), b.double()), 1e-4)


def test_the_copies_around_a_kernel():
    z = torch.randn(2, *BATCH, 4, dtype=torch.complex64).to(torch.complex32)
    for view in (lambda x: x, lambda x: x.transpose(0, 3)[..., ::2]):
        assert_near(ops.fft(view(z.npu())), torch.fft.fft(view(z).to(torch.complex128)))
    assert not ops.rfft(torch.empty(2, *BATCH, 0, device="npu"), 4).cpu().any()
