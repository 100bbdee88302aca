"""Spectral jobs from other people's packages, unmodified. The tests run small cases of them too."""

from collections.abc import Callable

import torch

Run = Callable[[], object]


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
