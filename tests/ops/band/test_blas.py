import itertools
import math

import numpy as np
import pytest
import torch

from torch_ascend_ops.ops.band import blas

NAN = math.nan


def positions(n, increment):
    steps = np.arange(n) * abs(increment)
    return steps if increment > 0 else steps[::-1].copy()


def buffer_for(values, increment):
    """`values` where BLAS addresses them, among NaN."""
    buffer = torch.full((len(values) * abs(increment) + 2,), NAN)
    buffer[positions(len(values), increment)] = torch.from_numpy(values)
    return buffer


def symmetric_band(rng, uplo, n, k, lda):
    matrix, stored = np.zeros((n, n)), torch.full((n * lda,), NAN)
    for j in range(n):
        for i in range(max(0, j - k), j + 1) if uplo == "U" else range(j, min(n, j + k + 1)):
            value = float(rng.standard_normal(dtype=np.float32))
            stored[j * lda + i - j + (k if uplo == "U" else 0)] = matrix[i, j] = matrix[j, i] = value
    return matrix, stored


@pytest.mark.parametrize("uplo", "UL")
@pytest.mark.parametrize("n", [0, 1, 2, 3, 5, 9])
def test_the_reference_blas_grid(backend, uplo, n):
    rng = np.random.default_rng(n)
    for k, incx, incy in itertools.product([0, 1, 2, 4], [1, 2, -1, -2], [1, 2, -1, -2]):
        matrix, a = symmetric_band(rng, uplo, n, k, k + 2)
        x, y = rng.standard_normal((2, n), dtype=np.float32)
        a, source = backend.place(a), backend.place(buffer_for(x, incx))
        for alpha, beta in itertools.product([0.0, 1.0, 0.7], [0.0, 1.0, 0.9]):
            target = backend.place(buffer_for(y, incy))
            assert blas.ssbmv(uplo, n, k, alpha, a, k + 2, source, incx, beta, target, incy) is target
            got = target.cpu().numpy()
            error = np.abs(got[positions(n, incy)] - (alpha * matrix @ x + beta * y.astype(np.float64)))
            assert (error <= 4 * 2.0**-23 * (alpha * np.abs(matrix) @ np.abs(x) + beta * np.abs(y))).all()
            assert np.isnan(got).sum() == len(got) - n


def call(**changes):
    band, x = torch.tensor([NAN, 4, 1, 5, 2, 6]), torch.tensor([1.0, 2, 3])
    arguments = {"uplo": "u", "n": 3, "k": 1, "alpha": 1.0, "a": band, "lda": 2, "x": x, "incx": 1}
    return arguments | {"beta": 0.0, "y": torch.full((3,), NAN), "incy": 1} | changes


def repeated_call(repeats, **changes):
    """`call`'s matrix `repeats` times along the diagonal."""
    one = call()
    a = torch.cat([one["a"], one["a"].nan_to_num().repeat(repeats - 1)])
    return call(n=3 * repeats, a=a, x=one["x"].repeat(repeats), y=one["y"].repeat(repeats), **changes)


@pytest.mark.parametrize("repeats", [1, 64, 1000])
@pytest.mark.parametrize("incx, expected", [(1, [6, 17, 22]), (-1, [14, 15, 10])])
def test_nan_in_ignored_places_and_negative_increments(backend, incx, expected, repeats):
    assert backend.run(blas.ssbmv, **repeated_call(repeats, incx=incx)).tolist() == expected * repeats
    with pytest.raises(ValueError, match=f"a must have at least {9 * repeats} elements"):
        backend.run(blas.ssbmv, **repeated_call(repeats, incx=incx, k=2, lda=3))


def test_x_and_y_may_be_one_buffer(backend):
    both = backend.place(torch.tensor([1.0, 2, 3]))
    blas.ssbmv(**call(a=backend.place(call()["a"]), x=both, y=both, beta=1.0))
    assert both.tolist() == [7, 19, 25]


def test_buffers_may_be_strided_views(backend):
    spread = {name: call()[name].repeat_interleave(2)[1::2] for name in "axy"}
    assert backend.run(blas.ssbmv, **call(**spread)).tolist() == [6, 17, 22]


@pytest.mark.parametrize(
    "changes, error, message",
    [
        ({"uplo": "X"}, ValueError, "uplo must be 'U' or 'L'; got 'X'"),
        ({"n": -1}, ValueError, "n must be at least 0; got -1"),
        ({"k": -1}, ValueError, "k must be at least 0; got -1"),
        ({"lda": 1}, ValueError, "lda must be at least 2; got 1"),
        ({"incx": 0}, ValueError, "incx must not be 0"),
        ({"incy": 0}, ValueError, "incy must not be 0"),
        ({"k": 2, "lda": 3}, ValueError, "a must have at least 9 elements; got 6"),
        ({"incx": -2}, ValueError, "x must have at least 5 elements; got 3"),
        ({"incy": 2}, ValueError, "y must have at least 5 elements; got 3"),
        ({"a": torch.ones(2, 3)}, ValueError, r"a must be flat; got shape \(2, 3\)"),
        ({"x": torch.ones(3, dtype=torch.int32)}, TypeError, "x must be .* got torch.int32"),
    ],
)
def test_bad_arguments_leave_y_alone(changes, error, message):
    arguments = call(**changes)
    with pytest.raises(error, match=f"blas.ssbmv: {message}"):
        blas.ssbmv(**arguments)
    assert arguments["y"].isnan().all()
