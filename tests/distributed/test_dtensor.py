"""Functions whose names start with `on_` run on every rank."""

import contextlib
import functools
import os
import subprocess
import sys

import pytest
import torch
import torch.distributed as dist
from torch.distributed.device_mesh import init_device_mesh
from torch.distributed.tensor import DTensor, Partial, Replicate, Shard, distribute_tensor
from torch.utils._pytree import tree_leaves

import torch_ascend_ops as ours
from tests.models.cases import assert_near, band_product, eigh, qr, svd

from .ranks import LOOPBACK, Collectives, Ranks

COMPUTED_ON = pytest.mark.parametrize("name", ["native", "simulator"])
ALL = Replicate()


@functools.cache
def mesh(*shape):
    return init_device_mesh("cpu", shape or (dist.get_world_size(),))


def spread(whole, *placements, over=()):
    return distribute_tensor(whole.detach().clone(), mesh(*over), placements).requires_grad_()


def as_real(tensor):
    return torch.view_as_real(tensor) if tensor.is_complex() else tensor


def gather(results):
    """As real views of the shards, since torch 2.6 gathers no complex tensors."""
    wholes = []
    for result in tree_leaves(results):
        like = as_real(torch.empty(result.shape, dtype=result.dtype, device="meta"))
        shard, where = as_real(result.to_local()), (result.device_mesh, result.placements)
        wholes.append(DTensor.from_local(shard, *where, shape=like.shape, stride=like.stride()).full_tensor())
    return wholes


def compare(function, oracle, wholes, arguments):
    """Checks results and gradients. Gives the results' placements, and what the call sent."""
    wholes = [whole.to(torch.promote_types(whole.dtype, torch.float64)).requires_grad_() for whole in wholes]
    with Collectives() as collectives:
        actual = tree_leaves(function(*arguments))
    expected = tree_leaves(oracle(*wholes))
    assert [result.shape for result in actual] == [result.shape for result in expected]
    gathered, expected = gather(actual), list(map(as_real, expected))
    assert_near(gathered, expected)
    for results in (gathered, expected):
        sum(result.sin().sum() for result in results).backward()
    assert_near([argument.grad.full_tensor() for argument in arguments], [w.grad for w in wholes], 1e-4)
    with torch.inference_mode():
        assert_near(gather(function(*arguments)), gathered, 0)
    return [result.placements for result in actual], collectives.sent


def on_rows(name):
    for shape in [(101, 8), (2, 7, 5), (1, 3), (4, 6)]:
        a, rows = torch.randn(shape), Shard(len(shape) - 2)
        with ours.use_backend(name):
            placements, sent = compare(ours.tsqr, qr, [a], [spread(a, rows)])
            no_q, r = torch.ops.ascend.tsqr(spread(a, rows), mode="r", block_size=16)
        assert placements == [(rows,), (ALL,)]
        [(collective, elements)] = sent
        assert collective == "all_gather_into_tensor" and elements <= a[..., 0, :].numel() * shape[-1]
        assert no_q.shape == (0,)
        assert_near(r.to_local(), qr(a)[1])


@COMPUTED_ON
def test_row_sharded_tsqr_gathers_only_r(ranks, name):
    ranks.run(on_rows, name)


def on_rows_of_an_svd(name):
    for shape in [(41, 4), (2, 5, 5), (2, 3)]:
        a, rows = torch.randn(shape), Shard(len(shape) - 2)
        with ours.use_backend(name):
            placements, sent = compare(ours.svd, svd, [a], [spread(a, rows)])
        assert placements == [(rows,), (ALL,), (ALL,)]
        assert [collective for collective, _ in sent] == ["all_gather_into_tensor"]
    # The values have a gradient at any rank, though the QR has none.
    a = spread(torch.ones(6, 3), Shard(0))
    no_u, s, no_vh = ours.svd(a, compute_uv=False)
    s.full_tensor()[0].backward()
    assert no_u.shape == no_vh.shape == (0,)
    assert_near(a.grad.full_tensor(), torch.full((6, 3), 18**-0.5))


@COMPUTED_ON
def test_row_sharded_svd_gathers_only_r(ranks, name):
    ranks.run(on_rows_of_an_svd, name)


def on_batches(name, size):
    r = functools.partial(torch.randn, size)
    calls = [
        (ours.tsqr, qr, [(r(6, 3), Shard(0))]),
        (ours.svd, svd, [(r(3, 2), Shard(0))]),
        (ours.eigh, eigh, [(r(2, 2), Shard(0))]),
        (ours.eigvalsh, torch.linalg.eigvalsh, [(r(2, 2), Shard(0))]),
        (ours.rfft, torch.fft.rfft, [(r(10), Shard(0))]),
        (lambda x: ours.rfft(x, 7, 0), lambda x: torch.fft.rfft(x, 7, 0), [(r(5).T, Shard(1))]),
        (ours.irfft, torch.fft.irfft, [(r(5), Shard(0))]),
        (ours.ifft, lambda x: torch.fft.ifft(x).resolve_conj(), [(r(5), Shard(0))]),
        (ours.rfft2, torch.fft.rfft2, [(r(3, 4), Shard(0))]),
        (lambda x: ours.fftn(x, (2, 5)), lambda x: torch.fft.fftn(x, (2, 5)), [(r(3, 4), Shard(0))]),
        (ours.ssbmv, band_product, [(r(2, 6), Shard(0)), (r(6), Shard(0)), (torch.randn(6), ALL)]),
        (ours.ssbmv, band_product, [(torch.randn(2, 1, 3, 6), ALL), (r(6), Shard(0))]),
        (ours.floor_mod, torch.remainder, [(r(3), ALL), (r(1), Shard(0))]),
        (lambda a: ours.floor_mod(a, 0.3), lambda a: a % 0.3, [(r(3), Shard(0))]),
        (lambda b: ours.floor_mod(2.0, b), lambda b: torch.tensor(2.0) % b, [(r(3).exp(), Shard(0))]),
        (ours.complex, torch.complex, [(r(3), Shard(0)), (torch.randn(1, 3), ALL)]),
    ]
    for function, oracle, pairs in calls:
        with ours.use_backend(name):
            placements, sent = compare(function, oracle, [w for w, _ in pairs], [spread(*p) for p in pairs])
        assert sent == []
        assert all(placement.is_shard() for (placement,) in placements)


@COMPUTED_ON
@pytest.mark.parametrize("size", [2, 7])
def test_batch_sharded_operators_do_not_communicate(ranks, name, size):
    ranks.run(on_batches, name, size)


def on_uneven_shards():
    a, b = spread(torch.randn(3, 5), Shard(1)), spread(torch.randn(3, 1), ALL)
    result = torch.view_as_real(ours.complex(a, b).to_local())
    of_a, of_b = torch.autograd.grad(result.square().sum(), (a, b))
    assert (of_a.stride(), of_b.stride()) == ((5, 1), (1, 1))
    assert_near((of_a.full_tensor(), of_b.full_tensor()), (2 * a.full_tensor(), 10 * b.full_tensor()))


def test_gradients_have_the_same_strides_on_all_ranks(ranks):
    ranks.run(on_uneven_shards)


def on_other_placements():
    a, b = torch.randn(6, 4), torch.randn(6, 4)
    assert compare(ours.tsqr, qr, [a], [spread(a, ALL)]) == ([(ALL,), (ALL,)], [])
    assert compare(ours.tsqr, qr, [a], [spread(a, Shard(1))])[0] == [(ALL,), (ALL,)]
    assert compare(ours.rfft, torch.fft.rfft, [a], [spread(a, Shard(1))])[0] == [(ALL,)]
    assert compare(ours.ssbmv, band_product, [a, b], [spread(a, Shard(0)), spread(b, Shard(1))])[0] == [
        (ALL,)
    ]
    assert compare(ours.floor_mod, torch.remainder, [a, b], [spread(a, Shard(0)), spread(b, Shard(1))])[1]
    summed = DTensor.from_local(a, mesh(), [Partial()])
    assert_near(ours.floor_mod(summed, torch.tensor(0.7)).full_tensor(), (a * dist.get_world_size()) % 0.7)


def test_other_placements_are_redistributed(ranks):
    ranks.run(on_other_placements)


def on_errors():
    a = spread(torch.randn(6, 4), Shard(0))
    for call, error, message in [
        (lambda: ours.complex(a, torch.ones(4)), TypeError, "plain tensor"),
        (lambda: ours.complex(a, spread(torch.ones(5, 4), Shard(0))), ValueError, r"\(6, 4\) and \(5, 4\)"),
        (lambda: ours.tsqr(spread(torch.ones(6), Shard(0))), ValueError, "2 dimensions"),
        (lambda: ours.tsqr(a.int()), TypeError, "int32"),
        (lambda: ours.tsqr(a, mode="complete"), ValueError, "mode"),
        (lambda: ours.rfft(a, dim=2), IndexError, "dim 2"),
    ]:
        with pytest.raises(error, match=message):
            call()


def test_errors_reach_every_rank(ranks):
    ranks.run(on_errors)


def on_compiled():
    def model(a):
        q, r = ours.tsqr(a)
        return ours.irfft(ours.rfft(q)), r

    a = torch.randn(12, 4)
    compiled = torch.compile(model, backend="aot_eager", fullgraph=True)
    argument, whole = spread(a, Shard(0)), a.double().requires_grad_()
    actual, expected = [result.full_tensor() for result in compiled(argument)], qr(whole)
    for results in (actual, expected):
        sum(result.sin().sum() for result in results).backward()
    assert_near((actual, argument.grad.full_tensor()), (expected, whole.grad))


def test_compiled(ranks):
    ranks.run(on_compiled)


def on_two_dimensions():
    a = torch.randn(3, 9, 4)
    for placements, of_r, gathers in [
        ((Shard(0), Shard(1)), (Shard(0), ALL), 1),
        ((Shard(1), ALL), (ALL, ALL), 1),
        ((Shard(1), Shard(1)), (ALL, ALL), 2),
    ]:
        actual, sent = compare(ours.tsqr, qr, [a], [spread(a, *placements, over=(2, 2))])
        assert actual == [placements, of_r] and len(sent) == gathers


@pytest.mark.skipif(torch.__version__ < "2.8", reason="backward fails while redistributing")
def test_a_mesh_of_two_dimensions(tmp_path):
    with contextlib.closing(Ranks(4, tmp_path / "store")) as ranks:
        ranks.run(on_two_dimensions)


FIRST_USE = """
import sys, torch
before = set(sys.modules)
import torch_ascend_ops
heavy = ("torch.distributed", "torch._dynamo", "torch._inductor", "sympy")
assert not [name for name in set(sys.modules) - before if name.startswith(heavy)]

from torch.distributed.tensor import DeviceMesh, Shard, distribute_tensor
torch.distributed.init_process_group("gloo", store=torch.distributed.HashStore(), rank=0, world_size=1)
a = distribute_tensor(torch.tensor([[3.0], [4.0]]), DeviceMesh("cpu", [0]), [Shard(0)])
assert "torch_ascend_ops.distributed" not in sys.modules
assert torch_ascend_ops.tsqr(a).R.to_local().item() == 5
torch.distributed.destroy_process_group()
"""


def test_import_is_light_and_the_first_dtensor_loads_the_rest():
    subprocess.run([sys.executable, "-c", FIRST_USE], env=os.environ | LOOPBACK, check=True)
