"""The other CPU libraries, each given its preferred layout outside the timed call."""

import contextlib
import ctypes
import functools
import importlib.metadata
import os
import platform
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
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


def fft(name: str, x: torch.Tensor, lengths: tuple[int, ...], dims: tuple[int, ...]) -> Contenders:
    """Return the peers of a transform. `name` is the name of its one-dimensional form."""
    array, axes = x.numpy(), tuple(dim % x.dim() for dim in dims)
    ducc = {
        "fft": ducc0.fft.c2c,
        "rfft": ducc0.fft.r2c,
        "irfft": functools.partial(ducc0.fft.c2r, lastsize=lengths[-1], forward=False, inorm=2),
    }[name]
    options = (lengths, dims) if len(dims) > 1 else (*lengths, *dims)
    contenders: Contenders = {
        "torch": functools.partial(getattr(torch.fft, name + "n" * (len(dims) > 1)), x, *options),
        "ducc0": functools.partial(ducc, array, axes=axes, nthreads=torch.get_num_threads()),
    }
    if HAS_MKL and len(dims) == 1:
        import mkl_fft  # after _mkl() has chosen the threading layer

        contenders["mkl_fft"] = functools.partial(getattr(mkl_fft, name), array, *options)
    return contenders


@contextlib.contextmanager
def mkl_environments() -> Iterator[list[dict[str, str]]]:
    """Yield the environments to measure in.

    On a processor that is not Intel's, MKL picks slower code unless it is told otherwise.
    """
    # Without these, chance decides whose output gets fresh pages. Their faults take longer than most kernels.
    steady = {**os.environ, "MALLOC_MMAP_MAX_": "0", "MALLOC_TRIM_THRESHOLD_": str(1 << 32)}
    if not HAS_MKL or "GenuineIntel" in Path("/proc/cpuinfo").read_text():
        yield [steady]
        return
    with tempfile.TemporaryDirectory() as folder:
        library, source = f"{folder}/as_on_intel.so", "int mkl_serv_intel_cpu_true(void) { return 1; }"
        subprocess.run(
            ["cc", "-shared", "-fPIC", "-xc", "-", "-o", library], input=source, text=True, check=True
        )
        yield [steady, {**steady, "LD_PRELOAD": library}]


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


def lstsq(a: torch.Tensor, b: torch.Tensor) -> Contenders:
    a, b = (matrix.mT.contiguous().mT for matrix in (a, b))
    contenders: Contenders = {
        driver: functools.partial(torch.linalg.lstsq, a, b, driver=driver) for driver in ("gelsy", "gels")
    }
    if a.dim() == 2:
        work = int(scipy.linalg.lapack.sgels_lwork(*a.shape, b.shape[1])[0])
        contenders["scipy"] = lambda: [
            scipy.linalg.lapack.sgels(a.numpy(), b.numpy(), lwork=work)[1][: a.shape[1]]
        ]
    return contenders


def pbsv(a: torch.Tensor, b: torch.Tensor) -> Contenders:
    """Return LAPACK's band solve as a peer. The band is a lower one, which LAPACK solves faster."""
    systems, lapack = list(zip(a.mT.contiguous().mT.numpy(), b.numpy(), strict=True)), scipy.linalg.lapack
    if a.shape[-2] > 2:
        return {"spbsv": lambda: [lapack.spbsv(band, side, lower=1)[1] for band, side in systems]}
    diagonals = [(band[0].copy(), band[1, :-1].copy(), side) for band, side in systems]
    return {"sptsv": lambda: [lapack.sptsv(*system)[2] for system in diagonals]}
