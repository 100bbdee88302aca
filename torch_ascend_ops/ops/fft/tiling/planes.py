"""Small transforms over the last two dimensions: two stages, with no twiddle factors and no reordering."""

from ....ascend.soc import Soc
from ....core.program import Constant
from ....core.views import Sizes
from ..axes import Axis, Kind
from . import tables
from .plan import MAX_WHOLE_TERMS
from .steps import MatrixStrides, Memory, PlannedStep, Product, Step, adjoint


def suits_a_plane(rows: Axis, columns: Axis) -> bool:
    """Return whether two axes are short enough for `plan_plane`.

    Its second stage sums over both parts of the first stage's results, for both parts of the input.
    """
    return not rows.kind.is_half and 4 * max(rows.n, columns.n) <= MAX_WHOLE_TERMS


def plan_plane(
    planes: int, given: Sizes, rows: Axis, columns: Axis, soc: Soc
) -> tuple[int, tuple[PlannedStep, PlannedStep]]:
    """Return the workspace and launches for contiguous planes of shape `given` = (height, width, parts)."""
    inverse = columns.kind == Kind.FROM_HALF
    height, width, parts = (rows.n, columns.n, 1) if inverse else given
    bin_rows, bins = given[:2] if inverse else (rows.n, columns.outputs)
    sign, span = -1 if columns.kind == Kind.BACKWARD else 1, width * parts
    down = Product(
        Constant(tables.dft, (rows.n, bin_rows, height, 1, sign, rows.scale)),
        MatrixStrides(height, 1),
        MatrixStrides(1, span, inner=height * span),
        MatrixStrides(1, span, inner=2 * bin_rows * span),
        inputs=height,
        outputs=2 * bin_rows,
        vectors=span,
        inner=planes,
    )
    across = Product(
        Constant(tables.plane_rows, (columns.n, bins, width, parts, sign, columns.scale, inverse)),
        MatrixStrides(2 * span, 1),
        MatrixStrides(2 * span, 1),
        MatrixStrides(2 * bins, 1),
        inputs=2 * span,
        outputs=2 * bins,
        vectors=planes * bin_rows,
    )
    steps: list[Step] = [down, across]
    first, second = adjoint(steps) if inverse else steps
    launches = first.launch(Memory.INPUT, Memory.EVEN, soc), second.launch(Memory.EVEN, Memory.OUTPUT, soc)
    return first.target_floats, launches
