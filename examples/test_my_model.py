"""Check a model for Ascend on a machine without an NPU: `pytest examples/test_my_model.py`."""

import pytest
import torch

import torch_ascend_ops


class SpectralGate(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.gains = torch.nn.Parameter(torch.rand(33, 1))
        self.register_buffer("window", torch.hann_window(64))

    def forward(self, audio):
        spectrum = torch_ascend_ops.stft(audio, 64, window=self.window, return_complex=True)
        return torch_ascend_ops.istft(spectrum * self.gains, 64, window=self.window, length=audio.shape[-1])


def output_and_gradient(model, audio):
    output = model(audio)
    return output, *torch.autograd.grad(output.square().mean(), model.gains)


@pytest.mark.parametrize("chip", ["Ascend910B3", "Ascend950PR_9579"])
def test_every_call_stays_on_the_ai_cores_within_accelerate(chip):
    model, audio = SpectralGate(), torch.randn(2, 800)
    with torch_ascend_ops.audit(chip) as found:
        output_and_gradient(model, audio)
    print(found)  # pytest shows it if the test fails
    assert not found.problems


@pytest.mark.parametrize("chip", ["Ascend910B3", "Ascend950PR_9579"])
def test_the_kernels_agree_with_the_definition(chip):
    torch.manual_seed(0)
    model, audio = SpectralGate(), torch.randn(2, 800)
    with torch_ascend_ops.use_backend("reference"):
        expected = output_and_gradient(model, audio)
    with torch_ascend_ops.simulate(chip) as profile:
        actual = output_and_gradient(model, audio)
    torch.testing.assert_close(actual, expected)
    assert profile.launches


def test_float64_is_caught_before_it_reaches_a_chip():
    with torch_ascend_ops.simulate(), pytest.raises(TypeError, match="float64"):
        SpectralGate().double()(torch.zeros(800, dtype=torch.float64))
