"""The constants of the transforms: computed in float64 from phases reduced in integers, rounded once.

A length is split as n = n1 n2 r. Sample j1 n2 r + j2 r + j3 meets bin k1 + n1 k2 + n1 n2 q; the stages sum
over j1, j2 and j3 in turn. Matrices are [outputs, inputs], with complex numbers as pairs of real ones.
"""

from typing import Any

import numpy as np
import numpy.typing as npt
import torch

Array = npt.NDArray[Any]


def _roots(phases: Array, n: int) -> Array:
    """exp(-2 pi i phases / n), exact at the quarter turns."""
    turns = np.arange(n)
    roots = np.exp(-2j * np.pi / n * turns)
    quarters = 4 * turns % n == 0
    roots[quarters] = roots[quarters].round()
    picked: Array = roots[phases % n]
    return picked


def _dft(bins: Array, samples: int, n: int) -> Array:
    return _roots(bins[..., None] * np.arange(samples), n)


def _floats(values: Array) -> torch.Tensor:
    return torch.from_numpy(np.ascontiguousarray(values, np.float32))


def _planes(values: Array) -> Array:
    """[..., j] to [..., real or imaginary, j]."""
    return np.stack([values.real, values.imag], -2, dtype=np.float32)


def _on_planes(matrix: Array) -> Array:
    """The complex [..., k, j] as a real [..., k, part of output, part of input, j]."""
    return np.stack([_planes(matrix.conj()), _planes(1j * matrix.conj())], -3)


def _prefixes(rows: int, n1: int, n2: int) -> Array:
    """k1 + n1 k2 as [k1, k2]."""
    prefixes: Array = np.arange(rows)[:, None] + n1 * np.arange(n2)
    return prefixes


def real_dft(n: int, scale: float) -> torch.Tensor:
    """[(bin, part), sample]: a whole transform, or the first stage of one."""
    return _floats(_planes(scale * _dft(np.arange(n // 2 + 1), n, n)))


def real_inverse_dft(n: int, scale: float, head: int) -> torch.Tensor:
    """[sample, input]: the inputs are bin 0, padded to `head`, then the parts of the other bins."""
    weights = np.where(2 * np.arange(n // 2 + 1) % n == 0, scale, 2 * scale)
    parts = _planes(weights[:, None] * _dft(np.arange(n // 2 + 1), n, n)).reshape(-1, n)
    return _floats(np.concatenate([parts[:1], np.zeros((head - 1, n)), parts[2 : n + 1]]).T)


def complex_dft(n: int, samples: int) -> torch.Tensor:
    """[(k, part), (part, j)] for the first `samples` values of j."""
    return _floats(_on_planes(_dft(np.arange(n), samples, n)))


def middle_stage(rows: int, n1: int, n2: int) -> torch.Tensor:
    """[k1, (k2, part), (part, j2)], twiddle factors included."""
    return _floats(_on_planes(_dft(_prefixes(rows, n1, n2), n2, n1 * n2)))


def last_stage(rows: int, n1: int, n2: int, r: int, scale: float) -> torch.Tensor:
    """[k1, k2, (direct or mirrored, q, part), (part, j3)], twiddle factors included.

    Mirrored entry q is the conjugate of bin r - 1 - q, which is a bin in the lower half of the spectrum.
    """
    q = np.arange((r + 1) // 2)
    bins = _prefixes(rows, n1, n2)[..., None, None] + n1 * n2 * np.stack([q, r - 1 - q])
    matrix = _on_planes(scale * _dft(bins, r, n1 * n2 * r))
    matrix[:, :, 1, :, 1] *= -1
    return _floats(matrix)


def twiddles(rows: int, n1: int, n2: int, r: int) -> torch.Tensor:
    """[k1, k2, part, j3]: the factors before the last stage."""
    return _floats(_planes(_dft(_prefixes(rows, n1, n2), r, n1 * n2 * r)))


def ones(count: int) -> torch.Tensor:
    return torch.ones(count, dtype=torch.float32, device="cpu")


def _chirp(index: Array, n: int) -> Array:
    return _roots(index * index, 2 * n)


def chirp(n: int, count: int, scale: float) -> torch.Tensor:
    """[part, j]: exp(-pi i j^2 / n)."""
    return _floats(_planes(scale * _chirp(np.arange(count), n)))


def _chirp_spectrum(n: int, n1: int, n2: int, r: int) -> Array:
    """[k1, k2, q]: of the conjugate chirp at every distance from a sample to a bin, wrapped around."""
    distances = np.arange(1 - n, n // 2 + 1)
    response = np.zeros(n1 * n2 * r, np.complex128)
    response[distances] = _chirp(distances, n).conj()
    return np.fft.fft(response, norm="forward").reshape(r, n2, n1).T


def chirp_spectrum(n: int, n1: int, n2: int, r: int) -> torch.Tensor:
    """[k1, k2, part, q]"""
    return _floats(_planes(_chirp_spectrum(n, n1, n2, r)))


def planar_dft(n: int) -> torch.Tensor:
    """[(part, k), (part, j)]"""
    return _floats(_on_planes(_dft(np.arange(n), n, n)).swapaxes(0, 1))


def chirp_filter(n: int, n1: int, n2: int, r: int) -> torch.Tensor:
    """[k1, k2, (part, j3), (part, j3)]: the last stage, the chirp's spectrum and the way back, in one."""
    index = np.arange(r)
    circulant = np.fft.ifft(_chirp_spectrum(n, n1, n2, r), norm="forward")[..., (index[:, None] - index) % r]
    factors = _dft(_prefixes(n1, n1, n2), r, n1 * n2 * r)
    return _floats(_on_planes(factors.conj()[..., None] * circulant * factors[..., None, :]).swapaxes(2, 3))


def _byte_offsets(indices: Array) -> torch.Tensor:
    return torch.from_numpy((4 * indices).astype(np.int32).ravel())


def plane_offsets(plane: int, to_planes: bool) -> torch.Tensor:
    """For a gather from interleaved numbers to two planes of `plane` floats, or back."""
    indices = np.arange(2 * plane)
    return _byte_offsets(indices.reshape((plane, 2) if to_planes else (2, plane)).T)


def reorder_offsets(
    n1: int, runs: int, stage_pitch: int, bins_pitch: int, bins_floats: int, inverse: bool
) -> torch.Tensor:
    """For a gather from a tile of stage rows to runs of bins, or back (csrc/ascend/fft/reorder.h)."""
    rows = n1 // 2 + 1
    q, column, part = np.ogrid[:runs, : n1 + 1, :2]
    in_stage = np.where(column < rows, column, rows + n1 - column) * stage_pitch + 2 * q + part
    in_bins = q * bins_pitch + 2 * column + part
    if inverse:
        indices = np.full(2 * rows * stage_pitch, bins_floats - 1)
        indices[in_stage] = in_bins
    else:
        indices = np.zeros(bins_floats, np.int64)
        indices[in_bins] = in_stage
    return _byte_offsets(indices)
