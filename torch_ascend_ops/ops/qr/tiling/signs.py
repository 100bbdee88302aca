"""The plan for LAPACK's signs: csrc/ascend/qr/signs.h."""

from typing import NamedTuple

from ....ascend import costs
from ....ascend.arithmetic import divide_up
from ....ascend.cube import FLOAT_BYTES
from ....ascend.soc import Soc
from ....ascend.structs import I64, U32
from .blocked import BLOCK_FLOATS, SIDE
from .nodes import BLOCK

SMALL_UB_BYTES = FLOAT_BYTES * 3 * BLOCK_FLOATS
PANEL_UB_BYTES = FLOAT_BYTES * (6 * BLOCK_FLOATS + (5 + BLOCK) * SIDE) + BLOCK_FLOATS // 8


class SignsTiling(NamedTuple):
    matrices: I64
    rows: I64
    columns: U32
    bands: U32 = 0
    step: U32 = 0

    @property
    def panels(self) -> int:
        return divide_up(self.columns, SIDE)

    @property
    def finish_ub_bytes(self) -> int:
        return FLOAT_BYTES * (2 * BLOCK_FLOATS + (max(self.bands, 1) + 1) * SIDE)

    def suits_scalar_unit(self, soc: Soc) -> bool:
        """Return whether the scalar unit is faster for one matrix than the vector unit, with its copies."""
        vector = 16 * soc.cost("COPY_LATENCY") + 10 * self.columns * soc.cost("VECTOR_START_UP")
        scalar = (self.columns**3 + 3 * self.columns**2) * costs.SCALAR_ACCESS
        return self.rows * self.columns <= BLOCK_FLOATS and scalar < vector
