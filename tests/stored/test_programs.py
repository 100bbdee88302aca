"""Programs that users exported with an earlier release still load and run.

format_1.pt2 was saved at commit c593998 under torch 2.13, and calls every operator of that release.
"""

from pathlib import Path

import numpy as np
import pytest
import torch

import torch_ascend_ops  # noqa: F401


def format_1(x):
    q, r = np.linalg.qr(x.T)
    q, r = q * np.sign(r.diagonal()), r * np.sign(r.diagonal())[:, None]
    bins = np.fft.rfft(x, 12, norm="ortho")
    band = np.diag(x[0]) + np.diag(x[1, :-1], 1) + np.diag(x[1, :-1], -1)
    frames = np.lib.stride_tricks.sliding_window_view(x, 4, axis=1)[:, ::2]
    outer = np.outer(x[0], x[1])
    return [
        *(q, r, r, bins, np.fft.irfft(bins), 2 * band @ x[0] + 0.5 * x[1]),
        *(x % x[0], x % 0.25, 3 % x, x + 1j * x[0]),
        np.fft.rfft(frames * x[0, :4]),
        np.pad(x[0] * x[0], (0, 4)) + np.pad(x[1] * x[0], (4, 0)),
        np.linalg.inv(r),
        np.stack([np.pad((outer + outer.T).diagonal(1), (1, 0)), outer.diagonal()]),
    ]


@pytest.mark.skipif(torch.__version__ < "2.13", reason="PyTorch loads no program of a later PyTorch")
def test_format_1(backend):
    program = torch.export.load(Path(__file__).with_name("format_1.pt2"))
    x = torch.randn(2, 8)
    for got, expected in zip(program.module()(x), format_1(x.double().numpy()), strict=True):
        np.testing.assert_allclose(got.numpy(), expected, atol=1e-5)
