"""Outputs are new tensors, laid out exactly as the fake kernels say."""

import itertools
from functools import partial

import pytest
import torch
from torch.utils._pytree import tree_leaves

import torch_ascend_ops as ops

CALLS = {
    "tsqr": ops.tsqr,
    **{f"rfft {dim}": partial(ops.rfft, dim=dim) for dim in range(3)},
    **{f"irfft {dim} to {n}": partial(ops.irfft, n=n, dim=dim) for dim in range(3) for n in (1, 4)},
    "ssbmv": lambda x: ops.ssbmv(x, x[:, 0]),
    "lstsq": lambda x: ops.lstsq(x, x, ridge=1.0),
    "lstsq of many sides": lambda x: ops.lstsq(x, x.repeat(1, 1, 50), ridge=1.0),
    "solveh_banded": lambda x: ops.solveh_banded(x, x[:, 0]),
    "floor_mod": lambda x: ops.floor_mod(x, x),
    "complex": lambda x: ops.complex(x, x),
}


@pytest.mark.parametrize("call", CALLS.values(), ids=CALLS.keys())
def test_outputs_have_the_fake_strides_and_may_change_in_place(backend, call):
    for shape in itertools.product([1, 3], repeat=3):
        x = backend.place(torch.randn(shape).permute(2, 0, 1)).requires_grad_()
        for real, fake in zip(tree_leaves(call(x)), tree_leaves(call(x.to("meta"))), strict=True):
            assert (real.shape, real.stride(), real.storage_offset()) == (fake.shape, fake.stride(), 0)
            assert real._base is None
            (torch.view_as_real(real) if real.is_complex() else real).zero_()
