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
    """Return exp(-2 pi i phases / n), exact at the quarter turns."""
    if phases.size > n:
        picked: Array = _roots(np.arange(n), n)[phases % n]
        return picked
    turns = phases % n
    roots: Array = np.exp(-2j * np.pi / n * turns)
    quarters = 4 * turns % n == 0
    roots[quarters] = roots[quarters].round()
    return roots


def _dft(bins: Array, samples: int, n: int) -> Array:
    return _roots(bins[..., None] * np.arange(samples), n)


def _floats(values: Array) -> torch.Tensor:
    return torch.from_numpy(np.ascontiguousarray(values, np.float32))


def _planes(values: Array) -> Array:
    """Split the complex [..., j] into [..., real or imaginary, j]."""
    return np.stack([values.real, values.imag], -2, dtype=np.float32)


def _on_planes(matrix: Array) -> Array:
    """Return the complex [..., k, j] as a real [..., k, part of output, part of input, j]."""
    return np.stack([_planes(matrix.conj()), _planes(1j * matrix.conj())], -3)


def _prefixes(rows: int, n1: int, n2: int) -> Array:
    """Return k1 + n1 k2, indexed by [k1, k2]."""
    prefixes: Array = np.arange(rows)[:, None] + n1 * np.arange(n2)
    return prefixes


def _for_each_part(factors: Array, parts: int) -> Array:
    """Return the factors for the real and the imaginary part of a number, along a new last axis."""
    each: Array = factors[..., None] * np.array([1, 1j])[:parts]
    return each


def _by_output_part(factors: Array, input_axes: int) -> torch.Tensor:
    return _floats(_planes(factors.reshape(*factors.shape[:-input_axes], -1)))


def _weights(bins: int, n: int) -> Array:
    """Return how many bins of the whole spectrum each of a half spectrum stands for."""
    return np.where(2 * np.arange(bins) % n == 0, 1, 2)[:, None]


def dft(n: int, bins: int, samples: int, parts: int, sign: int, scale: float) -> torch.Tensor:
    """Return the table [(bin, part), (sample, part)] of a whole transform, or of its first stage."""
    return _by_output_part(_for_each_part(scale * _dft(sign * np.arange(bins), samples, n), parts), 2)


def plane_rows(
    n: int, bins: int, samples: int, parts: int, sign: int, scale: float, weighted: bool
) -> torch.Tensor:
    """Return a plane's second table: [(bin, part), (part of the first stage's result, sample, part)]."""
    factors = scale * (_weights(bins, n) if weighted else 1) * _dft(sign * np.arange(bins), samples, n)
    return _by_output_part(_for_each_part(_for_each_part(factors, 2).swapaxes(1, 2), parts), 3)


def whole_plane(
    rows: tuple[int, int, int],
    columns: tuple[int, int, int],
    parts: int,
    sign: int,
    scale: float,
    weighted: bool,
) -> torch.Tensor:
    """Return the table [(row bin, column bin, part), (row, column, part)]. An axis is (n, bins, samples)."""
    down, across = (_dft(sign * np.arange(bins), samples, n) for n, bins, samples in (rows, columns))
    weights = _weights(columns[1], columns[0]) if weighted else 1
    return _by_output_part(_for_each_part(np.kron(down, scale * weights * across), parts), 2)


def real_inverse_dft(n: int, scale: float, head: int) -> torch.Tensor:
    """Return the table [sample, input] of a real inverse.

    The inputs are bin 0, padded to `head`, and then the parts of the other bins.
    """
    parts = _planes(scale * _weights(n // 2 + 1, n) * _dft(np.arange(n // 2 + 1), n, n)).reshape(-1, n)
    return _floats(np.concatenate([parts[:1], np.zeros((head - 1, n)), parts[2 : n + 1]]).T)


def complex_dft(n: int, samples: int, scale: float) -> torch.Tensor:
    """Return the table [(k, part), (part, j)] of a complex DFT, for the first `samples` values of j."""
    return _floats(_on_planes(scale * _dft(np.arange(n), samples, n)))


def middle_stage(rows: int, n1: int, n2: int, sign: int) -> torch.Tensor:
    """Return the middle stage's table [k1, (k2, part), (part, j2)], twiddle factors included."""
    return _floats(_on_planes(_dft(sign * _prefixes(rows, n1, n2), n2, n1 * n2)))


def last_stage(
    rows: int, n1: int, n2: int, r: int, count: int, parts: int, sign: int, scale: float
) -> torch.Tensor:
    """Return the last stage's table, twiddle factors included.

    Its indices are [k1, k2, (direct or mirrored, q < count, part), (part, j3, part of the input)]. For a real
    signal, mirrored entry q is the conjugate of bin r - 1 - q. Reversing the sign of the exponent also gives
    the conjugate.
    """
    q = np.arange(count)
    bins = _prefixes(rows, n1, n2)[..., None, None] + n1 * n2 * np.stack([q, r - 1 - q])
    factors = _for_each_part(scale * _dft(bins, r, n1 * n2 * r), 2).swapaxes(-1, -2)
    factors[:, :, int(sign > 0)].imag *= -1
    return _by_output_part(_for_each_part(factors, parts), 3)


def twiddles(rows: int, n1: int, n2: int, r: int, parts: int) -> torch.Tensor:
    """Return the factors before the last stage, as [k1, k2, part, (j3, part of the input)]."""
    return _floats(_planes(_dft(_prefixes(rows, n1, n2), r, n1 * n2 * r).repeat(parts, -1)))


def ones(count: int) -> torch.Tensor:
    return torch.ones(count, dtype=torch.float32, device="cpu")


def _chirp(index: Array, n: int, sign: int) -> Array:
    return _roots(sign * index * index, 2 * n)


def chirp(n: int, count: int, sign: int, scale: float) -> torch.Tensor:
    """Return exp(-sign pi i j^2 / n), as [part, j]."""
    return _floats(_planes(scale * _chirp(np.arange(count), n, sign)))


def _chirp_spectrum(n: int, bins: int, sign: int, n1: int, n2: int, r: int) -> Array:
    """Return the conjugate chirp's spectrum, as [k1, k2, q].

    The chirp is taken at every distance from a sample to a bin, wrapped around.
    """
    distances = np.arange(1 - n, bins)
    response = np.zeros(n1 * n2 * r, np.complex128)
    response[distances] = _chirp(np.arange(n), n, sign).conj()[abs(distances)]
    return np.fft.fft(response, norm="forward").reshape(r, n2, n1).T


def chirp_spectrum(n: int, bins: int, sign: int, n1: int, n2: int, r: int) -> torch.Tensor:
    """Return the conjugate chirp's spectrum, as [k1, k2, part, q]."""
    return _floats(_planes(_chirp_spectrum(n, bins, sign, n1, n2, r)))


def planar_dft(n: int) -> torch.Tensor:
    """Return the table [(part, k), (part, j)] of a complex DFT."""
    return _floats(_on_planes(_dft(np.arange(n), n, n)).swapaxes(0, 1))


def chirp_filter(n: int, bins: int, sign: int, n1: int, n2: int, r: int) -> torch.Tensor:
    """Return one table for the last stage, the product with the chirp's spectrum, and the stage's inverse.

    Its indices are [k1, k2, (part, j3), (part, j3)].
    """
    index = np.arange(r)
    circulant = np.fft.ifft(_chirp_spectrum(n, bins, sign, n1, n2, r), norm="forward")[
        ..., (index[:, None] - index) % r
    ]
    factors = _dft(_prefixes(n1, n1, n2), r, n1 * n2 * r)
    return _floats(_on_planes(factors.conj()[..., None] * circulant * factors[..., None, :]).swapaxes(2, 3))


def _byte_offsets(indices: Array) -> torch.Tensor:
    return torch.from_numpy((4 * indices).astype(np.int32).ravel())


def plane_offsets(plane: int, to_planes: bool) -> torch.Tensor:
    """Return the offsets of a gather from interleaved numbers to two planes of `plane` floats, or back."""
    indices = np.arange(2 * plane)
    return _byte_offsets(indices.reshape((plane, 2) if to_planes else (2, plane)).T)


def reorder_offsets(
    n1: int, runs: int, stage_pitch: int, bins_pitch: int, bins_floats: int, inverse: bool
) -> torch.Tensor:
    """Return the offsets of a gather from a tile of stage rows to runs of bins, or back.

    csrc/ascend/fft/reorder.h reads them.
    """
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


def transpose_offsets(matrices: int, rows: int, columns: int, parts: int, pitch: int) -> torch.Tensor:
    """Return the offsets of a gather from rows `pitch` floats apart to each matrix's dense transpose."""
    matrix, column, row, part = np.ogrid[:matrices, :columns, :rows, :parts]
    return _byte_offsets((matrix * rows + row) * pitch + column * parts + part)
