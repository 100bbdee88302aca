import subprocess

import pytest

import torch_ascend_ops as ours
from examples import least_squares, neural_operator, power_sgd
from examples.test_my_model import (  # noqa: F401
    test_every_call_stays_on_the_ai_cores_within_accelerate,
    test_float64_is_caught_before_it_reaches_a_chip,
    test_the_kernels_agree_with_the_definition,
)
from tests.acceleration.differential import OURS, table


@pytest.fixture(params=["native", "simulator"])
def on_each_kernel(request):
    with ours.use_backend(request.param):
        yield


def test_least_squares_and_randomised_svd(on_each_kernel):
    fit_error, singular_value_error = least_squares.main()
    assert fit_error < 1e-4 and singular_value_error < 1e-3


def test_power_sgd_learns_as_well_as_whole_gradients(on_each_kernel):
    assert power_sgd.train(4) > max(0.8, power_sgd.train(None) - 0.03)


def test_the_neural_operator_learns(on_each_kernel):
    with ours.accelerate() as calls:
        assert neural_operator.train(steps=100) < 0.08
    assert table(calls)["torch.fft.rfft", OURS] >= 2 * 100


@pytest.mark.long
def test_whisper_gives_the_same_transcript(on_each_kernel, tmp_path):
    from examples.transcribe import read_speech, transcribe

    words = "One, two, three, four, five."
    subprocess.run(
        ["espeak-ng", "-v", "en-us", "-s", "150", "-w", tmp_path / "speech.wav", words], check=True
    )
    speech = read_speech(tmp_path / "speech.wav")
    with ours.accelerate() as calls:
        transcript = transcribe(speech)
    assert transcript == transcribe(speech) == "1 2 3 4 5"
    assert any("torch.stft" in row and "torch_ascend_ops" in row for row in str(calls).splitlines())
