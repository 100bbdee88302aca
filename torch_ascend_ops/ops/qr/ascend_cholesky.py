"""Launch iterated Cholesky QR. Every pass is launched, and those that are not needed return at once."""

from ...ascend.device import DeviceProgram, Views
from ...core.views import View
from .ascend_blocked import reduce_columns
from .tiling.cholesky import CholeskyPlan, Step


def run_passes(program: DeviceProgram, plan: CholeskyPlan, a: View, q: View | None, r: View) -> None:
    soc, whole = program.soc, plan.gram.tiling
    room = {name: program.workspace(floats) for name, floats in plan.buffer_floats.items()}
    flags, vectors, parts, odd = room["flags"], room["vectors"], room["parts"], room["odd"]
    factor, inverse, total = room["factor"], room["inverse"], room["total"]
    grams, sums, even = room.get("grams", parts), room.get("sums"), q or room["even"]

    def launch(
        name: str, kind: Step, reads: Views, writes: Views, current_pass: int = 0, step: int = 0
    ) -> None:
        cores, tiling, ub_bytes = kind
        program.launch_counted(f"cholesky_{name}", cores, tiling, reads, writes, ub_bytes, current_pass, step)

    def factor_gram(index: int) -> None:
        if whole.panels == 1:
            launch("one_panel", plan.panel, (), (grams, vectors, flags, factor, inverse, total), index)
            return
        launch("measure", plan.measure, (), (grams, vectors, flags), index)
        for step in range(whole.panels):
            if step:
                launch("update", plan.update, (flags, factor, inverse), (sums,), index, step)
            reads = flags, vectors, grams, sums
            launch("panel", plan.panel, reads, (factor, inverse, total), index, step)
        if index < whole.passes - 1:
            launch("review", plan.review, (vectors, factor, inverse), (flags,), index)

    reduce_columns(program, plan.largest, a, room["largest"])
    launch("scale", plan.scale, (a, room["largest"]), (even, vectors, flags))
    for index in range(whole.passes):
        w = odd if index % 2 else even
        launch("gram", plan.gram, (flags, w), (parts,), index)
        if whole.parts > 1:
            tiling = plan.total._replace(current_pass=index)
            program.launch(
                "cholesky_sum", tiling.cores(soc), tiling, (flags, parts), (grams,), tiling.ub_bytes
            )
        factor_gram(index)
        if index == whole.noisy_pass:
            launch("perturb", plan.perturb, (flags, vectors), (w,), index)
        launch("apply", plan.apply, (flags, factor, inverse), (total, even, odd), index)
    launch("last_resort", plan.last_resort, (flags, vectors, a), (total, even, odd))
    launch("unscale", plan.unscale, (flags, vectors, total), (r,))
