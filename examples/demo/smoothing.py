"""Whittaker smoothing of Mauna Loa's weekly CO₂: z solves (W + λ DᵀD) z = W y, and λ is learnt."""

import numpy as np
import scipy.linalg
import scipy.sparse
import torch
from statsmodels.datasets import co2

import torch_ascend_ops

from .report import relative_error, report

FOLDS = 10
STEPS = 100


def system(roughness: torch.Tensor, stiffness: torch.Tensor, weights: torch.Tensor) -> torch.Tensor:
    """Return W + λ DᵀD in band storage, whose last row is the diagonal."""
    return stiffness * roughness + torch.nn.functional.pad(weights.unsqueeze(-2), (0, 0, 2, 0))


def learn_stiffness(roughness: torch.Tensor, known: torch.Tensor, measured: torch.Tensor) -> torch.Tensor:
    """Return the λ that best predicts weeks which were left out. The folds are one batch of solves."""
    left_out = known * (torch.arange(len(known)) % FOLDS == torch.arange(FOLDS)[:, None])
    weights, logarithm = known - left_out, torch.tensor(7.0, requires_grad=True)
    optimiser = torch.optim.Adam([logarithm], lr=0.3, betas=(0.5, 0.5))
    for step in range(STEPS):
        smooth = torch_ascend_ops.solveh_banded(
            system(roughness, logarithm.exp(), weights), weights * measured
        )
        error = ((left_out * (smooth - measured).square()).sum() / known.sum()).sqrt()
        optimiser.zero_grad()
        error.backward()
        optimiser.step()
        optimiser.param_groups[0]["lr"] *= 0.97
        if step in (0, STEPS - 1):
            print(f"  step {step:<5} λ = {logarithm.exp():.1f} misses the weeks left out by {error:.3f} ppm")
    return logarithm.detach().exp()


def run() -> None:
    series = co2.load().data["co2"].to_numpy()  # C. D. Keeling and T. P. Whorf, Scripps Institution
    n, mean = len(series), np.nanmean(series)
    second_difference = scipy.sparse.diags([1.0, -2.0, 1.0], [0, 1, 2], shape=(n - 2, n))
    diagonals = [np.pad((second_difference.T @ second_difference).diagonal(d), (d, 0)) for d in (2, 1, 0)]
    roughness, known, measured = (
        torch.tensor(np.array(values), dtype=torch.float32)
        for values in (diagonals, ~np.isnan(series), np.nan_to_num(series - mean))
    )
    print(f"\nsolveh_banded: learning how much to smooth {n} weeks of CO₂, by gradient descent")
    band = system(roughness, learn_stiffness(roughness, known, measured), known)
    smooth = report(
        f"solveh_banded: smoothing them, and filling {n - int(known.sum())} gaps",
        lambda: torch_ascend_ops.solveh_banded(band, measured),
        relative_error(scipy.linalg.solveh_banded(band.double().numpy(), measured.double().numpy())),
        "SciPy in float64",
        1e-3,
        # PyTorch has no band solve, so this job alone calls an operator by name.
        usual=("SciPy", lambda: scipy.linalg.solveh_banded(band.numpy(), measured.numpy())),
    )
    print(f"  result     from {mean + smooth[0]:.1f} ppm in 1958 to {mean + smooth[-1]:.1f} ppm in 2001")


if __name__ == "__main__":
    run()
