"""Save a spectrogram as a picture. The input is your WAV file, or else a membrane-potential recording."""

import argparse
from pathlib import Path

import numpy as np
import scipy.io.wavfile
import torch
from matplotlib import cbook
from matplotlib.figure import Figure

from .report import relative_error, report

FRAME = 400
MOST_FRAMES = 3000  # a picture has no room for more columns, so the hop grows with the recording
PICTURE = Path("out/spectrogram.png")


def load(wav: Path | None) -> tuple[int | None, np.ndarray]:
    """Return the sampling rate, if it is known, and one channel of samples."""
    if wav is None:
        return None, np.fromfile(cbook.get_sample_data("membrane.dat", asfileobj=False), np.float32)
    try:
        rate, samples = scipy.io.wavfile.read(wav)
    except (OSError, ValueError) as error:
        raise SystemExit(f"cannot read {wav} as a WAV file: {error}") from error
    return rate, samples.mean(axis=1) if samples.ndim == 2 else samples


def draw(spectrum: torch.Tensor, hop: int, rate: int | None, picture: Path) -> None:
    decibels = 20 * spectrum.abs().clamp_min(1e-20).log10().T
    figure = Figure(figsize=(9, 4), layout="constrained")
    axes = figure.subplots()
    extent = (0, len(spectrum) * hop / (rate or 1), 0, (rate or 1) / 2)
    image = axes.imshow(decibels - decibels.max(), origin="lower", aspect="auto", extent=extent, vmin=-80)
    axes.set(xlabel="seconds" if rate else "samples", ylabel="Hz" if rate else "cycles a sample")
    figure.colorbar(image, label="dB")
    picture.parent.mkdir(parents=True, exist_ok=True)
    figure.savefig(picture)


def run(wav: Path | None = None, picture: Path = PICTURE) -> None:
    rate, samples = load(wav)
    if len(samples) < FRAME:
        raise SystemExit(f"{wav} has {len(samples)} samples; a spectrogram needs at least {FRAME}")
    hop = max(FRAME // 40, len(samples) // MOST_FRAMES)
    signal = torch.tensor(samples - samples.mean(), dtype=torch.float32)
    window = torch.hann_window(FRAME)
    frames = signal.unfold(0, FRAME, hop) * window
    spectrum = report(
        f"rfft: spectrogram of {wav or 'a membrane-potential recording'}, {len(frames)} frames of {FRAME}",
        lambda: torch.stft(signal, FRAME, hop, window=window, center=False, return_complex=True).T,
        relative_error(np.fft.rfft(frames.double().numpy())),
        "NumPy in float64",
        1e-5,
    )
    draw(spectrum, hop, rate, picture)
    print(f"  result     {picture}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("wav", nargs="?", type=Path)
    parser.add_argument("--picture", type=Path, default=PICTURE)
    run(**vars(parser.parse_args()))
