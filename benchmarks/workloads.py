"""The workloads: each operator's shapes, contenders, check and target."""

import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch

import torch_ascend_ops as ops
from benchmarks import peers
from torch_ascend_ops.ops.common.operator import Samples
from torch_ascend_ops.self_check.targets import samples

PRIMES = (10007, 65537, 100003, 1000003, 15485863, 179424673, 2147483647, 4294967291)


@dataclass(frozen=True)
class Job:
    label: str
    ours: Callable[[], Any]
    peers: peers.Contenders
    error: Callable[[Any], float]  # compares a contender's result with an independent answer
    bound: float  # the limit on our error
    moved_bytes: int
    flops: float = 0.0  # counted only where arithmetic, not memory, sets the limit


@dataclass(frozen=True)
class Workload:
    job: Callable[..., Job]
    shapes: Sequence[tuple[Any, ...]]
    neighbours: Sequence[tuple[Any, ...]]  # odd, prime, and just past a tile or a cache
    median_target: float
    worst_target: float
    smooth: Sequence[tuple[Any, ...]] = ()  # a transform's short lengths


def _wide(result: Any) -> torch.Tensor:
    tensor = torch.as_tensor(result).cpu()
    return tensor.to(torch.complex128 if tensor.is_complex() else torch.float64)


def _relative_error(expected: Any) -> Callable[[Any], float]:
    answer = _wide(expected)
    return lambda result: float((_wide(result) - answer).norm() / answer.norm())


def _share_wrong(expected: torch.Tensor) -> Callable[[torch.Tensor], float]:
    return lambda result: float((result.cpu().view(expected.dtype) != expected).double().mean())


def tsqr_job(device: str, *shape: int) -> Job:
    a = torch.randn(shape)
    placed = a.to(device)
    long, short = max(shape[-2:]), min(shape[-2:])

    def error(factors: Any) -> float:
        q, r = map(_wide, factors)
        return max(float((q.mT @ q - torch.eye(short)).abs().max()), _relative_error(a)(q @ r))

    others = peers.qr(a) if device == "cpu" else {"torch_npu": lambda: torch.linalg.qr(placed)}
    flops = a.numel() * short * (4 - 4 / 3 * short / long)
    bound = 5e-6 * max(1, shape[-1] / 256)
    return Job(str(shape), lambda: ops.tsqr(placed), others, error, bound, 2 * a.nbytes, flops)


def fft_job(name: str, device: str, shape: tuple[int, ...], dims: tuple[int, ...] = (-1,)) -> Job:
    """Return the job of a transform. `shape` is the shape of the signals, also for an inverse."""
    x, lengths = (
        torch.randn(shape, dtype=torch.complex64 if name == "fft" else None),
        tuple(shape[d] for d in dims),
    )
    moved = 2 * x.nbytes
    x = torch.fft.rfftn(x, dim=dims).contiguous() if name == "irfft" else x
    several, placed = len(dims) > 1, x.to(device)
    function, options = name + "n" * several, (lengths, dims) if several else (*lengths, *dims)
    builtin = functools.partial(getattr(torch.fft, function), placed, *options)
    others = peers.fft(name, x, lengths, dims) if device == "cpu" else {"torch_npu": builtin}
    error = _relative_error(getattr(np.fft, function)(_wide(x).numpy(), *options))
    ours = functools.partial(getattr(ops, function), placed, *options)
    label = str(shape) if dims == (-1,) else f"{shape} over {dims}"
    return Job(label, ours, others, error, 3e-6 if several else 2e-6, moved)


def ssbmv_job(device: str, n: int, k: int, layout: str) -> Job:
    a, x = torch.randn(k + 1, n), torch.randn(n)
    band = a.to(device) if layout == "diagonals" else a.T.contiguous().to(device).T
    vector = x.to(device)

    def by_diagonals(a: torch.Tensor, x: torch.Tensor) -> torch.Tensor:
        y = a[k] * x
        for d in range(1, k + 1):
            y[:-d].addcmul_(a[k - d, d:], x[d:])
            y[d:].addcmul_(a[k - d, d:], x[:-d])
        return y

    # torch_npu has no band product, so there the peer is what a user would write.
    others = peers.sbmv(a, x) if device == "cpu" else {"torch_npu": lambda: by_diagonals(band, vector)}
    error = _relative_error(by_diagonals(a.double(), x.double()))
    label = f"n={n}, k={k}, {layout}"
    return Job(label, lambda: ops.ssbmv(band, vector), others, error, 2e-6, a.nbytes + 2 * x.nbytes)


def lstsq_job(device: str, *shape: int) -> Job:
    a = torch.randn(shape)
    b = a @ torch.randn(shape[-1], 1) + torch.randn(*shape[:-1], 1)
    placed = a.to(device), b.to(device)
    error = _relative_error(torch.linalg.lstsq(a.double(), b.double(), driver="gelsd").solution)
    others = peers.lstsq(a, b) if device == "cpu" else {"torch_npu": lambda: torch.linalg.lstsq(*placed)}
    flops = 2 * a.numel() * shape[-1]
    return Job(
        str(shape), lambda: ops.lstsq(*placed), others, lambda got: error(got[0]), 1e-5, a.nbytes, flops
    )


def _spectral_job(a: torch.Tensor, ours: Callable[[], Any], theirs: Callable[[], Any]) -> Job:
    count = min(a.shape[-2:])

    def error(factors: Any) -> float:
        results = [*map(_wide, factors)]
        u, s, vh = results if len(results) == 3 else (results[1], results[0], results[1].mT)
        skew = max(float((x.mT @ x - torch.eye(count)).abs().max()) for x in (u, vh.mT))
        return max(skew, _relative_error(a)(u * s.unsqueeze(-2) @ vh))

    return Job(str(tuple(a.shape)), ours, {"torch": theirs}, error, 1e-5 * max(1, count / 256), 2 * a.nbytes)


def svd_job(device: str, *shape: int) -> Job:
    a = torch.randn(shape).to(device)
    return _spectral_job(a, lambda: ops.svd(a), lambda: torch.linalg.svd(a, full_matrices=False))


def eigh_job(device: str, *shape: int) -> Job:
    a = torch.randn(shape)
    a = (a + a.mT).to(device)
    return _spectral_job(a, lambda: ops.eigh(a), lambda: torch.linalg.eigh(a))


def solve_job(device: str, batch: int, n: int, k: int) -> Job:
    """Return the job of a band solve. torch_npu has none, so the peer is on the CPU for either device."""
    a, b = torch.rand(batch, k + 1, n), torch.randn(batch, n)
    a[:, 0] += 2 * k
    placed, misfit = (a.to(device), b.to(device)), _relative_error(b)

    def error(x: Any) -> float:
        with ops.use_backend("reference"):
            return misfit(ops.ssbmv(a, _wide(np.stack(x) if isinstance(x, list) else x), upper=False))

    ours = functools.partial(ops.solveh_banded, *placed, upper=False)
    return Job(f"{batch} of n={n}, k={k}", ours, peers.pbsv(a, b), error, 2e-6, a.nbytes + 2 * b.nbytes)


def floor_mod_job(device: str, name: str, shape: tuple[int, ...], divisor: Any = None) -> Job:
    """Return the job of a remainder. `divisor` is a number, a tuple of numbers, or None for random ones."""
    dtype = getattr(torch, name)
    if dtype.is_floating_point:
        a, b = torch.randn(shape) * 100, torch.rand(shape) * 10 + 0.1
    else:
        largest = torch.iinfo(dtype).max
        a, b = torch.randint(-largest, largest, shape), torch.randint(1, min(largest, 1 << 20), shape)
    a, b = (
        a.to(dtype),
        (b * (2 * torch.randint(2, shape) - 1) if divisor is None else torch.tensor(divisor)).to(dtype),
    )
    wide = torch.float64 if dtype.is_floating_point else torch.int64
    expected = torch.from_numpy(np.remainder(a.to(wide).numpy(), b.to(wide).numpy())).to(dtype)
    operands = a.to(device), divisor if b.dim() == 0 else b.to(device)
    return Job(
        f"{name} {shape} % {divisor if b.dim() == 0 else tuple(b.shape)}",
        lambda: ops.floor_mod(*operands),
        {"torch": lambda: torch.remainder(*operands)},
        _share_wrong(expected),
        0.0,
        a.nbytes + b.nbytes + expected.nbytes,
    )


def complex_job(device: str, name: str, *shapes: tuple[int, ...]) -> Job:
    parts = [torch.randn(shape).to(getattr(torch, name)) for shape in shapes]
    expected = torch.stack(torch.broadcast_tensors(*parts), dim=-1).flatten(-2)
    real, imag = (part.to(device) for part in parts)
    return Job(
        f"{name} {shapes[0]}, {shapes[1]}",
        lambda: ops.complex(real, imag),
        {"torch": lambda: torch.complex(real, imag)},
        _share_wrong(expected),
        0.0,
        real.nbytes + imag.nbytes + expected.nbytes,
    )


def polar_form_job(name: str, device: str, shape: tuple[int, ...], transposed: bool) -> Job:
    """Return the job of a function that has no name of ours. Our time includes entering a block."""
    z = torch.randn(shape, dtype=torch.complex64)
    z = z.mT if transposed else z
    arguments, function = (z.abs(), 3 * z.real) if name == "polar" else (z,), getattr(torch, name)
    expected = function(*map(_wide, arguments))
    call = functools.partial(function, *[x.to(device) for x in arguments])
    label, moved = f"{shape}{', transposed' * transposed}", z.nbytes + expected.nbytes // 2
    return Job(label, ops.accelerate()(call), {"torch": call}, _relative_error(expected), 2e-7, moved)


def stft_job(device: str, batch: int, length: int, n_fft: int, hop: int) -> Job:
    x, window = torch.randn(batch, length), torch.hann_window(n_fft)
    expected = torch.stft(x.double(), n_fft, hop, window=window.double(), return_complex=True)
    arguments = {"input": x.to(device), "n_fft": n_fft, "hop_length": hop, "window": window.to(device)}
    return Job(
        f"{(batch, length)}, n_fft={n_fft}, hop={hop}",
        lambda: ops.stft(**arguments, return_complex=True),
        {"torch": lambda: torch.stft(**arguments, return_complex=True)},
        _relative_error(expected),
        2e-6,
        x.nbytes + expected.nbytes // 2,
    )


def sample_job(given: Samples, device: str) -> Job:
    """Return the job of an operator's own large sample, against PyTorch's function."""
    arguments = given.large(torch.randn)
    with ops.use_backend("reference"):
        expected = given.function(*arguments)
    placed = [x.to(device) if torch.is_tensor(x) else x for x in arguments]
    ours, built_in = (functools.partial(each, *placed) for each in (given.function, given.built_in))
    moved = arguments[0].nbytes + expected.nbytes
    return Job(
        str(tuple(arguments[0].shape)),
        ours,
        {"torch": built_in},
        _relative_error(expected),
        given.bound,
        moved,
    )


def _along_last(*shapes: tuple[int, ...]) -> list[tuple[Any, ...]]:
    return [(shape,) for shape in shapes]


def _smooth(elements: int) -> list[tuple[Any, ...]]:
    """Return a batch for each length from 8 to 512 that has only the factors 2, 3 and 5."""
    return _along_last(*[(elements // n, n) for n in range(8, 513) if 30**9 % n == 0])


def _along_last_two(*shapes: tuple[int, ...]) -> list[tuple[Any, ...]]:
    return [(shape, (-2, -1)) for shape in shapes]


def _in_both_layouts(*sizes: tuple[int, int]) -> list[tuple[int, int, str]]:
    return [(n, k, layout) for n, k in sizes for layout in ("diagonals", "BLAS")]


def _both_ways(*shapes: tuple[int, ...]) -> list[tuple[tuple[int, ...], bool]]:
    return [(shape, transposed) for shape in shapes for transposed in (False, True)]


# fmt: off
_FFT_SHAPES = _along_last((3001, 400), (60001, 16), (1040, 1024), (512, 2048), (256, 1000), (64, 1009),
                          (64, 4096), (1, 100003), (1, 262144))
_FFT_NEIGHBOURS = [
    *_along_last((3001, 401), (3001, 399), (60001, 15), (60001, 17), (16384, 64), (4096, 256), (2048, 512),
                 (1, 1024), (3, 4096), (9, 2048), (256, 1001), (256, 1023), (65, 1013), (128, 8192),
                 (17, 16384), (1, 99999), (1, 48000), (2, 1 << 20)),
    ((64, 96, 512), (1,))]
_PLANES = [*_along_last_two((16, 32, 64, 64), (4, 32, 141, 141), (8, 128, 768), (3, 1024, 1024)),
           ((2, 16, 32, 32, 40), (-3, -2, -1))]
_PLANE_NEIGHBOURS = [
    *_along_last_two((9999, 8, 8), (999, 28, 28), (64, 85, 85), (24, 224, 224), (7, 286, 286)),
    *_along_last_two((1, 1080, 1920)), ((4, 64, 64, 64), (-3, -2, -1)), ((8, 56, 56, 96), (1, 2))]
_MILLION = (1 << 20,)
_SMALL_SQUARES = [((1 << 20) // n**2, n, n) for n in (3, 8, 16, 32)]
_OTHER_SQUARES = [(50001, 2, 2), (1001, 17, 17), (33, 65, 65), (3, 48, 48), (64, 64), (129, 129), (512, 512)]

WORKLOADS = {
    "tsqr": Workload(
        tsqr_job,
        [(1000000, 16), (65536, 64), (4096, 128), (4000, 36), (8192, 8), (32, 4096, 4), (32, 1024, 32),
         (12, 768, 192), (270000, 3, 3)],
        [(300001, 17), (30011, 65), (4099, 129), (1001, 33), (8191, 9), (33, 4097, 5), (7, 1025, 31),
         (5, 769, 193), (50001, 5, 4), (1000, 33, 33), (512, 512), (64, 1000), (100, 10)],
        3, 2),
    **{name: Workload(functools.partial(fft_job, name), _FFT_SHAPES, _FFT_NEIGHBOURS, 1.6, 1.05,
                      _smooth(1 << 20))
       for name in ("rfft", "irfft")},
    "fft": Workload(
        functools.partial(fft_job, "fft"),
        _along_last((16384, 64), (2000, 199), (1024, 1024), (256, 4096), (1, 1048576)),
        [*_along_last((8000, 128), (2048, 256), (2000, 400), (1000, 768), (512, 1000), (64, 8192), (16, 8191),
                      (4, 65536), (1, 100003)), ((8, 512, 768), (1,))],
        1.5, 1.05, _smooth(1 << 19)),
    "rfftn": Workload(functools.partial(fft_job, "rfft"), _PLANES, _PLANE_NEIGHBOURS, 1.8, 1.15),
    "irfftn": Workload(functools.partial(fft_job, "irfft"), _PLANES, _PLANE_NEIGHBOURS, 1.8, 1.15),
    "ssbmv": Workload(
        ssbmv_job,
        _in_both_layouts((1000000, 1), (1000000, 2), (100000, 16), (20000, 128), (4096, 512)),
        _in_both_layouts((1000003, 3), (262144, 7), (100003, 17), (65536, 33), (20011, 127), (4099, 513),
                         (1000, 5)),
        3, 1.4),
    "lstsq": Workload(
        lstsq_job,
        [(1000000, 16), (65536, 64), (256, 500, 8), (20000, 12, 4)],
        [(300001, 15), (200000, 2), (30011, 65), (4099, 129), (33, 1025, 31), (50001, 9, 3), (100, 10)],
        6, 3.5),
    "svd": Workload(
        svd_job,
        [*_SMALL_SQUARES, (50000, 64), (100, 10000), (896, 4864), (384, 1536)],
        [*_OTHER_SQUARES, (20001, 8, 9), (257, 255, 5), (4099, 129), (33, 1001), (300, 256)],
        4, 1.8),
    "eigh": Workload(eigh_job, _SMALL_SQUARES, _OTHER_SQUARES, 8, 3.5),
    "solveh_banded": Workload(
        solve_job,
        [(1, 1000000, 1), (1, 1000000, 2), (1, 100000, 16), (4096, 365, 2), (1024, 1024, 1)],
        [(1, 300001, 3), (1, 100003, 7), (1, 30011, 33), (1, 10007, 128), (3, 100003, 1), (1001, 99, 8),
         (1, 2000, 2)],
        8, 2),
    "floor_mod": Workload(
        floor_mod_job,
        [*((name, _MILLION) for name in ("float32", "float16", "bfloat16", "int32", "int64")),
         ("float32", (9, 240000), 1), ("int64", (8, 4096, 1), PRIMES)],
        [*((name, (1000003,)) for name in ("float32", "float64", "int8", "int16")), ("float32", (4099,)),
         ("int32", (9, 240001), 7), ("int64", (1000003,), 1000003), ("int64", (8, 4097, 1), PRIMES[:3])],
        5, 2.3),
    "complex": Workload(
        complex_job,
        [("float32", (1024, 1024), (1024, 1024)), ("float16", (1024, 1024), (1024, 1024)),
         ("float32", (1024, 1), (1, 1024)), ("float32", (9, 60001), (9, 60001)),
         ("float32", (6000, 1, 96), (2, 96))],
        [("float32", (1023, 1025), (1023, 1025)), ("float64", (513, 513), (513, 513)),
         ("float32", (200003, 1), (1, 5)), ("float32", (1001, 999), (999,)), ("float32", (4099,), (4099,))],
        1.5, 1.1),
    **{name: Workload(functools.partial(polar_form_job, name), _both_ways((1024, 1024)),
                      _both_ways((1023, 1025), (8, 201, 801), (48001, 11), (150, 150)), target, target)
       for name, target in {"abs": 4, "angle": 4, "exp": 6, "sgn": 2, "polar": 4}.items()},
    "stft": Workload(stft_job, [(1, 480000, 400, 160)], [(8, 48001, 1024, 256), (1, 240000, 16, 4)], 2, 2),
}
# fmt: on

# No operator is left out. One that has no shapes above is measured on the sample in its record.
for _name, _given in samples().items():
    WORKLOADS.setdefault(_name, Workload(functools.partial(sample_job, _given), [()], [], 1, 1))
