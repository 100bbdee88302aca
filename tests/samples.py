"""One ordinary call of each operator with an independent answer, for tests about something else."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import torch

import torch_ascend_ops as ops


@dataclass(frozen=True)
class Sample:
    operator: Any
    arguments: tuple
    expected: np.ndarray
    bound: float

    def check(self, result):
        got = (result[0] if isinstance(result, tuple) else result).cpu().numpy()
        assert got.shape == self.expected.shape
        assert np.linalg.norm(got - self.expected) <= self.bound * np.linalg.norm(self.expected)

    def run(self):
        self.check(self.operator(*self.arguments))


def _tsqr(noise, n):
    a = noise(2, 4 * n + 30, 5)
    q, r = np.linalg.qr(a.double().numpy())
    return Sample(ops.tsqr, (a,), q * np.sign(np.diagonal(r, axis1=-2, axis2=-1))[:, None], 5e-6)


def _rfft(noise, n):
    x = noise(3, n)
    return Sample(ops.rfft, (x,), np.fft.rfft(x.double().numpy()), 2e-6)


def _irfft(noise, n):
    x = torch.view_as_complex(noise(3, n + 1, 2))
    return Sample(ops.irfft, (x,), np.fft.irfft(x.cdouble().numpy()), 2e-6)


def _ssbmv(noise, n):
    a, x = noise(2, n + 1), noise(n + 1)
    above = np.diag(a[0, 1:].double().numpy(), 1)
    return Sample(ops.ssbmv, (a, x), (np.diag(a[1].double().numpy()) + above + above.T) @ x.numpy(), 2e-6)


def _floor_mod(noise, n):
    a, b = noise(3, n) * 1e9, noise(n)
    return Sample(ops.floor_mod, (a, b), np.remainder(a.numpy(), b.numpy()), 0)


def _complex(noise, n):
    real, imag = noise(3, n), noise(3, 1)
    return Sample(ops.complex, (real, imag), real.numpy() + 1j * imag.numpy(), 0)


_MAKERS = {maker.__name__[1:]: maker for maker in (_tsqr, _rfft, _irfft, _ssbmv, _floor_mod, _complex)}
OPERATORS = list(_MAKERS)


def sample(name, size=100, seed=0):
    generator = torch.Generator().manual_seed(seed)
    return _MAKERS[name](lambda *shape: torch.randn(shape, generator=generator), size)
