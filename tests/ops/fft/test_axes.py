"""The complex transforms, and those over several dimensions."""

import math

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch._subclasses import FakeTensorMode

import torch_ascend_ops as ops
from tests.ops.fft import oracle
from tests.ops.fft.oracle import FLOAT64_BOUND, NOISE_BOUND, SEVERAL_BOUND, SIGNAL_BOUND, assert_close, noise

SEVERAL = ["fftn", "ifftn", "rfftn", "irfftn"]
BOTH = [torch.float32, torch.complex64]


def input_of(name, *shape, dtype=torch.complex64):
    return noise(*shape, dtype=dtype.to_real() if name.startswith("rfft") else dtype)


def check(backend, name, x, *options, bound=SEVERAL_BOUND, dim=None):
    got = backend.run(getattr(ops, name), x, *options)
    assert_close(got, oracle.transform(name, x, *options), bound, dim)
    return got


@pytest.mark.parametrize(("signals", "n"), oracle.SHAPES[::2])
def test_every_kind_of_length(backend, signals, n):
    name, dtype = ("fft", "ifft")[(n + signals) // 2 % 2], BOTH[n % 5 > 0]
    check(backend, name, noise(signals, n, dtype=dtype), bound=NOISE_BOUND, dim=-1)


@pytest.mark.parametrize("n", [256, *oracle.METHOD_LENGTHS])
@pytest.mark.parametrize("name", ["fft", "ifft"])
def test_hard_signals(backend, name, n):
    x = oracle.hard_signals(n)
    for signals in (x, torch.complex(x, 0.3 * x.flip(-1))):
        check(backend, name, signals, bound=SIGNAL_BOUND, dim=-1)


@pytest.mark.parametrize("name", SEVERAL)
@pytest.mark.parametrize(
    ("shape", "dim"),
    [
        ((37, 64, 64), (1, 2)),
        ((2, 141, 141), (1, 2)),
        ((2, 8, 12, 40), (1, 2, 3)),
        ((128, 130), (1, 0)),
        ((600, 3, 20), (0, 2)),
        ((3, 96, 50), (1,)),
        ((4100, 2), (0,)),
        ((2, 1031, 17), (1,)),
    ],
    ids=str,
)
def test_shapes(backend, name, shape, dim):
    check(backend, name, input_of(name, *shape), None, dim, dim=dim)
    check(backend, name, noise(*shape), None, dim, "ortho", dim=dim)


@st.composite
def calls(draw):
    """Any strides, any dimensions in any order, trimmed and padded."""
    name = draw(st.sampled_from(SEVERAL))
    dtypes = [torch.float32, torch.bfloat16, torch.int16, *[torch.complex64] * 3 * (name != "rfftn")]
    shape = draw(st.lists(st.integers(1, 6) | st.integers(15, 21), min_size=1, max_size=4))
    x = noise(*shape, dtype=draw(st.sampled_from(dtypes))).permute(draw(st.permutations(range(len(shape)))))
    for dim in range(x.dim()):
        change = draw(st.sampled_from(["none"] * 5 + ["step", "trim", "expand"]))
        if change == "expand":
            x = x.narrow(dim, 0, 1).expand(x.shape)
        elif change != "none":
            x = x[(*[slice(None)] * dim, slice(None, None, 2) if change == "step" else slice(-3, None))]
    dims = draw(st.permutations(range(-x.dim(), 0)))[: draw(st.integers(1, x.dim()))]
    lengths = [draw(st.just(x.shape[dim]) | st.integers(1, 24)) for dim in dims]
    return name, x.conj() if draw(st.booleans()) else x, lengths, dims, draw(st.sampled_from(oracle.NORMS))


@given(calls())
def test_any_call(backend, call):
    name, x, *options = call
    before = x.clone()
    got, expected = backend.run(getattr(ops, name), x, *options), oracle.transform(name, x, *options)
    assert_close(got, expected, SIGNAL_BOUND, None)
    assert torch.equal(x, before)


@pytest.mark.parametrize("name", SEVERAL)
@pytest.mark.parametrize("shape", [(3, 20, 33), (2, 3, 70001), (300, 300)], ids=str)
def test_float64_and_any_number_of_threads(name, shape):
    x = input_of(name, *shape, dtype=torch.complex128)
    for signals in (x, x.real):
        results = []
        for threads in (1, 2, 5):
            torch.set_num_threads(threads)
            results.append(getattr(ops, name)(signals, dim=(-2, -1)))
        assert_close(results[0], oracle.transform(name, signals, None, (-2, -1)), FLOAT64_BOUND, None)
        assert all(torch.equal(result, results[0]) for result in results)


@pytest.mark.parametrize("name", SEVERAL)
@pytest.mark.parametrize("dim", [(1, 2), (0, 1), (1,)], ids=str)
@pytest.mark.parametrize("value", [math.nan, math.inf])
def test_a_bad_value_stays_in_its_entry(backend, name, dim, value):
    x = input_of(name, 5, 20, 18)
    spoilt, entry = x.clone(), tuple(slice(None) if each in dim else 2 for each in range(3))
    spoilt[2, 2, 2] = value
    got, expected = backend.run(getattr(ops, name), spoilt, None, dim), oracle.transform(name, x, None, dim)
    assert not got[entry].isfinite().all()
    got[entry] = expected[entry] = 0
    assert_close(got, expected, SEVERAL_BOUND, None)


def test_reported_cases(backend):
    got = backend.run(ops.rfft2, torch.tensor([[1, 2, 3], [4, 5, 6]], dtype=torch.bfloat16))
    torch.testing.assert_close(got, torch.tensor([[21, -3 + 3**0.5 * 1j], [-9, 0]]))
    bins = torch.zeros(4, 2, dtype=torch.complex64)
    bins[1, 0] = 8j
    torch.testing.assert_close(
        backend.run(ops.irfft2, bins), torch.tensor([0.0, -1, 0, 1])[:, None].expand(4, 2)
    )
    got = backend.run(ops.fftn, torch.ones(4, 3), dim=[0], norm="ortho")
    torch.testing.assert_close(got, torch.tensor([2 + 0j, 0, 0, 0])[:, None].expand(4, 3))


@pytest.mark.parametrize("module", [ops, torch.fft])
def test_the_compiled_gradient_of_bin_0(module):
    x = torch.randn(4, 6, requires_grad=True)
    with ops.accelerate():
        torch.compile(lambda x: module.rfftn(x)[0, 0].real, backend="aot_eager", fullgraph=True)(x).backward()
    torch.testing.assert_close(x.grad, torch.ones(4, 6))


def test_defaults_and_nothing_to_transform(backend):
    x = noise(3, 4, 5)
    for options in [{}, {"s": (2, -1)}, {"s": 7}, {"dim": 0}, {"dim": ()}]:
        torch.testing.assert_close(backend.run(ops.fftn, x, **options), torch.fft.fftn(x, **options))
    assert backend.run(ops.ifftn, torch.tensor(2.0)).item() == 2
    assert backend.run(ops.irfft2, x, (-1, -1)).shape == (3, 4, 8)
    assert backend.run(ops.rfft2, x[:0]).shape == (0, 4, 3)
    assert not backend.run(ops.fft2, x[:, :0], (2, 2)).any()


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda x: ops.fftn(x, dim=(0, -2)), ValueError, r"fftn: dim must not repeat.*\[0, -2\]"),
        (lambda x: ops.ifftn(x, dim=(0, 2)), IndexError, "ifftn: dim 2 is out of range"),
        (lambda x: ops.rfft2(x[0]), IndexError, "dim -2 is out of range"),
        (lambda x: ops.rfftn(x, (2, 3), (0,)), ValueError, "rfftn: s and dim must have one length"),
        (lambda x: ops.fftn(x, (2, 3, 4)), ValueError, "fftn: s must not be longer"),
        (lambda x: ops.fftn(x, (2, 0)), ValueError, "fftn: s must be at least 1; got 0"),
        (lambda x: ops.irfftn(x[:, :1]), ValueError, "irfftn: s must be at least 1; got 0"),
        (lambda x: ops.irfftn(x, dim=()), ValueError, "irfftn: dim must name a dimension"),
        (lambda x: ops.rfftn(x.cfloat()), TypeError, "rfftn: x must be one of"),
        (lambda x: ops.ifft(x, norm="unit"), ValueError, "ifft: norm must be"),
        (lambda x: ops.fft(x.double()), TypeError, "fft: Ascend has no float64"),
        (lambda x: ops.fft2(x, (2**22 + 1, 1)), ValueError, "on Ascend s may be at most 4194304"),
    ],
)
@pytest.mark.parametrize("is_fake", [False, True])
def test_errors(call, error, message, is_fake):
    x = torch.ones(3, 4)
    with ops.simulate(), pytest.raises(error, match=message):
        call(FakeTensorMode().from_tensor(x) if is_fake else x)
