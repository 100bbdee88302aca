"""Running a program with and without accelerate(), and comparing all that its user could notice."""

import contextlib
import re
import warnings
from dataclasses import dataclass
from typing import Any

import torch
from torch.utils._pytree import tree_leaves

import torch_ascend_ops as ours

OURS = "torch_ascend_ops"


def table(calls):
    """{(function, where it ran): calls}, read from the printed report."""
    rows = (re.split(r"\s{2,}", line) for line in str(calls).splitlines()[1:])
    return {(function, where): int(count) for function, count, where in rows}


def taken(calls):
    """{function: calls}, once it is sure that none was left to PyTorch."""
    assert {where for _, where in table(calls)} <= {OURS}, calls
    return {function: count for (function, _), count in table(calls).items()}


@dataclass
class Outcome:
    results: Any = None
    error: Exception | None = None
    warnings: frozenset = frozenset()


def observe(program):
    outcome = Outcome()
    torch.manual_seed(1)
    with warnings.catch_warnings(record=True) as caught, contextlib.ExitStack() as stack:
        warnings.simplefilter("always")
        warnings.filterwarnings("ignore", "ComplexHalf")  # comes with every allocation, ours too
        torch.set_warn_always(True)
        stack.callback(torch.set_warn_always, False)
        try:
            outcome.results = program()
        except Exception as error:
            outcome.error = error
    outcome.warnings = frozenset((w.category, str(w.message), w.filename, w.lineno) for w in caught)
    return outcome


def steps(tensor):
    """The strides that address something."""
    return [stride for size, stride in zip(tensor.shape, tensor.stride(), strict=True) if size > 1]


def assert_same_tensor(got, expected, bound):
    assert (got.shape, got.dtype, got.requires_grad) == (
        expected.shape,
        expected.dtype,
        expected.requires_grad,
    )
    if expected.numel() == 0:
        return
    assert steps(got) == steps(expected)
    got, expected = (
        t.detach().cpu().to(torch.cdouble if t.is_complex() else t.dtype) for t in (got, expected)
    )
    if not (expected.is_floating_point() or expected.is_complex()):
        bound = 0
    scale = max(1.0, expected.abs().nan_to_num(0, 0, 0).max().item())
    torch.testing.assert_close(got, expected, rtol=0, atol=bound * scale, equal_nan=True)


def assert_same(got, expected, bound=2e-5):
    # Further lines may list the dispatcher's kernels.
    errors = [(type(each.error), str(each.error).partition("\n")[0]) for each in (got, expected)]
    if errors[0] != errors[1]:
        raise AssertionError(f"PyTorch gave {expected.error!r}") from got.error
    assert got.warnings == expected.warnings
    for a, b in zip(tree_leaves(got.results), tree_leaves(expected.results), strict=True):
        if isinstance(b, torch.Tensor):
            assert_same_tensor(a, b, bound)
        else:
            assert a == b


def compare(program, bound=2e-5, fails=False, inside=None):
    """Return the report. `inside` replaces the program in the block, to run it on another device."""
    expected = observe(program)
    if not fails and expected.error is not None:
        raise expected.error
    assert fails == (expected.error is not None)
    with ours.accelerate() as calls:
        got = observe(inside or program)
    assert_same(got, expected, bound)
    return calls
