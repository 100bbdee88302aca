"""tsqr on Ascend: up the tree on the vector cores, then down it on the cube."""

import math

import torch

from ...ascend.device import Device
from ...ops.qr.tiling.level import LevelPlan
from ...ops.qr.tiling.plan import TsqrPlan, plan_tsqr


def tsqr(
    device: Device, a: torch.Tensor, want_q: bool, block_size: int | None
) -> tuple[torch.Tensor, torch.Tensor]:
    *batch, rows, columns = a.shape
    rank = min(rows, columns)
    plan = plan_tsqr(math.prod(batch), rows, columns, want_q, block_size, device.soc)
    q = device.output((*batch, rows, rank), torch.float32) if want_q else None
    r = device.output((*batch, rank, columns), torch.float32)
    _run_tree(device, plan, device.dense(a, torch.float32), q, r)
    return a.new_empty(0) if q is None else device.dense(q, a.dtype), device.dense(r, a.dtype)


def _run_tree(
    device: Device, plan: TsqrPlan, a: torch.Tensor, q: torch.Tensor | None, r: torch.Tensor
) -> None:
    scratch = device.workspace(plan.scratch_floats) if plan.scratch_floats else None
    if q is not None and plan.stacks_in_q:
        stacks = list(q.view(-1)[: sum(plan.stack_floats)].split_with_sizes(plan.stack_floats))
    else:
        stacks = [device.workspace(floats) for floats in plan.stack_floats]
    own_qs = [device.workspace(plan.leaf_q_floats) if plan.leaf_q_floats else q, *stacks]
    for level, source, own_q, triangles in zip(plan.levels, [a, *stacks], own_qs, [*stacks, r], strict=True):
        _factor(device, level, source, own_q, triangles, scratch)

    parent_q = own_qs[-1]
    for depth, rebuild in reversed(list(enumerate(plan.rebuilds))):
        final_q = q
        if depth > 0 and scratch is not None:
            # Inner levels take turns at the two ends of the scratch buffer.
            floats = rebuild.tiling.level.floats
            final_q = scratch[:floats] if depth % 2 else scratch[-floats:]
        device.launch(
            "tsqr_rebuild", rebuild.cores, rebuild.tiling, reads=(own_qs[depth], parent_q), writes=(final_q,)
        )
        parent_q = final_q


def _factor(
    device: Device,
    level: LevelPlan,
    a: torch.Tensor,
    q: torch.Tensor | None,
    r: torch.Tensor,
    parked: torch.Tensor | None,
) -> None:
    if not level.swept:
        device.launch("tsqr_factor", level.cores, level.tiling, reads=(a,), writes=(q, r, parked))
        return
    for cores, tiling in level.sweep:
        device.launch("tsqr_sweep", cores, tiling, reads=(a,), writes=(r, parked))
    if level.tiling.want_q:
        cores = min(level.cores, level.tiling.nodes * level.tiling.q_panels)
        device.launch("tsqr_form_q", cores, level.tiling, reads=(parked,), writes=(q,))
