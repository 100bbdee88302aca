"""use_backend() and simulate(): the blocks that choose a back end for CPU tensors."""

import contextlib
from collections.abc import Iterator
from typing import Any

from .._torch.compile import break_graph, is_recording_a_program
from ..ascend.soc import SOCS
from ..core.block import Block, holding
from ..simulator.profile import Profile
from .selection import NAMES, Choice, current, one_of, thread


def use_backend(name: str) -> Block[None]:
    """Compute this thread's CPU tensors with "native", "reference" or "simulator" inside the block."""
    one_of(NAMES, name, "use_backend: name")
    break_graph("use_backend")
    return _choose("use_backend", name, None)


def simulate(soc: str | None = None) -> Block[Profile]:
    """Run this thread's CPU tensors through the AscendC kernels on a model of the chip `soc`.

    The default chip is that of an enclosing block, else TORCH_ASCEND_OPS_SOC, else Ascend910B3.
    Yields a profile of the launches made inside the block; its times are modelled, not measured.
    """
    break_graph("simulate")
    return _choose("simulate", "simulator", soc)


@contextlib.contextmanager
def _choose(block: str, name: str, soc: str | None) -> Iterator[Any]:
    if is_recording_a_program():
        raise RuntimeError(f"{block}: an exported or traced program cannot hold it; enter it around the run")
    chip = current().soc if soc is None else one_of(SOCS, soc, "simulate: soc")
    profile = Profile(SOCS[chip]) if block == "simulate" else None
    profiles = current().profiles if profile is None else (*current().profiles, profile)
    yield from holding(thread.choices, Choice(name, chip, profiles), profile)
