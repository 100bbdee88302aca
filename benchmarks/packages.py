"""Spectral jobs from other people's packages, unmodified. The tests run small cases of them too."""

import importlib
import importlib.util
import sys
from collections.abc import Callable
from pathlib import Path
from types import ModuleType
from unittest import mock

import torch

Run = Callable[[], object]


def import_alone(name: str) -> ModuleType:
    """Import a module without running its package's `__init__`, which needs much that the module does not."""
    package = name.partition(".")[0]
    if package not in sys.modules:
        sys.modules[package] = importlib.util.module_from_spec(importlib.util.find_spec(package))
    return importlib.import_module(name)


def import_torchaudio() -> ModuleType:
    """Import torchaudio with its libraries hidden. PyPI's need CUDA, and its transforms do not use them."""
    with mock.patch.object(Path, "glob", return_value=[]):
        return importlib.import_module("torchaudio")


def fno_step(
    batch: int, width: int, modes: tuple[int, ...], grid: tuple[int, ...], device: str = "cpu"
) -> Run:
    """Return a training step of neuraloperator's FNO. Its update is so small that runs do not differ."""
    from neuralop.models import FNO

    model = FNO(n_modes=modes, in_channels=1, out_channels=1, hidden_channels=width).to(device)
    optimiser = torch.optim.SGD(model.parameters(), lr=1e-9, foreach=False)
    start, end = torch.randn(2, batch, 1, *grid).to(device)

    @torch.enable_grad()
    def step() -> object:
        optimiser.zero_grad()
        loss = (model(start) - end).square().mean()
        loss.backward()
        optimiser.step()
        return loss.detach(), [parameter.grad for parameter in model.parameters()]

    return step


def convolution(batch: int, channels: int, size: tuple[int, ...], taps: tuple[int, ...]) -> Run:
    from fft_conv_pytorch import fft_conv

    signal, kernel = torch.randn(batch, channels, *size), torch.randn(channels, channels, *taps)
    kernel /= kernel[0].norm()
    return lambda: fft_conv(signal, kernel)


def toeplitz_solve(points: int, sides: int) -> Run:
    """Return a job that solves a Gaussian process on a grid by linear_operator's conjugate gradients."""
    from linear_operator import settings
    from linear_operator.operators import ToeplitzLinearOperator

    column, right = torch.exp(-torch.arange(points) / 4), torch.randn(points, sides)

    def solve() -> torch.Tensor:
        with settings.max_cholesky_size(0), settings.cg_tolerance(1e-4):
            return ToeplitzLinearOperator(column).solve(right)

    return solve
