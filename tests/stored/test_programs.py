"""Programs that users exported with an earlier release still load and run.

Both files were saved under torch 2.13. format_1.pt2 is from commit c593998, and calls every operator of that
release. format_2.pt2 is from commit 772383d, and calls those that it added.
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


def format_2(x):
    a, b = x.T[:, :1], x.T[:, 1:]
    fit = np.linalg.solve(a.T @ a + 0.5, a.T @ b)
    band = np.diag(abs(x[1]) + 3) + np.diag(np.tanh(x[0, 1:]), 1) + np.diag(np.tanh(x[0, 1:]), -1)
    both = {"axes": (0, 1)}
    return [
        *(fit, ((a @ fit - b) ** 2).sum(0), np.linalg.solve(band, x.T).T),
        *(np.fft.fft(x, 6), np.fft.ifft(x, axis=0), np.fft.fftn(x), np.fft.ifftn(x, norm="ortho")),
        *(np.fft.rfftn(x, (3, 8), **both), np.fft.irfftn(x, (2, 6), **both)),
        *(np.linalg.cholesky(x @ x.T).T, np.linalg.solve(x @ x.T + 0.25 * np.eye(2), x[:, :3])),
    ]


@pytest.mark.skipif(torch.__version__ < "2.13", reason="PyTorch loads no program of a later PyTorch")
@pytest.mark.parametrize("answers", [format_1, format_2])
def test_a_stored_program_runs(backend, answers):
    program = torch.export.load(Path(__file__).with_name(f"{answers.__name__}.pt2"))
    x = torch.randn(2, 8)
    for got, expected in zip(program.module()(x), answers(x.double().numpy()), strict=True):
        np.testing.assert_allclose(got.numpy(), expected, atol=1e-5)
