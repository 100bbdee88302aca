"""A Fourier neural operator learns Burgers' equation, compiled: `python examples/neural_operator.py`."""

import math

import torch

import torch_ascend_ops

VISCOSITY, DURATION = 0.2, 0.5


class FourierLayer(torch.nn.Module):
    """Mixes channels in the lowest modes. It works on real views, as an NPU lacks complex arithmetic."""

    def __init__(self, width, modes):
        super().__init__()
        self.spectral = torch.nn.Parameter(torch.randn(modes, 2 * width, 2 * width) / (2 * width))
        self.pointwise = torch.nn.Linear(width, width)

    def forward(self, x):  # [batch, points, width]
        low = torch.view_as_real(torch_ascend_ops.rfft(x, dim=1))[:, : len(self.spectral)].flatten(2)
        real, imag = torch.einsum("bmi,mio->bmo", low, self.spectral).chunk(2, -1)
        return torch_ascend_ops.irfft(
            torch_ascend_ops.complex(real, imag), x.shape[1], dim=1
        ) + self.pointwise(x)


def burgers(count, points):
    """Smooth periodic flows, and their exact states after DURATION by the Cole-Hopf transform."""
    k = torch.arange(points // 2 + 1, dtype=torch.float64)
    spectrum = torch.randn(count, len(k), dtype=torch.complex128) * ((k > 0) & (k < 4)) / (2 + 2 * k**2)
    potential = torch.fft.irfft(spectrum, points, norm="forward")
    heat = torch.fft.rfft(torch.exp(-potential / (2 * VISCOSITY)))
    heats = torch.stack([heat, heat * torch.exp(-VISCOSITY * k**2 * DURATION)])
    flows = -2 * VISCOSITY * torch.fft.irfft(1j * k * heats) / torch.fft.irfft(heats)
    return flows.float().unsqueeze(-1).unbind()


def train(steps=200, width=12, modes=8):
    """Returns the relative error on new flows, on a grid four times as fine as the one trained on."""
    model = torch.nn.Sequential(
        torch.nn.Linear(1, width),
        FourierLayer(width, modes),
        torch.nn.GELU(),
        FourierLayer(width, modes),
        torch.nn.Linear(width, 1),
    )
    compiled = torch.compile(model, fullgraph=True)
    optimiser = torch.optim.Adam(model.parameters())
    for step in range(steps):
        optimiser.param_groups[0]["lr"] = 0.02 * math.sin(math.pi * (step + 0.5) / steps)
        start, end = burgers(16, 32)
        optimiser.zero_grad()
        (compiled(start) - end).square().mean().backward()
        optimiser.step()
    start, end = burgers(64, 128)
    return ((model(start) - end).norm() / end.norm()).item()


if __name__ == "__main__":
    torch.manual_seed(0)
    print(f"relative error on a finer grid: {train():.1%}")
