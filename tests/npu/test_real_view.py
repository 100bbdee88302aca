"""What lies between the transforms, on NPU tensors inside accelerate(), against the CPU."""

import sys

import pytest
import torch
import torch_npu  # noqa: F401

import torch_ascend_ops as ops
from benchmarks.packages import fno_step
from tests.acceleration.differential import taken
from tests.models.cases import assert_near
from tests.npu.releases import skip_before_2_9

pytestmark = pytest.mark.npu


def index(z, *values):
    return torch.tensor(values).to(z.device)


def assigned(z, w):
    z = z.clone()
    z[:, index(z, 2, 0)] = w[:, :2]
    z[index(z, 1)] = 2j
    z += w
    z -= w.real
    z /= 3
    return z


CALLS = {
    "abs": lambda z, w: (z * 1e25).abs() * 1e-25 + (w * 1e-25).conj().abs() * 1e25,
    "sums": lambda z, w: torch.add(z, w[0], alpha=2j) - w.conj() + 1.5 + (2j - z.real) + z.imag,
    "quotients": lambda z, w: z / w + z / w.abs() + z / 2j + z.real / w,
    "sum": lambda z, w: z.sum(-1, keepdim=True) * w.sum(),
    "cat and stack": lambda z, w: torch.stack([torch.cat([z, w.real], -1), torch.cat([w, z], 1)], -1),
    "roll": lambda z, w: z.roll((1, -2), (0, -1)) * w.roll(4),
    "shifts": lambda z, w: torch.fft.fftshift(z) * torch.fft.ifftshift(w, dim=-1),
    "pad": lambda z, w: torch.nn.functional.pad(z, (1, -2, 2, 0), value=3) * w[0, 0],
    "gather": lambda z, w: z.gather(-1, index(z, [4, 0], [1, 1], [2, 3])) * w[0, 0],
    "index": lambda z, w: z[:, index(z, 4, 4, 0)] * w.index_select(-1, index(z, 1, 1, 3)),
    "assignments": assigned,
    "where": lambda z, w: torch.where(z.real > 0, w, z.conj_physical()),
    "products": lambda z, w: z @ w.mH + torch.mm(z, w.T) + torch.einsum("ij,ik,lk->il", z, w, w),
    "numbers first": lambda z, w: (1 - z) * (2 / w) + 2**z / 64,
    "more products": lambda z, w: torch.addcmul(z.mv(w[0])[:, None], z, w) * z[0].dot(w[1]) + z.mean(),
    "linear": lambda z, w: torch.nn.functional.linear(z, w, w[:, 0]).repeat(2, 1),
    "masks": lambda z, w: z.masked_fill(w.real > 0, 1j) * w * w.isfinite(),
    "norms": lambda z, w: z.norm() + torch.linalg.vector_norm(w, 1, -1) + torch.linalg.matrix_norm(w),
    "gather one": lambda z, w: z[0].gather(0, index(z, 3)[0]) * w,
    "casts": lambda z, w: z.real.to(w.dtype) * w.mT.contiguous().mT,
    "reflection": lambda z, w: torch.nn.functional.pad(z, (2, 1), "reflect") * w[0, 0],
    "Hermitian transforms": lambda z, w: torch.fft.ihfft2(torch.fft.hfft2(z, (4, 7))) * w[0, 0],
}


def with_gradients(call, device):
    torch.manual_seed(0)
    leaves = [torch.randn(3, 5).to(device).requires_grad_() for _ in range(2)]
    result = call(*map(torch.fft.fft, leaves))
    result = torch.view_as_real(result.resolve_conj()) if result.is_complex() else result
    return result, *torch.autograd.grad(result, leaves, torch.randn(result.shape).to(device))


@pytest.mark.parametrize("name", CALLS)
def test_results_and_gradients(name):
    skip_before_2_9(name in ("shifts", "products", "linear", "reflection"))
    if name == "sum" and torch.__version__ < "2.8":
        pytest.skip("PyTorch's own transform on the CPU fails for an expanded gradient")
    with ops.accelerate():
        got = with_gradients(CALLS[name], "npu")
    assert {tensor.device.type for tensor in got} == {"npu"}
    assert_near(got, with_gradients(CALLS[name], "cpu"), 1e-4)


@pytest.mark.parametrize("device", ["cpu", "npu"])
def test_real_calls_pass_unchanged(device):
    def program():
        x = torch.arange(6).to(device)
        return (
            x + 2,
            x / 4,
            x.half() + 0.1,
            1.5 - x[0].float(),
            x.bool() + True,
            x.view(2, 3).float() @ x[:3].float(),
        )

    expected = program()
    with ops.accelerate():
        torch.fft.fft(torch.ones(4).npu())
        got = program()
    assert all(
        a.dtype == b.dtype and torch.equal(a.cpu(), b.cpu()) for a, b in zip(got, expected, strict=True)
    )


@pytest.mark.skipif(torch.__version__ < "2.9", reason="it cannot put a hook at the NPU's own key")
def test_cpu_tensors_do_not_pass_through_these_hooks():
    x, frames = torch.ones(3), []
    with ops.accelerate():
        assert (torch.fft.fft(x.npu()) + 1)[0].real.item() == 4
        sys.setprofile(lambda frame, event, _: event == "call" and frames.append(frame.f_code.co_name))
        x.add(1), x * x, x / 2, x.sum(), torch.cat((x, x)), torch.matmul(x, x)
        sys.setprofile(None)
    assert not frames


def log_mel(speech, window, filters):
    """As Whisper's front end computes it."""
    power = torch.stft(speech, 400, 160, window=window, return_complex=True)[..., :-1].abs() ** 2
    logarithms = torch.clamp(filters @ power, min=1e-10).log10()
    return (torch.maximum(logarithms, logarithms.max() - 8.0) + 4.0) / 4.0


def test_a_log_mel_spectrogram():
    given = torch.randn(2, 4000), torch.hann_window(400), torch.rand(80, 201)
    with ops.accelerate() as calls:
        got = log_mel(*(tensor.npu() for tensor in given))
    assert taken(calls) == {"torch.stft": 1, "torch.abs": 1}
    assert_near(got, log_mel(*given))


@pytest.mark.parametrize("grid", [(12,), (6, 8)], ids=str)
def test_a_training_step_of_neuraloperators_fno(grid):
    skip_before_2_9(len(grid) > 1)
    pytest.importorskip("neuralop", reason="`make test-npu` does not install it")

    def step(device):
        torch.manual_seed(0)
        return fno_step(2, 4, (4,) * len(grid), grid, device)()

    with ops.accelerate() as calls:
        got = step("npu")
    assert taken(calls)["torch.fft.rfftn"] == 4
    assert_near(got, step("cpu"), 1e-4)


@pytest.mark.parametrize("device", ["cpu", "npu"])
def test_a_number_beside_a_scalar_tensor_keeps_its_value(device):
    with ops.accelerate():
        pass
    seven = torch.tensor(7, dtype=torch.uint8).to(device)
    assert [(seven / number).item() for number in (-1, 256, 2**32)] == [-7, 7 / 256, 7 / 2**32]
    assert torch.div(-14, seven).item() == -2
    if torch.__version__ >= "2.9":
        assert (seven.half() / 65536.0).item() == 7 / 65536
