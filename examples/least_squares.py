"""Fit with lstsq, and compute a randomised SVD with tsqr: `python examples/least_squares.py`."""

import torch
from sklearn.datasets import load_diabetes, load_digits

import torch_ascend_ops


def randomised_svd(a, rank, oversampling=10, iterations=3):
    """Return U, S and Vh for the `rank` largest singular values."""
    basis = torch_ascend_ops.tsqr(a @ torch.randn(a.shape[1], rank + oversampling)).Q
    for _ in range(iterations):
        basis = torch_ascend_ops.tsqr(a @ torch_ascend_ops.tsqr(a.T @ basis).Q).Q
    u, s, vh = torch.linalg.svd(basis.T @ a, full_matrices=False)
    return basis @ u[:, :rank], s[:rank], vh[:rank]


def main():
    """Return the relative errors of the fit and of the singular values, against LAPACK in float64."""
    features, progress = map(torch.from_numpy, load_diabetes(return_X_y=True, scaled=False))
    design = torch.column_stack((features, torch.ones_like(progress)))
    exact = torch.linalg.lstsq(design, progress[:, None]).solution
    fitted = torch_ascend_ops.lstsq(design.float(), progress.float()[:, None]).solution
    fit_error = (fitted - exact).norm() / exact.norm()

    digits = torch.from_numpy(load_digits().data)
    values = randomised_svd(digits.float(), 8)[1]
    return fit_error.item(), (values / torch.linalg.svdvals(digits)[:8] - 1).abs().max().item()


if __name__ == "__main__":
    torch.manual_seed(0)
    print("error of the fit: {:.1e}; of the singular values: {:.1e}".format(*main()))
