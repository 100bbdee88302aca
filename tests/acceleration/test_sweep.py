"""The calls of `make bench-sweep` reach every function that a block takes, and give PyTorch's results."""

import copy

import pytest

from benchmarks.sweep.draws import KINDS, draw
from torch_ascend_ops.acceleration.groups import GROUPS
from torch_ascend_ops.core.dtypes import DOUBLES

from .differential import compare, table

SEED, ELEMENTS = 0, 2000


def test_every_function_with_a_route_is_drawn():
    routes = [route for group in GROUPS.values() for routes in group for route in routes()]
    names = {route.name for route in routes if isinstance(route.name, str) and not route.npu_only}
    names |= {f"torch.linalg.{name}" for name in ("svd", "svdvals", "eigh", "eigvalsh")}  # named by each call
    assert names == {draw(SEED, index, 100).name for index in range(1500)}


@pytest.mark.parametrize("kind", KINDS)
def test_results_and_strides_are_pytorchs(kind):
    for index in range(25):
        call = draw(SEED, index, ELEMENTS, [kind])
        report = compare(lambda call=call: copy.deepcopy(call)(), bound=2e-3)
        assert table(report) or (kind == "polar" and call.args[0].dtype in DOUBLES), call
