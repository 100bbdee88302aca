"""audit() on CPU tensors says what the stand-in does with the same program on NPU tensors."""

import contextlib
import os

import pytest
import torch
import torch_npu  # noqa: F401
from torch.nn.functional import pad

import torch_ascend_ops as ops
from tests.npu.stand_in_only import IS_STAND_IN, needs_stand_in
from torch_ascend_ops._torch import hooks
from torch_ascend_ops._torch.schemas import base_name
from torch_ascend_ops.ascend import cann
from torch_ascend_ops.ascend.soc import find_soc

if IS_STAND_IN:
    from tests.npu.stand_in.host_operators import ARCH, BOOKKEEPING, OffTheAiCores

pytestmark = [
    pytest.mark.npu,
    needs_stand_in,
    pytest.mark.skipif(torch.__version__ < "2.9", reason="the table is that of a later torch_npu"),
]


def gradient(z):
    leaf = z.detach().requires_grad_()
    return torch.autograd.grad(leaf[1:].sum().real, leaf)


# x is real and positive definite, z is complex64, and w is complex128.
PROGRAMS = {
    "ordinary": lambda x, z, w: (x @ x).relu().sum(),
    "dense arithmetic": lambda x, z, w: (z * z + z).abs(),
    "real times complex": lambda x, z, w: x * z,
    "a number": lambda x, z, w: x + 1j,
    "strided": lambda x, z, w: z * z.mT,
    "conjugated": lambda x, z, w: z * z.conj(),
    "exp": lambda x, z, w: z.exp(),
    "sin": lambda x, z, w: z.sin(),
    "tanh": lambda x, z, w: z.tanh(),
    "not in the table": lambda x, z, w: z.acos(),
    "matmul": lambda x, z, w: z @ z,
    "tril": lambda x, z, w: z.tril(),
    "zeros": lambda x, z, w: z.new_zeros(3),
    "random": lambda x, z, w: torch.randn_like(z),
    "gradient": lambda x, z, w: gradient(z),
    "cat of complex128": lambda x, z, w: torch.cat((w, w)),
    "pad of complex128": lambda x, z, w: pad(w, (1, 1)),
    "product of complex128": lambda x, z, w: w * w,
    "float64": lambda x, z, w: w.real.exp(),
    "transforms": lambda x, z, w: torch.fft.irfft(torch.fft.rfft(x)),
    "transform of complex128": lambda x, z, w: torch.fft.fft(w),
    "remainder": lambda x, z, w: x % 3,
    "qr": lambda x, z, w: torch.linalg.qr(x),
    "complex qr": lambda x, z, w: torch.linalg.qr(z),
    "svd": lambda x, z, w: torch.linalg.svd(x),
    "eigh": lambda x, z, w: torch.linalg.eigh(x),
    "pinv": lambda x, z, w: (torch.linalg.pinv(x), torch.linalg.pinv(x, rtol=0.1)),
    "matrix_rank": lambda x, z, w: (torch.linalg.matrix_rank(x), torch.linalg.matrix_rank(x, rtol=0.1)),
    "lstsq": lambda x, z, w: torch.linalg.lstsq(x[:, :2], x),
    "det": lambda x, z, w: torch.linalg.det(x),
    "solve": lambda x, z, w: torch.linalg.solve(x, x),
    "solve_triangular": lambda x, z, w: torch.linalg.solve_triangular(x, x, upper=True),
    "cholesky": lambda x, z, w: torch.linalg.cholesky(x),
    "cholesky_ex": lambda x, z, w: torch.linalg.cholesky_ex(x),
    "inverse": lambda x, z, w: torch.inverse(x),
    "inv": lambda x, z, w: torch.linalg.inv(x),
    "by name": lambda x, z, w: ops.tsqr(x),
}


def first_place_off_the_ai_cores(program, inputs):
    try:
        program(*inputs)
    except OffTheAiCores as error:
        return error.place
    return None


CASES = [(name, torch.enable_grad) for name in PROGRAMS]
CASES += [
    pytest.param(name, torch.inference_mode, marks=pytest.mark.long)
    for name in PROGRAMS
    if name != "gradient"
]


@pytest.mark.parametrize("name, mode", CASES)
def test_audit_agrees_with_the_stand_in(name, mode):
    z = torch.randn(4, 4, dtype=torch.complex64)
    inputs = torch.eye(4) + 0.125, z, z.to(torch.complex128)
    placed = [tensor.npu() for tensor in inputs]
    with mode(), ops.audit(find_soc(os.environ["STAND_IN_SOC"]).name) as found:
        PROGRAMS[name](*inputs)
    for column, block in (("without", contextlib.nullcontext), ("within", ops.accelerate)):
        places = [getattr(row, column) for row in found.rows]
        told = next((place for place in places if place not in ("AI core", "torch_ascend_ops")), None)
        with mode(), block():
            assert first_place_off_the_ai_cores(PROGRAMS[name], placed) == told, f"{column}\n{found}"


def registered_operators():
    for name in torch._C._dispatch_get_all_op_names():
        packet, _, overload = name.removeprefix("aten::").partition(".")
        if name.startswith("aten::") and hasattr(torch.ops.aten, packet) and not BOOKKEEPING.match(packet):
            yield getattr(getattr(torch.ops.aten, packet), overload or "default")


@pytest.mark.skipif(not torch.__version__.startswith("2.13"), reason="the table is that of torch_npu 2.13")
def test_the_table_names_each_operator_that_torch_npu_does_not_split_as_pytorch_does():
    """Otherwise audit() would judge it by PyTorch's parts."""
    missing = {
        base_name(operator)
        for operator in registered_operators()
        if hooks.has_kernel(operator, "PrivateUse1")
        and hooks.calls_others(operator, "CPU")
        and not (hooks.is_composite(operator) or operator.is_view or torch.Tag.inplace_view in operator.tags)
        and cann.facts_of(ARCH, operator) is None
    }
    assert not missing, " ".join(sorted(missing))
