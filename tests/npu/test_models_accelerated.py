"""PyTorch's own calls on NPU tensors inside accelerate(), against the same calls on the CPU."""

import threading

import pytest
import torch
import torch_npu  # noqa: F401
from torch.utils._pytree import tree_leaves

import torch_ascend_ops as ops
from tests.acceleration.differential import assert_same, observe, taken
from tests.models.cases import assert_near
from tests.npu.releases import skip_before_2_9

pytestmark = pytest.mark.npu

CALLS = {
    "linalg.qr": lambda x, w: torch.linalg.qr(x.mT),
    "fft.rfft": lambda x, w: torch.view_as_real(torch.fft.rfft(x, 50, norm="ortho")),
    "fft.irfft": lambda x, w: torch.fft.irfft(torch.view_as_complex(x.view(3, 20, 2)), 33),
    "stft": lambda x, w: torch.view_as_real(torch.stft(x, 8, window=w, return_complex=True)),
    "istft": lambda x, w: torch.istft(torch.view_as_complex(x.view(3, 5, 4, 2)), 8, window=w),
    "remainder": lambda x, w: (x % 0.75, x[:, :8] % w, x.clone().remainder_(0.5)),
    "complex": lambda x, w: torch.view_as_real(torch.complex(x[:, :8].mT, w[:, None])),
}


def inputs():
    return torch.randn(3, 40), torch.rand(8) + 0.5


@pytest.mark.parametrize("name", CALLS)
@pytest.mark.parametrize("mode", [torch.enable_grad, torch.inference_mode])
def test_calls_are_taken_and_give_pytorchs_results(name, mode):
    given = inputs()
    with mode():
        placed = [tensor.npu() for tensor in given]
        with ops.accelerate() as calls:
            got = observe(lambda: CALLS[name](*placed))
        assert_same(got, observe(lambda: CALLS[name](*given)))
    assert {tensor.device.type for tensor in tree_leaves(got.results)} == {"npu"}
    assert taken(calls) == {f"torch.{name}": 3 if name == "remainder" else 1}


@pytest.mark.parametrize("name", CALLS)
def test_gradients_stay_on_the_device_after_the_block(name):
    skip_before_2_9(name in ("stft", "linalg.qr"))

    def gradients(device):
        torch.manual_seed(0)
        leaves = [tensor.to(device).requires_grad_() for tensor in inputs()]
        with ops.accelerate() if device == "npu" else torch.enable_grad():
            results = tree_leaves(CALLS[name](*leaves))
        weights = [torch.randn(result.shape).to(device) for result in results]
        return [
            grad
            for grad in torch.autograd.grad(results, leaves, weights, allow_unused=True)
            if grad is not None
        ]

    assert_near(gradients("npu"), gradients("cpu"), 1e-4)


def test_the_block_reaches_the_devices_autograd_thread():
    x, threads = torch.randn(8).npu().requires_grad_(), []

    def hook(grad):
        threads.append(threading.get_ident())
        return grad % 0.75

    x.register_hook(hook)
    with ops.accelerate() as calls:
        (x * 2).backward(torch.ones(8).npu())
    assert threads != [threading.get_ident()] and taken(calls) == {"torch.remainder": 1}
    assert x.grad.cpu().tolist() == [0.5] * 8


def test_outputs_that_are_given():
    a = torch.randn(9, 4)
    outputs = [torch.empty(shape, device="npu") for shape in [(9, 4), (4, 4), (9, 4)]]
    with ops.accelerate() as calls:
        torch.linalg.qr(a.npu(), out=outputs[:2])
        torch.remainder(a.npu(), 0.5, out=outputs[2])
    assert_near(outputs, [*torch.linalg.qr(a), a % 0.5])
    assert len(taken(calls)) == 2


def test_a_vocoder_without_a_window_warns_as_pytorch_does():
    speech = torch.randn(2, 400)

    def vocoder(speech):
        return torch.istft(torch.stft(speech, 16, 4, return_complex=True), 16, 4)

    with ops.accelerate():
        got = observe(lambda: vocoder(speech.npu()))
    assert_same(got, observe(lambda: vocoder(speech)))
    assert len(got.warnings) == 2


def pairs(x):
    return torch.view_as_complex(x.view(3, 5, 4, 2))


HALF_CALLS = {
    "fft.rfft": lambda x, w: torch.fft.rfft(x, 32, norm="ortho"),
    "fft.ifft2": lambda x, w: torch.fft.ifft2(pairs(x)),
    "fft.irfft": lambda x, w: torch.fft.irfft(pairs(x), dim=1),
    "fft.hfft": lambda x, w: torch.fft.hfft(pairs(x)),
    "stft": lambda x, w: torch.stft(x, 8, window=w, return_complex=True),
    "istft": lambda x, w: torch.istft(pairs(x), 8, window=w),
}


@pytest.mark.parametrize("name", HALF_CALLS)
@pytest.mark.parametrize("requires_grad", [False, True])
def test_half_precision_is_taken_and_stays_half(name, requires_grad):
    skip_before_2_9(requires_grad and name in ("stft", "fft.hfft"))

    def run(x, w):
        result = HALF_CALLS[name](x.requires_grad_(requires_grad), w)
        values = torch.view_as_real(result.resolve_conj()) if result.is_complex() else result
        return result, values, *(torch.autograd.grad(values, x, values.detach()) if requires_grad else ())

    given = [tensor.half() for tensor in inputs()]
    expected, *wanted = run(*(tensor.double() for tensor in given))
    with ops.accelerate() as calls:
        result, *got = run(*(tensor.npu() for tensor in given))
    assert result.dtype == (torch.complex32 if expected.is_complex() else torch.float16)
    assert_near(got, wanted, 2e-3)
    assert taken(calls) == {f"torch.{name}": 1}


def test_a_float32_window_promotes_half_precision():
    x, w = (tensor.npu() for tensor in inputs())
    with ops.accelerate() as calls:
        dtypes = [HALF_CALLS[name](x.half(), w).dtype for name in ("stft", "istft")]
    assert dtypes == [torch.complex64, torch.float32] and len(taken(calls)) == 2
