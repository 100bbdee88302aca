"""Signs, strides, warnings and the two differences that are meant."""

import itertools
from functools import partial

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

import torch_ascend_ops as ours
from tests.models.cases import assert_near

from .differential import OURS, assert_same, compare, observe, table, taken


@st.composite
def laid_out(draw, shape, dtype=torch.float32, broadcast=True):
    """Permuted, sliced, expanded, and with `broadcast` of a smaller shape too."""
    shape = [1 if broadcast and draw(st.integers(0, 4)) == 0 else size for size in shape]
    shape = shape[draw(st.integers(0, len(shape))) if broadcast and draw(st.booleans()) else 0 :]
    order = draw(st.permutations(range(len(shape))))
    steps = [draw(st.sampled_from([1, 1, 1, 2, 0])) for _ in shape]
    stored = [shape[dim] * steps[dim] or 1 for dim in order]
    tensor = (9 * torch.rand(stored) + 1).to(dtype).permute([order.index(dim) for dim in range(len(shape))])
    return tensor[tuple(slice(None, None, step or 1) for step in steps)].expand(shape)


SHAPES = st.lists(st.integers(1, 4), min_size=1, max_size=4)
needs_expanded_transforms = pytest.mark.skipif(
    torch.__version__ < "2.8", reason="its own fail on a stride of 0"
)


def assert_same_strides(function, *args):
    expected = function(*args)
    with ours.simulate(), ours.accelerate() as calls:
        got = function(*args)
    assert got.stride() == expected.stride() and got._base is None and sum(taken(calls).values()) == 1
    assert_near(got, expected)


@given(st.data(), SHAPES, st.sampled_from([torch.float32, torch.float16, torch.int32]))
def test_elementwise_strides(data, shape, dtype):
    a, b, other = (data.draw(laid_out(shape, each)) for each in (torch.float32, torch.float32, dtype))
    assert_same_strides(torch.complex, a, b)
    for operands in [(a, other), (other, a), (other, 2.5), (other, 3), (7, other)]:
        assert_same_strides(torch.remainder, *operands)


@needs_expanded_transforms
@given(st.data(), SHAPES, st.integers(1, 7), st.sampled_from([torch.float32, torch.int32]))
def test_transform_strides(data, shape, n, dtype):
    dim = data.draw(st.integers(-len(shape), len(shape) - 1))
    for function, each in [(torch.fft.rfft, dtype), (torch.fft.irfft, torch.complex64)]:
        assert_same_strides(function, data.draw(laid_out(shape, each, broadcast=False)), n, dim)


@needs_expanded_transforms
@settings(max_examples=300)
@given(st.data(), SHAPES, st.sampled_from(["fft", "ifft", "rfft", "irfft", "hfft", "ihfft"]), st.booleans())
def test_strides_over_several_dimensions(data, shape, name, is_real):
    dtype = torch.float32 if is_real or name in ("rfft", "ihfft") else torch.complex64
    x = data.draw(laid_out(shape, dtype, broadcast=False))
    dims = data.draw(st.permutations(range(len(shape))))[: data.draw(st.integers(1, len(shape)))]
    lengths = [data.draw(st.just(shape[dim]) | st.integers(1, 5)) for dim in dims]
    for suffix, options in [("n", (lengths, dims)), ("", (lengths[0], dims[0]))]:
        function = getattr(torch.fft, name + suffix)
        assert taken(compare(partial(function, x, *options))) == {f"torch.fft.{name}{suffix}": 1}


@pytest.mark.parametrize("shape", [(2, 3, 5), (2, 3, 4, 5), (2, 1, 4, 5), (2, 2, 3, 4, 5)], ids=str)
def test_strides_of_a_padded_transform_in_every_order_of_the_input(shape):
    for order in itertools.permutations(range(len(shape))):
        x = torch.randn(shape).permute(order)
        assert taken(compare(partial(torch.fft.rfft, x, 8, 1)))
        assert taken(compare(partial(torch.fft.fft2, x.cfloat(), (2, 600))))


@given(st.data(), st.integers(1, 3), st.integers(1, 9), st.booleans())
def test_short_time_strides(data, batch, hop, center):
    signal, window = data.draw(laid_out([batch, 30], broadcast=False)), torch.rand(9) + 1

    def round_trip():
        spectrum = torch.stft(signal, 9, hop, window=window, center=center, return_complex=True)
        return spectrum, torch.istft(spectrum, 9, hop, window=window, center=center)

    with ours.simulate():
        assert taken(compare(round_trip)) == {"torch.stft": 1, "torch.istft": 1}


def structured_matrices():
    tall = torch.randn(9, 4)
    yield from (torch.eye(5), -torch.eye(6, 3), torch.eye(4).roll(1, 0), torch.eye(3, 7), torch.zeros(4, 2))
    yield from (tall.triu(), tall.triu(-1), tall.tril(), tall[:5].triu(-1), tall.mT.triu(), tall[:1])
    yield torch.block_diag(torch.randn(3, 3), torch.randn(2, 2), torch.randn(4, 1))
    yield torch.cat((torch.randn(4, 4), torch.zeros(7, 4)))
    yield torch.cat((torch.zeros(7, 4), torch.randn(4, 4)))
    yield torch.tensor([[1.0, 0], [0, 1], [1e-20, 1e-20]])
    yield torch.tensor([[1.0, 1], [0, 1], [1, 0]])
    yield tall * torch.tensor([1e-15, 1e15, 1, 1e-10])


@pytest.mark.parametrize("mode", ["reduced", "r"])
def test_qr_has_lapacks_signs_and_strides(backend, mode):
    def compare_qr(a):
        qr = partial(torch.linalg.qr, mode=mode)
        return compare(partial(qr, a), 1e-4, inside=partial(backend.run, qr, a))

    shapes = [(3000, 5), (2, 3, 40, 17), (200, 3, 3), (33, 33), (4, 90), (70, 8), (1, 1), (0, 3), (2, 4, 0)]
    for a in [*map(torch.randn, shapes), torch.randn(2, 6, 50).mT[..., ::2]]:
        assert taken(compare_qr(a)) == {"torch.linalg.qr": 1}
    for a in structured_matrices():
        calls = compare_qr(a)
        assert backend.name == "native" or taken(calls)  # only there can LAPACK settle a doubt


@pytest.mark.parametrize("shape", [(9, 4), (2, 70, 20), (30, 30), (5, 8)], ids=str)
def test_a_complete_qr_on_ascend(ascend_backend, shape):
    a = torch.randn(shape)
    expected, rank = torch.linalg.qr(a, "complete"), min(shape[-2:])
    with ours.accelerate() as calls:
        q, r = ascend_backend.run(torch.linalg.qr, a, "complete")
    assert taken(calls) == {"torch.linalg.qr": 1}
    assert [(x.shape, x.stride()) for x in (q, r)] == [(x.shape, x.stride()) for x in expected]
    # The columns after the first `rank` may be any that complete the basis.
    torch.testing.assert_close([q[..., :rank], r], [expected.Q[..., :rank], expected.R], rtol=0, atol=1e-4)
    assert (q.mT @ q - torch.eye(shape[-2])).abs().max() < 5e-6


def test_a_complete_qr_on_ascend_has_no_derivative(ascend_backend):
    a = ascend_backend.place(torch.randn(5, 3)).requires_grad_()
    with ours.accelerate(), pytest.raises(RuntimeError, match="not differentiable"):
        torch.linalg.qr(a, "complete").Q.sum().backward()


@pytest.mark.parametrize("threads", [1, 3])
@pytest.mark.parametrize(
    "shape", [(2, 700, 203), (20011, 13), (9001, 1), (2, 45, 301), (40, 3, 90), (77, 9, 5), (77, 4, 6)]
)
def test_column_major_factors_from_each_native_method(shape, threads):
    torch.set_num_threads(threads)
    a = torch.randn(shape, dtype=torch.float64)
    assert taken(compare(lambda: torch.linalg.qr(a), 1e-12)) == {"torch.linalg.qr": 1}


@pytest.mark.parametrize("wrap", [torch.clone, torch.nn.Parameter])
def test_seeded_low_rank_decompositions(backend, wrap):
    a = wrap(torch.randn(500, 50))
    with ours.accelerate(skip="svd") as calls:  # its signs are LAPACK's only on the native back end
        got = observe(lambda: (torch.pca_lowrank(a, q=8), torch.svd_lowrank(a.mT, 4, 1)))
    assert_same(got, observe(lambda: (torch.pca_lowrank(a, q=8), torch.svd_lowrank(a.mT, 4, 1))), 1e-3)
    assert taken(calls) == {"torch.linalg.qr": 5 + 3}


def test_views_that_rely_on_strides(simulated):
    x = torch.randn(4, 64, 8)

    def program():
        parts = x.permute(2, 0, 1)
        return (
            torch.fft.rfft(x, axis=1).transpose(1, 2).view(32, 33),
            torch.complex(parts, parts).permute(1, 2, 0).view(-1),
            torch.linalg.qr(x[0]).Q.mT.view(-1),
        )

    assert sum(taken(compare(program)).values()) == 3


def test_results_made_without_a_gradient_can_join_a_graph_in_place(simulated):
    def program():
        weight, x = torch.ones((), requires_grad=True), torch.randn(3, 16)
        with torch.no_grad():
            results = torch.stft(x, 4, window=x[0, :4], return_complex=True), torch.fft.rfft(x, dim=0)
        return torch.autograd.grad(sum(result.mul_(weight).abs().sum() for result in results), weight)

    assert taken(compare(program)).keys() >= {"torch.stft", "torch.fft.rfft"}


def test_in_place_forms(simulated):
    def program():
        x, a = 9 * torch.rand(4, 3) + 1, torch.randn(5, 3)
        x %= 4
        x[:, 0] %= x[:, 1]
        x[0] %= x[1]
        return x, x.half().remainder_(x[2]), torch.linalg.qr(a, out=(a, torch.empty(3, 3))), a

    assert taken(compare(program)) == {"torch.remainder": 4, "torch.linalg.qr": 1}


@pytest.mark.parametrize(
    "call",
    [
        lambda x: torch.tensor(x % 2),
        lambda x: torch.stft(x, 8, return_complex=True),
        lambda x: torch.stft(x, 8, window=x[:8], return_complex=False),
        lambda x: torch.stft(x.requires_grad_(), 8, return_complex=False),
        lambda x: torch.istft(x.view(5, 4) + 0j, 8),
        lambda x: torch.istft(x.view(5, 4) + 0j, 8, window=torch.ones(8), length=30),
    ],
)
def test_warnings_are_pytorchs_and_at_the_users_line(simulated, call):
    def program():
        return call(torch.randn(20))

    assert observe(program).warnings
    assert taken(compare(program))


def test_stft_of_float16_under_bfloat16_autocast(simulated):
    with torch.autocast("cpu", torch.bfloat16):
        calls = compare(lambda: torch.randn(40).half().stft(8, window=torch.ones(8), return_complex=True))
    assert taken(calls) == {"torch.stft": 1}


def test_integers_follow_the_default_dtype():
    torch.set_default_dtype(torch.float64)
    try:
        compare(lambda: (torch.fft.rfft(torch.arange(4000)), torch.arange(4) % 0.3))
    finally:
        torch.set_default_dtype(torch.float32)


class Subclass(torch.Tensor):
    pass


def test_subclasses_and_default_devices(simulated):
    x = torch.randn(4, 3).as_subclass(Subclass)
    with torch.device("meta"), ours.accelerate() as calls:
        results = torch.fft.rfft(x), x % 0.5, torch.linalg.qr(x).Q
    assert {type(result) for result in results} == {Subclass} and len(taken(calls)) == 3
    assert_near(results, (torch.fft.rfft(x), x % 0.5, torch.linalg.qr(x).Q))


@pytest.mark.parametrize(
    "call, function, reason",
    [
        (lambda x: torch.linalg.qr(x.new_ones(0, 4097, 1), "complete"), "linalg.qr", "at most 4096 rows"),
        (lambda x: torch.linalg.qr(x.cfloat()), "linalg.qr", "must be one of"),
        (lambda x: torch.linalg.qr(x.new_ones(0, 4097, 4097)), "linalg.qr", "at most 4096 columns"),
        (lambda x: torch.fft.rfft(x.double()), "fft.rfft", "no float64"),
        (lambda x: torch.fft.fft2(x.double()), "fft.fft2", "no float64"),
        (lambda x: torch.stft(x.double(), 2, 1, window=x[0, :2], return_complex=True), "stft", "no float64"),
        (lambda x: x.double().remainder_(0.1), "remainder", "no float64"),
        (lambda x: torch.remainder(0.1, x.double()), "remainder", "no float64"),
        (lambda x: torch.complex(x.double(), x.double()), "complex", "no float64"),
    ],
)
def test_an_uncovered_call_is_counted_once_with_a_reason(call, function, reason):
    x = torch.randn(4, 3)
    with ours.simulate() as profile:
        [((name, where), count)] = table(compare(lambda: call(x), 0)).items()
    assert (name, count) == (f"torch.{function}", 1) and where.startswith("PyTorch: ") and reason in where
    assert not profile.launches


def test_remainders_are_exact_inside_the_block_only(backend):
    a, b = torch.full((64,), 2.0**127), torch.full((64,), 3 / 1024)
    expected = np.remainder(a.numpy(), b.numpy())
    with ours.accelerate():
        forms = [a % b, a % (3 / 1024), 2.0**127 % b, a.clone().remainder_(b)]
        forms.append(torch.remainder(a, b, out=torch.empty(64, dtype=torch.float64)))
    assert all((form.numpy() == expected).all() for form in forms)
    assert not ((a % b).numpy() == expected).any()


def every_function(x):
    window = torch.hann_window(8, dtype=x.dtype)
    spectrum = torch.stft(x, 8, window=window, return_complex=True)
    return (
        torch.view_as_real(spectrum),
        torch.view_as_real(torch.fft.rfft(x)),
        torch.fft.irfft(x),
        torch.view_as_real(torch.complex(x, x)),
        *torch.linalg.qr(x.mT),
    )


def with_gradient(x):
    results = every_function(x.requires_grad_())
    return results, torch.autograd.grad(sum(result.float().sin().sum() for result in results), x)


@pytest.mark.filterwarnings("ignore:ComplexHalf")
@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16])
def test_half_types_work(backend, dtype):
    x = torch.randn(3, 20).to(dtype)
    with ours.accelerate() as calls:
        with torch.inference_mode():
            inferred = every_function(x)
        mapped = torch.vmap(torch.fft.rfft)(x)
        assert len(taken(calls)) == 5
        got = with_gradient(x.clone())
    expected = with_gradient(x.double())
    assert_near((inferred, got, mapped), (expected[0], expected, torch.fft.rfft(x.double())), 2e-2)
    assert [result.dtype for result in inferred[:3] + inferred[4:]] == [torch.float32] * 3 + [dtype] * 2


def test_empty_batches_work(backend):
    with ours.accelerate() as calls:
        plain = every_function(torch.ones(0, 20))
        results, gradients = with_gradient(torch.ones(0, 20))
    shapes = [(0, 5, 11, 2), (0, 11, 2), (0, 38), (0, 20, 2), (20, 0), (0, 0)]
    assert [t.shape for t in (*plain, *results, *gradients)] == [*shapes, *shapes, (0, 20)]
    assert table(calls)["torch.stft", OURS] == 2


def test_a_number_that_does_not_fit_wraps_as_in_pytorch(backend):
    x = torch.arange(-60, 60, dtype=torch.int8)
    calls = compare(partial(torch.remainder, x, 300), inside=partial(backend.run, torch.remainder, x, 300))
    assert taken(calls) == {"torch.remainder": 1}


def test_a_sparse_tensor_is_reported_and_a_meta_tensor_is_not():
    assert not table(compare(lambda: torch.fft.rfft(torch.ones(4, device="meta")).shape))
    ((_, where),) = table(compare(lambda: torch.ones(4).to_sparse() % 2, fails=True))
    assert "not a dense one" in where
