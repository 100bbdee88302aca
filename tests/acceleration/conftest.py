import pytest
import torch

import torch_ascend_ops


@pytest.fixture(autouse=True)
def fresh_compiler():
    torch.compiler.reset()


@pytest.fixture
def simulated():
    with torch_ascend_ops.simulate() as profile:
        yield profile
