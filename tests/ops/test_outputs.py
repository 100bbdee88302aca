"""Outputs are new tensors, laid out exactly as the fake kernels say."""

import itertools
from functools import partial

import pytest
import torch
from torch.utils._pytree import tree_leaves

import torch_ascend_ops as ops
from tests.samples import OPERATORS, on_one_tensor

CALLS = {name: on_one_tensor(name) for name in OPERATORS} | {
    **{f"rfft {dim}": partial(ops.rfft, dim=dim) for dim in range(2)},
    **{f"irfft {dim} to {n}": partial(ops.irfft, n=n, dim=dim) for dim in range(3) for n in (1, 4)},
    "eigh": lambda x: ops.eigh(x @ x.mT),
    "lstsq of many sides": lambda x: ops.lstsq(x, x.repeat(1, 1, 50), ridge=1.0),
}
# These need an option for some of the shapes.
for name, options in {"irfft": {"n": 3}, "irfftn": {"s": (2, 3)}, "lstsq": {"ridge": 1.0}}.items():
    CALLS[name] = partial(CALLS[name], **options)


@pytest.mark.parametrize("call", CALLS.values(), ids=CALLS.keys())
def test_outputs_have_the_fake_strides_and_may_change_in_place(backend, call):
    for shape in itertools.product([1, 3], repeat=3):
        x = backend.place(torch.randn(shape).permute(2, 0, 1)).requires_grad_()
        for real, fake in zip(tree_leaves(call(x)), tree_leaves(call(x.to("meta"))), strict=True):
            assert (real.shape, real.stride(), real.storage_offset()) == (fake.shape, fake.stride(), 0)
            assert real._base is None
            (torch.view_as_real(real) if real.is_complex() else real).zero_()
