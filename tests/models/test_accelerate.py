import re
import threading

import numpy as np
import pytest
import torch
from torch.utils.checkpoint import checkpoint

import torch_ascend_ops as ours

from .cases import assert_near

OURS = "torch_ascend_ops"


def table(calls):
    """{(function, where it ran): calls}, read from the printed report."""
    rows = (re.split(r"\s{2,}", line) for line in str(calls).splitlines()[1:])
    return {(function, where): int(count) for function, count, where in rows}


def unmodified(x, ids, window):
    q, r = torch.linalg.qr(x.mT)
    spectrum = torch.stft(x, 8, window=window, return_complex=True)
    rebuilt = torch.complex(spectrum.real, imag=spectrum.imag)
    wrapped = x.clone()
    wrapped %= 0.5
    return (
        q @ r,
        torch.fft.irfft(torch.fft.rfft(x, norm="ortho"), n=x.shape[-1]),
        torch.istft(rebuilt, 8, window=window),
        x.stft(8, window=window, return_complex=True).istft(8, window=window),
        *(x % 0.5, 3.0 % window.exp(), torch.remainder(x, window[4]), x.remainder(other=2), ids % 7, wrapped),
    )


TAKEN = {
    ("torch.linalg.qr", OURS): 1,
    ("torch.fft.rfft", OURS): 1,
    ("torch.fft.irfft", OURS): 1,
    ("torch.stft", OURS): 2,
    ("torch.istft", OURS): 2,
    ("torch.complex", OURS): 1,
    ("torch.remainder", OURS): 6,
}


def arguments(samples=20):
    return torch.randn(3, samples), torch.randint(-99, 99, (samples,)), torch.hann_window(8)


def test_unmodified_code_runs_on_our_operators(backend):
    inputs = arguments()
    with ours.accelerate() as calls:
        actual = backend.run(unmodified, *inputs)
    assert_near(actual, unmodified(*inputs))
    assert table(calls) == TAKEN


def test_results_are_ours_inside_the_block_only():
    column, huge = torch.tensor([[3.0], [4.0]]), torch.tensor([2.0**127])
    with ours.accelerate():
        assert torch.linalg.qr(column).R.item() == 5
        assert torch.linalg.qr(A=column.bfloat16(), mode="r", out=None).R.item() == 5
        assert (huge % (3 / 1024)).item() == 0.001953125
    assert torch.linalg.qr(column).R.item() == -5


class Subclass(torch.Tensor):
    pass


@pytest.mark.parametrize(
    "call, reason",
    [
        (lambda x: torch.linalg.qr(x, mode="complete"), "mode must be"),
        (lambda x: torch.linalg.qr(x.cfloat()), "must be one of"),
        (lambda x: torch.remainder(x, 2, out=torch.empty(4, 3)), "out="),
        (lambda x: torch.fft.rfft(x.as_subclass(Subclass)), "subclass"),
        (lambda x: torch.ones(torch.fft.rfft(x.to("meta")).shape), "neither a CPU nor an NPU"),
        (lambda x: x.to(torch.int8) % 300, "must fit"),
        (lambda x: x % np.float32(2), "Python number"),
    ],
)
def test_an_uncovered_call_goes_to_pytorch_with_a_reason(call, reason):
    x = torch.randn(4, 3)
    with ours.accelerate() as calls:
        actual = call(x)
    assert_near(actual, call(x), 0)
    [((_, where), count)] = table(calls).items()
    assert count == 1 and where.startswith("PyTorch: ") and reason in where


@pytest.mark.parametrize(
    "call",
    [
        lambda x: x % 0,
        lambda x: x % (x - 1),
        lambda x: 5 % (x - 1),
        lambda x: x.to(torch.int8) % torch.tensor(256),
        lambda x: x.remainder_(0.5),
        lambda x: x.remainder_(x.expand(2, 4)),
        lambda x: torch.fft.rfft(x, n=0),
        lambda x: x.bool().remainder_(2),
        lambda x: torch.complex(x, x),
        lambda x: torch.complex(x.float(), x.double()),
        lambda x: torch.istft(torch.ones(3, 4) + 0j, 4, window=torch.zeros(4)),
    ],
)
def test_pytorchs_errors_stay_pytorchs(call):
    with pytest.raises(RuntimeError) as plain:
        call(torch.arange(1, 5))
    with pytest.raises(RuntimeError) as accelerated, ours.accelerate():
        call(torch.arange(1, 5))
    assert str(accelerated.value) == str(plain.value)


@pytest.mark.filterwarnings("ignore::DeprecationWarning", "ignore::torch.jit.TracerWarning")
def test_a_traced_vocoder_serves_other_lengths():
    window, signal = torch.hann_window(8), torch.randn(30)

    def round_trip(x):
        return torch.stft(x, 8, window=window, return_complex=True).istft(8, window=window)

    with ours.accelerate():
        traced = torch.jit.trace(round_trip, torch.randn(20), check_trace=False)
    assert_near(traced(signal), signal)


def test_integer_divisors_without_a_zero_are_taken():
    ids, primes = torch.randint(-(2**62), 2**62, (5, 1)), torch.tensor([1000003, -7])
    with ours.accelerate() as calls:
        hashes = ids % primes
    assert torch.equal(hashes, ids % primes)
    assert table(calls) == {("torch.remainder", OURS): 1}


def test_integers_follow_the_default_dtype():
    torch.set_default_dtype(torch.float64)
    try:
        with ours.accelerate():
            assert torch.fft.rfft(torch.arange(4)).dtype == torch.complex128
    finally:
        torch.set_default_dtype(torch.float32)


def test_what_ascend_lacks_goes_to_pytorch():
    with ours.simulate() as profile, ours.accelerate() as calls:
        torch.fft.rfft(torch.ones(4, dtype=torch.float64))
        torch.linalg.qr(torch.ones(2, 1025))
    assert not profile.launches
    assert "no float64" in str(calls) and "at most 1024 columns" in str(calls)


def test_blocks_nest_and_keep_to_their_thread():
    x = torch.randn(4, 3)
    with ours.accelerate() as outer:
        other = threading.Thread(target=torch.fft.rfft, args=(x,))
        other.start()
        other.join()
        torch.linalg.qr(x)
        with ours.accelerate() as inner:
            torch.linalg.qr(x)
            torch.linalg.qr(x, "complete")
    assert sorted(table(outer).values()) == [1, 2]
    assert sorted(table(inner).values()) == [1, 1]


def test_gradients_flow(backend):
    def gradients(x, ids, window):
        leaves = x.clone().requires_grad_(), window.clone().requires_grad_()
        results = unmodified(leaves[0], ids, leaves[1])
        in_place = leaves[0].clone().remainder_(leaves[1][4])
        # PyTorch has no derivative for the divisor of a number.
        return torch.autograd.grad(sum(t.sin().sum() for t in (*results[:5], results[6], in_place)), leaves)

    inputs = arguments()
    with ours.accelerate():
        actual = backend.run(gradients, *inputs)
    assert_near(actual, gradients(*inputs))


@pytest.mark.parametrize("reentrant", [False, True])
def test_a_checkpoint_repeats_what_it_first_computed(reentrant):
    a, weights = torch.randn(6, 3, requires_grad=True), torch.randn(6, 3)
    with ours.accelerate() as calls:
        q = checkpoint(lambda a: torch.linalg.qr(a).Q, a, use_reentrant=reentrant)
    q.backward(weights)
    expected = torch.linalg.qr(a).Q
    assert_near((q, a.grad), (expected, *torch.autograd.grad(expected, a, weights)))
    assert "checkpoint" in str(calls)


def rebuilt(decompose, *args, **kwargs):
    torch.manual_seed(1)
    u, s, v = decompose(*args, **kwargs)
    return u * s.unsqueeze(-2) @ v.mT


@pytest.mark.parametrize("wrap", [torch.clone, torch.nn.Parameter])
@pytest.mark.parametrize("shape", [(30, 9), (2, 9, 30)])
def test_low_rank_decompositions_keep_their_results(backend, wrap, shape):
    def decompositions(a):
        return rebuilt(torch.svd_lowrank, wrap(a), 4, 1, a[..., :1, :]), rebuilt(torch.pca_lowrank, wrap(a))

    a = backend.place(torch.randn(shape))
    with ours.accelerate() as calls:
        actual = decompositions(a)
    assert_near(actual, decompositions(a))
    assert table(calls)["torch.linalg.qr", OURS] == 3 + 5


@pytest.mark.skipif(torch.__version__ < "2.7", reason="a call left to PyTorch breaks the graph")
def test_compiled_code_is_taken_and_counted_on_every_call():
    def model(x, ids, window):
        left = torch.linalg.qr(x.mT, "complete").R.abs(), ids % (ids.abs() + 1)
        return *unmodified(x, ids, window), *left, torch.svd_lowrank(x, q=3, niter=0)[1]

    torch.compiler.reset()
    compiled = torch.compile(model, fullgraph=True, dynamic=True)
    for name, stance, samples in [("native", "default", 20), ("native", "fail_on_recompile", 32)]:
        inputs = arguments(samples)
        with ours.use_backend(name), ours.accelerate() as calls, torch.compiler.set_stance(stance):
            compiled(*inputs)
            actual = compiled(*inputs)
        assert_near(actual, model(*inputs), 1e-4)
        counts = table(calls)
        taken = TAKEN | {("torch.linalg.qr", OURS): 2, ("torch.svd_lowrank", OURS): 1}
        assert {key: counts.pop(key) / 2 for key in taken} == taken
        assert [function for function, _ in counts] == ["torch.linalg.qr", "torch.remainder"]


def test_a_compiled_function_follows_the_block_it_is_called_in():
    factor = torch.compile(lambda a: torch.linalg.qr(a).R, backend="aot_eager", fullgraph=True)
    column = torch.tensor([[3.0], [4.0]])
    assert factor(column).item() == -5
    with ours.accelerate():
        assert factor(column).item() == 5
    assert factor(column).item() == -5


@pytest.mark.parametrize("strict", [False, True])
def test_an_exported_program_keeps_our_operators(strict):
    class Model(torch.nn.Module):
        def forward(self, x):
            return torch.fft.rfft(x % 2.0)

    with ours.accelerate():
        program = torch.export.export(Model(), (torch.randn(8),), strict=strict)
    targets = [node.target for node in program.graph.nodes if node.op == "call_function"]
    if torch.__version__ < "2.7":
        targets = [target for target in targets if target is not torch.ops.ascend._count_call.default]
    assert targets == [torch.ops.ascend.floor_mod.Scalar, torch.ops.ascend.rfft.default]


def test_whisper_feature_extractor(backend):
    from transformers import WhisperFeatureExtractor

    extract = WhisperFeatureExtractor(chunk_length=2)
    speech = np.sin(np.arange(20000) ** 2 * 3e-5) + 0.1 * torch.randn(20000).numpy()
    options = {"sampling_rate": 16000, "return_tensors": "pt", "device": backend.device.type}
    with ours.accelerate() as calls:
        actual = extract(speech, **options).input_features
    assert_near(actual, extract(speech, sampling_rate=16000, return_tensors="pt").input_features, 1e-4)
    assert table(calls) == {("torch.stft", OURS): 1}


def test_a_graph_break_in_a_loop_leaves_arithmetic_alone():
    @torch.compile(backend="eager")
    def arithmetic(x, y):
        for _ in range(2):
            if x.sum() > 0:
                results = x + y, x - y, x * y
        return results

    with ours.accelerate():
        assert [t.item() for t in arithmetic(torch.tensor([5.0]), torch.tensor([2.0]))] == [7, 3, 10]
