import math

import numpy as np
import torch

# Relative L2 error on random input: the float32 bound, plus one rounding for the narrow dtypes.
BOUNDS = {
    torch.float64: 1e-14,
    torch.float32: 2e-6,
    torch.float16: 2**-11 + 2e-6,
    torch.bfloat16: 2**-8 + 2e-6,
}


def ssbmv(a, x, y=None, *, alpha=1.0, beta=1.0, upper=True):
    """In float64, looking each A[i, j] up by LAPACK's rule."""
    a, x = (operand.double().numpy(force=True) for operand in (a, x))
    k, n = a.shape[-2] - 1, a.shape[-1]
    result = np.zeros((*np.broadcast_shapes(a.shape[:-2], x.shape[:-1]), n))
    with np.errstate(all="ignore"):
        for offset in range(-min(k, n), min(k, n) + 1) if alpha != 0 else ():
            i = np.arange(max(0, -offset), min(n, n - offset))
            j = i + offset
            low, high = np.minimum(i, j), np.maximum(i, j)
            result[..., i] += (a[..., k + low - high, high] if upper else a[..., high - low, low]) * x[..., j]
        result = alpha * result
        if y is not None:
            result = result + (beta * y.double().numpy(force=True) if beta != 0 else np.zeros(y.shape))
    return torch.from_numpy(result)


def band(n, k, upper, batch=(), dtype=torch.float32):
    """Noise, with NaN in the unused corner."""
    rows, columns = torch.arange(k + 1)[:, None], torch.arange(n)
    unused = rows + columns < k if upper else rows + columns >= n
    return torch.randn(*batch, k + 1, n, dtype=torch.float64).masked_fill_(unused, math.nan).to(dtype)


def definite(n, k, upper, batch=(), dtype=torch.float32):
    a = band(n, k, upper, batch, torch.float64).tanh()
    a[..., -1 if upper else 0, :] += 2 * min(k, n) + 2
    return a.to(dtype)


def dense(a, upper):
    return ssbmv(a.unsqueeze(-3), torch.eye(a.shape[-1]), upper=upper).numpy()


def column_major(a, padding=0):
    """BLAS's layout, with lda = k + 1 + padding."""
    rows = a.size(-2)
    return a.new_full((*a.shape[:-2], a.size(-1), rows + padding), math.nan)[..., :rows].mT.copy_(a)


def relative_error(actual, expected):
    return ((actual.double() - expected).norm() / expected.norm().clamp_min(1e-300)).item()
