"""Compare a target's results with the reference: for every method, for special values, and from a graph."""

import functools
import importlib
import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import torch

from ..ops.band.functions import solveh_banded, ssbmv
from ..ops.common.operator import Samples
from ..ops.elementwise import arithmetic_samples
from ..ops.elementwise.functions import complex, floor_mod
from ..ops.fft.functions import rfft
from ..ops.qr import samples as qr_samples
from ..ops.qr.functions import tsqr
from ..ops.svd.functions import eigvalsh, svdvals
from .targets import REFERENCE, Target, on_cpu, samples, seeded_noise

Results = Sequence[torch.Tensor]
_SPECIAL = torch.tensor([math.nan, math.inf, -math.inf, 0.0, 1.5, 60000.0, -60000.0, 6e-8])


def faults(target: Target) -> Iterator[str]:
    for name, is_right in checks(target):
        try:
            if not is_right():
                yield f"{name}: differs from the reference"
        except RuntimeError as error:
            yield f"{name}: {error}"


def checks(target: Target) -> Iterator[tuple[str, Callable[[], bool]]]:
    noise = seeded_noise()
    for name, given in samples().items():
        for label, arguments in given.methods(noise).items():
            yield (
                f"{name}, {label}",
                functools.partial(_agrees, target, given.function, arguments, given.bound),
            )
    for label, function, arguments in arithmetic_samples.methods(noise, target.is_ascend):
        yield label, functools.partial(_agrees_closely, target, function, arguments)
    for label, function, arguments in qr_samples.on_ascend(noise) if target.is_ascend else ():
        yield label, functools.partial(_agrees, target, function, arguments, qr_samples.TSQR.bound)
    for dtype in (torch.float16, torch.bfloat16):
        x = _SPECIAL.to(dtype)
        # The first product overflows float16 only when it is cast back.
        calls = (
            (ssbmv, (torch.full_like(x, 2)[None], x)),
            (floor_mod, (x[:, None], x)),
            (complex, (x, x.float())),
        )
        for function, arguments in calls:
            label = f"{function.__name__}, NaN, infinity and overflow in {dtype}"
            yield label, functools.partial(_agrees, target, function, arguments, 0)
    # Every pivot is 1, but the solution grows to 4¹⁶ / 3 times its b, and so has no correct digit.
    chain = torch.tensor([[-2.0] * 16, [1.0] + [5.0] * 15]), torch.eye(16)[0]
    yield "solveh_banded, no correct digit", functools.partial(_agrees, target, solveh_banded, chain, 0)
    for value in (math.nan, math.inf):
        for on_cube, x in ((rfft, noise(3, 400)), (rfft, noise(3, 4096)), (tsqr, noise(3, 2000, 20))):
            label = f"{on_cube.__name__} of {tuple(x.shape)}, {value} through the cube"
            yield label, functools.partial(_stays_in_its_entry, target, on_cube, x, value)
        for function, x in ((svdvals, noise(3, 7, 7)), (eigvalsh, noise(3, 7, 7))):
            label = f"{function.__name__}, {value} in one lane"
            yield label, functools.partial(_stays_in_its_entry, target, function, x, value)
    if target.device.type == "npu":
        for name, given in samples().items():
            yield f"{name}, captured in a graph", functools.partial(_replays, target, given)


def _same(results: Results, references: Results, bound: float) -> bool:
    def is_near(got: torch.Tensor, expected: torch.Tensor) -> bool:
        if bound:
            return bool((got - expected).norm() <= bound * expected.norm())
        if got.is_complex():
            got, expected = torch.view_as_real(got), torch.view_as_real(expected)
        return bool(((got == expected) | (got.isnan() & expected.isnan())).all())

    return all(is_near(*pair) for pair in zip(results, references, strict=True))


def _agrees(target: Target, function: Callable[..., Any], arguments: Sequence[Any], bound: float) -> bool:
    return _same(target.results(function, arguments), REFERENCE.results(function, arguments), bound)


def _agrees_closely(target: Target, function: Callable[..., Any], arguments: Sequence[Any]) -> bool:
    """Compare each finite element to 4 ε of its modulus. As in C99, any infinite part makes an infinity."""
    got, expected = (each.results(function, arguments)[0].to(torch.cdouble) for each in (target, REFERENCE))
    finite, limits = expected.isfinite(), torch.finfo(torch.float32)
    is_near = (got - expected).abs() <= 4 * limits.eps * expected.abs().clamp(limits.tiny)
    return bool(torch.where(finite, is_near, ~got.isfinite() & (got.isinf() == expected.isinf())).all())


def _stays_in_its_entry(target: Target, function: Callable[..., Any], x: torch.Tensor, value: float) -> bool:
    damaged = x.clone()
    damaged[1].view(-1)[7] = value
    results, references = target.results(function, [damaged]), REFERENCE.results(function, [x])
    if any(result[1].isfinite().all() for result in results):
        return False
    return _same([result[::2] for result in results], [reference[::2] for reference in references], 5e-6)


def _replays(target: Target, given: Samples) -> bool:
    npu = importlib.import_module("torch_npu").npu
    first, second = (given.ordinary(seeded_noise(seed), 600) for seed in (1, 2))
    with npu.device(target.device):
        arguments, graph = target.place(first), npu.NPUGraph()
        with npu.graph(graph, stream=npu.Stream()):
            results = given.function(*arguments)
        for argument, values in zip(arguments, second, strict=True):
            argument.copy_(values)
        graph.replay()
        return _same(on_cpu(results), REFERENCE.results(given.function, second), given.bound)
