"""Graph capture, with no call beforehand."""

import pytest
import torch
import torch_npu  # noqa: F401

from tests.samples import OPERATORS, sample
from torch_ascend_ops.backends import selection
from torch_ascend_ops.core import cache

pytestmark = [pytest.mark.npu, pytest.mark.parametrize("name", OPERATORS)]


@pytest.fixture(autouse=True)
def cold():
    torch.npu.synchronize()
    torch.compiler.reset()
    selection.npu.cache_clear()
    cache.forget_all()


def test_a_captured_graph_replays_on_new_values(name):
    first, second = sample(name, 600, seed=1), sample(name, 600, seed=2)
    arguments = [argument.npu() for argument in first.arguments]
    graph = torch.npu.NPUGraph()
    with torch.npu.graph(graph):
        result = first.operator(*arguments)
    for given in (first, second):
        for argument, values in zip(arguments, given.arguments, strict=True):
            argument.copy_(values)
        graph.replay()
        given.check(result)


@pytest.mark.sampled
@pytest.mark.parametrize("compiler", ["npugraph_ex", "npugraphs"])
def test_compiled_into_a_graph(name, compiler):
    if compiler not in torch.compiler.list_backends(exclude_tags=()):
        pytest.skip(f"this torch_npu has no {compiler}")
    if compiler == "npugraphs" and torch.__version__ < "2.11":
        pytest.skip("there it needs Triton-Ascend, whatever it compiles")
    compiled = torch.compile(sample(name).operator, backend=compiler, fullgraph=True)
    for seed in range(4):
        given = sample(name, 600, seed)
        given.check(compiled(*(argument.npu() for argument in given.arguments)))
