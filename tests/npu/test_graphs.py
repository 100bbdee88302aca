"""Graph capture, with no call beforehand."""

import pytest
import torch
import torch_npu  # noqa: F401

import torch_ascend_ops as ops
from tests.ops.qr.hard import hard_matrix
from tests.ops.qr.oracle import check_qr
from tests.ops.qr.passes import always_cholesky
from tests.ops.qr.test_heavy_rows import check_solution, weighted_batch
from tests.samples import OPERATORS, sample
from torch_ascend_ops.backends import selection
from torch_ascend_ops.core import cache
from torch_ascend_ops.ops.qr import ascend as qr_launches
from torch_ascend_ops.ops.qr import projection
from torch_ascend_ops.ops.qr.tiling import cholesky

pytestmark = pytest.mark.npu
each_operator = pytest.mark.parametrize("name", OPERATORS)


@pytest.fixture(autouse=True)
def cold():
    torch.npu.synchronize()
    torch.compiler.reset()
    selection.npu.cache_clear()
    cache.forget_all()


@each_operator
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


@pytest.mark.parametrize("passes", [5, 1], ids=["more passes", "the last resort"])
def test_a_qr_captured_on_an_easy_matrix_replays_on_hard_ones(replace_planner, passes):
    replace_planner(cholesky, "most_passes", lambda *_: passes)
    replace_planner(qr_launches, "choose_method", always_cholesky)
    easy = hard_matrix("graded", 300, 12, 1).float()
    a, graph = easy.npu(), torch.npu.NPUGraph()
    with torch.npu.graph(graph):
        q, r = ops.tsqr(a)
    for given in (*(hard_matrix(kind, 300, 12, 1e8).float() for kind in ("Hilbert", "zero columns")), easy):
        a.copy_(given)
        graph.replay()
        check_qr(given, q.cpu(), r.cpu(), by_column=True)


@pytest.mark.parametrize("projects", [True, False], ids=["projection", "joint"])
def test_a_fit_captured_on_easy_matrices_replays_on_hard_ones(replace_planner, projects):
    replace_planner(qr_launches, "choose_method", always_cholesky)
    replace_planner(projection, "prefers_projection", lambda *_: projects)
    heavy, sides = (each[3::7] for each in weighted_batch(200, 12))
    easy = torch.randn(heavy.shape)
    a, b, graph = easy.npu(), sides.npu(), torch.npu.NPUGraph()
    with torch.npu.graph(graph):
        x = ops.lstsq(a, b).solution
    a.copy_(heavy[..., :1].expand_as(heavy).contiguous())
    graph.replay()
    assert x.cpu().isnan().all()
    for given in (heavy, easy):
        a.copy_(given)
        graph.replay()
        check_solution(x.cpu(), given, sides)


@each_operator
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
