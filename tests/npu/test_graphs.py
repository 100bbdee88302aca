"""Graph capture, which only a real NPU can do."""

import os

import pytest
import torch
import torch_npu  # noqa: F401

from tests.samples import OPERATORS, sample

pytestmark = [
    pytest.mark.npu,
    pytest.mark.skipif("STAND_IN_SOC" in os.environ, reason="the stand-in cannot capture graphs"),
    pytest.mark.parametrize("name", OPERATORS),
]


def test_a_captured_graph_replays_on_new_values(name):
    first, second = sample(name, 600, seed=1), sample(name, 600, seed=2)
    arguments = [argument.npu() for argument in first.arguments]
    first.check(first.operator(*arguments))
    graph = torch.npu.NPUGraph()
    with torch.npu.graph(graph):
        result = first.operator(*arguments)
    for argument, values in zip(arguments, second.arguments, strict=True):
        argument.copy_(values)
    graph.replay()
    second.check(result)


def test_npugraph_ex(name):
    warm = sample(name, 600)
    warm.operator(*(argument.npu() for argument in warm.arguments))
    compiled = torch.compile(warm.operator, backend="npugraph_ex", fullgraph=True)
    for seed in range(3):
        given = sample(name, 600, seed)
        given.check(compiled(*(argument.npu() for argument in given.arguments)))
