"""Runs a job on the CPU and on the simulator, checks it, and times it beside the usual way."""

import collections
import timeit
from collections.abc import Callable
from typing import Any

import numpy as np

import torch_ascend_ops


def relative_error(answer: Any) -> Callable[[Any], float]:
    return lambda got: float(np.linalg.norm(np.asarray(got) - answer) / (np.linalg.norm(answer) or 1))


def _milliseconds(job: Callable[[], Any]) -> float:
    return 1e3 * min(timeit.repeat(job, number=1, repeat=30))


def report(
    title: str,
    ours: Callable[[], Any],
    usual: tuple[str, Callable[[], Any]],
    error: Callable[[Any], float],
    against: str,
    bound: float,
) -> Any:
    """Returns our result. Exits if its `error` passes `bound`, on the CPU or on the simulator."""
    result = ours()
    with torch_ascend_ops.simulate() as profile:
        simulated = ours()
    errors = error(result), error(simulated)
    name, theirs = usual
    kernels = collections.Counter(launch.kernel for launch in profile.launches)
    print(f"\n{title}")
    print(f"  error      {errors[0]:.1e} native, {errors[1]:.1e} simulated, against {against}")
    print(f"  time       {_milliseconds(ours):.3f} ms; with {name} {_milliseconds(theirs):.3f} ms")
    print(f"  simulator  {profile.soc.name} ran {', '.join(f'{n} × {k}' for k, n in kernels.items())}")
    modelled = f"{1e6 * profile.modelled_seconds:.0f} µs modelled"
    print(f"             {profile.gm_bytes / 1e6:.1f} MB moved, {modelled}")
    if not all(value <= bound for value in errors):
        raise SystemExit(f"the error is past its bound of {bound:.0e}")
    return result
