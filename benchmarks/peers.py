"""The other CPU libraries, each given its preferred layout outside the timed call."""

import contextlib
import ctypes
import functools
import importlib.metadata
import os
import platform
from collections.abc import Callable, Iterator
from typing import Any

import ducc0
import numpy as np
import scipy.linalg
import threadpoolctl
import torch

Contenders = dict[str, Callable[[], Any]]

HAS_MKL = platform.machine() == "x86_64"
_COLUMN_MAJOR, _UPPER = 102, 121


@functools.cache
def _mkl() -> ctypes.CDLL:
    os.environ["MKL_THREADING_LAYER"] = "GNU"  # shares PyTorch's pool; a second one would compete with it
    files = importlib.metadata.files("mkl") or []
    return ctypes.CDLL(next(str(file.locate()) for file in files if "libmkl_rt.so" in file.name))


@contextlib.contextmanager
def threads(count: int) -> Iterator[None]:
    if HAS_MKL:
        _mkl().MKL_Set_Num_Threads(count)
    torch.set_num_threads(count)
    ducc0.misc.resize_thread_pool(count)
    with threadpoolctl.threadpool_limits(count):
        yield


def versions() -> dict[str, str]:
    names = ["torch", "scipy", "ducc0", *(["mkl", "mkl_fft"] if HAS_MKL else [])]
    kernels = {pool["architecture"] for pool in threadpoolctl.threadpool_info() if "architecture" in pool}
    return {name: importlib.metadata.version(name) for name in names} | {
        "OpenBLAS kernel": ", ".join(kernels)
    }


def qr(a: torch.Tensor) -> Contenders:
    column_major = a.mT.contiguous().mT
    array = column_major.numpy()
    return {
        "torch": lambda: torch.linalg.qr(column_major),
        "scipy": lambda: scipy.linalg.qr(array, mode="economic", check_finite=False),
    }


def fft(x: torch.Tensor, n: int) -> Contenders:
    """rfft of real input, irfft of complex input."""
    array, count, name = x.numpy(), torch.get_num_threads(), "irfft" if x.is_complex() else "rfft"
    if x.is_complex():
        ducc = functools.partial(ducc0.fft.c2r, lastsize=n, forward=False, inorm=2)
    else:
        ducc = functools.partial(ducc0.fft.r2c)
    contenders: Contenders = {
        "torch": functools.partial(getattr(torch.fft, name), x, n),
        "ducc0": functools.partial(ducc, array, axes=(x.dim() - 1,), nthreads=count),
    }
    if HAS_MKL:
        import mkl_fft  # after _mkl() has chosen the threading layer

        contenders["mkl_fft"] = functools.partial(getattr(mkl_fft, name), array, n)
    return contenders


def sbmv(a: torch.Tensor, x: torch.Tensor) -> Contenders:
    band, vector = np.asfortranarray(a.numpy()), x.numpy()
    k, n = band.shape[0] - 1, band.shape[1]
    contenders: Contenders = {"OpenBLAS": lambda: scipy.linalg.blas.ssbmv(k, 1.0, band, vector)}

    def mkl() -> np.ndarray:
        y = np.empty_like(vector)
        at, xt, yt = (ctypes.c_void_p(array.ctypes.data) for array in (band, vector, y))
        one, zero = ctypes.c_float(1), ctypes.c_float(0)
        _mkl().cblas_ssbmv(_COLUMN_MAJOR, _UPPER, n, k, one, at, k + 1, xt, 1, zero, yt, 1)
        return y

    return contenders | ({"MKL": mkl} if HAS_MKL else {})
