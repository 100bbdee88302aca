"""Complex calls that have gone wrong on NPUs, in this package or in others, with the right values."""

import math
import sys

import numpy as np
import pytest
import torch
import torch_npu  # noqa: F401

import torch_ascend_ops as ops
from tests.acceleration.differential import assert_same, observe
from tests.models.cases import assert_near
from tests.npu.releases import skip_before_2_9
from tests.npu.stand_in_only import allowing, needs_stand_in

pytestmark = [pytest.mark.npu, pytest.mark.filterwarnings("ignore:ComplexHalf")]


@pytest.fixture(autouse=True)
def block():
    with ops.accelerate() as calls:
        yield calls


def npu(values, dtype=torch.complex64):
    return torch.tensor(values, dtype=dtype).npu()


def bits(z):
    return torch.view_as_real(z.cpu().resolve_conj()).contiguous().view(torch.int64)


MOVES = {
    "cat": lambda z: torch.cat((z, z.mT), -1),
    "pad": lambda z: torch.nn.functional.pad(z, (1, -1, 0, 2), value=0.1),
    "index": lambda z: z[[1, 1, 0]],
    "assignment": lambda z: z.clone().index_put_((torch.tensor([2, 0]).to(z.device),), z[:2]),
    "conjugate": lambda z: z.mH.contiguous().resolve_conj(),
    "mask": lambda z: z.masked_fill(torch.eye(3, dtype=torch.bool).to(z.device), 0.1 - 1e300j),
}


@pytest.mark.parametrize("name", MOVES)
def test_complex128_is_moved_bit_for_bit(name):
    z = torch.randint(-(2**63), 2**63 - 1, (3, 6)).view(torch.complex128)
    z[0, :2] = torch.tensor([complex(math.nan, -0.0), 5e-324j], dtype=z.dtype)
    assert torch.equal(bits(MOVES[name](z.npu())), bits(MOVES[name](z)))


def test_arithmetic_on_complex128_is_left_to_torch_npu_and_not_rounded():
    z = npu([0.1 + 1j], torch.complex128)
    with allowing("AI CPU"):
        results = z - z.real, z + 1e40, z * z, z / 3
    assert [result.item() for result in results] == [1j, 1e40 + 1j, (0.1 + 1j) ** 2, (0.1 + 1j) / 3]


def test_half_precision_stays_half():
    z, x = npu([1 + 2j], torch.complex32), npu([3], torch.float16)
    results = z + 1, x + 1j, 1 - z, z * x, z.sum(), -z, torch.cat((z, z))[1], z[None] @ z[:, None], z**2
    assert {result.dtype for result in results} == {torch.complex32}
    values = [2 + 2j, 3 + 1j, -2j, 3 + 6j, 1 + 2j, -1 - 2j, 1 + 2j, -3 + 4j, -3 + 4j]
    assert [result.cpu().to(torch.complex64).item() for result in results] == values


def test_a_bfloat16_divisor_on_the_cpu_is_exact():
    assert (npu([3 + 6j]) / torch.tensor(3, dtype=torch.bfloat16)).item() == 1 + 2j


def test_special_values():
    z = npu([complex(math.inf, math.nan), 0, 3e38 + 3e38j])
    assert z.abs()[0].item() == z[::2].abs()[0].item() == math.inf
    assert (z / z)[2].item() == 1


@pytest.mark.parametrize("function", ["log", "sqrt"])
def test_logarithms_and_roots_at_every_scale_and_at_special_values(function):
    parts = [0.0, 1e-37, 1e-4, 0.6, 0.8, 1.0, 1.0001, 7.0, 1e25, 3e38, math.inf]
    parts = np.array([*parts, *(-part for part in parts), math.nan], np.float32)
    z = torch.complex(*torch.meshgrid(*[torch.from_numpy(parts)] * 2, indexing="ij")).numpy()
    with np.errstate(all="ignore"):
        expected = getattr(np, function)(z.astype(complex))
    got = getattr(torch, function)(torch.from_numpy(z).npu()).cpu().numpy()
    is_finite = np.isfinite(expected)
    assert (abs(got[is_finite] - expected[is_finite]) <= 5e-7 * abs(expected[is_finite])).all()
    for part in (np.real, lambda z: abs(z.imag)):  # C99 leaves some signs of the imaginary part open
        np.testing.assert_allclose(part(got[~is_finite]), part(expected[~is_finite]), rtol=5e-7)


@pytest.mark.parametrize("draw", [torch.rand, torch.randn])
def test_random_numbers(draw):
    z = draw(100, 100, dtype=torch.complex64, device="npu").cpu()
    mean, variance = (0.5, 1 / 12) if draw is torch.rand else (0, 0.5)
    assert_near([z.real.mean(), z.imag.mean()], [torch.tensor(mean)] * 2, 0.03)
    assert_near(torch.stack((z.real, z.imag)).flatten(1).cov(), variance * torch.eye(2), 0.03)


@pytest.mark.parametrize("foreach", [False, True])
@pytest.mark.parametrize("optimiser", [torch.optim.SGD, torch.optim.AdamW])
def test_clipped_steps_of_an_optimiser(optimiser, foreach):
    def train(device):
        torch.manual_seed(0)
        weights = [torch.randn(2, 3, dtype=torch.complex64).to(device).requires_grad_() for _ in range(2)]
        options = {"momentum": 0.9} if optimiser is torch.optim.SGD else {}
        steps = optimiser(weights, lr=0.1, weight_decay=0.1, foreach=foreach, **options)
        for _ in range(2):
            steps.zero_grad(set_to_none=False)
            (weights[0] * weights[1]).mean().abs().backward()
            torch.nn.utils.clip_grad_norm_(weights, 0.1, foreach=foreach)
            steps.step()
        return [weight.detach() for weight in weights]

    assert_near(train("npu"), train("cpu"))


EIGHT_DIMENSIONS = {
    "sums": lambda z: (z + z.transpose(0, 7) - 1j).sum(2) - z.mean(0),
    "moves": lambda z: torch.cat((z.roll(1, 0), -z.flip(7), z[[1, 0]]), 3),
    "where": lambda z: torch.where(z.real > 0, z, z.conj()),
}


@pytest.mark.parametrize("name", EIGHT_DIMENSIONS)
def test_eight_dimensions_need_no_ninth(name):
    z = torch.randn(2, 1, 2, 3, 1, 1, 2, 2, dtype=torch.complex64)
    assert_near(EIGHT_DIMENSIONS[name](z.npu()), EIGHT_DIMENSIONS[name](z))


@pytest.mark.parametrize(
    "call",
    [
        lambda z: torch.fft.fftshift(z, 2),
        lambda z: z.sum(2),
        lambda z: z[torch.tensor([5]).to(z.device)],
        lambda z: z @ z,
        lambda z: z.mT @ z.real,
        lambda z: z + z.mT,
        lambda z: z.real.clone().add_(z),
        lambda z: torch.cat((z, z[0])),
        lambda z: z.real.clone().fill_(1j),
        lambda z: z.expand(2, 2, 3).copy_(z),
        lambda z: z.mT - (z.real > 0).mT,
        lambda z: torch.sub(True, z.real[0, 0]),
        lambda z: torch.addcdiv(z, z.real.int(), z.real.int()),
        lambda z: torch.eye(-1, dtype=z.dtype, device=z.device),
        lambda z: torch.neg(z.real, out=z.new_empty(3, 2).mT),
        lambda z: torch.mm(z, z.mT, out=z.new_empty(2, 2, dtype=torch.complex128)),
    ],
)
def test_errors_are_pytorchs(call):
    z = torch.ones(2, 3, dtype=torch.complex64)
    expected = observe(lambda: call(z))
    assert expected.error
    assert_same(observe(lambda: call(z.npu())), expected)


def strided_output(z):
    return z.new_empty(2, 2)[:, 0]


MIXED = {
    "a product of half types": lambda z, x: torch.addcmul(z, x.half(), x.half()),
    "a product of bytes": lambda z, x: torch.addcmul(z, x.abs().byte(), x.abs().byte()),
    "a real outer factor": lambda z, x: torch.addr(z, x, z),
    "a number out of range": lambda z, x: z == 1e40,
    "a lazily negated source": lambda z, x: z.clone().copy_(z.conj().imag),
    "eye": lambda z, x: torch.eye(2, 3, out=z.new_empty(0)),
    "ones": lambda z, x: torch.ones(2, out=strided_output(z)),
}
LEFT_TO_TORCH_NPU = {
    "a real root": lambda z, x: torch.sqrt(x, out=strided_output(z)),
    "a wider sum": lambda z, x: (
        torch.sum(z[:, None], 0, out=z.new_empty(1, dtype=torch.complex128)).real - 2**24
    ),
    "a resized output": lambda z, x: torch.cat((z, z), out=z.new_empty(0, dtype=torch.complex128)),
}


@pytest.mark.parametrize("name", MIXED | LEFT_TO_TORCH_NPU)
def test_operands_and_outputs_of_other_dtypes(name):
    z, x = torch.tensor([2**24 + 1j, 0.5 - 2j]), torch.tensor([-300.0, 200.0])
    call = (MIXED | LEFT_TO_TORCH_NPU)[name]
    with allowing("AI core" if name in MIXED else "AI CPU"):
        got = call(z.npu(), x.npu())
    torch.testing.assert_close(got.cpu(), call(z, x), equal_nan=True)


@pytest.mark.parametrize(
    "call",
    [
        lambda x: x * 65536,
        lambda x: x.mul_(1e5),
        lambda x: torch.mul(x, 1e5, out=torch.empty_like(x)),
        lambda x: torch.mul(x.bfloat16() + 3, 1.003, out=x.new_empty((), dtype=torch.bfloat16)),
        lambda x: torch.div(x + 2, 1e5, out=torch.empty_like(x)),
    ],
)
def test_a_number_beside_one_real_half_is_not_rounded(call):
    x = torch.tensor(1e-3, dtype=torch.float16)
    torch.testing.assert_close(call(x.npu()).cpu(), call(x), rtol=0, atol=0)


@needs_stand_in
def test_a_copy_onto_its_own_source_is_left_to_torch_npu_which_refuses_it():
    z = npu([1, 2, 3], torch.complex128)
    with pytest.raises(AssertionError, match=r"aten\.copy_.*complex128"):
        z[1:] = z[:-1]


@pytest.mark.parametrize("combine", [torch.add, torch.mul, torch.div, torch.matmul, lambda *z: torch.cat(z)])
def test_a_cpu_tensor_beside_an_npus_gets_torch_npus_error(combine):
    z = torch.ones(2, 2, dtype=torch.complex64)
    with pytest.raises(RuntimeError, match="same device"):
        combine(z.npu().mT, z)


@pytest.mark.parametrize("name", ["hfft", "ihfft", "hfft2", "ihfft2", "rfft", "fft"])
@pytest.mark.parametrize("is_given", [False, True])
def test_half_precision_transforms_with_and_without_an_output(name, is_given):
    x, transform = torch.randn(4, 8).half(), getattr(torch.fft, name)
    expected = transform(x.double())
    dtype = torch.complex32 if expected.is_complex() else torch.float16
    out = {"out": torch.empty(expected.shape, dtype=dtype, device="npu")} if is_given else {}
    got = transform(x.npu(), **out).resolve_conj()
    assert got.dtype == dtype
    assert_near(got.cpu().to(expected.dtype), expected, 2e-3)


@needs_stand_in
def test_what_cann_has_on_the_ai_cores_is_left_to_it(block):
    z = npu([3 + 4j, 1j])
    assert ((z * z + z).abs() + z.angle()).shape == (2,)
    assert "torch_ascend_ops" not in str(block) and str(block).count("on the AI cores") == 3


def test_large_conjugated_gradients_stay_on_the_ai_cores_outside_a_block():
    x, grad = torch.randn(8192, 8), torch.randn(8192, 8, dtype=torch.complex64)
    with ops.accelerate(skip="complex"):
        got, expected = (
            torch.autograd.grad(ops.fft(leaf), leaf, grad.to(leaf.device).conj())
            for leaf in (x.npu().requires_grad_(), x.requires_grad_())
        )
    assert_near(got, expected)


def test_a_transfer_waits_for_the_device_before_it_holds_the_gil(monkeypatch):
    skip_before_2_9(True)
    x, waits = torch.ones(3).npu(), []
    monkeypatch.setattr(
        torch.npu.Stream, "synchronize", lambda stream: waits.append(sys._getframe(1).f_globals["__name__"])
    )
    x.clone(), x.cpu(), x[:0].cpu(), x.to("cpu", non_blocking=True)
    assert waits.count("torch_ascend_ops.acceleration.numbers") == 1
