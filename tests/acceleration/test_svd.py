"""torch.linalg.svd, eigh and what PyTorch builds on them, inside a block."""

import math

import pytest
import torch
from torch.utils.checkpoint import checkpoint

import torch_ascend_ops as ours
from tests.models.cases import assert_near, eigh, svd
from tests.ops.qr.oracle import orthogonality
from tests.sampling import some

from .differential import OURS, assert_same, compare, observe, steps, table, taken
from .test_opinfo import opinfo

linalg = torch.linalg


@pytest.mark.parametrize(
    "shape",
    [(300, 20), (3, 40, 20), (7, 1), (1, 7), (90, 30), (30, 120), (2, 5, 99), (2, 5, 100), (9, 1, 3, 13)],
)
def test_a_long_matrix_has_lapacks_signs(shape):
    a = torch.randn(shape, dtype=torch.float64)
    for given in (a, a.abs(), torch.nn.Parameter(a)):
        assert taken(compare(lambda a=given: linalg.svd(a, False), 1e-9)) == {"torch.linalg.svd": 1}


def test_signs_that_we_cannot_match_stay_with_pytorch():
    a = torch.randn(9, 6, 6)
    calls = compare(lambda: (linalg.svd(a), linalg.svd(a[..., :2]), linalg.eigh(a), linalg.pinv(a)), 0)
    assert {where for _, where in table(calls)} == {"PyTorch: only LAPACK can tell its signs"}


def test_a_sparse_matrix_has_lapacks_signs_too():
    a = torch.nn.functional.one_hot(torch.randperm(400) % 8) * torch.arange(1.0, 9)
    compare(lambda: [linalg.svd(x, False) for x in (a, a.mT, a[:100].mT)])


@pytest.mark.parametrize("shape", [(2, 5, 5), (2, 6, 3), (3, 6), (90, 4), (4, 90), (34, 34)])
def test_our_signs_with_pytorchs_strides(backend, shape):
    a = torch.randn(shape) / 4 + torch.eye(*shape[-2:]) * torch.arange(1, shape[-1] + 1)
    square = a[..., : min(shape[-2:]), : min(shape[-2:])]

    def program(a, square):
        with ours.accelerate(match_signs=backend.name != "native") as calls:
            results = *linalg.svd(a, False), *linalg.eigh(square)
        assert taken(calls) == {"torch.linalg.svd": 1, "torch.linalg.eigh": 1}
        assert list(map(steps, results)) == list(
            map(steps, (*linalg.svd(a.cpu(), False), *linalg.eigh(square.cpu())))
        )
        return results

    assert_near(backend.run(program, a, square), (*svd(a.double()), *eigh(square.double())), 1e-4)


@pytest.mark.parametrize("shape", [(2, 7, 3), (3, 8)])
def test_full_matrices(backend, shape):
    a = torch.randn(shape)
    a[..., 0, :] = a[..., 1, :]
    with ours.accelerate(match_signs=False) as calls:
        u, s, vh = backend.run(linalg.svd, a)
    assert taken(calls) == {"torch.linalg.svd": 1}
    assert [(x.shape, steps(x)) for x in (u, s, vh)] == [(x.shape, steps(x)) for x in linalg.svd(a)]
    assert max(orthogonality(u), orthogonality(vh)) < 1e-5
    assert_near((u[..., :3] * s.unsqueeze(-2)) @ vh[..., :3, :], a)


def test_functions_that_do_not_depend_on_signs(backend):
    a = torch.randn(3, 7, 4) @ torch.randn(4, 6)
    gram = a.mT @ a

    def program():
        norms = [linalg.matrix_norm(a, order) for order in (2, "nuc")]
        inverses = linalg.pinv(a, rtol=1e-4), linalg.pinv(gram + torch.eye(6), hermitian=True)
        return norms, inverses, linalg.cond(a[..., :3]), linalg.matrix_rank(a), linalg.eigvalsh(gram, "u")

    with ours.accelerate(match_signs=False) as calls:
        got = observe(program)
    assert_same(got, observe(program), 1e-4)
    assert set(taken(calls)) == {f"torch.linalg.{name}" for name in ("svd", "svdvals", "eigh", "eigvalsh")}


@pytest.mark.parametrize("name", ["svd", "svdvals", "eigh", "eigvalsh"])
def test_opinfo_samples(name):
    """Compare magnitudes, and leave out the vectors that only complete a basis."""
    samples = opinfo(f"linalg.{name}").sample_inputs("cpu", torch.float32, requires_grad=name != "svd")
    for sample in some(some(samples, name) if name == "svd" else samples, name):

        def program(a=sample.input, options=sample.kwargs):
            results, count = getattr(linalg, name)(a, **options), min(a.shape[-2:])
            if name == "svd":
                return results.U[..., :count].abs(), results.S, results.Vh[..., :count, :].abs()
            results = [x.abs() for x in (results if name == "eigh" else [results])]
            return results, torch.autograd.grad(sum(x.sum() for x in results), a)

        with ours.simulate(), ours.accelerate() as calls:
            got = observe(program)
        assert_same(got, observe(program), 1e-3)
        assert not sample.input.numel() or taken(calls)


@pytest.mark.parametrize("match_signs", [True, False])
@pytest.mark.parametrize("value", [math.nan, math.inf])
def test_input_that_is_not_finite_gets_pytorchs_result_or_error(match_signs, value):
    a = torch.randn(2, 90, 3)
    a[1, 1, 0] = value
    square = a[:, :3]
    for call in (
        lambda: linalg.svd(a, False),
        lambda: linalg.svd(a[:, :20].mT, False),
        lambda: linalg.svdvals(square),
        lambda: linalg.eigh(square),
        lambda: linalg.eigvalsh(square),
    ):
        with ours.accelerate(match_signs=match_signs) as calls:
            got = observe(call)
        assert_same(got, observe(call), 0)
        assert OURS not in {where for _, where in table(calls)}


@pytest.mark.parametrize(
    "call",
    [
        lambda a: linalg.svd(a[0]),
        lambda a: linalg.svdvals(a.int()),
        lambda a: linalg.svdvals(a, driver="gesvd"),
        lambda a: linalg.svdvals(a, driver="gesvd", out=torch.empty(0)),
        lambda a: linalg.eigvalsh(a[:2]),
        lambda a: linalg.eigvalsh(a, "lower"),
        lambda a: linalg.eigvalsh(a, out=torch.empty(3).int()),
    ],
)
def test_errors_are_pytorchs(call):
    compare(lambda: call(torch.ones(3, 3)), fails=True)


def test_outputs_that_are_given():
    a = torch.randn(3, 40)

    def program():
        outputs = [torch.empty(shape) for shape in ((3, 3), 3, 0, 3, 0)]
        linalg.svd(a, False, out=outputs[:3])
        return outputs, linalg.svdvals(a, out=outputs[3]), linalg.eigvalsh(a[:, :3], out=outputs[4])

    assert len(taken(compare(program))) == 3


@pytest.mark.parametrize("requires_grad", [False, True])
def test_half_types_work_though_pytorch_refuses_them(requires_grad):
    a = torch.tensor([[3, 0], [4, 5]], dtype=torch.bfloat16, requires_grad=requires_grad)
    with ours.accelerate():
        u, s, vh = linalg.svd(a)
        w, v = linalg.eigh(a)
    assert {x.dtype for x in (u, s, vh, w, v)} == {torch.bfloat16}
    assert torch.equal(s, torch.tensor([45**0.5, 5**0.5]).bfloat16())
    assert torch.equal(w, torch.tensor([4 - 17**0.5, 4 + 17**0.5]).bfloat16())


def test_a_checkpoint_that_is_computed_again_after_the_block(backend):
    a, weights = torch.randn(2, 6, 6)
    u = checkpoint(lambda a: linalg.svd(a).U, a.requires_grad_(), use_reentrant=False)
    expected = torch.autograd.grad((u.square() * weights).sum(), a)
    with ours.accelerate(match_signs=False):
        u = checkpoint(lambda a: linalg.svd(a).U, a, use_reentrant=False)
    assert_near(torch.autograd.grad((u.square() * weights).sum(), a), expected)


@pytest.mark.long
@pytest.mark.parametrize("computed_on", ["native", "simulator"])
def test_inductor_with_dynamic_shapes(computed_on):
    def model(a):
        factors = *ours.svd(a), *ours.eigh(a.mT @ a), *linalg.svd(a, False), *linalg.eigh(a.mT @ a)
        return sum((x * x).sin().sum() for x in factors)

    compiled = torch.compile(model, fullgraph=True, dynamic=True)
    for shape in [(2, 9, 4), (3, 70, 5)]:
        a = (torch.randn(shape) / 9 + torch.eye(*shape[1:]) * torch.arange(shape[2]) / 2).requires_grad_()
        with ours.use_backend(computed_on), ours.accelerate(match_signs=False) as calls:
            got = torch.autograd.grad(compiled(a), a)
        assert taken(calls) == {"torch.linalg.svd": 1, "torch.linalg.eigh": 1}
        assert_near(got, torch.autograd.grad(model(a), a), 1e-3)
