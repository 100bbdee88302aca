"""Compare the AscendC kernels' modelled times with the memory floor. Nothing here is measured."""

import argparse
import contextlib
import functools
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import torch

import torch_ascend_ops as ops
from torch_ascend_ops.ascend.soc import DEFAULT_SOC
from torch_ascend_ops.backends.selection import runs_on_ascend
from torch_ascend_ops.ops.elementwise import arithmetic
from torch_ascend_ops.self_check.targets import samples

COUNT = 1 << 24
CHIP_950 = "Ascend950PR_9589"
HEADER = """\
| operator      | input                     | modelled (µs) | of floor | launches | workspace (MB) | target |
|---------------|---------------------------|--------------:|---------:|---------:|---------------:|--------|"""


@dataclass(frozen=True)
class Case:
    operator: str
    label: str
    arguments: Callable[[], tuple[Any, ...]]
    least_share: float | None = None  # of the floor; the targets are for DEFAULT_SOC
    most_seconds: float | None = None
    function: Callable[..., Any] | None = None  # PyTorch's own, if accelerate() is the way to the kernel
    most_on_950: float | None = None  # seconds


def _noise(*shapes: tuple[int, ...], dtype: torch.dtype = torch.float32) -> Callable[[], tuple[Any, ...]]:
    return lambda: tuple(torch.randn(shape, dtype=dtype) for shape in shapes)


def _signs(count: int) -> torch.Tensor:
    return 2 * torch.randint(2, (count,)) - 1


def _floats() -> tuple[torch.Tensor, ...]:
    return (2 * torch.rand(COUNT) - 1) * 2**20, (1 + torch.rand(COUNT)) * _signs(COUNT)


def _integers(dtype: torch.dtype, count: int = COUNT, bits: int = 32) -> tuple[torch.Tensor, ...]:
    divisors = torch.randint(1 << 11, 1 << 20, (count,)) * _signs(count)
    most = 2 ** (bits - 1) - 1
    return torch.randint(-most, most, (count,), dtype=dtype), divisors.to(dtype)


def _blas_band(n: int, k: int) -> tuple[torch.Tensor, ...]:
    return torch.randn(n, k + 1).T, torch.randn(n)


def _definite(batch: int, n: int, k: int) -> tuple[torch.Tensor, ...]:
    a = torch.rand(batch, k + 1, n)
    a[:, -1] += 2 * k
    return a, torch.randn(batch, n)


def _conditioned(rows: int, columns: int, sides: int = 0) -> tuple[torch.Tensor, ...]:
    """Return a matrix whose singular values fall geometrically by 1000, and any right-hand sides."""
    left, right = (torch.linalg.qr(torch.randn(size, columns)).Q for size in (rows, columns))
    a = (left * torch.logspace(0, -3, columns)) @ right
    return (a, torch.randn(rows, sides)) if sides else (a,)


def _factorisations() -> Iterator[Case]:
    """A random tall matrix can finish in one pass of Cholesky QR, so these are harder ones."""
    for shape, most, most_on_950 in (
        ((65536, 168), 800e-6, 1300e-6),
        ((65536, 64), 250e-6, None),
        ((4096, 128), 260e-6, None),
        ((1000000, 16), 450e-6, None),
        ((8192, 512), 1500e-6, None),
    ):
        matrix = functools.partial(_conditioned, *shape)
        yield Case("tsqr", f"{shape}, κ = 1000", matrix, most_seconds=most, most_on_950=most_on_950)
    low_rank = _noise((65536, 40), (40, 168))
    yield Case("tsqr", "(65536, 168) of rank 40", lambda: (torch.mm(*low_rank()),), most_seconds=1800e-6)
    for rows, columns, sides, most in (
        (65536, 64, 1, 280e-6),
        (2048, 512, 1, 1600e-6),
        (2048, 256, 512, 1e-3),
    ):
        fit = functools.partial(_conditioned, rows, columns, sides)
        yield Case("lstsq", f"{rows, columns}, κ = 1000, {sides} b", fit, most_seconds=most)


def _arithmetic(name: str, *operands: torch.Tensor) -> torch.Tensor:
    """Call our kernel on the simulator, and PyTorch's otherwise. A block takes products only on an NPU."""
    return getattr(arithmetic if runs_on_ascend(operands[0]) else torch, name)(*operands)


def _complex_arithmetic(count: int) -> Iterator[Case]:
    one, two = (_noise(*[(count,)] * operands, dtype=torch.complex64) for operands in (1, 2))
    rotary = _noise((count // 4096, 64, 64), (count // 4096, 1, 64), dtype=torch.complex64)
    for name, label, arguments, share in (
        ("mul", "2^23 complex", two, 0.6),
        ("mul", "the same, by real numbers", lambda: (*one(), torch.randn(count)), 0.6),
        ("mul", "(2048, 64, 64) by (2048, 1, 64)", rotary, None),
        ("div", "2^23 complex", two, 0.6),
        ("div", "the same, by real numbers", lambda: (*one(), torch.randn(count)), 0.6),
        ("abs", "2^23 complex", one, 0.6),
        ("sgn", "2^23 complex", one, None),
        ("angle", "2^23 complex", one, 0.3),
        ("exp", "2^23 complex", one, 0.3),
        ("polar", "2^23 float32", _noise((count,), (count,)), 0.3),
    ):
        yield Case(name, label, arguments, share, function=functools.partial(_arithmetic, name))


def _decompositions() -> Iterator[Case]:
    yield Case("svd", "(65536, 64), κ = 1000", functools.partial(_conditioned, 65536, 64), most_seconds=1e-3)
    limits = {
        (270000, 3, 3): 5e-4,
        (4096, 16, 16): 9e-4,
        (1024, 32, 32): 2e-3,
        (256, 256): 7e-3,
        (512, 512): 18e-3,
        (1024, 1024): 45e-3,
    }
    for name in ("svd", "eigh"):
        for shape, most in limits.items():
            yield Case(name, str(shape), _noise(shape), most_seconds=most)


def _chosen_cases() -> Iterator[Case]:
    yield Case("complex", "2^24 float32", _noise((COUNT,), (COUNT,)), 0.85)
    yield Case("complex", "(4096, 1) with (1, 4096)", _noise((4096, 1), (1, 4096)), 0.8)
    yield Case("floor_mod", "2^24 float32", _floats, 0.7)
    yield Case("floor_mod", "2^24 int32", functools.partial(_integers, torch.int32), 0.85)
    yield Case("floor_mod", "2^26 int32", functools.partial(_integers, torch.int32, 1 << 26))
    yield Case(
        "floor_mod", "2^20 int64, 32 bits", functools.partial(_integers, torch.int64, 1 << 20), None, 35e-6
    )
    yield Case("floor_mod", "2^20 int64, 64 bits", functools.partial(_integers, torch.int64, 1 << 20, 64))
    yield from _complex_arithmetic(COUNT // 2)
    yield Case("ssbmv", "n = 2^21, k = 8", _noise((9, 1 << 21), (1 << 21,)), 0.75)
    yield Case("ssbmv", "the same, BLAS layout", functools.partial(_blas_band, 1 << 21, 8))
    yield Case("ssbmv", "1000 share a 200² band", _noise((200, 200), (1000, 200)))
    yield Case("solveh_banded", "65536 of n = 365, k = 2", functools.partial(_definite, 65536, 365, 2), 0.25)
    yield Case("solveh_banded", "100000 of n = 5, k = 2", functools.partial(_definite, 100000, 5, 2))
    for batch, n, k, most in (
        (1, 10**5, 2, 16e-5),
        (1, 10**6, 2, 4e-4),
        (8, 10**4, 2, 16e-5),
        (1, 10**5, 8, None),
    ):
        systems = functools.partial(_definite, batch, n, k)
        yield Case("solveh_banded", f"{batch} of n = {n}, k = {k}", systems, most_seconds=most)
    for n, share in {400: 0.35, 1024: 0.35, 4096: 0.35, 65536: 0.25}.items():
        yield Case("rfft", f"2^24 samples, n = {n}", _noise((COUNT // n, n)), share)
    for n in (512, 1024, 2048):
        yield Case("rfft", f"4096 signals, n = {n}", _noise((4096, n)))
    yield Case("rfft", "2^22 samples, n = 1009", _noise((COUNT // 4 // 1009, 1009)))
    for shape, most in {
        (1024, 1009): 6e-5,
        (2048, 521): 45e-6,
        (1, 1 << 22): None,
        (1, 1500007): None,
    }.items():
        yield Case("rfft", str(shape), _noise(shape), most_seconds=most)
    yield Case("irfft", "2^24 samples, n = 1024", _noise((COUNT // 1024, 513), dtype=torch.complex64))
    yield Case("fft", "2^23 complex, n = 1024", _noise((8192, 1024), dtype=torch.complex64), 0.25)
    yield Case("rfft2", "(4096, 64, 64)", _noise((4096, 64, 64)), 0.18)
    yield Case("rfft2", "(60000, 4, 4)", _noise((60000, 4, 4)))
    yield Case("rfft2", "(32, 256, 256)", _noise((32, 256, 256)), most_seconds=7e-5)
    yield from _factorisations()
    yield Case("tsqr", "(32, 4096, 16)", _noise((32, 4096, 16)), most_seconds=2e-4)
    yield Case("tsqr", "(270000, 3, 3)", _noise((270000, 3, 3)))
    yield Case("tsqr", "(1024, 1024)", _noise((1024, 1024)))
    yield Case("lstsq", "(1000000, 16), one b", _noise((1000000, 16), (1000000, 1)))
    yield from _decompositions()


def _cases() -> Iterator[Case]:
    """Yield the chosen cases, and then the large sample of each operator that has none."""
    yield from (chosen := list(_chosen_cases()))
    for name, given in samples().items():
        if all(case.operator != name for case in chosen):
            yield Case(name, "its large sample", functools.partial(given.large, torch.randn))


def _verdict(case: Case, soc: str, share: float, seconds: float) -> str:
    most = {DEFAULT_SOC: case.most_seconds, CHIP_950: case.most_on_950}.get(soc)
    if case.least_share and soc == DEFAULT_SOC:
        return f"≥ {case.least_share:.0%}: {'met' if share >= case.least_share else 'MISSED'}"
    if most:
        return f"≤ {1e3 * most:g} ms: {'met' if seconds <= most else 'MISSED'}"
    return ""


def _comparable(operator: str, results: Any) -> tuple[torch.Tensor, ...]:
    """Return the results as a tuple. Factors that rounding can change entirely are multiplied out."""
    if operator == "tsqr":
        return results.R, results.Q @ results.R
    if operator == "svd":
        return results.S, results.U * results.S[..., None, :] @ results.Vh
    if operator == "eigh":
        values, vectors = results
        return values, vectors * values[..., None, :] @ vectors.mT
    return results if isinstance(results, tuple) else (results,)


def _row(case: Case, soc: str, verbose: bool) -> str:
    torch.manual_seed(0)
    operator, arguments = case.function or getattr(ops, case.operator), case.arguments()
    with ops.simulate(soc) as profile, ops.accelerate() if case.function else contextlib.nullcontext():
        results = operator(*arguments)
    compared = (_comparable(case.operator, each) for each in (results, operator(*arguments)))
    for got, native in zip(*compared, strict=True):
        # This only guards against timing a wrong kernel.
        if not (got - native).abs().double().norm() <= 1e-3 * native.abs().double().norm():
            raise SystemExit(
                f"{case.operator} {case.label}: the simulated result differs from the native one"
            )
    results = results if isinstance(results, tuple) else (results,)
    seconds = profile.modelled_seconds
    share = (
        sum(tensor.nbytes for tensor in (*arguments, *results) if torch.is_tensor(tensor))
        / profile.soc.memory_bytes_per_second
        / seconds
    )
    return (
        f"| {case.operator:<13} | {case.label:<25} | {1e6 * seconds:13.0f} | {share:8.1%} "
        f"| {len(profile.launches):8} | {profile.workspace_bytes / 1e6:14.1f} "
        f"| {_verdict(case, soc, share, seconds):<6} |"
    ) + (f"\n{profile}\n" if verbose else "")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("operators", nargs="*", metavar="operator")
    parser.add_argument("--soc", nargs="+", default=[DEFAULT_SOC, CHIP_950])
    parser.add_argument("--verbose", action="store_true", help="print each call's launches too")
    options = parser.parse_args()
    if unknown := set(options.operators) - {case.operator for case in _cases()}:
        parser.error(f"no such operator: {', '.join(unknown)}")
    for soc in options.soc:
        print(f"\n{soc}, modelled\n\n{HEADER}")
        for case in _cases():
            if case.operator in options.operators or not options.operators:
                print(_row(case, soc, options.verbose), flush=True)


if __name__ == "__main__":
    main()
