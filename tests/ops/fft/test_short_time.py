import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch.utils._python_dispatch import TorchDispatchMode

import torch_ascend_ops as ours
from tests.models.cases import assert_near
from tests.threads import with_threads

pytestmark = pytest.mark.filterwarnings("ignore:A window was not provided", "ignore:stft with return_complex")


def widened(value):
    is_tensor = isinstance(value, torch.Tensor)
    return value.to(torch.complex128 if value.is_complex() else torch.float64) if is_tensor else value


def assert_as_pytorch(backend, name, input, **options):
    actual = backend.run(getattr(ours, name), input, **options)
    expected = getattr(torch, name)(widened(input), **{key: widened(v) for key, v in options.items()})
    assert actual.dtype == (torch.complex64 if expected.is_complex() else torch.float32)
    assert_near(actual, expected, 1e-5)


@st.composite
def framings(draw):
    n_fft = draw(st.integers(2, 21))
    width = draw(st.just(n_fft) | st.integers(1, n_fft))
    dtype = draw(st.sampled_from([None, torch.float32, torch.float32, torch.complex64]))
    window = None if dtype is None else 1 + 0.3 * torch.rand(2 * width, dtype=dtype)[::2]
    return {"n_fft": n_fft, "win_length": width, "window": window, "normalized": draw(st.booleans())}


@given(options=framings(), data=st.data())
def test_stft_takes_pytorchs_arguments(backend, options, data):
    draw, n_fft = data.draw, options["n_fft"]
    batch = draw(st.sampled_from([(), (1,), (3,)]))
    dtype = draw(st.sampled_from([torch.float32, torch.float32, torch.bfloat16, torch.complex64]))
    signal = torch.randn(draw(st.integers(n_fft, 60)), *batch, dtype=dtype).movedim(0, -1)
    options |= {
        "hop_length": draw(st.integers(1, 25)),
        "center": draw(st.booleans()),
        "pad_mode": draw(st.sampled_from(["reflect", "constant", "replicate", "circular"])),
        "onesided": draw(st.sampled_from([None, False])),
        "return_complex": draw(st.booleans()),
    }
    assert_as_pytorch(backend, "stft", signal.conj(), **options)


@given(options=framings(), data=st.data())
def test_istft_takes_pytorchs_arguments(backend, options, data):
    draw, n_fft, width, window = data.draw, options["n_fft"], options["win_length"], options["window"]
    return_complex = (window is not None and window.is_complex()) or draw(st.booleans())
    onesided = not return_complex and draw(st.booleans())
    frames, hop = draw(st.integers(2, 12)), draw(st.integers(1, max(1, width // 2)))
    batch = draw(st.sampled_from([(), (2,)]))
    spectrum = torch.randn(*batch, n_fft // 2 + 1 if onesided else n_fft, frames, dtype=torch.complex64)
    options |= {
        "hop_length": hop,
        "center": width < n_fft or draw(st.booleans()),
        "onesided": onesided,
        "length": draw(st.none() | st.integers(1, hop * (frames - 1))),
        "return_complex": return_complex,
    }
    if width < 3 < n_fft + 1:
        options |= {"win_length": None, "window": None}
    assert_as_pytorch(backend, "istft", spectrum.conj(), **options)


@pytest.mark.parametrize("samples, width", [(32, 8), (37, 8), (37, 12)])
@pytest.mark.skipif(torch.__version__ < "2.7", reason="torch.stft, the oracle, lacks the argument")
def test_align_to_window(backend, samples, width):
    options = {
        "win_length": width,
        "window": torch.hann_window(width),
        "center": False,
        "align_to_window": True,
    }
    assert_as_pytorch(backend, "stft", torch.randn(2, samples), n_fft=12, return_complex=True, **options)


@pytest.mark.parametrize("n_fft, hop", [(400, 160), (1024, 256), (1009, 333)])
def test_speech_sizes(backend, n_fft, hop):
    options = {"n_fft": n_fft, "hop_length": hop, "window": torch.hann_window(n_fft)}
    signal = torch.randn(2, 4001)
    assert_as_pytorch(backend, "stft", signal, return_complex=True, **options)
    assert_as_pytorch(backend, "istft", torch.stft(signal, return_complex=True, **options), **options)


def test_layout_and_promotion_are_pytorchs():
    signal, window = torch.randn(2, 50), torch.hann_window(8, dtype=torch.float64)
    actual, expected = (f(signal, 8, window=window, return_complex=True) for f in (ours.stft, torch.stft))
    torch.testing.assert_close(actual, expected, check_stride=True)


def test_a_length_past_the_frames_is_padded():
    spectrum = torch.randn(5, 4, dtype=torch.complex64)
    with pytest.warns(UserWarning, match="zeros pad them to 30"):
        actual = ours.istft(spectrum, 8, length=30)
    with pytest.warns(UserWarning):
        torch.testing.assert_close(actual, torch.istft(spectrum, 8, length=30))


def vocoder(signal, window):
    spectrum = ours.stft(signal, 16, 4, window=window, return_complex=True)
    rebuilt = ours.complex(*torch.view_as_real(spectrum).unbind(-1))
    return ours.istft(rebuilt, 16, 4, window=window, length=signal.shape[-1])


@pytest.mark.parametrize("samples", [9, 64, 1000])
def test_vocoder_round_trip(backend, samples):
    signal = torch.randn(2, samples)
    assert_near(backend.run(vocoder, signal, torch.hann_window(16)), signal, 2e-6)


@pytest.mark.parametrize("kind", [torch.tensor, np.int32])
def test_sizes_may_be_tensors_or_numpy_integers(kind):
    signal, framing = torch.randn(50), (kind(16), kind(4), kind(12), torch.hann_window(12))
    spectrum = ours.stft(signal, *framing, return_complex=True)
    assert_near(spectrum, torch.stft(signal, *framing, return_complex=True))
    assert_near(ours.istft(spectrum, *framing, length=kind(45)), signal[:45])


def test_nothing_runs_that_an_npu_lacks():
    """Forward and backward, complex tensors meet only views and our operators, and no unfold is undone."""
    lacking = []

    class Watch(TorchDispatchMode):
        def __torch_dispatch__(self, operator, types, args=(), kwargs=None):
            computes = operator.namespace == "aten" and not operator.is_view
            on_complex = any(isinstance(arg, torch.Tensor) and arg.is_complex() for arg in args)
            if computes and (
                on_complex or "unfold_backward" in operator.name() or "linalg" in operator.name()
            ):
                lacking.append(operator.name())
            return operator(*args, **(kwargs or {}))

    signal, window = torch.randn(2, 64, requires_grad=True), torch.hann_window(16, requires_grad=True)
    with ours.simulate(), Watch():
        two_sided = ours.stft(ours.complex(signal, signal), 8)
        results = [vocoder(signal, window), ours.irfft(ours.rfft(signal, 70), 60), *ours.tsqr(signal.mT)]
        results.append(torch.view_as_real(ours.istft(two_sided, 8, return_complex=True)))
        sum(result.square().sum() for result in results).backward()
    assert lacking == []


SIGNAL, SPECTRUM = torch.zeros(20), torch.zeros(5, 4, dtype=torch.complex64)


@pytest.mark.parametrize(
    "error, message, options",
    [
        (TypeError, "input", {"input": SIGNAL.int()}),
        (TypeError, "hop_length must be an integer; got 2.0", {"hop_length": 2.0}),
        (TypeError, "window must be a tensor; got list", {"window": [1.0] * 8}),
        (ValueError, "1 or 2 dimensions", {"input": SIGNAL.view(1, 1, 20)}),
        (ValueError, "n_fft must be at least", {"n_fft": 0}),
        (ValueError, "n_fft must not exceed", {"n_fft": 21, "center": False}),
        (ValueError, "hop_length", {"hop_length": 0}),
        (ValueError, "win_length must", {"win_length": 9}),
        (ValueError, "window must", {"window": torch.ones(7)}),
        (ValueError, "one device", {"window": torch.ones(8, device="meta")}),
        (ValueError, "pad_mode must", {"pad_mode": "mirror"}),
        (ValueError, "too short", {"n_fft": 40}),
        (ValueError, "onesided", {"input": SIGNAL.cfloat(), "onesided": True}),
        (ValueError, "return_complex", {"return_complex": None}),
        (ValueError, "align_to_window", {"align_to_window": True}),
    ],
)
def test_stft_errors(error, message, options):
    with pytest.raises(error, match=f"^stft: .*{message}"):
        ours.stft(**{"input": SIGNAL, "n_fft": 8, "return_complex": True, **options})


@pytest.mark.parametrize(
    "error, message, options",
    [
        (TypeError, "input", {"input": SPECTRUM.real}),
        (ValueError, "2 or 3 dimensions", {"input": SPECTRUM[0]}),
        (ValueError, "none empty", {"input": SPECTRUM[:, :0]}),
        (ValueError, "bins", {"n_fft": 10}),
        (ValueError, "bins", {"onesided": False}),
        (ValueError, "hop_length", {"hop_length": 9}),
        (ValueError, "two-sided", {"return_complex": True}),
        (ValueError, "complex window", {"window": torch.ones(8, dtype=torch.complex64)}),
        (ValueError, "length", {"length": 0}),
        (ValueError, "cover every sample", {"window": torch.hann_window(8), "center": False}),
    ],
)
def test_istft_errors(error, message, options):
    with pytest.raises(error, match=f"^istft: .*{message}"):
        ours.istft(**{"input": SPECTRUM, "n_fft": 8, **options})


@pytest.mark.parametrize("edge, is_covered", [(0.0, False), (1e-30, False), (3e-6, False), (3.3e-6, True)])
@pytest.mark.parametrize("phase", [1, 0.6 + 0.8j])
def test_an_uncovered_sample_is_nan_where_istft_cannot_raise(backend, edge, is_covered, phase):
    """The first sample has one window over it, and PyTorch's threshold is 1e-11 for its square."""
    spectra, window = torch.randn(2, 8, 3, dtype=torch.complex64), torch.tensor([edge] + [1.0] * 7) * phase
    options = {"n_fft": 8, "hop_length": 4, "center": False, "return_complex": window.is_complex()}

    def under_vmap(spectra, window):
        return torch.vmap(lambda spectrum: ours.istft(spectrum, window=window, **options))(spectra)

    actual = backend.run(under_vmap, spectra, window)
    if is_covered:
        torch.testing.assert_close(
            actual, torch.istft(spectra, window=window, **options), rtol=1e-4, atol=1e-5
        )
        return
    with pytest.raises(RuntimeError, match="window overlap add min"):
        torch.istft(spectra, window=window, **options)
    assert actual[:, 0].real.isnan().all()
    window[0] = phase  # which changes no other sample of the first four
    assert_near(actual[:, 1:4], torch.istft(spectra, window=window, **options)[:, 1:4], 1e-5)
    assert actual[:, 1:].isfinite().all()


@pytest.mark.parametrize("dtype", [torch.float32, torch.float64], ids=str)
@pytest.mark.parametrize("window_dtype", [torch.bfloat16, torch.float16, torch.float32, torch.uint8], ids=str)
def test_a_block_gives_pytorchs_results_for_a_coarse_window(dtype, window_dtype):
    signal, window = torch.randn(2, 4000, dtype=dtype), (20 * torch.hann_window(64)).to(window_dtype)
    spectrum = torch.randn(2, 33, 256, dtype=dtype.to_complex())  # large enough to be taken

    def both():
        return torch.stft(signal, 64, window=window, return_complex=True), torch.istft(
            spectrum, 64, window=window
        )

    with ours.accelerate():
        results = both()
    for actual, expected in zip(results, both(), strict=True):
        assert actual.dtype == expected.dtype
        assert (actual - expected).abs().max() <= 16 * torch.finfo(dtype).eps * expected.abs().max()


def test_float64_is_refused_on_ascend(ascend_backend):
    with pytest.raises(TypeError, match=r"stft: .*float64"):
        ascend_backend.run(ours.stft, SIGNAL.double(), 8, return_complex=True)


def test_stft_of_one_half_type_under_autocast_to_the_other():
    signal = torch.randn(40).half()
    with torch.autocast("cpu", torch.bfloat16):
        spectrum = ours.stft(signal, 8, window=torch.ones(8), return_complex=True)
    assert_near(spectrum, torch.stft(signal.double(), 8, window=torch.ones(8), return_complex=True))


@pytest.mark.parametrize("count, n, hop, spare", [(3000, 24, 5, 0), (3, 9000, 1, 7), (40, 7, 300, 5000)])
@pytest.mark.parametrize("step, dtype", [(1, torch.float32), (2, torch.float64), (3, torch.float32)])
def test_the_native_overlap_add_across_its_blocks(count, n, hop, spare, step, dtype):
    frames, window = torch.randn(3, 2, count, step * n, dtype=dtype)[..., ::step], torch.randn(n, dtype=dtype)
    frames, length = frames.transpose(0, 1), n + hop * (count - 1) + spare
    expected = np.zeros((2, 3, length))
    for t in range(count):
        expected[..., t * hop : t * hop + n] += frames[..., t, :].double().numpy() * window.double().numpy()
    with ours.use_backend("native"):
        one, three = (
            with_threads(threads, torch.ops.ascend._overlap_add, frames, window, hop, length)
            for threads in (1, 3)
        )
    assert torch.equal(one, three)
    assert_near(one, torch.from_numpy(expected), 4 * torch.finfo(dtype).eps)


def test_the_overlap_add_refuses_a_window_of_another_length():
    with pytest.raises(ValueError, match="as long as window"):
        torch.ops.ascend._overlap_add(torch.ones(3, 8), torch.ones(7), 2, 12)
