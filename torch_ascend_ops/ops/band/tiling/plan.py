"""The plan of ssbmv: which of its kernels runs, and on what tiles."""

import functools

from ....ascend.soc import Soc
from .entries import plan_entries
from .problem import Problem, SsbmvPlan
from .segments import plan_segments
from .simt import plan_simt, suits_simt


@functools.lru_cache(maxsize=256)
def plan_ssbmv(problem: Problem, soc: Soc) -> SsbmvPlan:
    """Choose ssbmv's kernel and tiles.

    The plan is cached, so calls that differ in alpha and beta share it.
    """
    plan = plan_entries(problem, soc) or plan_segments(problem, soc)
    # SIMT threads are slower, but they read any strides in place.
    return plan_simt(problem, soc) if plan.packed and soc.simt_ub_bytes and suits_simt(problem) else plan
