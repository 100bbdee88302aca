"""Other people's spectral packages, unmodified."""

from functools import partial

import pytest

import torch_ascend_ops as ours
from benchmarks.packages import convolution, fno_step, toeplitz_solve

from .differential import compare, taken

JOBS = {
    "FNO, 1-D": partial(fno_step, 2, 4, (4,), (20,)),
    "FNO, 2-D": partial(fno_step, 2, 4, (4, 4), (9, 12)),
    "FNO, 3-D": partial(fno_step, 1, 2, (2, 4, 4), (5, 6, 8)),
    "convolution, 1-D": partial(convolution, 2, 3, (700,), (33,)),
    "convolution, 2-D": partial(convolution, 2, 2, (30, 21), (5, 7)),
    "Toeplitz solve": partial(toeplitz_solve, 100, 3),
}


@pytest.mark.parametrize("name", JOBS)
@pytest.mark.parametrize("computed_on", ["native", "simulator"])
def test_every_transform_is_taken(computed_on, name):
    job = JOBS[name]()
    job()  # some warn only once
    with ours.use_backend(computed_on):
        calls = taken(compare(job, 1e-3))
    assert sum(count for function, count in calls.items() if "fft" in function) >= 3
