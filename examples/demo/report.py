"""Run a job inside accelerate(), on the CPU and on the simulator, then check it and time it."""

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
    job: Callable[[], Any],
    error: Callable[[Any], float],
    against: str,
    bound: float,
    usual: tuple[str, Callable[[], Any]] | None = None,
) -> Any:
    """Return the job's result inside accelerate(). Exit if its `error` exceeds `bound` on either back end.

    The time is compared with `usual`, which by default is the same job outside the block.
    """
    with torch_ascend_ops.accelerate() as calls:
        result = job()
    with torch_ascend_ops.accelerate():
        milliseconds = _milliseconds(job)
        with torch_ascend_ops.simulate() as profile:
            simulated = job()
    errors = error(result), error(simulated)
    name, theirs = usual or ("plain PyTorch", job)
    kernels = collections.Counter(launch.kernel for launch in profile.launches)
    print(f"\n{title}")
    for line in str(calls).splitlines()[1:]:
        print(f"  calls      {line}")
    print(f"  error      {errors[0]:.1e} native, {errors[1]:.1e} simulated, against {against}")
    print(f"  time       {milliseconds:.3f} ms; with {name} {_milliseconds(theirs):.3f} ms")
    print(f"  simulator  {profile.soc.name} ran {', '.join(f'{n} × {k}' for k, n in kernels.items())}")
    modelled = f"{1e6 * profile.modelled_seconds:.0f} µs modelled"
    print(f"             {profile.gm_bytes / 1e6:.1f} MB moved, {modelled}")
    if not all(value <= bound for value in errors):
        raise SystemExit(f"the error is past its bound of {bound:.0e}")
    return result
