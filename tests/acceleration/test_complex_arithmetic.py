"""Complex arithmetic inside a block, beside plain PyTorch on the CPU."""

import itertools

import pytest
import torch

import torch_ascend_ops as ours
from tests.conftest import NPU
from tests.processes import in_own_process
from torch_ascend_ops.ops.elementwise import arithmetic

from .differential import OURS, assert_same, compare, observe, table, taken
from .test_opinfo import inputs_of, opinfo, program

POLAR_FORM = ["abs", "angle", "exp", "sgn", "polar"]
PLACES = [("native", name) for name in POLAR_FORM] + [("simulator", name) for name in POLAR_FORM]
each_place = pytest.mark.parametrize("computed_on, name", PLACES)


def samples(name, dtype, requires_grad=False):
    for sample in inputs_of(opinfo(name), dtype.to_real() if name == "polar" else dtype, requires_grad):
        yield from (sample, sample.noncontiguous())


def noise(*shape):
    return torch.randn(shape, dtype=torch.cfloat)


@each_place
def test_samples_and_their_gradients(computed_on, name):
    with ours.use_backend(computed_on):
        for sample in [*samples(name, torch.cfloat), *samples(name, torch.cfloat, requires_grad=True)]:
            assert f"torch.{name}" in taken(compare(program(opinfo(name).op, sample), 1e-6))
        for sample in itertools.islice(samples(name, torch.cdouble), 4):
            assert OURS not in {where for _, where in table(compare(program(opinfo(name).op, sample), 0))}


@each_place
def test_error_inputs_and_real_calls_are_pytorchs(computed_on, name):
    info = opinfo(name)
    with ours.use_backend(computed_on):
        for error in info.error_inputs("cpu") if info.error_inputs_func else ():
            compare(program(info.op, error.sample_input), fails=True)
        for sample in itertools.islice(samples(name, torch.float32), 4 * (name != "polar")):
            assert not table(compare(program(info.op, sample), 0))


OUTPUTS = {
    "fitting": lambda t: torch.zeros_like(t),
    "transposed": lambda t: t.new_zeros(t.shape[::-1]).T,
    "scattered": lambda t: t.new_zeros(*t.shape, 2)[..., 0],
    "conjugated": lambda t: torch.zeros_like(t).conj(),
    "empty": lambda t: t.new_empty(0),
    "misshapen": lambda t: t.new_zeros(2, 1, 3),
    "expanded": lambda t: t.new_zeros(1).expand(t.shape),
    "wider": lambda t: torch.zeros_like(t, dtype=torch.cdouble),
    "real": lambda t: torch.zeros_like(t, dtype=torch.float64),
}


def arguments_of(name):
    z, w = noise(2, 5, 40)
    return {"polar": (z.real, w.imag)}.get(name, (z.T,))


@each_place
def test_outputs_that_are_given(computed_on, name):
    function = getattr(torch, name)
    shaped = function(*arguments_of(name))
    for form, make in OUTPUTS.items():

        def run(make=make):
            outs = make(shaped), make(shaped)  # the second call has a plan already
            return outs, [(function(*arguments_of(name), out=out) is out, out._version) for out in outs]

        expected = observe(run)
        with ours.use_backend(computed_on), ours.accelerate() as calls:
            got = observe(run)
        assert_same(got, expected, 1e-6)
        if form in list(OUTPUTS)[:5]:
            assert taken(calls) == {f"torch.{name}": 2}


@pytest.mark.parametrize("computed_on", ["native", "simulator"])
def test_in_place_forms_and_lazy_bits(computed_on):
    def run():
        results = []
        for view in (lambda z: z, lambda z: z.T, lambda z: z[:, ::3], torch.conj, torch._neg_view):
            for _ in range(2):
                results += view(noise(9, 37)).exp_(), view(noise(9, 37)).sgn_(), view(noise(9, 37)).angle()
        return results

    with ours.use_backend(computed_on):
        calls = taken(compare(run, 1e-6))
    assert calls.items() >= {"torch.exp": 10, "torch.sgn": 10, "torch.angle": 10}.items()


@pytest.mark.parametrize(
    "call",
    [
        lambda: noise(3) * noise(2),
        lambda: torch.ones(3).mul_(noise(3)),
        lambda: torch.ones(3).div_(1j),
        lambda: noise(3).mul_(noise(2, 3)),
        lambda: noise(1).expand(3).exp_(),
        lambda: torch.exp((z := noise(9))[1:], out=z[:-1]),
        lambda: noise(3).abs_(),
        lambda: torch.polar(torch.ones(3), torch.ones(3).double()),
        lambda: torch.polar(torch.ones(3).bfloat16(), torch.ones(3).bfloat16()),
        lambda: torch.polar(torch.arange(3), torch.arange(3)),
        lambda: torch.polar(noise(3), noise(3)),
    ],
)
def test_other_errors(call, simulated):
    compare(call, fails=True)


def test_each_call_is_one_launch():
    z, x = noise(3000), torch.randn(3000)
    with ours.accelerate(), ours.simulate() as profile:
        results = [z.abs(), z.angle(), z.exp(), z.sgn(), arithmetic.reciprocal(z)]
        results += (
            arithmetic.mul(z, z.conj()),
            arithmetic.div(x, z),
            arithmetic.mul(1j, x),
            arithmetic.div(z, 2),
        )
    assert [launch.kernel for launch in profile.launches] == ["complex_arithmetic"] * len(results)


def multiply_in_a_block():
    before = torch._C._dispatch_dump("aten::mul.Tensor"), torch._C._dispatch_dump("aten::div.Tensor")
    with ours.simulate(), ours.accelerate() as calls:
        noise(3) * noise(3) / 2
    assert not table(calls)
    assert before == (
        torch._C._dispatch_dump("aten::mul.Tensor"),
        torch._C._dispatch_dump("aten::div.Tensor"),
    )


@pytest.mark.long
@pytest.mark.skipif(bool(NPU), reason="torch_npu brings hooks of its own")
def test_cpu_products_meet_no_hook():
    in_own_process(multiply_in_a_block)
