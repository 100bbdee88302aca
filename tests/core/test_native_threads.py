"""How the native kernels share work, whatever the operator."""

import os
import subprocess
import sys

import pytest
import torch

import torch_ascend_ops as ops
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

CALLS_ON_SUBNORMALS = {
    "rfft": ops.rfft,
    "ssbmv": lambda x: ops.ssbmv(torch.ones(2, x.shape[-1]), x),
    "floor_mod": lambda x: ops.floor_mod(x, 3),
}


def test_no_share_is_lost_when_openmp_grants_fewer_threads():
    environment = {**os.environ, "OMP_THREAD_LIMIT": "2", "TORCH_ASCEND_OPS_BACKEND": "native"}
    subprocess.run([sys.executable, "-c", RUN_ON_SEVEN_THREADS], env=environment, check=True)


@pytest.mark.parametrize("name", CALLS_ON_SUBNORMALS)
def test_every_thread_flushes_subnormals_when_the_caller_does(name):
    call, subnormals = CALLS_ON_SUBNORMALS[name], torch.full((2048, 1024), 1e-40)
    with ops.use_backend("native"):
        kept = with_threads(1, call, subnormals)
        assert kept.any()
        assert torch.equal(with_threads(3, call, subnormals), kept)
        assert torch.set_flush_denormal(True)
        try:
            flushed = with_threads(3, call, subnormals)
        finally:
            torch.set_flush_denormal(False)
        assert not flushed.any()
        assert torch.equal(with_threads(3, call, subnormals), kept)
