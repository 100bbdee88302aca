import numpy as np
import pytest
import scipy.io.wavfile
import torch

from examples.demo import hashing, pca, report, rotary, smoothing, spectrogram


@pytest.fixture(autouse=True)
def untimed(monkeypatch, tmp_path):
    monkeypatch.setattr(report, "_milliseconds", lambda job: 0.0 * len(job()))
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize(
    "example, result",
    [
        (pca, "73.8% of the variance"),
        (spectrogram, "spectrogram.png"),
        (smoothing, "ppm in 2001"),
        (hashing, "distinct ids"),
        (rotary, "(8192, 64)"),
    ],
)
def test_each_job_meets_its_bound(example, result, capsys):
    example.run()
    printed = capsys.readouterr().out
    assert result in printed and "PyTorch:" not in printed
    assert ("1  torch_ascend_ops" in printed) == (example is not smoothing)


def test_a_wrong_result_stops_the_demo():
    with pytest.raises(SystemExit, match="past its bound"):
        report.report("", lambda: torch.ones(1), report.relative_error(np.zeros(1)), "", 0.5)


@pytest.mark.parametrize(
    "dtype, offset, channels", [(np.int16, 0, 2), (np.uint8, 128, 1), (np.float32, 0, 1)]
)
def test_the_spectrogram_of_a_wav_file_peaks_at_its_tone(tmp_path, monkeypatch, dtype, offset, channels):
    tone = offset + 100 * np.sin(2 * np.pi * 1000 * np.arange(2000) / 8000)
    scipy.io.wavfile.write(tmp_path / "tone.wav", 8000, np.stack([tone] * channels, axis=1).astype(dtype))
    drawn = []
    monkeypatch.setattr(spectrogram, "draw", lambda spectrum, *rest: drawn.append(spectrum))
    spectrogram.run(tmp_path / "tone.wav")
    assert (drawn[0].abs().argmax(dim=1) == 1000 * spectrogram.FRAME // 8000).all()


def test_a_file_that_is_no_wav_is_refused(tmp_path):
    (tmp_path / "notes.wav").write_text("not audio")
    with pytest.raises(SystemExit, match=r"cannot read .*notes\.wav"):
        spectrogram.run(tmp_path / "notes.wav")
