"""Low-rank work on NPU tensors, unmodified. The stand-in fails any call on the AI CPU or the host."""

from functools import partial

import pytest
import torch
import torch_npu  # noqa: F401
from torch.utils._pytree import tree_leaves

import torch_ascend_ops as ops
from benchmarks.packages import galore_step, pissa, soap_steps
from tests.acceleration.differential import taken
from tests.models.cases import assert_near
from tests.npu.releases import skip_before_2_9

pytestmark = pytest.mark.npu

linalg = torch.linalg


def product(u, s, v):
    return s, (u * s.unsqueeze(-2)) @ v.mT


def nearest_rotation(a):
    u, _, vh = linalg.svd(a)
    return u[..., :6] @ vh


def inverse_root(a):
    w, v = linalg.eigh(a.mT @ a + torch.eye(6, device=a.device))
    return product(v, w.rsqrt(), v)


# No result depends on the signs of the vectors.
CALLS = {
    "svd_lowrank": lambda a: product(*torch.svd_lowrank(a, 6)),
    "pca_lowrank": lambda a: product(*torch.pca_lowrank(a, 6)),
    "pinv": lambda a: (linalg.pinv(a), linalg.pinv(a, rtol=1e-3), torch.pinverse(a)),
    "norms": lambda a: (linalg.matrix_norm(a, 2), linalg.matrix_norm(a, "nuc"), linalg.eigvalsh(a[:6])),
    "full matrices": nearest_rotation,
    "eigh": inverse_root,
}


@pytest.mark.sampled
@pytest.mark.parametrize("name", CALLS)
def test_pytorchs_functions_and_their_gradients(name):
    skip_before_2_9(True)

    def run(a):
        with torch.no_grad():
            plain = CALLS[name](a)
        results = tree_leaves(CALLS[name](a.requires_grad_()))
        return plain, results, torch.autograd.grad(sum(x.sin().sum() for x in results), a)

    a = torch.randn(20, 6)
    with ops.accelerate() as calls:
        got = run(a.npu())
    assert_near(got, run(a.double()), 1e-4)
    assert {"torch.linalg.svd", "torch.linalg.eigh"} & set(taken(calls))


@pytest.mark.parametrize("mode", [torch.enable_grad, torch.inference_mode])
@pytest.mark.parametrize("function", [linalg.pinv, linalg.matrix_rank])
def test_tolerances(mode, function):
    skip_before_2_9(True)
    a, half = torch.tensor([[4, 2e-7, 0.6, 0], [1, 1, 1e-3, 0.1]]).diag_embed(), torch.tensor(0.5)

    def run(a, half):
        choices = (
            {},
            {"atol": 0.5},
            {"atol": 1e300},
            {"rtol": 0.5},
            {"atol": half},
            {"rtol": half, "hermitian": True},
        )
        return [function(a, **options) for options in choices]

    with mode(), ops.accelerate():
        got = run(a.npu(), half.npu())
    assert_near(got, run(a, half))


def test_half_types_keep_their_dtype():
    a = torch.randn(9, 7).half()
    with ops.accelerate():
        factors = linalg.svd(a.npu())
    assert {x.dtype for x in factors} == {torch.float16}
    assert_near(factors.S, linalg.svdvals(a.double()), 1e-3)


PACKAGES = {
    "PiSSA": (partial(pissa, 40, 100, 4), {"torch.linalg.svd"}),
    "GaLore": (partial(galore_step, 40, 100, 4), {"torch.linalg.svd"}),
    "SOAP": (partial(soap_steps, 12), {"torch.linalg.eigh", "torch.linalg.qr"}),
}


@pytest.mark.long
@pytest.mark.parametrize("name", PACKAGES)
def test_other_peoples_packages(name):
    make, functions = PACKAGES[name]
    torch.manual_seed(0)
    expected = make()()
    torch.manual_seed(0)
    with ops.accelerate() as calls:
        got = make(device="npu")()
    assert {x.device.type for x in tree_leaves(got)} == {"npu"} and set(taken(calls)) == functions
    assert_near(got, expected, 1e-3)
