"""`python -m torch_ascend_ops`: says what was built and found, and checks every operator on every device."""

import contextlib
import functools
import importlib.metadata
import importlib.util
import os
import sys
from collections.abc import Callable, Iterator

import torch

from . import complex, floor_mod, irfft, rfft, simulate, ssbmv, tsqr, use_backend
from .ascend.soc import DEFAULT_SOC
from .core.libraries import built_libraries
from .core.native import instruction_set

Call = Callable[..., torch.Tensor | tuple[torch.Tensor, ...]]
Scope = Callable[[], contextlib.AbstractContextManager[object]]
HAS_TORCH_NPU = importlib.util.find_spec("torch_npu") is not None


def _checks() -> list[tuple[str, Call, tuple[torch.Tensor, ...], float]]:
    """Name, call, arguments and the relative error allowed: one for each family of kernels."""
    generator = torch.Generator().manual_seed(0)
    noise = functools.partial(torch.randn, generator=generator)
    integers = functools.partial(torch.randint, size=(3000,), generator=generator)
    return [
        ("tsqr (3, 2000, 20)", tsqr, (noise(3, 2000, 20),), 5e-6),
        ("tsqr (500, 4, 3)", tsqr, (noise(500, 4, 3) + 5 * torch.eye(4, 3),), 5e-6),
        ("tsqr (700, 200)", tsqr, (noise(700, 200),), 5e-6),
        *((f"rfft n={n}", rfft, (noise(5, n),), 2e-6) for n in (400, 4096, 1009)),
        *(
            (f"irfft n={2 * n}", irfft, (noise(5, n + 1, dtype=torch.cfloat),), 2e-6)
            for n in (200, 2048, 1009)
        ),
        ("ssbmv n=5000, k=4", ssbmv, (noise(5, 5000), noise(5000), noise(5000)), 2e-6),
        ("floor_mod float32", floor_mod, (noise(3000) ** 15, noise(3000)), 0),
        ("floor_mod int32", floor_mod, (integers(-(2**31), 2**31).int(), integers(-999, 999).int()), 0),
        ("floor_mod int64", floor_mod, (integers(-(2**62), 2**62), integers(1, 2**40)), 0),
        ("complex", complex, (noise(3000), noise(3000)), 0),
        ("complex, broadcast", complex, (noise(50, 1), noise(70)), 0),
    ]


def _npus() -> list[torch.device]:
    if not HAS_TORCH_NPU:
        return []
    import torch_npu

    return [torch.device("npu", index) for index in range(torch_npu.npu.device_count())]


def _targets() -> Iterator[tuple[str, torch.device, Scope]]:
    yield "cpu, native", torch.device("cpu"), functools.partial(use_backend, "native")
    for soc in (DEFAULT_SOC, "Ascend950PR_9579"):
        yield f"cpu, simulated {soc}", torch.device("cpu"), functools.partial(simulate, soc)
    for device in _npus():
        yield str(device), device, contextlib.nullcontext


def _results(call: Call, arguments: tuple[torch.Tensor, ...], device: torch.device) -> list[torch.Tensor]:
    results = call(*(argument.to(device) for argument in arguments))
    return [result.cpu() for result in (results if isinstance(results, tuple) else [results])]


def _agree(got: torch.Tensor, expected: torch.Tensor, bound: float) -> bool:
    return bool((got - expected).norm() <= bound * expected.norm()) if bound else torch.equal(got, expected)


def _faults(device: torch.device, scope: Scope) -> Iterator[str]:
    for name, call, arguments, bound in _checks():
        with use_backend("reference"):
            expected = _results(call, arguments, torch.device("cpu"))
        try:
            with scope():
                got = _results(call, arguments, device)
        except RuntimeError as error:
            yield f"{name}: {error}"
        else:
            if not all(_agree(*pair, bound) for pair in zip(got, expected, strict=True)):
                yield f"{name}: differs from the reference"


def _findings() -> dict[str, object]:
    chips = []
    for device in _npus():
        found = importlib.import_module("torch_npu").npu.get_device_properties(device)
        chips.append(
            f"{device} {found.name} ({found.cube_core_num} cube, {found.vector_core_num} vector cores)"
        )
    return {
        "torch": torch.__version__,
        "libraries built": ", ".join(built_libraries()) or "none",
        "CPU instruction set": instruction_set(),
        "CANN": os.environ.get("ASCEND_HOME_PATH", "not found (ASCEND_HOME_PATH is not set)"),
        "torch_npu": importlib.metadata.version("torch_npu") if HAS_TORCH_NPU else "not installed",
        "SoC": "; ".join(chips) or "no NPU found",
    }


def main() -> int:
    for name, value in _findings().items():
        print(f"{name:<20} {value}")
    print(f"\n{len(_checks())} checks against the reference on each of:")
    failed = False
    for name, device, scope in _targets():
        faults = list(_faults(device, scope))
        print(f"  {name:<33} {'FAILED' if faults else 'ok'}", *faults, sep="\n    ", flush=True)
        failed |= bool(faults)
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
