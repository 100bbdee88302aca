"""Gradients and tangents in the inputs' own precision, against PyTorch's operators in float64."""

import torch
from torch.autograd import forward_ad


def as_real(tensor):
    return torch.view_as_real(tensor.resolve_conj()) if tensor.is_complex() else tensor


def in_double(tensor):
    return tensor.to(torch.complex128 if tensor.is_complex() else torch.float64)


def relative_error(got, expected):
    """In the L2 norm. It is NaN, and so fails every comparison, if `got` is not finite."""
    return ((in_double(got) - expected).norm() / expected.norm().clamp_min(1e-300)).item()


def derivatives(function, inputs, tangents, weights):
    """Returns the gradient by each input, and then the tangent of the result."""
    leaves = [x.detach().requires_grad_() for x in inputs]
    result = as_real(function(*leaves))
    gradients = torch.autograd.grad(result, leaves, weights.to(result.dtype))
    with forward_ad.dual_level():
        tangent = forward_ad.unpack_dual(function(*map(forward_ad.make_dual, inputs, tangents))).tangent
    return [*gradients, tangent]


def derivative_errors(backend, function, oracle, inputs, weight=1.0, tangents=None):
    """Returns the relative error of each of `derivatives`, for a gradient of about `weight` in the result.

    By default a tangent is a small random change of each element, so it has its input's scale.
    """
    if tangents is None:
        tangents = [(in_double(x) * torch.rand(x.shape)).to(x.dtype) for x in inputs]
    exact_inputs, exact_tangents = ([in_double(x) for x in each] for each in (inputs, tangents))
    # bfloat16 numbers of moderate size are exact in every dtype.
    weights = (weight * torch.randn(as_real(oracle(*exact_inputs)).shape)).bfloat16().float()
    got = backend.run(derivatives, function, inputs, tangents, weights)
    expected = derivatives(oracle, exact_inputs, exact_tangents, weights)
    return torch.tensor([relative_error(*pair) for pair in zip(got, expected, strict=True)])
