"""Whittaker smoothing of Mauna Loa's weekly CO₂: conjugate gradients on (W + λ DᵀD) z = W y, by ssbmv."""

from collections.abc import Callable

import numpy as np
import scipy.linalg
import scipy.sparse
import torch
from statsmodels.datasets import co2

import torch_ascend_ops  # noqa: F401

from .report import relative_error, report

STIFFNESS = 10.0  # λ
ITERATIONS = 200


def conjugate_gradients(product: Callable[[torch.Tensor], torch.Tensor], b: torch.Tensor) -> torch.Tensor:
    z, residual, direction, size = torch.zeros_like(b), b, b, b @ b
    for _ in range(ITERATIONS):
        image = product(direction)
        step = size / (direction @ image)
        z, residual = z + step * direction, residual - step * image
        size, previous = residual @ residual, size
        direction = residual + size / previous * direction
    return z


def run() -> None:
    series = co2.load().data["co2"].to_numpy()  # C. D. Keeling and T. P. Whorf, Scripps Institution
    n, mean, known = len(series), np.nanmean(series), ~np.isnan(series)
    second_difference = scipy.sparse.diags([1.0, -2.0, 1.0], [0, 1, 2], shape=(n - 2, n))
    system = scipy.sparse.diags(known * 1.0) + STIFFNESS * second_difference.T @ second_difference
    upper_band = np.stack([np.pad(system.diagonal(d), (d, 0)) for d in (2, 1, 0)])
    measured = np.nan_to_num(series - mean)
    band, b = torch.tensor(upper_band, dtype=torch.float32), torch.tensor(measured, dtype=torch.float32)
    blas_band = np.asfortranarray(band.numpy())

    def blas_product(x: torch.Tensor) -> torch.Tensor:
        return torch.from_numpy(scipy.linalg.blas.ssbmv(2, 1.0, blas_band, x.numpy()))

    smooth = report(
        f"ssbmv: smoothing {n} weeks of CO₂ and filling {n - known.sum()} gaps, in {ITERATIONS} iterations",
        lambda: conjugate_gradients(lambda x: torch.ops.ascend.ssbmv(band, x), b),
        relative_error(scipy.linalg.solveh_banded(upper_band, measured)),
        "a banded Cholesky solve in float64",
        1e-3,
        # PyTorch has no band product, so this job alone calls an operator by name.
        usual=("SciPy's ssbmv", lambda: conjugate_gradients(blas_product, b)),
    )
    print(f"  result     from {mean + smooth[0]:.1f} ppm in 1958 to {mean + smooth[-1]:.1f} ppm in 2001")


if __name__ == "__main__":
    run()
