"""Steps of an Ascend program on batches of matrices: views of shape [entries, groups, rows, columns]."""

import math

import torch

from ...ascend.device import DeviceProgram, Views
from ...core.views import View, contiguous_strides
from ..qr.ascend import factor
from .tiling.blocks import Step
from .tiling.products import plan_product


def reshaped(view: View, *shape: int) -> View:
    return view.as_strided(shape, contiguous_strides(shape))


def transposed(view: View) -> View:
    last = len(view.shape) - 1
    return view.permute((*range(last - 1), last, last - 1))


def _as_batch(view: View) -> View:
    return reshaped(view, math.prod(view.shape[:-2]), 1, *view.shape[-2:])


def read(program: DeviceProgram, view: View) -> View:
    return _as_batch(program.dense(view, torch.float32))


def written(program: DeviceProgram, view: View) -> View:
    return _as_batch(program.writable(view, torch.float32))


def scratch(program: DeviceProgram, *shape: int) -> View:
    return reshaped(program.workspace(math.prod(shape)), *shape)


def launch(program: DeviceProgram, step: Step, reads: Views, writes: Views) -> None:
    program.launch(step.kernel, step.cores, step.tiling, reads, writes, step.ub_bytes)


def multiply(program: DeviceProgram, a: View, b: View, c: View | None = None) -> View:
    """Return a @ b, in `c` or else in the workspace."""
    c = c or scratch(program, *a.shape[:-1], b.shape[-1])
    tiling, cores = plan_product(a, b, c, program.soc)
    program.launch("svd_multiply", cores, tiling, (a, b, None), (c,))
    return c


def factor_qr(program: DeviceProgram, a: View, q: View | None) -> View:
    """Return R of matrices that are not wide, and write Q if there is a place for it."""
    entries, _, _, columns = a.shape
    r = scratch(program, entries, 1, columns, columns)
    with program.reusing_workspace():
        factor(program, a, q, r)
    return r
