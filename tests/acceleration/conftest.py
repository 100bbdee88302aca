import pytest
import torch

import torch_ascend_ops
from torch_ascend_ops.ops.common import scratch, small_calls


@pytest.fixture(autouse=True)
def fresh_compiler():
    torch.compiler.reset()


@pytest.fixture
def simulated():
    with torch_ascend_ops.simulate() as profile:
        yield profile


@pytest.fixture(autouse=True)
def small_calls_are_taken(request, replace_planner):
    """So that small inputs, and those with large scratch, test our kernels."""
    if not request.module.__name__.endswith("test_small_calls"):
        replace_planner(small_calls, "FEWEST", dict.fromkeys(small_calls.FEWEST, 0))
        replace_planner(scratch, "SLIGHT_BYTES", 1 << 40)
