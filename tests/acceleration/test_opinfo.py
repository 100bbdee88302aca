"""PyTorch's own samples and error inputs for every covered function, with and without the block."""

import pytest
import torch
from torch.utils._pytree import tree_leaves, tree_map_only

import torch_ascend_ops as ours
from tests.sampling import some

from .differential import OURS, assert_same, compare, observe, table, taken

SINGLE, DOUBLE = [torch.float32, torch.complex64], [torch.float64, torch.complex128]
TRANSFORMS = {
    "fft": [*SINGLE, torch.complex128],
    "ifft": [*SINGLE, torch.int32],
    "rfft": [torch.float32, torch.float64, torch.int16, torch.bool],
    "irfft": [*SINGLE, torch.complex128, torch.int32],
    "hfft": SINGLE,
    "ihfft": [torch.float32],
}
DTYPES = {
    "linalg.qr": [torch.float32, torch.float64],
    **{f"fft.{name}{suffix}": dtypes for name, dtypes in TRANSFORMS.items() for suffix in ("", "2", "n")},
    "stft": SINGLE + DOUBLE,
    "istft": [torch.complex64, torch.complex128],
    "remainder": [torch.float32, torch.float64, torch.bfloat16, torch.uint8, torch.int64],
    "complex": [torch.float16, torch.float32, torch.float64],
}


def opinfo(name):
    from torch.testing._internal.common_methods_invocations import op_db

    return next(info for info in op_db if info.name == name and not info.variant_test_name)


def inputs_of(info, dtype, requires_grad=False):
    """`info.sample_inputs` would spend most of a test's time on inspecting the stack."""
    return info.sample_inputs_func(info, "cpu", dtype, requires_grad)


def program(function, sample):
    """The call on fresh copies, with the gradients of all that requires one."""

    def run():
        args, kwargs = (sample.input, *sample.args), sample.kwargs
        results = function(*args, **kwargs)
        leaves = [t for t in tree_leaves((args, kwargs)) if torch.is_tensor(t) and t.requires_grad]
        outputs = [t for t in tree_leaves(results) if t.requires_grad]
        if not outputs:
            return results
        weights = [torch.randn(t.shape).to(t.dtype) for t in outputs]
        return results, torch.autograd.grad(outputs, leaves, weights, allow_unused=True)

    return run


def samples(name, dtype):
    info = opinfo(name)
    for requires_grad in {False, dtype in SINGLE + DOUBLE}:
        for sample in inputs_of(info, dtype, requires_grad):
            yield from (sample, sample.noncontiguous())


@pytest.mark.parametrize("name, dtype", [(name, dtype) for name in DTYPES for dtype in DTYPES[name]], ids=str)
@pytest.mark.parametrize("computed_on", ["native", "simulator"])
def test_samples(computed_on, name, dtype):
    if dtype == torch.bfloat16 and torch.__version__ < "2.13":
        pytest.skip("a sample's quotient overflows, where PyTorch's remainder is NaN and ours is exact")
    for sample in some(samples(name, dtype), (computed_on, name, dtype)):
        with ours.use_backend(computed_on):
            calls = compare(program(opinfo(name).op, sample), 1e-12 if dtype in DOUBLE else 1e-4)
        places = [where for (function, where) in table(calls) if function == f"torch.{name}"]
        if computed_on == "simulator" and dtype in DOUBLE:
            assert places and OURS not in places
        else:
            assert places == [OURS] and {where for _, where in table(calls)} == {OURS}, sample


def test_the_reversed_remainder():
    with ours.simulate() as profile:
        for sample in samples("__rmod__", torch.float32):
            compare(program(opinfo("__rmod__").op, sample), 1e-4)
    assert profile.launches


@pytest.mark.parametrize("name", [name for name in DTYPES if name not in ("stft", "istft")])
@pytest.mark.parametrize("form", ["fitting", "scattered", "empty", "misshapen", "other dtype"])
def test_outputs_that_are_given(name, form):
    from torch.testing._internal.opinfo.core import noncontiguous_like

    make = {
        "fitting": lambda t: t.new_zeros(t.shape),
        "scattered": lambda t: noncontiguous_like(t.new_zeros(t.shape)),
        "empty": lambda t: t.new_empty(0),
        "misshapen": lambda t: t.new_zeros(2, 1, 3),
        "other dtype": lambda t: torch.zeros(
            t.shape, dtype=torch.cdouble if t.is_complex() else torch.double
        ),
    }[form]
    function = opinfo(name).op
    for sample in some(inputs_of(opinfo(name), torch.float32), (name, form)):
        shaped = function(sample.input, *sample.args, **sample.kwargs)

        def run(sample=sample, shaped=shaped):
            out = tree_map_only(torch.Tensor, make, shaped)
            result = function(sample.input, *sample.args, **sample.kwargs, out=out)
            return out, [(a is b, b._version) for a, b in zip(*map(tree_leaves, (result, out)), strict=True)]

        expected = observe(run)
        with ours.simulate(), ours.accelerate() as calls:
            got = observe(run)
        assert_same(got, expected, 1e-4)
        if form not in ("fitting", "scattered", "empty"):
            continue
        if name.startswith("fft"):  # counted as the one or two transforms that PyTorch makes it of
            assert sum(taken(calls).values()) in ((1, 2) if "hfft" in name else (1,))
        else:
            assert taken(calls) == {f"torch.{name}": 1}


@pytest.mark.parametrize("name", [name for name in DTYPES if name not in ("stft", "istft", "linalg.qr")])
def test_error_inputs(name):
    bad = [error.sample_input for error in opinfo(name).error_inputs("cpu")]
    assert bad
    for sample in bad:
        compare(program(opinfo(name).op, sample), fails=True)


def integers():
    return torch.arange(1, 5)


@pytest.mark.parametrize(
    "call",
    [
        lambda: integers() % 0,
        lambda: integers() % (integers() - 1),
        lambda: 5 % (integers() - 1),
        lambda: integers().to(torch.int8) % torch.tensor(256),
        lambda: integers() % 1j,
        lambda: integers().bool() % True,
        lambda: integers().remainder_(0.5),
        lambda: integers().remainder_(integers().expand(2, 4)),
        lambda: integers().expand(2, 4).remainder_(3),
        lambda: integers().bool().remainder_(2),
        lambda: (x := integers())[1:].remainder_(x[:-1]),
        lambda: torch.ones(3, requires_grad=True).remainder_(2),
        lambda: torch.ones(3) % torch.ones(2),
        lambda: torch.ones(3).to_sparse() % 2,
        lambda: torch.complex(integers(), integers()),
        lambda: torch.complex(torch.ones(1), torch.ones(1).double()),
        lambda: torch.fft.rfft(integers(), n=0),
        lambda: torch.fft.rfft(integers(), norm="unit"),
        lambda: torch.linalg.qr(torch.ones(3)),
        lambda: torch.linalg.qr(integers()[None]),
        lambda: torch.linalg.qr(torch.ones(3, 2), "thin"),
        lambda: torch.linalg.qr(torch.ones(3, 2, requires_grad=True), "r").R.sum().backward(),
        lambda: torch.stft(torch.ones(20), 8, window=torch.ones(8)),
        lambda: torch.stft(torch.ones(20), 8, window=torch.ones(7), return_complex=True),
        lambda: torch.stft(torch.ones(3), 8, window=torch.ones(8), return_complex=True),
        lambda: torch.stft(integers(), 2, center=False, return_complex=True),
        lambda: torch.istft(torch.ones(3, 4) + 0j, 4, window=torch.zeros(4)),
        lambda: torch.istft(torch.ones(3, 4, 2), 4),
        lambda: torch.istft(torch.ones(3, 4) + 0j, 4, 5),
    ],
)
def test_other_errors(call):
    compare(call, fails=True)
