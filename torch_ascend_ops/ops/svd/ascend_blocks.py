"""Launch block Jacobi on square matrices.

A row of an entry's state is a vector's image A v, and then the vector v of the basis. The rows form blocks.
In a round, the cube finds the couplings within each pair of blocks, a vector core turns them into a rotation,
and the cube applies it. In a sweep, every two blocks meet once.
"""

from ...ascend.device import DeviceProgram
from ...core.program import Constant
from ...core.views import View
from .ascend_steps import factor_qr, launch, multiply, reshaped, scratch, transposed
from .tiling.blocks import RECORD_WORDS, BlocksPlan, plan_blocks, plan_orient, tile_tables
from .tiling.products import plan_product

_USED_SWEEPS = 1 / 3  # the usual share of the sweeps that an entry needs


def solve_in_blocks(
    program: DeviceProgram, a: View, values: View, vectors: View | None, singular: bool, upper: bool
) -> View:
    """Write the values, and the right vectors as rows. Return `a`, scaled so that no product overflows."""
    entries, _, size, _ = a.shape
    plan = plan_blocks(entries, size, singular, upper, vectors is not None, program.soc)
    flipped, tables = scratch(program, *a.shape), program.constant(Constant(tile_tables, (upper,)))
    with program.reusing_workspace():
        records = program.workspace(entries * RECORD_WORDS)
        state = scratch(program, entries, 1, 2 * plan.pairs * plan.block, 2 * size)
        launch(program, plan.scale, (a, tables), (flipped, records))
        with program.reusing_workspace():
            # One step of QR iteration sorts graded values and splits off a null space. That saves sweeps.
            q = scratch(program, *a.shape)
            factor_qr(program, flipped, q)
            launch(program, plan.start, (q, tables), (state,))
        images, basis = _halves(state)
        multiply(program, basis, flipped, images)
        with program.reusing_workspace():
            _sweep(program, plan, state, records, singular)

        unsorted, rows = program.workspace(entries * size), scratch(program, *a.shape) if vectors else None
        launch(program, plan.values, (state, records), (unsorted,))
        launch(program, plan.sort, (state, unsorted), (values, rows))
        if rows:
            cubed = multiply(program, multiply(program, rows, transposed(rows)), rows)
            orient = plan_orient(entries * size, size, 0, True, program.soc)
            launch(program, orient, (rows, cubed), (vectors, None))
    return transposed(flipped)


def _sweep(program: DeviceProgram, plan: BlocksPlan, state: View, records: View, singular: bool) -> None:
    """Launch every round of every sweep. Those that an entry does not need return at once."""
    entries, side = state.shape[0], 2 * plan.block
    couplings, rotations = (scratch(program, entries, plan.pairs, side, side) for _ in range(2))
    home = reshaped(state, entries, plan.pairs, side, state.shape[-1])
    # A round moves the blocks, so it cannot work in place. There is an odd number of rounds, and it takes two
    # more buffers for every sweep to end in the first.
    moves = plan.pairs > 1
    away = [scratch(program, *home.shape) for _ in range(2 * moves)]
    buffers = [home, *away * (plan.pairs - 1), home]

    images, _ = _halves(home)
    couple = plan_product(images, transposed(images), couplings, program.soc, side, _USED_SWEEPS)
    rotate = plan_product(rotations, home, home, program.soc, plan.block if moves else side, _USED_SWEEPS)
    for sweep in range(plan.sweeps):
        coupling = couple.tiling._replace(sweep=sweep)
        rotating = rotate.tiling._replace(sweep=sweep, moves=moves)
        for round_ in range(plan.rounds):
            source, target = buffers[round_ : round_ + 2]
            images, basis = _halves(source)
            reads = images, images if singular else basis, records
            program.launch("svd_multiply", couple.cores, coupling, reads, (couplings,))
            launch(program, plan.solve_at(sweep, round_), (couplings,), (rotations, records))
            program.launch("svd_multiply", rotate.cores, rotating, (rotations, source, records), (target,))


def _halves(state: View) -> tuple[View, View]:
    size = state.shape[-1] // 2
    return state.narrow(3, 0, size), state.narrow(3, size, size)
