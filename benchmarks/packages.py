"""Jobs from other people's packages, unmodified. The tests run small cases of them too."""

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


def pissa(rows: int, columns: int, rank: int, device: str = "cpu") -> Run:
    """Return a job that starts peft's PiSSA adapter on one layer. It gives the residual and the adapter."""
    import peft

    weight = (torch.randn(rows, columns) * torch.linspace(1, 0.05, rows)[:, None] ** 4).to(device)
    layer = torch.nn.Linear(columns, rows, bias=False, device=device)
    config = peft.LoraConfig(r=rank, lora_alpha=rank, init_lora_weights="pissa", target_modules=["0"])

    def start() -> object:
        layer.weight.data = weight
        adapted = peft.get_peft_model(torch.nn.Sequential(layer), config).base_model.model[0]
        return adapted.base_layer.weight, adapted.get_delta_weight("default")

    return start


def _steps(make: Callable[[torch.Tensor], torch.optim.Optimizer], gradients: torch.Tensor) -> Run:
    def run() -> torch.Tensor:
        weight = torch.zeros_like(gradients[0], requires_grad=True)
        optimiser = make(weight)
        for gradient in gradients:
            weight.grad = gradient.clone()
            optimiser.step()
        return weight.detach()

    return run


def galore_step(rows: int, columns: int, rank: int, device: str = "cpu") -> Run:
    """Return GaLore's first step, in which it finds its projection."""
    from pytorch_optimizer import GaLore

    options = {"lr": 1.0, "eps": 1.0, "update_proj_gap": 200, "scale": 0.25, "projection_type": "std"}
    gradients = torch.randn(1, rows, columns) * torch.linspace(2, 0.1, rows)[:, None] ** 4
    return _steps(lambda weight: GaLore([weight], rank=rank, **options), gradients.to(device))


def soap_steps(size: int, device: str = "cpu") -> Run:
    """Return SOAP's first steps. It starts its bases by eigh, and renews them by QR."""
    from pytorch_optimizer import SOAP

    options = {"lr": 1.0, "eps": 1e-2, "precondition_frequency": 2}
    return _steps(lambda weight: SOAP([weight], **options), torch.randn(3, size, size).to(device))


def rigid_registration(sets: int, points: int) -> Run:
    """Return a job that aligns point sets by an SVD. roma 1.8 uses a closed form instead."""
    import roma

    x = torch.randn(sets, points, 3)
    y = x @ roma.random_rotmat(sets).mT + torch.randn(sets, 1, 3) + 0.01 * torch.randn_like(x)
    return lambda: roma.rigid_points_registration(x, y)
