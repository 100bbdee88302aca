"""PyTorch's own samples and error inputs for the complex operators that a block takes on an NPU."""

import functools
import itertools
import re

import pytest
import torch
import torch_npu  # noqa: F401
from torch.utils._pytree import tree_leaves, tree_map

import torch_ascend_ops as ops
from tests.acceleration.differential import observe
from tests.conftest import Backend
from torch_ascend_ops._torch.schemas import base_name
from torch_ascend_ops.ops.elementwise.routes import complex_routes

pytestmark = [
    pytest.mark.npu,
    pytest.mark.skipif(torch.__version__ < "2.9", reason="torch_npu's own derivatives cannot be replaced"),
]

MOVING = """
    cat stack repeat roll flip tril triu where gather __getitem__ index_select index_copy index_fill
    masked_select masked_fill masked_scatter scatter fill zero_ clone contiguous conj_physical eye ones
    ones_like zeros_like full_like constant_pad_nd repeat_interleave fft.fftshift fft.ifftshift
""".split()  # noqa: SIM905
COMPUTING = """
    add sub rsub neg mul div reciprocal abs angle exp sgn sum mean cumsum trace index_add index_put
    scatter_add unfold linalg.vector_norm norm eq ne equal var std isfinite isclose mm bmm mv dot vdot matmul
    addmm baddbmm addbmm addmv addr addcmul addcdiv log log2 log10 sqrt rsqrt pow __rpow__
    nn.functional.linear
""".split()  # noqa: SIM905
# These have no samples of their own for complex tensors. test_real_view.py has them.
WITHOUT_SAMPLES = """
    complex polar copy index index_put_impl unfold_backward reflection_pad1d
   reflection_pad1d_backward nan_to_num normal uniform
    fill_diagonal foreach_add foreach_mul foreach_neg foreach_zero
""".split()  # noqa: SIM905
CASES = [(name, torch.complex64) for name in MOVING + COMPUTING] + [
    (name, torch.complex128) for name in MOVING
]
place = Backend("npu").place


@functools.cache
def opinfos():
    from torch.testing._internal.common_methods_invocations import op_db

    return {info.name: info for info in op_db if info.variant_test_name in ("", "no_rounding_mode")}


def on_device(device, value):
    if isinstance(value, torch.Tensor):
        copy = value.detach().clone() if device == "cpu" else place(value.detach())
        return copy.requires_grad_(value.requires_grad)
    return device if isinstance(value, str | torch.device) and str(value) == "cpu" else value


def outcome(info, function, sample, device, out_like=None):
    """Call on fresh copies. The results include the gradients of all that requires one."""

    def run():
        args, kwargs = tree_map(
            functools.partial(on_device, device), ((sample.input, *sample.args), sample.kwargs)
        )
        if out_like is not None:
            kwargs["out"] = torch.empty(out_like.shape, dtype=out_like.dtype, device=device)
        results = function(*args, **kwargs)
        assert out_like is None or results is kwargs["out"]
        assert function is not info.inplace_variant or results is args[0]
        leaves = [x for x in tree_leaves((args, kwargs)) if torch.is_tensor(x) and x.requires_grad]
        if not (leaves and getattr(results, "requires_grad", False)):
            return [results]
        weights = torch.randn(results.shape, dtype=results.dtype).to(device)
        return results, *torch.autograd.grad(results, leaves, weights, allow_unused=True)

    with ops.accelerate(skip="complex" if device == "cpu" else ()):
        return observe(run)


def assert_agrees(info, function, sample, out_like=None):
    expected, got = (outcome(info, function, sample, device, out_like) for device in ("cpu", "npu"))
    if expected.error or got.error:
        texts = [re.sub("npu:0|npu|cpu", "", str(each.error).partition("\n")[0]) for each in (got, expected)]
        if type(got.error) is not type(expected.error) or texts[0] != texts[1]:
            raise AssertionError(f"{info.name}: PyTorch gave {expected.error!r} for {sample}") from got.error
        return expected
    bound = 0 if info.name in MOVING and len(got.results) == 1 else 1e-4
    for a, b in zip(got.results, expected.results, strict=True):
        if not torch.is_tensor(b):
            assert a == b, (info.name, sample)
            continue
        assert a.device.type == "npu", (info.name, sample)
        scale = (
            max(b.detach().abs().nan_to_num(0, 0).max().item(), 1)
            if bound and b.numel() and b.dtype != torch.bool
            else 0
        )
        torch.testing.assert_close(
            a.detach().cpu(),
            b.detach(),
            rtol=0,
            atol=bound * scale,
            equal_nan=True,
            msg=lambda text: f"{text}\n{info.name}: {sample}",
        )
    return expected


def is_covered(sample, dtype):
    """Arithmetic in double precision is left to torch_npu, and so are these options."""
    given = tree_leaves((sample.input, sample.args, sample.kwargs))
    dtypes = {getattr(x, "dtype", x) for x in given if isinstance(x, torch.Tensor | torch.dtype)}
    doubles = {torch.float64, torch.complex128} - {dtype}
    return not dtypes & doubles and not sample.kwargs.keys() & {"sparse_grad", "reduce", "out"}


def samples(name, dtype, requires_grad):
    info = opinfos()[name]
    given = info.sample_inputs("cpu", dtype, requires_grad=requires_grad and info.supports_autograd)
    return (sample for sample in given if is_covered(sample, dtype))


def test_every_hooked_operator_is_listed():
    listed = {name.replace(".", "_").strip("_") for name in MOVING + COMPUTING + WITHOUT_SAMPLES}
    assert {base_name(route.operator) for route in complex_routes()} <= listed


def test_one_sample_of_every_seventh_case():
    for name, dtype in CASES[::7]:
        *_, sample = itertools.islice(samples(name, dtype, dtype == torch.complex64), 3)
        assert_agrees(opinfos()[name], opinfos()[name].op, sample.noncontiguous())


@pytest.mark.long
@pytest.mark.parametrize("name, dtype", CASES, ids=str)
def test_all_samples_in_all_forms(name, dtype):
    info = opinfos()[name]
    for sample in samples(name, dtype, dtype == torch.complex64):
        assert_agrees(info, info.op, sample.noncontiguous())
    for sample in samples(name, dtype, False):
        expected = assert_agrees(info, info.op, sample)
        if info.inplace_variant and not (name == "addbmm" and sample.broadcasts_input):  # it would resize
            assert_agrees(info, info.inplace_variant, sample)
        if info.supports_out and not expected.error:
            assert_agrees(info, info.op, sample, expected.results[0])


@pytest.mark.long
@pytest.mark.parametrize("name", MOVING + COMPUTING)
def test_error_inputs(name):
    info = opinfos()[name]
    for error in info.error_inputs("cpu") if info.error_inputs_func else ():
        sample = error.sample_input.transform(
            lambda x: x.to(torch.complex64) if torch.is_tensor(x) and x.dtype == torch.float32 else x
        )
        if is_covered(sample, torch.complex64):
            assert_agrees(info, info.op, sample)
