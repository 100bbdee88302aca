"""How the native kernels share work, whatever the operator."""

import os
import subprocess
import sys

import pytest
import torch

import torch_ascend_ops as ops
from tests.samples import OPERATORS, SAMPLES, noise, on_cpu
from tests.threads import with_threads

RUN_ON_SEVEN_THREADS = """
import torch
import torch_ascend_ops as ops
from tests.samples import OPERATORS, sample

torch.set_num_threads(7)
for name in OPERATORS:
    sample(name, size=2000 if name == "ssbmv" else 200000).run()

# The samples give these two drivers too little to share.
diagonal, x = torch.randn(1, 1 << 20), torch.randn(1 << 20)
assert torch.equal(ops.ssbmv(diagonal, x), diagonal[0] * x)

small_matrices = torch.randn(50000, 3, 3)
q, r = ops.tsqr(small_matrices)
torch.testing.assert_close(q.double() @ r.double(), small_matrices.double(), rtol=0, atol=1e-5)
"""


@pytest.mark.long
def test_no_share_is_lost_when_openmp_grants_fewer_threads():
    environment = {**os.environ, "OMP_THREAD_LIMIT": "2", "TORCH_ASCEND_OPS_BACKEND": "native"}
    subprocess.run([sys.executable, "-c", RUN_ON_SEVEN_THREADS], env=environment, check=True)


@pytest.mark.parametrize("name", OPERATORS)
def test_every_thread_flushes_subnormals_when_the_caller_does(name):
    *others, last = SAMPLES[name].ordinary(noise(), 1000)
    subnormals = (last.expand(256, 1, *last.shape) * 1e-20 * 1e-20).contiguous()

    def bits(threads):
        results = on_cpu(with_threads(threads, SAMPLES[name].function, *others, subnormals))
        return [result.numpy().tobytes() for result in results]

    with ops.use_backend("native"):
        kept = bits(1)
        assert bits(3) == kept
        assert torch.set_flush_denormal(True)
        try:
            flushed = bits(3)
            assert bits(1) == flushed
        finally:
            torch.set_flush_denormal(False)
        assert (flushed != kept or name == "complex") and bits(3) == kept  # complex only moves bits
