"""Principal components of handwritten digits: svd shrinks the data to a small R, and decomposes that."""

import numpy as np
import torch
from sklearn.datasets import load_digits

from .report import relative_error, report


def run() -> None:
    pixels = load_digits().data  # E. Alpaydin and C. Kaynak, UCI Machine Learning Repository
    centred = torch.tensor(pixels - pixels.mean(axis=0), dtype=torch.float32)

    def variances() -> torch.Tensor:
        return torch.linalg.svd(centred, full_matrices=False).S ** 2 / (len(centred) - 1)

    found = report(
        f"svd: PCA of {len(pixels)} digits of {pixels.shape[1]} pixels",
        variances,
        relative_error(np.linalg.eigvalsh(np.cov(pixels.T))[::-1]),
        "the covariance's eigenvalues in float64",
        5e-6,
    )
    print(f"  result     10 components explain {found[:10].sum() / found.sum():.1%} of the variance")


if __name__ == "__main__":
    run()
