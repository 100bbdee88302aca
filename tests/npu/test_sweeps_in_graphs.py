"""Block Jacobi decides on the device how many sweeps to make, so one captured graph serves any matrix."""

import pytest
import torch
import torch_npu  # noqa: F401

import torch_ascend_ops as ops
from tests.ops.qr.oracle import noise
from tests.ops.svd.oracle import check_svd

pytestmark = pytest.mark.npu


def test_a_graph_captured_on_an_easy_matrix_replays_on_harder_ones():
    a = torch.eye(40).npu()
    graph = torch.npu.NPUGraph()
    with torch.npu.graph(graph):
        factors = ops.svd(a)

    def replay(values):
        a.copy_(values)
        graph.replay()
        return [factor.cpu() for factor in factors]

    assert all(factor.isnan().all() for factor in replay(torch.full((40, 40), torch.nan)))
    for values in (noise(40, 40), torch.ones(40, 40)):
        check_svd(values, *replay(values))
