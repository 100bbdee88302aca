"""A Fourier neural operator in plain PyTorch learns a flow: `python examples/neural_operator.py`."""

import math

import torch

import torch_ascend_ops

VISCOSITY, DURATION = 0.2, 0.5


class FourierLayer(torch.nn.Module):
    """A layer that mixes channels in the lowest Fourier modes."""

    def __init__(self, width, modes):
        super().__init__()
        self.spectral = torch.nn.Parameter(torch.randn(modes, width, width, dtype=torch.complex64) / width)
        self.pointwise = torch.nn.Linear(width, width)

    def forward(self, x):  # [batch, points, width]
        low = torch.fft.rfft(x, dim=1)[:, : len(self.spectral)]
        mixed = torch.einsum("bmi,mio->bmo", low, self.spectral)
        return torch.fft.irfft(mixed, x.shape[1], dim=1) + self.pointwise(x)


def burgers(count, points):
    """Return smooth periodic flows, and their exact states after DURATION by the Cole-Hopf transform."""
    k = torch.arange(points // 2 + 1, dtype=torch.float64)
    spectrum = torch.randn(count, len(k), dtype=torch.complex128) * ((k > 0) & (k < 4)) / (2 + 2 * k**2)
    potential = torch.fft.irfft(spectrum, points, norm="forward")
    heat = torch.fft.rfft(torch.exp(-potential / (2 * VISCOSITY)))
    heats = torch.stack([heat, heat * torch.exp(-VISCOSITY * k**2 * DURATION)])
    flows = -2 * VISCOSITY * torch.fft.irfft(1j * k * heats) / torch.fft.irfft(heats)
    return flows.float().unsqueeze(-1).unbind()


def train(steps=200, width=12, modes=8):
    """Train, and return the relative error on new flows, on a grid four times as fine as in training."""
    model = torch.nn.Sequential(
        torch.nn.Linear(1, width),
        FourierLayer(width, modes),
        torch.nn.GELU(),
        FourierLayer(width, modes),
        torch.nn.Linear(width, 1),
    )
    optimiser = torch.optim.Adam(model.parameters())
    for step in range(steps):
        optimiser.param_groups[0]["lr"] = 0.02 * math.sin(math.pi * (step + 0.5) / steps)
        start, end = burgers(16, 32)
        optimiser.zero_grad()
        (model(start) - end).square().mean().backward()
        optimiser.step()
    start, end = burgers(64, 128)
    return ((model(start) - end).norm() / end.norm()).item()


if __name__ == "__main__":
    torch.manual_seed(0)
    with torch_ascend_ops.accelerate() as calls:
        error = train()
    print(f"relative error on a finer grid: {error:.1%}\n{calls}")
